"""Where a sprite is over time: its outline, when it rests, and how far off the frame it starts and ends."""

from collections.abc import Sequence
from itertools import pairwise

import bpy
import numpy as np

from ..importer import animation, lettering, materials, planes, textures
from ..importer.axes import PIXEL
from ..model import affine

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
    if sprite.type == "FONT":
        points = lettering.triangles(sprite).reshape(-1, 2)
    else:
        layout = planes.layout_of(sprite)
        if animation.picture(sprite):
            return layout.to_local(affine.corners((0, 0, *layout.size)))
        alpha = textures.pixels(materials.image_of(sprite))[..., 3]
        ink = alpha >= INK * alpha.max()
        rows = np.flatnonzero(ink.any(1))
        ends = np.r_[ink[rows].argmax(1), ink.shape[1] - ink[rows, ::-1].argmax(1)]
        points = layout.to_local(np.c_[ends, np.tile(rows, 2) + 0.5])
    return points[(points @ DIRECTIONS.T).argmax(0)] if len(points) else np.zeros((1, 2))


def extents(sprite: bpy.types.Object, frames: Sequence[float]) -> np.ndarray:
    """(n, 2, 2) the least and the greatest x and y that it covers on each frame."""
    points = affine.apply(animation.matrices(sprite, frames), outline(sprite))
    return np.stack([points.min(1), points.max(1)], 1)


def half_frame(scene: bpy.types.Scene) -> np.ndarray:
    return np.array([scene.render.resolution_x, scene.render.resolution_y]) * PIXEL / 2


def clearances(scene: bpy.types.Scene, sprite: bpy.types.Object, frame: float) -> np.ndarray:
    """(2, 2) how far it lies beyond the left and bottom edges, and the right and top. Negative if it does not."""
    low, high = extents(sprite, [frame])[0]
    return np.array([-high, low]) - half_frame(scene)


def key_frames(sprite: bpy.types.Object) -> list[float]:
    return sorted({key.co.x for curve in animation.all_fcurves(sprite) for key in curve.keyframe_points})


def stay(scene: bpy.types.Scene, sprite: bpy.types.Object) -> tuple[float, float]:
    """The frames on which its entrance ends and its exit begins: from its first rest in view to its last.

    One that never rests stays for as long as it is fully in view.
    """
    start, end = scene.frame_start, scene.frame_end
    keys = [start, *(frame for frame in key_frames(sprite) if start < frame < end), end]
    frames = np.array([np.linspace(*pair, 5) for pair in pairwise(keys)])
    frames[:, -1] -= 0.02  # before a sudden change, which belongs to the next span
    points = affine.apply(animation.matrices(sprite, frames.ravel().tolist()), outline(sprite)).reshape(
        *frames.shape, -1, 2
    )
    opacity = animation.evaluate(sprite, "opacity", frames.ravel().tolist()).reshape(frames.shape)
    showing = opacity * np.ptp(points.clip(-half_frame(scene), half_frame(scene)), axis=2).prod(-1)
    is_still = (np.ptp(points, axis=1).max((1, 2)) < STILL[0]) & (np.ptp(opacity, axis=1) < STILL[1])
    resting = is_still & (showing[:, 0] > 0.05 * showing.max())
    edges = np.flatnonzero(np.diff(np.r_[False, resting, False])).reshape(-1, 2)
    rests = [(keys[first], keys[last]) for first, last in edges if keys[last] - keys[first] >= SHORTEST_REST]
    if rests:
        return rests[0][0], rests[-1][1]
    in_view = frames[showing >= 0.98 * showing.max()].round()
    return float(in_view.min()), float(in_view.max())


def side_of_frame(scene: bpy.types.Scene, sprite: bpy.types.Object) -> str:
    """Where it rests: "LEFT", "CENTER" or "RIGHT". Layouts align things to the side that they are on."""
    middle = extents(sprite, stay(scene, sprite))[0, :, 0].mean() / half_frame(scene)[0]
    return "CENTER" if abs(middle) < 0.1 else "LEFT" if middle < 0 else "RIGHT"


def has_added_motion(sprite: bpy.types.Object) -> bool:
    channels = {name: animation.added(sprite, name) for name in animation.BASE}
    return any(each.is_keyed or each.value != (name in animation.MULTIPLIED) for name, each in channels.items())
