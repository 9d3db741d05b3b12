"""No frame need be clean, and a sprite may move in any affine way."""

import numpy as np
import pytest
from known_ads import (
    ARROW,
    CARD,
    FRAMES,
    SIZE,
    SKY,
    STAR,
    Trial,
    as_h264,
    panning_ad,
    scene_of,
    simple_ad,
    with_camera,
)

from spritecore.bench import animations, artwork
from spritecore.bench.scenes import place

EVERY_FRAME = np.arange(FRAMES)
MOTIONS = {
    "slides out": animations.slide((90, 0), leave=(8, 15)),
    "fades out": animations.fade(leave=(8, 14)),
    "zooms in": animations.zoom(enter=(1, 9)),
    "flashes": animations.flash((2, 14), times=2),
    "slides too far and back": animations.slide((0, -64), enter=(0, 10), ease=animations.OVERSHOOT),
    "zooms too far and back": animations.zoom(enter=(0, 10), ease=animations.OVERSHOOT),
    "shears": {"shear": animations.keyed([(6, 0), (15, 0.6)])} | animations.fade(enter=(0, 4)),
}


@pytest.mark.parametrize("motion", MOTIONS)
def test_a_sprite_that(motion):
    Trial(scene_of(place("Card", CARD, (64, 48), MOTIONS[motion]))).assert_recovered()


def test_a_sprite_that_only_shakes_is_gone_from_all_that_it_uncovers():
    trial = Trial(scene_of(place("Card", CARD, (64, 48), animations.shake((5, 0), (0, 15), times=2))))
    assert len(trial.found.sprites) == 2
    assert trial.matte("Card") < 0.05
    assert trial.ghost("Card", where=(trial.drawn("Card")[1][:, 3] == 0).any(0)) < 0.015


def test_an_arrow_spins_through_zero_width():
    trial = Trial(scene_of(place("Arrow", ARROW, (64, 48), animations.spin((2, 14))), backdrop=SKY))
    trial.assert_recovered()
    widths = trial.sprite("Arrow").motion.matrices(EVERY_FRAME)[:, 0, 0]
    assert widths / widths[0] == pytest.approx(trial.truth.sprites[1].motion.matrices(EVERY_FRAME)[:, 0, 0], abs=0.1)


def test_a_full_turn_is_keyed_as_one():
    trial = Trial(scene_of(place("Arrow", ARROW, (64, 48), animations.rotate(360, (2, 22))), backdrop=SKY, frames=24))
    trial.assert_recovered()
    first, last = np.degrees(trial.sprite("Arrow").motion.curves["rotation"].evaluate([0, 23]))
    assert last - first == pytest.approx(360, abs=3)


def test_a_flip_is_a_negative_scale():
    flip = {"scale_x": animations.keyed([(6, 1), (13, -1)])} | animations.fade(enter=(0, 3))
    trial = Trial(scene_of(place("Card", CARD, (64, 48), flip)))
    trial.assert_recovered()
    before, after = np.linalg.det(trial.sprite("Card").motion.matrices(np.array([5, 15]))[..., :2])
    assert after / before == pytest.approx(-1, abs=0.05)


def test_a_sprite_at_rest_does_not_jitter_with_the_codec(tmp_path):
    trial = Trial(simple_ad(), clip=as_h264(simple_ad(), tmp_path))
    assert np.ptp(trial.sprite("Card").motion.matrices(EVERY_FRAME[8:]), axis=0).max() < 0.05
    assert np.ptp(trial.sprite("Arrow").motion.matrices(EVERY_FRAME), axis=0).max() < 0.05


def test_identical_sprites_keep_their_own_paths():
    left = place("Left", STAR, (44, 34), animations.slide((-62, 0), enter=(0, 8)))
    right = place("Right", STAR, (84, 62), animations.slide((62, 0), enter=(4, 12)))
    trial = Trial(scene_of(left, right))
    trial.assert_recovered()
    assert [trial.sprite(name).name for name in trial.names] == trial.names


def test_neighbours_that_move_almost_alike_stay_two():
    upper = place("Upper", CARD, (64, 33), animations.slide((-90, 0), enter=(0, 9)))
    lower = place("Lower", ARROW, (64, 63), animations.slide((-90, 0), enter=(1, 10)))
    Trial(scene_of(upper, lower)).assert_recovered()


def test_a_panning_background_is_one_texture_wider_than_the_frame():
    trial = Trial(panning_ad(*simple_ad().sprites[1:]))
    trial.assert_recovered()
    background = trial.found.sprites[0]
    assert background.textures[0].shape[1] == pytest.approx(SIZE[0] + 30, abs=3)
    assert np.diff(background.motion.matrices(EVERY_FRAME)[:, 0, 2]) == pytest.approx(-2, abs=0.2)


def test_a_zooming_background_is_one_texture():
    zoom = dict.fromkeys(("scale_x", "scale_y"), animations.keyed([(0, 1), (15, 1.2)], animations.LINEAR))
    trial = Trial(with_camera(simple_ad(), artwork.photo(SIZE, 3), zoom))
    trial.assert_recovered()
    first, last = trial.found.sprites[0].motion.curves["scale_x"].evaluate([0, 15])
    assert last / first == pytest.approx(1.2, abs=0.02)
