"""A result as a new scene that renders what the core renders."""

from contextlib import suppress
from itertools import pairwise

import bpy
import numpy as np

from ..bridge.result import Result
from ..model.errors import SpriteError
from . import animation, lettering, materials, planes, textures
from .axes import FIRST_FRAME, PIXEL, Stage
from .stored import VERSION, state

CAMERA_HEIGHT = 20
MOST_LAYERS = 256
SMOOTH_SAMPLES = 4
ALIASING_SIZE = 0.5
ALIASING_TEXEL = 0.45
"""Pixels to a texel below which a resting picture aliases. A half is exact, and a measured half may be a bit less."""
FAINT = 0.05
"""A sprite whose scale times its opacity is below this is not in view."""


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
    stage = Stage.as_built(scene)
    scene.frame_start, scene.frame_end = FIRST_FRAME, FIRST_FRAME + stage.length - 1
    scene.render.fps = max(1, round(result.fps * stretch))
    scene.render.fps_base = scene.render.fps / (result.fps * stretch)
    scene.sync_mode = "FRAME_DROP"
    _add_camera(scene)
    set_frame_size(scene, result.width, result.height)
    _render_exactly(scene)
    _decode_in_compositor(scene)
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


def is_sprite_scene(scene: bpy.types.Scene | None) -> bool:
    return bool(scene and state(scene).version)


def set_frame_size(scene: bpy.types.Scene, width: int, height: int) -> None:
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = width, height, 100
    if scene.camera:
        scene.camera.data.ortho_scale = max(width, height) * PIXEL


def suit_backdrop(scene: bpy.types.Scene) -> None:
    """Over an opaque background the film is opaque too, so that the source strip never shows round its edges."""
    shown = [sprite for sprite in planes.sprites_in(scene) if not sprite.hide_render]
    backdrop = materials.image_of(shown[0]) if shown and state(shown[0]).is_background else None
    scene.render.film_transparent = not backdrop or bool(textures.pixels(backdrop)[..., 3].min() < 1)


def suit_content(scene: bpy.types.Scene) -> None:
    """Follow an edit with the settings that depend on the sprites, unless the user has set their own."""
    sprites, stage = planes.sprites_in(scene), Stage.as_edited(scene)
    for text in (sprite for sprite in sprites if sprite.type == "FONT"):
        lettering.soften(text, _resting_scale(text, stage) or animation.largest_scale(text, stage.frames))
    # One sample at each pixel's centre is exact. Only a picture that has been shrunk a long way needs more.
    if scene.cycles.samples in (1, SMOOTH_SAMPLES):
        would_alias = any(sprite.type == "MESH" and _would_alias(sprite, stage) for sprite in sprites)
        scene.cycles.samples = SMOOTH_SAMPLES if would_alias else 1
        scene.cycles.pixel_filter_type = "BOX" if would_alias else "BLACKMAN_HARRIS"


def _would_alias(sprite: bpy.types.Object, stage: Stage) -> bool:
    if state(sprite).size < ALIASING_SIZE:
        return True
    with suppress(SpriteError):  # a sprite that has lost its picture must not stop an edit of another
        return 0 < _resting_scale(sprite, stage) * max(map(abs, planes.layout_of(sprite).texel)) < ALIASING_TEXEL
    return False


def _resting_scale(sprite: bpy.types.Object, stage: Stage) -> float:
    """The usual scale of the frames on which it is in view and keeps its size; 0 if there are none."""
    names, frames = ("x", "y", "scale_x", "scale_y", "opacity"), stage.frames
    x, y, wide, tall, opacity = (np.abs(animation.evaluate(sprite, name, frames)) for name in names)
    scale = np.maximum(wide, tall)
    in_view = (scale * opacity > FAINT) & (x <= stage.width * PIXEL / 2) & (y <= stage.height * PIXEL / 2)
    held = scale[1:][in_view[1:] & np.isclose(scale[1:], scale[:-1])]
    return float(np.median(held)) if len(held) else 0.0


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


def _decode_in_compositor(scene: bpy.types.Scene) -> None:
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
    decode.from_color_space, decode.to_color_space = "sRGB", textures.UNCHANGED
    if has_node_group:
        straighten.inputs["Type"].default_value = "To Straight"
    else:
        straighten.mapping = "PREMUL_TO_STRAIGHT"
    for before, after in pairwise(chain):
        tree.links.new(before.outputs[0], after.inputs[0])
        after.location.x = before.location.x + 300
