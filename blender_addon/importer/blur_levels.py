"""Blur with one sample a pixel: a picture is blurred beforehand, ever more, and its material mixes two of the levels.

Each level has twice the variance of the one before, on texels of twice the area. They stand side by side in one image.
"""

import math
from typing import Any

import bpy
import numpy as np

from . import textures
from .graph import Graph, Number, Term

LEVELS = 18
SHRINK = math.sqrt(0.5)
BLUR = 0.9
"""Each level's standard deviation, in its own texels."""
MOST_BLUR = BLUR / SHRINK ** (LEVELS - 1)
"""In the picture's texels."""
STEP = math.sqrt(BLUR**2 - 1 / 3)
"""What a level adds to the one before, in that one's texels. Cubic interpolation adds the variance of 1/3."""
TAPS = 6
BORDER = 6
"""Texels round each level, for its blur to spread into."""
GUARD = 2.5
"""How much of the border only the interpolation reaches."""
WIDENING = 3.5
"""The levels' widths add up to less than this many times the picture's."""


def pack(name: str, image: bpy.types.Image, extend: bool) -> bpy.types.Image:
    """The levels of each of the image's tiles. If `extend`, a picture's edge continues."""
    pictures = map(textures.decode, textures.unpack(image))
    return textures.pack(name, [textures.encode(side_by_side(picture, extend)) for picture in pictures])


def side_by_side(picture: np.ndarray, extend: bool) -> np.ndarray:
    """From and to (h, w, 4) straight RGBA in 0..1, top row first."""
    height, width = picture.shape[:2]
    level = np.pad(picture[::-1], ((1, 1), (1, 1), (0, 0)), "edge" if extend else "constant").astype(np.float32)
    level[..., :3] *= level[..., 3:]
    places = [np.arange(-1, side + 1) + 0.5 for side in (height, width)]
    sheet = np.zeros((height + 2 * BORDER, math.ceil(WIDENING * width) + 2 * BORDER * LEVELS, 4), np.float32)
    for number in range(LEVELS):
        scale = SHRINK**number
        left, right = (_left(width, k, SHRINK**k) for k in (number, number + 1))
        rows, columns = np.arange(math.ceil(height * scale) + 2 * BORDER), np.arange(round(left), round(right))
        wanted = [(rows + 0.5 - BORDER) / scale, (columns + 0.5 - left - BORDER) / scale]
        for axis in (0, 1):
            level = _resample(level, axis, (wanted[axis] - places[axis][0]) / (places[axis][1] - places[axis][0]))
        places, part = wanted, sheet[: len(rows), columns[0] : columns[-1] + 1]
        part[..., :3], part[..., 3] = level[..., :3] / np.maximum(level[..., 3:], 1e-6), level[..., 3]
    return sheet[::-1]


def look_up(
    graph: Graph,
    levels: bpy.types.Image,
    point: tuple[Term, Term],
    size: tuple[Number, Number],
    tile: tuple[Number, Number],
    variance: Term,
) -> list[tuple[Any, Term]]:
    """Two image nodes, each with its share of the blur of this variance. What is left of 1 is the sharp picture's.

    The point and the variance are in the picture's texels, from its bottom left.
    """
    (x, y), (width, height) = point, size
    ratio = graph.math("MINIMUM", variance / BLUR**2, 2 ** (LEVELS - 1))
    lower = graph.within(
        graph.math("FLOOR", graph.math("LOGARITHM", graph.math("MAXIMUM", ratio, 1), 2)), 0, LEVELS - 2
    )
    upper_share = graph.ramp(ratio, graph.math("POWER", 0.5, lower), -1)
    lower_share = graph.math("MINIMUM", ratio, 1) - upper_share
    sheet_width = graph.math("CEIL", width * WIDENING) + 2 * BORDER * LEVELS
    found = []
    for number, share in ((lower, lower_share), (lower + 1, upper_share)):
        scale = graph.math("POWER", SHRINK, number)
        across, up = (
            graph.within(scale * place, GUARD - BORDER, scale * side + (BORDER - GUARD)) + BORDER
            for place, side in ((x, width), (y, height))
        )
        across = (across + _left(width, number, scale)) / sheet_width
        place = graph.join(across + tile[0], up / (height + 2 * BORDER) + tile[1])
        found.append((graph.node("TexImage", place, image=levels, interpolation="Cubic", extension="EXTEND"), share))
    return found


def _left(width: Any, number: Any, scale: Any) -> Any:
    """Where a level's border begins: after the widths of those before it, which are a geometric series."""
    return (1 - scale) * (width / (1 - SHRINK)) + number * (2 * BORDER)


def _resample(values: np.ndarray, axis: int, places: np.ndarray) -> np.ndarray:
    """Gaussian averages round these fractional indices. The first and last texels continue."""
    taps = np.floor(places).astype(int) + np.arange(1 - TAPS // 2, 1 + TAPS // 2)[:, None]
    weights = np.exp(-0.5 * ((taps - places) / STEP) ** 2).astype(np.float32)
    weights = (weights / weights.sum(0)).reshape(TAPS, -1, *[1] * (2 - axis))
    total = np.zeros((*values.shape[:axis], len(places), *values.shape[axis + 1 :]), np.float32)
    for indices, weight in zip(taps, weights, strict=True):
        total += values.take(indices, axis, mode="clip") * weight
    return total
