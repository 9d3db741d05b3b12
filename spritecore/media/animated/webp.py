"""An animated WebP. Pillow plays it through libwebp, as browsers do; FFmpeg 8.0 cannot."""

from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from spritecore.media.animated.cels import Animation


def parse(data: bytes) -> Animation:
    def pictures(places: Sequence[int]) -> Iterator[np.ndarray]:
        with Image.open(BytesIO(data)) as image:
            for place in places:
                image.seek(place)
                yield np.array(image.convert("RGBA"))

    with Image.open(BytesIO(data)) as image:
        return Animation(*image.size, list(_delays(data)), 1e-3, pictures, image.info.get("icc_profile"))


def _delays(data: bytes) -> Iterator[float]:
    """From the frames' headers. Pillow tells a delay only once it has decoded the frame."""
    place, end = 12, 8 + int.from_bytes(data[4:8], "little")
    while place < end:
        if data[place : place + 4] == b"ANMF":
            yield int.from_bytes(data[place + 20 : place + 23], "little") / 1000
        length = int.from_bytes(data[place + 4 : place + 8], "little")
        place += 8 + length + length % 2
