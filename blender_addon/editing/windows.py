"""A window lies in its owner's parent, so it must be made to follow when its owner is moved or given new content."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np

from ..bridge import y_up
from ..importer import effects
from ..importer.axes import PIXEL, Stage
from ..model import affine
from . import keys, poses

GRAZE = 2 * PIXEL
"""An edge that cuts no deeper than this into what is behind it is not meant as a crop."""


def move(owner: bpy.types.Object, pivot: np.ndarray, to: np.ndarray, size: float, turn: float) -> None:
    """Scale and turn its window, if it has one, about `pivot`, and take that point `to` another."""
    if not effects.window_of(owner):
        return
    channels, matrix = effects.channels(owner), y_up.compose(to[0], to[1], turn, size, size)
    if turn:
        _change(owner, ("x", "y"), lambda centres: affine.apply(matrix, centres.T - pivot).T)
    else:
        for name, old, new in zip("xy", pivot, to, strict=True):
            channels[f"window {name}"].scale(size, new - old * size)
    channels["window rotation"].scale(1, turn)
    for name in ("width", "height", "softness"):
        channels[f"window {name}"].scale(size)


def hides(owner: bpy.types.Object, frames: Sequence[float], points: np.ndarray | None = None) -> np.ndarray:
    """(n,) whether its window cuts into it, or into these points of the space of its keys."""
    lookup, half = poses.window_at(owner, frames)
    within = np.abs(affine.apply(lookup, poses.placed(owner, frames) if points is None else points))
    reach = within / (half[:, None] + GRAZE)
    return (np.linalg.norm(reach, axis=-1) if _is_ellipse(owner) else reach.max(-1)).max(-1) > 1


def follow(owner: bpy.types.Object, rest: float, old: np.ndarray, new: np.ndarray) -> None:
    """Make the window do for the `new` outline what it did for the `old`. Both are as they lie on the frame `rest`.

    An edge that crops the old one there is part of the design, and stays.
    """
    (lookup,), (half,) = poses.window_at(owner, [rest])
    before, after = (affine.apply(lookup, points) for points in (old, new))
    if not _is_ellipse(owner):
        for axis in (0, 1):
            spans = (poses.bounds(points)[:, axis] for points in (before, after))
            _follow_edges(owner, lookup[axis], ("width", "height")[axis], half[axis], *spans)
    elif not hides(owner, [rest], old)[0]:
        shift = poses.bounds(after).mean(0) - poses.bounds(before).mean(0)
        reach, needed = (np.linalg.norm(points / half, axis=1).max() for points in (before, after - shift))
        channels = effects.channels(owner)
        for name, step in zip("xy", shift @ lookup[:, :2], strict=True):
            channels[f"window {name}"].scale(1, step)
        for name in ("width", "height"):
            channels[f"window {name}"].scale(needed / max(reach, 1e-6))


def _follow_edges(
    owner: bpy.types.Object, along: np.ndarray, extent: str, half: float, old: np.ndarray, new: np.ndarray
) -> None:
    """Two opposite edges. `along` takes a point to its distance from the window's resting centre, across them."""
    used = [axis for axis in (0, 1) if abs(along[axis]) > 1e-6]
    centre = np.array([effects.channels(owner)[f"window {name}"].value for name in "xy"])
    offset = along[2] + sum(along[axis] * centre[axis] for axis in (0, 1) if axis not in used)

    def change(values: np.ndarray) -> np.ndarray:
        middle = along[used] @ values[:-1] + offset
        edges = []
        for side, outward in enumerate((-1, 1)):
            edge, margin = middle + outward * values[-1] / 2, half - outward * old[side]
            is_clear = half - outward * new[side] >= min(margin, GRAZE)
            # An edge that stands still may be one of a bar's, so it gives way only when it has to.
            stays = margin < -GRAZE or (np.ptp(edge) < GRAZE and is_clear)
            edges.append(edge if stays else edge + np.interp(edge, old, new - old))
        # Where the window is shut, the edge that sweeps lies on the one that stands.
        standing = min(edges, key=np.ptp)
        low, high = (np.where(values[-1] <= 0, standing, edge) for edge in edges)
        return np.vstack([values[:-1] + np.outer(along[used], (low + high) / 2 - middle), high - low])

    _change(owner, (*("xy"[axis] for axis in used), extent), change)


def _change(owner: bpy.types.Object, names: Sequence[str], change: Callable[[np.ndarray], np.ndarray]) -> None:
    channels = [effects.channels(owner)[f"window {name}"] for name in names]
    curves = [channel.read_or_sample(Stage.as_edited(owner.users_scene[0]).frames) for channel in channels]
    for channel, old, new in zip(channels, curves, keys.remapped(curves, change), strict=True):
        if new is not old:
            channel.write(new)


def _is_ellipse(owner: bpy.types.Object) -> bool:
    return effects.shape_of(effects.window_of(owner)) == "ellipse"
