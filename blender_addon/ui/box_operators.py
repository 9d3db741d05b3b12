"""Adding, removing and going to boxes."""

import bpy
from bpy.props import FloatVectorProperty, IntProperty, StringProperty

from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import boxes, source
from . import subject
from .base import HIDDEN, Action, Context, OnStrip


class SPRITES_OT_add_box(OnStrip, Action, bpy.types.Operator):
    """Add a box to the active strip"""

    bl_idname, bl_label = "sprites.add_box", "Add Box"

    frame: IntProperty(name="Frame", description="The video's frame, counted from 0")
    box: FloatVectorProperty(name="Box", description="X0, Y0, X1, Y1 in the video's pixels, from its top left", size=4)
    name: StringProperty(name="Name", description="Boxes with one name are one sprite", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        strip = subject.need_strip(context)
        source.prepare(strip)
        boxes.add(strip, self.frame, self.box[:], self.name)


class OnBox(OnStrip):
    index: IntProperty(
        name="Box", description="Its place in the list. The active box if -1", default=-1, options=HIDDEN
    )


class SPRITES_OT_remove_box(OnBox, Action, bpy.types.Operator):
    """Delete the box"""

    bl_idname, bl_label = "sprites.remove_box", "Delete Box"

    def run(self, context: Context) -> None:
        strip = subject.need_strip(context)
        boxes.remove(strip, self.index if self.index >= 0 else state(strip).active_box)


class SPRITES_OT_clear_boxes(OnStrip, Action, bpy.types.Operator):
    """Delete all the strip's boxes"""

    bl_idname, bl_label = "sprites.clear_boxes", "Clear Boxes"

    def run(self, context: Context) -> None:
        state(subject.need_strip(context)).boxes.clear()


class SPRITES_OT_jump_to_box(OnBox, Action, bpy.types.Operator):
    """Go to the box's frame"""

    bl_idname, bl_label = "sprites.jump_to_box", "Jump to Box"

    def run(self, context: Context) -> None:
        strip = subject.need_strip(context)
        if self.index >= 0:
            state(strip).active_box = self.index
        if (box := boxes.active(strip)) is None:
            raise SpriteError("There is no such box.")
        strip.id_data.frame_current = round(source.timing_of(strip).edit_frame(box.frame))


class SPRITES_OT_repeat_box(OnStrip, Action, bpy.types.Operator):
    """Box the same sprite on the current frame too, to correct a track that was lost here"""

    bl_idname, bl_label = "sprites.repeat_box", "Box on This Frame Too"

    def run(self, context: Context) -> None:
        strip = subject.need_strip(context)
        box, frame = boxes.active(strip), boxes.current_frame(strip)
        if box is None or frame is None or frame == box.frame:
            raise SpriteError("Select a box, and move the playhead to another frame of the strip.")
        boxes.add(strip, frame, box.corners[:], box.name)


CLASSES = (
    SPRITES_OT_add_box,
    SPRITES_OT_remove_box,
    SPRITES_OT_clear_boxes,
    SPRITES_OT_jump_to_box,
    SPRITES_OT_repeat_box,
)
