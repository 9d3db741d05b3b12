"""Make the next frames in another thread while this one is used. Codecs, OpenCV and torch all release the GIL."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

MOST_BYTES = 1 << 26
MOST_FRAMES = 16


def ahead(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """The same frames. An error is raised where it would have been."""
    pool = ThreadPoolExecutor(1)
    try:
        pending = deque([pool.submit(next, frames, None)])
        while (frame := pending.popleft().result()) is not None:
            depth = int(np.clip(MOST_BYTES // frame.nbytes, 2, MOST_FRAMES))
            pending.extend(pool.submit(next, frames, None) for _ in range(depth - len(pending)))
            yield frame
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
