"""Cut a sprite out of one picture, for when it never leaves and so no frame shows what is behind it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from spritecore.solver.appearance.matte import guess_matte, paint
from spritecore.solver.appearance.over_backdrop import Sighting
from spritecore.solver.background.paint import MASKED, patched
from spritecore.solver.imaging.inpaint import inpaint, spread
from spritecore.solver.imaging.masks import (
    Rectangle,
    area,
    dilate,
    dot,
    erode,
    extent,
    filled,
    grown,
    holes,
    hull,
    length,
    likeness,
    pieces,
    subsample,
    totals,
    touching,
    warp,
    within,
)
from spritecore.solver.proposals.from_box import Hint, belonging, new_layer
from spritecore.solver.proposals.nested_boxes import claimed, on_smooth, ring
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.state.frames import to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.stack import Stack

LEAST_SHARE, LEAST_PIXELS = 0.01, 3
"""A box holds nothing if its mask is less than this share of it, or this many pixels."""
LEAST_OWN = 0.3
"""The colours in a box leave out other boxes only if more than this share of it remains."""
INSIDE_SAMPLES, CANDIDATES, VOTERS = 3000, 400, 1000
"""The most pixels sampled in a box, tried as the sprite's colour, and compared with each on either side of the box."""
NOVELTY_PERCENTILE = 3
"""A colour's novelty is this percentile of its distances from the pixels round the box."""
LEAST_ALPHA, OFF_LINE = 0.3, 0.25
"""A pixel of the mask is this share of the way from the backdrop to the colour, and under this share off that line."""
LEAST_WIDTH, LEAST_HEIGHT = 0.7, 0.6
"""The shares of the box that a mask by colour has to span."""
FOREIGN, MOST_STRAY = 0.1, 0.15
"""A colour this far from all round the box is foreign. Such pixels outside the mask stay under this share of it."""
PRINTED_SHARE, CONVEXITY = 0.3, 0.9
"""A hole is print if this share of it is foreign. Then all holes are, in a shape that fills this share of its hull."""
THICK_SHARE, PLAIN_PERCENTILE = 0.2, 70
"""A mask is thick if this share of it is well inside its edge. Then this percentage of that has to be the colour."""
FIT_SLACK = 0.1
"""The model's first mask is taken whose extent fits the box within this much of the best one's."""
LEAST_GRAB, GRAB_ITERATIONS = 25, 3
"""GrabCut runs on boxes of at least this many pixels, for this many iterations."""


def lift(
    stack: Stack, hint: Hint, image: np.ndarray, rivals: Sequence[Hint], segmenter: Segmenter
) -> tuple[Stack, Layer] | None:
    """The stack with the boxed thing erased from it, and a layer of that thing. None if the box holds nothing."""
    footage = stack.footage
    noise, size = footage.noise, footage.size
    others = claimed(hint, rivals, size)
    found = on_smooth(image, hint, others, noise)
    if found is None:
        mask = _by_colour(image, hint, others, noise)
        if mask is None:
            mask = _by_model(image, hint, segmenter)
        behind, doubt = inpaint(image, ~dilate(mask, 1))
        solid = erode(mask, 1)
    else:
        mask, behind = found
        doubt, solid = np.zeros(mask.shape, np.float32), np.zeros_like(mask)
    if mask.sum() < max(LEAST_SHARE * area(hint.box), LEAST_PIXELS):
        return None
    region = within(hint.window(size))
    taken = dilate(mask, 1)
    look = np.where(taken[..., None], image, behind)[region]
    sighting = Sighting(look, behind[region], 2 * noise + 0.5 * doubt[region], noise, solid[region])
    texture = paint(sighting, *guess_matte(sighting))
    if not texture[..., 3].any():
        return None
    return _erase(stack, hint.frame, image, taken, behind, doubt), new_layer(footage, hint, texture)


def _by_colour(image: np.ndarray, hint: Hint, others: np.ndarray, noise: float) -> np.ndarray | None:
    """The mask of text or a plain shape: one colour that spans the box, is rare round it, and leaves only backdrop."""
    size = image.shape[1::-1]
    box, around = filled(hint.box, size), ring(hint, size, others)
    own = box & ~others if (box & ~others).sum() > LEAST_OWN * box.sum() else box
    if not around.any():
        return None
    outside, exact = image[around], 2 * noise + 0.02
    colour, novelty = _own_colour(subsample(image[own], INSIDE_SAMPLES), outside, exact)
    distance = length(image - colour)
    window = filled(hint.window(size), size)
    core = (distance < max(0.5 * novelty, exact)) & window
    behind, _ = inpaint(image, ~dilate(core, 2))
    for _ in range(2):
        toward = colour - behind
        alpha = dot(image - behind, toward) / (dot(toward, toward) + 1e-3)
        on_line = length(image - behind - alpha[..., None] * toward) < OFF_LINE * length(toward) + exact
        mask = belonging(touching((alpha > LEAST_ALPHA) & on_line & window | core, core), hint)
        behind, _ = inpaint(image, ~dilate(mask, 1))
    x0, y0, x1, y1 = extent(mask & box)
    if x1 - x0 < LEAST_WIDTH * (hint.box[2] - hint.box[0]) or y1 - y0 < LEAST_HEIGHT * (hint.box[3] - hint.box[1]):
        return None
    foreign = np.zeros_like(mask)
    foreign[window] = likeness(image[window], outside) > FOREIGN
    foreign &= ~dilate(mask, 1) | (~on_line & ~mask)
    labels, count = pieces(holes(mask), 4)
    printed = totals(labels, count, foreign) > PRINTED_SHARE * totals(labels, count)
    printed[0] = False
    if erode(mask, 2).any() and printed.any():
        mask |= holes(mask) if (mask | holes(mask)).sum() > CONVEXITY * hull(mask).sum() else printed[labels]
    stray = (foreign & own & ~mask).sum()
    inner = erode(mask, 2)
    fill = inner & ~holes(core)
    thick = inner.sum() > THICK_SHARE * mask.sum()
    plain = not (thick and fill.any()) or np.percentile(distance[fill], PLAIN_PERCENTILE) < exact
    return mask if stray < MOST_STRAY * mask.sum() and plain else None


def _own_colour(inside: np.ndarray, outside: np.ndarray, exact: float) -> tuple[np.ndarray, np.floating]:
    """The colour that best tells the (n, 3) pixels in a box from those round it, and its distance from those."""
    candidates = subsample(inside, CANDIDATES)
    distances, beyond = (length(candidates[:, None] - subsample(pixels, VOTERS)) for pixels in (inside, outside))
    # Colours that fill whole pixels repeat exactly, and thin strokes at least stand out from everything round the box.
    repeats = ((distances < exact).mean(1) - 2 * (beyond < exact).mean(1)).clip(min=0)
    novelty = np.percentile(beyond, NOVELTY_PERCENTILE, axis=1)
    best = (repeats**0.5 * (novelty + 0.03)).argmax()
    return candidates[best], novelty[best]


def _by_model(image: np.ndarray, hint: Hint, segmenter: Segmenter) -> np.ndarray:
    size = image.shape[1::-1]
    x0, y0, x1, y1 = hint.box
    view = grown(hint.box, max(x1 - x0, y1 - y0) // 2 + 4, size)
    box = x0 - view[0], y0 - view[1], x1 - view[0], y1 - view[1]
    picture = np.ascontiguousarray(image[within(view)])
    masks = segmenter.segment(picture, box)
    if masks is None:
        masks = _grab(picture, box)[None]
    boxed = filled(box, picture.shape[1::-1])

    def fit(mask: np.ndarray) -> float:
        outline = filled(extent(mask), mask.shape[::-1])
        return float((outline & boxed).sum() / (outline | boxed).sum())

    fits = [fit(mask) for mask in masks]
    result = np.zeros(size[::-1], bool)
    result[within(view)] = next(mask for mask, value in zip(masks, fits, strict=True) if value >= max(fits) - FIT_SLACK)
    return belonging(result, hint)


def _grab(picture: np.ndarray, box: Rectangle) -> np.ndarray:
    """A mask from colour statistics alone."""
    labels = np.where(filled(box, picture.shape[1::-1]), cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    if labels.all() or area(box) < LEAST_GRAB:
        return labels > 0
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut((picture * 255).astype(np.uint8), labels, box, *models, GRAB_ITERATIONS, cv2.GC_INIT_WITH_MASK)
    return labels == cv2.GC_PR_FGD


def _erase(
    stack: Stack, frame: int, image: np.ndarray, mask: np.ndarray, behind: np.ndarray, doubt: np.ndarray
) -> Stack:
    """Paint out the masked part of the picture from every layer that holds it."""
    for index, layer in enumerate(stack.layers):
        if not layer.present[frame]:
            continue
        art = layer.art
        masked, picture, backdrop, unsure = (
            warp(plane, layer.matrices[frame], art.size) for plane in (mask.astype(np.float32), image, behind, doubt)
        )
        colour, alpha = art.image[..., :3], art.image[..., 3:]
        holds = (masked > MASKED) & (alpha[..., 0] > 0)
        if art.opaque:
            holds &= dilate(length(colour - picture) < length(colour - backdrop), 1)
            art = patched(art, holds, backdrop, unsure)
        else:
            holds &= dilate(length(colour - alpha * picture) < 0.1 * alpha[..., 0] + 0.01, 1)
            art = replace(art, texture=to_planes(spread(art.image, ~holds), stack.footage.device))
        stack = stack.put(index, layer.with_art(art))
    return stack
