"""The Detail step: at the clip's own size, sharp textures from a few frames, then a last polish of every pose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
import torch

from spritecore.model.clip import Clip
from spritecore.solver.appearance.paint import FINE_OUTLIER, solve_sprite
from spritecore.solver.appearance.picture_sequence import paint_looks
from spritecore.solver.appearance.view_selection import views_of_all
from spritecore.solver.background.paint import solve_background, without_ghosts
from spritecore.solver.effort import Effort
from spritecore.solver.refine.finer_texture import large_frames, magnify, with_finer_art
from spritecore.solver.refine.parallel import solve_each
from spritecore.solver.state.frames import Footage, padded
from spritecore.solver.state.layer import Layer, Looks
from spritecore.solver.state.pose import OPACITY, SCALE_X, magnified
from spritecore.solver.state.stack import Stack
from spritecore.solver.timeline.scan import least_noise, read_small
from spritecore.solver.tracking.follow import polish
from spritecore.solver.tracking.gauss_newton import Precision

BATCH_BYTES = 200_000_000
"""Full-size frames are polished in batches of this size."""
VIEW_BYTES = 1_500_000_000
"""Textures are solved from fewer frames each if together they would take more than this."""
MOST_LOOK_BYTES = 1_000_000_000
"""The looks of a shot's flexible sprites may take this much. What does not fit is left to the video."""
NOISIEST, LEAST_REDUCED_NOISE = 6 / 255, 2 / 255
"""The most noise that is assumed of these frames, and the least if they are read smaller than the clip's."""
BACKGROUND_POLISH, SPRITE_POLISH = Precision(probes=6000), Precision(probes=3000)
"""How closely poses are refined on the few frames from which the textures are solved."""
LAST_POLISH = Precision(probes=2500, iterations=6)
"""How closely they are refined on every moving frame."""


@dataclass(frozen=True)
class Original:
    """The clip's own frames behind some working footage."""

    clip: Clip
    small: Footage
    factor: int
    """How many times larger than `small` its frames are read."""
    reduction: int
    """How many times smaller than the clip's that is."""
    sources: np.ndarray
    """The clip's frame for each frame of `small`."""

    @property
    def size(self) -> tuple[int, int]:
        return -(-self.clip.width // self.reduction), -(-self.clip.height // self.reduction)

    def frames_in(self, memory: int) -> int:
        return max(memory // (4 * self.size[0] * self.size[1]), 1)

    def read(self, frames: np.ndarray, batch: int) -> Iterator[tuple[np.ndarray, Footage]]:
        stream = read_small(self.clip, self.sources[frames].tolist(), self.reduction)
        noise = None
        for first in range(0, len(frames), batch):
            chosen = frames[first : first + batch]
            pixels = np.empty((len(chosen), *self.size[::-1], 4), np.uint8)
            for slot in pixels:
                padded(next(stream), slot)
            if noise is None:
                # Shrinking averaged some of the codec's noise away, and may have hidden all of it.
                grown = self.small.noise * self.factor**0.5 if self.small.noise > 1 / 255 else 0
                noise = min(max(grown, least_noise(pixels), LEAST_REDUCED_NOISE * (self.reduction > 1)), NOISIEST)
            yield chosen, Footage(pixels, self.small.durations[chosen], noise, self.small.device)


def enlarge(stack: Stack, original: Original, effort: Effort, report: Callable[[float], None]) -> list[Layer]:
    """The layers at the clip's size."""
    stack = _affordable(stack, original.factor)
    layers = [_enlarged(layer, original.factor) for layer in stack.layers]
    frames = views_of_all(stack, effort.detail_views, original.frames_in(VIEW_BYTES))
    if effort.magnifies:
        frames = reduce(np.union1d, (large_frames(layer, stack.footage.size) for layer in stack.layers), frames)
    clean = partial(without_ghosts, coarse=stack.layers[0].art, factor=original.factor)
    layers = _sharpen(layers, *next(original.read(frames, len(frames))), clean, effort, lambda done: report(0.7 * done))
    layers = _fit_every_frame(layers, original, effort, lambda done: report(0.7 + 0.3 * done))
    return [layer.with_poses(magnified(layer.poses, original.reduction, original.reduction)) for layer in layers]


def _affordable(stack: Stack, factor: int) -> Stack:
    """The sprites with the most bytes of looks lose them, and are then absent from those frames."""
    sizes = {
        index: looks.textures.numel() * factor**2 for index in stack.sprites if (looks := stack.layers[index].looks)
    }
    while sum(sizes.values()) > MOST_LOOK_BYTES:
        index = max(sizes, key=sizes.__getitem__)
        layer = stack.layers[index]
        poses = layer.poses.copy()
        poses[layer.changing, OPACITY] = 0
        stack = stack.put(index, replace(layer, poses=poses, looks=None))
        del sizes[index]
    return stack


def _enlarged(layer: Layer, factor: int) -> Layer:
    return replace(
        layer,
        art=layer.art.enlarged(factor),
        poses=magnified(layer.poses, factor),
        bounds=None if layer.bounds is None else layer.bounds * factor,
        looks=layer.looks and replace(layer.looks, texel=factor),
    )


def _sharpen(
    layers: list[Layer],
    frames: np.ndarray,
    footage: Footage,
    clean: Callable[[Stack], Stack],
    effort: Effort,
    report: Callable[[float], None],
) -> list[Layer]:
    def paint_background(stack: Stack) -> Stack:
        return clean(solve_background(stack, effort.detail_views // 2 + 1))

    def again(stack: Stack, index: int, views: int) -> Stack:
        if not index:
            return paint_background(stack)
        layer = stack.layers[index]
        stack = polish(stack.put(index, layer.with_art(layer.art.trimmed(4))), index, SPRITE_POLISH)
        return solve_sprite(stack, index, views, FINE_OUTLIER)

    stack = paint_background(Stack(footage, tuple(layer.on_frames(frames) for layer in layers)))
    stack = solve_each(stack, stack.sprites, lambda stack, index: solve_sprite(stack, index, 1, FINE_OUTLIER))
    for turn in range(1, effort.detail_rounds):
        report(turn / effort.detail_rounds)
        if stack.layers[0].moves:
            stack = paint_background(polish(stack, 0, BACKGROUND_POLISH))
        last = turn == effort.detail_rounds - 1
        views = effort.detail_views if last else effort.detail_views // 2 - 1
        stack = solve_each(stack, range(not last, len(layers)), partial(again, views=views))
    finer = solve_each(stack, stack.sprites, magnify) if effort.magnifies else stack
    return [
        with_finer_art(layer, new.art, round(old.poses[old.key, SCALE_X] / new.poses[old.key, SCALE_X]))
        for layer, old, new in zip(layers, stack.layers, finer.layers, strict=True)
    ]


def _fit_every_frame(
    layers: list[Layer], original: Original, effort: Effort, report: Callable[[float], None]
) -> list[Layer]:
    """Stream the frames on which anything moves or changes its look, and fit the poses and looks to each."""
    rests = [layer.poses[layer.key] for layer in layers]
    poses = [layer.poses.copy() for layer in layers]
    looks: list[list[Looks]] = [[] for _ in layers]
    moving = [
        layer.present & (layer.poses != rest).any(1) & effort.detail_motion
        for layer, rest in zip(layers, rests, strict=True)
    ]
    frames = np.flatnonzero(np.any(moving + [layer.changing for layer in layers], 0))
    for batch, footage in original.read(frames, original.frames_in(BATCH_BYTES)):
        report(float(np.searchsorted(frames, batch[0]) / len(frames)))
        stack = Stack(footage, tuple(layer.on_frames(batch) for layer in layers))
        movers = [index for index, moves in enumerate(moving) if moves[batch].any()]
        stack = solve_each(stack, movers, lambda stack, index: polish(stack, index, LAST_POLISH, rests[index]))
        for index, layer in enumerate(stack.layers):
            poses[index][batch] = layer.poses
            if layer.looks is not None and layer.changing.any():
                stack = paint_looks(stack, index, layer.changing, layer.looks.kind)
                looks[index] += filter(None, [stack.layers[index].looks])
    return [
        replace(layer, poses=fitted, looks=layer.looks and _joined(parts, layer.looks.index))
        for layer, fitted, parts in zip(layers, poses, looks, strict=True)
    ]


def _joined(parts: list[Looks], index: np.ndarray) -> Looks:
    return replace(parts[0], textures=torch.cat([part.textures for part in parts]), index=index)
