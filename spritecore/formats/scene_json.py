"""The result folder: scene.json, tracks.json and textures. See docs/result-format.md."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any, get_args

import numpy as np

from spritecore.formats import boxes_json
from spritecore.formats.json_file import expect, number, numbers, read_json, reading, whole, write_json
from spritecore.media.images import read_png, write_png
from spritecore.media.threads import in_threads
from spritecore.model.curves import Curve, Interpolation, Key
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_FPS, MOST_FRAMES, MOST_TEXTURE_SIDE
from spritecore.model.scene import CHANNELS, Motion, Scene, Sprite, Track

FORMAT = "sprite-decompose"
VERSION = 1


def write(scene: Scene, folder: Path) -> None:
    """Into an existing empty folder."""
    (folder / "textures").mkdir()
    data = {
        "format": FORMAT,
        "version": VERSION,
        "width": int(scene.width),
        "height": int(scene.height),
        "fps": float(scene.fps),
        "frame_count": int(scene.frame_count),
        "source": scene.source,
        "first_frame": int(scene.first_frame),
        "shot_starts": [int(frame) for frame in scene.shot_starts],
        "notes": list(scene.notes),
        "sprites": [_write_sprite(sprite, f"textures/{k:02}", folder) for k, sprite in enumerate(scene.sprites)],
    }
    write_json(folder / "scene.json", data, indent=1)
    tracks = [sprite.track and _track_to_json(sprite.track) for sprite in scene.sprites]
    if any(tracks):
        write_json(folder / "tracks.json", {"version": VERSION, "sprites": tracks})


def load(folder: Path) -> Scene:
    """From a result folder, or from its scene.json."""
    folder = folder.parent if folder.name == "scene.json" else folder
    if not (folder / "scene.json").is_file():
        problem = "has no scene.json" if folder.is_dir() else "is not a folder"
        raise SpriteError(f"{folder} {problem}. Choose a folder that `spritecore decompose` wrote.")
    path = folder / "scene.json"
    data = read_json(_inside(folder, path.name))
    with reading(str(path)):
        scene = _read_header(expect(data, dict, "the file"), path)
        if not expect(data["sprites"], list, '"sprites"'):
            raise ValueError("there are no sprites")
    tracks = _read_tracks(folder, len(data["sprites"]), scene.frame_count)
    sprites = []
    for position, (entry, track) in enumerate(zip(data["sprites"], tracks, strict=True)):
        name = f" ({entry['name']!r})" if isinstance(entry, dict) and "name" in entry else ""
        with reading(f"{path}, sprite {position}{name}"):
            sprites.append(replace(_read_sprite(expect(entry, dict, "it"), folder, scene.frame_count), track=track))
    return replace(scene, sprites=sprites)


def _write_sprite(sprite: Sprite, stem: str, folder: Path) -> dict[str, Any]:
    count = len(sprite.textures)
    names = [f"{stem}.png"] if count == 1 else [f"{stem}-{index:04}.png" for index in range(count)]
    in_threads(lambda index: write_png(folder / names[index], sprite.textures[index]), range(count))
    invented = None
    if sprite.invented is not None and sprite.invented.any():
        invented = f"{stem}-invented.png"
        write_png(folder / invented, sprite.invented.astype(np.uint8) * 255)
    return {
        "name": sprite.name,
        "is_background": bool(sprite.is_background),
        "shot": int(sprite.shot),
        "textures": names,
        "texture_index": None if sprite.texture_index is None else sprite.texture_index.tolist(),
        "invented": invented,
        "confidence": float(sprite.confidence),
        "doubtful_frames": [int(frame) for frame in sprite.doubtful_frames],
        "boxes": [boxes_json.to_json(box) for box in sprite.boxes],
        "anchor": [float(value) for value in sprite.motion.anchor],
        "curves": {channel: _curve_to_json(sprite.motion.curves[channel]) for channel in CHANNELS},
    }


def _curve_to_json(curve: Curve) -> dict[str, Any]:
    keys = [
        {
            "frame": float(key.frame),
            "value": float(key.value),
            "left": [float(value) for value in key.left],
            "right": [float(value) for value in key.right],
            "interpolation": key.interpolation,
        }
        for key in curve.keys
    ]
    return {"value": float(curve.value), "keys": keys}


def _track_to_json(track: Track) -> dict[str, Any]:
    arrays = {"matrices": track.matrices.reshape(-1, 6), "opacity": track.opacity, "seen": track.seen}
    return {name: np.nan_to_num(array.astype(float)).round(7).tolist() for name, array in arrays.items()}


def _read_header(data: dict[str, Any], path: Path) -> Scene:
    if data.get("format") != FORMAT:
        raise SpriteError(f"{path} is not a Sprite Decompose result.")
    if whole(data["version"], '"version"', 1) > VERSION:
        raise SpriteError(f"{path} comes from a later release. Update Sprite Decompose to open it.")
    width, height, frame_count = (whole(data[name], f'"{name}"', 1) for name in ("width", "height", "frame_count"))
    fps = number(data["fps"], '"fps"')
    if max(width, height) > MOST_TEXTURE_SIDE or frame_count > MOST_FRAMES or not 0 < fps <= MOST_FPS:
        raise ValueError(
            f"{width}x{height} for {frame_count} frames at {fps:g} a second is outside the limits "
            f"({MOST_TEXTURE_SIDE} pixels a side, {MOST_FRAMES} frames, above 0 and up to {MOST_FPS} a second)"
        )
    return Scene(
        width,
        height,
        fps,
        frame_count,
        sprites=[],
        source=expect(data.get("source") or "", str, '"source"') or None,
        first_frame=whole(data.get("first_frame", 0), '"first_frame"'),
        shot_starts=_whole_list(data.get("shot_starts", [0]), '"shot_starts"'),
        notes=[expect(note, str, "a note") for note in expect(data.get("notes", []), list, '"notes"')],
    )


def _read_sprite(entry: dict[str, Any], folder: Path, frame_count: int) -> Sprite:
    textures = [read_png(_inside(folder, name)) for name in expect(entry["textures"], list, '"textures"')]
    if len({texture.shape for texture in textures}) != 1:
        raise ValueError("it needs one texture, or several of one size")
    index = None
    if entry.get("texture_index") is not None:
        index = np.array(_whole_list(entry["texture_index"], '"texture_index"'), int)
        if len(index) != frame_count or index.max() >= len(textures):
            raise ValueError(
                f'"texture_index" must pick one of {len(textures)} textures for each of {frame_count} frames'
            )
    invented = read_png(_inside(folder, entry["invented"]))[..., 0] > 127 if entry.get("invented") else None
    if invented is not None and invented.shape != textures[0].shape[:2]:
        invented = None  # the user has replaced the texture, so the mask no longer describes it
    curves = expect(entry["curves"], dict, '"curves"')
    return Sprite(
        name=expect(entry["name"], str, '"name"'),
        textures=textures,
        motion=Motion(
            numbers(entry["anchor"], 2, '"anchor"'), {name: _read_curve(curves[name], name) for name in CHANNELS}
        ),
        texture_index=index,
        invented=invented,
        confidence=number(entry.get("confidence", 1), '"confidence"'),
        doubtful_frames=_whole_list(entry.get("doubtful_frames", []), '"doubtful_frames"'),
        boxes=tuple(map(boxes_json.from_json, expect(entry.get("boxes", []), list, '"boxes"'))),
        shot=whole(entry.get("shot", 0), '"shot"'),
        is_background=expect(entry.get("is_background", False), bool, '"is_background"'),
    )


def _read_curve(entry: Any, channel: str) -> Curve:
    name, keys = f"the {channel} curve", []
    for key in expect(expect(entry, dict, name).get("keys", []), list, f"the keys of {name}"):
        interpolation = expect(key, dict, f"a key of {name}").get("interpolation", "bezier")
        if interpolation not in get_args(Interpolation):
            raise ValueError(f"{name} has the unknown interpolation {interpolation!r}")
        frame, value = (number(key[field], f"a key's {field} in {name}") for field in ("frame", "value"))
        left, right = (numbers(key[side], 2, f"a {side} handle in {name}") for side in ("left", "right"))
        keys.append(Key(frame, value, left, right, interpolation))
    if any(later.frame <= earlier.frame for earlier, later in pairwise(keys)):
        raise ValueError(f"the keys of {name} are not in order of frame")
    return Curve(number(entry["value"], f"the value of {name}"), tuple(keys))


def _read_tracks(folder: Path, sprite_count: int, frame_count: int) -> list[Track | None]:
    path = folder / "tracks.json"
    if not path.exists():
        return [None] * sprite_count
    data = read_json(_inside(folder, path.name))
    shapes = {"matrices": (frame_count, 2, 3), "opacity": (frame_count,), "seen": (frame_count,)}
    try:
        return [
            entry and Track(**{name: np.asarray_chkfinite(entry[name], float).reshape(shapes[name]) for name in shapes})
            for entry, _ in zip(data["sprites"], range(sprite_count), strict=True)
        ]
    except (KeyError, TypeError, ValueError) as error:
        raise SpriteError(f"{path} does not match scene.json. Delete it if you have edited the scene.") from error


def _whole_list(values: Any, name: str) -> tuple[int, ...]:
    return tuple(whole(value, f"each of {name}") for value in expect(values, list, name))


def _inside(folder: Path, name: Any) -> Path:
    """A file of the result. Results are passed around, so a name or a link that leads elsewhere is refused."""
    path = (folder / expect(name, str, "a file's name")).resolve()
    if PureWindowsPath(name).anchor or "\\" in name or not path.is_relative_to(folder.resolve()):
        raise SpriteError(f"{folder} names the file {name!r}, which is outside it. Copy that file into the folder.")
    if not path.is_file():
        raise ValueError(f"{name} is missing. Copy the whole result folder again")
    return path
