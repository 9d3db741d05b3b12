"""Take out of a track what the tracker could not know. A sliver, a speck or a symmetric shape fits many poses."""

from dataclasses import replace

import numpy as np

from spritecore.keyframes.likeness import Likeness
from spritecore.keyframes.outline import Outline
from spritecore.keyframes.samples import runs
from spritecore.keyframes.symmetry import without_hops
from spritecore.model.motion import Track

INVISIBLE = 0.01
"""At this share of its opacity a sprite fits anywhere."""
FAINT = 0.12
"""A frame that shows less than this share of the sprite's usual ink is believed only if its neighbours agree."""
BRIEF = 3
"""The most faint frames in a row that are forgotten."""
LAST_GLIMPSES = 4
"""The frames at either end of a track on which a slide is assumed to keep its shape."""
STRAY = 4
"""A faint frame strays if it is this many times farther from its neighbour than the sprite moves there."""
STRAY_SIZE = 0.05
"""It is allowed this share of the sprite's size on top."""
INFERRED = 0.6
"""A pose that was inferred is less exact than one that was measured, and counts for this share of it."""
LONGEST_DROPOUT = 2
"""The most frames in a row that are filled in where the tracker lost a sprite."""
DROPOUT_SHAPE, DROPOUT_OPACITY = 0.2, 0.8
"""Across them its matrix may change by this much, and it has this share of its greatest opacity on both sides."""
DROPOUT_SWERVE = 2
"""Its velocity across them differs from that on one side by at most this many times its speed."""
MOST_DROPOUTS = 2
"""A sprite that is missing more often than this is blinking."""


def tidied(track: Track, upright: int, texture: np.ndarray | None, outline: Outline) -> Track:
    """`upright` is a frame that shows the sprite well. With no `texture`, no pose is taken for another."""
    track = replace(track, seen=track.seen * (track.opacity >= INVISIBLE * track.opacity[upright]))
    frames = np.flatnonzero(track.seen > 0)
    start = int(np.searchsorted(frames, upright))
    matrices = track.matrices.copy()
    if texture is not None:
        likeness = Likeness(texture)
        matrices[frames] = _unsquashed(without_hops(matrices[frames], start, likeness), start, likeness, outline)
    seen = np.where(np.isclose(matrices, track.matrices).all((1, 2)), track.seen, INFERRED * track.seen)
    return _without_dropouts(_without_strays(Track(matrices, track.opacity, seen), outline), outline)


def _unsquashed(matrices: np.ndarray, start: int, likeness: Likeness, outline: Outline) -> np.ndarray:
    """A plain panel that slides off the frame looks like one that is squashed against its edge. Prefer the slide."""
    matrices = matrices.copy()
    low, high = outline.extents(matrices)
    before, beyond = low < outline.edges[0] + 1, high > outline.edges[1] - 1
    for way in (1, -1):
        for frame in range(start + way, len(matrices) if way > 0 else -1, way):
            last = matrices[frame - way]
            if (before[frame] == beyond[frame]).all() or np.allclose(last[:, :2], matrices[frame, :, :2], 0, 1e-3):
                continue
            # Along each axis, keep the side that is in the frame, or else the middle.
            kept = 0.5 + (before[frame].astype(float) - beyond[frame]) / 2
            was, now = (a + kept * (b - a) for a, b in (outline.extents(last), (low[frame], high[frame])))
            slid = np.c_[last[:, :2], last[:, 2] + now - was]
            earlier = matrices[np.clip(frame - 2 * way, 0, len(matrices) - 1)]
            share_before, share_now = outline.share_on_frame(np.array([last, slid]))
            # The last glimpses of a sprite that has kept its shape all the way out need no proof.
            kept_shape = np.allclose(earlier[:, :2], last[:, :2], 0, 0.01)
            was_sliding = kept_shape and (last - earlier)[:, 2] @ (now - was) > 4
            is_leaving = was_sliding and share_now < 0.5 and not 0 <= frame + way * LAST_GLIMPSES < len(matrices)
            if share_now >= share_before:
                continue
            if is_leaving or likeness.draw_alike(slid, matrices[frame], outline.frame_size):
                matrices[frame] = slid
    return matrices


def _without_strays(track: Track, outline: Outline) -> Track:
    """Forget faint frames that stand alone, or that leap away from the course of better ones."""
    ink = track.seen * np.abs(np.linalg.det(track.matrices[..., :2]))
    ink /= np.quantile(ink[ink > 0], 0.9)
    corners = track.matrices @ outline.corners
    size = np.ptp(corners[ink.argmax()], axis=1).max()
    strays = (ink > 0) & (ink < FAINT)
    shown = np.r_[ink > 0, False, False]  # also for indices -1 and -2
    for first, last in runs(strays):
        sides = [way for way in (range(first, last + 1), range(last, first - 1, -1)) if shown[way.start - way.step]]
        if sides:
            strays[list(set.intersection(*(_on_course(corners, shown, way, size) for way in sides)))] = False
    seen = track.seen.copy()
    for first, last in runs(strays):
        # One that lasts is real: a logo may sit small in a corner, and then fill the frame.
        seen[first : last + 1] *= last - first >= BRIEF
    return Track(track.matrices, np.where(seen > 0, track.opacity, 0), seen)


def _on_course(corners: np.ndarray, shown: np.ndarray, frames: range, size: float) -> set[int]:
    """Those of the `frames` that continue the motion which leads up to them."""
    last, inner = frames.start - frames.step, frames.start - 2 * frames.step
    if not shown[inner]:
        return set(frames)
    step, kept = corners[last] - corners[inner], set()
    for frame in frames:
        now = (corners[frame] - corners[last]) / abs(frame - last)
        # The middle is judged along each axis, so that neither a zoom nor a slide excuses a leap sideways.
        leap, usual = (np.r_[np.abs(change.mean(1)), np.abs(change).max()] for change in (now, step))
        shape, last_shape = (corners[k] - corners[k].mean(1, keepdims=True) for k in (frame, last))
        is_turned = (shape * last_shape).sum() < 0.5 * np.linalg.norm(shape) * np.linalg.norm(last_shape)
        if (leap <= STRAY * usual + STRAY_SIZE * size).all() and not is_turned:
            step, last = now, frame
            kept.add(frame)
    return kept


def _without_dropouts(track: Track, outline: Outline) -> Track:
    """Fill in a frame or two on which a moving sprite was lost. One that rests is never lost, so that is a blink."""
    gaps = [(a - 1, b + 1) for a, b in runs(track.seen == 0) if a > 0 and b + 1 < len(track.seen)]
    gaps = [(before, after) for before, after in gaps if after - before <= LONGEST_DROPOUT + 1]
    if len(gaps) > MOST_DROPOUTS:
        return track
    matrices, opacity, seen = track.matrices.copy(), track.opacity.copy(), track.seen.copy()
    for before, after in gaps:
        ends, between = [before, after], slice(before + 1, after)
        moves = np.abs((matrices[after] - matrices[before]) @ outline.corners).max() > 1
        keeps_shape = np.allclose(matrices[before, :, :2], matrices[after, :, :2], 0, DROPOUT_SHAPE)
        is_solid = opacity[ends].min() > DROPOUT_OPACITY * opacity.max()
        if moves and keeps_shape and is_solid and _crosses_on_course(track, before, after, outline):
            for values in (matrices, opacity):
                values[between] = np.linspace(values[before], values[after], after - before + 1)[1:-1]
            seen[between] = 1e-3
    return Track(matrices, opacity, seen)


def _crosses_on_course(track: Track, before: int, after: int, outline: Outline) -> bool:
    """Whether the way between two frames goes on from the motion beside them. A sprite may also come back elsewhere."""
    corners, shown = track.matrices @ outline.corners, np.r_[track.seen > 0, False]  # also for index -1
    beside = [corners[first + 1] - corners[first] for first in (before - 1, after) if shown[[first, first + 1]].all()]
    if not beside:
        return True
    across = (corners[after] - corners[before]) / (after - before)
    allowed = DROPOUT_SWERVE * np.abs(beside).max() + STRAY_SIZE * np.ptp(corners[before], axis=1).max()
    return bool(np.abs(across - beside).max((1, 2)).min() <= allowed)
