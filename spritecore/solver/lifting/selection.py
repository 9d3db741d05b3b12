"""Which of the sprites that were solved are lifted off the video."""

import numpy as np

from spritecore.model import affine
from spritecore.model.clip import spread
from spritecore.model.scene import Scene, Sprite
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, overlap, within
from spritecore.solver.lifting.ownership import NOBODY, RESTING_SECONDS, VIDEO, body_of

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


def _holding(sprite: Sprite, frame_count: int) -> np.ndarray:
    """(frames,) where it is well seen, and has the pose and the look that it had a frame earlier."""
    frames = np.arange(frame_count)
    corners = affine.apply(sprite.motion.matrices(frames), affine.corners((0, 0, *sprite.size)))
    seen = sprite.motion.opacity(frames) if sprite.track is None else sprite.track.seen
    held = (np.abs(np.diff(corners, axis=0)).max((1, 2), initial=0) < STILL) & (seen[1:] > seen.max() / 2)
    return np.r_[False, held if sprite.texture_index is None else held & (np.diff(sprite.texture_index) == 0)]


def rests(sprite: Sprite, scene: Scene) -> bool:
    """Whether it is ever seen holding still. What is not may be a scrap of another's entrance."""
    longest = np.diff(np.flatnonzero(np.r_[~_holding(sprite, scene.frame_count), True])).max()
    return bool(longest > min(RESTING_SECONDS * scene.fps, scene.frame_count - 1))


def scraps_among(small: Scene, suspects: set[int], without: Scene, owners: dict[int, np.ndarray]) -> set[int]:
    """Those whose pixels mostly went to sprites on their way in or out, when `owners` were found `without` them."""
    frames = sorted(owners)
    # For each frame and owner: -1 if the pixel had to be left, 1 if a moving sprite took it, 0 if nothing was wrong.
    votes = np.full((small.frame_count, VIDEO + 1), -1)
    votes[:, NOBODY] = 0
    for position, sprite in enumerate(without.sprites[1:], 1):
        votes[~_holding(sprite, small.frame_count), position] = 1

    def tally(position: int) -> int:
        return sum(
            int(votes[frame, owners[frame][within(patch.box, (0, 0))][body_of(patch)]].sum())
            for frame, patch in zip(frames, patches(small, position, frames), strict=True)
            if patch
        )

    return {position for position in suspects if tally(position) >= 0}
