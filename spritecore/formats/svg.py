"""One looping SVG file, animated by CSS keyframes so that it also plays in an <img>. See docs/exports.md."""

import math
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from spritecore.formats.eases import Stop, sampled_stops, stops_of
from spritecore.formats.embedding import data_uri, sprites_to_embed, texture_stops
from spritecore.model.scene import Scene, Sprite

Declaration = Callable[[float], str]
TRANSFORMS: dict[str, tuple[float, Declaration]] = {
    "x": (0, lambda value: f"transform:translateX({value:.4f}px)"),
    "y": (0, lambda value: f"transform:translateY({value:.4f}px)"),
    "rotation": (0, lambda value: f"transform:rotate({math.degrees(value):.4f}deg)"),
    "scale_x": (1, lambda value: f"transform:scaleX({value:.6f})"),
    "scale_y": (1, lambda value: f"transform:scaleY({value:.6f})"),
    "shear": (0, lambda value: f"transform:skewX({math.degrees(math.atan(value)):.4f}deg)"),
}
"""Each channel's neutral value and CSS, outermost first. A group each lets them have their own keys."""
HEAD_START = "-0.01ms"
"""Keeps rounding from showing a jump one frame late."""


class _Styles:
    """Gathers the keyframes of one file."""

    def __init__(self, scene: Scene) -> None:
        self.frame_count, self.seconds = scene.frame_count, scene.frame_count / scene.fps
        self.rules: list[str] = []

    def animate(self, stops: list[Stop], declare: Declaration) -> str:
        """The style of an element that follows these stops. Where nothing plays, it shows the longest hold."""
        ends = [*(stop.frame for stop in stops[1:]), self.frame_count]
        resting = max(zip(stops, ends, strict=True), key=lambda hold: (not hold[0].ease, hold[1] - hold[0].frame))[0]
        if len(stops) == 1:
            return declare(resting.value)
        # CSS would ease from the resting value to the first stop, and back from the last.
        keyframes = "".join(
            f"{100 * stop.frame / self.frame_count:.8f}%"
            f"{{{declare(stop.value)};animation-timing-function:{_timing(stop)}}}"
            for stop in [Stop(0, stops[0].value, None), *stops, Stop(self.frame_count, stops[-1].value, None)]
        )
        name = f"sprite-keys-{len(self.rules)}"
        self.rules.append(f"@keyframes {name}{{{keyframes}}}")
        return f"{declare(resting.value)};animation:{name} {self.seconds:.7f}s {HEAD_START} infinite"


def write(scene: Scene, folder: Path) -> None:
    size = {"width": str(scene.width), "height": str(scene.height)}
    root = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {scene.width} {scene.height}")
    sheet, styles = SubElement(root, "style"), _Styles(scene)
    # A window of another shape shows more than the viewBox; the inner element crops to the frame.
    frame = SubElement(root, "svg", size)
    for sprite in sprites_to_embed(scene):
        _add_sprite(frame, sprite, styles)
    sheet.text = "\n".join(styles.rules)
    ElementTree(root).write(folder / "animation.svg", "utf-8", xml_declaration=True)


def _add_sprite(parent: Element, sprite: Sprite, styles: _Styles) -> None:
    curves, frame_count = sprite.motion.curves, styles.frame_count
    group = SubElement(parent, "g", {"data-name": "".join(filter(str.isprintable, sprite.name))})
    for name, (neutral, declare) in TRANSFORMS.items():
        # CSS would ease a shear's angle, where the curve eases its tangent.
        stops = (sampled_stops if name == "shear" else stops_of)(curves[name], frame_count)
        if len(stops) > 1 or stops[0].value != neutral:
            group = SubElement(group, "g", style=styles.animate(stops, declare))
    opacity = stops_of(curves["opacity"], frame_count, (0, 1))
    group = SubElement(group, "g", style=styles.animate(opacity, lambda value: f"opacity:{value:.4f}"))

    height, width = sprite.textures[0].shape[:2]
    x, y = sprite.motion.anchor
    place = {"x": f"{-x:.4f}", "y": f"{-y:.4f}", "width": str(width), "height": str(height)}
    for index, stops in texture_stops(sprite).items():
        image = SubElement(group, "image", place, href=data_uri(sprite.textures[index]))
        if len(stops) > 1:
            image.set("style", styles.animate(stops, lambda value: f"opacity:{value:g}"))


def _timing(stop: Stop) -> str:
    return f"cubic-bezier({','.join(f'{number:.5f}' for number in stop.ease)})" if stop.ease else "step-end"
