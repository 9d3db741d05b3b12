"""The boxes on the sequencer's preview: showing them, and drawing and adjusting them with the mouse."""

from dataclasses import dataclass
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..bridge import gestures
from ..importer.stored import state
from ..model import affine
from ..model.errors import SpriteError
from ..sequencer import boxes, placement, showing, source, strips
from ..sequencer.strips import Strip
from . import overlay, subject
from .base import Action, Context, OnStrip
from .running import session

REACH, LEAST_DRAG = 7, 4
"""In screen pixels."""
HINT = "Drag: new box    Drag an edge or corner: resize    Drag the centre: move    X: delete    Esc: done"
CURSORS = {(True, False): "MOVE_X", (False, True): "MOVE_Y", (True, True): "SCROLL_XY"}


@dataclass
class Tool:
    is_on: bool = False
    sketch: list[float] | None = None
    """The box that is being drawn."""
    handler: Any = None


tool = Tool()


def _to_region(strip: Strip, region: bpy.types.Region) -> np.ndarray:
    """(2, 3) from the strip's pixels to the preview region's."""
    (left, bottom), (right, top) = region.view2d.region_to_view(0, 0), region.view2d.region_to_view(1000, 1000)
    render = strip.id_data.render
    to_view = np.array([[(right - left) / 1000, 0, left], [0, (top - bottom) / 1000, bottom]])
    stretched = placement.to_view(strip) * [[render.pixel_aspect_x / render.pixel_aspect_y], [1]]
    return affine.chain(affine.invert(to_view), stretched)


def _shown(strip: Strip) -> dict[int, list[float]]:
    """The current frame's boxes, with the active one first."""
    kept = state(strip)
    places = sorted(boxes.on_current_frame(strip), key=lambda place: place != kept.active_box)
    return {place: kept.boxes[place].corners[:] for place in places}


def _draw() -> None:
    context = bpy.context
    strip = subject.source_strip(context)
    if not strip or not context.space_data.show_overlays or context.space_data.display_mode != "IMAGE":
        return
    # Over a result they are clutter, unless they are being worked on.
    if not tool.is_on and (
        strips.active(strip.id_data) != strip or any(not each.mute for each in showing.results_of(strip))
    ):
        return
    region, kept = context.region, state(strip)
    to_region = _to_region(strip, region)
    with gpu.matrix.push_pop(), gpu.matrix.push_pop_projection():
        gpu.matrix.load_identity()
        to_clip = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / region.width, 2 / region.height, 1, 1))
        gpu.matrix.load_projection_matrix(to_clip)
        for place, box in reversed(_shown(strip).items()):
            corners = affine.apply(to_region, affine.corners(box))
            colour = overlay.ACTIVE if place == kept.active_box else overlay.OTHER
            overlay.outline(corners, colour)
            overlay.label(corners, kept.boxes[place].name, colour)
            if tool.is_on:
                overlay.handles(corners, colour)
        if tool.sketch:
            overlay.outline(affine.apply(to_region, affine.corners(tool.sketch)), overlay.ACTIVE)


def _previews(context: Context) -> list[tuple[bpy.types.Area, bpy.types.Region]]:
    areas = (area for area in context.screen.areas if area.type == "SEQUENCE_EDITOR")
    shown = (area for area in areas if area.spaces.active.view_type != "SEQUENCER")
    return [(area, region) for area in shown for region in area.regions if region.type == "PREVIEW"]


def _is_over(region: bpy.types.Region, event: bpy.types.Event) -> bool:
    return 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height


def _preview_under(context: Context, event: bpy.types.Event) -> bpy.types.Region | None:
    """Not where a sidebar or a toolbar lies over it."""
    for area, preview in _previews(context):
        if [region for region in area.regions if _is_over(region, event)] == [preview]:
            return preview
    return None


class SPRITES_OT_draw_boxes(OnStrip, Action, bpy.types.Operator):
    """Drag a box round each element in the preview, on a frame where it is whole and at rest"""

    bl_idname, bl_label, bl_options = "sprites.draw_boxes", "Draw Boxes", set[str]()
    pressed: tuple[np.ndarray, np.ndarray] | None = None
    """The transform from the window to the strip's pixels, and where in the window the button went down."""
    grip: gestures.Grip | None = None

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        if tool.is_on:
            tool.is_on = False
            return {"FINISHED"}
        with self.reporting():
            session.check_idle()
            strip = subject.need_strip(context)
            source.prepare(strip)
            if not _previews(context):
                if not context.area or context.area.type != "SEQUENCE_EDITOR":
                    raise SpriteError("Open a Video Sequencer's preview to draw on.")
                context.space_data.view_type = "SEQUENCER_PREVIEW"
            if boxes.current_frame(strip) is None:
                strip.id_data.frame_current = sum(strips.span(strip)) // 2
            tool.is_on = True
            context.workspace.status_text_set(HINT)
            context.window_manager.modal_handler_add(self)
            self._redraw(context)
            return {"RUNNING_MODAL"}
        return {"CANCELLED"}

    def modal(self, context: Context, event: bpy.types.Event) -> set[str]:
        strip, preview = subject.source_strip(context), _preview_under(context, event)
        is_press = event.value == "PRESS"
        is_done = is_press and (event.type == "ESC" or (preview and event.type in ("RIGHTMOUSE", "RET")))
        if is_done or not tool.is_on or not strip or session.runner or not _previews(context):
            if self.grip and strip:
                state(strip).boxes[self.grip.index].corners = self.grip.corners
            self.cancel(context)
            return {"FINISHED"} if is_done else {"FINISHED", "PASS_THROUGH"}
        mouse = np.array([event.mouse_x, event.mouse_y])
        if self.pressed:
            self._drag(strip, mouse, is_released=event.type == "LEFTMOUSE" and event.value == "RELEASE")
        elif not preview or boxes.current_frame(strip) is None:
            context.window.cursor_modal_restore()
            return {"PASS_THROUGH"}
        elif event.type in ("X", "DEL") and is_press:
            # Passed on, the key would delete the strip.
            if state(strip).active_box in _shown(strip):
                boxes.remove(strip, state(strip).active_box)
                bpy.ops.ed.undo_push(message="Delete Box")
        else:
            to_strip = affine.invert(_to_region(strip, preview) + np.array([[0, 0, preview.x], [0, 0, preview.y]]))
            reach = REACH * overlay.scale() * np.sqrt(abs(np.linalg.det(to_strip[:, :2])))
            grip = gestures.grip_at(_shown(strip), affine.apply(to_strip, [mouse])[0].tolist(), reach)
            context.window.cursor_modal_set(
                CURSORS[any(grip.edges[::2]), any(grip.edges[1::2])] if grip else "CROSSHAIR"
            )
            if event.type != "LEFTMOUSE" or not is_press or event.alt:
                return {"PASS_THROUGH"}
            self.pressed, self.grip = (to_strip, mouse), grip
        self._redraw(context)
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        tool.is_on, tool.sketch = False, None
        if context.window and context.screen:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
            self._redraw(context)

    def _drag(self, strip: Strip, mouse: np.ndarray, is_released: bool) -> None:
        assert self.pressed
        (to_strip, first), kept = self.pressed, state(strip)
        start, point = affine.apply(to_strip, [first, mouse]).tolist()
        is_drag = np.abs(mouse - first).max() >= LEAST_DRAG * overlay.scale()
        if self.grip:
            box, kept.active_box = kept.boxes[self.grip.index], self.grip.index
            box.corners = boxes.fit(strip, self.grip.dragged(point, source.size_of(strip))) or box.corners
        else:
            tool.sketch = boxes.fit(strip, [*start, *point]) if is_drag else None
        if not is_released:
            return
        frame = boxes.current_frame(strip)
        if tool.sketch and frame is not None:
            boxes.add(strip, frame, tool.sketch)
        elif not self.grip and (clicked := gestures.innermost(_shown(strip), point)) is not None:
            kept.active_box = clicked
        if tool.sketch or self.grip:
            bpy.ops.ed.undo_push(message="Draw Box" if tool.sketch else "Adjust Box")
        self.pressed = self.grip = tool.sketch = None

    def _redraw(self, context: Context) -> None:
        for area in context.screen.areas:
            if area.type == "SEQUENCE_EDITOR":
                area.tag_redraw()


CLASSES = (SPRITES_OT_draw_boxes,)


def register() -> None:
    tool.handler = bpy.types.SpaceSequenceEditor.draw_handler_add(_draw, (), "PREVIEW", "POST_VIEW")


def unregister() -> None:
    tool.is_on = False
    bpy.types.SpaceSequenceEditor.draw_handler_remove(tool.handler, "PREVIEW")
