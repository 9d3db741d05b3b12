"""Adding, removing and keying one effect of a sprite, a background or a group."""

from dataclasses import replace

import bpy
import numpy as np

from ..importer import animation, effects
from ..importer.animation import Channel
from ..importer.axes import PIXEL
from ..importer.scene import suit_content
from ..model.curves import Curve
from ..model.effects import Colour, Effects, Window
from ..model.errors import SpriteError
from . import arrange, poses, reveals

MARGIN = 4 * PIXEL
FIRST_BLUR = 4.0


def in_use(owner: bpy.types.Object) -> list[str]:
    """Of "WINDOW", "REVEAL", "COLOUR", "BLUR" and "MOTION_BLUR"."""
    found = list(dict.fromkeys(name.split()[0].upper() for name in effects.channels(owner)))
    return [*found, "MOTION_BLUR"] if effects.has_motion_blur(owner) else found


def add(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str, shape: str) -> None:
    """A window starts round the owner, and a reveal finished. `shape` is "RECTANGLE", "ELLIPSE" or "LETTERS"."""
    if effect in in_use(owner):
        raise SpriteError(f"{owner.name} has a {_named(effect)} already. For a second one, put it in a group.")
    made: object
    if effect == "WINDOW":
        made = _window(scene, owner, shape)
    elif effect == "REVEAL" and shape == "RECTANGLE":
        made = reveals.wipe(owner, Curve(1), 0, 0)
    elif effect == "REVEAL":
        made = (reveals.iris if shape == "ELLIPSE" else reveals.typewriter)(owner, Curve(1))
    else:
        made = {"COLOUR": Colour.of(), "BLUR": Curve(FIRST_BLUR), "MOTION_BLUR": True}[effect]
    _set(scene, owner, effect, made)


def remove(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str) -> None:
    _need(owner, effect)
    _set(scene, owner, effect, getattr(Effects(), effect.lower()))


def channels(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str) -> list[Channel]:
    if effect == "MOTION_BLUR":
        return [animation.shutter(scene)]
    return [channel for name, channel in effects.channels(owner).items() if name.split()[0] == effect.lower()]


def key(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str, frame: int) -> None:
    """All its numbers, as they stand."""
    _need(owner, effect)
    for channel in channels(scene, owner, effect):
        index = -1 if channel.index is None else channel.index
        channel.owner.keyframe_insert(channel.path, index=index, frame=frame)
    suit_content(scene)


def _window(scene: bpy.types.Scene, owner: bpy.types.Object, shape: str) -> Window:
    if shape == "LETTERS":
        raise SpriteError("A window is a rectangle or an ellipse. Only a reveal can go by letters.")
    points = poses.placed(owner, poses.stay(scene, owner)[:1])[0]
    low, high = poses.bounds(points)
    centre, size = (low + high) / 2, np.maximum(high - low, PIXEL)
    if shape == "ELLIPSE":
        size = size * 2 * np.linalg.norm((points - centre) / size, axis=1).max()
    (x, y), (width, height) = centre.tolist(), (size + 2 * MARGIN).tolist()
    return Window.of("ellipse" if shape == "ELLIPSE" else "rectangle", x=x, y=y, width=width, height=height)


def _set(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str, value: object) -> None:
    effects.write(owner, replace(effects.read(owner), **{effect.lower(): value}))  # type: ignore[arg-type]
    suit_content(scene)
    arrange.select(scene, owner)


def _need(owner: bpy.types.Object, effect: str) -> None:
    if effect not in in_use(owner):
        raise SpriteError(f"{owner.name} has no {_named(effect)}.")


def _named(effect: str) -> str:
    return effect.lower().replace("_", " ")
