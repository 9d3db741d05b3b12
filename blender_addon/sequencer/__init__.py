"""Strips: the source and its boxes, the Scene strip of a result, and native image strips."""
