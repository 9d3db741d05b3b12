"""One animated value: keys with Bezier handles, evaluated as Blender evaluates an F-curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

Point = tuple[float, float]
Interpolation = Literal["constant", "linear", "bezier"]


@dataclass(frozen=True)
class Key:
    frame: float
    value: float
    left: Point
    """The incoming handle, as an absolute (frame, value)."""
    right: Point
    interpolation: Interpolation = "bezier"
    """How the curve runs from this key to the next."""

    def moved(self, move: Callable[[float, float], Point]) -> "Key":
        return Key(*move(self.frame, self.value), move(*self.left), move(*self.right), self.interpolation)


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

    def scaled(self, gain: float, offset: float = 0) -> "Curve":
        """With every value times `gain`, plus `offset`."""
        keys = tuple(key.moved(lambda frame, value: (frame, value * gain + offset)) for key in self.keys)
        return Curve(float(self.value * gain + offset), keys)

    def retimed(self, stretch: float, shift: float = 0) -> "Curve":
        """With every frame times `stretch`, plus `shift`."""
        keys = tuple(key.moved(lambda frame, value: (frame * stretch + shift, value)) for key in self.keys)
        return Curve(self.value, keys)


def through(frames: Sequence[float], values: Sequence[float], interpolation: Interpolation = "linear") -> Curve:
    """A curve through samples, less the keys that a hold makes needless."""
    if max(values) - min(values) < 1e-7:
        return Curve(float(values[0]))
    keys = []
    for index, (frame, value) in enumerate(zip(map(float, frames), map(float, values), strict=True)):
        neighbours = values[max(index - 1, 0) : index + (1 if interpolation == "constant" else 2)]
        if max(neighbours) - min(neighbours) >= 1e-7 or (index == 0 and interpolation == "constant"):
            keys.append(_plain_key(frame, value, interpolation))
    return Curve(float(values[0]), tuple(keys))


def combine(first: Curve, second: Curve, multiply: bool) -> Curve | None:
    """The sum or product as one curve with the same keys, or None if both move at once."""

    def with_constant(curve: Curve, constant: float) -> Curve:
        return curve.scaled(constant) if multiply else curve.scaled(1, constant)

    if not second.keys:
        return with_constant(first, second.value)
    if not first.keys:
        return with_constant(second, first.value)
    early, late = sorted((first, second), key=lambda curve: curve.keys[0].frame)
    if early.keys[-1].frame > late.keys[0].frame:
        return None
    *before, last = with_constant(early, late.keys[0].value).keys
    following, *after = with_constant(late, early.keys[-1].value).keys
    if last.frame == following.frame:
        joint = [replace(following, left=last.left)]
    else:
        joint = [replace(last, interpolation="linear"), following]
    return Curve(last.value, (*before, *joint, *after))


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
    points = [start, *handles_within(start, out, into, end), end]
    return _along(points, _parameter(points, frames), 1)


def _along(points: list[np.ndarray], u: np.ndarray, axis: int) -> np.ndarray:
    start, out, into, end = (point[:, axis] for point in points)
    v = 1 - u
    return v**3 * start + 3 * u * v * (v * out + u * into) + u**3 * end


def _parameter(points: list[np.ndarray], frames: np.ndarray) -> np.ndarray:
    """How far along each cubic, from 0 to 1, its frame is reached."""
    u = np.full(len(frames), 0.5)
    for halving in range(2, 32):
        u += np.where(_along(points, u, 0) < frames, 1, -1) * 0.5**halving
    return u


def spliced(curve: Curve, frames: np.ndarray, values: np.ndarray, interpolation: Interpolation = "linear") -> Curve:
    """The curve, but through these samples on successive frames. It keeps its own values on the first and the last."""
    first, last = float(frames[0]), float(frames[-1])
    keys = _with_key(_with_key(curve, first), last).keys
    *before, start = (key for key in keys if key.frame <= first)
    after = (key for key in keys if key.frame >= last)
    bends = np.abs(np.diff(values, 2) if interpolation == "linear" else np.diff(values[:-1])) > 1e-9
    rows = zip(map(float, frames[1:-1][bends]), map(float, values[1:-1][bends]), strict=True)
    middle = (_plain_key(frame, value, interpolation) for frame, value in rows)
    return Curve(curve.value, (*before, replace(start, interpolation=interpolation), *middle, *after))


def _plain_key(frame: float, value: float, interpolation: Interpolation) -> Key:
    return Key(frame, value, (frame - 0.3, value), (frame + 0.3, value), interpolation)


def _with_key(curve: Curve, frame: float) -> Curve:
    """The same curve with a key on this frame."""
    if any(key.frame == frame for key in curve.keys):
        return curve
    value = float(curve.evaluate(np.array([frame]))[0])
    new = _plain_key(frame, value, "linear")
    before, after = [key for key in curve.keys if key.frame < frame], [key for key in curve.keys if key.frame > frame]
    if before and not after:
        before[-1] = replace(before[-1], interpolation="linear")
    elif before and before[-1].interpolation != "bezier":
        new = replace(new, interpolation=before[-1].interpolation)
    elif before:
        # De Casteljau's construction parts a Bezier segment into two that trace the same path.
        start, end = (np.array([(key.frame, key.value)]) for key in (before[-1], after[0]))
        points = [start, *handles_within(start, np.array([before[-1].right]), np.array([after[0].left]), end), end]
        u = _parameter(points, np.array([frame]))
        out, middle, into = (a + u * (b - a) for a, b in pairwise(points))
        out, left, right, into = (
            tuple(point[0].tolist()) for point in (out, out + u * (middle - out), middle + u * (into - middle), into)
        )
        if out[0] > frame or into[0] < frame:
            # Such a handle would be shortened. Only a key on every frame keeps so steep an ease.
            frames = np.union1d(np.arange(np.floor(start[0, 0]) + 1, end[0, 0]), [frame])
            samples = zip(frames.tolist(), curve.evaluate(frames).tolist(), strict=True)
            every = (_plain_key(*sample, "linear") for sample in samples)
            return Curve(curve.value, (*before[:-1], replace(before[-1], interpolation="linear"), *every, *after))
        before[-1], after[0] = replace(before[-1], right=out), replace(after[0], left=into)
        new = Key(frame, value, left, right)
    return Curve(curve.value, (*before, new, *after))
