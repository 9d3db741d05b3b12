"""The order of the steps that lift graphics off footage."""

from collections.abc import Callable, Sequence

import numpy as np

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.scene import Sprite
from spritecore.model.settings import Settings
from spritecore.solver.imaging.masks import Rectangle, area, grown, warp
from spritecore.solver.overlays.lift import Lifted, begin_lettering, begin_panel, spans_round
from spritecore.solver.overlays.overlay import Cutout, Overlay, overlap
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.sightings import sight_lettering
from spritecore.solver.overlays.sprites import to_sprite
from spritecore.solver.overlays.vetting import lies_over_footage, looks_drawn
from spritecore.solver.overlays.views import Crop
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.timeline.scan import Scan

PANEL_REACH = 3
"""A panel reaches at most this many times its lettering's height above or below it."""
EXPLAINED = 0.6
"""A line of which this share lies on overlays that are already lifted is not tried."""


def find_overlays(
    clip: Clip,
    scanned: Scan,
    frames: range,
    groups: Sequence[tuple[Box, ...]],
    settings: Settings,
    segmenter: Segmenter,
    report: Callable[[float], None],
) -> list[Sprite]:
    """The graphics over these frames of an opaque clip, from back to front.

    With `groups` they are the boxed ones, and the lettering on a boxed panel, which would otherwise be hidden.
    """
    reel = Reel(clip, frames)
    if groups:
        found = _boxed(reel, groups, lambda done: report(0.9 * done))
    else:
        lettering = _lettering(reel, frames, (0, 0, *reel.size), [], lambda done: report(0.8 * done))
        found = [(each, ()) for each in _panels(reel, [each.overlay for each in lettering]) + lettering]
    found.sort(key=lambda pair: (pair[0].overlay.kind != "panel", -area(pair[0].overlay.cutout.body)))
    sprites = [
        to_sprite(reel, each.overlay, _full_size(reel, each), boxes, settings.tolerance) for each, boxes in found
    ]
    report(1)
    return sprites


def _lettering(
    reel: Reel, frames: range, part: Rectangle, known: Sequence[Overlay], report: Callable[[float], None]
) -> list[Lifted]:
    """The lettering in a part of these frames, besides what is known."""
    found: list[Lifted] = []
    sightings = sight_lettering(reel, frames, part, lambda done: report(0.4 * done))
    for index, sighting in enumerate(sightings):
        report(0.4 + 0.6 * index / len(sightings))
        line, others = sighting.line, [*known, *(each.overlay for each in found)]
        taken = Crop(reel, line.box).covered_by([each for each in others if each.kind != "panel"], [sighting.frame])
        if (line.ink * taken).sum() > EXPLAINED * line.ink.sum():
            continue
        begun = begin_lettering(reel, sighting.frame, line.box, 3 + len(line.ink) // 4, others)
        if begun and looks_drawn(reel, sighting, begun.overlay):
            lifted = begun.followed(reel)
            if lies_over_footage(reel, lifted.overlay):
                found.append(lifted)
    return found


def _panels(reel: Reel, lettering: Sequence[Overlay]) -> list[Lifted]:
    found: list[Lifted] = []
    width, height = reel.size
    for overlay in lettering:
        frames, (x0, y0, x1, y1) = overlay.whole_frames, grown(overlay.cutout.body, 0, reel.size)
        if any(each.overlay.drawn(frames[len(frames) // 2], (x0, y0, x1, y1))[..., 3].all() for each in found):
            continue
        reach = PANEL_REACH * (y1 - y0)
        tops, bottoms = range(max(y0 - reach, 0), y0 + 1), range(y1, min(y1 + reach, height) + 1)
        if begun := begin_panel(reel, frames, (range(x0 + 1), tops, range(x1, width + 1), bottoms), lettering):
            found.append(begun.followed(reel))
    return found


def _boxed(
    reel: Reel, groups: Sequence[tuple[Box, ...]], report: Callable[[float], None]
) -> list[tuple[Lifted, tuple[Box, ...]]]:
    found: list[tuple[Lifted, tuple[Box, ...]]] = []
    places = [(box, group) for group in groups for box in [each for each in group if each.frame in reel.frames][:1]]
    # Small boxes come first, so that what lies on a panel is known by the time that the panel is cut out.
    for index, (box, group) in enumerate(sorted(places, key=lambda pair: area(_working(reel, pair[0])))):
        report(index / len(places))
        lifted = _lift_box(reel, box.frame, _working(reel, box), [each.overlay for each, _ in found])
        found += [(each, () if number else group) for number, each in enumerate(lifted)]
    return found


def _working(reel: Reel, box: Box) -> Rectangle:
    x0, y0, x1, y1 = (round(each / reel.factor) for each in box.box)
    return grown((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)), 0, reel.size)


def _lift_box(reel: Reel, key: int, box: Rectangle, known: Sequence[Overlay]) -> list[Lifted]:
    """What the box holds, and then whatever must be lifted with it."""
    if not area(box):
        return []
    thickness = min(box[2] - box[0], box[3] - box[1])
    words = begin_lettering(reel, key, box, 3 + thickness // 8, known)
    fronts = [*known, *([words.overlay] if words else [])]
    near = [frame for frame in range(key - 2, key + 3) if frame in reel.frames]
    panel = begin_panel(reel, near, spans_round(box, 3 + thickness // 3), fronts)
    choices = [each for each in (words, panel) if each]
    if not choices:
        return []
    best = max(choices, key=lambda each: overlap(each.overlay.cutout.body, box))
    if best is words:
        return [best.followed(reel)]
    first = best.followed(reel).overlay
    upon = _lettering(reel, first.life, grown(first.cutout.body, 0, reel.size), known, lambda _: None)
    fronts[:] = [*known, *(each.overlay for each in upon)]
    return [Lifted(first, best.paint).followed(reel) if upon else Lifted(first, best.paint), *upon]


def _full_size(reel: Reel, lifted: Lifted) -> Cutout:
    cutout, gain = lifted.overlay.cutout, reel.factor
    if gain == 1:
        return cutout
    height, width = cutout.alpha.shape
    return lifted.paint(lifted.overlay, gain) or Cutout(
        warp(cutout.pixels, np.eye(2, 3) / gain, (width * gain, height * gain)),
        (cutout.corner[0] * gain, cutout.corner[1] * gain),
    )
