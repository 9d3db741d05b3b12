"""A source of frames at a constant rate, read as a stream so that a long clip is never held whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from .errors import SpriteError
from .source import SourceFacts

VideoQuality = Literal["draft", "good", "best"]
"""With which a clip is written."""


class Clip(Protocol):
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def fps(self) -> float: ...
    @property
    def frame_count(self) -> int: ...
    @property
    def has_alpha(self) -> bool: ...

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        """The frames at these ascending indices: (height, width, 3) uint8 sRGB, or straight RGBA if `has_alpha`."""


@dataclass(frozen=True)
class ArrayClip:
    """Frames that are already in memory: (frames, height, width, 3 or 4) uint8."""

    frames: np.ndarray
    fps: float

    def __post_init__(self) -> None:
        if self.frames.dtype != np.uint8 or self.frames.shape[3:] not in ((3,), (4,)) or not self.fps > 0:
            raise SpriteError(
                "A clip needs (frames, height, width, 3 or 4) uint8 and a rate above 0, "
                f"not {self.frames.shape} {self.frames.dtype} at {self.fps}."
            )

    @property
    def width(self) -> int:
        return int(self.frames.shape[2])

    @property
    def height(self) -> int:
        return int(self.frames.shape[1])

    @property
    def frame_count(self) -> int:
        return len(self.frames)

    @property
    def has_alpha(self) -> bool:
        return bool(self.frames.shape[3] == 4)

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        return (self.frames[index] for index in indices)


@dataclass(frozen=True)
class ClipRange:
    """`frame_count` frames of another clip, from its frame `first` on."""

    whole: Clip
    first: int
    frame_count: int

    @property
    def width(self) -> int:
        return self.whole.width

    @property
    def height(self) -> int:
        return self.whole.height

    @property
    def fps(self) -> float:
        return self.whole.fps

    @cached_property
    def has_alpha(self) -> bool:
        """A file is looked at only within the range, since it may last for hours."""
        if hasattr(self.whole, "has_alpha_in"):
            return bool(self.whole.has_alpha_in(range(self.first, self.first + self.frame_count)))
        return self.whole.has_alpha

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        shifted = [self.first + index for index in indices]
        return (
            self.whole.read_as(shifted, self.has_alpha) if hasattr(self.whole, "read_as") else self.whole.read(shifted)
        )

    def read_shrunk(self, indices: Sequence[int], factor: int) -> Iterator[np.ndarray] | None:
        return read_shrunk(self.whole, [self.first + index for index in indices], factor)


def read_shrunk(clip: Clip, indices: Sequence[int], factor: int) -> Iterator[np.ndarray] | None:
    """The frames as RGB means of factor x factor blocks, if the clip has a quicker way to them than `read`.

    The last blocks are completed from the edge. A clip offers this with a `read_shrunk` method, which is optional.
    """
    return clip.read_shrunk(indices, factor) if hasattr(clip, "read_shrunk") else None


def facts_of(clip: Clip) -> SourceFacts:
    """What a result is to remember of it. Only a clip that is read from a file has anything to tell."""
    return facts_of(clip.whole) if isinstance(clip, ClipRange) else getattr(clip, "facts", SourceFacts())


def spread(frame_count: int, most: int) -> list[int]:
    """Up to `most` frames, evenly spaced from the first to the last."""
    return np.unique(np.linspace(0, frame_count - 1, most).round().astype(int)).tolist()
