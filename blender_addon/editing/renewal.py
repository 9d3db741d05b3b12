"""Keys that are fresh from the core, given to a sprite along with what had been done to it as a whole."""

from dataclasses import replace

import bpy

from ..bridge.result import Result
from ..importer import animation, effects, groups, materials, planes, videos
from ..importer.axes import Stage
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model.errors import SpriteError
from ..model.scene import Sprite
from . import arrange, offstage, poses, refitting, timing, whole


def take_motion(scene: bpy.types.Scene, sprite: bpy.types.Object, record: Sprite) -> None:
    """Its effects and its pictures stay as they are."""
    escapes, kept = offstage.escapes(scene, sprite), state(sprite)
    planes.set_motion(sprite, record, Stage.as_built(scene))
    channels = [*(animation.base(sprite, name) for name in animation.BASE), animation.shear(sprite)]
    with whole.still_as_solved(sprite):
        timing.move_keys([each.fcurve for each in channels if each and each.fcurve], kept.time_scale, kept.time_shift)
        if whole.is_adjusted(sprite):
            _adjust_again(sprite, None)
            offstage.keep(scene, sprite, escapes)


def take_all(scene: bpy.types.Scene, sprite: bpy.types.Object, result: Result, record: Sprite) -> bpy.types.Object:
    """The content, the motion and the effects of one of the result's sprites. It stays in the group that it is in.

    An effect that the user has added, changed or removed stays so.
    """
    known = {state(each).label for each in groups.ancestors(sprite)}
    if stranger := next((each for each in result.ancestors(record) if each.name not in known), None):
        raise SpriteError(f"{sprite.name} now moves with {stranger.name}, a group that it is not in. Decompose again.")
    edited, held, before = effects.edited(sprite), effects.read(sprite), refitting.note(scene, sprite)
    if sprite.type != "MESH":
        sprite = arrange.change_kind(scene, sprite, bpy.data.meshes.new(sprite.name))
    kept = state(sprite)
    record = replace(record, parent=None)
    planes.show_record(sprite, record, Stage.as_built(scene), materials.extends(sprite))
    if whole.is_adjusted(sprite):
        added = {animation.added(sprite, name).path for name in animation.BASE}
        fresh = [curve for curve in animation.all_fcurves(sprite) if curve.data_path not in added]
        with whole.still_as_solved(sprite):
            timing.move_keys(fresh, kept.time_scale, kept.time_shift)
            timing.shift_doubts(sprite, kept.time_scale, kept.time_shift)
            escapes = offstage.escapes(scene, sprite, state(scene).size[:])
            _adjust_again(sprite, poses.stay(scene, sprite)[0])
            offstage.keep(scene, sprite, escapes)
    solved = effects.read(sprite)
    with effects.still_as_solved(sprite):
        effects.write(sprite, held)
        refitting.follow_masks(sprite, before)
        held = effects.read(sprite)
        effects.write(sprite, solved)
    effects.write(sprite, replace(solved, **{name: getattr(held, name) for name in edited}))
    suit_content(scene)
    return sprite


def take_backgrounds(scene: bpy.types.Scene, result: Result) -> list[str]:
    """A background video holds all that the last solve missed of a sprite, so it is renewed along with the sprite.

    Returns what there is to tell.
    """
    notes, records = [], {each.name: each for each in result.sprites if each.is_background}
    for sprite in (each for each in planes.sprites_in(scene) if state(each).is_background and videos.movie_of(each)):
        record = records.get(state(sprite).label)
        if not record or mismatch(scene, result, record):
            notes.append(f"{sprite.name} stays as it was, since the boxes now give other sprites. Decompose again.")
        elif not planes.is_as_solved(sprite) or materials.is_edited(sprite):
            notes.append(f"{sprite.name} stays as it was, since it was edited. Solve it again too if it shows traces.")
        else:
            take_all(scene, sprite, result, record)
    return notes


def mismatch(scene: bpy.types.Scene, result: Result, background: Sprite) -> list[str]:
    """The elements that would go missing, or show twice, if the scene took this background of the result."""
    if not state(scene).lifted:  # a file of the first release
        return []
    before, now = (
        set(state(scene).lifted.splitlines()),
        {each.name for each in result.sprites if not each.is_background},
    )
    return sorted(now ^ before if background.video else now - before)


def _adjust_again(sprite: bpy.types.Object, rest: float | None) -> None:
    kept = state(sprite)
    move, spread, size, turn = kept.offset[:], kept.spread, kept.size, kept.turn
    for name in ("offset", "spread", "size", "turn"):
        kept.property_unset(name)
    for name in ("x", "y"):  # these have been spread already
        animation.added(sprite, name).scale(1 / spread)
    whole.adjust(sprite, move, spread, size, turn, rest)
