"""Which matches to believe. Some part of any cutout matches something in any frame, most of all other lettering.

A trail is the matches from the frame that the cutout was taken from, in the order that they were made.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spritecore.solver.overlays.overlay import OPACITY, WINDOW

WHOLE = 0.85
"""An overlay of which this much shows is not on its way in or out."""
LEAST_GAIN, LEAST_FIT = 4.0, 0.15
"""Enough for a match that carries on a move: its gain, and its fit as a share of the usual one."""
FRESH_GAIN, FRESH_FIT = 0.12, 0.55
"""The shares of the usual gain and fit that are needed by any other match."""
IN_PLACE_FIT = 0.3
"""The share of the usual fit that is enough for one that has neither moved nor gained a window."""
LEAST_OF_EACH = 0.08
"""Upright and level edges must each give lettering this share of its gain. One straight edge proves nothing."""
STILL = 1.5
"""Pixels."""


@dataclass(frozen=True)
class Match:
    pose: np.ndarray
    gain: float
    fit: float
    """0..1: the gain, as a share of what a perfect match would have."""
    shown: float
    """0..1: how much of the cutout shows, by its opacity, its window, its size and the frame's edge."""
    upright: float
    """The share of the gain that comes from upright edges."""
    softness: float = 0
    """The width of its window's edge."""

    @property
    def closed(self) -> np.ndarray:
        """(4,) the sides on which its window cuts it."""
        return np.isfinite(self.pose[WINDOW])


def is_believable(match: Match, trail: Sequence[Match], body: np.ndarray, units: np.ndarray) -> bool:
    """`body` is the cutout's box at rest, and `units` the change of each channel that moves it by a pixel."""
    usual, last = trail[0], trail[-1]
    if match.gain < LEAST_GAIN or not LEAST_OF_EACH < match.upright < 1 - LEAST_OF_EACH:
        return False
    step = (match.pose[:OPACITY] - last.pose[:OPACITY]) / units
    speed = (last.pose[:OPACITY] - trail[-min(len(trail), 2)].pose[:OPACITY]) / units
    on_course = ((np.abs(step) < STILL) | ((step * speed > 0) & (np.abs(step) < 3 * np.abs(speed) + 4))).all()
    # Text that slides behind an edge comes to rest clear of it.
    clear = (np.array([-1, -1, 1, 1]) * (match.pose[WINDOW] - body) > -2 * STILL) & (np.abs(speed[:2]).max() > 0.5)
    same_window = (last.closed | clear | ~match.closed).all() and (match.closed | ~last.closed).all()
    leaving = last.shown < WHOLE and match.shown < last.shown + 0.03
    if on_course and same_window and leaving:
        return match.fit > (2 if match.closed.any() else 1) * LEAST_FIT * usual.fit
    if np.abs(step).max() < STILL and not match.closed.any() and match.pose[OPACITY] > 0.15 and not last.closed.any():
        return match.fit > (IN_PLACE_FIT if match.shown < 2 * last.shown else FRESH_FIT) * usual.fit
    # What has nearly gone does not come back, unless it plainly does.
    need = FRESH_GAIN if last.shown > 0.3 else 3 * FRESH_GAIN
    return match.gain > need * usual.gain and match.fit > FRESH_FIT * usual.fit


def has_stalled(trail: Sequence[Match], frames: int) -> bool:
    """Whether a remnant has stopped dwindling, and so is something else. Typing pauses too, but matches well."""
    latest = trail[-frames - 1 :]
    if len(latest) <= frames or latest[-1].shown < 0.85 * latest[0].shown - 0.005:
        return False
    return all(match.shown < 0.6 and not _is_typed(match, trail[0]) for match in latest)


def _is_typed(match: Match, usual: Match) -> bool:
    return match.fit > 0.8 * usual.fit and match.pose[OPACITY] > 0.8 and not match.pose[:OPACITY].any()


def without_false_ending(trail: list[Match], is_cut_off: bool) -> list[Match]:
    """Less a last stretch that shows a part of the cutout without dwindling. `is_cut_off` if the frames ran out."""
    start = len(trail) - 1
    while start and trail[start - 1].shown < 1.12 * trail[-1].shown and trail[start - 1].shown < WHOLE:
        start -= 1
    last = trail[-1]
    if last.shown >= WHOLE or (not last.closed.any() and last.shown > 0.3):
        return trail
    # One step that ends a dwindling is real. One that follows a whole cutout is the caption that replaced it.
    sudden = trail[start - 1].shown >= WHOLE and last.closed.any() and not (is_cut_off and start == len(trail) - 1)
    sudden &= len(trail) - start > 1 or last.closed.sum() > 1 or last.fit < 0.8 * trail[0].fit
    if sudden or (len(trail) - start > 2 and not _is_typed(last, trail[0])):
        return trail[:start]
    return trail
