"""Image operations that know nothing of sprites."""
