"""What a benchmark run covers. Imports nothing heavy, as the command line builds its options from it."""

import re
from dataclasses import dataclass
from typing import Literal

from spritecore.model.settings import Quality

CRELLO = "cyberagent/crello-animation"
SHARES = (0.05, 0.1, 0.25, 0.5, 1.0)
"""The points in its budget at which the baseline is scored."""


@dataclass(frozen=True)
class Budget:
    """How long the baseline descends on each clip: a multiple of the default solver's time, seconds, or steps."""

    amount: float
    unit: Literal["x", "s", "steps"]

    def __str__(self) -> str:
        return f"{self.amount:g}{'x' if self.unit == 'x' else ' ' + self.unit}"

    def stops(self) -> list["Budget"]:
        """Where to score, in order. A multiple always includes equal time."""
        amounts = {self.amount * share for share in SHARES} | ({min(1, self.amount)} if self.unit == "x" else set())
        return [Budget(amount, self.unit) for amount in sorted(amounts) if amount > 0]


def budget(text: str) -> Budget:
    """From "20x", "600s" or "11000"."""
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([xs]?)", text.strip())):
        raise ValueError(text)
    return Budget(float(match[1]), "x" if match[2] == "x" else "s" if match[2] else "steps")


@dataclass(frozen=True)
class Plan:
    clips: int | None = None
    """How many. None is 8 generated clips, or the whole of Crello Animation's split."""
    crello: str | None = None
    """The data set's name on the hub, or its folder. None uses the generator."""
    split: str = "test"
    size: tuple[int, int] | None = None
    """Of generated clips. None picks among the paper's."""
    frames: int = 50
    qualities: tuple[Quality, ...] = ("normal", "draft", "best")
    """Of the default solver. The first sets the time that a budget multiplies."""
    budget: Budget = Budget(20, "x")
    """An amount of 0 leaves the baseline out."""
    ablations: bool = False
    noise_study: bool = False
    lpips: bool = False
