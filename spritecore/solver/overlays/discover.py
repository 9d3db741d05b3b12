"""Graphics that nobody boxed: lettering first, then the panels behind it, then emblems."""

from collections.abc import Callable, Sequence

import numpy as np

from spritecore.model import affine
from spritecore.solver.imaging.masks import Rectangle, area, grown
from spritecore.solver.overlays.emblems import sight_emblems
from spritecore.solver.overlays.joining import joined, paragraphs
from spritecore.solver.overlays.lift import Lifted, begin_emblem, begin_lettering, begin_marks, begin_panel
from spritecore.solver.overlays.overlay import Overlay, overlap
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.sightings import sight_lettering
from spritecore.solver.overlays.vetting import is_behind, is_graphic, is_worth_following, looks_drawn
from spritecore.solver.overlays.views import BOLD, Crop

PANEL_REACH = 3
"""A panel reaches at most this many times its lettering's height above or below it."""
MARK_REACH = 1.25
"""A mark that belongs to lettering lies within this many times its height of it."""
EXPLAINED = 0.6
"""A line of which this share lies on what has been tried already is passed over."""
EMBLEM_SPAN = 3
"""Emblems are looked for in all the frames at once, and in each stretch of this many seconds."""


def discover(reel: Reel, report: Callable[[float], None]) -> list[Lifted]:
    found = discover_lettering(reel, reel.frames, (0, 0, *reel.size), [], lambda done: report(0.8 * done))
    found.sort(key=lambda each: area(each.overlay.cutout.body))
    for index, each in enumerate(found):
        body = each.overlay.cutout.body
        part = grown(body, int(MARK_REACH * (body[3] - body[1])), reel.size)
        found[index] = with_marks(reel, each, part, [other.overlay for other in found if other is not each])
    panels = _panels(reel, [each.overlay for each in reversed(found)])
    report(0.9)
    return panels + found + _emblems(reel, [each.overlay for each in found + panels])


def discover_lettering(
    reel: Reel, frames: range, part: Rectangle, known: Sequence[Overlay], report: Callable[[float], None]
) -> list[Lifted]:
    """The lettering in a part of these frames, besides what is known."""
    found: list[Lifted] = []
    tried = [each for each in known if each.kind != "panel"]
    sightings = list(filter(is_worth_following, sight_lettering(reel, frames, part, lambda done: report(0.4 * done))))
    for index, sighting in enumerate(sightings):
        report(0.4 + 0.6 * index / len(sightings))
        line, others = sighting.line, [*known, *(each.overlay for each in found)]
        if (
            line.ink * Crop(reel, line.box).covered_by(tried, [sighting.frame], BOLD)
        ).sum() > EXPLAINED * line.ink.sum():
            continue
        # One frame may hide a letter at either end that others show.
        x0, y0, x1, y1 = line.box
        box = grown((x0 - (y1 - y0) // 2, y0, x1 + (y1 - y0) // 2, y1), 0, reel.size)
        if begun := begin_lettering(reel, sighting.frame, box, 3 + (y1 - y0) // 4, others):
            lifted = begun.followed(reel)
            if len(lifted.overlay.whole_frames) > 2:
                tried.append(lifted.overlay)
            if is_graphic(reel, lifted.overlay, looks_drawn(sighting)):
                found.append(lifted)
    return paragraphs(found)


def with_marks(
    reel: Reel, lettering: Lifted, part: Rectangle, others: Sequence[Overlay], any_colour: bool = False
) -> Lifted:
    """With whatever else in this part of the frame comes, goes and moves with it."""
    marks = begin_marks(reel, lettering.overlay, part, others, any_colour)
    return joined(lettering, marks) if marks else lettering


def _panels(reel: Reel, lettering: Sequence[Overlay]) -> list[Lifted]:
    found: list[Lifted] = []
    width, height = reel.size
    for overlay in lettering:
        frames, (x0, y0, x1, y1) = overlay.whole_frames, grown(overlay.cutout.body, 0, reel.size)
        frames = [frame for frame in frames if (overlay.matrix(frame) == overlay.matrix(frames[0])).all()]
        if any(each.overlay.drawn(frames[len(frames) // 2], (x0, y0, x1, y1))[..., 3].all() for each in found):
            continue
        reach = PANEL_REACH * (y1 - y0)
        tops, bottoms = range(max(y0 - reach, 0), y0 + 1), range(y1, min(y1 + reach, height) + 1)
        others = [*lettering, *(each.overlay for each in found)]
        if begun := begin_panel(reel, frames, (range(x0 + 1), tops, range(x1, width + 1), bottoms), others):
            lifted = begun.followed(reel)
            if is_behind(reel, lifted.overlay, overlay):
                found = [each for each in found if not _repeats(each.overlay, lifted.overlay)] + [lifted]
    return found


def _repeats(first: Overlay, second: Overlay) -> bool:
    """Whether the second panel lies where the first does, for most of the first one's life."""
    shared = 0
    for frame in first.poses.keys() & second.poses.keys():
        a, b = (np.array(affine.bounds(each.matrix(frame), each.cutout.body)) for each in (first, second))
        shared += overlap(a, b) > 0.7
    return shared > len(first.poses) / 2


def _emblems(reel: Reel, known: Sequence[Overlay]) -> list[Lifted]:
    found: list[Lifted] = []
    crop, span = Crop(reel, (0, 0, *reel.size)), reel.lasting(EMBLEM_SPAN)
    stretches = [reel.frames[start : start + span] for start in range(0, len(reel.frames) - span // 2, span // 2)]
    for frames in [reel.frames, *(stretches if len(reel.frames) > span else [])]:
        shown, others = crop.some_of(frames), [*known, *(each.overlay for each in found)]
        for box in sight_emblems(crop.views(shown), crop.covered_by(others, shown)):
            if begun := begin_emblem(reel, shown[len(shown) // 2], box, 5 + (box[3] - box[1]) // 3, others, frames):
                lifted = begun.followed(reel)
                if is_graphic(reel, lifted.overlay, False):
                    found.append(lifted)
    return found
