"""The alpha prior: what a designer's artwork most likely is, given how it looks over a known backdrop.

A video measures alpha only as far as the backdrop varies. The rest follows from three kinds of artwork: ink of one
colour (text, line art, plain shapes), solid things with a one-pixel edge, and the soft shadows of either.
"""

from dataclasses import replace

import cv2
import numpy as np

from spritecore.solver.appearance.ink_matte import ink_matte
from spritecore.solver.appearance.over_backdrop import LUMA, Sighting, is_panel, unmix
from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import (
    blur,
    close,
    dilate,
    dot,
    erode,
    holes,
    largest_channel,
    length,
    pieces,
    slope,
    subsample,
    totals,
    touching,
)

BROAD_SHARE = 0.3
"""What is known to be solid is broad if more than this share of it lies well inside its edge."""
FAINT_CONTRAST, RIDGE_CONTRAST = 0.2, 0.9
"""A pixel is faint under the first share of the greatest contrast nearby, and on a ridge from the second."""
DEEPEST_SHADE, SHARP_SHADE = 0.75, 0.15
"""A soft shadow has less alpha than the first. A step of the second is an edge of what casts it."""
LEAST_SHADOW, MOST_SHADOW = 0.03, 0.9
"""A shadow's inside is at least the first share of the support, and the whole of it at most the second."""
LEAST_THROUGH, MOST_THROUGH = 0.08, 0.85
"""A thing is taken to be translucent if the share of the backdrop that shows through it is between these."""
TELLING_DETAIL, TELLING_SHARE, TELLING_PIXELS = 0.006, 0.1, 30
"""A veil is measured on detail this strong. It needs this share of its pixels to tell, and this many more."""
TINT_SAMPLES, TINT_SHARE = 3000, 0.7
"""A tint is measured on at most this many pixels, of which more than this share have to follow the backdrop."""
SOFT_RIM, LARGEST_CHANCE = 0.08, 0.03
"""A hole is a chance match if its rim has less contrast than the first, and it is under this share of the body."""
BLEED_CONTRAST = 0.35
"""A pixel as bright as its backdrop is a codec's bleed if it has under this share of the greatest contrast nearby."""


def guess_matte(sighting: Sighting) -> tuple[np.ndarray, np.ndarray]:
    """(h, w) alpha and (h, w, 3) premultiplied colour."""
    look, behind = sighting.look, sighting.behind
    contrast = length(look - behind)
    support = touching(contrast > sighting.tolerance, contrast > 2 * sighting.tolerance + 0.015)
    if sighting.solid is not None:
        support |= sighting.solid
    if not support.any():
        return np.zeros_like(contrast), np.zeros_like(look)
    if sighting.solid is not None and erode(sighting.solid, 2).sum() > BROAD_SHARE * sighting.solid.sum():
        # Its backdrop was invented, so a likeness to that says nothing of shadows or ink.
        alpha, colour = _solid(sighting, behind, contrast, support | dilate(sighting.solid, 1))
        alpha = np.maximum(alpha, sighting.solid)
        return alpha, np.where(sighting.solid[..., None], look, colour * alpha[..., None])
    shade, body = _shadow(sighting, support)
    strength = sighting.opacity or _veil(sighting, body & (contrast > FAINT_CONTRAST * dilate(contrast, 3)))
    if strength < 1:
        sighting = replace(sighting, look=behind + (look - behind) / strength, tolerance=sighting.tolerance / strength)
    if ink := ink_matte(sighting, support):
        alpha, colour, shade = ink
    else:
        behind = behind * (1 - shade[..., None])
        alpha, colour = _solid(sighting, behind, length(sighting.look - behind), body)
    alpha = alpha * strength
    colour = colour * alpha[..., None]
    if strength < 1:
        # Lettering on a translucent panel is too bold to be seen through.
        needed = 1.15 * least_alpha(look, behind) - 0.1
        bolder = np.where(alpha > 0.9 * strength, np.maximum(needed, alpha), alpha).clip(0, 1)
        alpha, colour = bolder, colour + (bolder - alpha)[..., None] * behind
    return alpha + (1 - alpha) * shade, colour


def least_alpha(look: np.ndarray, behind: np.ndarray, slack: float = 0.02) -> np.ndarray:
    """The alpha below which no colour could give this look, unless it lay `slack` beyond black or white."""
    change = look - behind
    return largest_channel(np.maximum(change / (1 + slack - behind), -change / (behind + slack)))


def _shadow(sighting: Sighting, support: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The alpha of a soft black shadow, and the rest of the support."""
    look, behind = sighting.look, sighting.behind
    shade = (1 - dot(look, behind) / (dot(behind, behind) + 1e-3)).clip(0, 1)
    darkened = length(look - behind * (1 - shade[..., None])) < sighting.tolerance + 0.008 + 0.03 * shade
    jitter = sighting.tolerance / (length(behind) + 0.05)
    soft = darkened & (shade < DEEPEST_SHADE) & (slope(shade) < 0.1 + 0.2 * shade + jitter)
    outside = touching(soft | ~support, ~support, 4)
    shadow = outside & support
    if erode(shadow, 1).sum() < LEAST_SHADOW * support.sum() or shadow.sum() > MOST_SHADOW * support.sum():
        return np.zeros_like(shade), support
    body = support & ~outside
    edges = body & (length(look - behind) > 4 * sighting.tolerance) & (slope(shade) > SHARP_SHADE)
    body = touching(body, edges | erode(body, 2))
    shade = spread(shade[..., None], ~dilate(body, 1))[..., 0]
    return blur(shade, 1) * dilate(support, 2), body


def _veil(sighting: Sighting, body: np.ndarray) -> float:
    """The opacity of a translucent thing, from how much of the backdrop's detail shows through it; or else 1."""
    inside = erode(body | holes(body) & close(body, 2), 3)
    if sighting.solid is not None or inside.sum() < TELLING_SHARE * body.sum() + TELLING_PIXELS:
        return 1.0
    look, behind = sighting.look, sighting.behind
    if (opacity := _tint(look[inside], behind[inside], sighting.noise)) is not None:
        return opacity
    shown, detail = (blur(brightness, 1) - blur(brightness, 2) for brightness in (dot(look, LUMA), dot(behind, LUMA)))
    telling = inside & (np.abs(detail) > TELLING_DETAIL)
    if telling.sum() < TELLING_SHARE * inside.sum() + TELLING_PIXELS:
        return 1.0
    ratios = shown[telling] / detail[telling]
    middle = float(np.median(ratios))
    # On an opaque thing the two are unrelated, and their ratio is as often below zero as above.
    related = (ratios > 0).mean() > 0.58 + 4 / np.sqrt(len(ratios))
    return 1 - middle if related and LEAST_THROUGH < middle < MOST_THROUGH else 1.0


def _tint(looks: np.ndarray, backs: np.ndarray, noise: float) -> float | None:
    """The opacity of a panel of one colour, if its (n, 3) looks follow the backdrop's colours in one proportion."""
    looks, backs = subsample(looks, TINT_SAMPLES), subsample(backs, TINT_SAMPLES)
    shown, varied = looks - np.median(looks, 0), backs - np.median(backs, 0)
    telling = length(varied) > 6 * noise
    if telling.sum() < 0.02 * len(telling) + 8:
        return None
    share = float(np.median(dot(shown, varied)[telling] / dot(varied, varied)[telling]))
    follows = length(shown - share * varied) < np.maximum(noise, 0.3 * share * length(varied))
    agreed = min(follows.mean(), follows[telling].mean()) > TINT_SHARE
    return 1 - share if LEAST_THROUGH < share < MOST_THROUGH and agreed else None


def _fill_holes(body: np.ndarray, contrast: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Close the gaps where a solid thing merely happens to match its backdrop."""
    gaps = holes(body)
    if not gaps.any() or is_panel(body):
        return body | gaps
    labels, count = pieces(gaps, 4)
    areas = totals(labels, count)
    # A real hole ends in a sharp edge. A chance match is tiny, or fades into what is around it.
    rims = totals(labels, count, dilate(contrast, 2) - 6 * tolerance) / np.maximum(areas, 1)
    chance = (areas <= 2 + 2e-4 * body.sum()) | ((rims < SOFT_RIM) & (areas < LARGEST_CHANCE * body.sum()))
    return body | (gaps & chance[labels])


def _solid(
    sighting: Sighting, behind: np.ndarray, contrast: np.ndarray, body: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Opaque inside; at the edge, the colour from just inside is mixed with the backdrop."""
    look = sighting.look
    band = 2 if sighting.lossy else 1
    if sighting.lossy and sighting.solid is None:
        # Between close strokes there is bleed of colour, but the backdrop's own brightness.
        nearby = dilate(contrast, 2)
        unlit = np.abs(dot(look - behind, LUMA)) < 0.6 * sighting.tolerance + 0.05 * nearby
        body = body & ~(unlit & (contrast < BLEED_CONTRAST * nearby))
    body = _fill_holes(body, contrast, sighting.tolerance)
    faint = (contrast < FAINT_CONTRAST * dilate(contrast, band + 1)) & ~erode(body, 2 * band)
    if sighting.solid is not None:
        faint &= ~sighting.solid
    firm = body & ~touching(faint | ~body, ~body, 4)
    inside = erode(firm, band)
    # Parts too thin to have an inside take their colour from their boldest pixels.
    ridges = firm & ~dilate(inside, band + 1) & (contrast >= RIDGE_CONTRAST * dilate(contrast, 1))
    colour = _nearest(look, inside | ridges)
    alpha = unmix(look, behind, colour, sighting)
    miss = length(look - behind - alpha[..., None] * (colour - behind))
    # Where the colour from inside fits badly, or is too like the backdrop to tell, the shape is the better guide.
    unsure = ((miss + sighting.tolerance) / (length(colour - behind) + 1e-3) * 2 - 0.3).clip(0, 1)
    outline = (2 * blur(firm, 1) - 0.6).clip(0, 1) * firm
    alpha = np.where(inside, 1, (alpha + unsure * (outline - alpha)) * (body & dilate(firm, band)))
    return alpha.astype(np.float32), colour


def _nearest(image: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Each pixel takes the colour of the nearest source."""
    if not sources.any():
        return image
    _, labels = cv2.distanceTransformWithLabels(
        (~sources).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return image[sources].take(labels - 1, 0)


def paint(sighting: Sighting, alpha: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The (h, w, 4) premultiplied texture that has this alpha and looks as sighted.

    At edges it departs from the guessed colour only by more than a codec could have caused, so that colour bleed
    does not become a fringe.
    """
    look, behind = sighting.look, sighting.behind
    change = look - behind
    exact = change + alpha[..., None] * behind
    if sighting.lossy:
        excess = length(exact - guess) / (2 * sighting.tolerance + 0.3 * dilate(slope(look), 1)) - 1
        keep = np.where(erode(alpha, 2) > 0.99, 1, excess.clip(0, 1))[..., None]
        exact = guess + keep * (exact - guess)
    else:
        # Without a codec, what clearly shows beside the artwork is part of it: a dark rim, say.
        own = (alpha > 0) | dilate(alpha > 0.5, 1) & (length(change) > 2 * sighting.tolerance)
        alpha = np.where(own, np.maximum(alpha, least_alpha(look, behind, 0.004)), 0).clip(0, 1)
        exact = change + alpha[..., None] * behind
    return np.dstack([exact.clip(0, alpha[..., None]), alpha]).astype(np.float32)
