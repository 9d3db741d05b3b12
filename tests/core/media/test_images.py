import io

import numpy as np
import pytest
from PIL import Image

from spritecore.media.images import encode_png, read_png, write_png
from spritecore.model.errors import SpriteError

NOISE = np.random.default_rng(0).integers(0, 256, (9, 7, 4), np.uint8)


def test_straight_alpha_round_trips_even_under_zero(tmp_path):
    image = NOISE * np.array([1, 1, 1, 0], np.uint8)
    write_png(tmp_path / "é 広.png", image)
    assert np.array_equal(read_png(tmp_path / "é 広.png"), image)


@pytest.mark.parametrize("image", [NOISE, NOISE[..., :3], NOISE[..., 0], NOISE[::-1, ::2]])
def test_pillow_reads_what_is_written(image):
    assert np.array_equal(Image.open(io.BytesIO(encode_png(image))), image)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB"])
def test_any_kind_of_png_from_a_paint_program_reads_as_rgba(tmp_path, mode):
    Image.fromarray(NOISE).convert(mode).save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as expected:
        assert np.array_equal(read_png(tmp_path / "a.png"), expected.convert("RGBA"))


def test_16_bits_are_scaled(tmp_path):
    Image.fromarray(NOISE[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(read_png(tmp_path / "a.png")[..., 1], NOISE[..., 0])


def test_an_outsize_png_is_refused_from_its_header(tmp_path):
    write_png(tmp_path / "a.png", np.zeros((1, 20_000), np.uint8))
    with pytest.raises(SpriteError, match="20000x1"):
        read_png(tmp_path / "a.png")
