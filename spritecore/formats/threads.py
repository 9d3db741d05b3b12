"""Compress many pictures at once. The codecs release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
MOST_THREADS = 8


def in_threads(work: Callable[[Item], None], items: Iterable[Item]) -> None:
    """Only a few items are queued at a time, so that a failure or a cancel ends the job at once."""
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                pending.popleft().result()
        for future in pending:
            future.result()
