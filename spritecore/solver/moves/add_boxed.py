"""The Cut out and Track steps for boxed sprites: cut out and track one after another, the clearest first."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from spritecore.solver.appearance.picture_sequence import make_flexible
from spritecore.solver.appearance.trim import carve
from spritecore.solver.imaging.masks import area, erode, slope, within
from spritecore.solver.proposals.from_box import Hint, cut_out, unexplained
from spritecore.solver.proposals.from_one_frame import lift
from spritecore.solver.proposals.nested_boxes import claimed, clear_plate, without_nested
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.state.frames import to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.follow import follow, polish
from spritecore.solver.tracking.gauss_newton import Precision
from spritecore.solver.tracking.path import Tracker
from spritecore.solver.tracking.rest_pose import rebase

MOVES = 0.45
"""A box that unexplained pixels span by more than this holds a sprite that the plate is free of."""
SAME_PLACE = 0.75
"""Two rectangles are round the same thing if they share this much of the larger."""
SIDE_BY_SIDE = 3
"""Frames on which look-alikes must both be seen to count as two."""
BRIGHTEST = 4.0
"""A sprite may prove this many times more opaque than on the frame where it was boxed."""
LEAST_SECOND = 0.01
"""A box round a known sprite holds a second one if this share of it is still unexplained."""
PLATE_DISTANCE, PLATE_EDGES = 0.1, 0.3
"""A boxed thing is in the plate if that has more than this share of its edges, in colours this close."""


def extract(stack: Stack, hints: Sequence[Hint], segmenter: Segmenter, report: Callable[[float], None]) -> Stack:
    pending = sorted(hints, key=lambda hint: -area(hint.box))
    stack = clear_plate(stack, hints)
    while pending:
        report(1 - len(pending) / len(hints))
        cuts = (unexplained(stack, hint, pending) for hint in pending)
        cut = next((cut for cut in cuts if cut.span > MOVES), None)
        if cut is None:
            hint = pending.pop(0)
            stack = add_still(stack, hint, pending, segmenter)
        else:
            pending.remove(cut.hint)
            layer = cut_out(stack, cut)
            texture = to_planes(without_nested(layer.art.image, cut.hint, pending, stack), stack.footage.device)
            stack = add(stack, layer.with_art(replace(layer.art, texture=texture)), cut.hint, pending)
        for hint in list(pending):
            if holder := _holder(stack, hint, pending):
                pending.remove(hint)
                stack = _add_twin(stack, holder, hint, pending)
    return stack


def _fills(layer: Layer, hint: Hint) -> bool:
    """Whether a box is drawn round this sprite."""
    reach = layer.reach[hint.frame]
    shared = (np.minimum(reach[2:], hint.box[2:]) - np.maximum(reach[:2], hint.box[:2])).clip(min=0).prod()
    return bool(layer.present[hint.frame] and shared > SAME_PLACE * max(area(hint.box), (reach[2:] - reach[:2]).prod()))


def _holder(stack: Stack, hint: Hint, rivals: Sequence[Hint]) -> int | None:
    """The sprite, given by another box, that is all that this box holds."""
    for index in stack.sprites:
        layer = stack.layers[index]
        if _fills(layer, hint):
            own = unexplained(stack, hint, ()).mask & ~claimed(hint, rivals, stack.footage.size)
            left = erode(own, 1).sum() + 0.2 * own.sum()  # A thin rim counts for little.
            return index if left < LEAST_SECOND * area(hint.box) else None
    return None


def _add_twin(stack: Stack, holder: int, hint: Hint, rivals: Sequence[Hint]) -> Stack:
    """A track may have strayed to a look-alike. If so, the two are seen side by side once it lets go of this box."""
    layer = stack.layers[holder]
    if layer.looks is not None or hint.frame in (layer.key, *layer.pins):
        return stack
    poses = layer.poses.copy()
    poses[(np.arange(len(poses)) - hint.frame) * (layer.key - hint.frame) <= 0, OPACITY] = 0
    freed = stack.put(holder, layer.with_poses(poses))
    trial = add(freed, cut_out(freed, unexplained(freed, hint, rivals)), hint)
    if trial is freed:
        return stack
    trial = follow(trial, holder, layer.present)
    first, twin = trial.layers[holder], trial.layers[-1]
    beside = twin.present & first.present & ~first.meets(np.arange(len(poses)), twin.reach, -2)
    return trial if stack.footage.durations[beside].sum() >= SIDE_BY_SIDE else stack


def add(stack: Stack, layer: Layer, hint: Hint, rivals: Sequence[Hint] = ()) -> Stack:
    """Track a new sprite in front of the others."""
    index = len(stack.layers)
    if not layer.art.mass:
        return stack
    stack = _pin(stack.put(index, layer), index, hint)
    stack = follow(stack, index, np.ones(len(stack.footage), bool), BRIGHTEST)
    flexible = make_flexible(stack, index).layers[index]
    # A box of its own round one of the looks says that the look is another sprite.
    if not any(flexible.changing[rival.frame] and _fills(flexible, rival) for rival in rivals):
        stack = stack.put(index, flexible)
    return rebase(stack if stack.layers[index].looks else carve(stack, index), index)


def add_still(stack: Stack, hint: Hint, rivals: Sequence[Hint], segmenter: Segmenter) -> Stack:
    """Add a sprite that the layers so far already show, because it never leaves or it lies on another."""
    bare = stack.plate(hint.frame)
    image = stack.footage.image(hint.frame)
    region = within(hint.box)
    edges = slope(image)[region]
    shared = np.minimum(edges, slope(bare)[region])[np.abs(image - bare)[region].max(-1) < PLATE_DISTANCE]
    in_plate = shared.sum() > PLATE_EDGES * edges.sum()
    lifted = lift(stack, hint, bare if in_plate else image, rivals, segmenter)
    if lifted is None:
        return stack
    stack, layer = lifted
    index = len(stack.layers)
    if not in_plate:
        return add(stack, layer, hint)
    poses = layer.poses.copy()
    poses[:, OPACITY] = 1
    stack = _pin(stack.put(index, layer.with_poses(poses)).moved(index, 1), 1, hint)
    return follow(polish(stack, 1, Precision()), 1, np.ones(len(stack.footage), bool))


def _pin(stack: Stack, index: int, hint: Hint) -> Stack:
    """Place a sprite on the frames of its further boxes, so that tracking starts from all of them."""
    if not hint.others:
        return stack
    tracker = Tracker(stack, index, BRIGHTEST)
    pins = tuple(
        other.frame for other in hint.others if other.frame != hint.frame and tracker.place(other.frame, other.box)
    )
    return stack.put(index, replace(tracker.result(), pins=pins))
