"""Installs the built extension in the real bpy, and gives each test an empty file."""

import os
import shlex
import sys
import tempfile
import traceback
from pathlib import Path

import bpy
import numpy as np
import pytest

PACKAGE = "bl_ext.user_default.sprite_decompose"
MATERIAL = Path(os.environ["SPRITE_MATERIAL"])


@pytest.fixture(scope="session", autouse=True)
def installed():
    zipped = os.environ["SPRITE_EXTENSION_ZIP"]
    bpy.ops.extensions.package_install_files(filepath=zipped, repo="user_default", enable_on_install=True)
    bpy.context.preferences.addons[PACKAGE].preferences.segmenter = "none"


def pytest_sessionfinish(session, exitstatus):
    session.config.exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    # The 4.x wheels crash or hang at an ordinary exit once an add-on has been registered.
    sys.stdout.flush()
    os._exit(getattr(config, "exit_status", 1))


class Studio:
    """What a script's author would do by hand, across the releases' differing names."""

    package, material = PACKAGE, MATERIAL

    def __init__(self):
        bpy.ops.wm.read_homefile(use_empty=True)
        self.edit.render.fps, self.edit.frame_end = 12, 24
        self.edit.render.resolution_x, self.edit.render.resolution_y = 192, 108
        self.edit.sequence_editor_create()
        self.open(self.edit)

    @property
    def edit(self):
        return bpy.data.scenes["Scene"]

    @property
    def sprites(self):
        """The latest sprite scene."""
        return [scene for scene in bpy.data.scenes if scene != self.edit][-1]

    @property
    def strips(self):
        editor = self.edit.sequence_editor
        return editor.strips if hasattr(editor, "strips") else editor.sequences

    @property
    def textures(self):
        return [image for image in bpy.data.images if image.source != "VIEWER"]

    def module(self, name):
        return sys.modules[f"{PACKAGE}.{name}"]

    def open(self, scene):
        bpy.context.window.scene = scene
        if hasattr(bpy.context.workspace, "sequencer_scene"):
            bpy.context.workspace.sequencer_scene = scene
        scene.view_layers[0].update()

    def add_movie(self, name="ad.mp4", start=1):
        strip = self.strips.new_movie(Path(name).name, str(MATERIAL / name), 1, start)
        self.edit.sequence_editor.active_strip = strip
        return strip

    def load(self, name="ad"):
        """A known result, over the ad's strip."""
        self.add_movie()
        bpy.ops.sprites.import_result(directory=str(MATERIAL / name))
        return self.sprites

    def result(self, name):
        """One of the scenes of effects, as the add-on reads it."""
        return self.module("bridge.result").read(MATERIAL / "effects" / name)

    def build(self, name, stretch=1.0):
        """One of the scenes of effects, with no strip."""
        return self.module("importer.scene").build_scene(self.result(name), name, stretch)

    def open_first_release(self):
        """A file that the first release made in Blender 4.2. The images "Frame 6" and "Frame 17" are its renders."""
        bpy.ops.wm.open_mainfile(filepath=str(Path(__file__).with_name("first_release.blend")))
        return self.sprites

    def written_back(self, scene):
        writeback, stage = self.module("importer.writeback"), self.module("importer.axes").Stage.as_edited(scene)
        return writeback.to_result(scene, writeback.rendered_sprites(scene), stage)

    def render(self, scene, frames):
        """Blender's own render of its frames, as (n, h, w, 4) in 0..1."""
        before, found = bpy.context.scene, []
        self.open(scene)
        scene.render.dither_intensity = 0
        with tempfile.TemporaryDirectory() as folder:
            for frame in frames:
                scene.frame_set(frame)
                scene.render.filepath = f"{folder}/{frame}.png"
                bpy.ops.render.render(write_still=True)
                found.append(self.read(scene.render.filepath))
        self.open(before)
        return np.array(found)

    def read(self, path):
        image = bpy.data.images.load(str(path))
        pixels = np.empty((*image.size[:][::-1], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        bpy.data.images.remove(image)
        return pixels[::-1]

    def error(self, scene, expected, frames=(0, 3, 6, 9, 14, 20)):
        """The worst frame's mean error against one of the core's renders. `frames` count from 0."""
        rendered = self.render(scene, [frame + 1 for frame in frames])
        return (
            np.abs(rendered - np.load(MATERIAL / f"{expected}.npy")[list(frames)] / 255)[..., :3].mean((1, 2, 3)).max()
        )

    def values(self, name, channel, frames):
        """A sprite's channel with all that is added to it. Positions are in pixels from the centre, y up."""
        values = self.module("importer.animation").evaluate(bpy.data.objects[name], channel, list(frames))
        return values * 100 if channel in ("x", "y") else values

    def extents(self, name, frame):
        """Left, bottom, right and top, in pixels from the centre."""
        return self.module("editing.poses").extents(bpy.data.objects[name], [frame]).ravel() * 100

    def keys(self, name):
        curves = self.module("importer.animation").all_fcurves(bpy.data.objects[name])
        return {(each.data_path, each.array_index): [key.co[:] for key in each.keyframe_points] for each in curves}

    def order(self):
        return [each.name for each in self.module("importer.planes").sprites_in(self.sprites)]


@pytest.fixture
def studio(monkeypatch):
    errors = []  # Blender only prints what a handler raises
    monkeypatch.setattr(sys, "excepthook", lambda *error: errors.append("".join(traceback.format_exception(*error))))
    yield Studio()
    assert not errors, errors[0]


@pytest.fixture
def echo_core(monkeypatch):
    script = Path(__file__).with_name("echo_core.py")
    monkeypatch.setenv("SPRITECORE", shlex.join([os.environ["SPRITE_CORE_PYTHON"], str(script)]))
