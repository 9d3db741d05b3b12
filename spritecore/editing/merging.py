"""Sprites that move together are painted into the texture of the sharpest, and take its curves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spritecore.editing.choosing import position_of
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_TEXTURE_SIDE
from spritecore.model.motion import Motion, Track
from spritecore.model.scene import Scene, Sprite
from spritecore.render import painting
from spritecore.render.pixels import premultiply, to_straight

MOST_DRIFT = 0.02
"""How far, as a share of the frame's longer side, merging may move a sprite on a frame that shows it."""
MOST_FADE = 0.25
"""And how far it may change a sprite's opacity."""
BEST_SHOWN, SHOWN = 0.9, 0.1
"""Shares of the most that ever shows: frames above the first place a sprite, and those above the second check it."""


def merge(scene: Scene, names: Sequence[str]) -> Scene:
    """The scene with these sprites as one, which has the first one's name and the front one's place in the order."""
    positions = sorted({position_of(scene, name) for name in names})
    if len(positions) < 2:
        raise SpriteError("Name two or more different sprites to merge.")
    sprites = [scene.sprites[position] for position in positions]
    lead = max(sprites, key=lambda sprite: _sharpness(scene, sprite))
    places, strengths = zip(*(_relative(scene, sprite, lead) for sprite in sprites), strict=True)
    corners = np.hstack([place @ _corners(sprite) for sprite, place in zip(sprites, places, strict=True)])
    origin = np.floor(corners.min(1)[:2] + 1e-3)
    width, height = np.ceil(corners.max(1)[:2] - origin - 1e-3).astype(int).tolist()
    if max(width, height) > MOST_TEXTURE_SIDE:
        raise SpriteError(f"Merged, the texture would be {width}x{height}; {MOST_TEXTURE_SIDE} a side is the most.")
    shift = np.array([[1, 0, origin[0]], [0, 1, origin[1]], [0, 0, 1]])
    matrices = [(np.linalg.inv(shift) @ place)[:2] for place in places]

    def paint(textures: list[np.ndarray]) -> np.ndarray:
        canvas = np.zeros((height, width, 4), np.float32)
        for texture, matrix, strength in zip(textures, matrices, strengths, strict=True):
            painting.place(canvas, premultiply(texture), matrix, strength / max(strengths))
        return to_straight(canvas)

    indices = [np.zeros(scene.frame_count, int) if s.texture_index is None else s.texture_index for s in sprites]
    looks, index = np.unique(np.stack(indices, 1), axis=0, return_inverse=True)
    invented = None
    if any(sprite.invented is not None for sprite in sprites):
        invented = paint([_marked(sprite) for sprite in sprites])[..., 0] > 127
    curves = lead.motion.curves | {"opacity": lead.motion.curves["opacity"].scaled(max(strengths), 0)}
    merged = replace(
        lead,
        name=names[0],
        textures=[paint([s.textures[k] for s, k in zip(sprites, look, strict=True)]) for look in looks],
        texture_index=index.ravel() if len(looks) > 1 else None,
        motion=Motion(tuple((lead.motion.anchor - origin).tolist()), curves),
        track=lead.track and Track(lead.track.matrices @ shift, lead.track.opacity * max(strengths), lead.track.seen),
        invented=invented,
        confidence=min(sprite.confidence for sprite in sprites),
        doubtful_frames=tuple(sorted({frame for sprite in sprites for frame in sprite.doubtful_frames})),
        boxes=(),
    )
    kept = [merged if k == positions[-1] else s for k, s in enumerate(scene.sprites) if k not in positions[:-1]]
    return replace(scene, sprites=kept)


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
    matrices, opacity = sprite.motion.matrices(frames), sprite.motion.opacity(frames)
    return matrices, opacity, _area(scene, sprite, matrices) * opacity


def _sharpness(scene: Scene, sprite: Sprite) -> tuple[float, float]:
    """Texels to a frame pixel, roughly; and then the size, since a larger sprite is tracked better."""
    matrices, _, shown = _showing(scene, sprite)
    if not shown.any():
        raise SpriteError(f"{sprite.name!r} is not in the picture on any frame, so it has no place in a merged sprite.")
    return -round(float(np.log(np.abs(np.linalg.det(matrices[shown.argmax(), :, :2])))), 1), float(shown.max())


def _relative(scene: Scene, sprite: Sprite, lead: Sprite) -> tuple[np.ndarray, float]:
    """The 3x3 matrix from the sprite's texture to the lead's, and its opacity as a share of the lead's."""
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
    return place, strength


def _marked(sprite: Sprite) -> np.ndarray:
    """The texture in white where it was invented, and in black elsewhere."""
    marked = sprite.textures[0].copy()
    marked[..., :3] = 0 if sprite.invented is None else 255 * sprite.invented[..., None]
    return marked
