"""The settings of the scene, its view layer, its camera and its compositor, against those of one that is just built."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy

from ...bridge.result import Result
from ...importer import planes, writeback
from ...importer.axes import Stage
from ...importer.scene import build_scene
from ...importer.stored import state
from ...model.source import SourceFacts
from . import objects, properties

SCENE_CARRIED = """
    frame_start frame_end render.fps* render.resolution_* timeline_markers camera collection objects
    cycles.samples cycles.pixel_filter_type render.use_motion_blur render.motion_blur_shutter
"""
SCENE_SEPARATE = """
    world render.film_transparent view_layers use_nodes node_tree compositing_node_group sequence_editor
    render.use_sequencer render.motion_blur_position render.motion_blur_shutter_curve
"""
SCENE_UNSEEN = """
    frame_current frame_float frame_subframe frame_preview_* frame_step use_preview_range lock_* show_* sync_mode
    playback_* allow_preroll time_jump_* audio_* use_audio* *gravity *simulation_* rigidbody_world active_clip
    annotation grease_pencil* cursor tool_settings unit_settings safe_areas transform_orientation_slots keying_sets*
    display eevee hydra cycles_curves sequencer_* *use_stamp_* view_settings.curve_mapping view_settings.white_balance_*
    view_settings.use_hdr_view display_settings.emulation

    render.filepath render.image_settings render.ffmpeg render.use_file_extension render.use_overwrite
    render.use_placeholder render.use_render_cache render.save_output render.metadata_input render.ppm_* render.stamp_*
    render.border_* render.use_crop_to_border render.views* render.stereo_views render.*bake* render.simplify_*
    render.use_simplify_* render.threads* render.use_lock_interface render.use_persistent_data render.*texture_cache
    render.preview_* render.*sequencer_* render.compositor_* render.hair_* render.line_* render.filter_size
    render.anisotropic_filter render.use_high_quality_normals render.use_single_layer

    cycles.device cycles.feature_set cycles.shading_system cycles.debug_* cycles.*preview_* cycles.*tile* cycles.bake_*
    cycles.*seed cycles.sampl* cycles.*scrambling_* cycles.adaptive_* cycles.use_layer_samples cycles.time_limit
    cycles.denois* cycles.*guiding* cycles.volume_* cycles.*dicing_* cycles.max_subdivisions cycles.*_cull_margin
    cycles.caustics_* cycles.blur_glossy cycles.*light* cycles.*fast_gi* cycles.ao_* cycles.max_bounces
    cycles.diffuse_bounces cycles.glossy_bounces cycles.transmission_bounces cycles.film_transparent_*
    cycles.texture_* cycles.rolling_shutter_duration
"""
"""They steer the interface, the file, the speed or the lighting, or are the details of a switch that is compared."""
SCENE_SKIPPED = properties.paths_like(SCENE_CARRIED + SCENE_SEPARATE + SCENE_UNSEEN)
LAYER_SKIPPED = properties.paths_like("""
    active_* objects layer_collection depsgraph cycles eevee freestyle_settings use_freestyle use_pass_* pass_* aovs
    lightgroups samples use_ao use_strand use_volumes use_grease_pencil
""")
CAMERA_SKIPPED = properties.paths_like("""
    ortho_scale shift_* clip_* show_* passepartout_alpha display_size composition_* background_images angle* lens*
    sensor_width sensor_height stereo panorama_type fisheye_* latitude_* longitude_* central_* custom_* cycles_custom
    dof.focus_* dof.aperture_*
""")
NODE_SKIPPED = properties.paths_like("""
    location* width* height label select hide show_* use_custom_color color parent bl_* warning_propagation inputs
    outputs internal_links panel_states layer
""")
OUTPUT_NODES = ("CompositorNodeComposite", "NodeGroupOutput")


@dataclass(frozen=True)
class _Usual:
    scene: properties.Settings
    layer: properties.Settings
    camera: properties.Settings
    compositor: Any
    shutter: Any


def edits(scene: bpy.types.Scene, background: bool) -> Iterator[str]:
    usual, render = _usual(writeback.header(scene, Stage.as_edited(scene)).source_facts), scene.render
    labels = properties.changed(scene, usual.scene, SCENE_SKIPPED)
    labels += properties.changed(scene.view_layers[0], usual.layer, LAYER_SKIPPED)
    separate = {
        "compositor nodes": _compositor(scene) != usual.compositor,
        "other view layers": any(layer.use for layer in scene.view_layers[1:]),
        "strips": render.use_sequencer and scene.sequence_editor,
        "world": background and not render.film_transparent and scene.world,
        "opaque film": background and not render.film_transparent and not _has_backdrop(scene),
        "shutter position or curve": render.use_motion_blur and _shutter(scene) != usual.shutter,
        "camera's motion blur": render.use_motion_blur and _moves(scene.camera),
        "changes of camera": any(marker.camera for marker in scene.timeline_markers),
    }
    labels += [label for label, is_edited in separate.items() if is_edited]
    yield from (f"the {label} of the scene" for label in labels)
    for layer in writeback.rendered_layers(scene):
        if layer.holdout or layer.indirect_only:
            yield f"the {'holdout' if layer.holdout else 'indirect only'} setting of {layer.name}"
    if scene.camera and scene.camera.type != "CAMERA":
        yield f"the view from {scene.camera.name}"
    elif scene.camera:
        labels = properties.changed(scene.camera.data, usual.camera, CAMERA_SKIPPED)
        yield from (f"the {'perspective' if label == 'type' else label} of the camera" for label in labels)


@cache
def _usual(facts: SourceFacts) -> _Usual:
    scene = build_scene(Result(16, 16, 24, 1, [], source_facts=facts), "Usual")
    made = [scene, scene.camera, scene.camera.data, getattr(scene, "compositing_node_group", None)]
    try:
        return _Usual(
            properties.read(scene, SCENE_SKIPPED),
            properties.read(scene.view_layers[0], LAYER_SKIPPED),
            properties.read(scene.camera.data, CAMERA_SKIPPED),
            _compositor(scene),
            _shutter(scene),
        )
    finally:
        bpy.data.scenes.remove(scene)
        bpy.data.batch_remove(list(filter(None, made[1:])))


def _has_backdrop(scene: bpy.types.Scene) -> bool:
    rendered = objects.ever_rendered(scene)
    return any(state(each).is_background and each in rendered for each in planes.sprites_in(scene))


def _shutter(scene: bpy.types.Scene) -> Any:
    points = scene.render.motion_blur_shutter_curve.curves[0].points
    return scene.render.motion_blur_position, [properties.plain(point.location) for point in points]


def _moves(each: bpy.types.Object | None) -> bool:
    return bool(each and (each.constraints or properties.animated(each) or _moves(each.parent)))


def _compositor(scene: bpy.types.Scene) -> Any:
    """All that reaches the output. A viewer on the side, or a node's place, changes nothing."""
    is_group = hasattr(scene, "compositing_node_group")
    tree = scene.compositing_node_group if is_group else scene.use_nodes and scene.node_tree
    if not tree or properties.animated(tree):
        return None
    return [_upstream(node) for node in tree.nodes if node.bl_idname in OUTPUT_NODES]


def _upstream(node: bpy.types.Node) -> Any:
    inputs = []
    for socket in node.inputs:
        links = [link for link in socket.links if link.is_valid and not link.is_muted]
        sources = [(link.from_socket.identifier, _upstream(link.from_node)) for link in links]
        inputs.append(sources or properties.plain(getattr(socket, "default_value", None)))
    return node.bl_idname, properties.read(node, NODE_SKIPPED), inputs
