"""The core's result folder, with its pictures as PNG files. The format itself is in `model/storage`."""

import tempfile
from pathlib import Path

from ..model.errors import SpriteError
from ..model.scene import Scene
from ..model.storage import result_reader, result_writer
from . import png

Result = Scene
"""In the add-on, a scene is Blender's."""


def read(folder: Path) -> Result:
    return result_reader.read(folder, result_reader.PictureReaders(png.read, png.read, png.read))


def write(result: Result, folder: Path) -> None:
    """Into a folder that does not exist yet."""
    folder.mkdir(parents=True)
    result_writer.write(result, folder, _write_pictures)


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
        raise SpriteError(f"{folder} is in use. Name a new or an empty folder.")


def _write_pictures(pictures: dict[Path, png.Png]) -> None:
    for path, picture in pictures.items():
        path.write_bytes(picture)
