"""The core stacks sprites in one order. Blender goes by their distance from the camera, on each frame."""

from collections.abc import Iterator

import bpy
import numpy as np

from ...importer import planes
from ...importer.axes import LAYER_GAP, Stage
from . import properties

FLAT = {("location", 0), ("location", 1), ("rotation_euler", 2), ("scale", 0), ("scale", 1)}
"""The channels that move an object within its own plane."""
SLACK = LAYER_GAP / 10


def out_of_order(scene: bpy.types.Scene, sprites: list[bpy.types.Object]) -> Iterator[str]:
    """Sprites that pass or cut through one that is in front of them, or that leave the camera's range."""
    if not scene.camera or not sprites:
        return
    stacked = [each for each in planes.sprites_in(scene) if each in sprites]
    if any(map(_may_change_depth, [scene.camera, *stacked])):
        playhead, distances = (scene.frame_current, scene.frame_subframe), []
        for frame in Stage.as_edited(scene).frames:
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            distances.append(_distances(scene, stacked))
        scene.frame_set(playhead[0], subframe=playhead[1])
    else:
        distances = [_distances(scene, stacked)]
    nearest, furthest = np.min(distances, -1), np.max(distances, -1)
    is_wrong = (nearest < scene.camera.data.clip_start) | (furthest > scene.camera.data.clip_end)
    crosses = furthest[:, 1:] > nearest[:, :-1] + SLACK
    is_wrong[:, 1:] |= crosses
    is_wrong[:, :-1] |= crosses
    yield from (f"the depth of {each.name}" for each, wrong in zip(stacked, is_wrong.any(0), strict=True) if wrong)


def _distances(scene: bpy.types.Scene, sprites: list[bpy.types.Object]) -> np.ndarray:
    """(sprites, corners) along the camera's axis."""
    graph = scene.view_layers[0].depsgraph
    away = -np.array(scene.camera.evaluated_get(graph).matrix_world.normalized().inverted())[2]
    found = []
    for posed in (each.evaluated_get(graph) for each in sprites):
        corners = np.c_[np.array(posed.bound_box), np.ones(8)]
        # A text's bevel is only there to smooth its edge.
        corners[:, 2] *= posed.type != "FONT"
        found.append(corners @ (away @ np.array(posed.matrix_world)))
    return np.array(found)


def _may_change_depth(each: bpy.types.Object) -> bool:
    moving = {(path.removeprefix("delta_"), index) for path, index in properties.animated(each)}
    transforms = {channel for channel in moving if channel[0].startswith(("location", "rotation", "scale"))}
    is_tilted = np.abs(np.array(each.matrix_basis)[2, :2]).max() > 1e-6
    if each.constraints or transforms - FLAT or is_tilted:
        return True
    return bool(each.parent) and _may_change_depth(each.parent)
