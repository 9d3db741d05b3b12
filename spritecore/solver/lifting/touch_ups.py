"""From a sprite's repainted frames to its touch-ups, with curves that let each be drawn."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from spritecore.model import affine
from spritecore.model.content import TouchUp
from spritecore.model.curves import Curve, spliced
from spritecore.model.scene import Sprite
from spritecore.render.pixels import Patch, within
from spritecore.solver.imaging.masks import extent

LEAST = 0.02
"""The least opacity, and scale, of a sprite on a frame that has a touch-up. With none, nothing could be drawn."""


@dataclass(frozen=True, eq=False)
class Cutting:
    """A sprite as it should look on a frame."""

    corner: tuple[int, int]
    picture: np.ndarray
    """(h, w, 4) uint8 straight."""

    @classmethod
    def of(cls, patch: Patch) -> "Cutting":
        picture = patch.straight()
        x0, y0, x1, y1 = extent(picture[..., 3] > 0)
        crop = picture[within((x0, y0, max(x1, x0 + 1), max(y1, y0 + 1)), (0, 0))]
        return cls((patch.box[0] + x0, patch.box[1] + y0), crop.copy())


def touched_up(sprite: Sprite, cuttings: dict[int, Cutting], frame_count: int) -> Sprite:
    """The sprite, which has no parent, showing these cuttings. Its confidence falls by their share of its frames."""
    if not cuttings:
        return sprite
    frames = np.array(sorted(cuttings))
    raised = {
        name: _above_zero(sprite.motion.curves[name], frames, name != "opacity")
        for name in ("opacity", "scale_x", "scale_y")
    }
    motion = replace(sprite.motion, curves=sprite.motion.curves | raised)
    rows = zip(
        frames.tolist(), affine.inverse_of(motion.matrices(frames)), motion.opacity(frames).tolist(), strict=True
    )
    made = [
        replace(each, frames=left) for each in sprite.touch_ups if (left := tuple(sorted({*each.frames} - {*cuttings})))
    ]
    for (cutting, _), run in groupby(rows, lambda row: (cuttings[row[0]], row[1].tobytes())):
        shown, lookups, opacities = zip(*run, strict=True)
        made.append(
            TouchUp(shown, cutting.picture, affine.chain(lookups[0], affine.shift(*cutting.corner)), min(opacities))
        )
    life = np.count_nonzero(motion.opacity(np.arange(frame_count)))
    return replace(
        sprite,
        motion=motion,
        touch_ups=tuple(made),
        confidence=round(min(sprite.confidence, 1 - len(frames) / life), 3),
        doubtful_frames=tuple(sorted({*sprite.doubtful_frames, *cuttings})),
    )


def _above_zero(curve: Curve, frames: np.ndarray, may_flip: bool) -> Curve:
    """Where it is nothing on some of these frames, it runs straight between the frames on either side.

    So when the content is replaced and the touch-ups go, the new content fades or grows in over the same frames.
    """
    size = np.abs if may_flip else np.positive  # an ease may take opacity below zero
    low = frames[size(curve.evaluate(frames)) < LEAST]
    for run in np.split(low, 1 + np.flatnonzero(np.diff(low) > 1)) if len(low) else ():
        span = np.arange(run[0] - 1, run[-1] + 2)
        values = np.interp(span, span[[0, -1]], curve.evaluate(span[[0, -1]]))
        inner = values[1:-1]
        inner[size(inner) < LEAST] = LEAST
        curve = spliced(curve, span, values)
    return curve
