"""How a sprite looks over a known backdrop, and what every kind of matte needs to read that."""

from dataclasses import dataclass

import numpy as np

from spritecore.solver.imaging.masks import dot, erode, holes, hull, pieces
from spritecore.solver.state.frames import LOSSY

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LUMA_SAY = 60
"""Codecs keep brightness at full resolution and smear colour, so in a lossy clip brightness has this much more say."""
PANEL_HOLES, PANEL_GAPS, PANEL_CONVEXITY = 3, 0.35, 0.95
"""A panel has at least this many holes, which take under this share of it, and it fills this share of its hull."""


@dataclass(frozen=True)
class Sighting:
    look: np.ndarray
    """(h, w, 3) the sprite over `behind`."""
    behind: np.ndarray
    tolerance: np.ndarray
    """(h, w) how far the two may differ where there is no sprite."""
    noise: float
    solid: np.ndarray | None = None
    """(h, w) texels known to be the sprite's, however little they differ."""
    opacity: float | None = None
    """That of a translucent panel, if the frames have measured it."""

    @property
    def lossy(self) -> bool:
        return self.noise > LOSSY


def unmix(look: np.ndarray, behind: np.ndarray, colour: np.ndarray, sighting: Sighting) -> np.ndarray:
    """The alpha at which `colour` over `behind` comes closest to `look`."""
    toward, change = colour - behind, look - behind
    along, whole = dot(change, toward), dot(toward, toward)
    if sighting.lossy:
        brighter = dot(toward, LUMA)
        along += LUMA_SAY * brighter * dot(change, LUMA)
        whole += LUMA_SAY * brighter**2
    return (along / (whole + 1e-6)).clip(0, 1)


def is_panel(body: np.ndarray) -> bool:
    """Whether the body is one convex shape with several small holes: lettering on a label, and not a ring or a word."""
    gaps = holes(body)
    whole = body.sum() + gaps.sum()
    lettered = pieces(gaps, 4)[1] > PANEL_HOLES and gaps.sum() < PANEL_GAPS * whole
    return bool(lettered and whole > PANEL_CONVEXITY * hull(body).sum() and erode(body, 2).any())
