import io
import zlib

import numpy as np
import pytest
from PIL import Image

from spritecore.media.sparse_png import encode_patch


@pytest.mark.parametrize("seed", range(12))
def test_a_patch_reads_back_in_its_place(seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(1, 400 if seed else 3, 2).tolist()
    (x0, x1), (y0, y1) = (np.sort(random.choice(side + 1, 2, replace=False)).tolist() for side in (width, height))
    x0, y0, x1, y1 = (x0, y0, x1, y1) if seed % 4 else (0, 0, width, height)
    expected = np.zeros((height, width, 4), np.uint8)
    expected[y0:y1, x0:x1] = random.integers(0, 256, (y1 - y0, x1 - x0, 4))
    data = encode_patch(expected[y0:y1, x0:x1], (x0, y0), (width, height))
    Image.open(io.BytesIO(data)).verify()
    assert np.array_equal(Image.open(io.BytesIO(data)), expected)
    assert len(zlib.decompress(data[data.index(b"IDAT") + 4 : -16])) == height * (1 + 4 * width)  # checks the checksum
