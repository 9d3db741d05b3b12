"""Shots with a still background, beside shots that are left in the video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spritecore.model import affine
from spritecore.model.curves import spliced
from spritecore.model.scene import Scene, Sprite
from spritecore.solver.timeline.shots import Shot


@dataclass(frozen=True)
class ShotSpan:
    """A shot in the clip's own frames, with the dissolves into it and out of it."""

    first: int
    end: int
    fade_in: np.ndarray
    """Its opacity on each frame of the dissolve that leads to it."""
    is_live: bool


def spans_of(shots: Sequence[Shot], live: Sequence[bool], distinct: np.ndarray) -> list[ShotSpan]:
    """`distinct` holds the shots' frame for each of the clip's."""
    ends = [*(shot.frames[0] for shot in shots[1:]), distinct[-1] + 1]
    spans = []
    for shot, end, is_live in zip(shots, ends, live, strict=True):
        start = shot.frames[0] - len(shot.fade_in)
        first, alone, stop = np.searchsorted(distinct, [start, shot.frames[0], end]).tolist()
        spans.append(ShotSpan(first, stop, shot.fade_in[distinct[first:alone] - start], is_live))
    return spans


def over_video(scene: Scene, shots: Sequence[ShotSpan], filmed: Sequence[bool]) -> Scene:
    """The scene for a video to lie under, in which the shots that are `filmed` will lose their backgrounds.

    A dissolve was the next background fading in over everything. Next to a filmed shot it is in the video instead, so
    the backgrounds stay out of it and the sprites that it covered fade by themselves.
    """
    if not any(filmed):
        return scene
    sprites = []
    for sprite in scene.sprites:
        shot, number = shots[sprite.shot], sprite.shot
        weights = np.ones(scene.frame_count)
        if sprite.is_background:
            weights[shot.end :] = 0
            if number and filmed[number - 1]:
                weights[shot.first : shot.first + len(shot.fade_in)] = 0
        if number + 1 < len(shots) and (filmed[number] or filmed[number + 1]) and not shot.is_live:
            following = shots[number + 1]
            weights[following.first : shot.end] = (1 - following.fade_in) * (not sprite.is_background)
        sprites.append(_faded(_with_margin(sprite) if sprite.is_background else sprite, weights))
    return replace(scene, sprites=sprites)


def _with_margin(background: Sprite) -> Sprite:
    """Only a scene's first layer has edges that continue. A resampled one would let the video in at the border."""
    if background.track is None or np.allclose(background.track.matrices, np.eye(2, 3)):
        return background
    motion = replace(background.motion, anchor=(background.motion.anchor[0] + 1, background.motion.anchor[1] + 1))
    matrices = affine.chain(background.track.matrices, affine.shift(-1, -1))
    return replace(
        background,
        textures=[np.pad(background.textures[0], ((1, 1), (1, 1), (0, 0)), "edge")],
        invented=None if background.invented is None else np.pad(background.invented, 1),
        motion=motion,
        track=replace(background.track, matrices=matrices, fitted=motion.fingerprint()),
    )


def _faded(sprite: Sprite, weights: np.ndarray) -> Sprite:
    """With its opacity times a weight for each frame."""
    frames = np.arange(-1, len(weights) + 1)
    old = sprite.motion.opacity(frames)
    new = old * np.r_[1, weights, 1]
    changed, curve = np.flatnonzero(new != old), sprite.motion.curves["opacity"]
    for run in np.split(changed, 1 + np.flatnonzero(np.diff(changed) > 1)) if len(changed) else ():
        span = slice(run[0] - 1, run[-1] + 2)
        curve = spliced(curve, frames[span], new[span], "constant" if sprite.is_background else "linear")
    if not weights[-1]:  # it stays away after the last frame too
        curve = replace(curve, keys=tuple(key for key in curve.keys if key.frame < len(weights)))
    return replace(sprite, motion=replace(sprite.motion, curves=sprite.motion.curves | {"opacity": curve}))
