"""Where live footage begins and ends: the changes of shot that the strict test for graphics has to pass over.

A bar and a logo stay across such a cut, footage keeps moving through a dissolve, and an end card may be wiped or
pushed in. In a graphic the same signs mean a large sprite, so these changes count only next to live footage. The
frames of a transition go to the footage, whose video can show anything.
"""

from itertools import pairwise

import numpy as np

from spritecore.solver.imaging.masks import length
from spritecore.solver.state.frames import Footage
from spritecore.solver.timeline.live_footage import is_live

DIFFERENT = 0.04
"""The colour distance at which a place shows something else."""
MOST_PLACES = 0.6
"""The share of the frame that a new shot changes, leaving room for bars and for places that happen to match."""
MOST_OF_BORDER = 0.4
"""The share of the border that it changes. A panel in the middle of the frame changes none."""
SPANS = (1, 2, 4, 8, 16, 32)
"""The numbers of frames across which a change is looked for. A slow dissolve shows only across many."""
SUDDEN = 4
"""A cut changes the frame this many times as much as the steps next to it do."""
SLOWEST_PACE = 0.1
"""A transition lasts for as long as its steps keep this share of the quickest one's pace."""
EASING = 1.5
"""It also has the further steps that are each this many times the next."""
LONGEST_SECONDS, CARD_SECONDS = 1.5, 1 / 3
"""A transition takes at most the first, and a card rests for at least the second."""
FOOTAGE_SECONDS = 0.8
"""Less footage than this beside a transition may be the rest of that transition."""
NEW_PALETTE = 0.12
"""The distance between the colours at a transition's ends, wherever they lie. A camera's move changes them less."""
RESTING_PLACES, RESTING = 0.75, 0.015
"""A card rests if this share of it stays within this colour distance."""


def live_cuts(footage: Footage, pictures: np.ndarray, border: np.ndarray, fps: float) -> list[int]:
    """The frames on which a further shot starts. `pictures` is (frames, places, 3), and `border` (places,)."""
    times = np.r_[0, np.cumsum(footage.durations)] / fps
    changes = _changes(pictures, border, times)
    ends = [(0, 0), *changes, (len(footage) - 1, 0)]
    parts = [np.arange(start, end + 1) for (_, start), (end, _) in pairwise(ends)]
    live = [is_live(footage.pick(part), fps) for part in parts] if changes else []
    seconds = [footage.durations[part].sum() / fps for part in parts]

    def leads_to_card(filmed: int, card: int) -> bool:
        """Whether one part is footage, and its neighbour a card that neither starts nor ends as footage."""
        part, direction = parts[card], card - filmed
        near, far = part[::direction][[0, -1]]
        if not live[filmed] or live[card] or seconds[filmed] < FOOTAGE_SECONDS:
            return False
        both_ends = (part[np.abs(times[part] - times[end]) < 2 * CARD_SECONDS] for end in (near, far))
        return _rests(pictures, times, near, direction) and not any(is_live(footage.pick(it), fps) for it in both_ends)

    starts = []
    for number, (first, last) in enumerate(changes):
        sides = slice(number, number + 2)
        is_cut = last - first == 1 and any(live[sides]) and min(seconds[sides]) >= CARD_SECONDS
        if is_cut or leads_to_card(number, number + 1):
            starts.append(last)
        elif leads_to_card(number + 1, number):
            starts.append(first + 1)
    return starts


def _changes(pictures: np.ndarray, border: np.ndarray, times: np.ndarray) -> list[tuple[int, int]]:
    """The last frame before and the first after each cut, and each transition that has a card at one end."""

    # How much each step, from a frame to the next, changes; 0 once it is part of a change, and beyond both ends.
    paces = np.r_[length(np.diff(pictures, axis=0)).mean(1), 0]
    taken = np.zeros(len(pictures), bool)
    changes = []
    for span in SPANS:
        for start in np.flatnonzero(_is_new(pictures[:-span], pictures[span:], border)).tolist():
            first, last = start, start + span
            if taken[first:last].any():
                continue
            if span > 1 or paces[start] < SUDDEN * max(paces[start - 1], paces[start + 1]):
                before, after = _extent(paces, first, last)
                opens = times[last] - times[before + 1] <= LONGEST_SECONDS and _rests(pictures, times, before, -1)
                closes = times[after] - times[first + 1] <= LONGEST_SECONDS and _rests(pictures, times, after, 1)
                first, last = before if opens else max(before, first), after if closes else min(after, last)
                if not (opens or closes) or last - first < 2:
                    continue
                if length(np.sort(pictures[first], 0) - np.sort(pictures[last], 0)).mean() < NEW_PALETTE:
                    continue
            if _is_new(pictures[first], pictures[last], border):
                changes.append((first, last))
                taken[first:last], paces[first:last] = True, 0
    return sorted(changes)


def _is_new(first: np.ndarray, last: np.ndarray, border: np.ndarray) -> np.ndarray:
    """Whether (..., places, 3) pictures show different shots."""
    differs = length(last - first) > DIFFERENT
    # Black bars and burnt-out skies look the same in any shot, and so have no say.
    telling = differs | ((length(first) > 2 * DIFFERENT) & (length(1 - first) > 2 * DIFFERENT))
    inside, round_it = (
        differs[..., places].sum(-1) >= share * telling[..., places].sum(-1)
        for places, share in ((slice(None), MOST_PLACES), (border, MOST_OF_BORDER))
    )
    return inside & round_it & (differs.mean(-1) > MOST_PLACES / 2)


def _extent(paces: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The frames on either side of the run of quick steps round the quickest one in this range."""
    quickest = first + int(paces[first:last].argmax())

    def end(direction: int) -> int:
        step = quickest
        while paces[step + direction] > SLOWEST_PACE * paces[quickest]:
            step += direction
        # An eased transition dies away, and the last of it would leave footage in the card's corners.
        while paces[step + direction] > 0 and paces[step + direction] > EASING * paces[step + 2 * direction]:
            step += direction
        return step

    return end(-1), end(1) + 1


def _rests(pictures: np.ndarray, times: np.ndarray, frame: int, direction: int) -> bool:
    """Whether most of a frame stays as it is for a while, going forward (1) or back (-1)."""
    until = times[frame] + CARD_SECONDS if direction > 0 else times[frame + 1] - CARD_SECONDS
    if not 0 <= until < times[-1]:
        return False
    other = np.searchsorted(times, until, "right") - 1
    return bool((length(pictures[other] - pictures[frame]) < RESTING).mean() > RESTING_PLACES)
