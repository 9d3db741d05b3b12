"""Where, in a shot at the working size, footage plays in a frame. Such a frame with its footage is an inset.

An inset is a convex, symmetric shape whose outline holds still while what is inside it is live. On a plain card the
outline is that of what differs from the card. On a picture it is that of what keeps changing.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import smooth_surface
from spritecore.solver.imaging.masks import (
    close,
    dilate,
    erode,
    extent,
    holes,
    hull,
    largest_channel,
    pieces,
    slope,
    totals,
    warp,
    within,
)
from spritecore.solver.state.frames import Footage, spread_out
from spritecore.solver.timeline.live_footage import MOMENT_SECONDS, gather_evidence

MOMENTS = 12
"""The frames of a shot on which insets are looked for."""
PLAIN_SHARE, PLAIN_TOLERANCE = 0.4, 0.04
"""A card is plain if a colour or gradient comes within this colour distance of this share of the frame."""
STANDS_OUT = 40
"""The levels by which an inset differs from a plain card. Most of a shadow differs less."""
THINNEST = 4
"""Words and lines that touch an inset are cut off it, if they are no thicker than twice this."""
SMALLEST, LARGEST = 0.015, 0.5
"""An inset's share of the frame. Anything larger is a live shot with bars."""
CONVEX, HOLDING = 0.92, 0.92
"""An inset fills this share of its hull, and overlaps itself a moment later by this share."""
SYMMETRIC = 0.85
"""With whatever sticks out of it, it overlaps itself by this share after half a turn."""
CHANGING = 0.1
"""Footage changes at least this share of an inset in a moment."""
ONE_PATTERN = 0.97
"""Footage has less than this share of its change in any one pattern."""
LEAST_SHADED, LEAST_DEFORMING = 0.04, 0.02
"""The shares of an inset that must be softly shaded, and that must also deform; see `Evidence`."""
SECONDS_ON_CARD, SECONDS_ON_PICTURE = 0.6, 1.5
"""An inset rests for at least this long. On a picture, a sprite's entrance or exit can pass for a short one."""
CLEAR_OUTLINE = 0.7
"""Paused footage on a picture is still there while its outline keeps this share of its contrast."""
SAME_ASPECT, RESTING_PIXELS = 1.35, 1
"""On its way in or out an inset keeps its proportions within this factor. At rest its sides keep within this."""


@dataclass(frozen=True)
class Inset:
    mask: np.ndarray
    """(h, w) where it rests."""
    first: int
    rectangles: np.ndarray
    """(n, 4) x0, y0, x1, y1 of where it is, on each frame of the shot from `first` until it is gone."""
    card: np.ndarray | None
    """(h, w, 3) uint8, the plain background; None if it lies on a picture."""

    @property
    def frames(self) -> np.ndarray:
        return self.first + np.arange(len(self.rectangles))

    @property
    def resting(self) -> np.ndarray:
        return self.frames[(self.rectangles == extent(self.mask)).all(1)]


def find_insets(footage: Footage, fps: float) -> list[Inset]:
    shown = np.repeat(np.arange(len(footage)), footage.durations)
    gap = max(round(MOMENT_SECONDS * fps), 1)
    found: list[Inset] = []
    tried: list[tuple[np.ndarray, np.ndarray]] = []
    for time in gap + spread_out(max(len(shown) - 2 * gap, 0), MOMENTS)[::-1]:
        frames = shown[[time - gap, time, time + gap]].tolist()
        before, after = (_changed(footage, frames[1], other) for other in frames[::2])
        if (before & after).mean() < CHANGING * SMALLEST:
            continue
        card = _card(footage, frames[1])
        if card is None:
            now, earlier, later = (close(it, 2) for it in (before | after, before, after))
        else:
            earlier, now, later = (_figure(footage, frame, card) | (before & after) for frame in frames)
        for mask in _shapes(now):
            if any(frames[1] in rest and (mask & other).any() for other, rest in tried):
                continue
            holds = all(_overlap(mask, symmetric(_piece_at(_solid(it), mask))) > HOLDING for it in (earlier, later))
            if holds and (before & after)[erode(mask, 2)].sum() > CHANGING * mask.sum():
                inset = _followed(footage, hull(mask), frames[1], card)
                tried.append((inset.mask, inset.resting))
                found += [inset] if _plays(footage, inset, fps) else []
    kept: list[Inset] = []
    for inset in sorted(found, key=lambda it: -len(it.resting)):
        if not any((inset.mask & it.mask).any() and np.isin(inset.resting, it.frames).any() for it in kept):
            kept.append(inset)
    return kept


def _changed(footage: Footage, frame: int, other: int) -> np.ndarray:
    return largest_channel(cv2.absdiff(footage.frames[frame], footage.frames[other])) > 255 * footage.noise + 1


def _card(footage: Footage, frame: int) -> np.ndarray | None:
    surface, share = smooth_surface(footage.image(frame), np.ones(footage.size[::-1], bool), PLAIN_TOLERANCE)
    return (surface * 255).round().astype(np.uint8) if share > PLAIN_SHARE else None


def _figure(footage: Footage, frame: int, card: np.ndarray) -> np.ndarray:
    return largest_channel(cv2.absdiff(footage.frames[frame, ..., :3], card)) > STANDS_OUT


def _solid(figure: np.ndarray) -> np.ndarray:
    """The figure without its thin parts, and with its holes filled. A line round a card encloses nothing."""
    thick = dilate(erode(close(figure, 1), THINNEST), THINNEST)
    # The corners that this takes off a shape are given back.
    solid = dilate(thick, 1) & figure | thick
    return solid | holes(solid)


def _shapes(figure: np.ndarray) -> list[np.ndarray]:
    labels, count = pieces(_solid(figure))
    shares = totals(labels, count) / figure.size
    masks = (labels == label for label in range(1, count) if SMALLEST < shares[label] < LARGEST)
    return [mask for mask in map(symmetric, masks) if mask.sum() > CONVEX * hull(mask).sum()]


def symmetric(mask: np.ndarray) -> np.ndarray:
    """What a half turn leaves in place, which cuts off a badge that sticks out; empty if too little is left."""

    def twice_the_middle(lines: np.ndarray) -> float:
        lines = lines[lines.any(1)]
        return round(np.median(lines.argmax(1) + lines.shape[1] - lines[:, ::-1].argmax(1)))

    if not mask.any():
        return mask
    turn = np.array([[-1, 0, twice_the_middle(mask)], [0, -1, twice_the_middle(mask.T)]], float)
    kept = mask & dilate(warp(mask.view(np.uint8), turn, (mask.shape[1], mask.shape[0])) > 0, 1)
    return kept & (kept.sum() > SYMMETRIC * mask.sum())


def _piece_at(figure: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The piece of a figure that covers most of a place; empty if none does."""
    labels, count = pieces(figure)
    return (labels == totals(labels, count, place & figure).argmax()) & figure


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    return float((first & second).sum() / (first | second).sum())


def _followed(footage: Footage, mask: np.ndarray, key: int, card: np.ndarray | None) -> Inset:
    """The inset that is seen on the frame `key`, for as long as it lasts on either side of that."""
    home, outline = extent(mask), dilate(mask, 1) & ~erode(mask, 1)

    def contrast(frame: int) -> float:
        return float(np.median(slope(footage.frames[frame])[outline]))

    def on_picture(frame: int, _: np.ndarray) -> np.ndarray | None:
        others = [other for other in (frame - 1, frame + 1) if 0 <= other < len(footage)]
        plays = all(_changed(footage, frame, other)[mask].mean() > CHANGING for other in others)
        return mask if (plays and footage.durations[frame] <= 1) or contrast(frame) > least else None

    def on_card(frame: int, last: np.ndarray) -> np.ndarray | None:
        assert card is not None
        figure = _figure(footage, frame, card)
        piece = symmetric(_piece_at(_solid(figure), last))
        x0, y0, x1, y1 = found = extent(piece)
        # Footage may match the card in places, and other things may touch it, so its rest is known by its outline.
        if np.abs(np.subtract(found, home)).max() <= RESTING_PIXELS or (last is mask and _is_outlined(figure, mask)):
            return mask
        aspect = (x1 - x0) * (home[3] - home[1]) / max((y1 - y0) * (home[2] - home[0]), 1)
        return piece if 1 / SAME_ASPECT < aspect < SAME_ASPECT and piece.sum() > CONVEX * hull(piece).sum() else None

    least, sides = CLEAR_OUTLINE * contrast(key), []
    for frames in (range(key - 1, -1, -1), range(key + 1, len(footage))):
        place, rectangles = mask, []
        for frame in frames:
            if (seen := (on_picture if card is None else on_card)(frame, place)) is None:
                break
            place = seen
            rectangles.append(extent(place))
        sides.append(rectangles)
    return Inset(mask, key - len(sides[0]), np.array([*sides[0][::-1], home, *sides[1]]), card)


def _is_outlined(figure: np.ndarray, mask: np.ndarray) -> bool:
    inner, outer = erode(mask, 1) & ~erode(mask, 2), dilate(mask, 2) & ~dilate(mask, 1)
    return bool(figure[inner].mean() - figure[outer].mean() > CLEAR_OUTLINE)


def _only_fades(inside: Footage) -> bool:
    """Whether nearly all its change is one pattern growing and shrinking, as that of a picture that flashes is."""
    frames = inside.frames[:: len(inside) // 16 + 1, ::2, ::2, :3].astype(np.float32)
    changes = (frames - frames.mean(0)).reshape(len(frames), -1)
    energies = np.linalg.eigvalsh(changes @ changes.T)
    return bool(energies[-1] > ONE_PATTERN * energies.sum())


def _plays(footage: Footage, inset: Inset, fps: float) -> bool:
    resting, area = inset.resting, within(extent(inset.mask))
    if footage.durations[resting].sum() < fps * (SECONDS_ON_PICTURE if inset.card is None else SECONDS_ON_CARD):
        return False
    inside = replace(footage, frames=footage.frames[resting, *area], durations=footage.durations[resting])
    if _only_fades(inside):
        return False
    evidence = gather_evidence(inside, fps)
    return evidence.shaded > LEAST_SHADED and evidence.deforming > LEAST_DEFORMING
