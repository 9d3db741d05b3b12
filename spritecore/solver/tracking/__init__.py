"""A sprite's pose on every frame, given its texture."""
