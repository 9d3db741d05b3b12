"""The operators that take the sprites out: as a video, as an export, as a published version, or as native strips."""

from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..bridge.runner import Task
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import source
from ..tasks import deliver, image_strips
from . import subject
from .base import FRESH, HIDDEN, Browsing, Context, OnScene
from .running import Job, preferences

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
WITH_ALPHA = ("mov", "webm", "gif")
QUALITIES = [
    ("draft", "Draft", "A small file, for review"),
    ("good", "Good", "Hard to tell from the source"),
    ("best", "Best", "A large file, for encoding again"),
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
    """Render a video with the source's rate, length, sound and colours"""

    bl_idname, bl_label = "sprites.render", "Render Video"

    format: EnumProperty(name="Format", items=VIDEOS, options=FRESH)
    quality: EnumProperty(name="Quality", items=QUALITIES, default="good")
    transparent: BoolProperty(name="Transparent", description="Leave out the background, and keep alpha", options=FRESH)
    background: BoolProperty(default=True, options=HIDDEN)
    overwrite: BoolProperty(options=HIDDEN)
    check_existing: BoolProperty(default=True, options=HIDDEN)
    # The format that the file browser's name and menu last agreed on, which tells which of the two was changed.
    agreed: StringProperty(options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        self.overwrite = True  # the file browser asks
        self.agreed = self.format
        return self.free_path(context, f".{self.format}")

    def check(self, context: Context) -> bool:
        """Keep the browser's file name and its Format in step."""
        before, typed = (self.filepath, self.format), Path(self.filepath).suffix.lower()[1:]
        if self.format == self.agreed and typed in {name for name, *_ in VIDEOS}:
            self.format = typed
        elif bpy.path.basename(self.filepath) and (self.format != self.agreed or typed not in deliver.VIDEO_FORMATS):
            self.filepath = self._in_format(self.filepath)
        self.agreed = self.format
        return (self.filepath, self.format) != before

    def draw(self: Any, context: Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "format")
        layout.prop(self, "quality")
        if self.format in WITH_ALPHA or self.transparent:
            layout.prop(self, "transparent")
        else:
            layout.label(text="MP4 cannot be transparent.")

    def task(self, context: Context) -> Task:
        path = self.path()
        is_chosen = self.properties.is_property_set("format") and not self.agreed
        named = Path(self._in_format(str(path))) if is_chosen or not path.suffix else path
        if self.transparent and named.suffix.lower()[1:] not in (*WITH_ALPHA, "png"):
            raise SpriteError(f"{named.name} cannot be transparent. Choose ProRes 4444 (.mov), WebM or GIF.")
        # Only the file that was named may be overwritten.
        overwrite, background = self.overwrite and named == path, self.background and not self.transparent
        return deliver.render(subject.need_scene(context), named, background, overwrite, self.quality)

    def _in_format(self, path: str) -> str:
        stem, _, suffix = path.rpartition(".")
        if suffix.lower() == self.format:
            return path
        return f"{stem if suffix.lower() in deliver.VIDEO_FORMATS else path}.{self.format}"


class SPRITES_OT_render_frames(WritingJob, bpy.types.Operator):
    """Render numbered PNGs with alpha and no background, into a new folder"""

    bl_idname, bl_label = "sprites.render_frames", "Render Frames"

    background: BoolProperty(name="Background")
    overwrite: BoolProperty(options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        return self.free_path(context, "-frames")

    def task(self, context: Context) -> Task:
        return deliver.render(subject.need_scene(context), self.path() / "####.png", self.background, self.overwrite)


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


class SPRITES_OT_make_strips(WritingJob, bpy.types.Operator):
    """Rebuild the sprites as the sequencer's own image strips, with their images in a new folder"""

    bl_idname, bl_label, bl_options = "sprites.make_strips", "Make Image Strips", {"UNDO"}
    needs_core = False

    def suggestion(self, context: Context) -> str:
        return self.free_path(context, "-strips")

    def task(self, context: Context) -> Task:
        plan = image_strips.plan(subject.need_scene(context))
        self.needs_core = bool(plan.to_bake)
        return image_strips.make(plan, self.path())

    def program(self, context: Context) -> list[str]:
        return Job.program(self, context) if self.needs_core else []


CLASSES = (SPRITES_OT_render, SPRITES_OT_render_frames, SPRITES_OT_export, SPRITES_OT_publish, SPRITES_OT_make_strips)
