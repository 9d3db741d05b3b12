"""Guess where a sprite is: where it was heading, in a box, at every shift at once by FFT, or scaled and turned."""

import cv2
import numpy as np
import torch
from torch import Tensor

from spritecore.device import batches
from spritecore.model.affine import inverse_of
from spritecore.solver.imaging.masks import Rectangle
from spritecore.solver.state.pose import OPACITY, ROTATION, SCALE_X, SCALE_Y, X, Y, matrices_of, transform
from spritecore.solver.state.sample_points import grid
from spritecore.solver.state.stack import Stack, squared
from spritecore.solver.state.texture import Art

ZOOMS = (0.08, 0.14, 0.2, 0.27, 0.35, 0.43, 0.52, 0.61, 0.7, 0.8, 0.9, 1.0, 1.12, 1.3, 1.5, 1.75, 2.05, 2.4, 2.8)
SPINS = (-1.0, -0.85, -0.7, -0.5, -0.3, -0.12, 0.12, 0.3, 0.5, 0.7, 0.85)
TURNS = np.radians([s * turn for turn in (10, 22, 36, 52, 70, 90, 115, 145) for s in (-1, 1)] + [180])
"""The scales, the widths in a spin about one axis, and the angles that a sweep tries."""
NEARBY = 0.1
"""A match is half as near at this share of the frame's longer side from where the sprite was expected."""
FAINTEST_GUESS = 0.05
"""The least opacity that a fade is continued to."""


def continuations(
    poses: np.ndarray, known: np.ndarray, hits: np.ndarray, frames: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(n, 5, 7) guesses: at constant speed, unmoved, accelerating, and from the far side; and the (n,) gaps.

    They continue a track from the frames in the `known` mask, preferring the side that is nearer or has better `hits`.
    """
    strong = np.flatnonzero(known)
    guesses, distances = np.empty((len(frames), 5, 7)), np.empty(len(frames))
    for row, frame in enumerate(frames):
        sides = [side for side in (strong[strong < frame][::-1], strong[strong > frame]) if len(side)]
        sides.sort(key=lambda side: abs(side[0] - frame) + 2 * (1 - hits[side[0]]))
        for side, slots in zip((sides[0], sides[-1]), ([0, 1, 2], [3, 4]), strict=True):
            last, gap = side[0], abs(frame - side[0])
            back = int(np.sign(last - frame))
            history = [poses[last]]
            for earlier in (last + back, last + 2 * back):
                usable = 0 <= earlier < len(known) and known[earlier] and len(history) == abs(earlier - last)
                if usable:
                    history.append(poses[earlier])
            steps = np.diff(history[::-1], axis=0)
            steps[:, ROTATION] = (steps[:, ROTATION] + np.pi) % (2 * np.pi) - np.pi
            speed = steps[-1] if len(steps) else 0 * history[0]
            pull = speed - steps[0] if len(steps) else speed
            steady = history[0] + gap * speed
            guesses[row, slots] = [steady, history[0], steady + pull * gap * (gap + 1) / 2][: len(slots)]
        distances[row] = min(abs(side[0] - frame) for side in sides)
    guesses[..., OPACITY] = guesses[..., OPACITY].clip(min=FAINTEST_GUESS)
    return guesses, distances


def poses_in_box(art: Art, rest: np.ndarray, box: Rectangle) -> np.ndarray:
    """(m, 7): the sweeps of a pose, each sized to fill the box; and the pose itself in each corner of it."""
    low, high = np.array(box[:2]), np.array(box[2:])
    shapes = np.concatenate([rest[None], sweeps(rest[None])[0]])
    fitted = shapes.copy()
    extents = np.diff(art.reach(shapes).reshape(-1, 2, 2), axis=1)[:, 0]
    fitted[:, SCALE_X : SCALE_Y + 1] *= np.sqrt(((high - low) / extents).prod(1))[:, None]
    guesses = []
    # A box round a sprite that is half off the frame, or half hidden, shares only one of its corners.
    for poses, corner in [(fitted, (0.5, 0.5)), *((shapes[:1], corner) for corner in np.ndindex(2, 2))]:
        reach = art.reach(poses)
        own = reach[:, :2] + (reach[:, 2:] - reach[:, :2]) * corner
        guesses.append(poses + np.pad(low + (high - low) * corner - own, ((0, 0), (0, 5))))
    return np.concatenate(guesses)


def sweeps(poses: np.ndarray) -> np.ndarray:
    """(n, m, 7): each pose zoomed, spun through zero width about either axis, and turned, all about its centre."""
    result = np.repeat(poses[:, None], len(ZOOMS) + 2 * len(SPINS) + len(TURNS), 1)
    zoomed, across, down, turned = np.split(result, np.cumsum([len(ZOOMS), len(SPINS), len(SPINS)]), 1)
    zoomed[..., SCALE_X] = zoomed[..., SCALE_Y] = ZOOMS
    across[..., SCALE_X], across[..., SCALE_Y] = SPINS, 1
    down[..., SCALE_X], down[..., SCALE_Y] = 1, SPINS
    turned[..., ROTATION] += TURNS
    return result


def best_shifts(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, step: int) -> np.ndarray:
    """(n, 3, 7): each pose moved to the best match anywhere, the best match nearby, and the purest match."""
    result = np.repeat(poses[:, None], 3, 1)
    width, height = stack.footage.size_at(step)
    for batch in batches(len(frames), 2 * width * height, stack.footage.device):
        result[batch, :, X : Y + 1] = _peaks(stack, index, frames[batch], poses[batch], step)
    result[..., OPACITY] = 1
    return result


def _peaks(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, step: int) -> np.ndarray:
    art, device = stack.layers[index].art, stack.footage.device
    frame_size = np.array(stack.footage.size_at(step))
    reach = (art.reach(poses) - poses[:, [X, Y, X, Y]]) / step
    low = np.maximum(np.floor(reach[:, :2].min(0)) - 1, -frame_size)
    size = (np.minimum(np.ceil(reach[:, 2:].max(0)) + 1, frame_size) - low).clip(min=1).astype(int)
    # The template keeps the fraction of a cell at which the guess lies, so that a sprite at rest matches exactly.
    fraction = poses[:, X : Y + 1] % step
    points = grid(low * step - fraction, (size[0], size[1]), device, step)
    centred = poses * [0, 0, 1, 1, 1, 1, 1]
    drawn = art.sample(poses, transform(inverse_of(matrices_of(centred)), points), step)
    colour, alpha = drawn[:, :3], drawn[:, 3:]
    around = stack.whole(index, frames, step)
    residual, through, hidden = around.residual, around.through, around.behind * around.through
    shape = [cv2.getOptimalDFTSize(int(n)) for n in (frame_size + size)[::-1]]

    def correlate(images: list[Tensor], templates: list[Tensor]) -> Tensor:
        image = torch.fft.rfft2(torch.cat(images, 1).unflatten(2, frame_size[::-1].tolist()), shape)
        template = torch.fft.rfft2(torch.cat(templates, 1).unflatten(2, size[::-1].tolist()).flip(2, 3), shape)
        return torch.fft.irfft2((image * template).sum(1), shape)

    along = correlate([residual * through, -(residual * hidden).sum(1, keepdim=True)], [drawn])
    energy = correlate(
        [through**2, -2 * through * hidden, squared(hidden)[:, None]], [squared(colour)[:, None], alpha * drawn]
    )
    found = correlate([squared(residual)[:, None]], [(alpha * 4).clamp(max=1)])
    floor = 1e-3 * energy.amax((1, 2), keepdim=True) + 1e-4
    opacity = (along / (energy.clamp(min=0) + floor)).clamp_(0, 1)
    gain = (opacity * (2 * along - opacity * energy)).clamp_(min=0)
    purity = (gain / (found.clamp(min=0) + floor)).clamp_(max=1)
    origin = (1 - size - low) * step + fraction
    xs, ys = (torch.arange(n, device=device) * step for n in shape[::-1])
    away = gain.new_tensor(origin - poses[:, X : Y + 1])
    distance = (xs + away[:, :1])[:, None] ** 2 + (ys + away[:, 1:])[:, :, None] ** 2
    nearness = 1 / (1 + distance / (NEARBY * max(stack.footage.size)) ** 2)
    anywhere, purest = gain * purity, gain.sqrt() * purity**4 * nearness
    scores = torch.stack([anywhere, anywhere * nearness**2, purest], 1)
    rows, columns = np.divmod(scores.flatten(2).argmax(2).cpu().numpy(), shape[1])
    return np.stack([columns, rows], -1) * step + origin[:, None]
