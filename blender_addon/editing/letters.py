"""Where the lines and the letters lie in a picture of words, and the order in which they are read."""

import numpy as np

BODY = 0.35
"""Rows above the baseline hold at least this share of the ink of a line's fullest row; descenders hold less."""
LEAST_LINE = 0.4
"""A band of ink lower than this share of the highest is an accent or an underline."""
LEAST_STROKES = 4
"""Fewer than this side by side may be the parts of one letter."""
WIDEST_LETTER = 1.5
"""In heights of its line. A wider run of ink is several letters that touch."""
USUAL_LETTER = 0.6


def ink_of(alpha: np.ndarray) -> np.ndarray:
    return alpha >= 0.5 * alpha.max()


def lines(ink: np.ndarray) -> np.ndarray:
    """(n, 2) the top and the bottom row of each line."""
    strokes = np.diff(ink, axis=1, prepend=False, append=False).sum(1) // 2
    bands = np.array([band for top, bottom in runs(strokes > 0).tolist() for band in _part_lines(strokes, top, bottom)])
    heights = np.ptp(bands, axis=1)
    return bands[heights >= LEAST_LINE * heights.max()]


def reading_order(ink: np.ndarray, by_letter: bool) -> np.ndarray:
    """When each texel is reached, from 0 to 1: letter by letter, or in one sweep along each line."""
    bands, order, passed = lines(ink), np.zeros(ink.shape), 0.0
    borders, columns = [0, *(bands[1:, 0] + bands[:-1, 1]) // 2, len(ink)], np.arange(ink.shape[1])
    for (top, bottom), first, last in zip(bands, borders, borders[1:], strict=False):
        letters = _letters(ink[first:last].sum(0), bottom - top)
        if by_letter:
            along, length = np.searchsorted((letters[1:, 0] + letters[:-1, 1]) // 2, columns, "right"), len(letters)
        else:
            length = letters[-1, 1] - letters[0, 0]
            along = (columns - letters[0, 0]).clip(0, length - 1)
        order[first:last], passed = passed + along + 0.5, passed + length
    return order / passed


def runs(flags: np.ndarray) -> np.ndarray:
    """(n, 2) where each stretch of True begins, and where it has ended."""
    return np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)


def _letters(fullness: np.ndarray, height: int) -> np.ndarray:
    """(n, 2) the columns of each letter of a line. Those that touch are parted where there is least ink."""
    found, step = [], max(round(USUAL_LETTER * height), 2)
    for left, right in runs(fullness > 0).tolist():
        while right - left > max(WIDEST_LETTER * height, 2 * step):
            nearest = left + step // 2 + 1
            cut = nearest + int(fullness[nearest : nearest + step].argmin())
            found.append((left, cut))
            left = cut
        found.append((left, right))
    return np.array(found)


def _part_lines(strokes: np.ndarray, top: int, bottom: int) -> list[tuple[int, int]]:
    """Tightly set lines touch, but a row between them crosses few strokes."""
    rows = strokes[top:bottom]
    peaks = np.minimum(np.maximum.accumulate(rows), np.maximum.accumulate(rows[::-1])[::-1])
    valley = int((rows / peaks).argmin())
    if peaks[valley] < LEAST_STROKES or rows[valley] > BODY * peaks[valley]:
        return [(top, bottom)]
    return [*_part_lines(strokes, top, top + valley), *_part_lines(strokes, top + valley, bottom)]
