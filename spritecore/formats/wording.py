"""How results are put into words, in the terminal and in the preview."""

from collections.abc import Iterable
from itertools import groupby

MOST_RANGES = 6


def frame_ranges(frames: Iterable[int]) -> str:
    """Such as "3-7, 12", and empty for no frames."""
    runs = [[frame for _, frame in run] for _, run in groupby(enumerate(sorted(set(frames))), lambda p: p[1] - p[0])]
    text = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MOST_RANGES])
    rest = sum(map(len, runs[MOST_RANGES:]))
    return f"{text} and {rest} more" if rest else text


def counted(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else noun + 's'}"
