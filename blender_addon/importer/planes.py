"""One object a sprite: a plane whose origin is the sprite's anchor, with its motion in the object's own channels."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..model.curves import Curve, Point, through
from ..model.errors import SpriteError
from ..model.scene import Sprite
from ..model.storage.animation_json import track_to_json
from . import animation, materials, textures
from .axes import LAYER_GAP, PIXEL, Stage
from .stored import state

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
    """Give a plane the record's picture and motion, in place of any that it has."""
    kept = state(sprite)
    kept.confidence = record.confidence
    kept.doubtful_frames = " ".join(str(round(stage.frame(index))) for index in record.doubtful_frames)
    kept.track = json.dumps(track_to_json(record.track), separators=(",", ":")) if record.track else ""
    make_rigid(sprite)
    pictures = record.textures
    if len(pictures) > 1:
        step = -(-len(pictures) // textures.MOST_TILES)
        pictures, shown = (
            pictures[::step],
            [0] if record.texture_index is None else (record.texture_index // step).tolist(),
        )
        # A hair early, so that rounding never leaves a frame on the picture before.
        frames = [stage.frame(index) - 0.01 for index in range(len(shown))]
        animation.Channel(sprite, f'["{animation.PICTURE}"]').write(through(frames, shown, "constant"))
    invented = textures.pack(f"{record.name} invented", [record.invented]) if record.invented else None
    image = textures.add_thumbnail(textures.pack(record.name, pictures))
    set_material(sprite, materials.new_material(record.name, image, invented, extend))
    set_motion(sprite, record, stage)


def make_rigid(sprite: bpy.types.Object) -> None:
    """Take away what picks a flexible sprite's pictures."""
    if chooser := animation.picture(sprite):
        chooser.write(Curve(0))
        del sprite[animation.PICTURE]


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
    sprite[animation.FADE] = 1.0
    sprite.id_properties_ui(animation.FADE).update(min=0, max=1, description="Multiplies the sprite's opacity")
    sprite.lock_location[2] = sprite.lock_rotation[0] = sprite.lock_rotation[1] = sprite.lock_scale[2] = True


def set_motion(sprite: bpy.types.Object, record: Sprite, stage: Stage) -> None:
    for name in animation.BASE:
        animation.base(sprite, name).write(stage.to_blender(name, record.motion.curves[name]))
    shear = stage.to_blender("shear", record.motion.curves["shear"])
    lay_out(sprite, Layout(record.size, record.motion.anchor), shear)
    state(sprite).fingerprint = fingerprint(sprite)


def lay_out(sprite: bpy.types.Object, layout: Layout, shear: Curve) -> None:
    """Give the sprite a new plane, with the material that it has."""
    size = np.array(layout.size, float)
    # One texel more lets the edge fade out as the core's does. Beyond a tile lies the next picture.
    margin = 0 if animation.picture(sprite) else size * BACKDROP_MARGIN if state(sprite).is_background else 1
    (left, top), (right, bottom) = np.zeros(2) - margin, size + margin
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    mesh = bpy.data.meshes.new(sprite.name)
    mesh.from_pydata([(x, y, 0) for x, y in layout.to_local(corners)], [], [(0, 1, 2, 3)])
    mesh.uv_layers.new().data.foreach_set("uv", (corners / size * (1, -1) + (0, 1)).ravel())
    mesh.materials.append(sprite.active_material)
    old, sprite.data = sprite.data, mesh
    discard(old)
    if shear.keys or shear.value:
        sprite.shape_key_add(name="Basis")
        shape = sprite.shape_key_add(name=animation.SHEAR)
        shape.slider_min, shape.slider_max = -MOST_SHEAR, MOST_SHEAR
        for point in shape.data:
            point.co.x -= point.co.y
    if channel := animation.shear(sprite):
        channel.write(shear)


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


def remove(sprite: bpy.types.Object) -> None:
    leftovers = [sprite.data, sprite.animation_data and sprite.animation_data.action]
    bpy.data.objects.remove(sprite)
    for block in leftovers:
        discard(block)


def discard(block: Any) -> None:
    """Delete a mesh, material, image or action that nothing uses any more, and then what only it used."""
    if block is None or block.users:
        return
    nodes = block.node_tree.nodes if getattr(block, "node_tree", None) else []
    used = {*getattr(block, "materials", []), *(getattr(node, "image", None) for node in nodes)}
    bpy.data.batch_remove([block])
    for each in used:
        discard(each)
