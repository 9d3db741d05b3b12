"""A star, a gear or a plain panel looks the same in several poses, and a tracker may hop between them."""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.keyframes.likeness import Likeness

ANGLES, RINGS = 360, 40
"""The size of the polar picture."""
FINENESS = 20
"""Turns are tried this many times more finely than its angles."""
MOST_FOLDS = 36
"""The most turns onto itself that are looked for in a texture that is not round."""
MIRROR_LENIENCE = 6
"""A spin of a nearly round sprite may well be real. A sudden flip of a nearly symmetric one hardly ever is."""
JOLT = 0.15
"""A pose that differs by this share from the one before may be a hop."""
SMOOTHER = 0.7
"""It is one if a pose that looks the same is within this share of its distance from the course."""


@dataclass(frozen=True)
class Symmetry:
    """The ways to turn or mirror a texture onto itself. A stretched star has them too, once the stretch is undone."""

    centre: np.ndarray
    stretch: np.ndarray
    """(2, 2) to the texture, from a space in which the artwork spreads equally in every direction."""
    turns: np.ndarray | None
    """(n, 2, 2) in that space. None if every turn and mirror will do."""

    def nearest(self, pose: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The 3x3 change of the texture that brings a pose's 2x2 part nearest to the wanted one."""
        agreement = (pose @ self.stretch).T @ wanted @ self.stretch
        if self.turns is None:
            left, _, right = np.linalg.svd(agreement)
            turn = left @ right
        else:
            turn = self.turns[(self.turns * agreement).sum((1, 2)).argmax()]
        linear = self.stretch @ turn @ np.linalg.inv(self.stretch)
        return np.vstack([np.c_[linear, self.centre - linear @ self.centre], (0, 0, 1)])


def without_hops(matrices: np.ndarray, upright: int, likeness: Likeness) -> np.ndarray:
    """Successive (n, 2, 3) poses that draw the same, each continuing the one before, outward from `upright`."""
    linear = matrices[..., :2]
    sizes = np.linalg.norm(linear, axis=(1, 2))
    jolts = np.linalg.norm(np.diff(linear, axis=0), axis=(1, 2)) > JOLT * np.maximum(sizes[:-1], sizes[1:])
    if not jolts.any():
        return matrices
    symmetry, result = symmetry_of(likeness), matrices.copy()
    for way in (1, -1):
        change = np.eye(3)
        for frame in range(upright + way, len(result) if way > 0 else -1, way):
            result[frame] = matrices[frame] @ change
            if not jolts[min(frame, frame - way)]:
                continue
            last = result[frame - way, :, :2]
            heading = last if frame - way == upright else 2 * last - result[frame - 2 * way, :, :2]
            other = symmetry.nearest(linear[frame], last + heading)
            # A coin that spins through zero width is where it was heading, and a squash that rebounds is near its last.
            options = linear[frame] @ np.array([change, other])[:, None, :2, :2]
            now, then = np.linalg.norm(options - [last, heading], axis=(2, 3))
            if (then < SMOOTHER * now).all():
                change, result[frame] = other, matrices[frame] @ other
    return result


def symmetry_of(likeness: Likeness) -> Symmetry:
    """Every turn and mirror is tried at once, as a correlation round the rings of a polar picture."""
    picture = likeness.picture
    points = np.indices(picture.shape[:2])[::-1].reshape(2, -1).astype(float)
    mass = np.maximum(picture[..., -1].ravel() - 0.1 * picture[..., -1].max(), 0) + 1e-9
    centre = np.average(points, 1, mass)
    spreads, axes = np.linalg.eigh(np.cov(points, aweights=mass, ddof=0))
    stretch = axes * np.sqrt(np.maximum(spreads, 0.1)) @ axes.T
    reach = np.hypot(*np.linalg.solve(stretch, points[:, mass > 1e-6] - centre[:, None])).max(initial=1)
    radii, angles = (np.arange(RINGS) + 0.5) * reach / RINGS, np.arange(ANGLES) * 2 * np.pi / ANGLES
    where = (radii[:, None, None] * np.c_[np.cos(angles), np.sin(angles)]) @ stretch + centre
    areas = radii * reach / RINGS * 2 * np.pi / ANGLES * np.linalg.det(stretch)
    across, down = np.moveaxis(where, -1, 0).astype(np.float32)
    rings = cv2.remap(picture, across, down, cv2.INTER_LINEAR)
    spectrum = np.fft.rfft(rings * np.sqrt(areas)[:, None, None], axis=1)

    def unlikeness(products: np.ndarray) -> np.ndarray:
        """The squared difference from the picture at each of the fine angles."""
        shared = FINENESS * np.fft.irfft(products.sum((0, 2)), FINENESS * ANGLES)
        return 2 * (((rings**2).sum((1, 2)) @ areas) - shared)

    turned, mirrored = unlikeness(np.abs(spectrum) ** 2), unlikeness(spectrum**2)
    in_texture = likeness.to_texture @ np.r_[centre + 0.5, 1], likeness.to_texture[:, :2] @ stretch
    if turned.max() <= likeness.allowance:
        return Symmetry(*in_texture, None)
    steps = (np.arange(folds) * len(turned) // folds for folds in range(MOST_FOLDS, 0, -1))
    finest = next(step for step in steps if (turned[step[1:]] <= likeness.allowance).all())
    angles = finest * 2 * np.pi / len(turned)
    turns = _rotations(angles)
    if mirrored.min() <= MIRROR_LENIENCE * likeness.allowance:
        turns = np.r_[turns, _rotations(angles + mirrored.argmin() * 2 * np.pi / len(turned)) * (1, -1)]
    return Symmetry(*in_texture, turns)


def _rotations(angles: np.ndarray) -> np.ndarray:
    cos, sin = np.cos(angles), np.sin(angles)
    return np.c_[cos, -sin, sin, cos].reshape(-1, 2, 2)
