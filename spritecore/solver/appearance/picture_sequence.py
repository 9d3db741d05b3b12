"""Sprites whose look changes: a wipe, typed text, a change of colour, video in a frame. After Jojic and Frey.

A texture for each frame could hide any error, so a sprite gets those only where the change keeps to its outline.
"""

from dataclasses import replace

import numpy as np
import torch

from spritecore.solver.appearance.back_projection import pull_back
from spritecore.solver.appearance.matte import guess_matte, paint
from spritecore.solver.appearance.over_backdrop import Sighting
from spritecore.solver.background.still_plate import imprint
from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import blur, dilate, dot
from spritecore.solver.state.frames import spread_out, to_image
from spritecore.solver.state.layer import Change, Layer, Looks
from spritecore.solver.state.pose import OPACITY, matrices_of, transform
from spritecore.solver.state.sample_points import Spots
from spritecore.solver.state.stack import Stack, squared

SHOWN, ABSENT, OTHER, SPILT, APART = range(5)
"""The columns of a tally: the shares of the artwork that look as in its texture, like the backdrop, or like neither;
the share of the empty space round it in which something is unexplained; and how cleanly what is shown lies apart from
what is absent."""
LEAST_STEPS = 3
"""With fewer different looks than this, what was seen is more likely two sprites than one that changes."""
PROBES = 250
"""The points of a tally on the artwork, and again in the space round it."""
STEP = 2
"""Looks are compared on soft pixels, because thin strokes never look the same twice."""
SOLID = 0.6
"""A texel is solid with this share of the texture's greatest alpha."""
SHOWN_ERROR, ABSENT_ERROR = 0.35, 0.15
"""A point is shown or absent if it is within this share of the sprite's contrast from its art, or from the backdrop."""
SEEN = 0.5
"""A point is used only if this share of it shows through what is in front."""
FITTING_SHOWN, FITTING_SPILT = 0.93, 0.5
"""The rigid sprite fits a frame with more than this shown, and less than this spilt."""
EXTRA_SPILT = 0.08
"""A change keeps to the outline if it spills less than this much more than the frames that fit."""
PARTIAL_SPILT, SOME = 0.3, 0.01
"""A partly revealed sprite spills less than this, and has at least this much both shown and absent."""
MUCH_OTHER = 0.3
"""A revealed sprite has less than this in other colours, and a recoloured one more."""
CLEANLY_APART = 0.8
"""A frame is a step of a wipe only if what is shown lies this far apart from what is absent."""
RECOLOURED_ABSENT, RECOLOURED_LEFT, RECOLOURED_FRAMES = 0.15, 0.7, 0.1
"""A sprite is recoloured if under this is absent and a rigid pose leaves over this, on this share of its frames."""
GONE = 0.9
"""With this much absent, it is not there in any colour."""


def make_flexible(stack: Stack, index: int) -> Stack:
    """Give a sprite a look of its own on the frames where it clearly needs one, if there are any."""
    layer = stack.layers[index]
    if layer.looks is not None and layer.looks.kind == "free":
        return stack
    rigid = replace(layer, looks=None)
    stack = stack.put(index, rigid)
    every = np.arange(len(stack.footage))
    tracked = _tally(stack, index, every, layer.poses)
    fits = layer.present & (tracked[:, SHOWN] > FITTING_SHOWN) & (tracked[:, SPILT] < FITTING_SPILT) & ~layer.changing
    fits[layer.key] = True
    resting = np.tile(layer.poses[layer.key], (len(every), 1))
    tally = _tally(stack, index, every, resting)
    shown, absent, other, spilt, apart = tally.T
    contained = ~fits & (spilt < np.median(tracked[fits, SPILT]) + EXTRA_SPILT)
    partial = ~fits & (spilt < PARTIAL_SPILT) & (other < MUCH_OTHER) & (shown > SOME) & (absent > SOME)
    # A rigid pose that leaves little over, such as a fade, is the simpler story.
    left = np.where(layer.present, 1 - tracked[:, SHOWN], 1 - absent)
    recoloured = contained & (other > MUCH_OTHER) & (absent < RECOLOURED_ABSENT) & (left > RECOLOURED_LEFT)
    # A wipe's steps are counted in tenths of the artwork.
    wiped = partial & (apart > CLEANLY_APART) & (left > 0.1) & (absent > 0.1)
    steps = np.unique((shown[wiped] * 10).round())
    changing = partial & (len(steps) >= LEAST_STEPS)
    kind: Change = "revealed"
    known = layer.looks is not None and layer.looks.kind == "recoloured"
    if known or recoloured.sum() >= max(2 * LEAST_STEPS, RECOLOURED_FRAMES * layer.present.sum()):
        kind = "recoloured"
        # If the plate has the sprite's outline, then what passed for the backdrop is one more of its looks.
        changing = ~fits & (layer.changing | imprint(stack.layers[0], rigid) | contained & (absent < GONE))
    if not changing.any():
        return stack
    poses = np.where(changing[:, None], resting, layer.poses)
    return paint_looks(stack.put(index, rigid.with_poses(poses)), index, changing, kind)


def _tally(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    art, footage = stack.layers[index].art.trimmed(8), stack.footage
    marked = art.alpha > 0.05
    solid, margin = art.alpha > SOLID * art.alpha.max(), dilate(marked, 6) & ~dilate(marked, 2)
    own, near = (zone[spread_out(len(zone), PROBES), ::-1] + 0.5 for zone in map(np.argwhere, (solid, margin)))
    offsets = art.texture.new_tensor((np.r_[own, near] - art.anchor).T)
    cells = transform(matrices_of(poses) / STEP, offsets[None]).floor_()
    clamped = cells.clamp(min=0).minimum(cells.new_tensor(footage.size_at(STEP))[:, None] - 1)
    spots = Spots((clamped + 0.5) * STEP, art.reach(poses, (0, 0, *art.size)), STEP)
    around = stack.around(index, frames, spots)
    drawn = Layer(art, poses).draw(np.arange(len(poses)), spots)
    change = (drawn[:, :3] - drawn[:, 3:] * around.behind) * around.through
    sizes = torch.stack([squared(colours) for colours in (change, around.residual, around.residual - change)]).sqrt_()
    expected, found, missed = sizes.cpu().numpy()
    usable = ((clamped == cells).all(1) & (around.through[:, 0] > SEEN)).cpu().numpy()
    floor = 2 * footage.noise + 0.01
    shown = (missed < SHOWN_ERROR * expected + floor)[:, : len(own)]
    absent = (found < ABSENT_ERROR * expected + floor)[:, : len(own)]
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
                texture = (_revealed if kind == "revealed" else _recoloured)(art.image, sighting, through > SEEN)
            slot[:] = texture.clip(0, 1) * 255 + 0.5
    packed = torch.as_tensor(textures, device=stack.footage.device).permute(0, 3, 1, 2)
    looks = Looks(packed, art.anchor, np.where(changing, np.cumsum(changing) - 1, -1), kind)
    return stack.put(index, replace(layer, looks=looks))


def _revealed(texture: np.ndarray, sighting: Sighting, seen: np.ndarray) -> np.ndarray:
    change = texture[..., :3] - texture[..., 3:] * sighting.behind
    energy = blur(dot(change, change) * seen, 1)
    shares = blur(dot(change, sighting.look - sighting.behind) * seen, 1) / (energy + 1e-6)
    measured = energy > 0.05 * energy.max()
    # Stretched a little, so that what is nearly all or nothing becomes exactly that.
    return texture * (spread(shares[..., None], measured) * 1.3 - 0.15).clip(0, 1)


def _recoloured(texture: np.ndarray, sighting: Sighting, seen: np.ndarray) -> np.ndarray:
    alpha = texture[..., 3:]
    exact = (sighting.look + (alpha - 1) * sighting.behind) / np.maximum(alpha, 0.1)
    return np.dstack([spread(exact, seen & (alpha[..., 0] > SOLID * alpha.max())).clip(0, 1) * alpha, alpha])
