"""Follow a cutout from one frame to the next: its position, scale, turn, opacity and window."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from spritecore.solver.overlays.belief import Match, is_believable
from spritecore.solver.overlays.overlay import AT_REST, OPACITY, TURN, WINDOW, ZOOM, Cutout
from spritecore.solver.overlays.probes import OPACITIES, Probes, Steps, peak_opacity, place_probes, softened
from spritecore.solver.overlays.windows import best_windows, best_wipe, shown_in

COARSE_PROBES, FINE_PROBES = 160, 500
SEARCH = 0.12
"""How far from where it is expected a cutout is looked for, as a share of the frame's longer side."""
SURPRISE = 4.0
"""The gain that a pose must add, for each doubling of its distance from the expected one."""
CHANNEL_COST = 0.025
"""The share of its gain that a pose gives up for each channel that is not at rest."""
SMALLEST = 3.0
"""Pixels across a cutout, below which it is not followed."""
STRIDES = np.array([[0, 0, 0, 0], *np.eye(4), *-np.eye(4), *((x, y, 0, 0) for x, y in product((-1, 1), repeat=2))])


class Follower:
    def __init__(self, cutout: Cutout, centre: np.ndarray, first: np.ndarray) -> None:
        """`first` is a frame on which it rests."""
        self.cutout, self.centre = cutout, centre
        x0, y0, x1, y1 = cutout.body
        self._thickness, self._radius = min(x1 - x0, y1 - y0), max(x1 - x0, y1 - y0) / 2
        self._probes: dict[tuple[int, int, int], Probes] = {}
        self._full_opacity = 1.0
        match = self._judge(first, AT_REST)
        self._full_opacity = max(match.pose[OPACITY], 0.75)
        self.usual = Match(AT_REST, match.gain, match.fit, 1.0, match.upright)

    def next(self, frame: np.ndarray, trail: list[Match]) -> Match | None:
        """Its match on the frame that follows a trail of them; None if it has gone."""
        usual, last, expected = trail[0], trail[-1].pose, expected_pose([match.pose for match in trail[-2:]])
        if np.abs(last[:OPACITY] / self._units(last)).max() < 1.5 and (match := self._at_rest(frame, usual)):
            return match
        if self._thickness * np.exp(expected[ZOOM]) < SMALLEST:
            return None
        starts = {pose[:OPACITY].tobytes(): pose for pose in (last, expected)}
        matches = [self._judge(frame, AT_REST), *(self._refine(frame, start) for start in starts.values())]
        if not any(match.fit > 0.85 * usual.fit and np.isinf(match.pose[WINDOW]).all() for match in matches):
            matches += [self._refine(frame, start) for start in self._search(frame, expected, last)]
        body, units = np.array(self.cutout.body), self._units(expected)
        believed = [match for match in matches if is_believable(match, trail, body, units)]

        def worth(match: Match) -> float:
            moved = np.count_nonzero(match.pose[:OPACITY])
            return match.gain * (1 - CHANNEL_COST * moved) - 2 * self._surprise(match.pose[None], expected, last)[0]

        return max(believed, key=worth, default=None)

    def as_soft_wipe(self, frames: Sequence[np.ndarray], trail: list[Match]) -> list[Match]:
        """A trail's matches on the frames that end it, or else those of a soft wipe that explains them better."""
        probes = self._probes_for(AT_REST, 1, FINE_PROBES)
        readings = [probes.read(frame, AT_REST[None]) for frame in frames]
        gains = np.array([[steps.gains(opacity)[0] for opacity in OPACITIES] for steps in readings])
        places = probes.points.mean(0).T
        gain, windows, softness = best_wipe(gains, OPACITIES, places)
        if gain < (1 + CHANNEL_COST) * sum(match.gain for match in trail) or not np.isnan(windows[-1]).any():
            return trail
        return [
            replace(self.usual, pose=np.r_[AT_REST[: OPACITY + 1], window], softness=softness)
            for window in windows[~np.isnan(windows).any(1)]
        ]

    def _probes_for(self, pose: np.ndarray, reach: int, most: int) -> Probes:
        level = min(round(pose[ZOOM] / 0.15), 0)
        if (level, reach, most) not in self._probes:
            self._probes[level, reach, most] = place_probes(self.cutout, self.centre, np.exp(level * 0.15), reach, most)
        return self._probes[level, reach, most]

    def _units(self, pose: np.ndarray) -> np.ndarray:
        """The change of each channel that moves the cutout's far end by a pixel."""
        radius = max(self._radius * np.exp(pose[ZOOM]), SMALLEST)
        return np.array([1, 1, 1 / radius, 1 / radius])

    def _surprise(self, poses: np.ndarray, expected: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The cost of each pose. A channel that is under way may stray further, and one that is not should stay."""
        units = self._units(expected)
        leeway = 0.5 + 0.3 * np.abs(expected[:OPACITY] - last[:OPACITY]) / units
        return SURPRISE * np.log2(1 + np.abs(poses[:, :OPACITY] - expected[:OPACITY]) / units / leeway).sum(1) / 2

    def _at_rest(self, frame: np.ndarray, usual: Match) -> Match | None:
        """The quick answer for most frames."""
        probes = self._probes_for(AT_REST, 1, FINE_PROBES)
        gains = probes.read(frame, STRIDES[:9] * self._units(AT_REST)).gains(1).sum(1)
        match = self._judge(frame, AT_REST)
        return match if match.shown > 0.9 and match.fit > 0.6 * usual.fit and gains.argmax() == 0 else None

    def _scores(self, probes: Probes, frame: np.ndarray, poses: np.ndarray, opacities: list[float]) -> np.ndarray:
        """(opacities, poses): the gain of each, in its best window."""
        steps, places = probes.read(frame, poses), probes.places(poses).mean(2)
        return np.array([best_windows(steps.gains(opacity), places)[0] for opacity in opacities])

    def _search(self, frame: np.ndarray, expected: np.ndarray, last: np.ndarray) -> list[np.ndarray]:
        """The best few poses along each channel's line through the expected pose, and along its path."""
        reach = int(np.clip(self._thickness * np.exp(expected[ZOOM]) / 10, 1, 3))
        probes, frame = self._probes_for(expected, reach, COARSE_PROBES), softened(frame, reach)
        units, far = self._units(expected), SEARCH * max(frame.shape)
        along = np.arange(-far, far, reach)[:, None]
        lines = [along * axis * units for axis in np.eye(4)]
        if (travel := np.abs((expected[:OPACITY] - last[:OPACITY]) / units).max()) > 0.5:
            lines.append(along * (expected[:OPACITY] - last[:OPACITY]) / travel)
        near = np.arange(-4, 5) * reach
        lines.append(np.array([(x, y, 0, 0) for x, y in product(near, near)]))
        poses = expected[:OPACITY] + np.concatenate(lines)
        poses = poses[np.abs(poses - expected[:OPACITY])[:, [ZOOM, TURN]].max(1) < 1]
        opacities = [max(expected[OPACITY], 0.12), 0.5 * last[OPACITY]]
        scores = self._scores(probes, frame, poses, opacities) - self._surprise(poses, expected, last) / 2
        found, faintness, scores = [], scores.argmax(0), scores.max(0)
        for _ in range(3):
            best = scores.argmax()
            found.append(np.r_[poses[best], opacities[faintness[best]], AT_REST[WINDOW]])
            scores[np.abs((poses - poses[best]) / units).max(1) < 2.5 * reach] = -np.inf
        return found

    def _refine(self, frame: np.ndarray, start: np.ndarray) -> Match:
        """Climb to the nearest peak."""
        pose = start.copy()
        probes, units = self._probes_for(pose, 1, FINE_PROBES), self._units(pose)
        for stride in (1.0, 0.35):
            for _ in range(5):
                poses = pose[:OPACITY] + stride * STRIDES * units
                scores = self._scores(probes, frame, poses, [max(pose[OPACITY], 0.12)])[0]
                # A channel that is at rest is moved only for a clear gain.
                scores -= SURPRISE * (np.abs(poses) > 1e-9).sum(1)
                pose[:OPACITY] = poses[scores.argmax()]
                if scores.argmax() == 0:
                    break
            match = self._judge(frame, pose)
            pose = match.pose.copy()
        pose[:OPACITY] *= np.abs(pose[:OPACITY] / units) > 0.3
        return match if np.array_equal(pose, match.pose) else self._judge(frame, pose)

    def _judge(self, frame: np.ndarray, pose: np.ndarray) -> Match:
        """The pose with the opacity and the window that suit it."""
        probes = self._probes_for(pose, 1, FINE_PROBES)
        steps, places = probes.read(frame, pose[None]), probes.places(pose[None]).mean(2)
        opacity, window = _opacity_and_window(steps, places)
        shown = shown_in(window, places[:, 0])
        gains = steps.gains(opacity)[0] * shown
        gain, ideal = float(gains.sum()), float(steps.ideal_gains(opacity)[0, shown].sum())
        upright = float(gains[probes.points[0, :, 1] == probes.points[1, :, 1]].sum()) / max(gain, 1e-6)
        opacity = min(opacity / self._full_opacity, 1)
        share = opacity * np.mean(shown & steps.inside[0]) * min(np.exp(pose[ZOOM]), 1)
        return Match(np.r_[pose[:OPACITY], opacity, window], gain, gain / max(ideal, 1e-6), float(share), upright)


def _opacity_and_window(steps: Steps, places: np.ndarray) -> tuple[float, np.ndarray]:
    gains = np.concatenate([steps.gains(opacity) for opacity in OPACITIES])
    totals, windows = best_windows(gains, np.repeat(places, len(OPACITIES), 1))
    return peak_opacity(totals), windows[totals.argmax()]


def expected_pose(poses: list[np.ndarray]) -> np.ndarray:
    """The next pose, if each channel keeps its speed. It is the scale that runs evenly, and not its logarithm."""
    values = np.array(poses)[:, : OPACITY + 1]
    values[:, ZOOM] = np.exp(values[:, ZOOM])
    steps = np.diff(values, axis=0, prepend=values[:1])
    steps[:, :OPACITY] *= np.abs(steps[:, :OPACITY]) > (0.5, 0.5, 0.004, 0.004)
    following = values[-1] + steps[-1]
    following[ZOOM] = np.log(max(following[ZOOM], 0.3 * values[-1, ZOOM]))
    following[OPACITY] = np.clip(following[OPACITY], 0, 1)
    return np.r_[following, AT_REST[WINDOW]]
