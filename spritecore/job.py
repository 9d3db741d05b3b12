"""From what a user asked for to what the solver takes: a range of frames, and boxes that lie inside it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from math import isfinite
from pathlib import Path
from typing import get_args
from unicodedata import category, normalize

from spritecore.formats.preview import PreviewSource
from spritecore.model.boxes import Box
from spritecore.model.clip import Clip, facts_of
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_BOXES, MOST_SPRITES, check_length, check_size
from spritecore.model.scene import Scene
from spritecore.model.settings import Device, Progress, Quality, Settings, Solver
from spritecore.model.storage import boxes_json

ClipOrPath = Clip | str | Path
BoxesOrPath = Sequence[Box] | str | Path
FrameRange = tuple[int, int | None]
"""The first and the last source frame, both included. None is the clip's last."""

LEAST_BOX_SIDE = 1
"""Pixels. A thin rule is a sprite too."""


@dataclass(frozen=True)
class Job:
    """Checked input. Making one is quick and imports no torch, so that a mistake is reported at once."""

    clip: PreviewSource
    boxes: list[Box]
    """Their frames count from the range's start."""
    source: str | None
    overrides: tuple[str | None, ...] = ()
    """What the user said of the file's colours and alpha when it was opened. Only the digest uses them."""

    def decompose(self, settings: Settings, progress: Progress) -> Scene:
        _check_settings(settings)
        facts, digest = facts_of(self.clip), self.digest(settings)  # now, as the file may be replaced meanwhile
        solver = import_module("spritecore.bench.paper" if settings.solver == "paper" else "spritecore.solver.pipeline")
        scene: Scene = solver.decompose(self.clip, self.boxes, settings, progress)
        sprites = [replace(sprite, boxes=tuple(_shift(sprite.boxes, self.clip.first))) for sprite in scene.sprites]
        return replace(
            scene, sprites=sprites, source=self.source, first_frame=self.clip.first, source_facts=facts, job=digest
        )

    def digest(self, settings: Settings) -> str:
        """Of everything that decides the result. The device does not."""
        clip = self.clip
        parts = [clip.first, clip.frame_count, float(clip.fps), [asdict(box) for box in self.boxes]]
        parts += [facts_of(clip).digest, self.overrides, asdict(replace(settings, device="auto"))]
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]

    def detect(self, settings: Settings, progress: Progress) -> list[Box]:
        _check_settings(settings)
        from spritecore.solver.pipeline import detect

        return _shift(detect(self.clip, settings, progress), self.clip.first)


def prepare(clip: ClipOrPath, boxes: BoxesOrPath = (), frames: FrameRange | None = None) -> Job:
    if isinstance(clip, str | Path):
        from spritecore.media.video import open_clip

        clip = open_clip(clip)
    path = getattr(clip, "path", None)
    name = str(path or "The clip")
    check_size(name, clip.width, clip.height)
    first, last = frames or (0, None)
    last = clip.frame_count - 1 if last is None else last
    if not 0 <= first <= last < clip.frame_count:
        raise SpriteError(f"{name} has frames 0 to {clip.frame_count - 1}, so {first}:{last} is not a part of it.")
    check_length(name if frames is None else "The range", last - first + 1)

    if isinstance(boxes, str | Path):
        boxes = boxes_json.load(Path(boxes), (clip.width, clip.height))
    boxes = [replace(box, name=_tidy_name(box.name)) for box in boxes]
    sprite_count = len({box.name or position for position, box in enumerate(boxes)})
    if sprite_count > MOST_SPRITES or len(boxes) > MOST_BOXES:
        raise SpriteError(
            f"There are {len(boxes)} boxes for {sprite_count} sprites; a job may have {MOST_BOXES} boxes and "
            f"{MOST_SPRITES} sprites at most. Box things that move together as one."
        )
    checked = [_check_box(box, position, clip, first, last) for position, box in enumerate(boxes, 1)]
    source = str(path.absolute()) if path else None
    return Job(PreviewSource(clip, first, last - first + 1), _shift(checked, -first), source)


def _check_settings(settings: Settings) -> None:
    for name, kind in {"device": Device, "quality": Quality, "solver": Solver}.items():
        if (value := getattr(settings, name)) not in get_args(kind):
            raise SpriteError(f"There is no {name} {value!r}. Choose from {', '.join(get_args(kind))}.")
    if settings.tolerance is not None and not settings.tolerance >= 0:
        raise SpriteError(f"The tolerance must be a number of pixels from 0 up, not {settings.tolerance}.")


def _tidy_name(name: str | None) -> str | None:
    """Boxes with one name are one sprite, so names that look the same must be the same."""
    letters = (" " if category(letter) in ("Cc", "Cs") else letter for letter in normalize("NFC", name or ""))
    return " ".join("".join(letters).split()) or None


def _check_box(box: Box, position: int, clip: Clip, first: int, last: int) -> Box:
    """With its corners in order, and cut to the frame."""
    label = f"Box {position}" + (f" ({box.name})" if box.name else "")
    if not first <= box.frame <= last:
        raise SpriteError(f"{label} is on frame {box.frame}, outside frames {first} to {last}. Frames count from 0.")
    x0, x1 = sorted(min(max(float(x), 0), clip.width) for x in box.box[::2])
    y0, y1 = sorted(min(max(float(y), 0), clip.height) for y in box.box[1::2])
    if not all(map(isfinite, box.box)) or min(x1 - x0, y1 - y0) < LEAST_BOX_SIDE:
        corners = ", ".join(f"{value:g}" for value in box.box)
        raise SpriteError(
            f"{label}, at {corners}, covers no whole pixel of the {clip.width}x{clip.height} frame. "
            "Give two opposite corners, x0, y0, x1, y1, in pixels."
        )
    return replace(box, box=(x0, y0, x1, y1))


def _shift(boxes: Sequence[Box], frames: int) -> list[Box]:
    return [replace(box, frame=int(box.frame) + frames) for box in boxes]
