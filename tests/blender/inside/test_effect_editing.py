"""The edits, on scenes that have effects, groups, touch-ups and videos."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

sprites = bpy.ops.sprites


def opened(studio, name):
    scene = studio.build(name)
    studio.open(scene)
    return scene


def expected(studio, name):
    return np.load(studio.material / "effects" / f"{name}.npy") / 255


def differs(first, second):
    return np.abs(first - second)[..., :3].mean((-3, -2, -1)).max()


def alone(studio, name, frames):
    """(n, h, w) the alpha of one sprite."""
    for other in studio.order():
        sprites.hide(sprite=other, hidden=other != name)
    return studio.render(studio.sprites, frames)[..., 3]


def effects_of(studio, name):
    return studio.module("importer.effects").read(bpy.data.objects[name])


def touched_up(studio, name="Card"):
    stage = studio.module("importer.axes").Stage.as_edited(studio.sprites)
    found = studio.module("importer.touch_ups").read(bpy.data.objects[name], stage)
    return [frame + 1 for each in found for frame in each.frames]


def test_each_effect_is_added_keyed_and_removed(studio):
    scene = studio.load()
    sprites.group(sprite="Logo", others="Star")
    for name in ("Title", "Background", "Group"):
        for effect in ("WINDOW", "REVEAL", "COLOUR", "BLUR", "MOTION_BLUR"):
            sprites.add_effect(sprite=name, effect=effect)
            sprites.key_effect(sprite=name, effect=effect)
        found = effects_of(studio, name)
        assert found.motion_blur
        assert [len(curve.keys) for curve in found.curves().values()] == [1] * 14
    with pytest.raises(RuntimeError, match="has a blur already"):
        sprites.add_effect(sprite="Title", effect="BLUR")
    for effects in (("BLUR", "MOTION_BLUR"), ("WINDOW", "REVEAL", "COLOUR")):  # the last three start by doing nothing
        for name in ("Title", "Background", "Group"):
            for effect in effects:
                sprites.remove_effect(sprite=name, effect=effect)
        assert studio.error(scene, "ad", [14]) < 0.001
    assert (len(scene.objects), len(studio.textures)) == (6, 4)


@pytest.mark.parametrize(
    ("effect", "side"), [("WIPE", "LEFT"), ("WIPE", "TOP"), ("IRIS", "LEFT"), ("TYPEWRITER", "LEFT")]
)
def test_a_mask_brings_a_sprite_in_and_still_covers_longer_text(studio, effect, side):
    studio.load()
    sprites.animate(sprite="Title", mode="ENTRANCE", effect=effect, side=side, start=3, duration=10)
    sprites.retime(sprite="Title", part="ENTRANCE", delay=2)
    for words in (None, "Hi to you all"):
        if words:
            sprites.replace_text(sprite="Title", text=words)
        before, half, nearly, whole = alone(studio, "Title", [5, 9, 14, 20])
        assert not before.any()
        assert 0.15 < half.sum() / whole.sum() < 0.7
        assert nearly.sum() / whole.sum() > (0.8 if effect == "TYPEWRITER" else 0.999)
        (rows, columns), (all_rows, all_columns) = (np.nonzero(each > 0.5) for each in (half, whole))
        left, _, right, _ = studio.extents("Title", 20)
        assert np.ptp(all_columns) == pytest.approx(right - left, abs=3)
        assert side == "TOP" or (columns.min() == all_columns.min()) == (effect != "IRIS")
        assert (rows.max() < all_rows.max()) if side == "TOP" else columns.max() < all_columns.max()
        if effect == "TYPEWRITER":  # no letter is cut
            assert whole[:, columns.max() + 1].max() < 0.5


def test_the_masks_of_an_entrance_and_an_exit_are_replaced_apart(studio):
    def shown():
        found = alone(studio, "Title", [3, 6, 12, 20, 23]).sum((1, 2))
        return ["none" if share < 0.001 else "part" if share < 0.99 else "all" for share in found / found[2]]

    studio.load()
    sprites.animate(sprite="Title", mode="ENTRANCE", effect="WIPE", start=3, duration=7)
    for effect, has_reveal in (("WIPE", False), ("IRIS", True)):
        sprites.animate(sprite="Title", mode="EXIT", effect=effect, side="RIGHT", start=16, duration=7)
        assert shown() == ["none", "part", "all", "part", "none"]
        assert bool(effects_of(studio, "Title").reveal) == has_reveal
    with pytest.raises(RuntimeError, match="no mask to spare"):
        sprites.animate(sprite="Title", mode="ENTRANCE", effect="TYPEWRITER")
    sprites.animate(sprite="Title", mode="ENTRANCE", effect="FOCUS", start=3, duration=7)
    found = effects_of(studio, "Title")
    assert (found.window, [key.value > 0 for key in found.blur.keys]) == (None, [True, False])
    sprites.animate(sprite="Title", mode="ENTRANCE", effect="FADE", duration=5)
    sprites.animate(sprite="Title", mode="EXIT", effect="NONE")
    assert effects_of(studio, "Title").is_plain
    with pytest.raises(RuntimeError, match="an entrance or an exit"):
        sprites.animate(sprite="Title", mode="ON_TOP", effect="WIPE")


@pytest.mark.parametrize("holder", ["Logo", "Group"])
def test_what_slides_from_behind_an_edge_still_does_when_it_is_longer(studio, holder):
    studio.load()
    sprites.group(sprite="Logo")
    sprites.add_effect(sprite=holder, effect="WINDOW")
    edge = studio.extents("Logo", 16)[0] - 4
    sprites.replace_text(sprite="Logo", text="Go further", align="LEFT")
    start, middle, rest = alone(studio, "Logo", [1, 3, 16])
    assert not start.any()
    assert np.flatnonzero(middle.any(0)).min() - 96 == pytest.approx(edge, abs=6)
    assert np.flatnonzero(rest.any(0)).max() - 96 == pytest.approx(studio.extents("Logo", 16)[2], abs=2)


def test_a_groups_slide_is_lengthened_for_longer_text(studio):
    studio.load()
    sprites.group(sprite="Title")
    sprites.animate(mode="ENTRANCE", effect="SLIDE", side="LEFT", start=1, duration=8)
    sprites.replace_text(sprite="Title", text="Hello again")
    assert studio.extents("Title", 1)[2] < -96


def test_new_content_keeps_the_effects_and_drops_touch_ups_and_video(studio):
    scene = opened(studio, "combined")
    before = effects_of(studio, "Card")
    for name in ("Card", "Footage"):
        sprites.replace_image(sprite=name, filepath=str(studio.material / "new-logo.png"))
    footage, card = studio.written_back(scene).sprites
    assert (footage.video, card.touch_ups, card.parent) == (None, (), "group")
    after = effects_of(studio, "Card")
    assert replace(after, reveal=None, window=None) == replace(before, reveal=None, window=None)
    assert (after.reveal.progress, after.window.shape) == (before.reveal.progress, "ellipse")


def test_a_group_is_retimed_copied_moved_and_removed_as_one(studio):
    scene, truth = opened(studio, "on_group"), expected(studio, "on_group")
    sprites.duplicate(sprite="Group")
    assert studio.order() == ["Background", "Left", "Right", "Left.001", "Right.001"]
    sprites.retime(delay=-2)
    sprites.transform(move=(10, -6))
    sprites.hide(sprite="Group.001")
    assert differs(studio.render(scene, [5])[0], truth[4]) < 0.004
    sprites.hide(sprite="Group.001", hidden=False)
    sprites.remove(sprite="Group")
    assert len(scene.objects) == 6
    sprites.hide(sprite="Background")
    moved = studio.render(scene, [3])[0]
    sprites.retime(sprite="Group.001", delay=2)
    sprites.transform(sprite="Group.001", move=(-10, 6))
    assert differs(studio.render(scene, [5])[0, :-6, :-10], moved[6:, 10:]) < 0.001
    for name in ("Left.001", "Right.001"):
        sprites.remove(sprite=name)
    assert len(scene.objects) == 2


def test_a_window_turns_and_scales_with_its_sprite(studio):
    studio.load()
    sprites.animate(sprite="Title", mode="ENTRANCE", effect="WIPE", start=3, duration=10)
    before = alone(studio, "Title", [7])[0].sum()
    sprites.transform(sprite="Title", move=(5, 24), scale=1.3, rotate=np.pi / 2)
    half = alone(studio, "Title", [7])[0]
    assert half.sum() == pytest.approx(before * 1.3**2, rel=0.03)
    assert not half[:54].any()


@pytest.mark.parametrize("name", ["group", "on_group", "combined_keyed"])
def test_grouping_and_ungrouping_move_nothing(studio, name):
    scene, member = opened(studio, name), "Card" if name == "combined_keyed" else "Left"
    if name != "group":
        with pytest.raises(RuntimeError, match=r"each have a window|within the reveal"):
            sprites.ungroup(sprite="Group")
        sprites.remove_effect(sprite="Group", effect="REVEAL" if name == "on_group" else "WINDOW")
    before, keys = studio.render(scene, [2, 6]), studio.keys(member)
    sprites.group(sprite=member, name="Inner")
    assert differs(studio.render(scene, [6]), before[1:]) < 1e-4
    sprites.ungroup()
    assert studio.keys(member) == keys
    while bpy.data.objects[member].parent:
        sprites.ungroup(sprite=member)
    assert differs(studio.render(scene, [2, 6]), before) < 0.001


def test_ungrouping_keeps_the_keys_of_a_slide(studio):
    studio.load()
    sprites.group(sprite="Title")
    sprites.animate(mode="ENTRANCE", effect="SLIDE", start=1, duration=8)
    sprites.ungroup()
    assert [frame for frame, _ in studio.keys("Title")["location", 0]] == [1, 9]


def test_a_typed_duration_retimes_a_video_and_touch_ups(studio, tmp_path):
    scene = opened(studio, "video")
    sprites.retime(part="ALL_SPRITES", duration=16)
    assert (scene.frame_end, studio.written_back(scene).sound_speed) == (16, 0.5)
    assert differs(studio.render(scene, [1, 7, 15]), expected(studio, "video")[[0, 3, 7]]) < 0.004
    with pytest.raises(RuntimeError, match="is a video"):
        sprites.save_texture(sprite="Footage", filepath=str(tmp_path / "poster.png"))
    sprites.animate(sprite="Footage", mode="ENTRANCE", effect="FADE", duration=4)
    sprites.retime(sprite="Footage", part="ENTRANCE", seconds=0.5)
    assert studio.keys("Footage") == {("color", 3): [(1, 0), (7, 1)], ('["video_frame"]', 0): [(1, 0), (15, 7)]}

    studio = type(studio)()
    opened(studio, "touch_ups")
    sprites.retime(part="ALL_SPRITES", speed=0.5)
    assert touched_up(studio) == [3, 4, 5, 6, 11, 12]


def test_a_solved_video_layer_outlasts_its_job_and_is_solved_again(studio, echo_core, monkeypatch, tmp_path):
    monkeypatch.setenv("ECHO_VIDEO_FOLDER", str(tmp_path))
    studio.add_movie()
    sprites.decompose()
    sprites.retime(part="ALL_SPRITES", speed=0.5)
    sprites.replace_image(sprite="Video", filepath=str(studio.material / "new-logo.png"))
    sprites.solve_again(sprite="Video")
    assert differs(studio.render(studio.sprites, [7, 29]), np.load(studio.material / "ad.npy")[[3, 14]] / 255) < 0.005


def test_the_sound_is_retimed_with_all_sprites(studio, tmp_path):
    scene = studio.load()
    sprites.retime(part="ALL_SPRITES", speed=2, delay=6)
    sprites.export(format="result", filepath=str(tmp_path / "quick"))
    sprites.import_result(directory=str(tmp_path / "quick"))
    for result in map(studio.written_back, (scene, studio.sprites)):
        assert (result.sound_speed, result.sound_delay) == (2, 0.5)


def test_an_entrance_takes_its_touch_ups_along_and_away(studio):
    scene = studio.load()
    touch_ups, stage = studio.module("importer.touch_ups"), studio.module("importer.axes").Stage.as_edited(scene)
    first, second = studio.result("touch_ups").sprites[1].touch_ups
    touch_ups.write(
        bpy.data.objects["Logo"], [replace(first, frames=(8, 9, 10)), replace(second, frames=(14, 19))], stage
    )
    sprites.retime(sprite="Logo", part="ENTRANCE", delay=4)
    assert touched_up(studio, "Logo") == [13, 14, 15, 20]
    sprites.animate(sprite="Logo", mode="ENTRANCE", effect="FADE", duration=5)
    assert touched_up(studio, "Logo") == [20]


def test_painting_drops_touch_ups(studio, tmp_path):
    opened(studio, "touch_ups")
    sprites.save_texture(sprite="Card", filepath=str(tmp_path / "card.png"))
    sprites.reload_texture(sprite="Card")
    assert touched_up(studio) == [2, 3, 6]
    (tmp_path / "card.png").write_bytes((studio.material / "new-logo.png").read_bytes())
    sprites.reload_texture(sprite="Card")
    assert touched_up(studio) == []


@pytest.mark.parametrize("name", ["video", "on_group"])
def test_reframing_scales_groups_windows_blur_and_videos(studio, name):
    scene = opened(studio, name)
    sprites.reframe(width=320, height=240)
    halved = studio.render(scene, [3])[0].reshape(120, 2, 160, 2, 4).mean((1, 3))
    assert differs(halved, expected(studio, name)[2]) < 0.005
    sprites.reframe(aspect="ORIGINAL")
    assert differs(studio.render(scene, [3])[0], expected(studio, name)[2]) < 0.004


def test_refit_split_and_merge_keep_effects_and_groups(studio):
    scene = studio.load("words")
    sprites.group(sprite="Words", others="Dot")
    sprites.transform(move=(20, 0), scale=0.9)
    sprites.animate(sprite="Words", mode="EXIT", effect="WIPE", start=14, duration=8)
    sprites.add_effect(sprite="Words", effect="REVEAL")
    bpy.data.objects["Words"]["reveal"] = 0.8
    sprites.retime(sprite="Group", delay=1)
    before = studio.render(scene, [6, 19])
    sprites.refit(tolerance=0)
    sprites.split(sprite="Words", pieces="LINES")
    assert differs(studio.render(scene, [6, 19]), before) < 0.001
    sprites.merge(sprite="Words 1", other="Words 2")
    assert differs(studio.render(scene, [6, 19]), before) < 0.001
    assert (bpy.data.objects["Words 1"].parent.name, len(scene.objects)) == ("Group", 6)


def test_recolouring_one_sprite_or_the_whole_ad(studio):
    scene, gold, pink, blue = studio.load(), np.array((255, 201, 60)) / 255, np.array((255, 64, 96)) / 255, (0, 0.3, 1)

    def count(colour):
        return (np.abs(studio.render(scene, [16])[0, ..., :3] - colour).max(-1) < 0.01).sum()

    offered = studio.module("editing.recolour").offered(scene, [bpy.data.objects["Logo"]])
    np.testing.assert_allclose(offered, [gold, np.array((64, 32, 0)) / 255], atol=0.02)
    sprites.replace_text(sprite="Star", text="I")
    bpy.data.objects["Star"].sprite_controls.colour = pink
    sprites.duplicate(sprite="Logo")
    logo, words = count(gold), count(pink)
    sprites.recolour(sprite="Logo.001", old=gold, new=pink)
    assert count(pink) == pytest.approx(logo + words, rel=0.02)
    sprites.recolour(old=pink, new=blue, everywhere=True)
    assert (count(pink), count(blue)) == (0, pytest.approx(logo + words, rel=0.02))
    sprites.remove(sprite="Logo.001")
    assert count(gold) == pytest.approx(logo, rel=0.02)
    with pytest.raises(RuntimeError, match="Nothing has that colour"):
        sprites.recolour(sprite="Logo", old=blue, new=pink)


def test_recolouring_reaches_touch_ups(studio):
    scene = opened(studio, "touch_ups")
    before = studio.render(scene, [1, 2])[:, 60, :, :3]
    sprites.recolour(sprite="Card", old=np.array((150, 20, 40)) / 255, new=(0, 0, 0))
    assert touched_up(studio) == [2, 3, 6]
    assert ((before - studio.render(scene, [1, 2])[:, 60, :, :3])[..., 0].max(1) > 0.5).all()
