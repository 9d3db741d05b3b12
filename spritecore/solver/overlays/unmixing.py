"""A pixel's alpha, from where its colour lies between the graphic's and the footage's."""

import numpy as np

from spritecore.solver.imaging.masks import dot
from spritecore.solver.overlays.overlay import TRUSTED

NOISE = 0.02


def unmix(
    held: np.ndarray,
    front: np.ndarray,
    behind: np.ndarray,
    doubt: np.ndarray | float,
    prior: np.ndarray,
    leeway: np.ndarray | float,
) -> np.ndarray:
    """(h, w) how much of `front` lies over `behind`, which is known within `doubt`. `prior` holds within `leeway`."""
    contrast = (front - behind) @ TRUSTED.T
    strength = dot(contrast, contrast) + 1e-6
    measured = (dot((held - behind) @ TRUSTED.T, contrast) / strength).clip(0, 1)
    # An edge that only chroma shows is blurred, and says less.
    blurred = 0.2**2 * 4 * measured * (1 - measured) * (1 - contrast[..., 0] ** 2 / strength) ** 2
    variance = (NOISE**2 + ((1 - np.minimum(measured, prior + 0.3)) * doubt) ** 2) / strength + blurred
    return measured + (prior - measured) * variance / (variance + leeway**2)
