"""A sprite's texture and alpha, given its poses."""
