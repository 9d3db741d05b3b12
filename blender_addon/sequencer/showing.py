"""A result in the edit: its scene, and the Scene strip that lies over the source."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..bridge.result import Result
from ..importer.axes import Stage
from ..importer.scene import build_scene, is_sprite_scene
from ..importer.stored import state
from ..model.curves import Curve, through
from ..model.errors import SpriteError
from . import boxes, likeness, placement, source, strips
from .strips import Strip

FILMIC_VIEWS = ("AgX", "Filmic")
MUTED_FOR = "muted_for_sprites"
"""A custom property of a source strip that the add-on has muted: the frames on which it has."""
CHECKED_AS = "checked_as"
"""A custom property of a Scene strip: the view for which Check has muted it or changed its blending."""


def show(
    result: Result, edit: bpy.types.Scene, strip: Strip | None, to_strip: np.ndarray = placement.IDENTITY
) -> tuple[bpy.types.Scene, list[str]]:
    """Build the result and put it over its source strip, or else at the edit's start. Also returns what to tell."""
    if strip:
        timing = source.timing_of(strip)
        step = source.step_between(strip.fps, result.fps) if strip.type == "MOVIE" else 1
        stretch, start = step / timing.speed, round(timing.edit_frame(result.first_frame * step))
        first, last = source.frames_of(strip)
        covers_start, covers_end = (
            result.first_frame * step <= first,
            (result.first_frame + result.frame_count) * step >= last,
        )
    else:
        stretch, start, covers_start, covers_end = strips.rate(edit) / result.fps, edit.frame_start, False, False
    span = (
        strips.span(strip)[0] if covers_start else start,
        strips.span(strip)[1] if covers_end else start + Stage(0, 0, result.frame_count, stretch=stretch).length,
    )
    earlier = results_of(strip) if strip else []
    holder = strips.siblings(edit, strip)
    channel = free_channel(holder, span, max(each.channel for each in [strip, *earlier]) if strip else None)

    scene = build_scene(result, f"{Path(strip.name if strip else result.source or 'Imported').stem} Sprites", stretch)
    state(scene).edit_scene = edit
    # Until it is trimmed it may overlap others, so it starts on top.
    shown = holder.new_scene(scene.name, scene, strips.MOST_CHANNELS, start)
    strips.set_span(shown, *span)
    shown.channel, shown.blend_type, shown.select = channel, "ALPHA_OVER", False
    notes = _suit_edit(edit)
    if strip:
        state(scene).source_key = source.key_of(strip)
        likeness.lay_over(strip, shown, to_strip)
        likeness.copy_look(strip, shown)
        known = {box.name for box in state(strip).boxes}
        found = [
            replace(box, name=each.name) for each in result.sprites if each.name not in known for box in each.boxes
        ]
        boxes.adopt(strip, boxes.from_core(found, to_strip, step))
    else:
        shown.select, edit.sequence_editor.active_strip = True, shown
    for each in earlier:
        end_check(each)
        if not each.mute:
            each.mute = True
            notes.append(f"The earlier result, {each.name}, is kept and muted.")
    _suit_source(scene)
    return scene, notes


def free_channel(holder: Any, span: tuple[int, int], above: int | None) -> int:
    """The lowest that is free above this one; or, with None, above all that is there."""
    taken = {each.channel for each in holder if strips.span(each)[0] < span[1] and strips.span(each)[1] > span[0]}
    for channel in range((max(taken, default=0) if above is None else above) + 1, strips.MOST_CHANNELS):
        if channel not in taken:
            return channel
    raise SpriteError("There is no free channel above the strip. Move it down.")


def results_of(strip: Strip) -> list[Strip]:
    """The Scene strips of what was made from this source, from the bottom up."""
    key, (start, end) = state(strip).key, strips.span(strip)
    shown = (each for each in strips.every(strip.id_data) if each.type == "SCENE" and is_sprite_scene(each.scene))
    mine = (each for each in shown if key and state(each.scene).source_key == key)
    over = (each for each in mine if strips.span(each)[0] < end and strips.span(each)[1] > start)
    return sorted(over, key=lambda each: each.channel)


def strips_of(scene: bpy.types.Scene) -> list[Strip]:
    """Those that show this sprite scene."""
    return [each for each in strips.every(state(scene).edit_scene) if each.type == "SCENE" and each.scene == scene]


def start_of(shown: Strip) -> float:
    """The edit's frame on which a Scene strip's scene begins."""
    return strips.time(shown, "frame_start") - strips.time(shown, "animation_offset_start")


def refresh(scene: bpy.types.Scene) -> None:
    """Follow a change to the scene, which the sequencer does not notice."""
    _suit_source(scene)
    for each in strips_of(scene):
        each.invalidate_cache("RAW")


def retire(shown: Strip) -> None:
    """Mute a Scene strip whose place another strip has taken. If its source was muted for it, that stays so."""
    end_check(shown)
    shown.mute = True
    if strip := source.source_of(shown.scene):
        strip.pop(MUTED_FOR, None)


def end_check(shown: Strip) -> None:
    """Undo what Check has done to the strip. One that the user has muted or blended stays so."""
    view = shown.pop(CHECKED_AS, None)
    if view == "SOURCE":
        shown.mute = False
    elif view == "DIFFERENCE" and shown.blend_type == view:
        shown.blend_type = "ALPHA_OVER"


def grading(scene: bpy.types.Scene) -> list[str]:
    """What the edit does to the scene's colours, a phrase for each."""
    found = []
    for shown in strips_of(scene)[:1]:
        if any(not each.mute for each in shown.modifiers) or (shown.color_saturation, shown.color_multiply) != (1, 1):
            found.append(f"the modifiers and colour settings of the strip {shown.name}")
        view = shown.id_data.view_settings
        is_plain = (view.view_transform, view.look, view.exposure, view.gamma) == ("Standard", "None", 0, 1)
        if not is_plain or view.use_curve_mapping:
            found.append(f"the colour management of the edit, {shown.id_data.name}")
    return found


def follow_length(scene: bpy.types.Scene, added: int) -> None:
    """Lengthen or shorten its strips, after the scene has gained this many frames."""
    for each in strips_of(scene):
        start, end = strips.span(each)
        # Setting a trim is what makes a strip measure its scene again.
        strips.set_time(each, "animation_offset_end", strips.time(each, "animation_offset_end"))
        strips.set_span(each, start, max(end + added, start + 1))


def follow_size(scene: bpy.types.Scene, old_size: tuple[int, int]) -> None:
    """Fit a reframed scene, whole, into the room that the video had."""
    built, size = np.array(state(scene).size), (scene.render.resolution_x, scene.render.resolution_y)
    gain = float((built / size).min() / (built / old_size).min())
    for each in strips_of(scene):
        each.transform.scale_x *= gain
        each.transform.scale_y *= gain


def _suit_source(scene: bpy.types.Scene) -> None:
    """Mute the source while it would show through or beside a result, with all that the user has changed or removed."""
    if not (strip := source.source_of(scene)):
        return
    spans = [strips.span(each) for each in results_of(strip) if _leaves_gaps(each)]
    wanted, mute = str(spans) if spans else None, likeness.channel(strip, "mute")
    if wanted == strip.get(MUTED_FOR):
        return  # and so a source that the user has shown again stays shown
    if strip.pop(MUTED_FOR, None):
        mute.write(Curve(0))
    if wanted and not (strip.mute or mute.is_keyed):
        frames = list(range(*strips.span(strip)))
        is_covered = [float(any(start <= frame < end for start, end in spans)) for frame in frames]
        mute.write(through(frames, is_covered, "constant"))
        strip[MUTED_FOR] = wanted


def _leaves_gaps(shown: Strip) -> bool:
    if shown.mute or shown.blend_type == "DIFFERENCE":  # the user is comparing it with the source
        return False
    is_faded = likeness.channel(shown, "blend_alpha").evaluate(list(range(*strips.span(shown)))).min() < 1
    is_reframed = source.size_of(shown) != tuple(state(shown.scene).size)
    return bool(shown.scene.render.film_transparent or is_faded or is_reframed)


def _suit_edit(edit: bpy.types.Scene) -> list[str]:
    # The other previews leave out the compositor, which the colours depend on.
    edit.render.sequencer_gl_preview = "RENDERED"
    view = edit.view_settings.view_transform
    if view not in FILMIC_VIEWS:
        return []
    edit.view_settings.view_transform = "Standard"
    return [f"The view transform is now Standard, as {view} dulls a video's colours."]
