"""The boxes that a user would draw, simulated from known sprites as in sections 6.1 and 6.5 of the paper."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spritecore.bench.scenes import layers, paper_size
from spritecore.model.boxes import Box
from spritecore.model.scene import Scene

FAINTEST = 0.1
"""What shows less than this share of the sprite's strongest pixel, such as a shadow's tail, is left out of its box."""


def _visible(scene: Scene, frames: Sequence[int], zoom: float) -> Iterator[np.ndarray]:
    """For each frame, (sprites, h, w): how much each sprite adds to each pixel."""
    for drawn in layers(scene, frames, zoom):
        shown = drawn[:, 3]
        shown[:-1] *= np.cumprod(1 - shown[:0:-1], axis=0)[::-1]
        yield shown


def _box_round(shown: np.ndarray, frame: int, name: str) -> Box:
    ys, xs = np.nonzero(shown >= FAINTEST * shown.max())
    return Box(frame, (int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1), name)


def boxes_at(scene: Scene, frame: int) -> list[Box]:
    """A named box round each sprite that shows on this frame."""
    pairs = zip(scene.sprites, next(_visible(scene, [frame], 1)), strict=True)
    return [_box_round(shown, frame, it.name) for it, shown in pairs if shown.any() and not it.is_background]


def simulate_boxes(scene: Scene, rank: int = 0, noise: float = 0.0, seed: int = 0) -> list[Box]:
    """A named box round the visible part of each sprite, in an order that says nothing of depth.

    It is on the frame where the sprite's visible area is largest, or `rank` places down that list. Each side then moves
    by up to `noise` times the box's size. A sprite that never shows gets no box.
    """
    random = np.random.default_rng(seed)
    zoom = paper_size(scene.width, scene.height)[0] / scene.width
    areas = np.array([shown.sum((1, 2)) for shown in _visible(scene, range(scene.frame_count), zoom)])
    boxes = []
    for index in random.permutation(len(scene.sprites)):
        sprite, area = scene.sprites[index], areas[:, index]
        if sprite.is_background or not area.any():
            continue
        frame = int(_best_first(area)[min(rank, int(np.count_nonzero(area)) - 1)])
        boxes.append(_box_round(next(_visible(scene, [frame], 1))[index], frame, sprite.name))
    return [_jittered(box, noise, random, (scene.width, scene.height)) for box in boxes] if noise else boxes


def _best_first(area: np.ndarray) -> np.ndarray:
    """Frames by falling area. Resampling alone moves an area by 1%, so near ties go to the middle of the clip."""
    from_middle = np.abs(np.arange(len(area)) - len(area) // 2)
    return np.lexsort([from_middle, area == 0, -np.round(area / area.max() * 25)])


def _jittered(box: Box, noise: float, random: np.random.Generator, size: tuple[int, int]) -> Box:
    corners = np.reshape(box.box, (2, 2))
    moved = np.sort(corners + (corners[1] - corners[0]) * random.uniform(-noise, noise, (2, 2)), axis=0)
    low = moved[0].clip(0, np.subtract(size, 1))
    x0, y0, x1, y1 = np.concatenate([low, moved[1].clip(low + 1, size)]).tolist()
    return replace(box, box=(x0, y0, x1, y1))
