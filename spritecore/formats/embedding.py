"""Textures for the formats that carry their pictures inside one file."""

from base64 import b64encode
from dataclasses import replace

import numpy as np

from spritecore.formats.eases import Stop
from spritecore.media.images import encode_png
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite


def data_uri(texture: np.ndarray) -> str:
    is_opaque = texture[..., 3].min() == 255
    return "data:image/png;base64," + b64encode(encode_png(texture[..., :3] if is_opaque else texture)).decode()


def texture_stops(sprite: Sprite) -> dict[int, list[Stop]]:
    """For each texture in use, its opacity: 1 on the frames that show it and 0 on the others."""
    index = np.zeros(1, int) if sprite.texture_index is None else sprite.texture_index
    stops = {}
    for texture in np.unique(index).tolist():
        shown = index == texture
        changes = [0, *(np.flatnonzero(np.diff(shown)) + 1).tolist()]
        stops[texture] = [Stop(frame, float(shown[frame]), None) for frame in changes]
    return stops


def sprites_to_embed(scene: Scene) -> list[Sprite]:
    """The sprites, with the background's edge texels continued as far as the frame reaches, as no player does."""
    first, *others = scene.sprites
    matrices = first.motion.matrices(np.arange(scene.frame_count))
    matrices = matrices[np.abs(np.linalg.det(matrices[..., :2])) > 1e-6]
    if not first.is_background or not len(matrices):
        return scene.sprites
    corners = np.array([[0, scene.width, 0, scene.width], [0, 0, scene.height, scene.height]])
    needed = np.linalg.solve(matrices[..., :2], corners - matrices[..., 2:])
    beyond = np.array([-needed.min((0, 2)), needed.max((0, 2)) - first.textures[0].shape[1::-1]])
    # A texel more keeps a player's soft edge out of the frame.
    margins = np.where(beyond > 1e-3, np.ceil(beyond) + 1, 0).clip(0, (scene.width, scene.height))
    (left, top), (right, bottom) = margins.astype(int).tolist()
    textures = [np.pad(texture, ((top, bottom), (left, right), (0, 0)), "edge") for texture in first.textures]
    motion = Motion((first.motion.anchor[0] + left, first.motion.anchor[1] + top), first.motion.curves)
    return [replace(first, textures=textures, motion=motion), *others]
