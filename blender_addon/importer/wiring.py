"""Keeps materials, planes and switches in step with the sprites' effects, groups and content."""

from collections.abc import Collection
from contextlib import suppress

import bpy

from ..model.errors import SpriteError
from . import animation, effects, groups, lettering, materials, planes, room, shading, textures, touch_ups, videos
from .axes import Stage
from .looks import Look
from .stored import discard, state

MOTION_STEPS = 3
"""Cycles then follows a sprite through nine poses while the shutter is open."""
_once_owned: set[int] = set()
"""The session ids of windows that have had an owner. A copy that the user makes of a window never has."""


def rewire(scene: bpy.types.Scene, moved: Collection[bpy.types.Object] | None = None) -> None:
    """Build again whatever is out of date. With `moved`, only those sprites' keys are taken to have changed."""
    _clear_deleted(scene)
    groups.separate_ids(scene)
    windows = set()
    for each in list(scene.objects):
        kept = state(each)
        if kept.window in windows:
            effects.copy_window(each)
        if kept.window:
            windows.add(kept.window)
            _once_owned.add(kept.window.session_uid)
        if kept.is_sprite or kept.is_group or kept.is_window:
            groups.follow_parent(each)
    stage = Stage.as_edited(scene)
    for sprite in planes.sprites_in(scene):
        _lend_motion_blur(scene, sprite)
        if sprite.active_material and sprite.mode == "OBJECT" and not sprite.library:
            with suppress(SpriteError):  # a sprite that has lost its picture must not stop an edit of another
                _dress(sprite, stage, moved is None or sprite in moved)


def _dress(sprite: bpy.types.Object, stage: Stage, has_moved: bool) -> None:
    if not videos.movie_of(sprite):
        animation.remove_custom(sprite, animation.VIDEO_FRAME)
    if not touch_ups.images_of(sprite):
        animation.remove_custom(sprite, animation.TOUCH_UP)
    look, old = Look.of(sprite), sprite.active_material
    is_stale = old.get(shading.STAMP, "") != look.stamp() and not materials.is_rewired(old)
    if is_stale:
        _check_pictures(look)
        if sprite.data.users > 1:
            sprite.data = sprite.data.copy()
        marking = getattr(materials.highlight(sprite), "default_value", 0)
        material = shading.new_material(look)
        sprite.active_material = material
        if marking:
            materials.highlight(sprite).default_value = marking
    if is_stale or (has_moved and (not look.is_plain or lettering.BLUR_MODIFIER in sprite.modifiers)):
        (room.fit_stand_in if sprite.type == "FONT" else room.fit_plane)(look, stage, is_stale)
    if is_stale:
        discard(old)
        sprite.active_material.name = sprite.name


def _check_pictures(look: Look) -> None:
    """Raise now if one cannot be read, and not when a material is half built."""
    if look.sprite.type == "MESH":
        planes.layout_of(look.sprite)
        for image in [materials.image_of(look.sprite), *look.touch_ups] if look.blurred else []:
            textures.unpack(image)


def _lend_motion_blur(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    """Cycles reads only the sprite's own switch, so that stands for its groups' too."""
    if not scene.render.use_motion_blur:
        return
    kept, cycles = state(sprite), sprite.cycles
    is_lent = any(group.cycles.use_motion_blur for group in groups.ancestors(sprite))
    if is_lent != cycles.use_motion_blur and (is_lent or kept.borrows_motion_blur):
        cycles.use_motion_blur = kept.borrows_motion_blur = is_lent
    if cycles.use_motion_blur and cycles.motion_steps < MOTION_STEPS:
        cycles.motion_steps = MOTION_STEPS


def _clear_deleted(scene: bpy.types.Scene) -> None:
    """Blender's own Delete leaves an object in the file while a material points to it, and leaves its window."""
    placed = {each for other in bpy.data.scenes for each in other.objects}

    def is_deleted(each: bpy.types.Object) -> bool:
        is_ours = state(each).is_sprite or state(each).is_group or state(each).is_window
        is_held = each.users and not each.use_fake_user and not each.library
        return bool(is_ours and is_held and each not in placed and not each.users_collection)

    while deleted := next(filter(is_deleted, bpy.data.objects), None):
        (groups.remove if groups.is_group(deleted) else groups.delete)(deleted)
    owned = {state(each).window for each in bpy.data.objects if each.users}
    for window in [each for each in scene.objects if state(each).is_window and each not in owned]:
        if window.session_uid in _once_owned:
            groups.delete(window)
