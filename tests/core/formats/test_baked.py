"""A reader that knows only textures, matrices and opacity draws the same frames from `baked`."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from effect_scenes import FRAMES, SCENES, SIZE, a_colour, a_window, going
from PIL import Image

from spritecore.formats import baked
from spritecore.media.video import open_clip
from spritecore.model.effects import Effects
from spritecore.render.composite import render


def exported(scene, folder):
    (folder / "baked").mkdir()
    baked.write(scene, folder / "baked")
    return json.loads((folder / "baked/baked.json").read_text())["sprites"]


def premultiplied(picture):
    picture = np.asarray(Image.fromarray(picture).convert("RGBA")) / np.float32(255)
    return np.dstack([picture[..., :3] * picture[..., 3:], picture[..., 3]])


def layer_frames(entry, folder, border):
    if "video" in entry:
        clip = open_clip(folder / entry["video"])
        assert clip.frame_count == FRAMES
        yield from map(premultiplied, clip.read(range(FRAMES)))
        return
    names = entry.get("textures") or [entry["texture"]] * FRAMES
    for name, matrix, opacity in zip(names, np.reshape(entry["matrices"], (-1, 2, 3)), entry["opacity"], strict=True):
        matrix[:, 2] = matrix @ (0.5, 0.5, 1) - 0.5
        texture = premultiplied(np.array(Image.open(folder / name)))
        yield opacity * cv2.warpAffine(texture, matrix, SIZE, borderMode=border)


def worst_error(scene, folder):
    canvas = np.zeros((FRAMES, *SIZE[::-1], 4))
    for k, entry in enumerate(exported(scene, folder)):
        layer = np.array(
            list(layer_frames(entry, folder / "baked", cv2.BORDER_CONSTANT if k else cv2.BORDER_REPLICATE))
        )
        canvas = layer + canvas * (1 - layer[..., 3:])
    return np.abs(canvas - list(map(premultiplied, render(scene)))).mean((1, 2, 3)).max()


@pytest.mark.parametrize("name", SCENES)
def test_every_effect_is_baked_in(name, tmp_path):
    assert worst_error(SCENES[name](tmp_path), tmp_path) < 0.001


@pytest.mark.parametrize("effects", [Effects(window=a_window()), Effects(colour=a_colour()), Effects(blur=going(0, 3))])
@pytest.mark.parametrize("name", ["video", "reveal"])
def test_an_effect_on_the_bottom_layer_is_baked_in(name, effects, tmp_path):
    scene = SCENES[name](tmp_path)
    scene = replace(scene, sprites=[replace(scene.sprites[0], effects=effects), *scene.sprites[1:]])
    assert worst_error(scene, tmp_path) < 0.008


def test_the_fields_say_what_the_scene_held(tmp_path):
    scene = SCENES["combined"](tmp_path)
    footage, card = exported(scene, tmp_path)
    assert footage == {"name": "Footage", "content": "video", "video": "0/video.mp4"}
    assert (tmp_path / "baked/0/video.mp4").read_bytes() == scene.sprites[0].video.path.read_bytes()
    assert (card["content"], card["touched"], card["group"]) == ("picture", [1, 2, 5], "group")


def test_a_sprite_with_no_effects_keeps_its_one_texture(tmp_path):
    scene = SCENES["group"](tmp_path)
    entry = exported(scene, tmp_path)[1]
    assert np.array_equal(Image.open(tmp_path / "baked" / entry["texture"]), scene.sprites[1].textures[0])
