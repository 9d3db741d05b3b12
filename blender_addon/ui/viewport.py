"""The two tools that take a drag in the 3D view: moving a sprite with its keys, and splitting one by a box."""

from typing import Any

import bpy
import numpy as np
from bpy_extras.view3d_utils import region_2d_to_location_3d

from ..editing import whole
from ..importer import animation, planes
from ..model import affine
from ..model.errors import SpriteError
from . import overlay
from .base import Action, Context, OnSprite


class ViewDrag(OnSprite, Action):
    """Waits for a drag. Points are in the pixels of the view's main region, wherever the tool was started from."""

    hint = ""
    region: Any = None
    start: np.ndarray | None = None

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D" and super().poll(context))

    def dragged(self, context: Context, start: np.ndarray, end: np.ndarray, is_released: bool) -> None:
        raise NotImplementedError

    def invoke(self: Any, context: Context, event: bpy.types.Event) -> set[str]:
        with self.reporting():
            self.target(context)
            self.region = next(region for region in context.area.regions if region.type == "WINDOW")
            context.window.cursor_modal_set("CROSSHAIR")
            context.workspace.status_text_set(f"{self.hint}    Esc: cancel")
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: Context, event: bpy.types.Event) -> set[str]:
        point = np.array([event.mouse_x - self.region.x, event.mouse_y - self.region.y], float)
        is_released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        context.area.tag_redraw()
        result = {"CANCELLED"}
        with self.reporting():
            if event.type in ("ESC", "RIGHTMOUSE"):
                if self.start is not None:
                    self.dragged(context, self.start, self.start, False)
            elif self.start is None:
                self.start = point if event.type == "LEFTMOUSE" and event.value == "PRESS" else None
                return {"RUNNING_MODAL"}
            else:
                self.dragged(context, self.start, point, is_released)
                if not is_released:
                    return {"RUNNING_MODAL"}
                result = {"FINISHED"}
        self.cancel(context)
        return result

    def cancel(self, context: Context) -> None:
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)

    def in_world(self, point: np.ndarray) -> np.ndarray:
        return np.array(region_2d_to_location_3d(self.region, self.region.data, point, (0, 0, 0))[:2])


class SPRITES_OT_drag(ViewDrag, bpy.types.Operator):
    """Drag in the view to move the selected sprites with all their keys, where Blender's Move changes one frame"""

    bl_idname, bl_label, bl_options = "sprites.drag", "Drag Sprite", {"UNDO"}
    hint = "Drag to move the selected sprites"
    moved = np.zeros(2)

    def dragged(self, context: Context, start: np.ndarray, end: np.ndarray, is_released: bool) -> None:
        moved = self.in_world(end) - self.in_world(start)
        whole.transform_together(*self.targets(context), (moved - self.moved).tolist())
        self.moved = moved


class SPRITES_OT_split_by_box(ViewDrag, bpy.types.Operator):
    """Drag a box in the view round the part of the sprite to cut off"""

    bl_idname, bl_label, bl_options = "sprites.split_by_box", "Split by Box", set[str]()
    hint = "Drag round the part to cut off"
    handler: Any = None
    corners = np.zeros((4, 2))

    def dragged(self, context: Context, start: np.ndarray, end: np.ndarray, is_released: bool) -> None:
        self.corners = affine.corners([*start, *end])
        self.handler = self.handler or bpy.types.SpaceView3D.draw_handler_add(self._draw, (), "WINDOW", "POST_PIXEL")
        if is_released:
            scene, sprite = self.target(context)
            if sprite.type != "MESH" or np.abs(end - start).min() < 2:
                raise SpriteError("Drag a box round part of a sprite that shows a picture.")
            to_local = affine.invert(animation.world_matrices(sprite, [scene.frame_current])[0])
            points = planes.layout_of(sprite).to_texture(affine.apply(to_local, list(map(self.in_world, self.corners))))
            bpy.ops.sprites.split("INVOKE_DEFAULT", True, sprite=sprite.name, box=(*points.min(0), *points.max(0)))

    def cancel(self, context: Context) -> None:
        if self.handler:
            bpy.types.SpaceView3D.draw_handler_remove(self.handler, "WINDOW")
        super().cancel(context)

    def _draw(self) -> None:
        if bpy.context.region == self.region:
            overlay.outline(self.corners, overlay.ACTIVE)


CLASSES = (SPRITES_OT_drag, SPRITES_OT_split_by_box)
