"""The curves of sprites, groups and windows in the spaces that a result has, in Blender's units.

They are the keys themselves where the format can hold them. Constraints, drivers and other parents give one a frame.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np

from ..bridge import y_up
from ..model import affine
from ..model.curves import Curve, combine, through
from ..model.motion import CHANNELS
from . import animation, effects, groups
from .animation import Channel
from .axes import PIXEL, Stage
from .stored import SOFTNESS, state


@dataclass(frozen=True)
class Trace:
    motion: dict[str, Curve]
    """In its group's space."""
    effects: dict[str, Curve]
    """Those that its effects' own keys may not describe."""


def trace(scene: bpy.types.Scene, owners: Sequence[bpy.types.Object], stage: Stage) -> dict[bpy.types.Object, Trace]:
    windows = {owner: window for owner in owners if (window := effects.window_of(owner))}
    spaces = {owner: groups.group_of(owner) for owner in owners}
    spaces |= {window: spaces[owner] for owner, window in windows.items()}
    rigged = [each for each, group in spaces.items() if each.parent != group or _is_rigged(each)]
    driven = [each for owner in owners for each in effects.channels(owner).values() if _is_driven(each)]
    poses, values = _play(scene, {each: spaces[each] for each in rigged}, driven, stage)
    found = {}
    for owner in owners:
        own = {name: values[each] for name, each in effects.channels(owner).items() if each in values}
        if window := windows.get(owner):
            own = _window(window, poses.get(window) or _keyed(window, stage), stage) | own
        found[owner] = Trace(poses.get(owner) or _keyed(owner, stage), own)
    return found


def trace_camera(scene: bpy.types.Scene, stage: Stage) -> dict[str, Curve] | None:
    """The motion that takes the world to where the untouched camera would see the same; None if it is untouched."""
    if not _camera_is_moved(scene):
        return None
    views = [_view(scene.camera.evaluated_get(graph), stage) for graph in _frames(scene, stage)]
    return _to_curves(np.array(views), np.ones(len(views)), stage)


def _keyed(each: bpy.types.Object, stage: Stage) -> dict[str, Curve]:
    frames, shear = stage.frames, animation.shear(each)
    curves = {"shear": shear.read_or_sample(frames) if shear else Curve(0)}
    for name in [name for name in animation.BASE if name != "opacity" or not state(each).is_window]:
        own, extra = animation.base(each, name).read(), animation.added(each, name).read()
        both = own and extra and combine(own, extra, name in animation.MULTIPLIED)
        curves[name] = both or through(frames, animation.evaluate(each, name, frames).tolist())
    if not each.parent:
        return curves
    # Blender's own Parent command leaves the child where it was, by way of the parent inverse.
    into = affine.chain(affine.invert(groups.from_anchor(each.parent)), animation.parent_inverse(each))
    zoom = into[0, 0]
    if not np.allclose(into[:, :2], zoom * np.eye(2), atol=1e-6):
        moved = _to_curves(affine.chain(into, animation.matrices(each, frames)), np.ones(len(frames)), stage)
        return curves | {name: moved[name] for name in CHANNELS[:6]}
    shifts = {"x": into[0, 2], "y": into[1, 2], "scale_x": 0, "scale_y": 0}
    return curves | {name: curves[name].scaled(float(zoom), round(float(by), 6)) for name, by in shifts.items()}


def _window(window: bpy.types.Object, motion: dict[str, Curve], stage: Stage) -> dict[str, Curve]:
    frames, span = stage.frames, 2 * window.empty_display_size
    curves = {name: motion[own] for name, own in effects.WINDOW_MOTION.items()}
    curves |= {name: curves[name].scaled(span) for name in ("width", "height")}
    # Its edge is enlarged along with it, by whatever lies between it and its owner's group.
    keyed, traced = animation.evaluate(window, "scale_x", frames), motion["scale_x"].evaluate(np.array(frames))
    zoom = abs(traced[keyed != 0] / keyed[keyed != 0])
    softness = animation.custom(window, SOFTNESS).read_or_sample(frames)
    curves["softness"] = softness.scaled(round(float(np.median(zoom)), 4)) if len(zoom) else softness
    return {f"window {name}": curve for name, curve in curves.items()}


def _play(
    scene: bpy.types.Scene, spaces: dict[bpy.types.Object, Any], driven: list[Channel], stage: Stage
) -> tuple[dict[bpy.types.Object, dict[str, Curve]], dict[Channel, Curve]]:
    """The motion of these objects, each in the space of a group or of None, and the values of these channels."""
    if not spaces and not driven:
        return {}, {}
    poses: dict[bpy.types.Object, list[np.ndarray]] = {each: [] for each in spaces}
    opacities: dict[bpy.types.Object, list[float]] = {each: [] for each in spaces}
    values: dict[Channel, list[float]] = {each: [] for each in driven}
    for graph, frame in zip(_frames(scene, stage), stage.frames, strict=True):
        for each, group in spaces.items():
            posed, space = each.evaluated_get(graph), np.eye(2, 3)
            if group:
                space = affine.chain(_world(group.evaluated_get(graph), frame), groups.from_anchor(group))
            poses[each].append(affine.chain(affine.invert(space), _world(posed, frame)))
            opacities[each].append(min(posed.color[3], 1) * posed.get(animation.FADE, 1))
        for channel in driven:
            values[channel].append(replace(channel, owner=channel.owner.evaluated_get(graph)).value)
    motions = {each: _to_curves(np.array(poses[each]), np.array(opacities[each]), stage) for each in spaces}
    return motions, {channel: through(stage.frames, row) for channel, row in values.items()}


def _frames(scene: bpy.types.Scene, stage: Stage) -> Iterator[bpy.types.Depsgraph]:
    playhead = scene.frame_current
    for frame in stage.frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        yield scene.view_layers[0].depsgraph
    scene.frame_set(playhead)


def _world(posed: bpy.types.Object, frame: float) -> np.ndarray:
    """(2, 3) of an evaluated object, with its shear."""
    matrix, shear = np.array(posed.matrix_world)[:2, [0, 1, 3]], animation.shear(posed.original)
    matrix[:, 1] -= matrix[:, 0] * (shear.evaluate([frame])[0] if shear else 0)
    return matrix


def _to_curves(matrices: np.ndarray, opacity: np.ndarray, stage: Stage) -> dict[str, Curve]:
    rows = (*y_up.split(matrices), opacity)
    return {name: through(stage.frames, row.tolist()) for name, row in zip(CHANNELS, rows, strict=True)}


def _view(camera: bpy.types.Object, stage: Stage) -> np.ndarray:
    lens, span = camera.data, max(stage.width, stage.height) * PIXEL
    view = np.array(camera.matrix_world.normalized().inverted())[:2, [0, 1, 3]] * span / lens.ortho_scale
    view[:, 2] -= np.array([lens.shift_x, lens.shift_y]) * span
    return view


def _camera_is_moved(scene: bpy.types.Scene) -> bool:
    camera = scene.camera
    if not camera:
        return False
    span = max(scene.render.resolution_x, scene.render.resolution_y) * PIXEL
    offsets = [*camera.location[:2], *camera.rotation_euler, camera.data.shift_x, camera.data.shift_y]
    is_animated = camera.animation_data or camera.data.animation_data or camera.parent or _is_rigged(camera)
    return bool(is_animated or any(offsets) or abs(camera.data.ortho_scale - span) > 1e-4)


def _is_rigged(each: bpy.types.Object) -> bool:
    data = each.animation_data
    tilts = [Channel(each, path, axis) for path in ("rotation_euler", "delta_rotation_euler") for axis in (0, 1)]
    is_tilted = each.rotation_mode != "XYZ" or any(tilt.value or _varies(each, tilt.path, tilt.index) for tilt in tilts)
    is_driven = data and (data.nla_tracks or any(curve.data_path != animation.INVERSE for curve in data.drivers))
    return bool(each.constraints or is_tilted or is_driven)


def _is_driven(channel: Channel) -> bool:
    """Of the custom properties. A window's motion is traced as a whole."""
    data = channel.owner.animation_data
    is_driven = data and (data.nla_tracks or data.drivers.find(channel.path, index=channel.index or 0))
    return bool(channel.path.startswith("[") and is_driven)


def _varies(each: bpy.types.Object, path: str, index: int | None) -> bool:
    """Pressing I keys all three axes, so a channel with keys may well stand still."""
    curve = Channel(each, path, index).fcurve
    return bool(curve) and len({key.co.y for key in curve.keyframe_points}) > 1
