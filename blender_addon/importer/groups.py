"""Groups: empties whose motion, opacity and effects pass to their children.

A child's parent inverse takes the group's anchor away, so its keys read as they would with no group, and joining a
group that is at rest changes none of them.
"""

import uuid
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ..model import affine
from ..model.errors import SpriteError
from . import animation
from .stored import discard, state

DISPLAY_SIZE = 0.2


def is_group(each: bpy.types.Object | None) -> bool:
    return bool(each and state(each).is_group)


def groups_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [each for each in scene.objects if state(each).is_group]


def with_id(scene: bpy.types.Scene, wanted: str) -> bpy.types.Object | None:
    return next((group for group in groups_in(scene) if state(group).id == wanted), None)


def ancestors(child: bpy.types.Object) -> list[bpy.types.Object]:
    """Its group, that group's group, and so on. Other parents in between are passed over."""
    found = []
    while child := child.parent:
        found += [child] if is_group(child) else []
    return found


def group_of(child: bpy.types.Object) -> bpy.types.Object | None:
    return next(iter(ancestors(child)), None)


def members(group: bpy.types.Object) -> list[bpy.types.Object]:
    """All the sprites below it, from back to front."""
    return sorted((each for each in group.children_recursive if state(each).is_sprite), key=lambda s: s.location.z)


def new_id() -> str:
    return uuid.uuid4().hex[:8]


def separate_ids(scene: bpy.types.Scene) -> None:
    """Blender's own Duplicate copies a group's id."""
    seen = {""}
    for group in groups_in(scene):
        if state(group).id in seen:
            state(group).id = new_id()
        seen.add(state(group).id)


def new_group(
    scene: bpy.types.Scene, name: str, children: Sequence[bpy.types.Object] = (), pivot: Sequence[float] = (0, 0)
) -> bpy.types.Object:
    """At rest, with its origin at `pivot` in the space of the children's keys. It takes their place in their group."""
    if len({each.parent for each in children}) > 1:
        raise SpriteError("These have different parents. Choose sprites that are all in one group, or in none.")
    group = bpy.data.objects.new(name, None)
    scene.collection.objects.link(group)
    kept = state(group)
    kept.is_group, kept.label, kept.id, kept.anchor = True, name, new_id(), pivot
    group.location.xy = pivot
    group.empty_display_size, group.show_in_front, group.cycles.use_motion_blur = DISPLAY_SIZE, True, False
    animation.add_fade(group)
    keep_flat(group)
    if children and children[0].parent:
        to_group = animation.parent_inverse(children[0])
        attach(group, children[0].parent, to_group)
    else:
        to_group = np.eye(2, 3)
    for child in children:
        own = affine.chain(affine.invert(to_group), animation.parent_inverse(child)) if child.parent else np.eye(2, 3)
        _attach_with_window(child, group, affine.chain(from_anchor(group), own))
    return group


def keep_flat(each: bpy.types.Object) -> None:
    each.lock_location[2] = each.lock_rotation[0] = each.lock_rotation[1] = each.lock_scale[2] = True


def from_anchor(group: bpy.types.Object) -> np.ndarray:
    """(2, 3) from its children's space to its own x and y."""
    return affine.shift(*np.negative(state(group).anchor))


def set_parent(child: bpy.types.Object, group: bpy.types.Object | None, keep_at: float | None = None) -> None:
    """Its keys stay as they are. With `keep_at`, a child that joins a group stays in place on that frame."""
    if group and child in (group, *ancestors(group)):
        raise SpriteError(f"{child.name} cannot go inside itself.")
    inverse = from_anchor(group) if group else np.eye(2, 3)
    if group and keep_at is not None:
        to_group = affine.invert(animation.world_matrices(group, [keep_at])[0])
        inverse = affine.chain(to_group, animation.parent_matrices(child, [keep_at])[0])
    _attach_with_window(child, group, inverse)


def attach(child: bpy.types.Object, parent: bpy.types.Object | None, inverse: np.ndarray) -> None:
    """With this (2, 3) parent inverse."""
    child.driver_remove(animation.INVERSE)
    matrix = np.eye(4)
    matrix[:2, [0, 1, 3]] = inverse
    child.parent = parent
    child.matrix_parent_inverse = Matrix(matrix.tolist())
    shear = animation.shear(parent) if is_group(parent) else None
    if shear:
        # An empty cannot shear, but what lies between it and its children can.
        state(child).unsheared_row = matrix[0]
        for column in (0, 1, 3):
            expression = f"{matrix[0, column]:.9f} - a * {matrix[1, column]:.9f}"
            animation.drive(child, animation.INVERSE, expression, [shear], 4 * column)


def follow_parent(child: bpy.types.Object) -> None:
    """Add or remove the drivers that pass a group's shear on, after Blender's own Parent or Clear Parent."""
    source = child.parent if is_group(child.parent) and animation.shear(child.parent) else None
    drivers = [each for each in getattr(child.animation_data, "drivers", []) if each.data_path == animation.INVERSE]
    if [each.driver.variables[0].targets[0].id for each in drivers[:1]] != ([source] if source else []):
        child.driver_remove(animation.INVERSE)
        attach(child, child.parent, animation.parent_inverse(child))


def remove(group: bpy.types.Object, keep_at: float | None = None) -> None:
    """Its children go to its own group, and lose its motion and effects."""
    for child in [each for each in group.children if not state(each).is_window]:
        set_parent(child, group_of(group), keep_at)
    delete(group)


def delete(each: bpy.types.Object) -> None:
    """An object, with the window and the data that only it used."""
    window, action = state(each).window, each.animation_data and each.animation_data.action
    trees = [getattr(modifier, "node_group", None) for modifier in each.modifiers]
    # The map comes first, since discarding the data may take it along.
    leftovers = [state(each).reveal_map, *trees, each.data, action]
    bpy.data.objects.remove(each)
    for block in leftovers:
        discard(block)
    if window:
        release(window)


def release(window: bpy.types.Object) -> None:
    """Delete a window, unless something still has it."""
    if not any(state(each).window == window for each in bpy.data.objects):
        delete(window)


def _attach_with_window(child: bpy.types.Object, group: bpy.types.Object | None, inverse: np.ndarray) -> None:
    window = state(child).window
    if window and window.parent == child.parent:
        attach(window, group, inverse)
    attach(child, group, inverse)
