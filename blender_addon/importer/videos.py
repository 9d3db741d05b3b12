"""A video layer's movie, and its file. Blender cannot pack a movie, so the file lives in a folder beside the .blend."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np

from ..model.content import Video
from ..model.curves import through
from . import animation, materials, textures
from .axes import Stage
from .stored import state

FOLDER = "sprite-videos"
FILE_NAME = "sprite_video_file"
"""A custom property of a movie: the name of its file, which is a digest of it, so versions of a project share one."""
EARLY = 0.01
"""Of a frame, so that rounding never leaves a frame on the picture before."""


def movie_of(sprite: bpy.types.Object) -> bpy.types.Image | None:
    material = sprite.active_material
    return material.get(materials.VIDEO) if material and animation.VIDEO_FRAME in sprite else None


def path_of(sprite: bpy.types.Object) -> Path | None:
    movie = movie_of(sprite)
    return _path(movie) if movie else None


def missing(scene: bpy.types.Scene) -> list[str]:
    """A sentence for each video layer whose file is gone."""
    paths = {each.name: path_of(each) for each in scene.objects if state(each).is_sprite and not each.hide_render}
    return [
        f"The video of {name} is missing: {path}. Keep the folder {FOLDER} beside the .blend."
        for name, path in paths.items()
        if path and not path.is_file()
    ]


def read(sprite: bpy.types.Object, stage: Stage) -> Video | None:
    if not (path := path_of(sprite)):
        return None
    index = np.floor(animation.custom(sprite, animation.VIDEO_FRAME).evaluate(stage.frames) + EARLY).clip(0).astype(int)
    return Video(path, None if np.array_equal(index, np.arange(stage.frame_count)) else index)


def write(sprite: bpy.types.Object, video: Video, stage: Stage) -> None:
    """Give the sprite a movie of a copy of the file. Follow this with `suit_content`."""
    with video.path.open("rb") as file:
        name = hashlib.file_digest(file, "sha256").hexdigest()[:16] + video.path.suffix
    movie = bpy.data.images.load(str(_copy(video.path, _waiting_folder() / name)))
    movie.name, movie[FILE_NAME] = f"{sprite.name} video", name
    movie.source, movie.colorspace_settings.name = "MOVIE", textures.UNCHANGED
    movie.alpha_mode = "CHANNEL_PACKED"  # otherwise some releases take a 10-bit movie to be premultiplied
    sprite.active_material[materials.VIDEO] = movie
    last = stage.frame_count - 1
    curve = through([stage.start, stage.frame(last)], [0, last])
    animation.custom(sprite, animation.VIDEO_FRAME).write(
        curve if video.index is None else stage.steps(video.index.tolist())
    )
    if bpy.data.filepath:
        with suppress(OSError):  # beside a .blend that cannot be written to; the file waits for Save As
            _copy(_path(movie), Path(bpy.data.filepath).parent / FOLDER / name)
        relink()


def take_along(blend: Path) -> None:
    """Before the project is saved as `blend`, copy its videos beside that, and point to them there."""
    for movie in _movies():
        if _path(movie).is_file():
            copy = _copy(_path(movie), blend.parent / FOLDER / movie[FILE_NAME])
            # Blender rewrites a relative path from the old .blend's folder to the new one's, as it saves.
            _point(movie, copy, Path(bpy.data.filepath or blend).parent)


def relink() -> None:
    """Point each movie to its file beside the .blend, or else to the one that waits for the first save."""
    home = Path(bpy.data.filepath).parent if bpy.data.filepath else None
    for movie in _movies():
        waiting = _waiting_folder() / movie[FILE_NAME]
        if home and (beside := home / FOLDER / movie[FILE_NAME]).is_file():
            _point(movie, beside, home)
            waiting.unlink(missing_ok=True)
            with suppress(OSError):  # it is not empty, or not there
                waiting.parent.rmdir()
        elif waiting.is_file():
            _point(movie, waiting, None)


def _movies() -> list[bpy.types.Image]:
    """Ours, unless the user has chosen another file for it."""
    own = (each for each in bpy.data.images if each.users and not each.library)
    return [each for each in own if each.get(FILE_NAME) == bpy.path.basename(each.filepath)]


def _path(movie: bpy.types.Image) -> Path:
    return Path(os.path.normpath(bpy.path.abspath(movie.filepath, library=movie.library)))


def _point(movie: bpy.types.Image, path: Path, home: Path | None) -> None:
    written = str(path)
    if home:
        with suppress(ValueError):  # on another drive
            written = bpy.path.relpath(written, start=str(home))
    if movie.filepath != written:
        movie.filepath = written


def _waiting_folder() -> Path:
    """It outlives Blender, so that an autosave can be recovered, and no two running Blenders share it."""
    package = __name__.rsplit(".", 2)[0]
    return Path(bpy.utils.extension_path_user(package, path="videos", create=True), str(os.getpid()))


def _copy(source: Path, target: Path) -> Path:
    """Whole or not at all. A file of that name is the same already."""
    if not target.is_file():
        target.parent.mkdir(exist_ok=True)
        Path(shutil.copyfile(source, target.with_suffix(".part"))).replace(target)
    return target
