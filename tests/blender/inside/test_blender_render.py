"""Edits that the core cannot draw: a render shows them, and an export names them."""

import json
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest

sprites = bpy.ops.sprites


def outcome(studio):
    return studio.module("ui.running").session.outcome


def node(name, kind):
    return next(each for each in bpy.data.objects[name].active_material.node_tree.nodes if each.type == kind)


def relink(scene):
    texture = node("Logo", "TEX_IMAGE")
    texture.id_data.links.new(texture.outputs["Alpha"], node("Logo", "EMISSION").inputs["Color"])


def change_value(scene):
    node("Background", "EMISSION").inputs["Strength"].default_value = 0.5


def edit_uvs(scene):
    for corner in bpy.data.objects["Title"].data.uv_layers[0].data:
        corner.uv.x *= 0.5


def hide_from_camera(scene):
    bpy.data.objects["Star"].visible_camera = False


def composite(scene):
    tree = getattr(scene, "compositing_node_group", None) or scene.node_tree
    last = next(link for link in tree.links if link.to_node.type in ("COMPOSITE", "GROUP_OUTPUT"))
    before, after, flip = last.from_socket, last.to_socket, tree.nodes.new("CompositorNodeFlip")
    tree.links.new(before, flip.inputs[0])
    tree.links.new(flip.outputs[0], after)


def expose(scene):
    scene.view_settings.exposure = 0.5


def setting(path, value):
    def edit(scene):
        holder, _, name = path.rpartition(".")
        setattr(scene.path_resolve(holder), name, value)

    return edit


def keyed(path, first, later):
    """As it was built on the current frame, and changed on a later one."""

    def edit(scene):
        holder, _, name = path.rpartition(".")
        for frame, value in ((12, later), (1, first)):
            setting(path, value)(scene)
            scene.path_resolve(holder).keyframe_insert(name, frame=frame)

    return edit


def add_cube(scene):
    scene.collection.objects.link(bpy.data.objects.new("Cube", bpy.data.meshes.new("Cube")))


def add_world(scene):
    scene.world = bpy.data.worlds.new("Sky")


def add_shape_key(scene):
    for name in ("Basis", "Bulge"):
        bpy.data.objects["Logo"].shape_key_add(name=name)


LOGO = 'objects["Logo"]'
COMMON = {
    "material of Logo": relink,
    "material of Background": change_value,
    "UVs of Title": edit_uvs,
    "camera visibility of Star": hide_from_camera,
    "compositor nodes": composite,
    "exposure": expose,
}
RARER = {
    "the view": setting("view_settings.view_transform", "AgX"),
    "curves": setting("view_settings.use_curve_mapping", True),
    "render region": setting("render.use_border", True),
    "filter width": setting("cycles.filter_width", 2),
    "holdout of Logo": setting(f"{LOGO}.is_holdout", True),
    "perspective": setting("camera.data.type", "PERSP"),
    "depth of field": setting("camera.data.dof.use_dof", True),
    "depth of Logo": setting(f"{LOGO}.rotation_euler", (0, 0.5, 0)),
    "depth of Star": keyed('objects["Star"].delta_location', (0, 0, 0), (0, 0, -1)),
    "gamma": keyed("view_settings.gamma", 1, 2),
    "keyed visibility of Logo": keyed(f"{LOGO}.hide_render", True, False),
    "object Cube": add_cube,
    "world": add_world,
    "shape keys of Logo": add_shape_key,
}


@pytest.mark.parametrize("words", COMMON | RARER)
def test_an_export_names_the_edit(studio, tmp_path, words):
    (COMMON | RARER)[words](studio.load())
    sprites.export(format="result", filepath=str(tmp_path / "out"))
    assert words in " ".join(outcome(studio).warnings)


def test_ordinary_work_leaves_the_scene_to_the_core(studio):
    scene = studio.load("oddities")
    sprites.replace_text(sprite="Coin", text="Hi")
    sprites.duplicate(sprite="Leaning")
    sprites.animate(sprite="Counter", effect="SHAKE", start=13, duration=9, amount=3)
    sprites.reframe(aspect="1:1")
    sprites.compare(view="INVENTED")
    for frame in (1, 9):
        bpy.data.objects["Glass / ../x"].location.x += 0.1
        for name in ("location", "rotation_euler", "scale"):
            bpy.data.objects["Glass / ../x"].keyframe_insert(name, frame=frame)
    keyed("camera.data.ortho_scale", 1.08, 0.9)(scene)
    scene.collection.objects.link(bpy.data.objects.new("Lamp", bpy.data.lights.new("Lamp", "POINT")))
    scene.render.filepath, scene.render.resolution_percentage, scene.cycles.samples = "//out/", 50, 16
    scene.render.image_settings.file_format, scene.frame_current, scene.use_preview_range = "JPEG", 7, True
    blocks = set(bpy.data.user_map())
    assert studio.module("tasks.audit").beyond_core(scene) == []
    assert set(bpy.data.user_map()) == blocks


@pytest.mark.parametrize("name", ["combined_keyed", "sheared", "blurred_content"])
def test_effects_groups_and_videos_leave_the_scene_to_the_core(studio, name):
    scene, audit = studio.build(name), studio.module("tasks.audit")
    studio.open(scene)
    assert audit.beyond_core(scene) == []
    sprites.replace_text(sprite=studio.order()[-1], text="Hi")
    assert audit.beyond_core(scene) == []


def test_a_render_shows_what_blender_shows_and_changes_nothing(studio, tmp_path):
    scene = studio.load()
    scene.frame_start, scene.frame_end = 12, 14
    for edit in COMMON.values():
        edit(scene)
    painted = node("Title", "TEX_IMAGE").image
    painted.pixels.foreach_set((np.reshape(painted.pixels, (-1, 4)) * (0, 1, 1, 1)).astype(np.float32).ravel())
    expected = studio.render(scene, [12, 13, 14])
    scene.render.resolution_percentage, scene.render.image_settings.file_format = 50, "JPEG"
    sprites.render_frames(filepath=str(tmp_path / "frames"), background=True)
    rendered = np.array([studio.read(path) for path in sorted((tmp_path / "frames").glob("*.png"))])
    assert np.abs(rendered - expected).max() < 0.005
    assert "with Blender" in outcome(studio).summary
    assert not outcome(studio).warnings
    assert (scene.render.resolution_percentage, scene.render.image_settings.file_format) == (50, "JPEG")
    assert (scene.frame_current, bpy.data.filepath, painted.is_dirty) == (14, "", True)
    assert [path.name for path in tmp_path.iterdir()] == ["frames"]


def test_blenders_frames_keep_the_values_of_a_wide_gamut(studio, tmp_path):
    result = studio.module("bridge.result").read(studio.material / "ad")
    result = replace(result, source_facts=replace(result.source_facts, pixels="wide", primaries=12))
    scene = studio.module("importer.scene").build_scene(result, "Wide")
    scene.frame_start = scene.frame_end = 16
    assert studio.module("tasks.audit").beyond_core(scene) == []
    task = studio.module("tasks.blender_render").render(scene, tmp_path, True)
    command = next(task)
    with subprocess.Popen(command.arguments, env=command.environment, stdin=subprocess.PIPE) as blender:
        assert blender.wait() == 0
    assert np.abs(studio.read(tmp_path / "0000.png") - np.load(studio.material / "ad.npy")[15] / 255).mean() < 0.001


def test_blenders_frames_have_alpha_and_no_background_though_a_sprite_has_lost_its_picture(studio, tmp_path):
    scene = studio.load()
    scene.frame_start = scene.frame_end = 16
    bpy.data.objects["Star"].active_material = None
    sprites.render_frames(filepath=str(tmp_path / "frames"))
    (frame,) = map(studio.read, (tmp_path / "frames").glob("*.png"))
    assert (frame[100, 5, 3], frame[26, 40, 3], frame[14, 138, 3]) == (0, 1, 1)
    assert not bpy.data.objects["Background"].hide_render
    assert not scene.render.film_transparent


def test_a_published_video_shows_the_edit_with_sound_and_the_manifest_names_it_for_the_rest(studio, tmp_path):
    scene = studio.load()
    scene.frame_start, scene.frame_end = 12, 14
    expose(scene)
    sprites.publish(filepath=str(tmp_path), formats={"mp4", "lottie"})
    manifest = json.loads((tmp_path / "v001" / "manifest.json").read_text())
    assert "An export (lottie) cannot carry the exposure of the scene." in json.dumps(manifest)
    (video,) = tmp_path.glob("v001/**/*.mp4")
    assert b"mp4a" in video.read_bytes()
    assert studio.strips.new_movie("New", str(video), 5, 1).fps == 12
    assert np.abs(studio.read(video) - studio.render(scene, [12])[0]).mean() < 0.01


def test_blenders_render_shows_progress_and_can_be_cancelled(studio, tmp_path):
    scene = studio.load()
    scene.frame_end = 5000
    expose(scene)
    (tmp_path / "taken.mp4").write_bytes(b"earlier")
    with pytest.raises(RuntimeError, match=r"taken\.mp4 exists"):
        sprites.render(filepath=str(tmp_path / "taken.mp4"))
    task = studio.module("tasks.deliver").render(scene, tmp_path / "new.mp4", True, False)
    runner = studio.module("bridge.runner").Runner(task, [], {})
    while not runner.status.fraction:
        assert not runner.poll(0.05)
    assert runner.status.stage == "Rendering with Blender"
    runner.cancel()
    while not runner.poll(0.05):
        pass
    assert runner.status.outcome is None
    assert [path.name for path in tmp_path.iterdir()] == ["taken.mp4"]
