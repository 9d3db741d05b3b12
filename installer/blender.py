"""Finding the user's Blender, and adding or removing the extension with Blender's own commands."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

from installer.extension import EXTENSION_ID
from installer.processes import ask, run
from installer.report import InstallError

OLDEST = (4, 2)
REPOSITORY = "user_default"


def _usual_places() -> list[Path]:
    if sys.platform == "win32":
        roots = [Path(os.environ[name]) for name in ("ProgramFiles", "ProgramFiles(x86)") if name in os.environ]
        patterns = ["Blender Foundation/*/blender.exe", "Steam/steamapps/common/Blender/blender.exe"]
    elif sys.platform == "darwin":
        roots, patterns = [Path("/Applications"), Path.home() / "Applications"], ["Blender*.app/Contents/MacOS/Blender"]
    else:
        roots, patterns = [Path("/opt"), Path.home(), Path.home() / "Applications"], ["blender*/blender"]
    return [path for root in roots for pattern in patterns for path in root.glob(pattern)]


def _version(blender: Path) -> tuple[int, ...]:
    """Empty for a program that is not Blender."""
    found = re.search(r"^Blender (\d+)\.(\d+)", ask(blender, "--version") or "", re.MULTILINE)
    return (int(found[1]), int(found[2])) if found else ()


def find(named: Path | None) -> Path | None:
    """The Blender that the user named, else the one on PATH, else the newest in the usual places; 4.2 or later."""
    if named is not None:
        return _checked(named)
    on_path = shutil.which("blender")
    if on_path and _version(Path(on_path)) >= OLDEST:
        return Path(on_path)
    version, newest = max(((_version(path), path) for path in _usual_places()), default=((), None))
    return newest if version >= OLDEST else None


def _checked(named: Path) -> Path:
    inside = (named / name for name in ("Contents/MacOS/Blender", "blender.exe", "blender"))
    blender = next((path for path in inside if path.is_file()), Path(shutil.which(str(named)) or named)).absolute()
    version = _version(blender)
    if not version:
        raise InstallError(f"{named} is not a Blender that starts. Give --blender the program or its folder.")
    if version < OLDEST:
        raise InstallError(f"{named} is Blender {version[0]}.{version[1]}, and the extension needs 4.2 or later.")
    return blender


def has_extension(blender: Path) -> bool:
    listing = ask(blender, "--command", "extension", "list") or ""
    return re.search(rf"^\s*{EXTENSION_ID}\b.*installed", listing, re.MULTILINE) is not None


def add_extension(blender: Path, package: Path) -> None:
    failure = f"Could not install the extension in {blender}"
    run([blender, "--command", "extension", "install-file", "--repo", REPOSITORY, "--enable", package], failure)
    # Blender can exit with 0 after refusing a package.
    if not has_extension(blender):
        raise InstallError(f"{failure}. Drag {package} into Blender's window to see why.")


def remove_extension(blender: Path) -> None:
    command = [blender, "--command", "extension", "remove", f"{REPOSITORY}.{EXTENSION_ID}"]
    run(command, f"Could not remove the extension from {blender}")
