"""The values of options, parsed from the way that people type them."""

import math
import re
from argparse import ArgumentTypeError
from typing import get_args

from spritecore.model.boxes import Box
from spritecore.model.settings import Quality

NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
CORNERS = ",".join([NUMBER] * 4)


def corners(text: str) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = map(float, _match(CORNERS, text, "X0,Y0,X1,Y1, such as 0,0,120,40"))
    return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def box(text: str) -> Box:
    wanted = "FRAME:X0,Y0,X1,Y1 or FRAME:X0,Y0,X1,Y1:NAME, such as 30:100,80,400,260"
    frame, x0, y0, x1, y1, name = _match(rf"\s*(\d+)\s*:{CORNERS}(?::(.*))?", text, wanted)
    return Box(int(frame), (float(x0), float(y0), float(x1), float(y1)), name.strip() or None)


def frame_range(text: str) -> tuple[int, int | None]:
    first, last = _match(r"\s*(\d*)\s*[:-]\s*(\d*)\s*", text, "FIRST:LAST, such as 0:149")
    return int(first or 0), int(last) if last else None


def size(text: str) -> tuple[int, int]:
    width, height = _match(r"(\d+)[xX](\d+)", text, "WIDTHxHEIGHT, such as 1280x720")
    return int(width), int(height)


def rate(text: str) -> float:
    above, below = _match(rf"{NUMBER}(?:/([1-9]\d*))?", text, "a rate such as 25, 29.97 or 30000/1001")
    return float(above) / int(below or 1)


def amount(text: str) -> float:
    value = float(_match(r"(\d*\.?\d+(?:[eE][-+]?\d+)?|\d+\.)", text, "a number from 0 up")[0])
    if not math.isfinite(value):
        raise ArgumentTypeError(f"{text!r} is too large")
    return value


def seed(text: str) -> int:
    return int(_match(r"(\d{1,9})", text, "a whole number from 0 up, of nine digits at most")[0])


def count(text: str) -> int:
    return int(_match(r"([1-9]\d{0,8})", text, "a whole number from 1 up")[0])


def segmenter(text: str) -> str | None:
    return None if text.lower() == "none" else text


def qualities(text: str) -> tuple[str, ...]:
    if not names(text) or not set(names(text)) <= set(get_args(Quality)):
        raise ArgumentTypeError(f"{text!r} is not a choice among {','.join(get_args(Quality))}")
    return tuple(dict.fromkeys(names(text)))


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _match(pattern: str, text: str, wanted: str) -> tuple[str, ...]:
    if not (match := re.fullmatch(pattern, text)):
        raise ArgumentTypeError(f"{text!r} is not {wanted}")
    return match.groups("")
