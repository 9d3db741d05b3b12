"""Changing a colour of a sprite, or of the whole ad, in pictures, touch-ups and texts alike."""

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Change:
    swaps: Sequence[Swap]
    tolerance: float
    only_paint: bool

    def among(self, colours: Sequence[np.ndarray]) -> list[Swap]:
        """The swaps whose old colour is one of these."""
        return [
            swap for swap in self.swaps if any(np.linalg.norm(each - swap[0]) <= self.tolerance for each in colours)
        ]


def offered(scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object]) -> list[np.ndarray]:
    """The main colours of these sprites, as they show at rest."""
    return palette.pooled(each for sprite in sprites for each in _swatches(scene, sprite, len(sprites)))[:MOST_OFFERED]


def recolour(
    scene: bpy.types.Scene, sprites: Sequence[bpy.types.Object], swaps: Sequence[Swap], tolerance: float
) -> list[str]:
    """All the swaps at once, so that two colours can change places. Returns what to tell.

    Among several sprites, a photograph that merely passes through an old colour is left alone.
    """
    films, changed = [each for each in sprites if videos.path_of(each)], []
    for sprite in (each for each in sprites if each not in films):
        gain, offset = _tint(scene, sprite)
        untinted = ((np.array(swaps) - offset) / gain).clip(0, 1).tolist()
        if _recolour(sprite, Change(untinted, tolerance, only_paint=len(sprites) > 1)):
            changed.append(sprite.name)
    notes = [f"{each.name} is a video, and keeps its colours. Use a Colour effect to tint it." for each in films]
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
        found = [each for each in _colours_of(image) if each.is_paint or among == 1]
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


def _recolour(sprite: bpy.types.Object, change: Change) -> bool:
    if sprite.type == "FONT":
        found = change.among([np.array(sprite.color[:3])])
        sprite.color[:3] = found[0][1] if found else sprite.color[:3]
        return bool(found)
    before = [materials.image_of(sprite), *touch_ups.images_of(sprite)]
    if not before[0]:
        return False
    own = theirs = change.swaps
    if change.only_paint:
        paints = [each for each in _colours_of(before[0]) if each.is_paint]
        own = change.among([each.colour for each in paints])
        # A graphic's touch-ups may hold a rim of what lay behind it, in another sprite's colour.
        theirs = change.swaps if palette.is_graphic(paints) else own
    after = [_repainted(each, theirs if place else own, change.tolerance) for place, each in enumerate(before)]
    if after == before:
        return False
    invented, extends = materials.image_of(sprite, materials.INVENTED), materials.extends(sprite)
    material = materials.new_material(sprite.name, textures.add_thumbnail(after[0]), invented, extends)
    for number, (old, new) in enumerate(zip(before[1:], after[1:], strict=True)):
        material[f"{materials.TOUCH_UPS} {number}"], new[touch_ups.PLACINGS] = new, old[touch_ups.PLACINGS]
    planes.set_material(sprite, material)
    return True


def _repainted(image: bpy.types.Image, swaps: Sequence[Swap], tolerance: float) -> bpy.types.Image:
    """A new image if anything changes, since a copy of the sprite may share this one."""
    before, after = textures.unpack(image) if swaps else [], []
    for file in before:
        picture = textures.decode(file)
        added = [each for swap in swaps if (each := palette.change(picture, *swap, tolerance)) is not None]
        picture[..., :3] = (picture[..., :3] + sum(added)).clip(0, 1)
        after.append(textures.encode(picture) if added else file)
    return textures.pack(image.name, [*after]) if after != before else image


def _colours_of(image: bpy.types.Image) -> list[Swatch]:
    files = textures.unpack(image)
    looked_at = files[:: -(-len(files) // MOST_PICTURES)]
    found = (each for file in looked_at for each in palette.colours_of(textures.decode(file)))
    return [each._replace(share=each.share / len(looked_at)) for each in found]
