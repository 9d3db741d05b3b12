"""The effects of a sprite or a group, as custom properties, a window object and Blender's motion blur switch.

Here curves are in Blender's frames, units and axes. Only blur and a window's softness are in pixels.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..model.curves import Curve
from ..model.effects import COLOUR_CHANNELS, Colour, Effects, Reveal, Shape, Window
from ..model.errors import SpriteError
from . import animation, groups, materials, signatures, textures
from .animation import Channel
from .axes import LAYER_GAP, Stage
from .stored import BLUR, GAIN, OFFSET, REVEAL, REVEAL_SOFTNESS, SOFTNESS, add_effect_property, discard, state

WINDOW_MOTION = {"x": "x", "y": "y", "width": "scale_x", "height": "scale_y", "rotation": "rotation"}
"""The object's channel for each of a window's."""
DISPLAYS = {"rectangle": "CUBE", "ellipse": "SPHERE"}
DISPLAY_SIZE = 0.5
"""At which an empty's scale is its width and height."""


def window_of(owner: bpy.types.Object) -> bpy.types.Object | None:
    """Blender keeps a deleted object for as long as something points to it, but in no collection."""
    window = state(owner).window
    return window if window and SOFTNESS in window and window.users_collection else None


def shape_of(window: bpy.types.Object) -> Shape:
    return "ellipse" if window.empty_display_type in ("SPHERE", "CIRCLE") else "rectangle"


def has_reveal(owner: bpy.types.Object) -> bool:
    return REVEAL in owner and REVEAL_SOFTNESS in owner and bool(state(owner).reveal_map)


def has_colour(owner: bpy.types.Object) -> bool:
    return GAIN in owner and OFFSET in owner


def is_smeared(scene: bpy.types.Scene, sprite: bpy.types.Object) -> bool:
    """Whether Cycles draws it with motion blur."""
    return bool(scene.render.use_motion_blur and sprite.cycles.use_motion_blur)


def has_motion_blur(owner: bpy.types.Object) -> bool:
    """Of its own, and not for its group's sake."""
    is_on = owner.cycles.use_motion_blur and not state(owner).borrows_motion_blur
    return bool(is_on and any(scene.render.use_motion_blur for scene in owner.users_scene))


def channels(owner: bpy.types.Object) -> dict[str, Channel]:
    """Those in use, by the names that `Effects.curves` gives them."""
    found: dict[str, Channel] = {}
    if window := window_of(owner):
        found |= {f"window {name}": animation.base(window, own) for name, own in WINDOW_MOTION.items()}
        found["window softness"] = animation.custom(window, SOFTNESS)
    if has_colour(owner):
        parts = [animation.custom(owner, name, index) for name in (GAIN, OFFSET) for index in range(3)]
        found |= {f"colour {name}": part for name, part in zip(COLOUR_CHANNELS, parts, strict=True)}
    if has_reveal(owner):
        found["reveal progress"] = animation.custom(owner, REVEAL)
    if BLUR in owner:
        found["blur"] = animation.custom(owner, BLUR)
    return found


def read(owner: bpy.types.Object, given: dict[str, Curve] | None = None) -> Effects:
    """`given` holds curves to take in place of some channels' keys."""
    frames, kept, window = Stage.as_edited(owner.users_scene[0]).frames, state(owner), window_of(owner)
    curves = {name: channel.read_or_sample(frames) for name, channel in channels(owner).items()} | (given or {})

    def named(effect: str) -> dict[str, Curve]:
        return {name.split()[1]: curve for name, curve in curves.items() if name.startswith(f"{effect} ")}

    reveal = None
    if has_reveal(owner):
        box = kept.reveal_box[:] if any(kept.reveal_box) else None
        reveal = Reveal(textures.unpack(kept.reveal_map)[0], curves["reveal progress"], owner[REVEAL_SOFTNESS], box)
    return Effects(
        Window(shape_of(window), named("window")) if window else None,
        reveal,
        Colour(named("colour")) if has_colour(owner) else None,
        curves.get("blur", Curve()),
        has_motion_blur(owner),
    )


def write(owner: bpy.types.Object, effects: Effects) -> None:
    """In place of those that it has. `suit_content` then builds the materials that show them."""
    curves = effects.curves()
    if effects.blur == Curve():
        del curves["blur"]
    if curves.keys() != channels(owner).keys():
        for sprite in groups.members(owner) if groups.is_group(owner) else [owner]:
            if sprite.active_material and materials.is_rewired(sprite.active_material):
                raise SpriteError(
                    f"The material of {sprite.name} was edited by hand. Changing its effects undoes that."
                )
    _set_window(owner, effects.window)
    _set_reveal_map(owner, effects.reveal)
    wanted = {GAIN: effects.colour, OFFSET: effects.colour, REVEAL: effects.reveal, REVEAL_SOFTNESS: effects.reveal}
    for name, effect in (wanted | {BLUR: curves.get("blur")}).items():
        (add_effect_property if effect else animation.remove_custom)(owner, name)
    if effects.reveal:
        owner[REVEAL_SOFTNESS] = float(effects.reveal.softness)
    for name, channel in channels(owner).items():
        if channel.read() != curves[name]:
            channel.write(curves[name])
    _set_motion_blur(owner, effects.motion_blur)


def edited(owner: bpy.types.Object) -> list[str]:
    """The fields of `Effects` that the user has added, changed or removed since the core gave them."""
    solved = json.loads(state(owner).effect_prints or "{}")
    return [name for name, now in _fingerprints(owner).items() if now != solved.get(name, "")]


def mark_as_solved(owner: bpy.types.Object, but: list[str]) -> None:
    solved = json.loads(state(owner).effect_prints or "{}")
    present = {name: now for name, now in _fingerprints(owner).items() if name not in but}
    state(owner).effect_prints = json.dumps(solved | present)


@contextmanager
def still_as_solved(owner: bpy.types.Object) -> Iterator[None]:
    """Round an edit that only takes the effects along, so that they do not count as `edited` for it."""
    before = edited(owner)
    yield
    mark_as_solved(owner, but=before)


def _fingerprints(owner: bpy.types.Object) -> dict[str, str]:
    """Empty for an effect that it does not have."""
    facts: dict[str, list[str]] = {"window": [], "reveal": [], "colour": [], "blur": []}
    for name, channel in channels(owner).items():
        facts[name.split()[0]].append(repr(channel.read()))
    facts["motion_blur"] = ["on"] * has_motion_blur(owner)
    return {name: signatures.digest(each) if each else "" for name, each in facts.items()}


def copy_window(owner: bpy.types.Object) -> None:
    """Give a copied sprite or group a window of its own."""
    if window := window_of(owner):
        copy = state(owner).window = window.copy()
        copy.name = f"{owner.name} Window"
        animation.copy_keys(window, copy)
        window.users_collection[0].objects.link(copy)


def _set_window(owner: bpy.types.Object, wanted: Window | None) -> None:
    kept = state(owner)
    if kept.window and not (wanted and window_of(owner)):
        old, kept.window = kept.window, None
        groups.release(old)
    if not wanted:
        return
    if not kept.window:
        window = kept.window = bpy.data.objects.new(f"{owner.name} Window", None)
        owner.users_collection[0].objects.link(window)
        state(window).is_window = window.show_in_front = True
        window.empty_display_size, window.scale.z = DISPLAY_SIZE, LAYER_GAP
        add_effect_property(window, SOFTNESS)
        groups.keep_flat(window)
        groups.attach(window, owner.parent, animation.parent_inverse(owner))
    kept.window.empty_display_type = DISPLAYS[wanted.shape]


def _set_reveal_map(owner: bpy.types.Object, reveal: Reveal | None) -> None:
    kept = state(owner)
    old = kept.reveal_map
    if not (reveal and old and textures.unpack(old) == [reveal.map]):
        kept.reveal_map = textures.pack(f"{owner.name} reveal", [reveal.map]) if reveal else None
        discard(old)
    kept.reveal_box = (reveal and reveal.box) or (0, 0, 0, 0)


def _set_motion_blur(owner: bpy.types.Object, is_on: bool) -> None:
    scene = owner.users_scene[0]
    if is_on and not scene.render.use_motion_blur:
        # Every object's switch starts on, and means nothing until the scene's is.
        for each in scene.objects:
            each.cycles.use_motion_blur = False
        scene.render.use_motion_blur = True
    if scene.render.use_motion_blur:
        owner.cycles.use_motion_blur, state(owner).borrows_motion_blur = is_on, False
