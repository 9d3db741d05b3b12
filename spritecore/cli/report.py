"""What a command tells its user: a progress bar and plain lines, or JSON lines for another program."""

import json
import re
import shutil
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from spritecore.model.errors import SpriteError

UPDATE_SECONDS = 0.1
BAR_WIDTH = 24
OUT_OF_MEMORY = re.compile(
    r"out of memory|(can't|cannot) allocate memory|not enough memory|insufficient memory|bad.alloc|paging file",
    re.IGNORECASE,
)
"""Torch, OpenCV and the system raise errors of their own for it, in words that differ from system to system."""


class Reporter:
    """A `Progress` that also carries notes, errors and results, and times the stages that it is told of."""

    def __init__(self, out: TextIO, as_json: bool = False, verbose: bool = False) -> None:
        self.as_json, self.verbose = as_json, verbose
        self._out = out
        self._device = ""
        self._stage = "Starting"
        self._seconds: dict[str, float] = defaultdict(float)
        self._began = self._stage_began = self._updated = time.perf_counter()
        self._fraction, self._bar_length = 0.0, 0
        self._part, self._parts, self._label = 0, 1, ""

    def begin_part(self, part: int, parts: int, label: str) -> None:
        """From now on, fractions are of one clip of a batch."""
        self._part, self._parts, self._label = part, parts, f"{label}: "

    def device(self, name: str) -> None:
        self._device = name
        self.send("device", device=name)

    def advance(self, stage: str, fraction: float) -> None:
        now = time.perf_counter()
        if stage == self._stage and now - self._updated < UPDATE_SECONDS:
            return
        self._enter(stage)
        self._updated = now
        # A stage that is tried again must not send the bar backwards.
        self._fraction = fraction = max(self._fraction, (self._part + min(float(fraction), 1)) / self._parts)
        self.send("progress", stage=self._label + stage, fraction=round(fraction, 3))
        if not self.as_json and sys.stderr.isatty():
            bar = ("#" * round(fraction * BAR_WIDTH)).ljust(BAR_WIDTH, ".")
            device = self._device and f" on {self._device}"
            self._draw(f"[{bar}] {fraction:4.0%} {now - self._began:3.0f} s  {self._label}{stage}{device}")

    def say(self, text: str) -> None:
        """A line of the result, for people only."""
        if not self.as_json:
            self._print(one_line(text), self._out)

    def note(self, message: str) -> None:
        self.send("note", message=message)
        self.say(f"Note: {message}")

    def error(self, message: str) -> None:
        self.send("error", message=one_line(message))
        if not self.as_json:
            self._print(f"spritecore: {one_line(message)}", sys.stderr)

    def done(self, output: Path | None) -> None:
        if output is not None:
            self.send("done", output=str(output.absolute()))
            self.say(f"Wrote {output} in {time.perf_counter() - self._began:.1f} s.")
        self._draw("")
        if self.verbose:
            self._enter("")
            width = max(map(len, self._seconds))
            for stage, seconds in [*self._seconds.items(), ("Total", sum(self._seconds.values()))]:
                self._print(f"{stage:<{width}} {seconds:7.2f} s", sys.stderr)

    def send(self, kind: str, **fields: Any) -> None:
        """A message for programs only."""
        if self.as_json:
            self._print(json.dumps({"type": kind, **fields}), self._out)

    def _enter(self, stage: str) -> None:
        now = time.perf_counter()
        self._seconds[self._stage] += now - self._stage_began
        self._stage, self._stage_began = stage, now

    def _draw(self, text: str) -> None:
        if text or self._bar_length:
            text = one_line(text)[: shutil.get_terminal_size().columns - 1]
            with suppress(OSError):
                print(f"\r{text:<{self._bar_length}}\r", end="", file=sys.stderr, flush=True)
            self._bar_length = len(text)

    def _print(self, line: str, stream: TextIO) -> None:
        self._draw("")
        with suppress(OSError):  # the reader has gone, which is no reason to lose the work
            print(line, file=stream, flush=True)


def one_line(text: str) -> str:
    """Names and paths are the user's text, and must not break a line or steer the terminal."""
    return "".join(" " if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)


def explain(error: Exception) -> str:
    if isinstance(error, SpriteError):
        return str(error)
    # An OSError's text holds the user's path too, so only its reason is searched.
    if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(getattr(error, "strerror", None) or str(error)):
        return "Out of memory. Close other programs, or work on a shorter or smaller clip."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ImportError):
        return f"A library is missing or broken ({error}). Run install.py again."
    advice = " ".join([*getattr(error, "__notes__", ()), "Run it again with --verbose to see where."])
    return f"Unexpected {type(error).__name__}: {error}. {advice}"
