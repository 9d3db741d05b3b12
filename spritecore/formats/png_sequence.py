"""A full-frame RGBA PNG sequence for each sprite, and a list that names them. See docs/exports.md."""

from pathlib import Path

import numpy as np

from spritecore.formats.patches import Drawings, frame_name
from spritecore.media.sparse_png import encode_patch
from spritecore.media.threads import in_threads
from spritecore.model.scene import Scene
from spritecore.model.storage.json_file import write_json


def write(scene: Scene, folder: Path) -> None:
    sprites = [{"name": sprite.name, "folder": f"{position:02}"} for position, sprite in enumerate(scene.sprites)]
    for position, entry in enumerate(sprites):
        _write_sequence(scene, Drawings(scene, position), folder / entry["folder"])
    header = {"width": scene.width, "height": scene.height, "fps": scene.fps, "frame_count": scene.frame_count}
    write_json(folder / "sprites.json", header | {"sprites": sprites}, indent=1)


def _write_sequence(scene: Scene, drawings: Drawings, folder: Path) -> None:
    def write_alike(first: int) -> None:
        patch = drawings.draw(first)
        data = encode_patch(patch.pixels, (patch.x, patch.y), (scene.width, scene.height))
        for frame in np.flatnonzero(drawings.first_alike == first).tolist():
            (folder / f"{frame_name(frame, scene.frame_count)}.png").write_bytes(data)

    folder.mkdir()
    in_threads(write_alike, np.unique(drawings.first_alike).tolist())
