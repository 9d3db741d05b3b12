"""What the frames say of a layer's texels. Each residual is pulled back to them, where the problem is linear."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.device import batches
from spritecore.solver.imaging.masks import slope
from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y, matrices_of, transform
from spritecore.solver.state.sample_points import Windows
from spritecore.solver.state.stack import Stack, squared

ALIGNED = 1e-4
"""A window whose matrix is this close to the identity is on the texels already."""


@dataclass(frozen=True)
class View:
    """Some frames as one layer's texels see them; each is (n, channels, texels)."""

    rows: slice
    error: Tensor
    behind: Tensor
    through: Tensor
    """0 outside the frame."""
    clear: Tensor

    def added_by(self, texture: Tensor, opacity: np.ndarray) -> Tensor:
        """(n, 3, texels) what a (4, h, w) texture adds to these frames at (n,) opacities."""
        flat = texture.flatten(1)
        return (flat[:3] - flat[3:] * self.behind) * self.through * flat.new_tensor(opacity[:, None, None])


def pull_back(stack: Stack, index: int, frames: np.ndarray) -> Iterator[View]:
    layer, device = stack.layers[index], stack.footage.device
    art = layer.art
    texels = Windows(np.zeros((1, 2)), art.size, device)
    reach = art.reach(layer.poses[frames], (0, 0, *art.size))
    for rows in batches(len(frames), art.size[0] * art.size[1], device):
        chosen = frames[rows]
        windows = stack.windows(reach[rows])
        corners, size = windows.corners, windows.size
        around, drawn = stack.around(index, chosen, windows), layer.draw(chosen, windows)
        added = drawn[:, :3].addcmul_(drawn[:, 3:], around.behind, value=-1)
        error = around.residual.addcmul_(added, around.through, value=-1)
        planes = torch.cat([error, around.through, *([around.behind, around.clear] if index else [])], 1)
        to_window = matrices_of(layer.poses[chosen], art.anchor) - np.dstack([np.zeros((len(chosen), 2, 2)), corners])
        if size != art.size or np.abs(to_window - np.eye(2, 3)).max() > ALIGNED:
            unit = transform(to_window * (2 / np.array(size))[:, None] - (0, 0, 1), texels.points)
            inside = (unit.abs() < 1).all(1)
            planes, points = planes.unflatten(2, size[::-1]), unit.transpose(1, 2)[:, None]
            planes = functional.grid_sample(planes, points, "bilinear", "border", False)[:, :, 0]
            planes[:, 3] *= inside
        yield View(rows, planes[:, :3], planes[:, 4:7], planes[:, 3:4], planes[:, 7:])


@dataclass(frozen=True)
class Evidence:
    """What the frames say of each texel; all are (h, w) or (h, w, 3)."""

    look: np.ndarray
    behind: np.ndarray
    weight: np.ndarray
    variety: np.ndarray
    """The variance of the backdrop, which is how well alpha is measured."""
    alpha: np.ndarray
    scatter: np.ndarray
    """The error that no texture can remove."""
    clear: np.ndarray
    """How much of the time the texel has nothing but the background behind it, and nothing in front."""

    @cached_property
    def edges(self) -> np.ndarray:
        return slope(self.look)

    def precision(self, noise: np.ndarray) -> np.ndarray:
        """One over the variance of `alpha`."""
        # Resampling errors at edges do not average out, and a few frames can make them look like a measurement.
        error = self.scatter**2 + (1.5 * noise) ** 2 + (0.06 * self.edges) ** 2
        return self.variety / error * self.weight.clip(0, 2)


def gather(stack: Stack, index: int, frames: np.ndarray, weights: np.ndarray, outlier: float) -> Evidence:
    layer = stack.layers[index]
    art, poses = layer.art, layer.poses[frames]
    sums = art.texture.new_zeros(11, art.size[0] * art.size[1])
    sharpness = np.minimum(np.abs(poses[:, SCALE_X : SCALE_Y + 1]), 1).prod(1)
    opacities, shares = sums.new_tensor(np.stack([poses[:, OPACITY], weights * sharpness**2]))[..., None, None]
    for view in pull_back(stack, index, frames):
        strength = view.through * opacities[view.rows]
        squares = squared(view.error)[:, None]
        trust = shares[view.rows] * (squares / outlier**2).add_(1).rsqrt_()
        once = trust * strength
        twice = once * strength
        sums[0:1] += twice.sum(0)
        sums[1:4] += (view.error * once).sum(0)
        sums[4:7] += (view.behind * twice).sum(0)
        sums[7:8] += (squared(view.behind)[:, None] * twice).sum(0)
        sums[8:9] += ((view.error * view.behind).sum(1, keepdim=True) * once).sum(0)
        sums[9:10] += (squares * trust * (view.through > 0.1)).sum(0)
        sums[10:] += (view.clear * view.through * twice).sum(0)
    means = (sums / (sums[:1] + 1e-9)).unflatten(1, art.size[::-1])
    error, behind = means[1:4], means[4:7]
    variety = (means[7] - behind.square().sum(0)).clamp_(min=0)
    change = (means[8] - (error * behind).sum(0)) / (variety + 1e-5)
    scatter = (means[9] - error.square().sum(0) - change**2 * variety).clamp_(min=0).sqrt_()
    look = (art.texture[:3] + error + (1 - art.texture[3]) * behind).clamp_(0, 1)
    rest = torch.stack([sums[0].view_as(variety), variety, art.texture[3] - change, scatter, means[10]]).cpu().numpy()
    # Each channel stays in one block of memory, on which numpy is several times faster.
    return Evidence(*(planes.permute(1, 2, 0).cpu().numpy() for planes in (look, behind)), *rest)
