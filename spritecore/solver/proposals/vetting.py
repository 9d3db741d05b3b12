"""The Discover step's judgements: whether a lead is anything new, and how well the clip bears out what it gave."""

from dataclasses import replace

import numpy as np

from spritecore.solver.background.still_plate import imprint
from spritecore.solver.imaging.masks import dilate, erode, length, likeness, slope
from spritecore.solver.proposals.from_residual import UNCOVERED, Lead, gap
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import HIT, Precision, judge

SLIVER_AREA, SLIVER_WIDTH = 8, 2
"""A lead is a sliver with fewer pixels than this, or if it touches a sprite and is no wider than this."""
OWN_COLOUR, NEARLY_DRAWN = 0.05, 0.12
"""A pixel by a sprite is that sprite's error within this distance of one of its colours, or this of what is drawn."""
EXCUSED = 0.7
"""A lead is nothing new if this share of its pixels can be put down to what is known."""
PLATE_EDGE, PLATE_OUTLINE = 0.6, 0.4
"""The plate has a lead's outline if it has this share of the frame's contrast, along this share of it."""
AT_REST, MOSTLY = 0.2, 0.8
"""A find never leaves if every channel is within this of its key pose, for this share of the clip."""
MATCHING, MATCHED_HIT = Precision(step=2, probes=300), 0.75
"""How a find is compared with its frames, and the hit above which it matches one."""
MATCHED_SHARE = 0.75
"""A track is poor if it matches less than this share of its frames."""
LEFT_BEHIND = 0.2
"""It is also poor if, where it begins or ends, the penalty jumps by this share of the sprite's mass."""


def is_misfit(stack: Stack, lead: Lead) -> bool:
    """Whether the lead is only a known sprite's error: a sliver, bare background, or its own colours out of place."""
    footage = stack.footage
    if lead.mask.sum() < SLIVER_AREA:
        return True
    image, plate, clear = footage.image(lead.frame), stack.plate(lead.frame), stack.uncovered(lead.frame)
    bare = length(image - plate) < 3 * footage.noise + 0.03
    on_edge, solid = dilate(slope(clear) > 0.3, 1), clear < 0.2
    excused = bare | on_edge
    near = dilate(lead.mask, 3 * gap(footage.size)) & solid
    touched = lead.mask & dilate(clear < UNCOVERED, 2)
    drawn = stack.backdrop(lead.frame)
    excused[touched] |= likeness(image[touched], drawn[near]) < OWN_COLOUR
    excused[touched] |= length(image - drawn)[touched] < NEARLY_DRAWN
    x0, y0, x1, y1 = lead.hint.box
    return bool(excused[lead.mask].mean() > EXCUSED or (min(x1 - x0, y1 - y0) <= SLIVER_WIDTH and touched.any()))


def in_plate(stack: Stack, lead: Lead) -> bool:
    """Whether the background has the lead's outline: it shows a sprite that has moved a little, and never left."""
    outline = lead.mask & ~erode(lead.mask, 1)
    plate, frame = (slope(image)[outline] for image in (stack.plate(lead.frame), stack.footage.image(lead.frame)))
    is_thin = not erode(lead.mask, 4).any()
    return bool(np.sum(plate > PLATE_EDGE * frame) > PLATE_OUTLINE * outline.sum()) and is_thin


def is_backdrop(stack: Stack, index: int) -> bool:
    """Whether a find is the true background, hiding something that got into the plate."""
    layer, durations = stack.layers[index], stack.footage.durations
    resting = np.abs(layer.poses - layer.poses[layer.key]).max(1) < AT_REST
    never_leaves = bool(durations[resting].sum() > MOSTLY * durations.sum())
    return layer.looks is None and never_leaves and imprint(stack.layers[0], layer)


def matched_frames(stack: Stack, index: int) -> np.ndarray:
    """(frames,) where a sprite explains nearly all that it should, of what the layers behind it leave."""
    layer = stack.layers[index]
    frames, matched = np.flatnonzero(layer.present), np.zeros(len(layer.poses), bool)
    behind = replace(stack, layers=stack.layers[: index + 1])
    matched[frames] = judge(behind, index, frames, layer.poses[frames], MATCHING)[1][:, HIT] > MATCHED_HIT
    return matched | layer.changing


def support(stack: Stack, index: int) -> float:
    """Frames matched. Those that need a look of their own count half, because looks can explain anything."""
    return float(matched_frames(stack, index).sum() - 0.5 * stack.layers[index].changing.sum())


def is_poor(stack: Stack, index: int) -> bool:
    """Whether a track is often loose, or ends abruptly with much unexplained where the sprite has just been."""
    layer = stack.layers[index]
    if layer.looks or matched_frames(stack, index).sum() < MATCHED_SHARE * layer.present.sum():
        return True
    changes = np.flatnonzero(np.diff(layer.present))
    there, gone = changes + layer.present[changes + 1], changes + layer.present[changes]
    if not len(changes):
        return False
    stack = replace(stack, layers=stack.layers[: index + 1])
    before, after = (stack.cost(frames, layer.reach[there]) for frames in (there, gone))
    return bool((after - before).max() > LEFT_BEHIND * layer.art.mass)
