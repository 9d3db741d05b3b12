"""One Lottie file: an image layer a sprite, with the curves' own keys and eases. See docs/exports.md."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from spritecore.formats.eases import Stop, sampled_stops, stops_of
from spritecore.formats.embedding import data_uri, sprites_to_embed, texture_stops
from spritecore.model.scene import Scene, Sprite
from spritecore.model.storage.json_file import write_json

Json = dict[str, Any]
PRECOMPOSITION, IMAGE, NULL = 0, 2, 3


def write(scene: Scene, folder: Path) -> None:
    assets: list[Json] = []
    layers: list[Json] = []
    for position, sprite in enumerate(sprites_to_embed(scene)):
        content = _add_assets(sprite, f"sprite_{position}", scene.frame_count, assets)
        *parents, own = _transforms(sprite, scene.frame_count)
        chain = [{"ty": NULL, "nm": f"{sprite.name} transform", "ks": transform} for transform in parents]
        for depth, layer in enumerate([*chain, content | {"nm": sprite.name, "ks": own}]):
            parent = {"parent": len(layers)} if depth else {}
            layers.append(_header(len(layers) + 1, scene.frame_count) | parent | layer)
    header = {"v": "5.7.0", "fr": scene.fps, "ip": 0, "op": scene.frame_count, "w": scene.width, "h": scene.height}
    write_json(folder / "animation.json", header | {"ddd": 0, "assets": assets, "layers": layers[::-1]})


def _add_assets(sprite: Sprite, name: str, frame_count: int, assets: list[Json]) -> Json:
    """Add the sprite's pictures, and return the fields of a layer that shows them."""
    size = {"w": sprite.textures[0].shape[1], "h": sprite.textures[0].shape[0]}
    shown = texture_stops(sprite)
    assets += [{"id": f"{name}_{k}", **size, "u": "", "p": data_uri(sprite.textures[k]), "e": 1} for k in shown]
    if len(shown) == 1:
        return {"ty": IMAGE, "refId": f"{name}_{min(shown)}"}
    # Players disagree on whether a layer shows on its out point, so opacity does the switching.
    pictures = [
        _header(number, frame_count) | {"ty": IMAGE, "refId": f"{name}_{index}", "ks": _transform(o=_opacity(stops))}
        for number, (index, stops) in enumerate(shown.items(), 1)
    ]
    assets.append({"id": name, "layers": pictures})
    return {"ty": PRECOMPOSITION, "refId": name, **size}


def _header(number: int, frame_count: int) -> Json:
    """These fields come first: rlottie ignores the rotation of a layer that it has not yet been told is 2D."""
    return {"ddd": 0, "ind": number, "ip": 0, "op": frame_count, "st": 0, "sr": 1}


def _opacity(stops: list[Stop]) -> Json:
    return _property(stops, lambda value: [100 * value])


def _transforms(sprite: Sprite, frame_count: int) -> list[Json]:
    """The transforms that place the sprite, outermost first. Most sprites need only one.

    Not every player reads a skew, or an ease for each axis of a scale, so these are spread over parent layers.
    """
    curves = sprite.motion.curves
    stops = {name: stops_of(curves[name], frame_count) for name in ("x", "y", "rotation", "scale_x", "scale_y")}
    x, y = (_property(stops[name], lambda value: [value]) for name in ("x", "y"))
    rotation = _property(stops["rotation"], lambda value: [math.degrees(value)])
    scale, *more_scales = _scales(stops["scale_x"], stops["scale_y"])
    chain = [_transform(p={"s": True, "x": x, "y": y}, r=rotation, s=scale)]
    chain += [_transform(s=scale) for scale in more_scales]
    shear = sampled_stops(curves["shear"], frame_count)
    if any(stop.value for stop in shear):
        chain += _shear(shear)
    opacity = _opacity(stops_of(curves["opacity"], frame_count, (0, 1)))
    chain[-1] |= {"a": _still([*sprite.motion.anchor, 0]), "o": opacity}
    return chain


def _scales(across: list[Stop], down: list[Stop]) -> list[Json]:
    """One scale property if both axes can share their keys and eases, else one for each."""

    def timing(stops: list[Stop]) -> np.ndarray:
        return np.array([(stop.frame, *(stop.ease or (-1,) * 4)) for stop in stops])

    if len(across) == 1:
        return [_property(down, lambda value: [100 * across[0].value, 100 * value, 100])]
    if len(down) == 1:
        return [_property(across, lambda value: [100 * value, 100 * down[0].value, 100])]
    if len(across) == len(down) and np.allclose(timing(across), timing(down), 0, 1e-4):
        return [_keyed(across, [[100 * x.value, 100 * y.value, 100] for x, y in zip(across, down, strict=True)])]
    one = [Stop(0, 1, None)]
    return _scales(across, one) + _scales(one, down)


def _shear(stops: list[Stop]) -> list[Json]:
    """A shear as a turn, a stretch and a turn back: its singular value decomposition."""

    def stretch(shear: float) -> float:
        return shear / 2 + math.hypot(1, shear / 2)

    return [
        _transform(
            r=_property(stops, lambda shear: [math.degrees(math.atan(1 / stretch(shear)))]),
            s=_property(stops, lambda shear: [100 * stretch(shear), 100 / stretch(shear), 100]),
        ),
        _transform(r=_property(stops, lambda shear: [-math.degrees(math.atan(stretch(shear)))])),
    ]


def _transform(**properties: Json) -> Json:
    plain = {"a": [0, 0, 0], "p": [0, 0, 0], "s": [100, 100, 100], "r": [0], "o": [100]}
    return {name: _still(value) for name, value in plain.items()} | properties


def _still(value: list[Any]) -> Json:
    rounded = [round(number, 5) for number in value]
    return {"a": 0, "k": rounded if len(value) > 1 else rounded[0]}


def _property(stops: list[Stop], convert: Callable[[float], list[float]]) -> Json:
    return _keyed(stops, [convert(stop.value) for stop in stops])


def _keyed(stops: list[Stop], values: list[list[float]]) -> Json:
    if len(stops) == 1:
        return _still(values[0])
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
