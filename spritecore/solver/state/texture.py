"""A texture while it is being solved: read through any pose, blurred to suit, and probed at its edges."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.solver.imaging.masks import Rectangle, corners_of, dilate, erode, extent, slope
from spritecore.solver.state.frames import to_image
from spritecore.solver.state.pose import SCALE_X, SCALE_Y, matrices_of

BLURS = np.array([1, 2, 3, 4, 6, 9, 14])
"""Widths, in texels, of the box filters through which a texture is read when it is shrunk."""
BETWEEN_BLURS = (BLURS[1:] + BLURS[:-1]) / 2
TILE_MARGIN = int(BLURS[-1]) + 1
LARGEST_TILE = 40_000
"""Copying a texture with more texels than this to a sheet costs more than the calls that it saves."""
BOLD = 0.3
"""Texels with more than this share of the greatest alpha are the artwork's strokes, and not its fringe or shadow."""
TRACE, FAINT = 0.03, 0.1
"""A texel with more alpha than the first holds a trace of the artwork, and with more than the second it shows."""
HAIRLINE_INSIDE = 0.05
"""Less than this share of a hairline's strokes lies inside their edges."""
FLAT_DENSITY = 0.3
"""Flat parts of the artwork are probed as if they had this share of its mean edge strength."""
GOLDEN_RATIO = 0.618034


def _running_mean(planes: Tensor, width: int, axis: int) -> Tensor:
    count = planes.shape[axis] - width + 1
    result = planes.narrow(axis, 0, count) / width
    for shift in range(1, width):
        result.add_(planes.narrow(axis, shift, count), alpha=1 / width)
    return result


def read_at(images: Tensor, origin: np.ndarray, offsets: Tensor, padding: str) -> Tensor:
    """(n, c, p) from (n, c, h, w), at (n, 2, p) offsets from an origin that is given from the images' centre."""
    size = np.array(images.shape[:1:-1])
    terms = offsets.new_tensor(np.concatenate([[2 / size], (2 * origin / size).reshape(-1, 2)])[..., None])
    grid = torch.addcmul(terms[1:], offsets, terms[:1]).transpose(1, 2)[:, None]
    return functional.grid_sample(images, grid, "bilinear", padding, False)[:, :, 0]


@dataclass(frozen=True, eq=False)
class Art:
    texture: Tensor
    """(4, h, w) premultiplied, 0..1."""
    anchor: tuple[float, float]
    opaque: bool = False
    """A background: its edge continues for ever."""
    doubt: np.ndarray | None = None
    """(h, w) the colour error to expect of texels that were invented; 0 where a frame shows them."""
    trust: np.ndarray | None = None
    """(h, w) 0..1, low on texels that may prove to be another sprite's."""
    _sheets: dict[bool, tuple[Tensor, list[tuple[int, int]]]] = field(default_factory=dict, init=False, repr=False)
    _filtered: dict[tuple[int, int, bool], Tensor] = field(default_factory=dict, init=False, repr=False)
    _probes: dict[tuple[int, int], tuple[Tensor, Tensor]] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        return self.texture.shape[2], self.texture.shape[1]

    @cached_property
    def image(self) -> np.ndarray:
        """The texture on the host, (h, w, 4)."""
        return to_image(self.texture)

    @cached_property
    def alpha(self) -> np.ndarray:
        return self.texture[3].cpu().numpy()

    @cached_property
    def mass(self) -> float:
        return float(self.alpha.sum())

    @cached_property
    def outline(self) -> Rectangle:
        """The texels that are not empty."""
        return extent(self.alpha > 0)

    @cached_property
    def radius(self) -> float:
        x0, y0, x1, y1 = self.outline
        return max(float(np.hypot(x1 - x0, y1 - y0)) / 2, 1)

    @cached_property
    def is_hairline(self) -> bool:
        """Whether its strokes are about one texel wide."""
        strokes = self.alpha > BOLD * self.alpha.max()
        return bool(erode(strokes, 1).sum() < HAIRLINE_INSIDE * strokes.sum())

    def reach(self, poses: np.ndarray, rectangle: Rectangle | None = None) -> np.ndarray:
        """(n, 4) x0, y0, x1, y1 in the frame, of the outline or of another rectangle of texels."""
        corners = matrices_of(poses, self.anchor) @ corners_of(rectangle or self.outline)
        return np.concatenate([corners.min(-1), corners.max(-1)], -1)

    def sample(self, poses: np.ndarray, offsets: Tensor, step: int = 1, slopes: bool = False) -> Tensor:
        """(n, 4, p) at (n, 2, p) offsets from the anchor, as seen in pixels `step` wide. Opacity is not applied.

        With `slopes`, eight more channels hold the texture's derivatives along x and y.
        """
        footprint = step / np.abs(poses[:, SCALE_X : SCALE_Y + 1])
        blurs = [(across, down) for across, down in BLURS[np.searchsorted(BETWEEN_BLURS, footprint)].tolist()]
        centre = np.array([self.anchor[0] - self.size[0] / 2, self.anchor[1] - self.size[1] / 2])
        kinds = set(blurs)
        if len(kinds) == 1:
            planes = self._filter(*blurs[0], slopes).expand(len(offsets), -1, -1, -1)
            return read_at(planes, centre, offsets, "border" if self.opaque else "zeros")
        if self.size[0] * self.size[1] > LARGEST_TILE:
            drawn = offsets.new_empty(len(poses), 12 if slopes else 4, offsets.shape[2])
            for kind in kinds:
                rows = [row for row, blur in enumerate(blurs) if blur == kind]
                drawn[rows] = self.sample(poses[rows], offsets[rows], step, slopes)
            return drawn
        # All the blurs lie on one sheet, so that any mixture of sizes is read in one call.
        sheet, slots = self._sheet(kinds, slopes)
        tile = np.array([sheet.shape[2], sheet.shape[1] // len(slots)])
        anchors = np.array(self.anchor) + 1 + (np.array(blurs) - 1) / 2
        low, high = offsets.new_tensor(np.array([0.5 - anchors, tile - 0.5 - anchors])[..., None])
        anchors[:, 1] += np.array([slots.index(blur) for blur in blurs]) * tile[1]
        origins = anchors - np.array(sheet.shape[:0:-1]) / 2
        return read_at(sheet.expand(len(offsets), -1, -1, -1), origins, offsets.clamp(low, high), "border")

    def _sheet(self, blurs: set[tuple[int, int]], slopes: bool) -> tuple[Tensor, list[tuple[int, int]]]:
        """Filtered textures, one below the other on tiles of one size, and the blur of each."""
        sheet, slots = self._sheets.get(slopes, (None, []))
        added = sorted(blurs.difference(slots))
        if sheet is None or added:
            tiles = [
                self._padded(self._filter(across, down, slopes), (1, TILE_MARGIN - across, 1, TILE_MARGIN - down))
                for across, down in added
            ]
            sheet, slots = torch.cat(tiles if sheet is None else [sheet, *tiles], 1), slots + added
            self._sheets[slopes] = sheet, slots
        return sheet, slots

    def _filter(self, across: int, down: int, slopes: bool) -> Tensor:
        """The texture under a box filter, grown evenly so that its centre stays where it is."""
        key = across, down, slopes
        if key not in self._filtered:
            if slopes:
                wide = self._padded(self._filter(across, down, False), (1, 1, 1, 1))
                along, downward = wide[:, 1:-1, 2:] - wide[:, 1:-1, :-2], wide[:, 2:, 1:-1] - wide[:, :-2, 1:-1]
                self._filtered[key] = torch.cat([wide[:, 1:-1, 1:-1], along / 2, downward / 2])
            elif across == down == 1:
                self._filtered[key] = self.texture
            else:
                wide = self._padded(self.texture, (across - 1, across - 1, down - 1, down - 1))
                self._filtered[key] = _running_mean(_running_mean(wide, down, 1), across, 2)
        return self._filtered[key]

    def _padded(self, planes: Tensor, margins: tuple[int, int, int, int]) -> Tensor:
        return functional.pad(planes, margins, "replicate" if self.opaque else "constant")

    def probes(self, step: int, count: int) -> tuple[Tensor, Tensor]:
        """(2, p) offsets from the anchor, on and around the artwork and mostly at its edges; (p,) the area of each."""
        if (step, count) not in self._probes:
            margin = 0 if self.opaque else 2 * step
            image = cv2.copyMakeBorder(self.image, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
            edges = slope(cv2.blur(image[..., :3] + image[..., 3:] / 2, (step, step)))
            near = dilate(image[..., 3] > TRACE, margin)
            if near.any():
                density = near * (dilate(edges, step // 2) + FLAT_DENSITY * edges[near].mean() + 1e-3)
            else:
                density = edges + 1
            trust = np.ones_like(density) if self.trust is None else np.pad(self.trust, margin, "edge")
            total = np.cumsum(density * trust, dtype=float)
            # Evenly spaced draws, jittered by the golden ratio so that they do not line up with the rows.
            draws = (np.arange(count) + np.arange(count) * GOLDEN_RATIO % 1) * (total[-1] / count)
            chosen, repeats = np.unique(np.searchsorted(total, draws, "right"), return_counts=True)
            rows, columns = np.divmod(chosen, density.shape[1])
            offsets = np.stack([columns - self.anchor[0], rows - self.anchor[1]]) + 0.5 - margin
            areas = repeats * total[-1] / count / density[rows, columns]
            self._probes[step, count] = self.texture.new_tensor(offsets), self.texture.new_tensor(areas)
        return self._probes[step, count]

    def reframed(self, rectangle: Rectangle) -> "Art":
        """The same artwork on a canvas that is cropped or padded to this rectangle of texels."""
        x0, y0, x1, y1 = rectangle
        margins = (-x0, x1 - self.size[0], -y0, y1 - self.size[1])
        shift = np.array([[1.0, 0, -x0], [0, 1, -y0]])
        doubt = None if self.doubt is None else cv2.warpAffine(self.doubt, shift, (x1 - x0, y1 - y0))
        anchor = self.anchor[0] - x0, self.anchor[1] - y0
        return Art(functional.pad(self.texture, margins), anchor, self.opaque, doubt)

    def enlarged(self, times: int) -> "Art":
        """The same artwork, blurred, on texels that are `times` smaller."""
        texture = functional.interpolate(self.texture[None], scale_factor=times, mode="bilinear")[0]
        doubt = None if self.doubt is None else self.doubt.repeat(times, 0).repeat(times, 1)
        return Art(texture, (self.anchor[0] * times, self.anchor[1] * times), self.opaque, doubt)

    def trimmed(self, margin: int) -> "Art":
        """The same artwork with this much empty canvas round it."""
        x0, y0, x1, y1 = self.outline
        return self.reframed((x0 - margin, y0 - margin, x1 + margin, y1 + margin)) if x1 > x0 else self
