"""The Track step for a sprite in a stack: find its track, polish it, and carry it on where it is hidden."""

import numpy as np

from spritecore.solver.appearance.view_selection import nearest_of, on_frame
from spritecore.solver.imaging.masks import dilate
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import HIT, MISFIT, VISIBLE, Precision, judge, refine
from spritecore.solver.tracking.match_quality import plausible, soft_verdicts
from spritecore.solver.tracking.path import Tracker

TRACE, FADE_PEAK, FADE = 0.15, 0.08, 0.25
"""Opacities. Below the first is a trace, unless it doubles to the second close by, or reaches the third further off."""
BLIND_SEARCHES = 24
"""A lost sprite is looked for anywhere on about this many frames."""
IDLE_HIT = 0.1
"""With a lower hit than this, a sprite explains nothing on a frame."""
HIDDEN_AT_REST, HIDDEN = 0.05, 0.04
"""With less than this share showing a sprite is hidden: so that it is kept at rest, and so that it is held there."""
WELL_SEEN, ON_FRAME = 0.3, 0.9
"""A pose is held only from a frame that shows this share of the most ever seen, with this share inside the frame."""
GLANCE = Precision(probes=200)
"""For telling only how much of a sprite shows."""


def _without_traces(layer: Layer) -> Layer:
    """The layer less the frames on which it is very faint, unless they are the tail of a fade."""
    opacity = layer.poses[:, OPACITY]
    close_by, further_off = (dilate(opacity[None], frames)[0] for frames in (5, 10))
    fading = (close_by >= np.maximum(2 * opacity, FADE_PEAK)) | (further_off >= FADE)
    poses = layer.poses.copy()
    poses[(opacity < TRACE) & ~fading, OPACITY] = 0
    return layer.with_poses(poses)


def follow(stack: Stack, index: int, open_frames: np.ndarray, ceiling: float = 1.0, anywhere: bool = False) -> Stack:
    """Track a sprite into the (frames,) mask of frames on which something is unexplained."""
    tracker = Tracker(stack, index, ceiling, leaps=anywhere)
    tracker.try_rest()
    tracker.spread(open_frames)
    if anywhere:
        lost = np.flatnonzero(open_frames & ~tracker.trusted & (tracker.tries == 0))
        tracker.rediscover(lost[:: max(len(lost) // BLIND_SEARCHES, 2)])
        tracker.spread(open_frames)
    tracker.try_mirrors()
    tracker.drop_islands()
    tracker.bridge()
    return stack.put(index, _without_traces(tracker.result()))


def mend(stack: Stack, index: int, guessed: np.ndarray) -> Stack:
    """Correct the poses on the (frames,) mask, which were only guessed from the frames round them."""
    tracker = Tracker(stack, index)
    tracker.refine_guesses(guessed)
    tracker.spread(guessed)
    return stack.put(index, tracker.result())


def polish(stack: Stack, index: int, precision: Precision, rest: np.ndarray | None = None) -> Stack:
    """Refine a sprite's poses among its neighbours, and drop it from frames where it explains nothing."""
    layer = stack.layers[index]
    fixed = rest is None
    rest = layer.poses[layer.key] if rest is None else rest
    poses = layer.poses.copy()
    frames = np.flatnonzero(layer.present & ~layer.changing)
    verdicts = judge(stack, index, frames, poses[frames], precision)[1]
    resting = (poses[frames] == rest).all(1)
    # Frames at rest that fit about as well as the best of them have nothing to gain.
    floor = np.percentile(verdicts[resting, MISFIT], 20) if resting.any() else 0
    exact = resting & (verdicts[:, MISFIT] < 1.3 * floor + 0.004)
    frames = frames[~exact & ~(fixed & (frames == layer.key))]
    poses[frames] = refine(stack, index, frames, poses[frames], precision, rest)
    if not index:
        poses[:, OPACITY] = 1
    elif not layer.art.opaque and fixed:
        verdicts = soft_verdicts(stack, index, frames, poses[frames])
        hidden = (verdicts[:, VISIBLE] < HIDDEN_AT_REST) & (poses[frames] == rest).all(1)
        idle = (verdicts[:, HIT] < IDLE_HIT) | ~plausible(poses[frames], verdicts)
        poses[frames[idle & ~hidden & ~np.isin(frames, layer.pins)], OPACITY] = 0
    return stack.put(index, layer.with_poses(poses))


def hold_while_hidden(stack: Stack, index: int) -> Stack:
    """A sprite that another has covered is still there, as it was when last well seen."""
    layer = stack.layers[index]
    shown = np.flatnonzero(layer.present)
    visible = judge(stack, index, shown, layer.poses[shown], GLANCE)[1][:, VISIBLE]
    clear = shown[visible > WELL_SEEN * visible.max(initial=0)]
    frames = np.setdiff1d(np.arange(len(layer.poses)), clear)
    if not len(clear) or not len(frames):
        return stack
    nearest = nearest_of(clear, frames)
    held = layer.poses[nearest]
    hidden = judge(stack, index, frames, held, GLANCE)[1][:, VISIBLE] < HIDDEN
    hidden &= on_frame(layer, stack.footage.size)[nearest] > ON_FRAME
    gone = np.zeros(len(layer.poses), int)
    gone[frames] = ~hidden & ~layer.present[frames]
    unbroken = np.cumsum(gone)[frames] == np.cumsum(gone)[nearest]
    poses = layer.poses.copy()
    poses[frames[hidden & unbroken]] = held[hidden & unbroken]
    return stack.put(index, layer.with_poses(poses))
