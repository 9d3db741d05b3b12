"""The footage together with the layers that explain it, and what surrounds any one of them.

With B behind a sprite, and the colour F and transmittance T of what lies in front, a frame is
`F + T * (o * C + (1 - o * a) * B)`. So the sprite adds `o * T * (C - a * B)` to the frame as it is without it.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from spritecore.stages.device import batches
from spritecore.stages.footage import Footage, to_image
from spritecore.stages.layer import Layer
from spritecore.stages.masks import warp
from spritecore.stages.pose import inverse_of

SATURATION = 0.2
"""The colour error that counts half as much as a wholly wrong pixel."""


def squared(colours: Tensor) -> Tensor:
    """(n, p) squared lengths of (n, 3, p) colours."""
    return colours.square().sum(1)


def penalty(squares: Tensor, noise: float) -> Tensor:
    """0..1 for a squared colour error: flat within the noise, linear for a faint sprite, level for an occluder."""
    error = (squares + noise**2).sqrt_().sub_(noise)
    return error.div_(error + SATURATION)


def grid(corners: np.ndarray, size: tuple[int, int], device: torch.device, step: int = 1) -> Tensor:
    """(n, 2, height * width) pixel centres of windows of (width, height) cells at (n, 2) corners."""
    xs, ys = ((torch.arange(count, device=device) + 0.5) * step for count in size)
    cells = torch.stack([xs.expand(size[1], -1), ys[:, None].expand(-1, size[0])]).flatten(1)
    return cells + cells.new_tensor(corners)[..., None]


@dataclass(frozen=True)
class Surroundings:
    residual: Tensor
    """(n, 3, p) the footage less every other layer: what is left for this sprite to explain."""
    behind: Tensor
    """(n, 3, p) B."""
    through: Tensor
    """(n, 1, p) T."""
    clear: Tensor
    """(n, 1, p) how much of B is the bare background."""


@dataclass(frozen=True)
class Stack:
    footage: Footage
    layers: tuple[Layer, ...]
    """From back to front; the first is the background."""

    def put(self, index: int, layer: Layer) -> "Stack":
        """With one layer replaced or, at the index past the end, added in front."""
        return replace(self, layers=(*self.layers[:index], layer, *self.layers[index + 1 :]))

    def without(self, index: int) -> "Stack":
        return replace(self, layers=self.layers[:index] + self.layers[index + 1 :])

    def moved(self, index: int, place: int) -> "Stack":
        layers = list(self.layers)
        layers.insert(place, layers.pop(index))
        return replace(self, layers=tuple(layers))

    @property
    def sprites(self) -> range:
        return range(1, len(self.layers))

    def around(
        self,
        index: int,
        frames: np.ndarray,
        points: Tensor,
        reach: np.ndarray,
        step: int = 1,
        size: tuple[int, int] | None = None,
    ) -> Surroundings:
        """What surrounds one layer at (n, 2, p) pixel centres, which lie within the (n, 4) rectangles `reach`.

        If the points are the cells of those rectangles, `size` is their (columns, rows).
        """
        residual = self.footage.read(frames, points, step)
        if index:
            behind = self.layers[0].draw(frames, points, step)
            behind[:, 3] = 0
            _lay(behind, self.layers[1:index], frames, points, reach, step, size)
        else:
            behind = points.new_zeros(len(frames), 4, points.shape[2])
        ahead = tuple(layer for layer in self.layers[index + 1 :] if layer.meets(frames, reach, step).any())
        if ahead:
            front = points.new_zeros(behind.shape)
            _lay(front, ahead, frames, points, reach, step, size)
            through = 1 - front[:, 3:]
            residual.sub_(front[:, :3]).addcmul_(through, behind[:, :3], value=-1)
        else:
            through = torch.ones_like(behind[:, 3:])
            residual.sub_(behind[:, :3])
        return Surroundings(residual, behind[:, :3], through, 1 - behind[:, 3:])

    def inside(
        self, index: int, frames: np.ndarray, corners: np.ndarray, size: tuple[int, int], step: int = 1
    ) -> tuple[Surroundings, Tensor]:
        """What surrounds one layer in windows of (columns, rows) cells at (n, 2) corners; and the cells' centres."""
        alike = (corners == corners[0]).all()
        points = grid(corners[:1] if alike else corners, size, self.footage.device, step).expand(len(frames), -1, -1)
        return self.around(index, frames, points, np.c_[corners, corners + np.array(size) * step], step, size), points

    def whole(self, index: int, frames: np.ndarray, step: int = 1) -> Surroundings:
        """What surrounds one layer, over whole frames."""
        return self.inside(index, frames, np.zeros((len(frames), 2)), self.footage.size_at(step), step)[0]

    def backdrop(self, frame: int) -> np.ndarray:
        """(height, width, 3) all the layers, drawn on one frame."""
        drawn = self.whole(len(self.layers), np.array([frame])).behind
        return to_image(drawn[0].unflatten(1, self.footage.size[::-1]))

    def plate(self, frame: int) -> np.ndarray:
        """(height, width, 3) the background alone, drawn on one frame."""
        return replace(self, layers=self.layers[:1]).backdrop(frame)

    def uncovered(self, frame: int) -> np.ndarray:
        """(height, width) how much of the background shows through the sprites on one frame."""
        return self.whole(len(self.layers), np.array([frame])).clear.view(self.footage.size[::-1]).cpu().numpy()

    def doubt(self, frame: int) -> np.ndarray:
        """(height, width) the colour error to expect of the background, where it was invented."""
        background = self.layers[0]
        if background.art.doubt is None:
            return np.zeros(self.footage.size[::-1], np.float32)
        return warp(background.art.doubt, inverse_of(background.matrices[frame, None])[0], self.footage.size)

    def windows(self, reach: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
        """(n, 2) corners and one size of whole-pixel windows, inside the frame, that cover (n, 4) rectangles."""
        limit = np.array(self.footage.size)
        low, high = np.clip(np.floor(reach[:, :2]), 0, limit), np.clip(np.ceil(reach[:, 2:]), 0, limit)
        size = np.maximum((high - low).max(0), 1)
        return np.minimum(low, limit - size), (int(size[0]), int(size[1]))

    def cost(self, frames: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """(n,) the summed penalty of what is unexplained about (n, 4) rectangles."""
        corners, size = self.windows(reach)
        result = np.zeros(len(frames))
        for batch in batches(len(frames), size[0] * size[1], self.footage.device):
            residual = self.inside(len(self.layers), frames[batch], corners[batch], size)[0].residual
            result[batch] = penalty(squared(residual), self.footage.noise).sum(1).cpu().numpy()
        return result


def _lay(
    canvas: Tensor,
    layers: tuple[Layer, ...],
    frames: np.ndarray,
    points: Tensor,
    reach: np.ndarray,
    step: int,
    size: tuple[int, int] | None,
) -> None:
    """Composite layers over a (n, 4, p) canvas in place."""
    for layer in layers:
        meets = np.flatnonzero(layer.meets(frames, reach, step))
        if not len(meets):
            continue
        part, spots = canvas, points
        if size is not None:
            cells = (layer.reach[frames[meets]] - np.tile(reach[meets, :2], 2)) / step
            x0, y0 = (cells[:, :2].min(0) - 2).clip(min=0).astype(int).tolist()
            x1, y1 = (cells[:, 2:].max(0) + 3).astype(int).tolist()
            part, spots = (planes.unflatten(2, size[::-1])[..., y0:y1, x0:x1] for planes in (canvas, points))
        shared = points.stride(0) == 0
        if len(meets) > 0.7 * len(frames):
            spots = spots[:1].flatten(2).expand(len(frames), -1, -1) if shared else spots.flatten(2)
            drawn = layer.draw(frames, spots, step).view(part.shape)
            part.addcmul_(part, drawn[:, 3:], value=-1).add_(drawn)
        else:
            rows = torch.as_tensor(meets, device=points.device)
            spots = (
                spots[:1].flatten(2).expand(len(meets), -1, -1) if shared else spots.index_select(0, rows).flatten(2)
            )
            drawn = layer.draw(frames[meets], spots, step).view(-1, *part.shape[1:])
            part.index_copy_(0, rows, drawn.addcmul(part.index_select(0, rows), 1 - drawn[:, 3:]))
