"""Let tracked sprites settle together: with everything else in place, each texture and each track is solved again."""

import numpy as np

from spritecore.stages.align import Precision
from spritecore.stages.flexible import LEAST_STEPS, make_flexible
from spritecore.stages.follow import follow, hold_while_hidden, polish
from spritecore.stages.leads import loose
from spritecore.stages.stack import Stack
from spritecore.stages.texture import repaint_sprite, solve_background


def repaint(stack: Stack, views: int, outlier: float = 0.2) -> Stack:
    stack = solve_background(stack, views)
    for index in stack.sprites:
        stack = repaint_sprite(stack, index, views, outlier)
    for index in stack.sprites[::-1]:
        if stack.layers[index].art.mass < 1:
            stack = stack.without(index)
    return stack


def retrack(stack: Stack, search: bool, lost_only: bool = False) -> Stack:
    """Refine every pose. With `search`, also look for sprites on the frames where something is unexplained.

    With `lost_only`, it is not looked for again on frames where it has been found.
    """
    if stack.layers[0].moves:
        stack = polish(stack, 0, Precision(probes=2000, iterations=3))
    for index in stack.sprites:
        stack = polish(stack, index, Precision(probes=700, iterations=4))
    if search:
        every = np.arange(len(stack.footage))
        areas = np.concatenate(
            [4 * (loose(stack, part, 2) > 0).sum((1, 2)) for part in np.array_split(every, len(every) // 200 + 1)]
        )
        for index in stack.sprites:
            unexplained = areas > 4 + 0.15 * stack.layers[index].art.mass
            unexplained &= ~(stack.layers[index].present & lost_only)
            stack = follow(stack, index, unexplained, anywhere=True)
            if unexplained.sum() >= LEAST_STEPS or stack.layers[index].looks:
                stack = make_flexible(stack, index)
    for index in stack.sprites:
        stack = hold_while_hidden(stack, index)
    return stack
