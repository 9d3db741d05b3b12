"""Fit a finished scene's keys again, and leave alone whatever someone has edited."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from spritecore.keyframes.edits import distance_from, is_fit_of
from spritecore.keyframes.motion import fit_motion
from spritecore.model.errors import SpriteError
from spritecore.model.evaluate import world_matrices
from spritecore.model.motion import Motion, Track
from spritecore.model.notices import warn
from spritecore.model.scene import Scene, Sprite

LIKELIEST = 3
"""How many tracks, the nearest first, are tried for a sprite whose own does not fit it."""


def refit(scene: Scene, tolerance: float | None, *, discard_edits: bool = False) -> Scene:
    """The scene with its keys fitted again from the stored tracks.

    A sprite without a track keeps its keys. So does one whose keys were edited, with a warning, unless `discard_edits`.
    """
    if tolerance is not None and not 0 <= tolerance < np.inf:
        raise SpriteError(f"The tolerance must be 0 or more pixels, not {tolerance}.")
    if not any(sprite.track for sprite in scene.sprites):
        raise SpriteError(
            "This result holds no measured motion (tracks.json) to fit keys to. Decompose the clip again."
        )
    sprites, edited = [], []
    for sprite, track in zip(scene.sprites, _fingerprinted_tracks(scene), strict=True):
        if track and (discard_edits or track.fitted == sprite.motion.fingerprint()):
            motion = _fit(scene, sprite, track, tolerance)
            sprites.append(replace(sprite, motion=motion, track=replace(track, fitted=motion.fingerprint())))
        else:
            sprites.append(replace(sprite, track=track))
            edited += [repr(sprite.name)] if track or sprite.track else []
    if edited:
        warn(f"These keep their keys, which were edited or do not follow the measured motion: {', '.join(edited)}.")
    return replace(scene, sprites=sprites)


def _fingerprinted_tracks(scene: Scene) -> Iterator[Track | None]:
    """Each sprite's track, with a fingerprint wherever its keys prove to be fitted to it.

    A version 1 result has no fingerprints, and its tracks go by position, so reordered sprites hold each other's.
    """
    sprites = scene.sprites
    free = {k: sprite.track for k, sprite in enumerate(sprites) if sprite.track and not sprite.track.fitted}
    found = {k: sprite.track for k, sprite in enumerate(sprites) if sprite.track and sprite.track.fitted}

    def claim(position: int, candidates: list[int]) -> None:
        sprite = sprites[position]
        for other in candidates:
            if is_fit_of(sprite, free[other], _fit(scene, sprite, free[other], None), (scene.width, scene.height)):
                found[position] = replace(free.pop(other), fitted=sprite.motion.fingerprint())
                return

    for position in list(free):
        claim(position, [position])
    for position in sorted(set(range(len(sprites))) - set(found)):
        distances = {k: distance_from(sprites[position], track) for k, track in free.items() if k != position}
        claim(position, sorted(distances, key=distances.__getitem__)[:LIKELIEST])
    return (found.get(position) or free.get(position) for position in range(len(sprites)))


def _fit(scene: Scene, sprite: Sprite, track: Track, tolerance: float | None) -> Motion:
    # A video's poster does not show how far its other frames reach.
    texture = np.full_like(sprite.textures[0], 255) if sprite.video else reduce(np.maximum, sprite.textures)
    is_flexible = bool(sprite.content != "picture" or sprite.touch_ups or sprite.effects.reveal)
    zoom, is_framed = 1.0, True
    if groups := scene.ancestors(sprite):
        spaces = world_matrices(scene, groups[0], np.arange(scene.frame_count))
        zoom = max(float(np.linalg.norm(spaces[..., :2], 2, (1, 2)).max()), 1.0)
        is_framed = np.allclose(spaces, np.eye(2, 3))
    track, size = _through_touch_ups(sprite, track), (scene.width, scene.height)
    motion = fit_motion(track, texture, size, tolerance and tolerance / zoom, is_flexible, 1 / zoom, is_framed)
    if sprite.touch_ups:  # a touch-up's strength is a ratio to the opacity, which a small change would upset
        return replace(motion, curves=motion.curves | {"opacity": sprite.motion.curves["opacity"]})
    return motion


def _through_touch_ups(sprite: Sprite, track: Track) -> Track:
    """Touch-ups are placed by the sprite's present poses, so on their frames the new curves have to keep to those."""
    frames = [frame for each in sprite.touch_ups for frame in each.frames if frame < len(track.seen)]
    if not frames:
        return track
    matrices, opacity, seen = track.matrices.astype(float), track.opacity.astype(float), track.seen.astype(float)
    matrices[frames], opacity[frames], seen[frames] = sprite.motion.matrices(np.array(frames)), 1, 1
    return Track(matrices, opacity, seen)
