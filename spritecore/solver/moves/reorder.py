"""The Paint and order step: which sprite is in front. Each overlapping pair is tried both ways, and repainted."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spritecore.solver.appearance.paint import refit_sprite
from spritecore.solver.appearance.view_selection import FULL_FADE, most_varied
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y, matrices_of, transform
from spritecore.solver.state.sample_points import Spots
from spritecore.solver.state.stack import Stack

VIEWS, LONE_VIEWS = 7, 2
"""The frames on which a pair is compared where it overlaps, and those added on which each is seen without the other."""
LONE_OVERLAP = 0.3
"""A sprite is as good as alone with less than this share of the pair's greatest overlap."""
CLEAR_MARGIN, LEAST_MARGIN = 0.04, 0.3
"""One order must leave this share less error than the other, and this much less again, to count as evidence."""
HABIT, DECISIVE = 1e-3, 1e6
"""The preference for the order that an overlapping pair already has, and against one that buries a sprite."""
BURIED = 0.85
"""A sprite is buried if more than this share of it is covered."""


def reorder(stack: Stack) -> Stack:
    count = len(stack.layers)
    behind = np.zeros((count, count))
    for back, front in combinations(stack.sprites, 2):
        preference = _preference(stack, back, front)
        if preference is not None:
            behind[back, front], behind[front, back] = max(preference, 0) + HABIT, max(-preference, 0)
    order = list(stack.sprites)

    def agreement(candidate: list[int]) -> float:
        return float(np.triu(behind[np.ix_(candidate, candidate)]).sum())

    for _ in range(2):
        for sprite in stack.sprites:
            others = [other for other in order if other != sprite]
            moves = ([*others[:place], sprite, *others[place:]] for place in range(count - 1))
            order = max([order, *moves], key=agreement)
    return replace(stack, layers=tuple(stack.layers[index] for index in (0, *order)))


def shared_reach(first: Layer, second: Layer) -> np.ndarray:
    """(frames, 4) the rectangle that both layers reach. It is inside out where they do not meet."""
    return np.c_[np.maximum(first.reach, second.reach)[:, :2], np.minimum(first.reach, second.reach)[:, 2:]]


def _preference(stack: Stack, back: int, front: int) -> float | None:
    """How much less error there is with `back` behind `front` than the other way. None if they never overlap."""
    first, second = stack.layers[back], stack.layers[front]
    every = np.arange(len(stack.footage))
    together = first.present & second.meets(every, first.reach, 0) & ~first.changing & ~second.changing
    shared = shared_reach(first, second)
    features = np.c_[first.reach, second.reach, FULL_FADE * np.c_[first.poses[:, OPACITY], second.poses[:, OPACITY]]]
    overlap = together * (shared[:, 2:] - shared[:, :2]).prod(1) * first.poses[:, OPACITY] * second.poses[:, OPACITY]
    if overlap.max() <= 0:
        return None
    worth = np.sqrt(overlap / overlap.max())
    frames, _ = most_varied(features, worth, stack.footage.durations, int(overlap.argmax()), VIEWS)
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
        alone = np.flatnonzero(layer.present & ~layer.changing & (overlap < LONE_OVERLAP * overlap.max()))
        size = np.abs(layer.poses[alone, SCALE_X] * layer.poses[alone, SCALE_Y]).clip(0, 1)
        clearest = alone[np.argsort(-layer.poses[alone, OPACITY] * size, kind="stable")[:LONE_VIEWS]]
        views.append(np.union1d(frames, clearest).astype(int))
    costs = []
    for trial, lower, upper in (
        (stack, (back, views[0]), (front, views[1])),
        (stack.moved(front, back), (back, views[1]), (back + 1, views[0])),
    ):
        trial = refit_sprite(refit_sprite(trial, *lower), *upper)
        costs.append(trial.cost(frames, shared[frames]).sum())
    margin = costs[1] - costs[0]
    return float(margin) if abs(margin) > CLEAR_MARGIN * min(costs) + LEAST_MARGIN else 0.0


def _buried(lower: Layer, upper: Layer) -> bool:
    """Whether one layer would be all but hidden by another on its own key frame."""
    key = np.array([lower.key])
    points = transform(matrices_of(lower.poses[key]), lower.art.probes(1, 200)[0][None])
    own, cover = (layer.draw(key, Spots(points, lower.reach[key]))[0, 3] for layer in (lower, upper))
    return bool((own * cover).sum() > BURIED * own.sum())
