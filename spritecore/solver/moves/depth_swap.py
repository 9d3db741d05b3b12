"""Sprites that swap depth. One order serves a whole scene, so the sprite that comes forward gets a second layer."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spritecore.solver.appearance.view_selection import nearest_of
from spritecore.solver.moves.reorder import shared_reach
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack

CLEARLY = 0.5
"""On a frame that counts, one order leaves less than this share of the other's error."""
LEAST_AREA = 6
"""Pixels that the wrong order must get wholly wrong."""
LEAST_OVERLAPS, LEAST_VOTES = 4, 2
"""The frames on which a pair must overlap, and those of the clip that must clearly show each order."""


def split_swaps(stack: Stack) -> Stack:
    for back, front in combinations(stack.sprites, 2):
        forward = _forward(stack, back, front)
        if forward is not None:
            layer = stack.layers[back]
            halves = []
            for frames in (~forward, forward):
                poses = layer.poses.copy()
                poses[~frames, OPACITY] = 0
                halves.append(replace(layer, poses=poses))
            stack = stack.put(back, halves[0]).put(len(stack.layers), halves[1]).moved(len(stack.layers), front + 1)
            return split_swaps(stack)
    return stack


def _forward(stack: Stack, back: int, front: int) -> np.ndarray | None:
    """(frames,) when `back` is really in front; None unless the clip clearly shows both orders."""
    first, second = stack.layers[back], stack.layers[front]
    every = np.arange(len(stack.footage))
    frames = np.flatnonzero(first.present & second.meets(every, first.reach, -2))
    if len(frames) < LEAST_OVERLAPS or first.looks or second.looks:
        return None
    shared = shared_reach(first, second)[frames]
    kept, swapped = (trial.cost(frames, shared) for trial in (stack, stack.moved(back, front)))
    for_kept, for_swapped = kept + LEAST_AREA < CLEARLY * swapped, swapped + LEAST_AREA < CLEARLY * kept
    if min(stack.footage.durations[frames[votes]].sum() for votes in (for_kept, for_swapped)) < LEAST_VOTES:
        return None
    return np.isin(nearest_of(frames[for_kept | for_swapped], every), frames[for_swapped])
