"""Sprite Decompose for Blender. Imports run one way: ui, tasks, editing, sequencer, importer, bridge."""


def register() -> None:
    from . import ui  # only now, so that `bridge` can be imported without Blender

    ui.register()


def unregister() -> None:
    from . import ui

    ui.unregister()
