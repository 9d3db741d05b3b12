"""Objects that are not sprites, and sprites that are more than a picture on a plane."""

from collections.abc import Iterator
from functools import cache

import bpy
import numpy as np

from ...importer import animation, lettering, materials, shading, writeback
from ...importer.stored import state
from . import properties

UNSEEN_TYPES = {"CAMERA", "EMPTY", "LIGHT", "LIGHT_PROBE", "SPEAKER", "ARMATURE", "LATTICE"}
CARRIED = """
    location rotation_* scale delta_* dimensions matrix_* parent* use_parent_* constraints color data active_*
    material_slots cycles.use_motion_blur cycles.motion_steps
"""
UNSEEN = """
    hide_select hide_viewport hide_probe_* hide_surface_pick lock_* show_* display* empty_* use_empty_* image_user
    animation_visualization motion_path track_axis up_axis use_camera_lock_parent use_mesh_mirror_* selection_sets
    use_shape_key_edit_mode vertex_groups add_rest_position_attribute use_simulation_cache collision field lineart
    pass_index lightgroup light_linking use_grease_pencil_lights shadow_terminator_* visible_diffuse visible_glossy
    visible_raycast visible_shadow visible_transmission visible_volume_scatter cycles.is_caustics_* cycles.shadow_*
    cycles.ao_distance use_instance_* instance_faces_scale
"""
"""A sprite is not lit, and casts no light."""
SKIPPED = properties.paths_like(f"{CARRIED} {UNSEEN} modifiers")
UV_TOLERANCE = 1e-4


def ever_rendered(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """On this frame or on another."""
    linked = {each for layer in writeback.rendered_layers(scene) for each in layer.collection.objects}
    shown = (each for each in linked if not each.hide_render or ("hide_render", 0) in properties.animated(each))
    return sorted(shown, key=lambda each: each.name)


def edits(rendered: list[bpy.types.Object]) -> Iterator[str]:
    for each in rendered:
        if state(each).is_sprite:
            yield from (f"the {edit} of {each.name}" for edit in _sprite_edits(each))
        elif each.type not in UNSEEN_TYPES or each.instance_type != "NONE":
            yield f"the object {each.name}"


def _sprite_edits(sprite: bpy.types.Object) -> Iterator[str]:
    labels = properties.changed(sprite, _usual(), SKIPPED)
    yield from ("keyed visibility" if label == "disable in renders" else label for label in labels)
    if any(each.show_render and each.name != lettering.BLUR_MODIFIER for each in sprite.modifiers):
        yield "modifiers"
    if materials.is_edited(sprite):
        yield "edited material"
    if {each.path for each in animation.timing(sprite)} & {path for path, _ in properties.driven(sprite)}:
        yield "driven choice of picture"
    if sprite.type == "FONT":
        if any(("color", index) in properties.animated(sprite) for index in range(3)):
            yield "keyed colour"
        if properties.animated(sprite.data):
            yield "keyed text settings"
    elif sprite.type != "MESH" or not _is_whole_plane(sprite):
        yield "edited mesh or UVs"
    elif _is_deformed(sprite.data.shape_keys):
        yield "shape keys"


@cache
def _usual() -> properties.Settings:
    mesh = bpy.data.meshes.new("Usual")
    plain = bpy.data.objects.new("Usual", mesh)
    try:
        return properties.read(plain, SKIPPED)
    finally:
        bpy.data.batch_remove([plain, mesh])


def _is_whole_plane(sprite: bpy.types.Object) -> bool:
    """One flat rectangle, over which all of the texture lies upright and evenly."""
    mesh = sprite.data
    if (len(mesh.vertices), len(mesh.polygons), len(mesh.loops), len(mesh.uv_layers)) != (4, 1, 4, 1):
        return False
    points = np.array([mesh.vertices[corner.vertex_index].co for corner in mesh.loops])
    uvs = np.array([corner.uv for corner in mesh.uv_layers[0].data])
    steps, uv_steps = (np.abs(each - np.roll(each, 1, 0)) > UV_TOLERANCE for each in (points, uvs))
    is_upright = (steps[:, :2] == uv_steps).all() and (steps.sum(1) == 1).all() and not steps[:, 2].any()
    margins = np.r_[-uvs.min(0), uvs.max(0) - 1]
    # Beyond one of a flexible sprite's pictures lies the next, which only a material with effects keeps out.
    widest = (
        UV_TOLERANCE if animation.picture(sprite) and shading.STAMP not in (sprite.active_material or {}) else np.inf
    )
    return bool(is_upright and margins.min() > -UV_TOLERANCE and margins.max() < widest)


def _is_deformed(shapes: bpy.types.Key | None) -> bool:
    """By anything but the shear that the add-on gave it, moved by plain keys."""
    if not shapes:
        return False
    if shapes.key_blocks.keys()[1:] != [animation.SHEAR] or not shapes.use_relative:
        return True
    shear = shapes.key_blocks[1]
    rest, leaning = (np.array([point.co for point in block.data]) for block in shapes.key_blocks)
    is_shear = np.allclose(leaning, rest - rest[:, 1:2] * (1, 0, 0), atol=1e-4)
    return bool(not is_shear or shear.mute or shear.vertex_group or properties.driven(shapes))
