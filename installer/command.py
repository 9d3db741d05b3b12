"""The arguments of install.py, and the order of its steps."""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from installer import blender, bpy_wheel, core, demo, environments, extension, places
from installer.processes import cancel_on_request, show
from installer.report import InstallError, Report

CANCELLED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="install.py",
        description="Set up Sprite Decompose: the core in an environment of its own, and the extension in Blender.",
    )
    job = parser.add_mutually_exclusive_group().add_argument
    job("--demo", action="store_true", help="set up, then decompose a sample ad into ./demo")
    job("--test", action="store_true", help="set up, then run the tests (PYTEST_ADDOPTS passes options on)")
    job("--core-only", action="store_true", help="set up the core, and leave Blender alone")
    job("--zip", type=Path, metavar="PATH", help="only build the extension, as this file")
    job("--uninstall", action="store_true", help="remove the extension and the environments")
    option = parser.add_argument
    option("--blender", type=Path, metavar="PATH", help="the Blender to use (default: the one found)")
    option("--torch", default="auto", metavar="BUILD", help="auto, pip (only pip's own sources), cpu, cu126, cu130...")
    option("--bpy", default="best", choices=("best", "all", *sorted(bpy_wheel.PYTHONS)), help="for --test and --demo")
    option("--extras", default="", metavar="LIST", help="more for the core's environment: bench, lpips, lint")
    option("--no-model", action="store_true", help="do not download SAM 2.1")
    option("--json", action="store_true", help="report in JSON lines on standard output")
    option("--watch-stdin", action="store_true", help="cancel when standard input closes")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    report = Report(options.json)
    cancel_on_request(options.watch_stdin)
    try:
        if options.uninstall:
            _uninstall(options, report)
        elif not options.core_only and not places.is_checkout():
            raise InstallError("This is the extension's copy of the installer, which takes --core-only or --uninstall.")
        elif options.zip:
            _zip(options.zip.absolute(), report)
        else:
            _install(options, report)
    except (InstallError, OSError) as error:
        report.error(str(error))
        return 1
    except KeyboardInterrupt:
        # Nobody is left to read this if the cause was that Blender quit.
        with suppress(OSError):
            report.error("Cancelled. Run set-up again to finish.")
        return CANCELLED
    return 0


def _zip(target: Path, report: Report) -> None:
    extension.check_target(target)
    report.step("Building the extension", 0.0)
    # A system's own Python often has no pip, and a new environment always has.
    with tempfile.TemporaryDirectory() as scratch:
        python = environments.create(Path(scratch), core.base_python())
        with core.wheel(python) as wheel:
            extension.build(target, wheel)
    report.done(f"Built {target}", target)


def _install(options: argparse.Namespace, report: Report) -> None:
    # All that can be refused is refused before the downloads.
    application = None if options.core_only else blender.find(options.blender)
    releases = bpy_wheel.choose(options.bpy) if options.test or (options.demo and not application) else {}
    if options.demo and not application and not releases:
        raise InstallError(f"The demo needs Blender 4.2 or later (name it with --blender); {bpy_wheel.UNAVAILABLE}.")

    extras = [name for name in (*options.extras.split(","), "test" * options.test) if name]
    with core.installed(options.torch, extras, report) as (python, wheel):
        if not options.core_only:
            extension.build(places.extension_zip(), wheel)
    core.check(python, report)
    if not options.no_model:
        core.fetch_model(python, report)
    if application:
        report.step(f"Installing the extension in {application}", 0.9)
        blender.add_extension(application, places.extension_zip())
    elif not options.core_only:
        report.note(
            f"No Blender 4.2 or later was found. Use --blender PATH, or drag {places.extension_zip()} into one."
        )
    modules = [bpy_wheel.install(version, base, report) for version, base in releases.items()]

    command = places.program(places.core_folder(), "spritecore")
    if options.test:
        _test(python, command, modules, report)
    elif options.demo:
        folder = demo.new_folder()
        demo.make(folder, demo.in_blender(application) if application else modules[:1], report)
        report.done(f"Done. Open demo.blend, rerendered.mp4 and sprites/preview.png in {folder}", folder)
    else:
        where = " In Blender, see the Sprites tab of the Video Sequencer's sidebar." if application else ""
        report.done(f"Done. The command is {command}.{where}", places.core_folder())


def _test(python: Path, command: Path, modules: list[Path], report: Report) -> None:
    report.step("Running the tests", 0.95)
    settings = {
        "SPRITECORE": str(command),
        "SPRITE_BPY_PYTHONS": os.pathsep.join(map(str, modules)),
        "SPRITE_EXTENSION_ZIP": str(places.extension_zip()),
    }
    show([python, "-m", "pytest"], "The tests did not pass", settings, places.SOURCE)
    skipped = "" if modules else f" Those of the add-on were skipped: {bpy_wheel.UNAVAILABLE}."
    report.done(f"The tests passed.{skipped}", places.core_folder())


def _uninstall(options: argparse.Namespace, report: Report) -> None:
    application = blender.find(options.blender)
    if application and blender.has_extension(application):
        report.step(f"Removing the extension from {application}", 0.0)
        blender.remove_extension(application)
    report.step("Removing the environments", 0.5)
    for folder in (*places.core_folders(), *map(places.bpy_folder, bpy_wheel.PYTHONS)):
        environments.remove(folder)
    places.extension_zip().unlink(missing_ok=True)
    # Whatever else is in the folder is the user's, and keeps it.
    with suppress(OSError):
        places.data_folder().rmdir()
    report.done("Removed. SAM 2.1 stays in the Hugging Face cache, which other programs share.", places.data_folder())
