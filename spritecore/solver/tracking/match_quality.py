"""What a tracker makes of a pose's verdict: how good the match is, and whether it can be believed at all."""

from dataclasses import replace

import numpy as np

from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import GAIN, HIT, MISFIT, Precision, judge

SOFT = Precision(step=2, probes=400)
"""Poses are refined on sharp pixels but judged on soft ones, because thin strokes never look the same twice."""
SOFTER = replace(SOFT, step=4, probes=200)
"""For hairlines. Drawn without anti-aliasing, whole strokes come and go, and only their density stays."""
PROMISING, CLEAR_HIT = 0.05, 0.7
"""A match with a lower hit than the first is not worth a closer look, and one above the second needs none."""
SOFTER_HIT, SOFTER_SCALE = 0.45, 0.6
"""The softer verdict counts only above this hit, and for a sprite that has more than this scale."""
FAINT_MISFIT = 0.45
"""The most misfit of a match that is all but invisible. It may be looser the more opaque and the larger it is."""
LARGEST_STRETCH, LARGEST_ASPECT = 2.5, 2
"""A scale may pass the first only within this ratio of the other. Stretched far enough, a bar is any rectangle."""


def soft_verdicts(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    verdicts = judge(stack, index, frames, poses, SOFT)[1]
    if stack.layers[index].art.is_hairline:
        upright = np.abs(poses[:, SCALE_X : SCALE_Y + 1]).min(1) > SOFTER_SCALE
        rows = np.flatnonzero((verdicts[:, HIT] > PROMISING) & (verdicts[:, HIT] < CLEAR_HIT) & upright)
        softer = judge(stack, index, frames[rows], poses[rows], SOFTER)[1]
        better = softer[:, HIT] > np.maximum(verdicts[rows, HIT], SOFTER_HIT)
        verdicts[rows[better], HIT : MISFIT + 1] = softer[better, HIT : MISFIT + 1]
    return verdicts


def merit_of(verdicts: np.ndarray) -> np.ndarray:
    """The gain, discounted where the match is loose: a faint exact match beats a chance likeness to something bold."""
    return verdicts[..., GAIN] * verdicts[..., HIT].clip(0.02, 1) * (1.1 - verdicts[..., MISFIT].clip(0, 1))


def plausible(poses: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    """A trace of any sprite lessens any error a little, so a faint or tiny match has to leave next to nothing."""
    size = np.minimum(3 * np.abs(poses[:, SCALE_X] * poses[:, SCALE_Y]) ** 0.5, 1)
    exact_enough = verdicts[:, MISFIT] < FAINT_MISFIT + 2 * poses[:, OPACITY] * size**3
    smaller, larger = np.sort(np.abs(poses[:, SCALE_X : SCALE_Y + 1])).T
    return exact_enough & (larger < np.maximum(LARGEST_STRETCH, LARGEST_ASPECT * smaller))
