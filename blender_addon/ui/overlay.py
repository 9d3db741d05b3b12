"""Drawing boxes over an editor, in its region's pixels."""

from collections.abc import Sequence

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..model import affine

ACTIVE, OTHER, SHADE = (1.0, 0.65, 0.15, 1.0), (0.35, 0.85, 1.0, 1.0), (0.0, 0.0, 0.0, 0.7)
Colour = Sequence[float]


def outline(corners: np.ndarray, colour: Colour) -> None:
    """Over a dark line, so that it shows on any picture."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    gpu.state.blend_set("ALPHA")
    for width, paint in ((3.5, SHADE), (1.5, colour)):
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width * scale())
        shader.uniform_float("color", paint)
        points = [(x, y, 0) for x, y in (*corners.tolist(), corners[0].tolist())]
        batch_for_shader(shader, "LINE_STRIP", {"pos": points}).draw(shader)
    gpu.state.blend_set("NONE")


def handles(corners: np.ndarray, colour: Colour) -> None:
    for point in (*corners, corners.mean(0)):
        for radius, paint in ((4, SHADE), (3, colour)):
            _fill((*(point - radius * scale()), *(point + radius * scale())), paint)


def label(corners: np.ndarray, text: str, colour: Colour) -> None:
    x, y, pad = corners[:, 0].min(), corners[:, 1].max(), 4 * scale()
    blf.size(0, 11 * scale())
    _fill((x - 1, y, x + blf.dimensions(0, text)[0] + 2 * pad, y + 4 * pad), colour)
    blf.color(0, 0, 0, 0, 1)
    blf.position(0, x + pad, y + pad, 0)
    blf.draw(0, text)


def scale() -> float:
    return bpy.context.preferences.system.ui_scale or 1


def _fill(box: Sequence[float], colour: Colour) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "TRIS", {"pos": affine.corners(box).tolist()}, indices=[(0, 1, 2), (0, 2, 3)]).draw(shader)
