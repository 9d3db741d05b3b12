"""Pixels carried along the motion from frame to frame, with the error that they gather on the way."""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.video_plate.estimate import LEAST_ERROR, Estimate
from spritecore.solver.video_plate.sampling import interpolate, write
from spritecore.solver.video_plate.unblend import Unblended

OUTSIDE_ERROR = 4.0
"""The error added for each pixel by which a step leaves the frame."""


@dataclass(frozen=True)
class Carried:
    """The best that a frame, and those on one side of it, tell of its holes."""

    frame: Unblended
    estimate: Estimate


class Carrier:
    """Takes steps between frames of one size."""

    def __init__(self, width: int, height: int) -> None:
        self._last = np.array([[width - 1], [height - 1]], np.float32)
        # Each pixel's two errors and its invented share. It is all 0 between steps, as for a frame in plain view.
        self._doubts = np.zeros((height, width, 3), np.float32)

    def step(self, source: Carried | None, frame: Unblended, steps: np.ndarray | None) -> Carried:
        """Carry to a neighbouring frame. `steps` is (3, n): the way from its holes to the source, and the error."""
        if source is None or steps is None or not len(frame.holes):
            return Carried(frame, frame.own)
        holes, estimate = source.frame.holes, source.estimate
        wanted = frame.points + steps[:2]
        write(source.frame.pixels, holes, estimate.colours)
        # Over tens of steps a linear kernel blurs, and a cubic one rings.
        colours = interpolate(source.frame.pixels, wanted, cv2.INTER_LANCZOS4)[:3]
        doubts = self._doubts.reshape(-1, 3).T
        for plane, values in zip(doubts, (*estimate.errors, 1 - estimate.seen), strict=True):
            plane[holes] = values
        found = interpolate(self._doubts, wanted)
        for plane in doubts:
            plane[holes] = 0

        beyond = np.abs(wanted - wanted.clip(0, self._last))
        errors = found[:2] + (steps[2] + OUTSIDE_ERROR * (beyond[0] + beyond[1]))
        # The frame's own guess is much the same on every frame, so it must not wear down a better one by repetition.
        shares = np.maximum(1 - (frame.own.errors / (errors + LEAST_ERROR)) ** 2, 0)
        mixed = Estimate(colours, errors, 1 - found[2]).toward(frame.own, shares)
        return Carried(frame, Estimate(mixed.colours, np.minimum(errors, frame.own.errors), mixed.seen))
