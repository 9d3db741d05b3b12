"""Whether a shot is live footage, or a graphic that the solver can take apart.

A graphic is a few rigid pictures that move, appear and rest. Nearly every part of its frame is found again, a moment
earlier or a moment later, where one of a few motions puts it; and what does change shape has flat colours and hard
edges. So a shot is live if it looks like a photograph, and for most of its time either

- softly shaded parts of it are found in neither moment, as when a person moves; or
- it moves in perspective, which a filmed pan does and a pan across a picture does not.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from spritecore.solver.imaging.masks import blur, dilate, dot, erode, slope, warp
from spritecore.solver.state.frames import Footage, shrink, spread_out

MOMENT_SECONDS, MOMENTS = 1 / 3, 13
"""This many frames of a shot are each compared with those this long before and after."""
JUDGED_PIXELS = 120_000
"""Larger frames are shrunk to this area or less."""
FLAT_LEVELS, HARD_LEVELS = 1, 40
"""Shading is a range of levels, among a pixel and its neighbours, between these two."""
LEAST_SHADING = 0.6
"""A photograph has at least this much shading for its flat colour. Footage in a small frame on a card has less."""
MISS_LEVELS, MISS_SHARE = 1.0, 0.03
"""A patch is not found again if its best match is off by this many levels, and this share of its contrast."""
FADE_LEVELS, FADE_MISS = 20, 0.08
"""A fade changes a colour by at least this many levels, and strays from a straight line by this share of that."""
SLOW_FADE = 3
"""A slow fade is looked for across this many moments each way."""
LEAST_DEFORMING = 0.011
"""The share of the frame that is shaded and not found again, above which something filmed is moving."""
LEAST_PIXELS = 500
"""It has to be this many pixels too. A moving sprite leaves a few hundred unmatched, however small the frame is."""
PANNED_DEFORMING = 0.03
"""The share that has to deform in a picture that pans or zooms, since all of it is compressed anew on each frame."""
LEAST_PERSPECTIVE = 0.04
"""A lens bends a pan by about twice this share of its length."""
MOTIONS = 3
"""How many moving pictures are matched, besides what stays still."""
MOST_CORNERS, FEWEST_CORNERS = 300, 8
"""How many corners are followed, and how many must agree on a motion."""
STILL_PIXELS, AGREEING_PIXELS = 0.1, 0.3
"""A corner is still if it moves less than the first, and agrees with a motion that puts it within the second."""
CAMERA_SHARE, CAMERA_CORNERS = 0.4, 30
"""A motion is the camera's if this share of the corners go with it, and at least this many."""


@dataclass(frozen=True)
class Evidence:
    """Medians over a shot, so that entrances, fades and other passing events do not count."""

    shaded: float
    flat: float
    deforming: float
    """These three are shares of the frame."""
    perspective: float
    """How far the camera's move is from any move of a flat picture, as a share of its length; 0 if it has none."""


def is_live(footage: Footage, fps: float) -> bool:
    """`footage` is one shot, and `fps` the clip's rate."""
    evidence = gather_evidence(footage, fps)
    photographic = evidence.shaded > LEAST_SHADING * evidence.flat
    least = PANNED_DEFORMING if evidence.perspective > 0 else LEAST_DEFORMING
    deforms = evidence.deforming > max(least, LEAST_PIXELS / (footage.size[0] * footage.size[1]))
    return photographic and (deforms or evidence.perspective > LEAST_PERSPECTIVE)


def gather_evidence(footage: Footage, fps: float) -> Evidence:
    shown = np.repeat(np.arange(len(footage)), footage.durations)
    gap = min(max(round(MOMENT_SECONDS * fps), 1), (len(shown) - 1) // 3)
    factor = int(np.ceil(np.sqrt(np.prod(footage.size) / JUDGED_PIXELS)))
    moments = []
    for middle in gap + spread_out(len(shown) - 2 * gap, MOMENTS):
        frames = shown[(middle + gap * np.array([-SLOW_FADE, -1, 0, 1, SLOW_FADE])).clip(0, len(shown) - 1)]
        moments.append(_measure([shrink(footage.frames[frame], factor) for frame in frames]))
    return Evidence(*np.median(moments, 0).tolist())


def _measure(frames: list[np.ndarray]) -> tuple[float, float, float, float]:
    """The fields of `Evidence`, for the middle one of five frames."""
    earliest, earlier, frame, later, latest = frames
    before, now, after = (cv2.cvtColor(it, cv2.COLOR_RGBA2GRAY) for it in (earlier, frame, later))
    plain = slope(now) <= FLAT_LEVELS
    shaded = (dilate(slope(frame), 1) < HARD_LEVELS) & ~dilate(plain, 1)
    found = cv2.goodFeaturesToTrack(now, MOST_CORNERS, qualityLevel=0.001, minDistance=8, blockSize=5)
    if found is None:
        return shaded.mean(), erode(plain, 1).mean(), 0, 0
    corners = found[:, 0]
    came, went = (_follow(now, other, corners) for other in (before, after))
    matches = _aligned(before, corners, came) + _aligned(after, corners, went)
    deforming = shaded & _unmatched(now, matches) & ~(_fades(earlier, frame, later) | _fades(earliest, frame, latest))
    return shaded.mean(), erode(plain, 1).mean(), deforming.mean(), _perspective(came, went)


def _follow(now: np.ndarray, other: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return cv2.calcOpticalFlowPyrLK(now, other, corners, corners.copy(), winSize=(11, 11), maxLevel=3)[0]


def _aligned(other: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
    """Another frame as it is, and moved back by each of the motions that most corners agree on."""
    pictures = [other]
    left = np.abs(ends - starts).max(1) > STILL_PIXELS
    while len(pictures) <= MOTIONS and left.sum() >= FEWEST_CORNERS:
        motion, agree = cv2.estimateAffinePartial2D(
            starts[left] + 0.5, ends[left] + 0.5, ransacReprojThreshold=AGREEING_PIXELS, maxIters=300
        )
        if motion is None or agree.sum() < FEWEST_CORNERS:
            break
        pictures.append(warp(other, motion, (other.shape[1], other.shape[0]), extend=True))
        left[left] = agree.ravel() == 0
    return pictures


def _unmatched(now: np.ndarray, matches: list[np.ndarray]) -> np.ndarray:
    soft, *others = (cv2.GaussianBlur(picture, (3, 3), 0) for picture in (now, *matches))
    miss = np.min([blur(cv2.absdiff(soft, other), 2) for other in others], 0)
    return miss > MISS_LEVELS + MISS_SHARE * blur(slope(soft), 2)


def _fades(earlier: np.ndarray, frame: np.ndarray, later: np.ndarray) -> np.ndarray:
    """Where each patch lies part of the way along a large change of colour, with nothing moving in it."""
    whole, part = (cv2.subtract(picture, earlier, dtype=cv2.CV_32F) for picture in (later, frame))
    change, along, gone = (blur(dot(*pair), 2) for pair in ((whole, whole), (whole, part), (part, part)))
    share = (along / (change + 1e-6)).clip(0, 1)
    aside = gone - 2 * share * along + share**2 * change
    return (change > FADE_LEVELS**2) & (aside < FADE_MISS**2 * change)


def _perspective(starts: np.ndarray, ends: np.ndarray) -> float:
    """`Evidence.perspective`, from where the same corners are on two frames."""
    enough = max(CAMERA_SHARE * len(starts), CAMERA_CORNERS)
    moving = np.abs(ends - starts).max(1) > 2 * STILL_PIXELS
    if moving.sum() < enough:
        return 0
    camera, agree = cv2.findHomography(starts[moving], ends[moving], cv2.RANSAC, AGREEING_PIXELS, maxIters=300)
    if camera is None or agree.sum() < enough:
        return 0
    points = starts[moving][agree.ravel() > 0]
    # As complex numbers, a picture that is moved, turned and scaled is a straight line from `old` to `new`.
    old, new = (it @ (1, 1j) for it in (points, cv2.perspectiveTransform(points[None], camera)[0]))
    bend = np.polyval(np.polyfit(old, new, 1), old) - new
    return float(np.linalg.norm(bend) / np.linalg.norm(new - old))
