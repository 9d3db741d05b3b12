"""A sprite's picture: replaced by an image file, or saved to be painted and then read back."""

from contextlib import nullcontext
from pathlib import Path

import bpy
import numpy as np

from ..importer import animation, materials, planes, textures, touch_ups, videos
from ..importer.axes import PIXEL, Stage
from ..importer.planes import Layout
from ..importer.scene import suit_content
from ..importer.stored import state
from ..model.curves import Curve
from ..model.errors import SpriteError
from . import arrange, poses, refitting, whole

ALIGNMENTS = {"LEFT": 0.0, "CENTER": 0.5, "RIGHT": 1.0}


def replace(scene: bpy.types.Scene, sprite: bpy.types.Object, path: Path, align: str = "AUTO") -> bpy.types.Object:
    """What shows of the image fits within what showed of the sprite; a background's is covered instead.

    An image of the old texture's size is taken to be a new version of it, and lies exactly where that did.
    """
    arrange.need_sprite(sprite)
    picture, before = textures.read_file(path), refitting.note(scene, sprite)
    if sprite.type == "MESH" and planes.layout_of(sprite).size == picture.shape[1::-1]:
        layout = planes.layout_of(sprite)
    else:
        align = poses.side_of_frame(scene, sprite) if align == "AUTO" else align
        picture, layout = _fit(scene, sprite, picture, ALIGNMENTS[align])
    if sprite.type != "MESH":
        sprite = arrange.change_kind(scene, sprite, bpy.data.meshes.new(sprite.name))
    planes.make_rigid(sprite)
    _show(scene, sprite, [picture], layout)
    planes.forget_picture(sprite)
    refitting.follow(scene, sprite, before)
    suit_content(scene)
    return sprite


def save(sprite: bpy.types.Object, path: Path, overwrite: bool) -> list[Path]:
    """A flexible sprite's pictures are numbered."""
    pictures = textures.unpack(_image(sprite))
    named = path if path.suffix.lower() == ".png" else path.with_name(f"{path.name}.png")
    paths = _paths(named, len(pictures))
    if taken := next((each for each in paths if each.exists() and not (overwrite and each == path)), None):
        raise SpriteError(f"{taken} exists. Name a new file.")
    for each, picture in zip(paths, pictures, strict=True):
        each.write_bytes(picture)
    state(sprite).texture_path = str(named)
    return paths


def reload(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    """From where it was saved. If it has been resized there, it still covers the same plane.

    If it has been painted its touch-ups go, as they would show the old picture.
    """
    count = max(len(_image(sprite).packed_files), 1)
    if not state(sprite).texture_path:
        raise SpriteError(f"The texture of {sprite.name} has not been saved. Use Save Texture first.")
    pictures = [textures.read_file(each) for each in _paths(Path(state(sprite).texture_path), count)]
    if len({picture.shape for picture in pictures}) > 1:
        raise SpriteError(f"The pictures of {sprite.name} are no longer all of one size.")
    if all(map(np.array_equal, pictures, map(textures.decode, textures.unpack(_image(sprite))))):
        return
    touch_ups.drop(sprite)
    old, size = planes.layout_of(sprite), (pictures[0].shape[1], pictures[0].shape[0])
    gain = np.divide(size, old.size)
    (x, y), (wide, tall) = (gain * old.anchor).tolist(), (1 / gain * old.texel).tolist()
    with whole.still_as_solved(sprite) if size == old.size else nullcontext():
        _show(scene, sprite, pictures, Layout(size, (x, y), (wide, tall)))
    suit_content(scene)


def drop_touch_ups(scene: bpy.types.Scene, sprite: bpy.types.Object) -> None:
    touch_ups.drop(sprite)
    suit_content(scene)


def _image(sprite: bpy.types.Object) -> bpy.types.Image:
    arrange.need_sprite(sprite)
    if path := videos.path_of(sprite):
        raise SpriteError(f"{sprite.name} is a video, and has no texture to paint. Its file is {path}.")
    if not (image := materials.image_of(sprite)):
        raise SpriteError(f"{sprite.name} has no texture.")
    return image


def _paths(path: Path, count: int) -> list[Path]:
    return [path] if count == 1 else [path.with_stem(f"{path.stem}-{number:04}") for number in range(1, count + 1)]


def _fit(
    scene: bpy.types.Scene, sprite: bpy.types.Object, picture: np.ndarray, across: float
) -> tuple[np.ndarray, Layout]:
    points = poses.outline(sprite)
    low, high = points.min(0), points.max(0)
    ratios = (high - low + PIXEL * np.array([0, 1])) / PIXEL / np.ptp(poses.ink_box(picture), axis=0)
    texel = max(float(ratios.max() if state(sprite).is_background else ratios.min()), 1e-3)
    zoom = animation.largest_scale(sprite, Stage.as_edited(scene).frames)
    # A picture with over two texels to a pixel would shimmer as it moves.
    factor = int(np.ceil(0.5 / (texel * zoom)))
    first, last = poses.ink_box(picture) / factor
    picture = _shrink(picture, factor)
    place = low + (high - low) * (across, 0.5)
    return picture, Layout.pinned(picture.shape[1::-1], first + (last - first) * (across, 0.5), place, texel * factor)


def _shrink(picture: np.ndarray, factor: int) -> np.ndarray:
    if factor == 1:
        return picture
    padded = np.pad(picture, [*((0, -side % factor) for side in picture.shape[:2]), (0, 0)], "edge")
    padded[..., :3] *= padded[..., 3:]
    small = padded.reshape(-1, factor, padded.shape[1], 4).mean(1).reshape(len(padded) // factor, -1, factor, 4).mean(2)
    small[..., :3] /= np.maximum(small[..., 3:], 1e-6)
    return small


def _show(scene: bpy.types.Scene, sprite: bpy.types.Object, pictures: list[np.ndarray], layout: Layout) -> None:
    image = textures.add_thumbnail(textures.pack(sprite.name, [textures.encode(picture) for picture in pictures]))
    planes.set_material(sprite, materials.new_material(sprite.name, image, extend=materials.extends(sprite)))
    channel, frames = animation.shear(sprite), Stage.as_edited(scene).frames
    shear = channel.read_or_sample(frames) if channel else Curve(0)
    planes.lay_out(sprite, layout, shear)
