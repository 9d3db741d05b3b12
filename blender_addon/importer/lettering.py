"""Text objects: smooth edges for Blender, and pictures for the formats that know only textures."""

import bpy
import numpy as np

from .axes import LAYER_GAP, PIXEL
from .materials import RIM
from .planes import Layout

SUBSAMPLES = 4
LARGEST_SIDE = 4096
BLUR_MODIFIER = "Blur Stand-in"
LEAST_BLUR = 0.2
"""In pixels. Up to this, the letters themselves are drawn."""
SHAPING = (
    *("body", "size", "shear", "align_x", "align_y", "offset_x", "offset_y"),
    *("space_line", "space_word", "space_character"),
)


def soften(text: bpy.types.Object, zoom: float) -> None:
    """Give the letters a bevel one pixel wide at this scale, which their material fades across.

    That smooths their edges with one sample a pixel. More samples would blur the textures and take as many times as
    long.
    """
    shape, rim = text.data, PIXEL / zoom
    shape.offset += (shape.bevel_depth - rim) / 2
    shape.bevel_depth, shape.bevel_resolution, shape.fill_mode, text[RIM] = rim, 0, "FRONT", rim
    text.scale.z = LAYER_GAP / rim / 2


def triangles(text: bpy.types.Object) -> np.ndarray:
    """(n, 3, 2) of the letters' true outlines, without the bevel, in the object's own x and y."""
    shape = text.data
    offset, rim = shape.offset, shape.bevel_depth
    shape.offset, shape.bevel_depth = offset + rim / 2, 0
    mesh = text.to_mesh()
    corners = [[mesh.vertices[index].co[:2] for index in face.vertices] for face in mesh.loop_triangles]
    text.to_mesh_clear()
    shape.offset, shape.bevel_depth = offset, rim
    return np.array(corners).reshape(-1, 3, 2)


def ink_box(text: bpy.types.Object) -> np.ndarray:
    """(2, 2) the top left and the bottom right of its letters, in its own x and y."""
    points = triangles(text).reshape(-1, 2)
    (left, bottom), (right, top) = (points.min(0), points.max(0)) if len(points) else ((0, 0), (1, 1))
    return np.array([(left, top), (right, bottom)])


def stamp(text: bpy.types.Object) -> str:
    """Changes when its letters do. Unlike measuring them, this leaves the text untouched."""
    shape = text.data
    weight = round(shape.offset + shape.bevel_depth / 2, 4) + 0.0
    return repr([*(getattr(shape, name) for name in SHAPING), shape.font and shape.font.name, weight])


def rasterise(text: bpy.types.Object, zoom: float) -> tuple[np.ndarray, Layout]:
    """(h, w, 4) straight RGBA in 0..1, with `zoom` texels to a pixel, and where it lies on the object."""
    corners = triangles(text) / (PIXEL, -PIXEL)
    if not len(corners):
        return np.zeros((1, 1, 4)), Layout((1, 1), (0, 0))
    zoom = min(zoom, LARGEST_SIDE / np.ptp(corners, axis=(0, 1)).max())
    origin = np.floor(corners.min((0, 1)) * zoom) - 1
    width, height = (np.ceil(corners.max((0, 1)) * zoom - origin) + 1).astype(int).tolist()
    picture = np.empty((height, width, 4), np.float32)
    picture[..., :3], picture[..., 3] = text.color[:3], _coverage(corners * zoom - origin, width, height)
    return picture, Layout((width, height), (-float(origin[0]), -float(origin[1])), (1 / zoom, 1 / zoom))


def _coverage(corners: np.ndarray, width: int, height: int) -> np.ndarray:
    """Each edge adds or takes away one from the samples to its right; inside a triangle the sum is not zero."""
    start = corners.reshape(-1, 2) * SUBSAMPLES - 0.5
    end = np.roll(corners, -1, axis=1).reshape(-1, 2) * SUBSAMPLES - 0.5
    top, bottom = np.ceil(np.sort([start[:, 1], end[:, 1]], axis=0)).astype(int)
    edge = np.repeat(np.arange(len(start)), bottom - top)
    row = top[edge] + np.arange(len(edge)) - np.searchsorted(edge, edge)
    run, rise = (end - start)[edge].T
    column = np.ceil(start[edge, 0] + (row - start[edge, 1]) * run / rise).astype(int)
    winding = np.zeros((height * SUBSAMPLES, width * SUBSAMPLES), np.int8)
    np.add.at(winding, (row, column), np.sign(rise).astype(np.int8))
    inside = winding.cumsum(1, dtype=np.int8) != 0
    return inside.reshape(height, SUBSAMPLES, width, SUBSAMPLES).mean((1, 3))
