"""Where a channel stands still, and at exactly what value.

A sprite rests on most frames, so an error there costs more than anywhere else. Rests are found before any curve is
fitted, and their values are averaged over all their frames.
"""

from dataclasses import dataclass

import numpy as np

from spritecore.keyframes.samples import Samples

SHORTEST = 2.5
"""A rest lasts this many well-seen frames."""
BRIEF, BRIEF_STILLNESS = 5, 10
"""The top of a swing is level for a moment too, so a rest of up to this many frames must be this many times stiller."""
SCATTER = 0.22
"""The median distance of a rest from its level, in slacks. A slow drift through the same band has twice that."""
SCATTER_QUANTILE = 0.55
"""That median is taken a little high, so that more than half of the frames have to be still."""
REMEMBERED = 20
"""A rest takes the level of one of this many longest, if the two cannot be told apart."""


@dataclass(frozen=True)
class Rest:
    first: int
    last: int
    level: float


def level_of(samples: Samples, first: int, last: int) -> float:
    """The value on which these frames agree, disregarding the tails of the moves beside them."""
    values, slack = samples.values[first : last + 1], samples.slack[first : last + 1]
    weights = slack**-2.0
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    median = values[order[np.searchsorted(total, total[-1] / 2)]]
    distance = np.abs(values - median)
    near = distance <= 3 * np.median(distance[slack <= 3 * slack.min()])
    return samples.natural(float(median + np.average(values[near] - median, weights=weights[near])), slack.min())


def find_rests(samples: Samples) -> list[Rest]:
    """The rests in order of time. One may span frames on which the curve is free."""
    values, slack = samples.values, samples.slack
    worth = np.minimum(np.median(slack[np.isfinite(slack)]) / slack, 1)
    worth[(values == 0) & np.isfinite(slack)] = SHORTEST / 2  # A sprite that has vanished is not measured, but known.
    taken = np.zeros(len(values), bool)
    rests: list[Rest] = []
    for first, last in sorted(_level_runs(samples), key=lambda run: run[0] - run[1]):
        if worth[first : last + 1][~taken[first : last + 1]].sum() < 2:
            continue
        level = level_of(samples, first, last)
        closest = samples.snap * slack[first : last + 1].min()
        level = next((rest.level for rest in rests[:REMEMBERED] if abs(rest.level - level) <= closest), level)
        distance = np.abs(values - level) / slack
        outside = np.r_[-1, np.flatnonzero((distance > 1) | taken), len(values)]
        overlap = np.minimum(outside[1:], last + 1) - np.maximum(outside[:-1], first - 1)
        first, last = outside[overlap.argmax()] + 1, outside[overlap.argmax() + 1] - 1
        span = slice(first, last + 1)
        is_brief = last - first < BRIEF and first > 0 and last < len(values) - 1
        scatter = SCATTER / BRIEF_STILLNESS if is_brief else SCATTER
        if worth[span].sum() >= SHORTEST and np.quantile(distance[span][worth[span] > 0], SCATTER_QUANTILE) <= scatter:
            taken[span] = True
            rests.append(Rest(int(first), int(last), level))
    return sorted(rests, key=lambda rest: rest.first)


def _level_runs(samples: Samples) -> list[tuple[int, int]]:
    """Successive runs of frames that one value could serve."""
    found, first, low, high = [], 0, -np.inf, np.inf
    bands = zip((samples.values - samples.slack).tolist(), (samples.values + samples.slack).tolist(), strict=True)
    for frame, (below, above) in enumerate(bands):
        low, high = max(low, below), min(high, above)
        if low > high:
            found.append((first, frame - 1))
            first, low, high = frame, below, above
    return [*found, (first, len(samples.values) - 1)]
