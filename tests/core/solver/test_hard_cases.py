"""Clips that tempt the solver into a wrong story which fits nearly as well as the true one."""

import pytest
from known_ads import (
    ARROW,
    CARD,
    SKY,
    STAR,
    Trial,
    damaged,
    decompose,
    foreground,
    known_fault,
    recolouring_ad,
    scene_of,
)

from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import place


@known_fault("the twins swap places on their faintest frame.")
def test_a_second_box_says_which_of_two_twins_is_meant():
    late = animations.fade(enter=(9, 12))
    hop = {
        "x": animations.keyed([(7, 0), (8, 80)]),
        "opacity": animations.keyed([(0, 0), (2, 1), (5, 1), (7, 0), (9, 0), (12, 1)]),
    }
    truth = scene_of(place("Hopper", STAR, (24, 30), hop), place("Twin", STAR, (30, 66), late))
    Trial(truth, boxes_at(truth, 4) + boxes_at(truth, 15)).assert_recovered(matte=0.04)


@known_fault("the middle stripe stays in the background.")
def test_a_card_with_a_symmetric_outline_spins_through_zero_width():
    Trial(scene_of(place("Card", CARD, (64, 48), animations.spin((2, 15))), backdrop=SKY)).assert_recovered()


@known_fault("the faintest frame is taken for the background.")
def test_a_flash_that_no_frame_catches_at_zero_leaves_no_ghost():
    Trial(scene_of(place("Card", CARD, (64, 48), animations.flash((1, 15), times=2)))).assert_recovered()


@known_fault("one look stays in the background.")
def test_a_sprite_that_changes_colour_and_never_leaves_is_not_in_the_background():
    truth = recolouring_ad(absent=0, backdrop=SKY)
    trial = Trial(truth, boxes_at(truth, 19))
    assert trial.matte("Changing") < 0.1
    assert trial.ghost("Changing") < 0.015


@known_fault("it is found as two sprites.")
def test_a_sprite_that_changes_colour_is_discovered_as_one():
    trial = Trial(recolouring_ad(), boxes=[])
    assert len(foreground(trial.found)) == 2
    assert trial.sprite("Changing").texture_index is not None
    assert trial.matte("Changing") < 0.1


@known_fault("the middle stripe stays in the background.")
def test_a_spin_that_no_frame_catches_edge_on_leaves_no_ghost():
    Trial(scene_of(place("Arrow", ARROW, (64, 48), animations.spin((2, 15))), backdrop=SKY)).assert_recovered()


def test_a_frame_on_which_a_sprite_is_lost_is_doubtful_after_a_bad_one():
    sprites = {sprite.name: sprite for sprite in decompose(*damaged([11, 12])).sprites}
    assert sprites["Card"].doubtful_frames == (11, 12)


@pytest.mark.parametrize("seed", [2, 4], ids=["like a shadow", "like ink"])
def test_a_still_photograph_stays_solid_over_an_invented_backdrop(seed):
    picture = artwork.shape("rectangle", (48, 40), artwork.photo((48, 40), seed))
    assert Trial(scene_of(place("Still", picture, (90, 66)), frames=2)).matte("Still") < 0.12
