"""The Discover step's guesses: where on the frames something is still unexplained, as boxes worth trying."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import cv2
import numpy as np
import torch
from torch.nn import functional

from spritecore.device import batches
from spritecore.solver.imaging.masks import (
    commonest,
    dilate,
    erode,
    extent,
    largest_channel,
    length,
    pieces,
    rim,
    slope,
    totals,
    touching,
)
from spritecore.solver.proposals.from_box import Hint
from spritecore.solver.state.frames import Footage, spread_out
from spritecore.solver.state.stack import Stack, squared

SAMPLED_FRAMES = 26
"""Leads are looked for on about this many: half spread over the distinct frames, and half over the clip's time."""
HELD_FRAMES = 50
"""When every frame is measured, only as many cells as this many frames have pixels are held at once."""
GAP = 0.014
"""Pieces closer than twice this share of the frame's longer side are tried together, as the letters of a word."""
SMALLEST, FEWEST_PIXELS = 4e-4, 12
"""The share of the frame, and the area, below either of which something is dust."""
BACKGROUND_SLACK = 0.35
"""The share of its own edges by which a moving background may be off. A still one gets less, by its noise."""
SPRITE_SLACK, SOFT_SPRITE_SLACK = 0.75, 0.4
"""The same for a sprite, on sharp pixels and on soft ones."""
MOVING_SLACK, STILL_SLACK = 0.3, 0.03
"""The share of its local contrast by which a steady pixel may change, over a moving and over a still background."""
UNCOVERED = 0.9
"""With more than this share of the background showing, a pixel has no sprite on it."""
CUT_OFF = 0.75
"""What a lead that touches the frame's border is worth, beside a whole one."""
RESTING = 0.7
"""A lead rests if this share of its outline is steady."""
SAME_LEVELS, SAME_SHARE = 30, 0.7
"""Another frame shows the same lead if this share of its pixels are within this many levels, of 255."""
SAME_INK, PLAIN = 0.2, 0.1
"""The colour distance within which two pieces are of one ink, and within which pixels are of one colour."""
SMALLEST_PART, LARGEST_PART = 0.15, 0.85
"""The shares of a lead between which a part of it is worth trying alone."""


@dataclass(frozen=True)
class Lead:
    frame: int
    mask: np.ndarray
    """(height, width) the unexplained pixels."""
    rests: bool
    region: np.ndarray
    """Those, and all the others that are close to them."""

    @property
    def hint(self) -> Hint:
        return Hint(self.frame, extent(self.mask))


def gap(size: tuple[int, int]) -> int:
    return max(round(GAP * max(size)), 2)


def loose(stack: Stack, frames: np.ndarray, step: int = 1) -> np.ndarray:
    """(n, rows, columns) how far, 0..1, each cell is from the layers, if further than noise and resampling explain."""
    footage = stack.footage
    width, height = footage.size_at(step)
    result = np.empty((len(frames), height, width), np.float32)
    floor, sprite_floor = 3 * footage.noise + 0.012, 0.02
    on_background = np.float32(BACKGROUND_SLACK if stack.layers[0].moves else min(15 * footage.noise, BACKGROUND_SLACK))
    for batch in batches(len(frames), width * height, footage.device):
        around = stack.whole(len(stack.layers), frames[batch], step)
        planes = torch.cat([around.behind, squared(around.residual).sqrt_()[:, None], around.clear], 1)
        # The frames are laid one above the other, so that each filter runs once. Two spare rows keep them apart.
        planes = functional.pad(planes.unflatten(2, (height, width)), (0, 0, 2, 2), "replicate")
        *channels, errors, clear = planes.transpose(0, 1).reshape(5, -1, width).cpu().numpy()
        edges = reduce(np.maximum, map(slope, channels))
        on_sprites = sprite_floor + (SPRITE_SLACK * dilate(edges, 1) if step == 1 else SOFT_SPRITE_SLACK * edges)
        tolerance = floor + np.where(dilate(clear < UNCOVERED, 2 // step), on_sprites, on_background * edges)
        errors, tolerance = (rows.reshape(-1, height + 4, width)[:, 2:-2] for rows in (errors, tolerance))
        if stack.layers[0].art.doubt is not None and step == 1:
            tolerance += np.stack([stack.doubt(frame) for frame in frames[batch]])
        result[batch] = errors * (errors > tolerance)
    return result


def loose_areas(stack: Stack, step: int = 1, region: np.ndarray | bool = True) -> np.ndarray:
    """(frames,) how many pixels are unexplained on every frame, within a (rows, columns) mask of cells."""
    every = np.arange(len(stack.footage))
    parts = np.array_split(every, len(every) // (HELD_FRAMES * step**2) + 1)
    return np.concatenate([((loose(stack, part, step) > 0) & region).sum((1, 2)) for part in parts]) * step**2


class Leads:
    """Hands out the clearest unexplained thing, each time with the layers so far, and never the same one twice."""

    def __init__(self, stack: Stack) -> None:
        footage = stack.footage
        durations = footage.durations
        by_time = np.searchsorted(np.cumsum(durations), spread_out(int(durations.sum()), SAMPLED_FRAMES // 2), "right")
        self.frames = np.union1d(spread_out(len(footage), SAMPLED_FRAMES // 2 + 1), by_time)
        self.update(stack)
        self.tried = np.zeros(self.errors.shape, bool)

    @cached_property
    def steady(self) -> np.ndarray:
        return np.stack([_steady(self.stack, frame) for frame in self.frames])

    def update(self, stack: Stack) -> None:
        self.stack, self.errors = stack, loose(stack, self.frames)

    @property
    def restless(self) -> float:
        """How much of the frame, most of the time, is both unexplained and changing."""
        shares = [
            dilate((errors > 0) & ~steady, 2).mean() for errors, steady in zip(self.errors, self.steady, strict=True)
        ]
        return float(np.median(np.repeat(shares, self.stack.footage.durations[self.frames])))

    def best(self) -> Lead | None:
        footage = self.stack.footage
        border = rim(footage.size, 1)
        top, found = 0.0, None
        for row, (errors, steady) in enumerate(zip(self.errors, self.steady, strict=True)):
            bold = errors > 6 * footage.noise + 0.04
            mask = touching(errors > 0, bold) & ~self.tried[row]
            least = max(SMALLEST * mask.size, FEWEST_PIXELS)
            if mask.sum() < least:
                continue
            labels, count = pieces(dilate(mask, gap(footage.size)))
            labels = labels[mask]
            areas, weights = totals(labels, count), totals(labels, count, np.sqrt(errors[mask]))
            outline = ~erode(mask, 1)[mask]
            resting = totals(labels, count, outline & steady[mask]) / (totals(labels, count, outline) + 1e-6)
            whole = np.where(totals(labels, count, border[mask]) > 0, CUT_OFF, 1)
            # What rests comes well before what moves, however bold that is.
            scores = (areas >= least) * weights * whole * (0.03 + resting**3)
            if scores.max() > top:
                label = scores.argmax()
                mask[mask] = labels == label
                top, found = scores[label], (row, mask)
        if found is None:
            return None
        row, mask = found
        frame = int(self.frames[row])
        one = _one_thing(self.errors[row] > 0, mask, footage.image(frame), self.errors[row]) & ~self.tried[row]
        outline = one & ~erode(one, 1)  # which a lead that fills the frame does not have
        return Lead(frame, one, bool(self.steady[row][outline].sum() > RESTING * outline.sum()), mask)

    def retire(self, lead: Lead) -> None:
        """Rule a lead out on its own frame, and on every other that shows the same there."""
        frames = self.stack.footage.frames
        near, own = dilate(lead.mask, 1), frames[lead.frame][lead.mask].astype(np.int16)
        for frame, tried in zip(self.frames, self.tried, strict=True):
            if (largest_channel(np.abs(frames[frame][lead.mask] - own)) < SAME_LEVELS).mean() > SAME_SHARE:
                tried |= near


def _steady(stack: Stack, frame: int) -> np.ndarray:
    """(height, width) the pixels that are the same just before this frame, or just after it."""
    footage = stack.footage
    if footage.durations[frame] > 2:
        return np.ones(footage.size[::-1], bool)
    image = footage.image(frame)
    slack = 2 * footage.noise + (MOVING_SLACK if stack.layers[0].moves else STILL_SLACK) * slope(image)
    others = [other for other in (frame - 2, frame + 2) if 0 <= other < len(footage)] or [frame]
    return np.any([length(footage.image(other) - image) < slack for other in others], 0)


def _one_thing(mask: np.ndarray, seeds: np.ndarray, image: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The heaviest seeded piece of a mask, with the pieces that belong to it by their looks: a line of text, say."""
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    left, top, width, height, areas = boxes.T
    boldness = errors[mask] ** 3
    sums = np.stack([totals(labels[mask], count, channel * boldness) for channel in image[mask].T], 1)
    colours = sums / (totals(labels[mask], count, boldness)[:, None] + 1e-12)
    member = np.arange(count) == totals(labels[seeds], count, np.sqrt(errors[seeds])).argmax()
    colour, tall = colours[member][0], height[member][0]
    alike = (length(colours - colour) < SAME_INK) & (height < 3 * tall)
    is_piece = np.arange(count) > 0
    while True:
        x0, y0 = left[member].min(), top[member].min()
        x1, y1 = (left + width)[member].max(), (top + height)[member].max()
        line = y1 - y0
        across, down = np.maximum(left - x1, x0 - left - width), np.maximum(top - y1, y0 - top - height)
        # A word of the same ink may be a space away. A letter of another has to be level with the line, and adjoin it.
        on_line = down < -0.4 * np.minimum(height, line)
        widest_space = 0.8 * min(line, 0.15 * max(mask.shape)) + 2
        words = alike & on_line & (across < widest_space)
        level = np.abs(top - y0) + np.abs(top + height - y1) < 0.3 * line
        letters = level & (width < 1.5 * height) & (across < 0.25 * line + 1)
        crumbs = (areas < 0.05 * areas[member].sum()) & (np.maximum(across, down) < 2) & (alike | (across < -width))
        grown = member | (words | letters | crumbs) & is_piece
        if (grown == member).all():
            return member[labels]
        member = grown


def parts_of(lead: Lead, footage: Footage) -> list[Lead]:
    """Ways to take one thing out of several that touch: its thickest part, or its commonest colour."""
    mask = lead.mask
    # A mask that fills the frame has no outside, and is infinitely deep.
    depth = min(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_C, 3).max(), max(mask.shape))
    radius = max(int(0.5 * depth), 2)
    labels, count = pieces(erode(mask, radius))
    thick = dilate((labels > 0) & (labels == totals(labels, count, labels > 0).argmax()), radius + 1)
    parts = thick, _plain(lead, footage)
    return [replace(lead, mask=mask & part) for part in parts if SMALLEST_PART < part[mask].mean() < LARGEST_PART]


def single_ink(lead: Lead, footage: Footage) -> Lead:
    """Of lines of text that touch, the one in the commonest colour."""
    part = lead.mask & _plain(lead, footage)
    rest = erode(lead.mask & ~dilate(part, 1), 1)
    height, whole = (np.ptp(np.flatnonzero(mask.any(1))) if mask.any() else 0 for mask in (part, lead.mask))
    is_strokes = erode(lead.mask, 3).sum() < 0.02 * lead.mask.sum()
    is_one_line = 0.3 * whole < height < 0.75 * whole
    return replace(lead, mask=part) if is_strokes and is_one_line and rest.any() else lead


def _plain(lead: Lead, footage: Footage) -> np.ndarray:
    image = footage.image(lead.frame)
    if not lead.mask.any():
        return lead.mask
    plain = lead.mask & (length(image - commonest(image[lead.mask])) < PLAIN + 2 * footage.noise)
    return dilate(_one_thing(plain, plain, image, plain.astype(np.float32)), 1) if plain.any() else plain
