"""Properties for the panels that store nothing: they read the scene, and setting one makes an edit."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, FloatVectorProperty, IntProperty, PointerProperty, StringProperty

from ..editing import arrange, compare, text, whole
from ..importer.axes import PIXEL
from ..importer.stored import state
from ..model.errors import SpriteError
from ..sequencer import showing

VIEWS = [
    ("RESULT", "Result", "The sprites"),
    ("SOURCE", "Source", "The video that they came from"),
    ("DIFFERENCE", "Difference", "Black where the sprites match the video"),
    ("INVENTED", "Invented", "Mark in magenta the pixels that no frame showed, and that were filled in"),
]
VIEW_NAMES = [name for name, *_ in VIEWS]


def _edit(controls: Any, edit: Callable[..., Any], **change: Any) -> None:
    sprite = controls.id_data
    scene = sprite.users_scene[0]
    with suppress(SpriteError):  # a field has nowhere to report, and just stays as it was
        edit(scene, sprite, **change)
    showing.refresh(scene)


def _in_pixels(path: str, **described: str) -> Any:
    """The x and y of one of an object's own vectors."""
    return FloatVectorProperty(
        size=2,
        step=100,
        precision=0,
        options=set(),
        get=lambda self: (getattr(self.id_data, path).xy / PIXEL)[:],
        set=lambda self, value: setattr(getattr(self.id_data, path), "xy", np.multiply(value, PIXEL)),
        **described,
    )


class SpriteControls(bpy.types.PropertyGroup):
    centre: _in_pixels("location", name="Centre", description="Of the window, in pixels right and up")
    extent: _in_pixels("scale", name="Size", description="Of the window, in pixels")
    offset: FloatVectorProperty(
        name="Move",
        description="Move the sprite, with all its keys, by this many pixels",
        size=2,
        subtype="XYZ",
        step=100,
        precision=0,
        options=set(),
        get=lambda self: np.divide(state(self.id_data).offset, PIXEL).tolist(),
        set=lambda self, value: _edit(
            self, whole.transform, move=(np.multiply(value, PIXEL) - state(self.id_data).offset).tolist()
        ),
    )
    size: FloatProperty(
        name="Scale",
        description="Scale the sprite, with all its keys",
        default=1,
        min=0.01,
        step=1,
        options=set(),
        get=lambda self: state(self.id_data).size,
        set=lambda self, value: _edit(self, whole.transform, size=value / state(self.id_data).size),
    )
    turn: FloatProperty(
        name="Rotate",
        description="Rotate the sprite, with all its keys",
        subtype="ANGLE",
        step=100,
        options=set(),
        get=lambda self: state(self.id_data).turn,
        set=lambda self, value: _edit(self, whole.transform, turn=value - state(self.id_data).turn),
    )
    colour: FloatVectorProperty(
        name="Colour",
        description="Of the text",
        subtype="COLOR_GAMMA",  # sprites hold encoded values, which Blender's own field would show too pale
        min=0,
        max=1,
        options=set(),
        get=lambda self: self.id_data.color[:3],
        set=lambda self, value: _edit(self, text.recolour, colour=value),
    )
    words: StringProperty(
        name="Text",
        options=set(),
        get=lambda self: getattr(self.id_data.data, "body", ""),
        set=lambda self, value: _edit(self, text.replace, words=value),
    )


def _active_index(controls: Any) -> int:
    sprite = arrange.active(controls.id_data)
    return controls.id_data.objects.find(sprite.name) if sprite else -1


def _set_view(controls: Any, index: int) -> None:
    with suppress(SpriteError):
        compare.set_view(controls.id_data, VIEW_NAMES[index])
    showing.refresh(controls.id_data)


class SceneControls(bpy.types.PropertyGroup):
    active: IntProperty(
        name="Sprite",
        options=set(),
        get=_active_index,
        set=lambda self, index: arrange.select(self.id_data, self.id_data.objects[index]),
    )
    view: EnumProperty(
        name="Compare",
        items=VIEWS,
        options=set(),
        get=lambda self: VIEW_NAMES.index(compare.view_of(self.id_data)),
        set=_set_view,
    )


CLASSES = (SpriteControls, SceneControls)


def register() -> None:
    bpy.types.Object.sprite_controls = PointerProperty(type=SpriteControls)
    bpy.types.Scene.sprite_controls = PointerProperty(type=SceneControls)


def unregister() -> None:
    del bpy.types.Object.sprite_controls, bpy.types.Scene.sprite_controls
