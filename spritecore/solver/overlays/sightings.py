"""Where to begin when nothing is boxed: lines of lettering on a few frames a second, linked while they stay put."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spritecore.solver.imaging.masks import Rectangle, area, within
from spritecore.solver.overlays.overlay import overlap
from spritecore.solver.overlays.reel import Reel
from spritecore.text.finder import Line, find_lettering, split_lines

INTERVAL = 0.24
"""Seconds between the frames that are looked at."""
FAR_ZOOM, TALL = 0.4, 45
"""Lines taller than this many pixels are also looked for on a picture that is reduced to this."""
LEAST_CERTAINTY = 0.72
SAME_INK = 0.75
"""Lines are one if their ink correlates this well."""


@dataclass(frozen=True)
class Sighting:
    frame: int
    line: Line
    """As it looks on that frame, which is the middle one of those that show it here."""
    count: int
    """The number of frames that were looked at and show it here."""


def sight_lettering(reel: Reel, frames: range, part: Rectangle, report: Callable[[float], None]) -> list[Sighting]:
    """The lines within a part of these frames. Those that rest come first, and the largest of them first of all."""
    stride = reel.lasting(INTERVAL)
    sightings: list[Sighting] = []
    chains: list[list[tuple[int, Line]]] = []
    for frame in frames[min(stride, len(frames)) // 2 :: stride]:
        sightings += [_summary(chain) for chain in chains if chain[-1][0] < frame - 2 * stride]
        chains = [chain for chain in chains if chain[-1][0] >= frame - 2 * stride]
        for line in _lines(reel[frame], part):
            if same := [chain for chain in chains if _likeness(chain[-1][1], line) > SAME_INK]:
                same[0].append((frame, line))
            else:
                chains.append([(frame, line)])
        report((frame - frames.start) / len(frames))
    sightings += map(_summary, chains)
    return sorted(sightings, key=lambda each: (each.count == 1, -each.line.ink.sum() * each.count**0.3))


def _lines(picture: np.ndarray, part: Rectangle) -> list[Line]:
    crop = picture[within(part)]
    lines = split_lines(find_lettering(crop))
    if len(crop) > TALL:
        tall = [line for line in split_lines(find_lettering(crop, FAR_ZOOM)) if len(line.ink) > TALL]
        for line in tall:
            parts = [each for each in lines if _shared(each.box, line.box) > 0.6 * area(each.box)]
            if all(line.certainty > each.certainty for each in parts):
                lines = [each for each in lines if not any(each is other for other in parts)] + [line]
    return [line.moved(*part[:2]) for line in lines if line.certainty > LEAST_CERTAINTY]


def _common(first: Rectangle, second: Rectangle) -> Rectangle:
    return max(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), min(first[3], second[3])


def _shared(first: Rectangle, second: Rectangle) -> int:
    return area(_common(first, second))


def _likeness(first: Line, second: Line) -> float:
    if overlap(first.box, second.box) < 0.4:
        return 0
    box = _common(first.box, second.box)
    a, b = (line.ink[within(line.local(box))] for line in (first, second))
    return float((a * b).sum() / np.sqrt((first.ink**2).sum() * (second.ink**2).sum()))


def _summary(chain: Sequence[tuple[int, Line]]) -> Sighting:
    return Sighting(*chain[len(chain) // 2], len(chain))
