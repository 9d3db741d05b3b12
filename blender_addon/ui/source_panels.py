"""The sequencer's panel for the source strip, and the entry in its Strip menu."""

from typing import Any

import bpy

from ..importer.stored import state
from ..sequencer import boxes, source
from ..sequencer.strips import Strip
from . import subject
from .base import Context
from .box_drawing import tool
from .preferences import core_problem, set_up_button
from .running import session
from .widgets import button, job_status, paragraph
from .workspace import TAB


class InSequencer:
    bl_space_type, bl_region_type, bl_category = "SEQUENCE_EDITOR", "UI", TAB


class SPRITES_UL_boxes(bpy.types.UIList):
    def draw_item(
        self, context: Context, layout: Any, data: Any, box: Any, icon: int, owner: Any, name: str, index: int
    ) -> None:
        row = layout.split(factor=0.65)
        row.prop(box, "name", text="", emboss=False, icon="SELECT_SET")
        row.operator("sprites.jump_to_box", text=str(box.frame), icon="TIME", emboss=False).index = index


class SPRITES_PT_decompose(InSequencer, bpy.types.Panel):
    bl_label = "Decompose"

    def draw(self, context: Context) -> None:
        layout, strip = self.layout, subject.source_strip(context)
        if problem := core_problem(context):
            paragraph(layout, context, problem, "ERROR")
            set_up_button(layout, context)
        if strip is None:
            paragraph(layout, context, "Select a movie strip or an image sequence.")
        elif problem := source.playback_problem(strip):
            paragraph(layout, context, problem, "ERROR")
        else:
            # Nothing is greyed out during a job: Blender leaves a button so for as long as the mouse stays on it.
            column = layout.column()
            _draw_boxes(column, context, strip)
            column.row().prop(state(strip), "quality", expand=True)
            if not session.runner:
                row = column.row()
                row.scale_y = 1.5
                button(row, "decompose", icon="RENDERLAYERS")
        job_status(layout, context)


def _draw_boxes(layout: bpy.types.UILayout, context: Context, strip: Strip) -> None:
    kept, row = state(strip), layout.row(align=True)
    row.operator("sprites.draw_boxes", icon="SELECT_SET", depress=tool.is_on)
    button(row, "find_sprites", icon="VIEWZOOM")
    if not kept.boxes:
        paragraph(layout, context, "With no boxes, Decompose finds what is animated.")
        layout.separator()
        return
    row = layout.row()
    row.template_list("SPRITES_UL_boxes", "", kept, "boxes", kept, "active_box", rows=min(max(len(kept.boxes), 3), 6))
    side = row.column(align=True)
    for name, icon in (("remove_box", "REMOVE"), ("repeat_box", "DUPLICATE"), ("clear_boxes", "TRASH")):
        button(side, name, "", icon)


class SPRITES_PT_options(InSequencer, bpy.types.Panel):
    bl_label, bl_parent_id, bl_options = "More", "SPRITES_PT_decompose", {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout, strip = self.layout, subject.source_strip(context)
        if strip and (box := boxes.active(strip)):
            column = layout.column(align=True)
            column.prop(box, "frame", text=f"Frame of {box.name}", translate=False)
            grid = column.grid_flow(row_major=True, columns=2, align=True)
            for index, edge in enumerate(("Left", "Top", "Right", "Bottom")):
                grid.prop(box, "corners", index=index, text=edge)
        if strip:
            row = layout.row()
            row.prop(state(strip), "use_tolerance", text="")
            (field := row.row()).enabled = state(strip).use_tolerance
            field.prop(state(strip), "tolerance")
        button(layout, "import_result", icon="IMPORT")


class SPRITES_MT_strip(bpy.types.Menu):
    bl_label = "Sprites"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for group in (("draw_boxes", "find_sprites", "decompose"), ("edit", "render"), ("import_result",)):
            for name in group:
                button(self.layout, name)
            self.layout.separator()


def _add_to_strip_menu(menu: bpy.types.Menu, context: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("SPRITES_MT_strip")


CLASSES = (SPRITES_UL_boxes, SPRITES_PT_decompose, SPRITES_PT_options, SPRITES_MT_strip)


def register() -> None:
    bpy.types.SEQUENCER_MT_strip.append(_add_to_strip_menu)


def unregister() -> None:
    bpy.types.SEQUENCER_MT_strip.remove(_add_to_strip_menu)
