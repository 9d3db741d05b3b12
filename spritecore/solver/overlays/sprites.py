"""An overlay as a sprite of the scene."""

from collections.abc import Mapping

import numpy as np

from spritecore.keyframes import fit_motion
from spritecore.model import affine
from spritecore.model.boxes import Box
from spritecore.model.content import TouchUp
from spritecore.model.effects import Effects
from spritecore.model.motion import Track
from spritecore.model.scene import Sprite
from spritecore.solver.overlays.overlay import OPACITY, Cutout, Overlay
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.windows import to_window

GOOD_FIT = 0.7
"""The fit that a right answer reaches over ordinary footage."""
DOUBTFUL = 0.5
"""A frame is doubtful if its fit is under this share of the sprite's usual one."""


def to_sprite(
    reel: Reel,
    overlay: Overlay,
    cutout: Cutout,
    pictures: Mapping[int, Cutout],
    boxes: tuple[Box, ...],
    tolerance: float | None,
) -> Sprite:
    """`cutout` is the overlay's at the clip's own size, and so are the `pictures` that touch it up.

    With no `boxes`, it gets the one that a user would draw.
    """
    clip, frames = reel.clip, sorted(overlay.poses)
    size = clip.width, clip.height
    placed = np.array([overlay.matrix(frame) for frame in frames]) * (1, 1, reel.factor)
    reaches = {frame: np.array(affine.bounds(each, cutout.body)) for frame, each in zip(frames, placed, strict=True)}
    edges = {frame: overlay.window(frame) * reel.factor for frame in frames}
    matrices = affine.chain(placed, affine.shift(*cutout.corner))
    softness = {frame: each * reel.factor for frame, each in overlay.softness.items()}
    opacity, seen = np.zeros((2, clip.frame_count))
    opacity[frames] = [overlay.poses[frame][OPACITY] for frame in frames]
    seen[frames] = opacity[frames] * [_share_within(reaches[frame], edges[frame], size) for frame in frames]
    nearest = np.searchsorted(frames, np.arange(clip.frame_count)).clip(max=len(frames) - 1)
    track, texture = Track(matrices[nearest], opacity, seen), _straight(cutout.pixels)
    best = overlay.whole_frames[len(overlay.whole_frames) // 2]
    x0, y0, x1, y1 = np.clip(reaches[best], 0, size * 2).round().tolist()
    usual = float(np.median([overlay.fits[frame] for frame in overlay.whole_frames]))
    doubtful = tuple(frame for frame in frames if overlay.fits[frame] < DOUBTFUL * usual)
    motion = fit_motion(track, texture, size, tolerance, coarseness=reel.factor)
    touch_ups = []
    for frame, picture in sorted(pictures.items()):
        at = np.array([frame])
        matrix = affine.chain(affine.invert(motion.matrices(at)[0]), affine.shift(*picture.corner))
        touch_ups.append(TouchUp((frame,), _straight(picture.pixels), matrix, max(motion.opacity(at).item(), 1e-3)))
    return Sprite(
        "",
        [texture],
        motion,
        track=track,
        confidence=round(float(np.clip(usual / GOOD_FIT, 0, 1)) * (1 - len(doubtful) / len(frames)), 3),
        doubtful_frames=doubtful,
        touch_ups=tuple(touch_ups),
        boxes=boxes or (Box(best, (x0, y0, x1, y1)),),
        effects=Effects(window=to_window(edges, reaches, softness, clip.frame_count, size)),
    )


def _share_within(box: np.ndarray, window: np.ndarray, size: tuple[int, int]) -> float:
    shown = np.minimum(np.minimum(box[2:], window[2:]), size) - np.maximum(box[:2], window[:2]).clip(0)
    return max(float(shown.clip(0).prod() / (box[2:] - box[:2]).prod()), 0.02)


def _straight(pixels: np.ndarray) -> np.ndarray:
    alpha = pixels[..., 3:]
    return (np.dstack([pixels[..., :3] / np.maximum(alpha, 1e-6), alpha]).clip(0, 1) * 255).round().astype(np.uint8)
