"""From a place on one frame to an overlay: cut it out there, follow it, and cut it out again from all its frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import Rectangle, dilate, erode, extent, filled, grown, length, slope, within
from spritecore.solver.overlays.emblems import cut_out, matte_emblem
from spritecore.solver.overlays.lettering import matte_lettering
from spritecore.solver.overlays.life import with_life
from spritecore.solver.overlays.overlay import AT_REST, OPACITY, TRUSTED, Cutout, Overlay, overlap
from spritecore.solver.overlays.panels import Spans, find_panel, matte_panel
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.views import BOLD, Crop
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.text.finder import find_lettering, split_lines
from spritecore.text.network import INK

EASY_HEIGHT = 44
"""Taller lines are shown to the network at this height, where it is surest."""
FIRST_LOOK = 0.8
"""Seconds to either side of the first frame, from which the first cutout is made."""
UNCHANGED = 0.035
"""Ink whose colour stays this close has neither moved nor faded."""
CHANGED_MATTE = 0.12
"""An overlay is followed again if its second cutout differs from the first by this share."""
LEAST_INK = 12
"""Pixels. Anything smaller is no graphic."""

Painter = Callable[[Overlay, int], Cutout | None]
"""Cuts an overlay out of its whole frames, this many times larger than the working size."""


@dataclass(frozen=True)
class Lifted:
    overlay: Overlay
    paint: Painter
    certainty: float = 1
    """0..1: how sure the network is of lettering."""

    def followed(self, reel: Reel) -> "Lifted":
        """With its whole life, starting from the middle of the frames that it has."""
        overlay = self.overlay
        key = overlay.whole_frames[len(overlay.whole_frames) // 2]
        overlay = with_life(reel, overlay, key)
        if overlay.whole_frames and (cutout := self.paint(overlay, 1)):
            again = replace(overlay, cutout=cutout)
            before, after = (each.drawn(key, overlay.cutout.box)[..., 3] for each in (overlay, again))
            changed = np.abs(before - after).sum() > CHANGED_MATTE * before.sum()
            overlay = with_life(reel, again, key) if changed else again
        return replace(self, overlay=overlay)


def _begin(kind: Literal["lettering", "panel", "emblem"], frames: Sequence[int], paint: Painter) -> Lifted | None:
    nothing = Cutout(np.zeros((1, 1, 4), np.float32), (0, 0))
    overlay = Overlay(kind, nothing, np.zeros(2), dict.fromkeys(frames, AT_REST), {})
    if not (cutout := paint(overlay, 1)):
        return None
    return Lifted(replace(overlay, cutout=cutout, centre=np.reshape(cutout.body, (2, 2)).mean(0)), paint)


def _cutout(pixels: np.ndarray | None, crop: Crop) -> Cutout | None:
    return None if pixels is None or pixels[..., 3].sum() < LEAST_INK else Cutout(pixels, crop.corner).trimmed()


def unchanged_frames(reel: Reel, key: int, box: Rectangle, mask: np.ndarray, seconds: float, share: float) -> list[int]:
    """The frames within so long of `key` on which this share of a box's masked pixels keep their colour."""
    wanted, found = reel[key][within(box)][mask].astype(np.float32), [key]
    for step in (1, -1):
        for frame in range(key + step, key + step * reel.lasting(seconds), step):
            if frame not in reel.frames:
                break
            change = length((reel[frame][within(box)][mask] - wanted) @ TRUSTED.T) / 255
            if np.quantile(change, share) > UNCHANGED:
                break
            found.append(frame)
    return sorted(found)


def begin_lettering(reel: Reel, key: int, box: Rectangle, slack: int, others: Sequence[Overlay]) -> Lifted | None:
    """The lettering in a box of one frame, or up to `slack` pixels outside it, on the frames near that one."""
    height = box[3] - box[1]
    crop = Crop(reel, grown(box, slack + 8 + min(height, 3 * EASY_HEIGHT) // 3, reel.size))
    inside, picture = filled(crop.local(box), crop.size), reel[key][within(crop.box)]
    zooms = {1.0, min(EASY_HEIGHT / height, 1.0)}
    looks = [(zoom, planes, split_lines(planes)) for zoom in zooms for planes in [find_lettering(picture, zoom)]]
    zoom, planes, lines = max(looks, key=lambda look: (look[1][..., INK][inside] ** 3).sum())
    # Each pixel goes to the nearest letters, which may be those of a neighbouring line.
    (ours, theirs), own = np.zeros((2, *inside.shape), bool), []
    for line in lines:
        letters = line.ink > 0.5
        mine = (inside[within(line.box)] & letters).sum() > 0.4 * letters.sum()
        (ours if mine else theirs)[within(line.box)] |= letters
        own += [line] * int(mine)
    size = min(max((len(line.ink) for line in own), default=height), height)
    taken = crop.covered_by([each for each in others if each.kind != "panel"], [key], BOLD)
    ours &= ~taken
    if ours.sum() < LEAST_INK:
        return None
    near, far = (cv2.distanceTransform((~each).view(np.uint8), cv2.DIST_L2, 3) for each in (ours, theirs | taken))
    zone = dilate(inside, slack) & ((near <= far) | (far > 3 + height / 8))
    core = ours & (planes[..., INK] >= np.quantile(planes[..., INK][ours], 0.7))

    def paint(overlay: Overlay, gain: int) -> Cutout | None:
        large = replace(crop, gain=gain)
        views, bare = large.views(large.some_of(overlay.whole_frames), overlay), large.bare_views(overlay)
        # Small type gains from the clip's own pixels. Large type is shown no larger than it was found.
        shown = min(zoom / gain * (1.0 if height * zoom > EASY_HEIGHT / 2 else min(gain, 2)), 1)
        return _cutout(matte_lettering(views, large.enlarged(zone), shown, size * gain, bare), large)

    begun = _begin("lettering", unchanged_frames(reel, key, crop.box, core, FIRST_LOOK, 0.7), paint)
    return begun and replace(begun, certainty=max(line.certainty for line in own))


def begin_emblem(
    reel: Reel, key: int, box: Rectangle, slack: int, others: Sequence[Overlay], frames: Sequence[int] = ()
) -> Lifted | None:
    """What holds still in a box while the footage changes: on `frames`, or else for as long as the box looks alike."""
    crop = Crop(reel, grown(box, slack + 8, reel.size))
    if not frames:
        edges = slope(cv2.cvtColor(reel[key][within(box)], cv2.COLOR_RGB2GRAY))
        frames = unchanged_frames(reel, key, box, edges <= np.median(edges), 3 * FIRST_LOOK, 0.25)
    return _begin("emblem", frames, _emblem_painter(crop, grown(box, slack, reel.size), others, None))


def begin_marks(
    reel: Reel, lettering: Overlay, part: Rectangle, others: Sequence[Overlay], any_colour: bool
) -> Lifted | None:
    """What else in a part of the frame holds as still as this lettering, or comes and goes with it."""
    ink = None if any_colour else lettering.cutout.ink
    paint = _emblem_painter(Crop(reel, grown(part, 8, reel.size)), part, [*others, lettering], ink)
    cutout = paint(lettering, 1) if len(lettering.whole_frames) > 2 else None
    return Lifted(replace(lettering, cutout=cutout), paint) if cutout else None


def _emblem_painter(crop: Crop, part: Rectangle, others: Sequence[Overlay], ink: np.ndarray | None) -> Painter:
    def paint(overlay: Overlay, gain: int) -> Cutout | None:
        large = replace(crop, gain=gain)
        frames = large.some_of(overlay.whole_frames)
        stillest = min(frames, key=lambda frame: np.abs(overlay.poses[frame][:OPACITY]).sum())
        known = large.covered_by([each for each in others if each.kind != "panel"], [stillest])
        zone = filled(large.local(part), large.size)
        return _cutout(matte_emblem(large.views(frames, overlay), zone, large.bare_views(overlay), known, ink), large)

    return paint


def begin_outlined(reel: Reel, key: int, box: Rectangle, segmenter: Segmenter) -> Lifted | None:
    """What the segmenter finds in a box, if it holds still as a graphic does. It is for when the footage does too."""
    crop = Crop(reel, grown(box, 8 + max(box[2] - box[0], box[3] - box[1]) // 4, reel.size))
    masks = segmenter.segment(reel[key][within(crop.box)] / np.float32(255), crop.local(box))
    if masks is None:
        return None
    shape = max(masks, key=lambda mask: overlap(extent(mask), crop.local(box)))
    if not erode(shape, 1).any() or shape.all():
        return None

    def paint(overlay: Overlay, gain: int) -> Cutout | None:
        large = replace(crop, gain=gain)
        held = np.median(large.views(large.some_of(overlay.whole_frames), overlay), 0).astype(np.float32) / 255
        mask = cv2.resize(shape.astype(np.float32), large.size, interpolation=cv2.INTER_CUBIC) > 0.5
        return _cutout(cut_out(held, mask, spread(held, ~dilate(mask, 2 * gain))), large)

    frames = unchanged_frames(reel, key, crop.box, erode(shape, 1), FIRST_LOOK, 0.9)
    return _begin("emblem", frames, paint) if len(frames) >= min(reel.lasting(FIRST_LOOK), len(reel.frames)) else None


def begin_panel(reel: Reel, frames: Sequence[int], spans: Spans, fronts: Sequence[Overlay]) -> Lifted | None:
    """The panel that rests on these frames, with its sides within `spans`. `fronts` may lie on it."""
    whole = (0, 0, *reel.size)
    wide = Crop(reel, grown((spans[0][0], spans[1][0], spans[2][-1], spans[3][-1]), 4, reel.size))
    x, y = wide.corner
    local = _shifted(spans, (-x, -y, -x, -y))
    shown = wide.some_of(frames)[::2]
    lettering = [each for each in fronts if each.kind != "panel"]
    hidden, lettered = wide.covered_by(fronts, shown), wide.covered_by(lettering, shown, BOLD)
    if not (found := find_panel(wide.views(shown), hidden, lettered, local, wide.local(whole))):
        return None
    box = found[0] + x, found[1] + y, found[2] + x, found[3] + y
    crop = Crop(reel, grown(box, 8, reel.size))

    def paint(overlay: Overlay, gain: int) -> Cutout | None:
        large = replace(crop, gain=gain)
        shown = large.some_of(overlay.whole_frames)
        views, hidden = large.views(shown, overlay), large.covered_by(fronts, shown)
        sides: Rectangle | None = large.local(box)
        if gain > 1:
            sides = find_panel(
                views, hidden, np.zeros_like(hidden), spans_round(large.local(box), gain), large.local(whole)
            )
        return _cutout(sides and matte_panel(views, hidden, sides, large.local(whole)), large)

    return _begin("panel", frames, paint)


def spans_round(box: Rectangle, slack: int) -> Spans:
    near = range(-slack, slack + 1)
    return _shifted((near, near, near, near), box)


def _shifted(spans: Spans, by: Rectangle) -> Spans:
    a, b, c, d = (range(span.start + shift, span.stop + shift) for span, shift in zip(spans, by, strict=True))
    return a, b, c, d
