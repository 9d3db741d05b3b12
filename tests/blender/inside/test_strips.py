"""Strips of every kind, against Blender's own decoding. See echo_core.py."""

import os
import shlex
import shutil
import sys

import bpy
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("echo_core")


@pytest.fixture
def studio(studio):
    studio.edit.render.resolution_x = studio.edit.render.resolution_y = 64
    studio.edit.view_settings.view_transform = "Standard"
    return studio


@pytest.fixture
def times(studio):
    return studio.module("sequencer.strips")


def add_from_menu(studio, name):
    """As the Add menu does, which keeps the file's speed in a scene of another rate."""
    area = bpy.context.screen.areas[0]
    area.type = "SEQUENCE_EDITOR"
    with bpy.context.temp_override(area=area):
        settings = {"sound": False, "use_framerate": False, "fit_method": "ORIGINAL", "set_view_transform": False}
        bpy.ops.sequencer.movie_strip_add(filepath=str(studio.material / name), frame_start=5, channel=1, **settings)
    return studio.edit.sequence_editor.active_strip


def add_sequence(studio, numbers, folder=None):
    first, *rest = (f"shot.{number}.png" for number in numbers)
    strip = studio.strips.new_image("shot", str((folder or studio.material / "sequence") / first), 1, 1)
    for name in rest:
        strip.elements.append(name)
    studio.edit.sequence_editor.active_strip = strip
    return strip


def before_and_after(studio, times, strip, every=1):
    """The edit's frames without the result and with it, which must span the same time."""
    start, end = times.span(strip)
    frames = sorted({*range(start, end, every), end - 1})
    before = studio.render(studio.edit, frames)
    bpy.ops.sprites.decompose()
    (shown,) = (each for each in studio.strips if each.type == "SCENE")
    assert times.span(shown) == (start, end)
    strip.mute = True
    return before, studio.render(studio.edit, frames)


def numbers(frames):
    return np.round((frames[:, 32, 32, 0] * 255 - 20) / 10).astype(int)


def notes(studio):
    return studio.sprites.sprite_decompose.notes.splitlines()


def test_a_trimmed_moved_and_transformed_strip(studio, times):
    strip = studio.add_movie("count.mp4", start=7)
    times.set_time(strip, "animation_offset_start", 2)
    times.set_span(strip, times.span(strip)[0] + 3, times.span(strip)[1] - 4)
    held = strip.transform
    held.offset_x, held.offset_y, held.scale_x, held.scale_y, held.rotation, held.origin = (
        5,
        -3,
        1.2,
        0.9,
        0.3,
        (0.4, 0.6),
    )
    strip.use_flip_y, strip.crop.min_x, strip.crop.max_y = True, 4, 3
    bpy.ops.sprites.add_box(frame=9, box=(30, 20, 4, -5))
    strip.sprite_decompose.quality, strip.sprite_decompose.use_tolerance = "DRAFT", True
    before, after = before_and_after(studio, times, strip, every=3)
    assert numbers(before).tolist() == numbers(after).tolist() == [5, 8, 11, 14, 15]
    assert np.abs(before - after).mean() < 0.004
    assert notes(studio) == ["Sprite 1 4 [4, 0, 30, 20]", "draft 0.5 auto"]


@pytest.mark.parametrize("name", ["variable.mp4", "held.mp4", "count.gif", "fast.mp4"])
def test_a_strip_that_plays_frame_for_frame_shows_the_same_pictures(studio, times, name):
    before, after = before_and_after(studio, times, studio.add_movie(name))
    assert numbers(after).tolist() == numbers(before).tolist()
    assert len(set(numbers(before))) > 10


def test_pictures_that_blender_repeats_are_solved_once(studio, times):
    strip = studio.add_movie("uneven.gif")
    assert strip.fps == 100
    times.set_span(strip, 14, 60)
    bpy.ops.sprites.add_box(frame=35, box=(4, 4, 30, 20))
    before, after = before_and_after(studio, times, strip, every=5)
    assert np.abs(numbers(after) - numbers(before)).max() <= 1 < np.ptp(numbers(after))
    bpy.ops.sprites.solve_again(sprite="Video")
    result = studio.written_back(studio.sprites)
    assert len(result.sprites[0].textures) == result.frame_count < 16
    assert notes(studio)[0] == f"Sprite 1 {int(0.35 * result.fps) - result.first_frame} [4, 4, 30, 20]"


@pytest.mark.parametrize(("name", "fps"), [("fast.mp4", 12), ("count.mp4", 30), ("variable.mp4", 24)])
def test_a_strip_of_another_rate_than_the_scene_stays_in_sync(studio, times, name, fps):
    studio.edit.render.fps = fps
    strip = add_from_menu(studio, name)
    times.set_span(strip, 8, times.span(strip)[1] - 1)
    timing, every = studio.module("sequencer.source"), 1 + fps // 8
    before, after = before_and_after(studio, times, strip, every)
    assert timing.timing_of(strip).speed == pytest.approx(strip.fps / fps)
    assert studio.sprites.render.fps / studio.sprites.render.fps_base == pytest.approx(fps)
    # A slow strip shows the nearest picture, half of one early, where the sprites keep the file's own time.
    assert np.abs(numbers(after) - numbers(before)).max() <= (fps > strip.fps) + (name == "variable.mp4")


@pytest.mark.parametrize(
    ("name", "box"), [("turned.mp4", [0, 36, 8, 48]), ("mirrored.mp4", None), ("anamorphic.mp4", [0, 0, 24, 8])]
)
def test_a_file_that_players_turn_or_stretch_still_lies_on_its_strip(studio, times, name, box):
    strip = studio.add_movie(name)
    width, height = strip.elements[0].orig_width, strip.elements[0].orig_height
    shown = studio.render(studio.edit, [1])[0]
    rows, columns = np.nonzero((shown[..., 0] > 0.9) & (shown[..., 1] < 0.1))
    red = (
        np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) - [32 - width / 2, 32 - height / 2] * 2
    )
    bpy.ops.sprites.add_box(frame=0, box=red, name="Red")
    before, after = before_and_after(studio, times, strip, every=20)
    assert np.abs(before - after).mean() < 0.004
    assert box is None or notes(studio)[0] == f"Red 0 {box}"


def test_an_image_sequence_from_the_middle_of_its_folder(studio, times):
    strip = add_sequence(studio, range(1004, 1014))
    times.set_span(strip, 3, 9)
    before, after = before_and_after(studio, times, strip)
    assert numbers(after).tolist() == numbers(before).tolist() == [5, 6, 7, 8, 9, 10]


def test_a_strip_inside_a_meta_strip_in_a_half_size_edit(studio, times):
    studio.edit.render.resolution_x = studio.edit.render.resolution_y = 128
    studio.edit.render.resolution_percentage = 50
    strip, area = studio.add_movie("count.mp4"), bpy.context.screen.areas[0]
    area.type, strip.select = "SEQUENCE_EDITOR", True
    with bpy.context.temp_override(area=area):
        bpy.ops.sequencer.meta_make()
    meta, studio.edit.sequence_editor.active_strip = strip.parent_meta(), strip
    before = studio.render(studio.edit, [4])
    bpy.ops.sprites.decompose()
    strip.mute = True
    assert [each.type for each in times.inside(meta)] == ["MOVIE", "SCENE"]
    after = studio.render(studio.edit, [4])
    assert numbers(after) == numbers(before) == 3
    assert np.abs(after - before).mean() < 0.004


def test_a_relative_path_with_odd_characters(studio, times, tmp_path):
    folder = tmp_path / "-ünï {stem} 動画 $HOME"
    folder.mkdir()
    shutil.copy(studio.material / "count.mp4", folder / "-é 'a' #1.mp4")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "edit.blend"))
    strip = studio.add_movie("count.mp4")
    strip.filepath = "//-é 'a' #1.mp4"
    bpy.ops.sprites.add_box(frame=0, box=(0, 0, 9, 9), name='--a,b:"c"')
    before, after = before_and_after(studio, times, strip, every=10)
    assert numbers(after).tolist() == numbers(before).tolist() == [0, 10, 19]
    assert notes(studio)[0] == '--a,b:"c" 0 [0, 0, 9, 9]'


def test_boxes_follow_the_strip_and_are_saved(studio, times, tmp_path):
    studio.edit.render.fps = 24
    strip = add_from_menu(studio, "count.mp4")
    bpy.ops.sprites.add_box(frame=6, box=(0, 0, 12, 8))
    bpy.ops.sprites.add_box(frame=2, box=(5, 5, 20, 20))
    strip.transform.offset_x, strip.transform.scale_y, strip.transform.rotation, strip.use_flip_x = 4, 1.5, 0.4, True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "boxes.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "boxes.blend"))
    strip = studio.strips[0]
    bpy.ops.sprites.jump_to_box(index=0)
    assert studio.module("sequencer.boxes").on_current_frame(strip) == [0]
    shown = studio.render(studio.edit, [studio.edit.frame_current])
    rows, columns = np.nonzero((shown[0, ..., 0] > 0.6) & (shown[0, ..., 1] < 0.1))
    drawn_at = studio.module("sequencer.placement").to_view(strip) @ (6, 4, 1)
    assert numbers(shown) == 6
    np.testing.assert_allclose(drawn_at, (columns.mean() - 31.5, 31.5 - rows.mean()), atol=0.7)
    studio.edit.frame_current += 8
    bpy.ops.sprites.repeat_box()
    bpy.ops.sprites.remove_box(index=1)
    assert [(box.name, box.frame) for box in strip.sprite_decompose.boxes] == [("Sprite 1", 6), ("Sprite 1", 10)]


@pytest.mark.parametrize(
    ("frame", "box", "message"),
    [(20, (0, 0, 9, 9), "from 0 to 19"), (0, (60, 0, 90, 9), "off the frame"), (0, (5, 5, 5, 20), "empty")],
)
def test_a_bad_box_is_refused(studio, frame, box, message):
    strip = studio.add_movie("count.mp4")
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.sprites.add_box(frame=frame, box=box)
    assert len(strip.sprite_decompose.boxes) == 0


def speed_control(studio, strip):
    length = {"length": 20} if bpy.app.version >= (5, 0) else {"frame_end": 21}
    studio.strips.new_effect(
        "Speed", "SPEED", 2, 1, **length, **{"seq1" if bpy.app.version < (4, 5) else "input1": strip}
    )


def retime(studio, strip):
    area = bpy.context.screen.areas[0]
    area.type, strip.select = "SEQUENCE_EDITOR", True
    with bpy.context.temp_override(area=area):
        bpy.ops.sequencer.retiming_segment_speed_set(speed=50)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda studio, strip: setattr(strip, "use_reverse_frames", True), "count.mp4 is reversed"),
        (speed_control, "count.mp4 is retimed by a Speed Control"),
        (retime, "count.mp4 is retimed"),
        (lambda studio, strip: setattr(strip, "strobe", 3), "Strobe"),
        (lambda studio, strip: setattr(strip, "filepath", "/no/such.mp4"), "is missing"),
        (lambda studio, strip: setattr(strip, "filepath", "//count.mp4"), "not saved"),
        (lambda studio, strip: studio.add_movie("animated.png"), "animated PNG"),
        (lambda studio, strip: add_sequence(studio, [1001]), "still image"),
        (lambda studio, strip: add_sequence(studio, [1001, 1002, 1005]), "from shot.1005.png on"),
    ],
)
def test_a_strip_that_cannot_be_followed_is_refused_by_name(studio, spoil, message):
    spoil(studio, studio.add_movie("count.mp4"))
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.sprites.decompose()
    assert len(bpy.data.scenes) == 1


def test_the_cores_error_reaches_the_panel(studio, tmp_path):
    folder = shutil.copytree(studio.material / "sequence", tmp_path / "sequence")
    strip = add_sequence(studio, range(1001, 1010), folder)
    (folder / "shot.1005.png").unlink()
    with pytest.raises(RuntimeError, match="lacks image 1005"):
        bpy.ops.sprites.decompose()
    assert "lacks image 1005" in studio.module("ui.running").session.error
    assert studio.strips[:] == [strip]


def test_foreign_colour_spaces_are_refused_before_the_core_runs(studio, monkeypatch):
    monkeypatch.setattr(studio.module("importer.textures"), "UNCHANGED", "Missing")
    monkeypatch.setenv("SPRITECORE", shlex.join([sys.executable, "-c", "exit(1)"]))
    studio.add_movie("count.mp4")
    with pytest.raises(RuntimeError, match="without the OCIO variable"):
        bpy.ops.sprites.decompose()


@pytest.mark.parametrize("online", [False, True])
def test_the_core_is_offline_when_blender_is(studio, monkeypatch, online):
    tell = "import os, sys; sys.exit('offline=' + os.environ.get('HF_HUB_OFFLINE', 'no'))"
    monkeypatch.setenv("SPRITECORE", shlex.join([sys.executable, "-c", tell]))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", online)
    studio.add_movie("count.mp4")
    with pytest.raises(RuntimeError, match=f"stopped unexpectedly.*offline={'no' if online else 1}"):
        bpy.ops.sprites.decompose()


def test_set_up_needs_online_access_and_reports_the_installers_error(studio, monkeypatch, tmp_path):
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.sprites.set_up_core()
    (tmp_path / "file").touch()
    for name in ("XDG_DATA_HOME", "LOCALAPPDATA", "HOME"):
        monkeypatch.setenv(name, os.fspath(tmp_path / "file"))
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
    with pytest.raises(RuntimeError, match="sprite-decompose"):
        bpy.ops.sprites.set_up_core()
