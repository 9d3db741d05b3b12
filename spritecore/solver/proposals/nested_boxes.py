"""Boxes on top of other things. What a box holds is painted out of the plate, and out of any larger plain sprite."""

from collections.abc import Sequence

import numpy as np

from spritecore.solver.background.paint import MASKED, patched
from spritecore.solver.imaging.inpaint import inpaint, smooth_surface, spread
from spritecore.solver.imaging.masks import (
    area,
    close,
    commonest,
    dilate,
    erode,
    extent,
    filled,
    grown,
    hardened,
    hull,
    length,
    likeness,
    slope,
    touching,
    warp,
    within,
)
from spritecore.solver.proposals.from_box import Hint, belonging
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.stack import Stack

PLAIN_COLOURS, PLAIN = 3, 0.85
"""A sprite is plain if this many of its commonest colours cover this share of it."""
LEAST_RING = 0.25
"""The ring round a box leaves out other boxes only if more than this share of it remains."""
LIES_ON = 0.8
"""A box lies on another that covers more than this share of it."""
SMOOTH_SHARE = 0.7
"""A backdrop is smooth if one surface fits this share of the ring."""
LEAST_SPAN = 0.3
"""What stands out from a smooth plate is painted out if its extent is more than this share of the box."""
LEAST_MOVED = 0.03
"""A remnant is looked for if this share of the box differs from the plate."""
REMNANT_REACH = 0.3
"""It is looked for this share of the box's size beyond it."""
STRANGE, STARK, STRAYS = 0.1, 0.25, 0.04
"""A colour is strange, or starkly so, this far from the surroundings' colours, passing over this share of them."""
KINDRED = 0.3
"""A remnant's colour is nearer to the sprite's than this share of its distance from the surroundings'."""
LEAST_REMNANT, LEAST_STARK = 0.12, 0.02
"""A remnant covers the first share of the box, or the second in stark colours."""
SMALLER_BOX = 0.85
"""A box with less than this share of another's area may hold something that lies on that one's sprite."""
UNBOXED_SHARE, UNBOXED_PIXELS = 0.08, 10
"""A sprite's own colours are known if this share of it, and this many pixels more, lie outside the smaller boxes."""
LEAST_COLOUR = 0.05
"""A further colour of a plain sprite is looked for while more than this share of it is unaccounted for."""


def ring(hint: Hint, size: tuple[int, int], others: np.ndarray) -> np.ndarray:
    """The pixels just outside the box that no other box claims."""
    around = filled(grown(hint.window(size), 2, size), size) & ~filled(grown(hint.box, 1, size), size)
    return around & ~others if (around & ~others).sum() > LEAST_RING * around.sum() else around


def claimed(hint: Hint, rivals: Sequence[Hint], size: tuple[int, int]) -> np.ndarray:
    """(height, width) the boxes of other sprites, except those that this one lies on."""
    others = np.zeros(size[::-1], bool)
    for rival in rivals:
        if filled(rival.box, size)[within(hint.box)].mean() <= LIES_ON:
            others |= filled(grown(rival.box, 1, size), size)
    return others


def on_smooth(image: np.ndarray, hint: Hint, others: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray] | None:
    """The mask of what the box holds and the backdrop, if a flat colour or a gradient runs round the box."""
    size = image.shape[1], image.shape[0]
    region = within(grown(hint.window(size), 2, size))
    tolerance = 2 * noise + 0.006
    surface, share = smooth_surface(image[region], ring(hint, size, others)[region], tolerance)
    if share < SMOOTH_SHARE:
        return None
    behind = image.copy()
    behind[region] = surface
    return belonging(length(image - behind) > tolerance, hint), behind


def clear_plate(stack: Stack, hints: Sequence[Hint]) -> Stack:
    """Remove from the plate the boxed sprites that never leave it."""
    size = stack.footage.size
    for hint in sorted(hints, key=lambda hint: area(hint.box)):
        background, others = stack.layers[0], claimed(hint, hints, size)
        plate = stack.backdrop(hint.frame)
        found = on_smooth(plate, hint, others, stack.footage.noise)
        if found is None:
            mask = _remnant(plate, stack.footage.image(hint.frame), hint, others, stack.footage.noise)
            behind, doubt = inpaint(plate, ~mask)
        else:
            mask = dilate(found[0], 1) & (area(extent(found[0])) > LEAST_SPAN * area(hint.box))
            behind, doubt = found[1], np.zeros(mask.shape, np.float32)
        if mask.any():
            stack = stack.put(0, painted_over(background, hint.frame, mask, behind, doubt))
    return stack


def _remnant(plate: np.ndarray, image: np.ndarray, hint: Hint, others: np.ndarray, noise: float) -> np.ndarray:
    """What a busy plate kept of a sprite that moves a little: it has the sprite's colours, not the surroundings'."""
    size = image.shape[1], image.shape[0]
    box = filled(hint.box, size)
    moved = box & ~others & (length(image - plate) > 3 * noise + 0.03 + 0.3 * slope(plate))
    if moved.sum() < LEAST_MOVED * box.sum():
        return np.zeros_like(box)
    search = filled(grown(hint.box, int(REMNANT_REACH * area(hint.box) ** 0.5), size), size)
    strange = likeness(plate[search], image[ring(hint, size, others)], strays=STRAYS)
    suspect = np.zeros_like(box)
    suspect[search] = (strange > STRANGE) & (likeness(plate[search], image[moved]) < KINDRED * strange)
    stark = np.zeros_like(box)
    stark[search] = strange > STARK
    suspect = touching(close(suspect, 1), (erode(suspect, 1) | suspect & stark) & box & ~others)
    if (suspect & box).sum() < LEAST_REMNANT * box.sum() and (suspect & stark & box).sum() < LEAST_STARK * box.sum():
        return np.zeros_like(box)
    return dilate(hull(suspect) if hull(suspect).sum() < 2 * suspect.sum() else suspect, 2)


def painted_over(background: Layer, frame: int, mask: np.ndarray, behind: np.ndarray, doubt: np.ndarray) -> Layer:
    """The background with part of it replaced by a picture in one frame's pixels."""
    art = background.art
    behind = behind if background.tints is None else behind - background.tints[frame]
    masked, picture, unsure = (
        warp(plane, background.matrices[frame], art.size, extend=True)
        for plane in (mask.astype(np.float32), behind, doubt)
    )
    taken = (masked > MASKED) & (warp(np.ones_like(doubt), background.matrices[frame], art.size) > 0.5)
    return background.with_art(patched(art, taken, picture, unsure))


def without_nested(texture: np.ndarray, hint: Hint, rivals: Sequence[Hint], stack: Stack) -> np.ndarray:
    """A plain sprite's first (h, w, 4) texture, less the things in smaller boxes that are not of its colours."""
    size = stack.footage.size
    smaller = [rival for rival in rivals if area(rival.box) < SMALLER_BOX * area(hint.box)]
    boxed = np.zeros(size[::-1], bool)
    for rival in smaller:
        boxed |= filled(grown(rival.box, 1, size), size)
    boxed, body = boxed[within(hint.window(size))], texture[..., 3] > 0.5
    own = erode(body, 1) & ~boxed
    if own.sum() < UNBOXED_SHARE * body.sum() + UNBOXED_PIXELS or not (boxed & body).any():
        return texture
    colours = texture[..., :3] / np.maximum(texture[..., 3:], 0.1)
    familiar = np.zeros_like(body)
    for _ in range(PLAIN_COLOURS):
        rest = colours[own & ~familiar]
        if len(rest) > LEAST_COLOUR * own.sum():
            familiar |= length(colours - commonest(rest)) < 0.04 + 2 * stack.footage.noise
    if (familiar & own).sum() < PLAIN * own.sum():
        return texture
    foreign = np.zeros_like(body)
    for rival in smaller:
        box = filled(rival.box, size)[within(hint.window(size))]
        found = touching(erode(body, 1) & ~familiar, box)
        if (found & box).sum() > 0.5 * found.sum():
            foreign |= found
    hidden = dilate(foreign, 2) & (texture[..., 3] > 0)
    alpha = hardened(spread(texture[..., 3:], ~hidden))
    beneath = np.dstack([spread(colours, body & familiar & ~hidden) * alpha, alpha])
    return np.where(hidden[..., None], beneath, texture)
