"""Guesses at where a sprite is and what it looks like, before it is tracked."""
