"""Footage that plays in a frame inside a graphic comes back as a video sprite."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from known_ads import PHOTO, SIZE, SKY, Trial, changing_ad, foreground, scene_of, simple_ad
from known_footage import as_footage, flowing

from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import place, to_clip
from spritecore.solver.framed_footage.detect import find_insets

FRAMES = 20


def playing_ad(shape="rounded", animation=None):
    """The card of the simple ad, and flowing footage, on a gradient."""
    films = np.pad(flowing(FRAMES, (56, 36)) // 2 + 120, [(0, 0)] * 3 + [(0, 1)], constant_values=255)
    looks = [artwork.shape(shape, (56, 36), film) if shape else film for film in films]
    inset = replace(
        place("Film", looks[-1], (84, 72), animation or {}), textures=looks, texture_index=np.arange(FRAMES)
    )
    return scene_of(simple_ad().sprites[1], inset, backdrop=SKY, frames=FRAMES)


def test_a_new_picture_on_every_frame_is_a_video_sprite():
    looks = [artwork.shape("rounded", (56, 32), artwork.photo((56, 32), 20 + k)) for k in range(18)]
    truth = changing_ad([np.zeros_like(looks[0])] * 2 + looks)
    trial = Trial(truth, boxes_at(truth, 19))
    assert len(foreground(trial.found)) == 2
    assert trial.sprite("Changing").content == "video"
    assert trial.sprite("Card").content == "picture"
    assert trial.matte("Changing") < 0.1
    assert trial.ghost("Changing") < 0.015
    assert trial.frame_errors().max() < 0.006


@pytest.mark.parametrize("shape", [None, "ellipse"])
def test_footage_that_is_always_there_is_found_without_boxes(shape):
    trial = Trial(playing_ad(shape), boxes=[])
    assert [sprite.content for sprite in trial.found.sprites] == ["picture", "picture", "video"]
    assert trial.sprite("Film").video.path.suffix == (".mov" if shape else ".mp4")
    assert trial.matte("Film") < 0.05
    assert trial.ghost("Film") < 0.015
    assert trial.frame_errors().max() < 0.006
    assert trial.found.sprites[0].invented[72, 84]


def test_footage_that_grows_into_place_does_so_by_keys():
    trial = Trial(playing_ad(animation=animations.zoom(enter=(0, 6))), boxes=[])
    assert [sprite.content for sprite in trial.found.sprites] == ["picture", "picture", "video"]
    assert trial.sprite("Film").motion.curves["scale_x"].keys
    assert trial.matte("Film") < 0.07
    assert trial.frame_errors().max() < 0.01


def test_footage_that_has_no_box_stays_in_the_background():
    truth = playing_ad()
    trial = Trial(truth, boxes_at(truth, 19)[:1])
    assert [(it.content, it.is_background) for it in trial.found.sprites] == [("video", True), ("picture", False)]
    assert trial.frame_errors().max() < 0.008


@pytest.mark.parametrize("backdrop", [SKY, PHOTO], ids=["card", "photograph"])
def test_a_photograph_that_pans_in_its_frame_is_no_footage(backdrop):
    wide = artwork.photo((96, 36), 8)
    clip = to_clip(changing_ad([wide[:, frame : frame + 56].copy() for frame in range(FRAMES)], backdrop))
    assert not find_insets(as_footage(clip.read(range(FRAMES))), clip.fps)


def test_a_shadow_goes_with_its_footage_and_is_translucent():
    shadow = np.zeros((56, 76, 4), np.uint8)
    shadow[9:47, 9:67, 3] = 150
    shadow = cv2.GaussianBlur(shadow, (0, 0), 2)
    films = np.pad(flowing(FRAMES, (56, 36), speed=1) // 2, [(0, 0)] * 3 + [(0, 1)], constant_values=255)
    looks = [artwork.over(shadow, film, (38, 28)) for film in films]
    trial = Trial(changing_ad(looks, artwork.flat(SIZE, (235, 235, 235, 255))), boxes=[])
    assert trial.sprite("Changing").content == "video"
    assert trial.matte("Changing") < 0.05
    assert trial.colour_error("Changing") < 0.03
    assert trial.ghost("Changing") < 0.015
