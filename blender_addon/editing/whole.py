"""Moving, scaling and turning a sprite or a group as a whole. The keys themselves change, and keep their eases."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np

from ..bridge import y_up
from ..importer import animation, effects, groups, planes
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model import affine
from ..model.errors import SpriteError
from . import offstage, poses, windows


def transform(
    scene: bpy.types.Scene, owner: bpy.types.Object, move: Sequence[float] = (0, 0), size: float = 1, turn: float = 0
) -> None:
    """About its origin, with `move` in the units and axes of its keys. What came in from out of sight still does."""
    with _kept_offstage(scene, owner, size):
        adjust(owner, move, 1, size, turn, poses.stay(scene, owner)[0])
    suit_content(scene)


def transform_together(
    scene: bpy.types.Scene,
    owners: Sequence[bpy.types.Object],
    move: Sequence[float],
    size: float = 1,
    turn: float = 0,
) -> None:
    """In the world. Several scale and turn about their common centre, and keep their layout; one about its origin."""
    rests = [poses.at_rest(scene, owner)[0] for owner in owners]
    covered = np.concatenate([poses.extents(owner, [rest])[0] for owner, rest in zip(owners, rests, strict=True)])
    spread = size if len(owners) > 1 else 1
    for owner, rest in zip(owners, rests, strict=True):
        place = animation.world_matrices(owner, [rest])[0, :, 2]
        centre = poses.bounds(covered).mean(0) if len(owners) > 1 else place
        x, y = centre + move
        wanted = affine.apply(y_up.compose(x, y, turn, size, size), [place - centre])[0]
        with _kept_offstage(scene, owner, size):
            adjust_in_world(owner, rest, wanted - place * spread, spread, size, turn)
    suit_content(scene)


def adjust_in_world(
    owner: bpy.types.Object, rest: float, move: np.ndarray, spread: float, size: float | None = None, turn: float = 0
) -> None:
    """As `adjust`, but of its position in the world, where its groups put it on the frame `rest`."""
    parent = animation.parent_matrices(owner, [rest])[0]
    within = np.linalg.pinv(parent[:, :2]) @ (move + (spread - 1) * parent[:, 2])
    is_mirrored = np.linalg.det(parent[:, :2]) < 0
    adjust(owner, within.tolist(), spread, spread if size is None else size, -turn if is_mirrored else turn, rest)


def adjust(
    owner: bpy.types.Object, move: Sequence[float], spread: float, size: float, turn: float, rest: float | None
) -> None:
    """Multiply its position by `spread` and add `move`; scale and turn it about its origin.

    Its window goes along, as the two lie on the frame `rest`. With None, its effects stay as they are.
    """
    if rest is not None:
        pivot = animation.matrices(owner, [rest])[0, :, 2]
        windows.move(owner, pivot, pivot * spread + move, size, turn)
        for blur in filter(None, (effects.channels(each).get("blur") for each in poses.family(owner))):
            blur.scale(size)
    for name, shift in zip(("x", "y"), move, strict=True):
        animation.base(owner, name).scale(spread, shift)
        animation.added(owner, name).scale(spread)
        animation.base(owner, f"scale_{name}").scale(size)
    animation.base(owner, "rotation").scale(1, turn)
    kept = state(owner)
    kept.offset = np.multiply(kept.offset, spread) + move
    kept.spread, kept.size, kept.turn = kept.spread * spread, kept.size * size, kept.turn + turn


def is_adjusted(sprite: bpy.types.Object) -> bool:
    kept = state(sprite)
    return any([*kept.offset, kept.turn, kept.time_shift]) or {kept.spread, kept.size, kept.time_scale} != {1}


@contextmanager
def still_as_solved(owner: bpy.types.Object) -> Iterator[None]:
    """Round an edit that `renewal` can repeat, and that therefore need not stop keys being fitted again."""
    was_as_solved = not groups.is_group(owner) and planes.is_as_solved(owner)
    with effects.still_as_solved(owner):
        yield
    if was_as_solved:
        state(owner).fingerprint = planes.fingerprint(owner)


@contextmanager
def _kept_offstage(scene: bpy.types.Scene, owner: bpy.types.Object, size: float) -> Iterator[None]:
    if size <= 0:
        raise SpriteError("The scale must be above 0.")
    with still_as_solved(owner):
        escapes = offstage.escapes(scene, owner)
        yield
        offstage.keep(scene, owner, escapes)
