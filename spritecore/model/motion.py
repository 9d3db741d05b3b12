"""How a sprite or a group moves: the curves that a designer edits, and the measurements that they were fitted to."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .affine import compose
from .curves import Curve, Point

AT_REST = {"x": 0.0, "y": 0.0, "rotation": 0.0, "scale_x": 1.0, "scale_y": 1.0, "shear": 0.0, "opacity": 1.0}
CHANNELS = tuple(AT_REST)


@dataclass(frozen=True)
class Motion:
    anchor: Point
    """The texture point that `x` and `y` place, and about which the sprite turns and scales."""
    curves: dict[str, Curve]
    """One curve for each of CHANNELS."""

    @classmethod
    def of(cls, anchor: Point = (0.0, 0.0), **channels: Curve | float) -> "Motion":
        """With the channels that are not given at rest."""
        return cls(anchor, as_curves(AT_REST | channels))

    def matrices(self, frames: np.ndarray) -> np.ndarray:
        """(n, 2, 3) from texture pixels to the parent's space, which is the frame if there is no parent."""
        return compose({name: self.curves[name].evaluate(frames) for name in CHANNELS}, self.anchor)

    def opacity(self, frames: np.ndarray) -> np.ndarray:
        return np.clip(self.curves["opacity"].evaluate(frames), 0, 1)

    def fingerprint(self) -> str:
        """Changes when a key or the anchor is edited."""
        numbers, kinds = [*self.anchor], []
        for curve in (self.curves[name] for name in CHANNELS):
            numbers += [n for key in curve.keys for n in (key.frame, key.value, *key.left, *key.right)] or [curve.value]
            kinds.append([key.interpolation for key in curve.keys])
        return hashlib.sha256(repr(([float(number) + 0.0 for number in numbers], kinds)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Track:
    """The motion as measured on every frame. It is kept so that keys can be fitted again without solving."""

    matrices: np.ndarray
    """(frames, 2, 3) from texture pixels to the parent's space."""
    opacity: np.ndarray
    """(frames,) 0..1; 0 where the sprite is absent, off the frame or wholly hidden."""
    seen: np.ndarray
    """(frames,) 0..1: the share of the sprite that shows, times its opacity. At 0 the matrix means nothing."""
    fitted: str = ""
    """The fingerprint of the motion that was last fitted to it, which tells whether someone has edited that since."""


def as_curves(channels: Mapping[str, Curve | float]) -> dict[str, Curve]:
    return {name: each if isinstance(each, Curve) else Curve(float(each)) for name, each in channels.items()}
