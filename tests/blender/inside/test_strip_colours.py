"""The core reads the colours and the frames that Blender shows. See echo_core.py."""

import os
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("echo_core")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("colours"), Path(__file__).with_name("colour_clips.py")
    subprocess.run([os.environ["SPRITE_CORE_PYTHON"], script, folder], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "space", "alpha"),
    [
        ("untagged-hd.mp4", None, None),
        ("p3.mp4", None, None),
        ("commented.gif", None, None),
        ("1.png", "Display P3", "PREMUL"),
        ("1.exr", "ACEScg", None),
    ],
)
def test_sprites_have_the_colours_of_their_strip(studio, clips, name, space, alpha):
    studio.edit.render.resolution_x = studio.edit.render.resolution_y = 32
    studio.edit.view_settings.view_transform = "Standard"
    if name.startswith("1."):
        strip = studio.strips.new_image(name, str(clips / name), 1, 1)
        strip.elements.append(name.replace("1", "2"))
        studio.edit.sequence_editor.active_strip = strip
    else:
        strip = studio.add_movie(clips / name)
    strip.colorspace_settings.name = space or strip.colorspace_settings.name
    strip.alpha_mode = alpha or strip.alpha_mode
    before = studio.render(studio.edit, [2])[0, 16, 16]
    bpy.ops.sprites.decompose()
    strip.mute = True
    np.testing.assert_allclose(studio.render(studio.edit, [2])[0, 16, 16], before, atol=3 / 255)
