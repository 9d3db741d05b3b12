"""What becomes of each sprite that was solved: it is lifted, it stays in the video, or it was a scrap of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spritecore.model import affine
from spritecore.model.clip import spread
from spritecore.model.scene import Scene, Sprite
from spritecore.solver.imaging.masks import area, around, extent, largest_channel
from spritecore.solver.lifting.ownership import NOBODY, RESTING_SECONDS, VIDEO, Owners, find_owners
from spritecore.solver.lifting.working_scene import COVERING, Layers, WorkingScene

SAMPLED_FRAMES = 60
"""Whether one sprite passes in front of another is judged on this many frames at most."""
OVERLAP, HIDING = 0.01, 25
"""It does if it overlaps this share of the other, and without it those pixels would be this many levels further off."""
MOST_TOUCH_UP_BYTES = 1_000_000_000
"""Touch-ups are held in memory, so a sprite that would take a scene's past this stays in the video."""
STILL = 0.25
"""Pixels that a sprite's corners may move from one frame to the next while it rests."""


@dataclass(frozen=True)
class Roles:
    """Positions in the scene."""

    lifted: list[int]
    behind: list[int]
    """The backgrounds, and the sprites that stay in the video and fill in for the lifted ones."""
    staying: list[int]
    """All the sprites that stay in the video."""


def plan(work: WorkingScene, frames: Sequence[int], boxed: Sequence[int] | None) -> tuple[Roles, Owners]:
    """The sprites' roles, and the owners of what is then wrong on these frames. With `boxed`, others may stay behind.

    A sprite that was found and never rests is first left out. It was a scrap if others then claim its pixels.
    """
    scene = work.scene
    found = [k for k, sprite in enumerate(scene.sprites) if not sprite.is_background and k not in (boxed or ())]
    shown = [k for k in found if scene.sprites[k].motion.opacity(np.array(frames)).any()]
    # Pictures for each frame hold whatever was left over, parts of a boxed sprite too. The video does that better.
    needless = {k for k in shown if boxed is not None and scene.sprites[k].content == "pictures"}
    suspects = {k for k in shown if not scene.sprites[k].video and not _rests(scene.sprites[k], scene)} - needless

    def without(left_out: set[int]) -> tuple[Roles, Owners]:
        roles = _roles(work, [k for k in range(len(scene.sprites)) if k not in left_out | needless], boxed)
        return roles, find_owners(work, frames, roles.behind, roles.staying, roles.lifted)

    planned = without(suspects)
    scraps = {k for k in suspects if _is_scrap(work, k, planned[1])}
    planned = planned if scraps == suspects else without(scraps)
    while costly := _too_costly(work, *planned):
        scraps |= costly
        planned = without(scraps)
    return planned


def _too_costly(work: WorkingScene, roles: Roles, owners: Owners) -> set[int]:
    """The lifted sprites that have to be given up for the others' touch-ups to fit in memory."""
    sizes, frames = dict.fromkeys(roles.lifted, 0), sorted(owners)
    if 4 * work.scene.width * work.scene.height * len(frames) * len(sizes) <= MOST_TOUCH_UP_BYTES:
        return set()
    for frame, layers in zip(frames, work.layers(frames, roles.lifted), strict=True):
        for position in sizes.keys() & set(np.unique(owners[frame]).tolist()):
            boxes = [extent(owners[frame] == position), *([layers[position].box] if position in layers else [])]
            sizes[position] += 4 * area(around(boxes)) * work.scanned.factor**2
    cheapest_first = sorted(sizes, key=sizes.__getitem__)
    totals = np.cumsum([sizes[k] for k in cheapest_first])
    return {k for k, total in zip(cheapest_first, totals, strict=True) if total > MOST_TOUCH_UP_BYTES}


def _roles(work: WorkingScene, kept: list[int], boxed: Sequence[int] | None) -> Roles:
    backgrounds = [k for k in kept if work.scene.sprites[k].is_background]
    sprites = [k for k in kept if k not in backgrounds]
    if boxed is None or set(boxed) >= set(sprites):
        return Roles(sprites, backgrounds, [])
    frames = spread(work.scene.frame_count, SAMPLED_FRAMES)
    samples = dict(zip(frames, work.layers(frames, kept), strict=True))
    lifted, behind = [k for k in sprites if k in boxed], backgrounds
    for position in (k for k in sprites if k not in boxed):
        gain = max((_gain_over(work, samples, position, k) for k in lifted if k < position), default=-np.inf)
        # One that overlaps and puts nothing right holds a copy of the lifted sprite, which must not fill in for it.
        (lifted if gain > HIDING else behind if gain == -np.inf else []).append(position)
    return Roles(sorted(lifted), sorted(behind), [k for k in sprites if k not in lifted])


def _gain_over(work: WorkingScene, samples: dict[int, Layers], front: int, back: int) -> float:
    """The levels of error that one sprite takes off the pixels where it overlaps another; -inf if it never does."""
    whole = max((work.alpha(each[back]).sum() for each in samples.values() if back in each), default=0)
    gain = weight = 0.0
    for frame, layers in samples.items():
        if front in layers and back in layers:
            both = work.alpha(layers[back]) * work.alpha(layers[front]) / 255
            if both.sum() > OVERLAP * whole:
                errors = [np.abs(work.source(frame) - work.composite(layers, left_out)) for left_out in (front, None)]
                gain += ((largest_channel(errors[0]) - largest_channel(errors[1])) * both).sum()
                weight += both.sum()
    return float(gain / weight) if weight else -np.inf


def _holding(sprite: Sprite, frame_count: int) -> np.ndarray:
    """(frames,) where it is well seen, and has the pose and the look that it had a frame earlier."""
    frames = np.arange(frame_count)
    corners = affine.apply(sprite.motion.matrices(frames), affine.corners((0, 0, *sprite.size)))
    seen = sprite.motion.opacity(frames) if sprite.track is None else sprite.track.seen
    held = (np.abs(np.diff(corners, axis=0)).max((1, 2), initial=0) < STILL) & (seen[1:] > seen.max() / 2)
    return np.r_[False, held if sprite.texture_index is None else held & (np.diff(sprite.texture_index) == 0)]


def _rests(sprite: Sprite, scene: Scene) -> bool:
    longest = np.diff(np.flatnonzero(np.r_[~_holding(sprite, scene.frame_count), True])).max()
    return bool(longest > min(RESTING_SECONDS * scene.fps, scene.frame_count - 1))


def _is_scrap(work: WorkingScene, position: int, owners: Owners) -> bool:
    """Whether its pixels mostly went to sprites on their way in or out, when the `owners` were found without it."""
    frames, count = sorted(owners), work.scene.frame_count
    areas = np.zeros((count, VIDEO + 1), int)
    for frame, layers in zip(frames, work.layers(frames, [position]), strict=True):
        if layers:
            areas[frame] = np.bincount(owners[frame][work.alpha(layers[position]) > COVERING], minlength=VIDEO + 1)
    areas[:, NOBODY] = 0
    claimants = np.flatnonzero(areas[:, :VIDEO].any(0))
    return 2 * sum(areas[~_holding(work.scene.sprites[k], count), k].sum() for k in claimants) >= areas.sum()
