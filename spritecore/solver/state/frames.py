"""Frames held as 8-bit pixels on the solver's device."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from spritecore.model.clip import spread
from spritecore.solver.state.sample_points import Places, Windows

LOSSY = 1.5 / 255
"""Noise above this means a lossy codec, whose ringing and colour bleed widen every edge."""


def shrink(frame: np.ndarray, factor: int) -> np.ndarray:
    """The mean of each factor x factor block. The last blocks are completed from the edge, to keep grids aligned."""
    if factor == 1:
        return frame
    below, right = -frame.shape[0] % factor, -frame.shape[1] % factor
    if below or right:
        frame = cv2.copyMakeBorder(frame, 0, below, 0, right, cv2.BORDER_REPLICATE)
    while factor > 1:
        # Halving is by far OpenCV's fastest area resize.
        step = 2 if factor % 2 == 0 else factor
        frame = cv2.resize(frame, (frame.shape[1] // step, frame.shape[0] // step), interpolation=cv2.INTER_AREA)
        factor //= step
    return frame


def padded(frame: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """An RGB frame with the fourth byte that `Footage` needs."""
    return cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA, out)


def spread_out(count: int, most: int) -> np.ndarray:
    return np.array(spread(count, most) if count else [], int)


def to_image(planes: Tensor) -> np.ndarray:
    """(..., h, w, c) on the host, from (..., c, h, w)."""
    return planes.movedim(-3, -1).contiguous().cpu().numpy()


def to_planes(image: np.ndarray, device: torch.device) -> Tensor:
    """(c, h, w) float32, from (h, w, c)."""
    return torch.as_tensor(image, dtype=torch.float32, device=device).permute(2, 0, 1).contiguous()


@dataclass(frozen=True, eq=False)
class Footage:
    frames: np.ndarray
    """(n, height, width, 4) uint8 RGB. The fourth byte is padding, so that a pixel is fetched as one word."""
    durations: np.ndarray
    """(n,) how many of the clip's frames each stands for."""
    noise: float
    """How far, 0..1, compression alone moves a pixel."""
    device: torch.device
    _words: dict[int, Tensor] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def size(self) -> tuple[int, int]:
        return self.frames.shape[2], self.frames.shape[1]

    def size_at(self, step: int) -> tuple[int, int]:
        return -(-self.size[0] // step), -(-self.size[1] // step)

    def image(self, frame: int) -> np.ndarray:
        """(height, width, 3) float32, 0..1."""
        return self.frames[frame, ..., :3] / np.float32(255)

    def pick(self, frames: np.ndarray) -> "Footage":
        return Footage(self.frames[frames], self.durations[frames], self.noise, self.device)

    def read(self, frames: np.ndarray, places: Places) -> Tensor:
        """(n, 3, p) colours, 0..1, of cells inside the frame."""
        step = places.step
        if step not in self._words:
            shrunk = self.frames if step == 1 else np.stack([shrink(frame, step) for frame in self.frames])
            self._words[step] = torch.as_tensor(shrunk.view(np.int32)[..., 0], device=self.device)
        every = self._words[step]
        if isinstance(places, Windows) and places.alike:
            x0, y0, x1, y1 = (places.reach[0] // step).astype(int).tolist()
            words = every[:, y0:y1, x0:x1].index_select(0, torch.as_tensor(frames, device=self.device))
        else:
            _, height, width = every.shape
            cells = (places.points if step == 1 else places.points / step).int()
            first = torch.as_tensor(frames * (width * height), device=self.device)[:, None]
            words = every.view(-1).index_select(0, (cells[:, 1] * width + cells[:, 0] + first).flatten())
        return (words.view(len(frames), 1, -1) >> self._shifts).bitwise_and_(255).float().mul_(1 / 255)

    @cached_property
    def _shifts(self) -> Tensor:
        return torch.arange(0, 24, 8, dtype=torch.int32, device=self.device)[:, None]
