"""Whose are the pixels that the scene gets wrong: a sprite's, or the video's? It is decided at the working size.

A sprite owns what is wrong on its own body. It also owns what has its colours, keeps changing, and can be followed from
frame to frame back to where it is drawn: an entrance that no pose fits. Everything else is left to the video.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from spritecore.model.scene import Scene
from spritecore.solver.imaging.masks import dilate, largest_channel, length, pieces, totals, touching
from spritecore.solver.lifting.flaws import flaws
from spritecore.solver.lifting.palette import MISS, mixtures, palette_of
from spritecore.solver.lifting.working_scene import COVERING, Layers, WorkingScene

NOBODY, VIDEO = 0, 255
"""Any other owner is a sprite's position in the scene. Position 0 is always a background."""
Owners = dict[int, np.ndarray]
"""For each frame that is visibly wrong, the (rows, columns) uint8 owner of each wrong pixel."""
REACH = 0.06
"""A stray piece may be this share of the frame's longer side from where its sprite is, or was a frame ago."""
MISFIT = 0.1
"""A sprite fits a frame if less than this share of it is wrong."""
AWAY_SECONDS = 1.5
"""For this long before a sprite is first drawn, and after it is last, its pieces are expected in that place."""
LARGEST_PIECE = 3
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
    """For each sprite, (n,) whether that pixel could be its colours."""
    resting: np.ndarray
    owner: np.ndarray


def find_owners(
    work: WorkingScene, frames: Sequence[int], behind: list[int], staying: list[int], lifted: list[int]
) -> Owners:
    """The owners on those of these frames that are visibly wrong. The lists are of positions in the scene.

    The sprites that are `staying` in the video make their claims too, on its behalf. One that is not among those
    `behind` is drawn under the lifted ones all the same.
    """
    scene, scanned = work.scene, work.scanned
    drawn = sorted(
        {*behind, *staying, *lifted}, key=lambda k: k if k in behind or k in lifted else _under(k, lifted, scene)
    )
    palettes = {k: palette_of(scene.sprites[k].textures[0]) for k in (*lifted, *staying)}
    bodies: dict[int, np.ndarray] = {}
    suspects: dict[int, _Suspect] = {}
    areas: dict[int, dict[int, int]] = {k: {} for k in palettes}
    before = None
    for frame, layers in zip(frames, work.layers(frames, drawn), strict=True):
        if (now := (scanned.distinct[frame], layers)) == before and frame - 1 in bodies:
            bodies[frame] = bodies[frame - 1]
            if same := suspects.get(frame - 1):
                suspects[frame] = replace(same, owner=same.owner.copy())
            continue
        before, error = now, work.source(frame) - work.composite(layers)
        bodies[frame] = np.zeros(work.shape, np.uint8)
        for position in (k for k in (*staying, *lifted) if k in layers):
            body = work.alpha(layers[position]) > COVERING
            bodies[frame][body] = position
            areas[position] |= {frame: int(body.sum())} if body.any() else {}
        if (noticed := flaws(error, max(scene.width, scene.height), scanned.factor)).any():
            differs = largest_channel(np.abs(error)) > 255 * (2 * scanned.footage.noise + 0.02)
            wrong = np.flatnonzero(touching(dilate(differs, 1), noticed) & differs)
            body = np.where(np.isin(bodies[frame], lifted), bodies[frame], NOBODY)
            suspects[frame] = _examine(work, frame, layers, wrong, error, body, palettes)
    for frame, suspect in suspects.items():
        suspect.resting = _resting(frame, suspects, bodies[frame], scene.fps)
    for step in (1, -1):
        for frame in sorted(suspects)[::step]:
            claimants = (
                _claimant(k, seen, frame, step, bodies, suspects, scene.fps)
                for k, seen in areas.items()
                if seen and work.is_in_shot(k, frame)
            )
            _claim_strays(suspects[frame], [each for each in claimants if each.territory.any()], bodies[frame])
    owners = {frame: _settled(work, suspect, bodies[frame], staying) for frame, suspect in suspects.items()}
    return {frame: found for frame, found in owners.items() if found.any()}


def _under(position: int, lifted: list[int], scene: Scene) -> float:
    """A place in the order just behind the lifted sprites of this one's shot."""
    return min(k for k in (*lifted, position) if scene.sprites[k].shot == scene.sprites[position].shot) - 0.5


def _examine(
    work: WorkingScene,
    frame: int,
    layers: Layers,
    wrong: np.ndarray,
    error: np.ndarray,
    bodies: np.ndarray,
    palettes: dict[int, np.ndarray],
) -> _Suspect:
    """A pixel on a lifted sprite is its own at once if it shows the sprite's colours, or what is behind it."""
    look, body = work.source(frame).reshape(-1, 3)[wrong].astype(np.float32), bodies.ravel()[wrong]
    error = error.reshape(-1, 3)[wrong]
    behind = look - error
    for position in np.unique(body[body > 0]).tolist():
        behind[body == position] = work.composite(layers, position).reshape(-1, 3)[wrong[body == position]]
    alike = {k: (mixtures(look, behind, colours)[1].min(1) < 1) & (body <= k) for k, colours in palettes.items()}
    owner, shows = np.zeros(len(wrong), np.uint8), length(look - behind) > MISS
    for position, matches in alike.items():
        owner[(body == position) & matches] = position
        matches &= shows
    return _Suspect(wrong, error.astype(np.int16), alike, np.zeros(0, bool), owner)


def _resting(frame: int, suspects: dict[int, _Suspect], like: np.ndarray, fps: float) -> np.ndarray:
    """(n,) whether each pixel is wrong in the same way across some span of RESTING_SECONDS that holds this frame."""
    own = suspects[frame]
    same = np.zeros((5, len(own.wrong)), bool)
    for row, time in zip(same, frame + max(round(RESTING_SECONDS * fps / 2), 1) * np.arange(-2, 3), strict=True):
        if other := suspects.get(int(time)):
            change = _painted(other, other.error, like).reshape(-1, 3)[own.wrong] - own.error
            row[:] = largest_channel(np.abs(change)) < SAME_ERROR * largest_channel(np.abs(own.error))
    return np.max(same[:-2] & same[1:-1] & same[2:], 0)


def _painted(suspect: _Suspect, values: np.ndarray, like: np.ndarray) -> np.ndarray:
    image = np.zeros((like.size, *values.shape[1:]), values.dtype)
    image[suspect.wrong] = values
    return image.reshape(*like.shape, *values.shape[1:])


def _territory(bodies: np.ndarray, suspect: _Suspect | None) -> np.ndarray:
    return bodies if suspect is None else np.where((owners := _painted(suspect, suspect.owner, bodies)), owners, bodies)


@dataclass(frozen=True)
class _Claimant:
    """A sprite, as it makes its claims on one frame."""

    position: int
    home: np.ndarray
    """Its body on the nearest frame that draws it."""
    territory: np.ndarray
    """Where its pieces are to be expected."""
    area: int
    is_drawn: bool


def _claimant(
    position: int,
    areas: dict[int, int],
    frame: int,
    step: int,
    bodies: dict[int, np.ndarray],
    suspects: dict[int, _Suspect],
    fps: float,
) -> _Claimant:
    """Where it is drawn, that is its territory. Where it is not, so is what it claimed a `step` ago."""
    nearest = min(areas, key=lambda time: abs(time - frame))
    home = bodies[nearest] == position
    territory = home & (abs(nearest - frame) < AWAY_SECONDS * fps)
    if nearest != frame and (before := suspects.get(frame - step)):
        territory |= _painted(before, before.owner == position, home)
    return _Claimant(position, home, territory, max(areas.values()), nearest == frame)


def _claim_strays(suspect: _Suspect, claimants: list[_Claimant], like: np.ndarray) -> None:
    """A changing piece that is mostly in the colours of sprites within reach is shared out among them.

    So is one at rest, if it lies just where a sprite was before its track was lost.
    """
    free = suspect.owner == NOBODY
    labels, count = pieces(dilate(_painted(suspect, free, like), 1))
    labels = labels.ravel()[suspect.wrong] * free
    winner, nearest = np.zeros_like(suspect.owner), np.full(len(free), np.inf)
    matched, at_home = np.zeros((2, len(free)), bool)
    for each in claimants:
        if not (alike := suspect.alike[each.position] & free).any():
            continue
        distance = cv2.distanceTransform((~each.territory).view(np.uint8), cv2.DIST_L2, 3).ravel()[suspect.wrong]
        # A sprite that is drawn, and fits, is not in pieces. It takes only what adjoins it.
        fits = each.is_drawn and np.count_nonzero(suspect.owner == each.position) < MISFIT * each.home.sum()
        reach = MARGIN if fits else REACH * max(like.shape)
        is_near = (totals(labels, count, alike & (distance < reach)) > 0)[labels]
        matched |= alike & is_near
        at_home |= alike & dilate(each.home, 1).ravel()[suspect.wrong]
        # Being in a sprite's colours counts for as much as being a reach nearer. Ties go to a lifted sprite.
        distance = np.where(is_near, distance + ~alike * REACH * max(like.shape), np.inf)
        winner[distance < nearest], nearest = each.position, np.minimum(nearest, distance)
    sizes = totals(labels, count)
    moves = totals(labels, count, suspect.resting) < RESTING_SHARE * sizes
    moves |= totals(labels, count, at_home) > AT_HOME * sizes
    taken = free & (moves & (totals(labels, count, matched) > MATCHED * sizes))[labels]
    for each in claimants:
        claim = taken & (winner == each.position)
        # In a larger piece, colour alone cannot tell it from its neighbours. There it takes only its own place.
        is_sure = (sizes < LARGEST_PIECE * each.area)[labels] | dilate(each.home, 1).ravel()[suspect.wrong]
        suspect.owner[claim & is_sure] = each.position


def _nearest(territory: np.ndarray) -> np.ndarray:
    """The territories, each grown by a margin into what is nobody's."""
    for _ in range(MARGIN):
        territory = np.where(territory, territory, dilate(territory, 1))
    return territory


def _settled(work: WorkingScene, suspect: _Suspect, bodies: np.ndarray, staying: list[int]) -> np.ndarray:
    """The owners, with the foreign pixels shared out, less those whose parts of the error together would not show."""
    free, owner = suspect.owner == NOBODY, suspect.owner.copy()
    host = _nearest(_territory(bodies, suspect)).ravel()[suspect.wrong]
    labels, count = pieces(_painted(suspect, free, bodies))
    labels = labels.ravel()[suspect.wrong]
    is_own = (totals(labels, count, host > 0) > ON_BODY * totals(labels, count))[labels] & (host > 0)
    owner[free] = np.where(is_own, host, VIDEO)[free]
    owner[np.isin(owner, staying)] = VIDEO
    for each in sorted(np.unique(owner).tolist(), key=lambda each: (each != VIDEO, np.count_nonzero(owner == each))):
        ignored = (owner == each) | (owner == NOBODY)
        part = _painted(suspect, (suspect.error * ignored[:, None]).astype(np.float32), bodies)
        if not flaws(part, max(work.scene.width, work.scene.height), work.scanned.factor).any():
            owner[ignored] = NOBODY
    return _painted(suspect, owner, bodies)
