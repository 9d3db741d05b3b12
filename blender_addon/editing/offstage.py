"""What starts or ends out of sight, beyond the frame or behind the edge of a window, still does after an edit."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ..importer import animation, effects, groups
from ..importer.axes import PIXEL
from ..importer.stored import state
from ..model import affine
from . import poses

TOUCHING = -2 * PIXEL
"""A sprite that pokes no further into sight than this counts as out of it."""


@dataclass(frozen=True)
class Escape:
    """Out of sight at one end of the scene."""

    is_exit: bool
    rest: float
    """The frame on which its way in ends, or its way out begins."""
    barrier: int | None
    """None for the frame. Otherwise whose window hides it: 0 is its own, 1 its group's, and so on."""
    side: int
    axis: int
    clearance: float


def clearances(scene: bpy.types.Scene, owner: bpy.types.Object, frame: float, barrier: int | None = None) -> np.ndarray:
    """(2, 2) how far it lies beyond the left and bottom edges, and the right and top. Negative if it does not."""
    lookup, half = _barrier(scene, owner, frame, barrier)
    matrix = affine.chain(lookup, animation.world_matrices(owner, [frame])[0])
    low, high = poses.bounds(affine.apply(matrix, poses.outline(owner)))
    return np.array([-high, low]) - half


def escapes(scene: bpy.types.Scene, owner: bpy.types.Object, frame_size: Sequence[int] | None = None) -> list[Escape]:
    """With a `frame_size`, they are those from a frame of that size."""
    if state(owner).is_background:
        return []
    found, lineage = [], [owner, *groups.ancestors(owner)]
    barriers = [None, *(place for place, each in enumerate(lineage) if effects.window_of(each))]
    for is_exit, rest in zip((False, True), poses.stay(scene, owner), strict=True):
        frame = scene.frame_end if is_exit else scene.frame_start
        for barrier in barriers:
            gaps = clearances(scene, owner, frame, barrier)
            if frame_size and barrier is None:
                gaps += poses.half_frame(scene) - np.multiply(frame_size, PIXEL / 2)
            side, axis = divmod(int(gaps.argmax()), 2)
            is_shut = _barrier(scene, owner, frame, barrier)[1].min() < PIXEL
            if gaps[side, axis] > TOUCHING and not is_shut:
                found.append(Escape(is_exit, rest, barrier, side, axis, float(gaps[side, axis])))
    return found


def keep(scene: bpy.types.Scene, owner: bpy.types.Object, before: list[Escape]) -> None:
    """Lengthen or shorten the way in and out, so that it clears each edge by as much as it did.

    If it is carried there by a group, that group's way is lengthened as far as it must be, and never shortened.
    """
    lineage = [owner, *groups.ancestors(owner)]
    for escape in before:
        frame = scene.frame_end if escape.is_exit else scene.frame_start
        gap = clearances(scene, owner, frame, escape.barrier)[escape.side, escape.axis]
        outward = _barrier(scene, owner, frame, escape.barrier)[0][escape.axis, :2] * (1 if escape.side else -1)
        for mover in lineage[: None if escape.barrier is None else escape.barrier + 1]:
            is_own = mover == owner
            rest = escape.rest if is_own else poses.stay(scene, mover)[escape.is_exit]
            lacking = escape.clearance - gap if is_own else max(min(escape.clearance, PIXEL) - gap, 0)
            away, home = animation.matrices(mover, [frame, rest])[..., 2]
            travels = outward @ animation.parent_matrices(mover, [frame])[0, :, :2] * (away - home)
            if (travel := float(travels.max())) >= PIXEL:
                if abs(lacking) >= 0.01 * PIXEL and travel + lacking >= PIXEL:
                    _stretch_way(mover, "xy"[travels.argmax()], rest, escape.is_exit, 1 + lacking / travel)
                break


def _barrier(
    scene: bpy.types.Scene, owner: bpy.types.Object, frame: float, barrier: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """(2, 3) from the world to the axes of the frame or of a window, and half its size."""
    if barrier is None:
        return np.eye(2, 3), poses.half_frame(scene)
    holder = [owner, *groups.ancestors(owner)][barrier]
    lookup, half = poses.window_at(holder, [frame])
    return affine.chain(lookup, affine.invert(animation.parent_matrices(holder, [frame])))[0], half[0]


def _stretch_way(mover: bpy.types.Object, name: str, rest: float, is_exit: bool, gain: float) -> None:
    for channel in (animation.base(mover, name), animation.added(mover, name)):
        centre = channel.evaluate([rest])[0]
        for key in channel.fcurve.keyframe_points if channel.fcurve else []:
            for point in (key.co, key.handle_left, key.handle_right):
                if point.x > rest if is_exit else point.x < rest:
                    point.y = centre + (point.y - centre) * gain
        channel.scale(1)
