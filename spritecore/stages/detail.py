"""From the working size to the clip's own: sharp textures from a few frames, then a last polish of every pose."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from torch.nn import functional

from spritecore.model.clip import Clip
from spritecore.stages.align import Precision
from spritecore.stages.footage import Footage
from spritecore.stages.layer import Art, Layer, X, Y
from spritecore.stages.stack import Stack
from spritecore.stages.texture import solve_background, solve_sprite
from spritecore.stages.track import polish
from spritecore.stages.views import background_views, sprite_views

BATCH_BYTES = 200_000_000
"""Full-size frames are polished in batches of this size."""


def enlarge(
    stack: Stack, clip: Clip, factor: int, sources: np.ndarray, views: int, rounds: int, report: Callable[[float], None]
) -> tuple[Layer, ...]:
    """The layers at the clip's size. `sources` holds the clip's frame for each frame of the stack's footage."""
    wanted = [background_views(stack, views // 2 + 1), *(sprite_views(stack, k, views)[0] for k in stack.sprites)]
    frames = np.unique(np.concatenate([*wanted, [layer.key for layer in stack.layers]]))
    layers = tuple(_enlarged(layer, factor) for layer in stack.layers)
    footage = _load(clip, clip.read(sources[frames].tolist()), stack.footage, frames, factor)
    sharp = Stack(footage, tuple(_on_frames(layer, frames) for layer in layers))
    sharp = solve_background(sharp, views // 2 + 1)
    for turn in range(rounds):
        for index in sharp.sprites:
            report(0.7 * (turn + index / len(layers)) / rounds)
            layer = sharp.layers[index]
            if turn:
                sharp = polish(sharp.put(index, layer.with_art(layer.art.trimmed(4))), index, Precision(probes=3000))
            sharp = solve_sprite(sharp, index, views if turn else 1, 0.05)
    sharp = solve_background(sharp, views // 2 + 1)
    layers = tuple(layer.with_art(solved.art) for layer, solved in zip(layers, sharp.layers, strict=True))
    del sharp, footage
    return _polish_all(layers, clip, stack.footage, sources, factor, lambda done: report(0.7 + 0.3 * done))


def _enlarged(layer: Layer, factor: int) -> Layer:
    art = layer.art
    texture = functional.interpolate(art.texture[None], scale_factor=factor, mode="bilinear")[0]
    doubt = (
        None
        if art.doubt is None
        else cv2.resize(art.doubt, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
    )
    poses = layer.poses.copy()
    poses[:, X : Y + 1] *= factor
    return replace(
        layer, art=Art(texture, (art.anchor[0] * factor, art.anchor[1] * factor), art.opaque, doubt), poses=poses
    )


def _on_frames(layer: Layer, frames: np.ndarray) -> Layer:
    return replace(layer, poses=layer.poses[frames], key=int(np.abs(frames - layer.key).argmin()))


def _load(clip: Clip, stream: Iterator[np.ndarray], small: Footage, frames: np.ndarray, factor: int) -> Footage:
    pixels = np.empty((len(frames), clip.height, clip.width, 4), np.uint8)
    for slot in pixels:
        cv2.cvtColor(next(stream), cv2.COLOR_RGB2RGBA, slot)
    # Shrinking averaged some of the codec's noise away.
    noise = small.noise if small.noise <= 1 / 255 else min(small.noise * factor**0.5, 6 / 255)
    return Footage(pixels, small.durations[frames], noise, small.device)


def _polish_all(
    layers: tuple[Layer, ...],
    clip: Clip,
    small: Footage,
    sources: np.ndarray,
    factor: int,
    report: Callable[[float], None],
) -> tuple[Layer, ...]:
    rests = [layer.poses[layer.key] for layer in layers]
    poses = [layer.poses.copy() for layer in layers]
    restless = [layer.present & (layer.poses != rest).any(1) for layer, rest in zip(layers, rests, strict=True)]
    frames = np.flatnonzero(np.any(restless, 0))
    stream = clip.read(sources[frames].tolist())
    size = max(BATCH_BYTES // (4 * clip.width * clip.height), 1)
    for first in range(0, len(frames), size):
        report(first / len(frames))
        batch = frames[first : first + size]
        stack = Stack(_load(clip, stream, small, batch, factor), tuple(_on_frames(layer, batch) for layer in layers))
        for index, rest in enumerate(rests):
            if restless[index][batch].any():
                stack = polish(stack, index, Precision(probes=2500, iterations=6), rest)
                poses[index][batch] = stack.layers[index].poses
    return tuple(layer.with_poses(polished) for layer, polished in zip(layers, poses, strict=True))
