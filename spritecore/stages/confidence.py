"""How far each sprite can be trusted, and on which frames it fits badly."""

from dataclasses import replace

import numpy as np

from spritecore.stages.align import GAIN, HIT, MISFIT, VISIBLE, Precision, judge
from spritecore.stages.layer import Layer
from spritecore.stages.masks import dilate, slope, warp
from spritecore.stages.pose import OPACITY
from spritecore.stages.stack import Stack
from spritecore.stages.views import nearest_of, on_frame


def assess(stack: Stack) -> Stack:
    background = stack.layers[0]
    doubt = background.art.doubt
    sure = 1.0 if doubt is None else float(1 - np.minimum(doubt / 0.1, 1).mean())
    return replace(stack, layers=(replace(background, confidence=sure), *(_assessed(stack, k) for k in stack.sprites)))


def _assessed(stack: Stack, index: int) -> Layer:
    layer, durations = stack.layers[index], stack.footage.durations
    frames = np.flatnonzero(layer.present)
    verdicts = np.zeros((len(durations), 4))
    verdicts[frames] = judge(stack, index, frames, layer.poses[frames], Precision(step=2))[1]
    weights = layer.poses[:, OPACITY] * verdicts[:, VISIBLE] * ~layer.changing
    misfit = verdicts[:, MISFIT].clip(0, 1) * ~layer.changing
    typical = float(np.average(misfit, weights=weights * durations + 1e-9))
    doubtful = (weights > 0.25) & ((misfit > max(0.5, typical + 0.2)) | (verdicts[:, HIT] < 0.4))
    doubtful |= _lost(stack, layer, verdicts[:, GAIN], doubtful)
    fit = (
        (1 - typical) ** 2
        * _cut_quality(stack, index)
        * (1 - durations[doubtful].sum() / durations[layer.present | doubtful].sum())
    )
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
    unseen = (dilate(edges, 1)[outline] < 3 * footage.noise + 0.02).mean()
    unknown_behind = min(np.average(doubt, weights=art.alpha) / 0.1, 1)
    invented = 0 if art.doubt is None else (art.alpha * (art.doubt > 0)).sum() / art.mass
    return float((1 - unseen) ** 2 * (1 - 0.4 * unknown_behind) * (1 - invented))


def _lost(stack: Stack, layer: Layer, gains: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    """(frames,) the runs on which the sprite is absent although something is unexplained where it was last seen."""
    frames = np.flatnonzero(~layer.present)
    nearest = nearest_of(np.union1d(np.flatnonzero(layer.present & ~doubtful), [layer.key]), frames)
    near = (np.abs(frames - nearest) <= 10) & (on_frame(layer, stack.footage.size)[nearest] > 0.3)
    frames, nearest = frames[near], nearest[near]
    lost = np.zeros(len(layer.poses), bool)
    if len(frames):
        extra = stack.cost(frames, layer.reach[nearest]) - stack.cost(nearest, layer.reach[nearest])
        lost[frames] = extra > 0.25 * gains.max()
    return lost
