"""A video layer's timing, and its file."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest


def load(studio, folder, name="video"):
    """From a result folder that is gone straight afterwards, as a solve's is."""
    result = shutil.copytree(studio.material / "effects" / name, folder / "result")
    bpy.ops.sprites.import_result(directory=str(result))
    shutil.rmtree(result)
    return studio.sprites


def file_of(studio):
    return studio.module("importer.videos").path_of(bpy.data.objects["Footage"])


def save(folder, **options):
    folder.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "ad.blend"), **options)


@pytest.mark.parametrize(("stretch", "frames"), [(2.5, {1: 0, 3: 0, 4: 1, 6: 2, 20: 7}), (0.5, {2: 2, 4: 6})])
def test_a_video_follows_the_scenes_stretch(studio, stretch, frames):
    scene = studio.build("video", stretch)
    expected = np.load(studio.material / "effects" / "video.npy")[list(frames.values())] / 255
    assert np.abs(studio.render(scene, frames) - expected)[:, :30].mean((1, 2, 3)).max() < 0.004
    assert studio.written_back(scene).sprites[0].video.index is None


def test_a_video_follows_a_retiming(studio, tmp_path):
    scene = load(studio, tmp_path)
    bpy.ops.sprites.retime(part="ALL_SPRITES", speed=0.5)
    assert studio.written_back(scene).sprites[0].video.index.tolist() == [k // 2 for k in range(16)]
    expected = np.load(studio.material / "effects" / "video.npy")[5] / 255
    assert np.abs(studio.render(scene, [11])[0] - expected).mean() < 0.004


def test_the_file_follows_each_save(studio, tmp_path):
    load(studio, tmp_path)
    waiting = file_of(studio)
    assert waiting.is_file()
    save(tmp_path / "first")
    assert file_of(studio) == tmp_path / "first" / "sprite-videos" / waiting.name
    assert not waiting.exists()
    save(tmp_path / "copy", copy=True)
    assert file_of(studio).is_relative_to(tmp_path / "first")
    save(tmp_path / "second", relative_remap=False)
    shutil.rmtree(tmp_path / "first")
    for name in ("copy", "second"):
        moved = (tmp_path / name).rename(tmp_path / f"moved {name}")
        bpy.ops.wm.open_mainfile(filepath=str(moved / "ad.blend"))
        assert file_of(studio).is_relative_to(moved)
        assert studio.error(studio.sprites, "effects/video", [5]) < 0.004


def test_a_moved_project_renders_every_effect_without_the_add_on_or_scripts(studio, tmp_path):
    load(studio, tmp_path, "combined").render.use_motion_blur = False  # it is slow, and needs nothing of ours
    bpy.ops.sprites.duplicate(sprite="Card")
    bpy.ops.sprites.replace_text(sprite="Card.001", text="Hi")
    expected = studio.render(studio.sprites, [6])
    save(tmp_path / "first")
    save(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    moved = (tmp_path / "second").rename(tmp_path / "moved")
    script = """if True:
        import bpy, os, sys
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1] + "/ad.blend", use_scripts=False)
        scene = bpy.context.window.scene = bpy.data.scenes[sys.argv[2]]
        assert not hasattr(scene, "sprite_decompose")
        scene.view_layers[0].update()
        scene.frame_set(6)
        scene.render.filepath = "//frame.png"
        bpy.ops.render.render(write_still=True)
        os._exit(bpy.app.autoexec_fail)"""
    plain = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "plain")}
    subprocess.run([sys.executable, "-c", script, moved, studio.sprites.name], env=plain, check=True)
    np.testing.assert_allclose([studio.read(moved / "frame.png")], expected, atol=1.1 / 255)


def test_a_video_comes_back_with_undo_after_its_first_save(studio, tmp_path):
    load(studio, tmp_path)
    bpy.ops.ed.undo_push()
    bpy.ops.sprites.remove("EXEC_DEFAULT", True, sprite="Card")
    save(tmp_path / "first")
    bpy.ops.ed.undo()
    assert file_of(studio).is_relative_to(tmp_path / "first")
    assert studio.error(studio.sprites, "effects/video", [2]) < 0.004


def test_a_missing_file_is_named(studio, tmp_path):
    save(tmp_path / "project")
    scene, videos = load(studio, tmp_path), studio.module("importer.videos")
    assert videos.missing(scene) == []
    lost = file_of(studio)
    assert lost.parent == Path(bpy.data.filepath).with_name("sprite-videos")
    lost.unlink()
    (sentence,) = videos.missing(scene)
    assert "Footage" in sentence
    assert str(lost) in sentence
    with pytest.raises(RuntimeError, match=lost.name):
        bpy.ops.sprites.export(format="result", filepath=str(tmp_path / "out"))


def test_replacing_a_video_leaves_a_plain_picture(studio, tmp_path):
    scene = load(studio, tmp_path)
    bpy.ops.sprites.replace_image(sprite="Footage", filepath=str(studio.material / "new-logo.png"))
    assert studio.written_back(scene).sprites[0].video is None
    assert not any(image.source == "MOVIE" for image in bpy.data.images)
