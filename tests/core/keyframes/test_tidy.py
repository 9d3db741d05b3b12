"""What a tracker cannot know must not become keys, and what it can must stay."""

import cv2
import numpy as np
import pytest

from spritecore.bench import animations
from spritecore.bench.animations import LINEAR

PANEL = np.full((50, 90, 4), 200, np.uint8)
SLIDE = animations.slide((-150, 0), (0, 40))


def polygon(corners, inner=1.0):
    angles = np.arange(2 * corners) * np.pi / corners
    points = 320 + 300 * np.c_[np.sin(angles), -np.cos(angles)] * np.tile([1, inner], corners)[:, None]
    alpha = cv2.resize(
        cv2.fillPoly(np.zeros((640, 640), np.uint8), [points.round().astype(int)], 255),
        (80, 80),
        interpolation=cv2.INTER_AREA,
    )
    return np.dstack([np.full((80, 80, 3), 90, np.uint8), alpha])


def turned(angle, centre, mirror=1):
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * (mirror, 1)
    return np.vstack([np.c_[linear, centre - linear @ centre], (0, 0, 1)])


def test_a_round_sprite_does_not_spin_at_random(trial):
    disc = trial(SLIDE, polygon(90))
    disc.matrices @= [turned(angle, (40.06, 40.06)) for angle in np.random.default_rng(0).normal(0, 0.2, 60).cumsum()]
    assert disc.fit().keys == {"x": 2}


def test_a_round_sprite_with_a_pattern_keeps_its_spin(trial):
    pie = polygon(90)
    pie[:40, :40, 0] = 255
    assert trial(animations.rotate(300, (0, 50)), pie).fit().keys == {"rotation": 2}


@pytest.mark.parametrize(("corners", "inner", "degrees"), [(5, 0.4, 0), (5, 0.4, 150), (3, 0.5, 90), (12, 0.7, 200)])
def test_a_symmetric_sprite_does_not_hop_between_equal_poses(trial, corners, inner, degrees):
    star = trial(SLIDE | animations.rotate(degrees, (0, 59), LINEAR), polygon(corners, inner))
    random = np.random.default_rng(corners)
    for frame in random.choice(np.arange(5, 55), 12, replace=False):
        angle = random.integers(1, corners) * 2 * np.pi / corners
        star.matrices[frame] @= turned(angle, (40.06, 40.06), random.choice([1, -1]))
    assert set(star.fit().keys) == ({"x", "rotation"} if degrees else {"x"})
    assert sum(star.keys.values()) <= 6


def test_a_sudden_flip_that_shows_is_kept(trial):
    card = trial({})
    card.matrices[30:] @= turned(0, (60, 30), -1)
    assert card.fit().motion.matrices(card.frames) == pytest.approx(card.matrices, abs=0.01)


def test_a_symmetric_coin_still_spins(trial):
    assert trial(animations.spin((10, 31)), PANEL).fit().keys == {"scale_x": 3}


@pytest.mark.parametrize("plain", [True, False])
def test_a_plain_panel_slides_off_the_frame_but_a_patterned_one_is_squashed(trial, plain):
    texture = PANEL.copy()
    texture[..., :3] = 200 if plain else np.linspace(0, 255, 90)[:, None]
    leaving = trial(animations.slide((420, 0), leave=(10, 55), ease=LINEAR), texture)
    cut = (leaving.seen > 0) & (leaving.seen < 0.999)
    leaving.matrices[cut, 0, 0] = leaving.seen[cut]
    assert ("scale_x" in leaving.fit().keys) != plain


@pytest.mark.parametrize("seed", range(5))
def test_faint_frames_far_off_the_course_make_no_keys(trial, seed):
    random = np.random.default_rng(seed)
    entering = trial(animations.slide((-450, 0), (15, 45)))
    for frame in (3, 4, 9, random.integers(32, 44)):
        entering.seen[frame], entering.matrices[frame, :, 2] = 0.06, random.uniform(0, 300, 2)
    assert set(entering.fit().keys) == {"x"}
    assert entering.keys["x"] <= 3
    assert entering.error() < 1


def test_a_frame_lost_in_motion_is_filled_in_but_a_blink_at_rest_is_kept(trial):
    lost = trial(SLIDE)
    lost.seen[20] = 0
    assert lost.fit().keys == {"x": 2}
    lost.seen[50] = 0
    assert lost.fit().motion.opacity(np.array([20, 49, 50, 51])).tolist() == [1, 1, 0, 1]


def test_a_sprite_that_stays_small_elsewhere_is_believed(trial):
    logo = trial({})
    logo.matrices[:20] = [[0.1, 0, 10], [0, 0.1, 10]]
    assert logo.fit().motion.matrices(logo.frames) == pytest.approx(logo.matrices, abs=0.02)
    assert "opacity" not in logo.keys


@pytest.mark.parametrize("seed", range(6))
def test_unsure_slivers_do_not_make_an_entrance_pop_in(trial, seed):
    entering = trial(animations.slide((402, 0), (5, 55)))
    slivers = np.flatnonzero((entering.seen > 0) & (entering.seen < 0.15))
    entering.matrices[slivers, :, 2] += np.random.default_rng(seed).uniform(-1, 1, (len(slivers), 2))
    entering.opacity[slivers[0]] = 0.3
    entering.seen[slivers[0]] *= 0.3
    assert set(entering.fit().keys) == {"x"}
    assert not entering.outline.share_on_frame(entering.motion.matrices(np.array([0])))


def test_a_speck_that_was_tracked_upside_down_makes_no_spin(trial):
    growing = trial(animations.zoom((5, 30), ease=LINEAR))
    growing.matrices[6] @= turned(np.pi, (60, 30))
    assert growing.fit().keys == {"scale_x": 2, "scale_y": 2}


def test_the_last_glimpses_of_a_slide_keep_their_shape(trial):
    leaving = trial(animations.slide((420, 0), leave=(30, 55), ease=LINEAR))
    leaving.matrices[np.flatnonzero(leaving.seen)[-2:], 0, 0] = 0.5
    assert leaving.fit().keys == {"x": 2}


def test_a_lone_slip_makes_no_keys_unless_the_tolerance_is_set(trial):
    still = trial({})
    still.matrices[20, 0, 2] += 1
    still.opacity[40] = 0.9
    assert still.fit().keys == {}
    assert set(still.fit(0.3).keys) == {"x", "opacity"}
