"""The blocks of a GIF. Pillow decompresses each cel."""

import struct
from functools import partial
from io import BytesIO

import numpy as np
from PIL import Image

from spritecore.media.animated.cels import Animation, Cel, Disposal, of_cels
from spritecore.model.limits import MOST_PIXELS

DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}
NO_CONTROL = bytes(4)
OPAQUE_BLACK = (0, 0, 0, 255)
CONTROL_LABEL = 0xF9


def parse(data: bytes) -> Animation:
    """Raises EOFError if the data ends inside a block. Some writers omit the trailer, or put bytes after it."""
    file = BytesIO(data)
    width, height, flags = struct.unpack("<6xHHB2x", _take(file, 13))
    shared_colours, control, cels = _colours(file, flags), NO_CONTROL, list[Cel]()
    while (kind := file.read(1)) in (b"!", b","):
        if kind == b"!":
            label, body = _take(file, 1)[0], _sub_blocks(file)
            control = body[1:5].ljust(4, b"\0") if label == CONTROL_LABEL else control
            continue
        x, y, across, down, flags = struct.unpack("<HHHHB", _take(file, 9))
        colours = _colours(file, flags) or shared_colours
        bits, codes = _take(file, 1)[0], _sub_blocks(file)
        manner, delay, clear_index = struct.unpack("<BHB", control)
        if not cels:  # browsers enlarge the canvas to hold the first cel
            width, height = max(width, x + across), max(height, y + down)
        transparent = clear_index if manner & 1 else None
        decode = partial(_decode, (across, down), bits, bool(flags & 0x40), codes, colours, transparent)
        cels.append(Cel(x, y, delay / 100, DISPOSALS.get(manner >> 2 & 7, "keep"), True, decode))
        control = NO_CONTROL
    return of_cels(width, height, cels, 0.01)


def _take(file: BytesIO, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise EOFError("it ends inside a block")
    return data


def _colours(file: BytesIO, flags: int) -> bytes:
    return _take(file, 6 << (flags & 7)) if flags & 0x80 else b""


def _sub_blocks(file: BytesIO) -> bytes:
    """With the length that precedes each, and the zero that ends them."""
    parts = []
    while (length := _take(file, 1)) != b"\0":
        parts += [length, _take(file, length[0])]
    return b"".join([*parts, length])


def _decode(
    size: tuple[int, int], bits: int, interlaced: bool, codes: bytes, colours: bytes, transparent: int | None
) -> np.ndarray:
    if size[0] * size[1] > MOST_PIXELS:
        raise ValueError(f"a frame claims to be {size[0]}x{size[1]}")
    table = np.full((256, 4), OPAQUE_BLACK, np.uint8)
    table[: len(colours) // 3] = np.insert(np.frombuffer(colours, np.uint8).reshape(-1, 3), 3, 255, axis=1)
    if transparent is not None:
        table[transparent] = 0
    indices = np.asarray(Image.frombytes("L", size, codes, "gif", bits, interlaced, -1))
    return table.view(np.uint32)[:, 0].take(indices)[..., None].view(np.uint8)
