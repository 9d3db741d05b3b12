"""A retimed scene shows the times between frames, where a sprite must be drawn in no pose that it never had."""

import numpy as np
import pytest

from spritecore.bench import artwork
from spritecore.keyframes import fit_motion
from spritecore.model.affine import compose
from spritecore.model.scene import Track

LETTER = artwork.text("F", 40, "white")
CENTRE = (LETTER.shape[1] / 2, LETTER.shape[0] / 2)
FRAMES = np.arange(24)


def poses(**channels):
    channels = {"x": 320, "y": 180, "rotation": 0, "scale_x": 1, "scale_y": 1, "shear": 0} | channels
    return compose({name: value + 0.0 * FRAMES for name, value in channels.items()}, CENTRE)


def fit(matrices, hidden=(), tolerance=None):
    seen = 1.0 - np.isin(FRAMES, hidden)
    return fit_motion(Track(matrices, seen, seen), LETTER, (640, 360), tolerance)


def strays(motion, matrices):
    """How far a corner is drawn, half way between two frames, from where the nearer of them has it."""
    corners = np.array([[0, 2 * CENTRE[0]], [0, 2 * CENTRE[1]], [1, 1]])
    times = FRAMES[:-1] + 0.5
    drawn = motion.matrices(times) @ corners
    distances = [np.abs(drawn - side @ corners).max((1, 2)) for side in (matrices[:-1], matrices[1:])]
    is_on_frame = ((drawn.max(-1) > 0) & (drawn.min(-1) < (640, 360))).all(1)
    return (np.min(distances, 0) * (is_on_frame & (motion.opacity(times) > 0))).max()


LEAPS = {
    "one that is sudden on x alone": {"x": 200 + 150 * (FRAMES > 9), "y": 20 + 14 * FRAMES - 120 * (FRAMES > 9)},
    "a ticker that starts again": {"x": 200 + 14 * (FRAMES % 9)},
    "one frame elsewhere": {"x": 200 + FRAMES + 200 * (FRAMES == 9)},
    "mirrored to and fro": {"scale_y": np.where(np.isin(FRAMES, [8, 9, 11, 13]), -1, 1)},
}


@pytest.mark.parametrize("tolerance", [None, 0])
@pytest.mark.parametrize("case", LEAPS)
def test_a_leap_is_taken_at_once(case, tolerance):
    matrices = poses(**LEAPS[case])
    motion = fit(matrices, tolerance=tolerance)
    assert np.abs(motion.matrices(FRAMES) - matrices).max() < 1
    assert strays(motion, matrices) < 10


@pytest.mark.parametrize("hidden", [[10], [10, 11], [10, 11, 12]])
def test_a_sprite_does_not_fly_to_where_it_comes_back(hidden):
    matrices = poses(x=np.where(np.isin(FRAMES, range(hidden[0])), 100, 500) + 4 * FRAMES)
    assert strays(fit(matrices, hidden), matrices) < 10


def test_a_sprite_that_leaves_on_one_side_and_enters_on_the_other_does_not_cross_back():
    motion = fit(poses(x=np.where(FRAMES < 11, 630 + 60 * (FRAMES - 9), 10 + 60 * (FRAMES - 12))), [10, 11])
    times = np.linspace(10, 11, 9)
    x = motion.curves["x"].evaluate(times)
    assert not (motion.opacity(times) * ((x > 0) & (x < 640))).any()


def test_a_slide_goes_on_smoothly_through_a_jump_in_size():
    motion = fit(poses(x=100 + 10 * FRAMES, scale_x=1 + (FRAMES > 9), scale_y=1 + (FRAMES > 9)))
    assert len(motion.curves["x"].keys) == 2


def test_a_quick_spin_passes_through_no_width():
    width = fit(poses(scale_x=np.cos((FRAMES + 0.5) * np.pi / 4))).curves["scale_x"]
    assert np.abs(width.evaluate(np.arange(1.5, 22, 4))).max() < 0.1
