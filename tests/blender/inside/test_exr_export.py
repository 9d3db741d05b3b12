"""Blender's compositor reads the core's EXR export, and finds each sprite as the core draws it."""

import os
import subprocess

import bpy
import numpy as np
import pytest

FRAME = 5
EXPORT = f"""
import sys, numpy, spritecore
from dataclasses import replace
result, folder, first = sys.argv[1:]
scene = spritecore.load(result)
scene = replace(scene, sprites=scene.sprites[int(first):])
spritecore.export(scene, "exr", folder + "/exr")
alone = [next(spritecore.render_frames(replace(scene, sprites=[each]), [{FRAME}])) for each in scene.sprites]
numpy.savez(folder + "/alone", **dict(zip([each.name for each in scene.sprites], alone)))
"""


def compositor(scene):
    """Its empty tree, and the socket that is its result."""
    if hasattr(scene, "compositing_node_group"):
        tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositing", "CompositorNodeTree")
        tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        return tree, tree.nodes.new("NodeGroupOutput").inputs[0]
    scene.use_nodes = True
    scene.node_tree.nodes.clear()
    return scene.node_tree, scene.node_tree.nodes.new("CompositorNodeComposite").inputs[0]


@pytest.mark.parametrize("has_background", [True, False])
def test_each_part_is_where_its_sprite_is(studio, tmp_path, has_background):
    """With no background, the first part is a sprite that covers only some of the frame."""
    words = [studio.material / "effects/on_group", tmp_path, str(int(not has_background))]
    subprocess.run([os.environ["SPRITE_CORE_PYTHON"], "-c", EXPORT, *words], check=True)

    scene = studio.edit
    scene.render.resolution_x, scene.render.resolution_y = 160, 120
    scene.render.use_sequencer, scene.view_settings.view_transform = False, "Standard"
    scene.render.image_settings.color_mode = "RGBA"
    tree, result = compositor(scene)
    node = tree.nodes.new("CompositorNodeImage")
    node.image = bpy.data.images.load(str(tmp_path / f"exr/{FRAME:04}.exr"))
    alone = np.load(tmp_path / "alone.npz")
    assert sorted(each.name for each in node.outputs if each.enabled) == sorted(alone)
    for name, expected in alone.items():
        tree.links.new(node.outputs[name], result)
        read, expected = studio.render(scene, [1])[0], expected / 255
        assert expected[..., 3].mean() > 0.05
        assert np.abs(read[..., 3] - expected[..., 3]).max() < 0.01
        assert np.abs((read - expected) * expected[..., 3:]).max() < 0.01
