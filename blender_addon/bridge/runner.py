"""Runs a task, which is a generator that yields the core's command lines, without ever blocking for long.

Blender polls a runner from a timer, and a script polls it in a loop, so each task is written once.
"""

import sys
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field

from ..model.errors import SpriteError
from .job import Job, Message

LAST_MESSAGES = ("done", "probe")
"""Every run that succeeds ends with a message of one of these types."""
SIGNS_OF_AN_OLDER_CORE = ("Unrecognized arguments", "invalid choice", "comes from a later release")
"""What a core says to an option, a command or a result of a newer add-on. Updating the add-on leaves it as it was."""


@dataclass(frozen=True)
class Outcome:
    summary: str
    warnings: Sequence[str] = ()
    folder: str = ""
    """Where the output is, if there is any."""


@dataclass(frozen=True)
class Command:
    """A whole command line for a program other than the core. It too prints JSON lines, and watches its stdin."""

    name: str
    arguments: Sequence[str]
    environment: Mapping[str, str]


Task = Generator[list[str] | Command, list[Message], Outcome]
"""Yields the core's arguments or another command, and is sent the messages of that run once it has succeeded."""


@dataclass
class Status:
    stage: str = "Starting"
    fraction: float = 0.0
    device: str = ""
    cancelled: bool = False
    outcome: Outcome | None = None
    messages: list[Message] = field(default_factory=list)


class Runner:
    def __init__(self, task: Task, program: Sequence[str], environment: Mapping[str, str]) -> None:
        self.status = Status()
        self._task, self._program, self._environment = task, list(program), environment
        self.job: Job | None = None

    def poll(self, wait: float = 0) -> bool:
        """Take the next step that is due. True once the task has finished or is cancelled; raises if it failed."""
        try:
            return self._step(wait)
        except BaseException:
            self.stop()
            raise

    def cancel(self) -> None:
        self.status.cancelled = True
        if self.job:
            self.job.cancel()

    def stop(self) -> None:
        """Cancel, and wait until the core has gone and the task has cleared up."""
        while self.job:
            self.job.cancel()
            if self.job.has_ended(0.05):
                self.job = None
        self._task.close()

    def _step(self, wait: float) -> bool:
        if self.job is None:
            return self.status.cancelled or self._advance(None)
        ended = self.job.has_ended(wait)
        self._take(self.job.messages())
        if not ended:
            return False
        job, self.job = self.job, None
        if self.status.cancelled:
            self._task.close()
            return True
        if job.process.returncode != 0 or not any(each.get("type") in LAST_MESSAGES for each in self.status.messages):
            errors = [message["message"] for message in self.status.messages if message.get("type") == "error"]
            if not errors:
                sys.stderr.write(job.log)
            elif any(sign in errors[-1] for sign in SIGNS_OF_AN_OLDER_CORE):
                errors = [f"The core is older than the add-on: click Set Up Core in its preferences. ({errors[-1]})"]
            raise SpriteError(" ".join(errors) or job.describe_failure())
        return self._advance(self.status.messages)

    def _advance(self, messages: list[Message] | None) -> bool:
        try:
            step = next(self._task) if messages is None else self._task.send(messages)
        except StopIteration as finished:
            self.status.outcome = finished.value
            return True
        self.status.messages, self.status.fraction = [], 0.0
        if isinstance(step, Command):
            self.job = Job(step.arguments, step.environment, step.name)
        else:
            self.job = Job([*self._program, step[0], "--json", "--watch-stdin", *step[1:]], self._environment)
        return False

    def _take(self, messages: list[Message]) -> None:
        for message in messages:
            if message.get("type") == "progress":
                self.status.stage, self.status.fraction = message["stage"], message["fraction"]
            elif message.get("type") == "device":
                self.status.device = message["device"]
            else:
                self.status.messages.append(message)


def notes_in(messages: list[Message]) -> list[str]:
    return [message["message"] for message in messages if message.get("type") == "note"]
