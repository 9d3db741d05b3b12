"""The matte of lettering over footage.

The network says roughly which pixels are letters. Where the ink and the footage behind it are known, and differ, a
pixel's place between them says so exactly. The two are averaged by how far each can be trusted.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import blur, dilate, erode, length, pieces, subsample, totals
from spritecore.solver.overlays.overlay import TRUSTED
from spritecore.solver.overlays.trim import find_trim
from spritecore.solver.overlays.unmixing import NOISE, unmix
from spritecore.text.finder import find_lettering
from spritecore.text.network import INK

SAME_INK = 0.07
"""Trusted colours within this distance are one ink."""
MAYBE, SURE = 0.25, 0.85
"""The ink that the network gives to a pixel that may be a letter's, and to one about which it is seldom wrong."""
MANY_INKS = 0.15
"""Lettering has several colours if this share of its sure pixels are not of its main ink."""
PLAIN_IF_THICK, PLAIN_IF_THIN = 0.85, 1.15
"""An ink is white or black if its error is under this share of a coloured one's. Thin strokes have no say."""
LEAST_LEEWAY, LEEWAY = 0.05, 1.5
"""How far the network's ink may be off: everywhere, and times p(1 - p) where it gives p."""
SECOND_ZOOM = 1.4
"""The network errs in other places on a picture that is enlarged by this, so the two answers are averaged."""
FAINTEST = 0.04


def matte_lettering(
    views: np.ndarray, zone: np.ndarray, zoom: float, size: float, bare: Sequence[np.ndarray]
) -> np.ndarray:
    """(h, w, 4) premultiplied, of the lettering within an (h, w) zone of (n, h, w, 3) uint8 views that all show it.

    `size` is the height of a line. `bare` holds the same crop from frames without it, which help where the footage
    is still. The network is shown the views `zoom` times as large.
    """
    middle = np.median(views, 0).astype(np.uint8)
    first = find_lettering(middle, zoom)[..., INK]
    held = _clearest(views, _main_ink(middle / np.float32(255), first * zone))
    found = (first + 2 * _ink_in(held, zoom)) / 3 if len(views) > 1 else first
    ink, grain = _main_ink(held, found * zone), max(round(0.7 / zoom), 1)
    distance = length((held - ink) @ TRUSTED.T)
    if _is_one_ink(held, found * zone, ink):
        # Once the ink is known, the network can be shown it as white on dark, however faint it was.
        stretched = 1 - distance / blur(dilate(distance, int(size / 6) + 2), int(size / 6) + 2).clip(SAME_INK)
        found = (found + _ink_in(np.dstack([stretched.clip(0, 1)] * 3), zoom)) / 2
    likely, taken = _with_whole_letters(found * zone, distance < SAME_INK, zone), dilate((found > 0.3) & ~zone, grain)
    behind, doubt = _backdrop(held, dilate(likely > MAYBE, grain) | taken, bare)
    colours = _colours(held, likely, behind, ink)
    leeway, prior = LEAST_LEEWAY + LEEWAY * likely * (1 - likely), likely
    faintest = _clearest(views, ink, -1)
    sights = [(held, behind), (faintest, spread(faintest, ~(dilate(likely > MAYBE, grain) | taken)))]
    if plain := _as_white_or_black(sights, likely, colours):
        colours, prior = np.full_like(held, plain[0]), likely * plain[1]

    def letters(under: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        alpha = unmix(held, colours, under, doubt, prior, leeway) * (dilate(likely > MAYBE, grain) & zone)
        strongest = under + (plain[1] if plain else 1) * (colours - under)
        return _without_strays(alpha, likely, length((held - strongest) @ TRUSTED.T), strongest, under)

    alpha = letters(behind, doubt)
    trim = find_trim(held, alpha, taken, size) if alpha.max() > 0.5 else None
    if trim is None:
        return np.dstack([colours * alpha[..., None], alpha]).astype(np.float32)
    if (trim[..., 3][dilate(alpha > 0.5, 1)] > 0.8).mean() > 0.9:  # An outline, which may cast a shadow of its own.
        shadow = find_trim(held, np.maximum(alpha, trim[..., 3]), taken, size)
        trim = trim if shadow is None else trim + (1 - trim[..., 3:]) * shadow
    behind, doubt = _backdrop(held, dilate(likely + trim[..., 3] > 0.15, grain) | taken, bare)
    alpha = letters(trim[..., :3] + (1 - trim[..., 3:]) * behind, doubt * (1 - trim[..., 3]) + 2 * NOISE)[..., None]
    return (np.dstack([colours * alpha, alpha]) + (1 - alpha) * trim).astype(np.float32)


def _ink_in(picture: np.ndarray, zoom: float) -> np.ndarray:
    shown = (picture * 255).round().astype(np.uint8)
    return (find_lettering(shown, zoom)[..., INK] + find_lettering(shown, SECOND_ZOOM * zoom)[..., INK]) / 2


def _core(likely: np.ndarray) -> np.ndarray | None:
    """The pixels that are nothing but ink, unless the strokes are too thin to have any."""
    core = erode(likely > 0.6, 1) & (likely > SURE)
    return core if core.sum() > 0.1 * likely.sum() else None


def _is_one_ink(held: np.ndarray, likely: np.ndarray, ink: np.ndarray) -> bool:
    core = _core(likely)
    return core is None or bool(np.mean(length((held[core] - ink) @ TRUSTED.T) > 1.5 * SAME_INK) < MANY_INKS)


def _main_ink(picture: np.ndarray, likely: np.ndarray) -> np.ndarray:
    """(3,) the commonest colour among the pixels that are likeliest to be ink."""
    best = likely >= np.quantile(likely[likely >= min(0.3, likely.max())], 0.6)
    colours = subsample(picture[best], 300)
    trusted = colours @ TRUSTED.T
    alike = length(trusted[:, None] - trusted) < SAME_INK
    return np.median(colours[alike[alike.sum(1).argmax()]], 0)


def _clearest(views: np.ndarray, ink: np.ndarray, sign: int = 1) -> np.ndarray:
    """(h, w, 3) 0..1: each pixel as it is when the footage is least like the ink, or with a `sign` of -1, most.

    Blending keeps that order, so the picture is still a blend with the same matte.
    """
    pictures = views / np.float32(255)
    order = np.argsort(-sign * length((pictures - ink) @ TRUSTED.T), 0)
    chosen = order[len(views) // 8 : len(views) // 2 + 1]
    return np.take_along_axis(pictures, chosen[..., None], 0).mean(0)


def _with_whole_letters(likely: np.ndarray, inked: np.ndarray, zone: np.ndarray) -> np.ndarray:
    """A patch of the ink's very colour, most of which the network takes for a letter, is all letter."""
    labels, count = pieces(inked)
    areas = np.maximum(totals(labels, count), 1)
    letters = (totals(labels, count, likely) > 0.45 * areas) & (totals(labels, count, zone) > 0.95 * areas)
    return np.where(letters[labels] & inked, np.maximum(likely, 0.9), likely)


def _backdrop(held: np.ndarray, hidden: np.ndarray, bare: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The (h, w, 3) footage behind the hidden pixels, and the (h, w) error to expect of it."""
    known = ~hidden
    smooth = spread(held, known)
    guesses, misses = [smooth], [2 * length((held - blur(smooth, 2)) @ TRUSTED.T)]
    for picture in bare:
        change = held - picture / np.float32(255)
        guesses.append(picture / np.float32(255) + spread(change, known))
        misses.append(1.5 * length((change - blur(spread(change, known), 2)) @ TRUSTED.T))
    near = cv2.GaussianBlur(known.astype(np.float32), (0, 0), 4) + 1e-6
    variances = [cv2.GaussianBlur(miss**2 * known, (0, 0), 4) / near + (NOISE / 2) ** 2 for miss in misses]
    # A frame that still shows the lettering agrees with its surroundings too, and must not be believed.
    revealed = [length(guess - held)[hidden].sum() for guess in guesses]
    variances = [each + (amount < 0.4 * revealed[0]) for each, amount in zip(variances, revealed, strict=True)]
    weights = np.array(variances) ** -2
    behind = (np.array(guesses) * weights[..., None]).sum(0) / weights.sum(0)[..., None]
    return behind.clip(0, 1), np.sqrt(np.min(variances, 0))


def _colours(held: np.ndarray, likely: np.ndarray, behind: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """(h, w, 3) the lettering's own colour."""
    if (core := _core(likely)) is not None:
        one = _is_one_ink(held, likely, ink)
        return np.broadcast_to(np.median(held[core], 0), held.shape) if one else spread(held, core | (likely > 0.95))
    # Thin strokes are mixed with the footage everywhere, and more so in chroma, which video blurs.
    luma = TRUSTED[0]
    weights, smeared = likely**4, cv2.GaussianBlur(likely, (0, 0), 0.8)

    def unmixed(alpha: np.ndarray) -> np.ndarray:
        own = held - (1 - alpha[..., None]) * behind
        return (own * (weights * alpha)[..., None]).sum((0, 1)) / max((weights * alpha**2).sum(), 1e-6)

    brightness, tinted = float(unmixed(likely) @ luma), unmixed(smeared)
    tint = tinted - tinted @ luma
    # No pixel is further from the footage than the ink is.
    levels, lighter = (held @ luma)[likely >= 0.5 * likely.max()], brightness > np.median(behind @ luma)
    brightness = max(brightness, np.quantile(levels, 0.95)) if lighter else min(brightness, np.quantile(levels, 0.05))
    brightness = float(np.clip(brightness, 0, 1))
    room = np.where(tint > 0, 1 - brightness, brightness) / np.maximum(np.abs(tint), 1e-6)
    return np.broadcast_to((brightness + tint * min(room.min(), 1)).astype(np.float32), held.shape)


def _as_white_or_black(
    sights: Sequence[tuple[np.ndarray, np.ndarray]], likely: np.ndarray, colours: np.ndarray
) -> tuple[float, float] | None:
    """The level and the opacity of a white or black ink, if one explains these pictures over their backdrops.

    A watermark is such an ink, and so are most strokes that are too thin to show their own colour.
    """
    chosen = likely >= 0.6 * likely.max()
    shown, behind = (np.concatenate([each[chosen] for each in pictures]) for pictures in zip(*sights, strict=True))
    alpha, own = np.tile(likely[chosen], len(sights))[:, None], np.tile(colours[chosen], (len(sights), 1))
    level = float(((shown - behind) @ TRUSTED[0]).mean() > 0)
    change, toward = (shown - behind) @ TRUSTED.T, alpha * (level - behind) @ TRUSTED.T
    opacity = min(float((change * toward).sum() / max((toward**2).sum(), 1e-6)), 1)
    plain, coloured = (length(change - each).mean() for each in (opacity * toward, alpha * (own - behind) @ TRUSTED.T))
    allowed = PLAIN_IF_THIN if _core(likely) is None else PLAIN_IF_THICK
    return (level, opacity) if opacity > 0.2 and plain < allowed * coloured else None


def _without_strays(
    alpha: np.ndarray, likely: np.ndarray, distance: np.ndarray, colours: np.ndarray, behind: np.ndarray
) -> np.ndarray:
    """Drop faint haze, and pieces that come nowhere near the ink's colour."""
    nearness = 1 - distance / np.maximum(length((colours - behind) @ TRUSTED.T), SAME_INK)
    labels, count = pieces(alpha > 0.25 * alpha.max())
    good = totals(labels, count, (nearness > 0.45) & (likely > MAYBE)) > 0.15 * totals(labels, count)
    good[0] = False
    return ((alpha - FAINTEST) / (1 - 2 * FAINTEST)).clip(0, 1) * dilate(good[labels], 1 + len(alpha) // 150)
