"""Boxes files: ours, and the prompt files of the paper's code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..boxes import Box
from ..errors import SpriteError
from .json_file import expect, numbers, read_json, reading, whole, write_json

VERSION = 1


def load(path: Path, frame_size: tuple[int, int]) -> list[Box]:
    """The boxes as written. The clip's (width, height) scales the paper's, which are fractions."""
    data = read_json(path)
    with reading(str(path)):
        if isinstance(data, list):
            data = {"boxes": data}
        if whole(expect(data, dict, "the file").get("version", VERSION), '"version"') > VERSION:
            raise SpriteError(f"{path} comes from a later release. Update Sprite Decompose to open it.")
        if "key_box" in data and "boxes" not in data:
            return _from_prompt(data, frame_size)
        entries = expect(data["boxes"], list, '"boxes"')
    boxes = []
    for position, entry in enumerate(entries, 1):
        with reading(f"{path}, box {position}"):
            boxes.append(from_json(entry))
    return boxes


def write(boxes: Sequence[Box], path: Path) -> None:
    write_json(path, {"version": VERSION, "boxes": [to_json(box) for box in boxes]}, indent=1)


def from_json(entry: Any) -> Box:
    name = expect(entry, dict, "it").get("name")
    if isinstance(name, int | float):
        name = str(name)
    name = expect(name or "", str, '"name"') or None
    return Box(whole(entry["frame"], '"frame"'), numbers(entry["box"], 4, '"box"'), name)


def to_json(box: Box) -> dict[str, Any]:
    corners = [round(float(value), 2) for value in box.box]
    return {"frame": int(box.frame), "box": corners} | ({"name": box.name} if box.name else {})


def _from_prompt(data: dict[str, Any], frame_size: tuple[int, int]) -> list[Box]:
    fractions, frames = expect(data["key_box"], list, '"key_box"'), expect(data["key_index"], list, '"key_index"')
    if len(fractions) != len(frames):
        raise ValueError(f'"key_box" has {len(fractions)} entries but "key_index" has {len(frames)}')
    width, height = frame_size
    boxes = []
    for entry, frame in zip(fractions, frames, strict=True):
        y0, y1, x0, x1 = numbers(entry, 4, 'an entry of "key_box"')
        if max(y0, y1, x0, x1) > 2:
            raise ValueError(f'"key_box" must hold fractions of the frame (y0, y1, x0, x1), not {entry}')
        boxes.append(Box(whole(frame, 'each of "key_index"'), (x0 * width, y0 * height, x1 * width, y1 * height)))
    return boxes
