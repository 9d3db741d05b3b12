"""How far each sprite can be trusted, and on which frames it fits badly."""

from dataclasses import replace

import numpy as np

from spritecore.solver.appearance.view_selection import nearest_of, on_frame
from spritecore.solver.imaging.masks import dilate, slope, warp
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import GAIN, HIT, MISFIT, VISIBLE, Precision, judge

UNKNOWN = 0.1
"""The expected colour error at which invented background counts as wholly unknown."""
UNKNOWN_BACKDROP = 0.4
"""The share of its confidence that a sprite loses if all that is behind it is unknown."""
SOFTENED = Precision(step=2)
"""Fits are judged on soft pixels, because thin strokes never look the same twice."""
TELLING = 0.25
"""A frame's fit is doubted only if it shows this much of the sprite, opacity included."""
BAD_MISFIT, UNUSUAL_MISFIT, BAD_HIT = 0.5, 0.2, 0.4
"""It is doubted above this misfit, if that is also this much over the sprite's usual one; or below this hit."""
LOST_FRAMES, LOST_ON_FRAME = 10, 0.3
"""A sprite may be lost within this many frames of a good one, on which this share of it was inside the frame."""
LOST_GAIN = 0.25
"""It is lost if what is newly unexplained there comes to this share of the most that it ever explains."""


def assess(stack: Stack) -> Stack:
    background = stack.layers[0]
    doubt = background.art.doubt
    sure = 1.0 if doubt is None else float(1 - np.minimum(doubt / UNKNOWN, 1).mean())
    return replace(stack, layers=(replace(background, confidence=sure), *(_assessed(stack, k) for k in stack.sprites)))


def _assessed(stack: Stack, index: int) -> Layer:
    layer, durations = stack.layers[index], stack.footage.durations
    frames = np.flatnonzero(layer.present)
    verdicts = np.zeros((len(durations), 4))
    verdicts[frames] = judge(stack, index, frames, layer.poses[frames], SOFTENED)[1]
    weights = layer.poses[:, OPACITY] * verdicts[:, VISIBLE] * ~layer.changing
    misfit = verdicts[:, MISFIT].clip(0, 1) * ~layer.changing
    typical = float(np.average(misfit, weights=weights * durations + 1e-9))
    fits_badly = (misfit > max(BAD_MISFIT, typical + UNUSUAL_MISFIT)) | (verdicts[:, HIT] < BAD_HIT)
    doubtful = (weights > TELLING) & fits_badly
    doubtful |= _lost(stack, layer, verdicts[:, GAIN], doubtful)
    doubtful_share = durations[doubtful].sum() / durations[layer.present | doubtful].sum()
    fit = (1 - typical) ** 2 * _cut_quality(stack, index) * (1 - doubtful_share)
    return replace(layer, confidence=float(fit), doubtful=doubtful, visible=verdicts[:, VISIBLE].clip(0, 1))


def _cut_quality(stack: Stack, index: int) -> float:
    """0..1: how far the sprite's shape was seen, and not guessed. A wrong shape can still fit every frame."""
    layer, footage = stack.layers[index], stack.footage
    art, lookup = layer.art, layer.matrices[layer.key]
    outline = slope(art.alpha) > 0.5 * art.alpha.max()
    outline &= warp(np.ones(footage.size[::-1], np.float32), lookup, art.size) > 0.99
    if layer.looks is not None or not outline.any():
        return 1.0
    edges, doubt = (
        warp(plane, lookup, art.size) for plane in (slope(footage.image(layer.key)), stack.doubt(layer.key))
    )
    faintest_edge = 3 * footage.noise + 0.02
    unseen = (dilate(edges, 1)[outline] < faintest_edge).mean()
    unknown_behind = min(np.average(doubt, weights=art.alpha) / UNKNOWN, 1)
    invented = 0 if art.doubt is None else (art.alpha * (art.doubt > 0)).sum() / art.mass
    return float((1 - unseen) ** 2 * (1 - UNKNOWN_BACKDROP * unknown_behind) * (1 - invented))


def _lost(stack: Stack, layer: Layer, gains: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """(frames,) the runs on which the sprite is absent although something is unexplained where it was last seen."""
    frames = np.flatnonzero(~layer.present)
    nearest = nearest_of(np.union1d(np.flatnonzero(layer.present & ~doubtful), [layer.key]), frames)
    near = (np.abs(frames - nearest) <= LOST_FRAMES) & (on_frame(layer, stack.footage.size)[nearest] > LOST_ON_FRAME)
    frames, nearest = frames[near], nearest[near]
    lost = np.zeros(len(layer.poses), bool)
    if len(frames):
        extra = stack.cost(frames, layer.reach[nearest]) - stack.cost(nearest, layer.reach[nearest])
        lost[frames] = extra > LOST_GAIN * gains.max()
    return lost
