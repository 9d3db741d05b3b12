"""Bars and caption boxes: a rectangle, opaque or translucent, whose outline stays put while the footage changes."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import Rectangle, dilate, erode, length, subsample
from spritecore.solver.overlays.overlay import TRUSTED, covered

FAINT_STEP = 0.025
"""A step of this much trusted colour counts as half an edge."""
CHOICES, TRIED = 3, 10
"""The likeliest places that are kept for each side, and the likeliest rectangles that are tested as a blend."""
LEAST_SUPPORT = 0.3
"""The share of its length along which every side must show."""
LEAST_GAIN, LEAST_SIDE_GAIN = 0.9, 0.1
"""The log-likelihood that a blend must gain for each pixel of the outline, and of its poorest side."""
ALPHAS = np.linspace(1, 0.2, 17).tolist()
WIDEST_BAND = 0.3
"""The share of the frame's height that a translucent panel with only one edge may cover."""
TRANSLUCENCY_COST = 0.3
"""The gain that a translucent panel needs over an opaque one. Over plain footage, they look alike."""
FLAT, MOSTLY = 0.04, 0.88
"""An opaque panel is plain if this share of it is within this distance of one colour."""

Spans = tuple[range, range, range, range]
"""Where each of x0, y0, x1, y1 may lie."""


@dataclass(frozen=True)
class Blend:
    alpha: float
    colour: np.ndarray
    """(3,) premultiplied."""
    gain: float


def find_panel(
    views: np.ndarray, hidden: np.ndarray, lettered: np.ndarray, spans: Spans, borders: Rectangle
) -> Rectangle | None:
    """The panel that (n, h, w, 3) uint8 views all show, if there is one. `hidden` is (h, w): what lies in front.

    No side runs through the part of that which is `lettered`. A side may lie on one of the frame's `borders`,
    where it has no edge.
    """
    trusted = views @ (TRUSTED.T / 255)
    across, down = (_edges(trusted, axis) * np.pad(~lettered, (0, 1)) for axis in (2, 1))
    lefts, tops, rights, bottoms = spans
    if not (shared := down[:, max(lefts[-1], 0) : max(rights[0], 0)]).size:
        return None
    middle = shared.mean(1)
    rectangles = []
    for y0, y1 in product(_peaks(middle, tops, borders[1]), _peaks(middle, bottoms, borders[3])):
        third = (y1 - y0) // 3
        upright = across[y0 + third : y1 - third].mean(0) if y1 > y0 else across[0] * 0
        for x0, x1 in product(_peaks(upright, lefts, borders[0]), _peaks(upright, rights, borders[2])):
            box = x0, y0, x1, y1
            if x1 - x0 > 6 and y1 - y0 > 6:
                sides = upright[x0], down[y0, x0:x1].mean(), upright[x1], down[y1, x0:x1].mean()
                support = [each for each, *pair in zip(sides, box, borders, strict=True) if pair[0] != pair[1]]
                # A panel that runs to the frame's side must show along the way.
                ways = [np.s_[: lefts[-1]]] * (x0 == borders[0]) + [np.s_[rights[0] : -1]] * (x1 == borders[2])
                levels = [y for y in (y0, y1) if y not in borders[1::2]]
                runs = all(down[levels, way].mean() > LEAST_SUPPORT for way in ways if down[levels, way].size)
                if support and runs and min(support) > LEAST_SUPPORT:
                    rectangles.append((min(support) + np.mean(support) + 0.02 * len(support), box))
    blends = [(_blend(views, hidden, box, borders), box) for _, box in sorted(rectangles, reverse=True)[:TRIED]]
    found = [(blend.gain, box) for blend, box in blends if blend]
    return max(found)[1] if found else None


def _edges(trusted: np.ndarray, axis: int) -> np.ndarray:
    """(h + 1, w + 1) 0..1: how surely there is an edge before each pixel, along this axis of the views."""
    steps = length(np.diff(trusted, axis=axis, prepend=trusted.take([0], axis)))
    # Only the steepest step of a slope counts, so that an edge has one place and a texture has few.
    rivals = np.maximum(np.roll(steps, 1, axis), np.roll(steps, -1, axis))
    sure = steps**2 / (steps**2 + FAINT_STEP**2 + 0.5 * rivals**2)
    return np.pad(sure.mean(0), ((0, 1), (0, 1)))


def _peaks(support: np.ndarray, span: range, border: int) -> list[int]:
    places = [at for at in span if 2 < at < len(support) - 3 and support[at] >= support[at - 2 : at + 3].max()]
    return sorted(places, key=lambda at: -support[at])[:CHOICES] + [border] * (border in span)


def _pairs(views: np.ndarray, hidden: np.ndarray, box: Rectangle, borders: Rectangle) -> list[np.ndarray]:
    """For each side that has an edge, (n, 2, 3) 0..1: the colours just inside it and just outside."""
    x0, y0, x1, y1 = box
    corner = min(x1 - x0, y1 - y0) // 3
    rows, columns = np.arange(y0 + corner, y1 - corner)[:, None], np.arange(x0 + corner, x1 - corner)[:, None]
    gap = np.array([1, -2]) if min(x1 - x0, y1 - y0) < 24 else np.array([2, -3])
    sides = (rows, x0 + gap), (y0 + gap, columns), (rows, x1 - 1 - gap), (y1 - 1 - gap, columns)
    pairs = []
    for (y, x), place, border in zip(sides, box, borders, strict=True):
        if place != border and (clear := ~hidden[y, x].any(1)).any():
            pairs.append(subsample(views[:, y, x][:, clear].reshape(-1, 2, 3), 600) / np.float32(255))
    return pairs


def _blend(views: np.ndarray, hidden: np.ndarray, box: Rectangle, borders: Rectangle) -> Blend | None:
    """The one blend that turns the footage outside every side into the pixels inside it."""
    sides = _pairs(views, hidden, box, borders)
    x0, y0, x1, y1 = box
    body = views[:, y0 + 2 : y1 - 2, x0 + 2 : x1 - 2][:, ~hidden[y0 + 2 : y1 - 2, x0 + 2 : x1 - 2]]
    if not sides or not body.size:
        return None
    body = subsample(body.reshape(-1, 3), 2000) / np.float32(255)
    inner, outer = np.concatenate(sides).swapaxes(0, 1)
    plain = np.log(FAINT_STEP**2 + length((inner - outer) @ TRUSTED.T) ** 2)
    blends: list[Blend] = []
    # One edge alone is no proof that a large part of the frame is tinted.
    is_band = len(sides) > 1 or min(x1 - x0, y1 - y0) < WIDEST_BAND * (borders[3] - borders[1])
    for alpha in ALPHAS if is_band else ALPHAS[:1]:
        colour = np.median(body if alpha == 1 else inner - (1 - alpha) * outer, 0).clip(0, alpha)
        # Whatever shows through must be a colour that footage can have.
        through = body - colour
        possible = length((through - through.clip(0, 1 - alpha)) @ TRUSTED.T) < FLAT
        # Both ends of a pair are noisy. Unless that is allowed for, every panel seems more opaque than it is.
        misses = length((inner - colour - (1 - alpha) * outer) @ TRUSTED.T) / (1 - alpha / 2)
        gains = plain - np.log(FAINT_STEP**2 + misses**2)
        poorest = min(each.mean() for each in np.split(gains, np.cumsum([len(side) for side in sides])[:-1]))
        if possible.mean() > (MOSTLY if alpha == 1 else 0.9) and poorest > LEAST_SIDE_GAIN:
            doubted = bool(blends) and blends[0].alpha == 1
            blends.append(Blend(alpha, colour, gains.mean() - TRANSLUCENCY_COST * doubted))
    return max((blend for blend in blends if blend.gain > LEAST_GAIN), key=lambda blend: blend.gain, default=None)


def matte_panel(views: np.ndarray, hidden: np.ndarray, box: Rectangle, borders: Rectangle) -> np.ndarray | None:
    """(h, w, 4) premultiplied, of the panel that `find_panel` found in these views."""
    if not (blend := _blend(views, hidden, box, borders)):
        return None
    held = views.mean(0, dtype=np.float32) / 255
    shape = _shape(held, box, borders, blend)
    pixels = shape[..., None] * np.append(blend.colour, blend.alpha).astype(np.float32)
    if blend.alpha == 1:
        held, known = np.median(views, 0).astype(np.float32) / 255, erode(shape > 0.99, 2) & ~dilate(hidden, 1)
        marked = known & (length((held - blend.colour) @ TRUSTED.T) > FLAT * (1 + dilate(hidden, 6)))
        if marked.mean() > 1e-3 * shape.mean():
            painted = np.where((dilate(marked, 1) & known)[..., None], held, blend.colour)
            pixels[..., :3] = spread(painted.astype(np.float32), known) * shape[..., None]
    return pixels


def _shape(held: np.ndarray, box: Rectangle, borders: Rectangle, blend: Blend) -> np.ndarray:
    """(h, w) the panel's coverage, with its sides placed within a pixel and its corners as round as they look."""
    height, width = held.shape[:2]
    x0, y0, x1, y1 = box
    inside = np.outer(covered(np.arange(height), y0 - 1, y1 + 1), covered(np.arange(width), x0 - 1, x1 + 1))
    behind = spread(held, inside == 0)
    contrast = (blend.colour - blend.alpha * behind) @ TRUSTED.T
    change, strength = (((held - behind) @ TRUSTED.T) * contrast).sum(-1), (contrast**2).sum(-1) + 1e-6
    corner, sides = min(x1 - x0, y1 - y0) // 3, [float(each) for each in box]
    for side, (place, border) in enumerate(zip(box, borders, strict=True)):
        if place != border:
            band = np.s_[y0 + corner : y1 - corner, place - 1 : place + 1]
            band = np.s_[place - 1 : place + 1, x0 + corner : x1 - corner] if side % 2 else band
            excess = np.clip(2 * change[band].sum() / strength[band].sum() - 1, -0.6, 0.6)
            sides[side] += (abs(excess) > 0.15) * excess * (1 if side > 1 else -1)

    def rounded(radius: float) -> np.ndarray:
        x, y = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
        beyond = np.maximum(sides[0] - x, x - sides[2]) + radius, np.maximum(sides[1] - y, y - sides[3]) + radius
        distance = np.hypot(beyond[0].clip(0), beyond[1].clip(0)) + np.maximum(*beyond).clip(max=0) - radius
        return (0.5 - distance).clip(0, 1).astype(np.float32)

    def misfit(radius: float) -> float:
        """The edges that are left once a panel with such corners is taken away."""
        shape = rounded(radius)
        rest = ((held - behind) @ TRUSTED.T - shape[..., None] * contrast)[..., 0]
        return float(np.abs(cv2.Sobel(rest, cv2.CV_32F, 1, 0)).sum() + np.abs(cv2.Sobel(rest, cv2.CV_32F, 0, 1)).sum())

    half = min(x1 - x0, y1 - y0) / 2
    return rounded(min(half * np.array([0, 0.12, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1]), key=misfit))
