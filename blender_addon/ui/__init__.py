"""Operators, panels and preferences. An operator gathers its inputs and calls one plain function; panels only draw."""

import bpy

from ..importer import stored
from . import (
    box_drawing,
    box_operators,
    controls,
    edit_operators,
    effect_operators,
    effect_panels,
    motion_operators,
    output_operators,
    picture_operators,
    preferences,
    running,
    solve_operators,
    source_panels,
    sprite_panels,
    viewport,
    workspace,
)

MODULES = (
    preferences,
    running,
    controls,
    box_operators,
    box_drawing,
    solve_operators,
    edit_operators,
    effect_operators,
    effect_panels,
    motion_operators,
    picture_operators,
    viewport,
    workspace,
    output_operators,
    source_panels,
    sprite_panels,
)
"""Each has its CLASSES, and may have a `register` and an `unregister` for the rest."""


def register() -> None:
    stored.register()
    for module in MODULES:
        for each in module.CLASSES:
            bpy.utils.register_class(each)
        if hasattr(module, "register"):
            module.register()


def unregister() -> None:
    for module in reversed(MODULES):
        if hasattr(module, "unregister"):
            module.unregister()
        for each in reversed(module.CLASSES):
            bpy.utils.unregister_class(each)
    stored.unregister()
