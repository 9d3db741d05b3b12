"""Curves as Lottie and CSS describe them: values at times, with a `cubic-bezier` ease from each to the next."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from spritecore.model.curves import Curve, Key, handles_within
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene
from spritecore.render.layers import drawings

Ease = tuple[float, float, float, float]
MOST_OVERSHOOT = 10
"""An ease is relative to the change of value, so one that ends about where it began has to be cut in two."""
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True)
class Stop:
    frame: float
    value: float
    ease: Ease | None
    """The way to the next stop. None holds the value."""


def stops_of(curve: Curve, frame_count: int, limits: tuple[float, float] = UNBOUNDED) -> list[Stop]:
    """The curve from frame 0 to `frame_count`, clamped to `limits`. A single stop means that it never changes."""
    stops: list[Stop] = []
    for key, following in pairwise(curve.keys):
        if following.frame <= 0 or key.frame >= frame_count:
            continue
        points = _control_points(key, following)
        cuts = [
            u for axis, bounds in enumerate([(0, frame_count), limits]) for u in _crossings(points[:, axis], bounds)
        ]
        for start, end in pairwise(sorted({0.0, *cuts, 1.0})):
            part = _part(points, start, end)
            time, value = _part(part, 0, 0.5)[-1]
            if 0 <= time <= frame_count:
                if not limits[0] <= value <= limits[1]:
                    part[:, 1] = np.clip(value, *limits)
                stops += _eased(part)
    end = float(np.clip(curve.keys[-1].frame, 0, frame_count)) if curve.keys else 0.0
    stops.append(Stop(end, float(np.clip(curve.evaluate(np.array([end]))[0], *limits)), None))
    is_constant = all(stop.ease is None and abs(stop.value - stops[0].value) < 1e-7 for stop in stops)
    return stops[:1] if is_constant else stops


def sampled_stops(evaluate: Callable[[np.ndarray], np.ndarray], frame_count: int) -> list[Stop]:
    """For a value that no one curve gives: a straight line from each frame to the next, or a hold before a jump."""
    halves = evaluate(np.arange(2 * frame_count - 1) / 2).round(9)
    values, steps = halves[::2], np.pad(np.diff(halves[::2]), 1)
    moves = np.append(halves[1::2] != values[:-1], False) & (steps[1:] != 0)
    frames = np.flatnonzero((steps[:-1] != 0) | (steps[1:] != 0)).tolist() or [0]
    return [Stop(frame, float(values[frame]), (0, 0, 1, 1) if moves[frame] else None) for frame in frames]


def opacity_stops(scene: Scene, position: int) -> list[Stop]:
    """A sprite's opacity with that of its groups. It keeps its keys if one curve alone changes it."""
    sprite = scene.sprites[position]
    curves = [motion.curves["opacity"] for motion in (sprite.motion, *(g.motion for g in scene.ancestors(sprite)))]
    keyed, *others = sorted((stops_of(curve, scene.frame_count, (0, 1)) for curve in curves), key=len, reverse=True)
    if all(len(stops) == 1 for stops in others) and all(each.opacity == 1 for each in sprite.touch_ups):
        return [replace(stop, value=stop.value * math.prod(stops[0].value for stops in others)) for stop in keyed]

    def evaluate(frames: np.ndarray) -> np.ndarray:
        return np.array([each.opacity if each else 0 for each in drawings(scene, position, frames.tolist())])

    return sampled_stops(evaluate, scene.frame_count)


def motion_stops(motion: Motion, frame_count: int, can_flip: bool = True) -> dict[str, list[Stop]]:
    """Of each channel of the transform. A window cannot flip: with a negative size it is shut."""
    stops = {name: stops_of(motion.curves[name], frame_count) for name in ("x", "y", "rotation")}
    for name in ("scale_x", "scale_y"):
        stops[name] = stops_of(motion.curves[name], frame_count, UNBOUNDED if can_flip else (0, math.inf))
    # Both formats would ease a shear's angle, where the curve eases its tangent.
    return stops | {"shear": sampled_stops(motion.curves["shear"].evaluate, frame_count)}


def _control_points(key: Key, following: Key) -> np.ndarray:
    """(4, 2) frames and values of one segment of any interpolation."""
    start, end = np.array([key.frame, key.value]), np.array([following.frame, following.value])
    if key.interpolation != "bezier":
        return np.linspace(start, end if key.interpolation == "linear" else (end[0], start[1]), 4)
    return np.array([start, *handles_within(start, np.array(key.right), np.array(following.left), end), end])


def _crossings(coordinates: np.ndarray, bounds: tuple[float, float]) -> list[float]:
    """The parameters, strictly between 0 and 1, at which one coordinate of a Bezier passes either bound."""
    a, b, c, d = coordinates
    found = []
    for bound in bounds:
        if coordinates.min() < bound < coordinates.max():
            roots = np.roots(np.round([d - a + 3 * (b - c), 3 * (a - 2 * b + c), 3 * (b - a), a - bound], 10))
            found += [root.real for root in roots.tolist() if root.imag == 0 and 1e-4 < root.real < 1 - 1e-4]
    return found


def _part(points: np.ndarray, start: float, end: float) -> np.ndarray:
    """The control points of the piece between two parameters."""

    def blossom(*parameters: float) -> np.ndarray:
        level = points
        for u in parameters:
            level = level[:-1] * (1 - u) + level[1:] * u
        return level[0]

    return np.array([blossom(*[start] * (3 - k), *[end] * k) for k in range(4)])


def _eased(points: np.ndarray) -> list[Stop]:
    frame, value = points[0].round(9).tolist()
    offsets = points[1:] - points[0]
    reach = np.abs(offsets[:, 1]).max()
    if reach < 1e-7:
        return [Stop(frame, value, None)]
    # Part of a segment may have handles longer than itself, which an ease may not.
    is_long = offsets[2, 0] > 0.01 and (offsets[0, 0] > 1.0001 * offsets[2, 0] or offsets[1, 0] < -1e-4 * offsets[2, 0])
    if is_long or reach > MOST_OVERSHOOT * abs(offsets[2, 1]):
        return _eased(_part(points, 0, 0.5)) + _eased(_part(points, 0.5, 1))
    (x1, y1), (x2, y2) = (offsets[:2] / offsets[2]).tolist()
    return [Stop(frame, value, (min(max(x1, 0), 1), y1, min(max(x2, 0), 1), y2))]
