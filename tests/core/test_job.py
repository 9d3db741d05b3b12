import numpy as np
import pytest

from spritecore import ArrayClip, Box, SpriteError
from spritecore.job import prepare
from spritecore.model.limits import MOST_FRAMES, MOST_SPRITES


def clip_of(count):
    return ArrayClip(np.broadcast_to(np.arange(count).astype(np.uint8)[:, None, None, None], (count, 20, 30, 3)), 25)


def test_corners_are_ordered_and_cut_to_the_frame():
    job = prepare(clip_of(5), [Box(1, (40, 12.5, 8, -3), "A")])
    assert job.boxes == [Box(1, (8, 0, 30, 12.5), "A")]


def test_a_range_shifts_frames_and_boxes():
    job = prepare(clip_of(9), [Box(4, (1, 1, 9, 9))], (3, 6))
    assert (job.clip.frame_count, job.boxes[0].frame) == (4, 1)
    assert [frame[0, 0, 0] for frame in job.clip.read([0, 3])] == [3, 6]


@pytest.mark.parametrize(
    ("box", "message"),
    [
        (Box(2, (1, 1, 9, 9), "Logo"), r"Box 1 \(Logo\) is on frame 2, outside frames 3 to 6"),
        (Box(4, (31, 1, 50, 9)), "covers no whole pixel"),
        (Box(4, (0.1, 0.2, 0.6, 0.7)), "in pixels"),
        (Box(4, (1, 1, float("nan"), 9)), "covers no whole pixel"),
    ],
)
def test_a_box_that_cannot_be_used_is_named(box, message):
    with pytest.raises(SpriteError, match=message):
        prepare(clip_of(9), [box], (3, 6))


def test_a_clip_that_is_too_long_is_refused_but_a_part_of_it_is_not():
    with pytest.raises(SpriteError, match="--frames"):
        prepare(clip_of(MOST_FRAMES + 1))
    assert prepare(clip_of(MOST_FRAMES + 1), frames=(1, None)).clip.frame_count == MOST_FRAMES


def test_names_that_look_the_same_are_the_same():
    names = ["Café logo", " Cafe\u0301\xa0logo", "Café\tlogo\0", " "]
    job = prepare(clip_of(2), [Box(0, (1, 1, 9, 9), name) for name in names])
    assert [box.name for box in job.boxes] == ["Café logo"] * 3 + [None]


def test_sprites_are_counted_by_name():
    with pytest.raises(SpriteError, match=f"{MOST_SPRITES} sprites at most"):
        prepare(clip_of(2), [Box(0, (1, 1, 9, 9))] * (MOST_SPRITES + 1))
    assert prepare(clip_of(2), [Box(0, (1, 1, 9, 9), "A")] * (MOST_SPRITES + 1)).boxes


@pytest.mark.parametrize("frames", [np.zeros((2, 20, 30, 3)), np.zeros((2, 20, 30), np.uint8)])
def test_an_array_of_another_kind_is_refused(frames):
    with pytest.raises(SpriteError, match="uint8"):
        ArrayClip(frames, 25)
