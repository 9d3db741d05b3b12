"""From the motion measured on every frame to the few keys that a designer would have set. See docs/keyframes.md."""

from dataclasses import replace
from functools import reduce

import numpy as np

from spritecore.keyframes.motion import default_tolerance, fit_motion
from spritecore.model.errors import SpriteError
from spritecore.model.scene import Scene, Sprite

__all__ = ["default_tolerance", "fit_motion", "refit"]


def refit(scene: Scene, tolerance: float | None) -> Scene:
    """The scene with its keys fitted again from the stored tracks. A sprite without a track keeps its keys."""
    if tolerance is not None and not 0 <= tolerance < np.inf:
        raise SpriteError(f"The tolerance must be 0 or more pixels, not {tolerance}.")
    if not any(sprite.track for sprite in scene.sprites):
        raise SpriteError(
            "This result holds no measured motion (tracks.json) to fit keys to. Decompose the clip again."
        )

    def fitted(sprite: Sprite) -> Sprite:
        if sprite.track is None:
            return sprite
        texture, size = reduce(np.maximum, sprite.textures), (scene.width, scene.height)
        return replace(sprite, motion=fit_motion(sprite.track, texture, size, tolerance, len(sprite.textures) > 1))

    return replace(scene, sprites=[fitted(sprite) for sprite in scene.sprites])
