"""What a sprite can show besides its textures: a video, and pictures of its own for single frames."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Picture: TypeAlias = Any
"""An array in the core, and a PNG file's bytes in the add-on. This package uses only its `shape`: height, width..."""


@dataclass(frozen=True)
class Video:
    """A file that is streamed while the scene is drawn. Its frames are the size of the sprite's one texture."""

    path: Path
    index: np.ndarray | None = None
    """(frames,) the file's frame for each of the scene's. None plays it frame for frame."""
    keeper: object = field(default=None, repr=False, compare=False)
    """Holds a temporary file in being, until the scene is saved or dropped."""


@dataclass(frozen=True)
class TouchUp:
    """A picture that is drawn in place of a sprite's content on some frames. It moves, and takes effects, with it."""

    frames: tuple[int, ...]
    picture: Picture
    """(h, w, 4) uint8 straight sRGB, of any size."""
    matrix: np.ndarray = field(default_factory=lambda: np.eye(2, 3))
    """(2, 3) from its pixels to those of the sprite's texture."""
    opacity: float = 1.0
    """The sprite's opacity at which it is drawn in full. So a fade can stand behind an entrance that is touched up."""
