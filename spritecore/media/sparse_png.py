"""A full-frame PNG that is empty but for one patch. An encoder would spend most of its time on the empty rows."""

import zlib
from functools import cache

import numpy as np

from spritecore.media.images import PNG_SIGNATURE

RGBA_8_BIT = bytes([8, 6, 0, 0, 0])
ZLIB_HEADER, LAST_BLOCK = b"\x78\x01", b"\x03\x00"
LESS_LEFT_PIXEL = 1
"""PNG's filter "Sub"."""


def encode_patch(patch: np.ndarray, corner: tuple[int, int], frame_size: tuple[int, int]) -> bytes:
    """From (h, w, 4) uint8 whose top-left `corner` is given in the frame."""
    (x, y), (width, height), rows = corner, frame_size, len(patch)
    stride = 1 + 4 * width
    steps = np.diff(patch, axis=1, prepend=np.uint8(0), append=np.uint8(0))[:, : width - x].reshape(rows, -1)
    band = np.zeros((rows, stride), np.uint8)
    band[:, 0], band[:, 1 + 4 * x : 1 + 4 * x + steps.shape[1]] = LESS_LEFT_PIXEL, steps
    above, below = y * stride, (height - y - rows) * stride
    checksum = _after_zeros(zlib.adler32(band.data, _after_zeros(1, above)), below)
    pixels = [ZLIB_HEADER, *_zeros(above), _deflate(band.tobytes()), *_zeros(below), LAST_BLOCK, checksum.to_bytes(4)]
    chunks = [b"IHDR" + width.to_bytes(4) + height.to_bytes(4) + RGBA_8_BIT, b"".join([b"IDAT", *pixels]), b"IEND"]
    return PNG_SIGNATURE + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


def _deflate(data: bytes) -> bytes:
    """Blocks that refer to nothing before them and end on a byte, so that they can be strung together."""
    compressor = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    return compressor.compress(data) + compressor.flush(zlib.Z_FULL_FLUSH)


def _zeros(count: int) -> list[bytes]:
    return [_deflated_zeros(1 << bit) for bit in range(count.bit_length()) if count >> bit & 1]


@cache
def _deflated_zeros(count: int) -> bytes:
    return _deflate(bytes(count))


def _after_zeros(checksum: int, count: int) -> int:
    """An Adler-32 checksum, continued over this many zero bytes."""
    high, low = divmod(checksum, 1 << 16)
    return (high + count * low) % 65521 << 16 | low
