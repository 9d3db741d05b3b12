"""Retiming: an entrance, an exit, a sprite, a group or the whole scene. Effects, touch-ups and videos go along."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import bpy
import numpy as np

from ..importer import animation, touch_ups
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import showing
from . import arrange, poses, whole
from .keys import NEAR


def length(scene: bpy.types.Scene, owner: bpy.types.Object | None, part: str) -> float:
    """In frames: of "ALL_SPRITES", or between the first key and the last of the "SPRITE", "ENTRANCE" or "EXIT"."""
    if owner is None or part == "ALL_SPRITES":
        return scene.frame_end - scene.frame_start + 1
    return float(np.ptp(_part(scene, owner, part)[1]))


def speed_for(scene: bpy.types.Scene, owner: bpy.types.Object | None, part: str, frames: float) -> float:
    """The speed at which that part takes this many frames."""
    present = length(scene, owner, part)
    if owner and not present:
        raise SpriteError(f"{owner.name} changes on one frame only, so there is no duration to set.")
    return present / frames


def retime(scene: bpy.types.Scene, owner: bpy.types.Object, delay: float, speed: float, part: str) -> None:
    """All the keys of the "SPRITE", or only its "ENTRANCE" or "EXIT". The first of them is the pivot.

    A group's are its own and those of all that is in it.
    """
    (chosen, moved), stretch = _part(scene, owner, part), 1 / speed
    shift = moved[0] * (1 - stretch) + delay
    for each in poses.family(owner):
        later = [frame * stretch + shift if chosen(frame) else frame for frame in poses.key_frames(each)]
        if (np.diff(later) <= 0).any():
            raise SpriteError(
                f"That takes the {part.lower()} of {each.name} past its other keys. Retime the whole sprite."
            )
    for each in poses.family(owner):
        if part == "SPRITE":
            shift_keys(each, stretch, shift)
        else:
            _retime_end(each, stretch, shift, chosen, moved[-1 if part == "ENTRANCE" else 0])
    suit_content(scene)


def retime_all(scene: bpy.types.Scene, delay: float, speed: float) -> None:
    """The scene's length, its markers, its camera, its strip and the sound of its renders follow."""
    stretch = 1 / speed
    shift = scene.frame_start * (1 - stretch) + delay
    for owner in arrange.owners_in(scene):
        shift_keys(owner, stretch, shift)
    others = [each for each in scene.objects if not arrange.is_owner(each) and not state(each).is_window]
    curves = [curve for each in others for block in (each, each.data) for curve in animation.fcurves(block)]
    move_keys(filter(None, {*curves, animation.shutter(scene).fcurve}), stretch, shift)
    for marker in scene.timeline_markers:
        marker.frame = round(marker.frame * stretch + shift) if marker.frame > scene.frame_start else marker.frame
    _record(scene, stretch, shift)
    end = scene.frame_end
    scene.frame_end = max(scene.frame_start, round((end + 1) * stretch + shift) - 1)
    showing.follow_length(scene, scene.frame_end - end)
    suit_content(scene)


def shift_keys(owner: bpy.types.Object, stretch: float, shift: float) -> None:
    with whole.still_as_solved(owner):
        move_keys(animation.all_fcurves(owner), stretch, shift)
    _record(owner, stretch, shift)
    shift_doubts(owner, stretch, shift)


def _record(retimed: bpy.types.ID, stretch: float, shift: float) -> None:
    kept = state(retimed)
    kept.time_scale, kept.time_shift = kept.time_scale * stretch, kept.time_shift * stretch + shift


def shift_doubts(sprite: bpy.types.Object, stretch: float, shift: float) -> None:
    kept = state(sprite)
    kept.doubtful_frames = " ".join(str(round(int(frame) * stretch + shift)) for frame in kept.doubtful_frames.split())


def move_keys(
    curves: Iterable[Any], stretch: float, shift: float, chosen: Callable[[float], bool] = lambda frame: True
) -> None:
    for curve in curves:
        for key in [key for key in curve.keyframe_points if chosen(key.co.x)]:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x = point.x * stretch + shift
        curve.update()


def _part(scene: bpy.types.Scene, owner: bpy.types.Object, part: str) -> tuple[Callable[[float], bool], list[float]]:
    """What tells a frame of that part, and the frames of its keys."""
    family = poses.family(owner)
    arrival, departure = poses.settled(scene, family)
    chosen: Callable[[float], bool] = {
        "SPRITE": lambda frame: True,
        "ENTRANCE": lambda frame: frame <= arrival + NEAR,
        "EXIT": lambda frame: frame >= departure - 2 * NEAR,  # pictures and touch-ups are keyed a hair early
    }[part]
    frames = {frame for each in family for frame in poses.key_frames(each)}
    if part != "SPRITE":
        frames |= {frame for each in family for frame in poses.touch_up_changes(scene, each)}
    elif len(frames) < 2:
        curves = [curve for each in family for curve in animation.all_fcurves(each)]
        frames = {round(key.co.x) for curve in curves for key in curve.keyframe_points}
    moved = sorted(filter(chosen, frames))
    if not moved or {"ENTRANCE": arrival <= scene.frame_start, "EXIT": departure >= scene.frame_end}.get(part):
        raise SpriteError(
            f"{owner.name} has no {'keys' if part == 'SPRITE' else part.lower()}. Use Animate to add some."
        )
    return chosen, moved


def _retime_end(
    owner: bpy.types.Object, stretch: float, shift: float, chosen: Callable[[float], bool], inner: float
) -> None:
    """`inner` is the frame on which this end meets the stay. What it now overlaps of the stay's pictures gives way."""
    reached = inner * stretch + shift
    if not chosen(reached):
        touch_ups.drop(owner, *sorted((inner, reached)))
    # A video plays on through its layer's entrance and exit.
    playing = animation.custom(owner, animation.VIDEO_FRAME).path
    curves = [curve for curve in animation.all_fcurves(owner) if curve.data_path != playing]
    low, high = (-math.inf, reached) if chosen(-math.inf) else (reached, math.inf)
    for curve in curves:
        overrun = [k for k, key in enumerate(curve.keyframe_points) if not chosen(key.co.x) and low <= key.co.x <= high]
        for index in reversed(overrun):
            curve.keyframe_points.remove(curve.keyframe_points[index])
    move_keys(curves, stretch, shift, chosen)
