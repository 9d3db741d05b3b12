import numpy as np
import pytest

from spritecore.formats.eases import UNBOUNDED, stops_of
from spritecore.model.curves import Curve, Key


def random_curve(random):
    frames = np.sort(random.choice(np.arange(-10, 40), random.integers(1, 7), replace=False))
    keys = []
    for frame in frames.tolist():
        value = random.choice([0, 1, random.uniform(-0.5, 1.5)])
        left, right = ((frame + side * random.uniform(0, 12), value + random.normal()) for side in (-1, 1))
        keys.append(Key(frame, value, left, right, random.choice(["bezier", "bezier", "linear", "constant"])))
    return Curve(0, tuple(keys))


def play(stops, time):
    """As CSS and Lottie players do it."""
    index = max(0, np.searchsorted([stop.frame for stop in stops], time, "right") - 1)
    stop = stops[index]
    if stop.ease is None or time <= stop.frame:
        return stop.value
    following, u = stops[index + 1], np.linspace(0, 1, 4001)
    x, y = (3 * u * (1 - u) * ((1 - u) * a + u * b) + u**3 for a, b in (stop.ease[::2], stop.ease[1::2]))
    share = np.interp((time - stop.frame) / (following.frame - stop.frame), x, y)
    return stop.value + share * (following.value - stop.value)


@pytest.mark.parametrize("limits", [UNBOUNDED, (0, 1)])
def test_stops_play_as_the_curve_evaluates(limits):
    random, times = np.random.default_rng(0), np.arange(0, 30, 0.73)
    for _ in range(60):
        curve = random_curve(random)
        stops = stops_of(curve, 30, limits)
        assert [play(stops, time) for time in times] == pytest.approx(np.clip(curve.evaluate(times), *limits), abs=2e-3)
        assert all(-1e-6 <= stop.frame <= 30 for stop in stops)
