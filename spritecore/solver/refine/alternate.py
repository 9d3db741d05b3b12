"""Let tracked sprites settle together: with everything else in place, each texture and each track is solved again."""

from spritecore.solver.appearance.paint import COARSE_OUTLIER, repaint_sprite
from spritecore.solver.appearance.picture_sequence import LEAST_STEPS, make_flexible
from spritecore.solver.background.paint import solve_background
from spritecore.solver.proposals.from_residual import loose_areas
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.follow import follow, hold_while_hidden, polish
from spritecore.solver.tracking.gauss_newton import Precision

CAMERA_POLISH, SPRITE_POLISH = Precision(probes=2000, iterations=3), Precision(probes=700, iterations=4)
"""How closely the poses of a moving background, and of each sprite, are refined."""
MISSING_PIXELS, MISSING_SHARE = 4, 0.15
"""A sprite is looked for on a frame with this many pixels unexplained, and this share of its mass on top."""


def repaint(stack: Stack, views: int, outlier: float = COARSE_OUTLIER) -> Stack:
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
        stack = polish(stack, 0, CAMERA_POLISH)
    for index in stack.sprites:
        stack = polish(stack, index, SPRITE_POLISH)
    if search:
        areas = loose_areas(stack, step=2)
        for index in stack.sprites:
            unexplained = areas > MISSING_PIXELS + MISSING_SHARE * stack.layers[index].art.mass
            unexplained &= ~(stack.layers[index].present & lost_only)
            stack = follow(stack, index, unexplained, anywhere=True)
            if unexplained.sum() >= LEAST_STEPS or stack.layers[index].looks:
                stack = make_flexible(stack, index)
    for index in stack.sprites:
        stack = hold_while_hidden(stack, index)
    return stack
