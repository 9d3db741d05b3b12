"""The planes, as edited, back in the result format: what the core renders, exports and publishes."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import bpy

from ..bridge.result import Result
from ..model.curves import Curve
from ..model.effects import Effects
from ..model.errors import SpriteError
from ..model.motion import CHANNELS, Motion
from ..model.scene import Group, Sprite
from ..model.source import SourceFacts
from . import animation, effects, groups, lettering, mask_nodes, materials, planes, textures, touch_ups, tracing, videos
from .axes import FIRST_FRAME, Stage
from .planes import Layout
from .stored import state

CAMERA_ID = "camera"


def to_result(scene: bpy.types.Scene, sprites: list[bpy.types.Object], stage: Stage, as_filmed: bool = True) -> Result:
    """These sprites of the scene, and their groups. If `as_filmed`, a camera that was moved is a group round all."""
    if not sprites:
        raise SpriteError("No sprite is visible. Show at least one.")
    groups.separate_ids(scene)
    used = {group for sprite in sprites for group in groups.ancestors(sprite)}
    parents = [group for group in groups.groups_in(scene) if group in used]
    traces = tracing.trace(scene, [*sprites, *parents], stage)
    records = [_to_sprite(each, stage, traces[each]) for each in sprites]
    names = [record.name for record in records]
    records = [
        replace(record, name=each.name) if names.count(record.name) > 1 else record
        for record, each in zip(records, sprites, strict=True)
    ]
    result = replace(header(scene, stage), sprites=records, groups=[_to_group(g, stage, traces[g]) for g in parents])
    view = tracing.trace_camera(scene, stage) if as_filmed else None
    return _seen_through(result, view, stage) if view else result


def header(scene: bpy.types.Scene, stage: Stage) -> Result:
    """All but the sprites and groups."""
    kept = state(scene)
    markers = {stage.index(marker.frame) for marker in scene.timeline_markers if marker.name.startswith("Shot ")}
    delay = stage.start * (kept.time_scale - 1) + kept.time_shift
    return Result(
        stage.width,
        stage.height,
        # Blender holds rates as single floats, which blurs 30000/1001.
        float(Fraction(scene.render.fps / scene.render.fps_base / stage.stretch).limit_denominator(1001)),
        stage.frame_count,
        [],
        first_frame=max(0, kept.first_frame + round((stage.start - FIRST_FRAME) / stage.stretch)),
        shot_starts=(0, *sorted(index for index in markers if 0 < index < stage.frame_count)),
        shutter=stage.to_result("shutter", animation.shutter(scene).read_or_sample(stage.frames)),
        source_facts=SourceFacts.from_json(json.loads(kept.source_facts or "{}")),
        job=kept.job,
        sound_speed=round(1 / kept.time_scale, 5),
        sound_delay=round(delay * scene.render.fps_base / scene.render.fps, 5),
    )


def rendered_sprites(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """From back to front."""
    rendered = {each for layer in rendered_layers(scene) for each in layer.collection.objects if not each.hide_render}
    return [each for each in planes.sprites_in(scene) if each in rendered]


def rendered_layers(scene: bpy.types.Scene) -> Iterator[bpy.types.LayerCollection]:
    layers = [scene.view_layers[0].layer_collection]
    while layers:
        layer = layers.pop()
        if not layer.exclude and not layer.collection.hide_render:
            yield layer
            layers += layer.children


def _to_sprite(sprite: bpy.types.Object, stage: Stage, trace: tracing.Trace) -> Sprite:
    kept = state(sprite)
    if sprite.type == "FONT":
        picture, layout = lettering.rasterise(sprite, animation.largest_scale(sprite, stage.frames))
        pictures = [textures.encode(picture)]
    else:
        layout, pictures = planes.layout_of(sprite), textures.unpack(materials.image_of(sprite))
    invented, chosen = materials.image_of(sprite, materials.INVENTED), animation.picture(sprite)
    index = chosen.evaluate(stage.frames).round().clip(0, len(pictures) - 1).astype(int) if chosen else None
    doubtful = {stage.index(int(frame)) for frame in kept.doubtful_frames.split()}
    return Sprite(
        name=_name(sprite),
        textures=pictures,
        motion=_motion(trace.motion, layout, stage),
        texture_index=index,
        invented=textures.unpack(invented)[0] if invented else None,
        is_background=kept.is_background,
        shot=kept.shot,
        confidence=kept.confidence,
        doubtful_frames=tuple(sorted(index for index in doubtful if 0 <= index < stage.frame_count)),
        id=kept.id,
        parent=_parent(sprite),
        effects=_effects(sprite, trace, layout, stage),
        video=videos.read(sprite, stage),
        touch_ups=touch_ups.read(sprite, stage),
    )


def _to_group(group: bpy.types.Object, stage: Stage, trace: tracing.Trace) -> Group:
    x, y = stage.to_pixels(state(group).anchor).round(4).tolist()
    layout = Layout((stage.width, stage.height), (x, y))
    motion = _motion(trace.motion, layout, stage)
    return Group(_name(group), state(group).id, motion, _effects(group, trace, layout, stage), _parent(group))


def _seen_through(result: Result, view: dict[str, Curve], stage: Stage) -> Result:
    centre = Layout((stage.width, stage.height), (stage.width / 2, stage.height / 2))
    inner = [replace(each, parent=each.parent or CAMERA_ID) for each in result.groups]
    return replace(
        result,
        sprites=[replace(each, parent=each.parent or CAMERA_ID) for each in result.sprites],
        groups=[*inner, Group("Camera", CAMERA_ID, _motion(view, centre, stage))],
    )


def _name(owner: bpy.types.Object) -> str:
    """Without the number that Blender adds to a name that is taken."""
    return str(state(owner).label if re.sub(r"\.\d{3}$", "", owner.name) == state(owner).label else owner.name)


def _parent(owner: bpy.types.Object) -> str | None:
    group = groups.group_of(owner)
    return state(group).id if group else None


def _motion(curves: dict[str, Curve], layout: Layout, stage: Stage) -> Motion:
    wide, tall = layout.texel
    gains = {"scale_x": wide, "scale_y": tall, "shear": tall / wide}
    return Motion(
        layout.anchor, {name: stage.to_result(name, curves[name].scaled(gains.get(name, 1))) for name in CHANNELS}
    )


def _effects(owner: bpy.types.Object, trace: tracing.Trace, layout: Layout, stage: Stage) -> Effects:
    found = effects.read(owner, trace.effects)
    if found.reveal and owner.type == "FONT":  # its picture has a margin round the letters
        left, top, right, bottom = mask_nodes.reveal_box(owner)
        found = replace(found, reveal=replace(found.reveal, box=(left, top, right, bottom)))
    return stage.effects_to_result(found, layout.to_texture)
