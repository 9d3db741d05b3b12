"""Remove from a freshly tracked texture whatever did not move with it: bits of other sprites that were in its box."""

import numpy as np
import torch

from spritecore.stages.art import Art
from spritecore.stages.footage import spread_out, to_planes
from spritecore.stages.inpaint import spread
from spritecore.stages.masks import blur, commonest, dilate, erode, length, pieces, totals, touching
from spritecore.stages.places import Spots, grid
from spritecore.stages.pose import OPACITY
from spritecore.stages.stack import Stack, squared
from spritecore.stages.texture import pull_back
from spritecore.stages.views import clarity, sprite_views

VIEWS = 16


def carve(stack: Stack, index: int) -> Stack:
    layer = stack.layers[index]
    art, noise = layer.art, stack.footage.noise
    frames, _ = sprite_views(stack, index, VIEWS)
    frames = np.union1d(frames, np.flatnonzero(layer.present)[spread_out(int(layer.present.sum()), 8)])
    frames = frames[clarity(layer, stack.footage.size)[frames] > 0.2]
    shape = art.size[::-1]
    refuted, confirmed, telling = np.zeros((3, *shape))
    texture = art.texture.flatten(1)
    for view in pull_back(stack, index, frames):
        poses = layer.poses[frames[view.rows]]
        change = (
            (texture[:3] - texture[3:] * view.behind) * view.through * texture.new_tensor(poses[:, OPACITY, None, None])
        )
        sizes = torch.stack([squared(change), squared(view.error + change), squared(view.error)], 1).sqrt_()
        planes = torch.cat([sizes, view.clear], 1).unflatten(2, shape).cpu().numpy()
        for pose, (expected, found, missed, clear) in zip(poses, planes, strict=True):
            bold = expected > 4 * noise + 0.02
            refuted += bold & (dilate(found, 1) < 0.3 * expected + noise) & (clear > 0.9)
            if np.abs(pose - layer.poses[layer.key]).max() > 0.1:
                telling += bold
                confirmed += bold & (missed < 0.4 * expected)
    follows = blur(confirmed, 1) > 0.7 * blur(telling, 1) + 1e-3
    alien = (refuted >= 2) | ((refuted >= 1) & ~follows) | (_stays_behind(stack, index) & ~follows)
    alien = blur(alien & ~_fill(art), 1) > 0.4 * blur(art.alpha > 0.1, 1) + 1e-3
    if (art.alpha * ~alien).sum() < 0.05 * art.mass:
        return stack
    # What lay wholly on top of the sprite has hidden some of it, and is no hole in it.
    covered = alien & ~touching(alien, dilate(~alien & (art.alpha < 0.5 * art.alpha.max()), 1))
    beneath = spread(art.image, ~dilate(covered, 1)) * dilate(covered, 1)[..., None]
    kept = to_planes(art.image * ~(alien | dilate(covered, 1))[..., None] + beneath, stack.footage.device)
    return stack.put(index, layer.with_art(Art(kept, art.anchor, trust=art.trust)))


def _stays_behind(stack: Stack, index: int) -> np.ndarray:
    """(h, w) texels whose pixels on the key frame are still there, unchanged, when the sprite is not."""
    layer, footage = stack.layers[index], stack.footage
    corner = layer.poses[layer.key, :2] - layer.art.anchor
    points = grid(corner[None], layer.art.size, footage.device)
    points = points.clamp(min=0).minimum(points.new_tensor(footage.size)[:, None] - 0.5)
    frames = spread_out(len(footage), 24)
    everywhere = Spots(points.expand(len(frames), -1, -1), layer.reach[frames])
    same = (
        squared(
            footage.read(frames, everywhere)
            - footage.read(np.array([layer.key]), Spots(points, layer.reach[layer.key, None]))
        )
        < (3 * footage.noise) ** 2
    )
    gone = layer.draw(frames, everywhere)[:, 3] < 0.5 * layer.art.texture[3].flatten()
    return ((same & gone).sum(0) >= 2).view(layer.art.size[::-1]).cpu().numpy()


def _fill(art: Art) -> np.ndarray:
    """(h, w) the broad area of one colour that makes up most of the artwork, if any. It is one thing."""
    body = art.alpha > 0.5 * art.alpha.max()
    plain = body & (length(art.image[..., :3] - commonest(art.image[body, :3])) < 0.03)
    broad = plain & dilate(erode(plain, 3), 4)
    labels, count = pieces(broad)
    areas = totals(labels, count, broad)
    return (labels == areas.argmax()) & (areas.max() > 0.6 * body.sum())
