"""Whether keys were fitted to a track or set by hand, where no fingerprint says so."""

import numpy as np

from spritecore.keyframes.motion import LEAST_TRUST, MOST_OPACITY_SLACK, default_tolerance
from spritecore.keyframes.outline import outline_of
from spritecore.model.motion import Motion, Track
from spritecore.model.scene import Sprite

WORST_MISS, USUAL_MISS = 6, 1
"""In default tolerances, how far a fit is off on its worst frame, where its channels' errors add up, and on most."""
NOTICED = 0.25
"""The share of a sprite that has to show on a frame that never showed it, to count as an edit."""


def is_fit_of(sprite: Sprite, track: Track, fresh: Motion, frame_size: tuple[int, int]) -> bool:
    """`fresh` is a new fit of the track. Where it departs from the track, by tidying, an earlier fit may do so too."""
    frames, shown = np.arange(len(track.seen)), track.seen > 0
    outline = outline_of(sprite.textures[0][..., 3], frame_size)
    matrices, fresh_matrices = sprite.motion.matrices(frames), fresh.matrices(frames)
    opacity, fresh_opacity = sprite.motion.opacity(frames), fresh.opacity(frames)
    areas, fresh_areas = (np.abs(np.linalg.det(each[..., :2])) for each in (matrices, fresh_matrices))
    largest = max(fresh_areas[shown].max(initial=0), 1e-9)
    drawn = opacity * outline.share_on_frame(matrices) * areas / largest
    freshly_drawn = fresh_opacity * outline.share_on_frame(fresh_matrices) * fresh_areas / largest
    if (drawn - freshly_drawn > NOTICED)[~shown].any():
        return False
    if not shown.any():
        return True

    showing = track.seen * np.sqrt(fresh_areas / largest) * (fresh_opacity > 0)
    trust = showing / max(showing.max(), 1e-9)
    judged = trust > LEAST_TRUST
    misses = [np.abs((matrices - other) @ outline.corners).max((1, 2)) for other in (track.matrices, fresh_matrices)]
    miss = (np.min(misses, 0) * trust)[judged] / default_tolerance(frame_size)
    opacity_miss = np.minimum(np.abs(opacity - track.opacity), np.abs(opacity - fresh_opacity)) * trust
    is_near = not judged.any() or (miss.max() <= WORST_MISS and np.median(miss) <= USUAL_MISS)
    return bool(is_near and opacity_miss.max() <= MOST_OPACITY_SLACK)


def distance_from(sprite: Sprite, track: Track) -> float:
    """How far the sprite's middle usually is from where the track puts it."""
    frames = np.flatnonzero(track.seen > 0)
    offsets = (sprite.motion.matrices(frames) - track.matrices[frames]) @ np.r_[np.divide(sprite.size, 2), 1]
    return float(np.median(np.hypot(*offsets.T))) if len(frames) else np.inf
