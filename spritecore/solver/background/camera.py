"""A background that pans or zooms: its pose on every frame, and the frames laid over each other on one canvas."""

from itertools import pairwise

import cv2
import numpy as np

from spritecore.model.affine import inverse_of
from spritecore.solver.imaging.masks import erode, largest_channel, rim, warp
from spritecore.solver.state.frames import Footage, spread_out
from spritecore.solver.state.pose import ROTATION, SCALE_X, SCALE_Y, X, Y, chained, pose_at

CELLS = 14
"""One feature is followed in each cell of a grid this wide, so that bold text cannot outvote a soft photograph."""
BORDER_CHANGE = 0.25
"""With less of the frame's border changing than this, the background is still."""
LARGEST_CANVAS = 12
"""In frames. A background that travels further is footage of a place, and no picture."""
FAINTEST_CORNER, FEWEST_CORNERS = 2e-6, 8
"""A cell has a feature if its corner response passes this, and a frame is matched only with this many."""
AGREEING_PIXELS = 0.3
"""A feature that lands this close to where the camera's move puts it agrees with that move."""
STALE, LOST = 0.4, 0.15
"""With a smaller share of the cells agreeing, a frame becomes the new reference; and counts as lost."""
MOST_LOST = 0.2
"""There is no camera if more than this share of the frames so far are lost, and two besides."""
MAJORITY, LEAST_SHARE = 1.5, 0.05
"""What goes with the camera has to be this many times what stays, and this share of each frame on top."""


def find_camera(footage: Footage) -> np.ndarray | None:
    """(frames, 2, 3) from the pixels of the first frame to those of each, or None for a still background."""
    sample = footage.frames[spread_out(len(footage), 5)]
    changed = largest_channel(sample.max(0) - sample.min(0)) > 255 * 3 * footage.noise
    if changed[rim(footage.size, 2)].mean() < BORDER_CHANGE:
        return None
    matrices = np.tile(np.eye(3), (len(footage), 1, 1))
    reference, lost = 0, 0
    for frame in range(1, len(footage)):
        last, earlier = matrices[frame - 1], matrices[max(frame - 2, 0)]
        guess = last @ np.linalg.inv(earlier) @ last
        # Measuring against one frame for as long as it overlaps keeps small errors from adding up.
        correction, agreement = _match(footage, reference, frame, guess @ np.linalg.inv(matrices[reference]))
        matrices[frame] = correction @ guess
        reference = frame if agreement < STALE else reference
        lost += agreement < LOST
        if lost > 2 + MOST_LOST * frame:
            return None
    camera = matrices[:, :2]
    compact = np.prod(canvas_of(camera, footage.size)[1]) < LARGEST_CANVAS * np.prod(footage.size)
    return camera if compact and _explains(footage, matrices) else None


def _match(footage: Footage, reference: int, frame: int, guess: np.ndarray) -> tuple[np.ndarray, float]:
    """The 3x3 similarity that corrects a guess, and the share of the frame's cells that agree with it."""
    old, new = (cv2.cvtColor(footage.frames[index], cv2.COLOR_RGBA2GRAY) for index in (reference, frame))
    lookup = np.linalg.inv(guess)[:2]
    shown = erode(warp(np.ones_like(old), lookup, footage.size) > 0, 4)
    old = warp(old, lookup, footage.size, extend=True)
    height, width = old.shape[0] // CELLS, old.shape[1] // CELLS
    strength = (cv2.cornerMinEigenVal(old, 7) * shown)[: height * CELLS, : width * CELLS]
    cells = strength.reshape(CELLS, height, CELLS, width).transpose(0, 2, 1, 3).reshape(CELLS, CELLS, -1)
    rows, columns = np.divmod(cells.argmax(2), width)
    starts = np.stack([columns + np.arange(CELLS) * width, rows + np.arange(CELLS)[:, None] * height], -1)
    starts = starts[cells.max(2) > FAINTEST_CORNER].astype(np.float32)
    if len(starts) < FEWEST_CORNERS:
        return np.eye(3), 0.0
    ends = cv2.calcOpticalFlowPyrLK(old, new, starts, starts.copy(), winSize=(11, 11), maxLevel=2)[0]
    cv2.setRNGSeed(0)
    found, agree = cv2.estimateAffinePartial2D(starts + 0.5, ends + 0.5, ransacReprojThreshold=AGREEING_PIXELS)
    return (np.eye(3), 0.0) if found is None else (np.vstack([found, (0, 0, 1)]), float(agree.sum() / CELLS**2))


def _explains(footage: Footage, matrices: np.ndarray) -> bool:
    """Whether more of the picture goes with the camera than stays where it is."""
    frames = spread_out(len(footage), 6)
    goes, stays = 0.0, 0.0
    for first, second in pairwise(frames):
        lookup = (matrices[first] @ np.linalg.inv(matrices[second]))[:2]
        old, new = footage.frames[first], footage.frames[second]
        still, moved = (
            cv2.blur(largest_channel(cv2.absdiff(picture, new)), (5, 5)) / 255
            for picture in (old, warp(old, lookup, footage.size, extend=True))
        )
        goes += (still > 2 * moved + footage.noise).mean()
        stays += (moved > 2 * still + footage.noise).mean()
    return bool(goes > MAJORITY * stays + LEAST_SHARE * len(frames))


def canvas_of(camera: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int], int]:
    """The (frames, 7) poses of the centre of a canvas that holds every frame, its size, and its key frame.

    The canvas lies on the pixel grid of the frame that shows the background largest.
    """
    zooms = np.hypot(camera[:, 0, 0], camera[:, 1, 0])
    key = int(zooms.argmax())
    from_key = chained(camera, inverse_of(camera[key, None])[0])
    corners = inverse_of(from_key) @ np.array([[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]])
    low, high = np.floor(corners.min((0, 2)) + 1e-3), np.ceil(corners.max((0, 2)) - 1e-3)
    poses = np.tile(pose_at(0, 0), (len(camera), 1))
    poses[:, X : Y + 1] = from_key @ (*(low + high) / 2, 1)
    poses[:, ROTATION] = np.arctan2(from_key[:, 1, 0], from_key[:, 0, 0])
    poses[:, SCALE_X] = poses[:, SCALE_Y] = zooms / zooms[key]
    return poses, (int(high[0] - low[0]), int(high[1] - low[1])), key
