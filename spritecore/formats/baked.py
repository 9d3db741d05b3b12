"""The paper's form of a result: a matrix and an opacity for every frame, evaluated from the curves."""

from pathlib import Path
from typing import Any

import numpy as np

from spritecore.media.images import write_png
from spritecore.model.scene import Scene, Sprite
from spritecore.model.storage.json_file import write_json


def write(scene: Scene, folder: Path) -> None:
    frames = np.arange(scene.frame_count)
    sprites = [_write_sprite(sprite, str(k), frames, folder) for k, sprite in enumerate(scene.sprites)]
    if not scene.sprites[0].is_background:  # the format has a background first, always
        write_png(folder / "empty.png", np.zeros((1, 1, 4), np.uint8))
        still = {"matrices": [[1, 0, 0, 0, 1, 0]] * len(frames), "opacity": [1] * len(frames)}
        sprites.insert(0, {"name": "background", "texture": "empty.png"} | still)
    header = {"width": int(scene.width), "height": int(scene.height), "frames": len(frames), "fps": float(scene.fps)}
    write_json(folder / "baked.json", header | {"sprites": sprites})


def _write_sprite(sprite: Sprite, stem: str, frames: np.ndarray, folder: Path) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": sprite.name}
    if sprite.texture_index is None:
        entry["texture"] = f"{stem}.png"
        write_png(folder / entry["texture"], sprite.textures[0])
    else:
        entry["textures"] = [f"{stem}-{index:04}.png" for index in sprite.texture_index]
        for index in np.unique(sprite.texture_index):
            write_png(folder / f"{stem}-{index:04}.png", sprite.textures[index])
    entry["matrices"] = sprite.motion.matrices(frames).reshape(-1, 6).round(7).tolist()
    entry["opacity"] = sprite.motion.opacity(frames).round(5).tolist()
    return entry
