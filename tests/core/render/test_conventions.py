"""The rules of docs/conventions.md, on pictures small enough to work out by hand."""

import numpy as np
import pytest

from spritecore.render.painting import place
from spritecore.render.pixels import premultiply, to_straight

IDENTITY = np.eye(2, 3)


def drawn(texture, matrix, size, opacity=1.0, extend=False):
    canvas = np.zeros((size[1], size[0], 4), np.float32)
    place(canvas, premultiply(np.array(texture, np.uint8)), np.array(matrix, float), opacity, extend)
    return to_straight(canvas)


@pytest.mark.parametrize("seed", range(3))
def test_whole_pixel_moves_turns_and_flips_are_exact(seed):
    texture = np.random.default_rng(seed).integers(1, 256, (5, 7, 4))
    assert np.array_equal(drawn(texture, [[1, 0, 2], [0, 1, 3]], (9, 8))[3:, 2:], texture)
    assert np.array_equal(drawn(texture, [[0, -1, 5], [1, 0, 0]], (5, 7)), np.rot90(texture, -1))
    assert np.array_equal(drawn(texture, [[-1, 0, 7], [0, 1, 0]], (7, 5)), texture[:, ::-1])


def test_a_half_pixel_move_shares_alpha_and_takes_no_colour_from_transparent_texels():
    picture = drawn([[(200, 0, 0, 254), (0, 255, 0, 0)]], [[1, 0, 0.5], [0, 1, 0]], (2, 1))
    assert picture.tolist() == [[[200, 0, 0, 127]] * 2]


def test_a_shrunk_texture_is_averaged_and_a_flat_one_draws_nothing():
    stripes = np.tile([[(255,) * 4, (0, 0, 0, 255), (0, 0, 0, 255)]], (3, 2, 1))
    assert drawn(stripes, IDENTITY / 3, (2, 1)).tolist() == [[[85, 85, 85, 255]] * 2]
    assert not drawn(stripes, [[1, 0, 0], [0, 0, 1]], (6, 3)).any()


def test_a_backgrounds_edge_continues():
    assert (drawn([[(9, 8, 7, 255)]], IDENTITY, (4, 3), extend=True) == (9, 8, 7, 255)).all()


def test_sprites_are_composited_source_over_on_encoded_values():
    canvas = np.zeros((1, 1, 4), np.float32)
    for colour, opacity in (((0, 0, 200, 255), 1), ((100, 0, 0, 255), 0.25)):
        place(canvas, premultiply(np.array([[colour]], np.uint8)), IDENTITY, opacity)
    assert to_straight(canvas).tolist() == [[[25, 0, 150, 255]]]
