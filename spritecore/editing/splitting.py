"""Parts share out a sprite's texels and keep its curves and its pivot, so together they look as it did."""

from dataclasses import replace
from functools import reduce
from itertools import count, islice
from typing import get_args

import cv2
import numpy as np

from spritecore.editing.choosing import position_of
from spritecore.editing.pieces import Pieces, label_pieces
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_SPRITES
from spritecore.model.scene import Scene, Sprite

Corners = tuple[float, float, float, float]


def split(scene: Scene, name: str, box: Corners | None = None, pieces: Pieces = "words") -> Scene:
    """The scene with this sprite in parts: what is outside and inside a `box` of texture pixels, or its `pieces`."""
    if pieces not in get_args(Pieces):
        raise SpriteError(f"A sprite cannot be split into {pieces!r}. Choose from {', '.join(get_args(Pieces))}.")
    position = position_of(scene, name)
    sprite = scene.sprites[position]
    alpha = reduce(np.maximum, (texture[..., 3] for texture in sprite.textures))
    if box is not None:
        masks = _cut(alpha, box, name)
    else:
        labels = label_pieces(alpha, pieces)
        if labels.max() == 0:
            raise SpriteError(f"{name!r} has no separate {pieces}. Try other pieces, or split it by a box.")
        if len(scene.sprites) + labels.max() > MOST_SPRITES:
            raise SpriteError(f"{name!r} has {labels.max() + 1} {pieces}, and a scene may have {MOST_SPRITES} sprites.")
        masks = [labels == number for number in range(labels.max() + 1)]
    taken = {other.name for other in scene.sprites}
    names = islice((f"{name} {number}" for number in count(1) if f"{name} {number}" not in taken), len(masks))
    parts = [_part(sprite, part_name, mask, alpha) for part_name, mask in zip(names, masks, strict=True)]
    return replace(scene, sprites=[*scene.sprites[:position], *parts, *scene.sprites[position + 1 :]])


def _cut(alpha: np.ndarray, box: Corners, name: str) -> list[np.ndarray]:
    """The masks of what is outside and inside the box."""
    (x0, x1), (y0, y1) = np.sort(np.round(box).reshape(2, 2).T).clip(0, max(alpha.shape)).astype(int)
    inside = np.zeros(alpha.shape, bool)
    inside[y0:y1, x0:x1] = True
    if not alpha[inside].any() or not alpha[~inside].any():
        size, amount = f"{alpha.shape[1]}x{alpha.shape[0]}", "all" if alpha[inside].any() else "none"
        raise SpriteError(f"The box holds {amount} of {name!r}. Give a part of its {size} texture, in its pixels.")
    # Each side is sampled by itself, so a cut through solid artwork would show as a seam unless they overlap.
    solid = (alpha == 255) & cv2.dilate((~inside).astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    return [~inside | solid, inside]


def _part(sprite: Sprite, name: str, mask: np.ndarray, alpha: np.ndarray) -> Sprite:
    x, y, width, height = cv2.boundingRect((mask & (alpha > 0)).astype(np.uint8))
    # One texel of margin, where there is one, lets a player that clamps at the edge fade out as we do.
    left, top = max(x - 1, 0), max(y - 1, 0)
    window = np.s_[top : y + height + 1, left : x + width + 1]
    textures = [texture[window].copy() for texture in sprite.textures]
    for texture in textures:
        texture[..., 3] *= mask[window]
    anchor = (sprite.motion.anchor[0] - left, sprite.motion.anchor[1] - top)
    shift = [[1, 0, left], [0, 1, top], [0, 0, 1]]
    track = sprite.track and replace(sprite.track, matrices=sprite.track.matrices @ shift)
    return replace(
        sprite,
        name=name,
        textures=textures,
        motion=replace(sprite.motion, anchor=anchor),
        track=track,
        invented=None if sprite.invented is None else (sprite.invented & mask)[window],
        boxes=(),
    )
