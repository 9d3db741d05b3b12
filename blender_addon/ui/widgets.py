"""Pieces that several panels draw."""

import textwrap
from typing import Any

import bpy

from .base import Context
from .running import session

LETTER_WIDTH, PADDING = 6.3, 62
"""In pixels at a scale of 1. Labels cannot wrap, so their text is broken into lines beforehand."""


def paragraph(layout: bpy.types.UILayout, context: Context, text: str, icon: str = "NONE") -> None:
    room = context.region.width / (context.preferences.system.ui_scale or 1) - PADDING - 20 * (icon != "NONE")
    column = layout.column(align=True)
    column.scale_y = 0.8
    for place, line in enumerate(textwrap.wrap(text, max(int(room / LETTER_WIDTH), 16))):
        column.label(text=line, icon=icon if place == 0 or icon == "NONE" else "BLANK1", translate=False)


def button(layout: bpy.types.UILayout, name: str, text: str | None = None, icon: str = "NONE", **settings: Any) -> None:
    drawn = layout.operator(f"sprites.{name}", icon=icon, **({} if text is None else {"text": text}))
    for setting, value in settings.items():
        setattr(drawn, setting, value)


def job_status(layout: bpy.types.UILayout, context: Context) -> None:
    """The running job's progress; or else how the last one ended."""
    if session.runner:
        status, box = session.runner.status, layout.box()
        stage = "Cancelling" if status.cancelled else status.stage[:1].upper() + status.stage[1:]
        box.progress(factor=status.fraction, text=f"{stage}  {status.fraction:.0%}", translate=False)
        row = box.row()
        row.label(text=f"On {status.device.upper()}" if status.device else session.label)
        button(row, "cancel", icon="X")
    elif session.error or session.outcome:
        row = layout.box().row()
        column = row.column()
        column.alert = bool(session.error)
        if session.error:
            paragraph(column, context, session.error, "ERROR")
        elif session.outcome:
            paragraph(column, context, session.outcome.summary, "CHECKMARK")
            for warning in session.outcome.warnings:
                paragraph(column, context, warning, "INFO")
            if folder := session.outcome.folder:
                column.operator("wm.path_open", text="Open Folder", icon="FILE_FOLDER").filepath = folder
        row.operator("sprites.dismiss", text="", icon="X", emboss=False)
