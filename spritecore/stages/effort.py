"""How much work each quality setting buys. Every size and count that trades time for accuracy is here."""

from dataclasses import dataclass

from spritecore.model.settings import Quality


@dataclass(frozen=True)
class Effort:
    working_pixels: int
    """The area of a frame while motion, order and shapes are found. Thin text needs about 360x200."""
    rate: float | None
    """Sprites are searched for on about this many frames a second, and carried to the rest. None is every frame."""
    rounds: int
    """Turns of ordering, repainting and tracking again at that size. Each corrects what the last one had wrong."""
    views: int
    """The frames from which a texture is solved at that size."""
    detail_pixels: int | None
    """Textures are solved at 1/2, 1/3... of the clip's size while a frame keeps this area. None is the full size."""
    detail_rounds: int
    """Turns of repainting at the clip's own size. The first sees one frame; the rest see `detail_views`."""
    detail_views: int
    detail_motion: bool
    """Whether every moving frame is decoded again, to place the sprites on it at the clip's own size."""
    magnifies: bool
    """Whether a sprite that is seen larger than at rest gets a texture of that size."""


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(75_000, 10, 1, 6, 400_000, 1, 3, False, False),
    "normal": Effort(75_000, None, 2, 12, None, 3, 8, True, True),
    "best": Effort(240_000, None, 3, 20, None, 4, 16, True, True),
}
