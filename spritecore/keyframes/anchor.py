"""The texture point about which a sprite turns and scales."""

from collections.abc import Iterator

import numpy as np

from spritecore.keyframes.outline import Outline

TURNING = 0.2
"""A sprite that turns by more radians than this may have its pivot up to a frame away."""
ROBUST_ROUNDS = 12
"""The rounds in which a point that is still on most frames, but not all, is found."""


def anchor_choices(matrices: np.ndarray, slack: np.ndarray, outline: Outline) -> Iterator[np.ndarray]:
    """Likely anchors for (n, 2, 3) successive poses whose positions are known to (n,) pixels, the likeliest first."""
    centre, size = outline.centre, np.ptp(outline.corners[:2], axis=1)
    centred = np.concatenate([matrices[..., :2], (matrices @ np.r_[centre, 1])[..., None]], -1)
    about_mean = centred - np.average(centred, 0, slack**-2.0)
    offset = _stillest(about_mean, slack, size, rounds=1)
    is_pivot = (np.abs(about_mean @ np.r_[offset, 1]).max(1) <= slack).all()
    # A slide with a slight zoom has a fixed point too, far away; no designer put an anchor there.
    turns = np.ptp(np.arctan2(matrices[:, 1, 0], matrices[:, 0, 0])) > TURNING
    limit = size + turns * outline.frame_size.max()
    if is_pivot and (np.abs(offset) <= limit).all():
        yield centre + offset
    yield centre
    # Else the point that stands still on most frames (zoom, then slide), or has the smoothest path (roll).
    for order in (1, 3):
        if len(matrices) > order + 2:
            summed_slack = np.convolve(slack, np.ones(order + 1), "valid")
            offset = _stillest(np.diff(centred, order, 0), summed_slack, size, ROBUST_ROUNDS)
            if (np.abs(offset) <= limit).all() and np.abs(offset).max() > slack.min():
                yield centre + offset


def _stillest(changes: np.ndarray, slack: np.ndarray, size: np.ndarray, rounds: int) -> np.ndarray:
    """The offset that (n, 2, 3) changes of pose move least. Further rounds discount the changes that move it anyway.

    Along a direction that the poses leave open, such as the axis of a flip, the offset stays 0.
    """
    changes = changes / slack[:, None, None]
    weights, offset = np.ones(len(changes)), np.zeros(2)
    for _ in range(rounds):
        normal = np.einsum("n,nij,nik->jk", weights, changes, changes)
        pull = np.diag(weights.sum() / size**2) + 1e-12 * np.eye(2)
        offset = -np.linalg.solve(normal[:2, :2] + 0.1 * pull, normal[:2, 2])
        weights = 1 / (0.1 + ((changes @ np.r_[offset, 1]) ** 2).sum(1)) ** 0.75
    return offset
