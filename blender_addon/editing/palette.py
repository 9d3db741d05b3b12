"""The colours that a picture is drawn in, and the picture with one of them changed. It needs only numpy.

A texel on an edge is a mix of the colours on its two sides. Changing one of them changes its share of the mix, so
the edge stays smooth and keeps no rim of the old colour. Pictures are (h, w, 4) straight sRGB in 0..1.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

TOLERANCE = 0.1
"""The distance in RGB within which texels count as one colour. Compression noise stays below it."""
STEP = 0.04
"""Neighbours that are nearer than this in RGB have no edge between them."""
ABSENT = 0.04
"""How much better a colour that is not to be seen nearby must explain a mix."""
MOST_INKS = 8
"""How many of a picture's main colours are tried as the other side of an edge."""
FEW = 3
"""A picture with no more colours than this is a graphic, however they shade into each other."""
REACH = 3
"""Texels. How far an edge spreads, with the half-size chroma of a video."""
LEAST_SHARE = 0.002
"""Of a picture's texels. A colour with fewer is not offered."""
MOST_TEXELS = 500_000
"""Of a larger picture, only some bands of rows are counted."""
LEVELS = 32
LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
LUMA_WEIGHT = 100
"""How much more luma counts than chroma in telling a mix's shares, since video keeps it sharper."""
AROUND = [offset for offset in product(range(-REACH, REACH + 1), repeat=2) if math.hypot(*offset) <= REACH]


class Swatch(NamedTuple):
    colour: np.ndarray
    share: float
    """Of the picture's texels."""
    is_paint: bool
    """True if it stands apart from the shades round it, as a graphic's colours do and a photograph's do not."""


def colours_of(picture: np.ndarray) -> list[Swatch]:
    """Those that cover most come first. The mixes along edges are left out."""
    picture = picture[np.arange(len(picture)) // 16 % -(-picture[..., 0].size // MOST_TEXELS) == 0]
    counted = (picture[..., 3] > 0.5 * picture[..., 3].max()) & ~_is_on_a_slope(picture[..., :3])
    texels, is_flat = picture[counted, :3], _is_flat(picture)[counted]
    cell = np.ravel_multi_index((texels.clip(0, 1) * (LEVELS - 1)).round().astype(int).T, (LEVELS,) * 3)
    cell = np.unique(cell, return_inverse=True)[1]
    counts, flats = np.bincount(cell), np.bincount(cell, is_flat)
    means = np.stack([np.bincount(cell, channel) for channel in texels.T], 1) / counts[:, None]
    found: list[Swatch] = []
    left = counts + 4 * flats
    while counts[left > 0].sum() > LEAST_SHARE * len(texels):
        colour = means[left.argmax()].astype(np.float32)
        distance = _length(means - colour)
        near = (distance < 1.5 * TOLERANCE) & (left > 0)
        share, left[near] = float(counts[near].sum() / len(texels)), 0
        # A stroke that is thinner than a texel never reaches its own colour, and is nowhere flat.
        pairs = combinations([each.colour for each in found[:MOST_INKS]], 2)
        is_thin = flats[near].sum() < 0.1 * counts[near].sum()
        if share >= LEAST_SHARE and not (is_thin and any(_unmix(colour, *pair)[2] < TOLERANCE for pair in pairs)):
            # Shades that run evenly through a colour put a third and a sixth of these in its peak, or fewer.
            peak, close, far = (counts[distance < reach * TOLERANCE].sum() for reach in (0.5, 1.5, 3))
            found.append(Swatch(colour, share, bool(peak > max(close / 2, far / 4))))
    is_photograph = not is_graphic(found)
    for place, each in enumerate(found):
        # A photograph's deepest shadows and its highlights are flat too, but they are nearly grey.
        is_clipped = is_photograph and _length(_chroma(each.colour)) < 2 * TOLERANCE
        found[place] = each._replace(is_paint=len(found) <= FEW or (each.is_paint and not is_clipped))
    return sorted(found, key=lambda swatch: -swatch.share)


def is_graphic(swatches: Iterable[Swatch]) -> bool:
    return sum(each.share for each in swatches if each.is_paint) > 0.5


def pooled(swatches: Iterable[Swatch]) -> list[np.ndarray]:
    """The colours of several pictures, each once, from the most used down."""
    colours, totals = list[np.ndarray](), list[float]()
    for colour, share, _ in sorted(swatches, key=lambda swatch: -swatch.share):
        if known := [place for place, each in enumerate(colours) if _length(each - colour) < TOLERANCE]:
            totals[known[0]] += share
        else:
            colours.append(colour)
            totals.append(share)
    return [colours[place] for place in np.argsort(np.negative(totals), kind="stable")]


def change(picture: np.ndarray, old: Sequence[float], new: Sequence[float], tolerance: float) -> np.ndarray | None:
    """(h, w, 3) what to add to the picture's colours to turn `old` into `new`; None if it has no `old`."""
    rgb, alpha, source = picture[..., :3], picture[..., 3], np.asarray(old, np.float32)
    distance, shift = _length(rgb - source), np.asarray(new, np.float32) - source
    is_old = (distance <= tolerance) & (alpha > 0.5 * alpha.max())
    if not is_old.any():
        return None
    # In a gradient or a photograph the change fades out, where a threshold would draw a contour.
    added = (2 - distance / tolerance).clip(0, 1)[..., None] * shift
    is_flat, is_solid, near_old = _is_flat(picture), alpha > 0.9 * alpha.max(), _grown(is_old, REACH)
    edges = np.nonzero((alpha > 0) & (~is_flat | (_grown(is_old, 2) & _grown(~is_old & (alpha > 0), 2))))
    mixes, by_old = _Mixes(rgb[edges], source), near_old[edges]
    mixes.offer(by_old, source, 0)
    inks = [ink for ink, *_ in colours_of(picture)[:MOST_INKS] if _length(ink - source) > 2 * tolerance]
    # An ink that could be a mix, as grey is of black and white, is taken to be there only where it is flat.
    mixable = [any(_unmix(ink, source, other)[2] < STEP for other in inks if other is not ink) for ink in inks]
    pure = [
        (_length(rgb - ink) <= TOLERANCE) & (is_flat if could_mix else is_solid)
        for ink, could_mix in zip(inks, mixable, strict=True)
    ]
    nearby = [_grown(each, REACH)[edges] for each in pure]
    for ink, is_ink, by_ink in zip(inks, pure, nearby, strict=True):
        mixes.offer(by_old, ink, ABSENT * ~by_ink[by_old])
        # Small print never reaches its own colour. On a flat ground it is still known by its hue.
        thin = ~by_old & _grown(is_ink & is_flat, 2 * REACH)[edges]
        mixes.offer(thin, ink, ABSENT * (2 + ~by_ink[thin]), limit=TOLERANCE)
    is_other = (distance > 2 * tolerance) & (is_flat | (is_solid & ~near_old))
    rows, columns = (each[by_old] for each in edges)
    for down, across in AROUND:
        place = (rows + down).clip(0, len(rgb) - 1), (columns + across).clip(0, rgb.shape[1] - 1)
        chosen, usable = by_old.copy(), is_other[place]
        chosen[by_old] = usable
        mixes.offer(chosen, rgb[place][usable], ABSENT / 2)
    for (first, by_first), (second, by_second) in combinations(zip(inks, nearby, strict=True), 2):
        mixes.refuse(by_first & by_second, first, second)
    found = np.isfinite(mixes.cost)
    share, smear, _ = _unmix(mixes.texels[found], source, mixes.other[found])
    added[edges[0][found], edges[1][found]] = share[:, None] * shift - smear
    return added


class _Mixes:
    """For each of (n, 3) texels, the colour that it is best explained as `source` mixed with."""

    def __init__(self, texels: np.ndarray, source: np.ndarray) -> None:
        self.texels, self.source = texels, source
        self.other, self.cost = np.zeros_like(texels), np.full(len(texels), np.inf)

    def offer(self, chosen: np.ndarray, other: np.ndarray, charge: Any, limit: float = np.inf) -> None:
        places = np.flatnonzero(chosen)
        miss = _unmix(self.texels[places], self.source, other)[2]
        better = (miss + charge < self.cost[places]) & (miss < limit)
        self.cost[places[better]] = (miss + charge)[better]
        self.other[places[better]] = other[better] if other.ndim > 1 else other

    def refuse(self, chosen: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        """Leave alone those that are better explained as a mix of these two."""
        places = np.flatnonzero(chosen & np.isfinite(self.cost))
        miss = _unmix(self.texels[places], first, second)[2]
        self.cost[places[miss + ABSENT / 4 < self.cost[places]]] = np.inf


def _unmix(texels: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share of `first` in each mix, the chroma that video has smeared into it, and how badly the two explain it."""
    span, offset = first - second, texels - second
    hue, contrast = _chroma(span), span @ LUMA
    tint, strength = _dot(_chroma(offset), hue), _dot(hue, hue)
    share = ((LUMA_WEIGHT * (offset @ LUMA) * contrast + tint) / (LUMA_WEIGHT * contrast**2 + strength + 1e-9)).clip(
        0, 1
    )
    rest = offset - share[..., None] * span
    smear = ((tint / (strength + 1e-3)).clip(-0.1, 1.1) - share)[..., None] * hue
    miss = _length(_chroma(rest) - smear) + 0.1 * _length(smear) + 0.7 * np.abs(rest @ LUMA)
    # With one colour alone, any other hue is noise.
    return np.where(span.any(-1), share, 1), np.where(span.any(-1)[..., None], smear, _chroma(rest)), miss


def _is_flat(picture: np.ndarray) -> np.ndarray:
    """Texels that show, and that are like all four of their neighbours."""
    rgb, shows = picture[..., :3], picture[..., 3] > 0.02
    flat = shows.copy()
    for colours, seen, result in ((rgb, shows, flat), (rgb.swapaxes(0, 1), shows.T, flat.T)):
        alike = (_length(colours[1:] - colours[:-1]) < STEP) & seen[1:] & seen[:-1]
        result[1:] &= alike
        result[:-1] &= alike
    return flat


def _is_on_a_slope(rgb: np.ndarray) -> np.ndarray:
    """Texels whose colour lies between those of two opposite neighbours."""
    found = np.zeros(rgb.shape[:2], bool)
    for colours, result in ((rgb, found), (rgb.swapaxes(0, 1), found.T)):
        steps = np.diff(colours, axis=0)
        result[1:-1] |= _dot(steps[1:], steps[:-1]) > STEP**2
    return found


def _grown(mask: np.ndarray, reach: int) -> np.ndarray:
    mask = mask.copy()
    for lines in (mask, mask.T) * reach:
        lines[1:] |= lines[:-1]
        lines[:-1] |= lines[1:]
    return mask


def _chroma(colours: np.ndarray) -> np.ndarray:
    return colours - (colours @ LUMA)[..., None]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i", first, second)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(vectors, vectors))
