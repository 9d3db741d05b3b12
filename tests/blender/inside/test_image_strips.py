"""The result's strip over its source, and the native strips that can take its place."""

import bpy
import numpy as np
import pytest

sprites = bpy.ops.sprites


def difference(first, second):
    """The worst frame's, in alpha and in premultiplied colour."""
    colour = first[..., :3] * first[..., 3:] - second[..., :3] * second[..., 3:]
    return np.abs(np.concatenate([colour, (first - second)[..., 3:]], -1)).mean((1, 2, 3)).max()


def key(owner, name, values):
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def dress(strip):
    """A move, a fade and a grade, as an editor gives them."""
    key(strip.transform, "offset_x", {1: -20, 20: 15})
    key(strip.transform, "rotation", {1: 0.3, 12: 0})
    key(strip.crop, "min_y", {1: 9, 12: 0})
    key(strip, "blend_alpha", {1: 0.4, 12: 1})
    strip.transform.origin, strip.transform.scale_x, strip.color_saturation = (0.2, 0.7), 0.8, 0.6
    key(strip.modifiers.new("Brighter", "BRIGHT_CONTRAST"), "bright", {1: 15, 20: 0})
    strip.modifiers.new("Balance", "COLOR_BALANCE").color_balance.gain = 1, 0.9, 0.7
    mapping = strip.modifiers.new("Curves", "CURVES").curve_mapping
    mapping.curves[3].points.new(0.4, 0.55)
    mapping.update()


def natives(studio):
    (meta,) = (strip for strip in studio.strips if not strip.mute)
    return studio.module("sequencer.strips").inside(meta)


@pytest.mark.parametrize("name", ["ad", "oddities"])
def test_native_strips_show_the_same_as_the_planes(studio, tmp_path, name):
    source = studio.add_movie(start=5)
    source.transform.scale_x = source.transform.scale_y = 1.25
    source.transform.offset_x = 12
    studio.edit.render.resolution_x, studio.edit.render.resolution_y = 320, 160
    sprites.import_result(directory=str(studio.material / name))
    source.mute = True
    frames = [5, 9, 14, 18, 22, 27]
    expected = studio.render(studio.edit, frames)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edit.blend"))
    sprites.make_strips(filepath="//strips")
    assert difference(studio.render(studio.edit, frames), expected) < 0.006
    assert not studio.module("ui.running").session.outcome.warnings
    folders = {strip.name: strip.directory for strip in natives(studio)}
    assert all(folder.startswith("//strips/") for folder in folders.values())
    assert [each for each in folders if "baked" in folders[each]] == ["Leaning"] * (name == "oddities")
    if name == "ad":
        curves = studio.module("importer.animation").fcurves(studio.edit)
        assert [len(curve.keyframe_points) for curve in curves] == [2] * 5


@pytest.mark.parametrize(("name", "kinds"), [("combined", ["MOVIE", "IMAGE"]), ("veil", ["IMAGE", "IMAGE"])])
def test_native_strips_carry_effects_touch_ups_and_videos(studio, tmp_path, name, kinds):
    studio.edit.render.resolution_x, studio.edit.render.resolution_y = 160, 120
    sprites.import_result(directory=str(studio.material / "effects" / name))
    sprites.make_strips(filepath=str(tmp_path / "strips"))
    assert [strip.type for strip in natives(studio)][:2] == kinds
    assert studio.error(studio.edit, f"effects/{name}", range(8)) < 0.002


def test_sprites_in_a_group_that_only_moves_and_fades_stay_keyed(studio, tmp_path):
    scene, frames = studio.load(), [3, 10, 16]
    studio.strips["ad.mp4"].mute = True
    members = [bpy.data.objects[name] for name in ("Logo", "Star")]
    group = studio.module("importer.groups").new_group(scene, "Pair", members, pivot=(0.2, 0.1))
    key(group, "rotation_euler", {1: (0, 0, 0.4), 20: (0, 0, -0.2)})
    key(group, "color", {1: (1, 1, 1, 1), 20: (1, 1, 1, 0.3)})
    studio.module("importer.scene").suit_content(scene)
    expected = studio.render(studio.edit, frames)
    sprites.make_strips(filepath=str(tmp_path / "strips"))
    assert not (tmp_path / "strips" / "baked").exists()
    assert difference(studio.render(studio.edit, frames), expected) < 0.002


def test_the_sources_keys_and_modifiers_pass_to_the_result_and_to_its_native_strips(studio, tmp_path, monkeypatch):
    source, frames = studio.add_movie(), [2, 8, 16]
    studio.edit.view_settings.view_transform = "Standard"
    dress(source)
    expected = studio.render(studio.edit, frames)
    sprites.import_result(directory=str(studio.material / "ad"))
    assert source.mute  # or it would show through the fade
    assert difference(studio.render(studio.edit, frames), expected) < 0.004
    monkeypatch.setenv("SPRITECORE", "no core is needed")
    sprites.make_strips(filepath=str(tmp_path / "strips"))
    assert len(natives(studio)) == 4
    assert difference(studio.render(studio.edit, frames), expected) < 0.006


def test_the_result_follows_the_keys_of_a_source_whose_pixels_are_not_square(studio, echo_core):
    source, frames = studio.add_movie("anamorphic.mp4"), [2, 8, 16]
    studio.edit.view_settings.view_transform = "Standard"
    dress(source)
    expected = studio.render(studio.edit, frames)
    sprites.decompose()
    assert difference(studio.render(studio.edit, frames), expected) < 0.003


def test_the_source_is_muted_while_it_would_show_through(studio):
    studio.load()
    source = studio.strips["ad.mp4"]
    assert not source.mute
    sprites.hide(sprite="Background")
    assert studio.render(studio.edit, [15])[0, 100, 5].max() == 0
    for view, is_muted in {"SOURCE": False, "DIFFERENCE": False, "RESULT": True}.items():
        sprites.compare(view=view)
        assert source.mute == is_muted
    sprites.hide(sprite="Background", hidden=False)
    assert not source.mute
    sprites.reframe(aspect="1:1")
    assert studio.render(studio.edit, [15])[0, 50, 5].max() == 0


def test_a_source_is_muted_only_under_the_result_and_the_users_choice_stands(studio):
    studio.load()
    source = studio.strips["ad.mp4"]
    studio.module("sequencer.strips").set_span(studio.strips["ad Sprites"], 1, 13)
    sprites.hide(sprite="Background")
    assert studio.render(studio.edit, [12, 13])[:, 100, 5, 3].tolist() == [0, 1]
    sprites.hide(sprite="Background", hidden=False)
    source.mute = True
    sprites.hide(sprite="Background")
    sprites.hide(sprite="Background", hidden=False)
    assert source.mute
