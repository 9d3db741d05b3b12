"""Explain a shot at the working size: cut out and track one sprite after another, then let them settle together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spritecore.stages.align import Precision
from spritecore.stages.carve import carve
from spritecore.stages.cutout import MARGIN, Hint, cut_out, unexplained
from spritecore.stages.footage import Footage, to_planes
from spritecore.stages.layer import OPACITY, Art, Layer, pose_at
from spritecore.stages.masks import area, slope, within
from spritecore.stages.plate import find_plate, spread_out
from spritecore.stages.rebase import rebase
from spritecore.stages.stack import Stack
from spritecore.stages.still import Segmenter, lift
from spritecore.stages.texture import solve_background, solve_sprite
from spritecore.stages.track import follow, polish

MOVES = 0.45
"""A box that unexplained pixels span by more than this holds a sprite that the plate is free of."""
BRIGHTEST = 4.0
"""A sprite may prove this many times more opaque than on the frame where it was boxed."""


def start(footage: Footage) -> Stack:
    plate = find_plate(footage.frames[spread_out(len(footage))], footage.noise)
    centre = footage.size[0] / 2, footage.size[1] / 2
    art = Art(to_planes(np.dstack([plate, np.ones(plate.shape[:2])]), footage.device), centre, opaque=True)
    return Stack(footage, (Layer(art, np.tile(pose_at(*centre), (len(footage), 1))),))


def open_frames(stack: Stack) -> np.ndarray:
    """(frames,) whether anything on a frame is unexplained."""
    errors = stack.errors(np.arange(len(stack.footage)), 2)
    return (errors > 3 * stack.footage.noise + 0.02).sum((1, 2)) > 1


def add(stack: Stack, layer: Layer) -> Stack:
    """Track a new sprite in front of the others."""
    index = len(stack.layers)
    stack = follow(stack.put(index, layer), index, np.ones(len(stack.footage), bool), BRIGHTEST)
    stack = rebase(carve(stack, index), index)
    return stack


def extract(stack: Stack, hints: Sequence[Hint], segmenter: Segmenter) -> Stack:
    pending = sorted(hints, key=lambda hint: -area(hint.box))
    while pending:
        cuts = (unexplained(stack, hint, pending) for hint in pending)
        cut = next((cut for cut in cuts if cut.span > MOVES), None)
        if cut is not None:
            pending.remove(cut.hint)
            stack = add(stack, cut_out(stack.footage, cut))
            continue
        hint = pending.pop(0)
        stack = add_still(stack, hint, pending, segmenter)
    return stack


def add_still(stack: Stack, hint: Hint, rivals: Sequence[Hint], segmenter: Segmenter) -> Stack:
    bare = replace(stack, layers=stack.layers[:1]).backdrop(hint.frame)
    image = stack.footage.image(hint.frame)
    region = within(hint.box)
    edges = slope(image)[region]
    in_plate = (
        np.minimum(edges, slope(bare)[region])[np.abs(image - bare)[region].max(-1) < 0.1].sum() > 0.3 * edges.sum()
    )
    lifted = lift(stack, hint, bare if in_plate else image, rivals, segmenter)
    if lifted is None:
        return stack
    stack, layer = lifted
    index = len(stack.layers)
    if not in_plate:
        return add(stack, layer)
    poses = layer.poses.copy()
    poses[:, OPACITY] = 1
    stack = stack.put(index, layer.with_poses(poses)).moved(index, 1)
    return follow(polish(stack, 1, Precision()), 1, np.ones(len(stack.footage), bool))


def repaint(stack: Stack, views: int, outlier: float = 0.2) -> Stack:
    stack = solve_background(stack, views)
    for index in stack.sprites:
        layer = stack.layers[index]
        margin = MARGIN + int(0.1 * layer.art.radius)
        stack = solve_sprite(stack.put(index, layer.with_art(layer.art.trimmed(margin))), index, views, outlier)
    return stack


def retrack(stack: Stack, search: bool) -> Stack:
    for index in stack.sprites:
        stack = polish(stack, index, Precision(probes=900, iterations=4))
    if search:
        frames = open_frames(stack)
        for index in stack.sprites:
            stack = follow(stack, index, frames, anywhere=True)
    return stack
