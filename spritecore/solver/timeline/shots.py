"""Cuts and dissolves: where they are, and how the shots on either side are joined across them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import smooth_surface
from spritecore.solver.imaging.masks import MOST_SAMPLES, dot, erode, length, likeness, rim, subsample
from spritecore.solver.state.frames import Footage
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack
from spritecore.solver.timeline.live_cuts import DIFFERENT, SPANS, live_cuts
from spritecore.solver.tracking.follow import follow, polish
from spritecore.solver.tracking.gauss_newton import Precision

THUMBNAIL = 32
"""The side, in places, of the pictures in which shots are told apart."""
MOST_PLACES = 0.8
"""The share of the frame, and of its border, that a new shot changes. A large sprite leaves the border alone."""
LAGGING_PERCENT = 30
"""A step goes as far as all but this percentage of the changing places go."""
LEAST_PROGRESS = 0.5
"""At the pace of its quickest step, a range has to get through this share of its change."""
SLOWEST_PACE = 0.06
"""A dissolve lasts for as long as its steps keep this share of the quickest one's pace."""
MOST_MISS = 0.15
"""No picture of a dissolve is further from a mixture of its two ends than this share of their difference."""
CALM = 0.4
"""On one side of a change, the next step is less than this share of the steps within it."""
PLAIN = 0.5
"""A background is plain if one colour or gradient fits this share of the frame."""
KEPT_COLOURS = 0.6
"""Sprites outlast a change of background if this share of their pixels keep their colour throughout it."""


@dataclass(frozen=True)
class Shot:
    frames: np.ndarray
    """The frames of the footage that show this shot alone."""
    fade_in: np.ndarray
    """Its opacity on each frame of the dissolve that leads to it; empty after a cut."""


def find_shots(footage: Footage, fps: float) -> list[Shot]:
    size = THUMBNAIL, THUMBNAIL
    thumbnails = np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in footage.frames])
    pictures = thumbnails[..., :3].reshape(len(footage), -1, 3) / np.float32(255)
    border = rim(size, 1).ravel()
    taken = np.zeros(len(footage), bool)  # Whether the step from each frame to the next is part of a change.
    changes = []
    for span in SPANS:
        differs = length(pictures[span:] - pictures[:-span]) > DIFFERENT
        for first in np.flatnonzero(np.minimum(differs.mean(1), differs[:, border].mean(1)) > MOST_PLACES).tolist():
            if not taken[first : first + span].any() and (change := _change(pictures, first, first + span, taken)):
                if not _only_recoloured(footage, *change):
                    changes.append(change)
                taken[change[0] : change[1]] = True
    ends = [(0, 0), *sorted(changes), (len(footage) - 1, 0)]
    shots = []
    for (before, start), (end, _) in pairwise(ends):
        frames, fade_in = np.arange(start, end + 1), _mixture(pictures[before : start + 1])[0][1:-1]
        alone = replace(footage, frames=footage.frames[start : end + 1], durations=footage.durations[frames])
        for part in np.split(frames, live_cuts(alone, pictures[frames], border, fps)):
            shots.append(Shot(part, fade_in if part[0] == start else fade_in[:0]))
    return shots


def _mixture(pictures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far each picture has gone from the first to the last, and how far it is from being such a mixture."""
    toward, moved = pictures[-1] - pictures[0], pictures - pictures[0]
    telling = length(toward) >= np.median(length(toward))
    shares = np.median(dot(moved, toward)[:, telling] / (dot(toward, toward)[telling] + 1e-9), 1)
    misses = np.median(length(moved - shares[:, None, None] * toward), 1) / (np.median(length(toward)) + 1e-9)
    return shares.clip(0, 1), misses


def _change(pictures: np.ndarray, first: int, last: int, taken: np.ndarray) -> tuple[int, int] | None:
    """The last frame before and the first after the cut or dissolve in this range; None if it is only motion."""
    toward = pictures[last] - pictures[first]
    telling = length(toward) > DIFFERENT
    toward = toward[telling]

    def advance(step: int) -> float:
        """How far most of the frame goes the same way between two frames, as a share of the range's change."""
        if not 0 <= step < len(pictures) - 1 or taken[step]:
            return 0.0
        moved = (pictures[step + 1] - pictures[step])[telling]
        return float(np.percentile(dot(moved, toward) / dot(toward, toward), LAGGING_PERCENT))

    advances = [advance(step) for step in range(first, last)]
    pace = max(advances)
    if pace * (last - first) < LEAST_PROGRESS:
        return None
    first += int(np.argmax(advances))
    last = first + 1
    while advance(first - 1) > SLOWEST_PACE * pace:
        first -= 1
    while advance(last) > SLOWEST_PACE * pace:
        last += 1
    if _mixture(pictures[first : last + 1])[1].max() > MOST_MISS:
        return None
    # Fast motion also changes everything from one frame to the next, but it goes on doing so.
    outside = [step for step in (first - 1, last) if 0 <= step < len(pictures) - 1]
    calm = min((np.median(length(pictures[step + 1] - pictures[step])) for step in outside), default=0)
    whole = length(pictures[last] - pictures[first])
    changed = (whole > DIFFERENT).mean() > MOST_PLACES
    return (int(first), int(last)) if changed and calm < CALM * np.median(whole) / (last - first) else None


def _only_recoloured(footage: Footage, first: int, last: int) -> bool:
    """Whether a plain background changes its colour between these frames, behind sprites that keep theirs."""
    middle = (first + last) // 2
    images = [footage.image(frame) for frame in (middle, first, last)]
    figures = []
    for image in images:
        surface, share = smooth_surface(image, np.ones(image.shape[:2], bool), DIFFERENT)
        figures.append(erode(length(image - surface) > 2 * DIFFERENT, 1))
        if share < PLAIN or not figures[-1].any():
            return False
    stays = length(footage.image(middle + 1) - images[0])[figures[0]] < DIFFERENT
    colours = [subsample(image[figure], MOST_SAMPLES) for image, figure in zip(images, figures, strict=True)]
    kept = [(likeness(one, other) < DIFFERENT).mean() for one, other in permutations(colours, 2)]
    return bool(min(stays.mean(), *kept) > KEPT_COLOURS)


def cross(footage: Footage, before: Stack, after: Stack, shot: Shot) -> list[np.ndarray]:
    """The poses of both shots' layers on the frames of the dissolve that leads to `shot`."""
    count = len(shot.fade_in)
    layers = [_held(layer, len(before.footage) - 1, count + 2, 0) for layer in before.layers]
    layers += [_held(layer, 0, count + 2, count + 1) for layer in after.layers]
    second = len(before.layers)
    for layer in layers[:second]:
        layer.poses[-1, OPACITY] = 0
    for layer in layers[second:]:
        layer.poses[:, OPACITY] *= np.r_[0, shot.fade_in, 1]
    stack = Stack(footage.pick(shot.frames[0] + np.arange(-count - 1, 1)), tuple(layers))
    dissolving = np.r_[False, np.ones(count, bool), False]
    for index in [*stack.sprites[second:], *stack.sprites[: second - 1]] * 2 * bool(count):
        if stack.layers[index].present[stack.layers[index].key]:
            stack = follow(polish(stack, index, Precision()), index, dissolving)
    return [layer.poses[1:-1] for layer in stack.layers]


def _held(layer: Layer, frame: int, count: int, key: int) -> Layer:
    """The layer as it is on its first or last frame, for `count` frames of which `key` is that one."""
    held = replace(layer.on_frames(np.full(count, frame)), key=key, pins=())
    if layer.art.opaque and len(layer.poses) > 1:
        # A camera keeps moving through a dissolve.
        speed = np.diff(layer.poses, axis=0)[min(frame, len(layer.poses) - 2)]
        return held.with_poses(held.poses + (np.arange(count) - key)[:, None] * speed)
    return held


def join(
    shots: Sequence[Shot], solved: Sequence[Sequence[Layer]], crossings: Sequence[list[np.ndarray]], opaque: bool
) -> list[Layer]:
    """Every shot's layers on all the footage's frames, given the poses in each dissolve.

    In an `opaque` clip the first background stays under all the later shots.
    """
    total = shots[-1].frames[-1] + 1
    joined: list[Layer] = []
    for number, (shot, layers) in enumerate(zip(shots, solved, strict=True)):
        first, last = shot.frames[0], shot.frames[-1]
        nearest = np.clip(np.arange(total), first, last) - first
        for index, layer in enumerate(layers):
            spanning = layer.on_frames(nearest)
            poses = spanning.poses
            poses[:first, OPACITY] = poses[last + 1 :, OPACITY] = opaque and not joined
            if spanning.doubtful is not None:
                spanning.doubtful[:first] = spanning.doubtful[last + 1 :] = False
            if number:
                poses[first - len(shot.fade_in) : first] = crossings[number - 1][index - len(layers)]
            if number < len(crossings):
                leaving = crossings[number][index]
                poses[last + 1 : last + 1 + len(leaving)] = leaving
            joined.append(replace(spanning, key=first + layer.key))
    return joined
