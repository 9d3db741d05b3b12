"""The best Bezier segment between two frames, for many pairs of frames at once.

A segment's shape is six numbers: the values at its two keys, the height of each handle above its key, and the length
of each handle as a share of the segment. The curve is linear in the first four. A coarse grid of lengths gives a
start, and Gauss-Newton refines all six.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

LENGTHS = np.array(
    [(1 / 3, 1 / 3), (0.2, 0.7), (0.7, 0.2), (0.65, 0.65), (0.15, 0.3), (0.3, 0.15), (0.4, 0.9), (0.9, 0.4)]
)
"""The pairs of handle lengths from which a fit may start. The first makes time run evenly."""
SHORTEST_HANDLE = 0.04
HEIGHT_LEAN, LENGTH_LEAN = 0.02, 0.1
"""Where the frames leave a shape open, how firmly its handles lean towards a straight line's, a third long."""
SLOWEST = 0.05
"""The least rate of time along a Bezier that is divided by, since long handles can bring it to 0."""
STEPS = 5
SETTLED = 0.003
"""The steps end early once no segment's cost changes by this share."""
MOST_POINTS = 61
"""A longer segment is fitted on this many of its frames, and then checked on all."""
BATCH = 256


@dataclass(frozen=True)
class Guide:
    """A continuous stretch of one channel, at every half frame."""

    values: np.ndarray
    weights: np.ndarray
    """One over the slack."""
    pins: np.ndarray
    """(frames,) the value that a key on each frame takes; NaN where the fit may choose."""


def guide_for(values: np.ndarray, slack: np.ndarray, pins: np.ndarray) -> Guide:
    """Add a point between each two frames, so that a curve cannot swing where nothing was measured.

    The point follows the gentler of the bends beside it, and has the more slack the sharper they are.
    """
    bend = np.pad(np.diff(values, 2), 1, "edge") if len(values) > 2 else np.zeros(len(values))
    gentler = np.median([bend[:-1], bend[1:], np.zeros(len(values) - 1)], 0)
    sharper = np.maximum(np.abs(bend[:-1]), np.abs(bend[1:]))
    all_values, all_slack = np.repeat(values, 2)[:-1], np.repeat(slack, 2)[:-1]
    all_values[1::2] = (values[:-1] + values[1:]) / 2 - gentler / 8
    all_slack[1::2] = slack[:-1] + slack[1:] + sharper / 4
    return Guide(all_values, 1 / all_slack, pins)


def fit_segments(guide: Guide, spans: np.ndarray, flat: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 6) shapes for (n, 2) first and last frames, and their squared errors; infinite if out of slack.

    `flat` (n, 2) holds a segment's outgoing or incoming handle level.
    """
    flat = np.zeros(spans.shape, bool) if flat is None else flat
    shapes, errors = np.empty((len(spans), 6)), np.empty(len(spans))
    order = np.argsort(spans[:, 1] - spans[:, 0], kind="stable")
    for batch in np.array_split(order, -(-len(order) // BATCH)):
        shapes[batch], errors[batch] = _fit(guide, spans[batch], flat[batch])
        unsure = batch[np.isfinite(errors[batch]) & (2 * np.diff(spans[batch])[:, 0] >= MOST_POINTS)]
        if len(unsure):
            errors[unsure] = measure(guide, spans[unsure], shapes[unsure])
    return shapes, errors


def measure(guide: Guide, spans: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The squared error of each shape over all its frames, in slacks; infinite if it leaves the slack."""
    times, values, weights = _points(guide, spans, len(guide.values))
    u = _parameter(times, shapes[:, 4:], times, 7)
    return _error((_height(shapes, u) - values) * weights)


def _fit(guide: Guide, spans: np.ndarray, flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    times, values, weights = _points(guide, spans, MOST_POINTS)
    pinned = ~np.isnan(guide.pins[spans])
    ends = np.where(pinned, guide.pins[spans], guide.values[2 * spans])
    room = 0.999 / guide.weights[2 * spans]
    free = np.c_[~pinned, ~flat, np.ones_like(flat)]
    shapes, u = _start(times, values, weights, ends, flat)
    rise = ends[:, 1] - ends[:, 0]
    plain = np.c_[ends, rise / 3, -rise / 3, np.full(ends.shape, 1 / 3)]
    size = np.ptp(values, axis=1)[:, None] + room.min(1, keepdims=True)
    lean = np.c_[np.zeros(ends.shape), HEIGHT_LEAN / size**2, HEIGHT_LEAN / size**2, np.full(ends.shape, LENGTH_LEAN)]

    def judge(shapes: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        misses = (_height(shapes, u) - values) * weights
        return misses, (misses**2).sum(1) + (lean * (shapes - plain) ** 2).sum(1)

    misses, cost = judge(shapes, u)
    damping = np.full(len(spans), 1e-6)
    diagonal = np.arange(6)
    for _ in range(STEPS):
        jacobian = _jacobian(shapes, u) * weights[:, None] * free[..., None]
        normal = jacobian @ jacobian.transpose(0, 2, 1)
        normal[:, diagonal, diagonal] *= 1 + damping[:, None]
        normal[:, diagonal, diagonal] += lean + ~free
        slope = jacobian @ misses[..., None] + (lean * free * (shapes - plain))[..., None]
        trial = shapes - np.linalg.solve(normal, slope)[..., 0]
        wanted = trial.copy()
        trial[:, :2] = np.clip(trial[:, :2], ends - room, ends + room)
        trial[:, 4:] = np.clip(trial[:, 4:], SHORTEST_HANDLE, 1)
        trial_u = _parameter(times, trial[:, 4:], u, 3)
        trial[:, 2:4] = _heights(trial_u, values, weights, trial[:, :2], flat)
        trial_misses, trial_cost = judge(trial, trial_u)
        better = trial_cost < cost
        is_settled = np.abs(trial_cost - cost) < SETTLED * (1 + cost)
        free &= (trial == wanted) | ~better[:, None] | (diagonal // 2 == 1)
        shapes[better], u[better] = trial[better], trial_u[better]
        misses[better], cost[better] = trial_misses[better], trial_cost[better]
        damping = np.where(better, damping / 10, np.maximum(damping * 30, 1e-3))
        if is_settled.all():
            break
    return shapes, _error(misses)


def _points(guide: Guide, spans: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(n, points) times 0..1, values and weights. A short segment is padded with its last point, at weight 0."""
    frames = spans[:, 1:] - spans[:, :1]
    count = np.arange(min(2 * frames.max() + 1, most))
    stride = np.where(2 * frames < most, 0.5, np.maximum(frames / (most - 1), 1))
    offsets = np.where(stride < 1, count, 2 * np.round(count * stride)).astype(int)
    inside = offsets <= 2 * frames
    offsets = np.minimum(offsets, 2 * frames)
    index = 2 * spans[:, :1] + offsets
    return offsets / (2 * frames), guide.values[index], guide.weights[index] * inside


def _start(
    times: np.ndarray, values: np.ndarray, weights: np.ndarray, ends: np.ndarray, flat: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best shape among LENGTHS, and its Bezier parameter at each point."""
    table = _parameter_table()
    u = table[:, np.round(times * (table.shape[1] - 1)).astype(int)]
    u[0] = times
    heights = _heights(u, values, weights, ends, flat)
    shapes = np.concatenate(np.broadcast_arrays(ends, heights, LENGTHS[:, None]), -1)
    best = (((_height(shapes, u) - values) * weights) ** 2).sum(-1).argmin(0), np.arange(len(times))
    return shapes[best], _parameter(times, shapes[best][:, 4:], u[best], 1)


@cache
def _parameter_table() -> np.ndarray:
    times = np.linspace(0, 1, 4097)
    return _parameter(times, LENGTHS, times, 8)


def _heights(u: np.ndarray, values: np.ndarray, weights: np.ndarray, ends: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """(..., n, 2) handle heights by least squares, given everything else."""
    rise = ends[:, 1] - ends[:, 0]
    left = (values - ends[:, :1] - rise[:, None] * (u * u * (3 - 2 * u))) * weights
    both = 3 * u * (1 - u) * weights
    into = both * u
    out = both - into

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("...i,...i->...", a, b)

    a, b, c = dot(out, out), dot(out, into) * ~flat.any(1), dot(into, into)
    ridge = 1e-9 * (a + c)
    p, q = (dot(out, left) + ridge * rise / 3) * ~flat[:, 0], (dot(into, left) - ridge * rise / 3) * ~flat[:, 1]
    a, c = a + ridge, c + ridge
    return np.stack([c * p - b * q, a * q - b * p], -1) / (a * c - b * b)[..., None]


def _parameter(times: np.ndarray, lengths: np.ndarray, u: np.ndarray, steps: int) -> np.ndarray:
    """The Bezier parameter at these times, by Newton's method from `u`."""
    a, b, c = _cubic(1.0, lengths[:, :1], -lengths[:, 1:])
    for _ in range(steps):
        speed = np.maximum((3 * a * u + 2 * b) * u + c, SLOWEST)
        u = np.clip(u - (((a * u + b) * u + c) * u - times) / speed, 0, 1)
    return u


def _cubic(rise: np.ndarray | float, out: np.ndarray, into: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The coefficients of u³, u² and u in a Bezier that starts at 0, from its handles' offsets."""
    return 3 * (out - into) - 2 * rise, 3 * (rise + into) - 6 * out, 3 * out


def _height(shapes: np.ndarray, u: np.ndarray) -> np.ndarray:
    a, b, c = _cubic(shapes[..., 1:2] - shapes[..., :1], shapes[..., 2:3], shapes[..., 3:4])
    return ((a * u + b) * u + c) * u + shapes[..., :1]


def _jacobian(shapes: np.ndarray, u: np.ndarray) -> np.ndarray:
    """(n, 6, points): how the curve's height at a fixed time changes with each number of the shape."""
    a, b, c = _cubic(shapes[:, 1:2] - shapes[:, :1], shapes[:, 2:3], shapes[:, 3:4])
    d, e, f = _cubic(1.0, shapes[:, 4:5], -shapes[:, 5:])
    slope = ((3 * a * u + 2 * b) * u + c) / np.maximum((3 * d * u + 2 * e) * u + f, SLOWEST)
    eased, both = u * u * (3 - 2 * u), 3 * u * (1 - u)
    into = both * u
    out = both - into
    return np.stack([1 - eased, eased, out, into, -slope * out, slope * into], 1)


def _error(misses: np.ndarray) -> np.ndarray:
    return np.where(np.abs(misses).max(1) <= 1 + 1e-9, (misses**2).sum(1), np.inf)
