import numpy as np
import pytest

from spritecore.model.curves import Curve, Key, spliced


@pytest.mark.parametrize("interpolation", ["linear", "constant"])
@pytest.mark.parametrize("seed", range(40))
def test_a_splice_meets_its_samples_and_leaves_the_rest_of_the_curve_alone(seed, interpolation):
    random = np.random.default_rng(seed)
    keys = [
        Key(
            t,
            v,
            (t - random.uniform(0, 8), a),
            (t + random.uniform(0, 8), b),
            random.choice(["bezier", "linear", "constant"]),
        )
        for t, (v, a, b) in zip(
            np.cumsum(random.integers(1, 9, random.integers(5))), random.normal(size=(5, 3)), strict=False
        )
    ]
    curve, frames = Curve(0.5, tuple(keys)), np.arange(random.integers(3, 8)) + random.integers(-3, 16)
    values = curve.evaluate(frames)
    values[1:-1] = random.integers(0, 2, len(frames) - 2)
    result = spliced(curve, frames, values, interpolation)
    assert result.evaluate(frames) == pytest.approx(values, abs=1e-6)
    times = np.arange(-8, 40)
    outside = times[(times <= frames[0]) | (times >= frames[-1])]
    assert result.evaluate(outside) == pytest.approx(curve.evaluate(outside), abs=1e-5)
    assert (np.diff([key.frame for key in result.keys]) > 0).all()
