"""A run of footage that can be read in any order, at a working size and in bounded memory."""

import math
from collections import OrderedDict

import numpy as np

from spritecore.model.clip import Clip
from spritecore.solver.timeline.scan import read_small

WORKING_PIXELS = 560_000
MOST_BYTES = 400 << 20
BLOCK = 48
"""Frames are decoded this many at a time, because a seek costs as much as dozens of them."""


class Reel:
    def __init__(self, clip: Clip, frames: range) -> None:
        self.clip, self.frames = clip, frames
        self.factor = math.ceil(math.sqrt(clip.width * clip.height / WORKING_PIXELS))
        self.size = -(-clip.width // self.factor), -(-clip.height // self.factor)
        self._blocks: OrderedDict[int, list[np.ndarray]] = OrderedDict()

    def __getitem__(self, frame: int) -> np.ndarray:
        """(height, width, 3) uint8: this frame of the clip, `factor` times smaller."""
        block, place = divmod(frame - self.frames.start, BLOCK)
        if block not in self._blocks:
            if (len(self._blocks) + 1) * BLOCK * math.prod(self.size) * 3 > MOST_BYTES:
                self._blocks.popitem(last=False)
            frames = self.frames[block * BLOCK : (block + 1) * BLOCK]
            self._blocks[block] = list(read_small(self.clip, frames, self.factor))
        self._blocks.move_to_end(block)
        return self._blocks[block][place]

    def lasting(self, seconds: float) -> int:
        """The number of frames in this long, and at least one."""
        return max(round(seconds * self.clip.fps), 1)
