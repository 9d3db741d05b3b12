import numpy as np
import pytest

from spritecore.model.affine import compose, to_channels


@pytest.mark.parametrize("seed", range(10))
def test_channels_rebuild_any_matrices_with_no_jump_in_rotation(seed):
    random = np.random.default_rng(seed)
    matrices, anchor = random.normal(0, (1, 1, 100), (30, 2, 3)), tuple(random.normal(0, 50, 2))
    channels = to_channels(matrices, anchor, upright=seed)
    assert compose(channels, anchor) == pytest.approx(matrices)
    assert np.abs(np.diff(channels["rotation"])).max() <= np.pi
    assert abs(channels["rotation"][seed]) <= np.pi


@pytest.mark.parametrize("flipped", ["scale_x", "scale_y"])
def test_a_spinning_flip_comes_back_as_it_was_keyed(flipped):
    ramp = np.linspace(0, 1, 40)
    channels = {"x": 9 * ramp, "y": 3 + ramp, "rotation": 15 * ramp, "shear": ramp / 4}
    channels |= {"scale_x": 1 + ramp, "scale_y": 1 + ramp, flipped: np.cos(9 * ramp)}
    for name, values in to_channels(compose(channels, (5, 7)), (5, 7)).items():
        assert values == pytest.approx(channels[name])


def test_a_positive_rotation_is_clockwise_on_screen_about_the_anchor():
    pose = {"x": 100, "y": 50, "rotation": np.pi / 2, "scale_x": 2, "scale_y": 1, "shear": 0}
    matrix = compose({name: np.array([value]) for name, value in pose.items()}, (4, 6))[0]
    assert matrix @ (4, 6, 1) == pytest.approx((100, 50))
    assert matrix @ (5, 6, 1) == pytest.approx((100, 52))
