"""Sprites that move together are painted into the texture of the sharpest, and take its curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spritecore.editing.carrying import check_blur, recropped
from spritecore.editing.choosing import position_of
from spritecore.model import affine
from spritecore.model.content import TouchUp
from spritecore.model.errors import SpriteError
from spritecore.model.evaluate import world_matrices
from spritecore.model.limits import MOST_TEXTURE_SIDE
from spritecore.model.scene import Scene, Sprite
from spritecore.render import painting
from spritecore.render.pixels import premultiply, to_straight

MOST_DRIFT = 0.02
"""How far, as a share of the frame's longer side, merging may move a sprite on a frame that shows it."""
MOST_FADE = 0.25
"""And how far it may change a sprite's opacity."""
BEST_SHOWN, SHOWN = 0.9, 0.1
"""Shares of the most that ever shows: frames above the first place a sprite, and those above the second check it."""
LEAST_OPACITY = 1e-3
Layer = tuple[np.ndarray, np.ndarray, float]
"""A picture, its matrix and its opacity."""


def merge(scene: Scene, names: Sequence[str]) -> Scene:
    """The scene with these sprites as one, which has the first one's name and the front one's place in the order."""
    positions = sorted({position_of(scene, name) for name in names})
    if len(positions) < 2:
        raise SpriteError("Name two or more different sprites to merge.")
    sprites = [scene.sprites[position] for position in positions]
    if any(sprite.parent != sprites[0].parent for sprite in sprites):
        raise SpriteError("Only sprites of one group can be merged. Put them in the same group, or in none.")
    lead = max(sprites, key=lambda sprite: _sharpness(scene, sprite))
    places, strengths = zip(*(_relative(scene, sprite, lead) for sprite in sprites), strict=True)
    for sprite, place in zip(sprites, places, strict=True):
        if effect := _unshared_effect(scene, sprite, lead, place):
            raise SpriteError(f"{sprite.name!r} and {lead.name!r} differ in their {effect}, so they cannot be merged.")

    def paint(textures: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return _painted(list(zip(textures, places, np.divide(strengths, max(strengths)), strict=True)))

    indices = [np.zeros(scene.frame_count, int) if s.texture_index is None else s.texture_index for s in sprites]
    looks, index = np.unique(np.stack(indices, 1), axis=0, return_inverse=True)
    painted = [paint([s.textures[k] for s, k in zip(sprites, look, strict=True)]) for look in looks]
    invented = None
    if any(sprite.invented is not None for sprite in sprites):
        invented = paint([_marked(sprite) for sprite in sprites])[0][..., 0] > 127
    touched = replace(lead, touch_ups=_touch_ups(sprites, places, lead, max(strengths)))
    merged = replace(
        recropped(touched, painted[0][1].tolist(), max(strengths)),
        name=names[0],
        textures=[picture for picture, _ in painted],
        texture_index=index.ravel() if len(looks) > 1 else None,
        invented=invented,
        confidence=min(sprite.confidence for sprite in sprites),
        doubtful_frames=tuple(sorted({frame for sprite in sprites for frame in sprite.doubtful_frames})),
    )
    check_blur(scene, merged, sprites, "merge them")
    kept = [merged if k == positions[-1] else s for k, s in enumerate(scene.sprites) if k not in positions[:-1]]
    return replace(scene, sprites=kept)


def _painted(layers: list[Layer]) -> tuple[np.ndarray, np.ndarray]:
    """One picture that holds them all, and where its corner is."""
    boxes = np.array([affine.bounds(matrix, (0, 0, *picture.shape[1::-1])) for picture, matrix, _ in layers])
    origin = np.floor(boxes[:, :2].min(0) + 1e-3)
    width, height = np.ceil(boxes[:, 2:].max(0) - origin - 1e-3).clip(1).astype(int).tolist()
    if max(width, height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"Merged, the texture would be {width}x{height}; {MOST_TEXTURE_SIDE} a side is the most.")
    canvas = np.zeros((height, width, 4), np.float32)
    for picture, matrix, opacity in layers:
        painting.place(canvas, premultiply(picture), affine.chain(affine.shift(*-origin), matrix), float(opacity))
    return to_straight(canvas), origin


def _touch_ups(
    sprites: list[Sprite], places: Sequence[np.ndarray], lead: Sprite, strength: float
) -> tuple[TouchUp, ...]:
    """Wherever one sprite is touched up, a picture of them all as they show, in the lead's space."""
    touched = [{frame: each for each in sprite.touch_ups for frame in each.frames} for sprite in sprites]
    merged = []
    for frame in sorted({frame for each in touched for frame in each}):
        layers: list[Layer] = []
        for sprite, place, own in zip(sprites, places, touched, strict=True):
            shown = own.get(frame) or TouchUp((), sprite.texture_at(frame))
            opacity = min(sprite.motion.opacity(np.array([frame]))[0] / shown.opacity, 1)
            layers.append((shown.picture, affine.chain(place, shown.matrix), opacity))
        picture, origin = _painted(layers)
        full = np.clip(lead.motion.opacity(np.array([frame]))[0] * strength, LEAST_OPACITY, 1)
        merged.append(TouchUp((frame,), picture, affine.shift(*origin), float(full)))
    return tuple(merged)


def _unshared_effect(scene: Scene, sprite: Sprite, lead: Sprite, place: np.ndarray) -> str | None:
    """The name of an effect that the lead's would not reproduce."""
    own, other, frames = sprite.effects, lead.effects, np.arange(scene.frame_count)
    curves, other_curves = own.curves(), other.curves()
    for name in sorted(curves | other_curves):
        is_shared = name in curves and name in other_curves
        if not (is_shared and np.allclose(curves[name].evaluate(frames), other_curves[name].evaluate(frames), 0, 1e-3)):
            return name.split()[0]
    if own.window and other.window and own.window.shape != other.window.shape:
        return "window"
    if own.reveal and other.reveal:
        corners = affine.apply(place, affine.corners(own.reveal.box or (0, 0, *sprite.size)))
        is_aligned = np.allclose(corners, affine.corners(other.reveal.box or (0, 0, *lead.size)), 0, 0.5)
        is_alike = np.array_equal(own.reveal.map, other.reveal.map) and own.reveal.softness == other.reveal.softness
        if not (is_aligned and is_alike):
            return "reveal"
    return None if own.motion_blur == other.motion_blur else "motion blur"


def _corners(sprite: Sprite) -> np.ndarray:
    height, width = sprite.textures[0].shape[:2]
    return np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])


def _area(scene: Scene, sprite: Sprite, matrices: np.ndarray) -> np.ndarray:
    """The frame pixels that the sprite's rectangle covers in each pose."""
    area = np.ptp((matrices @ _corners(sprite)).clip(0, [[scene.width], [scene.height]]), axis=-1).prod(-1)
    return area * (np.abs(np.linalg.det(matrices[..., :2])) > 1e-9)


def _showing(scene: Scene, sprite: Sprite) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """On each frame the matrix, the opacity, and the area in the frame times the opacity."""
    frames = np.arange(scene.frame_count)
    matrices, opacity = world_matrices(scene, sprite, frames), sprite.motion.opacity(frames)
    return matrices, opacity, _area(scene, sprite, matrices) * opacity


def _sharpness(scene: Scene, sprite: Sprite) -> tuple[float, float]:
    """Texels to a frame pixel, roughly; and then the size, since a larger sprite is tracked better."""
    matrices, _, shown = _showing(scene, sprite)
    if not shown.any():
        raise SpriteError(f"{sprite.name!r} is not in the picture on any frame, so it has no place in a merged sprite.")
    return -round(float(np.log(np.abs(np.linalg.det(matrices[shown.argmax(), :, :2])))), 1), float(shown.max())


def _relative(scene: Scene, sprite: Sprite, lead: Sprite) -> tuple[np.ndarray, float]:
    """The matrix from the sprite's texture to the lead's, and its opacity as a share of the lead's."""
    matrices, opacity, shown = _showing(scene, sprite)
    lead_matrices, lead_opacity, lead_shown = _showing(scene, lead)
    both = shown / shown.max() * lead_shown / lead_shown.max()
    pair = f"{sprite.name!r} and {lead.name!r}"
    if not both.any():
        raise SpriteError(f"{pair} are never in the picture together, so they cannot be merged.")
    best = both >= BEST_SHOWN * both.max()
    last_row = np.broadcast_to((0, 0, 1), (best.sum(), 1, 3))
    place = np.median(np.linalg.solve(*(np.hstack([m[best], last_row]) for m in (lead_matrices, matrices))), 0)
    strength = float(np.median(opacity[best] / lead_opacity[best]))

    merged, least = lead_matrices @ place, SHOWN * shown.max()
    drift = np.abs((merged - matrices) @ _corners(sprite)).max((1, 2)) * (shown > least)
    fade = np.abs(lead_opacity * strength - opacity) * (_area(scene, sprite, merged) > least)
    if drift.max() > MOST_DRIFT * max(scene.width, scene.height):
        where = f"on frame {scene.first_frame + drift.argmax()} they are {drift.max():.0f} pixels out of step"
        raise SpriteError(f"{pair} do not move together: {where}.")
    if fade.max() > MOST_FADE:
        raise SpriteError(f"{pair} do not appear or fade together: see frame {scene.first_frame + fade.argmax()}.")
    return place[:2], strength


def _marked(sprite: Sprite) -> np.ndarray:
    """The texture in white where it was invented, and in black elsewhere."""
    marked = sprite.textures[0].copy()
    marked[..., :3] = 0 if sprite.invented is None else 255 * sprite.invented[..., None]
    return marked
