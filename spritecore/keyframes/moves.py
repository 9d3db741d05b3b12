"""Which frames of one move get keys.

Part of a Bezier segment is a Bezier segment, so always reaching as far as the slack allows gives about the fewest keys.
It leaves each at the edge of its slack, though. Dynamic programming over nearby frames then settles them where the
animation's own keys were, and drops any that has become needless.
"""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from spritecore.keyframes.segments import Guide, fit_segments, measure

REACHES = np.unique(np.round(1.14 ** np.arange(110))).astype(int)
"""The lengths that are tried for a segment: every short one, and then in steps of a seventh."""
NEAR = 2
"""The next key is looked for first within this many times the length of the last two segments."""
ROUNDS = 4
"""The most times that the keys are settled."""
KEY_COST = 1e6
"""More than any error, so that fewer keys always win."""
NEIGHBOUR_ERROR = 10
"""The most that a segment of one frame costs. Neighbours can always be joined, whatever the point between says."""
SHAKE_PEAKS, SHAKE_KEYS = 5, 1.5
"""A designer keys a shake at its peaks. With this many, ends included, that is worth this many times the keys."""
PLAINER = 0.05
"""A level handle or a straight line may add this much squared error, in slacks, on top of what noise explains."""


@dataclass(frozen=True)
class Segment:
    first: int
    last: int
    shape: np.ndarray
    """As in `segments`."""
    is_straight: bool


def fit_move(guide: Guide, starts: range, ends: range) -> list[Segment]:
    """Segments from one of the `starts` to one of the `ends`. The channel rests throughout each of these ranges."""
    errors: dict[tuple[int, int], float] = {}

    def price(spans: list[tuple[int, int]]) -> None:
        new = [span for span in dict.fromkeys(spans) if span not in errors]
        if new:
            found = fit_segments(guide, np.array(new))[1].tolist()
            for (a, b), error in zip(new, found, strict=True):
                errors[a, b] = min(error, NEIGHBOUR_ERROR) if b == a + 1 else error

    if ends[0] - starts[-1] == 1:  # nothing is known of the way from one frame to the next
        span = np.array([starts[-1], ends[0]])
        values = np.where(np.isnan(guide.pins[span]), guide.values[2 * span], guide.pins[span])
        return [Segment(starts[-1], ends[0], _straight(*values)[0], True)]

    some_starts, some_ends = _spread(starts[::-1]), _spread(ends)
    knots: list[int] = []
    while not knots or knots[-1] < ends[0]:
        here = knots[-1] if knots else starts[-1]
        # After short segments another is likely, so the far frames are tried only if the near ones all fit.
        for farthest in (NEAR * (here - knots[-3]) if len(knots) > 2 else np.inf, np.inf):
            reach = here + REACHES[farthest >= REACHES]
            spans = list(product(knots[-1:] or some_starts[::2], reach[reach < ends[0]].tolist()))
            spans += product(knots[-1:] or some_starts, some_ends if ends[0] - here <= farthest else [])
            price(spans)
            longest = max((s for s in spans if errors[s] < np.inf), key=lambda s: (min(s[1], ends[0]), -errors[s]))
            if longest[1] - here < farthest / 2:
                break
        knots[-1:] = longest

    resting = {frame: _rest_error(guide, starts[0], frame) for frame in starts}
    resting |= {frame: _rest_error(guide, frame, ends[-1]) for frame in ends}
    for _ in range(ROUNDS):
        choices = _nearby(knots, starts, ends)
        steps = [*pairwise(choices), *zip(choices, choices[2:], strict=False)]
        spans = sorted({(a, b) for before, after in steps for a, b in product(before, after) if a < b})
        price(spans)
        best = {frame: (resting[frame], frame) for frame in choices[0]}
        for a, b in spans:
            if a in best:
                best[b] = min(best.get(b, (np.inf, a)), (best[a][0] + errors[a, b] + KEY_COST, a))
        path = [min((frame for frame in choices[-1] if frame in best), key=lambda end: best[end][0] + resting[end])]
        while path[-1] not in starts:
            path.append(best[path[-1]][1])
        if path[::-1] == knots:
            break
        knots = path[::-1]
    peaks = [knots[0], *_peaks(guide, starts[-1], ends[0]), knots[-1]]
    if SHAKE_PEAKS <= len(peaks) <= SHAKE_KEYS * len(knots):
        price(list(pairwise(peaks)))
        knots = peaks if all(errors[span] < np.inf for span in pairwise(peaks)) else knots
    return _plainest(guide, np.array(list(pairwise(knots))))


def _peaks(guide: Guide, first: int, last: int) -> list[int]:
    """The frames between these two on which the channel turns back."""
    rising = np.diff(guide.values[2 * first : 2 * last + 1 : 2]) > 0
    return (first + 1 + np.flatnonzero(np.diff(rising))).tolist()


def _spread(frames: range) -> list[int]:
    """A few of these frames, closest together at the beginning."""
    return [frames[index] for index in sorted({round((len(frames) - 1) * (k / 5) ** 1.5) for k in range(6)})]


def _nearby(knots: list[int], starts: range, ends: range) -> list[list[int]]:
    """For each key, the frames that it might move to."""
    lengths = np.diff(knots).tolist()
    allowed = [starts, *[range(starts[-1] + 1, ends[0])] * (len(knots) - 2), ends]
    choices = []
    for knot, before, after, frames in zip(knots, [0, *lengths], [*lengths, 0], allowed, strict=True):
        far = max(2, (before + after) // 10)
        choices.append([knot + shift for shift in (-far, -1, 0, 1, far) if knot + shift in frames])
    return choices


def _rest_error(guide: Guide, first: int, last: int) -> float:
    span = slice(2 * first, 2 * last + 1)
    return float((((guide.values[span] - guide.pins[first]) * guide.weights[span]) ** 2).sum()) if first < last else 0.0


def _plainest(guide: Guide, spans: np.ndarray) -> list[Segment]:
    """Each segment as a straight line, or with level handles, where that fits about as well."""
    flat = np.array([(True, True), (True, False), (False, True), (False, False)])
    shapes, errors = fit_segments(guide, np.repeat(spans, 4, 0), np.tile(flat, (len(spans), 1)))
    shapes, errors = shapes.reshape(-1, 4, 6), errors.reshape(-1, 4)
    segments = []
    for span, options, error in zip(spans, shapes, errors, strict=True):
        line = _line(guide, span, options[-1, :2])
        options, error = np.r_[line, options], np.r_[measure(guide, span[None], line), error]
        overfitting = 6 / (span[1] - span[0] + 4)  # The fewer the frames, the more of their noise a free shape fits.
        enough = error.min() * (1 + overfitting) + PLAINER
        choice = int(np.argmax(error <= enough))
        segments.append(Segment(int(span[0]), int(span[1]), options[choice], choice == 0))
    return segments


def _line(guide: Guide, span: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The (1, 6) straight shape. An end that is not pinned goes where the frames between point."""
    points = slice(2 * span[0], 2 * span[1] + 1)
    times = np.linspace(0, 1, points.stop - points.start)
    basis = np.c_[1 - times, times]
    free = np.isnan(guide.pins[span])
    weighted = basis * free * guide.weights[points, None]
    misses = (guide.values[points] - basis @ ends) * guide.weights[points]
    return _straight(*(ends + free * np.linalg.lstsq(weighted, misses)[0] if free.any() else ends))


def _straight(start: float, end: float) -> np.ndarray:
    return np.array([[start, end, (end - start) / 3, (start - end) / 3, 1 / 3, 1 / 3]])
