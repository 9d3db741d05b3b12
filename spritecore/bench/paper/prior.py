"""Section 4.1: the texture prior, one small U-Net that all sprites share."""

import torch
from torch import Tensor, nn

WIDTH = 16
"""The paper gives no size. The authors' code has one level of this width, with batch normalisation."""


def _block(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(channels, WIDTH, 3, padding=1), nn.BatchNorm2d(WIDTH), nn.ReLU())


class TexturePrior(nn.Module):
    """From (sprites, 4, h, w) codes to the logits of as many RGBA textures."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _block(4)
        up = nn.Upsample(scale_factor=2, mode="bilinear")
        self.coarse = nn.Sequential(_block(WIDTH), nn.MaxPool2d(2), up, _block(WIDTH))
        self.out = nn.Conv2d(2 * WIDTH, 4, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, codes: Tensor) -> Tensor:
        fine = self.fine(codes)
        return self.out(torch.cat([self.coarse(fine), fine], 1))
