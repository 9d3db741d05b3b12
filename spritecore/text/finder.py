"""Lines of drawn lettering in a picture."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from spritecore.text.network import INK, LINE, STRIDE, WEIGHTS, load_network

LEAST_INK = 0.3
"""Thin strokes cover no pixel fully, so this much makes a pixel part of a letter."""
SHORTEST_BAND = 8
BAND_REACH = 1.2
"""Letters rise and fall beyond the band through their middle by up to this many times its height."""


@dataclass(frozen=True)
class Line:
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1 round its letters."""
    ink: np.ndarray
    """(y1 - y0, x1 - x0) 0..1."""
    certainty: float
    """0..1: how sure the network is that this is a line of lettering."""

    def moved(self, x: int, y: int) -> "Line":
        x0, y0, x1, y1 = self.box
        return Line((x0 + x, y0 + y, x1 + x, y1 + y), self.ink, self.certainty)

    def local(self, box: tuple[int, int, int, int]) -> tuple[int, int, int, int]:
        """A box of the picture, as a box of `ink`."""
        x, y = self.box[:2]
        return box[0] - x, box[1] - y, box[2] - x, box[3] - y


@torch.inference_mode()
def find_lettering(picture: np.ndarray, zoom: float = 1) -> np.ndarray:
    """(h, w, 3) 0..1, the planes INK, TRIM and LINE of an (h, w, 3) uint8 picture.

    The network knows type from 9 to 84 pixels, and is shown the picture `zoom` times as large.
    """
    height, width = picture.shape[:2]
    across, down = max(round(width * zoom), 1), max(round(height * zoom), 1)
    shown = cv2.resize(picture, (across, down), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    shown = cv2.copyMakeBorder(shown, 0, -down % STRIDE, 0, -across % STRIDE, cv2.BORDER_REPLICATE)
    logits = load_network(WEIGHTS)(torch.from_numpy(shown)[None].permute(0, 3, 1, 2) / 255)
    planes = logits[0, :, :down, :across].sigmoid().permute(1, 2, 0).contiguous().numpy()
    return cv2.resize(planes, (width, height), interpolation=cv2.INTER_LINEAR if zoom < 1 else cv2.INTER_AREA)


def split_lines(planes: np.ndarray) -> list[Line]:
    """Each band of the LINE plane, with the ink that is nearer to it than to any other."""
    count, bands, facts, _ = cv2.connectedComponentsWithStats((planes[..., LINE] > 0.5).view(np.uint8))
    kept = [band for band in range(1, count) if facts[band, cv2.CC_STAT_WIDTH] >= SHORTEST_BAND]
    if not kept:
        return []
    outside = ~np.isin(bands, kept)
    distance, nearest = cv2.distanceTransformWithLabels(outside.view(np.uint8), cv2.DIST_L2, 3)
    # A letter goes whole to the line that most of it is nearest to, unless it joins two lines.
    count, letters = cv2.connectedComponents((planes[..., INK] > LEAST_INK).view(np.uint8))
    inked = letters > 0
    choices = int(nearest.max()) + 1
    votes = np.bincount((letters * choices + nearest)[inked], minlength=count * choices).reshape(count, choices)
    agreed = (votes.max(1) > 0.7 * votes.sum(1))[letters]
    nearest = np.where(agreed & outside, votes.argmax(1)[letters], nearest)
    lines = []
    for band in kept:
        x, y, width, height, area = facts[band].tolist()
        reach = int(BAND_REACH * area / width) + 2
        left, top = max(x - reach, 0), max(y - reach, 0)
        part = np.s_[top : y + height + reach, left : x + width + reach]
        own, ink = bands[part] == band, planes[part][..., INK]
        mine = (nearest[part] == nearest[part][own][0]) & (distance[part] <= reach) & (ink > LEAST_INK)
        x, y, width, height = cv2.boundingRect(mine.view(np.uint8))
        if width:
            box = left + x, top + y, left + x + width, top + y + height
            certainty = float(planes[part][..., LINE][own].mean())
            lines.append(Line(box, (ink * mine)[y : y + height, x : x + width], certainty))
    return lines
