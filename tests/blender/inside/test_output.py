import json

import bpy
import numpy as np
import pytest

sprites = bpy.ops.sprites


def warnings(studio):
    return " ".join(studio.module("ui.running").session.outcome.warnings)


def test_an_edited_key_is_found_in_the_lottie(studio, tmp_path):
    studio.load()
    key = studio.module("importer.animation").base(bpy.data.objects["Logo"], "x").fcurve.keyframe_points[1]
    key.co, key.handle_left = (13, 0.2), (9, 0.2)
    sprites.hide(sprite="Star")
    bpy.data.objects["Title"].modifiers.new("Wave", "WAVE")
    sprites.export(format="lottie", filepath=str(tmp_path / "out"))
    layers = {layer["nm"]: layer for layer in json.loads(next((tmp_path / "out").glob("*.json")).read_text())["layers"]}
    assert list(layers) == ["Title", "Logo", "Background"]
    keys = layers["Logo"]["ks"]["p"]["x"]["k"]
    assert [(key["t"], key["s"][0]) for key in keys] == [(1, pytest.approx(-30)), (12, pytest.approx(116))]
    assert "modifiers of Title" in warnings(studio)
    with pytest.raises(RuntimeError, match="out"):
        sprites.export(format="svg", filepath=str(tmp_path / "out"))


def test_the_core_renders_the_edits_as_blender_does(studio, tmp_path):
    scene = studio.load("oddities")
    sprites.replace_text(sprite="Coin", text="Hi")
    sprites.replace_image(sprite="Leaning", filepath=str(studio.material / "new-logo.png"))
    sprites.animate(sprite="Counter", effect="SHAKE", start=13, duration=9, amount=3)
    sprites.reframe(aspect="1:1")
    parent = bpy.data.objects["Glass / ../x"].parent = bpy.data.objects.new("Rig", None)
    scene.collection.objects.link(parent)
    parent.location.x, parent.rotation_euler.z = 0.1, 0.4
    sprites.render_frames(filepath=str(tmp_path / "frames"), background=True)
    frames = [3, 7, 15, 22]
    theirs = np.array([studio.read(tmp_path / "frames" / f"{frame - 1:04}.png") for frame in frames])
    assert np.abs(theirs - studio.render(scene, frames)).mean((1, 2, 3)).max() < 0.004
    assert warnings(studio) == ""


def test_a_written_back_scene_is_the_result_that_it_came_from(studio, tmp_path):
    studio.load("oddities")
    sprites.export(format="result", filepath=str(tmp_path / "again"))
    sprites.import_result(directory=str(tmp_path / "again"))
    assert studio.error(studio.sprites, "oddities") < 0.001
    np.testing.assert_allclose(studio.keys("Coin.001")["scale", 0], studio.keys("Coin")["scale", 0], atol=1e-5)
    assert len(studio.sprites.timeline_markers) == 2


def test_a_result_carries_its_video_layer_and_a_missing_one_is_named(studio, tmp_path):
    sprites.import_result(directory=str(studio.material / "effects" / "video"))
    sprites.export(format="result", filepath=str(tmp_path / "out"))
    video = studio.module("bridge.result").read(tmp_path / "out").sprites[0].video
    assert video.path.is_relative_to(tmp_path / "out")
    assert video.path.read_bytes() == studio.result("video").sprites[0].video.path.read_bytes()
    studio.module("importer.videos").path_of(bpy.data.objects[studio.order()[0]]).unlink()
    for exposure in (0, 1):  # by the core, and by Blender
        studio.sprites.view_settings.exposure = exposure
        with pytest.raises(RuntimeError, match=f"video of {studio.order()[0]} is missing"):
            sprites.render(filepath=str(tmp_path / "new.mp4"))


def test_render_gives_the_sources_size_rate_length_sound_and_colours(studio, tmp_path):
    studio.load()
    sprites.remove(sprite="Logo")
    sprites.render(filepath=str(tmp_path / "new.mp4"))
    with pytest.raises(RuntimeError, match=r"new\.mp4"):
        sprites.render(filepath=str(tmp_path / "new.mp4"))
    strip, times = studio.strips.new_movie("New", str(tmp_path / "new.mp4"), 5, 1), studio.module("sequencer.strips")
    assert (strip.elements[0].orig_width, strip.elements[0].orig_height, strip.fps) == (192, 108, 12)
    assert times.span(strip) == (1, 25)
    assert b"mp4a" in (tmp_path / "new.mp4").read_bytes()
    assert studio.error(studio.edit, "removed", [15]) < 0.015


def test_frames_have_alpha_and_no_background(studio, tmp_path):
    studio.load()
    sprites.render_frames(filepath=str(tmp_path / "frames"))
    assert len(list((tmp_path / "frames").glob("*.png"))) == 24
    alpha = studio.read(tmp_path / "frames" / "0015.png")[..., 3]
    assert (alpha[100, 5], alpha[26, 40]) == (0, 1)


def test_publishing_makes_the_next_version(studio, tmp_path):
    studio.load("oddities")
    for _ in range(2):
        sprites.publish(filepath=str(tmp_path), formats={"lottie", "baked"})
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v001", "v002"]
    assert json.loads((tmp_path / "v002" / "manifest.json").read_text())["formats"] == ["lottie", "baked"]
    assert "Leaning" in warnings(studio)


def test_a_format_by_name_ends_the_path_and_transparency_needs_one_that_has_it(studio, tmp_path):
    studio.load().frame_end = 2
    with pytest.raises(RuntimeError, match=r"new\.mp4 cannot be transparent"):
        sprites.render(filepath=str(tmp_path / "new"), transparent=True)
    sprites.render(filepath=str(tmp_path / "new.mp4"), format="mov", quality="best", transparent=True)
    assert [path.name for path in tmp_path.iterdir()] == ["new.mov"]
    assert studio.read(tmp_path / "new.mov")[100, 5, 3] == 0


def test_a_grade_of_the_edit_is_named(studio, tmp_path):
    studio.load()
    studio.edit.view_settings.exposure = 1
    studio.strips["ad Sprites"].modifiers.new("Brighter", "BRIGHT_CONTRAST")
    sprites.export(format="result", filepath=str(tmp_path / "out"))
    assert "modifiers and colour settings of the strip ad Sprites" in warnings(studio)
    assert "colour management of the edit" in warnings(studio)
