"""A keyed value, as the result format and Blender's F-curves both describe it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

Point = tuple[float, float]
INTERPOLATIONS = ("constant", "linear", "bezier")
"""In the order of Blender's own numbering."""


@dataclass(frozen=True)
class Key:
    frame: float
    value: float
    left: Point
    right: Point
    interpolation: str = "bezier"

    def moved(self, move: Callable[[float, float], Point]) -> "Key":
        return Key(*move(self.frame, self.value), move(*self.left), move(*self.right), self.interpolation)


@dataclass(frozen=True)
class Curve:
    """With no keys the curve is `value` throughout."""

    value: float
    keys: tuple[Key, ...] = ()

    def scaled(self, gain: float, offset: float = 0) -> "Curve":
        keys = tuple(key.moved(lambda frame, value: (frame, value * gain + offset)) for key in self.keys)
        return Curve(self.value * gain + offset, keys)

    def retimed(self, stretch: float, shift: float = 0) -> "Curve":
        keys = tuple(key.moved(lambda frame, value: (frame * stretch + shift, value)) for key in self.keys)
        return Curve(self.value, keys)


def through(frames: Sequence[float], values: Sequence[float], interpolation: str = "linear") -> Curve:
    """A curve through samples, less the keys that a hold makes needless."""
    if max(values) - min(values) < 1e-7:
        return Curve(float(values[0]))
    keys = []
    for index, (frame, value) in enumerate(zip(map(float, frames), map(float, values), strict=True)):
        neighbours = values[max(index - 1, 0) : index + (1 if interpolation == "constant" else 2)]
        if max(neighbours) - min(neighbours) >= 1e-7 or (index == 0 and interpolation == "constant"):
            keys.append(Key(frame, value, (frame - 0.3, value), (frame + 0.3, value), interpolation))
    return Curve(float(values[0]), tuple(keys))


def combine(first: Curve, second: Curve, multiply: bool) -> Curve | None:
    """The sum or product as one curve with the same keys, or None if both move at once."""

    def with_constant(curve: Curve, constant: float) -> Curve:
        return curve.scaled(constant) if multiply else curve.scaled(1, constant)

    if not second.keys:
        return with_constant(first, second.value)
    if not first.keys:
        return with_constant(second, first.value)
    early, late = sorted((first, second), key=lambda curve: curve.keys[0].frame)
    if early.keys[-1].frame > late.keys[0].frame:
        return None
    *before, last = with_constant(early, late.keys[0].value).keys
    following, *after = with_constant(late, early.keys[-1].value).keys
    if last.frame == following.frame:
        joint = [replace(following, left=last.left)]
    else:
        joint = [replace(last, interpolation="linear"), following]
    return Curve(last.value, (*before, *joint, *after))
