"""The list of what was written into an output folder, by which the user's own work there is told from ours."""

import json
from pathlib import Path

from spritecore.media.identity import sha256_of

RECEIPT = ".spritecore"
"""A line for each file: its name as a JSON string, a tab, and its SHA-256. Early receipts hold only the names."""
LITTER = {RECEIPT, ".DS_Store", "Thumbs.db", "desktop.ini"}


def write(folder: Path) -> None:
    lines = (f"{name}\t{sha256_of(file)}\n" for name, file in _files(folder).items())
    (folder / RECEIPT).write_text("".join(lines), "utf-8")


def added(folder: Path) -> list[Path]:
    """The files that the receipt does not list."""
    recorded = _read(folder)
    return [file for name, file in _files(folder).items() if name not in recorded]


def first_changed(folder: Path) -> Path | None:
    """A file that is not as it was written, or that has no hash to prove that it is."""
    recorded = _read(folder)
    changed = (file for name, file in _files(folder).items() if recorded.get(name) != sha256_of(file))
    return next(changed, None)


def has_hashes(folder: Path) -> bool:
    return any(_read(folder).values())


def _read(folder: Path) -> dict[str, str]:
    path = folder / RECEIPT
    lines = path.read_text("utf-8", "replace").splitlines() if path.is_file() else []
    return dict(line.partition("\t")[::2] for line in lines)


def _files(folder: Path) -> dict[str, Path]:
    """By their relative names, quoted so that each is one line of ASCII."""
    files = (file for file in sorted(folder.rglob("*")) if not file.is_dir() and file.name not in LITTER)
    return {json.dumps(file.relative_to(folder).as_posix()): file for file in files}
