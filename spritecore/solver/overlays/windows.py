"""Wipes, typing, and text that slides out from behind an edge: the part of a frame in which a sprite shows."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from spritecore.keyframes.channel import fit_channel
from spritecore.keyframes.samples import Samples
from spritecore.model.curves import Curve, through
from spritecore.model.effects import Window
from spritecore.solver.overlays.overlay import OPEN

EDGE_COST = 6.0
"""The gain that an edge must add to be believed."""
WIPE_SOFTNESS, WIPE_STEPS = (0.1, 0.2, 0.35, 0.6), 80
"""The widths of edge that are tried, as shares of the sprite, and the number of places."""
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


def best_wipe(gains: np.ndarray, opacities: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray, float]:
    """The soft edge that best takes a still sprite away: its gain, its (frames, 4) windows, and its softness.

    `gains` is (frames, opacities, n), of points at (2, n) places. A frame on which nothing is left has a window of NaN.
    Letters that fade one after another are such a wipe too.
    """
    table = np.concatenate([np.zeros_like(gains[:, :1]), gains], 1)
    levels, points = np.r_[0, opacities], np.arange(places.shape[1])
    wipes = []
    for side, share in product(range(4), WIPE_SOFTNESS):
        inward = 1 if side < 2 else -1
        along = inward * places[side % 2]
        softness = share * float(np.ptp(along)) + 1
        edges = np.linspace(along.min() - softness / 2, along.max() + softness / 2, WIPE_STEPS)
        shown = np.interp(0.5 + (along - edges[:, None]) / softness, levels, np.arange(len(levels))).round().astype(int)
        totals = table[:, shown, points].sum(2)
        totals[:, 1:-1] -= EDGE_COST
        for frame in range(1, len(totals)):  # The edge only advances.
            totals[frame] += np.maximum.accumulate(totals[frame - 1])
        path = [int(totals[-1].argmax())]
        for row in totals[-2::-1]:
            path.insert(0, int(row[: path[0] + 1].argmax()))
        windows = np.tile(OPEN, (len(path), 1))
        windows[:, side] = np.r_[OPEN[side], inward * edges[1:-1], np.nan][path]
        wipes.append((float(totals[-1].max()), windows, softness))
    return max(wipes, key=lambda wipe: wipe[0])


def shown_in(windows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Whether each of (2, n) places is inside a window."""
    return np.asarray(((places >= windows[:2, None]) & (places <= windows[2:, None])).all(0))


def to_window(
    edges: Mapping[int, np.ndarray],
    reaches: Mapping[int, np.ndarray],
    softness: Mapping[int, float],
    frame_count: int,
    size: tuple[int, int],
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

    soft = through(frames.tolist(), [softness.get(frame, 0) for frame in frames], "constant")
    (x, y), (width, height) = (sides[:, :2] + sides[:, 2:]).T / 2, (sides[:, 2:] - sides[:, :2]).T
    return Window.of(x=curve(x), y=curve(y), width=curve(width), height=curve(height), softness=soft)
