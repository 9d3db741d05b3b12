"""Graphics that are neither lettering nor panels: logos, badges, underlines.

Nothing is assumed about their look. They are what holds still while the footage round it changes, or, where the
footage is still too, what was not there before.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import (
    Rectangle,
    close,
    dilate,
    erode,
    grown,
    holes,
    largest_channel,
    length,
    pieces,
    rim,
    slope,
    totals,
    within,
)
from spritecore.solver.overlays.overlay import TRUSTED
from spritecore.solver.overlays.unmixing import unmix

ALIVE = 0.03
"""Footage changes if its trusted colour strays this far from its mean."""
EDGE = 0.08
"""The least step of an emblem's outline."""
MOST = 0.75
"""The share of an emblem's outline that must be an edge, and of its surroundings that must be footage."""
PURE = 0.35
"""The share of a mark that must be steadily of its lettering's very ink."""
SMALLEST, LARGEST = 8, 0.4
"""An emblem's longer side, in pixels and as a share of the frame's."""


def restlessness(views: np.ndarray) -> np.ndarray:
    """(h, w) how far each pixel of (n, h, w, 3) uint8 views strays from its mean."""
    mean = views.mean(0, dtype=np.float32)
    return sum((length((view - mean) @ TRUSTED.T) for view in views), np.zeros(mean.shape[:2], np.float32)) / (
        255 * len(views)
    )


def sight_emblems(views: np.ndarray, taken: np.ndarray) -> list[Rectangle]:
    """Boxes round the edges that all the views share, where the footage on every side changes."""
    lasting = np.zeros(taken.shape, bool)
    for axis in (0, 1):
        rises, falls = np.zeros((2, *views.shape[1:]), np.uint8)
        for view in views:
            before, after = np.roll(view, 1, axis), np.roll(view, -1, axis)
            rises += cv2.subtract(after, before) > 255 * EDGE
            falls += cv2.subtract(before, after) > 255 * EDGE
        lasting |= largest_channel(np.maximum(rises, falls)) > MOST * len(views)
    joined = close(lasting & ~dilate(taken, 2), max(taken.shape) // 150 + 1)
    facts = cv2.connectedComponentsWithStats(joined.view(np.uint8))[2]
    alive, size = restlessness(views) > ALIVE, taken.shape[::-1]
    boxes = []
    for x0, y0, width, height, mass in facts[1:].tolist():
        x1, y1 = x0 + width, y0 + height
        box = x0, y0, x1, y1
        if mass > 3 * SMALLEST and min(width, height) > SMALLEST and max(width, height) < LARGEST * max(size):
            near = within(grown(box, 6, (size[0], size[1])))
            if (alive & ~lasting)[near][rim(alive[near].shape[::-1], 3)].mean() > MOST:
                boxes.append(box)
    return boxes


def matte_emblem(
    views: np.ndarray, zone: np.ndarray, bare: Sequence[np.ndarray], known: np.ndarray, ink: np.ndarray | None
) -> np.ndarray:
    """(h, w, 4) premultiplied, of what lies wholly within an (h, w) zone and is not mostly `known` already.

    Beside lettering, whose `ink` is given, it is only what has that ink.
    """
    held, straying = views.mean(0, dtype=np.float32) / 255, restlessness(views)
    changes = np.array([length((held - picture / np.float32(255)) @ TRUSTED.T) for picture in bare])
    usual = spread(straying[..., None], ~zone)[..., 0]
    for _ in range(2):
        still = zone & (straying < 0.6 * usual) & (usual > ALIVE)
        usual = spread(straying[..., None], ~dilate(still, 2))[..., 0]
    if ink is not None:
        distance = length((held - ink) @ TRUSTED.T)
        labels, count = pieces(distance < 0.45 * np.median(distance))
        pure = totals(labels, count, (distance < EDGE) & (straying < ALIVE / 2)) > PURE * totals(labels, count)
        inked = pure[labels] & (labels > 0)
        plain = slope(distance) < EDGE / 2
        footage = (distance > 2 * EDGE) & (plain | (straying > ALIVE))
        shape = _whole_pieces(inked & (changes.min(0) > EDGE if len(bare) else True), footage, held, zone, known)
    elif not (shape := _whole_pieces(still, straying > ALIVE, held, zone, known)).any() and len(bare):
        shape = _whole_pieces(
            (changes.min(0) > EDGE) & (straying < ALIVE), changes.min(0) < EDGE / 2, held, zone, known
        )
        return cut_out(held, shape, bare[int(changes.mean((1, 2)).argmin())] / np.float32(255))
    # Blending shrinks the footage's changes by as much as it hides.
    core = erode(shape, 1) & still
    through = float(np.median((straying / usual.clip(1e-3))[core])) if core.any() else 0
    return cut_out(held, shape, spread(held, ~dilate(shape, 2) & ~known), 1 if through < 0.25 else 1 - through)


def _whole_pieces(
    mask: np.ndarray, footage: np.ndarray, held: np.ndarray, zone: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """The pieces of a mask that have an edge all round, with `footage` beyond it."""
    labels, count = pieces(mask)
    edges = np.max([slope(np.ascontiguousarray(held[..., channel])) for channel in range(3)], 0) > 1.5 * EDGE
    kept, beyond = np.zeros_like(mask), ~dilate(mask, 2) & ~known
    for label in np.flatnonzero(np.bincount(labels.ravel(), minlength=count) > 2 * SMALLEST):
        piece = (labels == label) & mask
        outline, around = piece & ~erode(piece, 1), dilate(piece, 4) & beyond
        if (
            label
            and around.any()
            and zone[dilate(piece, 1)].all()
            and (piece & ~known).sum() > max(2 * SMALLEST, 0.2 * piece.sum())
        ):
            kept |= piece & (edges[outline].mean() > MOST) & (footage[around].mean() > MOST)
    return kept | (holes(kept) & ~footage & ~dilate(footage, 3))


def cut_out(held: np.ndarray, shape: np.ndarray, behind: np.ndarray, opacity: float = 1) -> np.ndarray:
    """(h, w, 4) premultiplied: a shape of an (h, w, 3) picture, with a soft edge, less what lies `behind` it."""
    if not shape.any():
        return np.zeros((*shape.shape, 4), np.float32)
    own = ((held - (1 - opacity) * behind) / opacity).clip(0, 1).astype(np.float32)
    core = erode(shape, 1)
    # Where the shape is too thin to have a core, its own colours are the best there are.
    core |= shape & ~dilate(core, 2)
    colours = spread(own, core)
    prior = cv2.GaussianBlur(shape.astype(np.float32), (0, 0), 0.6) * opacity
    alpha = np.where(core, opacity, unmix(held, colours, behind, ALIVE, prior, 0.3).clip(0, opacity) * dilate(shape, 1))
    return np.dstack([colours * alpha[..., None], alpha]).astype(np.float32)
