"""Curves, motions and tracks as JSON. A mistake raises ValueError or KeyError, for `reading` to place."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from ..curves import Curve, Interpolation, Key
from ..motion import CHANNELS, Motion, Track
from .json_file import expect, number, numbers


def curve_to_json(curve: Curve) -> dict[str, Any]:
    keys = [
        {
            "frame": float(key.frame),
            "value": float(key.value),
            "left": [float(value) for value in key.left],
            "right": [float(value) for value in key.right],
            "interpolation": key.interpolation,
        }
        for key in curve.keys
    ]
    return {"value": float(curve.value), "keys": keys}


def curve_from_json(entry: Any, channel: str) -> Curve:
    name, keys = f"the {channel} curve", []
    for key in expect(expect(entry, dict, name).get("keys", []), list, f"the keys of {name}"):
        interpolation = expect(key, dict, f"a key of {name}").get("interpolation", "bezier")
        if interpolation not in get_args(Interpolation):
            raise ValueError(f"{name} has the unknown interpolation {interpolation!r}")
        frame, value = (number(key[field], f"a key's {field} in {name}") for field in ("frame", "value"))
        left, right = (numbers(key[side], 2, f"a {side} handle in {name}") for side in ("left", "right"))
        keys.append(Key(frame, value, left, right, interpolation))
    if any(later.frame <= earlier.frame for earlier, later in pairwise(keys)):
        raise ValueError(f"the keys of {name} are not in order of frame")
    return Curve(number(entry["value"], f"the value of {name}"), tuple(keys))


def curves_to_json(curves: Mapping[str, Curve], channels: Sequence[str]) -> dict[str, Any]:
    return {channel: curve_to_json(curves[channel]) for channel in channels}


def curves_from_json(entry: Any, channels: Sequence[str], name: str) -> dict[str, Curve]:
    return {channel: curve_from_json(expect(entry, dict, name)[channel], channel) for channel in channels}


def motion_to_json(motion: Motion) -> dict[str, Any]:
    return {"anchor": [float(value) for value in motion.anchor], "curves": curves_to_json(motion.curves, CHANNELS)}


def motion_from_json(entry: dict[str, Any]) -> Motion:
    return Motion(numbers(entry["anchor"], 2, '"anchor"'), curves_from_json(entry["curves"], CHANNELS, '"curves"'))


def track_to_json(track: Track) -> dict[str, Any]:
    arrays = {"matrices": track.matrices.reshape(-1, 6), "opacity": track.opacity, "seen": track.seen}
    lists = {name: np.nan_to_num(array.astype(float)).round(7).tolist() for name, array in arrays.items()}
    return {"fitted": track.fitted} | lists


def track_from_json(entry: Any, frame_count: int = -1) -> Track:
    """Of any length, unless one is given."""
    opacity, seen = (np.asarray_chkfinite(entry[name], float).reshape(frame_count) for name in ("opacity", "seen"))
    matrices = np.asarray_chkfinite(entry["matrices"], float).reshape(frame_count, 2, 3)
    return Track(matrices, opacity, seen, expect(entry.get("fitted", ""), str, '"fitted"'))
