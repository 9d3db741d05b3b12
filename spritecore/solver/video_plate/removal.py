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
from spritecore.solver.video_plate.flow import Flow, Glimpse, glimpse, motion_between
from spritecore.solver.video_plate.sampling import write
from spritecore.solver.video_plate.unblend import Unblended, unblend

FEWEST_FRAMES, MOST_FRAMES, MOST_BYTES = 12, 96, 600 << 20
"""Two blocks are as many frames as fit in this much memory, within these bounds."""
HOLE_BYTES = 64
"""About what is kept for each pixel of a hole."""
HANDOVER = 6
"""A new block sees further ahead. What it learns is faded in over this many frames, so that the fill does not jump."""


@dataclass
class _Waiting:
    """A frame that has been read, and is not finished."""

    frame: Unblended
    motion: Flow
    """From the frame before it."""
    future: Estimate | None = None
    """What it and the later frames tell of its holes."""


class OverlayRemoval:
    """The frames of a clip without its sprites; see `remove_overlays`. Iterate over it once."""

    def __init__(self, frames: Iterable[tuple[np.ndarray, np.ndarray]], noise: float) -> None:
        self.invented = np.zeros((0, 0), bool)
        """(h, w) the pixels that, on some frame so far, were hidden and that no other frame could supply."""
        self._frames, self._noise = frames, noise
        self._carrier = Carrier(0, 0)
        self._waiting: list[_Waiting] = []
        self._past: Carried | None = None

    def __iter__(self) -> Iterator[np.ndarray]:
        before: Glimpse | None = None
        for source, sprites in self._frames:
            frame = unblend(source, sprites, self._noise)
            now = glimpse(frame)
            if before is None:
                height, width = source.shape[:2]
                self.invented, self._carrier = np.zeros((height, width), bool), Carrier(width, height)
            self._waiting.append(_Waiting(frame, motion_between(before or now, now)))
            before = now
            if self._is_full():
                yield from self._finish(len(self._waiting) // 2)
        yield from self._finish(len(self._waiting))

    def _is_full(self) -> bool:
        held = sum(item.frame.pixels.nbytes + HOLE_BYTES * len(item.frame.holes) for item in self._waiting)
        return len(self._waiting) >= (FEWEST_FRAMES if held > MOST_BYTES else MOST_FRAMES)

    def _finish(self, count: int) -> Iterator[np.ndarray]:
        """Yield this many of the waiting frames."""
        waiting, carried = self._waiting, None
        for index, item in reversed(list(enumerate(waiting))):
            steps = None if carried is None else waiting[index + 1].motion.forward(item.frame.points)
            carried = self._carrier.step(carried, item.frame, steps)
            if index < count + HANDOVER:
                share = np.full((2, 1), min((index + 1) / (HANDOVER + 1), 1), np.float32)
                future = carried.estimate
                item.future = future if item.future is None else item.future.toward(future, share)
        for _ in range(count):
            yield self._finished(waiting.pop(0))

    def _finished(self, item: _Waiting) -> np.ndarray:
        frame, future = item.frame, item.future or item.frame.own
        self._past = self._carrier.step(self._past, frame, item.motion.backward(frame.points))
        past = self._past.estimate
        self.invented.ravel()[frame.holes[frame.hidden & (np.maximum(past.seen, future.seen) < 0.5)]] = True
        write(frame.pixels, frame.holes, blend([past, future, frame.own]).colours)
        return cv2.cvtColor(frame.pixels, cv2.COLOR_RGBA2RGB)


def remove_overlays(frames: Iterable[tuple[np.ndarray, np.ndarray]], noise: float) -> Iterator[np.ndarray]:
    """Each (h, w, 3) uint8 frame without its sprites, which come with it as one (h, w, 4) straight uint8 picture.

    `noise` is how far, 0..1, compression alone moves a pixel.
    """
    return iter(OverlayRemoval(frames, noise))
