"""The maps of reveals: a wipe, an iris or a typewriter for a sprite, and an old one made to suit new content."""

from dataclasses import dataclass, replace
from typing import cast

import bpy
import numpy as np

from ..importer import effects, groups, lettering, mask_nodes, materials, planes, textures
from ..importer.axes import PIXEL
from ..importer.planes import Layout
from ..model.curves import Curve
from ..model.effects import Reveal
from ..model.errors import SpriteError
from ..model.masks import LEAST_REVEAL_SOFTNESS
from . import letters, poses

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in the owner's own x and y."""
TEXT_ZOOM = 2
"""Texels to a pixel in a text's map, so that the step from one letter to the next falls in the gap between them."""
RAMP = 256
IN_ORDER = 0.8
"""The correlation with the reading order from which a map counts as following the words."""
STEADY = 0.1
"""A typewriter's map varies within a letter by less than this share of the step to the next."""
STRAIGHT = 0.02
"""The most by which a straight wipe's map strays from a plane, as a share of its range."""


@dataclass(frozen=True)
class Lettering:
    """What a sprite shows."""

    ink: np.ndarray
    layout: Layout

    @classmethod
    def of(cls, sprite: bpy.types.Object) -> "Lettering":
        if sprite.type == "FONT":
            picture, layout = lettering.rasterise(sprite, TEXT_ZOOM)
        else:
            picture, layout = textures.pixels(materials.image_of(sprite)), planes.layout_of(sprite)
        return cls(letters.ink_of(picture[..., 3]), layout)

    @property
    def box(self) -> Box:
        return _box(self.layout.to_local([(0, 0), self.layout.size]))


def typewriter(owner: bpy.types.Object, progress: Curve) -> Reveal:
    if groups.is_group(owner):
        raise SpriteError(f"{owner.name} is a group, which has no letters. Choose one of its sprites.")
    shown = Lettering.of(owner)
    return Reveal(_encode(letters.reading_order(shown.ink, by_letter=True)), progress, LEAST_REVEAL_SOFTNESS, shown.box)


def wipe(owner: bpy.types.Object, progress: Curve, side: int, axis: int) -> Reveal:
    """It begins at the left or the bottom (`side` 0), or at the right or the top, of the owner's own axes."""
    ramp = np.linspace(0, 1, RAMP)[:: -1 if side != axis else 1]  # a map's first row is its top
    return Reveal(_encode(ramp[:, None] if axis else ramp[None]), progress, box=_box(poses.outline(owner), PIXEL))


def iris(owner: bpy.types.Object, progress: Curve) -> Reveal:
    points = poses.outline(owner)
    centre, steps = poses.bounds(points).mean(0), np.linspace(-1, 1, RAMP)
    radius = np.linalg.norm(points - centre, axis=1).max() + PIXEL
    box = _box(np.array([centre - radius, centre + radius]))
    return Reveal(_encode(np.hypot(steps, steps[:, None]).clip(0, 1)), progress, box=box)


def pinned(owner: bpy.types.Object) -> Reveal | None:
    """Its reveal, with the box that it now has spelled out."""
    reveal = effects.read(owner).reveal
    return reveal and replace(reveal, box=cast(Box, tuple(mask_nodes.reveal_box(owner))))


def stretched(reveal: Reveal, old: np.ndarray, new: np.ndarray) -> Reveal:
    """Over the `new` outline as it was over the `old`."""
    (low, high), (to_low, to_high) = poses.bounds(old), poses.bounds(new)
    gain = np.maximum(to_high - to_low, PIXEL) / np.maximum(high - low, PIXEL)
    (left, top), (right, bottom) = ((np.reshape(reveal.box or (), (2, 2)) - low) * gain + to_low).tolist()
    return replace(reveal, box=(left, top, right, bottom))


def retyped(reveal: Reveal, old: Lettering, new: Lettering) -> Reveal | None:
    """A map for the new letters, if the old one followed the old letters as they are read, or backwards."""
    rows, columns = np.nonzero(old.ink)
    arrival = _read(reveal, old.layout.to_local(np.c_[columns, rows] + 0.5))
    letter = letters.reading_order(old.ink, by_letter=True)[rows, columns]
    if np.ptp(arrival) < LEAST_REVEAL_SOFTNESS or not np.ptp(letter):
        return None
    likeness, each = np.corrcoef(arrival, letter)[0, 1], np.unique(letter)
    wavering = np.median([np.subtract(*np.quantile(arrival[letter == one], (0.75, 0.25))) for one in each])
    by_letter = wavering < STEADY * np.ptp(arrival) / len(each)
    places = np.c_[columns, rows, np.ones(len(rows))]
    is_straight = (places @ np.linalg.lstsq(places, arrival, None)[0] - arrival).std() < STRAIGHT * np.ptp(arrival)
    if abs(likeness) < IN_ORDER or (is_straight and not by_letter):
        return None
    order = letters.reading_order(new.ink, by_letter)
    order = (order - order.min()) / max(np.ptp(order), 1e-6)
    # The first and the last letter arrive when the old ones did.
    order = arrival.min() + np.ptp(arrival) * (order if likeness > 0 else 1 - order)
    return replace(reveal, map=_encode(order), box=new.box)


def _read(reveal: Reveal, points: np.ndarray) -> np.ndarray:
    grey, (first, last) = textures.decode(reveal.map)[..., 0], np.reshape(reveal.box or (), (2, 2))
    columns, rows = ((points - first) / (last - first) * grey.shape[::-1]).astype(int).T
    return grey[rows.clip(0, len(grey) - 1), columns.clip(0, grey.shape[1] - 1)]


def _encode(grey: np.ndarray) -> bytes:
    return textures.encode(np.dstack([grey, grey, grey, np.ones(grey.shape)]))


def _box(points: np.ndarray, margin: float = 0) -> Box:
    (left, bottom), (right, top) = poses.bounds(points).tolist()
    return left - margin, top + margin, right + margin, bottom - margin
