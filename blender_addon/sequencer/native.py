"""Sprites as the sequencer's own image strips with keyed transform and opacity, gathered in a meta strip."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..bridge import y_up
from ..bridge.result import check_unused
from ..importer import animation, writeback
from ..importer.axes import PIXEL, Stage
from ..model import affine
from ..model.curves import through
from ..model.errors import SpriteError
from ..model.motion import CHANNELS
from ..model.scene import Sprite
from . import placement, showing, strips
from .strips import Strip

LEAST_SHEAR = 0.005
"""Less than this is not worth a warning."""


def build(scene: bpy.types.Scene, folder: Path) -> tuple[Strip, list[str]]:
    """Over the scene's strip, which is muted. Image strips cannot be packed, so their files go in `folder`."""
    shown = next(iter(showing.strips_of(scene)), None)
    if shown is None:
        raise SpriteError(f"{scene.name} has no strip in the edit. Add one with Add > Scene.")
    check_unused(folder)
    edit, span, stage = shown.id_data, strips.span(shown), Stage.as_edited(scene)
    sprites = writeback.rendered_sprites(scene)
    if len(sprites) > strips.MOST_CHANNELS:
        raise SpriteError(f"The sequencer has {strips.MOST_CHANNELS} channels. Hide or merge some of the sprites.")
    result, notes = writeback.to_result(scene, sprites, stage), writeback.losses(scene)
    holder = strips.siblings(edit, shown)
    channel = showing.free_channel(holder, span, shown.channel)
    folder.mkdir(parents=True, exist_ok=True)
    files = [_write_textures(record, folder, place) for place, record in enumerate(result.sprites)]

    meta = holder.new_meta(f"{scene.name} Strips", strips.MOST_CHANNELS, span[0])
    size, in_edit = (stage.width, stage.height), replace(stage, start=showing.start_of(shown))
    to_view = placement.to_view(shown)
    for place, (record, paths) in enumerate(zip(result.sprites, files, strict=True)):
        strip = _new_strip(meta, record, paths, place + 1, in_edit, span)
        if not _animate(strip, record, in_edit, affine.chain(to_view, affine.invert(placement.centring(size)))):
            notes.append(f"A strip cannot shear, so {record.name} is left upright.")
    strips.set_span(meta, *span)
    meta.channel, meta.blend_type, shown.mute = channel, "ALPHA_OVER", True
    # What waits off the video's frame must not show beside it.
    edit_size = edit.render.resolution_x, edit.render.resolution_y
    to_edit = affine.chain(affine.invert(placement.centring(edit_size)), to_view)
    placement.crop_to(meta, edit_size, affine.bounds(to_edit, placement.uncropped(shown)))
    return meta, notes


def _write_textures(record: Sprite, folder: Path, place: int) -> list[Path]:
    paths = [folder / f"{place:02}-{index:04}.png" for index in range(len(record.textures))]
    for path, texture in zip(paths, record.textures, strict=True):
        path.write_bytes(texture)
    return paths


def _new_strip(
    meta: Strip, record: Sprite, paths: list[Path], channel: int, stage: Stage, span: tuple[int, int]
) -> Strip:
    if record.texture_index is not None:
        indices = ((np.arange(*span) - stage.start) / stage.stretch + 1e-3).clip(0, stage.frame_count - 1)
        paths = [paths[record.texture_index[int(index)]] for index in indices]
    strip = strips.inside(meta).new_image(record.name, str(paths[0]), channel, span[0], fit_method="ORIGINAL")
    for path in paths[1:]:
        strip.elements.append(path.name)
    if bpy.data.filepath and paths[0].is_relative_to(Path(bpy.data.filepath).parent):
        strip.directory = bpy.path.relpath(strip.directory) + "/"
    strips.set_span(strip, *span)
    strip.blend_type = "ALPHA_OVER"
    return strip


def _animate(strip: Strip, record: Sprite, stage: Stage, view: np.ndarray) -> bool:
    """Key the strip; `view` leads from the video's centre to the preview's. False if shear had to be dropped."""
    size = record.size
    # Blender keeps a strip's origin within its picture.
    anchor = np.clip(record.motion.anchor, 0, size)
    strip.transform.origin = anchor[0] / size[0], 1 - anchor[1] / size[1]
    origin = affine.apply(placement.centring(size), [anchor])[0]
    curves = {name: stage.to_blender(name, record.motion.curves[name]) for name in CHANNELS}
    curves |= {name: curves[name].scaled(1 / PIXEL) for name in ("x", "y")}
    frames = list(range(*strips.span(strip)))

    def channel(name: str) -> animation.Channel:
        owner = strip.transform if hasattr(strip.transform, name) else strip
        return animation.Channel(strip.id_data, owner.path_from_id(name))

    channel("blend_alpha").write(curves.pop("opacity"))
    samples = [animation.sample(curve, frames) for curve in curves.values()]
    zoom = view[0, 0]
    is_plain = np.allclose(view[:, :2], np.eye(2) * abs(zoom)) and np.allclose(anchor, record.motion.anchor)
    if is_plain and min(samples[3].min(), samples[4].min()) > -1e-3:
        x, y = view[:, 2] - origin
        keyed = [curves["x"].scaled(zoom, x), curves["y"].scaled(zoom, y), curves["rotation"]]
        keyed += [curves["scale_x"].scaled(zoom), curves["scale_y"].scaled(zoom)]
        lean = samples[5]
    else:
        from_origin = np.c_[np.eye(2), (anchor - record.motion.anchor) * (1, -1)]
        flips, x, y, *rest, lean = placement.as_strip(
            affine.chain(view, affine.chain(y_up.compose(*samples), from_origin))
        )
        keyed = [through(frames, row.tolist()) for row in (x - origin[0], y - origin[1], *rest)]
        channel("use_flip_x").write(through(frames, flips.astype(float).tolist(), "constant"))
    for name, curve in zip(("offset_x", "offset_y", "rotation", "scale_x", "scale_y"), keyed, strict=True):
        channel(name).write(curve)
    return bool(np.abs(lean).max() < LEAST_SHEAR)
