"""The demo: decompose the sample ad, render it again from its sprites, and save it as a .blend."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from installer.places import SOURCE, core_folder, extension_zip, program
from installer.processes import run, show
from installer.report import Report

SCRIPT = SOURCE / "installer" / "demo_in_blender.py"


def new_folder() -> Path:
    """`demo`, or the first free one of `demo-2`, `demo-3`...: an earlier demo may hold the user's edits."""
    names = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    return next(Path(name).absolute() for name in names if not Path(name).exists())


def in_blender(blender: Path) -> list[object]:
    return [blender, "--background", "--factory-startup", "--python-exit-code", "1", "--python"]


def make(folder: Path, script_runner: Sequence[object], report: Report) -> None:
    """`script_runner` is the start of a command that runs a script with bpy."""
    core, clip, result = program(core_folder(), "spritecore"), folder / "clip.mp4", folder / "sprites"
    report.step("Drawing the sample ad", 0.92)
    run([core, "sample", "-o", folder], "Could not make the sample")
    report.step("Decomposing it", 0.94)
    show([core, "decompose", clip, "--boxes", folder / "boxes.json", "-o", result], "Could not decompose the sample")
    report.step("Rendering it again from its sprites", 0.96)
    run([core, "render", result, "-o", folder / "rerendered.mp4"], "Could not render the result")
    report.step("Building the Blender scene", 0.98)
    # A user folder of its own keeps the demo apart from the user's preferences and other add-ons.
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"BLENDER_USER_RESOURCES": scratch, "SPRITECORE": str(core)}
        run([*script_runner, SCRIPT, "--", extension_zip(), folder], "Could not build the Blender scene", settings)
