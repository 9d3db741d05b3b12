"""Compose a scene from artwork and animations, and flatten it to a clip.

star = place("Star", artwork.shape("star", (24, 24), "gold"), (40, 30), animations.slide((-60, 0), enter=(0, 8)))
truth = compose(artwork.gradient((96, 64), "navy", "teal"), [star], frames=12)
clip, boxes = to_clip(truth), simulate_boxes(truth)
"""

from collections.abc import Iterator, Sequence

import numpy as np

from spritecore.bench.animations import LINEAR, Animation, keyed, posed
from spritecore.model.affine import to_channels
from spritecore.model.clip import ArrayClip
from spritecore.model.evaluate import scaled
from spritecore.model.motion import Motion, Track
from spritecore.model.scene import Scene, Sprite
from spritecore.render.composite import render
from spritecore.render.layers import patches

PAPER_SHORT_SIDE = 128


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


def layers(scene: Scene, frames: Sequence[int], zoom: float = 1) -> Iterator[np.ndarray]:
    """For each frame, every sprite drawn alone: (sprites, 4, h, w) premultiplied 0..1, at `zoom` times the size."""
    scene = scaled(scene, zoom, (round(scene.width * zoom), round(scene.height * zoom)))
    for drawn in zip(*(patches(scene, k, frames) for k in range(len(scene.sprites))), strict=True):
        canvases = np.zeros((len(drawn), scene.height, scene.width, 4), np.float32)
        for canvas, patch in zip(canvases, drawn, strict=True):
            if patch:
                patch.lay_over(canvas)
        yield canvases.transpose(0, 3, 1, 2) / 255


def paper_size(width: int, height: int) -> tuple[int, int]:
    """The size at which the paper would work on such a frame."""
    zoom = min(1, PAPER_SHORT_SIDE / min(width, height))
    return round(width * zoom), round(height * zoom)


def unit_to_pixels(matrices: np.ndarray, texture_size: tuple[int, int], frame_size: tuple[int, int]) -> np.ndarray:
    """Our (n, 2, 3) matrices from the paper's, in which both the texture and the frame span -1..1."""
    from_texture = np.array([[2 / texture_size[0], 0, -1], [0, 2 / texture_size[1], -1], [0, 0, 1]])
    return (matrices @ from_texture + (0, 0, 1)) * np.array(frame_size)[:, None] / 2


def from_unit_matrices(
    backdrop: np.ndarray,
    textures: Sequence[np.ndarray] | np.ndarray,
    matrices: np.ndarray,
    opacity: np.ndarray,
    size: tuple[int, int],
    fps: float,
) -> Scene:
    """A scene keyed on every frame, from the paper's form: (sprites, frames, 2, 3) matrices, (sprites, frames) opacity.

    The backdrop is made opaque, and stretched over the frame.
    """
    stretch = {"scale_x": size[0] / backdrop.shape[1], "scale_y": size[1] / backdrop.shape[0]}
    opaque = np.dstack([backdrop[..., :3], np.full(backdrop.shape[:2], 255, np.uint8)])
    sprites = [Sprite("Background", [opaque], posed((0, 0), stretch, {}), is_background=True)]
    for texture, poses, fading in zip(textures, matrices, opacity.astype(float), strict=True):
        height, width = texture.shape[:2]
        anchor, track = (width / 2, height / 2), Track(unit_to_pixels(poses, (width, height), size), fading, fading)
        channels = to_channels(track.matrices, anchor) | {"opacity": fading}
        motion = Motion(anchor, {name: keyed(list(enumerate(row.tolist())), LINEAR) for name, row in channels.items()})
        sprites.append(Sprite(f"Sprite {len(sprites)}", [np.ascontiguousarray(texture)], motion, track=track))
    return Scene(*size, fps, opacity.shape[1], sprites)
