"""Takes the sprites out of a stream of frames, a block at a time.

The past is carried forward through the whole clip. The future is carried back from the end of the next block, so
no more than two blocks are ever held.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.video_plate.carry import Carried, Carrier
from spritecore.solver.video_plate.estimate import Estimate, blend
from spritecore.solver.video_plate.flow import Glimpse, glimpse, motion_between, steps_at
from spritecore.solver.video_plate.sampling import write
from spritecore.solver.video_plate.unblend import Unblended, unblend

BLOCK_PIXELS, SHORTEST_BLOCK, LONGEST_BLOCK = 50_000_000, 8, 48
"""A block has as many frames as hold this many pixels, within these bounds."""
HANDOVER = 6
"""A new block sees further ahead. What it learns is faded in over this many frames, so that the fill does not jump."""


@dataclass
class _Waiting:
    """A frame that has been read, and is not finished."""

    frame: Unblended
    motion: np.ndarray
    """From the frame before it."""
    factor: int
    future: Estimate | None = None


class OverlayRemoval:
    """The frames of a clip without its sprites; see `remove_overlays`. Iterate over it once."""

    def __init__(self, frames: Iterable[tuple[np.ndarray, np.ndarray]], noise: float) -> None:
        self.invented = np.zeros((0, 0), bool)
        """(h, w) the pixels that, on some frame so far, were hidden and that no other frame could supply."""
        self._frames, self._noise = frames, noise
        self._past: Carried | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        waiting: list[_Waiting] = []
        before: Glimpse | None = None
        for source, sprites in self._frames:
            frame = unblend(source, sprites, self._noise)
            now = glimpse(frame)
            if before is None:
                height, width = source.shape[:2]
                self.invented, self._carrier = np.zeros((height, width), bool), Carrier(width, height)
                block = int(np.clip(BLOCK_PIXELS // (width * height), SHORTEST_BLOCK, LONGEST_BLOCK))
            waiting.append(_Waiting(frame, motion_between(before or now, now), now.factor))
            before = now
            if len(waiting) == 2 * block:
                yield from self._finish(waiting, block)
        yield from self._finish(waiting, len(waiting))

    def _finish(self, waiting: list[_Waiting], count: int) -> Iterator[np.ndarray]:
        """Yield the first frames, and take them off the list."""
        for index, carried in self._backward(waiting):
            if index < count + HANDOVER:
                future, earlier = carried.in_place(), waiting[index].future
                if earlier is not None:
                    future = earlier.toward(future, np.full((2, 1), (index + 1) / (HANDOVER + 1), np.float32))
                waiting[index].future = future
        for _ in range(count):
            yield self._forward(waiting.pop(0))

    def _backward(self, waiting: list[_Waiting]) -> Iterator[tuple[int, Carried]]:
        carried = None
        for index in reversed(range(len(waiting))):
            frame = waiting[index].frame
            if carried is None:
                carried = Carried.alone(frame)
            else:
                later = waiting[index + 1]
                carried = self._carrier.step(carried, frame, steps_at(later.motion, frame.points, later.factor))
            yield index, carried

    def _forward(self, item: _Waiting) -> np.ndarray:
        frame = item.frame
        if self._past is None:
            self._past = Carried.alone(frame)
        else:
            steps = steps_at(item.motion, frame.points, item.factor)
            steps[:2] *= -1
            self._past = self._carrier.step(self._past, frame, steps)
        assert item.future is not None
        past = self._past.in_place()
        result = blend([past, item.future, frame.own])
        self.invented.ravel()[frame.holes[frame.hidden & (np.maximum(past.seen, item.future.seen) < 0.5)]] = True
        write(frame.pixels, frame.holes, result.colours)
        return cv2.cvtColor(frame.pixels, cv2.COLOR_RGBA2RGB)


def remove_overlays(frames: Iterable[tuple[np.ndarray, np.ndarray]], noise: float) -> Iterator[np.ndarray]:
    """Each (h, w, 3) uint8 frame without its sprites, which come with it as one (h, w, 4) straight uint8 picture.

    `noise` is how far, 0..1, compression alone moves a pixel.
    """
    return iter(OverlayRemoval(frames, noise))
