"""The paper's animation types (its Table 3), on top of a sprite's motion or as its way in or out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import bpy

from ..importer import animation
from ..importer.animation import Channel
from ..importer.axes import PIXEL
from ..model.curves import Curve, Key, combine, through
from . import poses

SIDES = {"LEFT": (0, 0), "BOTTOM": (0, 1), "RIGHT": (1, 0), "TOP": (1, 1)}
"""Each edge of the frame, as an index of `poses.clearances`."""
VANISHING = {"SCALE": ("scale_x", "scale_y", "opacity"), "FADE": ("opacity",), "ZOOM": ("scale_x", "scale_y")}
"""The channels that each of these takes to 0."""


def add_on_top(
    scene: bpy.types.Scene, sprite: bpy.types.Object, effect: str, start: float, length: float, side: str, amount: float
) -> None:
    """In the delta channels, so that the decomposed keys stay as they are."""
    for name, curve in _flourish(scene, effect, side, amount).items():
        _overlay(sprite, name, curve.retimed(length, start), [animation.added(sprite, name)])


def replace_end(
    scene: bpy.types.Scene,
    sprite: bpy.types.Object,
    effect: str,
    is_exit: bool,
    start: float | None,
    length: float,
    side: str,
    amount: float,
) -> None:
    """Replace its entrance or exit. With no `start`, an entrance begins and an exit ends when the old one did."""
    rest = poses.stay(scene, sprite)[is_exit]
    old = [frame for frame in poses.key_frames(sprite) if (frame > rest if is_exit else frame < rest)]
    if start is None:
        start = min([*old[-1:], scene.frame_end]) - length if is_exit else max([*old[:1], scene.frame_start])
        start = _cut_frame(scene, sprite, is_exit, length, start)
    channels = [kind(sprite, name) for name in animation.BASE for kind in (animation.base, animation.added)]
    for channel in filter(None, [*channels, animation.shear(sprite)]):
        _drop_keys(channel, rest, is_exit)

    if effect == "SLIDE":
        edge, axis = SIDES[side]
        distance = PIXEL - poses.clearances(scene, sprite, rest)[edge, axis]
        curves = {"xy"[axis]: _arrival(distance if edge else -distance, 0, is_exit)}
    elif effect in VANISHING:
        curves = {name: _arrival(0, 1, is_exit) for name in VANISHING[effect]}
    else:
        curves = _flourish(scene, effect, side, amount)
        if effect == "ROTATE" and not is_exit:
            curves["rotation"] = curves["rotation"].scaled(1, -curves["rotation"].keys[-1].value)
    timed = [(name, curve.retimed(length, start)) for name, curve in curves.items()]
    edge_frame = start + length if is_exit else start
    if effect != "SLIDE" and effect not in VANISHING and scene.frame_start < edge_frame < scene.frame_end:
        frames = [edge_frame, edge_frame + 1] if is_exit else [edge_frame - 1, edge_frame]
        timed.append(("opacity", through(frames, [1, 0] if is_exit else [0, 1], "constant")))
    for name, curve in timed:
        _overlay(sprite, name, curve, [animation.base(sprite, name), animation.added(sprite, name)])


def _cut_frame(scene: bpy.types.Scene, sprite: bpy.types.Object, is_exit: bool, length: float, start: float) -> float:
    """`start`, kept within the frames on which the sprite shows, since keys may lie outside its shot."""
    frames = range(scene.frame_start, scene.frame_end + 1)
    seen = [
        frame for frame, opacity in zip(frames, animation.evaluate(sprite, "opacity", frames), strict=True) if opacity
    ]
    if not seen:
        return start
    return min(start, seen[-1] + 1 - length) if is_exit else max(start, seen[0] - 1)


def _flourish(scene: bpy.types.Scene, effect: str, side: str, amount: float) -> dict[str, Curve]:
    """Curves from time 0 to 1 that leave the sprite as they found it, but for the turns of "ROTATE"."""
    edge, axis = SIDES[side]
    reach = float(poses.half_frame(scene).min()) * amount * (1 if edge else -1)
    if effect == "ROTATE":
        return {"rotation": through([0, 1], [0, -math.tau * amount])}
    swings: dict[str, dict[str, Sequence[float]]] = {
        "NONE": {},
        "SLIDE": {"xy"[axis]: (0, 0.2 * reach, 0)},
        "ZOOM": dict.fromkeys(VANISHING["ZOOM"], (1, 1 + 0.2 * amount, 1)),
        "SCALE": dict.fromkeys(VANISHING["SCALE"], (1, max(1 - amount, 0), 1)),
        "FADE": {"opacity": (1, max(1 - amount, 0), 1)},
        "SHAKE": {"xy"[axis]: (0, *[0.03 * reach, -0.03 * reach] * 3, 0)},
        "SPIN": {f"scale_{'xy'[axis]}": (1, *[-1, 1] * max(round(amount), 1))},
        "FLASH": {"opacity": (1, *[0, 1] * max(round(2 * amount), 1))},
    }
    return {name: _eased(values) for name, values in swings[effect].items()}


def _eased(values: Sequence[float]) -> Curve:
    step = 1 / (len(values) - 1)
    times = [place * step for place in range(len(values))]
    keys = (Key(t, value, (t - step / 3, value), (t + step / 3, value)) for t, value in zip(times, values, strict=True))
    return Curve(values[0], tuple(keys))


def _arrival(away: float, home: float, is_exit: bool) -> Curve:
    """A cubic ease that is fastest at the far end."""
    if is_exit:
        return Curve(home, (Key(0, home, (-1 / 3, home), (1 / 3, home)), Key(1, away, (2 / 3, home), (4 / 3, away))))
    return Curve(away, (Key(0, away, (-1 / 3, away), (1 / 3, home)), Key(1, home, (2 / 3, home), (4 / 3, home))))


def _drop_keys(channel: Channel, rest: float, is_exit: bool) -> None:
    """Those on the far side of `rest`. A motion that runs on through it, such as an endless turn, is left whole."""
    curve = channel.read()
    if curve is None or not curve.keys:
        return
    kept = [key for key in curve.keys if (key.frame <= rest + 0.01 if is_exit else key.frame >= rest - 0.01)]
    value = float(channel.evaluate([rest])[0])
    if kept and abs(kept[-1 if is_exit else 0].value - value) > 1e-3:
        return
    # What remains of the entrance's last key or the exit's first is a hold, which needs no key.
    edge, inner = (-1, -2) if is_exit else (0, 1)
    while len(kept) > 1 and _is_hold(*sorted((kept[edge], kept[inner]), key=lambda key: key.frame)):
        del kept[edge]
    channel.write(replace(curve, value=value, keys=tuple(kept) if len(kept) > 1 else ()))


def _is_hold(first: Key, second: Key) -> bool:
    values = [first.value, second.value, *([first.right[1], second.left[1]] if first.interpolation == "bezier" else [])]
    return max(values) - min(values) < 1e-5


def _overlay(sprite: bpy.types.Object, name: str, curve: Curve, channels: list[Channel]) -> None:
    """Into the first channel that is at rest meanwhile. If none is, the last gets a key a frame."""
    multiply = name in animation.MULTIPLIED
    for channel in channels:
        present = channel.read()
        if combined := present and combine(present, curve, multiply):
            channel.write(combined)
            return
    ends = [*poses.key_frames(sprite), curve.keys[0].frame, curve.keys[-1].frame]
    frames = range(math.floor(min(ends)), math.ceil(max(ends)) + 1)
    old, new = channels[-1].evaluate(frames), animation.sample(curve, frames)
    channels[-1].write(through(frames, (old * new if multiply else old + new).tolist()))
