"""One animated value: keys with Bezier handles, evaluated as Blender evaluates an F-curve."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

Interpolation = Literal["bezier", "linear", "constant"]


@dataclass(frozen=True)
class Key:
    frame: float
    value: float
    left: tuple[float, float]
    """The incoming handle, as an absolute (frame, value)."""
    right: tuple[float, float]
    interpolation: Interpolation = "bezier"
    """How the curve runs from this key to the next."""


@dataclass(frozen=True)
class Curve:
    """With no keys the curve is `value` throughout. Outside its keys it holds the nearest one."""

    value: float = 0.0
    keys: tuple[Key, ...] = ()

    def evaluate(self, frames: np.ndarray) -> np.ndarray:
        """The (n,) values at (n,) frames, which need not be whole."""
        frames = np.asarray(frames, float)
        if len(self.keys) < 2:
            return np.full(frames.shape, self.keys[0].value if self.keys else self.value)
        points = np.array([((key.frame, key.value), key.left, key.right) for key in self.keys])
        segment = np.clip(np.searchsorted(points[:, 0, 0], frames, side="right") - 1, 0, len(points) - 2)
        start, end = points[segment], points[segment + 1]
        share = np.clip((frames - start[:, 0, 0]) / (end[:, 0, 0] - start[:, 0, 0]), 0, 1)
        kinds = np.array([key.interpolation for key in self.keys])[segment]
        share = np.where(kinds == "constant", np.floor(share), share)
        straight = start[:, 0, 1] * (1 - share) + end[:, 0, 1] * share
        eased = (kinds == "bezier") & (share > 0) & (share < 1)
        straight[eased] = _bezier(start[eased, 0], start[eased, 2], end[eased, 1], end[eased, 0], frames[eased])
        return straight

    def mapped(self, factor: float, offset: float) -> "Curve":
        """With every value times `factor`, plus `offset`."""

        def moved(handle: tuple[float, float]) -> tuple[float, float]:
            return handle[0], handle[1] * factor + offset

        keys = (
            replace(k, value=k.value * factor + offset, left=moved(k.left), right=moved(k.right)) for k in self.keys
        )
        return Curve(float(self.value * factor + offset), tuple(keys))


def handles_within(
    start: np.ndarray, out: np.ndarray, into: np.ndarray, end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The two handles of (..., 2) segments, shortened as Blender shortens one that reaches past the other key."""
    span = (end - start)[..., :1]
    return (
        start + (out - start) * (span / np.maximum(np.abs(out - start)[..., :1], span)),
        end + (into - end) * (span / np.maximum(np.abs(into - end)[..., :1], span)),
    )


def _bezier(start: np.ndarray, out: np.ndarray, into: np.ndarray, end: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The value at each frame of one cubic a row; the four control points are (n, 2)."""
    out, into = handles_within(start, out, into, end)

    def point(u: np.ndarray, axis: int) -> np.ndarray:
        v = 1 - u
        return v**3 * start[:, axis] + 3 * u * v * (v * out[:, axis] + u * into[:, axis]) + u**3 * end[:, axis]

    u = np.full(len(frames), 0.5)
    for halving in range(2, 32):
        u += np.where(point(u, 0) < frames, 1, -1) * 0.5**halving
    return point(u, 1)
