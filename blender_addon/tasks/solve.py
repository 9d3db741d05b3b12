"""The jobs that read the video: decompose it, find its sprites, and solve one sprite again."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ..bridge import result as results
from ..bridge.job import Message
from ..bridge.runner import Outcome, Task, notes_in
from ..editing import arrange, renewal
from ..importer import planes
from ..importer.scene import check_colour_spaces
from ..importer.stored import state
from ..model.errors import SpriteError
from ..model.storage import boxes_json
from ..sequencer import boxes, placement, showing, source
from ..sequencer.strips import Strip
from .handles import Handle, StripHandle, scratch_folder

FASTEST_USUAL, MOST_REPEATS = 60, 2
"""Blender plays a GIF with uneven delays at the rate of its clock, 100 a second. Where it would repeat each
picture more often than this, the job takes the core's own rate, and so has far fewer frames and no stepped motion."""


@dataclass(frozen=True)
class Reading:
    """How the core is to read a strip, so that its frames and pixels are the ones that Blender shows."""

    strip: StripHandle
    first: int
    last: int
    step: float
    """The strip's frames to one of the core's. `first` and `last` are the core's."""
    to_strip: np.ndarray
    options: list[str]

    def current_strip(self) -> Strip:
        if (strip := self.strip.get()) is None:
            raise SpriteError(f"{self.strip.name} was deleted while the job ran, so nothing was changed.")
        return strip


Step = Generator[list[str], list[Message], Reading]


def decompose(strip: Strip, machine: Sequence[str]) -> Task:
    """`machine` holds the options that come from the preferences."""
    check_colour_spaces()  # now, and not once the job has run
    reading = yield from _read(strip, machine)
    with scratch_folder() as folder:
        result, notes = yield from _solve(reading, folder)
        scene, more = showing.show(result, reading.strip.scene.get(), reading.strip.get(), reading.to_strip)
    return _finish(scene, [*notes, *more])


def import_result(folder: Path, edit: bpy.types.Scene, strip: Strip | None) -> Outcome:
    """Over the strip, if the result is of its video; it needs no core."""
    result = results.read(folder)
    fits = strip and source.size_of(strip) == (result.width, result.height)
    if fits:
        source.prepare(strip)
    scene, notes = showing.show(result, edit, strip if fits else None)
    if strip and not fits:
        notes.append(f"The result is not of the size of {strip.name}, so it starts with the edit instead.")
    return _finish(scene, notes)


def find_sprites(strip: Strip, machine: Sequence[str]) -> Task:
    reading = yield from _read(strip, machine)
    with scratch_folder() as folder:
        messages = yield ["detect", f"--output={folder / 'boxes.json'}", *reading.options]
        found = boxes.from_core(boxes_json.load(folder / "boxes.json", (0, 0)), reading.to_strip, reading.step)
    added = boxes.adopt(reading.current_strip(), found)
    return Outcome(f"Added {added} {'box' if added == 1 else 'boxes'}.", notes_in(messages))


def solve_again(scene: bpy.types.Scene, sprite: bpy.types.Object, machine: Sequence[str]) -> Task:
    """All the boxes go to the core, since sprites hide each other, but only it and a background video change."""
    arrange.need_sprite(sprite)
    strip, kept, label = source.source_of(scene), state(scene), state(sprite).label
    if strip is None:
        raise SpriteError(f"The strip that {scene.name} was made from is gone, and its boxes with it.")
    if not state(sprite).is_background and label not in state(strip).boxes:
        raise SpriteError(f"No box of {strip.name} is named {label}. Draw one round the sprite, and give it that name.")
    handles, count = (Handle.of(scene), Handle.of(sprite)), kept.frame_count
    reading = yield from _read(strip, machine, (kept.first_frame, count), kept.source_fps)
    with scratch_folder() as folder:
        result, notes = yield from _solve(reading, folder)
        scene, sprite = (handle.get() for handle in handles)
        record = next((each for each in result.sprites if each.name == label), None)
        if record is None:
            raise SpriteError(" ".join([f"{label} was not found in its box, and stays as it was.", *result.notes]))
        if (result.width, result.height, result.frame_count) != (*state(scene).size, count):
            raise SpriteError(f"The video has changed since {scene.name} was made. Decompose it again.")
        if record.is_background and (others := renewal.mismatch(scene, result, record)):
            raise SpriteError(
                f"{label} no longer suits the sprites, which differ in {', '.join(others)}. Decompose again."
            )
        sprite = renewal.take_all(scene, sprite, result, record)
        if not record.is_background:
            notes += renewal.take_backgrounds(scene, result)
    showing.refresh(scene)
    return Outcome(f"Solved {sprite.name} again, with {record.confidence:.0%} confidence.", notes)


def _read(strip: Strip, machine: Sequence[str], frames: tuple[int, int] | None = None, fps: float = 0) -> Step:
    """`frames` are the first and the count, at the rate `fps`. By default they are those that the strip shows."""
    source.prepare(strip)
    handle, size = StripHandle.of(strip), source.size_of(strip)
    rate, shown = source.fps_of(strip), source.frames_of(strip)
    options = [f"--quality={state(strip).quality.lower()}", *source.colour_options(strip)]
    if not fps:
        fps = (
            (yield from _probe(handle.file))["fps"]
            if handle.file.suffix.lower() == ".gif" and rate > FASTEST_USUAL
            else rate
        )
        fps = fps if rate > MOST_REPEATS * fps else rate
    probe = yield from _probe(handle.file, f"--fps={fps}")
    step = source.step_between(rate, fps)
    first, last = (frames[0], sum(frames) - 1) if frames else (source.core_frame(each, step) for each in shown)
    to_strip = placement.orientation(probe)
    if not np.allclose(np.abs(to_strip[:, :2]) @ (probe["width"], probe["height"]), size):
        raise SpriteError(
            f"{handle.file.name} is no longer of the size that its strip shows. Use Strip > Reload Strips."
        )
    # Blender goes by the file's header, which may promise a frame or two more than there are.
    last = min(last, probe["frame_count"] - 1)
    matrix = ["--matrix=bt601"] if probe.get("untagged") else []  # Blender does not guess by size, as players do
    options = [f"--frames={first}:{last}", *options, *matrix, *machine, f"--fps={fps}", "--", str(handle.file)]
    return Reading(handle, first, last, step, to_strip, options)


def _probe(file: Path, *options: str) -> Generator[list[str], list[Message], Message]:
    messages = yield ["probe", *options, "--", str(file)]
    return next(message for message in messages if message["type"] == "probe")


def _solve(reading: Reading, folder: Path) -> Generator[list[str], list[Message], tuple[results.Result, list[str]]]:
    """The result, and what there is to say beyond its own notes. Its videos stay in `folder` until they are shown."""
    strip = reading.current_strip()
    kept, used = state(strip), boxes.for_core(strip, reading.first, reading.last, reading.to_strip, reading.step)
    left_out = [name for name in kept.boxes.keys() if name not in {box.name for box in used}]  # noqa: SIM118
    if left_out and not used:
        raise SpriteError(
            f"All the boxes are on frames that {strip.name} does not show. Draw them again, or clear them."
        )
    notes = [f"The box of {name} is on a frame that the strip does not show, and was left out." for name in left_out]
    options = [f"--tolerance={kept.tolerance}"] if kept.use_tolerance else []
    if used:
        boxes_json.write(used, folder / "boxes.json")
        options.append(f"--boxes={folder / 'boxes.json'}")
    messages = yield ["decompose", f"--output={folder / 'result'}", *options, *reading.options]
    result = results.read(folder / "result")
    return result, [*notes, *(note for note in notes_in(messages) if note not in result.notes)]


def _finish(scene: bpy.types.Scene, notes: list[str]) -> Outcome:
    sprites = planes.sprites_in(scene)
    arrange.select(scene, sprites[-1])
    count = sum(not state(each).is_background for each in sprites)
    return Outcome(f"Made {count} {'sprite' if count == 1 else 'sprites'}, in the scene {scene.name}.", notes)
