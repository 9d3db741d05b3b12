"""A window or a reveal as it stands on one frame, and the share of each pixel that it lets through."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .content import Picture
from .effects import Shape

LEAST_WINDOW_SOFTNESS = 1.0
"""A hard edge is one unit wide, which smooths its steps."""
LEAST_REVEAL_SOFTNESS = 1 / 255


@dataclass(frozen=True)
class WindowMask:
    shape: Shape
    lookup: np.ndarray
    """(2, 3) from frame pixels to the window's own axes: its centre is the origin, and the unit is its parent's."""
    width: float
    height: float
    softness: float

    def coverage(self, u: Any, v: Any) -> Any:
        """0..1 at points in the window's own axes. The arrays or tensors broadcast against each other."""
        a, b, edge = self.width / 2, self.height / 2, self.softness
        if self.shape == "rectangle":
            return _between(u, a, edge) * _between(v, b, edge)
        a, b = max(a, 1e-3), max(b, 1e-3)
        # The distance to the ellipse, to first order: how far its level is from 1, over that level's gradient.
        u, v = abs(u) / a + 1e-6, abs(v) / b + 1e-6
        level = (u * u + v * v) ** 0.5
        inside = (1 - level) * level / ((u / a) ** 2 + (v / b) ** 2) ** 0.5
        return (0.5 + inside / edge).clip(0, 1) * min(2 * min(a, b) / edge, 1)


@dataclass(frozen=True)
class RevealMask:
    map: Picture
    lookup: np.ndarray
    """(2, 3) from frame pixels to the map's, where it is read bilinearly."""
    progress: float
    softness: float

    def coverage(self, arrival: Any) -> Any:
        """0..1 where the map reads `arrival`, from 0 to 1."""
        return ((self.progress * (1 + self.softness) - arrival) / self.softness).clip(0, 1)


Mask = WindowMask | RevealMask


def _between(place: Any, reach: float, edge: float) -> Any:
    """A bar from -reach to reach, averaged over a width of `edge`. It is nothing when the bar has no width."""
    return (0.5 + (place + reach) / edge).clip(0, 1) - (0.5 + (place - reach) / edge).clip(0, 1)
