"""Step 3: follow one sprite through the clip, outward in waves from the frames where it is known."""

from dataclasses import replace

import numpy as np

from spritecore.stages.align import GAIN, HIT, MISFIT, Precision, judge, legal, refine, refine_and_judge
from spritecore.stages.layer import Layer
from spritecore.stages.masks import Rectangle
from spritecore.stages.pose import OPACITY, ROTATION, SCALE_X, SCALE_Y, X, Y
from spritecore.stages.search import best_shifts, sweeps
from spritecore.stages.stack import Stack
from spritecore.stages.views import nearest_of

WAVE = 5
"""How many frames beyond the known ones each wave looks."""
MOST_TRIES = 2
FINALISTS = 3
SOFT = Precision(step=2, probes=400)
SEARCH_CELLS = 16_000
"""The most cells a frame has in a search of every shift."""


def coarse_step(stack: Stack, index: int) -> int:
    """The pixel width at which the sprite is a blur a dozen or two pixels across."""
    x0, y0, x1, y1 = stack.layers[index].art.outline
    return int(2 ** np.clip(np.floor(np.log2(max(np.sqrt((x1 - x0) * (y1 - y0)), 1) / 11)), 0, 3))


def soft_verdicts(stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Poses are refined on sharp pixels but judged on soft ones, because thin strokes never look the same twice."""
    verdicts = judge(stack, index, frames, poses, SOFT)[1]
    if stack.layers[index].art.is_hairline:
        # Drawn without anti-aliasing, whole strokes come and go, and only their density stays.
        upright = np.abs(poses[:, SCALE_X : SCALE_Y + 1]).min(1) > 0.6
        rows = np.flatnonzero((verdicts[:, HIT] > 0.05) & (verdicts[:, HIT] < 0.7) & upright)
        softer = judge(stack, index, frames[rows], poses[rows], replace(SOFT, step=4, probes=200))[1]
        better = softer[:, HIT] > np.maximum(verdicts[rows, HIT], 0.45)
        verdicts[rows[better], HIT : MISFIT + 1] = softer[better, HIT : MISFIT + 1]
    return verdicts


class Tracker:
    """The best pose yet found for one sprite on every frame, with its verdict."""

    def __init__(self, stack: Stack, index: int, ceiling: float = 1.0, leaps: bool = True) -> None:
        """Without `leaps`, it is only found near where it was heading: a look-alike may not have been placed yet."""
        self.leaps = leaps
        self.stack, self.index, self.layer = stack, index, stack.layers[index]
        self.fine = Precision(ceiling=ceiling)
        self.soft = replace(SOFT, ceiling=ceiling)
        self.coarse = replace(self.fine, step=coarse_step(stack, index), probes=200)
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
        return self.pinned | ((self.poses[:, OPACITY] > 0) & (self.verdicts[:, HIT] > 0.4))

    @property
    def settled(self) -> np.ndarray:
        """Frames on which no search would do better."""
        _, hit, misfit, _ = self.verdicts[self.layer.key]
        good = (self.verdicts[:, HIT] > 0.8 * min(hit, 0.95)) & (self.verdicts[:, MISFIT] < min(misfit, 0.6) + 0.22)
        return self.pinned | (good & self.trusted)

    def result(self) -> Layer:
        return self.layer.with_poses(self.poses)

    def try_rest(self) -> None:
        """Most sprites are at rest, or fade there, on most frames."""
        frames = np.flatnonzero(~self.settled)
        poses, verdicts = judge(self.stack, self.index, frames, np.tile(self.rest, (len(frames), 1)), self.soft, True)
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > 0.35)
        frames = np.flatnonzero(self.trusted & ~self.settled)
        poses, verdicts = self._finish(frames, self.poses[frames])
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > 0.35)

    def spread(self, open_frames: np.ndarray) -> None:
        """Extend the track from its trusted frames into the (frames,) mask, until a wave finds nothing new."""
        fresh = self.trusted
        while fresh.any():
            near = np.convolve(fresh, np.r_[np.ones(WAVE), 0, np.ones(WAVE)])[WAVE:-WAVE] > 0
            frames = np.flatnonzero(near & open_frames & ~self.settled & (self.tries < MOST_TRIES))
            if not len(frames):
                return
            guesses, distance = self._predict(frames)
            self.tries[frames[distance <= 2]] += 1
            fresh = np.zeros_like(fresh)
            # Plain continuation is cheap and usually right, so the wide searches get only what it leaves.
            fresh[self._attempt(frames, guesses, guesses[:, 0], distance, 1)] = True
            lost = ~self.settled[frames] & ((distance <= 2) | (self.tries[frames] == 0))
            if lost.any():
                frames, guesses, distance = frames[lost], guesses[lost], distance[lost]
                self.tries[frames] = np.maximum(self.tries[frames], 1)
                wide = self._search(frames, guesses[:, 0], guesses[:, 1])
                fresh[self._attempt(frames, wide, guesses[:, 0], distance, FINALISTS)] = True
            fresh &= self.trusted

    def refine_guesses(self, guessed: np.ndarray) -> None:
        """Improve the poses on the (frames,) mask, and carry the track on into it where it begins and ends."""
        present = self.poses[:, OPACITY] > 0
        frames = np.flatnonzero(guessed & present & ~self.pinned & (self.poses != self.rest).any(1))
        poses, verdicts = self._finish(frames, refine(self.stack, self.index, frames, self.poses[frames], self.coarse))
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > 0.2)
        near = np.convolve(self.trusted, np.ones(2 * WAVE + 1))[WAVE:-WAVE] > 0
        frames = np.flatnonzero(guessed & near & ~self.trusted)
        if len(frames):
            guesses, distance = self._predict(frames)
            self._attempt(frames, guesses, guesses[:, 0], distance, 1)

    def rediscover(self, frames: np.ndarray) -> None:
        """Look for the sprite anywhere on these frames, with nothing to go on but its looks."""
        if len(frames):
            rest = np.tile(self.rest, (len(frames), 1))
            self._attempt(frames, self._search(frames, rest, rest), rest, np.full(len(frames), np.inf), 2)

    def drop_islands(self) -> None:
        """Forget loose matches that no run of frames connects with a close one: they are other sprites' errors."""
        present = self.poses[:, OPACITY] > 0
        runs = np.cumsum(~(present | np.roll(present, 1) & np.roll(present, -1)))
        at_rest = (np.abs(self.poses - self.rest).max(1) < 0.5) & (self.verdicts[:, HIT] > 0.5)
        close = self.pinned | present & (at_rest | (self.verdicts[:, MISFIT] < 0.3) & (self.verdicts[:, HIT] > 0.7))
        bold = (
            present & (self.verdicts[:, HIT] > 0.45) & (np.abs(self.poses[:, [SCALE_X, SCALE_Y, OPACITY]]).min(1) > 0.5)
        )
        anchored = (
            (np.bincount(runs, bold) >= 4) | (np.bincount(runs, close) >= 2) | (np.bincount(runs, self.pinned) > 0)
        )
        dropped = present & ~anchored[runs] & ~close
        self.poses[dropped, OPACITY], self.verdicts[dropped] = 0, (0, 0, 1, 0)

    def try_mirrors(self) -> None:
        """A card that has spun through zero width fits nearly as well from the wrong side."""
        present = self.poses[:, OPACITY] > 0
        ratios = np.abs(self.poses[present, SCALE_X] / self.poses[present, SCALE_Y])
        for axis, spun in ((SCALE_X, ratios.min() < 0.5), (SCALE_Y, ratios.max() > 2)):
            frames = np.flatnonzero(
                present & spun & (self.verdicts[:, MISFIT] > self.verdicts[self.layer.key, MISFIT] + 0.02)
            )
            mirrored = self.poses[frames]
            mirrored[:, axis] *= -1
            poses, verdicts = self._finish(frames, mirrored)
            self._offer(frames, poses, verdicts, verdicts[:, MISFIT] < 0.8 * self.verdicts[frames, MISFIT])

    def bridge(self) -> None:
        """Fill a short gap with the pose between its neighbours, if that explains anything at all."""
        known = np.flatnonzero(self.poses[:, OPACITY] > 0)
        frames = np.setdiff1d(np.arange(known[0], known[-1]), known)
        after = np.searchsorted(known, frames)
        frames = frames[known[after] - known[after - 1] <= WAVE]
        between = np.stack([np.interp(frames, known, channel) for channel in self.poses[known].T], 1)
        poses, verdicts = judge(self.stack, self.index, frames, legal(between), self.soft, True)
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > 0.15)
        poses, verdicts = self._finish(frames, refine(self.stack, self.index, frames, legal(between), self.soft))
        self._offer(frames, poses, verdicts, verdicts[:, HIT] > 0.25)

    def place(self, frame: int, box: Rectangle) -> bool:
        """Put the sprite where a box says that it is. Returns whether it matches anything there."""
        low, high = np.array(box[:2]), np.array(box[2:])
        shapes = np.concatenate([self.rest[None], sweeps(self.rest[None])[0]])
        fitted = shapes.copy()
        extents = np.diff(self.layer.art.reach(shapes).reshape(-1, 2, 2), axis=1)[:, 0]
        fitted[:, SCALE_X : SCALE_Y + 1] *= np.sqrt(((high - low) / extents).prod(1))[:, None]
        guesses = []
        # A box round a sprite that is half off the frame, or half hidden, shares only one of its corners.
        for poses, corner in [(fitted, (0.5, 0.5)), *((shapes[:1], corner) for corner in np.ndindex(2, 2))]:
            reach = self.layer.art.reach(poses)
            own = reach[:, :2] + (reach[:, 2:] - reach[:, :2]) * corner
            guesses.append(poses + np.pad(low + (high - low) * corner - own, ((0, 0), (0, 5))))
        before = self.poses[frame].copy(), self.verdicts[frame].copy()
        self.verdicts[frame] = 0, 0, 1, 0
        found = len(self._attempt(np.array([frame]), np.concatenate(guesses)[None], None, np.ones(1), 8)) > 0
        if not found:
            self.poses[frame], self.verdicts[frame] = before
        return found

    def _predict(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, 5, 7) guesses: at constant speed, unmoved, accelerating, and from the far side; and the (n,) gaps."""
        strong = np.flatnonzero(self.trusted)
        known = self.trusted
        guesses, distances = np.empty((len(frames), 5, 7)), np.empty(len(frames))
        for row, frame in enumerate(frames):
            sides = [side for side in (strong[strong < frame][::-1], strong[strong > frame]) if len(side)]
            sides.sort(key=lambda side: abs(side[0] - frame) + 2 * (1 - self.verdicts[side[0], HIT]))
            for side, slots in zip((sides[0], sides[-1]), ([0, 1, 2], [3, 4]), strict=True):
                last, gap = side[0], abs(frame - side[0])
                back = int(np.sign(last - frame))
                history = [self.poses[last]]
                for earlier in (last + back, last + 2 * back):
                    usable = 0 <= earlier < len(known) and known[earlier] and len(history) == abs(earlier - last)
                    if usable:
                        history.append(self.poses[earlier])
                steps = np.diff(history[::-1], axis=0)
                steps[:, ROTATION] = (steps[:, ROTATION] + np.pi) % (2 * np.pi) - np.pi
                speed = steps[-1] if len(steps) else 0 * history[0]
                pull = speed - steps[0] if len(steps) else speed
                steady = history[0] + gap * speed
                guesses[row, slots] = [steady, history[0], steady + pull * gap * (gap + 1) / 2][: len(slots)]
            distances[row] = min(abs(side[0] - frame) for side in sides)
        guesses[..., OPACITY] = guesses[..., OPACITY].clip(min=0.05)
        return legal(guesses.reshape(-1, 7), self.fine.ceiling).reshape(guesses.shape), distances

    def _search(self, frames: np.ndarray, steady: np.ndarray, unmoved: np.ndarray) -> np.ndarray:
        step = self.coarse.step
        while np.prod(self.stack.footage.size_at(step)) > SEARCH_CELLS:
            step *= 2
        shape = np.where(np.abs(steady[:, SCALE_X : SCALE_Y + 1]).min(1, keepdims=True) > 0.15, steady, unmoved)
        shape[:, X : Y + 1] = steady[:, X : Y + 1]
        return np.concatenate([best_shifts(self.stack, self.index, frames, shape, step), sweeps(unmoved)], 1)

    def _attempt(
        self, frames: np.ndarray, guesses: np.ndarray, expected: np.ndarray | None, distance: np.ndarray, finalists: int
    ) -> np.ndarray:
        """Refine the likeliest of (n, m, 7) guesses. Returns the frames that changed for the better."""
        count = guesses.shape[1]
        quick = replace(self.coarse, probes=120)
        poses, verdicts = judge(self.stack, self.index, frames.repeat(count), guesses.reshape(-1, 7), quick, True)
        merit = _merit(verdicts).reshape(-1, count)
        ranks = np.argsort(-merit, 1, kind="stable")[:, :finalists]
        chosen = (ranks + np.arange(len(frames))[:, None] * count).ravel()
        chosen = chosen[verdicts[chosen, HIT] > 0.05]
        rows, poses = chosen // count, poses[chosen]
        poses, verdicts = refine_and_judge(self.stack, self.index, frames[rows], poses, self.coarse)
        alive = verdicts[:, HIT] > 0.2
        rows, poses = rows[alive], poses[alive]
        if self.coarse.step > 2:
            poses = refine(self.stack, self.index, frames[rows], poses, replace(self.coarse, step=2, iterations=3))
        poses, verdicts = self._finish(frames[rows], poses)
        # The further a match is from where the sprite was heading, the more exact it has to be.
        gap = 0 if expected is None else self._gap(poses, expected[rows])
        surprise = np.minimum(gap / (0.25 * max(self.stack.footage.size)), 1)
        surprise = np.maximum(surprise, np.minimum((distance[rows] - 1) / 6, 1))
        convincing = (verdicts[:, HIT] > 0.3 + 0.25 * surprise) & (verdicts[:, MISFIT] < 0.9 - 0.4 * surprise)
        if not self.leaps and expected is not None:
            near = min(0.12 * max(self.stack.footage.size), self.layer.art.radius + 2)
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
        before = _merit(self.verdicts)
        merit = _merit(verdicts)
        convincing = convincing & plausible(poses, verdicts)
        for row in np.flatnonzero(convincing & (verdicts[:, GAIN] > 0.05) & ~self.pinned[frames]):
            # On a tie, as between twins, the pose that was found first and nearest stays.
            leap = np.abs(poses[row] - self.poses[frames[row]])[[X, Y]].max() > 3
            if merit[row] > _merit(self.verdicts[frames[row]]) * (1.25 if leap else 1):
                self.poses[frames[row]], self.verdicts[frames[row]] = poses[row], verdicts[row]
        return np.flatnonzero(_merit(self.verdicts) > 1.15 * before.clip(min=0) + 1e-6)


def _merit(verdicts: np.ndarray) -> np.ndarray:
    """The gain, discounted where the match is loose: a faint exact match beats a chance likeness to something bold."""
    return verdicts[..., GAIN] * verdicts[..., HIT].clip(0.02, 1) * (1.1 - verdicts[..., MISFIT].clip(0, 1))


def plausible(poses: np.ndarray, verdicts: np.ndarray) -> np.ndarray:
    """A trace of any sprite lessens any error a little, so a faint or tiny match has to leave next to nothing."""
    size = np.minimum(3 * np.abs(poses[:, SCALE_X] * poses[:, SCALE_Y]) ** 0.5, 1)
    # Stretched far enough, a plain bar is any rectangle.
    scales = np.sort(np.abs(poses[:, SCALE_X : SCALE_Y + 1]))
    return (verdicts[:, MISFIT] < 0.45 + 2 * poses[:, OPACITY] * size**3) & (
        scales[:, 1] < np.maximum(2.5, 2 * scales[:, 0])
    )
