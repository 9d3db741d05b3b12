"""An overlay's life: matches made one frame at a time, outwards from a rest, and then tidied."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from spritecore.solver.imaging.masks import dilate
from spritecore.solver.overlays.belief import WHOLE, Match, has_stalled, without_false_ending
from spritecore.solver.overlays.follow import Follower, expected_pose
from spritecore.solver.overlays.follow_panel import PanelFollower
from spritecore.solver.overlays.overlay import OPACITY, OPEN, TURN, WINDOW, ZOOM, Overlay, X, Y
from spritecore.solver.overlays.reel import Reel

LONGEST_STALL = 0.2
"""Seconds for which a doubtful remnant of a cutout may linger."""
FAINT, INVISIBLE = 0.3, 0.03
"""A fade that is lost at an opacity between these is carried on at the same rate."""
JITTER = 1.2
"""A channel that never moves the overlay further than this many pixels is still."""
BLURRED = 0.9
"""The opacity that thin strokes seem to have when they lie between pixels."""
LONGEST_TRIMMING = 6
"""Frames."""
WIPE_MARGIN = 5
"""A soft wipe may begin and end this many frames beyond a hard one."""
SHORTEST_DIP = 4
"""Fewer poor frames than this, between two that show the overlay whole, are the fault of the footage."""


def with_life(reel: Reel, overlay: Overlay, key: int) -> Overlay:
    """The overlay posed on every frame until it has gone, given that it is at rest on the frame `key`."""
    is_panel, cutout = overlay.kind == "panel", overlay.cutout
    follower = PanelFollower(cutout, reel[key]) if is_panel else Follower(cutout, overlay.centre, reel[key])
    matches = {key: follower.usual}
    for frames in (range(key + 1, reel.frames.stop), range(key - 1, reel.frames.start - 1, -1)):
        trail = [follower.usual]
        for frame in frames:
            if not (match := follower.next(reel[frame], trail)):
                break
            trail.append(match)
            if not is_panel and has_stalled(trail, reel.lasting(LONGEST_STALL)):
                break
        if isinstance(follower, Follower):
            trail = _wiped(reel, follower, without_false_ending(trail, len(trail) > len(frames)), frames)
        matches |= zip(frames, _faded_out(trail)[1:], strict=False)
    return _tidy(overlay, matches)


def _wiped(reel: Reel, follower: Follower, trail: list[Match], frames: range) -> list[Match]:
    """The trail, ending in a soft wipe if it ends behind a hard edge that only comes near to one."""
    last = max(index for index, match in enumerate(trail) if match.shown > 0.9 and not match.closed.any())
    ending = trail[last + 1 :]
    if sum(match.closed.any() and not match.pose[:OPACITY].any() for match in ending) < max(len(ending) / 2, 2):
        return trail
    start = max(last - WIPE_MARGIN, 0)
    shown = [reel[frame] for frame in frames[start : len(trail) + WIPE_MARGIN]]
    return trail[: start + 1] + follower.as_soft_wipe(shown, trail[start + 1 :])


def _faded_out(trail: list[Match]) -> list[Match]:
    while len(trail) > 2 and trail[-1].pose[OPACITY] < FAINT:
        pose = np.r_[expected_pose([match.pose for match in trail[-2:]])[: OPACITY + 1], trail[-1].pose[WINDOW]]
        if not INVISIBLE < pose[OPACITY] < trail[-1].pose[OPACITY] - INVISIBLE:
            break
        trail = [*trail, replace(trail[-1], pose=pose, shown=pose[OPACITY])]
    return trail


def _tidy(overlay: Overlay, matches: Mapping[int, Match]) -> Overlay:
    frames = sorted(matches)
    poses = np.array([matches[frame].pose for frame in frames])
    shown = np.array([matches[frame].shown for frame in frames])
    if overlay.kind == "panel":
        _settle_sides(poses[:, WINDOW], np.array(overlay.cutout.body))
    else:
        _open_needless_windows(poses, shown)
    resting = np.flatnonzero((shown > 0.9) & ~poses[:, :OPACITY].any(1) & np.isinf(poses[:, WINDOW]).all(1))
    first, last = resting[0], resting[-1]
    x0, y0, x1, y1 = overlay.cutout.body
    for part in (poses[:first][::-1], poses[first : last + 1], poses[last + 1 :]):
        _steady(part, max(x1 - x0, y1 - y0) / 2)
    whole = np.flatnonzero(shown > WHOLE)
    for index in range(first + 1, last):
        dip = whole[whole >= index][0] - whole[whole <= index][-1] - 1
        if dip < SHORTEST_DIP or shown[index] > 0.6:
            poses[index, OPACITY], poses[index, WINDOW] = 1, poses[index, WINDOW] if overlay.kind == "panel" else OPEN
    for end in (first, last):  # Nearly full opacity is the start of a fade only if one follows.
        if poses[end, OPACITY] > 0.95 or end in (0, len(poses) - 1):
            poses[end, OPACITY] = 1
    for leaving in (poses[:first][::-1], poses[last + 1 :]):
        # A window that shows only on faint or tiny frames is an excuse for a poor match.
        plain = (leaving[:, OPACITY] > 0.4) & (leaving[:, ZOOM] > -0.3)
        if overlay.kind != "panel" and np.isinf(leaving[plain, WINDOW]).all():
            leaving[:, WINDOW] = OPEN
        _fade(leaving)
    fits, softness = {t: matches[t].fit for t in frames}, {t: matches[t].softness for t in frames}
    return replace(overlay, poses=dict(zip(frames, poses, strict=True)), fits=fits, softness=softness)


def _settle_sides(boxes: np.ndarray, body: np.ndarray) -> None:
    """In place, put a panel's sides back at rest until they plainly leave it."""
    away = np.where(np.isfinite(boxes), boxes - body, 0)
    moving = dilate(np.abs(away).max(1, keepdims=True) > 2 * JITTER, 2)
    away *= moving & (np.abs(away).max(0) > 2 * JITTER)
    boxes[:] = np.where(away.any(1, keepdims=True), body + away, OPEN)


def _open_needless_windows(poses: np.ndarray, shown: np.ndarray) -> None:
    """In place. An edge that long cuts the same scrap off a cutout only tells that the scrap is no part of it."""
    for side in range(4):
        column = WINDOW.start + side
        cutting = np.flatnonzero(np.isfinite(poses[:, column]) & (shown > 0.6))
        places = poses[cutting, column] - poses[cutting, side % 2]
        if len(places) > LONGEST_TRIMMING and (same := np.abs(places - np.median(places)) < 3).sum() > LONGEST_TRIMMING:
            moved = np.ptp(poses[cutting[same], side % 2]) > 3
            poses[cutting[same & (moved | (shown[cutting] > 0.92))], column] = OPEN[side]


def _steady(poses: np.ndarray, radius: float) -> None:
    """In place, still the channels that only jitter."""
    if len(poses):
        moves = np.abs(poses[:, :OPACITY]).max(0) * (1, 1, radius, radius)
        poses[:, [channel for channel in (X, Y, ZOOM, TURN) if moves[channel] < max(JITTER, 0.04 * moves.max())]] = 0


def _fade(leaving: np.ndarray) -> None:
    """In place, for the poses that lead away from a rest: a fade that only falls, or none if they leave otherwise."""
    if not len(leaving):
        return
    moved = leaving[:, :OPACITY].any(1)
    opacity = (leaving[:, OPACITY] / np.where(moved, BLURRED, 1)).clip(max=1)
    vanishes = leaving[-1, ZOOM] < -0.7 or np.isfinite(leaving[-1, WINDOW]).any()
    if (vanishes and np.quantile(opacity, 0.25) > 0.75) or opacity.min() > 0.8:
        leaving[:, OPACITY] = 1
    else:
        leaving[:, OPACITY] = (np.minimum.accumulate(opacity) + np.maximum.accumulate(opacity[::-1])[::-1]) / 2
