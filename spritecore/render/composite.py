"""Source-over compositing of a scene's sprites, on sRGB-encoded values."""

from collections.abc import Iterator, Sequence

import numpy as np

from spritecore.model.scene import Scene
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, Rectangle, to_straight, within


def render(
    scene: Scene, frames: Sequence[float] | None = None, only: Sequence[int] | None = None
) -> Iterator[np.ndarray]:
    """Each frame (all by default) as (height, width, 4) straight uint8, of all sprites or `only` those indices.

    Most of a frame is as the last one was, so only the rectangles in which something changed are composited again.
    """
    layers = [patches(scene, k, frames) for k in (range(len(scene.sprites)) if only is None else only)]
    picture = np.zeros((scene.height, scene.width, 4), np.uint8)
    before: list[Patch | None] = [None] * len(layers)
    for _ in range(scene.frame_count if frames is None else len(frames)):
        now = [next(layer) for layer in layers]
        changed = [
            patch.box for old, new in zip(before, now, strict=True) if old is not new for patch in (old, new) if patch
        ]
        for box in _joined(changed):
            _composite([patch for patch in now if patch], box, picture[within(box, (0, 0))])
        before = now
        yield picture.copy()


def _composite(stack: list[Patch], box: Rectangle, target: np.ndarray) -> None:
    """Fill the target, which is this box of the frame. Over something opaque, that can be done in place."""
    backdrop = max((k for k, patch in enumerate(stack) if patch.hides(box)), default=None)
    if backdrop is None:
        canvas = np.zeros(target.shape, np.float32)
        for patch in stack:
            patch.lay_over(canvas, box)
        target[:] = to_straight(canvas)
    else:
        target[:] = stack[backdrop].pixels[within(box, stack[backdrop].box)]
        for patch in stack[backdrop + 1 :]:
            patch.lay_over(target, box)


def _joined(boxes: list[Rectangle]) -> list[Rectangle]:
    """Rectangles that cover these, with two made one wherever that is no more pixels."""

    def area(box: Rectangle) -> int:
        return (box[2] - box[0]) * (box[3] - box[1])

    kept: list[Rectangle] = []
    for box in sorted(boxes, key=area, reverse=True):
        for place, other in enumerate(kept):
            both = min(box[0], other[0]), min(box[1], other[1]), max(box[2], other[2]), max(box[3], other[3])
            if area(both) <= area(box) + area(other):
                kept[place] = both
                break
        else:
            kept.append(box)
    return kept
