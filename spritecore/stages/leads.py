"""Step 7, first half: where on the frames something is still unexplained, as boxes worth trying."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch

from spritecore.stages.cutout import Hint
from spritecore.stages.device import batches
from spritecore.stages.footage import spread_out
from spritecore.stages.masks import dilate, erode, extent, largest_channel, length, pieces, rim, slope, totals, touching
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
        result[batch] = (errors * (errors > tolerance)).reshape(-1, height, width)
    return result


class Leads:
    """Hands out the clearest unexplained thing, each time with the layers so far, and never the same one twice."""

    def __init__(self, stack: Stack) -> None:
        footage = stack.footage
        durations = footage.durations
        by_time = np.searchsorted(np.cumsum(durations), spread_out(int(durations.sum()), SAMPLED_FRAMES // 2), "right")
        self.frames = np.union1d(spread_out(len(footage), SAMPLED_FRAMES // 2 + 1), by_time)
        self.steady = np.stack([_steady(stack, frame) for frame in self.frames])
        self.tried = np.zeros(self.steady.shape, bool)
        self.update(stack)

    def update(self, stack: Stack) -> None:
        self.stack, self.errors = stack, loose(stack, self.frames)

    @property
    def share(self) -> float:
        """How much of a typical frame is unexplained."""
        return float(np.median([dilate(errors > 0, 2).mean() for errors in self.errors]))

    def best(self) -> Lead | None:
        size = self.stack.footage.size
        border, noise = rim(size, 1), self.stack.footage.noise
        top, found = 0.0, None
        for frame, errors, steady, tried in zip(self.frames, self.errors, self.steady, self.tried, strict=True):
            mask = touching(errors > 0, errors > 6 * noise + 0.04) & ~tried
            least = max(SMALLEST * mask.size, 12)
            if mask.sum() < least:
                continue
            labels, count = pieces(dilate(mask, gap(size)))
            labels = labels[mask]
            areas, weights = totals(labels, count), totals(labels, count, np.sqrt(errors[mask]))
            outline = ~erode(mask, 1)[mask]
            resting = totals(labels, count, outline & steady[mask]) / (totals(labels, count, outline) + 1e-6)
            whole = np.where(totals(labels, count, border[mask]) > 0, 0.75, 1)
            scores = (areas >= least) * weights * whole * (0.03 + resting**3)
            if scores.max() > top:
                label = scores.argmax()
                mask[mask] = labels == label
                top, found = scores[label], Lead(int(frame), mask, bool(resting[label] > 0.7))
        return found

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
