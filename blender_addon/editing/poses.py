"""Where a sprite or a group is over time: its outline, what its window lets through, and when it rests."""

from collections.abc import Sequence
from itertools import pairwise

import bpy
import numpy as np

from ..bridge import y_up
from ..importer import animation, effects, groups, lettering, materials, planes, textures, videos
from ..importer.axes import PIXEL
from ..importer.stored import state
from ..model import affine
from . import letters

INK = 0.1
"""The alpha from which a texel counts as part of the sprite's shape."""
STILL = 0.1 * PIXEL, 0.004
"""How far a resting sprite's outline and its opacity may waver."""
SHORTEST_REST = 2
"""Frames. The turning point of an overshoot is not a rest."""
DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


def ink_box(picture: np.ndarray) -> np.ndarray:
    """(2, 2) the top-left and bottom-right of what shows in an RGBA picture; all of it, if nothing does."""
    ink = picture[..., 3] >= INK * picture[..., 3].max()
    columns, rows = np.flatnonzero(ink.any(0)), np.flatnonzero(ink.any(1))
    return np.array([(columns[0], rows[0]), (columns[-1] + 1, rows[-1] + 1)], float)


def outline(sprite: bpy.types.Object) -> np.ndarray:
    """(n, 2) its outermost points, in its own x and y."""
    if groups.is_group(sprite):
        points = np.concatenate([np.zeros((0, 2)), *map(_in_group, children(sprite))])
    elif sprite.type == "FONT":
        points = lettering.triangles(sprite).reshape(-1, 2)
    else:
        layout = planes.layout_of(sprite)
        if animation.picture(sprite) or videos.path_of(sprite):
            return layout.to_local(affine.corners((0, 0, *layout.size)))
        alpha = textures.pixels(materials.image_of(sprite))[..., 3]
        ink = alpha >= INK * alpha.max()
        rows = np.flatnonzero(ink.any(1))
        ends = np.r_[ink[rows].argmax(1), ink.shape[1] - ink[rows, ::-1].argmax(1)]
        points = layout.to_local(np.c_[ends, np.tile(rows, 2) + 0.5])
    return points[(points @ DIRECTIONS.T).argmax(0)] if len(points) else np.zeros((1, 2))


def children(group: bpy.types.Object) -> list[bpy.types.Object]:
    """The sprites and groups that are directly in it."""
    return [each for each in group.children if state(each).is_sprite or groups.is_group(each)]


def family(owner: bpy.types.Object) -> list[bpy.types.Object]:
    """A sprite alone; or a group and all that is in it."""
    below = children(owner) if groups.is_group(owner) else []
    return [owner, *(each for child in below for each in family(child))]


def _in_group(child: bpy.types.Object) -> np.ndarray:
    """Its outline at rest, in its group's own x and y."""
    return affine.apply(animation.parent_inverse(child), placed(child, stay(child.users_scene[0], child)[:1])[0])


def placed(owner: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, points, 2) its outline on each frame, in the space of its keys and its window."""
    return affine.apply(animation.matrices(owner, frames), outline(owner))


def bounds(points: np.ndarray) -> np.ndarray:
    """(..., 2, 2) the least and the greatest x and y of (..., n, 2) points."""
    return np.stack([points.min(-2), points.max(-2)], -2)


def extents(owner: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, 2, 2) the bounds of what it covers of the world on each frame."""
    return bounds(affine.apply(animation.world_matrices(owner, frames), outline(owner)))


def half_frame(scene: bpy.types.Scene) -> np.ndarray:
    return np.array([scene.render.resolution_x, scene.render.resolution_y]) * PIXEL / 2


def window_at(owner: bpy.types.Object, frames: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2, 3) from the space of its keys to its window's own axes, and (n, 2) half the window's size."""
    channels = effects.channels(owner)
    x, y, turn, *size = (
        channels[f"window {name}"].evaluate(frames) for name in ("x", "y", "rotation", "width", "height")
    )
    return affine.invert(y_up.compose(x, y, turn, 1, 1)), np.transpose(size).clip(0) / 2


def key_frames(owner: bpy.types.Object) -> list[float]:
    """Of its motion and its effects, and not those that choose a picture or a video's frame."""
    content = {channel.path for channel in animation.timing(owner)}
    curves = [curve for curve in animation.all_fcurves(owner) if curve.data_path not in content]
    return sorted({key.co.x for curve in curves for key in curve.keyframe_points})


def stay(scene: bpy.types.Scene, owner: bpy.types.Object) -> tuple[float, float]:
    """The frames on which its entrance ends and its exit begins: from its first rest in view to its last.

    It rests while nothing of its own changes, though its group may move. One that never rests stays for as long as it
    is fully in view.
    """
    start, end, lineage = scene.frame_start, scene.frame_end, [owner, *groups.ancestors(owner)]
    touched = _touched_up(scene, owner)
    changes = {*(frame for each in lineage for frame in key_frames(each)), *touch_up_changes(scene, owner)}
    keys = [start, *sorted(float(frame) for frame in changes if start < frame < end), end]
    frames = np.array([np.linspace(*pair, 5) for pair in pairwise(keys)])
    # A span ends just before a sudden change. But an effect's cut from one frame to the next is no part of a rest.
    whole, frames[:, -1] = frames.copy(), frames[:, -1] - 0.02
    cuts = np.where(np.ptp(whole, axis=1, keepdims=True) < SHORTEST_REST, whole, frames).ravel().tolist()
    times, shape = frames.ravel().tolist(), outline(owner)
    showing = _showing(scene, lineage, shape, times).reshape(frames.shape)

    def is_steady(values: np.ndarray, limit: float) -> np.ndarray:
        return np.ptp(values.reshape(*frames.shape, -1), axis=1).max(1) < limit

    resting = is_steady(affine.apply(animation.matrices(owner, times), shape), STILL[0])
    resting &= is_steady(animation.evaluate(owner, "opacity", times), STILL[1]) & (showing[:, 0] > 0.05 * showing.max())
    is_done = ~touched[(frames[:, 2] - start).astype(int).clip(0, len(touched) - 1)]
    for name, channel in effects.channels(owner).items():
        is_done &= name.startswith("colour") or is_steady(channel.evaluate(cuts), STILL[0])
    # An effect or touch-ups that never end leave it to the motion alone.
    for spans in (resting & is_done, resting):
        if rests := [(keys[a], keys[b]) for a, b in letters.runs(spans) if keys[b] - keys[a] >= SHORTEST_REST]:
            return rests[0][0], rests[-1][1]
    in_view = frames[showing >= 0.98 * showing.max()].round()
    return float(in_view.min()), float(in_view.max())


def settled(scene: bpy.types.Scene, owners: Sequence[bpy.types.Object]) -> tuple[float, float]:
    """The frames between which all of these stay; or the first one's own, if there are none."""
    stays = np.array([stay(scene, each) for each in owners])
    first, last = float(stays[:, 0].max()), float(stays[:, 1].min())
    return (first, last) if first <= last else (float(stays[0, 0]), float(stays[0, 1]))


def at_rest(scene: bpy.types.Scene, owner: bpy.types.Object) -> tuple[float, float]:
    """Its stay, less the time that the groups it is in take to come and go."""
    return settled(scene, [owner, *groups.ancestors(owner)])


def _showing(
    scene: bpy.types.Scene, lineage: list[bpy.types.Object], shape: np.ndarray, frames: Sequence[float]
) -> np.ndarray:
    """(n,) roughly how much is to be seen: its area in the frame and within its masks, times its opacity."""
    points = affine.apply(animation.world_matrices(lineage[0], frames), shape)
    seen = animation.world_opacity(lineage[0], frames) * _area(points.clip(-half_frame(scene), half_frame(scene)))
    for each in lineage:
        if effects.window_of(each):
            lookup, half = window_at(each, frames)
            within = affine.apply(affine.chain(lookup, affine.invert(animation.parent_matrices(each, frames))), points)
            seen *= _area(within.clip(-half[:, None], half[:, None])) / np.maximum(_area(within), 1e-12)
        if progress := effects.channels(each).get("reveal progress"):
            seen *= progress.evaluate(frames).clip(0, 1)
    return seen


def _area(points: np.ndarray) -> np.ndarray:
    return np.ptp(points, axis=-2).prod(-1)


def touch_up_changes(scene: bpy.types.Scene, owner: bpy.types.Object) -> list[float]:
    """The frames on which each run of touch-ups begins, and on which it has ended."""
    return (letters.runs(_touched_up(scene, owner)).ravel() + scene.frame_start).tolist()


def _touched_up(scene: bpy.types.Scene, owner: bpy.types.Object) -> np.ndarray:
    """For each of the scene's frames, whether a touch-up stands in for its content."""
    frames = range(scene.frame_start, scene.frame_end + 1)
    if animation.TOUCH_UP not in owner:
        return np.zeros(len(frames), bool)
    return animation.custom(owner, animation.TOUCH_UP).evaluate(frames) > 0.5


def side_of_frame(scene: bpy.types.Scene, sprite: bpy.types.Object) -> str:
    """Where it rests: "LEFT", "CENTER" or "RIGHT". Layouts align things to the side that they are on."""
    middle = extents(sprite, at_rest(scene, sprite))[0, :, 0].mean() / half_frame(scene)[0]
    return "CENTER" if abs(middle) < 0.1 else "LEFT" if middle < 0 else "RIGHT"


def has_added_motion(sprite: bpy.types.Object) -> bool:
    channels = {name: animation.added(sprite, name) for name in animation.BASE}
    return any(each.is_keyed or each.value != (name in animation.MULTIPLIED) for name, each in channels.items())
