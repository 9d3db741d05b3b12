"""Moving, scaling, turning and retiming a sprite as a whole. The keys themselves change, and keep their eases."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np

from ..bridge import y_up
from ..importer import animation, planes
from ..importer.axes import PIXEL
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model import affine
from ..model.errors import SpriteError
from ..sequencer import showing
from . import poses

TOUCHING = -2 * PIXEL
"""A sprite that pokes no further into the frame than this counts as off it."""
Escape = tuple[int, float, int, int, float]
"""Off the frame at one end of the scene: that end (0 or 1), the frame of rest, the side, the axis and the clearance."""


def transform(
    scene: bpy.types.Scene,
    sprite: bpy.types.Object,
    move: Sequence[float] = (0, 0),
    size: float = 1,
    turn: float = 0,
    spread: float = 1,
) -> None:
    """As `adjust`, in Blender units; and what came in from outside the frame still does."""
    if size <= 0:
        raise SpriteError("The scale must be above 0.")
    with still_as_solved(sprite):
        off_frame = escapes(scene, sprite)
        adjust(sprite, move, spread, size, turn)
        keep_off_frame(scene, sprite, off_frame)
    suit_content(scene)


def transform_together(
    scene: bpy.types.Scene,
    sprites: Sequence[bpy.types.Object],
    move: Sequence[float],
    size: float = 1,
    turn: float = 0,
) -> None:
    """Several sprites scale and turn about their common centre, and so keep their layout. One does about its origin."""
    if len(sprites) == 1 or (size, turn) == (1, 0):
        for sprite in sprites:
            transform(scene, sprite, move, size, turn)
        return
    rests = [poses.stay(scene, sprite)[:1] for sprite in sprites]
    covered = np.concatenate([poses.extents(*pair)[0] for pair in zip(sprites, rests, strict=True)])
    centre = (covered.min(0) + covered.max(0)) / 2
    x, y = centre + move
    for sprite, rest in zip(sprites, rests, strict=True):
        place = animation.matrices(sprite, rest)[0, :, 2]
        wanted = affine.apply(y_up.compose(x, y, turn, size, size), [place - centre])[0]
        transform(scene, sprite, (wanted - place * size).tolist(), size, turn, spread=size)


def adjust(sprite: bpy.types.Object, move: Sequence[float], spread: float, size: float, turn: float) -> None:
    """Multiply its position by `spread` and add `move`; scale and turn it about its origin."""
    for name, shift in zip(("x", "y"), move, strict=True):
        animation.base(sprite, name).scale(spread, shift)
        animation.added(sprite, name).scale(spread)
        animation.base(sprite, f"scale_{name}").scale(size)
    animation.base(sprite, "rotation").scale(1, turn)
    kept = state(sprite)
    kept.offset = np.multiply(kept.offset, spread) + move
    kept.spread, kept.size, kept.turn = kept.spread * spread, kept.size * size, kept.turn + turn


def escapes(scene: bpy.types.Scene, sprite: bpy.types.Object, frame_size: Sequence[int] | None = None) -> list[Escape]:
    """The ends of the scene at which the sprite is off the frame, or off one of another size."""
    if state(sprite).is_background:
        return []
    found = []
    for end, rest in enumerate(poses.stay(scene, sprite)):
        gaps = poses.clearances(scene, sprite, (scene.frame_start, scene.frame_end)[end])
        if frame_size:
            gaps += poses.half_frame(scene) - np.multiply(frame_size, PIXEL / 2)
        side, axis = divmod(int(gaps.argmax()), 2)
        if gaps[side, axis] > TOUCHING:
            found.append((end, rest, side, axis, float(gaps[side, axis])))
    return found


def keep_off_frame(scene: bpy.types.Scene, sprite: bpy.types.Object, before: list[Escape]) -> None:
    """Lengthen or shorten the way in and out, so that the sprite clears the frame by as much as it did."""
    for end, rest, side, axis, clearance in before:
        frame, name = (scene.frame_start, scene.frame_end)[end], "xy"[axis]
        lacking = clearance - poses.clearances(scene, sprite, frame)[side, axis]
        away, home = animation.evaluate(sprite, name, [frame, rest])
        travel = (away - home) * (1 if side else -1)
        if abs(lacking) < 0.01 * PIXEL or min(travel, travel + lacking) < PIXEL:
            continue
        for channel in (animation.base(sprite, name), animation.added(sprite, name)):
            centre = channel.evaluate([rest])[0]
            for key in channel.fcurve.keyframe_points if channel.fcurve else []:
                for point in (key.co, key.handle_left, key.handle_right):
                    if point.x > rest if end else point.x < rest:
                        point.y = centre + (point.y - centre) * (1 + lacking / travel)
            channel.scale(1)


def retime(scene: bpy.types.Scene, sprite: bpy.types.Object, delay: float, speed: float, part: str) -> None:
    """All the keys of the "SPRITE", or only its "ENTRANCE" or "EXIT". The first of them is the pivot."""
    arrival, departure = poses.stay(scene, sprite)
    chosen: Callable[[float], bool] = {
        "SPRITE": lambda frame: True,
        "ENTRANCE": lambda frame: frame <= arrival + 0.01,
        "EXIT": lambda frame: frame >= departure - 0.01,
    }[part]
    frames = poses.key_frames(sprite)
    moved = [frame for frame in frames if chosen(frame)]
    lacks_part = {"ENTRANCE": arrival <= scene.frame_start, "EXIT": departure >= scene.frame_end}.get(part)
    if not moved or lacks_part:
        raise SpriteError(
            f"{sprite.name} has no {'keys' if part == 'SPRITE' else part.lower()}. Use Animate to add some."
        )
    stretch = 1 / speed
    shift = moved[0] * (1 - stretch) + delay
    later = [frame * stretch + shift if chosen(frame) else frame for frame in frames]
    if (np.diff(later) <= 0).any():
        raise SpriteError(
            f"That takes the {part.lower()} of {sprite.name} past its other keys. Retime the whole sprite."
        )
    if part == "SPRITE":
        shift_keys(sprite, stretch, shift)
    else:
        _move_keys(sprite, stretch, shift, chosen)


def retime_all(scene: bpy.types.Scene, delay: float, speed: float) -> None:
    """The scene's length, its markers and its strip follow."""
    stretch = 1 / speed
    shift = scene.frame_start * (1 - stretch) + delay
    for sprite in planes.sprites_in(scene):
        shift_keys(sprite, stretch, shift)
    for marker in scene.timeline_markers:
        marker.frame = round(marker.frame * stretch + shift) if marker.frame > scene.frame_start else marker.frame
    end = scene.frame_end
    scene.frame_end = max(scene.frame_start, round((end + 1) * stretch + shift) - 1)
    showing.follow_length(scene, scene.frame_end - end)


def shift_keys(sprite: bpy.types.Object, stretch: float, shift: float, with_added: bool = True) -> None:
    kept = state(sprite)
    with still_as_solved(sprite):
        _move_keys(sprite, stretch, shift, lambda frame: True, with_added)
    kept.time_scale, kept.time_shift = kept.time_scale * stretch, kept.time_shift * stretch + shift
    kept.doubtful_frames = " ".join(str(round(int(frame) * stretch + shift)) for frame in kept.doubtful_frames.split())


def repeat_edits(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    """Do to keys that are fresh from the core what had been done to the sprite as a whole."""
    kept = state(sprite)
    move, spread, size, turn = kept.offset[:], kept.spread, kept.size, kept.turn
    stretch, shift = kept.time_scale, kept.time_shift
    if not is_adjusted(sprite):
        return
    for name in ("offset", "spread", "size", "turn", "time_scale", "time_shift"):
        kept.property_unset(name)
    shift_keys(sprite, stretch, shift, with_added=False)
    with still_as_solved(sprite):
        off_frame = escapes(scene, sprite, state(scene).size[:])
        for name in ("x", "y"):  # these have been spread already
            animation.added(sprite, name).scale(1 / spread)
        adjust(sprite, move, spread, size, turn)
        keep_off_frame(scene, sprite, off_frame)


def unshift_pictures(sprite: bpy.types.Object) -> None:
    """Put a flexible sprite's pictures back on the frames they were solved on, for `repeat_edits` to retime."""
    kept, chooser = state(sprite), animation.picture(sprite)
    if chooser and (curve := chooser.read()):
        chooser.write(curve.retimed(1 / kept.time_scale, -kept.time_shift / kept.time_scale))


def is_adjusted(sprite: bpy.types.Object) -> bool:
    kept = state(sprite)
    return any([*kept.offset, kept.turn, kept.time_shift]) or {kept.spread, kept.size, kept.time_scale} != {1}


@contextmanager
def still_as_solved(sprite: bpy.types.Object) -> Iterator[None]:
    """Round an edit that `repeat_edits` can repeat, and that therefore need not stop keys being fitted again."""
    was_as_solved = planes.is_as_solved(sprite)
    yield
    if was_as_solved:
        state(sprite).fingerprint = planes.fingerprint(sprite)


def _move_keys(
    sprite: bpy.types.Object, stretch: float, shift: float, chosen: Callable[[float], bool], with_added: bool = True
) -> None:
    added = {animation.added(sprite, name).path for name in animation.BASE}
    for curve in animation.all_fcurves(sprite):
        if with_added or curve.data_path not in added:
            for key in [key for key in curve.keyframe_points if chosen(key.co.x)]:
                for point in (key.co, key.handle_left, key.handle_right):
                    point.x = point.x * stretch + shift
            curve.update()
