"""What a sprite's material has to be built from. Whatever is keyed reaches it through drivers, and is not here."""

from dataclasses import dataclass, fields
from typing import Any

import bpy

from . import animation, effects, groups, lettering, materials, planes, signatures, touch_ups, videos
from .planes import Layout
from .stored import BLUR, state


@dataclass(frozen=True)
class Look:
    sprite: bpy.types.Object
    groups: list[bpy.types.Object]
    """From the innermost out. The lists below are of the sprite and of these."""
    windows: list[bpy.types.Object]
    revealed: list[bpy.types.Object]
    coloured: list[bpy.types.Object]
    blurred: list[bpy.types.Object]
    movie: bpy.types.Image | None
    touch_ups: list[bpy.types.Image]

    @classmethod
    def of(cls, sprite: bpy.types.Object) -> "Look":
        owners = [sprite, *groups.ancestors(sprite)]
        return cls(
            sprite,
            owners[1:],
            list(filter(None, map(effects.window_of, owners))),
            list(filter(effects.has_reveal, owners)),
            list(filter(effects.has_colour, owners)),
            [each for each in owners if BLUR in each],
            videos.movie_of(sprite),
            touch_ups.images_of(sprite),
        )

    @property
    def is_plain(self) -> bool:
        return not any(getattr(self, field.name) for field in fields(self)[1:])

    @property
    def is_smeared(self) -> bool:
        return effects.is_smeared(self.sprite.users_scene[0], self.sprite)

    @property
    def layout(self) -> Layout:
        return planes.layout_of(self.sprite)

    def stamp(self) -> str:
        """Changes when the material has to be built again. A plain one serves any sprite, and has none."""
        if self.is_plain:
            return ""
        sprite = self.sprite
        facts: list[Any] = [getattr(self, field.name) for field in fields(self)]
        facts += [materials.image_of(sprite), list(map(effects.shape_of, self.windows))]
        for owner in self.revealed:
            render = sprite.users_scene[0].render
            facts += [state(owner).reveal_map, state(owner).reveal_box[:], state(owner).anchor[:]]
            facts += [bool(animation.shear(owner)), self.is_smeared, render.resolution_x, render.resolution_y]
        if self.blurred and (image := materials.image_of(sprite)):  # it may have been painted on
            facts += [image.is_dirty, [each.packed_file.size for each in image.packed_files]]
        if self.revealed or self.blurred:
            facts.append(lettering.stamp(sprite) if sprite.type == "FONT" else _rounded(self.layout))
        return signatures.digest(_named(facts))


def _named(fact: Any) -> Any:
    if isinstance(fact, list):
        return list(map(_named, fact))
    return fact.name if isinstance(fact, bpy.types.ID) else fact


def _rounded(layout: Layout) -> str:
    """The layout is measured from the mesh, and wavers a little when that is resized."""
    return " ".join(str(round(value, 2) + 0.0) for value in (*layout.size, *layout.anchor, *layout.texel))
