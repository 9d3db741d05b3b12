"""The order of the steps that lift graphics off footage."""

from collections.abc import Callable, Sequence

import numpy as np

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.scene import Sprite
from spritecore.model.settings import Settings
from spritecore.solver.imaging.masks import Rectangle, area, grown, warp
from spritecore.solver.overlays.boxed import lift_box
from spritecore.solver.overlays.discover import discover
from spritecore.solver.overlays.leftovers import touch_up
from spritecore.solver.overlays.lift import Lifted
from spritecore.solver.overlays.overlay import Cutout
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.sprites import to_sprite
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.timeline.scan import Scan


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
    found: list[tuple[Lifted, tuple[Box, ...]]] = []
    if not groups:
        found = [(each, ()) for each in discover(reel, lambda done: report(0.9 * done))]
    chosen = [(box, group) for group in groups for box in [each for each in group if each.frame in frames][:1]]
    # Small boxes come first, so that what lies on a panel is known by the time that the panel is cut out.
    chosen.sort(key=lambda pair: area(_working(reel, pair[0])))
    places = [(box.frame, _working(reel, box)) for box, _ in chosen]
    for index, (_, group) in enumerate(chosen):
        report(0.9 * index / len(chosen))
        held = lift_box(reel, places[index], places, [each.overlay for each, _ in found], segmenter)
        found += [(each, () if number else group) for number, each in enumerate(held)]
    found.sort(key=lambda pair: (pair[0].overlay.kind != "panel", -area(pair[0].overlay.cutout.body)))
    sprites, overlays = [], [each.overlay for each, _ in found]
    for index, (lifted, boxes) in enumerate(found):
        report(0.9 + 0.1 * index / len(found))
        overlay, pictures = lifted.overlay, dict[int, Cutout]()
        if overlay.kind == "lettering":
            overlay, pictures = touch_up(reel, overlay, overlays[:index] + overlays[index + 1 :])
        sprites.append(to_sprite(reel, overlay, _full_size(reel, lifted), pictures, boxes, settings.tolerance))
    return sprites


def _working(reel: Reel, box: Box) -> Rectangle:
    x0, y0, x1, y1 = (round(each / reel.factor) for each in box.box)
    return grown((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)), 0, reel.size)


def _full_size(reel: Reel, lifted: Lifted) -> Cutout:
    cutout, gain = lifted.overlay.cutout, reel.factor
    if gain == 1:
        return cutout
    height, width = cutout.alpha.shape
    return lifted.paint(lifted.overlay, gain) or Cutout(
        warp(cutout.pixels, np.eye(2, 3) / gain, (width * gain, height * gain)),
        (cutout.corner[0] * gain, cutout.corner[1] * gain),
    )
