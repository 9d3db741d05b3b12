"""The entrances and exits that are made of masks: a wipe, an iris and a typewriter.

A wipe or an iris is a window, which stands wide open while the sprite stays, so that no later edit is cut off by it.
If the window is needed for something else, they are a reveal.
"""

from dataclasses import replace

import bpy
import numpy as np

from ..importer import effects
from ..importer.axes import PIXEL
from ..model.curves import Curve, through
from ..model.effects import Shape, Window
from ..model.errors import SpriteError
from ..model.motion import as_curves
from . import keys, poses, reveals, windows

MASKS = ("WIPE", "IRIS", "TYPEWRITER")
MARGIN = 2 * PIXEL
OPEN = 4
"""The size of an open window, in longer sides of the frame."""


def needs_reveal(scene: bpy.types.Scene, owner: bpy.types.Object, effect: str, rest: float, is_exit: bool) -> bool:
    """Whether one of MASKS has to be a reveal. It raises, before anything is changed, if that is taken too."""
    old = effects.read(owner)
    if effect == "TYPEWRITER":
        typed = reveals.typewriter(owner, Curve())
        if old.reveal and old.reveal.map == typed.map:
            return True
    else:
        can_share = old.window and old.window.shape == _shape(effect) and not windows.hides(owner, [rest])[0]
        if can_share or not _uses_window(scene, owner, rest, is_exit):
            return False
    if _uses_reveal(scene, owner, rest, is_exit):
        raise SpriteError(
            f"{owner.name} has no mask to spare for that. Group it and animate the group, or remove its reveal."
        )
    return True


def clear(scene: bpy.types.Scene, owner: bpy.types.Object, rest: float, is_exit: bool) -> None:
    """Take away the effects' part in the old entrance or exit, and any mask that had no other."""
    if not effects.channels(owner):
        return
    keeps_window, keeps_reveal = (uses(scene, owner, rest, is_exit) for uses in (_uses_window, _uses_reveal))
    for channel in effects.channels(owner).values():
        keys.drop_end(channel, rest, is_exit)
    old = effects.read(owner)
    window, reveal = old.window if keeps_window else None, old.reveal if keeps_reveal else None
    effects.write(owner, replace(old, window=window, reveal=reveal))


def make_way(scene: bpy.types.Scene, owner: bpy.types.Object, start: float, end: float, is_exit: bool) -> None:
    """Open a window that is there for the other end, while a new entrance or exit would run into it."""
    if not effects.window_of(owner) or windows.hides(owner, [start if is_exit else end])[0]:
        return
    if windows.hides(owner, np.arange(start, end + 1).tolist()).any():
        for name in ("width", "height"):
            channel, opened = effects.channels(owner)[f"window {name}"], _open_size(scene)
            wide = Curve(opened, (keys.held(start if is_exit else end, opened),))
            channel.write(keys.spliced(channel.read_or_sample(_frames(scene)), wide, is_exit))


def add_reveal(
    owner: bpy.types.Object, effect: str, span: tuple[float, float], is_exit: bool, edge: tuple[int, int]
) -> None:
    """After `clear`. A wipe comes from, or leaves by, the `edge`: a side (0 is left or bottom) and an axis."""
    old, (start, end) = effects.read(owner), span
    ends = (1, 0) if is_exit else (0, 1)
    progress = through(span, ends) if effect == "TYPEWRITER" else keys.eased(ends).retimed(end - start, start)
    progress = keys.spliced(old.reveal.progress, progress, is_exit) if old.reveal else progress
    if effect == "WIPE":
        reveal = reveals.wipe(owner, progress, *edge)
    else:
        reveal = (reveals.iris if effect == "IRIS" else reveals.typewriter)(owner, progress)
    effects.write(owner, replace(old, reveal=reveal))


def add_window(
    scene: bpy.types.Scene,
    owner: bpy.types.Object,
    effect: str,
    span: tuple[float, float],
    is_exit: bool,
    edge: tuple[int, int],
) -> None:
    """As `add_reveal`."""
    (start, end), (side, axis), opened = span, edge, _open_size(scene)
    points = poses.placed(owner, np.linspace(start, end, 9).tolist()).reshape(-1, 2)
    low, high = poses.bounds(points) + np.array([[-MARGIN], [MARGIN]])
    (x, y), (width, height) = ((low + high) / 2).tolist(), (high - low).tolist()
    if effect == "IRIS":
        width = height = 2 * (float(np.linalg.norm(points - (x, y), axis=1).max()) + MARGIN)
    full = {"x": x, "y": y, "width": width, "height": height, "rotation": 0.0, "softness": 0.0}
    closing = {"xy"[axis]: float((low, high)[side][axis]), ("width", "height")[axis]: 0.0}
    shut = full | (closing if effect == "WIPE" else {"width": 0.0, "height": 0.0})
    old = effects.read(owner).window
    resting = old.curves if old else as_curves(full | {"width": opened, "height": opened})
    # The frame next to the stay is left for the cut between covering the sprite and standing open.
    length = max(end - start - 1, 1)
    curves = {}
    for name in full:
        ease = keys.eased((full[name], shut[name]) if is_exit else (shut[name], full[name]))
        ease = ease.retimed(length, end - length if is_exit else start)
        curves[name] = keys.spliced(resting[name], ease, is_exit)
    effects.write(owner, replace(effects.read(owner), window=Window(_shape(effect), curves)))


def _uses_window(scene: bpy.types.Scene, owner: bpy.types.Object, rest: float, is_exit: bool) -> bool:
    return bool(effects.window_of(owner) and windows.hides(owner, _remaining(scene, rest, is_exit)).any())


def _uses_reveal(scene: bpy.types.Scene, owner: bpy.types.Object, rest: float, is_exit: bool) -> bool:
    progress = effects.channels(owner).get("reveal progress")
    return bool(progress and progress.evaluate(_remaining(scene, rest, is_exit)).min() < 0.999)


def _remaining(scene: bpy.types.Scene, rest: float, is_exit: bool) -> list[float]:
    """The frames that replacing this end leaves as they are."""
    return [rest, *(frame for frame in _frames(scene) if (frame < rest if is_exit else frame > rest))]


def _frames(scene: bpy.types.Scene) -> range:
    return range(scene.frame_start, scene.frame_end + 1)


def _shape(effect: str) -> Shape:
    return "ellipse" if effect == "IRIS" else "rectangle"


def _open_size(scene: bpy.types.Scene) -> float:
    return float(OPEN * 2 * poses.half_frame(scene).max())
