"""The parts of a PNG file, and its pixels as they are stored."""

import zlib
from collections.abc import Iterator

import cv2
import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
MOST_PROFILE_BYTES = 1 << 24


def chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The kind and the body of each. Raises EOFError if the last is missing."""
    place = len(SIGNATURE)
    while (kind := data[place + 4 : place + 8]) != b"IEND":
        end = place + 12 + int.from_bytes(data[place : place + 4])
        if end > len(data):
            raise EOFError("it ends inside a chunk")
        yield kind, data[place + 8 : end - 4]
        place = end


def profile_of(data: bytes) -> bytes | None:
    """Its ICC profile. A broken one is ignored, as it is by browsers."""
    kind, body = next((chunk for chunk in chunks(data) if chunk[0] in (b"iCCP", b"IDAT")), (b"", b""))
    try:
        packed = body[body.index(0) + 2 :] if kind == b"iCCP" else b""
        return zlib.decompressobj().decompress(packed, MOST_PROFILE_BYTES) or None
    except (ValueError, zlib.error):
        return None


def decode_png(data: bytes) -> np.ndarray:
    """(h, w, 4) uint8 RGBA, whatever its channels and depth. Raises ValueError if it is damaged."""
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if image is None:
        raise ValueError("its pixels cannot be decoded")
    if image.dtype == np.uint16:
        image = cv2.convertScaleAbs(image, alpha=1 / 257)
    if image.ndim == 2:
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGBA)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA if image.shape[2] == 4 else cv2.COLOR_BGR2RGBA)
