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
NEW_PALETTE = 0.12
"""The distance between the colours at a transition's ends, wherever they lie. A camera's move changes them less."""
RESTING_PLACES, RESTING = 0.6, 0.015
"""A card rests if this share of it stays within this colour distance."""


def live_cuts(footage: Footage, pictures: np.ndarray, border: np.ndarray, fps: float) -> list[int]:
    """The frames on which a further shot starts. `pictures` is (frames, places, 3), and `border` (places,)."""
    times = np.r_[0, np.cumsum(footage.durations)] / fps
    changes = _changes(pictures, border, times)
    ends = [(0, 0), *changes, (len(footage) - 1, 0)]
    parts = [np.arange(start, end + 1) for (_, start), (end, _) in pairwise(ends)]
    live = [is_live(footage.pick(part), fps) for part in parts] if changes else []

    def is_card(part: np.ndarray, direction: int) -> bool:
        """Whether it rests beside the transition, and has not turned into footage again by its other end."""
        near, far = part[::direction][[0, -1]]
        far_end = part[np.abs(times[part] - times[far]) < 2 * CARD_SECONDS]
        return _rests(pictures, times, near, direction) and not is_live(footage.pick(far_end), fps)

    starts = []
    for number, (first, last) in enumerate(changes):
        was_live, will_be_live = live[number : number + 2]
        if last - first == 1 and (was_live or will_be_live):
            starts.append(last)
        elif was_live and not will_be_live and is_card(parts[number + 1], 1):
            starts.append(last)
        elif will_be_live and not was_live and is_card(parts[number], -1):
            starts.append(first + 1)
    return starts


def _changes(pictures: np.ndarray, border: np.ndarray, times: np.ndarray) -> list[tuple[int, int]]:
    """The last frame before and the first after each cut, and each transition that has a card at one end."""

    def is_new(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        differs = length(last - first) > DIFFERENT
        return (differs.mean(-1) > MOST_PLACES) & (differs[..., border].mean(-1) > MOST_OF_BORDER)

    # How much each step, from a frame to the next, changes; 0 once it is part of a change, and beyond both ends.
    paces = np.r_[length(np.diff(pictures, axis=0)).mean(1), 0]
    taken = np.zeros(len(pictures), bool)
    changes = []
    for span in SPANS:
        for start in np.flatnonzero(is_new(pictures[:-span], pictures[span:])).tolist():
            first, last = start, start + span
            if taken[first:last].any():
                continue
            if span > 1 or paces[start] < SUDDEN * max(paces[start - 1], paces[start + 1]):
                before, after = _extent(paces, first, last)
                opens, closes = _rests(pictures, times, before, -1), _rests(pictures, times, after, 1)
                first, last = before if opens else max(before, first), after if closes else min(after, last)
                if not (opens or closes) or last - first < 2 or times[last] - times[first + 1] > LONGEST_SECONDS:
                    continue
                if length(np.sort(pictures[first], 0) - np.sort(pictures[last], 0)).mean() < NEW_PALETTE:
                    continue
            if is_new(pictures[first], pictures[last]):
                changes.append((first, last))
                taken[first:last], paces[first:last] = True, 0
    return sorted(changes)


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
