"""Where to begin when nothing is boxed: lines of lettering on a few frames a second, linked while they stay put."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spritecore.solver.imaging.masks import Rectangle, area, length, within
from spritecore.solver.overlays.overlay import overlap
from spritecore.solver.overlays.reel import Reel
from spritecore.text.finder import Line, find_lettering, split_lines

INTERVAL = 0.24
"""Seconds between the frames that are looked at."""
FAR_ZOOM, TALL = 0.4, 45
"""Lines taller than this many pixels are also looked for on a picture that is reduced to this."""
LEAST_CERTAINTY = 0.78
SAME_INK = 0.75
"""Lines are one if their ink correlates this well."""


@dataclass(frozen=True)
class Sighting:
    frame: int
    line: Line
    """As it looks on that frame, which is the middle one of those that show it here at full strength."""
    contrast: float
    count: int = 1
    """The number of frames that were looked at and show it here."""


def sight_lettering(reel: Reel, frames: range, part: Rectangle, report: Callable[[float], None]) -> list[Sighting]:
    """The lines within a part of these frames. Those that rest come first, and the largest of them first of all."""
    stride = reel.lasting(INTERVAL)
    sightings: list[Sighting] = []
    chains: list[list[Sighting]] = []
    for frame in frames[min(stride, len(frames)) // 2 :: stride]:
        sightings += [_summary(chain) for chain in chains if chain[-1].frame < frame - 2 * stride]
        chains = [chain for chain in chains if chain[-1].frame >= frame - 2 * stride]
        for line in _lines(reel[frame], part):
            sighting = Sighting(frame, line, _contrast(reel[frame], line))
            if same := [chain for chain in chains if _likeness(chain[-1].line, line) > SAME_INK]:
                same[0].append(sighting)
            else:
                chains.append([sighting])
        report((frame - frames.start) / len(frames))
    sightings += map(_summary, chains)
    return sorted(sightings, key=lambda each: (each.count == 1, -each.line.ink.sum() * each.contrast * each.count**0.3))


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


def _contrast(picture: np.ndarray, line: Line) -> float:
    crop = picture[within(line.box)]
    ink, rest = (np.average(crop, (0, 1), each + 1e-6) for each in (line.ink**2, (1 - line.ink) ** 2))
    return float(length(ink - rest))


def _summary(chain: Sequence[Sighting]) -> Sighting:
    strong = np.quantile([each.contrast for each in chain], 0.75) * 0.85
    clear = [each for each in chain if each.contrast >= strong]
    return replace(clear[len(clear) // 2], count=len(chain))
