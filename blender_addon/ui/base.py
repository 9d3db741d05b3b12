"""What all the operators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import bpy
from bpy.props import StringProperty

from ..editing import arrange
from ..importer.planes import sprites_in
from ..model.errors import SpriteError
from ..sequencer import showing
from . import subject

Context: TypeAlias = bpy.types.Context
HIDDEN = {"HIDDEN", "SKIP_SAVE"}
FRESH = {"SKIP_SAVE"}
"""For a setting that should not be remembered from one use to the next."""
PATH_OPTIONS = {"SKIP_SAVE"} | ({"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set())


def choices(**described: str) -> list[tuple[str, str, str]]:
    return [(name, name.replace("_", " ").title(), description) for name, description in described.items()]


def explain(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}: {error.filename}" if error.filename else str(error.strerror or error)
    return str(error)


def redraw(context: Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("SEQUENCE_EDITOR", "VIEW_3D", "PREFERENCES"):
                for region in area.regions:
                    if region.type == "UI" or area.type == "PREFERENCES":
                        region.tag_redraw()


def sprite_names(_: Any, context: Context, _text: str) -> list[str]:
    scene = subject.sprite_scene(context)
    return [each.name for each in reversed(sprites_in(scene))] if scene else []


class Action:
    """An operator whose work is `run`, and whose user's mistakes are one line rather than a traceback."""

    bl_options = {"REGISTER", "UNDO"}
    report: Any

    def run(self, context: Context) -> None:
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        with self.reporting():
            self.run(context)
            return {"FINISHED"}
        return {"CANCELLED"}

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (SpriteError, OSError) as error:
            self.failed(explain(error))

    def failed(self, message: str) -> None:
        self.report({"ERROR"}, message)


class Edit(Action):
    """Changes a sprite scene, which its strips must then show afresh."""

    def execute(self, context: Context) -> set[str]:
        result = super().execute(context)
        if scene := subject.sprite_scene(context):
            showing.refresh(scene)
        return result


class Asking:
    """Opens its settings in a dialog when it is invoked."""

    def invoke(self: Any, context: Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self)


class OnStrip:
    @classmethod
    def poll(cls: Any, context: Context) -> bool:
        cls.poll_message_set("Select a movie strip or an image sequence in the sequencer")
        return subject.source_strip(context) is not None


class OnScene:
    @classmethod
    def poll(cls: Any, context: Context) -> bool:
        if context.mode != "OBJECT":
            cls.poll_message_set("Go back to Object Mode")
            return False
        cls.poll_message_set("Select a strip that has been decomposed, or its result")
        return subject.sprite_scene(context) is not None


class OnSprite(OnScene):
    sprite: StringProperty(name="Sprite", description="Its name. The selected sprite if empty", options=HIDDEN)

    def target(self, context: Context) -> tuple[bpy.types.Scene, bpy.types.Object]:
        scene = subject.need_scene(context)
        return scene, arrange.find(scene, self.sprite)

    def targets(self, context: Context) -> tuple[bpy.types.Scene, list[bpy.types.Object]]:
        """With no name given, all the selected sprites and groups, less those in a selected group."""
        scene, sprite = self.target(context)
        return scene, [sprite] if self.sprite else arrange.outermost([sprite, *arrange.selected(scene)])


class Browsing:
    """An operator that opens the file browser when it is invoked."""

    filepath: StringProperty(name="Path", subtype="FILE_PATH", options=PATH_OPTIONS)

    def suggestion(self, context: Context) -> str:
        return ""

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.filepath = self.filepath or self.suggestion(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}
