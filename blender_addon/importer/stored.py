"""What is saved in a .blend beside the ordinary data. Rendering needs none of it.

Files must open in every later release: add properties freely, but raise VERSION before changing what one means.
"""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

VERSION = 1
QUALITIES = [
    ("DRAFT", "Draft", "Fastest, for checking the boxes"),
    ("NORMAL", "Normal", "Right for most clips"),
    ("BEST", "Best", "Slowest, with the cleanest edges"),
]
TOLERANCE = {
    "name": "Tolerance",
    "description": "How far, in pixels, the curves may stray from the motion. 0 keys every frame",
    "default": 0.5,
    "min": 0,
    "soft_max": 10,
}


class BoxState(bpy.types.PropertyGroup):
    name: StringProperty(name="Name", description="Boxes with one name are one sprite, seen on several frames")
    frame: IntProperty(name="Frame", description="The frame of the video, counted from 0", min=0)
    corners: FloatVectorProperty(
        name="Corners", description="Left, top, right and bottom, in the video's pixels", size=4, precision=0, step=100
    )


class SourceState(bpy.types.PropertyGroup):
    """On a movie or image strip."""

    key: StringProperty(description="Ties the strip to the scenes made from it, whatever either is renamed to")
    file_frames: IntProperty(description="The file's length, which tells whether the strip adjusts its rate")
    boxes: CollectionProperty(type=BoxState)
    active_box: IntProperty(name="Box")
    quality: EnumProperty(name="Quality", items=QUALITIES, default="NORMAL")
    use_tolerance: BoolProperty(
        name="Set Tolerance", description="Choose the tolerance, which otherwise suits the video's size"
    )
    tolerance: FloatProperty(**TOLERANCE)


class SpriteState(bpy.types.PropertyGroup):
    """On a plane or a text object."""

    is_sprite: BoolProperty()
    label: StringProperty(description="The core's name for the sprite, which its boxes share")
    is_background: BoolProperty()
    shot: IntProperty()
    confidence: FloatProperty(default=1)
    doubtful_frames: StringProperty(description="The scene's frames, separated by spaces")
    track: StringProperty(description="The motion as measured, for fitting keys again")
    fingerprint: StringProperty(description="Of the keys and the plane as built, to tell whether they were edited")
    texture_path: StringProperty(description="Where the texture was saved for painting")
    # The sum of the edits to the sprite as a whole. They are in its keys already, and are repeated on new keys.
    offset: FloatVectorProperty(size=2)
    spread: FloatProperty(default=1, description="Multiplies the position, before the offset is added")
    size: FloatProperty(default=1)
    turn: FloatProperty()
    time_scale: FloatProperty(default=1)
    time_shift: FloatProperty()


class SceneState(bpy.types.PropertyGroup):
    """On a sprite scene."""

    version: IntProperty(description="0 on any other scene")
    size: IntVectorProperty(size=2, description="The frame as built")
    frame_count: IntProperty(description="In the result's frames")
    stretch: FloatProperty(default=1, description="The scene's frames to one of the result's")
    first_frame: IntProperty(description="The core's number for the source frame that the scene begins with")
    source_fps: FloatProperty(description="The rate at which the core counted those frames")
    source: StringProperty(description="The video's path")
    source_key: StringProperty()
    edit_scene: PointerProperty(type=bpy.types.Scene, description="The scene whose sequencer shows this one")
    notes: StringProperty(description="One a line")
    tolerance: FloatProperty(default=0.5, description="The last one that keys were fitted to")
    publish_root: StringProperty(description="Where it was last published")
    layout: FloatVectorProperty(size=3, default=(1, 0, 0), description="The scale and shift that reframing has added")
    backdrop_scale: FloatProperty(default=1, description="The scale that reframing has added to backgrounds")
    borrowed_areas: StringProperty(description="The editors that Edit Sprites took over, by their place in the screen")


def state(owner: Any) -> Any:
    """The SourceState of a strip, the SpriteState of an object or the SceneState of a scene."""
    return owner.sprite_decompose


def copy_state(source: bpy.types.Object, target: bpy.types.Object) -> None:
    for name in SpriteState.__annotations__:
        setattr(state(target), name, getattr(state(source), name))


def _owners() -> list[tuple[Any, type]]:
    strip = getattr(bpy.types, "Strip", None) or bpy.types.Sequence
    return [(strip, SourceState), (bpy.types.Object, SpriteState), (bpy.types.Scene, SceneState)]


def register() -> None:
    bpy.utils.register_class(BoxState)
    for owner, group in _owners():
        bpy.utils.register_class(group)
        owner.sprite_decompose = PointerProperty(type=group)


def unregister() -> None:
    for owner, group in _owners():
        del owner.sprite_decompose
        bpy.utils.unregister_class(group)
    bpy.utils.unregister_class(BoxState)
