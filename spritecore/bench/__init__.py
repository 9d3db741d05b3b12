"""Clips with known sprites, the paper's metrics, and the paper's method as a baseline."""
