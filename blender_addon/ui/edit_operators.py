"""The operators that arrange, move and time sprites. Each is one undo step, and needs no core."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, IntProperty

from ..editing import arrange, compare, effects, reframe, whole
from ..importer.axes import PIXEL
from ..importer.stored import state
from ..sequencer import showing, strips
from . import subject
from .base import FRESH, Action, Asking, Context, Edit, OnScene, OnSprite, choices
from .controls import VIEWS
from .workspace import fit_views

EFFECTS = choices(
    SLIDE="From or to the side; on top, a nudge there and back",
    SCALE="Grow and fade together",
    FADE="Change the opacity",
    ZOOM="Grow or shrink; on top, a pulse",
    SHAKE="Shake along the side's axis",
    SPIN="Turn over like a card",
    FLASH="Blink",
    ROTATE="Turn clockwise in the picture's plane",
    NONE="Only remove the old entrance or exit",
)
ASPECTS = {"9:16": 9 / 16, "4:5": 4 / 5, "1:1": 1.0, "16:9": 16 / 9}


class SPRITES_OT_remove(OnSprite, Edit, bpy.types.Operator):
    """Delete the sprite"""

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


class SPRITES_OT_transform(OnSprite, Asking, Edit, bpy.types.Operator):
    """Move, scale or rotate the selected sprites with all their keys"""

    bl_idname, bl_label = "sprites.transform", "Transform Sprite"

    move: FloatVectorProperty(name="Move", description="Pixels right and up", size=2, subtype="XYZ", options=FRESH)
    scale: FloatProperty(name="Scale", default=1, min=0.001, options=FRESH)
    rotate: FloatProperty(name="Rotate", description="Anticlockwise", subtype="ANGLE", options=FRESH)

    def run(self, context: Context) -> None:
        whole.transform_together(*self.targets(context), (self.move * PIXEL)[:], self.scale, self.rotate)


class SPRITES_OT_animate(OnSprite, Edit, bpy.types.Operator):
    """Replace the sprite's entrance or exit, or add an animation on top of its own"""

    bl_idname, bl_label = "sprites.animate", "Animate"

    mode: EnumProperty(
        name="As", items=choices(ON_TOP="Added to its motion", ENTRANCE="Its way in", EXIT="Its way out")
    )
    effect: EnumProperty(name="Effect", items=EFFECTS)
    side: EnumProperty(name="Side", items=choices(LEFT="", RIGHT="", TOP="", BOTTOM=""))
    amount: FloatProperty(name="Amount", description="The strength, or the number of turns", default=1, soft_min=0)
    duration: IntProperty(name="Duration", description="In frames", default=15, min=1)
    use_start: BoolProperty(
        name="Set the Start", description="Otherwise as the old entrance or exit, or at the playhead", options=FRESH
    )
    start: IntProperty(name="Start", default=1, options=FRESH)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.start = subject.need_scene(context).frame_current
        self.use_start = False
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.row().prop(self, "mode", expand=True)
        layout.use_property_split = True
        layout.prop(self, "effect")
        if self.effect in ("SLIDE", "SHAKE", "SPIN"):
            layout.prop(self, "side")
        if self.mode == "ON_TOP" or self.effect in ("SHAKE", "SPIN", "FLASH", "ROTATE"):
            layout.prop(self, "amount")
        layout.prop(self, "duration")
        row = layout.row(heading="Start")
        row.prop(self, "use_start", text="")
        (field := row.row()).enabled = self.use_start
        field.prop(self, "start", text="")

    def run(self, context: Context) -> None:
        scene, sprite = self.target(context)
        is_set = self.properties.is_property_set
        start = self.start if (self.use_start if is_set("use_start") else is_set("start")) else None
        if self.mode == "ON_TOP":
            start = scene.frame_current if start is None else start
            effects.add_on_top(scene, sprite, self.effect, start, self.duration, self.side, self.amount)
        else:
            is_exit = self.mode == "EXIT"
            effects.replace_end(scene, sprite, self.effect, is_exit, start, self.duration, self.side, self.amount)


class SPRITES_OT_retime(OnSprite, Asking, Edit, bpy.types.Operator):
    """Delay, hasten, slow down or speed up one sprite or all"""

    bl_idname, bl_label = "sprites.retime", "Retime"

    part: EnumProperty(
        name="Retime",
        items=choices(
            SPRITE="All the keys of the sprite",
            ENTRANCE="The sprite's way in",
            EXIT="The sprite's way out",
            ALL_SPRITES="Everything. The scene and its strip change their length",
        ),
        options=FRESH,
    )
    delay: IntProperty(name="Delay", description="In frames. Negative is earlier", options=FRESH)
    speed: FloatProperty(name="Speed", description="2 is twice as fast", default=1, min=0.01, max=100, options=FRESH)

    def run(self, context: Context) -> None:
        if self.part == "ALL_SPRITES":
            whole.retime_all(subject.need_scene(context), self.delay, self.speed)
        else:
            whole.retime(*self.target(context), self.delay, self.speed, self.part)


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
    """Check the sprites against the source. Blender's own render shows this view too, so go back to Result"""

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
    SPRITES_OT_transform,
    SPRITES_OT_animate,
    SPRITES_OT_retime,
    SPRITES_OT_reframe,
    SPRITES_OT_compare,
    SPRITES_OT_next_doubtful,
)
