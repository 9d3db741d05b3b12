"""Hand a piece of a discovered sprite to the neighbour that it really moves with.

Where two sprites rest together, either may hold a piece of the other and the frames still fit. Only the frames on
which they part can tell, and those are too few to outweigh the rest when textures are solved.
"""

from itertools import permutations

import numpy as np
import torch

from spritecore.model.affine import inverse_of
from spritecore.solver.appearance.back_projection import pull_back
from spritecore.solver.imaging.masks import blur, dilate, erode, touching, warp
from spritecore.solver.moves.sprite_pair import pair_of
from spritecore.solver.state.frames import to_planes
from spritecore.solver.state.pose import OPACITY, chained
from spritecore.solver.state.stack import Stack, penalty, squared
from spritecore.solver.state.texture import Art

TESTED_FRAMES = 12
"""The frames, of those on which the two part, on which each texel is tried with either motion."""
BETTER, CLEARLY_BETTER = 0.0, 0.08
"""The penalty a frame that the other motion saves: over the first in all of a piece, and the second in its core."""
SMALLEST, LARGEST = 0.04, 0.9
"""The share of the lighter sprite that a piece needs, and the share of its own that it may be."""
GAIN = 0.92
"""A trade has to leave less than this share of the error."""


def trade(stack: Stack) -> Stack:
    for giver, taker in permutations(stack.sprites, 2):
        first, second = stack.layers[giver], stack.layers[taker]
        # A user's box is better evidence of a sprite's extent than this test.
        if first.hint is None and not (first.looks or second.looks):
            stack = _traded(stack, giver, taker) or stack
    return stack


def _traded(stack: Stack, giving: int, taking: int) -> Stack | None:
    giver, taker = stack.layers[giving], stack.layers[taking]
    pair = pair_of(taker, giver, stack.footage.size)
    if pair is None or pair.spaces.max() > 2:
        return None
    frames = pair.parting(TESTED_FRAMES)
    if len(frames) < 2:
        return None
    carried = pair.carried(giver.art)
    lookup = chained(inverse_of(carried.matrices[pair.frame, None])[0], giver.matrices[pair.frame])
    gains = warp(_gains(stack.put(giving, carried), giving, frames), lookup, giver.art.size)
    gains = blur(gains - _gains(stack, giving, frames), 1) / (blur(giver.art.alpha, 1) + 0.1)
    piece = dilate(touching(gains > BETTER, erode(gains > CLEARLY_BETTER, 1)), 1)
    mass = (giver.art.alpha * piece).sum()
    if not SMALLEST * min(giver.art.mass, taker.art.mass) < mass < LARGEST * giver.art.mass:
        return None
    given, kept = (
        Art(to_planes(giver.art.image * part[..., None], stack.footage.device), giver.art.anchor)
        for part in (piece, ~piece)
    )
    trial = stack.put(giving, giver.with_art(kept)).put(taking, pair.joined(given, giving > taking))
    before, after = (pair.cost(each, frames).sum() for each in (stack, trial))
    return trial if after < GAIN * before else None


def _gains(stack: Stack, index: int, frames: np.ndarray) -> np.ndarray:
    """(h, w) the penalty that each of a sprite's texels removes, on average over these frames."""
    layer, noise = stack.layers[index], stack.footage.noise
    total = torch.zeros_like(layer.art.texture[0]).flatten()
    for view in pull_back(stack, index, frames):
        change = view.added_by(layer.art.texture, layer.poses[frames[view.rows], OPACITY])
        total += (penalty(squared(view.error + change), noise) - penalty(squared(view.error), noise)).sum(0)
    return total.view(layer.art.size[::-1]).cpu().numpy() / len(frames)
