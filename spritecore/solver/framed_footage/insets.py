"""A clip's insets as sprites, and the clip as the graphics solver is to see it: without them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip, ClipRange
from spritecore.model.scene import Sprite
from spritecore.solver.framed_footage.cut_out import CutOut, cut_out, hollowed, to_video_sprite
from spritecore.solver.framed_footage.detect import find_insets
from spritecore.solver.imaging.masks import area, dilate, warp
from spritecore.solver.state.frames import padded
from spritecore.solver.timeline.live_footage import is_live
from spritecore.solver.timeline.scan import Scan, read_small
from spritecore.solver.timeline.transparency import Flattened

MARGIN = 2
"""The working pixels round an inset that go with it, since they hold its ringing."""
SAME = 0.5
"""A box means an inset if they share this much of what they cover together."""
INSIDE = 0.8
"""A smaller box means something in front of the footage if the inset holds this share of it."""


@dataclass(frozen=True)
class Hollowed(ClipRange):
    """A clip with the background in place of its insets."""

    cuts: list[CutOut]
    margin: int

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        frames = zip(super().read(indices), indices, strict=True)
        return (hollowed(frame, number, self.cuts, self.margin) for frame, number in frames)

    def read_shrunk(self, indices: Sequence[int], factor: int) -> None:
        return None


@dataclass(frozen=True)
class Insets:
    clip: Clip
    scanned: Scan
    """Both without the insets."""
    cuts: list[CutOut] = field(default_factory=list)
    boxes: list[tuple[Box, ...]] = field(default_factory=list)
    """For each, the user's very boxes, or else one that was made for it."""

    def added_to(
        self, sprites: list[Sprite], source: Clip, starts: Sequence[int], tolerance: float | None
    ) -> list[Sprite]:
        """The sprites, and then a video sprite for each inset. `starts` holds the first frame of each shot.

        An inset goes in front of the rest of its shot, since its video holds whatever passes over it.
        """
        factor = self.scanned.factor
        for cut, boxes in zip(self.cuts, self.boxes, strict=True):
            shot = int(np.searchsorted(starts, cut.key, "right")) - 1
            sprites = [_marked(it, cut, factor) if it.is_background and it.shot == shot else it for it in sprites]
            sprites.append(replace(to_video_sprite(cut, source, tolerance, factor), boxes=boxes, shot=shot))
        return sprites


def _marked(background: Sprite, cut: CutOut, factor: int) -> Sprite:
    """With what the inset always hides marked as invented."""
    if not cut.is_invented:
        return background
    hidden = dilate(cut.matte.view(np.uint8), MARGIN * factor)
    invented = warp(hidden, background.motion.matrices(np.array([cut.key]))[0], background.size) > 0
    return replace(background, invented=invented if background.invented is None else invented | background.invented)


def take_insets(clip: Clip, scanned: Scan, shots: Sequence[np.ndarray], groups: Sequence[tuple[Box, ...]]) -> Insets:
    """`shots` holds the scanned frames of each shot. A clip with alpha is left as it is."""
    insets = Insets(clip, scanned)
    for shot in () if isinstance(clip, Flattened) else shots:
        footage = scanned.footage if len(shots) == 1 else scanned.footage.pick(shot)
        cuts = [cut_out(inset, shot, clip, scanned) for inset in find_insets(footage, clip.fps)]
        # Whoever boxes a caption in front of the footage wants that caption, which a video sprite would swallow.
        cuts = [cut for cut in cuts if not any(_lies_on(boxes[0], cut) for boxes in groups)]
        if cuts:
            trial = _without(insets, cuts, clip, groups)
            # A screen that was filmed is a part of its footage.
            insets = insets if is_live(trial.scanned.footage.pick(shot), clip.fps) else trial
    return insets


def _without(insets: Insets, cuts: list[CutOut], source: Clip, groups: Sequence[tuple[Box, ...]]) -> Insets:
    scanned = insets.scanned
    clip = Hollowed(source, 0, source.frame_count, insets.cuts + cuts, MARGIN * scanned.factor)
    frames = scanned.footage.frames.copy()
    changed = np.unique(scanned.distinct[np.concatenate([cut.frames for cut in cuts])])
    for index, frame in zip(changed, read_small(clip, scanned.sources[changed].tolist(), scanned.factor), strict=True):
        padded(frame, frames[index])
    scanned = replace(scanned, footage=replace(scanned.footage, frames=frames))
    boxes = [next((boxes for boxes in groups if _means(boxes[0], cut)), (Box(cut.key, cut.rectangle),)) for cut in cuts]
    return Insets(clip, scanned, clip.cuts, insets.boxes + boxes)


def _shared(box: Box, cut: CutOut) -> tuple[float, float]:
    """The area that a box has in common with an inset, and its own."""
    x0, y0, x1, y1 = (round(value) for value in box.box)
    left, top, right, bottom = cut.rectangle
    common = area((max(x0, left), max(y0, top), min(x1, right), min(y1, bottom)))
    return common * (box.frame in cut.frames), area((x0, y0, x1, y1))


def _means(box: Box, cut: CutOut) -> bool:
    common, own = _shared(box, cut)
    return common > SAME * (own + area(cut.rectangle) - common)


def _lies_on(box: Box, cut: CutOut) -> bool:
    common, own = _shared(box, cut)
    return common > INSIDE * own and not _means(box, cut)
