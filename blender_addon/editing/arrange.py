"""Which sprites there are, which show, and in what order."""

from collections.abc import Sequence

import bpy

from ..importer import animation, effects, groups, planes
from ..importer.axes import Stage
from ..importer.scene import suit_backdrop, suit_content
from ..importer.stored import copy_state, state
from ..model.errors import SpriteError
from ..model.scene import Sprite
from . import poses


def find(scene: bpy.types.Scene, name: str = "") -> bpy.types.Object:
    """A sprite or a group, by its object's name or the core's; with no name, the active one."""
    sprites = [*planes.sprites_in(scene), *groups.groups_in(scene)]
    named = [each for each in sprites if each.name == name] or [each for each in sprites if state(each).label == name]
    found = next(iter(named), None) if name else active(scene)
    if found is None:
        wanted = f"There is no sprite named {name}" if name else "No sprite is selected"
        raise SpriteError(f"{wanted}. Choose from {', '.join(each.name for each in sprites)}.")
    return found


def need_sprite(owner: bpy.types.Object) -> None:
    if groups.is_group(owner):
        raise SpriteError(f"{owner.name} is a group. Choose one of its sprites.")


def owners_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Its groups, from the outermost in, and then its sprites."""
    return [*sorted(groups.groups_in(scene), key=lambda each: len(groups.ancestors(each))), *planes.sprites_in(scene)]


def sprites_of(owner: bpy.types.Object) -> list[bpy.types.Object]:
    """A sprite itself, or all those in a group; from back to front."""
    return groups.members(owner) if groups.is_group(owner) else [owner]


def outermost(owners: Sequence[bpy.types.Object]) -> list[bpy.types.Object]:
    """Each once, and without those that are in another of them."""
    return [each for each in dict.fromkeys(owners) if not set(groups.ancestors(each)) & set(owners)]


def active(scene: bpy.types.Scene) -> bpy.types.Object | None:
    """A window stands for its owner."""
    found = scene.view_layers[0].objects.active
    if found and state(found).is_window:
        return next((each for each in owners_in(scene) if effects.window_of(each) == found), None)
    return found if found and is_owner(found) else None


def is_owner(each: bpy.types.Object) -> bool:
    return state(each).is_sprite or groups.is_group(each)


def selected(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    return list(filter(is_owner, scene.view_layers[0].objects.selected))


def select(scene: bpy.types.Scene, chosen: bpy.types.Object) -> None:
    """With only its window, so that the timeline shows the keys of both."""
    layer, window = scene.view_layers[0], effects.window_of(chosen)
    layer.update()
    for each in layer.objects:
        each.select_set(each in (chosen, window), view_layer=layer)
    if chosen.name in layer.objects:
        layer.objects.active = chosen


def is_hidden(owner: bpy.types.Object) -> bool:
    return all(each.hide_render for each in sprites_of(owner))


def hide(scene: bpy.types.Scene, owner: bpy.types.Object, hidden: bool) -> None:
    for sprite in sprites_of(owner):
        sprite.hide_render = sprite.hide_viewport = hidden
        if state(sprite).is_background:
            suit_backdrop(scene)


def remove(scene: bpy.types.Scene, owner: bpy.types.Object) -> None:
    """A group goes with all that is in it, and with its last sprite."""
    order, doomed = planes.sprites_in(scene), sprites_of(owner)
    others, place = [each for each in order if each not in doomed], min(map(order.index, doomed), default=0)
    emptied = [each for each in (*poses.family(owner)[::-1], *groups.ancestors(owner)) if groups.is_group(each)]
    hide(scene, owner, True)
    for sprite in doomed:
        planes.remove(sprite)
    for group in emptied:
        if not poses.children(group):
            groups.remove(group)
    if others:
        select(scene, others[max(place - 1, 0)])
    suit_content(scene)


def reorder(scene: bpy.types.Scene, owner: bpy.types.Object, to: str) -> None:
    """One step "FORWARD" or "BACKWARD", or to the "FRONT" or the "BACK", which is just over its background."""
    order, moved = planes.sprites_in(scene), sprites_of(owner)
    others = [each for each in order if each not in moved]
    places = [order.index(each) - count for count, each in enumerate(moved)] or [0]
    back = max((k + 1 for k, each in enumerate(others[: places[0]]) if state(each).is_background), default=0)
    place = {"FORWARD": places[-1] + 1, "BACKWARD": max(places[0] - 1, 0), "FRONT": len(others), "BACK": back}[to]
    planes.stack([*others[:place], *moved, *others[place:]])
    suit_content(scene)


def duplicate(scene: bpy.types.Scene, owner: bpy.types.Object) -> bpy.types.Object:
    """Just in front of it, with keys, effects and pictures that can be changed apart."""
    order, originals = planes.sprites_in(scene), sprites_of(owner)
    copies = {each: (_copy_group if groups.is_group(each) else planes.duplicate)(each) for each in poses.family(owner)}
    for each, copy in copies.items():
        for part in filter(None, (copy, effects.window_of(copy)) if each != owner else ()):
            groups.attach(part, copies[each.parent], animation.parent_inverse(each))
    place = max(map(order.index, originals), default=0) + 1
    planes.stack([*order[:place], *(copies[each] for each in originals), *order[place:]])
    suit_content(scene)
    select(scene, copies[owner])
    return copies[owner]


def _copy_group(group: bpy.types.Object) -> bpy.types.Object:
    copy = group.copy()
    state(copy).id = groups.new_id()
    group.users_collection[0].objects.link(copy)
    animation.copy_keys(group, copy)
    effects.copy_window(copy)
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
    groups.attach(new, sprite.parent, animation.parent_inverse(sprite))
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
    place, hidden = order.index(frontmost), all(each.hide_render for each in sprites)
    planes.stack([each for each in (*order[:place], *made, *order[place:]) if each not in sprites])
    for each in sprites:
        planes.remove(each)
    for each, record in zip(made, records, strict=True):
        each.name, state(each).effect_prints = record.name, ""  # the effects came from Blender, not from a solve
    select(scene, made[-1])
    for each in made:
        hide(scene, each, hidden)
    suit_content(scene)
    return made


def _put_after(scene: bpy.types.Scene, sprite: bpy.types.Object, new: bpy.types.Object) -> None:
    sprites = planes.sprites_in(scene)
    place = sprites.index(sprite) + 1
    for collection in sprite.users_collection:
        collection.objects.link(new)
    planes.stack([*sprites[:place], new, *sprites[place:]])
