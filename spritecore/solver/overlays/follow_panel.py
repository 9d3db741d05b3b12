"""Follow a panel as four sides and an opacity, since a bar may grow, slide or be wiped on, and all look alike."""

from dataclasses import dataclass

import numpy as np

from spritecore.solver.imaging.masks import area
from spritecore.solver.overlays.belief import FRESH_FIT, LEAST_FIT, LEAST_GAIN, Match
from spritecore.solver.overlays.overlay import AT_REST, OPACITY, OPEN, TRUSTED, Cutout, overlap
from spritecore.solver.overlays.probes import OPACITIES, Steps, peak_opacity

SAMPLES = 24
"""The rows that are read to find an upright side, and the columns for a level one."""
THINNEST = 3
MOVE_COST = 5.0
"""The gain that a side must add, for each doubling of its distance from where it was or is expected."""
BORDER_GAIN = 8.0
"""For each pixel of a side that rests on the frame's border, where it has no edge to hold it."""
LEAST_SIDE_FIT = 0.2


@dataclass(frozen=True)
class _Placing:
    box: np.ndarray
    opacity: float
    gains: np.ndarray
    """(4,) of each side."""
    ideals: np.ndarray

    @property
    def fit(self) -> float:
        return float(self.gains.sum() / max(self.ideals.sum(), 1e-6))


class PanelFollower:
    """A match's window is the panel's own box, and is open while it rests."""

    def __init__(self, cutout: Cutout, first: np.ndarray) -> None:
        """`first` is a frame on which it rests."""
        colour = np.median(cutout.pixels[cutout.alpha > 0.9 * cutout.alpha.max()], 0)
        self._colours = np.outer(TRUSTED @ colour[:3], [1, 0]).astype(np.float32)[..., None]
        self._alphas = np.array([[colour[3]], [0]], np.float32)
        self._body = np.array(cutout.body)
        self._rest = self._judge(first, self._body)
        self._exact_rest = self._exact(first, self._body)
        self._trail = [self._rest]
        self.usual = Match(AT_REST, float(self._rest.gains.sum()), self._rest.fit, 1.0, 0.5)

    def next(self, frame: np.ndarray, trail: list[Match]) -> Match | None:
        del self._trail[len(trail) :]
        last, before = self._trail[-1], self._trail[-min(len(trail), 2)]
        expected = 2 * last.box - before.box
        choices = [
            self._judge(frame, self._body),
            *([self._judge(frame, last.box)] if last.box is not self._body else []),
        ]
        if choices[0].opacity < 0.9 or (choices[0].gains < 0.7 * self._rest.fit * choices[0].ideals - 2).any():
            opacity = max(2 * last.opacity - before.opacity, 0.5 * last.opacity) if last.opacity < 1 else 0.9
            for start in (last.box, expected) if (expected != last.box).any() else (last.box,):
                choices.append(self._judge(frame, self._search(frame, start, last.box, expected, min(opacity, 1))))
        believed = [each for each in choices if self._is_believable(each, last, before)]
        if not believed:
            return None
        on_border = np.isin(self._body, (0, *frame.shape[:2]))

        def worth(placing: _Placing) -> float:
            away = placing.box != self._body
            kept = 1 - 0.01 * away.sum() - 0.2 * (away & on_border).sum()
            return placing.gains.sum() * kept - MOVE_COST * (placing.box != last.box).sum()

        best = max(believed, key=worth)
        self._trail.append(best)
        moved = best.box != self._body
        box = self._body + moved * (self._exact(frame, best.box) - self._exact_rest) if moved.any() else OPEN
        share = min(area(tuple(best.box)) / area(tuple(self._body)), 1)
        pose = np.r_[AT_REST[:OPACITY], best.opacity, box]
        return Match(pose, float(best.gains.sum()), best.fit, best.opacity * share, 0.5)

    def _is_believable(self, placing: _Placing, last: _Placing, before: _Placing) -> bool:
        step, speed = placing.box - last.box, last.box - before.box
        on_course = ((np.abs(step) <= 1) | ((step * speed > 0) & (np.abs(step) < 3 * np.abs(speed) + 4))).all()
        if placing.gains.sum() < LEAST_GAIN or (placing.box[2:] - placing.box[:2]).min() < THINNEST:
            return False
        if on_course and placing.opacity < last.opacity - 0.02:
            return placing.fit > 2 * LEAST_FIT * self._rest.fit
        # Over footage of its own colour a side cannot be seen, and then has no ideal gain either.
        sides = (placing.gains > LEAST_SIDE_FIT * placing.ideals - 3).all()
        fresh = sides and last.opacity > 0.85 and overlap(placing.box, last.box) > 0.05
        strong = placing.opacity > 0.3 and (on_course or fresh)
        return strong and placing.fit > (0.8 if on_course else 1.2) * FRESH_FIT * self._rest.fit

    def _steps(self, inner: np.ndarray, outer: np.ndarray, inside: np.ndarray | bool = True) -> Steps:
        """Between (rows, n, 3) uint8 pixels inside an edge and outside it."""
        first, second = (np.tensordot(TRUSTED / 255, each.astype(np.float32), (1, 2)) for each in (inner, outer))
        return Steps(self._colours, self._alphas, first - second, (first + second) / 2, np.asarray(inside))

    def _across(self, image: np.ndarray, rows: np.ndarray, columns: np.ndarray, inward: int) -> Steps:
        """Across upright edges just before these columns. A pixel to each side is passed over, as it may be mixed."""
        inner, outer = (columns + 1, columns - 2)[::inward]
        width = image.shape[1]
        inside = (np.minimum(inner, outer) >= 0) & (np.maximum(inner, outer) < width)
        strip = image[rows[:, None], np.r_[inner, outer].clip(0, width - 1)]
        return self._steps(strip[:, : len(columns)], strip[:, len(columns) :], inside)

    def _judge(self, frame: np.ndarray, box: np.ndarray) -> _Placing:
        sides = []
        for side, (image, (start, end)) in enumerate([(frame, box[1::2]), (frame.swapaxes(0, 1), box[::2])] * 2):
            corner = min(box[2:] - box[:2]) // 5
            rows = np.arange(start + corner, end - corner).clip(0, len(image) - 1)
            sides.append(self._across(image, rows, box[side : side + 1], 1 if side < 2 else -1))
        steps = Steps.joined(sides)
        opacity = peak_opacity(np.array([steps.gains(each).sum() for each in OPACITIES]))
        gains, ideals = np.array([(each.gains(opacity).sum(), each.ideal_gains(opacity).sum()) for each in sides]).T
        return _Placing(box, opacity, gains, ideals)

    def _search(
        self, frame: np.ndarray, start: np.ndarray, last: np.ndarray, expected: np.ndarray, opacity: float
    ) -> np.ndarray:
        """Each pair of opposite sides in turn goes to its best place, given the other pair."""
        height, width = frame.shape[:2]
        box = np.where((start[2:] - start[:2] >= THINNEST)[[0, 1, 0, 1]], start, last).clip(0, (width, height) * 2)
        for axis in (0, 1, 0):
            image = frame.swapaxes(0, 1) if axis else frame
            low, high = box[1 - axis], box[3 - axis]
            rows = (
                np.linspace(low + (high - low) / 4, high - (high - low) / 4, SAMPLES)
                .astype(int)
                .clip(0, len(image) - 1)
            )
            places = np.arange(image.shape[1] + 1)
            ends = []
            for side, inward in ((axis, 1), (axis + 2, -1)):
                gain = self._across(image, rows, places, inward).gains(opacity).mean(0) * (high - low)
                distance = np.minimum(np.abs(places - last[side]), np.abs(places - expected[side]))
                if self._body[side] in (0, places[-1]):
                    gain[self._body[side]] = BORDER_GAIN * (high - low)
                # An edge scores alike on three neighbouring places, of which the middle one is right.
                ends.append(np.convolve(gain, [0.25, 0.5, 0.25], "same") - MOVE_COST * np.log2(1 + distance))
            flanks = [
                self._across(image.swapaxes(0, 1), places[:-1], np.array([at]), way)
                for at, way in ((low, 1), (high, -1))
            ]
            along = np.r_[0, np.cumsum(sum(each.gains(opacity)[:, 0] for each in flanks))]
            opening = ends[0] - along
            end = THINNEST + int(((ends[1] + along)[THINNEST:] + np.maximum.accumulate(opening)[:-THINNEST]).argmax())
            box[axis], box[axis + 2] = opening[: end - THINNEST + 1].argmax(), end
        return box

    def _exact(self, frame: np.ndarray, box: np.ndarray) -> np.ndarray:
        """The box with each side moved to the middle of its step."""
        exact = box.astype(float)
        for side, (image, (start, end)) in enumerate([(frame, box[1::2]), (frame.swapaxes(0, 1), box[::2])] * 2):
            if 3 <= box[side] <= image.shape[1] - 3 and box[side % 2 + 2] - box[side % 2] > 5:
                third = (end - start) // 3
                strip = image[start + third : end - third, box[side] - 3 : box[side] + 3] @ TRUSTED.T
                steps = np.diff(strip, axis=1)
                weights = (steps * steps.sum(1, keepdims=True)).sum((0, 2)).clip(0)
                exact[side] += weights @ np.arange(-2, 3) / max(weights.sum(), 1e-6)
        return exact
