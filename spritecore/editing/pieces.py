"""Find the letters, words or lines in a texture. Anything else that stands apart counts as a letter."""

from typing import Literal

import cv2
import numpy as np

Pieces = Literal["words", "letters", "lines"]

INK = 0.35
"""The share of the strongest alpha from which a texel is part of a mark, and not of its soft edge or shadow."""
SPECK = 0.02
"""A mark with less than this share of the usual area belongs to its nearest neighbour."""
SPACE = 0.17
"""How much a space adds to the gap between two letters, at the least, in heights of a tall letter."""
WIDEST_TRACKING = 0.45
"""Letters are never spaced farther apart than this."""
TALL = 0.45
"""A mark with this share of the taller marks' height is a letter, and not a dot or an accent."""
SAME_LETTER = 0.45
"""Two marks are one letter if they share this much of the narrower one's width."""


def label_pieces(alpha: np.ndarray, pieces: Pieces) -> np.ndarray:
    """For each texel of (h, w) uint8 alpha, the number of the nearest piece, from 0 in reading order."""
    _, marks, stats, _ = cv2.connectedComponentsWithStats((alpha > INK * alpha.max()).astype(np.uint8))
    boxes = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]]
    areas = stats[1:, cv2.CC_STAT_AREA]
    if not len(areas):
        return np.zeros(alpha.shape, int)
    kept = 1 + np.flatnonzero(areas >= SPECK * _typical(areas, areas))
    groups = _lines(boxes, kept)
    if pieces != "lines":
        across = _words if pieces == "words" else _letters
        groups = [group for line in groups for group in across(boxes, line)]
    piece_of_mark = np.full(len(boxes), -1)
    for number, group in enumerate(groups):
        piece_of_mark[group] = number
    return _spread(piece_of_mark[marks])


def keep_marks_whole(alpha: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels, with each mark given to the piece that holds most of it."""
    count, marks = cv2.connectedComponents((alpha > INK * alpha.max()).astype(np.uint8))
    if count == 1:
        return labels
    pieces = labels.max() + 1
    owners = np.bincount((marks * pieces + labels).ravel(), minlength=count * pieces).reshape(count, -1).argmax(1)
    owners[0] = -1
    return _spread(owners[marks])


def _typical(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted median."""
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _lines(boxes: np.ndarray, marks: np.ndarray) -> list[np.ndarray]:
    """Tall marks set the lines by their middles, which descenders do not join. Dots and accents go to the nearest."""
    top, bottom = boxes[marks, 1], boxes[marks, 3]
    heights, middles = bottom - top, (top + bottom) / 2
    tall = np.flatnonzero(heights >= TALL * np.median(heights[heights >= np.median(heights)]))
    rows = _chains(middles[tall] - heights[tall] / 4, middles[tall] + heights[tall] / 4, 0)
    bands = np.array([(np.median(top[tall[row]]), np.median(bottom[tall[row]])) for row in rows])
    line = np.maximum(bands[:, 0] - middles[:, None], middles[:, None] - bands[:, 1]).argmin(1)
    for number, row in enumerate(rows):
        line[tall[row]] = number
    return [marks[line == number] for number in range(len(rows))]


def _letters(boxes: np.ndarray, line: np.ndarray) -> list[np.ndarray]:
    """A mark that lies largely within another's width, as in an i or a %, is of that letter. A kerned one is not."""
    marks = line[np.argsort(boxes[line, 0] + boxes[line, 2], kind="stable")]
    left, right = boxes[marks, 0], boxes[marks, 2]
    shared = np.minimum(right[:-1], right[1:]) - np.maximum(left[:-1], left[1:])
    narrower = np.minimum((right - left)[:-1], (right - left)[1:])
    return np.split(marks, 1 + np.flatnonzero(shared < SAME_LETTER * narrower))


def _words(boxes: np.ndarray, line: np.ndarray) -> list[np.ndarray]:
    """A space is a gap that is clearly wider than the usual one, which is between letters."""
    left, right = boxes[line, 0], boxes[line, 2]
    order = np.argsort(left)
    gaps = left[order][1:] - np.maximum.accumulate(right[order])[:-1]
    height = np.quantile(boxes[line, 3] - boxes[line, 1], 0.9)  # That of a tall letter.
    usual = np.quantile(gaps[gaps >= 0], 0.4) if (gaps >= 0).any() else 0
    # Icons in a row are all as far apart as words, or farther.
    usual = usual if usual < WIDEST_TRACKING * height else 0
    return [line[chain] for chain in _chains(left, right, usual + SPACE * height)]


def _chains(starts: np.ndarray, ends: np.ndarray, gap: float) -> list[np.ndarray]:
    """The indices of intervals that are linked by gaps of at most `gap`, in order."""
    order = np.argsort(starts, kind="stable")
    return np.split(order, 1 + np.flatnonzero(starts[order][1:] - np.maximum.accumulate(ends[order])[:-1] > gap))


def _spread(labels: np.ndarray) -> np.ndarray:
    """Give each texel labelled -1 the nearest label, so that soft edges and shadows go with their piece."""
    unlabelled = (labels < 0).astype(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(unlabelled, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return labels[labels >= 0][nearest.astype(int) - 1]
