"""A result folder of any released version, read whole and checked, so that nothing is built from a damaged one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Any, get_args

import numpy as np

from ..content import Picture, TouchUp, Video
from ..curves import Curve
from ..effects import COLOUR_CHANNELS, WINDOW_CHANNELS, Colour, Effects, Reveal, Shape, Window
from ..errors import SpriteError
from ..limits import LEAST_FPS, MOST_FPS, MOST_FRAMES, MOST_TEXTURE_SIDE
from ..notices import warn
from ..scene import USUAL_SHUTTER, Group, Scene, Sprite
from ..source import SourceFacts
from . import boxes_json
from .animation_json import curve_from_json, curves_from_json, motion_from_json, track_from_json
from .json_file import expect, number, numbers, read_json, reading, whole
from .result_writer import FORMAT, VERSION, Json, textures_digest


@dataclass(frozen=True)
class PictureReaders:
    """How the caller turns each kind of PNG file into its own pictures."""

    colour: Callable[[Path], Picture]
    grey: Callable[[Path], Picture]
    mask: Callable[[Path], Picture]


def read(folder: Path, pictures: PictureReaders) -> Scene:
    """From a result folder, or from its scene.json. Version 1 is version 2 without the fields that it added."""
    folder = folder.parent if folder.name == "scene.json" else folder
    if not (folder / "scene.json").is_file():
        problem = "has no scene.json" if folder.is_dir() else "is not a folder"
        raise SpriteError(f"{folder} {problem}. Choose a folder that `spritecore decompose` wrote.")
    path = folder / "scene.json"
    data = read_json(_inside(folder, path.name))
    with reading(str(path)):
        scene = _header(expect(data, dict, "the file"), path)
        entries = {"sprite": expect(data["sprites"], list, '"sprites"'), "group": _list(data, "groups")}
        if not entries["sprite"]:
            raise ValueError("there are no sprites")
    reader = _Reader(folder, pictures, scene.frame_count)

    def each(kind: str, read_one: Callable[[Json], Any]) -> list[Any]:
        found = []
        for position, entry in enumerate(entries[kind]):
            name = f" ({entry['name']!r})" if isinstance(entry, dict) and "name" in entry else ""
            with reading(f"{path}, {kind} {position}{name}"):
                found.append(read_one(expect(entry, dict, "it")))
        return found

    scene = replace(scene, sprites=each("sprite", reader.sprite), groups=each("group", reader.group))
    scene.check_parents()
    return _with_tracks(scene, folder).with_ids()


def _header(data: Json, path: Path) -> Scene:
    if data.get("format") != FORMAT:
        raise SpriteError(f"{path} is not a Sprite Decompose result.")
    if whole(data["version"], '"version"', 1) > VERSION:
        raise SpriteError(f"{path} comes from a later release. Update Sprite Decompose to open it.")
    width, height, frame_count = (whole(data[name], f'"{name}"', 1) for name in ("width", "height", "frame_count"))
    fps = number(data["fps"], '"fps"')
    if max(width, height) > MOST_TEXTURE_SIDE or frame_count > MOST_FRAMES or not LEAST_FPS <= fps <= MOST_FPS:
        raise ValueError(
            f"{width}x{height} for {frame_count} frames at {fps:g} a second is outside the limits "
            f"({MOST_TEXTURE_SIDE} pixels a side, {MOST_FRAMES} frames, {LEAST_FPS:g} to {MOST_FPS} a second)"
        )
    sound_speed = number(data.get("sound_speed", 1), '"sound_speed"')
    if not 1 / MOST_FRAMES <= sound_speed <= MOST_FRAMES:
        raise ValueError(f'"sound_speed" must be from 1/{MOST_FRAMES} to {MOST_FRAMES}, not {sound_speed:g}')
    return Scene(
        width,
        height,
        fps,
        frame_count,
        sprites=[],
        source=_text(data, "source") or None,
        first_frame=whole(data.get("first_frame", 0), '"first_frame"'),
        shot_starts=_whole_list(data.get("shot_starts", [0]), '"shot_starts"'),
        notes=[expect(note, str, "a note") for note in _list(data, "notes")],
        shutter=curve_from_json(data["shutter"], "shutter") if data.get("shutter") else USUAL_SHUTTER,
        source_facts=SourceFacts.from_json(expect(data.get("source_facts") or {}, dict, '"source_facts"')),
        job=_text(data, "job"),
        sound_speed=sound_speed,
        sound_delay=number(data.get("sound_delay", 0), '"sound_delay"'),
    )


@dataclass(frozen=True)
class _Reader:
    folder: Path
    pictures: PictureReaders
    frame_count: int

    def group(self, entry: Json) -> Group:
        return Group(**self._owner(entry))

    def sprite(self, entry: Json) -> Sprite:
        textures = [self.pictures.colour(self._file(name)) for name in expect(entry["textures"], list, '"textures"')]
        if len({texture.shape for texture in textures}) != 1:
            raise ValueError("it needs one texture, or several of one size")
        index = self._index(entry.get("texture_index"), '"texture_index"')
        if index is not None and index.max() >= len(textures):
            raise ValueError(f'"texture_index" must pick one of {len(textures)} textures for each frame')
        invented = self.pictures.mask(self._file(entry["invented"])) if entry.get("invented") else None
        if invented is not None and invented.shape[:2] != textures[0].shape[:2]:
            invented = None  # the user has replaced the texture, so the mask no longer describes it
        return Sprite(
            **self._owner(entry),
            textures=textures,
            texture_index=index,
            video=self._video(expect(entry["video"], dict, '"video"')) if entry.get("video") else None,
            touch_ups=self._touch_ups(entry),
            invented=invented,
            confidence=number(entry.get("confidence", 1), '"confidence"'),
            doubtful_frames=_whole_list(entry.get("doubtful_frames", []), '"doubtful_frames"'),
            boxes=tuple(map(boxes_json.from_json, _list(entry, "boxes"))),
            shot=whole(entry.get("shot", 0), '"shot"'),
            is_background=expect(entry.get("is_background", False), bool, '"is_background"'),
        )

    def _owner(self, entry: Json) -> Json:
        """What sprites and groups have in common."""
        return {
            "name": expect(entry["name"], str, '"name"'),
            "id": _text(entry, "id"),
            "parent": _text(entry, "parent") or None,
            "motion": motion_from_json(entry),
            "effects": self._effects(expect(entry.get("effects") or {}, dict, '"effects"')),
        }

    def _effects(self, entry: Json) -> Effects:
        window, reveal, colour, blur = (entry.get(name) for name in ("window", "reveal", "colour", "blur"))
        return Effects(
            _window(expect(window, dict, '"window"')) if window else None,
            self._reveal(expect(reveal, dict, '"reveal"')) if reveal else None,
            Colour(curves_from_json(colour, COLOUR_CHANNELS, '"colour"')) if colour else None,
            curve_from_json(blur, "blur") if blur else Curve(),
            expect(entry.get("motion_blur", False), bool, '"motion_blur"'),
        )

    def _reveal(self, entry: Json) -> Reveal:
        box = numbers(entry["box"], 4, 'the "box" of its reveal') if entry.get("box") else None
        softness = number(entry.get("softness", Reveal.softness), 'the "softness" of its reveal')
        grey = self.pictures.grey(self._file(entry["map"]))
        return Reveal(grey, curve_from_json(entry["progress"], "progress"), softness, box)

    def _video(self, entry: Json) -> Video:
        return Video(self._file(entry["file"]), self._index(entry.get("index"), 'the "index" of its video'))

    def _touch_ups(self, entry: Json) -> tuple[TouchUp, ...]:
        made_for = _text(entry, "touch_ups_for")
        if made_for and made_for != textures_digest(map(self._file, entry["textures"])):
            warn(f"{entry['name']!r} has been repainted, so its touch-ups, which show its old look, are left out.")
            return ()
        return tuple(self._touch_up(expect(each, dict, "a touch-up")) for each in _list(entry, "touch_ups"))

    def _touch_up(self, entry: Json) -> TouchUp:
        opacity = number(entry.get("opacity", 1), 'the "opacity" of a touch-up')
        if not 0 < opacity <= 1:
            raise ValueError(f'the "opacity" of a touch-up must be above 0 and at most 1, not {opacity:g}')
        matrix = np.reshape(numbers(entry["matrix"], 6, 'the "matrix" of a touch-up'), (2, 3))
        frames = _whole_list(entry["frames"], 'the "frames" of a touch-up')
        return TouchUp(frames, self.pictures.colour(self._file(entry["picture"])), matrix, opacity)

    def _index(self, values: Any, name: str) -> np.ndarray | None:
        if values is None:
            return None
        if len(index := _whole_list(values, name)) != self.frame_count:
            raise ValueError(f"{name} must have a number for each of {self.frame_count} frames")
        return np.array(index, int)

    def _file(self, name: Any) -> Path:
        return _inside(self.folder, name)


def _window(entry: Json) -> Window:
    if entry["shape"] not in get_args(Shape):
        raise ValueError(f"a window is a rectangle or an ellipse, not {entry['shape']!r}")
    return Window(entry["shape"], curves_from_json(entry, WINDOW_CHANNELS, '"window"'))


def _with_tracks(scene: Scene, folder: Path) -> Scene:
    """A track belongs to the sprite with its id; in version 1, which had none, to the sprite in the same place."""
    path = folder / "tracks.json"
    if not path.exists():
        return scene
    data = read_json(_inside(folder, path.name))
    try:
        entries = data["sprites"]
        if any(entry and "id" in entry for entry in entries):
            by_id = {entry["id"]: entry for entry in entries if entry}
            entries = [by_id.get(sprite.id) for sprite in scene.sprites]
        tracks = [entry and track_from_json(entry, scene.frame_count) for entry in entries]
        return replace(scene, sprites=[replace(s, track=t) for s, t in zip(scene.sprites, tracks, strict=True)])
    except (KeyError, TypeError, ValueError) as error:
        raise SpriteError(f"{path} does not match scene.json. Delete it if you have edited the scene.") from error


def _text(entry: Json, name: str) -> str:
    return expect(entry.get(name) or "", str, f'"{name}"')


def _list(entry: Json, name: str) -> list[Any]:
    return expect(entry.get(name, []), list, f'"{name}"')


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
