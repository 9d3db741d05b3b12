"""Frames that another program has drawn of a scene, as Blender does where the core cannot."""

from functools import partial
from pathlib import Path

import numpy as np

from spritecore.formats.movie import Renderer
from spritecore.media.images import read_png
from spritecore.media.threads import map_in_threads
from spritecore.model.errors import SpriteError
from spritecore.model.scene import Scene


def open_rendered(folder: Path, scene: Scene) -> Renderer:
    """The folder's numbered PNGs, one for each of the scene's frames."""
    if not folder.is_dir():
        raise SpriteError(f"{folder} is not a folder. Name one that holds the rendered frames as PNGs.")
    # Shorter names come first, so that 10000.png follows 9999.png.
    files = sorted(folder.glob("[!.]*.png"), key=lambda file: (len(file.name), file.name))
    if len(files) != scene.frame_count:
        raise SpriteError(f"{folder} holds {len(files)} PNGs, but the scene has {scene.frame_count} frames.")

    def read(index: int) -> np.ndarray:
        image = read_png(files[index])
        height, width = image.shape[:2]
        if (width, height) != (scene.width, scene.height):
            raise SpriteError(f"{files[index]} is {width}x{height}, but the scene is {scene.width}x{scene.height}.")
        return image

    return partial(map_in_threads, read)
