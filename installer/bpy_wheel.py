"""Blender as a Python module, for the tests and for the demo on a machine with no Blender.

Each release gets its own environment: they need different Pythons, and 4.x needs a numpy that the core cannot use.
"""

from __future__ import annotations

import platform
import sys
from pathlib import Path

from installer import environments
from installer.places import bpy_folder, has_library
from installer.report import InstallError, Report

PYTHONS = {"4.5": "3.11", "5.2": "3.13", "4.2": "3.11"}
"""The long-term releases by preference, and the one Python that each runs on."""
LIBRARIES = {
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
    "libXrender.so.1": "libxrender1",
    "libXfixes.so.3": "libxfixes3",
    "libXi.so.6": "libxi6",
    "libXxf86vm.so.1": "libxxf86vm1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libSM.so.6": "libsm6",
    "libICE.so.6": "libice6",
    "libGL.so.1": "libgl1",
}
"""What the wheels link to on Linux even with no window, and Debian's package for each."""
UNAVAILABLE = "the bpy wheel needs Python 3.11 or 3.13, and on Linux an x86-64 processor"


def choose(choice: str) -> dict[str, Path]:
    """Releases, with a Python for each: the "best" that can run here, "all" that can, or one by its number."""
    has_wheels = sys.platform != "linux" or platform.machine() == "x86_64"
    wanted = [version for version in PYTHONS if has_wheels and choice in ("best", "all", version)]
    found = [(version, python) for version in wanted if (python := environments.find_python([PYTHONS[version]]))]
    if choice in PYTHONS and not found:
        raise InstallError(f"bpy {choice} cannot run here: it needs Python {PYTHONS[choice]}, and x86-64 on Linux.")
    if found and sys.platform == "linux":
        check_system(found[0][1])
    return dict(found[:1] if choice == "best" else found)


def check_system(python: Path) -> None:
    """Name all that is missing at once, so that one command puts it right."""
    missing = {library: package for library, package in LIBRARIES.items() if not has_library(library)}
    if not environments.can_create(python):
        missing["Python's venv"] = "python3-venv"
    if missing:
        raise InstallError(
            f"Blender's bpy module needs system libraries that are missing ({', '.join(missing)}). "
            f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}"
        )


def install(version: str, base_python: Path, report: Report) -> Path:
    report.step(f"Installing Blender {version} as a Python module", 0.9)
    with environments.maintained(bpy_folder(version), base_python) as python:
        environments.pip_install(python, [f"bpy=={version}.*", "pytest"], f"bpy {version}", report)
    return python
