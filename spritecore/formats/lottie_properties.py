"""Lottie's keyed properties, and the transforms and the effect that are made of them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from spritecore.formats.eases import Stop

Json = dict[str, Any]
LEVELS_EFFECT, SLIDER = 24, 0
LEVELS_CHANNELS = ("", "Red ", "Green ", "Blue ", "Alpha ")


def opacity(stops: list[Stop]) -> Json:
    return animated(stops, lambda value: [100 * value])


def transforms(stops: dict[str, list[Stop]], anchor: tuple[float, float]) -> list[Json]:
    """The transforms that make up a motion, outermost first. Most need only one.

    Not every player reads a skew, or an ease for each axis of a scale, so these are spread over parent layers.
    """
    x, y = (animated(stops[name], lambda value: [value]) for name in ("x", "y"))
    rotation = animated(stops["rotation"], lambda value: [math.degrees(value)])
    scale, *more_scales = _scales(stops["scale_x"], stops["scale_y"])
    chain = [transform(p={"s": True, "x": x, "y": y}, r=rotation, s=scale)]
    chain += [transform(s=scale) for scale in more_scales]
    if any(stop.value for stop in stops["shear"]):
        chain += _shear(stops["shear"])
    chain[-1]["a"] = still([*anchor, 0])
    return chain


def levels(blacks: list[list[Stop]], whites: list[list[Stop]]) -> Json:
    """The Levels effect, given what 0 and 1 become in red, green and blue. Players find its controls by position."""
    zero, one = [Stop(0, 0, None)], [Stop(0, 1, None)]
    controls = [("Channel", one)]
    for name, black, white in zip(LEVELS_CHANNELS, [zero, *blacks, zero], [one, *whites, one], strict=True):
        inputs = [(f"{name}Input Black", zero), (f"{name}Input White", one), (f"{name}Gamma", one)]
        controls += [("", zero), ("", zero), *inputs, (f"{name}Output Black", black), (f"{name}Output White", white)]
    sliders = [{"ty": SLIDER, "nm": name, "v": animated(stops, lambda value: [value])} for name, stops in controls]
    return {"ty": LEVELS_EFFECT, "nm": "Colour", "mn": "ADBE Pro Levels2", "en": 1, "ef": sliders}


def _scales(across: list[Stop], down: list[Stop]) -> list[Json]:
    """One scale property if both axes can share their keys and eases, else one for each."""

    def timing(stops: list[Stop]) -> np.ndarray:
        return np.array([(stop.frame, *(stop.ease or (-1,) * 4)) for stop in stops])

    if len(across) == 1:
        return [animated(down, lambda value: [100 * across[0].value, 100 * value, 100])]
    if len(down) == 1:
        return [animated(across, lambda value: [100 * value, 100 * down[0].value, 100])]
    if len(across) == len(down) and np.allclose(timing(across), timing(down), 0, 1e-4):
        return [_keyed(across, [[100 * x.value, 100 * y.value, 100] for x, y in zip(across, down, strict=True)])]
    one = [Stop(0, 1, None)]
    return _scales(across, one) + _scales(one, down)


def _shear(stops: list[Stop]) -> list[Json]:
    """A shear as a turn, a stretch and a turn back: its singular value decomposition."""

    def stretch(shear: float) -> float:
        return shear / 2 + math.hypot(1, shear / 2)

    return [
        transform(
            r=animated(stops, lambda shear: [math.degrees(math.atan(1 / stretch(shear)))]),
            s=animated(stops, lambda shear: [100 * stretch(shear), 100 / stretch(shear), 100]),
        ),
        transform(r=animated(stops, lambda shear: [-math.degrees(math.atan(stretch(shear)))])),
    ]


def transform(**properties: Json) -> Json:
    plain = {"a": [0, 0, 0], "p": [0, 0, 0], "s": [100, 100, 100], "r": [0], "o": [100]}
    return {name: still(value) for name, value in plain.items()} | properties


def still(value: list[Any]) -> Json:
    rounded = [round(number, 5) for number in value]
    return {"a": 0, "k": rounded if len(value) > 1 else rounded[0]}


def animated(stops: list[Stop], convert: Callable[[float], list[float]]) -> Json:
    return _keyed(stops, [convert(stop.value) for stop in stops])


def _keyed(stops: list[Stop], values: list[list[float]]) -> Json:
    if len(stops) == 1:
        return still(values[0])
    keys = []
    for stop, value in zip(stops, values, strict=True):
        key: Json = {"t": round(stop.frame, 5), "s": [round(number, 5) for number in value]}
        if stop.ease is None:
            key["h"] = 1
        else:
            x1, y1, x2, y2 = (round(number, 5) for number in stop.ease)
            # rlottie takes unnamed eases that agree to two decimals for the same one.
            key |= {"o": {"x": x1, "y": y1}, "i": {"x": x2, "y": y2}, "n": f"{x1}_{y1}_{x2}_{y2}"}
        keys.append(key)
    return {"a": 1, "k": keys}
