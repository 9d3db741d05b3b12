"""The user's hint of where a sprite is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Box:
    """A sprite is here on this frame, and roughly fills the rectangle. Boxes that share a name are one sprite."""

    frame: int
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in pixels of the video as displayed."""
    name: str | None = None
