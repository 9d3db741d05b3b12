"""Changes to curves that keep their keys and eases where they can, and otherwise key every frame."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..importer.animation import Channel
from ..model.curves import Curve, Key, through

NEAR = 0.01
"""Frames. Keys this close are on one frame."""
SAME_EASE = 0.25
"""Frames. Curves whose handles are no further apart in time than this can be worked on key by key."""


def eased(values: Sequence[float]) -> Curve:
    """From time 0 to 1 through these values, coming to rest at each."""
    step = 1 / (len(values) - 1)
    times = [place * step for place in range(len(values))]
    keys = (Key(t, value, (t - step / 3, value), (t + step / 3, value)) for t, value in zip(times, values, strict=True))
    return Curve(values[0], tuple(keys))


def arrival(away: float, home: float, is_exit: bool) -> Curve:
    """From time 0 to 1, a cubic ease that is fastest at the far end."""
    if is_exit:
        return Curve(home, (Key(0, home, (-1 / 3, home), (1 / 3, home)), Key(1, away, (2 / 3, home), (4 / 3, away))))
    return Curve(away, (Key(0, away, (-1 / 3, away), (1 / 3, home)), Key(1, home, (2 / 3, home), (4 / 3, home))))


def held(frame: float, value: float) -> Key:
    return Key(frame, value, (frame - 0.3, value), (frame + 0.3, value), "constant")


def drop_end(channel: Channel, rest: float, is_exit: bool) -> None:
    """The keys on the far side of `rest`. A motion that runs on through it, such as an endless turn, is left whole."""
    curve = channel.read()
    if curve is None or not curve.keys:
        return
    kept = [key for key in curve.keys if (key.frame <= rest + NEAR if is_exit else key.frame >= rest - NEAR)]
    value = float(channel.evaluate([rest])[0])
    if kept and abs(kept[-1 if is_exit else 0].value - value) > 1e-3:
        return
    # What remains of the entrance's last key or the exit's first is a hold, which needs no key.
    edge, inner = (-1, -2) if is_exit else (0, 1)
    while len(kept) > 1 and _is_hold(*sorted((kept[edge], kept[inner]), key=lambda key: key.frame)):
        del kept[edge]
    channel.write(replace(curve, value=value, keys=tuple(kept) if len(kept) > 1 else ()))


def _is_hold(first: Key, second: Key) -> bool:
    values = [first.value, second.value, *([first.right[1], second.left[1]] if first.interpolation == "bezier" else [])]
    return max(values) - min(values) < 1e-5


def spliced(curve: Curve, end: Curve, is_exit: bool) -> Curve:
    """With the keys of `end` as its first or its last. A cut, a frame away, joins the two if their values differ."""
    joint = end.keys[0] if is_exit else end.keys[-1]
    cut = joint.frame - 1 if is_exit else joint.frame + 1
    kept = [key for key in curve.keys if (key.frame < cut + NEAR if is_exit else key.frame > cut - NEAR)]
    value = float(curve.evaluate(np.array([cut]))[0])
    if abs(value - joint.value) > 1e-6 and all(abs(key.frame - cut) > NEAR for key in kept):
        kept.insert(len(kept) if is_exit else 0, held(cut, value))
    *before, last = kept or end.keys if is_exit else end.keys
    after = (end.keys if kept else ()) if is_exit else kept
    keys = (*before, replace(last, interpolation="constant") if after else last, *after)
    return _tidy(Curve(keys[0].value, keys))


def remapped(curves: Sequence[Curve], change: Callable[[np.ndarray], np.ndarray]) -> list[Curve]:
    """Curves that depend on each other, after `change` has taken their (curves, n) values to new ones."""
    keyed = [curve for curve in curves if curve.keys]
    if not keyed:
        return [Curve(float(value)) for value in change(np.array([[curve.value] for curve in curves]))[:, 0]]
    model = keyed[0]
    if all(_has_timing_of(model, curve) for curve in keyed):
        count = 3 * len(model.keys)
        old = np.array([_points(curve)[..., 1].ravel() if curve.keys else [curve.value] * count for curve in curves])
        new = change(old)
        made = [_with_values(model, row.reshape(-1, 3).tolist()) for row in new]
    else:
        times = [key.frame for curve in keyed for key in curve.keys]
        frames = np.arange(math.floor(min(times)), math.ceil(max(times)) + 1)
        old = np.array([curve.evaluate(frames) for curve in curves])
        new = change(old)
        made = [through(frames.tolist(), row.tolist()) for row in new]
    is_same = np.abs(new - old).max(1) < 1e-7
    return [curve if same else each for curve, same, each in zip(curves, is_same, made, strict=True)]


def _points(curve: Curve) -> np.ndarray:
    """(keys, 3, 2) each key and its two handles."""
    return np.array([((key.frame, key.value), key.left, key.right) for key in curve.keys])


def _has_timing_of(model: Curve, curve: Curve) -> bool:
    if [key.interpolation for key in model.keys[:-1]] != [key.interpolation for key in curve.keys[:-1]]:
        return False
    apart = np.abs(_points(model) - _points(curve))[..., 0]
    eased_spans = np.array([key.interpolation == "bezier" for key in model.keys[:-1]], bool)
    return bool(apart[:, 0].max() < NEAR and (np.maximum(apart[:-1, 2], apart[1:, 1])[eased_spans] < SAME_EASE).all())


def _with_values(model: Curve, values: list[list[float]]) -> Curve:
    keys = tuple(
        replace(key, value=value, left=(key.left[0], left), right=(key.right[0], right))
        for key, (value, left, right) in zip(model.keys, values, strict=True)
    )
    return _tidy(Curve(keys[0].value, keys))


def _tidy(curve: Curve) -> Curve:
    """Without its keys, if it stands still."""
    return curve if np.ptp(_points(curve)[..., 1]) > 1e-6 else Curve(curve.keys[0].value)
