"""An OpenEXR file a frame, with a named part for each sprite, from back to front. See docs/exports.md."""

import re
import shutil
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spritecore.formats.patches import Hold, frame_name, holds
from spritecore.media.exr import join_parts, write_part
from spritecore.media.threads import in_threads
from spritecore.model.scene import Scene

LONGEST_NAME = 48


def write(scene: Scene, folder: Path) -> None:
    names = part_names([sprite.name for sprite in scene.sprites])
    with TemporaryDirectory(dir=folder) as scratch:
        parts = [[Path()] * len(names) for _ in range(scene.frame_count)]

        def compress(position: int, hold: Hold) -> None:
            patch, frames = hold
            path = Path(scratch, f"{position}-{frames[0]}.exr")
            image, corner = (patch.straight(), patch.box[:2]) if patch else (np.zeros((1, 1, 4), np.uint8), (0, 0))
            write_part(path, names[position], image, corner, (scene.width, scene.height), scene.fps)
            for frame in frames:
                parts[frame][position] = path

        def join(frames: list[int]) -> None:
            path, *copies = (folder / f"{frame_name(frame, scene)}.exr" for frame in frames)
            join_parts(path, parts[frames[0]])
            for copy in copies:
                shutil.copyfile(path, copy)

        for position in range(len(names)):
            in_threads(partial(compress, position), holds(scene, position))
        in_threads(join, (list(frames) for _, frames in groupby(range(scene.frame_count), parts.__getitem__)))


def part_names(sprite_names: list[str]) -> list[str]:
    """Distinct names without dots or spaces, at which compositors would split them into layers."""
    names: list[str] = []
    for name in sprite_names:
        stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:LONGEST_NAME] or "Sprite"
        names.append(next(n for n in (stem, *(f"{stem}_{k + 2}" for k in range(len(names)))) if n not in names))
    return names
