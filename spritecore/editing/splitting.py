"""Parts share out a sprite's texels and keep its curves, pivot, parent and effects, so together they look as it did."""

from dataclasses import replace
from functools import reduce
from itertools import count, islice
from typing import get_args

import cv2
import numpy as np

from spritecore.editing.carrying import check_blur, recropped
from spritecore.editing.choosing import position_of
from spritecore.editing.pieces import Pieces, keep_marks_whole, label_pieces
from spritecore.model import affine
from spritecore.model.content import TouchUp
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
        labels = _cut(alpha, box, name)
    else:
        labels = label_pieces(alpha, pieces)
        if labels.max() == 0:
            raise SpriteError(f"{name!r} has no separate {pieces}. Try other pieces, or split it by a box.")
        if len(scene.sprites) + labels.max() > MOST_SPRITES:
            raise SpriteError(f"{name!r} has {labels.max() + 1} {pieces}, and a scene may have {MOST_SPRITES} sprites.")
    taken = {other.name for other in scene.sprites}
    names = islice((f"{name} {number}" for number in count(1) if f"{name} {number}" not in taken), labels.max() + 1)
    touch_labels = [_labels_under(each, labels, may_cut=box is not None) for each in sprite.touch_ups]
    parts = []
    for number, part_name in enumerate(names):
        touch_ups = (_part_of_touch_up(*each, number) for each in zip(sprite.touch_ups, touch_labels, strict=True))
        named = replace(sprite, name=part_name, touch_ups=tuple(touch_ups))
        parts.append(_part(named, *_share(labels, number, alpha)))
    check_blur(scene, sprite, parts, "split it")
    return replace(scene, sprites=[*scene.sprites[:position], *parts, *scene.sprites[position + 1 :]]).with_ids()


def _cut(alpha: np.ndarray, box: Corners, name: str) -> np.ndarray:
    """0 for each texel outside the box, and 1 inside."""
    (x0, x1), (y0, y1) = np.sort(np.round(box).reshape(2, 2).T).clip(0, max(alpha.shape)).astype(int)
    inside = np.zeros(alpha.shape, bool)
    inside[y0:y1, x0:x1] = True
    if not alpha[inside].any() or not alpha[~inside].any():
        size, amount = f"{alpha.shape[1]}x{alpha.shape[0]}", "all" if alpha[inside].any() else "none"
        raise SpriteError(f"The box holds {amount} of {name!r}. Give a part of its {size} texture, in its pixels.")
    return inside.astype(int)


def _share(labels: np.ndarray, number: int, alpha: np.ndarray) -> tuple[np.ndarray, tuple[slice, slice]]:
    """The mask of one part's texels, and the rows and columns that hold those which show."""
    own = labels == number
    # Each part is sampled by itself, so a cut through solid artwork would show as a seam unless they overlap.
    beside = cv2.dilate(own.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(bool)
    mask = own | (beside & (alpha == 255) & (labels > number))
    x, y, width, height = cv2.boundingRect((mask & (alpha > 0)).astype(np.uint8))
    # One texel of margin, where there is one, lets a player that clamps at the edge fade out as we do.
    return mask, np.s_[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]


def _cut_out(picture: np.ndarray, mask: np.ndarray, crop: tuple[slice, slice]) -> np.ndarray:
    part = picture[crop].copy()
    part[..., 3] *= mask[crop]
    return part


def _part(sprite: Sprite, mask: np.ndarray, crop: tuple[slice, slice]) -> Sprite:
    return replace(
        recropped(sprite, (crop[1].start, crop[0].start)),
        textures=[_cut_out(texture, mask, crop) for texture in sprite.textures],
        invented=None if sprite.invented is None else (sprite.invented & mask)[crop],
    )


def _labels_under(touch_up: TouchUp, labels: np.ndarray, may_cut: bool) -> np.ndarray:
    """For each pixel of a touch-up, the label of the nearest texel. A letter on its way in may straddle two pieces."""
    rows, columns = np.indices(touch_up.picture.shape[:2]) + 0.5
    places = affine.apply(touch_up.matrix, np.dstack([columns, rows])).clip(0, np.subtract(labels.shape[::-1], 1))
    nearest = labels[places[..., 1].astype(int), places[..., 0].astype(int)]
    return nearest if may_cut else keep_marks_whole(touch_up.picture[..., 3], nearest)


def _part_of_touch_up(touch_up: TouchUp, labels: np.ndarray, number: int) -> TouchUp:
    """It is kept even if it is empty, since it stands in for the part's texture."""
    mask, crop = _share(labels, number, touch_up.picture[..., 3])
    matrix = affine.chain(touch_up.matrix, affine.shift(crop[1].start, crop[0].start))
    return replace(touch_up, picture=_cut_out(touch_up.picture, mask, crop), matrix=matrix)
