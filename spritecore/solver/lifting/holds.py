"""Keeps a retimed scene whole between the source's frames.

A touch-up is right on its own frame only. If it holds a part of something whose other part is in another layer, or is
nothing like the sprite that carries it, then moving on with that sprite would tear the picture. There the pose holds.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from spritecore.model.curves import Curve, spliced
from spritecore.model.scene import Scene, Sprite
from spritecore.solver.imaging.masks import dilate, slope
from spritecore.solver.lifting.ownership import VIDEO, Owners
from spritecore.solver.lifting.working_scene import COVERING, WorkingScene

LIKE = 0.7
"""A touch-up is like its sprite if the two have this share of their joint area in common."""
SEAMLESS, SEAM = 20, 3
"""Two layers share one thing if they meet along this many pixels where the source has no edge of that many levels."""


def held_between_frames(work: WorkingScene, owners: Owners) -> Scene:
    """The finished scene, which is the same on whole frames. `owners` tell what was left to the video."""
    scene = work.scene
    sprites = [k for k, sprite in enumerate(scene.sprites) if not sprite.is_background]
    own_frames = {k: _own_frames(scene.sprites[k]) for k in sprites}
    frames = sorted(set().union(*own_frames.values()))
    plain = work.showing(replace(scene, sprites=[replace(sprite, touch_ups=()) for sprite in scene.sprites]))
    held = defaultdict(set)
    for frame, layers, usual in zip(frames, work.layers(frames, sprites), plain.layers(frames, sprites), strict=True):
        bodies = {k: work.alpha(patch) > COVERING for k, patch in layers.items()}
        flat = slope(np.ascontiguousarray(work.source(frame))) < SEAMLESS
        left = owners[frame] == VIDEO if frame in owners else False
        for position in (k for k in bodies if frame in own_frames[k]):
            body = bodies[position]
            model = work.alpha(usual[position]) > COVERING if position in usual else False
            near = dilate(body, 1) & flat
            sharers = [k for k, other in bodies.items() if k != position and _meet(near, body, other)]
            if sharers or np.sum(near & left) >= SEAM or np.sum(body & model) < LIKE * np.sum(body | model):
                for each in (position, *sharers):
                    held[each].add(frame)
    return replace(scene, sprites=[_holding(sprite, held[k]) for k, sprite in enumerate(scene.sprites)])


def _meet(near: np.ndarray, body: np.ndarray, other: np.ndarray) -> bool:
    """Whether either body's outline runs through the other where nothing shows of it."""
    outlines = (dilate(body, 1) & ~body & other) | (dilate(other, 1) & ~other & body)
    return bool(np.sum(near & outlines) >= SEAM)


def _own_frames(sprite: Sprite) -> set[int]:
    """Those on which it shows a picture that was made for that frame."""
    changes = [] if sprite.texture_index is None else np.flatnonzero(np.diff(sprite.texture_index)).tolist()
    return {*changes, *(frame for each in sprite.touch_ups for frame in each.frames)}


def _holding(sprite: Sprite, frames: set[int]) -> Sprite:
    def stepped(curve: Curve, runs: list[np.ndarray]) -> Curve:
        for span in runs:
            if np.ptp(values := curve.evaluate(span)) > 1e-6:
                curve = spliced(curve, span, values, "constant")
        return curve

    if not frames:
        return sprite
    ordered = np.array(sorted(frames))
    runs = [np.r_[run, run[-1] + 1] for run in np.split(ordered, 1 + np.flatnonzero(np.diff(ordered) > 1))]
    # Opacity holds only just before a run, so that the sprite does not show early in a pose that is not its own.
    starts = [np.array([run[0] - 1, run[0]]) for run in runs]
    curves = {name: stepped(each, starts if name == "opacity" else runs) for name, each in sprite.motion.curves.items()}
    return replace(sprite, motion=replace(sprite.motion, curves=curves))
