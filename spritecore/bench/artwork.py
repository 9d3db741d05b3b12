"""Procedural artwork. Every picture is (h, w, 4) straight uint8, and every size is (width, height) in pixels."""

from collections.abc import Callable
from typing import Literal, get_args

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

Size = tuple[int, int]
Colour = str | tuple[int, ...]
"""Anything that pillow can name ("gold", "#fc0", "#ffcc0080"), or 3 or 4 levels of 0..255."""
Shape = Literal["rectangle", "rounded", "pill", "ellipse", "ring", "star", "triangle", "arrow", "burst"]
SHAPES: tuple[Shape, ...] = get_args(Shape)

OVERSAMPLING = 4
"""Pillow's polygons are aliased, so outlines are drawn this much larger and averaged down."""


def _levels(colour: Colour) -> np.ndarray:
    levels = ImageColor.getrgb(colour) if isinstance(colour, str) else colour
    return np.array([*levels, 255][:4], float)


def flat(size: Size, colour: Colour) -> np.ndarray:
    return np.full((size[1], size[0], 4), _levels(colour), np.uint8)


def gradient(size: Size, *colours: Colour, degrees: float = 90) -> np.ndarray:
    """Evenly spaced colours along a direction: 0 runs to the right, and 90 down."""
    ys, xs = np.indices(size[::-1])
    along = xs * np.cos(np.radians(degrees)) + ys * np.sin(np.radians(degrees))
    stops = np.linspace(along.min(), along.max(), len(colours))
    channels = np.array([_levels(colour) for colour in colours]).T
    return np.stack([np.interp(along, stops, channel) for channel in channels], -1).round().astype(np.uint8)


def _clouds(size: Size, random: np.random.Generator, roughness: float) -> np.ndarray:
    """(h, w) fractal noise of unit variance."""
    total = np.zeros(size[::-1], np.float32)
    for octave in range(1, max(2, int(np.log2(max(size))))):
        cells = np.ceil(np.array(size[::-1]) / max(size) * 2**octave).astype(int) + 1
        noise = random.standard_normal(cells).astype(np.float32)
        total += cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC) * roughness**octave
    return (total - total.mean()) / (total.std() + 1e-9)


def photo(size: Size, seed: int = 0) -> np.ndarray:
    """An opaque stand-in for a photograph: regions with sharp ragged edges, shading, and detail at every scale."""
    random = np.random.default_rng(seed)
    mood = random.uniform(60, 195, 3)
    picture = np.zeros((size[1], size[0], 3))
    for region in range(5):
        colour = mood + random.normal(0, 38) + random.normal(0, 22, 3)
        shading = _clouds(size, random, random.uniform(0.55, 0.85))[..., None] * (14 + random.normal(0, 5, 3))
        cover = np.clip((_clouds(size, random, 0.45) - 0.4) * random.uniform(3, 25), 0, 1)[..., None] if region else 1
        picture += (colour + shading - picture) * cover
    return np.dstack([picture.clip(0, 255).round(), np.full(size[::-1], 255)]).astype(np.uint8)


def painted(coverage: np.ndarray, paint: Colour | np.ndarray) -> np.ndarray:
    """A colour, or a picture of the same size, seen through (h, w) uint8 coverage."""
    picture = paint.copy() if isinstance(paint, np.ndarray) else flat((coverage.shape[1], coverage.shape[0]), paint)
    picture[..., 3] = np.round(picture[..., 3] * (coverage / 255))
    return picture


def outline(size: Size, trace: Callable[[ImageDraw.ImageDraw, int, int], None]) -> np.ndarray:
    """(h, w) anti-aliased coverage of what `trace` draws in white, given a pen and the width and height to fill."""
    large = Image.new("L", (size[0] * OVERSAMPLING, size[1] * OVERSAMPLING))
    trace(ImageDraw.Draw(large), *large.size)
    return np.array(large.reduce(OVERSAMPLING))


def _spikes(count: int, inner: float) -> np.ndarray:
    angles = np.arange(2 * count) * np.pi / count
    return 0.5 + np.stack([np.sin(angles), -np.cos(angles)], -1) * np.tile([0.5, inner / 2], count)[:, None]


_POLYGONS = {
    "star": _spikes(5, 0.45),
    "burst": _spikes(14, 0.84),
    "triangle": np.array([(0.5, 0), (1, 1), (0, 1)]),
    "arrow": np.array([(0, 0.3), (0.55, 0.3), (0.55, 0), (1, 0.5), (0.55, 1), (0.55, 0.7), (0, 0.7)]),
}
_CORNER_RADII = {"rectangle": 0.0, "rounded": 0.16, "pill": 0.5}


def shape(kind: Shape, size: Size, paint: Colour | np.ndarray) -> np.ndarray:
    """A shape that fills `size`. Paint it with a translucent colour for a glass panel, or with a `photo`."""

    def trace(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
        whole, short = (0, 0, width - 1, height - 1), min(width, height)
        if kind in _POLYGONS:
            pen.polygon((_POLYGONS[kind] * whole[2:]).ravel().tolist(), 255)
        elif kind in _CORNER_RADII:
            pen.rounded_rectangle(whole, short * _CORNER_RADII[kind], 255)
        else:
            pen.ellipse(whole, 255 if kind == "ellipse" else None, 255, short // 7)

    return painted(outline(size, trace), paint)


def text(words: str, height: float, colour: Colour, weight: float = 0.0) -> np.ndarray:
    """Left-aligned lines at a font size of `height`, cropped to their ink. A `weight` of 1 is bold."""
    size = height * OVERSAMPLING
    font, stroke = ImageFont.load_default(size), size * weight * 0.03
    style = {"font": font, "stroke_width": stroke, "spacing": -2 * stroke}
    x0, y0, x1, y1 = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), words, **style)  # type: ignore[arg-type]

    def trace(pen: ImageDraw.ImageDraw, width: int, height: int) -> None:
        pen.text(((width - x0 - x1) / 2, (height - y0 - y1) / 2), words, 255, **style)  # type: ignore[arg-type]

    # An even size puts the centre between pixels, so that text at a whole position stays sharp.
    even = (np.ceil(np.array([x1 - x0, y1 - y0]) / OVERSAMPLING / 2) * 2).astype(int)
    return painted(outline((int(even[0]), int(even[1])), trace), colour)


def over(under: np.ndarray, picture: np.ndarray, centre: tuple[float, float] | None = None) -> np.ndarray:
    """`under` with `picture` laid on it at the nearest whole pixel; in the middle by default."""
    x, y = centre or (under.shape[1] / 2, under.shape[0] / 2)
    base = Image.fromarray(under)
    layer = Image.new("RGBA", base.size)
    layer.paste(Image.fromarray(picture), (round(x - picture.shape[1] / 2), round(y - picture.shape[0] / 2)))
    return np.array(Image.alpha_composite(base, layer))


def badge(kind: Shape, size: Size, paint: Colour | np.ndarray, words: str, ink: Colour) -> np.ndarray:
    """A shape with a label that fits inside it: a button or a sticker."""
    trial_height, trial_width = text(words, 20, ink, 0.6).shape[:2]
    height = 20 * min(0.68 * size[0] / trial_width, 0.45 * size[1] / trial_height)
    return over(shape(kind, size, paint), text(words, max(height, 2), ink, 0.6))


def with_shadow(picture: np.ndarray, blur: float, strength: float = 0.4, colour: Colour = "black") -> np.ndarray:
    """The picture above a soft shadow that falls `blur` pixels down. It grows evenly, so its centre stays."""
    margin = int(np.ceil(3.5 * blur))
    alpha = np.roll(np.pad(picture[..., 3], margin), round(blur), 0)
    return over(painted(cv2.GaussianBlur(alpha, (0, 0), blur) * strength, colour), picture)
