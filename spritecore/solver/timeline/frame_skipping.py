"""Find the sprites on a few of the frames, and carry them to the rest: between two known poses, few need a search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spritecore.solver.appearance.picture_sequence import paint_looks
from spritecore.solver.appearance.view_selection import nearest_of
from spritecore.solver.proposals.from_box import Hint
from spritecore.solver.state.frames import Footage
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, ROTATION
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.follow import mend

FEWEST_FRAMES = 10
"""A short shot is thinned less, so that it keeps this many."""


def stride_for(footage: Footage, fps: float, rate: float | None) -> int:
    """How many of the clip's frames one frame stands for, to leave about `rate` a second."""
    return 1 if rate is None else max(min(int(fps / rate + 0.1), int(footage.durations.sum()) // FEWEST_FRAMES), 1)


def thinned(stack: Stack, hints: Sequence[Hint], stride: int) -> tuple[np.ndarray, Stack, list[Hint]]:
    """One frame in `stride` of the clip's, with those that have a box; and the stack and the hints on just those."""
    footage = stack.footage
    boxed = [each.frame for hint in hints for each in (hint, *hint.others)]
    ticks = np.searchsorted(np.cumsum(footage.durations), np.arange(0, footage.durations.sum(), stride), "right")
    kept = np.union1d(ticks, [*boxed, len(footage) - 1, stack.layers[0].key])
    owners = _nearest_rows(kept, len(footage))
    durations = np.bincount(owners, footage.durations).astype(int)

    def moved(hint: Hint) -> Hint:
        return replace(hint, frame=int(owners[hint.frame]), others=tuple(map(moved, hint.others)))

    few = replace(footage.pick(kept), durations=np.maximum(durations // stride, 1))
    return kept, Stack(few, tuple(layer.on_frames(kept) for layer in stack.layers)), [*map(moved, hints)]


def filled_in(thin: Stack, kept: np.ndarray, whole: Stack) -> Stack:
    """The sprites of a thinned stack on all the frames of the stack that it was taken from."""
    background = whole.layers[0].with_art(thin.layers[0].art)
    stack = Stack(whole.footage, (background, *(_between(layer, kept, whole.footage) for layer in thin.layers[1:])))
    skipped = ~np.isin(np.arange(len(whole.footage)), kept)
    for index in stack.sprites:
        layer = stack.layers[index]
        if layer.looks is None or layer.looks.kind != "free":
            stack = mend(stack, index, skipped)
        if layer.looks is not None:
            stack = paint_looks(stack, index, layer.changing, layer.looks.kind)
    return stack


def _nearest_rows(kept: np.ndarray, count: int) -> np.ndarray:
    """(count,) for each frame, the place in `kept` of the closest one."""
    return np.searchsorted(kept, nearest_of(kept, np.arange(count)))


def _between(layer: Layer, kept: np.ndarray, footage: Footage) -> Layer:
    every = np.arange(len(footage))
    owners = _nearest_rows(kept, len(footage))
    # Beside a frame that has a look of its own, a frame needs one too.
    for side in (np.searchsorted(kept, every), np.searchsorted(kept, every, "right") - 1):
        owners = np.where(layer.changing[side] & ~layer.changing[owners], side, owners)
    spread = layer.on_frames(owners)
    if not layer.present.any():
        return spread
    known = layer.poses[layer.present]
    known[:, ROTATION] = np.unwrap(known[:, ROTATION])
    poses = np.stack([np.interp(every, kept[layer.present], channel) for channel in known.T], 1)
    poses[:, OPACITY] *= np.interp(every, kept, layer.present) == 1
    poses[kept] = layer.poses
    poses[spread.changing] = spread.poses[spread.changing]
    return replace(spread, poses=poses, key=int(kept[layer.key]), pins=tuple(kept[list(layer.pins)].tolist()))
