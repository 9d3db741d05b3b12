import numpy as np
import pytest

from spritecore.model.curves import Curve, Key


def segment(points, interpolation="bezier"):
    start, out, into, end = map(tuple, points)
    return Curve(0, (Key(*start, start, out, interpolation), Key(*end, into, end)))


@pytest.mark.parametrize("seed", range(10))
def test_a_curve_passes_through_its_beziers_own_points_and_maps_with_them(seed):
    random = np.random.default_rng(seed)
    points = np.c_[[2, *random.uniform(2, 12, 2), 12], random.normal(0, 100, 4)]
    u = np.linspace(0, 1, 50)[:, None]
    frames, values = (np.hstack([(1 - u) ** 3, 3 * u * (1 - u) ** 2, 3 * u * u * (1 - u), u**3]) @ points).T
    assert segment(points).evaluate(frames) == pytest.approx(values, abs=1e-5)
    assert segment(points).scaled(-2, 5).evaluate(frames) == pytest.approx(5 - 2 * values, abs=1e-5)


@pytest.mark.parametrize(("interpolation", "middle"), [("linear", 12.5), ("constant", 10)])
def test_a_curve_holds_its_end_keys(interpolation, middle):
    curve = segment([(0, 10), (1, 99), (3, -99), (4, 20)], interpolation)
    assert curve.evaluate([-5, 0, 1, 4, 9]).tolist() == [10, 10, middle, 20, 20]


def test_a_handle_that_reaches_past_the_next_key_is_shortened():
    frames = np.linspace(0, 10, 21)
    long, short = (segment([(0, 0), out, (9, 1), (10, 1)]) for out in ((30, 6), (10, 2)))
    assert long.evaluate(frames) == pytest.approx(short.evaluate(frames))


def test_with_no_keys_or_one_a_curve_is_level():
    assert Curve(3).evaluate([0, 7]).tolist() == [3, 3]
    assert Curve(3, (Key(4, 8, (3, 0), (5, 0)),)).evaluate([0, 7]).tolist() == [8, 8]
