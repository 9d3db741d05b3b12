"""The add-on's side of the result folder, and its arithmetic."""

from dataclasses import astuple, replace
from typing import get_args

import numpy as np
import pytest

from blender_addon.bridge import gestures, result, y_up
from blender_addon.model.errors import SpriteError
from spritecore.formats import scene_json
from spritecore.model import affine, curves
from spritecore.model.boxes import Box
from spritecore.model.motion import CHANNELS, Motion, Track
from spritecore.model.scene import Scene, Sprite

SEEDS = range(20)


def random_curve(random, start=0):
    frames = start + np.cumsum(random.integers(1, 5, random.integers(0, 4))).astype(float)
    keys = [
        curves.Key(
            t, value, (t - 0.4, value + a), (t + 0.4, value + b), str(random.choice(get_args(curves.Interpolation)))
        )
        for t, (value, a, b) in zip(frames.tolist(), random.normal(size=(len(frames), 3)).tolist(), strict=True)
    ]
    return curves.Curve(float(random.normal()), tuple(keys))


@pytest.fixture
def folder(tmp_path):
    random = np.random.default_rng(0)
    motion = Motion((1.5, 2), {name: (random_curve(random)) for name in CHANNELS})
    textures = list(random.integers(0, 256, (2, 5, 7, 4), np.uint8))
    track = Track(random.normal(size=(3, 2, 3)), np.ones(3), np.ones(3))
    boxes = (Box(1, (0, 1, 5, 6), "Ünï"),)
    sprite = Sprite("Ünï", textures, motion, np.array([0, 1, 1]), track, textures[0][..., 0] > 99, 0.5, (1,), boxes, 1)
    sprites = [Sprite("Background", textures[:1], motion, is_background=True), sprite]
    (tmp_path / "core").mkdir()
    scene_json.write(Scene(32, 16, 12.5, 3, sprites, "/a.mp4", 4, (0, 2), ["Note."]), tmp_path / "core")
    return tmp_path / "core"


def test_what_the_add_on_writes_back_is_the_same_result_to_the_core(folder, tmp_path):
    result.write_whole(result.read(folder), tmp_path / "back")
    first, second = scene_json.load(folder), scene_json.load(tmp_path / "back")
    assert replace(first, sprites=[]) == replace(second, sprites=[])
    np.testing.assert_equal(list(map(astuple, first.sprites)), list(map(astuple, second.sprites)))
    with pytest.raises(SpriteError, match="in use"):
        result.write_whole(result.read(folder), tmp_path / "back")


def test_a_result_saved_by_notepad_reads_the_same(folder):
    clean, path = result.read(folder), folder / "scene.json"
    path.write_bytes(path.read_text(encoding="utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    np.testing.assert_equal(astuple(result.read(folder)), astuple(clean))


def test_a_texture_that_is_cut_short_is_named(folder):
    path = folder / "textures" / "00.png"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SpriteError, match=r"00\.png is not a whole PNG"):
        result.read(folder)


@pytest.mark.parametrize("seed", SEEDS)
def test_curves_that_take_turns_combine_exactly(seed):
    random, frames = np.random.default_rng(seed), np.arange(-1, 30, 0.25)
    first, second = random_curve(random), random_curve(random, start=11)
    for multiply, operation in ((False, np.add), (True, np.multiply)):
        expected = operation((first).evaluate(frames), (second).evaluate(frames))
        np.testing.assert_allclose((curves.combine(second, first, multiply)).evaluate(frames), expected, atol=1e-6)


@pytest.mark.parametrize("interpolation", ["linear", "constant"])
def test_a_curve_through_samples_meets_them_with_no_keys_inside_a_hold(interpolation):
    values = [1, 1, 1, 2, 3, 3, 3, 3, 0, 0]
    curve = curves.through(range(10), values, interpolation)
    assert (curve).evaluate(np.arange(10)).tolist() == values
    assert not {1, 5, 6, 9} & {key.frame for key in curve.keys}


@pytest.mark.parametrize("seed", SEEDS)
def test_transforms_split_chain_and_invert(seed):
    random = np.random.default_rng(seed)
    matrices, points = random.normal(size=(4, 2, 3)), random.normal(size=(5, 2))
    np.testing.assert_allclose(y_up.compose(*y_up.split(matrices)), matrices, atol=1e-9)
    chained = affine.apply(affine.chain(matrices[0], matrices[1]), points)
    np.testing.assert_allclose(affine.apply(affine.invert(matrices[0]), chained), affine.apply(matrices[1], points))


@pytest.mark.parametrize(
    ("point", "expected"),
    [((11, 30), [15, 10, 50, 50]), ((49, 52), [10, 10, 55, 45]), ((31, 29), [15, 5, 55, 45]), ((20, 20), None)],
)
def test_an_edge_a_corner_and_the_centre_are_grips_but_the_inside_is_not(point, expected):
    grip = gestures.grip_at({3: (10, 10, 50, 50)}, point, 3)
    assert (grip and grip.dragged(np.add(point, (5, -5)), (100, 100))) == expected


def test_a_moved_box_stops_at_the_edge_and_a_click_picks_the_innermost():
    boxes = {0: (10, 10, 50, 50), 1: (12, 12, 20, 20)}
    assert gestures.grip_at(boxes, (30, 30), 1).dragged((500, -500), (100, 100)) == [60, 0, 100, 40]
    assert [gestures.innermost(boxes, point) for point in ((15, 15), (40, 40), (70, 70))] == [1, 0, None]
