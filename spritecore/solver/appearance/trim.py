"""Remove from a freshly tracked texture whatever did not move with it: bits of other sprites that were in its box."""

import numpy as np
import torch

from spritecore.solver.appearance.back_projection import pull_back
from spritecore.solver.appearance.view_selection import clarity, sprite_views
from spritecore.solver.imaging.masks import blur, commonest, dilate, erode, length, pieces, totals
from spritecore.solver.state.frames import spread_out, to_planes
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.sample_points import Spots, grid
from spritecore.solver.state.stack import Stack, squared
from spritecore.solver.state.texture import FAINT, Art

VIEWS, EVEN_VIEWS, LEAST_CLARITY = 16, 8, 0.2
"""A texture is tested on this many chosen frames and this many evenly spaced ones, if they show it this clearly."""
REFUTING_SHARE, BARE = 0.3, 0.9
"""A frame refutes a texel if it shows under this share of the change expected, over this much bare background."""
CONFIRMING_MISS, MOVED = 0.4, 0.1
"""It confirms one if it misses by under this share of that change, in a pose this far from the key frame's."""
FOLLOWING_SHARE = 0.7
"""A texel moves with the sprite if this share of the frames that can tell confirm it and its neighbours."""
ALIEN_SHARE = 0.4
"""A texel is removed if more than this share of the artwork round it is alien."""
LEAST_LEFT = 0.05
"""A texture is left alone if less than this share of its mass would remain."""
STAYING_VIEWS = 24
"""The evenly spaced frames that are searched for pixels which stay when the sprite goes."""
FILL_DISTANCE, FILL_SHARE = 0.03, 0.6
"""A fill lies this close to the artwork's commonest colour, and covers more than this share of it."""


def carve(stack: Stack, index: int) -> Stack:
    layer = stack.layers[index]
    art, noise = layer.art, stack.footage.noise
    frames, _ = sprite_views(stack, index, VIEWS)
    frames = np.union1d(frames, np.flatnonzero(layer.present)[spread_out(int(layer.present.sum()), EVEN_VIEWS)])
    frames = frames[clarity(layer, stack.footage.size)[frames] > LEAST_CLARITY]
    shape = art.size[::-1]
    refuted, confirmed, telling = np.zeros((3, *shape))
    for view in pull_back(stack, index, frames):
        poses = layer.poses[frames[view.rows]]
        change = view.added_by(art.texture, poses[:, OPACITY])
        sizes = torch.stack([squared(change), squared(view.error + change), squared(view.error)], 1).sqrt_()
        planes = torch.cat([sizes, view.clear], 1).unflatten(2, shape).cpu().numpy()
        for pose, (expected, found, missed, clear) in zip(poses, planes, strict=True):
            bold = expected > 4 * noise + 0.02
            refuted += bold & (dilate(found, 1) < REFUTING_SHARE * expected + noise) & (clear > BARE)
            if np.abs(pose - layer.poses[layer.key]).max() > MOVED:
                telling += bold
                confirmed += bold & (missed < CONFIRMING_MISS * expected)
    follows = blur(confirmed, 1) > FOLLOWING_SHARE * blur(telling, 1) + 1e-3
    alien = (refuted >= 2) | ((refuted >= 1) & ~follows) | (_stays_behind(stack, index) & ~follows)
    alien = blur(alien & ~_fill(art), 1) > ALIEN_SHARE * blur(art.alpha > FAINT, 1) + 1e-3
    if (art.alpha * ~alien).sum() < LEAST_LEFT * art.mass:
        return stack
    kept = to_planes(art.image * ~alien[..., None], stack.footage.device)
    return stack.put(index, layer.with_art(Art(kept, art.anchor, trust=art.trust)))


def _stays_behind(stack: Stack, index: int) -> np.ndarray:
    """(h, w) texels whose pixels on the key frame are still there, unchanged, when the sprite is not."""
    layer, footage = stack.layers[index], stack.footage
    corner = layer.poses[layer.key, :2] - layer.art.anchor
    points = grid(corner[None], layer.art.size, footage.device)
    points = points.clamp(min=0).minimum(points.new_tensor(footage.size)[:, None] - 0.5)
    frames = spread_out(len(footage), STAYING_VIEWS)
    everywhere = Spots(points.expand(len(frames), -1, -1), layer.reach[frames])
    on_key = footage.read(np.array([layer.key]), Spots(points, layer.reach[layer.key, None]))
    same = squared(footage.read(frames, everywhere) - on_key) < (3 * footage.noise) ** 2
    gone = layer.draw(frames, everywhere)[:, 3] < 0.5 * layer.art.texture[3].flatten()
    return ((same & gone).sum(0) >= 2).view(layer.art.size[::-1]).cpu().numpy()


def _fill(art: Art) -> np.ndarray:
    """(h, w) the broad area of one colour that makes up most of the artwork, if any. It is one thing."""
    body = art.alpha > 0.5 * art.alpha.max()
    plain = body & (length(art.image[..., :3] - commonest(art.image[body, :3])) < FILL_DISTANCE)
    broad = plain & dilate(erode(plain, 3), 4)
    labels, count = pieces(broad)
    areas = totals(labels, count, broad)
    return (labels == areas.argmax()) & (areas.max() > FILL_SHARE * body.sum())
