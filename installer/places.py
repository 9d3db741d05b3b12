"""Where things are. The add-on looks for the core in the same place, in blender_addon/bridge/environment.py."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
"""The checkout; or, in an installed extension, its `core` folder, which holds the core's wheel."""
FINISHED = "sprite-decompose-ready"
"""A file in an environment whose first set-up ran to its end. pip does not repair what it was stopped in."""


def is_checkout() -> bool:
    return (SOURCE / "pyproject.toml").exists()


def data_folder() -> Path:
    if sys.platform == "win32":
        base = Path(os.environ["LOCALAPPDATA"])
    elif sys.platform == "darwin":
        base = Path.home() / "Library" / "Application Support"
    else:
        base = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return base.absolute() / "sprite-decompose"


def core_folders() -> list[Path]:
    """Where the core's environment may be, the best place first.

    Windows allows a path 259 characters and torch's longest takes 173, so there it has a short folder of its own.
    """
    usual = data_folder() / "core"
    return [data_folder().with_name("spritecore"), usual] if sys.platform == "win32" else [usual]


def core_folder() -> Path:
    """An environment that is set up stays where it is, since scripts and preferences may name it."""
    return next((folder for folder in core_folders() if (folder / FINISHED).exists()), core_folders()[0])


def bpy_folder(version: str) -> Path:
    return data_folder() / f"bpy-{version}"


def extension_zip() -> Path:
    return data_folder() / "sprite_decompose.zip"


def program(environment: Path, name: str = "python") -> Path:
    return environment / "Scripts" / f"{name}.exe" if sys.platform == "win32" else environment / "bin" / name


def has_library(name: str) -> bool:
    """Whether the system can load this shared library."""
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
