"""Draft searches about ten frames a second, and must still place the sprites on all of them."""

from dataclasses import replace

import numpy as np
import pytest
from known_ads import ARROW, CARD, Trial, boxes_on, decompose, foreground, pictures, scene_of, smooth_ad, wiping_ad

from spritecore import ArrayClip
from spritecore.bench import animations
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import place, to_clip


@pytest.mark.parametrize(("fps", "boxed"), [(24, True), (30, False), (60, True)])
def test_the_frames_between_are_filled_in(fps, boxed):
    truth = replace(smooth_ad(), fps=fps)
    Trial(truth, boxes_at(truth, 29) if boxed else [], quality="draft").assert_recovered()


def test_a_sprite_comes_and_goes_on_its_own_frames():
    card = place("Card", CARD, (40, 30), animations.fade((10, 11), (22, 23)))
    arrow = place("Arrow", ARROW, (100, 70), animations.slide((-70, 0), (0, 29), ease=animations.LINEAR))
    truth = replace(scene_of(card, arrow, frames=30), fps=60)
    trial = Trial(truth, boxes_at(truth, 20), quality="draft")
    assert np.flatnonzero(trial.sprite("Card").motion.opacity(np.arange(30)) > 0.5).tolist() == [*range(11, 23)]


def test_boxes_may_be_on_frames_that_would_be_skipped():
    truth = smooth_ad()
    Trial(truth, boxes_on(truth, Card=22, Arrow=28) + boxes_on(truth, Card=13), quality="draft").assert_recovered()


def test_a_wipe_has_its_own_look_on_the_frames_between():
    truth = replace(wiping_ad(), fps=24)
    trial = Trial(truth, boxes_at(truth, 19), quality="draft")
    assert len(trial.sprite("Changing").textures) > 7
    assert trial.matte("Changing") < 0.1


@pytest.mark.parametrize("count", [1, 2])
def test_a_clip_may_be_shorter_than_the_step(count):
    frames = to_clip(smooth_ad()).frames[[0, -1]][-count:]
    found = decompose(ArrayClip(frames, 60), quality="draft")
    assert len(foreground(found)) == 2 * (count - 1)
    assert np.abs(pictures(found)[..., :3] - frames / 255).mean() < 0.002


def test_fast_motion_is_followed_between_the_searched_frames():
    card = place("Card", CARD, (40, 30), animations.slide((-64, 0), enter=(4, 11.5), ease=animations.EASE_OUT))
    truth = replace(scene_of(card, frames=30), fps=30)
    assert Trial(truth, boxes_at(truth, 29), quality="draft").frame_errors().max() < 0.003
