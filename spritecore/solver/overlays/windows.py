"""Wipes, typing, and text that slides out from behind an edge: the part of a frame in which a sprite shows."""

from collections.abc import Mapping

import numpy as np

from spritecore.keyframes.channel import fit_channel
from spritecore.keyframes.samples import Samples
from spritecore.model.curves import Curve
from spritecore.model.effects import Window
from spritecore.solver.overlays.overlay import OPEN

EDGE_COST = 6.0
"""The gain that an edge must add to be believed."""
STEADY = 3.0
"""An edge that keeps within this many pixels of one place stands still."""


def best_windows(gains: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of (rows, n) gains at (2, rows, n) places, the band that holds the most: that sum, and the band.

    A band runs across or down the frame, and is x0, y0, x1, y1, infinite on its open sides. The points must lie in the
    same order in every row.
    """
    totals, windows = gains.sum(1), np.tile(OPEN, (len(gains), 1))
    rows, count = np.arange(len(gains)), gains.shape[1]
    for axis in (0, 1):
        order = np.argsort(places[axis, 0])
        sums = np.zeros((len(gains), count + 1), np.float32)
        np.cumsum(gains[:, order], 1, out=sums[:, 1:])
        opening, closing = sums + np.float32(EDGE_COST), sums - np.float32(EDGE_COST)
        opening[:, 0], closing[:, -1] = 0, sums[:, -1]
        held = closing - np.minimum.accumulate(opening, 1)
        ends = held.argmax(1)
        starts = np.where(np.arange(count + 1) <= ends[:, None], opening, np.inf).argmin(1)
        better = held[rows, ends] > totals + 1e-3
        totals = np.where(better, held[rows, ends], totals)
        windows[better] = OPEN
        for side, cuts in ((axis, starts), (axis + 2, ends)):
            closed = better & (cuts > 0) & (cuts < count)
            before, after = (places[axis, closed, order[cuts[closed] + each]] for each in (-1, 0))
            windows[closed, side] = (before + after) / 2
    return totals, windows


def shown_in(windows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Whether each of (2, n) places is inside a window."""
    return ((places >= windows[:2, None]) & (places <= windows[2:, None])).all(0)


def to_window(
    edges: Mapping[int, np.ndarray], reaches: Mapping[int, np.ndarray], frame_count: int, size: tuple[int, int]
) -> Window | None:
    """A keyed window from its x0, y0, x1, y1 on each frame, and the box that the sprite reaches there.

    An edge that stands still stays put for as long as it cuts nothing. Other sides lie far out, to leave room for
    longer words.
    """
    frames = np.array(sorted(edges))
    sides, boxes = (np.array([each[t] for t in frames], float) for each in (edges, reaches))
    if np.isinf(sides).all():
        return None
    for side, outward in enumerate((-1, -1, 1, 1)):
        closed, far = np.isfinite(sides[:, side]), size[side % 2] * (0.5 + outward)
        usual = np.median(sides[closed, side]) if closed.any() else far
        steady = closed.sum() > 1 and np.mean(np.abs(sides[closed, side] - usual) < STEADY) > 0.6
        if steady and (outward * (usual - boxes[~closed, side]) > -STEADY).all():
            sides[:, side] = usual
        else:
            sides[~closed, side] = far

    def curve(values: np.ndarray) -> Curve:
        slack = np.full(frame_count, np.inf)
        slack[frames] = 1.0
        return fit_channel(Samples(np.interp(np.arange(frame_count), frames, values), slack))

    (x, y), (width, height) = (sides[:, :2] + sides[:, 2:]).T / 2, (sides[:, 2:] - sides[:, :2]).T
    return Window.of(x=curve(x), y=curve(y), width=curve(width), height=curve(height))
