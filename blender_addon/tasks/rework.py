"""The jobs that change sprites without the video: fit their keys again, split one, or merge two."""

import json
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

import bpy

from ..bridge import result as results
from ..bridge.job import Message
from ..bridge.runner import Outcome, Task, notes_in
from ..editing import arrange, poses, renewal, whole
from ..importer import planes, writeback
from ..importer.axes import Stage
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model.errors import SpriteError
from ..model.scene import Sprite
from ..model.storage.animation_json import track_from_json
from ..sequencer import showing
from .handles import Handle, scratch_folder


def refit(scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object], tolerance: float) -> Task:
    """Keys that were edited by hand are never replaced."""
    chosen = [each for each in sprites if _has_track(each)]
    skipped = ", ".join(each.name for each in sprites if state(each).track and each not in chosen)
    notes = [f"Left as they are, since their keys or pictures were edited: {skipped}."] if skipped else []
    if not chosen:
        why = f"The keys or pictures of {skipped} were edited" if skipped else "There is no measured motion"
        raise SpriteError(f"{why}, so no keys can be fitted again.")
    stage, scene_handle, handles = Stage.as_built(scene), Handle.of(scene), list(map(Handle.of, chosen))
    result = writeback.to_result(scene, chosen, stage, as_filmed=False)
    result = _with_tracks(result, chosen, [True] * len(chosen))
    with scratch_folder() as folder:
        records, _ = yield from _run(result, ["refit", f"--tolerance={tolerance}"], folder)
    scene, count = scene_handle.get(), 0
    for sprite, record in zip([handle.get() for handle in handles], records, strict=True):
        if planes.is_as_solved(sprite):
            renewal.take_motion(scene, sprite, record)
            count += sum(len(curve.keys) for curve in record.motion.curves.values())
    state(scene).tolerance = tolerance
    suit_content(scene)
    showing.refresh(scene)
    return Outcome(f"Fitted {count} keys within {tolerance:g} px.", notes)


def split(scene: bpy.types.Scene, sprite: bpy.types.Object, pieces: str, box: Sequence[float] = ()) -> Task:
    """Into "words", "letters" or "lines"; or, with a box in the texture's pixels, into that and the rest."""
    how = f"--box={','.join(f'{value:.1f}' for value in box)}" if box else f"--pieces={pieces}"
    name = sprite.name
    count, notes = yield from _exchange(scene, [sprite], ["split", how])
    return Outcome(f"Split {name} into {count} parts.", notes)


def merge(scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object]) -> Task:
    """The whole takes the first one's name."""
    sprites = list(dict.fromkeys(sprites))
    if len(sprites) < 2:
        raise SpriteError("Choose another sprite to merge this one with.")
    names = " and ".join(each.name for each in sprites)
    _, notes = yield from _exchange(scene, sprites, ["merge"])
    return Outcome(f"Merged {names}.", notes)


def _exchange(
    scene: bpy.types.Scene, sprites: list[bpy.types.Object], command: list[str]
) -> Generator[list[str], list[Message], tuple[int, list[str]]]:
    """Send the sprites to the core as they are now, and put what comes back in their place."""
    for sprite in sprites:
        arrange.need_sprite(sprite)
    stage, scene_handle, handles = Stage.as_edited(scene), Handle.of(scene), list(map(Handle.of, sprites))
    stacked = [each for each in planes.sprites_in(scene) if each in sprites]
    result = writeback.to_result(scene, stacked, stage, as_filmed=False)
    untouched = [
        _has_track(each) and not whole.is_adjusted(each) and not poses.has_added_motion(each) for each in stacked
    ]
    if stage == Stage.as_built(scene):
        result = _with_tracks(result, stacked, untouched)
    names = [f"--sprite={result.sprites[stacked.index(each)].name}" for each in sprites]
    with scratch_folder() as folder:
        records, notes = yield from _run(result, [*command, *names], folder)
        scene = scene_handle.get()
        arrange.exchange(scene, [handle.get() for handle in handles], records, stage)
    showing.refresh(scene)
    return len(records), notes


def _run(
    result: results.Result, command: list[str], folder: Path
) -> Generator[list[str], list[Message], tuple[list[Sprite], list[str]]]:
    """The videos of the sprites that come back stay in `folder`."""
    results.write(result, folder / "before")
    messages = yield [*command, "--no-preview", f"--output={folder / 'after'}", str(folder / "before")]
    return results.read(folder / "after").sprites, notes_in(messages)


def _with_tracks(result: results.Result, sprites: list[bpy.types.Object], wanted: list[bool]) -> results.Result:
    """Blender knows that these sprites' keys are as fitted, though it has rounded them."""
    records = [
        replace(
            record, track=replace(track_from_json(json.loads(state(each).track)), fitted=record.motion.fingerprint())
        )
        if is_wanted
        else record
        for record, each, is_wanted in zip(result.sprites, sprites, wanted, strict=True)
    ]
    return replace(result, sprites=records)


def _has_track(sprite: bpy.types.Object) -> bool:
    return bool(state(sprite).track) and planes.is_as_solved(sprite)
