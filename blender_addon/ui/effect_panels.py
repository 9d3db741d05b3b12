"""The Effects panel. Most fields are the objects' own properties, which Blender keys and colours as any others."""

import bpy

from ..editing import toggles
from ..importer import effects
from ..importer.stored import BLUR, GAIN, OFFSET, REVEAL, REVEAL_SOFTNESS, SOFTNESS
from . import subject
from .base import Context
from .widgets import button, paragraph

ICONS = {
    "WINDOW": "MOD_MASK",
    "REVEAL": "MOD_BUILD",
    "COLOUR": "COLOR",
    "BLUR": "MOD_SMOOTH",
    "MOTION_BLUR": "ONIONSKIN_ON",
}
VARIANTS = {
    "WINDOW": {"RECTANGLE": "Window", "ELLIPSE": "Round Window"},
    "REVEAL": {"RECTANGLE": "Reveal Across", "ELLIPSE": "Reveal Outward", "LETTERS": "Reveal by Letter"},
}


class SPRITES_MT_add_effect(bpy.types.Menu):
    bl_label = "Add Effect"

    def draw(self, context: Context) -> None:
        owner = subject.active_sprite(context)
        for effect, icon in ICONS.items():
            column = self.layout.column()
            column.enabled = bool(owner) and effect not in toggles.in_use(owner)
            for shape, label in VARIANTS.get(effect, {"RECTANGLE": _title(effect)}).items():
                button(column, "add_effect", label, icon, effect=effect, shape=shape)


def draw_effects(layout: bpy.types.UILayout, context: Context, scene: bpy.types.Scene) -> None:
    if (owner := subject.active_sprite(context)) is None:
        paragraph(layout, context, "Select a sprite in the list.")
        return
    # The sequencer's playhead is not this scene's, so a field there would show, and key, the wrong frame.
    is_open, used = context.scene == scene, toggles.in_use(owner)
    for effect in used:
        column = layout.box().column(align=True)
        row = column.row(align=True)
        row.label(text=_title(effect), icon=ICONS[effect])
        if is_open and effect == "WINDOW":
            button(row, "select_window", "", "RESTRICT_SELECT_OFF")
        if is_open:
            is_keyed = any(channel.is_keyed for channel in toggles.channels(scene, owner, effect))
            button(row, "key_effect", "", "KEYFRAME_HLT" if is_keyed else "KEYFRAME", effect=effect)
        button(row, "remove_effect", "", "X", effect=effect)
        if is_open:
            column.separator(factor=0.5)
            _draw_fields(column, scene, owner, effect)
    if used and not is_open:
        paragraph(layout, context, "Edit Sprites sets and keys them.")
    layout.menu("SPRITES_MT_add_effect", icon="ADD")


def _draw_fields(layout: bpy.types.UILayout, scene: bpy.types.Scene, owner: bpy.types.Object, effect: str) -> None:
    if effect == "WINDOW" and (window := effects.window_of(owner)):
        for name, labels in (("centre", ("X", "Y")), ("extent", ("Width", "Height"))):
            row = layout.row(align=True)
            for index, label in enumerate(labels):
                row.prop(window.sprite_controls, name, index=index, text=label)
        row = layout.row(align=True)
        row.prop(window, "rotation_euler", index=2, text="Rotate")
        row.prop(window, f'["{SOFTNESS}"]', text="Soft")
    elif effect == "REVEAL":
        layout.prop(owner, f'["{REVEAL}"]', text="Progress", slider=True)
        layout.prop(owner, f'["{REVEAL_SOFTNESS}"]', text="Soft")
    elif effect == "COLOUR":
        for name, label in ((GAIN, "Gain"), (OFFSET, "Add")):
            split = layout.split(factor=0.2, align=True)
            split.label(text=label)
            split.row(align=True).prop(owner, f'["{name}"]', text="")
    elif effect == "BLUR":
        layout.prop(owner, f'["{BLUR}"]', text="Pixels")
    else:
        layout.prop(scene.render, "motion_blur_shutter", text="Scene's Shutter")


def _title(effect: str) -> str:
    return effect.replace("_", " ").title()


CLASSES = (SPRITES_MT_add_effect,)
