"""Parts that always move as one are one sprite: the lines of a caption, or a logo's mark and its name."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from spritecore.model import affine
from spritecore.solver.imaging.masks import length
from spritecore.solver.overlays.lift import Lifted
from spritecore.solver.overlays.overlay import OPACITY, TRUSTED, WINDOW, Cutout, Overlay

LINE_GAP, WORD_GAP = 0.8, 1.2
"""The most space between the lines of a paragraph, and between words, in heights of a line."""
SAME_SIZE = 1.45
"""Lines of one size differ in height by up to this factor, as only some have descenders."""
SAME_COLOUR = 0.12


def joined(first: Lifted, second: Lifted) -> Lifted:
    """Both as one, posed as the first."""

    def paint(overlay: Overlay, gain: int) -> Cutout | None:
        parts = [each for each in (first.paint(overlay, gain), second.paint(overlay, gain)) if each]
        return _together(*parts) if len(parts) == 2 else None

    return Lifted(replace(first.overlay, cutout=_together(first.overlay.cutout, second.overlay.cutout)), paint)


def _together(first: Cutout, second: Cutout) -> Cutout:
    """Where both have a pixel, the bolder one is kept."""
    x0, y0 = np.minimum(first.box[:2], second.box[:2]).tolist()
    x1, y1 = np.maximum(first.box[2:], second.box[2:]).tolist()
    a, b = (each.within((x0, y0, x1, y1)) for each in (first, second))
    return Cutout(np.where(a[..., 3:] >= b[..., 3:], a, b), (x0, y0))


def paragraphs(lines: list[Lifted]) -> list[Lifted]:
    groups = {index: [index] for index in range(len(lines))}
    for a, b in combinations(range(len(lines)), 2):
        first, second = lines[a].overlay, lines[b].overlay
        if groups[a] is not groups[b] and _are_set_together(first.cutout, second.cutout) and _move_alike(first, second):
            both = sorted(groups[a] + groups[b])
            groups |= dict.fromkeys(both, both)
    found = []
    for index, (leader, *others) in groups.items():
        if index == leader:
            found.append(lines[leader])
            for other in others:
                found[-1] = joined(found[-1], lines[other])
    return found


def _are_set_together(first: Cutout, second: Cutout) -> bool:
    a, b = np.reshape(first.body, (2, 2)), np.reshape(second.body, (2, 2))
    across, down = np.maximum(a[0], b[0]) - np.minimum(a[1], b[1])
    short, tall = sorted([a[1, 1] - a[0, 1], b[1, 1] - b[0, 1]])
    if down < -short / 2:
        return bool(across < WORD_GAP * tall)
    alike = length(TRUSTED @ (first.ink - second.ink)) < SAME_COLOUR
    return bool(across < 0 and down < LINE_GAP * tall and tall < SAME_SIZE * short and alike)


def _move_alike(first: Overlay, second: Overlay) -> bool:
    corners, cut = affine.corners(second.cutout.body), 0
    for frame in first.poses.keys() | second.poses.keys():
        a, b = (each.poses[frame][OPACITY] if frame in each.poses else 0 for each in (first, second))
        if abs(a - b) > 0.2:
            return False
        if min(a, b) > 0.2:
            apart = np.abs(affine.apply(first.matrix(frame) - second.matrix(frame), corners)).max()
            if apart > 1.5:
                return False
            cut += not np.allclose(first.poses[frame][WINDOW], second.poses[frame][WINDOW], atol=4)
    return cut <= 2
