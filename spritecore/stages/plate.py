"""Step 2, first half: the bare background, without assuming that any one frame shows it.

Where two frames differ, the one that holds a sprite has an edge along the outline of the difference, and the one that
holds the background runs on smoothly. So the plate takes each differing patch from the frame with the weaker outline.
"""

import cv2
import numpy as np

from spritecore.stages.inpaint import smooth_surface
from spritecore.stages.masks import close, dilate, largest_channel, pieces, totals

MOST_FRAMES = 28


def spread_out(count: int, most: int = MOST_FRAMES) -> np.ndarray:
    """At most this many indices, evenly spaced, with the first and the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def find_plate(frames: np.ndarray, noise: float, shown: np.ndarray | None = None) -> np.ndarray:
    """(h, w, 3) float32, from (n, h, w, 4) uint8 frames that are aligned with each other where (n, h, w) `shown`."""
    if shown is None:
        plate = frames[0].copy()
    else:
        plate = np.take_along_axis(frames, shown.argmax(0)[None, ..., None], 0)[0]
    # Sprites are most often away at the two ends of a clip.
    order = sorted(range(len(frames)), key=lambda index: min(index, len(frames) - 1 - index))
    for _ in range(2):
        for index in order:
            peel(
                plate,
                frames[index] if shown is None else np.where(shown[index, ..., None], frames[index], plate),
                noise,
            )
    return _prefer_smooth(plate[..., :3] / np.float32(255), frames, noise)


def peel(plate: np.ndarray, frame: np.ndarray, noise: float, allowed: np.ndarray | None = None) -> None:
    """Copy into the uint8 plate the patches of the frame that show less artwork, within the `allowed` mask."""
    change = largest_channel(cv2.absdiff(plate, frame))
    differs = change > 255 * 1.5 * noise
    if allowed is not None:
        differs &= allowed
    if not differs.any():
        return
    labels, count = pieces(dilate(close(differs, 1), 1))
    size = change.astype(np.float32)
    evidence = np.zeros(change.shape, np.float32)
    for here, there in ((np.s_[2:], np.s_[:-2]), (np.s_[:, 2:], np.s_[:, :-2])):
        on_outline = ((size[here] - size[there]) / (size[here] + size[there] + 255 * 4 * noise)) ** 2
        old, new = (
            np.sqrt(largest_channel(cv2.absdiff(image[here], image[there])), dtype=np.float32)
            for image in (plate, frame)
        )
        vote = on_outline * (old - new)
        evidence[here] += vote
        evidence[there] += vote
    better = totals(labels, count, evidence) > 0
    better[0] = False
    cv2.copyTo(frame, (better[labels] if allowed is None else better[labels] & allowed).view(np.uint8), plate)


def _prefer_smooth(plate: np.ndarray, frames: np.ndarray, noise: float) -> np.ndarray:
    """On a flat or graded background, each pixel that ever shows it takes it, even if no whole patch is ever clear."""
    tolerance = 2 * noise + 0.004
    surface, share = smooth_surface(plate, np.ones(plate.shape[:2], bool), tolerance)
    if share < 0.6:
        return plate
    levels = cv2.cvtColor((surface * 255 + 0.5).astype(np.uint8), cv2.COLOR_RGB2RGBA)
    nearest = np.min([largest_channel(cv2.absdiff(frame, levels)) for frame in frames], 0)
    wrong = largest_channel(np.abs(plate - surface)) > tolerance
    return np.where((wrong & (nearest < 255 * tolerance))[..., None], surface, plate)
