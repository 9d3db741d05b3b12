"""One run of the core: start it, collect its JSON lines without waiting, stop it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

Message = dict[str, Any]
CORE = "The core"
GRACE = 3.0
"""Seconds that a cancelled core gets to clear up before it is killed."""


class Job:
    def __init__(self, command: Sequence[str], environment: Mapping[str, str], name: str = CORE) -> None:
        self._name, self._program = name, command[0]
        # Its own process group keeps Blender's Ctrl-C from it, and lets a kill reach its children. Its stdin is a
        # lifeline: the system closes it however Blender ends, and the core then cancels itself.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, **apart)
        self._lines: deque[bytes] = deque()
        self._log: deque[bytes] = deque(maxlen=200)
        self._deadline: float | None = None
        self._readers = [
            threading.Thread(target=lambda stream, into: [into.append(line) for line in stream], args=pair, daemon=True)
            for pair in ((self.process.stdout, self._lines), (self.process.stderr, self._log))
        ]
        for reader in self._readers:
            reader.start()

    def messages(self) -> list[Message]:
        """Those that have come since the last call. Stray output goes to the log."""
        found = []
        while self._lines:
            line = self._lines.popleft()
            try:
                found.append({**json.loads(line)})
            except (ValueError, TypeError):
                self._log.append(line)
        return found

    def has_ended(self, wait: float = 0) -> bool:
        """Once this is true, `messages` holds all that the core said."""
        if self._deadline is not None and time.monotonic() > self._deadline:
            self._kill()
        try:
            self.process.wait(wait)
        except subprocess.TimeoutExpired:
            return False
        self._kill()  # the children of a core that crashed
        for reader in self._readers:
            reader.join(GRACE)
        self._close_stdin()
        return True

    def cancel(self) -> None:
        self._deadline = self._deadline or time.monotonic() + GRACE
        self._close_stdin()

    @property
    def log(self) -> str:
        return b"".join(self._log).decode(errors="replace")

    def describe_failure(self) -> str:
        """For a program that did not finish its job, and did not say why."""
        code, is_core = self.process.returncode, self._name == CORE
        if code == 0:
            advice = " Clear the Core preference and the SPRITECORE variable, or click Set Up Core." * is_core
            return f"{self._name} ({self._program}) ended without doing the job.{advice}"
        if code == -9:
            advice = " Try Draft quality or a shorter strip." * is_core
            return f"{self._name} was killed, perhaps for lack of memory.{advice}"
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        last_words = "".join(self.log.strip().splitlines()[-1:])[:300]
        return f"{self._name} stopped unexpectedly ({cause}). {last_words}".strip()

    def _close_stdin(self) -> None:
        if self.process.stdin:
            self.process.stdin.close()

    def _kill(self) -> None:
        if sys.platform == "win32":
            self.process.kill()
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
                os.killpg(self.process.pid, signal.SIGKILL)
