"""Effects, groups and touch-ups, into Blender and back."""

import os
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import bpy
import numpy as np
import pytest

SCENES = sorted(path.stem for path in Path(os.environ["SPRITE_MATERIAL"], "effects").glob("*.npy"))


def assert_same(found, expected, place="scene"):
    if is_dataclass(expected):
        unused = {"keeper", "value"} if getattr(expected, "keys", None) else {"keeper"}
        for name in {field.name for field in fields(expected)} - unused:
            assert_same(getattr(found, name), getattr(expected, name), f"{place}.{name}")
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for name in expected:
            assert_same(found[name], expected[name], f"{place}[{name}]")
    elif isinstance(expected, list | tuple | np.ndarray):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}[{index}]")
    elif isinstance(expected, Path):
        assert found.read_bytes() == expected.read_bytes(), place
    else:
        assert found == (pytest.approx(expected, abs=2e-3) if isinstance(expected, float) else expected), place


@pytest.mark.parametrize("name", SCENES)
def test_blender_renders_what_the_core_renders_and_gives_it_back(studio, name):
    scene = studio.build(name)
    error = studio.error(scene, f"effects/{name}", (2, 5))
    assert error < 0.004
    expected, found = studio.result(name), studio.written_back(scene)
    ordered = [replace(each, groups=sorted(each.groups, key=lambda group: group.id)) for each in (found, expected)]
    assert_same(*ordered)
    assert not any(
        map(studio.module("importer.materials").is_edited, studio.module("importer.planes").sprites_in(scene))
    )


def delete(studio, scene, name):
    """With Blender's own command, as the X key does."""
    studio.open(scene)
    for each in scene.objects:
        each.select_set(each.name == name)
    bpy.ops.object.delete()
    scene.view_layers[0].update()


def test_blur_is_smooth(studio):
    """Ghost copies and grain would both show as a large second difference."""
    rendered = studio.render(studio.build("blur"), [1])[0, ..., :3]
    assert max(np.abs(np.diff(rendered, 2, axis)).max() for axis in (0, 1)) < 4.5 / 255


def test_a_plane_grows_when_more_blur_is_keyed(studio):
    scene = studio.build("blur")
    studio.open(scene)
    card = scene.objects["Card"]
    width = card.dimensions.x
    card["blur"] = 30
    card.keyframe_insert('["blur"]', frame=4)
    scene.view_layers[0].update()
    assert card.dimensions.x >= 1 + 2 * 3 * 0.3 > width
    assert studio.module("importer.planes").is_as_solved(card)
    assert_same(studio.written_back(scene).sprites[1].motion, studio.result("blur").sprites[1].motion)


def test_only_frames_with_motion_blur_take_more_samples(studio):
    scene = studio.build("blurred_content")
    samples = studio.module("importer.animation").Channel(scene, "cycles.samples")
    assert samples.evaluate([2]) == 32
    for name in ("Group", "Footage"):
        studio.module("importer.effects").write(scene.objects[name], studio.module("model.effects").Effects())
    studio.module("importer.scene").suit_content(scene)
    assert not scene.objects["Card"].cycles.use_motion_blur
    assert (samples.is_keyed, samples.value) == (False, 1)


def test_a_text_takes_every_effect_as_its_picture_does(studio):
    scene = studio.build("combined_keyed")
    studio.open(scene)
    bpy.ops.sprites.replace_text(sprite="Card", text="Hot")
    result, frames = studio.written_back(scene), [3, 5, 8]
    assert scene.objects["Card"].type == "FONT"
    assert (
        result.sprites[1].effects.curves().keys() == studio.result("combined_keyed").sprites[1].effects.curves().keys()
    )
    as_text = studio.render(scene, frames)
    as_picture = studio.render(studio.module("importer.scene").build_scene(result, "Again"), frames)
    assert np.abs(as_text - as_picture).mean((1, 2, 3)).max() < 0.002
    assert np.abs(as_text - as_picture)[:2].max() < 0.03
    scene.objects["Card"].hide_render = True
    assert np.abs(as_text - studio.render(scene, frames)).max((1, 2, 3)).min() > 0.2


def test_deleting_a_window_or_a_group_takes_its_effect_away(studio):
    scene = studio.build("on_group")
    delete(studio, scene, "Group Window")
    assert studio.written_back(scene).groups[0].effects.window is None
    again = studio.module("importer.scene").build_scene(studio.written_back(scene), "Again")
    np.testing.assert_allclose(studio.render(scene, [4]), studio.render(again, [4]), atol=1.1 / 255)
    delete(studio, scene, "Group")
    assert not {"Group", "Group Window"} & set(bpy.data.objects.keys())
    assert studio.module("importer.looks").Look.of(scene.objects["Left"]).is_plain
    assert not scene.objects["Left"].active_material.node_tree.animation_data


def test_deleting_a_sprite_takes_its_window_and_touch_ups(studio):
    scene = studio.build("combined")
    delete(studio, scene, "Card")
    assert sorted(bpy.data.objects.keys()) == ["Footage", "Group", "Group Window", "Sprite Camera"]
    assert not [image.name for image in bpy.data.images if image.name.startswith("Card")]


def test_blenders_own_parent_command_joins_a_group(studio):
    scene = studio.build("group")
    studio.open(scene)
    scene.frame_set(3)
    for each in scene.objects:
        each.select_set(each.name == "Left")
    bpy.ops.object.parent_clear(type="CLEAR")
    scene.view_layers[0].objects.active = scene.objects["Group"]
    bpy.ops.object.parent_set()
    result = studio.written_back(scene)
    assert result.sprites[1].parent == "group"
    again = studio.module("importer.scene").build_scene(result, "Again")
    np.testing.assert_allclose(studio.render(scene, [1, 7]), studio.render(again, [1, 7]), atol=2.1 / 255)


def test_a_copy_made_by_blender_gets_effects_of_its_own(studio):
    scene = studio.build("combined_keyed")
    studio.open(scene)
    scene.objects["Card"].select_set(True)
    bpy.ops.object.duplicate()
    scene.view_layers[0].update()
    effects, card, copy = studio.module("importer.effects"), scene.objects["Card"], scene.objects["Card.001"]
    assert effects.window_of(copy) not in (None, effects.window_of(card))
    effects.write(card, studio.module("model.effects").Effects())
    card.hide_render = True
    assert studio.error(scene, "effects/combined_keyed", [2, 5]) < 0.004


def test_a_window_that_is_parented_to_its_sprite_moves_with_it(studio):
    scene = studio.build("window_rectangle_soft")
    studio.open(scene)
    scene.objects["Card"].scale.xy = 1.5, 1.5
    scene.objects["Card Window"].parent = scene.objects["Card"]
    again = studio.module("importer.scene").build_scene(studio.written_back(scene), "Again")
    np.testing.assert_allclose(studio.render(scene, [2, 7]), studio.render(again, [2, 7]), atol=2.1 / 255)


def test_a_copy_of_a_window_alone_is_not_cleared_away(studio):
    scene = studio.build("window_ellipse")
    studio.open(scene)
    scene.objects["Card Window"].select_set(True)
    bpy.ops.object.duplicate()
    delete(studio, scene, "Card")
    assert sorted(scene.objects.keys()) == ["Background", "Card Window.001", "Sprite Camera"]


def test_paint_on_a_flexible_sprite_is_not_dropped_in_silence(studio):
    scene = studio.load("oddities")
    image = studio.module("importer.materials").image_of(scene.objects["Counter"])
    image.pixels[:] = [1, 0, 1, 1] * (len(image.pixels) // 4)
    with pytest.raises(Exception, match="Counter has been painted on"):
        studio.written_back(scene)


def test_touch_ups_can_be_dropped_and_go_with_their_picture(studio):
    scene, touch_ups = studio.build("touch_ups"), studio.module("importer.touch_ups")
    studio.open(scene)
    touch_ups.drop(scene.objects["Card"], 3, 6)
    assert [each.frames for each in studio.written_back(scene).sprites[1].touch_ups] == [(1,)]
    bpy.ops.sprites.replace_image(sprite="Card", filepath=str(studio.material / "new-logo.png"))
    assert studio.written_back(scene).sprites[1].touch_ups == ()
    assert "Card touch-ups" not in bpy.data.images


def test_each_of_many_touch_ups_shows_on_its_frame(studio):
    result, textures = studio.result("touch_ups"), studio.module("importer.textures")
    touch_up, count = studio.module("model.content").TouchUp, 200
    pictures = [textures.encode(np.full((40 + k % 7, 60 + k, 4), (k / 255, 0, 0, 1))) for k in range(count)]
    card = replace(
        result.sprites[1], touch_ups=tuple(touch_up((k,), each, opacity=0.1) for k, each in enumerate(pictures))
    )
    result = replace(result, frame_count=count, sprites=[result.sprites[0], card])
    scene, frames = studio.module("importer.scene").build_scene(result, "Many"), [0, 66, 67, 133, 134, 199]
    assert len(scene.objects) == 3
    assert (studio.render(scene, [k + 1 for k in frames])[:, 40, 60, 0] * 255).round().tolist() == frames
    assert_same(studio.written_back(scene).sprites[1].touch_ups, card.touch_ups)


def named(nodes, kind):
    return next(node for node in nodes if node.type == kind)


MATERIAL_EDITS = {
    "node": lambda tree: tree.nodes.new("ShaderNodeInvert"),
    "link": lambda tree: tree.links.remove(named(tree.nodes, "EMISSION").inputs[0].links[0]),
    "value": lambda tree: setattr(named(tree.nodes, "EMISSION").inputs[1], "default_value", 2),
    "operation": lambda tree: setattr(named(tree.nodes, "MATH"), "operation", "ADD"),
    "mute": lambda tree: setattr(named(tree.nodes, "MATH"), "mute", True),
    "key": lambda tree: named(tree.nodes, "EMISSION").inputs[1].keyframe_insert("default_value"),
    "driver": lambda tree: named(tree.nodes, "EMISSION").inputs[1].driver_add("default_value"),
    "interpolation": lambda tree: setattr(tree.nodes["Texture"], "interpolation", "Closest"),
    "mapping": lambda tree: setattr(tree.nodes["Texture"].texture_mapping, "scale", (2, 2, 2)),
    "colour space": lambda tree: setattr(tree.nodes["Texture"].image.colorspace_settings, "name", "sRGB"),
}


@pytest.mark.parametrize("edit", MATERIAL_EDITS)
def test_any_edit_to_a_material_is_noticed_and_kept(studio, edit):
    studio.open_first_release()
    materials, scene = studio.module("importer.materials"), studio.build("window_ellipse")
    for sprite in (scene.objects["Card"], bpy.data.objects["Leaning"]):
        tree = sprite.active_material.node_tree
        tree.nodes[0].location.x += 50
        assert not materials.is_edited(sprite)
        MATERIAL_EDITS[edit](tree)
        assert materials.is_edited(sprite)
        with pytest.raises(Exception, match="edited by hand"):
            studio.module("importer.effects").write(sprite, studio.result("colour").sprites[1].effects)


def test_a_file_of_the_first_release_renders_the_same_and_takes_effects(studio):
    scene, names = studio.open_first_release(), ["Leaning", "Glass / ../x", "Background 2", "Coin", "Counter", "Title"]
    materials, effects, model = (
        studio.module(name) for name in ("importer.materials", "importer.effects", "model.effects")
    )
    assert studio.order() == ["Background", *names]
    assert not any(materials.is_edited(scene.objects[name]) for name in studio.order())
    assert studio.module("importer.planes").is_as_solved(scene.objects["Leaning"])
    before = [studio.module("importer.textures").pixels(bpy.data.images[f"Frame {frame}"]) for frame in (6, 17)]
    assert np.abs(studio.render(scene, [6, 17]) - before).mean() < 0.0005

    studio.open(scene)
    group = studio.module("importer.groups").new_group(scene, "All", [scene.objects[name] for name in names])
    effects.write(group, model.Effects(colour=model.Colour.of(gain_g=0.2), blur=studio.module("model.curves").Curve(1)))
    effects.write(scene.objects["Title"], model.Effects(model.Window.of(x=-0.2, width=0.4, height=2)))
    bpy.ops.sprites.replace_text(sprite="Leaning", text="New")
    bpy.ops.sprites.replace_image(sprite="Coin", filepath=str(studio.material / "new-logo.png"))
    bpy.ops.sprites.duplicate(sprite="Counter")
    bpy.ops.sprites.remove(sprite="Glass / ../x")
    after = studio.render(scene, [6, 17])
    again = studio.module("importer.scene").build_scene(studio.written_back(scene), "Again")
    assert np.abs(after - studio.render(again, [6, 17])).mean() < 0.001 < 0.01 < np.abs(after - before).mean()
