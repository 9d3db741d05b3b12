"""Another frame size for a sprite scene, such as 9:16 from 16:9."""

import bpy
import numpy as np

from ..importer import groups, planes
from ..importer.axes import PIXEL
from ..importer.scene import set_frame_size, suit_content
from ..importer.stored import state
from ..sequencer import showing
from . import arrange, offstage, poses, whole

MARGIN = 0.05
"""The share of the frame that is left clear on each side of the sprites."""


def reframe(scene: bpy.types.Scene, width: int, height: int) -> None:
    """Backgrounds cover the new frame. The rest keep their layout, as large as fits, and their ways in and out.

    It is worked out from the frame as built, so that going back to that size undoes it.
    """
    kept, sprites, owners = state(scene), planes.sprites_in(scene), arrange.owners_in(scene)
    built, wanted = np.array(kept.size) * PIXEL / 2, np.array([width, height]) * PIXEL / 2
    contain, cover = sorted((wanted / built).tolist())
    old_zoom, old_shift = kept.layout[0], np.array(kept.layout[1:])
    front = [each for each in sprites if not state(each).is_background and not each.hide_render]
    at_rest = [poses.extents(each, poses.at_rest(scene, each)) for each in front]
    points = (
        ((np.reshape(at_rest, (-1, 2)) - old_shift) / old_zoom).clip(-built, built)
        if front
        else np.array([-built, built])
    )
    low, high = points.min(0), points.max(0)
    zoom = float(np.clip((2 * wanted * (1 - 2 * MARGIN) / np.maximum(high - low, PIXEL)).min(), contain, cover))
    # Centre the sprites only as far as the old frame overhangs the new.
    overhang = np.maximum(built * zoom - wanted, 0)
    shift = np.clip(-(low + high) / 2 * zoom, -overhang, overhang)

    off_frame = {each: offstage.escapes(scene, each) for each in owners}
    rests = {each: poses.at_rest(scene, each)[0] for each in owners}
    old_size = scene.render.resolution_x, scene.render.resolution_y
    set_frame_size(scene, width, height)
    showing.follow_size(scene, old_size)
    gain = zoom / old_zoom
    for_front, for_back = (gain, shift - old_shift * gain), (cover / kept.backdrop_scale, np.zeros(2))

    def change_of(owner: bpy.types.Object | None) -> tuple[float, np.ndarray]:
        """The scale and then the shift that it gets in the world. A group that has a background covers the frame."""
        if owner is None:
            return 1, np.zeros(2)
        return for_back if any(state(each).is_background for each in poses.family(owner)) else for_front

    for owner in owners:  # groups come before what is in them, which needs only what they have not done
        (size, move), (done, moved) = change_of(owner), change_of(groups.group_of(owner))
        if size != done or (move != moved).any():
            with whole.still_as_solved(owner):
                whole.adjust_in_world(owner, rests[owner], move - moved * size / done, size / done)
    for owner in owners:
        with whole.still_as_solved(owner):
            offstage.keep(scene, owner, off_frame[owner])
    kept.layout, kept.backdrop_scale = (zoom, *shift), cover
    suit_content(scene)


def size_for(scene: bpy.types.Scene, aspect: float | None) -> tuple[int, int]:
    """With the video's shorter side, and an even longer one as H.264 needs. With None, the video's own size."""
    width, height = state(scene).size
    if aspect is None:
        return width, height
    short = min(width, height)
    return (
        (2 * round(short * aspect / 2), short)
        if aspect > 1
        else (short, short if aspect == 1 else 2 * round(short / aspect / 2))
    )
