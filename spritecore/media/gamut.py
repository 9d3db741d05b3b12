"""The colour spaces that a video's tags name, by their numbers in ITU-T H.273, and conversion to and from sRGB."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from spritecore.media.colour import decode_srgb, encode_srgb
from spritecore.model.source import BT709, SourceFacts

Conversion = Callable[[np.ndarray], np.ndarray]
"""From (h, w, 3 or 4) uint8 to the same. Alpha is straight, and stays as it is."""
DISPLAY_P3, SRGB_CURVE = 12, 13
D65, P3 = (0.3127, 0.3290), ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
SRGB_CORNERS = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), D65)
WIDE_CORNERS = {9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), D65), 11: (*P3, (0.314, 0.351)), 12: (*P3, D65)}
"""Red, green, blue and white. The primaries of standard definition are near enough to be taken for sRGB's."""
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}
"""Browsers and Blender show the other curves, Rec. 709's among them, as if they were sRGB's."""
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
"""From XYZ to the responses of the eye's cones, which are scaled to turn one white into another."""


@dataclass(frozen=True)
class Space:
    primaries: int = BT709
    transfer: int = BT709

    @property
    def is_srgb(self) -> bool:
        return self.primaries not in WIDE_CORNERS and self.transfer not in GAMMAS

    def to_srgb(self) -> Conversion:
        """Colours that sRGB lacks are clipped, as a player clips them for an sRGB display."""
        return remembered(lambda colours: encode_srgb(self._decode(colours / 255) @ self._matrix().T))

    def from_srgb(self) -> Conversion:
        inverse = np.linalg.inv(self._matrix())
        return remembered(lambda colours: self._encode(decode_srgb(colours / 255) @ inverse.T))

    def _matrix(self) -> np.ndarray:
        return matrix_to_srgb(WIDE_CORNERS.get(self.primaries, SRGB_CORNERS))

    def _decode(self, values: np.ndarray) -> np.ndarray:
        return values ** GAMMAS[self.transfer] if self.transfer in GAMMAS else decode_srgb(values)

    def _encode(self, linear: np.ndarray) -> np.ndarray:
        if self.transfer not in GAMMAS:
            return encode_srgb(linear)
        return np.rint(255 * linear.clip(0, 1) ** (1 / GAMMAS[self.transfer])).astype(np.uint8)


def video_conversion(facts: SourceFacts) -> Conversion | None:
    """From a scene's pixels to those of a video that carries its source's tags, if they differ."""
    space = Space(facts.primaries, facts.transfer)
    return space.from_srgb() if facts.pixels == "srgb" and not space.is_srgb else None


def export_conversion(facts: SourceFacts) -> Conversion | None:
    """From a scene's pixels to sRGB, if they differ."""
    return Space(facts.primaries, facts.transfer).to_srgb() if facts.pixels == "wide" else None


@cache
def matrix_to_srgb(corners: tuple[tuple[float, float], ...]) -> np.ndarray:
    """(3, 3) for linear light, from the chromaticities of red, green, blue and white."""
    return np.linalg.solve(_to_cones(SRGB_CORNERS), _to_cones(corners))


def _to_cones(corners: tuple[tuple[float, float], ...]) -> np.ndarray:
    """Scaled so that white gives (1, 1, 1)."""
    x, y = np.transpose(corners)
    cones = BRADFORD @ (np.array([x, y, 1 - x - y]) / y)
    primaries, white = cones[:, :3], cones[:, 3]
    return primaries * np.linalg.solve(primaries, white) / white[:, None]


def remembered(convert: Callable[[np.ndarray], np.ndarray]) -> Conversion:
    """A conversion from a function of (n, 3) uint8 colours. Frames repeat their colours, so each is looked up."""
    # By a colour's three bytes: its conversion, and a fourth byte that says that it is known. Unused pages are free.
    table = np.zeros(1 << 24, "<u4")

    def apply(image: np.ndarray) -> np.ndarray:
        rgba = np.ascontiguousarray(image) if image.shape[2] == 4 else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        keys = rgba.view("<u4") & 0xFFFFFF
        found = table.take(keys)
        if found.min() == 0:
            new = np.unique(keys[found == 0])
            colours = new[:, None].view(np.uint8).copy()
            colours[:, :3], colours[:, 3] = convert(np.ascontiguousarray(colours[:, :3])), 255
            table[new] = colours.view("<u4")[:, 0]
            found = table.take(keys)
        if image.shape[2] == 3:
            return cv2.cvtColor(found.view(np.uint8), cv2.COLOR_RGBA2RGB)
        return cv2.insertChannel(cv2.extractChannel(rgba, 3), found.view(np.uint8), 3)

    return apply
