"""One channel's curve: exact rests, with the fewest keys between them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from spritecore.keyframes.moves import Segment, fit_move
from spritecore.keyframes.rests import Rest, find_rests, level_of
from spritecore.keyframes.samples import Samples
from spritecore.keyframes.segments import guide_for
from spritecore.model.curves import Curve, Key

REST_WEIGHT, REST_MISS = 1e6, 0.01
"""A curve that follows another has to hit its rests: they weigh this much more, and may be off by this many slacks."""


def constant_curve(samples: Samples) -> Curve | None:
    """A curve without keys, if one will do."""
    level = level_of(samples, 0, len(samples.values) - 1)
    return Curve(level) if samples.admits(level) else None


def fit_channel(samples: Samples) -> Curve:
    if constant := constant_curve(samples):
        return constant
    rests = find_rests(samples)
    keys: list[Key] = []
    for first, last in samples.stretches():
        keys += _fit_stretch(samples, first, last, rests)
    keys = _without_idle_keys(keys)
    longest = max(rests, key=lambda rest: rest.last - rest.first, default=None)
    return Curve(longest.level if longest else keys[-1].value, tuple(keys) if len(keys) > 1 else ())


def fit_pair(first: Samples, second: Samples) -> tuple[Curve, Curve]:
    """Curves for x and y. A straight path or a uniform zoom gets the same keys and ease on both."""
    if _travel(second) > _travel(first):
        return fit_pair(second, first)[::-1]
    leader = fit_channel(first)
    return leader, constant_curve(second) or _follow(leader, second) or fit_channel(second)


def key_every_frame(samples: Samples) -> Curve:
    """A key on each frame where the curve is not free, with handles that never overshoot."""
    bound = samples.values[np.isfinite(samples.slack)]
    if np.ptp(bound) < 1e-9:
        return Curve(float(bound[0]))
    keys = []
    for first, last in samples.stretches():
        values = samples.values[first : last + 1]
        steps = np.pad(np.diff(values), 1, "edge") if last > first else np.zeros(2)
        limit = 3 * np.median([steps[:-1], steps[1:], np.zeros(len(values))], 0)
        rises = np.median([(steps[:-1] + steps[1:]) / 2, limit, np.zeros(len(values))], 0) / 3
        for frame, (value, rise) in enumerate(zip(values.tolist(), rises.tolist(), strict=True), first):
            keys.append(Key(frame, value, (frame - 1 / 3, value - rise), (frame + 1 / 3, value + rise)))
        keys[-1] = replace(keys[-1], interpolation="constant")
    return Curve(float(np.median(bound)), tuple(keys))


def _travel(samples: Samples) -> float:
    return float(np.ptp(samples.values[np.isfinite(samples.slack)]) / samples.slack.min())


def _follow(leader: Curve, samples: Samples) -> Curve | None:
    """The leader's curve, scaled and shifted to these samples, if it then fits them and their rests."""
    lead = leader.evaluate(np.arange(len(samples.values)))
    values, weights = samples.values.copy(), 1 / samples.slack
    rests = find_rests(samples)
    middles = [(rest.first + rest.last) // 2 for rest in rests]
    values[middles], weights[middles] = [rest.level for rest in rests], REST_WEIGHT * weights.max()
    gain, shift = np.linalg.lstsq(np.c_[lead * weights, weights], values * weights)[0].tolist()
    follow = gain * lead + shift
    if not samples.admits(follow) or (np.abs(follow - values)[middles] > REST_MISS * samples.slack.min()).any():
        return None
    exact = {float(lead[middle]): rest.level for middle, rest in zip(middles, rests, strict=True)}

    def moved(value: float) -> float:
        return exact.get(value, gain * value + shift)

    keys = [
        replace(
            key,
            value=moved(key.value),
            left=(key.left[0], moved(key.left[1])),
            right=(key.right[0], moved(key.right[1])),
        )
        for key in leader.keys
    ]
    return Curve(moved(leader.value), tuple(keys))


def _fit_stretch(samples: Samples, first: int, last: int, rests: list[Rest]) -> list[Key]:
    """Keys for frames without a jump. The last key holds."""
    values, slack = samples.values[first : last + 1], samples.slack[first : last + 1]
    end = last - first
    stops = [
        Rest(max(rest.first - first, 0), min(rest.last - first, end), rest.level)
        for rest in rests
        if rest.first <= last and rest.last >= first
    ]
    pins = values.copy()
    for frame in (0, end):
        natural = samples.natural(values[frame], samples.slack.min())
        pins[frame] = natural if natural != values[frame] or natural == 0 or end == 0 else np.nan
    for stop in stops:
        pins[stop.first : stop.last + 1] = stop.level
    if not stops or stops[0].first > 0:
        stops.insert(0, Rest(0, 0, pins[0]))
    if stops[-1].last < end:
        stops.append(Rest(end, end, pins[end]))
    if len(stops) == 1:
        return [_held_key(first, stops[0].level)]

    guide = guide_for(values, slack, pins)
    segments: list[Segment] = []
    for before, after in pairwise(stops):
        # An ease begins and ends too gently to see, so a move may reach some way into the rests beside it.
        reach = 3 + (after.first - before.last) * 2 // 3
        earliest = max((before.first + 2 * before.last + 2) // 3 if before.first else 0, before.last - reach)
        latest = min(end if after.last == end else (2 * after.first + after.last) // 3, after.first + reach)
        segments += fit_move(guide, range(earliest, before.last + 1), range(after.first, latest + 1))
    keys = _keys_of(segments, first)
    return keys if segments[0].first == 0 else [_held_key(first, keys[0].value), *keys]


def _held_key(frame: int, value: float) -> Key:
    value = float(value)
    return Key(frame, value, (frame - 1, value), (frame + 1, value), "constant")


def _keys_of(segments: list[Segment], offset: int) -> list[Key]:
    keys: list[Key] = []
    for segment in segments:
        first, last = segment.first + offset, segment.last + offset
        start, end, out, into, out_length, into_length = segment.shape.tolist()
        if not keys or keys[-1].frame < first:
            if keys:
                # Linear, not constant: the rest stays level, and a designer who moves one key gets a move.
                keys[-1] = replace(keys[-1], interpolation="linear")
            keys.append(_held_key(first, start))
        right = (first + out_length * (last - first), start + out)
        keys[-1] = replace(keys[-1], right=right, interpolation="linear" if segment.is_straight else "bezier")
        keys.append(replace(_held_key(last, end), left=(last - into_length * (last - first), end + into)))
    return keys


def _without_idle_keys(keys: list[Key]) -> list[Key]:
    """Drop each key that only goes on holding a value."""
    kept = keys[:1]
    for key in keys[1:]:
        repeats = kept[-1].interpolation == "constant" and kept[-1].value == key.value
        if repeats and key.interpolation == "constant":
            continue
        if repeats and len(kept) == 1:
            kept.clear()
        kept.append(key)
    if len(kept) > 1 and kept[0].interpolation == "constant":
        kept[0] = _held_key(int(kept[1].frame) - 1, kept[0].value)
    if len(kept) > 1 and kept[-2].interpolation != "constant":
        kept[-1] = replace(kept[-1], interpolation="bezier")
    return kept
