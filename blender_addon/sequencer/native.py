"""Sprites as the sequencer's own strips, gathered in a meta strip.

A strip can move, turn, scale and fade, and a sprite that does no more gets keys for that. Any other is baked: the
core draws it on each frame, and its strip plays those pictures.
"""

import math
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np

from ..bridge.result import Result
from ..importer.axes import PIXEL, Stage
from ..model import affine
from ..model.curves import Curve, through
from ..model.errors import SpriteError
from ..model.evaluate import world_matrices
from ..model.motion import Motion
from ..model.scene import Group, Sprite
from . import likeness, placement, showing, strips
from .likeness import channel
from .strips import Strip

UNNOTICED = 0.25
"""In pixels: how far a strip may be from its sprite for lack of shear, or fall short of the frame's edge."""


def stage_of(scene: bpy.types.Scene) -> Stage:
    """With a frame for each of the edit's, so that baked sprites keep step with keyed ones."""
    return replace(Stage.as_edited(scene), frame_count=scene.frame_end - scene.frame_start + 1, stretch=1)


def shown_strip(scene: bpy.types.Scene) -> Strip:
    if not showing.strips_of(scene):
        raise SpriteError(f"{scene.name} has no strip in the edit. Add one with Add > Scene.")
    return showing.strips_of(scene)[0]


def needs_baking(result: Result, place: int) -> bool:
    sprite, times = result.sprites[place], np.arange(result.frame_count)
    if sprite.touch_ups or not all(each.effects.is_plain for each in _lineage(result, sprite)):
        return True
    # A movie strip plays frame for frame, and misreads the alpha of the layers that are not .mp4.
    if sprite.video and (sprite.video.index is not None or sprite.video.path.suffix != ".mp4"):
        return True
    matrices = world_matrices(result, sprite, times)[_opacity(result, sprite, times) > 0]
    if not len(matrices):
        return False
    channels = affine.to_channels(matrices, (0, 0))
    if np.abs(channels["shear"] * channels["scale_x"]).max() * sprite.size[1] > UNNOTICED:
        return True
    # The edge of the first background continues, where that of a strip ends.
    seen = affine.apply(affine.invert(matrices), affine.corners((0, 0, result.width, result.height)))
    return place == 0 and sprite.is_background and bool(np.maximum(-seen, seen - sprite.size).max() > UNNOTICED)


def build(scene: bpy.types.Scene, result: Result, baked: Mapping[int, list[Path]], folder: Path) -> Strip:
    """Over the scene's strip, which is muted. `baked` has the frames of some sprites; the rest's go in `folder`."""
    shown = shown_strip(scene)
    edit, span = shown.id_data, strips.span(shown)
    holder = strips.siblings(edit, shown)
    free = showing.free_channel(holder, span, shown.channel)
    folder.mkdir(parents=True, exist_ok=True)
    files = [baked.get(place) or _write_files(each, folder, place) for place, each in enumerate(result.sprites)]

    meta = holder.new_meta(f"{scene.name} Strips", strips.MOST_CHANNELS, span[0])
    stage = Stage(result.width, result.height, result.frame_count, showing.start_of(shown))
    zoom = _zoom(shown, stage)
    for place, (sprite, paths) in enumerate(zip(result.sprites, files, strict=True)):
        size = (result.width, result.height) if place in baked else sprite.size
        if place in baked:
            sprite = Sprite(sprite.name, [], Motion.of(), np.arange(result.frame_count))
        _animate(_new_strip(meta, sprite, paths, place + 1, stage, span), result, sprite, size, stage, zoom)
    strips.set_span(meta, *span)
    meta.channel, meta.blend_type = free, "ALPHA_OVER"
    _take_place_of(shown, meta, stage, zoom)
    showing.retire(shown)
    return meta


def _zoom(shown: Strip, stage: Stage) -> float:
    """Of the sprites in the meta, whose picture has the edit's size: as they are shown, if that much fits."""
    frames, render = list(range(*strips.span(shown))), shown.id_data.render
    largest = max(channel(shown, f"transform.scale_{axis}").evaluate(frames).max() for axis in "xy")
    return float(min(largest or 1, render.resolution_x / stage.width, render.resolution_y / stage.height))


def _take_place_of(shown: Strip, meta: Strip, stage: Stage, zoom: float) -> None:
    likeness.copy_look(shown, meta)
    likeness.copy_placement(shown, meta)
    render = shown.id_data.render
    for axis, (side, room) in enumerate(((stage.width, render.resolution_x), (stage.height, render.resolution_y))):
        name, share = "xy"[axis], zoom * side / room
        channel(meta, f"transform.offset_{name}").scale(1, (1 - zoom) * (shown.transform.origin[axis] - 0.5) * side)
        channel(meta, f"transform.scale_{name}").scale(1 / zoom)
        channel(meta, "transform.origin", axis).scale(share, (1 - share) / 2)
        # What waits off the video's frame must not show beside it, even in a pixel that the frame half covers.
        for end in ("min", "max"):
            channel(meta, f"crop.{end}_{name}").scale(zoom, math.ceil((room - zoom * side) / 2 - 1e-3))


def _write_files(sprite: Sprite, folder: Path, place: int) -> list[Path]:
    if sprite.video:
        return [Path(shutil.copyfile(sprite.video.path, folder / f"{place:02}{sprite.video.path.suffix}"))]
    paths = [folder / f"{place:02}-{index:04}.png" for index in range(len(sprite.textures))]
    for path, texture in zip(paths, sprite.textures, strict=True):
        path.write_bytes(texture)
    return paths


def _new_strip(
    meta: Strip, sprite: Sprite, paths: list[Path], level: int, stage: Stage, span: tuple[int, int]
) -> Strip:
    if sprite.texture_index is not None:
        steps = (np.arange(*span) - stage.start).clip(0, stage.frame_count - 1).astype(int)
        paths = [paths[index] for index in sprite.texture_index[steps]]
    is_near = bpy.data.filepath and paths[0].is_relative_to(Path(bpy.data.filepath).parent)
    first, inside = bpy.path.relpath(str(paths[0])) if is_near else str(paths[0]), strips.inside(meta)
    if sprite.video:
        strip = inside.new_movie(sprite.name, first, level, int(stage.start), fit_method="ORIGINAL")
        strip.colorspace_settings.name = "sRGB"  # whatever its tags say, it holds the same values as a texture
    else:
        strip = inside.new_image(sprite.name, first, level, span[0], fit_method="ORIGINAL")
        for path in paths[1:]:
            strip.elements.append(path.name)
    strips.set_span(strip, *span)
    strip.blend_type = "ALPHA_OVER"
    return strip


def _animate(strip: Strip, result: Result, sprite: Sprite, size: tuple[int, int], stage: Stage, zoom: float) -> None:
    """With the sprite's own keys where they mean the same to a strip, and otherwise with one a frame."""
    # Blender keeps a strip's origin within its picture.
    anchor = np.clip(sprite.motion.anchor, 0, size)
    strip.transform.origin = anchor[0] / size[0], 1 - anchor[1] / size[1]
    origin = affine.apply(placement.centring(size), [anchor])[0]
    frames = list(range(*strips.span(strip)))
    times = np.subtract(frames, stage.start)
    curves = {name: stage.to_blender(name, curve) for name, curve in sprite.motion.curves.items()}
    is_mirrored = min(sprite.motion.curves[name].evaluate(times).min() for name in ("scale_x", "scale_y")) < -1e-3
    keyed: list[Curve]
    if sprite.parent is None and not is_mirrored and np.allclose(anchor, sprite.motion.anchor):
        keyed = [curves[name].scaled(zoom / PIXEL, -shift) for name, shift in zip("xy", origin, strict=True)]
        keyed += [curves["rotation"], curves["scale_x"].scaled(zoom), curves["scale_y"].scaled(zoom)]
    else:
        to_view = zoom * placement.centring((stage.width, stage.height))
        from_origin = np.c_[np.diag((1, -1)), anchor]
        poses = affine.chain(to_view, affine.chain(world_matrices(result, sprite, times), from_origin))
        flips, x, y, *rest, _ = placement.as_strip(poses)
        keyed = [through(frames, row.tolist()) for row in (x - origin[0], y - origin[1], *rest)]
        channel(strip, "use_flip_x").write(through(frames, flips.astype(float).tolist(), "constant"))
    for path, curve in zip(likeness.TRANSFORM, keyed, strict=True):
        channel(strip, path).write(curve)
    inherits = any(group.motion.opacity(times).min() < 1 for group in result.ancestors(sprite))
    opacity = through(frames, _opacity(result, sprite, times).tolist()) if inherits else curves["opacity"]
    channel(strip, "blend_alpha").write(opacity)


def _lineage(result: Result, sprite: Sprite) -> list[Sprite | Group]:
    return [sprite, *result.ancestors(sprite)]


def _opacity(result: Result, sprite: Sprite, times: np.ndarray) -> np.ndarray:
    return np.prod([each.motion.opacity(times) for each in _lineage(result, sprite)], 0)
