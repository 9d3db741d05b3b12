"""The commands that make a new result from an old one without solving again: refit, split and merge."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import spritecore
from spritecore import api
from spritecore.cli.report import Reporter
from spritecore.cli.summary import summarise
from spritecore.formats.staging import check_folder
from spritecore.model.scene import Scene


def refit(arguments: Namespace, reporter: Reporter) -> Path:
    change = partial(spritecore.refit, tolerance=arguments.tolerance, discard_edits=arguments.discard_edits)
    return _edit(arguments, reporter, "Fitting keys", change)


def split(arguments: Namespace, reporter: Reporter) -> Path:
    name, box, pieces = arguments.sprite, arguments.box, arguments.pieces
    return _edit(arguments, reporter, "Splitting", lambda scene: spritecore.split(scene, name, box, pieces))


def merge(arguments: Namespace, reporter: Reporter) -> Path:
    return _edit(arguments, reporter, "Merging", lambda scene: spritecore.merge(scene, arguments.sprite))


def _edit(arguments: Namespace, reporter: Reporter, stage: str, change: Callable[[Scene], Scene]) -> Path:
    check_folder(arguments.output, arguments.overwrite)
    scene = api.load(arguments.result)
    reporter.advance(stage, 0)
    scene = change(scene)
    reporter.advance("Writing the result", 0.5)
    api.save(scene, arguments.output, overwrite=arguments.overwrite, with_preview=not arguments.no_preview)
    summarise(scene, reporter)
    return arguments.output
