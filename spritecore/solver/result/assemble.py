"""Turn solved layers into the sprites of a scene."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain, count

import numpy as np

from spritecore.keyframes import fit_motion
from spritecore.keyframes.channel import fit_channel
from spritecore.keyframes.samples import Samples
from spritecore.model.boxes import Box
from spritecore.model.effects import COLOUR_CHANNELS, Colour, Effects
from spritecore.model.motion import Track
from spritecore.model.scene import Sprite
from spritecore.render.pixels import to_straight
from spritecore.solver.appearance.view_selection import on_frame
from spritecore.solver.imaging.masks import extent
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, matrices_of
from spritecore.solver.state.texture import BOLD, Art

TINT_SLACK = 1.5 / 255
"""How far the curves of a background's colour may stray from what was measured."""
INSIDE = 0.8
"""A sprite that was found belongs to a box that holds this share of it."""


def group(boxes: Sequence[Box]) -> list[tuple[Box, ...]]:
    """The boxes of each of the user's sprites."""
    groups: dict[str | int, tuple[Box, ...]] = {}
    for position, box in enumerate(boxes):
        groups[box.name or position] = (*groups.get(box.name or position, ()), box)
    return list(groups.values())


def box_of(layer: Layer, frame: int, factor: int, size: tuple[int, int]) -> Box:
    """The box that a user would draw on the layer's key frame. That is `frame` of a clip `factor` times larger."""
    bold = extent(layer.art.alpha > BOLD * layer.art.alpha.max())
    reach = layer.art.reach(layer.poses[layer.key, None], bold)[0]
    x0, y0, x1, y1 = np.clip(reach * factor, 0, size * 2).round().tolist()
    return Box(frame, (x0, y0, x1, y1))


def to_sprites(
    layers: Sequence[Layer],
    groups: Sequence[tuple[Box, ...]],
    distinct: np.ndarray,
    size: tuple[int, int],
    tolerance: float | None,
    reduction: int,
) -> list[Sprite]:
    """`distinct` holds the layers' frame for each of the clip's. They were solved `reduction` times smaller than it."""
    sprites, shot = [], -1
    for layer in layers:
        shot += layer.art.opaque
        if not layer.art.opaque and not layer.present.any():
            continue
        boxes = _enclosing(layer, groups, distinct, size) if layer.hint is None else groups[layer.hint]
        if not boxes and not layer.art.opaque:
            boxes = (box_of(layer, int(np.searchsorted(distinct, layer.key)), 1, size),)
        sprite = _to_sprite(layer.on_frames(distinct), size, tolerance, reduction)
        sprites.append(replace(sprite, boxes=boxes, shot=shot))
    return sprites


def _enclosing(
    layer: Layer, groups: Sequence[tuple[Box, ...]], distinct: np.ndarray, size: tuple[int, int]
) -> tuple[Box, ...]:
    """The boxes that meant a sprite, if it was found inside one: the tightest such."""
    if layer.art.opaque:
        return ()
    fits = []
    for boxes in groups:
        frame, box = distinct[boxes[0].frame], np.array(boxes[0].box)
        own = np.array(box_of(replace(layer, key=frame), 0, 1, size).box)
        shared = (np.minimum(own[2:], box[2:]) - np.maximum(own[:2], box[:2])).clip(min=0).prod()
        if layer.present[frame] and shared > INSIDE * (own[2:] - own[:2]).prod():
            fits.append(((box[2:] - box[:2]).prod(), boxes))
    return min(fits, key=lambda fit: fit[0], default=(0, ()))[1]


def group_number(sprite: Sprite, groups: Sequence[tuple[Box, ...]]) -> int | None:
    """Which of the user's sprites it is; None if it was found."""
    return next((number for number, boxes in enumerate(groups) if sprite.boxes is boxes), None)


def named(sprites: Sequence[Sprite], groups: Sequence[tuple[Box, ...]]) -> list[Sprite]:
    """Each with a name of its own: its box's, or else a number. The box of a sprite that was found takes that name."""
    done: list[Sprite] = []
    found = count(len(groups) + 1)
    for sprite in sprites:
        if sprite.is_background:
            name = "Background"
        elif (number := group_number(sprite, groups)) is None:
            name = f"Sprite {next(found)}"
        else:
            name = sprite.boxes[0].name or f"Sprite {number + 1}"
        taken = {each.name for each in done} | {other[0].name for other in groups if other is not sprite.boxes}
        name = next(each for each in chain([name], (f"{name} {k}" for k in count(2))) if each not in taken)
        is_found = group_number(sprite, groups) is None
        boxes = tuple(replace(box, name=name) for box in sprite.boxes) if is_found else sprite.boxes
        done.append(replace(sprite, name=name, boxes=boxes))
    return done


def _colour(tints: np.ndarray) -> Colour:
    slack = np.full(len(tints), TINT_SLACK)
    curves = (fit_channel(Samples(values.astype(float), slack)) for values in tints.T)
    return Colour.of(**dict(zip(COLOUR_CHANNELS[3:], curves, strict=True)))


def _to_sprite(layer: Layer, size: tuple[int, int], tolerance: float | None, reduction: int) -> Sprite:
    art = layer.art if layer.art.opaque else layer.art.trimmed(1)
    textures, index = [to_straight(art.image * 255)], None
    if layer.looks is not None:
        left, top = np.subtract(layer.looks.anchor, art.anchor).round().astype(int).tolist()
        canvas = left, top, left + art.size[0], top + art.size[1]
        looks = (Art(look / 255, layer.looks.anchor).reframed(canvas) for look in layer.looks.textures)
        textures += [to_straight(look.image * 255) for look in looks]
        # While it is absent it keeps the nearest look, so that a fade which an editor adds does not flash.
        shown = np.flatnonzero(layer.present)
        nearest = shown[np.searchsorted(shown, np.arange(len(layer.poses))).clip(max=len(shown) - 1)]
        used, index = np.unique(layer.looks.index[nearest] + 1, return_inverse=True)
        textures = [textures[number] for number in used]
    opacity = layer.poses[:, OPACITY]
    seen = opacity * (1 if art.opaque else on_frame(layer, size) if layer.visible is None else layer.visible)
    track = Track(matrices_of(layer.poses, art.anchor), opacity, seen)
    motion = fit_motion(track, reduce(np.maximum, textures), size, tolerance, len(textures) > 1, reduction)
    return Sprite(
        "",
        textures,
        motion,
        index if len(textures) > 1 else None,
        replace(track, fitted=motion.fingerprint()),
        invented=None if art.doubt is None or not art.doubt.any() else art.doubt > 0,
        confidence=round(layer.confidence, 3),
        doubtful_frames=() if layer.doubtful is None else tuple(np.flatnonzero(layer.doubtful).tolist()),
        is_background=art.opaque,
        effects=Effects(colour=None if layer.tints is None else _colour(layer.tints)),
    )
