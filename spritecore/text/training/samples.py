"""Pictures to learn from: random words in random styles, over photographs and over clutter that resembles words."""

import string
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIDE = 192
SMALLEST_TYPE, LARGEST_TYPE = 9, 84
"""Font sizes in pixels. Larger lettering is found on a reduced picture."""
LETTERS = "eeeeetttaaaooiiinnnsssrrhhlldcumwfgypbvkjxqz"
MARKS = ".,!?'#$%&*:-@/+"

Random = np.random.Generator


def sample(random: Random, photos: Sequence[np.ndarray], fonts: Sequence[Path]) -> np.ndarray:
    """(SIDE, SIDE, 6) uint8: a picture, and then the three planes that the network should return for it."""
    picture = _backdrop(random, photos, fonts)
    truth = np.zeros_like(picture)
    top = int(random.integers(-8, 40))
    while top < SIDE - 10:
        size = SMALLEST_TYPE * (LARGEST_TYPE / SMALLEST_TYPE) ** random.random() ** 1.3
        ink, line = _line(random, fonts, size, top)
        if random.random() < 0.2:
            _add_panel(random, picture, ink, size)
        trim = _add_lettering(random, picture, ink, size)
        truth = np.maximum(truth, np.dstack([ink, trim, line]))
        top += int(size * random.uniform(1.05, 1.5) + random.choice([0, 25, 70]) * random.random())
    if random.random() < 0.2:
        softness = random.uniform(0.3, 0.75)
        picture, truth = (cv2.GaussianBlur(each, (0, 0), softness) for each in (picture, truth))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(62, 99))]
    compressed = cv2.imdecode(cv2.imencode(".jpg", _bytes(picture)[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
    return np.dstack([np.asarray(compressed), _bytes(truth)])


def _bytes(image: np.ndarray) -> np.ndarray:
    return (image.clip(0, 1) * 255 + 0.5).astype(np.uint8)


def _colour(random: Random, white: float = 0.15, black: float = 0.15) -> np.ndarray:
    choice = random.random()
    if choice < white + black:
        level = abs(random.normal(0, 0.03))
        return np.full(3, 1 - level if choice < white else level, np.float32)
    return random.beta(0.7, 0.7, 3).astype(np.float32)


def _paint(picture: np.ndarray, alpha: np.ndarray, colour: np.ndarray) -> None:
    picture += alpha[..., None] * (colour - picture)


def _crop(random: Random, photos: Sequence[np.ndarray]) -> np.ndarray:
    """The busier of two crops, since plain ones teach little."""
    crops = []
    for _ in range(2):
        photo = photos[int(random.integers(len(photos)))]
        side = int(min(photo.shape[:2]) * random.uniform(0.25, 1))
        y, x = (random.integers(length - side + 1) for length in photo.shape[:2])
        crops.append(cv2.resize(photo[y : y + side, x : x + side], (SIDE, SIDE), interpolation=cv2.INTER_LINEAR))
    crop = np.rot90(max(crops, key=lambda each: cv2.Laplacian(each, cv2.CV_16S).std()), int(random.integers(4)))
    crop = crop[..., random.permutation(3)] if random.random() < 0.4 else crop
    mean = crop.mean()
    return np.ascontiguousarray(((crop - mean) * random.uniform(0.6, 2) + mean + random.normal(10, 45)) / 255, "f4")


def _backdrop(random: Random, photos: Sequence[np.ndarray], fonts: Sequence[Path]) -> np.ndarray:
    picture = _crop(random, photos).clip(0, 1)
    for _ in range(random.choice([0, 0, 1, 2, 3, 4])):
        shape = _clutter(random, fonts)
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * SIDE
        moved = corners + random.normal(0, random.choice([2, 12, 30]), (4, 2)).astype(np.float32)
        shape = cv2.warpPerspective(shape, cv2.getPerspectiveTransform(corners, moved), (SIDE, SIDE))
        alpha = cv2.GaussianBlur(shape.astype(np.float32) / 255, (0, 0), random.uniform(0.3, 1))
        texture = random.choice([0.1, 0.3, 1])
        paint = _crop(random, photos).clip(0, 1) * texture + _colour(random, 0.3, 0.3) * (1 - texture)
        _paint(picture, alpha * random.uniform(0.6, 1), paint.astype(np.float32))
    return cv2.GaussianBlur(picture, (0, 0), random.uniform(0.6, 3)) if random.random() < 0.15 else picture


def _clutter(random: Random, fonts: Sequence[Path]) -> np.ndarray:
    """(SIDE, SIDE) uint8: railings, a grid, rows of windows, blobs, cables, or a sign that is seen askew."""
    shape, kind = np.zeros((SIDE, SIDE), np.uint8), random.integers(7)
    (x0, y0), (x1, y1) = random.integers(-60, 120, 2).tolist(), random.integers(125, 260, 2).tolist()
    across, down = random.integers(5, 30, 2).tolist()
    width = int(random.integers(1, max(across // 3, 2)))
    if kind <= 1:
        for x in range(x0, x1, across):
            cv2.line(shape, (x, y0), (x, y1), 255, width)
        for y in range(y0, y1, down if kind else SIDE):
            cv2.line(shape, (x0, y), (x1, y), 255, width)
    elif kind == 2:
        for x in range(x0, x1, across):
            for y in range(y0, y0 + down * int(random.integers(1, 5)), down):
                cv2.rectangle(shape, (x, y), (x + across // 2, y + down * 2 // 3), int(random.integers(120, 256)), -1)
    elif kind <= 4:
        for _ in range(random.integers(2, 30)):
            centre, axes = random.integers(0, SIDE, 2).tolist(), (2 + random.exponential(across, 2)).astype(int)
            edge = -1 if kind == 3 else width
            cv2.ellipse(shape, centre, axes.tolist(), random.uniform(0, 180), 0, random.uniform(60, 500), 255, edge)
    elif kind == 5:
        cv2.fillPoly(shape, [random.integers(-50, SIDE + 50, (5, 2), np.int32)], 255)
    else:
        sign = _bytes(_line(random, fonts, random.uniform(10, 40), SIDE // 2)[0])
        turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.uniform(25, 155) * random.choice([-1, 1]), 1)
        return cv2.warpAffine(sign, turn, (SIDE, SIDE))
    return shape


@cache
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def _words(random: Random, font: Path, count: int) -> str:
    if "microhei" in font.name:
        return "".join(map(chr, random.integers(0x4E00, 0x9FA0, count)))
    if font.stem == "DejaVuSans" and random.random() < 0.5:
        return "".join(map(chr, random.integers(0x2600, 0x2668, 1)))  # Symbols, which stand in for logos.
    words: list[str] = []
    while sum(map(len, words)) < count:
        letters = string.digits + MARKS if random.random() < 0.12 else LETTERS
        word = "".join(random.choice(list(letters), random.integers(1, 9)))
        words.append(word + (random.choice(list(MARKS)) if random.random() < 0.12 else ""))
    return (str.upper, str.title, str.capitalize)[random.integers(3)](" ".join(words))


def _line(random: Random, fonts: Sequence[Path], size: float, top: int) -> tuple[np.ndarray, np.ndarray]:
    """(SIDE, SIDE) 0..1: the coverage of some words, and the band through their middle."""
    path = fonts[int(random.integers(len(fonts)))]
    words, font = _words(random, path, int(2 + random.uniform(0.4, 2) * SIDE / size)), _font(path, round(2 * size))
    words = " ".join(words) if random.random() < 0.04 else words
    drawn, left = Image.new("L", (2 * SIDE, 2 * SIDE)), int(random.integers(-60, 160))
    ImageDraw.Draw(drawn).text((left, 2 * (top + size * 0.8)), words, 255, font, "ls")
    ink = cv2.resize(np.asarray(drawn), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    x, _, width, _ = cv2.boundingRect(ink)
    band = np.zeros((SIDE, SIDE), np.float32)
    band[max(round(top + size * 0.28), 0) : max(round(top + size * 0.72), 0), x : x + width] = 1
    return ink.astype(np.float32) / 255, band


def _add_panel(random: Random, picture: np.ndarray, ink: np.ndarray, size: float) -> None:
    x, y, width, height = cv2.boundingRect(_bytes(ink))
    across, down = (1 + size * random.uniform(0.1, [0.7, 0.4])).astype(int)
    panel = np.zeros_like(ink)
    panel[max(y - down, 0) : y + height + down, max(x - across, 0) : x + width + across] = 1
    _paint(picture, panel * min(random.uniform(0.4, 1.6), 1), _colour(random, 0.2, 0.4))


def _add_lettering(random: Random, picture: np.ndarray, ink: np.ndarray, size: float) -> np.ndarray:
    """Paints it in place, and returns its coverage with that of its outline and shadow."""
    behind = (picture * ink[..., None]).sum((0, 1)) / max(ink.sum(), 1)
    colour, trim = _colour(random, 0.45, 0.15), ink
    outlined, shadowed = random.random(2) < (0.18, 0.25)
    while np.abs(colour - behind).max() < 0.1 and not (outlined or shadowed):
        colour = _colour(random, 0.3, 0.3)
    opposite = np.full(3, float(colour.mean() < 0.3), np.float32)
    if outlined:
        reach = 2 * round(0.6 + size * random.uniform(0.01, 0.07)) + 1
        trim = cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (reach, reach)))
    outline = trim
    if shadowed and colour.mean() > 0.3:
        shift = np.c_[np.eye(2), (0.7 + size * random.uniform(0, 0.08)) * random.uniform([-0.3, 0.3], 1)]
        softness = 0.3 + random.choice([0, 0.03, 0.1]) * size * random.random()
        shadow = cv2.GaussianBlur(cv2.warpAffine(trim, shift, (SIDE, SIDE)), (0, 0), softness) * random.uniform(0.4, 1)
        _paint(picture, shadow, np.zeros(3, np.float32))
        trim = trim + shadow * (1 - trim)
    if outlined:
        _paint(picture, outline, opposite if random.random() < 0.75 else _colour(random))
    if random.random() < 0.12:
        ramp = 0.5 + 0.5 * np.sin(np.arange(SIDE, dtype=np.float32) * random.uniform(0.5, 3) / size)
        ramp = ramp[:, None, None] if random.random() < 0.6 else ramp[None, :, None]
        colour = colour + 0.6 * ramp * (_colour(random) - colour)
    _paint(picture, ink * (random.uniform(0.55, 1) if random.random() < 0.12 else 1), colour)
    return trim
