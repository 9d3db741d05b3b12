"""Sprite Decompose for Blender. Imports run one way: ui, tasks, editing, sequencer, importer, bridge, model."""


def register() -> None:
    from . import ui  # only now, so that `bridge` can be imported without Blender
    from .importer import upkeep

    ui.register()
    upkeep.register()


def unregister() -> None:
    from . import ui
    from .importer import upkeep

    upkeep.unregister()
    ui.unregister()
