"""One sprite on one frame, painted so that the frame comes out as the source has it."""

from collections.abc import Sequence

import numpy as np

from spritecore.render.pixels import Patch, Rectangle, premultiply, within
from spritecore.solver.imaging.masks import around, extent, largest_channel
from spritecore.solver.lifting.palette import mixtures

RIGHT = 8
"""Levels. A pixel drawn this close to the source stays as it is, and one this close to the backdrop is empty."""
SEEN = 0.25
"""A pixel of which less than this shows through what is in front says nothing of the sprite."""
BOLD = 32
"""Levels. A smaller change in a foreign colour is the codec's, and must not bring the backdrop along in the sprite."""
OPAQUE_BIAS = 0.3
"""Of two colours that match a pixel about as well, the more opaque reading wins by this much."""


def stacked(base: np.ndarray | None, layers: Sequence[Patch | None], box: Rectangle) -> np.ndarray:
    """A box of the frame, premultiplied float32: the layers over a straight uint8 frame, or over nothing."""
    shape = box[3] - box[1], box[2] - box[0], 4
    canvas = np.zeros(shape, np.float32) if base is None else premultiply(base[within(box, (0, 0))]).astype(np.float32)
    for patch in filter(None, layers):
        patch.lay_over(canvas, box)
    return canvas


def repainted(
    layers: Sequence[Patch | None],
    place: int,
    where: np.ndarray,
    source: np.ndarray,
    base: np.ndarray | None,
    palette: np.ndarray,
) -> Patch:
    """The layer at this place, changed within an (h, w) mask so that all the layers over `base` give the source."""
    own = layers[place]
    box = around([extent(where), *([own.box] if own else [])])
    pixels, front = stacked(None, [own], box), stacked(None, layers[place + 1 :], box)
    chosen = where[within(box, (0, 0))] & (front[..., 3] < 255 * (1 - SEEN))
    front, drawn, behind = front[chosen], pixels[chosen], stacked(base, layers[:place], box)[chosen]
    look = ((stacked(source, (), box)[chosen] - front) / (1 - front[:, 3:] / 255)).clip(0, 255)
    wrong = np.abs(look - drawn - (1 - drawn[:, 3:] / 255) * behind).max(1) > RIGHT
    drawn[wrong] = _matte(look[wrong], behind[wrong], drawn[wrong], palette)
    pixels[chosen] = drawn
    return Patch(box, pixels)


def held_out(patch: Patch, where: np.ndarray) -> Patch:
    """With a hole in an (h, w) mask, through which something that passes in front shows from the video."""
    return Patch(patch.box, stacked(None, [patch], patch.box) * ~where[within(patch.box, (0, 0))][..., None])


def _matte(look: np.ndarray, behind: np.ndarray, drawn: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """(n, 4) premultiplied pixels that turn `behind` into `look`.

    Alpha is that of the best match among the palette and its own colour. If none does, a bold change is opaque.
    """
    own = np.where(drawn[:, 3:] > 1, 255 * drawn[:, :3] / drawn[:, 3:].clip(min=1), palette[0])
    colours = np.concatenate([own[:, None], np.broadcast_to(palette, (len(own), *palette.shape))], 1)
    alphas, misses = mixtures(look[:, :3], behind[:, :3], colours)
    best = np.arange(len(look)), (misses - OPAQUE_BIAS * alphas).argmin(1)
    change = look - behind
    is_bold = (np.abs(change).max(1) / BOLD - 1).clip(0, 1)
    alpha = alphas[best] + (1 - alphas[best]) * (misses[best] - 1).clip(0, 1) * is_bold
    # Any less, and no colour within range would do.
    alpha = np.maximum(alpha, largest_channel(np.abs(change) / np.where(change > 0, 255 - behind, behind).clip(min=1)))
    # Over a backdrop that is itself transparent, the source's alpha tells.
    alpha = np.where(behind[:, 3] < 128, change[:, 3] / (255 - behind[:, 3]).clip(min=1), alpha).clip(0, 1)[:, None]
    colour = (look[:, :3] - (1 - alpha) * behind[:, :3]).clip(0, 255 * alpha)
    return np.c_[colour, 255 * alpha] * (np.abs(change).max(1, keepdims=True) > RIGHT)
