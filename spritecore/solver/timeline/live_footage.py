"""Whether a shot is live footage, or a graphic that the solver can take apart.

A graphic is a few rigid pictures that move, appear and rest. So nearly every part of a frame is found again, a moment
earlier or a moment later, where one of a few affine motions puts it; and what does change its shape is drawn in flat
colour. In footage, parts with the shading of a photograph are found in neither, and that goes on for the whole shot.
"""

import cv2
import numpy as np

from spritecore.solver.imaging.masks import blur, slope, warp
from spritecore.solver.state.frames import Footage

MOMENT = 1 / 3
MOMENTS = 9
MOTIONS = 3
CELL = 12
AGREEING_PIXELS = 0.3
FEWEST_CORNERS = 8
MISS, MISS_SHARE = 2.0, 0.15
FLAT = 0.25
LIVE_SHARE = 0.06


def is_live(footage: Footage, fps: float) -> bool:
    return bool(np.median([it.mean() for it in _maps(footage, fps)]) > LIVE_SHARE)


def _maps(footage: Footage, fps: float) -> list[np.ndarray]:
    shown = np.repeat(np.arange(len(footage)), footage.durations)
    gap = min(max(round(MOMENT * fps), 1), (len(shown) - 1) // 3)
    maps = []
    for middle in np.unique(np.linspace(gap, len(shown) - 1 - gap, MOMENTS).astype(int)):
        frames = shown[[middle - gap, middle, middle + gap]]
        before, now, after = (cv2.cvtColor(footage.frames[it], cv2.COLOR_RGBA2GRAY) for it in frames)
        maps.append(_unexplained(now, before, after) & _photographic(now))
    return maps


def _photographic(grey: np.ndarray) -> np.ndarray:
    return blur(slope(grey) <= 2, 5) < FLAT


def _unexplained(now: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    size = now.shape[1], now.shape[0]
    corners = _corners(now)
    soft = cv2.GaussianBlur(now, (3, 3), 0)
    miss = np.full(now.shape, np.inf, np.float32)
    for other in (before, after):
        for motion in [np.eye(2, 3), *_motions(now, other, corners)]:
            moved = warp(cv2.GaussianBlur(other, (3, 3), 0), motion, size, extend=True)
            miss = np.minimum(miss, blur(cv2.absdiff(soft, moved), 2))
    return miss > MISS + MISS_SHARE * 0.2 * blur(slope(soft), 2)


def _corners(grey: np.ndarray) -> np.ndarray:
    found = cv2.goodFeaturesToTrack(grey, 300, 0.001, CELL * 0.7, blockSize=5)
    return np.empty((0, 2), np.float32) if found is None else found[:, 0]


def _motions(now: np.ndarray, other: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    if len(starts) < FEWEST_CORNERS:
        return []
    ends = cv2.calcOpticalFlowPyrLK(now, other, starts, starts.copy(), winSize=(11, 11), maxLevel=3)[0]
    left = np.abs(ends - starts).max(1) > 0.1
    motions = []
    while len(motions) < MOTIONS and left.sum() >= FEWEST_CORNERS:
        motion, agree = cv2.estimateAffinePartial2D(
            starts[left] + 0.5, ends[left] + 0.5, ransacReprojThreshold=AGREEING_PIXELS, maxIters=300
        )
        if motion is None or agree.sum() < FEWEST_CORNERS:
            break
        motions.append(motion)
        left[left] = agree.ravel() == 0
    return motions
