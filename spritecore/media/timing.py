"""Between frames at a constant rate, and pictures that each stay for a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

COMMON_RATES = (10.0, 15.0, 25.0, 30.0, 50.0, 60.0)
"""What a variable-rate clip is sampled at when the rates that it declares do not suit it."""
KEPT = 0.95
"""The share of a variable-rate clip's pictures that the chosen rate must show."""
JITTER = 0.2
"""Frames. Cameras stamp a steady rate this unevenly."""
COARSE_TICK, WOBBLE = 0.01, 0.05
"""Seconds. On a clock this coarse, pictures that are all this near an even pace are taken to be on it."""
ROUNDING = 1e-3
"""Seconds. Matroska rounds times to this."""


def resample(
    starts: np.ndarray, end: float, tick: float, declared: Sequence[float] = (), fps: float | None = None
) -> tuple[float, np.ndarray]:
    """A frame rate, and for each frame the index of the picture that a player shows at its start.

    The pictures appear at `starts`, in ascending seconds from 0 on a clock that counts in `tick`s, and the last goes at
    `end`. `declared` are the rates that the file claims, the likeliest first. `fps` forces the rate.
    """
    count = len(starts)
    measured = float((count - 1) / starts[-1] if count > 1 else 1 / end)
    nominal = max(1, round(measured))
    standard = min(float(nominal), nominal * 1000 / 1001, key=lambda rate: abs(rate - measured))
    for rate in [fps] if fps else [*declared, standard, measured]:
        drift = np.abs(starts * rate - np.arange(count)).max()
        # Muxers stretch the last picture to meet the sound, which is not a hold.
        if drift <= np.clip(tick * rate, JITTER, 2 * JITTER) and (end - starts[-1]) * rate < 1.9:
            return rate, np.arange(count)
    if not fps and tick >= COARSE_TICK and _is_roughly_steady(starts, end, measured, declared):
        return measured, np.arange(count)
    rate = fps or _choose_rate(starts, end, tick, declared)
    return rate, _shown(starts, end, tick, rate)


def holds(frames: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, range]]:
    """Each run of equal frames, as its picture and its indices. An animated graphic rests for much of its length."""
    held, start, end = None, 0, 0
    for frame in frames:
        if held is not None and not _are_equal(frame, held):
            yield held, range(start, end)
            start = end
        held, end = frame, end + 1
    if held is not None:
        yield held, range(start, end)


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    """A few rows are enough to tell most frames apart."""
    return np.array_equal(first[::32], second[::32]) and np.array_equal(first, second)


def _is_roughly_steady(starts: np.ndarray, end: float, rate: float, declared: Sequence[float]) -> bool:
    """Whether the delays only wobble, as in a GIF recorded from a screen. Repeating pictures would make it stutter."""
    drift = np.abs(np.r_[starts, end] - np.arange(len(starts) + 1) / rate).max()
    rates = (each for each in (*declared, *COMMON_RATES) if each <= COMMON_RATES[-1])
    return bool(drift < min(WOBBLE, 1 / rate)) and not any(is_on_grid(starts, each) for each in rates)


def _choose_rate(starts: np.ndarray, end: float, tick: float, declared: Sequence[float]) -> float:
    """A rate on whose frames every picture begins, if there is one; else the first to skip few pictures."""
    # Screen recorders declare their clock, thousands a second, or their mean rate, which is too slow for the bursts.
    rates = [*(rate for rate in declared if rate <= COMMON_RATES[-1]), *COMMON_RATES]
    for rate in rates:
        if is_on_grid(starts, rate):
            return rate
    for rate in rates:
        if rate >= COMMON_RATES[0] and len(np.unique(_shown(starts, end, tick, rate))) >= KEPT * len(starts):
            return rate
    return COMMON_RATES[-1]


def is_on_grid(starts: np.ndarray, rate: float) -> bool:
    return bool(np.abs(starts - np.round(starts * rate) / rate).max() <= ROUNDING)


def _shown(starts: np.ndarray, end: float, tick: float, rate: float) -> np.ndarray:
    times = np.arange(max(1, int(end * rate + 0.5))) / rate
    # Blender rounds a frame's time to the file's clock, and our frames must be the ones that its strip shows.
    slack = ROUNDING if is_on_grid(starts, rate) else min(tick, 0.01) / 2
    return np.searchsorted(starts, times + slack, side="right") - 1
