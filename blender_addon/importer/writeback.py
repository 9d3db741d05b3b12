"""The planes, as edited, back in the result format: what the core renders, exports and publishes."""

import re
from dataclasses import replace
from fractions import Fraction

import bpy
import numpy as np

from ..bridge import y_up
from ..bridge.result import Result
from ..model.curves import Curve, combine, through
from ..model.errors import SpriteError
from ..model.motion import CHANNELS, Motion
from ..model.scene import Sprite
from . import animation, lettering, materials, planes, textures
from .axes import FIRST_FRAME, PIXEL, Stage
from .stored import state

UNSEEN_TYPES = {"CAMERA", "EMPTY", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}


def to_result(scene: bpy.types.Scene, sprites: list[bpy.types.Object], stage: Stage, as_filmed: bool = True) -> Result:
    """These sprites of the scene. If `as_filmed`, they are placed as the camera sees them."""
    if not sprites:
        raise SpriteError("No sprite is visible. Show at least one.")
    kept = state(scene)
    through_camera = as_filmed and _camera_is_moved(scene)
    sampled = _sample(scene, [each for each in sprites if through_camera or _is_rigged(each)], stage, through_camera)
    markers = {stage.index(marker.frame) for marker in scene.timeline_markers if marker.name.startswith("Shot ")}
    records = [_to_sprite(each, stage, sampled.get(each) or _keyed_curves(each, stage)) for each in sprites]
    names = [record.name for record in records]
    records = [
        replace(record, name=each.name) if names.count(record.name) > 1 else record
        for record, each in zip(records, sprites, strict=True)
    ]
    return Result(
        stage.width,
        stage.height,
        # Blender holds rates as single floats, which blurs 30000/1001.
        float(Fraction(scene.render.fps / scene.render.fps_base / stage.stretch).limit_denominator(1001)),
        stage.frame_count,
        records,
        first_frame=max(0, kept.first_frame + round((stage.start - FIRST_FRAME) / stage.stretch)),
        shot_starts=(0, *sorted(index for index in markers if 0 < index < stage.frame_count)),
    )


def rendered_sprites(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """From back to front."""
    rendered = _rendered_objects(scene)
    return [each for each in planes.sprites_in(scene) if each in rendered]


def _rendered_objects(scene: bpy.types.Scene) -> set[bpy.types.Object]:
    found, layers = set(), [scene.view_layers[0].layer_collection]
    while layers:
        layer = layers.pop()
        if not layer.exclude and not layer.collection.hide_render:
            found |= {each for each in layer.collection.objects if not each.hide_render}
            layers += layer.children
    return found


def losses(scene: bpy.types.Scene) -> list[str]:
    """What Blender renders but the result format cannot carry, one sentence each."""
    found = []
    for each in sorted(_rendered_objects(scene), key=lambda each: each.name):
        if not state(each).is_sprite:
            if each.type not in UNSEEN_TYPES or each.instance_collection:
                found.append(f"{each.name} is not a sprite, and is left out.")
            continue
        edits = {
            "modifiers": len(each.modifiers) > 0,
            "edited material": materials.is_edited(each),
            "edited mesh": each.type == "MESH" and not _is_rectangle(each.data),
            "keyed visibility (key its opacity instead)": animation.Channel(each, "hide_render").is_keyed,
            "keyed depth": _varies(each, "location", 2),
            "keyed colour": each.type == "FONT" and any(_varies(each, "color", index) for index in range(3)),
            "keyed text settings": each.type == "FONT" and len(animation.fcurves(each.data)) > 0,
        }
        found += [f"Only Blender's own render shows the {edit} of {each.name}." for edit in edits if edits[edit]]
    if scene.camera and scene.camera.data.type != "ORTHO":
        found.append("Only Blender's own render shows the camera's perspective.")
    return found


def _to_sprite(sprite: bpy.types.Object, stage: Stage, curves: dict[str, Curve]) -> Sprite:
    kept = state(sprite)
    if sprite.type == "FONT":
        picture, layout = lettering.rasterise(sprite, animation.largest_scale(sprite, stage.frames))
        pictures = [textures.encode(picture)]
    else:
        layout, pictures = planes.layout_of(sprite), textures.unpack(materials.image_of(sprite))
    wide, tall = layout.texel
    gains = {"scale_x": wide, "scale_y": tall, "shear": tall / wide}
    invented, chosen = materials.image_of(sprite, materials.INVENTED), animation.picture(sprite)
    index = chosen.evaluate(stage.frames).round().clip(0, len(pictures) - 1).astype(int) if chosen else None
    doubtful = {stage.index(int(frame)) for frame in kept.doubtful_frames.split()}
    return Sprite(
        name=kept.label if re.sub(r"\.\d{3}$", "", sprite.name) == kept.label else sprite.name,
        textures=pictures,
        motion=Motion(
            layout.anchor, {name: stage.to_result(name, curves[name].scaled(gains.get(name, 1))) for name in CHANNELS}
        ),
        texture_index=index,
        invented=textures.unpack(invented)[0] if invented else None,
        is_background=kept.is_background,
        shot=kept.shot,
        confidence=kept.confidence,
        doubtful_frames=tuple(sorted(index for index in doubtful if 0 <= index < stage.frame_count)),
    )


def _keyed_curves(sprite: bpy.types.Object, stage: Stage) -> dict[str, Curve]:
    """The keys themselves where the format can hold them, and otherwise one a frame."""
    shear = animation.shear(sprite)
    curves = {"shear": shear.read() if shear else Curve(0)}
    for name in animation.BASE:
        own, extra = animation.base(sprite, name).read(), animation.added(sprite, name).read()
        curves[name] = own and extra and combine(own, extra, name in animation.MULTIPLIED)
    frames = stage.frames
    return {name: curves[name] or through(frames, animation.evaluate(sprite, name, frames).tolist()) for name in curves}


def _sample(
    scene: bpy.types.Scene, sprites: list[bpy.types.Object], stage: Stage, through_camera: bool
) -> dict[bpy.types.Object, dict[str, Curve]]:
    """Play the scene, for motion that comes from parents, constraints, drivers or the camera."""
    if not sprites:
        return {}
    playhead, placed, opacity = scene.frame_current, [], []
    for frame in stage.frames:
        scene.frame_set(int(frame // 1), subframe=frame % 1)
        graph = scene.view_layers[0].depsgraph
        view = _view(scene.camera.evaluated_get(graph), stage) if through_camera else np.eye(4)
        posed = [sprite.evaluated_get(graph) for sprite in sprites]
        placed.append([(view @ np.array(each.matrix_world))[:2] for each in posed])
        opacity.append([min(each.color[3], 1) * each[animation.FADE] for each in posed])
    scene.frame_set(playhead)
    found = {}
    for sprite, matrices, alpha in zip(sprites, np.swapaxes(placed, 0, 1), np.transpose(opacity), strict=True):
        flat = matrices[..., [0, 1, 3]]
        flat[..., 1] -= flat[..., 0] * animation.evaluate(sprite, "shear", stage.frames)[:, None]
        values = (*y_up.split(flat), alpha)
        found[sprite] = {name: through(stage.frames, row.tolist()) for name, row in zip(CHANNELS, values, strict=True)}
    return found


def _view(camera: bpy.types.Object, stage: Stage) -> np.ndarray:
    """(4, 4) from the world to where the untouched camera would see the same."""
    lens, span = camera.data, max(stage.width, stage.height) * PIXEL
    view = np.array(camera.matrix_world.normalized().inverted())
    view[:2] *= span / lens.ortho_scale
    view[:2, 3] -= np.array([lens.shift_x, lens.shift_y]) * span
    return view


def _camera_is_moved(scene: bpy.types.Scene) -> bool:
    camera = scene.camera
    if not camera:
        return False
    span = max(scene.render.resolution_x, scene.render.resolution_y) * PIXEL
    offsets = [*camera.location[:2], *camera.rotation_euler, camera.data.shift_x, camera.data.shift_y]
    is_animated = camera.animation_data or camera.data.animation_data or _is_rigged(camera)
    return bool(is_animated or any(offsets) or abs(camera.data.ortho_scale - span) > 1e-4)


def _is_rigged(each: bpy.types.Object) -> bool:
    data = each.animation_data
    tilts = [
        animation.Channel(each, path, axis) for path in ("rotation_euler", "delta_rotation_euler") for axis in (0, 1)
    ]
    is_tilted = each.rotation_mode != "XYZ" or any(tilt.value or _varies(each, tilt.path, tilt.index) for tilt in tilts)
    return bool(each.parent or each.constraints or is_tilted or (data and (data.drivers or data.nla_tracks)))


def _varies(each: bpy.types.Object, path: str, index: int | None) -> bool:
    """Pressing I keys all three axes, so a channel with keys may well stand still."""
    curve = animation.Channel(each, path, index).fcurve
    return bool(curve) and len({key.co.y for key in curve.keyframe_points}) > 1


def _is_rectangle(mesh: bpy.types.Mesh) -> bool:
    sides = [{round(vertex.co[axis], 4) for vertex in mesh.vertices} for axis in (0, 1)]
    return len(mesh.vertices) == 4 and all(len(side) == 2 for side in sides)
