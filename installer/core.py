"""The core's own environment: torch, the spritecore wheel, and the segmentation model."""

from __future__ import annotations

import platform
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from installer import environments, torch_build
from installer.places import FINISHED, SOURCE, core_folder, core_folders, has_library, is_checkout, program
from installer.processes import run
from installer.report import InstallError, Report

PYTHONS = ("3.13", "3.12", "3.11", "3.14")
"""Those that the pinned torch has wheels for, by preference."""
OLDEST_MACOS = 14


def base_python() -> Path:
    python = environments.find_python(PYTHONS)
    if python is None:
        raise InstallError("The core needs Python 3.11 to 3.14. Install one from python.org, and run this again.")
    return python


def check_machine() -> None:
    """Refuse, before any download, a machine or a Python on which the core could not work."""
    if sys.platform == "darwin" and platform.machine() != "arm64":
        raise InstallError("torch has no build for Intel Macs. On Apple Silicon, run this with an arm64 Python.")
    if sys.platform == "darwin" and int(platform.mac_ver()[0].split(".")[0]) < OLDEST_MACOS:
        raise InstallError(f"The core's libraries need macOS {OLDEST_MACOS} or later.")
    if sys.platform == "win32" and sysconfig.get_platform() != "win-amd64":
        raise InstallError("On Windows the core's libraries need the 64-bit (x64) build of Python.")
    if sys.platform == "win32" and "PythonSoftwareFoundation.Python.3" in sys.base_prefix:
        raise InstallError(
            "The Microsoft Store's Python keeps what it installs where Blender cannot see it. "
            "Run this with a Python from python.org, or use Set Up Core in the add-on's preferences."
        )
    if sys.platform == "win32" and not has_library("msvcp140.dll"):
        raise InstallError(
            "torch needs the Microsoft Visual C++ Redistributable. Install https://aka.ms/vc14/vc_redist.x64.exe, "
            "and run this again."
        )


@contextmanager
def wheel(python: Path) -> Iterator[Path]:
    """The core's wheel: the one that the extension carries, or one built from the checkout by this Python's pip."""
    if not is_checkout():
        carried = list(SOURCE.glob("spritecore-*.whl"))
        if len(carried) != 1:
            raise InstallError(f"The core's wheel is missing from {SOURCE}. Install the extension again.")
        yield carried[0]
        return
    # Built from a copy: setuptools leaves a build folder behind, and packs deleted modules from it next time.
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(
            SOURCE / "spritecore", Path(scratch, "spritecore"), ignore=shutil.ignore_patterns("__pycache__")
        )
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(SOURCE / name, scratch)
        run([python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, scratch], "Could not build the core")
        yield next(Path(scratch).glob("spritecore-*.whl"))


@contextmanager
def installed(torch_choice: str, extras: list[str], report: Report) -> Iterator[tuple[Path, Path]]:
    """Install or update the core. Gives its Python, and the wheel that went in."""
    check_machine()
    report.step("Making the core's environment", 0.0)
    folder = core_folder()
    for other in core_folders():
        if other != folder and not (other / FINISHED).exists():  # left by a set-up that failed
            environments.remove(other)
    if torch_choice == "auto" and torch_build.lacks_kernels(program(folder)):  # pip would keep it, for its version
        environments.remove(folder)
    with environments.maintained(folder, base_python()) as python, wheel(python) as package:
        report.step("Installing PyTorch", 0.1)
        environments.pip_install(python, torch_build.pip_arguments(torch_choice, python), "PyTorch", report)
        report.step("Installing the core", 0.6)
        wanted = f"{package}[{','.join(extras)}]" if extras else package
        environments.pip_install(python, [torch_build.TORCH, wanted], "the core", report)
        # pip keeps what is installed if the version number is the same, though the code may have changed.
        environments.pip_install(python, ["--force-reinstall", "--no-deps", package], "the core", report)
        yield python, package


def check(python: Path, report: Report) -> None:
    report.step("Checking the core", 0.8)
    run([python, "-I", "-m", "spritecore", "doctor"], "The core was installed, but does not work")
    if advice := torch_build.advice(python):
        report.note(advice)


def fetch_model(python: Path, report: Report) -> None:
    report.step("Fetching the SAM 2.1 model (156 MB)", 0.85)
    try:
        run([python, "-I", "-m", "spritecore", "fetch-model"], "SAM 2.1 was not fetched")
    except InstallError as error:
        report.note(f"{str(error).rstrip('.')}. Until set-up is run again, the core works on colour alone.")
