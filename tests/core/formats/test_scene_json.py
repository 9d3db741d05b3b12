import json
import re
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from spritecore.formats import baked, scene_json
from spritecore.media.images import read_png, write_png
from spritecore.model.boxes import Box
from spritecore.model.curves import Curve, Key
from spritecore.model.errors import SpriteError
from spritecore.model.motion import CHANNELS, Motion, Track
from spritecore.model.scene import Scene, Sprite

MANUAL = (Path(__file__).parents[3] / "docs" / "result-format.md").read_text("utf-8")


def random_scene(seed=0):
    random = np.random.default_rng(seed)

    def key(frame):
        value, left, right = random.normal(size=3)
        kind = str(random.choice(["bezier", "linear", "constant"]))
        return Key(frame, value, (frame - 0.3, left), (frame + 0.3, right), kind)

    def sprite(name, textures=1, **more):
        curves = {c: Curve(random.normal(), tuple(map(key, range(random.integers(4))))) for c in CHANNELS}
        pictures = list(random.integers(0, 256, (textures, 5, 6, 4), np.uint8))
        return Sprite(name, pictures, Motion(tuple(random.normal(size=2)), curves), **more)

    track = Track(*(random.random(shape).round(6) for shape in [(4, 2, 3), 4, 4]))
    sprites = [
        sprite("Background", is_background=True, invented=random.random((5, 6)) > 0.5),
        sprite('../é "広"\n', track=track, confidence=0.5, doubtful_frames=(1,), boxes=(Box(2, (1, 2, 3, 4), "A"),)),
        sprite("Wipe", textures=2, texture_index=np.array([0, 0, 1, 1]), shot=1),
    ]
    return Scene(32, 24, 30000 / 1001, 4, sprites, "/clips/é.mp4", 7, (0, 2), ["A note."])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "result").mkdir()
    scene_json.write(random_scene(), tmp_path / "result")
    return tmp_path / "result"


def change(folder, path, value):
    data = parent = json.loads((folder / "scene.json").read_text())
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = value
    (folder / "scene.json").write_text(json.dumps(data))


@pytest.mark.parametrize("seed", range(5))
def test_round_trip(tmp_path, seed):
    scene_json.write(random_scene(seed), tmp_path)
    np.testing.assert_equal(asdict(scene_json.load(tmp_path)), asdict(random_scene(seed).with_ids()))


def test_names_never_decide_where_files_go(folder):
    files = {path.relative_to(folder.parent).as_posix() for path in folder.parent.rglob("*.png")}
    assert files == {f"result/textures/{stem}.png" for stem in ("00", "00-invented", "01", "02-0000", "02-0001")}


def test_the_manuals_example_loads_and_has_the_fields_that_are_written(folder):
    written = json.loads((folder / "scene.json").read_text())
    text = re.search(r"```json\n(.*?)```", MANUAL, re.DOTALL)[1]
    example = json.loads(text)
    assert example.keys() == written.keys()
    assert example["sprites"][0].keys() == written["sprites"][0].keys()
    (folder / "scene.json").write_text(text, "utf-8-sig")
    (folder / "tracks.json").unlink()
    write_png(folder / "textures" / "01-invented.png", np.zeros((5, 6), np.uint8))
    logo = scene_json.load(folder / "scene.json").sprites[0]
    assert logo.motion.matrices(np.array([15]))[0].tolist() == [[1, 0, 98], [0, 1, 78]]


@pytest.mark.parametrize(
    "name", ["../mine.png", "textures/../../mine.png", "..\\mine.png", "C:/mine.png", None, "link.png"]
)
def test_a_result_cannot_point_outside_its_folder(folder, name):
    write_png(folder.parent / "mine.png", np.zeros((5, 6, 4), np.uint8))
    (folder / "link.png").symlink_to(folder.parent / "mine.png")
    change(folder, ["sprites", 1, "textures"], [name or str(folder.parent / "mine.png")])
    with pytest.raises(SpriteError, match="outside"):
        scene_json.load(folder)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 3, "later release"),
        (["format"], "other", "not a Sprite Decompose result"),
        (["width"], 10**6, "outside the limits"),
        (["frame_count"], 10**9, "outside the limits"),
        (["fps"], 0, "outside the limits"),
        (["frame_count"], 5, "a number for each of 5 frames"),
        (["fps"], 1e-6, "outside the limits"),
        (["sprites"], [], "no sprites"),
        (["sprites", 1, "textures"], ["gone.png"], "gone.png is missing"),
        (["sprites", 1, "textures"], [], "sprite 1 .*: it needs one texture"),
        (["sprites", 2, "texture_index"], [0, 0, 1, 2], "texture_index"),
        (["sprites", 1, "curves"], {}, 'sprite 1 .* has no "x"'),
        (["sprites", 1, "curves", "x", "value"], float("inf"), "x curve must be a number"),
        (
            ["sprites", 1, "curves", "y", "keys"],
            [{"frame": 1, "value": 0, "left": [0, 0], "right": [2, 0]}] * 2,
            "not in order",
        ),
    ],
)
def test_a_damaged_result_is_explained(folder, path, value, message):
    change(folder, path, value)
    with pytest.raises(SpriteError, match=message):
        scene_json.load(folder)


def test_a_track_of_another_length_is_explained(folder):
    change(folder, ["sprites", 2, "texture_index"], [0, 0, 1, 1, 1])
    change(folder, ["frame_count"], 5)
    with pytest.raises(SpriteError, match=r"tracks\.json does not match"):
        scene_json.load(folder)


def test_a_texture_can_be_replaced_with_one_of_another_size(folder):
    write_png(folder / "textures" / "00.png", np.zeros((9, 9, 3), np.uint8))
    background = scene_json.load(folder).sprites[0]
    assert (background.textures[0].shape, background.invented) == ((9, 9, 4), None)


def test_baked_is_the_curves_on_every_frame(tmp_path):
    scene = random_scene()
    baked.write(scene, tmp_path)
    data = json.loads((tmp_path / "baked.json").read_text())
    assert (data["width"], data["height"], data["frames"], data["fps"]) == (32, 24, 4, scene.fps)
    for entry, sprite in zip(data["sprites"], scene.sprites, strict=True):
        assert np.allclose(np.reshape(entry["matrices"], (4, 2, 3)), sprite.motion.matrices(np.arange(4)), atol=1e-6)
        assert np.allclose(entry["opacity"], sprite.motion.opacity(np.arange(4)), atol=1e-4)
        for frame, name in enumerate(entry.get("textures") or [entry["texture"]]):
            assert np.array_equal(read_png(tmp_path / name), sprite.texture_at(frame))


def test_baked_always_begins_with_a_background(tmp_path):
    baked.write(replace(random_scene(), sprites=random_scene().sprites[1:]), tmp_path)
    first, *rest = json.loads((tmp_path / "baked.json").read_text())["sprites"]
    assert not read_png(tmp_path / first["texture"]).any()
    assert len(rest) == 2
