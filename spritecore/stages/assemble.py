"""Turn solved layers into the sprites of a scene."""

import numpy as np

from spritecore.model.scene import Sprite, Track
from spritecore.render.composite import to_straight
from spritecore.stages.keyframes import fit_motion
from spritecore.stages.layer import OPACITY, Layer, matrices_of
from spritecore.stages.views import on_frame


def to_sprite(layer: Layer, name: str, distinct: np.ndarray, size: tuple[int, int], tolerance: float | None) -> Sprite:
    art = layer.art if layer.art.opaque else layer.art.trimmed(1)
    texture = to_straight(art.texture)
    opacity = layer.poses[distinct, OPACITY]
    seen = opacity * (1 if art.opaque else on_frame(layer, size)[distinct])
    track = Track(matrices_of(layer.poses[distinct], art.anchor), opacity, seen)
    invented = None if art.doubt is None or not art.doubt.any() else art.doubt > 0
    motion = fit_motion(track, texture, size, tolerance)
    return Sprite(name, [texture], motion, track=track, invented=invented, is_background=art.opaque)
