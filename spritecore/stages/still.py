"""Cut a sprite out of one picture, for when it never leaves and so no frame shows what is behind it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from spritecore.stages.cutout import Hint, belonging, new_layer
from spritecore.stages.footage import to_planes
from spritecore.stages.inpaint import inpaint, spread
from spritecore.stages.layer import Layer
from spritecore.stages.masks import (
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
    totals,
    touching,
    warp,
    within,
)
from spritecore.stages.matte import guess_matte, paint
from spritecore.stages.nested import claimed, on_smooth, ring
from spritecore.stages.segmenter import Segmenter
from spritecore.stages.sighting import Sighting
from spritecore.stages.stack import Stack
from spritecore.stages.texture import background_art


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
    if mask.sum() < max(0.01 * area(hint.box), 3):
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
    own = box & ~others if (box & ~others).sum() > 0.3 * box.sum() else box
    if not around.any():
        return None
    inside, outside = image[own], image[around]
    inside = inside[:: len(inside) // 3000 + 1]
    # Colours that fill whole pixels repeat exactly, and thin strokes at least stand out from everything round the box.
    candidates = inside[:: len(inside) // 400 + 1]
    distances, beyond = (
        length(candidates[:, None] - pixels[:: len(pixels) // 1000 + 1]) for pixels in (inside, outside)
    )
    exact = 2 * noise + 0.02
    novelty = np.percentile(beyond, 3, axis=1)
    scores = ((distances < exact).mean(1) - 2 * (beyond < exact).mean(1)).clip(min=0) ** 0.5 * (novelty + 0.03)
    colour = candidates[scores.argmax()]
    distance = length(image - colour)
    window = filled(hint.window(size), size)
    core = (distance < max(0.5 * novelty[scores.argmax()], exact)) & window
    behind, _ = inpaint(image, ~dilate(core, 2))
    for _ in range(2):
        toward = colour - behind
        alpha = dot(image - behind, toward) / (dot(toward, toward) + 1e-3)
        on_line = length(image - behind - alpha[..., None] * toward) < 0.25 * length(toward) + exact
        mask = belonging(touching((alpha > 0.3) & on_line & window | core, core), hint)
        behind, _ = inpaint(image, ~dilate(mask, 1))
    x0, y0, x1, y1 = extent(mask & box)
    if x1 - x0 < 0.7 * (hint.box[2] - hint.box[0]) or y1 - y0 < 0.6 * (hint.box[3] - hint.box[1]):
        return None
    foreign = np.zeros_like(mask)
    foreign[window] = likeness(image[window], outside) > 0.1
    foreign &= ~dilate(mask, 1) | (~on_line & ~mask)
    labels, count = pieces(holes(mask), 4)
    printed = totals(labels, count, foreign) > 0.3 * totals(labels, count)
    printed[0] = False
    if erode(mask, 2).any() and printed.any():
        mask |= holes(mask) if (mask | holes(mask)).sum() > 0.9 * hull(mask).sum() else printed[labels]
    stray = (foreign & own & ~mask).sum()
    thick = erode(mask, 2).sum() > 0.2 * mask.sum()
    plain = (
        np.percentile(distance[erode(mask, 2) & ~holes(core)], 70) < exact
        if thick and (erode(mask, 2) & ~holes(core)).any()
        else True
    )
    return mask if stray < 0.15 * mask.sum() and plain else None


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
    result[within(view)] = next(mask for mask, value in zip(masks, fits, strict=True) if value >= max(fits) - 0.1)
    return belonging(result, hint)


def _grab(picture: np.ndarray, box: Rectangle) -> np.ndarray:
    """A mask from colour statistics alone."""
    labels = np.where(filled(box, picture.shape[1::-1]), cv2.GC_PR_FGD, cv2.GC_BGD).astype(np.uint8)
    if labels.all() or area(box) < 25:
        return labels > 0
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut((picture * 255).astype(np.uint8), labels, box, *models, 3, cv2.GC_INIT_WITH_MASK)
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
        holds = (masked > 0.3) & (alpha[..., 0] > 0)
        if art.opaque:
            holds &= dilate(length(colour - picture) < length(colour - backdrop), 1)
            before = np.zeros_like(unsure) if art.doubt is None else art.doubt
            art = background_art(
                np.where(holds[..., None], backdrop, colour), np.where(holds, unsure, before), art, holds | (before > 0)
            )
        else:
            holds &= dilate(length(colour - alpha * picture) < 0.1 * alpha[..., 0] + 0.01, 1)
            art = replace(art, texture=to_planes(spread(art.image, ~holds), stack.footage.device))
        stack = stack.put(index, layer.with_art(art))
    return stack
