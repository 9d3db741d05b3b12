"""What splitting and merging both do to keep a sprite as it looked."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from spritecore.model import affine
from spritecore.model.clip import spread
from spritecore.model.errors import SpriteError
from spritecore.model.evaluate import evaluate
from spritecore.model.scene import Scene, Sprite
from spritecore.render.composite import render
from spritecore.render.pixels import premultiply

CHECKED_FRAMES = 24
MOST_CHANGE, CHANGE_SIDE = 0.1, 5
"""A mean change of this much, over a square of this many pixels a side, would be noticed."""


def recropped(sprite: Sprite, origin: Sequence[float], strength: float = 1) -> Sprite:
    """All that lies in the sprite's own space, for a new texture whose corner is at `origin` in the old one.

    Its opacity is multiplied by `strength`.
    """
    (x, y), motion, track, reveal = map(float, origin), sprite.motion, sprite.track, sprite.effects.reveal
    curves = motion.curves | {"opacity": motion.curves["opacity"].scaled(strength)}
    moved = replace(motion, anchor=(motion.anchor[0] - x, motion.anchor[1] - y), curves=curves)
    if track:
        fitted = moved.fingerprint() if track.fitted == motion.fingerprint() else track.fitted
        matrices = affine.chain(track.matrices, affine.shift(x, y))
        track = replace(track, matrices=matrices, opacity=track.opacity * strength, fitted=fitted)
    if reveal:
        x0, y0, x1, y1 = reveal.box or (0, 0, *sprite.size)
        reveal = replace(reveal, box=(x0 - x, y0 - y, x1 - x, y1 - y))
    touch_ups = tuple(
        replace(each, matrix=affine.chain(affine.shift(-x, -y), each.matrix)) for each in sprite.touch_ups
    )
    effects = replace(sprite.effects, reveal=reveal)
    return replace(sprite, motion=moved, track=track, effects=effects, touch_ups=touch_ups, boxes=())


def check_blur(scene: Scene, whole: Sprite, parts: list[Sprite], verb: str) -> None:
    """Parts that are blurred one by one let light through where they overlap. Refuse if that would show."""
    together, apart = replace(scene, sprites=[whole]), replace(scene, sprites=parts)
    shown = (drawing for [drawing] in evaluate(together, range(scene.frame_count)))
    blurred = [frame for frame, each in enumerate(shown) if each and (each.blur or len(each.exposures) > 1)]
    frames = [blurred[k] for k in spread(len(blurred), CHECKED_FRAMES)] if blurred else []
    for frame, first, second in zip(frames, render(together, frames), render(apart, frames), strict=True):
        change = np.subtract(premultiply(first), premultiply(second), dtype=np.float32)
        if np.abs(cv2.blur(change, (CHANGE_SIDE, CHANGE_SIDE))).max() > 255 * MOST_CHANGE:
            raise SpriteError(
                f"{whole.name!r} is blurred on frame {scene.first_frame + frame}, where its parts would look "
                f"different from the whole. Turn its blur and motion blur off, and then {verb}."
            )
