"""The operators that arrange and move sprites. Each is one undo step, and needs no core."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, StringProperty

from ..editing import arrange, compare, grouping, reframe, whole
from ..importer.axes import PIXEL
from ..importer.stored import state
from ..sequencer import showing, strips
from . import subject
from .base import FRESH, HIDDEN, Action, Asking, Context, Edit, OnScene, OnSprite, choices
from .controls import VIEWS
from .workspace import fit_views

ASPECTS = {"9:16": 9 / 16, "4:5": 4 / 5, "1:1": 1.0, "16:9": 16 / 9}


class SPRITES_OT_remove(OnSprite, Edit, bpy.types.Operator):
    """Delete the sprite, or the group and all that is in it"""

    bl_idname, bl_label = "sprites.remove", "Remove Sprite"

    def run(self, context: Context) -> None:
        arrange.remove(*self.target(context))


class SPRITES_OT_hide(OnSprite, Edit, bpy.types.Operator):
    """Leave the sprite out of the view, renders and exports, or bring it back"""

    bl_idname, bl_label = "sprites.hide", "Hide Sprite"

    hidden: BoolProperty(name="Hidden", default=True, options=FRESH)

    def run(self, context: Context) -> None:
        arrange.hide(*self.target(context), self.hidden)


class SPRITES_OT_reorder(OnSprite, Edit, bpy.types.Operator):
    """Bring the sprite forward, or send it back"""

    bl_idname, bl_label = "sprites.reorder", "Reorder Sprite"

    to: EnumProperty(
        name="To", items=choices(FORWARD="One step", BACKWARD="One step", FRONT="Over all", BACK="Onto the background")
    )

    def run(self, context: Context) -> None:
        arrange.reorder(*self.target(context), self.to)


class SPRITES_OT_duplicate(OnSprite, Edit, bpy.types.Operator):
    """Make a copy of the sprite, with keys of its own"""

    bl_idname, bl_label = "sprites.duplicate", "Duplicate Sprite"

    def run(self, context: Context) -> None:
        arrange.duplicate(*self.target(context))


class SPRITES_OT_group(OnSprite, Edit, bpy.types.Operator):
    """Put the selected sprites in a group, which can be moved, animated and masked as one"""

    bl_idname, bl_label = "sprites.group", "Group"

    name: StringProperty(name="Name", default="Group", options=FRESH)
    others: StringProperty(description="More sprites, one name a line", options=HIDDEN)

    def run(self, context: Context) -> None:
        scene, chosen = self.targets(context)
        chosen += [arrange.find(scene, name) for name in self.others.splitlines()]
        grouping.group(scene, arrange.outermost(chosen), self.name)


class SPRITES_OT_ungroup(OnSprite, Edit, bpy.types.Operator):
    """Take the group away. What was in it takes on its motion and effects, so nothing moves"""

    bl_idname, bl_label = "sprites.ungroup", "Ungroup"

    def run(self, context: Context) -> None:
        grouping.ungroup(*self.target(context))


class SPRITES_OT_transform(OnSprite, Asking, Edit, bpy.types.Operator):
    """Move, scale or rotate the selected sprites with all their keys"""

    bl_idname, bl_label = "sprites.transform", "Transform Sprite"

    move: FloatVectorProperty(name="Move", description="Pixels right and up", size=2, subtype="XYZ", options=FRESH)
    scale: FloatProperty(name="Scale", default=1, min=0.001, options=FRESH)
    rotate: FloatProperty(name="Rotate", description="Anticlockwise", subtype="ANGLE", options=FRESH)

    def run(self, context: Context) -> None:
        whole.transform_together(*self.targets(context), (self.move * PIXEL)[:], self.scale, self.rotate)


class SPRITES_OT_reframe(OnScene, Edit, bpy.types.Operator):
    """Change the frame's shape. The background covers it, and what started off the frame still does"""

    bl_idname, bl_label = "sprites.reframe", "Reframe"

    aspect: EnumProperty(
        name="Aspect",
        items=[*((name, name, "With the video's shorter side") for name in ASPECTS), *choices(ORIGINAL="", CUSTOM="")],
        options=FRESH,
    )
    width: IntProperty(name="Width", default=1080, min=16, max=16384, subtype="PIXEL", options=FRESH)
    height: IntProperty(name="Height", default=1920, min=16, max=16384, subtype="PIXEL", options=FRESH)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self) if self.aspect == "CUSTOM" else self.execute(context)

    def draw(self, context: Context) -> None:
        for name in ("aspect", "width", "height") if self.aspect == "CUSTOM" else ("aspect",):
            self.layout.prop(self, name)

    def run(self, context: Context) -> None:
        scene, is_set = subject.need_scene(context), self.properties.is_property_set
        if self.aspect == "CUSTOM" or (not is_set("aspect") and (is_set("width") or is_set("height"))):
            reframe.reframe(scene, self.width, self.height)
        else:
            reframe.reframe(scene, *reframe.size_for(scene, ASPECTS.get(self.aspect)))
        fit_views(context)


class SPRITES_OT_compare(OnScene, Edit, bpy.types.Operator):
    """Check the sprites against the source. Rendering or saving goes back to Result"""

    bl_idname, bl_label = "sprites.compare", "Compare"

    view: EnumProperty(name="View", items=VIEWS)

    def run(self, context: Context) -> None:
        compare.set_view(subject.need_scene(context), self.view)


class SPRITES_OT_next_doubtful(OnSprite, Action, bpy.types.Operator):
    """Go to the next of the frames that this sprite explains badly"""

    bl_idname, bl_label, bl_options = "sprites.next_doubtful", "Next Doubtful Frame", set[str]()

    def run(self, context: Context) -> None:
        scene, sprite = self.target(context)
        shown = next(iter(showing.strips_of(scene)), None) if context.scene != scene else None
        watched = strips.edit_scene(context) if shown else scene
        offset = round(showing.start_of(shown)) - scene.frame_start if shown else 0
        frames = [int(frame) + offset for frame in state(sprite).doubtful_frames.split()]
        later = [frame for frame in frames if frame > watched.frame_current]
        watched.frame_current = next(iter(later or frames), watched.frame_current)


CLASSES = (
    SPRITES_OT_remove,
    SPRITES_OT_hide,
    SPRITES_OT_reorder,
    SPRITES_OT_duplicate,
    SPRITES_OT_group,
    SPRITES_OT_ungroup,
    SPRITES_OT_transform,
    SPRITES_OT_reframe,
    SPRITES_OT_compare,
    SPRITES_OT_next_doubtful,
)
