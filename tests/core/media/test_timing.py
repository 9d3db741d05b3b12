import numpy as np
import pytest

from spritecore.media.timing import resample


@pytest.mark.parametrize("rate", [10, 12.5, 24000 / 1001, 25, 30000 / 1001, 30, 60, 120])
@pytest.mark.parametrize("count", [1, 2, 50, 5000])
def test_a_steady_rate_on_a_millisecond_clock_keeps_every_picture_once(rate, count):
    times = np.round(np.arange(count + 1) / rate, 3)
    fps, shown = resample(times[:-1], times[-1], 1e-3, [1000, rate])
    assert fps == pytest.approx(rate, rel=0.05 if count < 3 else 1e-6)
    assert shown.tolist() == list(range(count))


def test_a_cameras_jitter_and_a_stretched_last_picture_are_not_holds():
    starts = (np.arange(90) + np.r_[0, np.random.default_rng(0).uniform(-0.1, 0.1, 89)]) / 30
    assert resample(starts, 90.6 / 30, 1e-5, [30])[1].tolist() == list(range(90))


@pytest.mark.parametrize("seed", range(20))
def test_a_variable_rate_keeps_the_duration_and_shows_what_a_player_shows(seed):
    times = np.r_[0, np.random.default_rng(seed).choice([0.021, 0.033, 0.07, 0.4], 60).cumsum()]
    fps, shown = resample(times[:-1], times[-1], 1e-6, [57600, 60 / times[-1]])
    assert abs(len(shown) / fps - times[-1]) <= 0.501 / fps
    assert len(set(shown)) >= 57
    now = np.arange(len(shown)) / fps
    assert np.all((times[shown] <= now + 1e-3) & (now < times[shown + 1]))


def test_a_gif_whose_delays_wobble_is_read_frame_for_frame_but_a_hold_is_kept():
    delays = np.tile([0.07, 0.06, 0.09, 0.06, 0.07], 8)
    times = np.r_[0, delays.cumsum()]
    assert resample(times[:-1], times[-1], 0.01)[1].tolist() == list(range(40))
    times[21:] += 0.3
    assert np.bincount(resample(times[:-1], times[-1], 0.01)[1])[20] >= 5
