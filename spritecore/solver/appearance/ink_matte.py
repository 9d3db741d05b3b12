"""The matte of artwork in one colour: text, line art and plain shapes."""

import numpy as np

from spritecore.solver.appearance.over_backdrop import LUMA, Sighting, is_panel, unmix
from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import (
    blur,
    commonest,
    dilate,
    dot,
    erode,
    holes,
    length,
    slope,
    subsample,
    touching,
)

DEEPEST_SHADOW = 0.7
"""Anything darker between the strokes is dark lettering on a pale panel."""
LEAST_HUE = 0.08
"""Ink is told from its shadow by hue only if it lies this far from every shade of the backdrop."""
THIN_COVERAGE = 0.8
"""How much of a pixel the boldest stroke of thin text is taken to cover, when no pixel shows the ink's own colour."""
BLACK = 0.2
"""Ink is black if it is less than this share as bright as its backdrop."""
MOST_SAMPLES = 4000
"""The most pixels from which the ink's colour is found."""
USUAL_DISTANCE = 0.15
"""If most pixels have one colour, and it is this close to the one assumed, that is the ink's."""
FAINT_INK, BOLD_INK = 0.1, 0.3
"""The body has more alpha than the first, in pieces that somewhere reach the second share of the greatest."""
PLATEAU_SLOPE, PLATEAU_SHARE = 0.15, 0.05
"""Partial alpha that is flatter than this, on more than this share of the body, is a second tone."""
RINGING = 0.1
"""In a lossy clip, alpha under this share of the greatest nearby is the codec's ringing."""
DARK_STROKE, PALE_STROKE = 0.55, 0.2
"""The alpha above which a pixel is no shadow, for ink that is darker and paler than its backdrop."""
FAINTEST_SHADOW, SHADOW_PERCENTILE = 0.005, 70
"""There is a shadow if this percentile of the pixels beside the strokes loses this much brightness."""
HUE_PERCENTILE, SHADOW_HUE, SHADED_SHARE = 96, 0.2, 0.2
"""Ink has the hue of this percentile. A shadow has under this share of that hue, on over this share of the pixels."""
MOST_WRONG = 0.06
"""One colour fits if it misses less than this share of the bold pixels."""
INLAY_DISTANCE = 0.1
"""A hole is an inlay if ink misses most of it by this much."""
FULL_SHARES = 0.17, 0.26
"""Strokes are thin if less than the first share of their pixels is fully covered, and wide above the second."""
BOLDEST, LOSSY_BOLDEST = [93, 99.5], [70, 90]
"""The percentiles between which pixels are averaged for the boldest look, without a lossy codec and with one."""
PULL_TO_BOLDEST = 3e-4
"""The weight of the boldest look, which decides the colour where the lines of pull do not."""
LEAST_VARIETY, CLEARLY_BEYOND = 3e-3, 0.08
"""The lines pin a colour if their directions vary this much, and they meet this far beyond the boldest look."""


def ink_matte(sighting: Sighting, support: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """(h, w) alpha, the (3,) colour and the (h, w) alpha of its shadow; or None if one colour does not explain it."""
    looks, backs = (subsample(image[support], MOST_SAMPLES) for image in (sighting.look, sighting.behind))
    colour, pinned = _common_colour(looks, backs, sighting)
    usual = commonest(looks)
    mostly_usual = (length(looks - usual) < 2 * sighting.noise).mean() > 0.5
    if not pinned and mostly_usual and length(usual - colour) < USUAL_DISTANCE:
        colour = usual
    shade = _shadow(sighting, colour, support)
    if matte := _matte(sighting, support, colour, pinned, shade):
        return matte
    # In close text a shadow shows nowhere by itself, and spoils the colour. Their hues still tell the two apart.
    ink = _colour_by_hue(looks, backs)
    if ink is None or (sighting.lossy and not shade.any()):
        return None
    return _matte(sighting, support, ink, False, _shadow_by_hue(sighting, ink, support))


def _matte(
    sighting: Sighting, support: np.ndarray, colour: np.ndarray, pinned: bool, shade: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The matte of this ink over this shadow, if that fits. A `pinned` colour was measured, and not just assumed."""
    look, behind, tolerance = sighting.look, sighting.behind, sighting.tolerance
    near = dilate(support, 1)
    if (shade > DEEPEST_SHADOW).sum() > 0.005 * support.sum():
        return None
    behind = behind * (1 - shade[..., None])
    alpha = unmix(look, behind, colour, sighting)
    if sighting.lossy and not pinned:
        colour = _unsmeared(look[near], behind[near], alpha[near], colour)
        alpha = unmix(look, behind, colour, sighting)
    body = touching(support & (alpha > FAINT_INK), support & (alpha > BOLD_INK * alpha[support].max()))
    if not body.any() or not _fits(sighting, behind, colour, alpha, support) or is_panel(body):
        return None
    if _has_inlay(sighting, behind, colour, alpha, body):
        return None
    # A second tone of the same hue also lies on the line to the colour, but it makes plateaus, which edges do not.
    plateau = erode((alpha > 0.2) & (alpha < 0.8) & (slope(alpha) < PLATEAU_SLOPE) & body, int(sighting.lossy))
    if plateau.sum() > PLATEAU_SHARE * body.sum() and not pinned and not _is_black(colour, behind[body]):
        return None
    reach = length(colour - behind)
    blind = (reach < 3 * tolerance + 0.02) & dilate(body, 3)
    if not pinned:
        alpha = np.where(alpha > 1 - np.minimum(tolerance / (reach + 1e-3), 0.2), 1, alpha)
    alpha = alpha * (dilate(body, 1) if shade.any() else support)
    if sighting.lossy:
        ringing = (alpha < RINGING * dilate(alpha, 2)) | ~dilate(body, 1)
        quiet = alpha * (~ringing | _is_black(colour, behind[body]))
        alpha = np.where(erode(alpha, 1) > 0.8, np.maximum(alpha, not pinned), quiet)
    alpha = spread(alpha.astype(np.float32)[..., None], ~blind)[..., 0]
    if not pinned:
        stretch = _shortfall(alpha, colour, behind[body].mean(0))
        alpha, colour = alpha / stretch, colour + (stretch - 1) * (colour - behind[body].mean(0))
    return alpha, colour, shade


def _is_black(colour: np.ndarray, backs: np.ndarray) -> bool:
    """Whether ink is so dark that its shadow is just more of it."""
    return bool(length(colour) < BLACK * length(backs.mean(0)))


def _shadow(sighting: Sighting, colour: np.ndarray, support: np.ndarray) -> np.ndarray:
    """The alpha of a soft shadow, read between the strokes."""
    look, behind = sighting.look, sighting.behind
    alpha = unmix(look, behind, colour, sighting)
    brightness = dot(behind, LUMA)
    darker = dot(colour - behind, LUMA) < 0
    strokes = dilate(alpha > np.where(darker, DARK_STROKE, PALE_STROKE), 1)
    between = ~strokes & dilate(support, 3)
    loss = blur((brightness - dot(look, LUMA)) * between, 2)
    shade = (loss / (blur(brightness * between, 2) + 0.005)).clip(0, 0.8)
    beside = between & dilate(strokes, 2)
    if (
        not beside.any()
        or np.percentile(loss[beside], SHADOW_PERCENTILE) < FAINTEST_SHADOW
        or _is_black(colour, behind[support])
    ):
        return np.zeros_like(alpha)
    return blur(spread(shade[..., None], ~strokes)[..., 0], 1) * dilate(support, 3)


def _off_hue(colours: np.ndarray, backs: np.ndarray) -> np.ndarray:
    """The part of each colour that no darkening of its backdrop gives."""
    return colours - (dot(colours, backs) / (dot(backs, backs) + 1e-4))[..., None] * backs


def _colour_by_hue(looks: np.ndarray, backs: np.ndarray) -> np.ndarray | None:
    """Of (n, 3) looks, the colour that is least like a shadow. None if there is no shadow, or nothing but shadow."""
    off = length(_off_hue(looks, backs))
    boldest = np.percentile(off, HUE_PERCENTILE)
    shaded = (off < SHADOW_HUE * boldest) & (dot(looks - backs, backs) < 0)
    return np.median(looks[off >= boldest], 0) if boldest > LEAST_HUE and shaded.mean() > SHADED_SHARE else None


def _shadow_by_hue(sighting: Sighting, colour: np.ndarray, support: np.ndarray) -> np.ndarray:
    """The alpha of a soft shadow, read from each pixel as a mixture of the ink, the backdrop and black."""
    look, behind = sighting.look, sighting.behind
    hue = _off_hue(colour, behind)
    alpha = (dot(look, hue) / (dot(hue, hue) + 1e-4)).clip(0, 1)
    lit = dot(look - alpha[..., None] * colour, behind) / (dot(behind, behind) + 1e-4)
    weight = (1 - alpha) ** 2 * (length(hue) > LEAST_HUE / 2)
    total = blur(weight * (1 - alpha), 1)
    shade = 1 - blur(weight * lit, 1) / (total + 1e-6)
    return spread(shade.clip(0, 1)[..., None], total > 0.05)[..., 0] * dilate(support, 1)


def _unsmeared(looks: np.ndarray, backs: np.ndarray, alphas: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """A codec spreads a thin stroke's hue over its neighbours but keeps the sum, so the hue is taken from that."""
    total = (looks - backs + alphas[:, None] * backs).sum(0) / (alphas.sum() + 1e-6)
    return (total + dot(colour - total, LUMA)).clip(0, 1)


def _fits(sighting: Sighting, behind: np.ndarray, colour: np.ndarray, alpha: np.ndarray, support: np.ndarray) -> bool:
    change = sighting.look - behind
    missed = change - alpha[..., None] * (colour - behind)
    slack = 0.02 + sighting.tolerance
    if sighting.lossy:
        # Brightness is held to the pixel, and colour only on average, because a codec smears it.
        wrong = np.abs(dot(missed, LUMA)) > slack + 0.1 * dilate(length(change), 1)
        wrong |= length(blur(missed, 2)) > slack + 0.1 * dilate(slope(sighting.look), 1)
    else:
        wrong = length(missed) > slack + 0.07 * length(change)
    bold = support & (length(change) > 0.25 * np.percentile(length(change)[support], 90))
    return bool((wrong & bold).sum() < MOST_WRONG * bold.sum())


def _has_inlay(sighting: Sighting, behind: np.ndarray, colour: np.ndarray, alpha: np.ndarray, body: np.ndarray) -> bool:
    """Whether a broad shape surrounds a patch of another colour, which as ink it would have for a hole."""
    gaps = erode(holes(body), 1)
    if not gaps.any() or erode(body, 3).sum() < 0.5 * body.sum():
        return False
    missed = sighting.look[gaps] - behind[gaps] - alpha[gaps, None] * (colour - behind[gaps])
    return bool((length(missed) > INLAY_DISTANCE + sighting.tolerance[gaps]).mean() > 0.5)


def _shortfall(alpha: np.ndarray, colour: np.ndarray, backdrop: np.ndarray) -> float:
    """How many times further from the backdrop the ink's colour probably is than its boldest pixels."""
    covered = alpha[alpha > 0.3]
    # Strokes wider than a pixel pile up at full coverage, and thinner ones do not.
    full = (covered > 0.9).sum() / max(len(covered), 1)
    stretch = np.interp(full, FULL_SHARES, (1 / THIN_COVERAGE, 1))
    toward = colour - backdrop
    room = np.where(toward > 0, 1.02 - backdrop, backdrop + 0.02) / (np.abs(toward) + 1e-3)
    return float(np.clip(room.min(), 1, stretch))


def _common_colour(looks: np.ndarray, backs: np.ndarray, sighting: Sighting) -> tuple[np.ndarray, bool]:
    """The colour toward which (n, 3) backdrops were all pulled, and whether it lies clearly beyond the boldest look.

    Over one backdrop only its direction is known, and it is taken to be the boldest look. Over a varied backdrop the
    lines of pull meet at it, even if the ink is translucent or too thin to cover any pixel.
    """
    noise = sighting.noise
    change = (looks - backs).astype(float)
    size = length(change) + 1e-6
    direction = change / size[:, None]
    overall = change.sum(0) / (length(change.sum(0)) + 1e-9)
    advance = looks @ overall
    bold = (size > 0.5 * np.percentile(size, 90)) & (direction @ overall > 0)
    if not bold.any():
        return looks.mean(0), False
    low, high = np.percentile(advance[bold], LOSSY_BOLDEST if sighting.lossy else BOLDEST)
    in_range = bold & (advance >= low) & (advance <= high)
    at_least_one = advance == np.sort(advance[bold])[int(0.9 * bold.sum())]
    colour = boldest = looks[in_range | at_least_one].mean(0)
    across = np.eye(3) - direction[:, :, None] * direction[:, None]
    for _ in range(3):
        miss = length(np.einsum("nij,nj->ni", across, colour - backs)) * size / (length(colour - backs) + 1e-3)
        weight = size**2 / (1 + (miss / (2 * noise + 0.005)) ** 2)
        weight /= weight.sum()
        normal = np.einsum("n,nij->ij", weight, across)
        target = np.einsum("n,nij,nj->i", weight, across, backs)
        colour = np.linalg.solve(normal + PULL_TO_BOLDEST * np.eye(3), target + PULL_TO_BOLDEST * boldest)
    varied = np.linalg.eigvalsh(normal)[0] > max(LEAST_VARIETY, 30 * noise**2 / float(weight @ size**2))
    beyond = varied and (colour - boldest) @ overall > CLEARLY_BEYOND
    return (colour.clip(0, 1) if beyond else boldest).astype(np.float32), bool(beyond)
