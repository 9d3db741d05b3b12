"""The strip that is decomposed: its file, and which of the file's frames it shows when."""

import math
import os
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

import bpy

from ..importer.stored import state
from ..model.errors import SpriteError
from . import strips
from .strips import Strip

NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)


@dataclass(frozen=True)
class Timing:
    """Between the edit's frames and the file's, which count from 0."""

    start: float
    """The edit's frame on which the file's frame `skipped` falls."""
    skipped: int
    speed: float
    """The file's frames to one of the edit's."""
    count: int

    def source_frame(self, frame: float) -> int:
        # A handle that is dragged past the file's end holds the picture there.
        played = max(math.floor((frame - self.start) * self.speed + 0.5), 0)
        return min(played + self.skipped, self.count - 1)

    def edit_frame(self, source_frame: float) -> float:
        return self.start + (source_frame - self.skipped) / self.speed


def is_source(strip: Strip | None) -> bool:
    return strip is not None and strip.type in ("MOVIE", "IMAGE")


def file_of(strip: Strip) -> Path:
    """The video, or the first image."""
    named = strip.filepath if strip.type == "MOVIE" else strip.directory
    path = absolute(named, strip.id_data.library)
    return path if strip.type == "MOVIE" else path / strip.elements[0].filename


def absolute(named: str, library: bpy.types.Library | None = None) -> Path:
    """A path as Blender or a script gives it."""
    if named.startswith("//") and not bpy.data.filepath and not library:
        raise SpriteError(f"{named} is relative to the .blend, which is not saved. Save it, or give a full path.")
    return Path(os.path.normpath(Path(bpy.path.abspath(named, library=library)).expanduser().absolute()))


def size_of(strip: Strip) -> tuple[int, int]:
    """In the pixels that Blender decodes. Of a sequence, it has measured only the images that it has shown."""
    if strip.type == "SCENE":
        return strip.scene.render.resolution_x, strip.scene.render.resolution_y
    measured = ((each.orig_width, each.orig_height) for each in strip.elements if each.orig_width)
    return next(measured, (0, 0))


def fps_of(strip: Strip) -> float:
    return strip.fps if strip.type == "MOVIE" else strips.rate(strip.id_data)


def step_between(rate: float, core_rate: float) -> float:
    """A strip's frames to one of the core's. Blender's rates are single floats, which would blur a whole number."""
    step = rate / core_rate
    return round(step) if math.isclose(step, round(step), rel_tol=1e-4) else step


def core_frame(frame: int, step: float) -> int:
    """The one that shows on this frame of the strip's file."""
    return math.floor(frame / step)


def colour_options(strip: Strip) -> list[str]:
    """With which the core reads the colours that the strip shows, where a player might show others."""
    config = os.environ.get("OCIO") or Path(bpy.utils.system_resource("DATAFILES"), "colormanagement", "config.ocio")
    return [
        f"--colour-space={strip.colorspace_settings.name}",
        f"--ocio={config}",
        f"--alpha={'premultiplied' if strip.alpha_mode == 'PREMUL' else 'straight'}",
    ]


def timing_of(strip: Strip) -> Timing:
    """Right once `prepare` has seen the strip."""
    skipped, cut = (strips.time(strip, f"animation_offset_{end}") for end in ("start", "end"))
    (start, end), speed = strips.span(strip), 1.0
    length = round(end - start + strips.time(strip, "frame_offset_start") + strips.time(strip, "frame_offset_end"))
    count = len(strip.elements) if strip.type == "IMAGE" else state(strip).file_frames or length + skipped + cut
    if strip.type == "MOVIE" and strip.fps:
        # A strip from the Add menu keeps the file's speed, and one from a script plays it frame for frame. Only
        # its length tells which this is.
        kept_speed = strip.fps / strips.rate(strip.id_data)
        speed = min((1.0, kept_speed), key=lambda each: abs((count - skipped - cut) / each - length))
    return Timing(strips.time(strip, "frame_start"), skipped, speed, max(count - cut, 1))


def frames_of(strip: Strip) -> tuple[int, int]:
    """The first and the last of the file's frames that the strip shows."""
    timing, (start, end) = timing_of(strip), strips.span(strip)
    return timing.source_frame(start), timing.source_frame(end - 1)


def prepare(strip: Strip) -> None:
    """Refuse a strip that cannot be followed, and measure its file."""
    if problem := playback_problem(strip):
        raise SpriteError(problem)
    path = file_of(strip)
    if not path.is_file():
        raise SpriteError(
            f"The file of {strip.name}, {path}, is missing. Use File > External Data > Find Missing Files."
        )
    if strip.type == "IMAGE":
        _check_sequence(strip)
        return
    try:
        clip = bpy.data.movieclips.load(str(path))
    except RuntimeError:
        clip = None
    if clip:
        state(strip).file_frames = clip.frame_duration
        bpy.data.movieclips.remove(clip)
    if not strip.fps or not size_of(strip)[0]:
        raise SpriteError(
            f"Blender cannot play {path.name}. If it is an animated PNG or WebP, run `spritecore decompose` on it "
            "and use Import Result; otherwise export it again."
        )


def playback_problem(strip: Strip) -> str | None:
    """Why the strip's frames cannot be followed, if they cannot."""
    sped_up = {each.input_1.name for each in strips.every(strip.id_data) if each.type == "SPEED" and each.input_1}
    holder = strip
    while holder:
        if holder.use_reverse_frames:
            return f"{holder.name} is reversed. Turn off Reverse Frames, decompose it, and reverse the result."
        if len(getattr(holder, "retiming_keys", ())):
            return f"{holder.name} is retimed. Use Strip > Retiming > Reset Retiming, and retime the sprites instead."
        if holder.name in sped_up:
            return f"{holder.name} is retimed by a Speed Control strip. Delete that, and retime the sprites instead."
        if holder.strobe > 1:
            return f"{holder.name} skips frames. Set its Strobe to 1."
        holder = holder.parent_meta()
    return None


def key_of(strip: Strip) -> str:
    """What ties the strip to its results. Splitting or duplicating a strip copies it, so a copy gets a new one."""
    kept = state(strip)
    if not kept.key or sum(state(each).key == kept.key for each in strips.every(strip.id_data)) > 1:
        kept.key = uuid.uuid4().hex
    return kept.key


def source_of(sprite_scene: bpy.types.Scene) -> Strip | None:
    kept = state(sprite_scene)
    found = (each for each in strips.every(kept.edit_scene) if is_source(each) and state(each).key == kept.source_key)
    return next(found, None) if kept.source_key else None


def _check_sequence(strip: Strip) -> None:
    """The core is given the first image, and reads on by number."""
    names = [element.filename for element in strip.elements]
    if len(names) < 2:
        raise SpriteError(f"{strip.name} is a still image. Select a video or an image sequence.")
    parts = [NUMBERED.fullmatch(Path(name).stem) for name in names]
    steps = [part and (part[1], int(part[2]) - place, part[3]) for place, part in enumerate(parts)]
    for name, step in zip(names, steps, strict=True):
        if not step or step != steps[0]:
            raise SpriteError(f"The images of {strip.name} are not numbered one after another, from {name} on.")
    if not size_of(strip)[0]:
        raise SpriteError(f"Blender has not read the images of {strip.name}. Show it in the preview, or reload it.")
