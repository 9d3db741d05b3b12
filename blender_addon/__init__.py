"""Sprite Decompose for Blender. Imports run one way: ui, tasks, editing, sequencer, importer, bridge, model."""


def register() -> None:
    from . import ui  # only now, so that `bridge` can be imported without Blender
    from .editing import compare
    from .importer import upkeep

    ui.register()
    upkeep.register()
    compare.register()


def unregister() -> None:
    from . import ui
    from .editing import compare
    from .importer import upkeep

    compare.unregister()
    upkeep.unregister()
    ui.unregister()
