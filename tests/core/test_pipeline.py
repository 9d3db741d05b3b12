"""The solver as a whole: repeatable, at each quality, at any size, and on clips that give it nothing to work with."""

import numpy as np
import pytest
from known_ads import (
    Trial,
    decompose,
    foreground,
    has_note,
    large_ad,
    pictures,
    settings,
    simple_ad,
)

import spritecore
from spritecore import ArrayClip, Box
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import to_clip
from spritecore.model.settings import Silent
from spritecore.solver.effort import EFFORTS

AD = to_clip(simple_ad()).frames
CARD_BOX = (18, 16, 62, 44)
WHOLE = (0, 0, 128, 96)
BLACK = np.zeros((12, 48, 64, 3), np.uint8)
TINY = np.full((12, 16, 16, 3), 40, np.uint8)
for frame, picture in enumerate(TINY):
    picture[6:11, frame : frame + 5] = (255, 200, 0)


@pytest.mark.parametrize("boxed", [True, False], ids=["boxed", "discovered"])
def test_the_same_input_gives_the_same_result(boxed):
    boxes = simulate_boxes(simple_ad()) if boxed else []
    first, second = (decompose(ArrayClip(AD.copy(), 10), boxes) for _ in range(2))
    assert len(first.sprites) == 3
    for one, other in zip(first.sprites, second.sprites, strict=True):
        assert np.array_equal(one.textures, other.textures)
        assert (one.name, one.motion, one.confidence) == (other.name, other.motion, other.confidence)


@pytest.mark.parametrize("quality", EFFORTS)
def test_each_quality_recovers_the_sprites(quality):
    Trial(simple_ad(), quality=quality).assert_recovered()


@pytest.mark.parametrize(("quality", "boxed"), [("normal", True), ("draft", False)])
def test_a_large_clip_of_odd_size_gives_textures_at_its_own_size(quality, boxed):
    truth = large_ad()
    assert truth.width * truth.height > EFFORTS[quality].working_pixels
    trial = Trial(truth, None if boxed else [], quality=quality)
    trial.assert_recovered()
    assert trial.found.sprites[0].textures[0].shape[:2] >= (truth.height, truth.width)
    for name in trial.names:
        assert trial.sprite(name).motion.matrices(np.array([11]))[0, :, :2] == pytest.approx(np.eye(2), abs=0.01)
    assert np.abs(pictures(trial.found) - pictures(truth))[:, -1].mean() < 0.004
    assert np.abs(pictures(trial.found) - pictures(truth))[:, :, -1].mean() < 0.004


def test_progress_only_goes_forward_and_the_frames_are_left_alone():
    told, frames = [], AD.copy()

    class Listener(Silent):
        def advance(self, stage, fraction):
            told.append(fraction)

    spritecore.decompose(ArrayClip(frames, 10), settings=settings(), progress=Listener())
    assert told[0] == 0
    assert 0.9 < told[-1] <= 1
    assert np.diff(told).min() > -1e-9
    assert np.array_equal(frames, AD)


DEGENERATE = {
    "one frame": (AD[-1:], [], {0}),
    "one frame, boxed": (AD[-1:], [Box(0, CARD_BOX)], {1}),
    "two frames": (AD[[0, -1]], [], {1, 2}),
    "two frames, boxed": (AD[[0, 7]], [Box(1, CARD_BOX), Box(1, (74, 52, 110, 80))], {2}),
    "16x16": (TINY, [], {1}),
    "16x16, boxed": (TINY, [Box(5, (5, 6, 10, 11))], {1}),
    "black": (BLACK, [], {0}),
    "black, boxed": (BLACK, [Box(3, (10, 10, 40, 30))], {0}),
    "black, a box on the whole frame": (BLACK, [Box(3, (0, 0, 64, 48))], {0}),
    "wholly clear": (np.zeros((12, 48, 64, 4), np.uint8), [], {0}),
    "a box on the whole frame": (AD, [Box(15, WHOLE)], {2, 3}),
    "a box of one pixel on a sprite": (AD, [Box(15, (40, 20, 41, 21))], {2, 3}),
    "a box of one pixel in the corner": (AD, [Box(15, (127, 95, 128, 96))], {0}),
}


@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_job_still_shows_the_clip(case):
    frames, boxes, counts = DEGENERATE[case]
    found = decompose(ArrayClip(frames, 10), boxes)
    assert len(foreground(found)) in counts
    assert foreground(found) or has_note(found, "nothing in the box" if boxes else "Nothing moves")
    assert np.abs(pictures(found)[..., : frames.shape[3]] - frames / 255).mean() < 0.008
