"""The keys that a designer would have set."""

import numpy as np
import pytest

from spritecore.bench import animations, artwork
from spritecore.bench.animations import EASE_OUT, LINEAR, OVERSHOOT, SMOOTH, keyed
from spritecore.keyframes import default_tolerance
from spritecore.model.curves import Curve, Key

EASES = [LINEAR, SMOOTH, EASE_OUT, OVERSHOOT]
TOLERANCE = default_tolerance((640, 360))


def step(frame, before, after):
    return Curve(0, tuple(Key(t, v, (t, v), (t, v), "constant") for t, v in ((0, before), (frame, after))))


@pytest.mark.parametrize("seed", range(12))
def test_an_eased_slide_is_two_or_three_keys_and_is_smooth_between_frames(trial, seed):
    random = np.random.default_rng(seed)
    start, offset = random.uniform(3, 15), random.uniform(40, 120, 2) * random.choice([-1, 1], 2) * (1, seed % 3 > 0)
    slide = animations.slide(
        tuple(offset), (round(start), round(start) + random.integers(12, 30)), ease=EASES[seed % 4]
    )
    fitted = trial(slide, noise=0.02, seed=seed).fit()
    assert set(fitted.keys) == set(slide)
    assert max(fitted.keys.values()) <= 3
    assert fitted.error(np.arange(0, 59, 0.125)) < 1.5 * TOLERANCE


@pytest.mark.parametrize("seed", range(4))
def test_a_rest_is_far_more_exact_than_any_of_its_frames(trial, seed):
    fitted = trial(animations.slide((80, 0), (0, 12)), noise=0.05, seed=seed).fit()
    assert fitted.error(range(20, 60)) < 0.03
    assert np.ptp(fitted.motion.matrices(np.arange(20, 60, 0.5)), axis=0).max() < 1e-9
    assert [fitted.motion.curves[name] for name in ("scale_x", "rotation", "opacity")] == [Curve(1), Curve(0), Curve(1)]


def test_a_sprite_that_never_moves_has_no_keys(trial):
    assert trial({}, noise=0.08).fit().keys == {}


@pytest.mark.parametrize("seed", range(6))
def test_a_zoom_or_a_spin_is_keyed_about_its_own_anchor(trial, seed):
    anchor = tuple(np.random.default_rng(seed).uniform(-0.1, 1.1, 2) * (120, 60))
    animation = animations.zoom((5, 25)) if seed % 2 else animations.rotate(200, (5, 40))
    fitted = trial(animation, anchor=anchor, noise=0.02, seed=seed).fit()
    assert fitted.keys == dict.fromkeys(animation, 2)
    assert fitted.motion.anchor == pytest.approx(anchor, abs=0.3)


def test_rotation_is_unwrapped(trial):
    fitted = trial(animations.rotate(-1000, (0, 59), LINEAR)).fit()
    assert fitted.keys == {"rotation": 2}
    assert np.degrees(np.diff(fitted.motion.curves["rotation"].evaluate([0, 59]))) == pytest.approx(-1000, abs=0.5)


@pytest.mark.parametrize("channel", ["scale_x", "scale_y"])
def test_a_flip_is_a_negative_scale(trial, channel):
    fitted = trial(animations.spin((10, 50), channel)).fit()
    assert fitted.keys == {channel: 3}
    assert fitted.motion.curves[channel].evaluate([0, 30, 59]) == pytest.approx([1, -1, 1], abs=0.01)


@pytest.mark.parametrize(("channel", "before", "after"), [("opacity", 0, 1), ("opacity", 1, 0), ("x", 0, 90)])
def test_a_sudden_change_is_a_constant_key(trial, channel, before, after):
    fitted = trial({channel: step(20, before, after)}).fit()
    times = np.arange(15, 25, 0.25)
    assert fitted.keys == {channel: 2}
    assert fitted.motion.curves[channel].evaluate(times) == pytest.approx(fitted.truth.curves[channel].evaluate(times))


@pytest.mark.parametrize("seed", range(8))
def test_an_entrance_and_an_exit_continue_off_the_frame(trial, seed):
    offset = [(-420, 0), (460, 30), (0, -230), (-40, 260)][seed % 4]
    fitted = trial(animations.slide(offset, (5, 13 + seed), (40, 55), EASES[seed // 2 % 3]), noise=0.02).fit()
    assert "opacity" not in fitted.keys
    assert not fitted.outline.share_on_frame(fitted.motion.matrices(np.array([0, 4, 56, 59]))).any()
    assert fitted.error() < 2 * TOLERANCE


def test_a_sprite_keeps_its_course_behind_another(trial):
    passing = trial(animations.slide((-200, 0), (0, 59), ease=LINEAR))
    passing.seen[20:36] = [0.6, 0.3, *[0] * 12, 0.3, 0.6]
    assert passing.fit().keys == {"x": 2}
    assert passing.error(range(60)) < TOLERANCE


@pytest.mark.parametrize("seed", range(6))
def test_any_motion_stays_within_the_tolerance_and_a_larger_one_needs_fewer_keys(trial, seed):
    random = np.random.default_rng(seed)
    times = np.linspace(0, 39, 6)
    wander = {name: keyed(list(zip(times, random.uniform(-90, 90, 6), strict=True)), OVERSHOOT) for name in "xy"}
    wandering, counts = trial(wander, frames=40), []
    for tolerance in (0.05, 0.5, 8):
        assert wandering.fit(tolerance).error() <= tolerance * 1.001
        counts.append(sum(wandering.keys.values()))
    assert counts[0] >= counts[1] >= counts[2] < counts[0]


def test_a_tolerance_of_0_keeps_every_frame(trial):
    noisy = trial(animations.slide((50, 20), (0, 30)) | animations.rotate(30, (0, 59)), noise=0.5).fit(0)
    assert noisy.keys["x"] == noisy.keys["rotation"] == 60
    assert noisy.motion.matrices(noisy.frames) == pytest.approx(noisy.matrices)
    assert noisy.motion.opacity(noisy.frames) == pytest.approx(noisy.opacity)


def test_a_background_that_pans_and_zooms_and_dissolves_in(trial):
    drift = dict.fromkeys(("scale_x", "scale_y"), keyed([(0, 1), (59, 1.2)], LINEAR))
    camera = drift | animations.slide((60, 20), (0, 59), ease=LINEAR) | animations.fade((20, 30), ease=LINEAR)
    backdrop = trial(camera, artwork.gradient((900, 500), "navy", "gold"), noise=0.02)
    backdrop.seen = backdrop.truth.opacity(backdrop.frames)
    assert max(backdrop.fit().keys.values()) == 2
    assert backdrop.error() < 2 * TOLERANCE
    assert backdrop.motion.opacity(backdrop.frames) == pytest.approx(backdrop.seen, abs=0.02)


@pytest.mark.parametrize("seed", range(20))
def test_any_track_at_all_gives_finite_curves_with_keys_in_order(trial, seed):
    random = np.random.default_rng(seed)
    count = [1, 2, 3, 5, 12][seed % 5]
    wild = trial({}, random.integers(0, 256, (*random.integers(1, 9, 2), 4), np.uint8) * np.uint8(seed > 2), count)
    wild.matrices = random.normal(0, (1, 1, 300), (count, 2, 3)) * (random.random((count, 1, 3)) > 0.1)
    wild.opacity = random.random(count)
    wild.seen = wild.opacity * random.random(count) ** 3 * (random.random(count) > 0.3)
    motion = wild.fit(0 if seed % 4 == 0 else None).motion
    assert np.isfinite(motion.matrices(np.arange(0, count, 0.5))).all()
    assert all((np.diff([key.frame for key in curve.keys]) > 0).all() for curve in motion.curves.values())
