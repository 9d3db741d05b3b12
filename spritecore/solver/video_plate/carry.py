"""Pixels carried along the motion from frame to frame, with the error that they gather on the way.

Interpolating at every step would soon blur them. So a pixel moves by whole pixels, and remembers the fraction by
which it is out of place. It is interpolated once, when a frame is finished.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.video_plate.estimate import LEAST_ERROR, Estimate
from spritecore.solver.video_plate.sampling import interpolate, read, write
from spritecore.solver.video_plate.unblend import Unblended

OUTSIDE_ERROR = 4.0
"""The error added for each pixel by which a step leaves the frame."""


@dataclass(frozen=True)
class Carried:
    """The best that a frame, and those on one side of it, tell of its holes."""

    frame: Unblended
    estimate: Estimate
    offsets: np.ndarray
    """(2, n) float32 x and y, from each pixel to where its colour belongs."""

    @staticmethod
    def alone(frame: Unblended) -> "Carried":
        return Carried(frame, frame.own, np.zeros_like(frame.points))

    def in_place(self) -> Estimate:
        frame, estimate = self.frame, self.estimate
        write(frame.pixels, frame.holes, estimate.colours)
        colours = interpolate(frame.pixels, frame.points - self.offsets, cv2.INTER_LINEAR)
        return Estimate(colours, estimate.errors, estimate.seen)


class Carrier:
    """Takes steps between frames of one size."""

    def __init__(self, width: int, height: int) -> None:
        self._width = width
        self._last = np.array([[width - 1], [height - 1]], np.float32)
        # Each pixel's number among the holes of the frame being left, from 1; and 0 for a pixel in plain view.
        self._numbers = np.zeros(width * height, np.int32)

    def step(self, source: Carried, frame: Unblended, steps: np.ndarray) -> Carried:
        """Carry to a neighbouring frame. `steps` is (3, n): the way from its holes to the source, and the error."""
        holes, estimate = source.frame.holes, source.estimate
        write(source.frame.pixels, holes, estimate.colours)
        self._numbers[holes] = np.arange(1, len(holes) + 1)
        wanted = frame.points + steps[:2]
        inside = wanted.clip(0, self._last)
        offsets = _look_up(source.offsets, self._numbers.take(self._places(np.rint(inside))), 0)
        nearest = np.rint(inside - offsets).clip(0, self._last)
        places = self._places(nearest)
        numbers = self._numbers.take(places)
        self._numbers[holes] = 0

        beyond = np.abs(wanted - inside)
        errors = _look_up(estimate.errors, numbers, 0) + (steps[2] + OUTSIDE_ERROR * (beyond[0] + beyond[1]))
        brought = Estimate(read(source.frame.pixels, places), errors, _look_up(estimate.seen, numbers, 1))
        # The frame's own guess is much the same on every frame, so it must not wear down a better one by repetition.
        shares = np.maximum(1 - (frame.own.errors / (errors + LEAST_ERROR)) ** 2, 0)
        mixed = brought.toward(frame.own, shares)
        offsets = (nearest + _look_up(source.offsets, numbers, 0) - inside).clip(-0.7, 0.7) * (1 - shares[0])
        return Carried(frame, Estimate(mixed.colours, np.minimum(errors, frame.own.errors), mixed.seen), offsets)

    def _places(self, points: np.ndarray) -> np.ndarray:
        x, y = points.astype(np.intp)
        return y * self._width + x


def _look_up(values: np.ndarray, numbers: np.ndarray, in_view: float) -> np.ndarray:
    """The values, along the last axis, of the holes with these numbers. Number 0 is a pixel in plain view."""
    first = np.full((*values.shape[:-1], 1), in_view, np.float32)
    return np.concatenate([first, values], -1).take(numbers, -1)
