"""A sprite's touch-ups: packed tiles that its material holds, and one keyed property that picks among them.

So they need no objects of their own, and go with the material when the sprite is deleted or its content replaced.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count as counting
from itertools import takewhile

import bpy
import numpy as np

from ..model.content import TouchUp
from ..model.curves import Curve, Key
from . import animation, materials, textures
from .axes import Stage
from .stored import discard

PLACINGS = "placings"
"""A custom property of an image of touch-ups: the `Placing` of each tile, as JSON."""
USUAL_IMAGES, FEWEST_TILES = 3, 16
"""Cycles loads a whole image to draw one tile, so many are shared out. The viewport has room for only a few images."""


@dataclass(frozen=True)
class Placing:
    size: Sequence[int]
    matrix: Sequence[Sequence[float]]
    """From its pixels to the texture's."""
    opacity: float


def images_of(sprite: bpy.types.Object) -> list[bpy.types.Image]:
    material = sprite.active_material
    held = (material.get(f"{materials.TOUCH_UPS} {number}") for number in counting())
    return list(takewhile(bool, held)) if material and animation.TOUCH_UP in sprite else []


def placings(sprite: bpy.types.Object) -> list[Placing]:
    return [Placing(*each) for image in images_of(sprite) for each in json.loads(image[PLACINGS])]


def count(sprite: bpy.types.Object) -> int:
    """Of those that some frame shows."""
    if not images_of(sprite):
        return 0
    channel = animation.custom(sprite, animation.TOUCH_UP)
    values = [key.co.y for key in channel.fcurve.keyframe_points] if channel.is_keyed else [channel.value]
    return len(set(map(round, values)) - {0})


def read(sprite: bpy.types.Object, stage: Stage) -> tuple[TouchUp, ...]:
    if not (images := images_of(sprite)):
        return ()
    shown = animation.custom(sprite, animation.TOUCH_UP).evaluate(stage.frames).round()
    pictures = [picture for image in images for picture in textures.unpack(image)]
    found = (
        TouchUp(tuple(np.flatnonzero(shown == number).tolist()), picture, np.array(each.matrix), each.opacity)
        for number, (picture, each) in enumerate(zip(pictures, placings(sprite), strict=True), 1)
    )
    return tuple(each for each in found if each.frames)


def write(sprite: bpy.types.Object, touch_ups: Sequence[TouchUp], stage: Stage) -> None:
    """In place of those that it has. Follow this with `suit_content`."""
    _remove(sprite)
    if not touch_ups:
        return
    tiles = int(np.clip(math.ceil(len(touch_ups) / USUAL_IMAGES), FEWEST_TILES, textures.MOST_TILES))
    for number, start in enumerate(range(0, len(touch_ups), tiles)):
        some = touch_ups[start : start + tiles]
        image = textures.pack(f"{sprite.name} touch-ups", [each.picture for each in some])
        image[PLACINGS] = json.dumps([(each.picture.shape[1::-1], each.matrix.tolist(), each.opacity) for each in some])
        sprite.active_material[f"{materials.TOUCH_UPS} {number}"] = image
    numbers = {frame: number for number, each in enumerate(touch_ups, 1) for frame in each.frames}
    shown = [numbers.get(frame, 0) for frame in range(stage.frame_count)]
    animation.custom(sprite, animation.TOUCH_UP).write(stage.steps(shown))


def drop(sprite: bpy.types.Object, start: float = -math.inf, end: float = math.inf) -> None:
    """Show none from one of Blender's frames to another, both included. Follow this with `suit_content`."""
    if not images_of(sprite):
        return
    channel = animation.custom(sprite, animation.TOUCH_UP)
    first = sprite.users_scene[0].frame_start
    keyed = [key.co.x for key in channel.fcurve.keyframe_points] if channel.is_keyed else []
    ends = [frame + shift for frame, shift in ((start, -0.01), (end, 0.99)) if math.isfinite(frame)]
    frames = sorted({first - 0.01, *keyed, *ends})
    keys: list[Key] = []
    for frame, value in zip(frames, channel.evaluate([frame + 0.005 for frame in frames]).tolist(), strict=True):
        value = 0 if start - 0.02 < frame < end + 0.98 else value
        if not keys or keys[-1].value != value:
            keys.append(Key(frame, value, (frame - 0.3, value), (frame + 0.3, value), "constant"))
    channel.write(Curve(0, tuple(keys)))
    if not count(sprite):
        _remove(sprite)


def _remove(sprite: bpy.types.Object) -> None:
    for number, image in enumerate(images_of(sprite)):
        del sprite.active_material[f"{materials.TOUCH_UPS} {number}"]
        discard(image)
    animation.remove_custom(sprite, animation.TOUCH_UP)
