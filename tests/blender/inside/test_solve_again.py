"""What Solve Again takes from a new result, and what it keeps. test_decompose.py runs it with the real solver."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

sprites = bpy.ops.sprites


def solve_again(studio, result, name):
    record = next(each for each in result.sprites if each.name == name)
    studio.module("editing.renewal").take_all(studio.sprites, bpy.data.objects[name], result, record)
    return studio.module("importer.effects").read(bpy.data.objects[name])


def with_effects(result, **effects):
    *others, last = result.sprites
    return replace(result, sprites=[*others, replace(last, effects=replace(last.effects, **effects))])


def test_effects_that_the_user_added_stay_and_fit_the_picture_again(studio):
    studio.load()
    result = studio.module("bridge.result").read(studio.material / "ad")
    sprites.animate(sprite="Title", mode="ENTRANCE", effect="WIPE", start=3, duration=10)
    sprites.add_effect(sprite="Title", effect="BLUR")
    sprites.transform(sprite="Title", move=(6, 4), scale=1.1)
    before = studio.module("importer.effects").read(bpy.data.objects["Title"])
    sprites.replace_text(sprite="Title", text="Hello you")
    for _ in range(2):
        after = solve_again(studio, result, "Title")
        assert after.blur == before.blur
        for name, curve in before.window.curves.items():
            np.testing.assert_allclose(after.window.curves[name].evaluate([4, 9]), curve.evaluate([4, 9]), atol=0.02)


def test_the_cores_effects_are_renewed_unless_the_user_changed_them(studio):
    colour, curve = studio.module("model.effects").Colour, studio.module("model.curves").Curve
    result = studio.module("bridge.result").read(studio.material / "ad")
    first = with_effects(result, blur=curve(1), colour=colour.of(gain_r=0.5))
    second = with_effects(result, blur=curve(2), colour=colour.of(gain_r=0.25))
    studio.open(studio.module("importer.scene").build_scene(first, "ad"))
    sprites.transform(sprite="Star", scale=2)
    sprites.remove_effect(sprite="Star", effect="COLOUR")
    for _ in range(2):
        after = solve_again(studio, second, "Star")
        assert (after.blur.value, after.colour) == (4, None)
    bpy.data.objects["Star"]["blur"] = 3.0
    assert solve_again(studio, first, "Star").blur.value == 3


@pytest.mark.parametrize("change", [None, "boxes", "keys"])
def test_a_background_video_is_renewed_if_it_suits_the_sprites_and_was_not_edited(studio, change):
    footage, card = (result := studio.result("video")).sprites
    footage = replace(footage, is_background=True)
    scene = studio.module("importer.scene").build_scene(replace(result, sprites=[footage, card]), "video")
    studio.open(scene)
    sprites.retime(part="ALL_SPRITES", speed=0.5)
    if change == "keys":
        sprites.animate(sprite="Footage", mode="ENTRANCE", effect="FADE", duration=4)
    cleaner = replace(footage, video=next(each.video for each in studio.result("veil").sprites if each.video))
    again = replace(result, sprites=[cleaner, card, *[replace(card, name="New")] * (change == "boxes")])
    notes = studio.module("editing.renewal").take_backgrounds(scene, again)
    video = studio.written_back(scene).sprites[0].video
    assert video.path.read_bytes() == (footage if change else cleaner).video.path.read_bytes()
    assert video.index.tolist() == [k // 2 for k in range(16)]
    assert len(notes) == bool(change)


def test_a_background_is_refused_if_a_sprite_would_show_twice(studio, echo_core, monkeypatch, tmp_path):
    monkeypatch.setenv("ECHO_VIDEO_FOLDER", str(tmp_path))
    studio.load()
    bpy.data.objects["Background"].sprite_decompose.label = "Video"  # the echo's name for its only layer
    with pytest.raises(RuntimeError, match="differ in Logo, Star, Title"):
        sprites.solve_again(sprite="Background")
