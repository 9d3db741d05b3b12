"""Step 3 for a sprite in a stack: find its track, polish it, and carry it on where it is hidden."""

import numpy as np

from spritecore.stages.align import HIT, MISFIT, VISIBLE, Precision, judge, refine
from spritecore.stages.layer import Layer
from spritecore.stages.masks import dilate
from spritecore.stages.pose import OPACITY
from spritecore.stages.stack import Stack
from spritecore.stages.track import Tracker, plausible, soft_verdicts
from spritecore.stages.views import nearest_of, on_frame


def _without_traces(layer: Layer) -> Layer:
    """The layer less the frames on which it is very faint, unless they are the tail of a fade."""
    opacity = layer.poses[:, OPACITY]
    strongest = dilate(opacity[None], 5)[0]
    poses = layer.poses.copy()
    poses[
        (opacity < 0.15) & (strongest < np.maximum(2 * opacity, 0.08)) & (dilate(opacity[None], 10)[0] < 0.25), OPACITY
    ] = 0
    return layer.with_poses(poses)


def follow(stack: Stack, index: int, open_frames: np.ndarray, ceiling: float = 1.0, anywhere: bool = False) -> Stack:
    """Track a sprite into the (frames,) mask of frames on which something is unexplained."""
    tracker = Tracker(stack, index, ceiling, leaps=anywhere)
    tracker.try_rest()
    tracker.spread(open_frames)
    if anywhere:
        lost = np.flatnonzero(open_frames & ~tracker.trusted & (tracker.tries == 0))
        tracker.rediscover(lost[:: max(len(lost) // 24, 2)])
        tracker.spread(open_frames)
    tracker.try_mirrors()
    tracker.drop_islands()
    tracker.bridge()
    return stack.put(index, _without_traces(tracker.result()))


def mend(stack: Stack, index: int, guessed: np.ndarray) -> Stack:
    """Correct the poses on the (frames,) mask, which were only guessed from the frames round them."""
    tracker = Tracker(stack, index)
    tracker.refine_guesses(guessed)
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
    floor = np.percentile(verdicts[resting, MISFIT], 20) if resting.any() else 0
    loose = ~(resting & (verdicts[:, MISFIT] < 1.3 * floor + 0.004)) & ~(fixed & (frames == layer.key))
    frames = frames[loose]
    poses[frames] = refine(stack, index, frames, poses[frames], precision, rest)
    if not index:
        poses[:, OPACITY] = 1
    elif not layer.art.opaque and fixed:
        verdicts = soft_verdicts(stack, index, frames, poses[frames])
        hidden = (verdicts[:, VISIBLE] < 0.05) & (poses[frames] == rest).all(1)
        idle = (verdicts[:, HIT] < 0.1) | ~plausible(poses[frames], verdicts)
        poses[frames[idle & ~hidden & ~np.isin(frames, layer.pins)], OPACITY] = 0
    return stack.put(index, layer.with_poses(poses))


def hold_while_hidden(stack: Stack, index: int) -> Stack:
    """A sprite that another has covered is still there, as it was when last well seen."""
    layer, quick = stack.layers[index], Precision(probes=200)
    shown = np.flatnonzero(layer.present)
    visible = judge(stack, index, shown, layer.poses[shown], quick)[1][:, VISIBLE]
    clear = shown[visible > 0.3 * visible.max(initial=0)]
    frames = np.setdiff1d(np.arange(len(layer.poses)), clear)
    if not len(clear) or not len(frames):
        return stack
    nearest = nearest_of(clear, frames)
    held = layer.poses[nearest]
    hidden = judge(stack, index, frames, held, quick)[1][:, VISIBLE] < 0.04
    hidden &= on_frame(layer, stack.footage.size)[nearest] > 0.9
    gone = np.zeros(len(layer.poses), int)
    gone[frames] = ~hidden & ~layer.present[frames]
    unbroken = np.cumsum(gone)[frames] == np.cumsum(gone)[nearest]
    poses = layer.poses.copy()
    poses[frames[hidden & unbroken]] = held[hidden & unbroken]
    return stack.put(index, layer.with_poses(poses))
