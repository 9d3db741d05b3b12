"""Edit Sprites and the way back. The sequencer's areas are borrowed, so the user's workspaces stay as they are."""

from functools import partial

import bpy

from ..importer.scene import is_sprite_scene
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import showing, strips
from . import subject
from .base import Action, Context, OnScene

TAB = "Sprites"
TIMELINE_SHARE = 0.3
TIMELINES = ("DOPESHEET_EDITOR", "GRAPH_EDITOR")
FIRST_DRAW = 0.1
"""Seconds. An editor has its size and its tabs only once it has been drawn."""


class SPRITES_OT_edit(OnScene, Action, bpy.types.Operator):
    """Open the sprites through their camera, in true colours, with their keys in the timeline"""

    bl_idname, bl_label, bl_options = "sprites.edit", "Edit Sprites", {"UNDO"}

    def run(self, context: Context) -> None:
        scene, edit = subject.need_scene(context), subject.edit_scene(context)
        if context.scene != scene:
            for strip in showing.strips_of(scene)[:1]:
                frame = edit.frame_current - round(showing.start_of(strip)) + scene.frame_start
                scene.frame_current = min(max(frame, scene.frame_start), scene.frame_end)
            state(scene).edit_scene = edit
        context.window.scene = scene
        if not bpy.app.background:
            state(scene).borrowed_areas = _borrow_areas(context) or state(scene).borrowed_areas


class SPRITES_OT_back(Action, bpy.types.Operator):
    """Go back to the edit that shows these sprites"""

    bl_idname, bl_label, bl_options = "sprites.back", "Back to Sequencer", {"UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return is_sprite_scene(context.scene) and context.mode == "OBJECT"

    def run(self, context: Context) -> None:
        scene, kept = context.scene, state(context.scene)
        if not kept.edit_scene or kept.edit_scene == scene:
            raise SpriteError("The scene that held the video has been deleted.")
        for strip in showing.strips_of(scene)[:1]:
            kept.edit_scene.frame_current = scene.frame_current - scene.frame_start + round(showing.start_of(strip))
        showing.refresh(scene)
        context.window.scene = kept.edit_scene
        if hasattr(context.workspace, "sequencer_scene") and strips.every(kept.edit_scene):
            context.workspace.sequencer_scene = kept.edit_scene
        _return_areas(context, kept.borrowed_areas)
        kept.borrowed_areas = ""


def _borrow_areas(context: Context) -> str:
    """The preview becomes the camera's view and the strips the Dope Sheet. Returns what `_return_areas` needs."""
    areas = list(context.screen.areas)
    sequencers = [area for area in areas if area.type == "SEQUENCE_EDITOR"]
    sequencers.sort(key=lambda area: (area.spaces.active.view_type == "SEQUENCER", -area.width * area.height))
    view = next(iter(sequencers or [area for area in areas if area.type == "VIEW_3D"]), None)
    if view is None:
        return ""
    borrowed = [str(areas.index(area)) for area in sequencers]
    if len(sequencers) == 1 and not any(area.type in TIMELINES for area in areas):
        with context.temp_override(area=view):
            bpy.ops.screen.area_split(direction="HORIZONTAL", factor=TIMELINE_SHARE)
        sequencers.append(context.screen.areas[-1])
        borrowed.append(f"+{len(areas)}")
    for area in sequencers[1:]:
        area.ui_type = "DOPESHEET"
        area.spaces.active.show_region_ui, area.spaces.active.dopesheet.show_only_selected = False, True
    view.type = "VIEW_3D"
    space = view.spaces.active
    space.region_3d.view_perspective = "CAMERA"
    space.shading.type, space.shading.use_compositor = "MATERIAL", "ALWAYS"
    space.show_region_ui, space.show_region_toolbar, space.show_gizmo_navigate = True, False, False
    for name in ("floor", "axis_x", "axis_y", "ortho_grid", "cursor", "text", "relationship_lines"):
        setattr(space.overlay, f"show_{name}", False)
    bpy.app.timers.register(partial(_settle, context.window), first_interval=FIRST_DRAW)
    return " ".join(borrowed)


def _settle(window: bpy.types.Window) -> None:
    """Fit the camera's frame and the scene's length into their editors, and turn to the add-on's tab."""
    if window not in bpy.context.window_manager.windows[:] or not is_sprite_scene(window.scene):
        return
    for area in window.screen.areas:
        regions = {region.type: region for region in area.regions}
        with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
            if area.type == "VIEW_3D":
                fit_views(bpy.context)
                if regions["UI"].active_panel_category not in (TAB, "UNSUPPORTED"):
                    regions["UI"].active_panel_category = TAB
            elif area.ui_type == "DOPESHEET":
                # It frames the keys that are listed, so for a moment those of all the sprites are.
                sheet = area.spaces.active.dopesheet
                was_filtered, sheet.show_only_selected = sheet.show_only_selected, False
                bpy.ops.action.view_all()
                sheet.show_only_selected = was_filtered
        area.tag_redraw()


def fit_views(context: Context) -> None:
    """Those that look through a sprite scene's camera."""
    for area in context.screen.areas if context.screen and is_sprite_scene(context.scene) else []:
        if area.type == "VIEW_3D" and area.spaces.active.region_3d.view_perspective == "CAMERA":
            regions = {region.type: region for region in area.regions}
            _fit_camera(area, regions["WINDOW"], regions["UI"], context.scene)


def _fit_camera(
    area: bpy.types.Area, main: bpy.types.Region, sidebar: bpy.types.Region, scene: bpy.types.Scene
) -> None:
    """Into what the header and the sidebar leave free, which Blender's own Frame Camera Bounds ignores."""
    view, render = area.spaces.active.region_3d, scene.render
    overlap = bpy.context.preferences.system.use_region_overlap
    side = sidebar.width * overlap
    top = sum(region.height for region in area.regions if region.type in ("HEADER", "TOOL_HEADER")) * overlap
    fit = 0.96 * min((main.width - side) / render.resolution_x, (main.height - top) / render.resolution_y)
    # At a factor of 1, the frame's longer side spans the region's.
    factor = max(fit * max(render.resolution_x, render.resolution_y) / max(main.width, main.height), 0.01)
    view.view_camera_zoom = ((4 * factor) ** 0.5 - 2**0.5) * 50
    view.view_camera_offset = side / main.width / factor / 4, top / main.height / factor / 4


def _return_areas(context: Context, borrowed: str) -> None:
    areas = context.screen.areas[:] if context.screen else []
    for place in borrowed.split():
        area = areas[int(place)] if int(place) < len(areas) else None
        # Only if the screen is still as it was left: an area remembers the editors that it has been.
        if area and any(space.type == "SEQUENCE_EDITOR" for space in area.spaces):
            area.type = "SEQUENCE_EDITOR"
            if place.startswith("+"):
                with context.temp_override(area=area):
                    bpy.ops.screen.area_close()


CLASSES = (SPRITES_OT_edit, SPRITES_OT_back)
