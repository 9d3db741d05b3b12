"""Judge and refine a sprite's poses by synthesis, on a few hundred pixels each, many frames at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from spritecore.device import batches
from spritecore.model.affine import inverse_of
from spritecore.solver.state.pose import (
    OPACITY,
    ROTATION,
    SCALE_X,
    SCALE_Y,
    SHEAR,
    THINNEST,
    X,
    Y,
    matrices_of,
    transform,
)
from spritecore.solver.state.sample_points import Spots
from spritecore.solver.state.stack import Stack, penalty, squared

GAIN, HIT, MISFIT, VISIBLE = range(4)
"""The columns of a verdict: the penalty that a pose removes; that as a share of what it should remove; the share of
the penalty around it that is left; and the share of the sprite that shows."""
INDEPENDENT_PIXELS = 40
"""Errors along an edge are correlated, so a fit is weighed against its prior as if it had only this many pixels."""
RESAMPLED = 0.12
"""A right pose still misses by this share of the sprite's contrast, because its texture was resampled."""
NEGLIGIBLE = 0.05
"""A channel is held at rest unless freeing it lowers the squared error by this share."""
NEAR_REST_PIXELS, NEAR_REST = 2, 0.3
"""Nor is it put to rest from further off than this: in x or y, and in the units of any other channel."""
OVERPAINTING = 0.8
"""The share of the harm that is excused where another sprite seems to be painted over: it may really be in front."""
LONGEST_STEP, SHORTEST_STEP = 2.5, 0.02
"""In compared pixels: no step of a refinement goes further, and it ends once every step is shorter."""
CONVERGED = 0.3
"""A refinement has converged if its last step asks for fewer pixels than this."""
FADE_PIXELS = 4
"""A step from clear to opaque is as long as one of this many pixels."""
LARGEST_SCALE, LARGEST_SHEAR = 20, 3
"""The limits of a legal pose."""


@dataclass(frozen=True)
class Precision:
    step: int = 1
    """The width of the pixels compared: more than 1 sees a blurred picture, and converges from further off."""
    probes: int = 600
    iterations: int = 5
    ceiling: float = 1.0
    """The greatest opacity. Above 1, it allows for a texture that was cut out in mid-fade."""


class Patch:
    """For each row, the pixels about one pose on one frame, with all that the other layers put there."""

    def __init__(self, stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, precision: Precision) -> None:
        self.art, self.precision, self.noise = stack.layers[index].art, precision, stack.footage.noise
        step = precision.step
        offsets, areas = self.art.probes(step, precision.probes)
        cells = transform(matrices_of(poses) / step, offsets[None]).floor_()
        last = cells.new_tensor(stack.footage.size_at(step))[:, None] - 1
        clamped = cells.clamp(min=0).minimum(last)
        self.inside = (clamped == cells).all(1).float()
        self.points = clamped.add_(0.5).mul_(step)
        self.areas = self.inside * areas * areas.new_tensor(np.abs(poses[:, SCALE_X] * poses[:, SCALE_Y]))[:, None]
        reach = self.art.reach(poses) + np.array([-3, -3, 3, 3]) * step
        around = stack.around(index, frames, Spots(self.points, reach, step))
        self.residual, self.through, self.clear = around.residual, around.through, around.clear[:, 0]
        self.hidden = around.behind * around.through
        self.before = penalty(squared(self.residual), self.noise)

    def _change(self, poses: np.ndarray) -> tuple[Tensor, Tensor]:
        """(n, 3, p) what the sprite adds to the frame at full opacity, and (n, p) its alpha."""
        drawn = self.art.sample(poses, transform(inverse_of(matrices_of(poses)), self.points), self.precision.step)
        return (drawn[:, :3] * self.through).addcmul_(drawn[:, 3:], self.hidden, value=-1), drawn[:, 3]

    def _after(self, change: Tensor, leeway: float = 0) -> Tensor:
        missed = squared(self.residual - change)
        if leeway:
            missed = missed.sqrt_().sub_(squared(change).sqrt_(), alpha=leeway).clamp_(min=0).square_()
        after = penalty(missed, self.noise)
        return after - (after - self.before).clamp_(min=0) * (OVERPAINTING - OVERPAINTING * self.clear)

    def judge(self, poses: np.ndarray, fade: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The poses and their (n, 4) verdicts. With `fade`, each takes the opacity that suits it."""
        change, alpha = self._change(poses)
        opacity = change.new_tensor(poses[:, OPACITY])
        if fade:
            along, energy = (change * self.residual).sum(1) * self.areas, squared(change) * self.areas
            fitted = (along.sum(1) / (energy.sum(1) + 1e-9)).clamp_(0, self.precision.ceiling)
            given, faded = (self._after(change * each[:, None, None]) for each in (opacity, fitted))
            opacity = torch.where(((faded - given) * self.areas).sum(1) < 0, fitted, opacity)
        after = self._after(change * opacity[:, None, None], RESAMPLED * (self.precision.step > 1))
        expected = penalty(squared(change) * opacity[:, None] ** 2, self.noise)
        gain = self.before - after
        sums = torch.stack([gain, expected, after, self.before, alpha * self.through[:, 0]])
        totals = torch.cat([(sums[:4] * self.inside).sum(2), (sums[::4] * self.areas).sum(2), opacity[None]])
        gained, promised, left, found, total, showing, opacity_found = totals.cpu().numpy().astype(float)
        poses = poses.copy()
        poses[:, OPACITY] = opacity_found if fade else poses[:, OPACITY]
        whole = np.abs(poses[:, SCALE_X] * poses[:, SCALE_Y]) * self.art.mass + 1e-6
        return poses, np.stack([total, gained / (promised + 1e-3), left / (found + 1e-3), showing / whole], 1)

    def _normal_equations(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, 8, 8) weighted mean products of the pose's seven derivatives and the error; and the (n,) penalty."""
        nudge = 1e-5
        variants = poses[:, None] + nudge * np.eye(7)[[OPACITY, *range(6)]]
        nudged = matrices_of(variants.reshape(-1, 7)).reshape(-1, 7, 2, 3)
        lookups = inverse_of(nudged[:, 0])
        offsets = transform(lookups, self.points)
        drawn = self.art.sample(poses, offsets, self.precision.step, slopes=True).unflatten(1, (3, 4))
        change = (drawn[:, :, :3] * self.through[:, None]).addcmul_(drawn[:, :, 3:], self.hidden[:, None], value=-1)
        error = torch.addcmul(self.residual, change[:, 0], change.new_tensor(-poses[:, OPACITY])[:, None, None])
        squares = squared(error)
        loss = penalty(squares, self.noise).mul_(self.inside)
        presence = squared(change[:, 0]).sqrt_().mul_(self.inside)
        typical = (loss * presence).sum(1, keepdim=True) / (presence.sum(1, keepdim=True) + 1e-6)
        root = (squares / _outlier_scale(typical, self.noise) ** 2).add_(1).rsqrt_().mul_(self.inside)
        columns = change.new_empty(len(poses), 8, 3, change.shape[3])
        torch.mul(change, root[:, None, None], out=columns[:, 4:7])
        torch.mul(error, root[:, None], out=columns[:, 7])
        torch.mul(columns[:, 5:6], offsets[:, :, None], out=columns[:, 0:2])
        torch.mul(columns[:, 6:7], offsets[:, :, None], out=columns[:, 2:4])
        flat = columns.flatten(2)
        products = flat @ flat.transpose(1, 2) / (root.square().sum(1) + 1e-6)[:, None, None]
        fetched = torch.cat([products.flatten(1), loss.sum(1, keepdim=True)], 1).cpu().numpy().astype(float)
        # How each channel of the pose moves the texture, as an affine change of the offsets.
        strength = poses[:, OPACITY, None, None, None] / nudge
        moves = -lookups[:, None, :, :2] @ (nudged[:, 1:] - nudged[:, :1]) * strength
        chain = np.zeros((len(poses), 8, 8))
        chain[:, :6, [0, 1, 5, 2, 3, 6]] = moves.reshape(-1, 6, 6)
        chain[:, OPACITY, 4] = chain[:, 7, 7] = 1
        return chain @ fetched[:, :64].reshape(-1, 8, 8) @ chain.transpose(0, 2, 1), fetched[:, 64]

    def refine(self, poses: np.ndarray, rest: np.ndarray | None = None) -> np.ndarray:
        """Gauss-Newton from these poses. Given the `rest` pose, channels that gain nothing return to it."""
        start, best, trial = poses, poses.copy(), poses
        least, kept = np.full(len(poses), np.inf), np.zeros((len(poses), 8, 8))
        stride = np.ones(len(poses))
        prior = _prior(poses, self.art.radius)
        for _ in range(self.precision.iterations):
            products, loss = self._normal_equations(trial)
            better = loss <= least
            best[better], least[better], kept[better] = trial[better], loss[better], products[better]
            # A step that made things worse is tried again much shorter, and the stride recovers gradually.
            stride = np.where(better, np.minimum(stride * 1.5, 1), stride / 2.5)
            pull = prior * (kept[:, 7:, 7:] / INDEPENDENT_PIXELS + 1e-9)
            curvature = kept[:, :7, :7] + pull
            move = np.linalg.solve(curvature, kept[:, :7, 7:] + pull @ (start - best)[..., None])[..., 0]
            travel = self._travel(best, move)
            stride_now = stride * np.minimum(1, LONGEST_STEP * self.precision.step / (travel + 1e-9))
            trial = self._legal(best + move * stride_now[:, None])
            if (travel * stride + np.abs(move[:, OPACITY]) * FADE_PIXELS).max() < SHORTEST_STEP * self.precision.step:
                break
        # The last step is untested, so it is taken only where the search has converged.
        best = np.where((travel < CONVERGED)[:, None], trial, best)
        return best if rest is None else self._legal(_simplify(best, rest, curvature, kept[:, 7, 7]))

    def _travel(self, poses: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Roughly how many pixels a change of pose moves the sprite's far edge."""
        size = np.abs(poses[:, SCALE_X : SCALE_Y + 1]).max(1)
        turn = np.abs(move[:, [ROTATION, SHEAR]]).max(1) * size
        zoom = np.abs(move[:, SCALE_X : SCALE_Y + 1]).max(1)
        return np.hypot(move[:, X], move[:, Y]) + (turn + zoom) * self.art.radius / 2

    def _legal(self, poses: np.ndarray) -> np.ndarray:
        return legal(poses, self.precision.ceiling)


def legal(poses: np.ndarray, ceiling: float = 1.0) -> np.ndarray:
    scales = poses[:, SCALE_X : SCALE_Y + 1]
    scales[:] = np.copysign(np.abs(scales).clip(THINNEST, LARGEST_SCALE), scales)
    poses[:, OPACITY] = poses[:, OPACITY].clip(0, ceiling)
    poses[:, SHEAR] = poses[:, SHEAR].clip(-LARGEST_SHEAR, LARGEST_SHEAR)
    return poses


def _outlier_scale(typical: Tensor, noise: float) -> Tensor:
    """The colour error at which a pixel counts half. It follows the typical penalty, tightening as a fit converges."""
    return (typical * 0.3 / (1.01 - typical) + 2 * noise + 0.01).clamp_(max=0.4)


def _prior(poses: np.ndarray, radius: float) -> np.ndarray:
    """(n, 7, 7) how firmly a refinement is held to its start: lightly in place and size, more in shape."""
    size = np.abs(poses[:, SCALE_X : SCALE_Y + 1]).max(1) + 0.1
    # The standard deviation that is allowed to each channel, and to the ratio of the two scales.
    leeway, aspect_leeway = np.array([radius + 4, radius + 4, 0.25, 0.4, 0.4, 0.04, 1]), 0.12
    prior = np.tile(np.diag(1 / leeway**2), (len(poses), 1, 1))
    aspect = np.zeros_like(poses)
    aspect[:, SCALE_X], aspect[:, SCALE_Y] = poses[:, SCALE_Y], -poses[:, SCALE_X]
    aspect /= (aspect_leeway * size**2)[:, None]
    return prior + aspect[:, :, None] * aspect[:, None]


def _simplify(poses: np.ndarray, rest: np.ndarray, curvature: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Put one channel after another to rest where that costs next to nothing, letting the others make up for it."""
    axes = np.eye(7)
    covariance = np.linalg.inv(curvature)
    poses = poses.copy()
    rules = [axes[SHEAR], axes[ROTATION], axes[SCALE_X] - axes[SCALE_Y], *axes[[SCALE_X, SCALE_Y, OPACITY, X, Y]]]
    for rule in rules:
        gap = (poses - rest) @ rule
        if rule[ROTATION]:
            gap = (gap + np.pi) % (2 * np.pi) - np.pi
        shift = covariance @ rule
        variance = shift @ rule + 1e-12
        near = np.abs(gap) < (NEAR_REST_PIXELS if rule[X] or rule[Y] else NEAR_REST)
        held = (gap**2 / variance < NEGLIGIBLE * error + 1e-7) & near
        poses -= shift * (held * gap / variance)[:, None]
        covariance -= shift[:, :, None] * shift[:, None] * (held / variance)[:, None, None]
    return np.where(np.abs(poses - rest) < 1e-4, rest, poses)


def _patches(
    stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, precision: Precision
) -> Iterator[tuple[slice, Patch]]:
    for batch in batches(len(frames), 2 * precision.probes, stack.footage.device):
        yield batch, Patch(stack, index, frames[batch], poses[batch], precision)


def judge(
    stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, precision: Precision, fade: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    result, verdicts = poses.copy(), np.zeros((len(poses), 4))
    for rows, patch in _patches(stack, index, frames, poses, precision):
        result[rows], verdicts[rows] = patch.judge(poses[rows], fade)
    return result, verdicts


def refine(
    stack: Stack,
    index: int,
    frames: np.ndarray,
    poses: np.ndarray,
    precision: Precision,
    rest: np.ndarray | None = None,
) -> np.ndarray:
    result = poses.copy()
    for rows, patch in _patches(stack, index, frames, poses, precision):
        result[rows] = patch.refine(poses[rows], rest)
    return result


def refine_and_judge(
    stack: Stack, index: int, frames: np.ndarray, poses: np.ndarray, precision: Precision
) -> tuple[np.ndarray, np.ndarray]:
    result, verdicts = poses.copy(), np.zeros((len(poses), 4))
    for rows, patch in _patches(stack, index, frames, poses, precision):
        result[rows], verdicts[rows] = patch.judge(patch.refine(poses[rows]))
    return result, verdicts
