"""A source strip's boxes. They are in the strip's own pixels and frames, so they follow its trim and transform."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any
from unicodedata import normalize

import numpy as np

from ..importer.stored import state
from ..model import affine
from ..model.boxes import Box
from ..model.errors import SpriteError
from . import source, strips
from .strips import Strip

SMALLEST = 2
"""Pixels a side."""


def add(strip: Strip, frame: int, corners: Sequence[float], name: str = "") -> Any:
    """Corners may be in either order, and partly off the frame."""
    last = source.timing_of(strip).count - 1
    if not 0 <= frame <= last:
        raise SpriteError(f"{strip.name} has no frame {frame}. Its frames run from 0 to {last}.")
    fitted = fit(strip, corners)
    if fitted is None:
        width, height = source.size_of(strip)
        raise SpriteError(f"The box is empty or off the frame. Give X0, Y0, X1, Y1 within {width} by {height} pixels.")
    kept = state(strip)
    name = name or _free_name(strip)
    box = kept.boxes.add()
    box.name, box.frame, box.corners = name, frame, fitted
    kept.active_box = len(kept.boxes) - 1
    return box


def fit(strip: Strip, corners: Sequence[float]) -> list[float] | None:
    """In order and within the frame, or None if too little is left."""
    low, high = np.sort(np.reshape(corners, (2, 2)), axis=0).clip(0, source.size_of(strip))
    return [*low.tolist(), *high.tolist()] if (high - low).min() >= SMALLEST else None


def active(strip: Strip) -> Any:
    kept = state(strip)
    return kept.boxes[kept.active_box] if 0 <= kept.active_box < len(kept.boxes) else None


def remove(strip: Strip, index: int) -> None:
    kept = state(strip)
    if not 0 <= index < len(kept.boxes):
        raise SpriteError(f"{strip.name} has no box {index}.")
    kept.boxes.remove(index)
    kept.active_box = max(0, min(kept.active_box, len(kept.boxes) - 1))


def current_frame(strip: Strip) -> int | None:
    """The file's frame under the playhead, or None if the playhead is off the strip."""
    (start, end), frame = strips.span(strip), strip.id_data.frame_current
    return source.timing_of(strip).source_frame(frame) if start <= frame < end else None


def on_current_frame(strip: Strip) -> list[int]:
    """By their place in the list. A fast strip skips frames, so a box also belongs to the nearest that is shown."""
    timing, frame, playhead = source.timing_of(strip), current_frame(strip), strip.id_data.frame_current
    listed = enumerate(state(strip).boxes)
    return [place for place, box in listed if box.frame == frame or round(timing.edit_frame(box.frame)) == playhead]


def for_core(strip: Strip, first: int, last: int, to_strip: np.ndarray, step: float) -> list[Box]:
    """The boxes in the core's pixels and frames, for a job on these of its frames. See `source.step_between`."""
    found = []
    for box in state(strip).boxes:
        # As the core will name the sprite, which is how the two are matched later.
        box.name = " ".join(normalize("NFC", box.name).split()) or _free_name(strip)
        if first <= (frame := source.core_frame(box.frame, step)) <= last:
            found.append(Box(frame, affine.bounds(affine.invert(to_strip), tuple(box.corners)), box.name))
    return found


def from_core(boxes: Sequence[Box], to_strip: np.ndarray, step: float) -> list[Box]:
    return [replace(box, frame=math.ceil(box.frame * step), box=affine.bounds(to_strip, box.box)) for box in boxes]


def adopt(strip: Strip, found: Sequence[Box]) -> int:
    """Add the core's boxes, less those of elements that are boxed already. Returns how many were new."""
    known = [Box(box.frame, tuple(box.corners), box.name) for box in state(strip).boxes]
    taken, added = {box.name for box in known}, 0
    names: dict[str | None, str | None] = {}
    for box in found:
        is_known = any(_overlap(box.box, other.box) > 0.5 for other in known)
        if not is_known and fit(strip, box.box) and box.frame < source.timing_of(strip).count:
            name = names.get(box.name, "" if box.name in taken else box.name)
            name = add(strip, box.frame, box.box, name or "").name
            names |= {box.name: name} if box.name else {}
            taken.add(name)
            added += 1
    return added


def _overlap(first: Sequence[float], second: Sequence[float]) -> float:
    """Intersection over union."""
    both = np.array([first, second])
    shared = (both[:, 2:].min(0) - both[:, :2].max(0)).clip(0).prod()
    return float(shared / max(np.abs(both[:, 2:] - both[:, :2]).prod(1).sum() - shared, 1e-9))


def _free_name(strip: Strip) -> str:
    taken = {box.name for box in state(strip).boxes}
    return next(name for number in count(1) if (name := f"Sprite {number}") not in taken)
