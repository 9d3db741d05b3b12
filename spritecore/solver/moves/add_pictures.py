"""What changes and is no rigid sprite, such as a film in a frame, is kept as a sequence of pictures."""

import numpy as np

from spritecore.solver.appearance.picture_sequence import paint_looks
from spritecore.solver.imaging.masks import dilate, erode, extent, pieces, totals, within
from spritecore.solver.moves.add_discovered import SHORTEST
from spritecore.solver.proposals.from_residual import UNCOVERED, Leads, gap, loose_areas
from spritecore.solver.state.frames import to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art

MOST_LEFTOVERS = 4
"""The most such sprites. The last takes all the regions that are left."""
SMALLEST, SMALLEST_ON_SPRITES = 0.002, 0.015
"""The share of the frame that a leftover needs. On top of known sprites, only something large is not their error."""
SHOWING = 0.05
"""A leftover is there on each frame with this share of its largest area unexplained."""


def keep_leftovers(stack: Stack) -> Stack:
    """Give whatever clearly changes, and is no sprite's, a flexible sprite of its own, so that it does not vanish."""
    footage = stack.footage
    leads = Leads(stack)
    bold = np.stack([dilate(erode(errors > 0, 1), 1) for errors in leads.errors])
    for mask, frame in zip(bold, leads.frames, strict=True):
        if 0 < mask.mean() < SMALLEST_ON_SPRITES:
            mask &= stack.uncovered(frame) > UNCOVERED
    labels, count = pieces(dilate(np.max(bold, 0), gap(footage.size)))
    areas = np.stack([totals(labels, count, mask) for mask in bold])[:, 1:]
    lasting = np.flatnonzero((areas > SMALLEST * labels.size).sum(0) >= SHORTEST)
    lasting = lasting[np.argsort(-areas[:, lasting].sum(0), kind="stable")]
    for group in filter(len, [*lasting[: MOST_LEFTOVERS - 1, None], lasting[MOST_LEFTOVERS - 1 :]]):
        region, area = np.isin(labels, group + 1), areas[:, group].sum(1)
        rectangle = extent(region)
        changing = loose_areas(stack, region=region) > SHOWING * area.max()
        texture = np.repeat(region[within(rectangle)][..., None], 4, 2)
        poses = np.tile(pose_at(*rectangle[:2]), (len(footage), 1))
        poses[:, OPACITY] = changing
        key = int(leads.frames[area.argmax()])
        layer = Layer(Art(to_planes(texture, footage.device), (0, 0)), poses, key)
        stack = paint_looks(stack.put(len(stack.layers), layer), len(stack.layers), changing, "free")
    return stack
