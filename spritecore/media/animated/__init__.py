"""Animated GIF, PNG and WebP, as browsers play them. FFmpeg times or lays some GIF and PNG frames otherwise."""
