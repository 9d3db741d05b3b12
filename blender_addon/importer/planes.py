"""One object a sprite: a plane whose origin is the sprite's anchor, with its motion in the object's own channels."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..model import affine
from ..model.curves import Curve, Point
from ..model.errors import SpriteError
from ..model.scene import Sprite
from ..model.storage.animation_json import track_to_json
from . import animation, effects, groups, materials, textures, touch_ups, videos
from .axes import LAYER_GAP, PIXEL, Stage
from .stored import discard, state

BACKDROP_MARGIN = 0.05
"""How far a background's edge continues, as a share of its size."""
MOST_SHEAR = 10


@dataclass(frozen=True)
class Layout:
    """Where a texture lies on its plane."""

    size: tuple[int, int]
    anchor: Point
    """The texture point at the object's origin."""
    texel: Point = (1.0, 1.0)
    """A texel's width and height, in frame pixels at a scale of 1."""

    def to_local(self, points: Any) -> np.ndarray:
        """From (..., 2) texture points to the object's x and y."""
        return (np.asarray(points) - self.anchor) * self.texel * (PIXEL, -PIXEL)

    def to_texture(self, points: Any) -> np.ndarray:
        return np.asarray(points) / (PIXEL, -PIXEL) / self.texel + self.anchor

    @classmethod
    def pinned(cls, size: tuple[int, int], point: Any, place: Any, texel: float) -> "Layout":
        """With this point of the texture at this x and y of the object."""
        x, y = point - np.divide(place, (PIXEL, -PIXEL)) / texel
        return cls(size, (float(x), float(y)), (texel, texel))


def sprites_in(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """From back to front."""
    return sorted((each for each in scene.objects if state(each).is_sprite), key=lambda each: each.location.z)


def stack(sprites: list[bpy.types.Object]) -> None:
    """Put them in this order, from back to front."""
    for place, sprite in enumerate(sprites):
        sprite.location.z = place * LAYER_GAP


def new_plane(record: Sprite, stage: Stage, collection: bpy.types.Collection, extend: bool = False) -> bpy.types.Object:
    sprite = bpy.data.objects.new(record.name, bpy.data.meshes.new(record.name))
    collection.objects.link(sprite)
    mark(sprite, record.name, record.is_background, record.shot)
    show_record(sprite, record, stage, extend)
    return sprite


def show_record(sprite: bpy.types.Object, record: Sprite, stage: Stage, extend: bool) -> None:
    """Give a plane the record's content, motion and effects, in place of any that it has.

    It joins the scene's group of the record's parent id, if there is one. Follow this with `suit_content`.
    """
    kept = state(sprite)
    kept.id = kept.id or record.id
    kept.confidence = record.confidence
    kept.doubtful_frames = " ".join(str(round(stage.frame(index))) for index in record.doubtful_frames)
    kept.track = json.dumps(track_to_json(record.track), separators=(",", ":")) if record.track else ""
    make_rigid(sprite)
    pictures = record.textures
    if len(pictures) > 1:
        step = -(-len(pictures) // textures.MOST_TILES)
        pictures = pictures[::step]
        shown = [0] if record.texture_index is None else (record.texture_index // step).tolist()
        animation.custom(sprite, animation.PICTURE).write(stage.steps(shown))
    invented = textures.pack(f"{record.name} invented", [record.invented]) if record.invented else None
    image = textures.add_thumbnail(textures.pack(record.name, pictures))
    set_material(sprite, materials.new_material(record.name, image, invented, extend))
    if record.video:
        videos.write(sprite, record.video, stage)
    touch_ups.write(sprite, record.touch_ups, stage)
    if record.parent and (group := groups.with_id(sprite.users_scene[0], record.parent)) not in (None, sprite.parent):
        groups.set_parent(sprite, group)
    set_motion(sprite, record, stage)
    effects.write(sprite, stage.effects_to_blender(record.effects, Layout(record.size, record.motion.anchor).to_local))
    effects.mark_as_solved(sprite, but=[])


def make_rigid(sprite: bpy.types.Object) -> None:
    """Take away what picks its pictures, its video's frames and its touch-ups."""
    for name in (animation.PICTURE, animation.VIDEO_FRAME, animation.TOUCH_UP):
        animation.remove_custom(sprite, name)


def forget_picture(sprite: bpy.types.Object) -> None:
    """Clear what was known about a picture that the user has replaced."""
    kept = state(sprite)
    kept.confidence, kept.doubtful_frames, kept.texture_path = 1, "", ""


def set_material(sprite: bpy.types.Object, material: bpy.types.Material) -> None:
    old, sprite.active_material = sprite.active_material, material
    discard(old)


def mark(sprite: bpy.types.Object, label: str, is_background: bool, shot: int) -> None:
    """Make an object a sprite."""
    kept = state(sprite)
    kept.is_sprite, kept.label, kept.is_background, kept.shot = True, label, is_background, shot
    animation.add_fade(sprite)
    groups.keep_flat(sprite)


def set_motion(sprite: bpy.types.Object, record: Sprite, stage: Stage) -> None:
    for name in animation.BASE:
        animation.base(sprite, name).write(stage.to_blender(name, record.motion.curves[name]))
    shear = stage.to_blender("shear", record.motion.curves["shear"])
    lay_out(sprite, Layout(record.size, record.motion.anchor), shear)
    state(sprite).fingerprint = fingerprint(sprite)


def lay_out(sprite: bpy.types.Object, layout: Layout, shear: Curve) -> None:
    """Give the sprite a new plane, with the material that it has."""
    mesh = bpy.data.meshes.new(sprite.name)
    mesh.from_pydata(np.zeros((4, 3)).tolist(), [], [(0, 1, 2, 3)])
    mesh.uv_layers.new()
    mesh.materials.append(sprite.active_material)
    old, sprite.data = sprite.data, mesh
    discard(old)
    if shear.keys or shear.value:
        sprite.shape_key_add(name="Basis")
        shape = sprite.shape_key_add(name=animation.SHEAR)
        shape.slider_min, shape.slider_max = -MOST_SHEAR, MOST_SHEAR
    if channel := animation.shear(sprite):
        channel.write(shear)
    cover(sprite, layout, usual_box(sprite, layout))


def usual_box(sprite: bpy.types.Object, layout: Layout) -> np.ndarray:
    """(2, 2) the top-left and bottom-right texture points of a plane that needs no room for blur or touch-ups."""
    size = np.array(layout.size, float)
    # One texel more lets the edge fade out as the core's does. Beyond a tile lies the next picture.
    margin = 0 if animation.picture(sprite) else size * BACKDROP_MARGIN if state(sprite).is_background else 1
    return np.array([np.zeros(2) - margin, size + margin])


def cover(sprite: bpy.types.Object, layout: Layout, box: np.ndarray) -> None:
    """Move the plane's corners to those of a box of texture points. The picture stays where it is."""
    mesh, corners = sprite.data, affine.corners(box.ravel())[::-1]
    local = np.c_[layout.to_local(corners), np.zeros(4)]
    mesh.vertices.foreach_set("co", local.ravel())
    mesh.uv_layers[0].data.foreach_set("uv", (corners / layout.size * (1, -1) + (0, 1)).ravel())
    for shape in mesh.shape_keys.key_blocks if mesh.shape_keys else []:
        lean = local[:, 1:2] * (1, 0, 0) if shape.name == animation.SHEAR else 0
        shape.data.foreach_set("co", (local - lean).ravel())
    mesh.update()


def covered(sprite: bpy.types.Object, layout: Layout) -> np.ndarray | None:
    """The box that `cover` was last given, or None if the mesh has been edited into another shape."""
    mesh = sprite.data
    if [corner.vertex_index for corner in mesh.loops] != [0, 1, 2, 3]:
        return None
    corners = layout.to_texture([vertex.co[:2] for vertex in mesh.vertices])[::-1]
    return corners[::2] if np.allclose(corners, affine.corners(corners[::2].ravel()), atol=0.05) else None


def layout_of(sprite: bpy.types.Object) -> Layout:
    """Read from the mesh, so that it follows a change of origin or an applied scale."""
    image = materials.image_of(sprite)
    if not image or not image.size[0] or not sprite.data.uv_layers or len(sprite.data.loops) < 3:
        raise SpriteError(f"{sprite.name} has lost its picture or its plane. Undo that, or remove the sprite.")
    size, mesh = (image.size[0], image.size[1]), sprite.data
    points = (np.array([corner.uv for corner in mesh.uv_layers[0].data]) - (0, 1)) * (1, -1) * size
    local = np.array([mesh.vertices[corner.vertex_index].co[:2] for corner in mesh.loops]) / (PIXEL, -PIXEL)
    (wide, left), (tall, top) = (np.polyfit(points[:, axis], local[:, axis], 1).round(5).tolist() for axis in (0, 1))
    return Layout(size, (-left / (wide or 1), -top / (tall or 1)), (wide or 1, tall or 1))


def fingerprint(sprite: bpy.types.Object) -> str:
    """Changes when the decomposed motion or the plane is edited, but not when animation is put on top."""
    channels = [*(animation.base(sprite, name) for name in animation.BASE), animation.shear(sprite)]
    corners = [vertex.co[:] for vertex in getattr(sprite.data, "vertices", [])]
    return hashlib.sha256(repr(([each and each.read() for each in channels], corners)).encode()).hexdigest()[:16]


def is_as_solved(sprite: bpy.types.Object) -> bool:
    """Apart from edits to the sprite as a whole, which renew the fingerprint."""
    return state(sprite).fingerprint == fingerprint(sprite)


def duplicate(sprite: bpy.types.Object) -> bpy.types.Object:
    """In the same collections and at the same depth, with keys, a material and a window of its own."""
    copy = sprite.copy()
    copy.data = sprite.data.copy()
    copy.active_material = sprite.active_material and sprite.active_material.copy()
    animation.copy_keys(sprite, copy)
    animation.copy_keys(getattr(sprite.data, "shape_keys", None), getattr(copy.data, "shape_keys", None))
    state(copy).id = groups.new_id()
    for collection in sprite.users_collection:
        collection.objects.link(copy)
    effects.copy_window(copy)
    return copy


def remove(sprite: bpy.types.Object) -> None:
    """With its window, and the data that only it used."""
    groups.delete(sprite)
