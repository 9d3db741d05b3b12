"""From matches that were made one frame at a time to a life that a designer could have keyed."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from spritecore.solver.overlays.belief import WHOLE, Match
from spritecore.solver.overlays.overlay import OPACITY, OPEN, TURN, WINDOW, ZOOM, Overlay, X, Y

JITTER = 1.2
"""A channel that never moves the overlay further than this many pixels is still."""
BLURRED = 0.9
"""The opacity that thin strokes seem to have when they lie between pixels."""
SHORTEST_DIP = 4
"""Fewer poor frames than this, between two that show the overlay whole, are the fault of the footage."""


def tidy(overlay: Overlay, matches: Mapping[int, Match]) -> Overlay:
    frames = sorted(matches)
    poses = np.array([matches[frame].pose for frame in frames])
    shown = np.array([matches[frame].shown for frame in frames])
    resting = np.flatnonzero((shown > 0.9) & ~poses[:, :OPACITY].any(1))
    first, last = resting[0], resting[-1]
    x0, y0, x1, y1 = overlay.cutout.body
    for part in (poses[:first][::-1], poses[first : last + 1], poses[last + 1 :]):
        _steady(part, max(x1 - x0, y1 - y0) / 2)
    whole = np.flatnonzero(shown > WHOLE)
    for index in range(first + 1, last):
        dip = whole[whole >= index][0] - whole[whole <= index][-1] - 1
        if dip < SHORTEST_DIP or shown[index] > 0.6:
            poses[index, OPACITY], poses[index, WINDOW] = 1, OPEN
    poses[[first, last], OPACITY] = np.where(poses[[first, last], OPACITY] > 0.95, 1, poses[[first, last], OPACITY])
    _fade(poses[:first][::-1])
    _fade(poses[last + 1 :])
    return replace(overlay, poses=dict(zip(frames, poses, strict=True)), fits={t: matches[t].fit for t in frames})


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
