"""The footage together with the layers that explain it, and what surrounds any one of them.

With B behind a sprite, and the colour F and transmittance T of what lies in front, a frame is
`F + T * (o * C + (1 - o * a) * B)`. So the sprite adds `o * T * (C - a * B)` to the frame as it is without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from spritecore.device import batches
from spritecore.model.affine import inverse_of
from spritecore.solver.imaging.masks import warp
from spritecore.solver.state.frames import Footage, to_image
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.sample_points import Places, Windows

SATURATION = 0.2
"""The colour error that counts half as much as a wholly wrong pixel."""
MOST_ROWS = 0.7
"""A layer that is on more than this share of the frames is drawn on them all, which is quicker than picking them."""


def squared(colours: Tensor) -> Tensor:
    """(n, p) squared lengths of (n, 3, p) colours."""
    return colours.square().sum(1)


def penalty(squares: Tensor, noise: float) -> Tensor:
    """0..1 for a squared colour error: flat within the noise, linear for a faint sprite, level for an occluder."""
    error = (squares + noise**2).sqrt_().sub_(noise)
    return error.div_(error + SATURATION)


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

    def around(self, index: int, frames: np.ndarray, places: Places) -> Surroundings:
        """What surrounds one layer at some places on each of these frames."""
        residual = self.footage.read(frames, places)
        if index:
            behind = self.layers[0].draw(frames, places)
            behind[:, 3] = 0
            _lay(behind, self.layers[1:index], frames, places)
        else:
            behind = residual.new_zeros(1, 4, 1).expand(len(frames), -1, places.count)
        ahead = [layer for layer in self.layers[index + 1 :] if layer.meets(frames, places.reach, places.step).any()]
        if ahead:
            front = residual.new_zeros(behind.shape)
            _lay(front, ahead, frames, places)
            through = 1 - front[:, 3:]
            residual.sub_(front[:, :3]).addcmul_(through, behind[:, :3], value=-1)
        else:
            through = torch.ones_like(behind[:, 3:])
            residual.sub_(behind[:, :3])
        return Surroundings(residual, behind[:, :3], through, 1 - behind[:, 3:])

    def whole(self, index: int, frames: np.ndarray, step: int = 1) -> Surroundings:
        """What surrounds one layer, over whole frames."""
        return self.around(
            index, frames, Windows(np.zeros((len(frames), 2)), self.footage.size_at(step), self.footage.device, step)
        )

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

    def windows(self, reach: np.ndarray) -> Windows:
        """Windows of one size, inside the frame, that cover (n, 4) rectangles."""
        limit = np.array(self.footage.size)
        low, high = np.clip(np.floor(reach[:, :2]), 0, limit), np.clip(np.ceil(reach[:, 2:]), 0, limit)
        size = np.maximum((high - low).max(0), 1)
        return Windows(np.minimum(low, limit - size), (int(size[0]), int(size[1])), self.footage.device)

    def cost(self, frames: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """(n,) the summed penalty of what is unexplained about (n, 4) rectangles."""
        windows = self.windows(reach)
        result = np.zeros(len(frames))
        for batch in batches(len(frames), windows.count, self.footage.device):
            residual = self.around(len(self.layers), frames[batch], windows.rows(batch)).residual
            result[batch] = penalty(squared(residual), self.footage.noise).sum(1).cpu().numpy()
        return result


def _lay(canvas: Tensor, layers: Sequence[Layer], frames: np.ndarray, places: Places) -> None:
    """Composite layers over a (n, 4, p) canvas in place."""
    for layer in layers:
        meets = np.flatnonzero(layer.meets(frames, places.reach, places.step))
        if not len(meets):
            continue
        part, near = canvas, places
        if isinstance(places, Windows):
            part, near = places.narrowed(canvas, meets, layer.reach[frames[meets]])
        if len(meets) > MOST_ROWS * len(frames):
            drawn = layer.draw(frames, near).view(part.shape)
            part.addcmul_(part, drawn[:, 3:], value=-1).add_(drawn)
        else:
            rows = torch.as_tensor(meets, device=canvas.device)
            drawn = layer.draw(frames[meets], near.rows(meets)).view(-1, *part.shape[1:])
            part.index_copy_(0, rows, drawn.addcmul(part.index_select(0, rows), 1 - drawn[:, 3:]))
