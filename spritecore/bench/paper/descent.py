"""Sections 3.2, 4.1 and 4.4: Adam on the mean squared error of the whole clip, and the search for the order."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spritecore.bench.paper.masks import Segmented
from spritecore.bench.paper.prior import TexturePrior
from spritecore.bench.paper.start import TEXTURE_SIDE, box_matrices, mean_background, mean_texture
from spritecore.bench.scenes import from_unit_matrices, unit_to_pixels
from spritecore.model.scene import Scene
from spritecore.render.warp import bounds, samples_needed

LEARNING_RATE = 1e-3
ORDER_STEPS = 100
FIRST_OPACITY_LOGIT = 1.0
"""The paper starts opacity "at 1". In the authors' code that is before the sigmoid, where it can still move."""


@dataclass(frozen=True)
class Parts:
    """Which parts of the method are in use: the columns of the paper's Table 2."""

    texture_prior: bool = True
    texture_start: bool = True
    matrix_start: bool = True


ABLATIONS = {
    "no prior": Parts(texture_prior=False),
    "no matrix start": Parts(matrix_start=False),
    "no start": Parts(texture_start=False, matrix_start=False),
}
"""The other rows of Table 2."""


class Descent:
    """The unknowns and their optimiser. Layer 0 is the background, which is opaque and still."""

    def __init__(self, problem: Segmented, parts: Parts, seed: int = 0) -> None:
        frames, masks = problem.frames, problem.masks
        self.problem, self.order = problem, tuple(range(len(masks)))
        self.steps, self.seconds = 0, 0.0
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            self.prior = (TexturePrior() if parts.texture_prior else nn.Identity()).to(frames.device)
            codes = torch.rand(1 + len(masks), 4, TEXTURE_SIDE, TEXTURE_SIDE).to(frames.device)
        if parts.texture_start:
            codes = torch.stack([mean_background(frames, masks), *(mean_texture(frames, mask) for mask in masks)])
        self.codes = nn.Parameter(codes if parts.texture_prior else codes.logit(1e-6))
        placed = masks if parts.matrix_start else torch.ones_like(masks)
        self.matrices = nn.Parameter(torch.stack([box_matrices(mask) for mask in placed]))
        self.opacity = nn.Parameter(frames.new_full(masks.shape[:2], FIRST_OPACITY_LOGIT))
        unknowns = [self.codes, self.matrices, self.opacity, *self.prior.parameters()]
        self.optimiser = torch.optim.Adam(unknowns, LEARNING_RATE)

    def step(self) -> float:
        """One step over all frames. Returns the error before it."""
        began = time.perf_counter()
        background, layers = self._layers()
        if self.steps < ORDER_STEPS:
            self.order = best_order(background, layers, self.problem.frames)
        error = functional.mse_loss(_composite(background, (layers[k] for k in self.order)), self.problem.frames)
        self.optimiser.zero_grad()
        error.backward()
        self.optimiser.step()
        value = error.item()  # waits for a GPU, so that the time is true
        self.steps += 1
        self.seconds += time.perf_counter() - began
        return value

    def _layers(self) -> tuple[Tensor, list[Tensor]]:
        """The (1, 3, h, w) background, and each sprite's premultiplied (frames, 4, h, w)."""
        height, width = self.problem.frames.shape[2:]
        textures = self.prior(self.codes).sigmoid()
        background = functional.interpolate(textures[:1, :3], (height, width), mode="bilinear")
        sprites = zip(textures[1:], self.matrices, self.opacity.sigmoid(), strict=True)
        return background, [warp(texture, matrices, opacity, (width, height)) for texture, matrices, opacity in sprites]

    @torch.no_grad()
    def scene(self) -> Scene:
        clip, back_to_front = self.problem.clip, list(self.order)
        textures = (self.prior(self.codes).sigmoid() * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        scene = from_unit_matrices(
            textures[0],
            textures[1:][back_to_front],
            self.matrices[back_to_front].cpu().numpy(),
            self.opacity[back_to_front].sigmoid().cpu().numpy(),
            (clip.width, clip.height),
            clip.fps,
        )
        boxed = zip(scene.sprites[1:], (self.problem.boxes[k] for k in back_to_front), strict=True)
        named = [replace(sprite, name=box.name or sprite.name, boxes=(box,)) for sprite, box in boxed]
        return replace(scene, sprites=[scene.sprites[0], *named])


def warp(texture: Tensor, matrices: Tensor, opacity: Tensor, size: tuple[int, int]) -> Tensor:
    """(frames, 4, h, w) premultiplied, from a straight texture: `render.composite.draw`, with gradients for the poses.

    Only a window round the sprite is sampled, with as many samples a pixel as the renderer takes on most frames.
    """
    count, texture_size = len(matrices), (texture.shape[2], texture.shape[1])
    in_pixels = unit_to_pixels(matrices.detach().cpu().numpy(), texture_size, size)
    reach, samples = bounds(in_pixels, texture_size, size), int(np.median(samples_needed(in_pixels)))
    window = np.maximum((reach[:, 2:] - reach[:, :2]).max(0), 1)
    corners = np.minimum(reach[:, :2], size - window)

    window_to_frame = matrices.new_tensor(np.diag(window / size))
    window_centres = matrices.new_tensor((2 * corners + window) / size - 1)[..., None]
    inverse = torch.linalg.inv(matrices[..., :2])
    lookups = inverse @ torch.cat([window_to_frame.expand(count, 2, 2), window_centres - matrices[..., 2:]], -1)
    width, height = window.tolist()
    grid = functional.affine_grid(lookups, [count, 4, height * samples, width * samples], align_corners=False)
    premultiplied = torch.cat([texture[:3] * texture[3:], texture[3:]]).expand(count, -1, -1, -1)
    patches = functional.avg_pool2d(functional.grid_sample(premultiplied, grid, align_corners=False), samples)
    placed = zip(patches * opacity[:, None, None, None], corners.tolist(), strict=True)
    return torch.stack([functional.pad(it, (x, size[0] - x - width, y, size[1] - y - height)) for it, (x, y) in placed])


def _composite(background: Tensor, layers: Iterable[Tensor]) -> Tensor:
    for layer in layers:
        colour, alpha = layer.split([3, 1], 1)
        background = torch.addcmul(colour, background, 1 - alpha)
    return background


@torch.no_grad()
def best_order(background: Tensor, layers: list[Tensor], frames: Tensor) -> tuple[int, ...]:
    """The best of all orders. They differ only where layers overlap, so only those pixels are compared."""
    frame, y, x = torch.where(torch.stack([layer[:, 3] > 0 for layer in layers]).sum(0) > 1)
    behind, target, *shared = (
        image.expand(len(frames), -1, -1, -1)[frame, :, y, x].T.contiguous()[None]
        for image in (background, frames, *layers)
    )
    orders = list(permutations(range(len(layers))))
    errors = [(_composite(behind, (shared[k] for k in order)) - target).square().sum() for order in orders]
    return orders[int(torch.stack(errors).argmin())]
