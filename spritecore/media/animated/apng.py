"""The chunks of an animated PNG. Each cel is made into a still PNG, and decoded as one."""

import struct
import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np

from spritecore.media.animated.cels import Animation, Cel, Disposal, of_cels
from spritecore.media.png import SIGNATURE, chunks, decode_png, profile_of

DISPOSALS: dict[int, Disposal] = {1: "clear", 2: "restore"}


def parse(data: bytes) -> Animation:
    shared: dict[bytes, bytes] = {}
    frames: list[tuple[bytes, list[bytes]]] = []
    for kind, body in chunks(data):
        if kind in (b"IHDR", b"PLTE", b"tRNS"):
            shared[kind] = body
        elif kind == b"fcTL":
            frames.append((body, []))
        elif kind in (b"IDAT", b"fdAT") and frames:  # pixels before any frame are only a stand-in still
            frames[-1][1].append(body if kind == b"IDAT" else body[4:])
    width, height = struct.unpack(">II", shared.get(b"IHDR", b"")[:8])
    return of_cels(width, height, list(_cels(shared, frames, width, height)), 1e-5, profile_of(data))


def _cels(
    shared: dict[bytes, bytes], frames: list[tuple[bytes, list[bytes]]], width: int, height: int
) -> Iterator[Cel]:
    for control, pixels in frames:
        across, down, x, y, delay, per_second, disposal, blends = struct.unpack(">4xIIIIHHBB", control)
        if x + across > width or y + down > height:
            raise ValueError("a frame lies outside the picture")
        still = shared | {b"IHDR": control[4:12] + shared[b"IHDR"][8:], b"IDAT": b"".join(pixels), b"IEND": b""}
        seconds = delay / (per_second or 100)
        yield Cel(x, y, seconds, DISPOSALS.get(disposal, "keep"), bool(blends), partial(_decode, still))


def _decode(still: dict[bytes, bytes]) -> np.ndarray:
    packed = (len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in still.items())
    return decode_png(b"".join([SIGNATURE, *packed]))
