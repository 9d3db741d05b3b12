"""The sample ad, for an invented drink: what the demo, the tutorial and the README decompose."""

import cv2
import numpy as np
from PIL.ImageDraw import ImageDraw

from spritecore.bench import artwork
from spritecore.bench.animations import EASE_OUT, OVERSHOOT, Animation, fade, keyed, rotate, slide, zoom
from spritecore.bench.artwork import Size
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import compose, place
from spritecore.model.boxes import Box
from spritecore.model.scene import Scene, Sprite

FPS, FRAMES = 30, 120
AT_REST = 90
"""A frame on which everything has arrived, and on which a user would draw the boxes."""
DEEP, TEAL, CREAM, ORANGE, YELLOW = "#06303a", "#12807c", "#fff6e5", "#ff7a2f", "#ffc93c"

WIDE = (1280, 720), (104, 96), (950, 366)
TALL = (720, 1280), (76, 76), (360, 940)
"""Layouts, in design units: the page, the top-left corner of the words, and the centre of the product."""


def sample_ad(size: Size = (1280, 720)) -> tuple[Scene, list[Box]]:
    """The ad at any size, laid out wide or tall to suit, with a named box for each of its sprites."""
    page, corner, product = max(WIDE, TALL, key=lambda layout: min(np.divide(size, layout[0])))
    unit = float(min(np.divide(size, page)))
    origin = (np.array(size) - np.multiply(page, unit)) / 2
    words, centre = origin + np.multiply(corner, unit), origin + np.multiply(product, unit)
    sprites = [*_product(centre, unit, size), *_words(words, unit)]
    scene = compose(_backdrop(size, centre, unit), sprites, FRAMES, FPS)
    return scene, boxes_at(scene, AT_REST)


def _pixels(unit: float, width: float, height: float) -> Size:
    """An even size, so that a picture centred on a whole position stays sharp."""
    return 2 * max(1, round(width * unit / 2)), 2 * max(1, round(height * unit / 2))


def _words(corner: np.ndarray, unit: float) -> list[Sprite]:
    def left_aligned(name: str, picture: np.ndarray, down: float, animation: Animation) -> Sprite:
        x, y = np.round(corner + np.array([0, down * unit])) + np.divide(picture.shape[1::-1], 2)
        return place(name, picture, (x, y), animation)

    headline = artwork.text("Taste the\nsunshine.", 128 * unit, CREAM, weight=0.75)
    line = artwork.text("Sparkling orange. Nothing else added.", 33 * unit, "#bfe8df", weight=0.2)
    button = artwork.badge("pill", _pixels(unit, 250, 72), YELLOW, "Order now", DEEP)
    off_left = (-corner[0] - headline.shape[1] - 2, 0)
    pulse = keyed([(50, 0), (61, 1.08), (68, 1), (98, 1), (105, 1.08), (113, 1)])
    return [
        left_aligned("Logo", logo("solfizz", unit), 0, fade((2, 16)) | slide((0, -30 * unit), (2, 20), ease=EASE_OUT)),
        left_aligned("Headline", headline, 122, slide(off_left, (14, 42), ease=EASE_OUT)),
        left_aligned("Tagline", line, 382, fade((36, 52)) | slide((0, 26 * unit), (36, 56), ease=EASE_OUT)),
        left_aligned("Button", button, 454, {"scale_x": pulse, "scale_y": pulse}),
    ]


def _product(centre: np.ndarray, unit: float, size: Size) -> list[Sprite]:
    can = artwork.with_shadow(_can(unit), 12 * unit, 0.45, DEEP)
    sticker = artwork.badge("burst", _pixels(unit, 150, 150), CREAM, "NEW", "#e2481b")
    rising = slide((0, size[1] - centre[1] + can.shape[0] * 0.55), (6, 38), ease=EASE_OUT)
    popping = zoom((60, 76), ease=OVERSHOOT)
    x, y = np.round(centre)
    return [
        place("Can", can, (x, y), rising | rotate(16, (6, 44), EASE_OUT), degrees=-8),
        place("Sticker", sticker, (x + round(160 * unit), y + round(196 * unit)), popping, degrees=-12),
    ]


def _sun(side: int, colour: str) -> np.ndarray:
    def trace(pen: ImageDraw, width: int, height: int) -> None:
        middle = np.array([width, height]) / 2
        pen.circle(tuple(middle), 0.24 * width, 255)
        for angle in np.arange(10) * np.pi / 5:
            ends = middle + np.outer([0.34, 0.455], [np.sin(angle), np.cos(angle)]) * width
            pen.line(ends.ravel().tolist(), 255, round(0.07 * width))
            for end in ends:
                pen.circle(tuple(end), 0.034 * width, 255)

    return artwork.painted(artwork.outline((side, side), trace), colour)


def logo(name: str, unit: float) -> np.ndarray:
    """A sun and a name, `unit` times 60 pixels high."""
    lettering = artwork.text(name, 48 * unit, CREAM, weight=0.8)
    indent, side = _pixels(unit, 74, 60)
    canvas = artwork.over(
        artwork.flat((indent + lettering.shape[1], side), (0, 0, 0, 0)), _sun(side, YELLOW), (side / 2, side / 2)
    )
    return artwork.over(canvas, lettering, (indent + lettering.shape[1] / 2, side / 2))


def _can(unit: float) -> np.ndarray:
    size = width, height = _pixels(unit, 264, 520)
    label = artwork.gradient(size, YELLOW, ORANGE, "#e2481b")
    for picture, down in (
        (_sun(_pixels(unit, 170, 170)[0], CREAM), 0.36),
        (artwork.text("solfizz", 68 * unit, CREAM, weight=0.6), 0.62),
        (artwork.text("O R A N G E", 23 * unit, DEEP, weight=0.8), 0.735),
    ):
        label = artwork.over(label, picture, (width / 2, height * down))

    # Wrap the flat label round a cylinder that is lit from the left, with bare metal at both ends.
    across, along = np.meshgrid((np.arange(width) + 0.5) / width * 2 - 1, (np.arange(height) + 0.5) / height)
    columns = ((np.arcsin(across * 0.9) / np.arcsin(0.9) + 1) * width / 2 - 0.5).astype(np.float32)
    rows = ((along - 0.02 * np.sqrt(1 - across**2)) * height).astype(np.float32)
    colour = cv2.remap(label[..., :3], columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(float)
    metal = np.clip((np.abs(rows / height - 0.5) - 0.445) * height + 0.5, 0, 1)[..., None]
    groove = np.interp(along[..., None], [0.016, 0.024, 0.05, 0.97, 0.985], [1.05, 0.62, 1, 1, 0.7])
    colour += (np.array([214, 222, 226]) * groove - colour) * metal
    colour *= np.interp(across[..., None], [-1, -0.7, -0.3, 0.3, 0.82, 1], [0.72, 0.95, 1, 0.96, 0.7, 0.8])
    gloss = 0.42 * np.exp(-(((across + 0.58) / 0.09) ** 2)) + 0.14 * np.exp(-(((across - 0.9) / 0.05) ** 2))
    label[..., :3] = (colour + (255 - colour) * gloss[..., None]).clip(0, 255).round()

    def trace(pen: ImageDraw, width: int, height: int) -> None:
        along = np.linspace(0, 1, 400)
        radius = np.interp(
            along,
            [0, 0.005, 0.018, 0.026, 0.06, 0.085, 0.11, 0.93, 0.96, 0.99, 1],
            [0.8, 0.83, 0.83, 0.8, 0.92, 0.985, 1, 1, 0.97, 0.84, 0.74],
        )
        side = np.stack([np.r_[1 + radius, 1 - radius[::-1]] / 2, np.r_[along, along[::-1]]], -1)
        pen.polygon((side * (width - 1, height - 1)).ravel().tolist(), 255)

    return artwork.painted(artwork.outline(size, trace), label)


def _backdrop(size: Size, centre: np.ndarray, unit: float) -> np.ndarray:
    """A glow with rings behind the product, and bubbles."""
    ys, xs = np.indices(size[::-1], np.float32)
    distance = np.hypot(xs - centre[0], ys - centre[1]) / unit
    glow = 0.8 * np.exp(-((distance / 520) ** 2))
    for radius in (250, 350, 460):
        glow += 0.09 * np.clip((radius - distance) * unit + 0.5, 0, 1)
    picture = artwork.over(artwork.flat(size, DEEP), artwork.painted(glow.clip(0, 1) * 255, TEAL))
    for x, y, side in (
        (-215, -190, 44),
        (-250, -110, 20),
        (205, -235, 30),
        (250, -150, 54),
        (270, -50, 18),
        (-235, 205, 30),
    ):
        bubble = artwork.shape("ring", _pixels(unit, side, side), "#bfe8df50")
        picture = artwork.over(picture, bubble, (centre[0] + x * unit, centre[1] + y * unit))
    return picture
