"""Ids, groups, effects, videos and touch-ups in the result folder."""

import json
from dataclasses import asdict, replace

import numpy as np
import pytest

import spritecore
from spritecore.media.images import write_png
from spritecore.model.content import TouchUp, Video
from spritecore.model.curves import Curve, through
from spritecore.model.effects import Colour, Effects, Reveal, Window
from spritecore.model.motion import Motion, Track
from spritecore.model.scene import Group, Scene, Sprite


def scene_with_everything(seed=0):
    random = np.random.default_rng(seed)

    def curve():
        return through(range(3), random.random(3).tolist())

    def picture(*shape):
        return random.integers(0, 256, shape, np.uint8)

    def effects():
        window = Window.of(str(random.choice(["rectangle", "ellipse"])), x=curve(), width=curve(), softness=2)
        reveal = Reveal(picture(3, 2), curve(), random.random(), (0, 1, 5, 6) if random.random() < 0.5 else None)
        return Effects(window, reveal, Colour.of(gain_g=curve()), curve(), motion_blur=True)

    def sprite(name, **more):
        track = Track(*(random.random(shape).round(6) for shape in [(3, 2, 3), 3, 3]), fitted=name)
        return Sprite(name, [picture(4, 5, 4)], Motion.of(x=curve()), track=track, id=name.lower(), **more)

    touch_ups = TouchUp((0, 2), picture(7, 2, 4), random.normal(size=(2, 3)), 0.25), TouchUp((1,), picture(1, 1, 4))
    sprites = [sprite("A", effects=effects(), parent="inner"), sprite("B", touch_ups=touch_ups)]
    groups = [Group("Inner", "inner", Motion.of(y=curve()), effects(), "outer"), Group("Outer", "outer")]
    return Scene(32, 24, 25, 3, sprites, groups=groups, shutter=Curve(90), job="digest")


def saved(scene, folder):
    spritecore.save(scene, folder, with_preview=False, overwrite=True)
    return spritecore.load(folder)


def edited(folder, change):
    data = json.loads((folder / "scene.json").read_text())
    change(data)
    (folder / "scene.json").write_text(json.dumps(data))
    return spritecore.load(folder)


@pytest.mark.parametrize("seed", range(5))
def test_round_trip(seed, tmp_path):
    scene = scene_with_everything(seed)
    np.testing.assert_equal(asdict(saved(scene, tmp_path / "result")), asdict(scene))


def test_touch_ups_go_when_the_texture_is_repainted(tmp_path):
    saved(scene_with_everything(), folder := tmp_path / "result")
    write_png(folder / "textures/01.png", np.full((4, 5, 4), 255, np.uint8))
    with pytest.warns(spritecore.SpriteWarning, match="'B' has been repainted"):
        assert spritecore.load(folder).sprites[1].touch_ups == ()
    assert len(edited(folder, lambda data: data["sprites"][1].pop("touch_ups_for")).sprites[1].touch_ups) == 2


def test_a_track_stays_with_its_sprite_through_edits_by_hand(tmp_path):
    saved(scene_with_everything(), tmp_path / "result")
    scene = edited(tmp_path / "result", lambda data: data.update(sprites=[data["sprites"][k] for k in (1, 0, 1)]))
    assert [sprite.track.fitted for sprite in scene.sprites] == ["B", "A", "B"]
    assert len({sprite.id for sprite in scene.sprites}) == 3


def test_videos_of_one_name_stay_apart_and_survive_saving_in_place(tmp_path):
    scene, sprites = scene_with_everything(), []
    for sprite in scene.sprites:
        (path := tmp_path / sprite.name / "video.mp4").parent.mkdir()
        path.write_text(sprite.name)
        sprites.append(replace(sprite, video=Video(path, np.array([2, 0, 0]))))
    loaded = saved(replace(scene, sprites=sprites), tmp_path / "result")
    for each in (loaded, saved(loaded, tmp_path / "result")):
        assert [sprite.video.path.read_text() for sprite in each.sprites] == ["A", "B"]
        assert each.sprites[1].video.index.tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["groups"].pop(), "the group 'outer', which the scene does not have"),
        (lambda data: data["groups"][1].update(parent="inner"), "inside itself"),
        (lambda data: data["groups"][1].update(id="inner"), "an id of its own"),
        (lambda data: data["groups"][0]["effects"]["window"].update(shape="star"), "group 0 .*rectangle or an ellipse"),
        (lambda data: data["sprites"][0]["effects"]["reveal"].update(map="../map.png"), "outside it"),
        (lambda data: data["sprites"][0].update(video={"file": "videos/gone.mp4"}), "gone.mp4 is missing"),
        (lambda data: data["sprites"][1]["touch_ups"][0].update(opacity=0), "above 0"),
    ],
)
def test_a_mistake_is_named(change, message, tmp_path):
    saved(scene_with_everything(), tmp_path / "result")
    with pytest.raises(spritecore.SpriteError, match=message):
        edited(tmp_path / "result", change)
