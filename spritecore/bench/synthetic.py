"""Seeded random ads with known sprites, animated as the paper's data set is."""

import colorsys

import numpy as np
from numpy.random import Generator

from spritecore.bench import animations, artwork
from spritecore.bench.animations import Animation
from spritecore.bench.artwork import Size
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import compose, place
from spritecore.model.boxes import Box
from spritecore.model.scene import Scene

ANIMATION_COUNTS = {
    "slide": 486,
    "scale": 315,
    "fade": 183,
    "zoom": 101,
    "shake": 38,
    "spin": 12,
    "flash": 9,
    "none": 105,
}
"""Table 3 of the paper, both splits. Its 404 sprites with no animation include the 299 backgrounds."""
PAPER_SIZES = ((128, 128), (128, 228), (228, 128))
ARTWORK_SHARES = {"text": 0.4, "shape": 0.2, "photo": 0.17, "badge": 0.15, "glass": 0.08}
BACKDROP_SHARES = {"flat": 0.3, "gradient": 0.3, "photo": 0.4}
LEAST_CONTRAST = 60
"""In 8-bit levels, averaged over the channels: nobody designs artwork in the colour of what is behind it."""
PHRASES = (
    "SALE", "New in", "50% OFF", "Open\nhouse", "Join us today", "Fresh\nflavours", "Summer\nfestival", "Learn more",
    "Free delivery", "Book now", "Weekend\nworkshop", "Limited edition", "Hello!", "Live at 8 pm",
)  # fmt: skip


def generate(
    seed: int,
    size: Size | None = None,
    frames: int = 50,
    fps: float = 10,
    sprites: int | None = None,
    rotation: float = 0.0,
    shadows: float = 0.15,
) -> tuple[Scene, list[Box]]:
    """A random ad and its simulated boxes. By default it has one of the paper's sizes, and 1 to 5 sprites as there.

    `rotation` and `shadows` are the shares of sprites that turn in the picture's plane, and that cast a soft shadow.
    """
    random = np.random.default_rng(seed)
    size = size or PAPER_SIZES[random.integers(len(PAPER_SIZES))]
    count = int(random.integers(1, 6)) if sprites is None else sprites
    backdrop = _backdrop(random, size)
    taken = np.zeros(size[::-1], bool)
    placed = []
    for number in range(1, count + 1):
        kind = _pick(random, ARTWORK_SHARES)
        extent = _extent(random, kind, size, count)
        centre = _free_place(random, extent, taken)
        picture = _artwork(random, kind, extent, backdrop[int(centre[1]), int(centre[0]), :3])
        if random.random() < shadows:
            picture = artwork.with_shadow(picture, min(size) * random.uniform(0.006, 0.016))
        animation = _animation(random, frames, centre, picture.shape, size)
        if random.random() < rotation:
            animation |= animations.rotate(random.choice([-1, 1]) * random.uniform(20, 360), (0, frames))
        placed.append(place(f"{kind.title()} {number}", picture, centre, animation))
    scene = compose(backdrop, placed, frames, fps)
    return scene, simulate_boxes(scene, seed=seed)


def _pick(random: Generator, weights: dict[str, float] | dict[str, int]) -> str:
    return str(random.choice(list(weights), p=np.array(list(weights.values())) / sum(weights.values())))


def _colour(random: Generator, unlike: np.ndarray | tuple[int, ...] | None = None) -> tuple[int, ...]:
    while True:
        lightness = random.choice([0.08, 0.25, 0.45, 0.6, 0.85, 0.98])
        colour = np.round(np.multiply(colorsys.hls_to_rgb(random.random(), lightness, random.uniform(0.2, 0.9)), 255))
        if unlike is None or np.abs(colour - unlike).mean() > LEAST_CONTRAST:
            return tuple(colour.astype(int).tolist())


def _backdrop(random: Generator, size: Size) -> np.ndarray:
    kind, colour = _pick(random, BACKDROP_SHARES), _colour(random)
    if kind == "photo":
        return artwork.photo(size, int(random.integers(2**31)))
    other = tuple(np.add(colour, _colour(random)) // 2) if kind == "gradient" else colour
    return artwork.gradient(size, colour, other, degrees=random.uniform(0, 360))


def _extent(random: Generator, kind: str, size: Size, count: int) -> Size:
    """The room that a piece of artwork gets. It shrinks in a crowd."""
    side = np.sqrt(size[0] * size[1] / max(count, 4)) * random.uniform(0.45, 0.95)
    stretch = np.sqrt(random.uniform(*{"text": (2, 5), "badge": (1, 3)}.get(kind, (0.7, 1.5))))
    width, height = np.clip([side * stretch, side / stretch], 4, np.multiply(size, 0.9))
    return int(width), int(height)


def _free_place(random: Generator, extent: Size, taken: np.ndarray) -> tuple[float, float]:
    """The least crowded of a few places, which it then takes: sprites overlap at times, as in real layouts."""
    width, height = extent
    corners = random.integers(0, np.subtract(taken.shape[::-1], extent) + 1, (6, 2))
    x, y = min(corners, key=lambda at: taken[at[1] : at[1] + height, at[0] : at[0] + width].sum())
    taken[y : y + height, x : x + width] = True
    return float(x + width / 2), float(y + height / 2)


def _artwork(random: Generator, kind: str, extent: Size, behind: np.ndarray) -> np.ndarray:
    colour, phrase = _colour(random, behind), str(random.choice(PHRASES))
    if kind == "text":
        weight = random.choice([0, 0.5, 1])
        height, width = artwork.text(phrase, 20, colour, weight).shape[:2]
        return artwork.text(phrase, max(2, 20 * min(extent[0] / width, extent[1] / height)), colour, weight)
    if kind == "shape":
        return artwork.shape(random.choice(artwork.SHAPES), extent, colour)
    outline = random.choice(["rectangle", "rounded", "pill", "ellipse"])
    if kind == "badge":
        return artwork.badge(outline, extent, colour, phrase, _colour(random, colour))
    if kind == "glass":
        return artwork.shape(outline, extent, (*colour, int(random.integers(100, 200))))
    return artwork.shape(outline, extent, artwork.photo(extent, int(random.integers(2**31))))


def _animation(
    random: Generator, frames: int, centre: tuple[float, float], shape: tuple[int, ...], size: Size
) -> Animation:
    kind, last = _pick(random, ANIMATION_COUNTS), max(frames - 1, 1)
    delay, length = random.uniform(0, 0.25) * last, random.uniform(0.12, 0.3) * last
    axis = int(random.integers(2))
    direction = np.eye(2)[axis]
    way = _pick(random, {"in": 0.6, "out": 0.15, "both": 0.25})
    end = last - random.uniform(0, 0.1) * last
    enter, leave = None if way == "out" else (delay, delay + length), None if way == "in" else (end - length, end)
    ease = (animations.LINEAR, animations.SMOOTH, animations.EASE_OUT)[random.integers(3)]
    match kind:
        case "slide":
            reach = shape[1 - axis] / 2 + 1
            distance = random.choice([-centre[axis] - reach, size[axis] - centre[axis] + reach])
            return animations.slide(tuple(direction * distance), enter, leave, ease)
        case "scale" | "fade" | "zoom":
            return getattr(animations, kind)(enter, leave, ease)
        case "shake":
            return animations.shake(tuple(direction * min(size) * random.uniform(0.02, 0.06)), (delay, last))
        case "spin":
            return animations.spin((delay, last), ("scale_x", "scale_y")[axis])
        case "flash":
            return animations.flash((delay, last))
    return {}
