import shutil

import bpy
import numpy as np
import pytest

ALL = range(1, 25)
sprites = bpy.ops.sprites


def test_remove_hide_reorder_and_duplicate(studio):
    scene = studio.load()
    sprites.hide(sprite="Logo")
    assert studio.error(scene, "removed", [14]) < 0.001
    sprites.hide(sprite="Logo", hidden=False)
    sprites.reorder(sprite="Logo", to="FORWARD")
    assert studio.order() == ["Background", "Title", "Logo", "Star"]
    sprites.reorder(sprite="Star", to="BACK")
    sprites.duplicate(sprite="Title")
    assert studio.order() == ["Background", "Star", "Title", "Title.001", "Logo"]
    sprites.retime(delay=5)  # the copy, which is now selected
    assert studio.keys("Title") == {("color", 3): [(3, 0), (11, 1)]}
    assert studio.keys("Title.001") == {("color", 3): [(8, 0), (16, 1)]}
    sprites.remove()
    sprites.remove(sprite="Logo")
    assert (len(studio.textures), len(bpy.data.materials), len(bpy.data.meshes), len(bpy.data.actions)) == (3, 3, 3, 2)
    assert studio.error(studio.edit, "removed", [14]) < 0.001
    with pytest.raises(RuntimeError, match=r"no sprite named Logo\. Choose from Background, Star, Title"):
        sprites.remove(sprite="Logo")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("remove", {}),
        ("duplicate", {}),
        ("replace_text", {"text": "New"}),
        ("transform", {"move": (9, 9)}),
        ("animate", {"mode": "EXIT", "effect": "FADE"}),
        ("retime", {"delay": 3}),
        ("animate", {"mode": "EXIT", "effect": "WIPE"}),
    ],
)
def test_an_edit_is_one_undo_step(studio, name, settings):
    def snapshot():
        return [(each, bpy.data.objects[each].type, studio.keys(each)) for each in studio.order()]

    studio.load()
    bpy.ops.ed.undo_push()
    before = snapshot()
    getattr(sprites, name)("EXEC_DEFAULT", True, sprite="Logo", **settings)
    assert snapshot() != before
    bpy.ops.ed.undo()
    assert snapshot() == before


@pytest.mark.parametrize(("size", "align"), [((30, 60), "CENTER"), ((900, 900), "LEFT")])
def test_a_new_picture_keeps_its_proportions_and_the_motion(studio, tmp_path, size, align):
    studio.load()
    image = bpy.data.images.new("new", *size)
    image.generated_color, image.filepath_raw, image.file_format = (1, 0, 1, 1), str(tmp_path / "new.jpg"), "JPEG"
    image.save()
    old, frames = studio.extents("Logo", 16), [key[0] for key in studio.keys("Logo")["location", 0]]
    sprites.replace_image(sprite="Logo", filepath=image.filepath_raw, align=align)
    rows, columns = np.nonzero(studio.render(studio.sprites, [16])[0, :54, :96, 2] > 0.8)
    assert (rows.min(), rows.max()) == (14, 37)
    assert np.ptp(columns) + 1 == 24 * size[0] / size[1]
    assert columns.min() - 96 == pytest.approx(old[0] + (0 if align == "LEFT" else 18), abs=0.01)
    assert [key[0] for key in studio.keys("Logo")["location", 0]] == frames
    assert studio.extents("Logo", 1)[2] < -96


def test_text_takes_the_old_colour_size_and_motion(studio):
    scene = studio.load()
    old, keys = studio.extents("Title", 16), studio.keys("Title")
    sprites.replace_text(sprite="Title", text="Hello")
    text, new = bpy.data.objects["Title"], studio.extents("Title", 16)
    assert (text.type, text.data.body, studio.keys("Title")) == ("FONT", "Hello", keys)
    np.testing.assert_allclose([new[1], new[3], new[0] + new[2]], [old[1], old[3], old[0] + old[2]], atol=1.5)
    faded, full = studio.render(scene, [1, 16])[:, 60:, :, :3] * 255
    assert (np.abs(full - (255, 64, 96)).max(-1) < 1.5).sum() > 40
    assert faded[..., 0].max() < 30


def test_text_over_several_lines_keeps_their_spacing_and_wraps(studio):
    studio.load("words")
    old = studio.extents("Words", 16)
    sprites.replace_text(sprite="Words", text="Big deal ends")
    assert bpy.data.objects["Words"].data.body == "Big deal\nends"
    np.testing.assert_allclose(studio.extents("Words", 16)[[0, 1, 3]], old[[0, 1, 3]], atol=2)


@pytest.mark.parametrize(("name", "align"), [("Title", "CENTER"), ("Logo", "LEFT"), ("Star", "RIGHT")])
def test_text_that_is_too_long_for_the_frame_is_set_smaller(studio, name, align):
    studio.load()
    old = studio.extents(name, 16)
    sprites.replace_text(sprite=name, text="A very happy new year to you", align=align)
    new = studio.extents(name, 16)
    assert -96 < new[0] < new[2] < 96
    assert new[2] - new[0] > 0.7 * (old[2] - old[0])
    assert old[1] - 2 < new[1] < new[3] < old[3] + 2


def test_text_for_a_block_of_lettering_is_wrapped_in_its_place(studio):
    studio.load()
    sprites.transform(sprite="Star", move=(-58, -24), scale=3.2)
    old = studio.extents("Star", 16)
    sprites.replace_text(sprite="Star", text="A happy new year")
    assert "\n" in bpy.data.objects["Star"].data.body
    assert ((studio.extents("Star", 16) - old) * (-1, -1, 1, 1)).max() < 9


@pytest.mark.parametrize(("name", "sprite", "files"), [("ad", "Logo", 1), ("oddities", "Counter", 12)])
def test_a_texture_goes_out_for_painting_and_comes_back(studio, tmp_path, name, sprite, files):
    scene = studio.load(name)
    sprites.save_texture(sprite=sprite, filepath=str(tmp_path / "paint.png"))
    with pytest.raises(RuntimeError, match="exists"):
        sprites.save_texture(sprite=sprite, filepath=str(tmp_path / "paint.png"))
    sprites.reload_texture(sprite=sprite)
    assert studio.error(scene, name, [14, 20]) < 0.001
    saved, place = list(tmp_path.iterdir()), studio.extents(sprite, 22)
    assert len(saved) == files
    for path in saved:
        shutil.copy(studio.material / "new-logo.png", path)
    sprites.reload_texture(sprite=sprite)
    left, bottom = (place[:2] + 3).astype(int)
    np.testing.assert_allclose(studio.render(scene, [22])[0, 54 - bottom, 96 + left] * 255, (192, 64, 255, 255), atol=1)


def test_a_transform_takes_all_the_keys_along_and_keeps_the_way_in(studio):
    studio.load()
    outside, keys = studio.extents("Logo", 1)[2], studio.keys("Logo")
    sprites.transform(sprite="Logo", move=(50, -10), scale=1.5, rotate=0.2)
    assert studio.values("Logo", "x", [9, 24]) == pytest.approx([-6, -6], abs=1e-3)
    assert studio.values("Logo", "y", ALL) == pytest.approx([18] * 24)
    assert (studio.values("Logo", "scale_x", [5]), studio.values("Logo", "rotation", [5])) == pytest.approx((1.5, 0.2))
    assert studio.extents("Logo", 1)[2] == pytest.approx(outside, abs=0.01)
    sliders = bpy.data.objects["Logo"].sprite_controls
    assert sliders.offset[:] == pytest.approx((50, -10))
    sliders.offset, sliders.size, sliders.turn = (0, 0), 1, 0
    np.testing.assert_allclose(studio.keys("Logo")["location", 0], keys["location", 0], atol=1e-4)


def test_selected_sprites_scale_and_turn_together(studio):
    studio.load()
    logo, star = studio.extents("Logo", 15), studio.extents("Star", 15)
    bpy.data.objects["Logo"].select_set(True, view_layer=studio.sprites.view_layers[0])  # and the star is already
    sprites.transform(scale=0.5, rotate=np.pi, move=(0, -20))
    centre = (np.minimum(logo, star)[:2] + np.maximum(logo, star)[2:]) / 2
    for name, before in (("Logo", logo), ("Star", star)):
        expected = centre - (before.reshape(2, 2)[::-1] - centre) / 2 + (0, -20)
        np.testing.assert_allclose(studio.extents(name, 15), expected.ravel(), atol=0.01)
    assert studio.extents("Logo", 1)[2] < -96


def test_a_texts_words_colour_and_font_can_be_changed(studio):
    studio.load()
    sprites.replace_text(sprite="Logo", text="Go")
    text = bpy.data.objects["Logo"]
    text.sprite_controls.words, text.sprite_controls.colour = "A longer line", (0, 1, 0)
    sprites.set_font(filepath=bpy.utils.system_resource("DATAFILES", path="fonts") + "/DejaVuSansMono.woff2")
    assert (text.data.body, text.color[:], bool(text.data.font.packed_file)) == ("A longer line", (0, 1, 0, 1), True)
    assert studio.extents("Logo", 1)[2] < -96
    with pytest.raises(RuntimeError, match="as a font"):
        sprites.set_font(filepath=str(studio.material / "new-logo.png"))


@pytest.mark.parametrize(
    ("effect", "channel"),
    [
        ("SLIDE", "x"),
        ("SCALE", "opacity"),
        ("FADE", "opacity"),
        ("ZOOM", "scale_y"),
        ("SHAKE", "x"),
        ("SPIN", "scale_x"),
        ("FLASH", "opacity"),
    ],
)
def test_each_animation_on_top_as_an_entrance_and_as_an_exit(studio, effect, channel):
    def is_seen(frame):
        left, _, right, _ = studio.extents("Star", frame)
        return bool(studio.values("Star", "opacity", [frame]) > 0 and right > max(left + 1e-3, -96) and left < 96)

    studio.load()
    own, before = studio.keys("Star"), studio.values("Star", channel, ALL)
    sprites.animate(sprite="Star", effect=effect, start=12, duration=7)
    changed = np.abs(studio.values("Star", channel, ALL) - before) > 1e-3
    assert changed[12:18].any()
    assert not changed[:12].any()
    assert not changed[18:].any()
    assert own.items() <= studio.keys("Star").items()

    studio = type(studio)()
    studio.load()
    rest = studio.extents("Star", 15)
    sprites.animate(sprite="Star", mode="ENTRANCE", effect=effect, duration=7)
    sprites.animate(sprite="Star", mode="EXIT", effect=effect, start=15, duration=7)
    assert [is_seen(frame) for frame in (1, 4, 12, 15, 23, 24)] == [False, False, True, True, False, False]
    np.testing.assert_allclose([studio.extents("Star", frame) for frame in (12, 15)], [rest, rest], atol=1e-3)
    assert np.ptp(studio.values("Star", channel, range(5, 12))) > 0.1
    assert effect in ("SCALE", "ZOOM") or np.ptp(studio.values("Star", "scale_y", ALL)) < 1e-6
    assert effect in ("SLIDE", "SHAKE") or ("location", 0) not in studio.keys("Star")


def test_animations_that_overlap_add_up(studio):
    studio.load()
    for start in (1, 7):
        sprites.animate(sprite="Title", effect="ROTATE", start=start, duration=12, amount=0.5)
    assert studio.values("Title", "rotation", [1, 7, 13, 19]) / -np.pi == pytest.approx([0, 0.5, 1.5, 2], abs=1e-5)


def test_retiming_an_entrance_leaves_the_exit(studio):
    studio.load()
    zoom, x = studio.values("Star", "scale_x", ALL), studio.values("Star", "x", ALL)
    sprites.retime(sprite="Star", part="ENTRANCE", delay=3)
    assert studio.values("Star", "scale_x", range(4, 25)) == pytest.approx(zoom[:21], abs=1e-5)
    assert studio.values("Star", "x", ALL) == pytest.approx(x)
    with pytest.raises(RuntimeError, match="past its other keys"):
        sprites.retime(sprite="Star", part="ENTRANCE", delay=9)
    with pytest.raises(RuntimeError, match="has no exit"):
        sprites.retime(sprite="Logo", part="EXIT", delay=1)


def test_retiming_all_lengthens_the_scene_and_its_strip(studio):
    scene = studio.load("oddities")
    sprites.retime(part="ALL_SPRITES", speed=0.5)
    assert (scene.frame_end, scene.timeline_markers["Shot 2"].frame) == (48, 25)
    expected = np.load(studio.material / "oddities.npy")[[5, 15, 21]] / 255
    assert np.abs(studio.render(studio.edit, [11, 31, 43]) - expected).mean() < 0.001


def test_reframing_covers_the_frame_and_keeps_what_is_off_it(studio):
    scene = studio.load()
    sprites.reframe(aspect="9:16")
    assert (scene.render.resolution_x, scene.render.resolution_y) == (108, 192)
    assert (studio.extents("Background", 1) * (-1, -1, 1, 1) > (53, 95, 53, 95)).all()
    assert all((np.abs(studio.extents(name, 15)) < (54, 96, 54, 96)).all() for name in ("Logo", "Title", "Star"))
    sprites.reframe(width=400, height=108)
    assert studio.extents("Logo", 1)[2] < -200
    assert studio.extents("Star", 24)[0] > 198
    sprites.reframe(aspect="ORIGINAL")
    assert studio.error(scene, "ad") < 0.001


@pytest.fixture
def as_preview(studio):
    """A render then shows what the sequencer's preview does."""
    handlers, ending = bpy.app.handlers.render_init, studio.module("editing.compare")._before_render
    handlers.remove(ending)
    yield
    handlers.append(ending)


@pytest.mark.parametrize("view", ["SOURCE", "DIFFERENCE", "INVENTED"])
def test_no_render_and_no_saved_file_shows_a_check(studio, view, tmp_path):
    scene = studio.load("oddities")
    sprites.compare(view=view)
    assert studio.error(studio.edit, "oddities", [0]) < 0.001
    sprites.compare(view=view)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "ad.blend"))
    assert scene.sprite_controls.view == "RESULT"
    studio.strips[scene.name].mute = True  # the user's own choice
    assert studio.error(studio.edit, "ad", [0]) < 0.001


def test_comparing_with_the_source_and_showing_invented_pixels(studio, as_preview):
    studio.load()
    sprites.remove(sprite="Logo")
    sprites.compare(view="DIFFERENCE")
    difference = studio.render(studio.edit, [16])[0, ..., :3]
    assert difference[16:36, 20:60].mean() > 0.2
    assert difference[:, 80:].max() < 0.03
    sprites.compare(view="SOURCE")
    assert studio.error(studio.edit, "ad", [15]) < 0.001

    sprites.import_result(directory=str(studio.material / "oddities"))
    sprites.compare(view="INVENTED")
    marked = studio.render(studio.edit, [1])[0, 90:] - np.load(studio.material / "oddities.npy")[0, 90:] / 255
    assert np.abs(marked[:, :98]).mean() > 0.1
    assert np.abs(marked[:, 102:]).max() < 0.01
    sprites.compare(view="RESULT")
    assert studio.error(studio.edit, "oddities", [0]) < 0.001


def test_edit_sprites_and_back_carry_the_playhead(studio):
    studio.add_movie(start=11)
    sprites.import_result(directory=str(studio.material / "ad"))
    studio.edit.frame_current = 15
    sprites.edit()
    assert (bpy.context.scene, studio.sprites.frame_current) == (studio.sprites, 5)
    sprites.remove(sprite="Logo")
    studio.sprites.frame_current = 9
    sprites.back()
    assert (bpy.context.scene, studio.edit.frame_current) == (studio.edit, 19)


def test_refitting_keeps_whole_sprite_edits_and_spares_edited_keys(studio):
    studio.load()
    sprites.transform(sprite="Logo", move=(20, 5), scale=1.2)
    sprites.retime(sprite="Logo", delay=2)
    studio.module("importer.animation").base(bpy.data.objects["Star"], "x").fcurve.keyframe_points[1].co.y += 0.1
    star, places = studio.keys("Star"), [studio.extents("Logo", frame) for frame in range(5, 25)]
    sprites.refit(tolerance=0)
    assert len(studio.keys("Logo")["location", 0]) > 7
    np.testing.assert_allclose([studio.extents("Logo", frame) for frame in range(5, 25)], places, atol=0.1)
    assert studio.keys("Star") == star
    assert "Star" in studio.module("ui.running").session.outcome.warnings[0]
    sprites.refit(tolerance=0.5)
    assert len(studio.keys("Logo")["location", 0]) <= 3


def test_refitting_after_a_reframe_and_a_retime_keeps_both(studio):
    def places():
        return [studio.extents(name, frame) for name in ("Background", "Coin", "Counter") for frame in (27, 35, 48)]

    scene = studio.load("oddities")
    sprites.reframe(width=300, height=120)
    sprites.retime(part="ALL_SPRITES", speed=0.5)
    sprites.animate(sprite="Coin", effect="SLIDE", start=30, duration=10)
    before, pictures = places(), studio.render(scene, [35])
    sprites.refit(tolerance=0)
    np.testing.assert_allclose(places(), before, atol=0.2)
    assert np.abs(studio.render(scene, [35]) - pictures).mean() < 0.001


def test_a_copy_of_a_sheared_or_flexible_sprite_is_the_same_and_apart(studio):
    scene = studio.load("oddities")
    for name in ("Leaning", "Counter"):
        sprites.duplicate(sprite=name)
        sprites.retime(sprite=name, delay=1)
        sprites.remove(sprite=name)
    assert studio.error(scene, "oddities", [5, 20]) < 0.002


def test_without_its_background_the_scene_is_transparent(studio):
    scene = studio.load()
    sprites.hide(sprite="Background")
    assert studio.render(scene, [16])[0, [100, 26], [5, 40], 3].tolist() == [0, 1]
    sprites.hide(sprite="Background", hidden=False)
    sprites.transform(sprite="Background", scale=0.5)
    assert studio.render(scene, [16])[0, 100, 5].tolist() == [0, 0, 0, 1]


def test_split_and_merge_keep_the_picture_and_the_motion(studio):
    scene = studio.load("words")
    sprites.split(sprite="Words", pieces="WORDS")
    assert studio.order() == ["Background", "Words 1", "Words 2", "Words 3", "Dot"]
    sprites.split(sprite="Dot", box=(0, 0, 7, 14))
    assert studio.error(scene, "words", [3, 14]) < 0.001
    sprites.merge(sprite="Words 1", other="Words 2")
    assert studio.order() == ["Background", "Words 1", "Words 3", "Dot 1", "Dot 2"]
    assert studio.error(scene, "words", [3, 14]) < 0.001


def test_the_parts_of_a_hidden_sprite_stay_hidden(studio):
    studio.load("words")
    sprites.hide(sprite="Words", hidden=True)
    sprites.split(sprite="Words", pieces="WORDS")
    assert [bpy.data.objects[name].hide_render for name in studio.order()] == [False, True, True, True, False]
