"""Which of the sprites that were solved are lifted off the video."""

import numpy as np

from spritecore.model.clip import spread
from spritecore.model.scene import Scene, Sprite
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, overlap, within
from spritecore.solver.lifting.ownership import COVERING, RESTING_SECONDS, VIDEO

SAMPLED_FRAMES = 60
"""Sprites are compared on this many frames at most."""
HIDING = 0.02
"""A sprite passes in front of another if it hides this share of it on some frame."""
STILL = 0.25
"""Pixels that a sprite's corners may move from one frame to the next while it rests."""


def with_those_in_front(small: Scene, boxed: list[int]) -> list[int]:
    """The positions of these sprites and of all that pass in front of them, which could not stay in the video."""
    others = [k for k, sprite in enumerate(small.sprites) if not sprite.is_background and k not in boxed]
    if not boxed or not others:
        return boxed
    frames = spread(small.frame_count, SAMPLED_FRAMES)
    drawn = {k: list(patches(small, k, frames)) for k in (*boxed, *others)}
    lifted = list(boxed)
    for position in others:
        behind = (k for k in lifted if k < position and small.sprites[k].shot == small.sprites[position].shot)
        if any(_hides(drawn[position], drawn[k]) for k in behind):
            lifted.append(position)
    return sorted(lifted)


def _hides(front: list[Patch | None], back: list[Patch | None]) -> bool:
    whole = max((patch.pixels[..., 3].sum() * patch.opacity for patch in back if patch), default=0)
    for above, below in zip(front, back, strict=True):
        if above and below and (box := overlap(above.box, below.box)):
            upper, lower = (each.pixels[within(box, each.box)][..., 3] * each.opacity for each in (above, below))
            if (upper * lower).sum() / 255 > HIDING * whole:
                return True
    return False


def rests(sprite: Sprite, scene: Scene) -> bool:
    """Whether it is ever seen holding still, with one look. What is not may be a scrap of another's entrance."""
    frames = np.arange(scene.frame_count)
    corners = sprite.motion.matrices(frames) @ np.array([[0, sprite.size[0]], [0, sprite.size[1]], [1, 1]])
    opacity = sprite.motion.opacity(frames) if sprite.track is None else sprite.track.seen
    held = (np.abs(np.diff(corners, axis=0)).max((1, 2), initial=0) < STILL) & (opacity[1:] > opacity.max() / 2)
    if sprite.texture_index is not None:
        held &= np.diff(sprite.texture_index) == 0
    runs = np.diff(np.flatnonzero(np.r_[True, ~held, True]))
    return bool(runs.max() > min(RESTING_SECONDS * scene.fps, scene.frame_count - 1))


def is_missed(small: Scene, position: int, owners: dict[int, np.ndarray]) -> bool:
    """Whether most of this sprite was left to the video, when the `owners` were found without it."""
    frames = sorted(owners)
    left = taken = 0
    for frame, patch in zip(frames, patches(small, position, frames), strict=True):
        if patch:
            found = owners[frame][within(patch.box, (0, 0))][patch.pixels[..., 3] * patch.opacity > COVERING]
            left, taken = left + (found == VIDEO).sum(), taken + ((found != VIDEO) & (found > 0)).sum()
    return left > taken
