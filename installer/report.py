"""What the installer tells its user: plain lines, or the JSON lines that the add-on reads from the core."""

from __future__ import annotations

import json
import sys


class InstallError(Exception):
    """Something the user can put right. The message is one line: what was wrong, and what to do."""


class Report:
    def __init__(self, as_json: bool = False) -> None:
        self._as_json = as_json
        self._fraction = 0.0

    def step(self, stage: str, fraction: float) -> None:
        self._fraction = fraction
        self._say(f"==> {stage}", type="progress", stage=stage, fraction=fraction)

    def detail(self, stage: str) -> None:
        self._say(f"    {stage}", type="progress", stage=stage, fraction=self._fraction)

    def note(self, message: str) -> None:
        self._say(message, type="note", message=message)

    def error(self, message: str) -> None:
        self._say(f"error: {message}", type="error", message=message)

    def done(self, summary: str, output: object) -> None:
        self._say(summary, type="done", output=str(output))

    def _say(self, text: str, **message: object) -> None:
        if self._as_json:
            print(json.dumps(message), flush=True)
        else:
            print(text, file=sys.stderr, flush=True)
