"""With no boxes, or too few, whatever moves is found, and nothing else."""

import cv2
import numpy as np
import pytest
from known_ads import (
    CARD,
    FAINT_GHOST,
    FRAMES,
    GOOD_MATTE,
    PHOTO,
    SIZE,
    SKY,
    STAR,
    THROUGH_H264,
    Trial,
    as_h264,
    decompose,
    foreground,
    has_note,
    panning_ad,
    scene_of,
    settings,
    simple_ad,
)

import spritecore
from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import place, to_clip


@pytest.mark.parametrize(
    "entrance", [animations.slide((0, 60), enter=(0, 9)), animations.fade(enter=(2, 9))], ids=["slides", "fades"]
)
def test_a_line_of_text_is_one_sprite(entrance):
    words = place("Words", artwork.text("Live at 8 pm", 18, "white", 0.5), (64, 48), entrance)
    Trial(scene_of(words), boxes=[]).assert_recovered()


def test_letters_that_move_apart_are_several():
    entrances = {"A": (-50, 0), "B": (0, -66), "C": (50, 0)}
    letters = [
        place(letter, artwork.text(letter, 34, "white", 1), (36 + 28 * k, 48), animations.slide(offset, (k, 9 + k)))
        for k, (letter, offset) in enumerate(entrances.items())
    ]
    Trial(scene_of(*letters, backdrop=SKY), boxes=[]).assert_recovered()


def test_what_never_moves_stays_in_the_background():
    backdrop = artwork.over(PHOTO, STAR, (100, 22))
    trial = Trial(simple_ad(backdrop), boxes=[])
    trial.assert_recovered()
    assert np.abs(trial.found.sprites[0].textures[0] - backdrop.astype(int))[7:37, 85:115].mean() < 1


def test_codec_noise_makes_no_sprites(tmp_path):
    truth = simple_ad()
    Trial(truth, [], as_h264(truth, tmp_path)).assert_recovered(**THROUGH_H264)


def test_a_mover_that_has_no_box_stays_in_the_video():
    truth = simple_ad()
    trial = Trial(truth, [box for box in boxes_at(truth, 15) if box.name == "Arrow"])
    assert [(sprite.name, sprite.content) for sprite in trial.found.sprites] == [
        ("Background", "video"),
        ("Arrow", "picture"),
    ]
    assert trial.matte("Arrow") < GOOD_MATTE
    assert trial.ghost("Arrow") < FAINT_GHOST
    assert trial.frame_errors().mean() < 1.5 / 255, "the video is stored with about a level of error"
    assert has_note(trial.found, "stays in the background, which is a video")


def test_detected_boxes_fit_the_sprites_and_work_in_decompose():
    truth = simple_ad()
    boxes = spritecore.detect(to_clip(truth), settings=settings())
    assert len(boxes) == 2
    for box in boxes:
        assert min(np.abs(np.subtract(box.box, true.box)).max() for true in boxes_at(truth, box.frame)) <= 3
    trial = Trial(truth, boxes)
    trial.assert_recovered()
    assert trial.found.notes == []


def test_a_still_clip_ends_with_a_note():
    trial = Trial(scene_of(place("Card", CARD, (64, 48))), boxes=[])
    assert foreground(trial.found) == []
    assert has_note(trial.found, "Nothing moves,")
    assert trial.frame_errors().max() < 0.001


def test_a_pan_over_a_still_picture_ends_with_a_note():
    trial = Trial(panning_ad(), boxes=[])
    assert foreground(trial.found) == []
    assert has_note(trial.found, "Nothing moves but the background")


def test_live_footage_ends_with_a_note_and_no_junk():
    """Every part of the picture flows its own way, as water or a crowd does, under a sensor's grain."""
    random = np.random.default_rng(0)
    places = np.indices(SIZE[::-1], np.float32)[::-1].transpose(1, 2, 0)
    flow = cv2.resize(random.normal(0, 1.5, (5, 6, 2)).astype(np.float32), SIZE, interpolation=cv2.INTER_CUBIC)
    frames = [
        cv2.remap(PHOTO[..., :3], places + frame * flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        for frame in range(FRAMES)
    ]
    grainy = (frames + random.normal(0, 2, np.shape(frames))).clip(0, 255).astype(np.uint8)
    found = decompose(spritecore.ArrayClip(grainy, 10))
    assert len(found.sprites) == 1
    assert found.sprites[0].video
    assert has_note(found, "the whole clip is one video")
