"""The paper's errors (section 6.2). All are means on values of 0..1, and lower is better."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from spritecore.bench.scenes import layers
from spritecore.model.clip import spread
from spritecore.model.scene import Scene
from spritecore.render.composite import render

SCORED_FRAMES = 50
"""All of a clip of the paper's length; an even sample of a longer one."""

Distance = Callable[[Tensor, Tensor], Tensor]
"""Between two (1, 3, h, w) pictures of -1..1."""


def load_lpips() -> Distance:
    """With AlexNet, as the authors have it. Its first use downloads the network."""
    import lpips

    return lpips.LPIPS(net="alex", verbose=False)


def score(found: Scene, truth: Scene, perceptual: Distance | None = None) -> dict[str, float]:
    """The "frame", "rgb" and "alpha" errors; and "lpips", given that distance."""
    frames = spread(truth.frame_count, SCORED_FRAMES)
    return frame_errors(found, truth, frames, perceptual) | sprite_errors(found, truth, frames)


@torch.no_grad()
def frame_errors(found: Scene, truth: Scene, frames: list[int], perceptual: Distance | None) -> dict[str, float]:
    """Equation 7: between the two renders."""
    errors: dict[str, list[float]] = {}
    for pair in zip(render(found, frames), render(truth, frames), strict=True):
        got, want = (torch.from_numpy(frame[None, ..., :3]).permute(0, 3, 1, 2) / 255 for frame in pair)
        errors.setdefault("frame", []).append((got - want).abs().mean().item())
        if perceptual:
            errors.setdefault("lpips", []).append(perceptual(2 * got - 1, 2 * want - 1).item())
    return {name: float(np.mean(values)) for name, values in errors.items()}


def sprite_errors(found: Scene, truth: Scene, frames: list[int]) -> dict[str, float]:
    """Equations 8 and 9: between sprites drawn alone, each error under the matching that makes it least.

    As in the authors' code, a sprite's RGB error is weighted by its true alpha and divided by that alpha's sum.
    A sprite that is missing counts as empty, and one too many goes unmatched.
    """
    true_count, missing = len(truth.sprites), max(len(truth.sprites) - len(found.sprites), 0)
    rgb, alpha = np.zeros((2, true_count, len(found.sprites) + missing))
    mass = np.zeros((true_count, 1))
    for got, want in zip(layers(found, frames), layers(truth, frames), strict=True):
        got = np.pad(got, [(0, missing), (0, 0), (0, 0), (0, 0)])
        colours = got[:, :3] / np.maximum(got[:, 3:], 1e-6)
        for k, layer in enumerate(want):
            rgb[k] += np.abs(colours * layer[3] - layer[:3]).mean(1).sum((1, 2))
            alpha[k] += np.abs(got[:, 3] - layer[3]).mean((1, 2)) / len(frames)
            mass[k] += layer[3].sum()
    return {"rgb": _matched(rgb / np.maximum(mass, 1e-6)), "alpha": _matched(alpha)}


def _matched(costs: np.ndarray) -> float:
    """The mean over true sprites. The two backgrounds always go together."""
    return float(costs[0, 0] + costs[1:, 1:][linear_sum_assignment(costs[1:, 1:])].sum()) / len(costs)
