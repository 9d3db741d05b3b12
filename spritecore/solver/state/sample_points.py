"""Where on some frames the solver looks: at scattered pixels, or at every cell of a window."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor


def grid(corners: np.ndarray, size: tuple[int, int], device: torch.device, step: int = 1) -> Tensor:
    """(n, 2, height * width) pixel centres of windows of (width, height) cells at (n, 2) corners."""
    xs, ys = ((torch.arange(count, device=device) + 0.5) * step for count in size)
    cells = torch.stack([xs.expand(size[1], -1), ys[:, None].expand(-1, size[0])]).flatten(1)
    return cells + cells.new_tensor(corners)[..., None]


@dataclass(frozen=True)
class Spots:
    points: Tensor
    """(n, 2, p) centres of cells."""
    reach: np.ndarray
    """(n, 4) rectangles that hold them."""
    step: int = 1
    """The width of a cell in pixels."""

    @property
    def count(self) -> int:
        return self.points.shape[2]

    def rows(self, rows: np.ndarray) -> "Spots":
        chosen = self.points.index_select(0, torch.as_tensor(rows, device=self.points.device))
        return Spots(chosen, self.reach[rows], self.step)


@dataclass(frozen=True)
class Windows:
    corners: np.ndarray
    """(n, 2) in whole pixels."""
    size: tuple[int, int]
    """Columns and rows of cells."""
    device: torch.device
    step: int = 1

    @property
    def count(self) -> int:
        return self.size[0] * self.size[1]

    @cached_property
    def alike(self) -> bool:
        """Whether it is the same window on every frame."""
        return bool((self.corners == self.corners[0]).all())

    @cached_property
    def points(self) -> Tensor:
        cells = grid(self.corners[:1] if self.alike else self.corners, self.size, self.device, self.step)
        return cells.expand(len(self.corners), -1, -1)

    @cached_property
    def reach(self) -> np.ndarray:
        return np.hstack([self.corners, self.corners + np.array(self.size) * self.step])

    def rows(self, rows: np.ndarray | slice) -> "Windows":
        return replace(self, corners=self.corners[rows])

    def narrowed(self, canvas: Tensor, rows: np.ndarray, reach: np.ndarray) -> tuple[Tensor, "Windows"]:
        """The part of a (n, c, p) canvas, and of the windows, that holds these rows' (m, 4) rectangles when blurred."""
        cells = (reach - np.tile(self.corners[rows], 2)) / self.step
        x0, y0 = (cells[:, :2].min(0) - 2).clip(0, np.subtract(self.size, 1)).astype(int).tolist()
        x1, y1 = (cells[:, 2:].max(0) + 3).astype(int).tolist()
        part = canvas.unflatten(2, self.size[::-1])[..., y0:y1, x0:x1]
        corners = self.corners + np.array([x0, y0]) * self.step
        return part, replace(self, corners=corners, size=(part.shape[3], part.shape[2]))


Places = Spots | Windows
