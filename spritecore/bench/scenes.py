"""Compose a scene from artwork and animations, and flatten it to a clip.

star = place("Star", artwork.shape("star", (24, 24), "gold"), (40, 30), animations.slide((-60, 0), enter=(0, 8)))
truth = compose(artwork.gradient((96, 64), "navy", "teal"), [star], frames=12)
clip, boxes = to_clip(truth), simulate_boxes(truth)
"""

from collections.abc import Sequence

import numpy as np

from spritecore.bench.animations import Animation, posed
from spritecore.model.clip import ArrayClip
from spritecore.model.scene import Scene, Sprite
from spritecore.render.composite import render


def place(
    name: str,
    picture: np.ndarray,
    centre: tuple[float, float],
    animation: Animation | None = None,
    *,
    scale: float = 1,
    degrees: float = 0,
    opacity: float = 1,
) -> Sprite:
    """A sprite that rests with its middle at `centre`. Combine animations with `|`."""
    rest = {"x": centre[0], "y": centre[1], "rotation": np.radians(degrees), "opacity": opacity}
    anchor = (picture.shape[1] / 2, picture.shape[0] / 2)
    return Sprite(name, [picture], posed(anchor, rest | {"scale_x": scale, "scale_y": scale}, animation or {}))


def compose(backdrop: np.ndarray, sprites: Sequence[Sprite], frames: int, fps: float = 10) -> Scene:
    """A scene the size of `backdrop`, with the sprites over it from back to front."""
    height, width = backdrop.shape[:2]
    background = Sprite("Background", [backdrop], posed((0, 0), {}, {}), is_background=True)
    return Scene(width, height, fps, frames, [background, *sprites])


def to_clip(scene: Scene) -> ArrayClip:
    """The scene's frames, in memory and without loss. They keep their alpha only if it has no background."""
    channels = 3 if scene.sprites[0].is_background else 4
    frames = np.empty((scene.frame_count, scene.height, scene.width, channels), np.uint8)
    for slot, frame in zip(frames, render(scene), strict=True):
        slot[:] = frame[..., :channels]
    return ArrayClip(frames, scene.fps)
