"""A finished scene beside the scanned frames, at their size, where the two are quick to compare."""

from collections.abc import Iterator, Sequence

import numpy as np

from spritecore.model.evaluate import scaled
from spritecore.model.scene import Scene
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch
from spritecore.solver.lifting.stills import ShotSpan
from spritecore.solver.timeline.scan import Scan

COVERING = 20
"""The alpha, in levels, from which a pixel is on a sprite's body."""

Layers = dict[int, Patch]
"""The sprites that a frame draws, by their positions in the scene, from back to front."""


class WorkingScene:
    """A source with alpha was scanned over the colour `underlay`, so the scene is drawn over that too."""

    def __init__(self, scene: Scene, scanned: Scan, shots: Sequence[ShotSpan], underlay: Sequence[int]) -> None:
        self.scene, self.scanned, self._shots, self._underlay = scene, scanned, shots, underlay
        self._small = scaled(scene, 1 / scanned.factor, scanned.footage.size)
        self.shape = scanned.footage.size[::-1]

    def showing(self, scene: Scene) -> "WorkingScene":
        return WorkingScene(scene, self.scanned, self._shots, self._underlay)

    def is_in_shot(self, position: int, frame: int) -> bool:
        """Whether the frame shows this sprite's shot, if only through a dissolve."""
        shot = self._shots[self.scene.sprites[position].shot]
        return shot.first <= frame < shot.end

    def layers(self, frames: Sequence[int], positions: Sequence[int]) -> Iterator[Layers]:
        for _, *drawn in zip(frames, *(patches(self._small, k, frames) for k in positions), strict=True):
            yield {position: patch for position, patch in zip(positions, drawn, strict=True) if patch}

    def source(self, frame: int) -> np.ndarray:
        """(rows, columns, 3) uint8."""
        return self.scanned.footage.frames[self.scanned.distinct[frame], ..., :3]

    def composite(self, layers: Layers, without: int | None = None) -> np.ndarray:
        """(rows, columns, 3) float32 levels."""
        canvas = np.full((*self.shape, 4), (*self._underlay, 255), np.float32)
        for position, patch in layers.items():
            if position != without:
                patch.lay_over(canvas)
        return canvas[..., :3]

    def alpha(self, patch: Patch) -> np.ndarray:
        """(rows, columns) float32 levels."""
        canvas = np.zeros(self.shape, np.float32)
        x0, y0, x1, y1 = patch.box
        canvas[y0:y1, x0:x1] = patch.pixels[..., 3] * patch.opacity
        return canvas
