"""A sprite that is seen larger than at rest gets a finer texture, and is the same sprite for all that follows."""

from dataclasses import replace

import numpy as np
import pytest
from known_ads import SIZE, Trial, foreground, pictures, shrinking_ad

from spritecore.bench.prompts import boxes_at
from spritecore.editing.merging import merge
from spritecore.editing.splitting import split


def resting_scale(sprite):
    return np.diag(sprite.motion.matrices(np.array([15]))[0])


@pytest.mark.parametrize("size", [SIZE, (384, 216)], ids=["small", "large"])
def test_a_discovered_sprite_is_sharp_when_large_and_boxed_as_at_rest(size):
    truth = shrinking_ad(size)
    trial = Trial(truth, [])
    (sprite,) = foreground(trial.found)
    assert resting_scale(sprite) == pytest.approx(0.5, abs=0.01)
    assert sprite.boxes[0].box == pytest.approx(boxes_at(truth, sprite.boxes[0].frame)[0].box, abs=1)
    assert trial.frame_errors().max() < 0.006
    assert trial.frame_errors()[-1] < 0.001


def test_a_source_with_alpha_gets_the_finer_texture_too():
    ad = shrinking_ad((384, 216))
    trial = Trial(replace(ad, sprites=ad.sprites[1:]), boxes_at(ad, 15))
    assert resting_scale(trial.sprite("Words")) == pytest.approx(0.5, abs=0.01)
    assert trial.matte("Words") < 0.03


def test_its_parts_split_and_merge_without_a_change():
    truth = shrinking_ad()
    found = Trial(truth, boxes_at(truth, 15)).found
    parts = split(found, "Words")
    whole = merge(parts, ["Words 1", "Words 2"])
    assert resting_scale(whole.sprites[1]) == pytest.approx(0.5, abs=0.01)
    for scene in (parts, whole):
        assert np.abs(pictures(scene) - pictures(found)).max() < 0.02
