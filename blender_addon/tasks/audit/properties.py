"""A datablock's properties as plain values that can be compared, whichever ones this release of Blender has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import translate
from typing import Any

import bpy

from ...importer import animation

BOOKKEEPING = set(bpy.types.ID.bl_rna.properties.keys()) | {"animation_data"}


@dataclass(frozen=True)
class Setting:
    label: str
    value: Any


Settings = dict[str, Setting]
"""By their paths, as F-curves give them."""


def paths_like(patterns: str) -> re.Pattern[str]:
    """From words such as "cycles.use_* frame_end"."""
    return re.compile("|".join(map(translate, patterns.split())))


def read(owner: Any, skipped: re.Pattern[str], prefix: str = "") -> Settings:
    """Of another datablock it notes only whether there is one, and of a list only its length."""
    found: Settings = {}
    for each in owner.bl_rna.properties:
        path = prefix + each.identifier
        # Those that add-ons define are their own affair, but Cycles is an add-on too.
        is_foreign = each.is_runtime and not path.startswith("cycles")
        if each.identifier in BOOKKEEPING or is_foreign or skipped.match(path):
            continue
        value = getattr(owner, each.identifier)
        if each.type == "COLLECTION":
            found[path] = Setting(each.name, len(value))
        elif each.type == "POINTER" and (value is None or isinstance(value, bpy.types.ID)):
            found[path] = Setting(each.name, value is not None)
        elif each.type == "POINTER":
            found |= read(value, skipped, f"{path}.")
        elif not each.is_readonly:
            found[path] = Setting(each.name, plain(value))
    return found


def plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 5)
    if isinstance(value, str | set) or not hasattr(value, "__len__"):
        return value
    return tuple(map(plain, value))


def changed(owner: Any, usual: Settings, skipped: re.Pattern[str]) -> list[str]:
    """The labels of the settings that differ from the usual ones, now or on another frame."""
    prefix = "" if isinstance(owner, bpy.types.ID) else f"{owner.path_from_id()}."
    moving = {path for path, _ in animated(owner.id_data)}
    settings = read(owner, skipped).items()
    return [each.label.lower() for path, each in settings if each != usual.get(path) or prefix + path in moving]


def animated(block: Any) -> set[tuple[str, int]]:
    """The path and index of all that changes with time. Pressing I keys all three axes, of which some stand still."""
    keyed = (curve for curve in animation.fcurves(block) if not curve.mute and (curve.modifiers or _varies(curve)))
    return {(each.data_path, each.array_index) for each in keyed} | driven(block)


def driven(block: Any) -> set[tuple[str, int]]:
    """Those that a driver or an NLA strip sets, so that their own keys do not tell their values."""
    if not (data := block.animation_data):
        return set()
    stacked = [curve for track in data.nla_tracks for strip in track.strips for curve in _curves_of(strip.action)]
    return {(each.data_path, each.array_index) for each in (*stacked, *data.drivers) if not each.mute}


def _varies(curve: bpy.types.FCurve) -> bool:
    return len({point.y for key in curve.keyframe_points for point in (key.co, key.handle_left, key.handle_right)}) > 1


def _curves_of(action: Any) -> Iterator[bpy.types.FCurve]:
    if hasattr(action, "fcurves"):
        yield from action.fcurves
    elif action:
        bags = (bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags)
        yield from (curve for bag in bags for curve in bag.fcurves)
