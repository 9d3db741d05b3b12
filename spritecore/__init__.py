"""Split a flat video of an animated graphic into editable sprites."""
