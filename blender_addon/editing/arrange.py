"""Which sprites there are, which show, and in what order."""

from collections.abc import Sequence

import bpy

from ..importer import animation, planes
from ..importer.axes import Stage
from ..importer.scene import suit_backdrop, suit_content
from ..importer.stored import copy_state, state
from ..model.errors import SpriteError
from ..model.scene import Sprite


def find(scene: bpy.types.Scene, name: str = "") -> bpy.types.Object:
    """By its object's name or the core's; with no name, the active sprite."""
    sprites = planes.sprites_in(scene)
    named = [each for each in sprites if each.name == name] or [each for each in sprites if state(each).label == name]
    found = next(iter(named), None) if name else active(scene)
    if found is None:
        wanted = f"There is no sprite named {name}" if name else "No sprite is selected"
        raise SpriteError(f"{wanted}. Choose from {', '.join(each.name for each in sprites)}.")
    return found


def active(scene: bpy.types.Scene) -> bpy.types.Object | None:
    found = scene.view_layers[0].objects.active
    return found if found and state(found).is_sprite else None


def selected(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return [each for each in scene.view_layers[0].objects.selected if state(each).is_sprite]


def select(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    """Alone, so that the timeline shows its keys."""
    layer = scene.view_layers[0]
    layer.update()
    for each in layer.objects:
        each.select_set(each == sprite, view_layer=layer)
    if sprite.name in layer.objects:
        layer.objects.active = sprite


def hide(scene: bpy.types.Scene, sprite: bpy.types.Object, hidden: bool) -> None:
    sprite.hide_render = sprite.hide_viewport = hidden
    if state(sprite).is_background:
        suit_backdrop(scene)


def remove(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    others = planes.sprites_in(scene)
    place = others.index(sprite)
    del others[place]
    hide(scene, sprite, True)
    planes.remove(sprite)
    if others:
        select(scene, others[max(place - 1, 0)])
    suit_content(scene)


def reorder(scene: bpy.types.Scene, sprite: bpy.types.Object, to: str) -> None:
    """One step "FORWARD" or "BACKWARD", or to the "FRONT" or the "BACK", which is just over its background."""
    sprites = planes.sprites_in(scene)
    place = sprites.index(sprite)
    del sprites[place]
    back = max((k + 1 for k, each in enumerate(sprites[:place]) if state(each).is_background), default=0)
    sprites.insert(
        {"FORWARD": place + 1, "BACKWARD": max(place - 1, 0), "FRONT": len(sprites), "BACK": back}[to], sprite
    )
    planes.stack(sprites)


def duplicate(scene: bpy.types.Scene, sprite: bpy.types.Object) -> bpy.types.Object:
    """Just in front of it, with keys and a picture that can be changed apart."""
    copy = sprite.copy()
    copy.data = sprite.data.copy()
    copy.active_material = sprite.active_material and sprite.active_material.copy()
    animation.copy_keys(sprite, copy)
    animation.copy_keys(getattr(sprite.data, "shape_keys", None), getattr(copy.data, "shape_keys", None))
    _put_after(scene, sprite, copy)
    select(scene, copy)
    return copy


def change_kind(scene: bpy.types.Scene, sprite: bpy.types.Object, data: bpy.types.ID) -> bpy.types.Object:
    """An object cannot change between plane and text, so a new one takes over its place and its keys."""
    name, new = sprite.name, bpy.data.objects.new(sprite.name, data)
    planes.mark(new, name, False, 0)
    copy_state(sprite, new)
    planes.make_rigid(sprite)
    for channel in animation.BASE:
        for kind in (animation.base, animation.added):
            kind(new, channel).set_value(kind(sprite, channel).value)
    animation.copy_keys(sprite, new)
    new.parent, new.matrix_parent_inverse = sprite.parent, sprite.matrix_parent_inverse
    for constraint in sprite.constraints:
        new.constraints.copy(constraint)
    for child in sprite.children:
        inverse = child.matrix_parent_inverse.copy()
        child.parent = new
        child.matrix_parent_inverse = inverse
    new.hide_render, new.hide_viewport = sprite.hide_render, sprite.hide_viewport
    _put_after(scene, sprite, new)
    planes.remove(sprite)
    new.name = name
    select(scene, new)
    return new


def exchange(
    scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object], records: Sequence[Sprite], stage: Stage
) -> list[bpy.types.Object]:
    """New planes in place of these sprites, at the depth of the frontmost."""
    frontmost = max(sprites, key=lambda each: each.location.z)
    order = planes.sprites_in(scene)
    made = [planes.new_plane(record, stage, frontmost.users_collection[0], record.is_background) for record in records]
    place, is_hidden = order.index(frontmost), all(each.hide_render for each in sprites)
    planes.stack([each for each in (*order[:place], *made, *order[place:]) if each not in sprites])
    for each in sprites:
        planes.remove(each)
    for each, record in zip(made, records, strict=True):
        each.name = record.name
    select(scene, made[-1])
    for each in made:
        hide(scene, each, is_hidden)
    return made


def _put_after(scene: bpy.types.Scene, sprite: bpy.types.Object, new: bpy.types.Object) -> None:
    sprites = planes.sprites_in(scene)
    place = sprites.index(sprite) + 1
    for collection in sprite.users_collection:
        collection.objects.link(new)
    planes.stack([*sprites[:place], new, *sprites[place:]])
