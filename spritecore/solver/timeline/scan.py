"""The Scan step: decode once at a working size, measure the codec's noise, and merge frames equal within it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip, read_shrunk
from spritecore.solver.imaging.masks import dilate, largest_channel
from spritecore.solver.state.frames import Footage, padded, shrink, spread_out

THINNEST_BOX = 7
"""Working pixels across the thinnest box; any fewer and its sprite cannot be tracked."""
MOST_BYTES = 1 << 30
"""A long clip is worked on at a smaller size, so that its frames fit in this."""
SMEARED_LEVELS = 2.5
"""The least noise of a clip whose colour is smeared."""
QUIET_LEVELS = 14
"""A pixel that changes by less than this over the clip shows noise, and not motion."""
NOISE_FRAMES, NOISE_PERCENTILE = 24, 90
"""The noise is measured on about this many frames, as the change that this percentage of quiet pixels stay within."""
SMEAR_FRAMES, SMEAR_ROWS = 6, 200
"""Smear is looked for on this many frames, and at most this many rows of each."""
BRIGHTNESS_EDGE, COLOUR_EDGE = 30, 16
"""The levels by which brightness and colour must change across five pixels to tell of smear."""
SHARP, SOFT = 0.75, 0.6
"""An edge is sharp if its middle pixel takes more than this share of that change, and soft with less than this."""
SHARP_HEAD_START = 5
"""A few soft edges alone are no evidence: each frame starts with this many sharp ones."""


@dataclass(frozen=True)
class Scan:
    footage: Footage
    """The distinct frames, `factor` times smaller than the clip."""
    factor: int
    distinct: np.ndarray
    """(clip frames,) the frame of `footage` that stands for each."""

    @property
    def sources(self) -> np.ndarray:
        """The clip's frame that each frame of `footage` is a copy of."""
        durations = self.footage.durations
        return np.cumsum(durations) - durations + durations // 2


def scan(
    clip: Clip,
    boxes: Sequence[Box],
    working_pixels: int,
    multiple: int,
    device: torch.device,
    report: Callable[[float], None],
) -> Scan:
    """The frames are shrunk by a whole `multiple`."""
    factor = math.ceil(_working_factor(clip, boxes, working_pixels) / multiple) * multiple
    frames = np.empty((clip.frame_count, -(-clip.height // factor), -(-clip.width // factor), 4), np.uint8)
    for index, frame in enumerate(read_small(clip, range(clip.frame_count), factor)):
        padded(frame, frames[index])
        report(index / clip.frame_count)
    noise = measure_noise(frames)
    starts = [0]
    for index in range(1, len(frames)):
        if _differ(frames[starts[-1]], frames[index], noise):
            starts.append(index)
    durations = np.diff([*starts, len(frames)])
    for kept, middle in enumerate(starts + durations // 2):
        frames[kept] = frames[middle]
    footage = Footage(frames[: len(starts)], durations, noise, device)
    return Scan(footage, factor, np.repeat(np.arange(len(starts)), durations))


def read_small(clip: Clip, frames: Sequence[int], factor: int) -> Iterator[np.ndarray]:
    return read_shrunk(clip, frames, factor) or (shrink(frame, factor) for frame in clip.read(frames))


def _working_factor(clip: Clip, boxes: Sequence[Box], working_pixels: int) -> int:
    factor = math.ceil(math.sqrt(clip.width * clip.height / working_pixels))
    least = math.ceil(math.sqrt(clip.width * clip.height * clip.frame_count * 4 / MOST_BYTES))
    thinnest = min((min(b.box[2] - b.box[0], b.box[3] - b.box[1]) for b in boxes), default=math.inf)
    return int(max(min(factor, thinnest / THINNEST_BOX), math.ceil(factor / 2), least))


def _differ(first: np.ndarray, second: np.ndarray, noise: float) -> bool:
    change = largest_channel(cv2.absdiff(first, second))
    # Codecs disturb single pixels strongly, and whole patches only faintly.
    return bool(change.max() > 255 * 3 * noise - 2 or cv2.blur(change, (5, 5)).max() > 255 * noise - 0.5)


def measure_noise(frames: np.ndarray) -> float:
    """How far, 0..1, pixels change where nothing moves. It is measured beside the motion, where codecs ring."""
    sample = frames[:: max(len(frames) // NOISE_FRAMES, 1)]
    spread = largest_channel(sample.max(0) - sample.min(0))
    active = spread > QUIET_LEVELS
    beside = dilate(active, 8) & ~dilate(active, 2)
    levels = np.percentile(spread[beside], NOISE_PERCENTILE) if beside.any() else QUIET_LEVELS / 3
    return float(np.clip(levels / 255, least_noise(frames), QUIET_LEVELS / 2 / 255))


def least_noise(frames: np.ndarray) -> float:
    smeared = sum(_smear(frames[index]) for index in spread_out(len(frames), SMEAR_FRAMES)) > 0
    return (SMEARED_LEVELS if smeared else 1) / 255


def _smear(frame: np.ndarray) -> int:
    """By how many the soft edges of colour outnumber the sharp ones, where brightness has a sharp edge.

    Video keeps colour at half the resolution. That shows even where a codec leaves still pixels exactly alone.
    """
    sample = np.ascontiguousarray(frame[:: len(frame) // SMEAR_ROWS + 1, :, :3])
    rows = cv2.cvtColor(sample, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    near, far = np.abs(rows[:, 3:-2] - rows[:, 2:-3]), np.abs(rows[:, 5:] - rows[:, :-5])
    near_colour, far_colour = near[..., 1] + near[..., 2], far[..., 1] + far[..., 2]
    edges = (near[..., 0] > SHARP * far[..., 0]) & (far[..., 0] > BRIGHTNESS_EDGE) & (far_colour > COLOUR_EDGE)
    soft = (near_colour < SOFT * far_colour)[edges]
    return int(soft.sum() - (~soft).sum() - SHARP_HEAD_START)
