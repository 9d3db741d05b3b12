"""Making one strip move and look as another does, keys and all."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from ..importer import animation
from ..importer.animation import Channel
from ..model import affine
from ..model.curves import through
from . import placement, source, strips
from .strips import Strip

TRANSFORM = tuple(f"transform.{name}" for name in ("offset_x", "offset_y", "rotation", "scale_x", "scale_y"))
CROP = ("crop.min_x", "crop.max_x", "crop.min_y", "crop.max_y")
FLIPS = ("use_flip_x", "use_flip_y")
COLOUR = ("blend_alpha", "color_saturation", "color_multiply", "multiply_alpha")


def channel(strip: Strip, path: str, index: int | None = None) -> Channel:
    return Channel(strip.id_data, f"{strip.path_from_id()}.{path}", index)


def copy_look(model: Strip, strip: Strip) -> None:
    """Its opacity, its colour settings and its modifiers."""
    for modifier in model.modifiers:
        _copy_settings(modifier, strip.modifiers.new(modifier.name, modifier.type))
    for name in COLOUR:
        setattr(strip, name, getattr(model, name))
    _copy_animation(model, strip, (*COLOUR, "modifiers["))


def copy_placement(model: Strip, strip: Strip) -> None:
    """Its transform, crop and flips, number for number."""
    for name in ("transform", "crop"):
        _copy_settings(getattr(model, name), getattr(strip, name))
    strip.use_flip_x, strip.use_flip_y = model.use_flip_x, model.use_flip_y
    _copy_animation(model, strip, ("transform.", "crop.", *FLIPS))


def lay_over(model: Strip, strip: Strip, to_model: np.ndarray) -> None:
    """Put a new strip on the model wherever that goes. `to_model` leads from the strip's pixels to the model's."""
    if np.allclose(to_model, placement.IDENTITY):
        copy_placement(model, strip)
        return
    # The two have other axes, so the keys cannot be copied, and each frame gets its own.
    size, paths = source.size_of(strip), (*TRANSFORM, *CROP, "use_flip_x")
    frames, poses = list(range(*strips.span(strip))), []
    for _ in _posed(model, frames):
        placement.place(strip, affine.chain(placement.to_view(model), to_model))
        placement.crop_to(strip, size, affine.bounds(affine.invert(to_model), placement.uncropped(model)))
        poses.append([channel(strip, path).value for path in paths])
    for path, values in zip(paths, np.transpose(poses), strict=True):
        values = np.unwrap(values) if path.endswith("rotation") else values
        curve = through(frames[: len(poses)], values.tolist(), "constant" if path in FLIPS else "linear")
        channel(strip, path).write(curve)


def _posed(strip: Strip, frames: list[int]) -> Iterator[None]:
    """Give the strip its placement of each frame in turn; or only once, if it has no keys."""
    origin = [channel(strip, "transform.origin", axis) for axis in (0, 1)]
    channels = [*origin, *(channel(strip, path) for path in (*TRANSFORM, *CROP, *FLIPS))]
    keyed = [(each, each.value, each.evaluate(frames)) for each in channels if each.is_keyed]
    for step in range(len(frames) if keyed else 1):
        for each, _, values in keyed:
            each.set_value(values[step])
        yield
    for each, value, _ in keyed:
        each.set_value(value)


def _copy_animation(model: Strip, strip: Strip, beginnings: tuple[str, ...]) -> None:
    """The keys and drivers of those of its properties whose paths begin so."""
    edit, old, new = model.id_data, f"{model.path_from_id()}.", f"{strip.path_from_id()}."
    wanted, frames = tuple(old + each for each in beginnings), list(range(*strips.span(strip)))
    for curve in [each for each in animation.fcurves(edit) if each.data_path.startswith(wanted)]:
        keyed = Channel(edit, curve.data_path, curve.array_index)
        if keyed.is_keyed:
            copy = keyed.read() or through(frames, keyed.evaluate(frames).tolist())
            if copy.keys:
                Channel(edit, curve.data_path.replace(old, new, 1), curve.array_index).add_keys(copy.keys)
    drivers: Any = edit.animation_data.drivers if edit.animation_data else []
    for driver in [each for each in drivers if each.data_path.startswith(wanted)]:
        drivers.from_existing(src_driver=driver).data_path = driver.data_path.replace(old, new, 1)


def _copy_settings(model: Any, target: Any) -> None:
    for name, each in model.bl_rna.properties.items():
        if name == "rna_type":
            continue
        value = getattr(model, name)
        if isinstance(value, bpy.types.CurveMapping):
            _copy_curves(value, getattr(target, name))
        elif not each.is_readonly:
            setattr(target, name, value)
        elif each.type == "POINTER" and value:
            _copy_settings(value, getattr(target, name))


def _copy_curves(model: bpy.types.CurveMapping, target: bpy.types.CurveMapping) -> None:
    _copy_settings(model, target)
    for old, new in zip(model.curves, target.curves, strict=True):
        while len(new.points) > len(old.points):
            new.points.remove(new.points[1])
        while len(new.points) < len(old.points):
            new.points.new(0.5, 0.5)
        for point, copy in zip(old.points, new.points, strict=True):
            _copy_settings(point, copy)
    target.update()
