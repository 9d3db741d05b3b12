"""What one channel's curve has to pass through."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SNAP = 0.15
"""A value within this share of its slack from a natural one (scale 1, a whole pixel) is taken to be that."""
SUDDEN = 12
"""A step this many times its neighbours, and the slack, is a jump and not a quick move."""
BLIP = 5
"""A lone frame that is off by less than this many slacks is a slip of the tracker."""
NOISE_MARGIN = 4.5
"""The slack, in standard deviations of the noise, at which noise alone makes no keys."""
MOST_WIDENING = 3
"""Noise widens the slack by at most this factor."""
NEARLY_STILL, FEWEST_STILL = 3, 8
"""Noise is judged where steps are under this many slacks, and only if there are this many such frames."""


@dataclass(frozen=True)
class Samples:
    values: np.ndarray
    """(frames,)"""
    slack: np.ndarray
    """(frames,) how far the curve may stray from each value; infinite where the curve is free."""
    grid: tuple[float, float] = (0.0, 1.0)
    """The offset and spacing of the values that a designer would type."""
    snap: float = SNAP
    cuts: tuple[int, ...] = ()
    """Frames that the curve jumps to, besides those where the values plainly do."""

    def natural(self, value: float, slack: float) -> float:
        """The nearest value on the grid, if the measurement cannot tell the two apart."""
        offset, spacing = self.grid
        nearest = offset + round((value - offset) / spacing) * spacing
        return nearest if abs(value - nearest) <= self.snap * slack else value

    def above_noise(self) -> "Samples":
        """With more slack if the values jitter, as judged where the channel is nearly still."""
        steps = np.diff(self.values)
        slack = np.max([self.slack[:-2], self.slack[1:-1], self.slack[2:]], 0)
        still = np.isfinite(slack) & (np.maximum(np.abs(steps[:-1]), np.abs(steps[1:])) < NEARLY_STILL * slack)
        if still.sum() < FEWEST_STILL:
            return self
        # For normal noise, nine second differences in ten are within 4 standard deviations.
        noise = np.quantile(np.abs(np.diff(steps)[still]) / slack[still], 0.9) / 4
        return replace(self, slack=self.slack * np.clip(NOISE_MARGIN * noise, 1, MOST_WIDENING))

    def without_blips(self) -> "Samples":
        """With room for each lone frame that is a little off a level stretch."""
        level = np.median(sliding_window_view(np.pad(self.values, 3, "reflect"), 7), 1)
        off = np.abs(self.values - level) / self.slack
        beside = np.pad(off, 1)
        is_blip = (off > 0.5) & (off < BLIP) & (np.maximum(beside[:-2], beside[2:]) < 0.5)
        return replace(self, slack=np.where(is_blip, self.slack * 2 * np.maximum(off, 0.5), self.slack))

    def admits(self, values: np.ndarray | float) -> bool:
        return bool((np.abs(values - self.values) <= self.slack).all())

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The change from each frame to the next, which is 0 if either is free, and the greater of their slacks."""
        slack = np.maximum(self.slack[:-1], self.slack[1:])
        return np.where(np.isfinite(slack), np.diff(self.values), 0), slack

    def is_sudden(self) -> np.ndarray:
        """For each step, whether it is far larger than those beside it."""
        steps, slack = self.steps()
        beside = np.pad(np.abs(steps), 1)
        return np.abs(steps) > SUDDEN * np.max([beside[:-2], beside[2:], slack / 3], 0)

    def stretches(self) -> list[tuple[int, int]]:
        """The first and last frame of each part that is continuous. The curve holds from one part to the next."""
        bound = np.isfinite(self.slack)
        joined = bound[:-1] & bound[1:] & ~self.is_sudden()
        joined[np.array(self.cuts, int) - 1] = False
        firsts = np.flatnonzero(bound & ~np.r_[False, joined])
        lasts = np.flatnonzero(bound & ~np.r_[joined, False])
        return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first and last index of each run of True."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))
