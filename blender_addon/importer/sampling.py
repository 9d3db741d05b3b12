"""How many samples a pixel takes. One is exact; a shrunk picture, motion blur and a blurred video need more."""

from collections.abc import Collection
from contextlib import suppress

import bpy
import numpy as np

from ..model import affine
from ..model.curves import Curve, Key, through
from ..model.errors import SpriteError
from . import animation, content_nodes, effects, planes, videos
from .animation import Channel
from .axes import PIXEL, Stage
from .looks import Look
from .stored import state

SMOOTH_SAMPLES = 4
VIDEO_BLUR_SAMPLES = 16
MOTION_SAMPLES = 32
"""For a sprite that moves a pixel or more while the shutter is open."""
ALIASING_SIZE = 0.5
ALIASING_TEXEL = 0.45
"""Pixels to a texel below which a resting picture aliases. A half is exact, and a measured half may be a bit less."""
FAINT = 0.05
"""A sprite whose scale times its opacity is below this is not in view."""


def suit(scene: bpy.types.Scene) -> None:
    """Unless the user has set a count of their own."""
    if _is_ours(scene):
        stage = Stage.as_edited(scene)
        would_alias = any(each.type == "MESH" and _would_alias(each, stage) for each in planes.sprites_in(scene))
        scene.cycles.pixel_filter_type = "BOX" if would_alias else "BLACKMAN_HARRIS"
        _set_counts(scene, SMOOTH_SAMPLES if would_alias else 1)


def suit_blur(scene: bpy.types.Scene, moved: Collection[bpy.types.Object]) -> None:
    """As `suit`, but quick enough for each step of a drag. With nothing `moved`, a setting may have changed."""
    sprites = [each for each in moved if state(each).is_sprite]
    matters = (effects.is_smeared(scene, each) or videos.movie_of(each) for each in sprites)
    if _is_ours(scene) and (not moved or any(matters)):
        smooth = SMOOTH_SAMPLES if scene.cycles.pixel_filter_type == "BOX" else 1
        _set_counts(scene, smooth if state(scene).keys_samples else scene.cycles.samples)


def resting_scale(sprite: bpy.types.Object, stage: Stage) -> float:
    """The usual scale of the frames on which it is in view and keeps its size; 0 if there are none."""
    frames = stage.frames
    scale, opacity = animation.world_scale(sprite, frames), animation.world_opacity(sprite, frames)
    x, y = np.abs(animation.world_matrices(sprite, frames)[..., 2].T)
    in_view = (scale * opacity > FAINT) & (x <= stage.width * PIXEL / 2) & (y <= stage.height * PIXEL / 2)
    held = scale[1:][in_view[1:] & np.isclose(scale[1:], scale[:-1])]
    return float(np.median(held)) if len(held) else 0.0


def _samples(scene: bpy.types.Scene) -> Channel:
    return Channel(scene, "cycles.samples")


def _is_ours(scene: bpy.types.Scene) -> bool:
    if _samples(scene).is_keyed:
        return bool(state(scene).keys_samples)
    return scene.cycles.samples in (1, SMOOTH_SAMPLES)


def _set_counts(scene: bpy.types.Scene, least: int) -> None:
    """The count is keyed, so that only the frames with blur are slow."""
    frames = list(range(scene.frame_start, scene.frame_end + 1))
    counts = np.full(len(frames), least)
    for sprite in planes.sprites_in(scene):
        if not sprite.hide_render:
            counts = np.maximum(counts, _needed(scene, sprite, frames))
    channel = _samples(scene)
    if not np.array_equal(channel.evaluate(frames), counts):
        curve = through(frames, counts.tolist(), "constant")
        if not curve.keys and curve.value != least:  # without a key it would pass for the user's own count
            point = frames[0], curve.value
            curve = Curve(curve.value, (Key(*point, point, point, "constant"),))
        channel.write(curve)
        state(scene).keys_samples = bool(curve.keys)


def _needed(scene: bpy.types.Scene, sprite: bpy.types.Object, frames: list[int]) -> np.ndarray | int:
    counts: np.ndarray | int = 1
    if videos.movie_of(sprite):
        for channel in content_nodes.blur_channels(Look.of(sprite)):
            counts = np.maximum(counts, VIDEO_BLUR_SAMPLES * (channel.evaluate(frames) > 0))
    if effects.is_smeared(scene, sprite):
        span = animation.shutter(scene).evaluate(frames)
        outline = [each.co for each in sprite.data.vertices] if sprite.type == "MESH" else []
        corners = np.array(outline or sprite.bound_box)[:, :2]
        poses = [animation.world_matrices(sprite, (frames + side * span).tolist()) for side in (-0.5, 0, 0.5)]
        travel = np.linalg.norm(np.diff(affine.apply(np.array(poses), corners), axis=0), axis=-1).sum(0).max(-1) / PIXEL
        wanted = 2 ** np.ceil(np.log2(np.clip(MOTION_SAMPLES * travel, 1, MOTION_SAMPLES)))
        counts = np.maximum(counts, wanted.astype(int) * (animation.world_opacity(sprite, frames) > 0))
    return counts


def _would_alias(sprite: bpy.types.Object, stage: Stage) -> bool:
    if state(sprite).size < ALIASING_SIZE:
        return True
    with suppress(SpriteError):  # a sprite that has lost its picture must not stop an edit of another
        return 0 < resting_scale(sprite, stage) * max(map(abs, planes.layout_of(sprite).texel)) < ALIASING_TEXEL
    return False
