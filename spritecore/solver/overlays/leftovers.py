"""Touch-ups: the frames of an entrance or an exit on which letters lie where no pose puts them.

Such a frame's letters are cut out whole, with the source's own pixels, so that they go when the sprite does.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import dilate, dot, grown, rim, touching
from spritecore.solver.overlays.lift import EASY_HEIGHT
from spritecore.solver.overlays.overlay import AT_REST, OPACITY, TRUSTED, WINDOW, Cutout, Overlay
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.views import Crop
from spritecore.text.finder import find_lettering
from spritecore.text.network import INK

LONGEST = 1.0
"""Seconds from a rest. What is still there after this long is something else."""
LEAST_SHARE = 0.1
"""A frame is touched up if this share of the lettering's area is left over on it."""
MOST_TOUCHED = 0.15
"""The share of its life that may be touched up, since no edit carries over to those frames. The worst ones are."""
SURE = 0.8
"""The ink that the network gives to the best quarter of true letters' pixels."""
LEAST_CHANGE, SAME_HUE = 0.06, 0.9
"""A letter differs from the footage by this much, in a direction whose cosine with the ink's is this large."""


def touch_up(reel: Reel, overlay: Overlay, others: Sequence[Overlay]) -> tuple[Overlay, dict[int, Cutout]]:
    """Lettering with its life drawn out over such frames, and its picture on each, at the clip's own size."""
    whole, (_, y0, _, y1) = overlay.whole_frames, overlay.cutout.body
    crop, others = Crop(reel, grown(overlay.cutout.body, y1 - y0, reel.size)), [o for o in others if o.kind != "panel"]
    left = _left_over(crop, overlay, others, whole[0], -1) | _left_over(crop, overlay, others, whole[-1], 1)
    worst = sorted(left, key=lambda frame: -left[frame].sum())[: int(MOST_TOUCHED * len({*overlay.poses, *left}))]
    poses, pictures, large = dict(overlay.poses), {}, replace(crop, gain=reel.factor)
    for frame, view in zip(sorted(worst), large.views(sorted(worst)), strict=True):
        alpha = large.enlarged(dilate(left[frame], 1)) | large.covered_by([overlay], [frame])
        pixels = np.dstack([view / np.float32(255), np.ones_like(alpha, np.float32)]) * alpha[..., None]
        pictures[frame] = Cutout(pixels, large.corner).trimmed()
        # Behind the touch-ups stands a plain fade, for when the words are changed.
        rest, end = (whole[0], min(worst) - 1) if frame < whole[0] else (whole[-1], max(worst) + 1)
        poses[frame] = AT_REST.copy()
        poses[frame][OPACITY] = min((end - frame) / (end - rest), 0.9)
    return replace(overlay, poses=poses, fits=overlay.fits | dict.fromkeys(worst, 0.0)), pictures


def _left_over(crop: Crop, overlay: Overlay, others: Sequence[Overlay], rest: int, step: int) -> dict[int, np.ndarray]:
    """For frames that lead away from the resting one, the (h, w) letters that the overlay does not cover."""
    reel, found = crop.reel, dict[int, np.ndarray]()
    if rest + step not in reel.frames:
        return {}
    # What looks like letters while it rests is a part of the footage, or of another graphic.
    scenery = dilate(_letters(crop, rest, overlay) & ~crop.covered_by([overlay], [rest]), 2)
    usual = np.median([overlay.fits[frame] for frame in overlay.whole_frames])
    for frame in range(rest + step, rest + step * reel.lasting(LONGEST), step):
        if overlay.fits.get(frame, 0) > 0.75 * usual and np.isinf(overlay.poses[frame][WINDOW]).all():
            continue
        if frame not in reel.frames:
            return found
        letters = _letters(crop, frame, overlay) & ~scenery & ~crop.covered_by(others, [frame])
        if (letters & ~crop.covered_by([overlay], [frame])).sum() > LEAST_SHARE * (overlay.cutout.alpha > 0.2).sum():
            found[frame] = letters
        elif frame not in overlay.poses:
            return found
    return {}


def _letters(crop: Crop, frame: int, overlay: Overlay) -> np.ndarray:
    """(h, w) whatever letters this frame shows in the overlay's ink, however faintly."""
    picture, (_, y0, _, y1) = crop.views([frame])[0], overlay.cutout.body
    likely = find_lettering(picture, min(EASY_HEIGHT / (y1 - y0), 1))[..., INK]
    letters, held = touching(likely > 0.2, likely > 0.7), picture / np.float32(255)
    letters &= ~touching(letters, rim(crop.size, 1))
    if not letters.any() or np.quantile(likely[letters], 0.75) < SURE:
        return np.zeros_like(letters)
    behind = spread(held, ~dilate(letters, 2))
    change, toward = (held - behind) @ TRUSTED.T, (overlay.cutout.ink - behind) @ TRUSTED.T
    size = dot(change, change)
    inked = (size > LEAST_CHANGE**2) & (dot(change, toward) > SAME_HUE * np.sqrt(size * dot(toward, toward)))
    return letters & dilate(inked, 1)
