"""Reads and writes the core's result folder. See docs/result-format.md."""

import json
import math
import tempfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from . import png
from .curves import INTERPOLATIONS, Curve, Key, Point
from .errors import UserError

FORMAT = "sprite-decompose"
VERSION = 1
CHANNELS = ("x", "y", "rotation", "scale_x", "scale_y", "shear", "opacity")


@dataclass(frozen=True)
class Box:
    frame: int
    box: tuple[float, ...]
    name: str | None = None


@dataclass
class Sprite:
    name: str
    textures: list[bytes]
    """PNG files of one size."""
    anchor: Point
    curves: dict[str, Curve]
    texture_index: list[int] | None = None
    invented: bytes | None = None
    is_background: bool = False
    shot: int = 0
    confidence: float = 1.0
    doubtful_frames: list[int] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    track: Any = None
    """Its entry in tracks.json, which only the core reads."""


@dataclass
class Result:
    width: int
    height: int
    fps: float
    frame_count: int
    sprites: list[Sprite]
    source: str | None = None
    first_frame: int = 0
    shot_starts: list[int] = field(default_factory=lambda: [0])
    notes: list[str] = field(default_factory=list)


def read(folder: Path) -> Result:
    """The whole result, checked, so that nothing is built from a damaged one."""
    folder = folder.parent if folder.name == "scene.json" else folder
    if not (folder / "scene.json").is_file():
        raise UserError(f"{folder} has no scene.json. Choose a folder that Sprite Decompose wrote.")
    try:
        data = _read_json(_inside(folder, "scene.json"))
        if data["format"] != FORMAT:
            raise UserError(f"{folder} is not a Sprite Decompose result.")
        if data["version"] > VERSION:
            raise UserError(f"{folder} comes from a later release. Update Sprite Decompose to open it.")
        result = Result(
            int(data["width"]),
            int(data["height"]),
            _number(data["fps"]),
            int(data["frame_count"]),
            [_read_sprite(entry, folder, int(data["frame_count"])) for entry in data["sprites"]],
            str(data.get("source") or "") or None,
            int(data.get("first_frame", 0)),
            [int(frame) for frame in data.get("shot_starts", [0])],
            [str(note) for note in data.get("notes", [])],
        )
        if min(result.width, result.height, result.fps, result.frame_count, len(result.sprites)) <= 0:
            raise ValueError("its size, rate, length or number of sprites is not positive")
        if (folder / "tracks.json").exists():
            tracks = _read_json(_inside(folder, "tracks.json"))["sprites"]
            for sprite, track in zip(result.sprites, tracks, strict=True):
                sprite.track = track
    except KeyError as error:
        raise UserError(f"The result in {folder} is damaged: it lacks {error}.") from error
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UserError(f"The result in {folder} is damaged: {error}.") from error
    return result


def write(result: Result, folder: Path) -> None:
    """Into a folder that does not exist yet."""
    (folder / "textures").mkdir(parents=True)
    sprites = [_write_sprite(sprite, f"textures/{place:02}", folder) for place, sprite in enumerate(result.sprites)]
    _write_json(folder / "scene.json", {"format": FORMAT, "version": VERSION, **vars(result), "sprites": sprites})
    if any(sprite.track for sprite in result.sprites):
        _write_json(
            folder / "tracks.json", {"version": VERSION, "sprites": [sprite.track for sprite in result.sprites]}
        )


def write_whole(result: Result, folder: Path) -> None:
    """Whole or not at all, where there is nothing or an empty folder."""
    check_unused(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as staging:
        write(result, Path(staging, "result"))
        if folder.exists():
            folder.rmdir()
        Path(staging, "result").rename(folder)


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} is in use. Name a new or an empty folder.")


def read_boxes(path: Path) -> list[Box]:
    return [_read_box(entry) for entry in _read_json(path)["boxes"]]


def write_boxes(boxes: list[Box], path: Path) -> None:
    _write_json(path, {"boxes": [asdict(box) for box in boxes]})


def _read_sprite(entry: dict[str, Any], folder: Path, frame_count: int) -> Sprite:
    textures = [_read_png(folder, name) for name in entry["textures"]]
    if len({png.size_of(texture) for texture in textures}) != 1:
        raise ValueError("a sprite needs one texture, or several of one size")
    index = entry.get("texture_index")
    if index is not None and (len(index) != frame_count or not set(index) <= set(range(len(textures)))):
        raise ValueError("a texture_index does not pick a texture for each frame")
    return Sprite(
        name=str(entry["name"]),
        textures=textures,
        anchor=_point(entry["anchor"]),
        curves={channel: _read_curve(entry["curves"][channel]) for channel in CHANNELS},
        texture_index=index,
        invented=_read_png(folder, entry["invented"]) if entry.get("invented") else None,
        is_background=bool(entry.get("is_background")),
        shot=int(entry.get("shot", 0)),
        confidence=_number(entry.get("confidence", 1)),
        doubtful_frames=[int(frame) for frame in entry.get("doubtful_frames", [])],
        boxes=[_read_box(box) for box in entry.get("boxes", [])],
    )


def _write_sprite(sprite: Sprite, stem: str, folder: Path) -> dict[str, Any]:
    files = {f"{stem}-{index:04}.png": texture for index, texture in enumerate(sprite.textures)}
    entry = asdict(replace(sprite, track=None))
    entry |= {"textures": list(files), "invented": sprite.invented and f"{stem}-invented.png"}
    del entry["track"]
    if sprite.invented:
        files[entry["invented"]] = sprite.invented
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return entry


def _read_curve(entry: dict[str, Any]) -> Curve:
    keys = []
    for key in entry.get("keys", []):
        interpolation = key.get("interpolation", "bezier")
        if interpolation not in INTERPOLATIONS:
            raise ValueError(f"the interpolation {interpolation!r} is unknown")
        frame, value = _number(key["frame"]), _number(key["value"])
        keys.append(Key(frame, value, _point(key["left"]), _point(key["right"]), interpolation))
    return Curve(_number(entry["value"]), tuple(keys))


def _read_box(entry: dict[str, Any]) -> Box:
    corners = (*_point(entry["box"][:2]), *_point(entry["box"][2:]))
    return Box(int(entry["frame"]), corners, str(entry.get("name") or "") or None)


def _read_png(folder: Path, name: str) -> bytes:
    data = _inside(folder, name).read_bytes()
    if not png.is_intact(data):
        raise ValueError(f"{name} is not a whole PNG file")
    return data


def _inside(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise UserError(f"The result names {name!r}, which is outside its folder. Copy that file into {folder}.")
    if not path.is_file():
        raise UserError(f"The result lacks {name}. Copy the whole of {folder} again.")
    return path


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a finite number")
    return float(value)


def _point(values: Any) -> Point:
    x, y = map(_number, values)
    return x, y


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _write_json(path: Path, data: Any) -> None:
    path.write_text(json.dumps(data), encoding="utf-8")
