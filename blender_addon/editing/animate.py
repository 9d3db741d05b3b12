"""The paper's animation types (its Table 3) and a few more, on top of a sprite's motion or as its way in or out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..importer import animation, effects, groups, touch_ups
from ..importer.animation import Channel
from ..importer.axes import PIXEL
from ..importer.scene import suit_content
from ..model.curves import Curve, combine, through
from ..model.errors import SpriteError
from . import keys, offstage, poses, transitions

SIDES = {"LEFT": (0, 0), "BOTTOM": (0, 1), "RIGHT": (1, 0), "TOP": (1, 1)}
"""Each edge of the frame, as an index of `offstage.clearances`."""
VANISHING = {
    "SCALE": ("scale_x", "scale_y", "opacity"),
    "FADE": ("opacity",),
    "ZOOM": ("scale_x", "scale_y"),
    "FOCUS": ("opacity",),
}
"""The channels that each of these takes to 0."""
OUT_OF_FOCUS = 0.02
"""The blur of "FOCUS", as a share of the frame's shorter side."""


def add_on_top(
    scene: bpy.types.Scene, sprite: bpy.types.Object, effect: str, start: float, length: float, side: str, amount: float
) -> None:
    """In the delta channels, so that the decomposed keys stay as they are."""
    if effect in transitions.MASKS:
        raise SpriteError(f"{effect.title()} hides the sprite at one end, so choose it as an entrance or an exit.")
    if effect == "FOCUS":
        _blur(scene, sprite, keys.eased((0, amount, 0)).retimed(length, start))
    for name, curve in _flourish(scene, effect, side, amount).items():
        _overlay(sprite, name, curve.retimed(length, start), [animation.added(sprite, name)])
    suit_content(scene)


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
    as_reveal = effect in transitions.MASKS and transitions.needs_reveal(scene, sprite, effect, rest, is_exit)
    old = [frame for frame in poses.key_frames(sprite) if (frame > rest if is_exit else frame < rest)]
    if start is None:
        start = min([*old[-1:], scene.frame_end]) - length if is_exit else max([*old[:1], scene.frame_start])
        start = _cut_frame(scene, sprite, is_exit, length, start)
    transitions.clear(scene, sprite, rest, is_exit)
    touch_ups.drop(sprite, *((rest, math.inf) if is_exit else (-math.inf, rest)))
    channels = [kind(sprite, name) for name in animation.BASE for kind in (animation.base, animation.added)]
    for channel in filter(None, [*channels, animation.shear(sprite)]):
        keys.drop_end(channel, rest, is_exit)

    if effect in transitions.MASKS and not as_reveal:
        transitions.add_window(scene, sprite, effect, (start, start + length), is_exit, SIDES[side])
    elif as_reveal:
        transitions.add_reveal(sprite, effect, (start, start + length), is_exit, SIDES[side])
    else:
        _move(scene, sprite, effect, is_exit, rest, (start, length), side, amount)
        transitions.make_way(scene, sprite, start, start + length, is_exit)
    suit_content(scene)


def _move(
    scene: bpy.types.Scene,
    sprite: bpy.types.Object,
    effect: str,
    is_exit: bool,
    rest: float,
    when: tuple[float, float],
    side: str,
    amount: float,
) -> None:
    start, length = when
    if effect == "FOCUS":
        _blur(scene, sprite, keys.eased((0, amount) if is_exit else (amount, 0)).retimed(length, start))
    if effect == "SLIDE":
        (edge, axis), frame = SIDES[side], poses.at_rest(scene, sprite)[is_exit] if groups.group_of(sprite) else rest
        distance = PIXEL - offstage.clearances(scene, sprite, frame)[edge, axis]
        way = np.linalg.pinv(animation.parent_matrices(sprite, [frame])[0, :, :2])[:, axis] * distance
        steps = zip("xy", (way if edge else -way).tolist(), strict=True)
        curves = {name: keys.arrival(step, 0, is_exit) for name, step in steps if abs(step) > 1e-6}
    elif effect in VANISHING:
        curves = {name: keys.arrival(0, 1, is_exit) for name in VANISHING[effect]}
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


def _blur(scene: bpy.types.Scene, sprite: bpy.types.Object, strength: Curve) -> None:
    curve = strength.scaled(OUT_OF_FOCUS * 2 * float(poses.half_frame(scene).min()) / PIXEL)
    if channel := effects.channels(sprite).get("blur"):
        _overlay(sprite, "blur", curve, [channel])
    else:
        effects.write(sprite, replace(effects.read(sprite), blur=curve))


def _cut_frame(scene: bpy.types.Scene, sprite: bpy.types.Object, is_exit: bool, length: float, start: float) -> float:
    """`start`, kept within the frames on which the sprite shows, since keys may lie outside its shot."""
    frames = range(scene.frame_start, scene.frame_end + 1)
    seen = np.compress(animation.world_opacity(sprite, frames) > 0, frames).tolist()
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
        "FOCUS": {},
        "SLIDE": {"xy"[axis]: (0, 0.2 * reach, 0)},
        "ZOOM": dict.fromkeys(VANISHING["ZOOM"], (1, 1 + 0.2 * amount, 1)),
        "SCALE": dict.fromkeys(VANISHING["SCALE"], (1, max(1 - amount, 0), 1)),
        "FADE": {"opacity": (1, max(1 - amount, 0), 1)},
        "SHAKE": {"xy"[axis]: (0, *[0.03 * reach, -0.03 * reach] * 3, 0)},
        "SPIN": {f"scale_{'xy'[axis]}": (1, *[-1, 1] * max(round(amount), 1))},
        "FLASH": {"opacity": (1, *[0, 1] * max(round(2 * amount), 1))},
    }
    return {name: keys.eased(values) for name, values in swings[effect].items()}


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
