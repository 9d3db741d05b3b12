"""The CSS keyframes of an SVG file, and the nested groups that they move."""

import math
from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement

from spritecore.formats.eases import Stop, motion_stops
from spritecore.model.motion import AT_REST, Motion
from spritecore.model.scene import Scene

Declaration = Callable[[float], str]
TRANSFORMS: dict[str, Declaration] = {
    "x": lambda value: f"transform:translateX({value:.4f}px)",
    "y": lambda value: f"transform:translateY({value:.4f}px)",
    "rotation": lambda value: f"transform:rotate({math.degrees(value):.4f}deg)",
    "scale_x": lambda value: f"transform:scaleX({value:.6f})",
    "scale_y": lambda value: f"transform:scaleY({value:.6f})",
    "shear": lambda value: f"transform:skewX({math.degrees(math.atan(value)):.4f}deg)",
}
"""Each channel's CSS, outermost first. A group each lets them have their own keys."""
HEAD_START = "-0.01ms"
"""Keeps rounding from showing a jump one frame late."""


class Styles:
    """Gathers the keyframes of one file."""

    def __init__(self, scene: Scene) -> None:
        self._frame_count, self._seconds = scene.frame_count, scene.frame_count / scene.fps
        self._names: dict[str, str] = {}

    def sheet(self) -> str:
        return "\n".join(f"@keyframes {name}{{{keyframes}}}" for keyframes, name in self._names.items())

    def animate(self, stops: list[Stop], declare: Declaration, resting: float | None = None) -> str:
        """The style of an element that follows these stops. Where nothing plays: `resting`, or its longest hold."""
        if len(stops) == 1:
            return declare(stops[0].value)
        if resting is None:
            holds = zip(stops, [*(stop.frame for stop in stops[1:]), self._frame_count], strict=True)
            resting = max(holds, key=lambda hold: (not hold[0].ease, hold[1] - hold[0].frame))[0].value
        # CSS would ease from the resting value to the first stop, and back from the last.
        keyframes = "".join(
            f"{100 * stop.frame / self._frame_count:.8f}%"
            f"{{{declare(stop.value)};animation-timing-function:{_timing(stop)}}}"
            for stop in [Stop(0, stops[0].value, None), *stops, Stop(self._frame_count, stops[-1].value, None)]
        )
        name = self._names.setdefault(keyframes, f"sprite-keys-{len(self._names)}")
        return f"{declare(resting)};animation:{name} {self._seconds:.7f}s {HEAD_START} infinite"

    def moved(self, parent: Element, motion: Motion, can_flip: bool = True) -> Element:
        """Adds groups that follow a motion. Returns the innermost, which is in the space that the motion places."""
        channels = motion_stops(motion, self._frame_count, can_flip)
        for name, declare in TRANSFORMS.items():
            if len(channels[name]) > 1 or channels[name][0].value != AT_REST[name]:
                parent = SubElement(parent, "g", style=self.animate(channels[name], declare))
        x, y = motion.anchor
        return SubElement(parent, "g", transform=f"translate({-x:.4f} {-y:.4f})") if x or y else parent


def _timing(stop: Stop) -> str:
    return f"cubic-bezier({','.join(f'{number:.5f}' for number in stop.ease)})" if stop.ease else "step-end"
