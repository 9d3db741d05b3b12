"""What a sprite or a group does to its pixels besides moving them. See docs/result-format.md."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from .content import Picture
from .curves import Curve
from .motion import as_curves

Shape = Literal["rectangle", "ellipse"]
WINDOW_CHANNELS = ("x", "y", "width", "height", "rotation", "softness")
UNCOLOURED = {"gain_r": 1.0, "gain_g": 1.0, "gain_b": 1.0, "offset_r": 0.0, "offset_g": 0.0, "offset_b": 0.0}
COLOUR_CHANNELS = tuple(UNCOLOURED)


@dataclass(frozen=True)
class Window:
    """Only what is inside it shows. It lies in the parent's space, so its owner can slide in from behind its edge."""

    shape: Shape
    curves: dict[str, Curve]
    """One for each of WINDOW_CHANNELS: its centre, its size, its turn, and the width of its soft edge."""

    @classmethod
    def of(cls, shape: Shape = "rectangle", **channels: Curve | float) -> "Window":
        return cls(shape, as_curves(dict.fromkeys(WINDOW_CHANNELS, 0.0) | channels))


@dataclass(frozen=True)
class Reveal:
    """A gradient wipe: typing, write-on, draw-on. Dark texels of the map arrive first."""

    map: Picture
    """(h, w) uint8, of any size. Its edge texels continue."""
    progress: Curve
    """Nothing shows at 0, and everything at 1."""
    softness: float = 0.02
    """The span of the map's values, from 0 to 1, that is half-way in at any moment."""
    box: tuple[float, float, float, float] | None = None
    """x0, y0, x1, y1 in the owner's own space, over which the map is stretched. None is a sprite's whole texture, or
    for a group a rectangle the size of the frame."""


@dataclass(frozen=True)
class Colour:
    """Each channel of the straight, encoded colour, from 0 to 1, times a gain and plus an offset."""

    curves: dict[str, Curve]
    """One for each of COLOUR_CHANNELS."""

    @classmethod
    def of(cls, **channels: Curve | float) -> "Colour":
        return cls(as_curves(UNCOLOURED | channels))


@dataclass(frozen=True)
class Effects:
    window: Window | None = None
    reveal: Reveal | None = None
    colour: Colour | None = None
    blur: Curve = field(default_factory=Curve)
    """The standard deviation of a Gaussian, in pixels of the frame."""
    motion_blur: bool = False
    """Whether it is smeared along its path while the scene's shutter is open."""

    @property
    def is_plain(self) -> bool:
        return not (self.window or self.reveal or self.colour or self.motion_blur or self.blur.keys or self.blur.value)

    def curves(self) -> dict[str, Curve]:
        """All of them, by names such as "window width"."""
        found = {f"window {name}": curve for name, curve in (self.window.curves if self.window else {}).items()}
        found |= {f"colour {name}": curve for name, curve in (self.colour.curves if self.colour else {}).items()}
        return found | ({"reveal progress": self.reveal.progress} if self.reveal else {}) | {"blur": self.blur}

    def with_curves(self, change: Callable[[Curve], Curve]) -> "Effects":
        """With every curve changed alike, as by a retiming."""

        def changed(curves: dict[str, Curve]) -> dict[str, Curve]:
            return {name: change(curve) for name, curve in curves.items()}

        return replace(
            self,
            window=self.window and replace(self.window, curves=changed(self.window.curves)),
            reveal=self.reveal and replace(self.reveal, progress=change(self.reveal.progress)),
            colour=self.colour and Colour(changed(self.colour.curves)),
            blur=change(self.blur),
        )
