"""The panels for a result, which are the same in the sequencer and in the 3D view."""

from itertools import groupby
from typing import Any

import bpy
import numpy as np

from ..editing import arrange, compare, toggles
from ..importer import animation, groups, materials, touch_ups, videos
from ..importer.stored import state
from ..sequencer import source
from . import subject
from .base import Context
from .effect_panels import draw_effects
from .widgets import button, job_status, paragraph
from .workspace import TAB

DOUBTFUL = 0.7
"""The confidence below which the core's preview and publish checks warn too."""
MOST_RANGES = 4


class SPRITES_UL_sprites(bpy.types.UIList):
    def draw_item(
        self, context: Context, layout: Any, scene: Any, sprite: Any, icon: int, owner: Any, name: str
    ) -> None:
        kept, image, row = state(sprite), materials.image_of(sprite), layout.row(align=True)
        is_hidden = arrange.is_hidden(sprite)
        row.active = not is_hidden
        for _ in groups.ancestors(sprite):
            row.separator(factor=2.5)
        kind = {"icon": "OUTLINER_COLLECTION" if kept.is_group else "FONT_DATA"}
        thumbnail = {"icon_value": image.preview.icon_id} if image and image.preview else kind
        row.prop(sprite, "name", text="", emboss=False, **thumbnail)
        figures = row.row(align=True)
        figures.alignment = "RIGHT"
        for mark in _marks(sprite):
            figures.label(icon=mark)
        if not kept.is_group:
            figures.label(text=f"{kept.confidence:.0%}", icon="ERROR" if kept.confidence < DOUBTFUL else "NONE")
        eye = layout.operator("sprites.hide", text="", icon="HIDE_ON" if is_hidden else "HIDE_OFF", emboss=False)
        eye.sprite, eye.hidden = sprite.name, not is_hidden

    def filter_items(self, context: Context, scene: Any, name: str) -> tuple[list[int], list[int]]:
        """Only sprites and groups, with the frontmost on top, and each group just above its frontmost sprite."""
        objects, wanted = scene.objects[:], self.filter_name.lower()
        shown = [
            self.bitflag_filter_item * (arrange.is_owner(each) and wanted in each.name.lower()) for each in objects
        ]
        depths = [max((part.location.z for part in arrange.sprites_of(each)), default=0) for each in objects]
        order = sorted(range(len(objects)), key=lambda index: (-depths[index], len(groups.ancestors(objects[index]))))
        return shown, np.argsort(order).tolist()


def _marks(sprite: bpy.types.Object) -> list[str]:
    """The icons for what it has beyond a picture and a motion."""
    video = videos.path_of(sprite)
    marks = {
        "RENDER_ANIMATION": animation.picture(sprite),
        "FILE_MOVIE" if video and video.is_file() else "LIBRARY_DATA_BROKEN": video,
        "BRUSH_DATA": touch_ups.count(sprite),
        "SHADERFX": toggles.in_use(sprite),
    }
    return [icon for icon, has in marks.items() if has]


def _draw_list(layout: bpy.types.UILayout, context: Context, scene: bpy.types.Scene) -> None:
    row = layout.row()
    row.scale_y = 1.3
    if context.scene == scene:
        button(row, "back", icon="LOOP_BACK")
    else:
        button(row, "edit", icon="VIEW_CAMERA")
    row = layout.row()
    rows = min(max(sum(map(arrange.is_owner, scene.objects)), 5), 8)
    row.template_list("SPRITES_UL_sprites", "", scene, "objects", scene.sprite_controls, "active", rows=rows)
    side = row.column(align=True)
    button(side, "reorder", "", "TRIA_UP", to="FORWARD")
    button(side, "reorder", "", "TRIA_DOWN", to="BACKWARD")
    side.separator()
    button(side, "group", "", "COLLECTION_NEW")
    button(side, "duplicate", "", "DUPLICATE")
    button(side, "remove", "", "TRASH")
    for sentence in videos.missing(scene):
        (column := layout.column()).alert = True
        paragraph(column, context, sentence, "ERROR")
    if context.area.type == "VIEW_3D":
        job_status(layout, context)


def _draw_sprite(layout: bpy.types.UILayout, context: Context, scene: bpy.types.Scene) -> None:
    sprite, is_in_view = subject.active_sprite(context), context.area.type == "VIEW_3D"
    if sprite is None:
        paragraph(layout, context, "Select a sprite in the list.")
        return
    if frames := [int(frame) for frame in state(sprite).doubtful_frames.split()]:
        row = layout.row()
        row.label(text=f"Doubtful: {_ranges(frames)}", icon="ERROR")
        button(row, "next_doubtful", "", "NEXT_KEYFRAME")
    if videos.path_of(sprite):
        layout.label(text="A video layer", icon="FILE_MOVIE")
    if count := touch_ups.count(sprite):
        row = layout.row()
        row.label(text=f"{count} touch-up{'s' * (count > 1)}", icon="BRUSH_DATA")
        button(row, "drop_touch_ups", "", "X")
    column = layout.column(align=True)
    row = column.row(align=True)
    if groups.is_group(sprite):
        button(row, "ungroup", icon="OUTLINER_COLLECTION")
    else:
        button(row, "replace_image", "Image", "IMAGE_DATA")
        button(row, "replace_text", "Text", "FONT_DATA")
    if sprite.type == "FONT":
        if "\n" not in sprite.data.body:  # a field holds one line, and Tab in the 3D view edits more
            column.prop(sprite.sprite_controls, "words", text="")
        row = column.row(align=True)
        row.prop(sprite.sprite_controls, "colour", text="")
        button(row, "set_font", "Font", "FILE_FONT")
    row = column.row(align=True)
    button(row, "recolour", icon="COLOR")
    button(row, "recolour", "Recolour All", everywhere=True)
    row = layout.row(align=True)
    button(row, "animate", icon="ANIM")
    button(row, "retime", icon="TIME")
    column = layout.column(align=True)
    row = column.row(align=True)
    for index, axis in enumerate("XY"):
        row.prop(sprite.sprite_controls, "offset", index=index, text=axis)
    if is_in_view:
        button(row, "drag", "", "VIEW_PAN")
    row = column.row(align=True)
    row.prop(sprite.sprite_controls, "size")
    row.prop(sprite.sprite_controls, "turn")
    layout.menu("SPRITES_MT_sprite")


class SPRITES_MT_sprite(bpy.types.Menu):
    bl_label = "More Edits"

    def draw(self, context: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        button(layout, "transform", "Transform Selected")
        button(layout, "group", "Group Selected")
        button(layout, "ungroup")
        layout.separator()
        for pieces in ("WORDS", "LETTERS", "LINES"):
            button(layout, "split", f"Split into {pieces.title()}", pieces=pieces)
        for group in (("split_by_box", "merge"), ("save_texture", "reload_texture"), ("refit", "solve_again")):
            for name in group:
                button(layout, name)
            layout.separator()
        button(layout, "reorder", "Bring to Front", to="FRONT")
        button(layout, "reorder", "Send to Back", to="BACK")


def _draw_output(layout: bpy.types.UILayout, context: Context, scene: bpy.types.Scene) -> None:
    layout.operator_context = "INVOKE_DEFAULT"
    size = f"{scene.render.resolution_x} x {scene.render.resolution_y}"
    layout.operator_menu_enum("sprites.reframe", "aspect", text=f"Reframe ({size})", icon="FULLSCREEN_ENTER")
    column = layout.column(align=True)
    row = column.row(align=True)
    row.scale_y = 1.3
    button(row, "render", icon="RENDER_ANIMATION")
    button(row, "render_frames", "Frames", "RENDERLAYERS")
    row = column.row(align=True)
    row.operator_menu_enum("sprites.export", "format", text="Export", icon="EXPORT")
    button(row, "publish", icon="CHECKMARK")
    if context.area.type == "SEQUENCE_EDITOR":
        button(column, "make_strips", icon="SEQ_STRIP_META")


def _draw_checks(layout: bpy.types.UILayout, context: Context, scene: bpy.types.Scene) -> None:
    grid = layout.grid_flow(row_major=True, columns=2, align=True)
    in_view = context.area.type == "VIEW_3D"
    for view in ("RESULT", "INVENTED") if in_view else ("RESULT", "SOURCE", "DIFFERENCE", "INVENTED"):
        grid.prop_enum(scene.sprite_controls, "view", view)
    if compare.view_of(scene) in ("DIFFERENCE", "INVENTED"):
        paragraph(layout, context, "Blender's own render shows this view too.", "ERROR")
    if scene.render.film_transparent and (strip := source.source_of(scene)) and not strip.mute:
        paragraph(layout, context, f"There is no opaque background, so {strip.name} shows through until muted.", "INFO")
    for note in state(scene).notes.splitlines():
        paragraph(layout, context, note, "INFO")


def _ranges(frames: list[int]) -> str:
    runs = [[frame for _, frame in run] for _, run in groupby(enumerate(frames), lambda pair: pair[1] - pair[0])]
    named = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return ", ".join([*named[:MOST_RANGES], *["..."] * (len(named) > MOST_RANGES)])


def _panels(space: str) -> list[type]:
    def panel(label: str, draw: Any) -> type:
        members = {
            "bl_label": label,
            "bl_space_type": space,
            "bl_region_type": "UI",
            "bl_category": TAB,
            "poll": classmethod(lambda _, context: _is_wanted(space, context)),
            "draw": lambda self, context: draw(self.layout, context, subject.sprite_scene(context)),
        }
        return type(f"SPRITES_PT_{draw.__name__.partition('draw_')[2]}_{space.lower()}", (bpy.types.Panel,), members)

    parts = {
        "Sprites": _draw_list,
        "Selected Sprite": _draw_sprite,
        "Effects": draw_effects,
        "Output": _draw_output,
        "Check": _draw_checks,
    }
    return [panel(label, draw) for label, draw in parts.items()]


def _is_wanted(space: str, context: Context) -> bool:
    scene = subject.sprite_scene(context)
    return scene is not None and (space == "SEQUENCE_EDITOR" or scene == context.scene)


CLASSES = (SPRITES_UL_sprites, SPRITES_MT_sprite, *_panels("SEQUENCE_EDITOR"), *_panels("VIEW_3D"))
