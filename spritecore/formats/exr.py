"""An OpenEXR file a frame, with a named part for each sprite, from back to front. See docs/exports.md."""

import re
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spritecore.formats.patches import Drawings, first_alike, frame_name
from spritecore.media.exr import join_parts, write_part
from spritecore.media.threads import in_threads
from spritecore.model.scene import Scene

LONGEST_NAME = 48


def write(scene: Scene, folder: Path) -> None:
    drawings = [Drawings(scene, position) for position in range(len(scene.sprites))]
    names = part_names([sprite.name for sprite in scene.sprites])
    looks = np.stack([sprite.first_alike for sprite in drawings], 1)
    alike = first_alike(looks)
    with TemporaryDirectory(dir=folder) as scratch:

        def part_path(position: int, frame: int) -> Path:
            return Path(scratch, f"{position}-{frame}.exr")

        def compress(position: int, frame: int) -> None:
            patch, size = drawings[position].draw(frame), (scene.width, scene.height)
            write_part(part_path(position, frame), names[position], patch.pixels, (patch.x, patch.y), size, scene.fps)

        def join(first: int) -> None:
            frames = np.flatnonzero(alike == first).tolist()
            path, *copies = (folder / f"{frame_name(frame, scene.frame_count)}.exr" for frame in frames)
            join_parts(path, [part_path(position, frame) for position, frame in enumerate(looks[first].tolist())])
            for copy in copies:
                shutil.copyfile(path, copy)

        for position, sprite in enumerate(drawings):
            in_threads(partial(compress, position), np.unique(sprite.first_alike).tolist())
        in_threads(join, np.unique(alike).tolist())


def part_names(sprite_names: list[str]) -> list[str]:
    """Distinct names without dots or spaces, at which compositors would split them into layers."""
    names: list[str] = []
    for name in sprite_names:
        stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:LONGEST_NAME] or "Sprite"
        names.append(next(n for n in (stem, *(f"{stem}_{k + 2}" for k in range(len(names)))) if n not in names))
    return names
