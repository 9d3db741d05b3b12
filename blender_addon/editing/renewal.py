"""Keys that are fresh from the core, given to a sprite along with what had been done to it as a whole."""

from dataclasses import replace

import bpy

from ..bridge.result import Result
from ..importer import animation, groups, materials, planes
from ..importer.axes import Stage
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model.errors import SpriteError
from ..model.scene import Sprite
from . import arrange, offstage, poses, timing, whole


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
    """The content, the motion and the effects of one of the result's sprites. It stays in the group that it is in."""
    known = {state(each).label for each in groups.ancestors(sprite)}
    if stranger := next((each for each in result.ancestors(record) if each.name not in known), None):
        raise SpriteError(f"{sprite.name} now moves with {stranger.name}, a group that it is not in. Decompose again.")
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
    suit_content(scene)
    return sprite


def _adjust_again(sprite: bpy.types.Object, rest: float | None) -> None:
    kept = state(sprite)
    move, spread, size, turn = kept.offset[:], kept.spread, kept.size, kept.turn
    for name in ("offset", "spread", "size", "turn"):
        kept.property_unset(name)
    for name in ("x", "y"):  # these have been spread already
        animation.added(sprite, name).scale(1 / spread)
    whole.adjust(sprite, move, spread, size, turn, rest)
