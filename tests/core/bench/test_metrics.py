from dataclasses import replace

import pytest

from spritecore.bench import artwork
from spritecore.bench.metrics import score
from spritecore.bench.scenes import compose, place
from spritecore.bench.synthetic import generate


def squares(*colours):
    """Each covers a sixteenth of a black frame."""
    sprites = [place("A", artwork.flat((4, 4), colour), (2 + 4 * k, 2)) for k, colour in enumerate(colours)]
    return compose(artwork.flat((16, 16), "black"), sprites, 2)


@pytest.mark.parametrize("seed", range(4))
def test_sprite_errors_do_not_depend_on_order(seed):
    truth, _ = generate(seed, (40, 30), 5, sprites=4)
    errors = score(replace(truth, sprites=[truth.sprites[0], *truth.sprites[:0:-1]]), truth)
    assert (errors["rgb"], errors["alpha"]) == pytest.approx((0, 0), abs=1e-6)


def test_a_wrong_colour_counts_the_same_whatever_the_sprite_s_size():
    errors = score(squares("yellow"), squares("white"))
    assert errors == pytest.approx({"frame": 1 / 3 / 16, "rgb": 1 / 3 / 2, "alpha": 0}, abs=1e-5)


def test_a_missing_sprite_counts_as_empty_and_an_extra_one_only_in_the_frame():
    one, two = squares("white"), squares("white", "white")
    assert score(one, two) == pytest.approx({"frame": 1 / 16, "rgb": 1 / 3, "alpha": 1 / 16 / 3}, abs=1e-5)
    assert score(two, one) == pytest.approx({"frame": 1 / 16, "rgb": 0, "alpha": 0}, abs=1e-5)


def test_a_perceptual_distance_gets_frames_from_minus_one_to_one():
    errors = score(squares("white"), squares("black"), lambda first, second: (first - second).max())
    assert errors["lpips"] == pytest.approx(2)
