"""The Track step: follow one sprite through the clip, outward in waves from the frames where it is known."""

from dataclasses import replace

import numpy as np

from spritecore.solver.appearance.view_selection import nearest_of
from spritecore.solver.imaging.masks import Rectangle
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y, X, Y
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import GAIN, HIT, MISFIT, Precision, judge, legal, refine, refine_and_judge
from spritecore.solver.tracking.match_quality import CLEAR_HIT, PROMISING, SOFT, merit_of, plausible, soft_verdicts
from spritecore.solver.tracking.pose_search import best_shifts, continuations, poses_in_box, sweeps

WAVE = 5
"""How many frames beyond the known ones each wave looks."""
MOST_TRIES, TRY_DISTANCE = 2, 2
"""A frame is given up after this many tries from a trusted frame that is at most this far from it."""
FINALISTS, BLIND_FINALISTS, BOX_FINALISTS = 3, 2, 8
"""How many guesses for a frame are refined: in a wave's search, with nothing to go on, and in a box."""
COARSE_PROBES, RANKING_PROBES = 200, 120
"""The blurred pixels on which a guess is first refined, and on which all the guesses are ranked before that."""
SEARCH_CELLS = 16_000
"""The most cells a frame has in a search of every shift."""
TRUSTED_HIT, REST_HIT, ALIVE_HIT = 0.4, 0.35, 0.2
"""The hit that a pose needs to predict its neighbours, to be taken at rest, and to be kept once it is refined."""
BETWEEN_HIT, REFINED_BETWEEN_HIT = 0.15, 0.25
"""The hit that a pose in a short gap needs as it is interpolated, and after it is refined."""
SETTLED_HIT, SETTLED_MISFIT = 0.8, 0.22
"""A frame is settled with this share of the key frame's hit, and less than this much more misfit."""
CLOSE_MISFIT, STILL_HIT, BOLD_HIT = 0.3, 0.5, 0.45
"""A close match is a clear hit below this misfit, or this hit at rest. A bold one is large, opaque and hits this."""
CLOSE_RUN, BOLD_RUN = 2, 4
"""A run of frames is believed if it has this many close matches, or this many bold ones."""
SPUN_ASPECT = 2
"""A sprite that is ever this many times narrower one way than the other may have spun through zero width."""
MIRROR_DOUBT, MIRROR_MISFIT = 0.02, 0.8
"""Its mirror image is tried at this much more misfit than the key frame's, and has to leave under this share of it."""
THINNEST_TEMPLATE = 0.15
"""Where the sprite was heading for a smaller scale, it is searched for in the shape that it last had."""
SURPRISING_GAP, SURPRISING_FRAMES = 0.25, 6
"""A match is wholly surprising this share of the frame off its course, or this many frames beyond the next one."""
LONGEST_STRIDE = 0.12
"""Without leaps, the share of the frame by which even a large sprite may be off its course."""
LEAST_GAIN = 0.05
"""A pose that removes less penalty than this is never taken."""
LEAP_PIXELS, LEAP_MERIT = 3, 1.25
"""A pose this far from a frame's own needs this many times its merit, so that of twins the first one found stays."""
CLEAR_GAIN = 1.15
"""A frame whose merit grows by this factor is news, from which another wave starts."""


def coarse_step(stack: Stack, index: int) -> int:
    """The pixel width at which the sprite is a blur a dozen or two pixels across."""
    x0, y0, x1, y1 = stack.layers[index].art.outline
    return int(2 ** np.clip(np.floor(np.log2(max(np.sqrt((x1 - x0) * (y1 - y0)), 1) / 11)), 0, 3))


class Tracker:
    """The best pose yet found for one sprite on every frame, with its verdict."""

    def __init__(self, stack: Stack, index: int, ceiling: float = 1.0, leaps: bool = True) -> None:
        """Without `leaps`, it is only found near where it was heading: a look-alike may not have been placed yet."""
        self.leaps = leaps
        self.stack, self.index, self.layer = stack, index, stack.layers[index]
        self.fine = Precision(ceiling=ceiling)
        self.soft = replace(SOFT, ceiling=ceiling)
        self.coarse = replace(self.fine, step=coarse_step(stack, index), probes=COARSE_PROBES)
        self.poses = self.layer.poses.copy()
        self.rest = self.poses[self.layer.key].copy()
        self.verdicts = np.tile([0, 0, 1.0, 0], (len(self.poses), 1))
        self.tries = np.zeros(len(self.poses), int)
        present = np.flatnonzero(self.layer.present)
        self.verdicts[present] = soft_verdicts(stack, index, present, self.poses[present])
        self.pinned = self.layer.changing
        self.pinned[[self.layer.key, *self.layer.pins]] = True

    @property
    def trusted(self) -> np.ndarray:
        """Frames good enough to predict their neighbours from."""
        return self.pinned | ((self.poses[:, OPACITY] > 0) & (self.verdicts[:, HIT] > TRUSTED_HIT))

    @property
    def settled(self) -> np.ndarray:
        """Frames on which no search would do better."""
        _, hit, misfit, _ = self.verdicts[self.layer.key]
        # Neither a perfect key frame nor a poor one sets the standard.
        hit, misfit = min(hit, 0.95), min(misfit, 0.6)
        good = (self.verdicts[:, HIT] > SETTLED_HIT * hit) & (self.verdicts[:, MISFIT] < misfit + SETTLED_MISFIT)
        return self.pinned | (good & self.trusted)

    def result(self) -> Layer:
        return self.layer.with_poses(self.poses)

    def try_rest(self) -> None:
        """Most sprites are at rest, or fade there, on most frames."""
        frames = np.flatnonzero(~self.settled)
        poses, verdicts = judge(self.stack, self.index, frames, np.tile(self.rest, (len(frames), 1)), self.soft, True)
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > REST_HIT)
        frames = np.flatnonzero(self.trusted & ~self.settled)
        poses, verdicts = self._finish(frames, self.poses[frames])
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > REST_HIT)

    def spread(self, open_frames: np.ndarray) -> None:
        """Extend the track from its trusted frames into the (frames,) mask, until a wave finds nothing new."""
        fresh = self.trusted
        while fresh.any():
            near = np.convolve(fresh, np.r_[np.ones(WAVE), 0, np.ones(WAVE)])[WAVE:-WAVE] > 0
            frames = np.flatnonzero(near & open_frames & ~self.settled & (self.tries < MOST_TRIES))
            if not len(frames):
                return
            guesses, distance = self._predict(frames)
            self.tries[frames[distance <= TRY_DISTANCE]] += 1
            fresh = np.zeros_like(fresh)
            # Plain continuation is cheap and usually right, so the wide searches get only what it leaves.
            fresh[self._attempt(frames, guesses, guesses[:, 0], distance, 1)] = True
            lost = ~self.settled[frames] & ((distance <= TRY_DISTANCE) | (self.tries[frames] == 0))
            if lost.any():
                frames, guesses, distance = frames[lost], guesses[lost], distance[lost]
                self.tries[frames] = np.maximum(self.tries[frames], 1)
                wide = self._search(frames, guesses[:, 0], guesses[:, 1])
                fresh[self._attempt(frames, wide, guesses[:, 0], distance, FINALISTS)] = True
            fresh &= self.trusted

    def refine_guesses(self, guessed: np.ndarray) -> None:
        """Improve the poses on the (frames,) mask, where the sprite is present."""
        present = self.poses[:, OPACITY] > 0
        frames = np.flatnonzero(guessed & present & ~self.pinned & (self.poses != self.rest).any(1))
        poses, verdicts = self._finish(frames, refine(self.stack, self.index, frames, self.poses[frames], self.coarse))
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > ALIVE_HIT)

    def rediscover(self, frames: np.ndarray) -> None:
        """Look for the sprite anywhere on these frames, with nothing to go on but its looks."""
        if len(frames):
            rest = np.tile(self.rest, (len(frames), 1))
            self._attempt(frames, self._search(frames, rest, rest), rest, np.full(len(frames), np.inf), BLIND_FINALISTS)

    def drop_islands(self) -> None:
        """Forget loose matches that no run of frames connects with a close one: they are other sprites' errors."""
        present = self.poses[:, OPACITY] > 0
        runs = np.cumsum(~(present | np.roll(present, 1) & np.roll(present, -1)))
        hit, misfit = self.verdicts[:, HIT], self.verdicts[:, MISFIT]
        at_rest = np.abs(self.poses - self.rest).max(1) < 0.5
        large_and_opaque = np.abs(self.poses[:, [SCALE_X, SCALE_Y, OPACITY]]).min(1) > 0.5
        close = self.pinned | present & (at_rest & (hit > STILL_HIT) | (misfit < CLOSE_MISFIT) & (hit > CLEAR_HIT))
        bold = present & (hit > BOLD_HIT) & large_and_opaque
        bolds, closes, pins = (np.bincount(runs, mask) for mask in (bold, close, self.pinned))
        anchored = (bolds >= BOLD_RUN) | (closes >= CLOSE_RUN) | (pins > 0)
        dropped = present & ~anchored[runs] & ~close
        self.poses[dropped, OPACITY], self.verdicts[dropped] = 0, (0, 0, 1, 0)

    def try_mirrors(self) -> None:
        """A card that has spun through zero width fits nearly as well from the wrong side."""
        present = self.poses[:, OPACITY] > 0
        ratios = np.abs(self.poses[present, SCALE_X] / self.poses[present, SCALE_Y])
        for axis, spun in ((SCALE_X, ratios.min() < 1 / SPUN_ASPECT), (SCALE_Y, ratios.max() > SPUN_ASPECT)):
            doubted = self.verdicts[:, MISFIT] > self.verdicts[self.layer.key, MISFIT] + MIRROR_DOUBT
            frames = np.flatnonzero(present & spun & doubted)
            mirrored = self.poses[frames]
            mirrored[:, axis] *= -1
            poses, verdicts = self._finish(frames, mirrored)
            self._offer(frames, poses, verdicts, verdicts[:, MISFIT] < MIRROR_MISFIT * self.verdicts[frames, MISFIT])

    def bridge(self) -> None:
        """Fill a short gap with the pose between its neighbours, if that explains anything at all."""
        known = np.flatnonzero(self.poses[:, OPACITY] > 0)
        frames = np.setdiff1d(np.arange(known[0], known[-1]), known)
        after = np.searchsorted(known, frames)
        frames = frames[known[after] - known[after - 1] <= WAVE]
        between = np.stack([np.interp(frames, known, channel) for channel in self.poses[known].T], 1)
        poses, verdicts = judge(self.stack, self.index, frames, legal(between), self.soft, True)
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > BETWEEN_HIT)
        poses, verdicts = self._finish(frames, refine(self.stack, self.index, frames, legal(between), self.soft))
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > REFINED_BETWEEN_HIT)

    def place(self, frame: int, box: Rectangle) -> bool:
        """Put the sprite where a box says that it is. Returns whether it matches anything there."""
        guesses = poses_in_box(self.layer.art, self.rest, box)
        before = self.poses[frame].copy(), self.verdicts[frame].copy()
        self.verdicts[frame] = 0, 0, 1, 0
        found = len(self._attempt(np.array([frame]), guesses[None], None, np.ones(1), BOX_FINALISTS)) > 0
        if not found:
            self.poses[frame], self.verdicts[frame] = before
        return found

    def _predict(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        guesses, distances = continuations(self.poses, self.trusted, self.verdicts[:, HIT], frames)
        return legal(guesses.reshape(-1, 7), self.fine.ceiling).reshape(guesses.shape), distances

    def _search(self, frames: np.ndarray, steady: np.ndarray, unmoved: np.ndarray) -> np.ndarray:
        step = self.coarse.step
        while np.prod(self.stack.footage.size_at(step)) > SEARCH_CELLS:
            step *= 2
        scale = np.abs(steady[:, SCALE_X : SCALE_Y + 1]).min(1, keepdims=True)
        shape = np.where(scale > THINNEST_TEMPLATE, steady, unmoved)
        shape[:, X : Y + 1] = steady[:, X : Y + 1]
        return np.concatenate([best_shifts(self.stack, self.index, frames, shape, step), sweeps(unmoved)], 1)

    def _attempt(
        self, frames: np.ndarray, guesses: np.ndarray, expected: np.ndarray | None, distance: np.ndarray, finalists: int
    ) -> np.ndarray:
        """Refine the likeliest of (n, m, 7) guesses. Returns the frames that changed for the better."""
        count = guesses.shape[1]
        quick = replace(self.coarse, probes=RANKING_PROBES)
        poses, verdicts = judge(self.stack, self.index, frames.repeat(count), guesses.reshape(-1, 7), quick, True)
        merit = merit_of(verdicts).reshape(-1, count)
        ranks = np.argsort(-merit, 1, kind="stable")[:, :finalists]
        chosen = (ranks + np.arange(len(frames))[:, None] * count).ravel()
        chosen = chosen[verdicts[chosen, HIT] > PROMISING]
        rows, poses = chosen // count, poses[chosen]
        poses, verdicts = refine_and_judge(self.stack, self.index, frames[rows], poses, self.coarse)
        alive = verdicts[:, HIT] > ALIVE_HIT
        rows, poses = rows[alive], poses[alive]
        if self.coarse.step > 2:
            poses = refine(self.stack, self.index, frames[rows], poses, replace(self.coarse, step=2, iterations=3))
        poses, verdicts = self._finish(frames[rows], poses)
        # The further a match is from where the sprite was heading, the more exact it has to be.
        gap = 0 if expected is None else self._gap(poses, expected[rows])
        surprise = np.minimum(gap / (SURPRISING_GAP * max(self.stack.footage.size)), 1)
        surprise = np.maximum(surprise, np.minimum((distance[rows] - 1) / SURPRISING_FRAMES, 1))
        least_hit, most_misfit = 0.3 + 0.25 * surprise, 0.9 - 0.4 * surprise
        convincing = (verdicts[:, HIT] > least_hit) & (verdicts[:, MISFIT] < most_misfit)
        if not self.leaps and expected is not None:
            near = min(LONGEST_STRIDE * max(self.stack.footage.size), self.layer.art.radius + 2)
            convincing &= gap < near + 0.5 * self._gap(expected[rows], self._nearest(frames[rows]))
        return self._offer(frames[rows], poses, verdicts, convincing)

    def _nearest(self, frames: np.ndarray) -> np.ndarray:
        return self.poses[nearest_of(np.flatnonzero(self.trusted), frames)]

    def _finish(self, frames: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        poses = refine(self.stack, self.index, frames, poses, self.fine, self.rest)
        return poses, soft_verdicts(self.stack, self.index, frames, poses)

    def _gap(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Roughly how many pixels apart two poses put the sprite."""
        return np.abs(self.layer.art.reach(first) - self.layer.art.reach(second)).max(1)

    def _offer(self, frames: np.ndarray, poses: np.ndarray, verdicts: np.ndarray, convincing: np.ndarray) -> np.ndarray:
        """Take each convincing pose that beats the frame's own. Returns the frames that gained clearly."""
        before = merit_of(self.verdicts)
        merit = merit_of(verdicts)
        convincing = convincing & plausible(poses, verdicts)
        for row in np.flatnonzero(convincing & (verdicts[:, GAIN] > LEAST_GAIN) & ~self.pinned[frames]):
            leap = np.abs(poses[row] - self.poses[frames[row]])[[X, Y]].max() > LEAP_PIXELS
            if merit[row] > merit_of(self.verdicts[frames[row]]) * (LEAP_MERIT if leap else 1):
                self.poses[frames[row]], self.verdicts[frames[row]] = poses[row], verdicts[row]
        return np.flatnonzero(merit_of(self.verdicts) > CLEAR_GAIN * before.clip(min=0) + 1e-6)
