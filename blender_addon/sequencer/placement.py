"""Where a strip's pixels lie in the preview, whose coordinates are the edit's pixels from its centre, with y up."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ..bridge import y_up
from ..model import affine
from . import source
from .strips import Strip

IDENTITY = np.eye(2, 3)


def centring(size: tuple[int, int]) -> np.ndarray:
    """From a picture's pixels (y down) to the preview, for a strip that is not transformed."""
    return np.array([[1, 0, -size[0] / 2], [0, -1, size[1] / 2]])


def to_view(strip: Strip) -> np.ndarray:
    """(2, 3) from a strip's pixels to the preview."""
    size, held = source.size_of(strip), strip.transform
    origin = (np.array(held.origin) - 0.5) * size
    x, y = origin + np.array([held.offset_x, held.offset_y])
    placed = y_up.compose(x, y, held.rotation, held.scale_x, held.scale_y)
    flips = np.array([[-1 if strip.use_flip_x else 1], [-1 if strip.use_flip_y else 1]])
    return flips * affine.chain(placed, centring(size) - np.c_[np.zeros((2, 2)), origin])


def place(strip: Strip, matrix: np.ndarray) -> None:
    """Transform a new strip so that `matrix` leads from its pixels to the preview."""
    from_centre = affine.chain(matrix, affine.invert(centring(source.size_of(strip))))
    flip, *values, _ = (row[0] for row in as_strip(from_centre[None]))
    held = strip.transform
    strip.use_flip_x = bool(flip)
    held.offset_x, held.offset_y, held.rotation, held.scale_x, held.scale_y = np.round(values, 6).tolist()


def as_strip(matrices: np.ndarray) -> tuple[np.ndarray, ...]:
    """Flip X, and then `y_up.split`: a strip has no negative scale, but mirrors the frame after its transform."""
    flips = np.linalg.det(matrices[..., :2]) < 0
    return flips, *y_up.split(np.where(flips[:, None, None], matrices * [[-1], [1]], matrices))


def uncropped(strip: Strip) -> tuple[float, ...]:
    """The box of the strip's pixels that its crop leaves."""
    (width, height), crop = source.size_of(strip), strip.crop
    return crop.min_x, crop.max_y, width - crop.max_x, height - crop.min_y


def crop_to(strip: Strip, size: tuple[int, int], box: tuple[float, ...]) -> None:
    margins = (box[0], box[1], size[0] - box[2], size[1] - box[3])
    crop = strip.crop
    crop.min_x, crop.max_y, crop.max_x, crop.min_y = (max(0, round(margin)) for margin in margins)


def orientation(probe: Mapping[str, Any]) -> np.ndarray:
    """(2, 3) from the pixels that a player shows, which are the core's, to those of a Blender strip.

    Blender ignores a file's pixel aspect and mirroring, and before 4.4 its rotation too.
    """
    if "stored_width" not in probe:
        return IDENTITY
    upright = np.eye(2)[:: -1 if probe["transposed"] else 1]
    upright = np.diag([-1 if probe["mirrored_x"] else 1, -1 if probe["mirrored_y"] else 1]) @ upright
    (cosine, sine) = upright[:, 0] if bpy.app.version >= (4, 4) else (1, 0)
    turned = np.array([[cosine, -sine], [sine, cosine]])
    stored, shown = (np.array([probe[f"{kind}width"], probe[f"{kind}height"]]) for kind in ("stored_", ""))
    linear = turned @ np.diag(stored) @ upright.T @ np.diag(1 / shown)
    return np.c_[linear, (np.abs(turned) @ stored - linear @ shown) / 2]
