"""Work on pictures in other threads. Codecs, OpenCV and torch all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 8
MOST_BYTES_AHEAD = 1 << 26
MOST_FRAMES_AHEAD = 16


def map_in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order. Only a few items are queued at a time, so a failure or a cancel ends the job at once."""
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def in_threads(work: Callable[[Item], None], items: Iterable[Item]) -> None:
    deque(map_in_threads(work, items), maxlen=0)


def ahead(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """The same frames, the next ones made while this one is used. An error is raised where it would have been."""
    pool = ThreadPoolExecutor(1)
    try:
        pending = deque([pool.submit(next, frames, None)])
        while (frame := pending.popleft().result()) is not None:
            depth = int(np.clip(MOST_BYTES_AHEAD // frame.nbytes, 2, MOST_FRAMES_AHEAD))
            pending.extend(pool.submit(next, frames, None) for _ in range(depth - len(pending)))
            yield frame
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
