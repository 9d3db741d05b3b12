"""Finding lettering in a picture."""
