"""A scene as a result folder, in the latest version of the format."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..content import Picture, Video
from ..effects import COLOUR_CHANNELS, WINDOW_CHANNELS, Effects
from ..errors import SpriteError
from ..scene import Group, Scene, Sprite
from . import boxes_json
from .animation_json import curve_to_json, curves_to_json, motion_to_json, track_to_json
from .json_file import write_json

FORMAT = "sprite-decompose"
VERSION = 2
Json = dict[str, Any]


def write(scene: Scene, folder: Path, write_pictures: Callable[[dict[Path, Picture]], None]) -> None:
    """Into an existing empty folder. The caller knows how its pictures become PNG files."""
    scene, files = scene.with_ids(), _Files(folder)
    scene.check_parents()  # what could not be read again is refused now
    data: Json = {
        "format": FORMAT,
        "version": VERSION,
        "width": int(scene.width),
        "height": int(scene.height),
        "fps": float(scene.fps),
        "frame_count": int(scene.frame_count),
        "source": scene.source,
        "source_facts": scene.source_facts.to_json(),
        "first_frame": int(scene.first_frame),
        "job": scene.job,
        "sound_speed": float(scene.sound_speed),
        "sound_delay": float(scene.sound_delay),
        "shot_starts": [int(frame) for frame in scene.shot_starts],
        "notes": list(scene.notes),
        "shutter": curve_to_json(scene.shutter),
        "groups": [_owner(group, f"group-{k:02}", files) for k, group in enumerate(scene.groups)],
        "sprites": [_sprite(sprite, f"{k:02}", files) for k, sprite in enumerate(scene.sprites)],
    }
    (folder / "textures").mkdir()
    write_pictures(files.pictures)
    for entry in data["sprites"]:
        if entry["touch_ups"]:
            entry["touch_ups_for"] = textures_digest(folder / name for name in entry["textures"])
    write_json(folder / "scene.json", data, indent=1)
    tracks = [sprite.track and {"id": sprite.id} | track_to_json(sprite.track) for sprite in scene.sprites]
    if any(tracks):
        write_json(folder / "tracks.json", {"version": VERSION, "sprites": tracks})


def textures_digest(files: Iterable[Path]) -> str:
    """Tells whether a sprite's texture files are still those that its touch-ups were made for."""
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


class _Files:
    """Gives each picture and video its name in the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pictures: dict[Path, Picture] = {}
        self._videos: dict[Path, str] = {}

    def picture(self, stem: str, picture: Picture) -> str:
        self.pictures[self.folder / "textures" / f"{stem}.png"] = picture
        return f"textures/{stem}.png"

    def video(self, video: Video) -> str:
        """It keeps its name, so that a scene which is saved over its own folder still finds it."""
        if video.path not in self._videos:
            if not video.path.is_file():
                raise SpriteError(f"The video layer {video.path} is missing. Put it back, or remove its sprite.")
            name = f"videos/{video.path.name}"
            while (self.folder / name).exists():
                name = f"videos/{len(self._videos)}-{Path(name).name}"
            (self.folder / "videos").mkdir(exist_ok=True)
            shutil.copyfile(video.path, self.folder / name)
            self._videos[video.path] = name
        return self._videos[video.path]


def _owner(owner: Sprite | Group, stem: str, files: _Files) -> Json:
    """What sprites and groups have in common."""
    names = {"name": owner.name, "id": owner.id, "parent": owner.parent}
    return names | motion_to_json(owner.motion) | {"effects": _effects(owner.effects, stem, files)}


def _sprite(sprite: Sprite, stem: str, files: _Files) -> Json:
    stems = [stem] if len(sprite.textures) == 1 else [f"{stem}-{index:04}" for index in range(len(sprite.textures))]
    video = sprite.video and {"file": files.video(sprite.video), "index": _listed(sprite.video.index)}
    touch_ups = [
        {
            "frames": _listed(each.frames),
            "picture": files.picture(f"{stem}-touch-up-{index:04}", each.picture),
            "matrix": each.matrix.ravel().tolist(),
            "opacity": float(each.opacity),
        }
        for index, each in enumerate(sprite.touch_ups)
    ]
    return _owner(sprite, stem, files) | {
        "is_background": bool(sprite.is_background),
        "shot": int(sprite.shot),
        "textures": list(map(files.picture, stems, sprite.textures)),
        "texture_index": _listed(sprite.texture_index),
        "video": video,
        "touch_ups": touch_ups,
        "invented": None if sprite.invented is None else files.picture(f"{stem}-invented", sprite.invented),
        "confidence": float(sprite.confidence),
        "doubtful_frames": _listed(sprite.doubtful_frames),
        "boxes": [boxes_json.to_json(box) for box in sprite.boxes],
    }


def _effects(effects: Effects, stem: str, files: _Files) -> Json:
    """Only those in use."""
    entry: Json = {}
    if window := effects.window:
        entry["window"] = {"shape": window.shape} | curves_to_json(window.curves, WINDOW_CHANNELS)
    if reveal := effects.reveal:
        entry["reveal"] = {
            "map": files.picture(f"{stem}-reveal", reveal.map),
            "progress": curve_to_json(reveal.progress),
            "softness": float(reveal.softness),
            "box": reveal.box and [float(value) for value in reveal.box],
        }
    if colour := effects.colour:
        entry["colour"] = curves_to_json(colour.curves, COLOUR_CHANNELS)
    if effects.blur.keys or effects.blur.value:
        entry["blur"] = curve_to_json(effects.blur)
    return entry | ({"motion_blur": True} if effects.motion_blur else {})


def _listed(values: Any) -> list[int] | None:
    return None if values is None else [int(value) for value in values]
