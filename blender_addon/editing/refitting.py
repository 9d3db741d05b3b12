"""New content keeps the old one's ways in and out: its masks and its groups' are made to fit, and so are its slides."""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..importer import effects, groups
from ..model.effects import Reveal
from . import offstage, poses, reveals, windows


@dataclass(frozen=True)
class Masked:
    """A sprite, or one of the groups that it is in, before the sprite's content was replaced."""

    rest: float
    outline: np.ndarray
    placed: np.ndarray
    """The outline at rest, in the space of its window."""
    reveal: Reveal | None


@dataclass(frozen=True)
class Before:
    escapes: list[offstage.Escape]
    lineage: list[Masked | None]
    """The sprite and its groups, outward. None for one that has no mask."""
    shown: reveals.Lettering | None


def note(scene: bpy.types.Scene, sprite: bpy.types.Object) -> Before:
    lineage = [_masked(scene, each) for each in (sprite, *groups.ancestors(sprite))]
    shown = reveals.Lettering.of(sprite) if lineage[0] and lineage[0].reveal else None
    return Before(offstage.escapes(scene, sprite), lineage, shown)


def follow(scene: bpy.types.Scene, sprite: bpy.types.Object, before: Before) -> None:
    with effects.still_as_solved(sprite):
        follow_masks(sprite, before)
        offstage.keep(scene, sprite, before.escapes)


def follow_masks(sprite: bpy.types.Object, before: Before) -> None:
    for owner, old in zip((sprite, *groups.ancestors(sprite)), before.lineage, strict=True):
        if old is None:
            continue
        if effects.window_of(owner):
            windows.follow(owner, old.rest, old.placed, poses.placed(owner, [old.rest])[0])
        if old.reveal:
            shown = before.shown if owner == sprite else None
            retyped = shown and reveals.retyped(old.reveal, shown, reveals.Lettering.of(sprite))
            reveal = retyped or reveals.stretched(old.reveal, old.outline, poses.outline(owner))
            effects.write(owner, replace(effects.read(owner), reveal=reveal))


def _masked(scene: bpy.types.Scene, owner: bpy.types.Object) -> Masked | None:
    reveal = reveals.pinned(owner)
    if not reveal and not effects.window_of(owner):
        return None
    rest = poses.stay(scene, owner)[0]
    return Masked(rest, poses.outline(owner), poses.placed(owner, [rest])[0], reveal)
