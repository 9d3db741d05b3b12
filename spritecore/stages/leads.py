"""Step 7, first half: where on the frames something is still unexplained, as boxes worth trying."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import cv2
import numpy as np
import torch

from spritecore.stages.cutout import Hint
from spritecore.stages.device import batches
from spritecore.stages.footage import Footage, spread_out
from spritecore.stages.masks import (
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
from spritecore.stages.stack import Stack, squared

SAMPLED_FRAMES = 26
GAP = 0.014
"""Pieces closer than twice this share of the frame's longer side are tried together, as the letters of a word."""
SMALLEST = 4e-4
"""The share of the frame below which something is dust."""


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
    floor = 3 * footage.noise + 0.012
    on_background = np.float32(0.35 if stack.layers[0].moves else min(15 * footage.noise, 0.35))
    for batch in batches(len(frames), width * height, footage.device):
        around = stack.whole(len(stack.layers), frames[batch], step)
        planes = torch.cat([around.behind, squared(around.residual).sqrt_()[:, None], around.clear], 1)
        # The frames are laid one above the other, so that each filter runs once.
        *channels, errors, clear = planes.transpose(0, 1).reshape(5, -1, width).cpu().numpy()
        edges = reduce(np.maximum, map(slope, channels))
        on_sprites = 0.02 + 0.75 * dilate(edges, 1) if step == 1 else 0.02 + 0.4 * edges
        tolerance = floor + np.where(dilate(clear < 0.9, 2 // step), on_sprites, on_background * edges)
        if stack.layers[0].art.doubt is not None and step == 1:
            tolerance += np.concatenate([stack.doubt(frame) for frame in frames[batch]])
        result[batch] = (errors * (errors > tolerance)).reshape(-1, height, width)
    return result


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
            mask = touching(errors > 0, errors > 6 * footage.noise + 0.04) & ~self.tried[row]
            least = max(SMALLEST * mask.size, 12)
            if mask.sum() < least:
                continue
            labels, count = pieces(dilate(mask, gap(footage.size)))
            labels = labels[mask]
            areas, weights = totals(labels, count), totals(labels, count, np.sqrt(errors[mask]))
            outline = ~erode(mask, 1)[mask]
            resting = totals(labels, count, outline & steady[mask]) / (totals(labels, count, outline) + 1e-6)
            whole = np.where(totals(labels, count, border[mask]) > 0, 0.75, 1)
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
        return Lead(frame, one, bool(self.steady[row][one & ~erode(one, 1)].mean() > 0.7), mask)

    def retire(self, lead: Lead) -> None:
        """Rule a lead out on its own frame, and on every other that shows the same there."""
        frames = self.stack.footage.frames
        near, own = dilate(lead.mask, 1), frames[lead.frame][lead.mask].astype(np.int16)
        for frame, tried in zip(self.frames, self.tried, strict=True):
            if (largest_channel(np.abs(frames[frame][lead.mask] - own)) < 30).mean() > 0.7:
                tried |= near


def _steady(stack: Stack, frame: int) -> np.ndarray:
    """(height, width) the pixels that are the same just before this frame, or just after it."""
    footage = stack.footage
    if footage.durations[frame] > 2:
        return np.ones(footage.size[::-1], bool)
    image = footage.image(frame)
    slack = 2 * footage.noise + (0.3 if stack.layers[0].moves else 0.03) * slope(image)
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
    alike = (length(colours - colour) < 0.2) & (height < 3 * tall)
    alike[0] = False
    while True:
        x0, y0, x1, y1 = (
            left[member].min(),
            top[member].min(),
            (left + width)[member].max(),
            (top + height)[member].max(),
        )
        across, down = np.maximum(left - x1, x0 - left - width), np.maximum(top - y1, y0 - top - height)
        on_line = (
            alike
            & (down < -0.4 * np.minimum(height, y1 - y0))
            & (across < 0.8 * min(y1 - y0, 0.15 * max(mask.shape)) + 2)
        )
        level = (np.abs(top - y0) + np.abs(top + height - y1) < 0.3 * (y1 - y0)) & (width < 1.5 * height)
        on_line |= level & (across < 0.25 * (y1 - y0) + 1) & (np.arange(count) > 0)
        crumbs = (areas < 0.05 * areas[member].sum()) & (np.maximum(across, down) < 2) & (alike | (across < -width))
        grown = member | on_line | crumbs & (np.arange(count) > 0)
        if (grown == member).all():
            return member[labels]
        member = grown


def parts_of(lead: Lead, footage: Footage) -> list[Lead]:
    """Ways to take one thing out of several that touch: its thickest part, or its commonest colour."""
    mask = lead.mask
    radius = max(int(0.5 * cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_C, 3).max()), 2)
    labels, count = pieces(erode(mask, radius))
    thick = dilate((labels > 0) & (labels == totals(labels, count, labels > 0).argmax()), radius + 1)
    return [
        replace(lead, mask=mask & part) for part in (thick, _plain(lead, footage)) if 0.15 < part[mask].mean() < 0.85
    ]


def single_ink(lead: Lead, footage: Footage) -> Lead:
    """Of lines of text that touch, the one in the commonest colour."""
    part = lead.mask & _plain(lead, footage)
    rest = erode(lead.mask & ~dilate(part, 1), 1)
    heights = [np.ptp(np.flatnonzero(mask.any(1))) if mask.any() else 0 for mask in (part, lead.mask)]
    thin = erode(lead.mask, 3).sum() < 0.02 * lead.mask.sum()
    return (
        replace(lead, mask=part) if thin and rest.any() and 0.3 * heights[1] < heights[0] < 0.75 * heights[1] else lead
    )


def _plain(lead: Lead, footage: Footage) -> np.ndarray:
    image = footage.image(lead.frame)
    if not lead.mask.any():
        return lead.mask
    plain = lead.mask & (length(image - commonest(image[lead.mask])) < 0.1 + 2 * footage.noise)
    return dilate(_one_thing(plain, plain, image, plain.astype(np.float32)), 1) if plain.any() else plain
