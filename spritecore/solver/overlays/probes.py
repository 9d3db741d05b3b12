"""How well a cutout explains a frame, judged without knowing the footage behind it.

Footage differs little between two pixels that lie side by side. So across an edge of the cutout, the step that the
frame shows should be the one that blending predicts. A probe is such a pair of pixels, and its gain is the
log-likelihood by which the cutout explains their step better than footage alone does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.imaging.masks import length
from spritecore.solver.overlays.overlay import TRUSTED, Cutout, matrices_of

NOISE = 0.025
"""A step this small, in trusted colour, means nothing."""
MODEL_ERROR = 0.12
"""The share of a predicted step by which it may be off, since mattes and poses are never exact."""
LEAST_SHOWING = 0.3
"""Footage is not unblended from pixels that let through less of it than this."""
OPACITIES = np.array([0.04, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1.0])
STRONG = 0.45
"""An edge gets probes if it is this share as strong as the cutout's strongest."""


@dataclass(frozen=True)
class Probes:
    points: np.ndarray
    """(2, n, 2) both ends of each probe, in the frame at rest."""
    colours: np.ndarray
    """(3, 2, n) the cutout's premultiplied trusted colour there."""
    alphas: np.ndarray
    """(2, n)"""
    centre: np.ndarray

    def places(self, poses: np.ndarray) -> np.ndarray:
        """(2, poses, 2, n): x and y of both ends of each probe."""
        matrices = matrices_of(poses, self.centre).astype(np.float32).transpose(1, 0, 2).reshape(-1, 3)
        points = self.points.reshape(-1, 2).T
        return (matrices[:, :2] @ points + matrices[:, 2:]).reshape(2, len(poses), 2, -1)

    def read(self, frame: np.ndarray, poses: np.ndarray) -> "Steps":
        """What a (h, w, 3) uint8 frame shows at the probes, in each of the poses."""
        x, y = self.places(poses)
        maps = (each.reshape(len(poses), -1) - 0.5 for each in (x, y))
        samples = cv2.remap(frame, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        colours = ((TRUSTED / 255) @ samples.reshape(-1, 3).T.astype(np.float32)).reshape(3, *x.shape)
        inside = (x > 0) & (x < frame.shape[1]) & (y > 0) & (y < frame.shape[0])
        first, second = colours[:, :, 0], colours[:, :, 1]
        return Steps(self.colours, self.alphas, first - second, (first + second) / 2, inside[:, 0] & inside[:, 1])


@dataclass(frozen=True)
class Steps:
    """What a frame shows at some probes. `colours` and `alphas` are the cutout's, as in `Probes`."""

    colours: np.ndarray
    alphas: np.ndarray
    steps: np.ndarray
    """(3, poses, n)"""
    means: np.ndarray
    """(3, poses, n)"""
    inside: np.ndarray
    """(poses, n) whether the probe is on the frame."""

    @classmethod
    def joined(cls, parts: Sequence["Steps"]) -> "Steps":
        """Of parts whose probes all lie on the same colours."""
        steps = np.concatenate([each.steps for each in parts], 1)
        means = np.concatenate([each.means for each in parts], 1)
        inside = np.concatenate([np.broadcast_to(each.inside, each.steps.shape[1:]) for each in parts])
        return cls(parts[0].colours, parts[0].alphas, steps, means, inside)

    def predicted(self, opacity: float) -> np.ndarray:
        """(3, poses, n) the steps that the cutout would make."""
        colours, alphas = self.colours * np.float32(opacity), self.alphas * np.float32(opacity)
        hiding = (alphas[0] - alphas[1]) / np.maximum(1 - (alphas[0] + alphas[1]) / 2, LEAST_SHOWING)
        constant = colours[:, 0] - colours[:, 1] + hiding * (colours[:, 0] + colours[:, 1]) / 2
        return constant[:, None] - hiding * self.means

    def gains(self, opacity: float) -> np.ndarray:
        """(poses, n)"""
        predicted = self.predicted(opacity)
        floor = NOISE**2 + MODEL_ERROR**2 * _squared(predicted)
        return np.log((floor + _squared(self.steps)) / (floor + _squared(self.steps - predicted))) * self.inside

    def ideal_gains(self, opacity: float) -> np.ndarray:
        """(poses, n) the gains if the frame showed just what is predicted."""
        size = _squared(self.predicted(opacity))
        return np.log1p(size / (NOISE**2 + MODEL_ERROR**2 * size)) * self.inside


def peak_opacity(gains: np.ndarray) -> float:
    """Where gains that were measured at OPACITIES are highest."""
    best = int(gains.argmax())
    if best in (0, len(gains) - 1):
        return float(OPACITIES[best])
    (before, after), slopes = np.diff(OPACITIES[best - 1 : best + 2]), np.diff(gains[best - 1 : best + 2])
    rise, fall = slopes / (before, after)
    return float(OPACITIES[best] - before / 2 + (before + after) / 2 * rise / (rise - fall))


def _squared(colours: np.ndarray) -> np.ndarray:
    return np.einsum("cij,cij->ij", colours, colours)


def softened(image: np.ndarray, reach: int) -> np.ndarray:
    """Blurred to suit probes whose ends are `reach` pixels from their middle."""
    return image if reach == 1 else cv2.GaussianBlur(image, (2 * reach + 1,) * 2, 0.5 * reach)


def place_probes(cutout: Cutout, centre: np.ndarray, scale: float, reach: int, most: int) -> Probes:
    """Up to `most` probes, for frames that show the cutout at about this scale."""
    scale, margin = min(scale, 1), 2 * reach
    height, width = cutout.alpha.shape
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    pixels = cv2.resize(cutout.pixels, size, interpolation=cv2.INTER_AREA)
    pixels = softened(np.pad(pixels, ((margin, margin), (margin, margin), (0, 0))), reach)
    pixels = np.dstack([pixels[..., :3] @ TRUSTED.T, pixels[..., 3]])
    over_grey = pixels - pixels[..., 3:] * np.array([0.5, 0, 0, 0.5], np.float32)
    strengths = np.zeros((2, *pixels.shape[:2]), np.float32)
    for axis in (0, 1):
        step = np.roll(over_grey, reach, axis) - np.roll(over_grey, -reach, axis)
        strengths[axis] = np.hypot(length(step[..., :3]), step[..., 3])
    strongest = strengths.max(0)
    rows, columns = np.nonzero(strongest >= STRONG * strongest.max())
    chosen = np.random.default_rng(0).permutation(len(rows))[:most]
    rows, columns = rows[chosen], columns[chosen]
    down = strengths[0, rows, columns] > strengths[1, rows, columns]
    ends = np.array([[-reach], [reach]])
    rows, columns = (rows + ends * down) % pixels.shape[0], (columns + ends * ~down) % pixels.shape[1]
    points = (np.dstack([columns, rows]) + 0.5 - margin) * (width / size[0], height / size[1]) + cutout.corner
    values = np.ascontiguousarray(pixels[rows, columns].transpose(2, 0, 1))
    return Probes(points.astype(np.float32), values[:3], values[3], centre)
