"""The extension's zip: the add-on, and in `core/` all that it takes to set up the core from Blender."""

from __future__ import annotations

import tempfile
import zipfile
from pathlib import Path

from installer.places import SOURCE
from installer.report import InstallError

EXTENSION_ID = "sprite_decompose"
MANIFEST = "blender_manifest.toml"


def _files(folder: Path, prefix: str) -> dict[str, Path]:
    """A folder's files by their names in the zip, less caches and hidden files."""
    inside = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    wanted = (path for path in inside if not any(part.startswith((".", "__pycache__")) for part in path.parts))
    return {prefix + path.as_posix(): folder / path for path in wanted}


def check_target(target: Path) -> None:
    """Only an earlier build may be replaced."""
    if not target.exists():
        return
    if zipfile.is_zipfile(target):
        with zipfile.ZipFile(target) as archive:
            if MANIFEST in archive.namelist() and f'"{EXTENSION_ID}"'.encode() in archive.read(MANIFEST):
                return
    raise InstallError(f"{target} exists and is not a build of this extension. Name a new .zip file.")


def build(target: Path, wheel: Path) -> None:
    contents = _files(SOURCE / "blender_addon", "") | _files(SOURCE / "installer", "core/installer/")
    # In a checkout the add-on's `model` is a link to the core's, which Git on Windows turns into a plain file.
    contents.pop("model", None)
    contents |= _files(SOURCE / "spritecore" / "model", "model/")
    contents |= {"LICENSE": SOURCE / "LICENSE", "core/install.py": SOURCE / "install.py", f"core/{wheel.name}": wheel}
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        staged = Path(scratch, target.name)
        with zipfile.ZipFile(staged, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, path in contents.items():
                archive.write(path, name)
        staged.replace(target)
