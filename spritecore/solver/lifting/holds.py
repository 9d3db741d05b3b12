"""Keeps a retimed scene whole between the source's frames.

A touch-up is right on its own frame only. If it holds a part of something whose other part is in another layer, or is
nothing like the sprite that carries it, then moving on with that sprite would tear the picture. There the pose holds.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from spritecore.model import affine
from spritecore.model.curves import Curve, spliced
from spritecore.model.scene import Scene, Sprite
from spritecore.solver.imaging.masks import dilate, slope
from spritecore.solver.lifting.ownership import VIDEO, Owners
from spritecore.solver.lifting.working_scene import WorkingScene

LIKE = 0.7
"""A touch-up is like its sprite if the two have this share of their joint area in common."""
SEAMLESS, SEAM = 20, 3
"""Two layers share one thing if they meet along this many pixels where the source has no edge of that many levels."""
SOLID = 128
"""The alpha, in levels, from which a pixel counts. A soft fringe has no seam to open."""
GAP = 1.0
"""Pixels. Layers that move apart by less than this in a frame show no tear."""


def held_between_frames(work: WorkingScene, owners: Owners) -> Scene:
    """The finished scene, which is the same on whole frames. `owners` tell what was left to the video."""
    scene = work.scene
    sprites = [k for k, sprite in enumerate(scene.sprites) if not sprite.is_background]
    own_frames = {k: _own_frames(scene.sprites[k]) for k in sprites}
    frames = sorted(set().union(*own_frames.values()))
    plain = work.showing(replace(scene, sprites=[replace(sprite, touch_ups=()) for sprite in scene.sprites]))
    steps = {k: _steps(scene.sprites[k], scene.frame_count, work.scanned.factor) for k in sprites}
    held = defaultdict(set)
    for frame, layers, usual in zip(frames, work.layers(frames, sprites), plain.layers(frames, sprites), strict=True):
        bodies = {k: work.alpha(patch) > SOLID for k, patch in layers.items()}
        flat = slope(np.ascontiguousarray(work.source(frame))) < SEAMLESS
        left = frame in owners and owners[frame] == VIDEO
        for position in (k for k in bodies if frame in own_frames[k]):
            body, step = bodies[position], steps[position][frame]
            model = position in usual and work.alpha(usual[position]) > SOLID
            is_unlike = np.sum(body & model) < LIKE * np.sum(body | model)
            if _parts(body if is_unlike else dilate(body, 1) & flat & left, step):
                held[position].add(frame)
            for other in bodies.keys() - {position}:
                if _parts(_seam(body, bodies[other]) & flat, step - steps[other][frame]):
                    held[position].add(frame)
                    held[other].add(frame)
    return replace(scene, sprites=[_holding(sprite, held[k]) for k, sprite in enumerate(scene.sprites)])


def _steps(sprite: Sprite, frame_count: int, factor: int) -> np.ndarray:
    """(frames, 2, 3) from a working pixel to how far, in the clip's pixels, the sprite takes it by the next frame."""
    matrices = sprite.motion.matrices(np.arange(frame_count + 1))
    return (affine.chain(matrices[1:], affine.invert(matrices[:-1])) - np.eye(2, 3)) * (factor, factor, 1)


def _seam(body: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where either one's outline runs through the other."""
    return (dilate(body, 1) & ~body & other) | (dilate(other, 1) & ~other & body)


def _parts(where: np.ndarray, step: np.ndarray) -> bool:
    """Whether enough of a mask's pixels move far enough to open a gap."""
    moves = affine.apply(step, np.argwhere(where)[:, ::-1] + 0.5)
    return bool(np.count_nonzero(np.hypot(*moves.T) > GAP) >= SEAM)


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

    if not frames and not sprite.touch_ups:
        return sprite
    ordered = np.array(sorted(frames))
    runs = [np.r_[run, run[-1] + 1] for run in np.split(ordered, 1 + np.flatnonzero(np.diff(ordered) > 1)) if len(run)]
    # A sprite that arrives as a touch-up must not begin to show its texture just before.
    firsts = (np.array([each.frames[0] - 1, each.frames[0]]) for each in sprite.touch_ups)
    starts = [span for span in firsts if not sprite.motion.opacity(span)[0]]
    curves = {name: stepped(each, starts if name == "opacity" else runs) for name, each in sprite.motion.curves.items()}
    return replace(sprite, motion=replace(sprite.motion, curves=curves))
