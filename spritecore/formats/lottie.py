"""One Lottie file: an image layer a sprite, with the curves' own keys and eases. See docs/exports.md."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from spritecore.formats.cels import Cel, cels_of
from spritecore.formats.eases import Stop, motion_stops, opacity_stops, sampled_stops
from spritecore.formats.lottie_properties import Json, levels, opacity, still, transform, transforms
from spritecore.formats.windows import SHAPE_SIDE, window_mask
from spritecore.model.effects import Effects
from spritecore.model.notices import warn
from spritecore.model.scene import Group, Scene, Sprite
from spritecore.model.storage.json_file import write_json
from spritecore.render.layers import drawings

PRECOMPOSITION, IMAGE, NULL, SHAPE = 0, 2, 3, 4
ALPHA_MATTE = 1
Matte = tuple[Json, list[Json]]
"""A layer, and the transforms of the null layers that it needs."""


class _Composition:
    """A list of layers, built from back to front."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._layers: list[Json] = []
        self._nulls: dict[str, int] = {}

    def layers(self) -> list[Json]:
        return self._layers[::-1]

    def add(self, layer: Json, parent: int | None = None) -> int:
        """Returns the number by which other layers refer to it."""
        # These fields come first: rlottie ignores the rotation of a layer that it has not yet been told is 2D.
        header = {"ddd": 0, "ind": len(self._layers) + 1, "ip": 0, "op": self._scene.frame_count, "st": 0, "sr": 1}
        self._layers.append(header | ({"parent": parent} if parent else {}) | layer)
        return len(self._layers)

    def add_parents(self, child: Sprite | Group, name: str, outer: list[Json]) -> int | None:
        """Null layers for the groups that hold the child, then for these transforms. Returns the innermost."""
        parent = None
        for group in self._scene.ancestors(child)[:1]:
            if group.id not in self._nulls:
                *chain, last = transforms(motion_stops(group.motion, self._scene.frame_count), group.motion.anchor)
                null = {"ty": NULL, "nm": group.name, "ks": last}
                self._nulls[group.id] = self.add(null, self.add_parents(group, group.name, chain))
            parent = self._nulls[group.id]
        for each in outer:
            parent = self.add({"ty": NULL, "nm": f"{name} transform", "ks": each}, parent)
        return parent

    def add_in_window(self, layer: Json, parent: int | None, owner: Sprite | Group, matte: Matte) -> None:
        """The layer, and straight above it a track matte in the shape of the owner's window."""
        holder = self.add_parents(owner, matte[0]["nm"], matte[1])
        self.add(layer | {"tt": ALPHA_MATTE, "tp": len(self._layers) + 2}, parent)
        self.add(matte[0], holder)


def write(scene: Scene, folder: Path) -> None:
    assets: list[Json] = []
    root = _Composition(scene)
    mattes = {group.id: _matte(scene, group, f"window_{k}", assets) for k, group in enumerate(scene.groups)}
    for position in range(len(scene.sprites)):
        _add_sprite(scene, position, root, mattes, assets)
    header = {"v": "5.7.0", "fr": scene.fps, "ip": 0, "op": scene.frame_count, "w": scene.width, "h": scene.height}
    write_json(folder / "animation.json", header | {"ddd": 0, "assets": assets, "layers": root.layers()})


def _add_sprite(
    scene: Scene, position: int, root: _Composition, group_mattes: dict[str, Matte | None], assets: list[Json]
) -> None:
    sprite, name = scene.sprites[position], f"sprite_{position}"
    effect = None if sprite.video else _colour_effect(scene, position)

    def to_paint(effects: Effects) -> Effects:
        return replace(effects, window=None, colour=None if effect else effects.colour)

    layer, (left, top) = _add_cels(scene, cels_of(scene, position, to_paint), name, assets)
    anchor = sprite.motion.anchor[0] - left, sprite.motion.anchor[1] - top
    *outer, own = transforms(motion_stops(sprite.motion, scene.frame_count), anchor)
    layer |= {"nm": sprite.name, "ks": own | {"o": opacity(opacity_stops(scene, position))}}
    layer |= {"ef": [effect]} if effect else {}

    # A layer takes one matte, so each further window goes on a precomposition of what came before.
    owners: list[Sprite | Group] = [sprite, *scene.ancestors(sprite)]
    mattes = [_matte(scene, sprite, f"{name}_window", assets), *(group_mattes[group.id] for group in owners[1:])]
    windowed = [(owner, matte) for owner, matte in zip(owners, mattes, strict=True) if matte]
    composition = _Composition(scene) if len(windowed) > 1 else root
    parent = composition.add_parents(sprite, sprite.name, outer)
    if not windowed:
        root.add(layer, parent)
    for depth, (owner, matte) in enumerate(windowed, 1):
        composition.add_in_window(layer, parent, owner, matte)
        if composition is not root:
            assets.append({"id": f"{name}_masked_{depth}", "layers": composition.layers()})
            layer = {"ty": PRECOMPOSITION, "nm": sprite.name, "refId": assets[-1]["id"], "ks": transform()}
            layer |= {"w": scene.width, "h": scene.height}
            composition, parent = root if depth == len(windowed) - 1 else _Composition(scene), None


def _matte(scene: Scene, owner: Sprite | Group, name: str, assets: list[Json]) -> Matte | None:
    if not (window := owner.effects.window):
        return None
    motion, cels = window_mask(window, scene.frame_count)
    outline: Json = {"ty": "el"} if window.shape == "ellipse" else {"ty": "rc", "r": still([0])}
    outline |= {"d": 1, "p": still([0, 0]), "s": still([SHAPE_SIDE] * 2)}
    shapes = [outline, {"ty": "fl", "c": still([1, 1, 1, 1]), "o": still([100 if cels is None else 0]), "r": 1}]
    layer, (left, top) = _add_cels(scene, cels, name, assets) if cels else ({"ty": SHAPE, "shapes": shapes}, (0, 0))
    *outer, last = transforms(motion_stops(motion, scene.frame_count, can_flip=False), (-left, -top))
    return layer | {"nm": f"{owner.name} window", "td": 1, "ks": last}, outer


def _colour_effect(scene: Scene, position: int) -> Json | None:
    """None unless the sprite's colour changes: a constant one is painted into its picture."""
    sprite = scene.sprites[position]
    owners: list[Sprite | Group] = [sprite, *scene.ancestors(sprite)]
    if not any(owner.effects.colour for owner in owners):
        return None
    times = np.arange(2 * scene.frame_count - 1) / 2
    shown = {time: each for time, each in zip(times, drawings(scene, position, times.tolist()), strict=True) if each}
    colours = np.array([[(1, 1, 1), (0, 0, 0)] if each.colour is None else each.colour for each in shown.values()])
    if not shown or np.ptp(colours, axis=0).max() < 1e-4:
        return None
    warn(f"{sprite.name!r} changes colour by the Levels effect, which not every Lottie player draws. lottie-web does.")

    def stops(values: np.ndarray) -> list[Stop]:
        return sampled_stops(lambda frames: np.interp(frames, list(shown), values), scene.frame_count)

    return levels(list(map(stops, colours[:, 1].T)), list(map(stops, colours.sum(1).T)))


def _add_cels(scene: Scene, cels: list[Cel], name: str, assets: list[Json]) -> tuple[Json, tuple[float, float]]:
    """Returns the fields of a layer that shows them, and the point of the sprite that is that layer's origin."""
    if not cels:
        return {"ty": NULL}, (0, 0)
    for number, cel in enumerate(cels):
        assets.append({"id": f"{name}_{number}", "w": cel.size[0], "h": cel.size[1], "u": "", "p": cel.uri, "e": 1})
    boxes = np.array([cel.box for cel in cels])
    scales = (boxes[:, 2:] - boxes[:, :2]) / [cel.size for cel in cels]
    origin = boxes[:, :2].min(0)
    if len(cels) == 1 and cels[0].shown.all() and np.allclose(scales, 1):
        return {"ty": IMAGE, "refId": f"{name}_0"}, tuple(origin.tolist())
    # Players disagree on whether a layer shows on its out point, so opacity does the switching.
    switch = _Composition(scene)
    for number, (cel, corner, scale) in enumerate(zip(cels, boxes[:, :2] - origin, scales, strict=True)):
        place = transform(p=still([*corner, 0]), s=still([*100 * scale, 100]), o=opacity(cel.opacity()))
        switch.add({"ty": IMAGE, "refId": f"{name}_{number}", "ks": place})
    assets.append({"id": name, "layers": switch.layers()})
    width, height = (math.ceil(side) for side in (boxes[:, 2:].max(0) - origin).round(4))
    return {"ty": PRECOMPOSITION, "refId": name, "w": width, "h": height}, tuple(origin.tolist())
