"""Each sprite drawn alone, for the formats that keep a picture for every sprite and frame."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from spritecore.model.scene import Scene
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, within

Hold = tuple[Patch | None, list[int]]
"""A sprite as it lies in the frame, or None where it is absent, and the frames on which it looks so."""


def holds(scene: Scene, position: int) -> Iterator[Hold]:
    """A sprite mostly rests, so a run of frames that look alike is drawn and compressed once."""
    for patch, run in groupby(enumerate(patches(scene, position)), lambda each: each[1]):
        yield patch, [frame for frame, _ in run]


def full_frame(patch: Patch | None, scene: Scene) -> np.ndarray:
    """(height, width, 4) uint8 straight sRGB."""
    picture = np.zeros((scene.height, scene.width, 4), np.uint8)
    if patch:
        picture[within(patch.box, (0, 0))] = patch.straight()
    return picture


def frame_name(frame: int, scene: Scene) -> str:
    """Frames of an image sequence keep their numbers."""
    first = scene.source_facts.number_of(scene.first_frame)
    return f"{first + frame:0{max(4, len(str(first + scene.frame_count - 1)))}}"
