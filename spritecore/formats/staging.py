"""Output appears whole or not at all: it is written beside its place and renamed when complete."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from spritecore.formats import receipt
from spritecore.formats.receipt import LITTER, RECEIPT
from spritecore.model.errors import SpriteError
from spritecore.model.notices import warn

PARTIAL = ".spritecore-partial-"
ABANDONED_SECONDS = 24 * 3600
"""A process that is killed outright leaves its staging folder behind. A later job sweeps it up."""
FINISHED = "finished"
"""Marks a staging folder whose output is complete but could not be put in place. It is never swept up."""
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 3.2)
"""The waits between attempts at a rename. Windows refuses one while a virus scanner or an indexer holds a file."""


def check_folder(path: Path, overwrite: bool = False) -> None:
    """Refuse now, and not after the work, a folder that could not be written."""
    _check_parent(path)
    if not path.exists():
        return
    if not path.is_dir():
        raise SpriteError(f"{path} is a file. Name a folder for the output.")
    if Path.cwd().is_relative_to(path.resolve()):
        raise SpriteError(f"The output cannot replace {path.resolve()}, the folder you are in. Name a new folder.")
    if _is_empty(path):
        return
    if is_shared(path):
        raise SpriteError(f"{path} already holds files that spritecore did not write. Name a new folder.")
    if not overwrite:
        raise SpriteError(f"{path} already exists. Name a new folder, or pass --overwrite.")
    if added := receipt.added(path):
        name = added[0].relative_to(path).as_posix()
        raise SpriteError(f"Overwriting {path} would delete {name}. Move that away, or name a new folder.")


def is_shared(folder: Path) -> bool:
    """Whether it has another use than as one output: it is the current folder, or holds files that are not ours."""
    if not folder.is_dir():
        return False
    return Path.cwd().is_relative_to(folder.resolve()) or not (_is_empty(folder) or (folder / RECEIPT).is_file())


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
def staged(path: Path, overwrite: bool = False, keep_earlier: bool = False) -> Iterator[Path]:
    """An empty folder that becomes `path` if the block ends without an error.

    An earlier output in which a file has been changed is kept beside it, whole, since its files need each other.
    With `keep_earlier`, any earlier output is.
    """
    check_folder(path, overwrite)
    place = path.resolve()
    with workspace_in(place.parent, path) as workspace:
        new = workspace / "new"
        new.mkdir()
        yield new
        receipt.write(new)
        with delivering(new, path):
            check_folder(path, overwrite)
            changed = receipt.first_changed(place)
            old = _free_name(place.parent, place.name) if changed or keep_earlier else workspace / "old"
            _swap(new, place, old)
    if keep_earlier and old.exists():
        warn(f"The earlier {path} is kept as {old}.")
    elif changed and receipt.has_hashes(old):
        warn(f"{changed.relative_to(place).as_posix()} had been changed, so the earlier {path} is kept as {old}.")
    elif changed:
        warn(f"The earlier {path} has no record of whether it was changed, so it is kept as {old}.")


@contextmanager
def staged_file(path: Path, overwrite: bool = False, is_editable: bool = False) -> Iterator[Path]:
    """A name to write to, with the same suffix, that becomes `path` if the block ends without an error.

    A lone file has no receipt. If it is of a kind that people edit, an earlier one that differs is kept beside it.
    """
    check_file(path, overwrite)
    place = path.resolve()
    with workspace_in(place.parent, path) as workspace:
        new = workspace / f"new{path.suffix}"
        yield new
        with delivering(new, path):
            check_file(path, overwrite)
            if not (is_editable and place.exists() and place.read_bytes() != new.read_bytes()):
                rename(new, place)
                return
            old = _free_name(place.parent, place.stem, place.suffix)
            _swap(new, place, old)
    warn(f"The earlier {path} may have been edited, so it is kept as {old}.")


@contextmanager
def delivering(work: Path, path: Path) -> Iterator[None]:
    """Round the steps that put finished `work`, an entry of a workspace, in its place. If they fail it is kept."""
    try:
        yield
    except (OSError, SpriteError) as error:
        (work.parent / FINISHED).touch()
        reason = _write_failure(path, error) if isinstance(error, OSError) else error
        raise SpriteError(f"{reason} The finished output is kept as {work}.") from error


def rename(source: Path, target: Path) -> None:
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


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
        raise SpriteError(_write_failure(path, error)) from error
    finally:
        if not (workspace / FINISHED).exists():
            shutil.rmtree(workspace, ignore_errors=True)
    for other in parent.glob(f"{PARTIAL}*"):
        with suppress(OSError):  # another job may finish, and remove its own, at any moment
            last_written = max(entry.stat().st_mtime for entry in (other, *other.rglob("*")))
            if time.time() - last_written > ABANDONED_SECONDS and not (other / FINISHED).exists():
                shutil.rmtree(other)


def _check_parent(path: Path, name: Path | None = None) -> None:
    parent = next((parent for parent in path.resolve().parents if parent.exists()), path)
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise SpriteError(f"Could not write {name or path}: {parent} is not a folder that you may write to.")


def _is_empty(folder: Path) -> bool:
    return all(entry.name in LITTER for entry in folder.iterdir())


def _swap(new: Path, place: Path, old: Path) -> None:
    """Move what is at `place` to `old`, and `new` to `place`; or neither."""
    try:
        if place.exists():
            rename(place, old)
        rename(new, place)
    finally:
        if old.exists() and not place.exists():
            rename(old, place)


def _free_name(parent: Path, stem: str, suffix: str = "") -> Path:
    names = (parent / f"{stem}.kept-{number}{suffix}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _write_failure(path: Path, error: OSError) -> str:
    return f"Could not write {path}: {error.strerror or error}."
