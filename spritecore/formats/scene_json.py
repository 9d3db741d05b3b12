"""The result folder, with its pictures as arrays. The format itself is in `model/storage`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from spritecore.media.images import read_png, write_png
from spritecore.media.threads import in_threads
from spritecore.model.scene import Scene
from spritecore.model.storage import result_reader, result_writer

READERS = result_reader.PictureReaders(
    colour=read_png, grey=lambda path: read_png(path)[..., 0].copy(), mask=lambda path: read_png(path)[..., 0] > 127
)


def write(scene: Scene, folder: Path) -> None:
    """Into an existing empty folder."""
    sprites = [sprite if np.any(sprite.invented) else replace(sprite, invented=None) for sprite in scene.sprites]
    result_writer.write(replace(scene, sprites=sprites), folder, _write_pictures)


def load(folder: Path) -> Scene:
    """From a result folder, or from its scene.json."""
    return result_reader.read(folder, READERS)


def _write_pictures(pictures: dict[Path, np.ndarray]) -> None:
    def write_one(path: Path) -> None:
        write_png(path, pictures[path] * np.uint8(255) if pictures[path].dtype == bool else pictures[path])

    in_threads(write_one, pictures)
