import numpy as np
import pytest

from spritecore.bench import animations, artwork
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import compose, place, to_clip
from spritecore.bench.synthetic import generate


def square(name, centre, animation=None, side=8):
    return place(name, artwork.flat((side, side), "red"), centre, animation)


def test_a_seed_fixes_the_clip_and_its_boxes():
    (first, boxes), (again, same_boxes), (other, _) = (generate(seed, (48, 32), 6) for seed in (1, 1, 2))
    assert np.array_equal(to_clip(first).frames, to_clip(again).frames)
    assert boxes == same_boxes
    assert not np.array_equal(to_clip(first).frames, to_clip(other).frames)


@pytest.mark.parametrize("seed", range(20))
def test_any_size_and_length_gives_boxes_inside_the_clip(seed):
    width, height, frames = np.random.default_rng(seed).integers((16, 16, 1), (90, 90, 14)).tolist()
    scene, boxes = generate(seed, (width, height), frames, rotation=0.5)
    assert to_clip(scene).frames.shape == (frames, height, width, 3)
    for box in boxes + simulate_boxes(scene, rank=9, noise=0.6):
        x0, y0, x1, y1 = box.box
        assert 0 <= x0 < x1 <= width and 0 <= y0 < y1 <= height and 0 <= box.frame < frames


def test_animations_play_about_the_resting_pose():
    both = animations.slide((-20, 0), enter=(0, 4), leave=(8, 10)) | animations.scale(enter=(0, 4))
    motion = place("A", artwork.flat((4, 4), "red"), (30, 10), both, scale=2).motion
    frames = np.array([0, 2, 4, 8, 10])
    assert motion.curves["x"].evaluate(frames) == pytest.approx([10, 20, 30, 30, 10], abs=1e-5)
    assert motion.curves["scale_y"].evaluate(frames) == pytest.approx([0, 1, 2, 2, 2], abs=1e-5)
    assert motion.opacity(frames) == pytest.approx([0, 0.5, 1, 1, 1], abs=1e-5)
    assert not motion.curves["y"].keys


def test_a_box_holds_the_visible_part_on_the_frame_that_shows_most():
    fading, covered, cover = square("A", (6, 6), animations.fade((0, 5))), square("B", (20, 6)), square("C", (24, 6))
    scene = compose(artwork.flat((32, 16), "white"), [fading, covered, cover], 6)
    boxes = {box.name: box for box in simulate_boxes(scene)}
    assert (boxes["A"].frame, boxes["A"].box) == (5, (2, 2, 10, 10))
    assert boxes["B"].box == (16, 2, 20, 10)
    assert {box.name: box.frame for box in simulate_boxes(scene, rank=2)}["A"] == 3


def test_a_sprite_that_never_shows_gets_no_box():
    scene = compose(artwork.flat((16, 16), "white"), [square("Under", (8, 8), side=4), square("Over", (8, 8))], 2)
    assert [box.name for box in simulate_boxes(scene)] == ["Over"]


def test_noise_moves_each_side_by_at_most_its_share():
    scene = compose(artwork.flat((64, 64), "white"), [square("A", (32, 32), side=20)], 1)
    moves = np.array([simulate_boxes(scene, noise=0.3, seed=seed)[0].box for seed in range(30)]) - (22, 22, 42, 42)
    assert 5 < np.abs(moves).max() <= 6
