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
    "draft": Effort(
        working_pixels=75_000,
        rate=10,
        rounds=1,
        views=6,
        detail_pixels=400_000,
        detail_rounds=1,
        detail_views=3,
        detail_motion=False,
        magnifies=False,
    ),
    "normal": Effort(
        working_pixels=75_000,
        rate=None,
        rounds=2,
        views=12,
        detail_pixels=None,
        detail_rounds=3,
        detail_views=8,
        detail_motion=True,
        magnifies=True,
    ),
    "best": Effort(
        working_pixels=240_000,
        rate=None,
        rounds=3,
        views=20,
        detail_pixels=None,
        detail_rounds=4,
        detail_views=16,
        detail_motion=True,
        magnifies=True,
    ),
}
