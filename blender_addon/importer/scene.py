"""A result as a new scene that renders what the core renders."""

import json
from itertools import pairwise

import bpy

from ..bridge.result import Result
from ..model.curves import Curve
from ..model.errors import SpriteError
from ..model.source import SourceFacts
from . import animation, effects, groups, lettering, materials, planes, sampling, textures, wiring
from .axes import FIRST_FRAME, PIXEL, Stage
from .looks import Look
from .stored import VERSION, state

CAMERA_HEIGHT = 20
MOST_LAYERS = 256
WIDE_SPACES = {9: "Rec.2020", 11: "Display P3", 12: "Display P3"}
"""Blender's names for colour primaries, by their numbers in ITU-T H.273."""


def build_scene(result: Result, name: str, stretch: float = 1.0) -> bpy.types.Scene:
    """`stretch` is the scene's frames to one of the result's. A Scene strip plays frame for frame, so the scene
    has to run at the rate of the edit."""
    check_colour_spaces()
    scene = bpy.data.scenes.new(name)
    kept = state(scene)
    kept.version, kept.size, kept.frame_count = VERSION, (result.width, result.height), result.frame_count
    kept.stretch, kept.first_frame, kept.source_fps = stretch, result.first_frame, result.fps
    thinned = [record.name for record in result.sprites if len(record.textures) > textures.MOST_TILES]
    notes = [f"{name} has over {textures.MOST_TILES} pictures, so Blender skips some evenly." for name in thinned]
    kept.source, kept.notes = result.source or "", "\n".join([*result.notes, *notes])
    kept.source_facts, kept.job = json.dumps(result.source_facts.to_json()), result.job
    kept.lifted = "\n".join(record.name for record in result.sprites if not record.is_background)
    kept.time_scale = 1 / result.sound_speed
    kept.time_shift = result.sound_delay * result.fps * stretch + FIRST_FRAME * (1 - kept.time_scale)
    stage = Stage.as_built(scene)
    scene.frame_start, scene.frame_end = FIRST_FRAME, FIRST_FRAME + stage.length - 1
    scene.render.fps = max(1, round(result.fps * stretch))
    scene.render.fps_base = scene.render.fps / (result.fps * stretch)
    scene.sync_mode = "FRAME_DROP"
    _add_camera(scene)
    set_frame_size(scene, result.width, result.height)
    _render_exactly(scene)
    _decode_in_compositor(scene, colour_space(result.source_facts))
    animation.shutter(scene).write(stage.to_blender("shutter", result.shutter))
    _add_groups(scene, result, stage)
    shots = _add_shots(scene, [round(stage.frame(index)) for index in result.shot_starts])
    sprites = [
        planes.new_plane(record, stage, shots.get(record.shot, scene.collection), place == 0 and record.is_background)
        for place, record in enumerate(result.sprites)
    ]
    planes.stack(sprites)
    suit_backdrop(scene)
    suit_content(scene)
    return scene


def check_colour_spaces() -> None:
    spaces = bpy.types.ColorManagedInputColorspaceSettings.bl_rna.properties["name"].enum_items
    if not {textures.UNCHANGED, "sRGB"} <= set(spaces.keys()):
        raise SpriteError("Sprite scenes need Blender's own colour spaces. Start Blender without the OCIO variable.")


def colour_space(facts: SourceFacts) -> str:
    """The one that the sprites' values are encoded in."""
    return WIDE_SPACES.get(facts.primaries, "sRGB") if facts.pixels == "wide" else "sRGB"


def is_sprite_scene(scene: bpy.types.Scene | None) -> bool:
    return bool(scene and state(scene).version)


def set_frame_size(scene: bpy.types.Scene, width: int, height: int) -> None:
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = width, height, 100
    if scene.camera:
        scene.camera.data.ortho_scale = max(width, height) * PIXEL


def suit_backdrop(scene: bpy.types.Scene) -> None:
    """Over an opaque background the film is opaque too, so that the source strip never shows round its edges."""
    backdrop = _backdrop(scene)
    scene.render.film_transparent = not backdrop or bool(textures.pixels(backdrop)[..., 3].min() < 1)
    state(scene).backdrop = repr(backdrop and backdrop.name)


def follow_backdrop(scene: bpy.types.Scene) -> None:
    """As `suit_backdrop`, if the background has come, gone or changed. Until then the user's own choice stands."""
    backdrop, kept = _backdrop(scene), state(scene)
    if not kept.backdrop:  # a file of the first release
        kept.backdrop = repr(backdrop and backdrop.name)
    elif kept.backdrop != repr(backdrop and backdrop.name):
        suit_backdrop(scene)


def _backdrop(scene: bpy.types.Scene) -> bpy.types.Image | None:
    """The picture of the rearmost sprite, if that is a background of which no mask or group hides any."""
    first = next((sprite for sprite in planes.sprites_in(scene) if not sprite.hide_render), None)
    if not first or not state(first).is_background:
        return None
    look, frames = Look.of(first), Stage.as_edited(scene).frames
    fades = any(animation.evaluate(group, "opacity", frames).min() < 1 for group in look.groups)
    return None if look.windows or look.revealed or fades else materials.image_of(first)


def suit_content(scene: bpy.types.Scene) -> None:
    """Follow an edit with all that depends on the sprites: materials, room for blur, and the count of samples."""
    stage = Stage.as_edited(scene)
    for text in (sprite for sprite in planes.sprites_in(scene) if sprite.type == "FONT"):
        lettering.soften(text, sampling.resting_scale(text, stage) or animation.largest_scale(text, stage.frames))
    wiring.rewire(scene)
    sampling.suit(scene)
    follow_backdrop(scene)


def _add_groups(scene: bpy.types.Scene, result: Result, stage: Stage) -> None:
    for record in sorted(result.groups, key=lambda record: len(result.ancestors(record))):
        anchor = stage.to_units(record.motion.anchor)
        group = groups.new_group(scene, record.name, pivot=anchor.tolist())
        state(group).id = record.id
        groups.set_parent(group, groups.with_id(scene, record.parent or ""))
        curves = {name: stage.to_blender(name, curve) for name, curve in record.motion.curves.items()}
        for name in animation.BASE:
            animation.base(group, name).write(curves[name])
        if curves["shear"] != Curve():
            animation.custom(group, animation.SHEAR).write(curves["shear"])
        to_local = planes.Layout((stage.width, stage.height), record.motion.anchor).to_local
        effects.write(group, stage.effects_to_blender(record.effects, to_local))


def _add_camera(scene: bpy.types.Scene) -> None:
    lens = bpy.data.cameras.new("Sprite Camera")
    lens.type, lens.passepartout_alpha, lens.clip_end = "ORTHO", 0.9, 2 * CAMERA_HEIGHT
    scene.camera = bpy.data.objects.new(lens.name, lens)
    scene.camera.location.z = CAMERA_HEIGHT
    scene.camera.hide_select = True
    scene.collection.objects.link(scene.camera)


def _add_shots(scene: bpy.types.Scene, starts: list[int]) -> dict[int, bpy.types.Collection]:
    shots = {}
    for shot, start in enumerate(starts if len(starts) > 1 else []):
        shots[shot] = bpy.data.collections.new(f"Shot {shot + 1}")
        scene.collection.children.link(shots[shot])
        scene.timeline_markers.new(f"Shot {shot + 1}", frame=start)
    return shots


def _render_exactly(scene: bpy.types.Scene) -> None:
    render, cycles = scene.render, scene.cycles
    render.engine, render.dither_intensity = "CYCLES", 0
    render.image_settings.color_mode = "RGBA"
    render.use_sequencer = False
    scene.view_settings.view_transform = "Standard"
    cycles.samples = cycles.preview_samples = 1
    cycles.filter_width = 0.01
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    # Below the minimum, Cycles ends faint paths at random, which shows as noise.
    cycles.transparent_max_bounces = cycles.min_transparent_bounces = MOST_LAYERS


def _decode_in_compositor(scene: bpy.types.Scene, space: str) -> None:
    """Design tools blend sRGB-encoded values, so the planes do too, and only the finished frame is made linear."""
    scene.render.compositor_device = "CPU"
    has_node_group = hasattr(scene, "compositing_node_group")
    if has_node_group:
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Sprites to Linear", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    else:
        scene.use_nodes = True
        tree = scene.node_tree
        tree.nodes.clear()
    kinds = ("RLayers", "PremulKey", "ConvertColorSpace", "PremulKey")
    chain = layers, straighten, decode, _ = [tree.nodes.new(f"CompositorNode{kind}") for kind in kinds]
    chain.append(tree.nodes.new("NodeGroupOutput" if has_node_group else "CompositorNodeComposite"))
    layers.scene = scene
    decode.from_color_space, decode.to_color_space = space, textures.UNCHANGED
    if has_node_group:
        straighten.inputs["Type"].default_value = "To Straight"
    else:
        straighten.mapping = "PREMUL_TO_STRAIGHT"
    for before, after in pairwise(chain):
        tree.links.new(before.outputs[0], after.inputs[0])
        after.location.x = before.location.x + 300
