"""What clips of every kind of file share: how their colours and alpha are taken, and what a result keeps of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from spritecore.media.colour import shows_through, unpremultiply
from spritecore.media.gamut import Conversion, Space
from spritecore.media.identity import digest_of
from spritecore.media.profiles import NamedSpace
from spritecore.media.threads import ahead
from spritecore.model.clip import spread
from spritecore.model.source import Pixels, SourceFacts

GAMUT_FRAMES = 24
CLIPPED_LEVELS = 6
CLIPPED_SHARE = 0.001
"""A clip needs its wide gamut if sRGB would move this share of a frame's pixels by so many levels. A codec's ringing
round the purest colours of sRGB stays under that."""


@dataclass(frozen=True)
class Interpretation:
    """What the user, or a host, says of a file. Where it says nothing, the file is taken as players take it."""

    space: NamedSpace | None = None
    premultiplied: bool | None = None


class FileClip(ABC):
    path: Path
    width: int
    height: int
    fps: float
    frame_count: int

    def __init__(self, interpretation: Interpretation, own: Space | Conversion) -> None:
        """`own` is the colour space that the file claims: one that tags can name, or else its conversion to sRGB."""
        self._interpretation, self._own = interpretation, own

    @abstractmethod
    def _stored(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        """Frames as RGB or RGBA, in the file's own colour space and with straight alpha."""

    @abstractmethod
    def _may_have_alpha(self, indices: Sequence[int]) -> bool:
        """Whether their format has room for it."""

    def _straight(self, image: np.ndarray) -> np.ndarray:
        return unpremultiply(image) if self._interpretation.premultiplied and image.shape[2] == 4 else image

    def _own_facts(self) -> SourceFacts:
        return SourceFacts(digest_of(self.path))

    @cached_property
    def facts(self) -> SourceFacts:
        tags = self._own if isinstance(self._own, Space) else Space()
        kept: Pixels = "stored" if self._interpretation.space else "wide"
        pixels = "srgb" if tags.is_srgb or self._conversion else kept
        return replace(self._own_facts(), primaries=tags.primaries, transfer=tags.transfer, pixels=pixels)

    @cached_property
    def has_alpha(self) -> bool:
        return self.has_alpha_in(range(self.frame_count))

    def has_alpha_in(self, indices: Sequence[int]) -> bool:
        """Exports that are opaque throughout often have an alpha channel, so the frames have to be looked at."""
        if not self._may_have_alpha(indices):
            return False
        return any(map(shows_through, ahead(self._stored(indices, alpha=True))))

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        return self.read_as(indices, self.has_alpha)

    def read_as(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        return self._shown(self._stored(indices, alpha))

    def _shown(self, frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        return ahead(map(self._conversion, frames) if self._conversion else frames)

    @cached_property
    def _conversion(self) -> Conversion | None:
        """To sRGB. None if the stored values are kept: they are sRGB, or are said to be, or would be clipped."""
        if named := self._interpretation.space:
            return None if named.name == "sRGB" else named.to_srgb()
        if not isinstance(self._own, Space):
            return self._own
        return None if self._own.is_srgb or self._exceeds_srgb(self._own) else self._own.to_srgb()

    def _exceeds_srgb(self, space: Space) -> bool:
        there, back = space.to_srgb(), space.from_srgb()
        frames = self._stored(spread(self.frame_count, GAMUT_FRAMES), alpha=False)
        moves = (cv2.absdiff(back(there(frame)), frame) for frame in frames)
        return any((moved > CLIPPED_LEVELS).any(2).mean() > CLIPPED_SHARE for moved in moves)
