"""Running other programs: never through a shell, and never leaving one behind."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from installer.report import InstallError

ANSWER_SECONDS = 60
STOP_SECONDS = 3
LINES_SHOWN = 30

_running: list[subprocess.Popen] = []


def cancel_on_request(watch_stdin: bool) -> None:
    """Make a request to stop, and if asked the end of standard input, act as Ctrl-C does."""

    def watch(pipe: int) -> None:
        while os.read(pipe, 1024):
            pass
        children = list(_running)
        signal.raise_signal(signal.SIGINT)
        # The main thread takes the signal only once the child that it is reading from has gone.
        for child in children:
            child.terminate()

    for number in (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGTERM)):
        signal.signal(number, signal.default_int_handler)
    if watch_stdin:
        # On Windows, whatever looks at standard input hangs while a read of it is waiting: move the pipe elsewhere.
        pipe = os.dup(0)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        threading.Thread(target=watch, args=[pipe], daemon=True).start()


def _environment(changes: Mapping[str, str]) -> dict[str, str]:
    # With these set, as in many studios, pip would take another Python's packages for installed.
    kept = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    return {**kept, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", **changes}


@contextmanager
def _started(command: Sequence[object], env: Mapping[str, str] | None, **options: Any) -> Iterator[subprocess.Popen]:
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, env=_environment(env or {}), **options) as process:
        _running.append(process)
        try:
            yield process
        finally:
            _running.remove(process)
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def ask(*command: object) -> str | None:
    """What a program prints, or None if it is missing, fails or hangs."""
    try:
        with _started(command, None, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            output = process.communicate(timeout=ANSWER_SECONDS)[0]
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if process.returncode else str(output.decode(errors="replace").strip())


def run(
    command: Sequence[object],
    failure: str,
    env: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
) -> None:
    """Run a program quietly. If it fails, show the end of its output and raise `failure` with its own reason."""
    lines = []
    with _started(command, env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for raw in process.stdout or ():
            lines.append(raw.decode(errors="replace").strip())
            if on_line:
                on_line(lines[-1])
        process.wait()
    if process.returncode:
        print(*lines[-LINES_SHOWN:], sep="\n", file=sys.stderr)
        raise InstallError(f"{failure}: {_reason(lines) or f'exit status {process.returncode}'}")


def _reason(lines: list[str]) -> str:
    if any("Retrying (Retry(total=0" in line for line in lines) and any("No matching" in line for line in lines):
        return "pip could not reach its package index. Check the network and pip's proxy settings, and run this again."
    if any("WinError 206" in line or "enable-long-paths" in line for line in lines):
        return "a path is too long for Windows (WinError 206). Turn on long paths in Windows, and run this again."
    # pip's errors, and the checks of `spritecore doctor`, come before less telling last words.
    errors = [found[1] for line in lines if (found := re.search(r"(?:^error|FAILED): (.*)", line, re.IGNORECASE))]
    return errors[-1] if errors else next(filter(None, reversed(lines)), "")


def show(
    command: Sequence[object], failure: str, env: Mapping[str, str] | None = None, cwd: Path | None = None
) -> None:
    """Run a program whose own output is for the user."""
    with _started(command, env, cwd=cwd) as process:
        if process.wait():
            raise InstallError(f"{failure}; see the lines above.")
