"""Edits to a sprite scene, as plain functions that need no window and no core."""
