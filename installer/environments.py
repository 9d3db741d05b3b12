"""Finding Pythons, making virtual environments, and installing into them with the user's own pip settings."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from installer.places import FINISHED, program
from installer.processes import ask, run
from installer.report import InstallError, Report


def find_python(versions: Sequence[str]) -> Path | None:
    """A Python of one of these versions, such as "3.11": the running one if it will do."""
    if f"{sys.version_info[0]}.{sys.version_info[1]}" in versions:
        return Path(sys.executable)
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for version in versions:
        launchers: list[list[object]] = [["py", f"-{version}"] if sys.platform == "win32" else [f"python{version}"]]
        launchers += [[path] for path in sorted(pyenv.glob(f"versions/{version}.*/bin/python"))]
        for launcher in launchers:
            if found := ask(*launcher, "-c", "import sys; print(sys.executable)"):
                return Path(found)
    return None


def can_create(python: Path) -> bool:
    """Debian keeps this part of the standard library in a package of its own."""
    return ask(python, "-c", "import ensurepip, venv") is not None


def create(folder: Path, python: Path) -> Path:
    """Make an empty environment, and return its Python."""
    if not can_create(python):
        raise InstallError(f"{python} cannot make environments. On Debian or Ubuntu: sudo apt-get install python3-venv")
    run([python, "-m", "venv", "--clear", folder], f"Could not make an environment in {folder}")
    return program(folder)


@contextmanager
def maintained(folder: Path, python: Path) -> Iterator[Path]:
    """The Python of a lasting environment. One that is unfinished, or whose own Python has gone, is made afresh."""
    if not (folder / FINISHED).exists() or ask(program(folder), "-m", "pip", "--version") is None:
        create(folder, python)
    yield program(folder)
    (folder / FINISHED).touch()


def pip_install(python: Path, arguments: Sequence[object], what: str, report: Report) -> None:
    def relay(line: str) -> None:
        if line.startswith("Downloading") and line.endswith(("MB)", "GB)")):
            report.detail(f"Downloading {line.split()[1].rsplit('/', 1)[-1].split('-')[0]} {line[line.rindex('(') :]}")

    # Wheels only, as users have no compiler. --no-user overrides a setting that cannot work in an environment.
    command = [python, "-m", "pip", "install", "--only-binary=:all:", "--no-user", "--no-input", *arguments]
    run(command, f"Could not install {what}", on_line=relay)


def remove(folder: Path) -> None:
    if folder.exists():
        # First, so that a removal that stops halfway, as on a file in use, leaves nothing that looks finished.
        (folder / FINISHED).unlink(missing_ok=True)
        shutil.rmtree(folder)
