"""The operators that animate sprites and retime them. Each is one undo step, and needs no core."""

from contextlib import suppress

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..editing import animate, timing, transitions
from ..model.errors import SpriteError
from ..sequencer import strips
from . import subject
from .base import FRESH, HIDDEN, Context, Edit, OnSprite, choices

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
    WIPE="Uncover or cover it with a straight edge",
    IRIS="Open or close a circle over it",
    TYPEWRITER="Letter by letter",
    FOCUS="Fade from or to a blur; on top, out of focus and back",
)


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

    def check(self, context: Context) -> bool:
        """A mask can only be a way in or out."""
        is_changed = self.mode == "ON_TOP" and self.effect in transitions.MASKS
        self.mode = "ENTRANCE" if is_changed else self.mode
        return is_changed

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.row().prop(self, "mode", expand=True)
        layout.use_property_split = True
        layout.prop(self, "effect")
        if self.effect in ("SLIDE", "SHAKE", "SPIN", "WIPE"):
            layout.prop(self, "side")
        if self.mode == "ON_TOP" or self.effect in ("SHAKE", "SPIN", "FLASH", "ROTATE", "FOCUS"):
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
        if not is_set("mode"):
            self.check(context)
        if self.mode == "ON_TOP":
            start = scene.frame_current if start is None else start
            animate.add_on_top(scene, sprite, self.effect, start, self.duration, self.side, self.amount)
        else:
            is_exit = self.mode == "EXIT"
            animate.replace_end(scene, sprite, self.effect, is_exit, start, self.duration, self.side, self.amount)


class SPRITES_OT_retime(OnSprite, Edit, bpy.types.Operator):
    """Delay, hasten, slow down or speed up one sprite or all"""

    bl_idname, bl_label = "sprites.retime", "Retime"

    part: EnumProperty(
        name="Retime",
        items=choices(
            SPRITE="All the keys of the sprite, or of the group and all that is in it",
            ENTRANCE="The sprite's way in",
            EXIT="The sprite's way out",
            ALL_SPRITES="Everything. The scene and its strip change their length",
        ),
        options=FRESH,
    )
    delay: IntProperty(name="Delay", description="In frames. Negative is earlier", options=FRESH)
    speed: FloatProperty(name="Speed", description="2 is twice as fast", default=1, min=0.01, max=100, options=FRESH)

    by: EnumProperty(
        name="By",
        items=[
            ("SPEED", "Speed", "A multiple of its speed"),
            ("DURATION", "Frames", "How many frames it takes"),
            ("SECONDS", "Seconds", "How long it takes"),
        ],
        options=FRESH,
    )
    duration: IntProperty(name="Frames", description="How many it is to take", default=1, min=1, options=FRESH)
    seconds: FloatProperty(name="Seconds", description="How long it is to take", default=1, min=0.01, options=FRESH)
    measured: StringProperty(description="The part whose length the dialog's fields began with", options=HIDDEN)
    present: FloatProperty(description="That length, in frames", options=HIDDEN)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.by = self._by()
        self.check(context)
        return context.window_manager.invoke_props_dialog(self)

    def check(self, context: Context) -> bool:
        """Start the fields from the part's present length."""
        if self.measured == self.part:
            return False
        is_given = not self.measured and any(map(self.properties.is_property_set, ("duration", "seconds")))
        self.measured, self.present = self.part, 0
        with suppress(SpriteError):  # `run` says what is wrong
            self.present = timing.length(*self._subject(context), self.part)
        if self.present and not is_given:
            self.duration, self.seconds = round(self.present), self.present / strips.rate(subject.need_scene(context))
        return True

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "part")
        layout.prop(self, "delay")
        layout.row().prop(self, "by", expand=True)
        layout.prop(self, self._by().lower())
        if self.present:
            row, seconds = layout.row(), self.present / strips.rate(subject.need_scene(context))
            row.alignment = "RIGHT"
            row.label(text=f"From {self.present:.0f} frames, {seconds:.2f} seconds")

    def run(self, context: Context) -> None:
        (scene, owner), speed = self._subject(context), self.speed
        if self._by() != "SPEED":
            frames = self.duration if self._by() == "DURATION" else max(round(self.seconds * strips.rate(scene)), 1)
            speed = timing.speed_for(scene, owner, self.part, frames)
        if owner is None:
            timing.retime_all(scene, self.delay, speed)
        else:
            timing.retime(scene, owner, self.delay, speed, self.part)

    def _subject(self, context: Context) -> tuple[bpy.types.Scene, bpy.types.Object | None]:
        return (subject.need_scene(context), None) if self.part == "ALL_SPRITES" else self.target(context)

    def _by(self) -> str:
        """A script need only give the duration or the seconds."""
        is_set = self.properties.is_property_set
        return self.by if is_set("by") else next((n.upper() for n in ("duration", "seconds") if is_set(n)), "SPEED")


CLASSES = (SPRITES_OT_animate, SPRITES_OT_retime)
