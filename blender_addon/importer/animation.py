"""Curves as F-curves, across Blender's two action systems, and the properties that a sprite's channels key."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, get_args

import bpy
import numpy as np

from ..bridge import y_up
from ..model import affine
from ..model.curves import Curve, Interpolation, Key, through
from ..model.motion import CHANNELS
from .stored import state

FADE = "fade"
"""A custom property that multiplies the opacity, as the delta transforms do the other channels."""
PICTURE = "picture"
"""A custom property that picks a flexible sprite's texture."""
VIDEO_FRAME = "video_frame"
"""A custom property that picks a video's frame, counted from 0 and rounded down."""
TOUCH_UP = "touch_up"
"""A custom property that picks a touch-up, counted from 1. At 0 there is none."""
SHEAR = "Shear"
"""A plane's shape key, and a group's custom property."""
INVERSE = "matrix_parent_inverse"
BASE = {
    "x": ("location", 0),
    "y": ("location", 1),
    "rotation": ("rotation_euler", 2),
    "scale_x": ("scale", 0),
    "scale_y": ("scale", 1),
    "opacity": ("color", 3),
}
MULTIPLIED = ("scale_x", "scale_y", "opacity")


@dataclass(frozen=True)
class Channel:
    """One number of a datablock that may be keyed."""

    owner: Any
    path: str
    index: int | None = None

    @property
    def fcurve(self) -> Any:
        curves = fcurves(self.owner)
        return curves.find(self.path, index=self.index or 0) if curves else None

    @property
    def value(self) -> float:
        found = self.owner.path_resolve(self.path)
        return float(found if self.index is None else found[self.index])

    def set_value(self, value: float) -> None:
        if self.index is not None:
            self.owner.path_resolve(self.path)[self.index] = value
        elif self.path.startswith("["):
            self.owner[self.path[2:-2]] = float(value)
        else:
            holder, _, name = self.path.rpartition(".")
            held = self.owner.path_resolve(holder)
            setattr(held, name, type(getattr(held, name))(value))
        if self.path.startswith("["):
            self.owner.update_tag()  # Blender does not notice a script's change to a custom property

    @property
    def is_keyed(self) -> bool:
        curve = self.fcurve
        return bool(curve and not curve.mute and not curve.is_empty)

    def evaluate(self, frames: Sequence[float]) -> np.ndarray:
        if not self.is_keyed:
            return np.full(len(frames), self.value)
        return np.array(list(map(self.fcurve.evaluate, frames)))

    def read(self) -> Curve | None:
        """None if keys alone cannot describe it: it has a modifier, an easing preset or a linear extrapolation."""
        if not self.is_keyed:
            return Curve(self.value)
        curve = self.fcurve
        keys = tuple(
            Key(key.co[0], key.co[1], key.handle_left[:], key.handle_right[:], key.interpolation.lower())
            for key in curve.keyframe_points
        )
        is_plain = not curve.modifiers and curve.extrapolation == "CONSTANT"
        if is_plain and keys and all(key.interpolation in get_args(Interpolation) for key in keys):
            return Curve(keys[0].value, keys)
        return None

    def read_or_sample(self, frames: Sequence[float]) -> Curve:
        return self.read() or through(frames, self.evaluate(frames).tolist())

    def write(self, curve: Curve) -> None:
        if self.fcurve:
            fcurves(self.owner).remove(self.fcurve)
        self.set_value(curve.keys[0].value if curve.keys else curve.value)
        if curve.keys:
            self.add_keys(curve.keys)

    def add_keys(self, keys: Sequence[Key]) -> None:
        curve = self.fcurve or self._new_fcurve()
        points = curve.keyframe_points
        known = len(points)
        points.add(len(keys))
        for point, key in zip(points[known:], keys, strict=True):
            point.handle_left_type = point.handle_right_type = "FREE"
            point.co, point.handle_left, point.handle_right = (key.frame, key.value), key.left, key.right
            point.interpolation = key.interpolation.upper()
        curve.update()

    def scale(self, gain: float, offset: float = 0) -> None:
        """Change the value and all the keys alike, which keeps their easing."""
        self.set_value(self.value * gain + offset)
        if curve := self.fcurve:
            for key in curve.keyframe_points:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.y = point.y * gain + offset
            curve.update()

    def _new_fcurve(self) -> Any:
        data = self.owner.animation_data or self.owner.animation_data_create()
        data.action = data.action or bpy.data.actions.new(self.owner.name)
        if hasattr(data.action, "fcurve_ensure_for_datablock"):
            return data.action.fcurve_ensure_for_datablock(self.owner, self.path, index=self.index or 0)
        return data.action.fcurves.new(self.path, index=self.index or 0)


def fcurves(owner: Any) -> Any:
    """The datablock's collection of F-curves, or an empty list."""
    data = owner.animation_data if owner else None
    if not data or not data.action:
        return []
    if not hasattr(data, "action_slot"):
        return data.action.fcurves
    strips = (strip for layer in data.action.layers for strip in layer.strips)
    bags = (strip.channelbag(data.action_slot) for strip in strips if data.action_slot)
    return next((bag.fcurves for bag in bags if bag), [])


def base(sprite: bpy.types.Object, name: str) -> Channel:
    """The channel that holds the decomposed motion."""
    return Channel(sprite, *BASE[name])


def added(sprite: bpy.types.Object, name: str) -> Channel:
    """The channel that holds animation put on top."""
    path, index = BASE[name]
    return Channel(sprite, f'["{FADE}"]') if name == "opacity" else Channel(sprite, f"delta_{path}", index)


def custom(owner: bpy.types.Object, name: str, index: int | None = None) -> Channel:
    return Channel(owner, f'["{name}"]', index)


def remove_custom(owner: bpy.types.Object, name: str) -> None:
    """With its keys."""
    if name in owner:
        for curve in [each for each in fcurves(owner) if each.data_path == f'["{name}"]']:
            fcurves(owner).remove(curve)
        del owner[name]
        owner.update_tag()


def shutter(scene: bpy.types.Scene) -> Channel:
    """In frames."""
    return Channel(scene, "render.motion_blur_shutter")


def shear(sprite: bpy.types.Object) -> Channel | None:
    if SHEAR in sprite:
        return custom(sprite, SHEAR)
    shapes = getattr(sprite.data, "shape_keys", None)
    return Channel(shapes, f'key_blocks["{SHEAR}"].value') if shapes and SHEAR in shapes.key_blocks else None


def picture(sprite: bpy.types.Object) -> Channel | None:
    return custom(sprite, PICTURE) if PICTURE in sprite else None


def timing(sprite: bpy.types.Object) -> list[Channel]:
    """The channels that pick what it shows on each frame."""
    return [custom(sprite, name) for name in (PICTURE, VIDEO_FRAME, TOUCH_UP) if name in sprite]


def all_fcurves(sprite: bpy.types.Object) -> list[Any]:
    """Of a sprite or a group: its motion, its effects, its window and the timing of its content."""
    return [*fcurves(sprite), *fcurves(getattr(sprite.data, "shape_keys", None)), *fcurves(state(sprite).window)]


def evaluate(sprite: bpy.types.Object, name: str, frames: Sequence[float]) -> np.ndarray:
    """A channel with what is added on top of it, in Blender's units."""
    if name == "shear":
        channel = shear(sprite)
        return channel.evaluate(frames) if channel else np.zeros(len(frames))
    own, extra = base(sprite, name).evaluate(frames), added(sprite, name).evaluate(frames)
    if name == "opacity":
        return own.clip(0, 1) * extra.clip(0, 1)
    return own * extra if name in MULTIPLIED else own + extra


def largest_scale(sprite: bpy.types.Object, frames: Sequence[float]) -> float:
    return max(float(world_scale(sprite, frames).max()), 0.01)


def world_scale(sprite: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n,) along the axis that it and its parents enlarge the most."""
    own = np.abs([evaluate(sprite, name, frames) for name in ("scale_x", "scale_y")]).max(0)
    return own * np.linalg.norm(parent_matrices(sprite, frames)[..., :2], axis=1).max(1)


def sample(curve: Curve, frames: Sequence[float]) -> np.ndarray:
    """A curve's values, as Blender would evaluate it."""
    scratch = bpy.data.objects.new("Scratch", None)
    channel = Channel(scratch, "location", 0)
    channel.write(curve)
    values = channel.evaluate(frames)
    bpy.data.batch_remove([scratch, *([scratch.animation_data.action] if curve.keys else [])])
    return values


def matrices(sprite: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, 2, 3) from the object's own x and y to the space that its keys are in, by those keys alone."""
    return y_up.compose(*(evaluate(sprite, name, frames) for name in CHANNELS[:6]))


def world_matrices(owner: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, 2, 3) from the object's own x and y to the world's, by its keys and its parents'."""
    return affine.chain(parent_matrices(owner, frames), matrices(owner, frames))


def parent_matrices(owner: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, 2, 3) from the space that its keys are in to the world."""
    if not (parent := owner.parent):
        return np.tile(np.eye(2, 3), (len(frames), 1, 1))
    # Only a group passes its shear on. A plane's is in its mesh.
    names = CHANNELS[: 6 if state(parent).is_group else 5]
    own = y_up.compose(*(evaluate(parent, name, frames) for name in names))
    return affine.chain(affine.chain(parent_matrices(parent, frames), own), parent_inverse(owner))


def parent_inverse(child: bpy.types.Object) -> np.ndarray:
    """(2, 3) from the space that its keys are in to its parent's own x and y."""
    matrix = np.array(child.matrix_parent_inverse)
    if follows_shear(child):
        matrix[0] = state(child).unsheared_row
    return matrix[:2, [0, 1, 3]]


def follows_shear(child: bpy.types.Object) -> bool:
    return any(driver.data_path == INVERSE for driver in getattr(child.animation_data, "drivers", []))


def world_opacity(owner: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n,) its own times its groups'."""
    opacity = evaluate(owner, "opacity", frames)
    while owner := owner.parent:
        opacity = opacity * evaluate(owner, "opacity", frames) if state(owner).is_group else opacity
    return opacity


def add_fade(owner: bpy.types.Object) -> None:
    owner[FADE] = 1.0
    owner.id_properties_ui(FADE).update(min=0, max=1, description="Multiplies the opacity")


def drive(holder: Any, path: str, expression: str, channels: Sequence[Channel], index: int = -1) -> Any:
    """A driver's F-curve. The expression calls the channels a, b, c..., and must be one that needs no Python."""
    curve = holder.driver_add(path, index)
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    for name, channel in zip(ascii_lowercase, channels, strict=False):
        variable = curve.driver.variables.new()
        variable.name, target = name, variable.targets[0]
        target.id = channel.owner
        target.data_path = channel.path if channel.index is None else f"{channel.path}[{channel.index}]"
    curve.driver.expression = expression
    return curve


def copy_keys(source: Any, target: Any) -> None:
    """Give a datablock its own copy of another's keys."""
    if source and source.animation_data and source.animation_data.action:
        data = target.animation_data or target.animation_data_create()
        data.action = source.animation_data.action.copy()
        if hasattr(data, "action_slot") and source.animation_data.action_slot:
            data.action_slot = data.action.slots[source.animation_data.action_slot.identifier]
