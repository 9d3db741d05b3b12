"""The Paint step for the background: its texture from the frames that show it, and invented where none does."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.solver.appearance.back_projection import pull_back
from spritecore.solver.appearance.view_selection import background_views
from spritecore.solver.imaging.inpaint import inpaint
from spritecore.solver.imaging.masks import dilate, length
from spritecore.solver.state.frames import LOSSY, shrink, to_image, to_planes
from spritecore.solver.state.stack import Stack, squared
from spritecore.solver.state.texture import Art

BESIDE_WEIGHT = 0.03
"""The say of a frame on which a texel is uncovered but next to a sprite."""
UNCOVERED = 0.96
"""A texel is known if more than this share of it shows through the sprites on some frame."""
GHOST = 0.1
"""The colour distance, over a working pixel, by which a full-size background cannot honestly differ."""
MASKED = 0.3
"""A texel is painted out if more than this share of it lies under a mask in a frame's pixels."""


def solve_background(stack: Stack, views: int) -> Stack:
    """Average the frames on which each texel is wholly uncovered, and invent the texels that none shows."""
    layer, noise = stack.layers[0], stack.footage.noise
    art = layer.art
    frames = background_views(stack, views)
    sums = art.texture.new_zeros(4, art.size[0] * art.size[1])
    clearest = sums.new_zeros(sums.shape[1])
    for view in pull_back(stack, 0, frames):
        apart = _shrunk(view.through.unflatten(2, art.size[::-1])).flatten(2)
        uncovered = _sixteenth(apart) + BESIDE_WEIGHT * _sixteenth(view.through.square())
        # The plate is right in most places already, so a frame that disagrees with it counts only if all do.
        weight = uncovered / (1 + squared(view.error)[:, None] / (2 * noise) ** 2)
        sums[:3] += (view.error * weight).sum(0)
        sums[3:] += weight.sum(0)
        clearest = torch.maximum(clearest, (apart if noise > LOSSY else view.through).amax((0, 1)))
    colour = art.texture[:3] + (sums[:3] / (sums[3:] + 1e-12)).view(3, *art.size[::-1])
    known = clearest.view(art.size[::-1]).cpu().numpy() > UNCOVERED
    return stack.put(0, layer.with_art(background_art(*inpaint(to_image(colour.clamp_(0, 1)), known), art, ~known)))


def without_ghosts(stack: Stack, coarse: Art, factor: int) -> Stack:
    """The stack with its background put back to the `coarse` one, `factor` times smaller, where the two plainly differ.

    A full-size background comes from a few frames, and takes in whatever passes unexplained on the only one that
    uncovers a texel. The coarse one had many more to choose from.
    """
    layer = stack.layers[0]
    differs = length(shrink(layer.art.image, factor)[..., :3] - coarse.image[..., :3]) > GHOST
    ghosts = differs if coarse.doubt is None else differs & (coarse.doubt == 0)
    if not ghosts.any():
        return stack
    where = dilate(ghosts, 1).repeat(factor, 0).repeat(factor, 1)
    art = patched(layer.art, where, coarse.enlarged(factor).image[..., :3], np.zeros(where.shape, np.float32))
    return stack.put(0, layer.with_art(art))


def patched(art: Art, where: np.ndarray, picture: np.ndarray, doubt: np.ndarray) -> Art:
    """A background with some of its texels taken from an invented picture that has this doubt."""
    before = np.zeros_like(doubt) if art.doubt is None else art.doubt
    colour = np.where(where[..., None], picture, art.image[..., :3])
    return background_art(colour, np.where(where, doubt, before), art, where | (before > 0))


def background_art(image: np.ndarray, doubt: np.ndarray, like: Art, invented: np.ndarray) -> Art:
    planes = to_planes(np.dstack([image, np.ones_like(doubt)]), like.texture.device)
    return Art(planes, like.anchor, True, np.where(invented, np.maximum(doubt, 1e-3), 0).astype(np.float32))


def _sixteenth(values: Tensor) -> Tensor:
    """The power, by squaring: torch's general one is ten times slower."""
    return values.square().square_().square_().square_()


def _shrunk(planes: Tensor) -> Tensor:
    """The least of each pixel and its neighbours."""
    wide = functional.pad(planes, (1, 1, 1, 1), "replicate")
    rows = wide[..., 2:].minimum(wide[..., 1:-1]).minimum(wide[..., :-2])
    return rows[..., 2:, :].minimum(rows[..., 1:-1, :]).minimum(rows[..., :-2, :])
