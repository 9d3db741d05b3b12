"""From the motion measured on every frame to the few keys that a designer would have set."""

from dataclasses import replace

import numpy as np

from spritecore.model.affine import to_channels
from spritecore.model.curves import Curve, Key
from spritecore.model.scene import Motion, Scene, Track


def fit_motion(track: Track, alpha: np.ndarray, frame_size: tuple[int, int], tolerance: float | None) -> Motion:
    """Curves for a sprite whose texture has this (h, w) uint8 alpha, in a (width, height) frame."""
    anchor = (alpha.shape[1] / 2, alpha.shape[0] / 2)
    frames = np.flatnonzero(track.seen > 0)
    if not len(frames):
        frames = np.zeros(1, int)
    channels = to_channels(track.matrices[frames], anchor, int(track.seen[frames].argmax()))
    curves = {name: _every_frame(frames, values) for name, values in channels.items()}
    return Motion(anchor, curves | {"opacity": _every_frame(np.arange(len(track.opacity)), track.opacity)})


def _every_frame(frames: np.ndarray, values: np.ndarray) -> Curve:
    if np.ptp(values) < 1e-9:
        return Curve(float(values[0]))
    points = zip(frames.tolist(), values.tolist(), strict=True)
    return Curve(float(values[0]), tuple(Key(t, v, (t, v), (t, v), "linear") for t, v in points))


def refit(scene: Scene, tolerance: float | None) -> Scene:
    """The scene with its keys fitted again from the stored tracks."""
    size = (scene.width, scene.height)
    sprites = [
        replace(sprite, motion=fit_motion(sprite.track, sprite.textures[0][..., 3], size, tolerance))
        if sprite.track
        else sprite
        for sprite in scene.sprites
    ]
    return replace(scene, sprites=sprites)
