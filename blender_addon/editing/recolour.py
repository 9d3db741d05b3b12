"""Changing a colour of a sprite, or of the whole ad, in pictures, touch-ups and texts alike."""

from collections.abc import Sequence

import bpy
import numpy as np

from ..importer import effects, groups, materials, planes, textures, touch_ups, videos
from ..importer.scene import suit_content
from ..model.effects import COLOUR_CHANNELS
from ..model.errors import SpriteError
from . import palette, poses
from .palette import Swatch

Swap = tuple[Sequence[float], Sequence[float]]
"""An old colour and a new one, both sRGB-encoded."""
MOST_OFFERED = 8
MOST_PICTURES = 3
"""Of a flexible sprite, that are looked at for its colours."""


def offered(scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object]) -> list[np.ndarray]:
    """The main colours of these sprites, as they show at rest."""
    return palette.pooled(each for sprite in sprites for each in _swatches(scene, sprite, len(sprites)))[:MOST_OFFERED]


def recolour(
    scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object], swaps: Sequence[Swap], tolerance: float
) -> list[str]:
    """All the swaps at once, so that two colours can change places. Returns what to tell.

    Among several sprites, a photograph that merely passes through an old colour is left alone.
    """
    films = [each.name for each in sprites if videos.path_of(each)]
    changed = []
    for sprite in sprites:
        has = [each.colour for each in _swatches(scene, sprite, len(sprites))]
        gain, offset = _tint(scene, sprite)
        chosen = [
            tuple(((np.asarray(colour) - offset) / gain).clip(0, 1).tolist() for colour in (old, new))
            for old, new in swaps
            if len(sprites) == 1 or any(np.linalg.norm(colour - old) <= tolerance for colour in has)
        ]
        if chosen and sprite.name not in films and _recolour(sprite, chosen, tolerance):
            changed.append(sprite.name)
    notes = [f"{name} is a video, and keeps its colours. Use a Colour effect to tint it." for name in films]
    if not changed:
        raise SpriteError(" ".join(["Nothing has that colour. Choose one that is there, or a wider range.", *notes]))
    suit_content(scene)
    return [f"Recoloured {', '.join(changed)}.", *notes]


def _swatches(scene: bpy.types.Scene, sprite: bpy.types.Object, among: int) -> list[Swatch]:
    if sprite.type == "FONT":
        found = [Swatch(np.array(sprite.color[:3]), 1, True)]
    elif videos.path_of(sprite) or not (image := materials.image_of(sprite)):
        return []
    else:
        files = textures.unpack(image)
        looked_at = files[:: -(-len(files) // MOST_PICTURES)]
        found = [each for file in looked_at for each in palette.colours_of(textures.decode(file))]
        found = [each._replace(share=each.share / len(looked_at)) for each in found if each.is_paint or among == 1]
    gain, offset = _tint(scene, sprite)
    return [each._replace(colour=(each.colour * gain + offset).clip(0, 1)) for each in found]


def _tint(scene: bpy.types.Scene, sprite: bpy.types.Object) -> tuple[np.ndarray, np.ndarray]:
    """The gain and the offset that Colour effects give it at rest; none, if they blot its colours out."""
    gain, offset = np.ones(3), np.zeros(3)
    for owner in filter(effects.has_colour, (sprite, *groups.ancestors(sprite))):
        channels, middle = effects.channels(owner), sum(poses.at_rest(scene, sprite)) / 2
        values = np.array([channels[f"colour {name}"].evaluate([middle])[0] for name in COLOUR_CHANNELS])
        gain, offset = gain * values[:3], offset * values[:3] + values[3:]
    return (gain, offset) if np.abs(gain).min() > 0.05 else (np.ones(3), np.zeros(3))


def _recolour(sprite: bpy.types.Object, swaps: Sequence[Sequence[Sequence[float]]], tolerance: float) -> bool:
    if sprite.type == "FONT":
        new = next((new for old, new in swaps if np.linalg.norm(np.subtract(sprite.color[:3], old)) <= tolerance), None)
        sprite.color[:3] = new or sprite.color[:3]
        return new is not None
    old_image, old_touch_ups = materials.image_of(sprite), touch_ups.images_of(sprite)
    if not (image := _repainted(old_image, swaps, tolerance)):
        return False
    invented, extends = materials.image_of(sprite, materials.INVENTED), materials.extends(sprite)
    material = materials.new_material(sprite.name, textures.add_thumbnail(image), invented, extends)
    for number, old in enumerate(old_touch_ups):
        held = material[f"{materials.TOUCH_UPS} {number}"] = _repainted(old, swaps, tolerance) or old
        held[touch_ups.PLACINGS] = old[touch_ups.PLACINGS]
    planes.set_material(sprite, material)
    return True


def _repainted(
    image: bpy.types.Image, swaps: Sequence[Sequence[Sequence[float]]], tolerance: float
) -> bpy.types.Image | None:
    """A new image, since a copy of the sprite may share this one. None if it has none of the old colours."""
    before, after = textures.unpack(image), []
    for file in before:
        picture = textures.decode(file)
        changes = [each for old, new in swaps if (each := palette.change(picture, old, new, tolerance)) is not None]
        picture[..., :3] = (picture[..., :3] + sum(changes)).clip(0, 1)
        after.append(textures.encode(picture) if changes else file)
    return textures.pack(image.name, [*after]) if after != before else None
