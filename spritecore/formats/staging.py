"""Output appears whole or not at all: it is written beside its place and renamed when complete."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spritecore.model.errors import SpriteError

RECEIPT = ".spritecore"
"""Lists the files that were written, so that overwriting never deletes one that the user put there."""
LITTER = {RECEIPT, ".DS_Store", "Thumbs.db", "desktop.ini"}
PARTIAL = ".spritecore-partial-"
ABANDONED_SECONDS = 24 * 3600
"""Only a process that was killed outright leaves a staging folder behind. A later job sweeps it up."""


def check_folder(path: Path, overwrite: bool = False) -> None:
    """Refuse now, and not after the work, a folder that could not be written."""
    _check_parent(path)
    if not path.exists():
        return
    if not path.is_dir():
        raise SpriteError(f"{path} is a file. Name a folder for the output.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise SpriteError(f"The output cannot replace {path.resolve()}, the folder you are in. Name a new folder.")
    if not any(entry.name not in LITTER for entry in path.iterdir()):
        return
    if not (path / RECEIPT).is_file():
        raise SpriteError(f"{path} already holds files that spritecore did not write. Name a new folder.")
    if not overwrite:
        raise SpriteError(f"{path} already exists. Name a new folder, or pass --overwrite.")
    if foreign := sorted(_files(path) - set((path / RECEIPT).read_text("utf-8", "replace").splitlines())):
        name = json.loads(foreign[0])
        raise SpriteError(f"Overwriting {path} would delete {name}. Move that away, or name a new folder.")


def check_file(path: Path, overwrite: bool = False) -> None:
    _check_parent(path)
    if path.is_dir():
        raise SpriteError(f"{path} is a folder. Name a file for the output.")
    if path.exists() and not overwrite:
        raise SpriteError(f"{path} already exists. Name a new file, or pass --overwrite.")


def check_spared(clip: str | Path | None, path: Path) -> None:
    """Refuse an output that would replace the clip that it comes from, which may be a pattern such as ####.png."""
    if clip is None or not path.exists() or (path.is_dir() and not (path / RECEIPT).exists()):
        return  # nothing would be replaced
    source = Path(clip).resolve()
    if any(place.exists() and place.samefile(path) for place in (source, *source.parents)):
        raise SpriteError(f"{path} {'holds' if path.is_dir() else 'is'} the source clip. Give the output another name.")


def check_root(path: Path) -> None:
    """The same for a folder that gains an entry and loses none."""
    _check_parent(path / PARTIAL, path)


@contextmanager
def staged(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """An empty folder that becomes `path` if the block ends without an error."""
    check_folder(path, overwrite)
    place = path.resolve()
    with workspace_in(place.parent, path) as workspace:
        new, old = workspace / "new", workspace / "old"
        new.mkdir()
        yield new
        (new / RECEIPT).write_text("\n".join(sorted(_files(new))), "utf-8")
        check_folder(path, overwrite)
        try:
            if place.exists():
                place.rename(old)
            new.rename(place)
        finally:
            if old.exists() and not place.exists():
                old.rename(place)


@contextmanager
def staged_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A name to write to, with the same suffix, that becomes `path` if the block ends without an error."""
    check_file(path, overwrite)
    with workspace_in(path.resolve().parent, path) as workspace:
        new = workspace / f"new{path.suffix}"
        yield new
        check_file(path, overwrite)
        new.replace(path.resolve())


@contextmanager
def workspace_in(parent: Path, path: Path) -> Iterator[Path]:
    """A hidden folder in which to build the output `path`. It is on the same disk, where a rename is atomic."""
    workspace = parent / f"{PARTIAL}{os.urandom(6).hex()}"
    try:
        workspace.mkdir(parents=True)
        yield workspace
    except OSError as error:
        if error.filename and not Path(error.filename).is_relative_to(workspace):
            raise
        raise SpriteError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
    for other in parent.glob(f"{PARTIAL}*"):
        with suppress(OSError):  # another job may finish, and remove its own, at any moment
            if time.time() - other.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(other)


def _check_parent(path: Path, name: Path | None = None) -> None:
    parent = next((parent for parent in path.resolve().parents if parent.exists()), path)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise SpriteError(f"Could not write {name or path}: {parent} is not a folder that you may write to.")


def _files(folder: Path) -> set[str]:
    """Relative names, quoted so that each is one line of ASCII."""
    files = (file for file in folder.rglob("*") if not file.is_dir() and file.name not in LITTER)
    return {json.dumps(file.relative_to(folder).as_posix()) for file in files}
