"""A GIF or an APNG is a list of cels: patches that are laid on a canvas, one after another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import cv2
import numpy as np

Disposal = Literal["keep", "clear", "restore"]


@dataclass(frozen=True)
class Cel:
    x: int
    y: int
    delay: float
    """Seconds."""
    disposal: Disposal
    """What becomes of its rectangle before the next cel is laid."""
    blends: bool
    """Whether the canvas shows through its transparency, or is replaced by it."""
    decode: Callable[[], np.ndarray]
    """(h, w, 4) straight uint8."""


@dataclass(frozen=True)
class Animation:
    width: int
    height: int
    delays: list[float]
    tick: float
    """Seconds: the step of its clock."""
    pictures: Callable[[Sequence[int]], Iterator[np.ndarray]]
    """The (height, width, 4) pictures at these ascending places."""
    profile: bytes | None = None
    """Its ICC profile."""


def of_cels(width: int, height: int, cels: list[Cel], tick: float, profile: bytes | None = None) -> Animation:
    return Animation(width, height, [cel.delay for cel in cels], tick, partial(_play, width, height, cels), profile)


def _play(width: int, height: int, cels: list[Cel], places: Sequence[int]) -> Iterator[np.ndarray]:
    canvases, reached = _canvases(width, height, cels), -1
    for place in places:
        while reached < place:
            canvas, reached = next(canvases), reached + 1
        yield canvas.copy()


def _canvases(width: int, height: int, cels: list[Cel]) -> Iterator[np.ndarray]:
    """One array, which is painted over."""
    canvas = np.zeros((height, width, 4), np.uint8)
    for cel in cels:
        patch = cel.decode()
        region = canvas[cel.y : cel.y + patch.shape[0], cel.x : cel.x + patch.shape[1]]
        patch = patch[: region.shape[0], : region.shape[1]]
        before = region.copy() if cel.disposal == "restore" else 0
        if cel.blends and region.size:
            _lay_over(patch, region)
        else:
            region[:] = patch
        yield canvas
        if cel.disposal != "keep":
            region[:] = before


def _lay_over(patch: np.ndarray, region: np.ndarray) -> None:
    alpha = cv2.extractChannel(patch, 3)
    cv2.copyTo(patch, cv2.inRange(alpha, np.array(255), np.array(255)), region)
    if (partly := (alpha > 0) & (alpha < 255)).any():
        above, below = patch[partly].astype(np.float32), region[partly].astype(np.float32)
        through = below[:, 3:] * (1 - above[:, 3:] / 255)
        covered = above[:, 3:] + through
        region[partly] = np.rint(np.c_[(above[:, :3] * above[:, 3:] + below[:, :3] * through) / covered, covered])
