"""A small U-Net that tells, for each pixel of a picture, how much of it is drawn lettering."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

WEIGHTS = Path(__file__).with_name("weights.npz")
INK, TRIM, LINE = range(3)
"""The planes that it returns: the letters' fill; that with its outline and shadow; the middle band of each line."""
WIDTHS = (32, 48, 64, 64)
"""The channels at a half, a quarter, an eighth and a sixteenth of the picture's size."""
STRIDE = 2 ** len(WIDTHS)


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


class LetteringNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        first, last = WIDTHS[0], WIDTHS[-1]
        self.enter = nn.Sequential(nn.Conv2d(3, first, 4, 2, 1, bias=False), nn.BatchNorm2d(first), nn.ReLU(True))
        self.top = _convolution(first, first)
        self.down = nn.ModuleList(nn.Sequential(_convolution(a, b, 2), _convolution(b, b)) for a, b in pairwise(WIDTHS))
        self.bottom = _convolution(last, last)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.up = nn.ModuleList(_convolution(a, a) for a in WIDTHS[:-1])
        self.leave = nn.Conv2d(first, 3 * 4, 3, 1, 1)

    def forward(self, pictures: Tensor) -> Tensor:
        """(n, 3, h, w) logits from (n, 3, h, w) sRGB 0..1, whose sides are multiples of STRIDE."""
        levels = [self.top(self.enter(pictures - 0.5))]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels[-1] + self.bottom(levels[-1])
        for level in reversed(range(len(self.up))):
            coarse = functional.interpolate(self.narrow[level](features), scale_factor=2)
            features = self.up[level](levels[level] + coarse)
        return functional.pixel_shuffle(self.leave(features), 2)


@cache
def load_network(path: Path) -> LetteringNet:
    network = LetteringNet()
    with np.load(path) as weights:
        network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    return network.eval()
