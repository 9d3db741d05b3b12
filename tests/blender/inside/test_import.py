import json
import os
import shutil
import subprocess
import sys

import bpy
import numpy as np
import pytest

CHANNELS = ("x", "y", "rotation", "scale_x", "scale_y", "shear", "opacity")


def test_a_result_becomes_named_planes_in_order_with_packed_textures(studio):
    scene = studio.load()
    assert studio.order() == ["Background", "Logo", "Title", "Star"]
    assert scene.camera.data.type == "ORTHO"
    assert (scene.render.resolution_x, scene.render.resolution_y, scene.render.fps, scene.frame_end) == (
        192,
        108,
        12,
        24,
    )
    assert len(studio.textures) == 4
    assert all(image.packed_file for image in studio.textures)
    assert studio.keys("Background") == {}
    assert studio.keys("Title") == {("color", 3): [(3, 0), (11, 1)]}


@pytest.mark.parametrize("name", ["ad", "oddities"])
def test_blender_renders_what_the_core_renders(studio, name):
    scene = studio.load(name)
    assert studio.error(scene, name, (0, 3, 5, 9, 11, 12, 15, 18, 23)) < 0.002
    assert studio.error(studio.edit, name, (5, 15)) < 0.002


def test_soft_edges_have_no_fringe(studio):
    rendered = studio.render(studio.load("oddities"), [6])[0]
    assert np.abs(rendered - np.load(studio.material / "oddities.npy")[5] / 255).max() < 0.02


@pytest.mark.parametrize("name", ["ad", "oddities"])
def test_the_f_curves_are_the_cores_curves_between_frames_too(studio, name):
    studio.load(name)
    frames = np.arange(0, 24, 0.25) + 1
    for sprite, expected in zip(studio.order(), np.load(studio.material / f"{name}-curves.npy"), strict=True):
        x, y, turn, *rest = (studio.values(sprite, channel, frames) for channel in CHANNELS)
        np.testing.assert_allclose([x + 96, 54 - y, -turn, *rest], expected, atol=2e-3)


def test_each_shot_gets_a_collection_and_a_marker(studio):
    scene = studio.load("oddities")
    shots = {each.name: sorted(each.objects.keys()) for each in scene.collection.children}
    assert shots == {"Shot 1": ["Background", "Glass / ../x", "Leaning"], "Shot 2": ["Background 2", "Coin", "Counter"]}
    assert sorted((marker.name, marker.frame) for marker in scene.timeline_markers) == [("Shot 1", 1), ("Shot 2", 13)]


def test_confidence_doubtful_frames_and_notes_are_kept(studio):
    scene = studio.load("oddities")
    assert bpy.data.objects["Leaning"].sprite_decompose.confidence == pytest.approx(0.4)
    assert scene.sprite_decompose.notes == "A note from the core."
    visited = []
    for _ in range(4):
        bpy.ops.sprites.next_doubtful(sprite="Leaning")
        visited.append(studio.edit.frame_current)
    assert visited == [4, 5, 10, 4]


def test_a_moved_file_renders_the_same_without_the_result_or_the_add_on(studio, tmp_path):
    shutil.copytree(studio.material / "oddities", tmp_path / "result")
    bpy.ops.sprites.import_result(directory=str(tmp_path / "result"))
    bpy.ops.sprites.replace_image(
        sprite="Coin", filepath=shutil.copy(studio.material / "new-logo.png", tmp_path / "result")
    )
    bpy.ops.sprites.replace_text(sprite="Leaning", text="Hi")
    bpy.ops.sprites.animate(sprite="Counter", effect="FADE", start=13, duration=10)
    expected = studio.render(studio.sprites, [6, 16, 24])
    (tmp_path / "first").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "first" / "ad.blend"))
    shutil.rmtree(tmp_path / "result")
    moved = (tmp_path / "first").rename(tmp_path / "second")
    script = """if True:
        import bpy, os, sys
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1] + "/ad.blend")
        assert not hasattr(bpy.context.scene, "sprite_decompose")
        for frame in (6, 16, 24):
            bpy.context.scene.frame_set(frame)
            bpy.context.scene.render.filepath, bpy.context.scene.render.dither_intensity = f"//{frame}.png", 0
            bpy.ops.render.render(write_still=True)
        os._exit(0)"""
    plain = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "plain")}
    subprocess.run([sys.executable, "-c", script, moved], env=plain, check=True)
    np.testing.assert_allclose([studio.read(moved / f"{frame}.png") for frame in (6, 16, 24)], expected, atol=1.1 / 255)


def test_an_import_is_one_undo_step(studio):
    studio.add_movie()
    bpy.ops.ed.undo_push()
    bpy.ops.sprites.import_result("EXEC_DEFAULT", True, directory=str(studio.material / "ad"))
    assert (len(bpy.data.scenes), len(studio.strips)) == (2, 2)
    bpy.ops.ed.undo()
    assert (len(bpy.data.scenes), len(studio.strips), len(studio.textures)) == (1, 1, 0)
    bpy.ops.ed.redo()
    assert studio.error(studio.edit, "ad", [9]) < 0.001


def test_a_second_result_leaves_the_first_and_its_edits(studio):
    first = studio.load()
    bpy.ops.sprites.remove(sprite="Star")
    bpy.ops.sprites.import_result(directory=str(studio.material / "ad"))
    assert sorted(first.objects.keys()) == ["Background", "Logo", "Sprite Camera", "Title"]
    assert sorted((strip.channel, strip.mute) for strip in studio.strips) == [(1, False), (2, True), (3, False)]
    bpy.ops.sprites.remove(sprite="Logo")
    assert "Logo" in first.objects
    assert studio.order() == ["Background.001", "Title.001", "Star"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(version=99), "later release"),
        (lambda data: data["sprites"][1].update(textures=["../new-logo.png"]), "which is outside it"),
        (lambda data: data["sprites"][3].pop("curves"), 'has no "curves"'),
    ],
)
def test_a_bad_result_is_refused_before_anything_is_built(studio, tmp_path, change, message):
    folder = shutil.copytree(studio.material / "ad", tmp_path / "ad")
    shutil.copy(studio.material / "new-logo.png", tmp_path)
    data = json.loads((folder / "scene.json").read_text())
    change(data)
    (folder / "scene.json").write_text(json.dumps(data))
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.sprites.import_result(directory=str(folder))
    assert (len(bpy.data.scenes), len(bpy.data.objects), len(studio.textures)) == (1, 0, 0)


def test_the_add_on_can_be_turned_off_and_on(studio):
    studio.load()
    bpy.ops.preferences.addon_disable(module=studio.package)
    assert not hasattr(studio.edit, "sprite_decompose")
    bpy.ops.preferences.addon_enable(module=studio.package)
    bpy.context.preferences.addons[studio.package].preferences.segmenter = "none"
    bpy.ops.sprites.remove(sprite="Star")
    assert studio.order() == ["Background", "Logo", "Title"]


def test_a_long_line_is_still_visible_in_its_thumbnail(studio):
    textures, line = studio.module("importer.textures"), np.ones((10, 400, 4))
    image = textures.add_thumbnail(textures.pack("Line", [textures.encode(line)]))
    assert (np.reshape(image.preview.icon_pixels_float[:], (-1, 4))[:, 0] > 0.9).mean() > 0.25


def load_with_scale(studio, folder, *keys):
    """The ad, with the title's scale running straight through these (frame, scale) keys."""
    shutil.copytree(studio.material / "ad", folder / "ad")
    data = json.loads((folder / "ad" / "scene.json").read_text())
    straight = [{"frame": at[0], "value": at[1], "left": at, "right": at, "interpolation": "linear"} for at in keys]
    curve = {"value": keys[0][1], "keys": straight}
    data["sprites"][2]["curves"] |= {"scale_x": curve, "scale_y": curve}
    (folder / "ad" / "scene.json").write_text(json.dumps(data))
    return studio.load(folder / "ad")


@pytest.mark.parametrize(
    ("keys", "samples"),
    [
        ([(8, 1), (14, 1 / 3)], 4),
        ([(8, 1), (14, 0.499)], 1),
        ([(8, 0.1), (16, 1)], 1),
        ([(0, 1), (23, 0.1)], 1),
    ],
    ids=["rests at a third", "rests at a half", "grows from small", "never rests"],
)
def test_only_a_sprite_that_rests_below_half_size_takes_more_samples(studio, tmp_path, keys, samples):
    scene = load_with_scale(studio, tmp_path, *keys)
    assert scene.cycles.samples == samples
    bpy.ops.sprites.remove(sprite="Title")
    assert scene.cycles.samples == 1


def test_text_for_a_sprite_that_was_once_larger_has_soft_edges_at_rest(studio, tmp_path):
    scene = load_with_scale(studio, tmp_path, (8, 1), (14, 0.25))
    bpy.ops.sprites.replace_text(sprite="Title", text="Hello")
    assert bpy.data.objects["Title"].data.bevel_depth * 0.25 * 100 == pytest.approx(1)
    assert scene.cycles.samples == 1


def test_a_sprite_without_its_picture_does_not_stop_other_edits(studio):
    studio.load()
    bpy.data.objects["Logo"].active_material = None
    bpy.ops.sprites.remove(sprite="Star")
    assert studio.order() == ["Background", "Logo", "Title"]
