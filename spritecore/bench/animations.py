"""The animations of the paper's Table 3, as curves about a sprite's resting pose."""

from collections.abc import Sequence

import numpy as np

from spritecore.model.curves import Curve, Key
from spritecore.model.motion import CHANNELS, Motion

Animation = dict[str, Curve]
"""Curves by channel. x, y and rotation add to the resting pose; scale and opacity multiply it."""
Ease = tuple[float, float, float, float]
"""The two handles of a CSS `cubic-bezier`."""
Span = tuple[float, float]
"""A first and a last frame."""

LINEAR: Ease = (1 / 3, 1 / 3, 2 / 3, 2 / 3)
SMOOTH: Ease = (0.42, 0, 0.58, 1)
EASE_OUT: Ease = (0.22, 0.8, 0.4, 1)
OVERSHOOT: Ease = (0.34, 1.56, 0.64, 1)

_FACTORS = ("scale_x", "scale_y", "opacity")


def keyed(points: Sequence[tuple[float, float]], ease: Ease = SMOOTH) -> Curve:
    """A curve through (frame, value) points, with the same ease between each two."""
    at = np.array(points, float)
    steps = np.diff(at, axis=0)
    lefts = np.vstack([at[:1], at[:-1] + steps * ease[2:]]).tolist()
    rights = np.vstack([at[:-1] + steps * ease[:2], at[-1:]]).tolist()
    rows = zip(at.tolist(), lefts, rights, strict=True)
    return Curve(points[0][1], tuple(Key(t, value, tuple(left), tuple(right)) for (t, value), left, right in rows))


def _visit(away: float, rest: float, enter: Span | None, leave: Span | None, ease: Ease) -> Curve:
    arriving = [(enter[0], away), (enter[1], rest)] if enter else []
    leaving = [(leave[0], rest), (leave[1], away)] if leave else []
    return keyed(arriving + leaving, ease)


def slide(
    offset: tuple[float, float], enter: Span | None = None, leave: Span | None = None, ease: Ease = SMOOTH
) -> Animation:
    """Arrive from, and leave for, the point that lies `offset` pixels from the resting place."""
    return {name: _visit(away, 0, enter, leave, ease) for name, away in zip("xy", offset, strict=True) if away}


def fade(enter: Span | None = None, leave: Span | None = None, ease: Ease = SMOOTH) -> Animation:
    return {"opacity": _visit(0, 1, enter, leave, ease)}


def zoom(enter: Span | None = None, leave: Span | None = None, ease: Ease = SMOOTH) -> Animation:
    return dict.fromkeys(("scale_x", "scale_y"), _visit(0, 1, enter, leave, ease))


def scale(enter: Span | None = None, leave: Span | None = None, ease: Ease = SMOOTH) -> Animation:
    """The paper's "Scale": a zoom and a fade together."""
    return zoom(enter, leave, ease) | fade(enter, leave, ease)


def _swing(span: Span, values: Sequence[float]) -> Curve:
    return keyed(list(zip(np.linspace(*span, len(values)).tolist(), values, strict=True)))


def shake(offset: tuple[float, float], span: Span, times: int = 3) -> Animation:
    """Swing `offset` pixels either side of the resting place."""
    return {name: _swing(span, [0, *[by, -by] * times, 0]) for name, by in zip("xy", offset, strict=True) if by}


def spin(span: Span, channel: str = "scale_x", times: int = 1) -> Animation:
    """Turn like a coin, through zero width (or zero height, for "scale_y")."""
    return {channel: _swing(span, [1, *[-1, 1] * times])}


def flash(span: Span, times: int = 3) -> Animation:
    return {"opacity": _swing(span, [1, *[0, 1] * times])}


def rotate(degrees: float, span: Span, ease: Ease = SMOOTH) -> Animation:
    """Turn clockwise in the picture's plane. The paper's clips never do."""
    return {"rotation": keyed([(span[0], 0), (span[1], np.radians(degrees))], ease)}


def posed(anchor: tuple[float, float], rest: dict[str, float], animation: Animation) -> Motion:
    """The motion of a sprite that rests at these channel values, and plays the animation about them."""
    curves = {}
    for name in CHANNELS:
        neutral = float(name in _FACTORS)
        value = rest.get(name, neutral)
        curves[name] = animation.get(name, Curve(neutral)).scaled(*((value, 0) if neutral else (1, value)))
    return Motion(anchor, curves)
