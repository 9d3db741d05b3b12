"""Putting sprites in a group and taking them out of it, with nothing moving on any frame."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ..bridge import y_up
from ..importer import animation, effects, groups, planes
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model import affine
from ..model.curves import Curve, combine, through
from ..model.effects import COLOUR_CHANNELS, Colour, Effects, Reveal, Window
from ..model.errors import SpriteError
from ..model.motion import AT_REST, CHANNELS
from . import arrange, poses, reveals

EXACT = 1e-4


def group(scene: bpy.types.Scene, owners: Sequence[bpy.types.Object], name: str) -> bpy.types.Object:
    """Its origin, about which it scales and turns, is the centre of what they cover at rest."""
    covered = np.concatenate([poses.placed(each, poses.stay(scene, each)[:1])[0] for each in owners])
    made = groups.new_group(scene, name or "Group", owners, poses.bounds(covered).mean(0).tolist())
    suit_content(scene)
    arrange.select(scene, made)
    return made


def ungroup(scene: bpy.types.Scene, owner: bpy.types.Object) -> None:
    """The group itself, or the one that a sprite is in. Its motion and effects pass to each thing that it held."""
    holder = owner if groups.is_group(owner) else groups.group_of(owner)
    if holder is None:
        raise SpriteError(f"{owner.name} is in no group.")
    times = [frame for each in poses.family(holder) for frame in poses.key_frames(each)]
    frames = np.arange(min([scene.frame_start, *times]) // 1, max([scene.frame_end, *times]) + 1).tolist()
    # All is worked out first, since any of it may be refused.
    freed = [(each, _motion(holder, each, frames), _effects(holder, each, frames)) for each in poses.children(holder)]
    for child, motion, both in freed:
        effects.write(child, both)
        for name, curve in motion.items():
            _write(child, name, curve)
    for child in [each for each in holder.children if not state(each).is_window]:
        for part in filter(None, (child, effects.window_of(child))):
            groups.attach(part, holder.parent, animation.parent_inverse(holder))
    groups.delete(holder)
    suit_content(scene)
    if freed:
        arrange.select(scene, freed[-1][0])


def _carrying(holder: bpy.types.Object, child: bpy.types.Object, frames: list[float]) -> np.ndarray:
    """(n, 2, 3) from the space of the child's keys to that of the group's."""
    return affine.chain(animation.matrices(holder, frames), animation.parent_inverse(child))


def _motion(holder: bpy.types.Object, child: bpy.types.Object, frames: list[float]) -> dict[str, Curve]:
    """The channels of the child that change when it takes on the group's."""
    own = {name: _total(child, name, frames) for name in CHANNELS}
    values = _carried(holder, child, own, frames)
    if child.type == "FONT" and np.abs(values["shear"]).max() > EXACT:
        raise SpriteError(f"{holder.name} slants the text {child.name}, which a text cannot do by itself.")
    values["opacity"] = animation.evaluate(holder, "opacity", frames) * animation.evaluate(child, "opacity", frames)
    fitted = {name: _fit(own[name], _total(holder, name, frames), frames, values[name]) for name in CHANNELS}
    return {name: curve for name, curve in fitted.items() if curve is not own[name]}


def _carried(
    holder: bpy.types.Object, child: bpy.types.Object, own: dict[str, Curve], frames: list[float]
) -> dict[str, np.ndarray]:
    """The channels, on each frame, of a pose that lies among the child's keys, once the group has carried it."""
    x, y, turn, wide, tall, lean = (own.get(name, Curve()).evaluate(np.array(frames)) for name in CHANNELS[:6])
    outer = _carrying(holder, child, frames)
    matrices = affine.chain(outer, y_up.compose(x, y, turn, wide, tall, lean))
    if np.abs(outer[:, 0, :2] - outer[:, 1, 1::-1] * (1, -1)).max() > EXACT:
        return dict(zip(CHANNELS, y_up.split(matrices), strict=False))
    # An even scale and a turn just add to the child's, even where either has shrunk to nothing.
    heading = animation.evaluate(holder, "rotation", frames) + np.arctan2(*animation.parent_inverse(child)[::-1, 0])
    size = outer[:, 0, 0] * np.cos(heading) + outer[:, 1, 0] * np.sin(heading)
    return dict(zip(CHANNELS, (*matrices[..., 2].T, turn + heading, wide * size, tall * size, lean), strict=False))


def _total(owner: bpy.types.Object, name: str, frames: list[float]) -> Curve:
    """A channel with what is added on top of it."""
    if name == "shear":
        channel = animation.shear(owner)
        return channel.read_or_sample(frames) if channel else Curve()
    own, extra = (kind(owner, name).read_or_sample(frames) for kind in (animation.base, animation.added))
    both = combine(own, extra, name in animation.MULTIPLIED)
    return both or through(frames, animation.evaluate(owner, name, frames).tolist())


def _fit(own: Curve, outer: Curve, frames: list[float], values: np.ndarray) -> Curve:
    """A curve through these values, with the child's keys or the group's or both if they will do."""
    times = np.array(frames)
    if np.abs(own.evaluate(times) - values).max() < EXACT:
        return own
    for model in filter(None, (Curve(), own, outer, combine(own, outer, False), combine(own, outer, True))):
        terms = np.c_[model.evaluate(times), np.ones(len(times))]
        gain, offset = np.linalg.lstsq(terms, values, None)[0].tolist()
        if np.abs(terms @ (gain, offset) - values).max() < EXACT:
            return model.scaled(gain, offset)
    return through(frames, values.tolist())


def _write(child: bpy.types.Object, name: str, curve: Curve) -> None:
    if name != "shear":
        animation.base(child, name).write(curve)
        animation.added(child, name).write(Curve(AT_REST[name]))
    elif groups.is_group(child):
        animation.custom(child, animation.SHEAR).write(curve)
    else:
        planes.lay_out(child, planes.layout_of(child), curve)


def _effects(holder: bpy.types.Object, child: bpy.types.Object, frames: list[float]) -> Effects:
    outer, own, times = effects.read(holder), effects.read(child), np.array(frames)
    for name in ("window", "reveal"):
        if getattr(outer, name) and getattr(own, name):
            raise SpriteError(f"{holder.name} and {child.name} each have a {name}. Remove one, or keep the group.")
    colour = own.colour or outer.colour
    if own.colour and outer.colour:
        inner, after = own.colour.curves, outer.colour.curves
        curves = {}
        for name in COLOUR_CHANNELS:
            values = inner[name].evaluate(times) * after[f"gain_{name[-1]}"].evaluate(times)
            values += after[name].evaluate(times) * name.startswith("offset")
            curves[name] = _fit(inner[name], after[name], frames, values)
        colour = Colour(curves)
    return Effects(
        _window(holder, child, own.window, frames) if own.window else outer.window,
        _reveal(holder, child, frames) if outer.reveal else own.reveal,
        colour,
        _fit(own.blur, outer.blur, frames, np.hypot(own.blur.evaluate(times), outer.blur.evaluate(times))),
        own.motion_blur or outer.motion_blur,
    )


def _window(holder: bpy.types.Object, child: bpy.types.Object, window: Window, frames: list[float]) -> Window:
    own = {channel: window.curves[name] for name, channel in effects.WINDOW_MOTION.items()}
    values, curves = _carried(holder, child, own, frames), dict(window.curves)
    if np.abs(values["shear"]).max() > EXACT:
        raise SpriteError(f"{holder.name} slants the window of {child.name}, which a window cannot do by itself.")
    for name, channel in effects.WINDOW_MOTION.items():
        wanted = np.abs(values[channel]) if name in ("width", "height") else values[channel]
        curves[name] = _fit(own[channel], _total(holder, channel, frames), frames, wanted)
    size = np.sqrt(np.abs(np.linalg.det(_carrying(holder, child, frames)[..., :2])))
    softness = curves["softness"]
    curves["softness"] = _fit(softness, Curve(), frames, softness.evaluate(np.array(frames)) * size)
    return Window(window.shape, curves)


def _reveal(holder: bpy.types.Object, child: bpy.types.Object, frames: list[float]) -> Reveal:
    """The group's, in the child's own x and y. That holds only if the child keeps still while it is under way."""
    reveal = reveals.pinned(holder)
    assert reveal
    progress = reveal.progress.evaluate(np.array(frames))
    during = np.compress((progress > 0) & (progress < 1), frames).tolist() or frames[-1:]
    placed = affine.chain(animation.parent_inverse(child), animation.matrices(child, during))
    if max(np.ptp(placed, axis=0).max(), abs(placed[0, 0, 1]), abs(placed[0, 1, 0])) > EXACT:
        raise SpriteError(f"{child.name} moves or turns within the reveal of {holder.name}. Remove that reveal first.")
    box = affine.apply(affine.invert(placed[0]), np.reshape(reveal.box or (), (2, 2)))
    return replace(reveal, box=tuple(box.ravel().tolist()))
