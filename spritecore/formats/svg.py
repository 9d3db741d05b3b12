"""One looping SVG file, animated by CSS keyframes so that it also plays in an <img>. See docs/exports.md."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, tostring

import numpy as np

from spritecore.formats.cels import Cel, cels_of, data_uri
from spritecore.formats.eases import Stop, opacity_stops
from spritecore.formats.svg_styles import Styles
from spritecore.formats.windows import SHAPE_SIDE, window_mask
from spritecore.model import affine
from spritecore.model.effects import Effects, Reveal, Window
from spritecore.model.evaluate import Drawing, world_matrices
from spritecore.model.masks import LEAST_REVEAL_SOFTNESS
from spritecore.model.scene import Group, Scene, Sprite
from spritecore.render.layers import drawings
from spritecore.render.painting import BLUR_REACH, LEAST_BLUR

Box = Sequence[float]
Filter = tuple[Box, list[Element]]
"""The region that it works on, and its primitives."""


def write(scene: Scene, folder: Path) -> None:
    document = _Document(scene)
    for position in range(len(scene.sprites)):
        document.add_sprite(position)
    document.write(folder / "animation.svg")


class _Document:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._styles, self._frames = scene, Styles(scene), np.arange(scene.frame_count)
        size, self._box = {"width": str(scene.width), "height": str(scene.height)}, (0, 0, scene.width, scene.height)
        self._root = Element(
            "svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {scene.width} {scene.height}"
        )
        self._sheet, self._definitions = SubElement(self._root, "style"), SubElement(self._root, "defs")
        # A window of another shape shows more than the viewBox; the inner element crops to the frame.
        self._frame = SubElement(self._root, "svg", size)
        self._ids: dict[bytes, int] = {}

    def write(self, path: Path) -> None:
        self._sheet.text = self._styles.sheet()
        ElementTree(self._root).write(path, "utf-8", xml_declaration=True)

    def add_sprite(self, position: int) -> None:
        """Masks and filters act in the frame's pixels, so they lie outside the transforms."""
        scene, sprite = self._scene, self._scene.sprites[position]
        group = SubElement(self._frame, "g", {"data-name": "".join(filter(str.isprintable, sprite.name))})
        group.set("style", self._styles.animate(opacity_stops(scene, position), lambda value: f"opacity:{value:.4f}"))
        owners: list[Sprite | Group] = [sprite, *scene.ancestors(sprite)]
        for owner in owners:
            if window := owner.effects.window:
                group = self._masked(group, self._window(window, owner))
            if reveal := owner.effects.reveal:
                group = self._masked(group, self._reveal(reveal, owner))
        group = self._filtered(group, list(map(self._blur_and_colour, drawings(scene, position))))
        group = self._styles.moved(self._in_parents(group, sprite), sprite.motion)
        self._add_cels(group, cels_of(scene, position, lambda effects: Effects(motion_blur=effects.motion_blur)))

    def _add_cels(self, group: Element, cels: list[Cel]) -> None:
        resting = max(cels, key=lambda cel: cel.shown.sum(), default=None)
        for cel in cels:
            image = _image(group, cel.uri, cel.box)
            if not cel.shown.all():
                image.set(
                    "style", self._styles.animate(cel.opacity(), lambda value: f"opacity:{value:g}", cel is resting)
                )

    def _in_parents(self, element: Element, child: Sprite | Group) -> Element:
        for group in reversed(self._scene.ancestors(child)):
            element = self._styles.moved(element, group.motion)
        return element

    def _define(self, element: Element) -> int:
        """The number in the element's id. Equal elements are written once."""
        if (text := tostring(element)) not in self._ids:
            self._ids[text] = len(self._ids)
            element.set("id", f"sprite-effect-{self._ids[text]}")
            self._definitions.append(element)
        return self._ids[text]

    def _masked(self, parent: Element, content: Element) -> Element:
        mask = Element("mask", _placed(self._box), maskUnits="userSpaceOnUse", style="mask-type:alpha")
        mask.append(content)
        return SubElement(parent, "g", mask=f"url(#sprite-effect-{self._define(mask)})")

    def _filtered(self, parent: Element, filters: Sequence[Filter | None]) -> Element:
        """A group with this filter on each frame. CSS cannot key a filter's numbers, so it switches between filters."""
        numbers = []
        for region, primitives in (each or ((), []) for each in filters):
            number = -1
            if primitives:
                element = Element("filter", _placed(region), filterUnits="userSpaceOnUse")
                element.set("color-interpolation-filters", "sRGB")
                element.extend(primitives)
                number = self._define(element)
            numbers.append(number)
        if max(numbers) < 0:
            return parent
        stops = [
            Stop(frame, number, None) for frame, number in enumerate(numbers) if numbers[frame - 1 : frame] != [number]
        ]
        style = self._styles.animate(stops, lambda k: "filter:none" if k < 0 else f"filter:url(#sprite-effect-{k})")
        return SubElement(parent, "g", style=style)

    def _blur_and_colour(self, drawing: Drawing | None) -> Filter | None:
        if drawing is None:
            return None
        primitives = [Element("feGaussianBlur", stdDeviation=f"{drawing.blur:.3f}")] * (drawing.blur >= LEAST_BLUR)
        if drawing.colour is not None:
            primitives.append(Element("feComponentTransfer"))
            for channel, (gain, offset) in zip("RGB", drawing.colour.T, strict=True):
                SubElement(
                    primitives[-1], f"feFunc{channel}", type="linear", slope=f"{gain:.4f}", intercept=f"{offset:.4f}"
                )
        return _grown(self._box, math.ceil(BLUR_REACH * drawing.blur)), primitives

    def _window(self, window: Window, owner: Sprite | Group) -> Element:
        content, (motion, cels) = Element("g"), window_mask(window, self._scene.frame_count)
        group = self._styles.moved(self._in_parents(content, owner), motion, can_flip=False)
        if cels is not None:
            self._add_cels(group, cels)
        elif window.shape == "ellipse":
            SubElement(group, "circle", r=f"{SHAPE_SIDE / 2:g}")
        else:
            SubElement(group, "rect", _placed(_grown((0, 0, 0, 0), SHAPE_SIDE / 2)))
        return content

    def _reveal(self, reveal: Reveal, owner: Sprite | Group) -> Element:
        """The map, with a filter that turns its grey into the share that shows."""
        content, softness = Element("g"), max(reveal.softness, LEAST_REVEAL_SOFTNESS)
        box = reveal.box or ((0, 0, *owner.size) if isinstance(owner, Sprite) else self._box)
        thresholds: list[Filter | None] = []
        for progress in reveal.progress.evaluate(self._frames).clip(0, 1):
            matrix = f"{'0 ' * 15}{-1 / softness:.5f} 0 0 0 {progress * (1 + softness) / softness:.5f}"
            thresholds.append((self._box, [Element("feColorMatrix", values=matrix)]))
        group = self._styles.moved(self._in_parents(self._filtered(content, thresholds), owner), owner.motion)
        _continued_image(group, reveal.map, box, self._reach(owner))
        return content

    def _reach(self, owner: Sprite | Group) -> Box:
        """The part of its own space that is ever in the frame, within reason."""
        corners = affine.apply(
            affine.invert(world_matrices(self._scene, owner, self._frames)), affine.corners(self._box)
        )
        limit = 8 * max(*self._box, *(owner.size if isinstance(owner, Sprite) else ()))
        return np.r_[corners.min((0, 1)), corners.max((0, 1))].clip(-limit, limit).tolist()


def _continued_image(parent: Element, picture: np.ndarray, box: Box, reach: Box) -> None:
    """A picture stretched over a box, and its edge texels stretched from there to the reach."""

    def spans(axis: int) -> list[tuple[slice, float, float]]:
        start, end = box[axis], box[axis + 2]
        # The outer pieces run a little way under the middle one, or their soft edges would leave a seam.
        inset = (end - start) / 4
        before, after = min(reach[axis], start - 1), max(reach[axis + 2], end + 1)
        return [(np.s_[:1], before, start + inset), (np.s_[-1:], end - inset, after), (np.s_[:], start, end)]

    for rows, y0, y1 in spans(1):
        for columns, x0, x1 in spans(0):
            _image(parent, data_uri(picture[rows, columns]), (x0, y0, x1, y1))


def _image(parent: Element, uri: str, box: Box) -> Element:
    return SubElement(parent, "image", _placed(box), preserveAspectRatio="none", href=uri)


def _placed(box: Box) -> dict[str, str]:
    x0, y0, x1, y1 = box
    return {name: f"{value:.7g}" for name, value in {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}.items()}


def _grown(box: Box, margin: float) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
