"""A guess at the colours of some pixels, with the error to expect of it, and how guesses are put together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEAST_ERROR = 0.05
"""Keeps the weight of an exact estimate finite."""


@dataclass(frozen=True)
class Estimate:
    colours: np.ndarray
    """(3, n) float32 RGB, 0..255."""
    errors: np.ndarray
    """(2, n) float32, the levels by which brightness and colour may be off. Codecs spoil colour further afield."""
    seen: np.ndarray
    """(n,) float32, the share of each that some frame showed; the rest is invented."""

    @staticmethod
    def exact(colours: np.ndarray) -> "Estimate":
        count = colours.shape[1]
        return Estimate(colours, np.zeros((2, count), np.float32), np.ones(count, np.float32))

    @staticmethod
    def joined(parts: Sequence["Estimate"]) -> "Estimate":
        fields = zip(*((part.colours, part.errors, part.seen) for part in parts), strict=True)
        return Estimate(*(np.concatenate(field, -1) for field in fields))

    def toward(self, other: "Estimate", shares: np.ndarray) -> "Estimate":
        """Mixed with (2, n) shares of another's brightness and colour."""
        change = other.colours - self.colours
        brightness = luma(change)
        change *= shares[1]
        change += (shares[0] - shares[1]) * brightness
        change += self.colours
        errors = self.errors + shares * (other.errors - self.errors)
        return Estimate(change, errors, self.seen + shares[0] * (other.seen - self.seen))


def luma(colours: np.ndarray) -> np.ndarray:
    """(n,) the brightness of (3, n) colours."""
    return 0.299 * colours[0] + 0.587 * colours[1] + 0.114 * colours[2]


def blend(estimates: Sequence[Estimate]) -> Estimate:
    """The mean, weighted by inverse variance. Their errors have causes in common, so they are not taken to cancel."""
    mean, total = estimates[0], _precision(estimates[0])
    for estimate in estimates[1:]:
        weight = _precision(estimate)
        total += weight
        mean = mean.toward(estimate, weight / total)
    return mean


def _precision(estimate: Estimate) -> np.ndarray:
    return 1 / (estimate.errors * estimate.errors + LEAST_ERROR**2)
