"""Pictures travel as PNG files, which Blender packs as they are."""

import struct
import zlib
from pathlib import Path

SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Png(bytes):
    """A file's bytes, as a picture of the model."""

    @property
    def shape(self) -> tuple[int, int]:
        width, height = struct.unpack_from(">II", self, 16)
        return height, width


def read(path: Path) -> Png:
    data = Png(path.read_bytes())
    if not is_intact(data):
        raise ValueError(f"{path.name} is not a whole PNG file")
    return data


def is_intact(data: bytes) -> bool:
    """Blender decodes a texture only when it is drawn, and shows a damaged one as pink without a word."""
    position = len(SIGNATURE)
    while data.startswith(SIGNATURE) and position + 12 <= len(data):
        end = position + 8 + int.from_bytes(data[position : position + 4], "big")
        if zlib.crc32(data[position + 4 : end]).to_bytes(4, "big") != data[end : end + 4]:
            return False
        if data[position + 4 : position + 8] == b"IEND":
            return True
        position = end + 4
    return False
