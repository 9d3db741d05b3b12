"""Another frame size for a sprite scene, such as 9:16 from 16:9."""

import bpy
import numpy as np

from ..importer import planes
from ..importer.axes import PIXEL
from ..importer.scene import set_frame_size, suit_content
from ..importer.stored import state
from ..sequencer import showing
from . import poses, whole

MARGIN = 0.05
"""The share of the frame that is left clear on each side of the sprites."""


def reframe(scene: bpy.types.Scene, width: int, height: int) -> None:
    """Backgrounds cover the new frame. The rest keep their layout, as large as fits, and their ways in and out.

    It is worked out from the frame as built, so that going back to that size undoes it.
    """
    kept, sprites = state(scene), planes.sprites_in(scene)
    built, wanted = np.array(kept.size) * PIXEL / 2, np.array([width, height]) * PIXEL / 2
    contain, cover = sorted((wanted / built).tolist())
    old_zoom, old_shift = kept.layout[0], np.array(kept.layout[1:])
    front = [each for each in sprites if not state(each).is_background and not each.hide_render]
    at_rest = [poses.extents(each, poses.stay(scene, each)) for each in front]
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

    off_frame = [whole.escapes(scene, each) for each in sprites]
    old_size = scene.render.resolution_x, scene.render.resolution_y
    set_frame_size(scene, width, height)
    showing.follow_size(scene, old_size)
    for sprite, escapes in zip(sprites, off_frame, strict=True):
        is_background = state(sprite).is_background
        gain = cover / kept.backdrop_scale if is_background else zoom / old_zoom
        with whole.still_as_solved(sprite):
            whole.adjust(sprite, (0, 0) if is_background else (shift - old_shift * gain).tolist(), gain, gain, 0)
            whole.keep_off_frame(scene, sprite, escapes)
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
