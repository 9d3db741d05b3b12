"""Finds the core, which lives in an environment of its own so that torch stays out of Blender's process."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from ..model.errors import SpriteError


def find_core(preference: str = "") -> list[str]:
    """The core's command: the SPRITECORE variable, the preference, what install.py made, or the one on PATH."""
    for origin, named in (("SPRITECORE variable", os.environ.get("SPRITECORE")), ("Core preference", preference)):
        if named and named.strip():
            command = _parse(named.strip())
            if not shutil.which(command[0]):
                raise SpriteError(f"The {origin} names {command[0]}, which is not a program. Correct it or clear it.")
            return command
    for folder in _installed_folders():
        if Path((installed := _environment_command(folder))[0]).is_file():
            return installed
    if found := shutil.which("spritecore"):
        return [found]
    raise SpriteError("The core is not set up. Click Set Up Core in the add-on's preferences.")


def installer() -> list[str]:
    """The command that sets up the core from the wheel in the extension. Blender's Python only runs it."""
    script = Path(__file__).parents[1] / "core" / "install.py"
    if not script.is_file():
        raise SpriteError("This copy of the add-on carries no core. Run `python install.py` in the project's folder.")
    return [sys.executable, str(script)]


def child_environment(online: bool) -> dict[str, str]:
    """Blender's variables, less those that would lead another Python into Blender's own."""
    variables = {name: value for name, value in os.environ.items() if name not in ("PYTHONHOME", "PYTHONPATH")}
    variables["PYTHONUTF8"] = "1"
    if not online:
        variables["HF_HUB_OFFLINE"] = "1"
    return variables


def _parse(named: str) -> list[str]:
    """A program's path (spaces and all), an environment's folder, or a whole command line."""
    path = Path(named).expanduser()
    if path.is_dir():
        return _environment_command(path)
    if path.is_file():
        return [str(path)]
    try:
        return [word.strip('"') for word in shlex.split(named, posix=os.name != "nt")]
    except ValueError as error:
        raise SpriteError(f"The core's command, {named}, cannot be read: {error}.") from error


def _environment_command(folder: Path) -> list[str]:
    return [str(folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")), "-m", "spritecore"]


def _installed_folders() -> list[Path]:
    """Where set-up may have put the core, as in installer/places.py."""
    if sys.platform == "win32":
        return [Path(os.environ["LOCALAPPDATA"], name) for name in ("spritecore", "sprite-decompose/core")]
    if sys.platform == "darwin":
        return [Path.home() / "Library/Application Support/sprite-decompose/core"]
    return [Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "sprite-decompose/core")]
