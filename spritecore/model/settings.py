"""What a user can choose about a job, and how the job reports back. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal, Protocol

Device = Literal["auto", "cpu", "cuda", "mps"]
Quality = Literal["draft", "normal", "best"]
Solver = Literal["default", "paper"]

DEFAULT_SEGMENTER = "facebook/sam2.1-hiera-tiny"


@dataclass(frozen=True)
class Settings:
    device: Device = "auto"
    quality: Quality = "normal"
    solver: Solver = "default"
    seed: int = 0
    tolerance: float | None = None
    """How far, in pixels, curves may stray from the measured motion. 0 keys every frame; None suits the clip's size."""
    segmenter: str | None = DEFAULT_SEGMENTER
    """A SAM 2.1 model name or folder, already on disk. None works on colour alone."""


class Progress(Protocol):
    """Receives news of a running job."""

    def device(self, name: str) -> None:
        """The job runs, or goes on, on this device."""

    def advance(self, stage: str, fraction: float) -> None:
        """The job is in this stage, and `fraction` (0..1) of the whole is done."""


class Silent:
    """A `Progress` that tells nobody."""

    def device(self, name: str) -> None:
        pass

    def advance(self, stage: str, fraction: float) -> None:
        pass
