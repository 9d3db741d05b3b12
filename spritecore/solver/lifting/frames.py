"""The pass at full size. Frame by frame it makes the video that lies under the sprites, and repaints their flaws."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from spritecore.model.clip import Clip
from spritecore.model.scene import Scene
from spritecore.render.composite import render
from spritecore.render.layers import patches
from spritecore.render.pixels import Patch, to_straight, within
from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import dilate, extent, grown, largest_channel, slope
from spritecore.solver.lifting.flaws import flaws
from spritecore.solver.lifting.ownership import Owners
from spritecore.solver.lifting.palette import palette_of
from spritecore.solver.lifting.repaint import held_out, repainted, stacked
from spritecore.solver.lifting.touch_ups import Cutting
from spritecore.solver.lifting.working_scene import COVERING
from spritecore.solver.state.frames import shrink
from spritecore.solver.timeline.scan import Scan
from spritecore.solver.video_plate import OverlayRemoval

FRINGE = 3
"""Pixels round a sprite that hold its ringing and its colour's bleed, and so leave the video with it."""
DAMPING, EDGE = 0.02, 40
"""Keeps unblending from amplifying noise where little shows through; and the contrast of a sprite that halves it."""
AMISS = 10
"""Levels. A backdrop that is further than this from the source beside a sprite cannot be trusted under it."""
WRONG = 24
"""Levels. Within a flaw, the pixels that are further off than this are put right."""

Layers = list[Patch | None]


class FramePass:
    """`kept` are the positions of the lifted sprites and the still backgrounds. `cuttings` gathers their repainting."""

    def __init__(self, clip: Clip, scene: Scene, kept: Sequence[int], scanned: Scan) -> None:
        self._clip, self._scene, self._kept, self._scanned = clip, scene, list(kept), scanned
        self._palettes = [palette_of(scene.sprites[k].textures[0]) for k in kept]
        self._size = scene.width, scene.height
        self.cuttings: dict[int, dict[int, Cutting]] = {k: {} for k in kept}
        self.invented = np.zeros(self._size[::-1], bool)

    def over_graphics(
        self,
        frames: Sequence[int],
        behind: Scene,
        owners: Owners,
        filmed: np.ndarray,
        dissolving: np.ndarray,
    ) -> Iterator[np.ndarray]:
        """The frames without the lifted sprites. `behind` is all the rest as it was solved, and fills in for them.

        The two masks tell on which of the clip's frames the video will show, and on which it holds a dissolve.
        """
        before, bare = None, np.empty(0)
        rows = zip(frames, self._clip.read(frames), render(behind, frames), self._layers(frames), strict=True)
        for frame, source, backdrop, layers in rows:
            found, now = owners.get(frame), (self._scanned.distinct[frame], tuple(layers))
            if now == before and np.array_equal(found, owners.get(frame - 1)):  # type: ignore[arg-type]
                for cuttings in self.cuttings.values():
                    cuttings |= {frame: cuttings[frame - 1]} if frame - 1 in cuttings else {}
                yield bare
                continue
            before, backdrop = now, backdrop[..., : source.shape[2]]
            claims = {} if found is None else {k: found == k for k in self._kept if k and (found == k).any()}
            if filmed[frame]:
                backdrop, foreign = self._corrected(backdrop, source, layers, list(claims.values()))
            for position, claim in claims.items():
                base = backdrop if filmed[frame] else None  # a still background is among the layers
                self._repaint(frame, layers, self._kept.index(position), self._enlarged(claim), source, base)
            bare = self._without(layers, source, backdrop, foreign, frame) if filmed[frame] else backdrop
            if filmed[frame] and (dissolving[frame] or found is not None or foreign.any()):
                bare = self._mended(frame, layers, source, bare)
            yield bare

    def over_footage(self, frames: Sequence[int]) -> Iterator[np.ndarray]:
        """The frames without the lifted sprites, filled in from each other."""
        pairs = zip(self._clip.read(frames), render(self._scene, frames, self._kept), strict=True)
        cleaned = OverlayRemoval(pairs, self._scanned.footage.noise)
        for frame, source, bare, layers in zip(
            frames, self._clip.read(frames), cleaned, self._layers(frames), strict=True
        ):
            yield self._mended(frame, layers, source, bare)
        self.invented |= cleaned.invented

    def _layers(self, frames: Sequence[int]) -> Iterator[Layers]:
        return (rest for _, *rest in zip(frames, *(patches(self._scene, k, frames) for k in self._kept), strict=True))

    def _repaint(
        self, frame: int, layers: Layers, place: int, where: np.ndarray, source: np.ndarray, base: np.ndarray | None
    ) -> None:
        self._keep(frame, layers, place, repainted(layers, place, where, source, base, self._palettes[place]))

    def _keep(self, frame: int, layers: Layers, place: int, patch: Patch) -> None:
        layers[place], self.cuttings[self._kept[place]][frame] = patch, Cutting.of(patch)

    def _enlarged(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the working size, with a margin, at the clip's."""
        factor, wide = self._scanned.factor, dilate(mask, 1).view(np.uint8)
        large = cv2.resize(wide, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        return np.ascontiguousarray(large[: self._size[1], : self._size[0]]).view(bool)

    def _covered(self, layers: Layers, least: float = 1, margin: int = FRINGE) -> np.ndarray:
        """(h, w) the pixels within a margin of those on which any layer has this much alpha, in levels."""
        mask = np.zeros(self._size[::-1], bool)
        for patch in filter(None, layers):
            mask[within(patch.box, (0, 0))] |= cv2.extractChannel(patch.pixels, 3) >= least / patch.opacity
        return dilate(mask, margin)

    def _corrected(
        self, backdrop: np.ndarray, source: np.ndarray, layers: Layers, claims: list[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The backdrop with what it gets wrong round the sprites continued under them, and a small mask of that."""
        factor = self._scanned.factor
        hidden = dilate(np.max([shrink(self._covered(layers).view(np.uint8) * 255, factor) > 0, *claims], 0), 1)
        miss = shrink(source, factor).astype(np.float32) - shrink(backdrop, factor)
        sizes = largest_channel(np.abs(miss))
        if hidden.all() or not (sizes[dilate(hidden, 1) & ~hidden] > AMISS).any():
            return backdrop, np.zeros_like(hidden)
        # Sizes are spread too, because misses on either side of a sprite may cancel.
        continued = spread(np.dstack([miss, sizes]), ~hidden)
        large = cv2.resize(continued[..., :-1].round().astype(np.int16), None, fx=factor, fy=factor)
        return cv2.add(backdrop, large[: self._size[1], : self._size[0]], dtype=cv2.CV_8U), continued[..., -1] > AMISS

    def _without(
        self, layers: Layers, source: np.ndarray, backdrop: np.ndarray, foreign: np.ndarray, frame: int
    ) -> np.ndarray:
        """The source, with the backdrop where the sprites are. In the small mask `foreign` that is only a guess."""
        covered = self._covered(layers)
        bare = cv2.copyTo(backdrop, covered.view(np.uint8), source.copy())
        if not foreign.any() or not (doubtful := (foreign := self._enlarged(foreign)) & covered).any():
            return bare
        self.invented |= doubtful
        box = extent(doubtful)
        chosen = doubtful[within(box, (0, 0))]
        front = stacked(None, layers, box)
        # A sprite is least sure at its edges, and what it gets wrong there must not be printed in the video.
        damping = DAMPING + (dilate(slope(front), 1)[chosen][:, None] / EDGE) ** 2
        guess, front = stacked(bare, (), box)[chosen], front[chosen]
        through = 1 - front[:, 3:] / 255
        miss = stacked(source, (), box)[chosen] - front - through * guess
        unblended = (guess + miss * through * (1 + DAMPING) / (through**2 + damping)).clip(0, 255)
        bare[within(box, (0, 0))][chosen] = to_straight(unblended[None])[0, :, : bare.shape[2]]
        # What still differs is in front of a sprite.
        if (wrong := self._wrong(layers, source, bare)) is not None and (wrong := wrong & foreign).any():
            bare[wrong] = source[wrong]
            for place, patch in enumerate(layers):
                if patch and (wrong & self._covered([patch], COVERING, 0)).any():
                    self._keep(frame, layers, place, held_out(patch, wrong))
        return bare

    def _mended(self, frame: int, layers: Layers, source: np.ndarray, bare: np.ndarray) -> np.ndarray:
        """Whatever is visibly wrong is repainted in the frontmost sprite there, or else put back in the bare frame."""
        if (wrong := self._wrong(layers, source, bare)) is None:
            return bare
        for place in reversed(range(len(layers))):
            if (claim := wrong & self._covered(layers[place : place + 1], COVERING, 1)).any():
                self._repaint(frame, layers, place, claim, source, bare)
                wrong &= ~claim
        return np.where(wrong[..., None], source, bare)

    def _wrong(self, layers: Layers, source: np.ndarray, bare: np.ndarray) -> np.ndarray | None:
        """(h, w) the pixels that make the layers over `bare` visibly unlike the source; None if there are none."""
        found, factor = None, self._scanned.factor
        for patch in filter(None, layers):
            box = grown(patch.box, max(self._size) // 40, self._size)
            error = stacked(source, (), box) - stacked(bare, layers, box)
            if (noticed := flaws(shrink(error, factor), max(self._size), factor)).any():
                near = cv2.resize(dilate(noticed, 4).view(np.uint8), error.shape[1::-1]).view(bool)
                found = np.zeros(self._size[::-1], bool) if found is None else found
                found[within(box, (0, 0))] |= near & dilate(largest_channel(np.abs(error)) > WRONG, 1)
        return found
