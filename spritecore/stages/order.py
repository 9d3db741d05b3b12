"""Step 5: which sprite is in front. Each overlapping pair is tried both ways, with its textures fitted anew."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spritecore.stages.layer import Layer
from spritecore.stages.places import Spots
from spritecore.stages.pose import OPACITY, matrices_of, transform
from spritecore.stages.stack import Stack
from spritecore.stages.texture import refit_sprite
from spritecore.stages.views import FULL_FADE, most_varied

VIEWS = 7
DECISIVE = 1e6
CLEAR_MARGIN = 0.04
"""One order must leave this share less error than the other to count as evidence."""


def reorder(stack: Stack) -> Stack:
    count = len(stack.layers)
    behind = np.zeros((count, count))
    for back, front in combinations(stack.sprites, 2):
        preference = _preference(stack, back, front)
        if preference is not None:
            behind[back, front], behind[front, back] = max(preference, 0) + 1e-3, max(-preference, 0)
    order = list(stack.sprites)

    def agreement(candidate: list[int]) -> float:
        return float(np.triu(behind[np.ix_(candidate, candidate)]).sum())

    for _ in range(2):
        for sprite in stack.sprites:
            others = [other for other in order if other != sprite]
            order = max(
                [order, *([*others[:place], sprite, *others[place:]] for place in range(count - 1))], key=agreement
            )
    return replace(stack, layers=tuple(stack.layers[index] for index in (0, *order)))


def _preference(stack: Stack, back: int, front: int) -> float | None:
    """How much less error there is with `back` behind `front` than the other way. None if they never overlap."""
    first, second = stack.layers[back], stack.layers[front]
    every = np.arange(len(stack.footage))
    together = first.present & second.meets(every, first.reach, 0) & ~first.changing & ~second.changing
    shared = np.c_[np.maximum(first.reach, second.reach)[:, :2], np.minimum(first.reach, second.reach)[:, 2:]]
    features = np.c_[first.reach, second.reach, FULL_FADE * np.c_[first.poses[:, OPACITY], second.poses[:, OPACITY]]]
    overlap = together * (shared[:, 2:] - shared[:, :2]).prod(1) * first.poses[:, OPACITY] * second.poses[:, OPACITY]
    if overlap.max() <= 0:
        return None
    frames, _ = most_varied(
        features, np.sqrt(overlap / overlap.max()), stack.footage.durations, int(overlap.argmax()), VIEWS
    )
    soft = Spots(stack.windows(shared[frames]).points, shared[frames], 3)
    # Blurred, because the one behind may so far end exactly where the other begins.
    if float((first.draw(frames, soft)[:, 3] * second.draw(frames, soft)[:, 3]).sum()) < 1:
        return None
    # The user saw each sprite on its key frame, so no order may bury it there.
    buried = [_buried(lower, upper) for lower, upper in ((first, second), (second, first))]
    if buried[0] != buried[1]:
        return -DECISIVE if buried[0] else DECISIVE
    # Frames on which each is seen without the other keep the refitted textures honest.
    views = []
    for layer in (first, second):
        alone = np.flatnonzero(layer.present & ~layer.changing & (overlap < 0.3 * overlap.max()))
        clearest = alone[
            np.argsort(
                -layer.poses[alone, OPACITY] * np.abs(layer.poses[alone, 3] * layer.poses[alone, 4]).clip(0, 1),
                kind="stable",
            )[:2]
        ]
        views.append(np.union1d(frames, clearest).astype(int))
    costs = []
    for trial, lower, upper in (
        (stack, (back, views[0]), (front, views[1])),
        (stack.moved(front, back), (back, views[1]), (back + 1, views[0])),
    ):
        trial = refit_sprite(refit_sprite(trial, *lower), *upper)
        costs.append(trial.cost(frames, shared[frames]).sum())
    margin = costs[1] - costs[0]
    return float(margin) if abs(margin) > CLEAR_MARGIN * min(costs) + 0.3 else 0.0


def _buried(lower: Layer, upper: Layer) -> bool:
    """Whether one layer would be all but hidden by another on its own key frame."""
    key = np.array([lower.key])
    points = transform(matrices_of(lower.poses[key]), lower.art.probes(1, 200)[0][None])
    own, cover = (layer.draw(key, Spots(points, lower.reach[key]))[0, 3] for layer in (lower, upper))
    return bool((own * cover).sum() > 0.85 * own.sum())
