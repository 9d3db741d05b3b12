"""The Cut out step: a first texture for a boxed sprite, from what the layers so far leave unexplained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spritecore.model.boxes import Box
from spritecore.solver.appearance.matte import guess_matte, paint
from spritecore.solver.appearance.over_backdrop import Sighting
from spritecore.solver.imaging.masks import (
    Rectangle,
    area,
    dilate,
    extent,
    filled,
    length,
    pieces,
    slope,
    totals,
    within,
)
from spritecore.solver.state.frames import Footage, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import BOLD, Art
from spritecore.solver.timeline.scan import Scan

SLACK = 0.15
"""A box may miss its sprite by this share of its size."""
MARGIN = 3
"""Empty texels kept round a texture, into which it can grow."""
LARGE_BOX = 0.7
"""Of one sprite's boxes, those with more than this share of the greatest area are large enough to lead."""
LEAST_OWN, LEAST_FOUND = 0.2, 0.02
"""A span is measured on the uncontested part of a box if that is this share of it, and needs this share unexplained."""
MOSTLY_INSIDE, PARTLY_INSIDE = 0.6, 0.25
"""A box takes a piece whole if it holds the first share of it, and cuts it at the second share of either of them."""
BOLD_EDGE, SAME_EDGES = 0.1, 0.6
"""A box holds one thing in two shots if they have the second share in common of its edges with the first contrast."""
CONTESTED_TRUST = 0.1
"""The trust in texels that another box may claim, or that lie outside the sprite's own."""


@dataclass(frozen=True)
class Hint:
    """A box, in the frames and pixels of the footage."""

    frame: int
    box: Rectangle
    number: int | None = None
    """Which of the user's sprites it marks; None if it was discovered."""
    others: tuple["Hint", ...] = ()
    """Further boxes round the same sprite."""

    def window(self, size: tuple[int, int]) -> Rectangle:
        x0, y0, x1, y1 = self.box
        across, down = (int(SLACK * span) + MARGIN for span in (x1 - x0, y1 - y0))
        return max(x0 - across, 0), max(y0 - down, 0), min(x1 + across, size[0]), min(y1 + down, size[1])


def hints_by_shot(groups: Sequence[Sequence[Box]], scanned: Scan, shots: Sequence[np.ndarray]) -> list[list[Hint]]:
    """For each shot, given by its frames, a hint for each sprite that has a box in it. Its first large box leads."""
    hints: list[list[Hint]] = [[] for _ in shots]
    for number, boxes in enumerate(groups):
        marks: dict[int, list[Hint]] = {}
        for box in boxes:
            frame = scanned.distinct[box.frame]
            shot = int(np.argmin([np.abs(frames - frame).min() for frames in shots]))
            x0, y0, x1, y1 = (value / scanned.factor for value in box.box)
            rectangle = int(x0), int(y0), math.ceil(x1), math.ceil(y1)
            marks.setdefault(shot, []).append(Hint(int(np.abs(shots[shot] - frame).argmin()), rectangle, number))
        for shot, hint in _carried(marks, scanned, shots):
            marks[shot] = [hint]
        for shot, same in marks.items():
            leader = next(hint for hint in same if area(hint.box) > LARGE_BOX * max(area(other.box) for other in same))
            hints[shot].append(replace(leader, others=tuple(hint for hint in same if hint is not leader)))
    return hints


def _carried(marks: dict[int, list[Hint]], scanned: Scan, shots: Sequence[np.ndarray]) -> list[tuple[int, Hint]]:
    """Hints for the shots on either side in which the boxed thing stays in its place, as a logo does across a cut."""
    home, (hint, *_) = next(iter(marks.items()))

    def edges(frame: int) -> np.ndarray:
        grey = scanned.footage.image(frame)[within(hint.box)].mean(2)
        steps = np.r_[np.diff(grey, axis=0).ravel(), np.diff(grey, axis=1).ravel()]
        return np.sign(steps) * (np.abs(steps) > BOLD_EDGE)

    own, found = edges(shots[home][hint.frame]), []
    for others, end in ((range(home + 1, len(shots)), 0), (range(home - 1, -1, -1), -1)):
        for shot in others:
            if shot in marks or own @ edges(shots[shot][end]) <= SAME_EDGES * (own @ own):
                break
            found.append((shot, replace(hint, frame=end % len(shots[shot]))))
    return found


@dataclass(frozen=True)
class Cut:
    hint: Hint
    backdrop: np.ndarray
    mask: np.ndarray
    """(height, width) the unexplained pixels that may be the sprite's."""
    contested: np.ndarray
    """(height, width) pixels that another box may claim."""

    @property
    def span(self) -> float:
        """0..1: how far the unexplained pixels reach across the box. It is low if the sprite is in the backdrop."""
        box = filled(self.hint.box, self.mask.shape[::-1])
        own = box & ~self.contested
        if own.sum() < LEAST_OWN * box.sum():
            own = box
        found = self.mask & own
        return area(extent(found)) / area(extent(own)) if found.sum() > LEAST_FOUND * own.sum() else 0.0


def belonging(mask: np.ndarray, hint: Hint) -> np.ndarray:
    """What a box means of a mask: pieces that lie mostly in it, and the boxed part of those it cuts through."""
    size = mask.shape[::-1]
    box = filled(hint.box, size)
    labels, count = pieces(mask)
    inside = totals(labels, count, box)
    share = inside / np.maximum(totals(labels, count), 1)
    whole, part = share > MOSTLY_INSIDE, (share > PARTLY_INSIDE) | (inside > PARTLY_INSIDE * inside[1:].sum())
    return mask & ((whole[labels] & filled(hint.window(size), size)) | (part[labels] & box))


def unexplained(stack: Stack, hint: Hint, rivals: Sequence[Hint]) -> Cut:
    footage = stack.footage
    image, backdrop = footage.image(hint.frame), stack.backdrop(hint.frame)
    tolerance = 3 * footage.noise + 0.006 + 0.2 * slope(backdrop) + stack.doubt(hint.frame)
    mask = length(image - backdrop) > tolerance
    contested = np.zeros_like(mask)
    for rival in rivals:
        if area(rival.box) and rival is not hint:
            region = within(rival.box)
            same = length(image[region] - footage.image(rival.frame)[region]) < 3 * footage.noise + 0.03
            contested[region] |= same
    return Cut(hint, backdrop, belonging(mask, hint), contested)


def cut_out(stack: Stack, cut: Cut) -> Layer:
    footage = stack.footage
    region = within(cut.hint.window(footage.size))
    behind = cut.backdrop[region]
    look = np.where(dilate(cut.mask, 1)[region][..., None], footage.image(cut.hint.frame)[region], behind)
    sighting = Sighting(look, behind, 2 * footage.noise + stack.doubt(cut.hint.frame)[region], footage.noise)
    doubtful = cut.contested | ~dilate(filled(cut.hint.box, footage.size), 1)
    trust = np.where(doubtful, CONTESTED_TRUST, 1)[region].astype(np.float32)
    return new_layer(footage, cut.hint, paint(sighting, *guess_matte(sighting)), trust)


def new_layer(footage: Footage, hint: Hint, texture: np.ndarray, trust: np.ndarray | None = None) -> Layer:
    """A layer that shows a texture of the hint's window on the hint's frame, and nothing on any other."""
    left, top, _, _ = hint.window(footage.size)
    x0, y0, x1, y1 = extent(texture[..., 3] > BOLD * texture[..., 3].max())
    anchor = (x0 + x1) / 2, (y0 + y1) / 2
    poses = np.tile(pose_at(left + anchor[0], top + anchor[1]), (len(footage), 1))
    poses[np.arange(len(footage)) != hint.frame, OPACITY] = 0
    box = np.array(hint.box, float)
    slack = SLACK * np.tile(box[2:] - box[:2], 2) + 1
    slack[(box <= 1) | (box >= np.tile(footage.size, 2) - 1)] = max(footage.size)
    bounds = box + slack * (-1, -1, 1, 1) - np.tile(poses[0, :2], 2)
    art = Art(to_planes(texture, footage.device), anchor, trust=trust)
    return Layer(art, poses, hint.frame, hint.number, bounds=bounds)
