"""Sprites whose look changes: a wipe, typed text, a change of colour, video in a frame. After Jojic and Frey.

A texture for each frame could hide any error, so a sprite gets those only where the change keeps to its outline.
"""

from dataclasses import replace

import numpy as np
import torch

from spritecore.stages.footage import spread_out, to_image
from spritecore.stages.inpaint import spread
from spritecore.stages.layer import Change, Layer, Looks
from spritecore.stages.masks import blur, dilate, dot
from spritecore.stages.matte import guess_matte, paint
from spritecore.stages.places import Spots
from spritecore.stages.plate import imprint
from spritecore.stages.pose import OPACITY, matrices_of, transform
from spritecore.stages.sighting import Sighting
from spritecore.stages.stack import Stack, squared
from spritecore.stages.texture import pull_back

SHOWN, ABSENT, OTHER, SPILT, APART = range(5)
"""The columns of a tally: the shares of the artwork that look as in its texture, like the backdrop, or like neither;
the share of the empty space round it in which something is unexplained; and how cleanly what is shown lies apart from
what is absent."""
LEAST_STEPS = 3
"""With fewer different looks than this, what was seen is more likely two sprites than one that changes."""
PROBES = 250
STEP = 2
"""Looks are compared on soft pixels, because thin strokes never look the same twice."""


def make_flexible(stack: Stack, index: int) -> Stack:
    """Give a sprite a look of its own on the frames where it clearly needs one, if there are any."""
    layer = stack.layers[index]
    if layer.looks is not None and layer.looks.kind == "free":
        return stack
    rigid = replace(layer, looks=None)
    stack = stack.put(index, rigid)
    every = np.arange(len(stack.footage))
    tracked = _tally(stack, index, every, layer.poses)
    fits = layer.present & (tracked[:, SHOWN] > 0.93) & (tracked[:, SPILT] < 0.5) & ~layer.changing
    fits[layer.key] = True
    resting = np.tile(layer.poses[layer.key], (len(every), 1))
    tally = _tally(stack, index, every, resting)
    contained = ~fits & (tally[:, SPILT] < np.median(tracked[fits, SPILT]) + 0.08)
    partial = (
        ~fits & (tally[:, SPILT] < 0.3) & (tally[:, OTHER] < 0.3) & (tally[:, SHOWN] > 0.01) & (tally[:, ABSENT] > 0.01)
    )
    recoloured = contained & (tally[:, OTHER] > 0.3) & (tally[:, ABSENT] < 0.15)
    # A rigid pose that leaves little over, such as a fade, is the simpler story.
    left = np.where(layer.present, 1 - tracked[:, SHOWN], 1 - tally[:, ABSENT])
    steps = np.unique(
        (tally[partial & (tally[:, APART] > 0.8) & (left > 0.1) & (tally[:, ABSENT] > 0.1), SHOWN] * 10).round()
    )
    changing = partial & (len(steps) >= LEAST_STEPS)
    kind: Change = "revealed"
    known = layer.looks is not None and layer.looks.kind == "recoloured"
    if known or (recoloured & (left > 0.7)).sum() >= max(2 * LEAST_STEPS, 0.1 * layer.present.sum()):
        kind = "recoloured"
        # If the plate has the sprite's outline, then what passed for the backdrop is one more of its looks.
        changing = ~fits & (layer.changing | imprint(stack.layers[0], rigid) | contained & (tally[:, ABSENT] < 0.9))
    if not changing.any():
        return stack
    poses = np.where(changing[:, None], resting, layer.poses)
    return paint_looks(stack.put(index, rigid.with_poses(poses)), index, changing, kind)


def _tally(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    art, footage = stack.layers[index].art.trimmed(8), stack.footage
    marked = art.alpha > 0.05
    zones = [np.argwhere(zone) for zone in (art.alpha > 0.6 * art.alpha.max(), dilate(marked, 6) & ~dilate(marked, 2))]
    own, near = (zone[spread_out(len(zone), PROBES), ::-1] + 0.5 for zone in zones)
    cells = transform(
        matrices_of(poses) / STEP, art.texture.new_tensor((np.r_[own, near] - art.anchor).T)[None]
    ).floor_()
    clamped = cells.clamp(min=0).minimum(cells.new_tensor(footage.size_at(STEP))[:, None] - 1)
    spots = Spots((clamped + 0.5) * STEP, art.reach(poses, (0, 0, *art.size)), STEP)
    around = stack.around(index, frames, spots)
    drawn = Layer(art, poses).draw(np.arange(len(poses)), spots)
    change = (drawn[:, :3] - drawn[:, 3:] * around.behind) * around.through
    sizes = torch.stack([squared(colours) for colours in (change, around.residual, around.residual - change)]).sqrt_()
    expected, found, missed = sizes.cpu().numpy()
    usable = ((clamped == cells).all(1) & (around.through[:, 0] > 0.5)).cpu().numpy()
    floor = 2 * footage.noise + 0.01
    shown, absent = (
        (error < share * expected + floor)[:, : len(own)] for error, share in ((missed, 0.35), (found, 0.15))
    )
    telling = usable[:, : len(own)] & ~(shown & absent)
    shown, absent = shown & telling, absent & telling
    neighbours = np.argsort(np.abs(own[:, None] - own).max(2), 1)[:, 1:9]

    def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        return (part & whole).sum(1) / np.maximum(whole.sum(1), 1)

    apart = np.minimum(share(~absent[:, neighbours].any(2), shown), share(~shown[:, neighbours].any(2), absent))
    spilt = share(missed[:, len(own) :] > 3 * floor, usable[:, len(own) :])
    return np.stack([share(shown, telling), share(absent, telling), share(~shown & ~absent, telling), spilt, apart], 1)


def paint_looks(stack: Stack, index: int, changing: np.ndarray, kind: Change) -> Stack:
    """Solve a texture from each frame of the (frames,) mask."""
    layer = replace(stack.layers[index], looks=None)
    art, frames, noise = layer.art, np.flatnonzero(changing), stack.footage.noise
    poses = layer.poses.copy()
    poses[frames, OPACITY] = 0
    textures = np.empty((len(frames), *art.size[::-1], 4), np.uint8)
    for view in pull_back(stack.put(index, layer.with_poses(poses)), index, frames):
        planes = to_image(torch.cat([view.error, view.behind, view.through], 1).unflatten(2, art.size[::-1]))
        for slot, plane in zip(textures[view.rows], planes, strict=True):
            change, behind, through = plane[..., :3] / plane[..., 6:].clip(min=0.3), plane[..., 3:6], plane[..., 6]
            sighting = Sighting((behind + change).clip(0, 1), behind, np.full_like(through, 3 * noise + 0.005), noise)
            if kind == "free":
                texture = paint(sighting, *guess_matte(sighting)) * art.image[..., 3:]
            else:
                texture = (_revealed if kind == "revealed" else _recoloured)(art.image, sighting, through > 0.5)
            slot[:] = texture.clip(0, 1) * 255 + 0.5
    packed = torch.as_tensor(textures, device=stack.footage.device).permute(0, 3, 1, 2)
    looks = Looks(packed, art.anchor, np.where(changing, np.cumsum(changing) - 1, -1), kind)
    return stack.put(index, replace(layer, looks=looks))


def _revealed(texture: np.ndarray, sighting: Sighting, seen: np.ndarray) -> np.ndarray:
    change = texture[..., :3] - texture[..., 3:] * sighting.behind
    energy = blur(dot(change, change) * seen, 1)
    shares = blur(dot(change, sighting.look - sighting.behind) * seen, 1) / (energy + 1e-6)
    return texture * (spread(shares[..., None], energy > 0.05 * energy.max()) * 1.3 - 0.15).clip(0, 1)


def _recoloured(texture: np.ndarray, sighting: Sighting, seen: np.ndarray) -> np.ndarray:
    alpha = texture[..., 3:]
    exact = (sighting.look + (alpha - 1) * sighting.behind) / np.maximum(alpha, 0.1)
    return np.dstack([spread(exact, seen & (alpha[..., 0] > 0.6 * alpha.max())).clip(0, 1) * alpha, alpha])
