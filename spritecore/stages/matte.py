"""The alpha prior: what a designer's artwork most likely is, given how it looks over a known backdrop.

A video measures alpha only as far as the backdrop varies. The rest follows from three kinds of artwork: ink of one
colour (text, line art, plain shapes), solid things with a one-pixel edge, and the soft shadows of either.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spritecore.stages.inpaint import spread
from spritecore.stages.masks import (
    blur,
    close,
    dilate,
    dot,
    erode,
    holes,
    hull,
    largest_channel,
    length,
    pieces,
    slope,
    totals,
    touching,
)

LUMA = np.array([0.3, 0.59, 0.11], np.float32)
LOSSY = 1.5 / 255
"""Noise above this means a lossy codec, whose ringing and colour bleed widen every edge."""


@dataclass(frozen=True)
class Sighting:
    look: np.ndarray
    """(h, w, 3) the sprite over `behind`."""
    behind: np.ndarray
    tolerance: np.ndarray
    """(h, w) how far the two may differ where there is no sprite."""
    noise: float
    solid: np.ndarray | None = None
    """(h, w) texels known to be the sprite's, however little they differ."""


def guess_matte(sighting: Sighting) -> tuple[np.ndarray, np.ndarray]:
    """(h, w) alpha and (h, w, 3) premultiplied colour."""
    look, behind = sighting.look, sighting.behind
    contrast = length(look - behind)
    support = touching(contrast > sighting.tolerance, contrast > 2 * sighting.tolerance + 0.015)
    if sighting.solid is not None:
        support |= sighting.solid
    if not support.any():
        return np.zeros_like(contrast), np.zeros_like(look)
    shade, body = _shadow(sighting, support)
    behind = behind * (1 - shade[..., None])
    strength = _veil(look, behind, body) if sighting.solid is None else 1.0
    if strength < 1:
        sighting = replace(sighting, look=behind + (look - behind) / strength, tolerance=sighting.tolerance / strength)
    contrast = length(sighting.look - behind)
    alpha, colour = _ink(sighting, behind, contrast, body) or _solid(sighting, behind, contrast, body)
    alpha = alpha * strength
    return alpha + (1 - alpha) * shade, colour * alpha[..., None]


def _shadow(sighting: Sighting, support: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The alpha of a soft black shadow, and the rest of the support."""
    look, behind = sighting.look, sighting.behind
    shade = (1 - dot(look, behind) / (dot(behind, behind) + 1e-3)).clip(0, 1)
    darkened = length(look - behind * (1 - shade[..., None])) < sighting.tolerance + 0.008 + 0.03 * shade
    jitter = sighting.tolerance / (length(behind) + 0.05)
    soft = darkened & (shade < 0.75) & (slope(shade) < 0.1 + 0.2 * shade + jitter)
    outside = touching(soft | ~support, ~support, 4)
    shadow = outside & support
    if erode(shadow, 1).sum() < 0.03 * support.sum() or shadow.sum() > 0.9 * support.sum():
        return np.zeros_like(shade), support
    body = support & ~outside
    body = touching(
        body, body & (length(look - behind) > 4 * sighting.tolerance) & (slope(shade) > 0.15) | erode(body, 2)
    )
    shade = spread(shade[..., None], ~dilate(body, 1))[..., 0]
    return blur(shade, 1) * dilate(support, 2), body


def _veil(look: np.ndarray, behind: np.ndarray, body: np.ndarray) -> float:
    """The opacity of a translucent thing, from how much of the backdrop's detail shows through it; or else 1."""
    inside = erode(body | holes(body) & close(body, 2), 3)
    if inside.sum() < 0.1 * body.sum() + 30:
        return 1.0
    shown, detail = (blur(brightness, 1) - blur(brightness, 2) for brightness in (dot(look, LUMA), dot(behind, LUMA)))
    telling = inside & (np.abs(detail) > 0.006)
    if telling.sum() < 0.1 * inside.sum() + 30:
        return 1.0
    low, middle, high = np.percentile(shown[telling] / detail[telling], [25, 50, 75])
    # On an opaque thing the two are unrelated, and their ratio is as often below zero as above.
    return float(1 - middle) if 0.08 < middle < 0.85 and low > 0 and high - low < 0.8 else 1.0


def _unmix(look: np.ndarray, behind: np.ndarray, colour: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The alpha at which `colour` over `behind` comes closest to `look`, and how far off that still is."""
    toward, change = colour - behind, look - behind
    weighted = toward
    if noise > LOSSY:
        # Codecs keep brightness at full resolution and smear colour, so brightness has the greater say.
        weighted = toward + 12 * dot(toward, LUMA)[..., None] * LUMA
    alpha = (dot(change, weighted) / (dot(toward, weighted) + 1e-6)).clip(0, 1)
    return alpha, length(change - alpha[..., None] * toward)


def _ink(
    sighting: Sighting, behind: np.ndarray, contrast: np.ndarray, body: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Alpha and colour if one colour explains the whole body, and None if not."""
    if not body.any():
        return None
    stride = int(body.sum()) // 4000 + 1
    looks, backs, tolerances = (image[body][::stride] for image in (sighting.look, behind, sighting.tolerance))
    colour, pinned = _common_colour(looks, backs, sighting.noise)
    alpha, miss = _unmix(sighting.look, behind, colour, sighting.noise)
    lossy = sighting.noise > LOSSY
    bleed = 0.22 * dilate(slope(sighting.look), 1)[body][::stride] if lossy else 0
    wrong = miss[body][::stride] > 0.02 + tolerances + bleed + 0.07 * length(looks - backs)
    # A second tone of the same hue also lies on the line to the colour, but it makes plateaus, which edges do not.
    plateau = (alpha > 0.12) & (alpha < 0.85) & (slope(alpha) < 0.15) & body
    if wrong.mean() > 0.06 or (plateau.sum() > 0.05 * body.sum() and not pinned):
        return None
    if _fill_holes(body, contrast, sighting.tolerance).sum() > body.sum() and _is_panel(body):
        return None
    reach = length(colour - behind)
    blind = (reach < 3 * sighting.tolerance + 0.02) & dilate(body, 3)
    if not pinned:
        alpha = np.where(alpha > 1 - np.minimum(sighting.tolerance / (reach + 1e-3), 0.2), 1, alpha)
    alpha = alpha * (body & (dilate(alpha, 2) > 0.25 * alpha.max()) if lossy else body)
    if lossy:
        alpha = np.where(
            alpha < 0.06 * dilate(alpha, 3), 0, np.where(erode(alpha, 1) > 0.8, np.maximum(alpha, not pinned), alpha)
        )
    alpha = spread(alpha.astype(np.float32)[..., None], ~blind)[..., 0]
    return alpha, np.broadcast_to(colour, behind.shape)


def _common_colour(looks: np.ndarray, backs: np.ndarray, noise: float) -> tuple[np.ndarray, bool]:
    """The colour toward which (n, 3) backdrops were all pulled, and whether it lies clearly beyond the boldest look.

    Over one backdrop only its direction is known, and it is taken to be the boldest look. Over a varied backdrop the
    lines of pull meet at it, even if the ink is translucent or too thin to cover any pixel.
    """
    change = (looks - backs).astype(float)
    size = length(change) + 1e-6
    direction = change / size[:, None]
    overall = change.sum(0) / (length(change.sum(0)) + 1e-9)
    advance = looks @ overall
    bold = (size > 0.5 * np.percentile(size, 90)) & (direction @ overall > 0)
    if not bold.any():
        return looks.mean(0), False
    low, high = np.percentile(advance[bold], [70, 90] if noise > LOSSY else [93, 99.5])
    colour = boldest = looks[
        bold & (advance >= low) & (advance <= high) | (advance == np.sort(advance[bold])[int(0.9 * bold.sum())])
    ].mean(0)
    across = np.eye(3) - direction[:, :, None] * direction[:, None]
    for _ in range(3):
        miss = length(np.einsum("nij,nj->ni", across, colour - backs)) * size / (length(colour - backs) + 1e-3)
        weight = size**2 / (1 + (miss / (2 * noise + 0.005)) ** 2)
        weight /= weight.sum()
        normal = np.einsum("n,nij->ij", weight, across)
        colour = np.linalg.solve(
            normal + 3e-4 * np.eye(3), np.einsum("n,nij,nj->i", weight, across, backs) + 3e-4 * boldest
        )
    varied = np.linalg.eigvalsh(normal)[0] > max(3e-3, 30 * noise**2 / float(weight @ size**2))
    beyond = varied and (colour - boldest) @ overall > 0.08
    return (colour.clip(0, 1) if beyond else boldest).astype(np.float32), bool(beyond)


def _is_panel(body: np.ndarray) -> bool:
    """Whether the body is one convex shape with several small holes: lettering on a label, and not a ring or a word."""
    gaps = holes(body)
    whole = body.sum() + gaps.sum()
    return bool(
        pieces(gaps, 4)[1] > 3
        and gaps.sum() < 0.35 * whole
        and whole > 0.95 * hull(body).sum()
        and erode(body, 2).any()
    )


def _fill_holes(body: np.ndarray, contrast: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """Close the gaps where a solid thing merely happens to match its backdrop."""
    gaps = holes(body)
    if not gaps.any() or _is_panel(body):
        return body | gaps
    labels, count = pieces(gaps, 4)
    areas = totals(labels, count)
    # A real hole ends in a sharp edge. A chance match is tiny, or fades into what is around it.
    rims = totals(labels, count, dilate(contrast, 2) - 6 * tolerance) / np.maximum(areas, 1)
    chance = (areas <= 2 + 2e-4 * body.sum()) | ((rims < 0.08) & (areas < 0.03 * body.sum()))
    return body | (gaps & chance[labels])


def _solid(
    sighting: Sighting, behind: np.ndarray, contrast: np.ndarray, body: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Opaque inside; at the edge, the colour from just inside is mixed with the backdrop."""
    look = sighting.look
    band = 2 if sighting.noise > LOSSY else 1
    body = _fill_holes(body, contrast, sighting.tolerance)
    faint = (contrast < 0.2 * dilate(contrast, band + 1)) & ~erode(body, 2 * band)
    if sighting.solid is not None:
        faint &= ~sighting.solid
    firm = body & ~touching(faint | ~body, ~body, 4)
    inside = erode(firm, band)
    # Parts too thin to have an inside take their colour from their boldest pixels.
    ridges = firm & ~dilate(inside, band + 1) & (contrast >= 0.9 * dilate(contrast, 1))
    colour = _nearest(look, inside | ridges)
    alpha, miss = _unmix(look, behind, colour, sighting.noise)
    # Where the colour from inside fits badly, or is too like the backdrop to tell, the shape itself is the better guide.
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
    if sighting.noise > LOSSY:
        excess = length(exact - guess) / (2 * sighting.tolerance + 0.3 * dilate(slope(look), 1)) - 1
        keep = np.where(erode(alpha, 2) > 0.99, 1, excess.clip(0, 1))[..., None]
        exact = guess + keep * (exact - guess)
    else:
        least = largest_channel(np.maximum(change / (1.02 - behind), -change / (behind + 0.02)))
        alpha = np.where(alpha > 0, np.maximum(alpha, least), 0).clip(0, 1)
        exact = change + alpha[..., None] * behind
    return np.dstack([exact.clip(0, alpha[..., None]), alpha]).astype(np.float32)
