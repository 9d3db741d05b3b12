"""The solver's progress, in parts that nest."""

from collections.abc import Callable
from dataclasses import dataclass

from spritecore.model.settings import Progress


@dataclass(frozen=True)
class Span:
    """A part of the progress bar."""

    progress: Progress
    start: float = 0
    end: float = 1

    def part(self, start: float, end: float) -> "Span":
        length = self.end - self.start
        return Span(self.progress, self.start + start * length, self.start + end * length)

    def stage(self, name: str, start: float = 0, end: float = 1) -> Callable[[float], None]:
        """Begin a stage. Returns the function to which it reports how much of it is done."""
        part = self.part(start, end)
        self.progress.advance(name, part.start)
        return lambda done: self.progress.advance(name, part.part(done, done).start)
