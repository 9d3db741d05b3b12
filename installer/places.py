"""Where things are. The add-on looks for the core in the same place, in blender_addon/bridge/environment.py."""

from __future__ import annotations

import ctypes
import os
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
"""The checkout; or, in an installed extension, its `core` folder, which holds the core's wheel."""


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


def core_folder() -> Path:
    return data_folder() / "core"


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
