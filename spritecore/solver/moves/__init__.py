"""Changes to which layers there are, and to their order."""
