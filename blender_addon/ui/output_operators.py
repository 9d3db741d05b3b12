"""The operators that take the sprites out: as a video, as an export, as a published version, or as native strips."""

from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ..bridge.runner import Outcome, Task
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import native, source
from ..tasks import deliver
from . import subject
from .base import HIDDEN, Action, Browsing, Context, OnScene
from .running import Job, preferences, session

EXPORTS = [
    ("lottie", "Lottie", "Image layers with the eased keys"),
    ("svg", "SVG", "One animated file"),
    ("exr", "EXR", "A sequence with a part for each sprite, linear and premultiplied"),
    ("png", "PNG", "An RGBA sequence for each sprite"),
    ("baked", "Baked", "Textures, and a matrix for each frame"),
]
VIDEOS = [
    ("mp4", "MP4", "H.264, with the source's sound"),
    ("mov", "ProRes 4444", "With alpha and the source's sound"),
    ("webm", "WebM", "VP9, with alpha and the source's sound"),
    ("gif", "GIF", "256 colours"),
]


class Writing(OnScene, Browsing):
    def free_path(self, context: Context, ending: str) -> str:
        """Beside the .blend or else the video, named after the scene, and not yet taken."""
        scene, strip = subject.need_scene(context), subject.source_strip(context)
        beside = bpy.data.filepath or (source.file_of(strip) if strip else Path.home() / "file")
        stem = bpy.path.clean_name(scene.name).lower().replace("_", "-")
        paths = (Path(beside).with_name(f"{stem}{f'-{number}' * (number > 1)}{ending}") for number in count(1))
        return str(next(path for path in paths if not path.exists()))

    def path(self) -> Path:
        if not self.filepath:
            raise SpriteError("Give the path to write to.")
        return source.absolute(self.filepath)


class WritingJob(Writing, Job):
    bl_options = set[str]()

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.is_invoked = True
        return self.execute(context) if self.filepath else Writing.invoke(self, context, event)


class SPRITES_OT_render(WritingJob, bpy.types.Operator):
    """Render a video with the source's rate, length, sound and colours. Name it .mp4, .mov, .webm or .gif"""

    bl_idname, bl_label = "sprites.render", "Render Video"

    background: BoolProperty(name="Background", description="Off, a .mov or .webm has alpha there", default=True)
    overwrite: BoolProperty(options=HIDDEN)
    check_existing: BoolProperty(default=True, options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        self.overwrite = True  # the file browser asks
        return self.free_path(context, ".mp4")

    def task(self, context: Context) -> Task:
        path = self.path()
        named = path if path.suffix else path.with_name(f"{path.name}.mp4")
        overwrite = self.overwrite and named == path
        return deliver.render(
            subject.need_scene(context), named, self.background, overwrite, preferences(context).device
        )


class SPRITES_OT_render_frames(WritingJob, bpy.types.Operator):
    """Render numbered PNGs with alpha and no background, into a new folder"""

    bl_idname, bl_label = "sprites.render_frames", "Render Frames"

    background: BoolProperty(name="Background")
    overwrite: BoolProperty(options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        return self.free_path(context, "-frames")

    def task(self, context: Context) -> Task:
        scene, device = subject.need_scene(context), preferences(context).device
        return deliver.render(scene, self.path() / "####.png", self.background, self.overwrite, device)


class SPRITES_OT_export(WritingJob, bpy.types.Operator):
    """Export the animation as edited, into a new folder"""

    bl_idname, bl_label = "sprites.export", "Export"

    format: EnumProperty(name="Format", items=[*EXPORTS, ("result", "Result Folder", "For the spritecore command")])
    overwrite: BoolProperty(options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        return self.free_path(context, f"-{self.format}")

    def task(self, context: Context) -> Task:
        return deliver.export(subject.need_scene(context), self.format, self.path(), self.overwrite)


class SPRITES_OT_publish(WritingJob, bpy.types.Operator):
    """Check the animation, and export it into the next version folder: v001, v002 and so on"""

    bl_idname, bl_label = "sprites.publish", "Publish"

    formats: EnumProperty(name="Formats", items=[*VIDEOS, *EXPORTS], default={"mp4", "lottie"}, options={"ENUM_FLAG"})

    def suggestion(self, context: Context) -> str:
        return state(subject.need_scene(context)).publish_root or self.free_path(context, "-published")

    def draw(self: Any, context: Context) -> None:
        self.layout.label(text="Formats (Shift-click for more)")
        self.layout.column().prop(self, "formats")

    def task(self, context: Context) -> Task:
        plugins = preferences(context).plugins
        formats = [name for name, *_ in (*VIDEOS, *EXPORTS) if name in self.formats]
        return deliver.publish(
            subject.need_scene(context), self.path(), formats, source.absolute(plugins) if plugins else None
        )


class SPRITES_OT_make_strips(Writing, Action, bpy.types.Operator):
    """Rebuild the sprites as the sequencer's own image strips, with their images in a new folder"""

    bl_idname, bl_label, bl_options = "sprites.make_strips", "Make Image Strips", {"UNDO"}

    def suggestion(self, context: Context) -> str:
        return self.free_path(context, "-strips")

    def run(self, context: Context) -> None:
        meta, notes = native.build(subject.need_scene(context), self.path())
        session.tell(self.bl_label, Outcome(f"Made {meta.name}. Select it and press Tab to open it.", notes))
        for note in notes:
            self.report({"WARNING"}, note)


CLASSES = (SPRITES_OT_render, SPRITES_OT_render_frames, SPRITES_OT_export, SPRITES_OT_publish, SPRITES_OT_make_strips)
