"""The operators for effects and colours. Each is one undo step, and needs no core."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, FloatVectorProperty

from ..editing import arrange, palette, recolour, toggles
from ..importer import effects
from ..importer.planes import sprites_in
from ..model.errors import SpriteError
from . import subject
from .base import FRESH, HIDDEN, Action, Context, Edit, OnSprite, choices

EFFECTS = choices(
    WINDOW="Only what is inside it shows",
    REVEAL="Its parts arrive in turn as the progress goes from 0 to 1",
    COLOUR="Multiply red, green and blue, and add to them",
    BLUR="Out of focus",
    MOTION_BLUR="Smeared along its path",
)
SHAPES = choices(RECTANGLE="For a reveal, from left to right", ELLIPSE="For a reveal, outward", LETTERS="A typewriter")
COLOUR = {"subtype": "COLOR_GAMMA", "min": 0, "max": 1}


class OnEffect(OnSprite, Edit):
    effect: EnumProperty(name="Effect", items=EFFECTS, options=HIDDEN)


class SPRITES_OT_add_effect(OnEffect, bpy.types.Operator):
    bl_idname, bl_label = "sprites.add_effect", "Add Effect"

    shape: EnumProperty(name="Shape", items=SHAPES, options=HIDDEN)

    @classmethod
    def description(cls, context: Context, settings: bpy.types.OperatorProperties) -> str:
        return next(described for name, _, described in EFFECTS if name == settings.effect)

    def run(self, context: Context) -> None:
        toggles.add(*self.target(context), self.effect, self.shape)


class SPRITES_OT_remove_effect(OnEffect, bpy.types.Operator):
    """Take the effect away, with its keys"""

    bl_idname, bl_label = "sprites.remove_effect", "Remove Effect"

    def run(self, context: Context) -> None:
        toggles.remove(*self.target(context), self.effect)


class SPRITES_OT_key_effect(OnEffect, bpy.types.Operator):
    """Key all of the effect's numbers on this frame, as they stand"""

    bl_idname, bl_label = "sprites.key_effect", "Key Effect"

    def run(self, context: Context) -> None:
        scene, owner = self.target(context)
        toggles.key(scene, owner, self.effect, scene.frame_current)


class SPRITES_OT_select_window(OnSprite, Action, bpy.types.Operator):
    """Select the window alone, to move, scale and turn it in the view with G, S and R"""

    bl_idname, bl_label, bl_options = "sprites.select_window", "Select Window", {"UNDO"}

    def run(self, context: Context) -> None:
        scene, owner = self.target(context)
        if not (window := effects.window_of(owner)):
            raise SpriteError(f"{owner.name} has no window.")
        arrange.select(scene, window)


class ColourSwap(bpy.types.PropertyGroup):
    old: FloatVectorProperty(name="From", description="A colour that is there", **COLOUR)
    new: FloatVectorProperty(name="To", description="What it becomes", **COLOUR)


class SPRITES_OT_recolour(OnSprite, Edit, bpy.types.Operator):
    bl_idname, bl_label = "sprites.recolour", "Recolour"

    old: FloatVectorProperty(name="From", options=FRESH, **COLOUR)
    new: FloatVectorProperty(name="To", options=FRESH, **COLOUR)
    swaps: CollectionProperty(type=ColourSwap, options=HIDDEN)
    everywhere: BoolProperty(description="In all the sprites", options=HIDDEN)
    tolerance: FloatProperty(
        name="Range",
        description="How far from a colour its shades may lie. Widen it for a gradient",
        default=palette.TOLERANCE,
        min=0.01,
        max=1,
        subtype="FACTOR",
        options=FRESH,
    )

    @classmethod
    def description(cls, context: Context, settings: bpy.types.OperatorProperties) -> str:
        return f"Change the colours of {'the whole ad' if settings.everywhere else 'the sprite'}, with clean edges"

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        with self.reporting():
            self.swaps.clear()
            for colour in recolour.offered(*self._sprites(context)):
                swap = self.swaps.add()
                swap.old = swap.new = colour.tolist()
            if not self.swaps:
                raise SpriteError("There are no flat colours to change. A Colour effect tints a video or a photo.")
            return context.window_manager.invoke_props_dialog(self, title="Recolour" + " All" * self.everywhere)
        return {"CANCELLED"}

    def draw(self, context: Context) -> None:
        column = self.layout.column()
        for swap in self.swaps or [self]:
            row = column.row()
            row.prop(swap, "old", text="")
            row.label(icon="FORWARD")
            row.prop(swap, "new", text="")
        self.layout.prop(self, "tolerance")

    def run(self, context: Context) -> None:
        if not (swaps := [(each.old[:], each.new[:]) for each in self.swaps or [self] if each.old != each.new]):
            raise SpriteError("Choose a new colour for one of them.")
        self.report({"INFO"}, " ".join(recolour.recolour(*self._sprites(context), swaps, self.tolerance)))

    def _sprites(self, context: Context) -> tuple[bpy.types.Scene, list[bpy.types.Object]]:
        if self.everywhere:
            return subject.need_scene(context), sprites_in(subject.need_scene(context))
        scene, owners = self.targets(context)
        return scene, [sprite for owner in owners for sprite in arrange.sprites_of(owner)]


CLASSES = (
    SPRITES_OT_add_effect,
    SPRITES_OT_remove_effect,
    SPRITES_OT_key_effect,
    SPRITES_OT_select_window,
    ColourSwap,
    SPRITES_OT_recolour,
)
