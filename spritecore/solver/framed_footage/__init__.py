"""Footage that plays in a frame inside a graphic. It becomes a video sprite, and is hidden from the graphics solver."""
