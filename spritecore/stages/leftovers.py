"""What changes and is no rigid sprite, such as a film in a frame, is kept as a sequence of pictures."""

import numpy as np

from spritecore.stages.art import Art
from spritecore.stages.discover import SHORTEST
from spritecore.stages.flexible import paint_looks
from spritecore.stages.footage import to_planes
from spritecore.stages.layer import Layer
from spritecore.stages.leads import Leads, gap, loose
from spritecore.stages.masks import dilate, erode, extent, pieces, totals, within
from spritecore.stages.pose import OPACITY, pose_at
from spritecore.stages.stack import Stack


def keep_leftovers(stack: Stack) -> Stack:
    """Give whatever clearly changes, and is no sprite's, a flexible sprite of its own, so that it does not vanish."""
    footage = stack.footage
    leads = Leads(stack)
    bold = np.stack([dilate(erode(errors > 0, 1), 1) for errors in leads.errors])
    # On top of known sprites, only something large is more than their error.
    for mask, frame in zip(bold, leads.frames, strict=True):
        if 0 < mask.mean() < 0.015:
            mask &= stack.uncovered(frame) > 0.9
    labels, count = pieces(dilate(np.max(bold, 0), gap(footage.size)))
    areas = np.stack([totals(labels, count, mask) for mask in bold])[:, 1:]
    for label in np.flatnonzero((areas > 0.002 * labels.size).sum(0) >= SHORTEST)[:4]:
        region = labels == label + 1
        rectangle = extent(region)
        every = np.arange(len(footage))
        changing = (
            np.concatenate(
                [(loose(stack, part) * region > 0).sum((1, 2)) for part in np.array_split(every, len(every) // 50 + 1)]
            )
            > 0.05 * areas[:, label].max()
        )
        texture = np.repeat(region[within(rectangle)][..., None], 4, 2)
        poses = np.tile(pose_at(*rectangle[:2]), (len(footage), 1))
        poses[:, OPACITY] = changing
        layer = Layer(
            Art(to_planes(texture, footage.device), (0, 0)), poses, int(leads.frames[areas[:, label].argmax()])
        )
        stack = paint_looks(stack.put(len(stack.layers), layer), len(stack.layers), changing, "free")
    return stack
