"""Whose are the pixels that the scene gets wrong: a sprite's, or the video's? It is decided at the working size.

A sprite owns what is wrong on its own body. It also owns what has its colours, keeps changing, and can be followed from
frame to frame back to where it is drawn: an entrance that no pose fits. Everything else is left to the video.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.model.evaluate import scaled
from spritecore.model.scene import Scene
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, within
from spritecore.solver.imaging.masks import dilate, largest_channel, length, pieces, totals, touching
from spritecore.solver.lifting.flaws import flaws
from spritecore.solver.lifting.palette import MISS, mixtures, palette_of
from spritecore.solver.timeline.scan import Scan

NOBODY, VIDEO = 0, 255
"""Any other owner is a sprite's position in the scene. Position 0 is always a background."""
COVERING = 20
"""The alpha, in levels, from which a pixel is on a sprite's body."""
REACH = 0.06
"""A stray piece may be this share of the frame's longer side from where its sprite is, or was a frame ago."""
LARGEST_PIECE = 6
"""Times its sprite's area. Anything larger, such as a wipe in the colour of some text, is another thing."""
MATCHED = 0.6
"""The share of a stray piece that has to be in its sprite's colours."""
RESTING_SECONDS, RESTING_SHARE = 0.3, 0.7
"""A piece that keeps this share of its pixels for this long is an element at rest, and no part of an entrance."""
SAME_ERROR = 0.2
"""A pixel is kept if its error changes by less than this share."""
AT_HOME = 0.85
"""A piece at rest is a sprite whose track was lost if this share of it lies where that sprite was."""
ON_BODY, MARGIN = 0.7, 3
"""A piece in foreign colours is a sprite changing if this share is within these pixels of it. If not, it passes by."""


@dataclass
class _Suspect:
    """A frame with a flaw."""

    wrong: np.ndarray
    """(n,) the flat indices of the pixels that are part of one."""
    error: np.ndarray
    """(n, 3) int16 levels."""
    alike: dict[int, np.ndarray]
    """For each lifted sprite, (n,) whether that pixel could be its colours."""
    resting: np.ndarray
    owner: np.ndarray


def find_owners(
    scene: Scene, lifted: Sequence[int], scanned: Scan, frames: Sequence[int], underlay: Sequence[int]
) -> dict[int, np.ndarray]:
    """For each of these frames that is visibly wrong, the (rows, columns) uint8 owner of each wrong pixel.

    Only the sprites at the positions `lifted` can own any. The scene is seen over the colour `underlay`.
    """
    small, side = shrunk(scene, scanned.factor), max(scene.width, scene.height)
    palettes = {k: palette_of(scene.sprites[k].textures[0]) for k in lifted}
    bodies: dict[int, np.ndarray] = {}
    suspects: dict[int, _Suspect] = {}
    areas: dict[int, dict[int, int]] = {k: {} for k in lifted}
    before = None
    for frame, *layers in zip(frames, *(patches(small, k, frames) for k in range(len(scene.sprites))), strict=True):
        if (now := (scanned.distinct[frame], layers)) == before and frame - 1 not in suspects:
            bodies[frame] = bodies[max(bodies)]
            continue
        before, source = now, scanned.footage.frames[now[0]]
        error = source[..., :3] - _composite(layers, source, underlay)
        bodies[frame] = _bodies(layers, lifted, source)
        for position, area in enumerate(np.bincount(bodies[frame].ravel()).tolist()):
            if position and area:
                areas[position][frame] = area
        if (noticed := flaws(error, side, scanned.factor)).any():
            differs = largest_channel(np.abs(error)) > 255 * (2 * scanned.footage.noise + 0.02)
            wrong = np.flatnonzero(touching(dilate(differs, 1), noticed) & differs)
            suspects[frame] = _examine(wrong, source, error, layers, bodies[frame], palettes, underlay)
    for frame, suspect in suspects.items():
        suspect.resting = _resting(frame, suspects, bodies[frame], scene.fps)
    largest = {k: max(seen.values(), default=0) for k, seen in areas.items()}
    for step in (1, -1):
        for frame in sorted(suspects)[::step]:
            nearby = [_territory(bodies[t], suspects.get(t)) for t in (frame, frame - step) if t in bodies]
            homes = {k: bodies[min(seen, key=lambda t: abs(t - frame))] == k for k, seen in areas.items() if seen}
            _claim_strays(suspects[frame], nearby, homes, largest)
    owners = {t: _settled(suspect, bodies[t], side, scanned.factor) for t, suspect in suspects.items()}
    return {frame: found for frame, found in owners.items() if found.any()}


def shrunk(scene: Scene, factor: int) -> Scene:
    """The scene at the working size."""
    return scaled(scene, 1 / factor, (-(-scene.width // factor), -(-scene.height // factor)))


def body_of(patch: Patch) -> np.ndarray:
    return patch.pixels[..., 3] * patch.opacity > COVERING


def _composite(layers: Sequence[Patch | None], like: np.ndarray, underlay: Sequence[int]) -> np.ndarray:
    canvas = np.full(like.shape, (*underlay, 255), np.float32)
    for patch in filter(None, layers):
        patch.lay_over(canvas)
    return canvas[..., :3]


def _bodies(layers: Sequence[Patch | None], lifted: Sequence[int], like: np.ndarray) -> np.ndarray:
    """The frontmost lifted sprite on each pixel."""
    found = np.zeros(like.shape[:2], np.uint8)
    for position in lifted:
        if patch := layers[position]:
            found[within(patch.box, (0, 0))][body_of(patch)] = position
    return found


def _examine(
    wrong: np.ndarray,
    source: np.ndarray,
    error: np.ndarray,
    layers: Sequence[Patch | None],
    bodies: np.ndarray,
    palettes: dict[int, np.ndarray],
    underlay: Sequence[int],
) -> _Suspect:
    """A pixel on a sprite is its own at once if it shows the sprite's colours, or what is behind it."""
    look, body = source.reshape(-1, 4)[wrong, :3].astype(np.float32), bodies.ravel()[wrong]
    error = error.reshape(-1, 3)[wrong]
    behind = look - error
    for position in np.unique(body[body > 0]).tolist():
        others = _composite([patch for k, patch in enumerate(layers) if k != position], source, underlay)
        behind[body == position] = others.reshape(-1, 3)[wrong[body == position]]
    alike = {k: (mixtures(look, behind, colours)[1].min(1) < 1) & (body <= k) for k, colours in palettes.items()}
    owner = np.zeros(len(wrong), np.uint8)
    for position, matches in alike.items():
        owner[(body == position) & matches] = position
        matches &= length(look - behind) > MISS
    return _Suspect(wrong, error.astype(np.int16), alike, np.zeros(0, bool), owner)


def _resting(frame: int, suspects: dict[int, _Suspect], like: np.ndarray, fps: float) -> np.ndarray:
    """(n,) whether each pixel is wrong in the same way across some span of RESTING_SECONDS that holds this frame."""
    own = suspects[frame]
    same = np.zeros((5, len(own.wrong)), bool)
    for row, time in zip(same, frame + max(round(RESTING_SECONDS * fps / 2), 1) * np.arange(-2, 3), strict=True):
        if other := suspects.get(time):
            change = _painted(other, other.error, like).reshape(-1, 3)[own.wrong] - own.error
            row[:] = largest_channel(np.abs(change)) < SAME_ERROR * largest_channel(np.abs(own.error))
    return np.max(same[:-2] & same[1:-1] & same[2:], 0)


def _painted(suspect: _Suspect, values: np.ndarray, like: np.ndarray) -> np.ndarray:
    image = np.zeros((like.size, *values.shape[1:]), values.dtype)
    image[suspect.wrong] = values
    return image.reshape(*like.shape, *values.shape[1:])


def _territory(bodies: np.ndarray, suspect: _Suspect | None) -> np.ndarray:
    return bodies if suspect is None else np.where((owners := _painted(suspect, suspect.owner, bodies)), owners, bodies)


def _claim_strays(
    suspect: _Suspect, territories: list[np.ndarray], homes: dict[int, np.ndarray], areas: dict[int, int]
) -> None:
    """A changing piece that is mostly in the colours of sprites within reach is shared out among them.

    So is one at rest, if it lies just where a sprite is on the nearest frame that draws it: in its `homes`.
    """
    like, free = territories[0], suspect.owner == NOBODY
    labels, count = pieces(dilate(_painted(suspect, free, like), 1))
    labels = labels.ravel()[suspect.wrong] * free
    sizes, room = totals(labels, count), np.zeros(count)
    claimant, nearest, matched = np.zeros_like(suspect.owner), np.full(len(free), np.inf), np.zeros_like(free)
    at_home = np.zeros_like(free)
    for position, alike in suspect.alike.items():
        own = np.max([each == position for each in territories], 0)
        if not (alike & free).any() or not own.any():
            continue
        distance = cv2.distanceTransform((~own).view(np.uint8), cv2.DIST_L2, 3).ravel()[suspect.wrong]
        is_near = totals(labels, count, alike & (distance < REACH * max(like.shape))) > 0
        room += is_near * LARGEST_PIECE * areas[position]
        matched |= alike & is_near[labels]
        at_home |= alike & dilate(homes[position], 1).ravel()[suspect.wrong]
        # A pixel in a sprite's colours goes to it before any that is merely nearer.
        distance = np.where(is_near[labels], distance + ~alike * max(like.shape), np.inf)
        claimant[distance < nearest], nearest = position, np.minimum(nearest, distance)
    moves = totals(labels, count, suspect.resting) < RESTING_SHARE * sizes
    moves |= totals(labels, count, at_home) > AT_HOME * sizes
    taken = free & (moves & (sizes < room) & (totals(labels, count, matched) > MATCHED * sizes))[labels]
    suspect.owner[taken] = claimant[taken]


def _nearest(territory: np.ndarray) -> np.ndarray:
    """The territories, each grown by a margin into what is nobody's."""
    for _ in range(MARGIN):
        territory = np.where(territory, territory, dilate(territory, 1))
    return territory


def _settled(suspect: _Suspect, bodies: np.ndarray, side: int, factor: int) -> np.ndarray:
    """The owners, with the foreign pixels shared out, less any owner whose own part of the error would not show."""
    free, owner = suspect.owner == NOBODY, suspect.owner.copy()
    host = _nearest(_territory(bodies, suspect)).ravel()[suspect.wrong]
    labels, count = pieces(_painted(suspect, free, bodies))
    labels = labels.ravel()[suspect.wrong]
    is_own = (totals(labels, count, host > 0) > ON_BODY * totals(labels, count))[labels] & (host > 0)
    owner[free] = np.where(is_own, host, VIDEO)[free]
    for each in np.unique(owner):
        part = _painted(suspect, (suspect.error * (owner == each)[:, None]).astype(np.float32), bodies)
        if not flaws(part, side, factor).any():
            owner[owner == each] = NOBODY
    return _painted(suspect, owner, bodies)
