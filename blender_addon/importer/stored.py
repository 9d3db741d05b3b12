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
GAIN, OFFSET, BLUR = "colour_gain", "colour_offset", "blur"
REVEAL, REVEAL_SOFTNESS, SOFTNESS = "reveal", "reveal_softness", "softness"
EFFECT_PROPERTIES: dict[str, dict[str, Any]] = {
    GAIN: {"default": [1.0] * 3, "soft_min": 0, "soft_max": 2, "description": "Multiplies red, green and blue"},
    OFFSET: {"default": [0.0] * 3, "soft_min": -1, "soft_max": 1, "description": "Is added to red, green and blue"},
    BLUR: {"default": 0.0, "soft_min": 0, "soft_max": 50, "description": "The blur's standard deviation, in pixels"},
    REVEAL: {"default": 1.0, "soft_min": 0, "soft_max": 1, "description": "Nothing shows at 0, and everything at 1"},
    REVEAL_SOFTNESS: {"default": 0.02, "min": 0, "soft_max": 1, "description": "How much of it is arriving at once"},
    SOFTNESS: {"default": 0.0, "soft_min": 0, "soft_max": 200, "description": "The width of the edge, in pixels"},
}
"""Custom properties, which unlike the state can be keyed and rendered without the add-on."""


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
    """On a plane or a text object, and on the empties that are groups and windows."""

    is_sprite: BoolProperty()
    is_group: BoolProperty()
    is_window: BoolProperty()
    id: StringProperty(description="Stays the same through renaming and reordering")
    label: StringProperty(description="The core's name for the sprite, which its boxes share")
    is_background: BoolProperty()
    shot: IntProperty()
    confidence: FloatProperty(default=1)
    doubtful_frames: StringProperty(description="The scene's frames, separated by spaces")
    track: StringProperty(description="The motion as measured, for fitting keys again")
    fingerprint: StringProperty(description="Of the keys and the plane as built, to tell whether they were edited")
    effect_prints: StringProperty(description="As the fingerprint, but one for each effect, as JSON")
    texture_path: StringProperty(description="Where the texture was saved for painting")
    # The sum of the edits to the sprite as a whole. They are in its keys already, and are repeated on new keys.
    offset: FloatVectorProperty(size=2)
    spread: FloatProperty(default=1, description="Multiplies the position, before the offset is added")
    size: FloatProperty(default=1)
    turn: FloatProperty()
    time_scale: FloatProperty(default=1)
    time_shift: FloatProperty()
    anchor: FloatVectorProperty(size=2, description="The point of its children's space that a group's origin is at")
    unsheared_row: FloatVectorProperty(size=4, description="The parent inverse's first row, before its group's shear")
    window: PointerProperty(type=bpy.types.Object)
    reveal_map: PointerProperty(type=bpy.types.Image)
    reveal_box: FloatVectorProperty(size=4, description="Left, top, right and bottom. All 0 for the whole picture")
    borrows_motion_blur: BoolProperty(description="Its motion blur is on only because a group's is")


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
    time_scale: FloatProperty(default=1, description="What retiming all sprites has multiplied frames by")
    time_shift: FloatProperty(description="And then added to them. The sound follows both")
    source_facts: StringProperty(description="What the core knows of the video, as JSON")
    job: StringProperty(description="The core's digest of the boxes and settings")
    lifted: StringProperty(description="The sprites that the core took out of the background, one name a line")
    backdrop: StringProperty(description="The background that the film's transparency was last chosen for")
    keys_samples: BoolProperty(description="The keys on the sample count are the add-on's")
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
    """With its effects, but for their keys."""
    for name in SpriteState.__annotations__:
        setattr(state(target), name, getattr(state(source), name))
    for name in EFFECT_PROPERTIES:
        if name in source:
            add_effect_property(target, name)
            target[name] = source[name]
    target.cycles.use_motion_blur = source.cycles.use_motion_blur


def add_effect_property(owner: bpy.types.Object, name: str) -> None:
    if name not in owner:
        owner[name] = EFFECT_PROPERTIES[name]["default"]
        owner.id_properties_ui(name).update(**EFFECT_PROPERTIES[name])


def discard(block: Any) -> None:
    """Delete a mesh, material, image or action that nothing uses any more, and then what only it used."""
    if block is None or block.users:
        return
    nodes = block.node_tree.nodes if getattr(block, "node_tree", None) else []
    used = {*getattr(block, "materials", []), *(getattr(node, "image", None) for node in nodes)}
    used |= {each for each in block.values() if isinstance(each, bpy.types.Image)}
    bpy.data.batch_remove([block])
    for each in used:
        discard(each)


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
