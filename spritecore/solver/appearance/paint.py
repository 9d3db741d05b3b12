"""The Paint step for a sprite: its texture in closed form, from what the frames show and the prior on its alpha."""

from dataclasses import replace

import numpy as np

from spritecore.model.affine import inverse_of
from spritecore.solver.appearance.back_projection import Evidence, gather
from spritecore.solver.appearance.matte import guess_matte, least_alpha, paint
from spritecore.solver.appearance.over_backdrop import Sighting
from spritecore.solver.appearance.view_selection import sprite_views
from spritecore.solver.imaging.inpaint import spread
from spritecore.solver.imaging.masks import (
    blur,
    commonest,
    dilate,
    erode,
    filled,
    hardened,
    length,
    likeness,
    slope,
    touching,
    warp,
)
from spritecore.solver.proposals.from_box import MARGIN
from spritecore.solver.state.frames import to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, chained, matrices_of
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import FAINT, TRACE, Art

COARSE_OUTLIER, FINE_OUTLIER = 0.2, 0.05
"""The colour error beyond which a frame's say stops growing: large to learn a texture, and small to sharpen it."""
REFIT_OUTLIER = 0.5
"""The same, in a quick refit."""
MEASURED = 60
"""A texel's alpha is worth counting at this precision, which is an error of 0.13."""
UNSEEN = 0.02
"""A texel whose observations weigh less than this share of one clear frame is treated as never shown."""
NOISE_MARGIN = 1.8
"""A texel that one clear frame shows has to differ from its backdrop by this many times the noise."""
ROOM, BOUNDS_SLACK = 0.1, 0.2
"""As shares of its radius, how far a texture can grow in one solve, and how far beyond its bounds."""
OWN_SCATTER, NEW_SCATTER = np.float32(0.4), np.float32(2)
"""How much of the frames' disagreement a texel has to exceed where the artwork is already, and on new ground."""
PANEL_ALPHA, MOST_PANEL_ALPHA, PANEL_SPREAD = 0.15, 0.9, 0.12
"""A translucent panel's alpha lies between the first two, and the quartiles of its measurements this close together."""
PANEL_INSIDE, PANEL_PLAIN = 0.3, 0.8
"""At least the first share of a panel is well inside its edge, and over the second share of that has one colour."""
POOLS = (2, 3.0), (0, 1.0)
"""The radii over which measurements of alpha are pooled in turn, and how many each pool is worth."""
SIGMAS = 4
"""A measurement that is this many standard errors from the prior moves it half the way."""
LEAST_SHIFT, EDGE_SLOPE = 0.03, 0.3
"""A smaller change to the prior is not made, and nor is a pooled one where the prior is this steep."""
CLEAR_SHARE, SURE_DOUBT = 0.7, 0.01
"""No other layer can be at fault for a texel that is clear this share of the time, over a background this sure."""
VISIBLE_CHANGE, OWN_DISTANCE = 0.05, 0.08
"""Elsewhere a texel is gained if it differs this much from its backdrop, in a colour this near the sprite's."""


def repaint_sprite(stack: Stack, index: int, views: int, outlier: float = COARSE_OUTLIER) -> Stack:
    """Solve a texture with room to grow."""
    layer = stack.layers[index]
    roomy = layer.art.trimmed(MARGIN + int(ROOM * layer.art.radius))
    return solve_sprite(stack.put(index, layer.with_art(roomy)), index, views, outlier)


def solve_sprite(stack: Stack, index: int, views: int, outlier: float = COARSE_OUTLIER) -> Stack:
    layer, noise = stack.layers[index], stack.footage.noise
    art = layer.art
    frames, weights = sprite_views(stack, index, views)
    if not len(frames):
        return stack
    evidence = gather(stack, index, frames, weights, outlier)
    seen = evidence.weight > UNSEEN
    doubt = _backdrop_doubt(stack, layer, frames)
    # New ground has to be won on nearly every frame, or a neighbour's error would be taken for artwork.
    tolerance = noise * NOISE_MARGIN / np.sqrt(evidence.weight.clip(UNSEEN, 1)) + doubt
    tolerance += evidence.scatter * np.where(dilate(art.alpha > FAINT, 1), OWN_SCATTER, NEW_SCATTER)
    seen_as_own = seen & _may_own(layer, evidence, doubt)
    look = np.where(seen_as_own[..., None], evidence.look, evidence.behind)
    solid = (doubt > 2 * noise) & erode(art.alpha > 0.9, 1) & seen
    opacity = _panel_opacity(evidence, art, noise + doubt)
    sighting = Sighting(look, evidence.behind, tolerance, noise, solid if solid.any() else None, opacity)
    prior, colour = guess_matte(sighting)
    alpha = _weigh(evidence, prior, noise + doubt) * seen_as_own
    straight = colour / np.maximum(prior, 1e-3)[..., None]
    as_seen = look + (alpha[..., None] - 1) * evidence.behind
    guess = np.where((prior > 0)[..., None], straight * alpha[..., None], as_seen)
    texture = paint(sighting, alpha, guess)
    # A separate piece outside the box is another sprite's error.
    texture *= touching(texture[..., 3] > 0, _bounded(layer))[..., None]
    texture = _complete(texture, seen, _ever_on_frame(stack, layer, frames) & _bounded(layer, BOUNDS_SLACK))
    invented = (~seen & (texture[..., 3] > 0)).astype(np.float32)
    return stack.put(index, layer.with_art(Art(to_planes(texture, art.texture.device), art.anchor, doubt=invented)))


def refit_sprite(stack: Stack, index: int, frames: np.ndarray) -> Stack:
    """A quick update by least squares alone, for comparing hypotheses."""
    layer = stack.layers[index]
    evidence = gather(stack, index, frames, np.ones(len(frames)), REFIT_OUTLIER)
    seen = evidence.weight > UNSEEN
    shift = (evidence.alpha - layer.art.alpha) * evidence.variety / (evidence.variety + 1e-3)
    alpha = (layer.art.alpha + shift).clip(0, 1)
    change = evidence.look - evidence.behind
    alpha = np.maximum(alpha, least_alpha(evidence.look, evidence.behind)).clip(0, 1)[..., None]
    colour = (change + alpha * evidence.behind).clip(0, alpha)
    texture = np.where(seen[..., None], np.dstack([colour, alpha]), layer.art.image)
    return stack.put(index, layer.with_art(replace(layer.art, texture=to_planes(texture, stack.footage.device))))


def _backdrop_doubt(stack: Stack, layer: Layer, frames: np.ndarray) -> np.ndarray:
    """(h, w) how unsure the background is behind each texel, on the frames where it is surest."""
    background = stack.layers[0]
    doubt = background.art.doubt
    if doubt is None or not doubt.any():
        return np.zeros(layer.art.size[::-1], np.float32)
    least = np.full(layer.art.size[::-1], np.inf, np.float32)
    frames = frames[layer.poses[frames, OPACITY] > 0.5]
    there = inverse_of(matrices_of(background.poses[frames], background.art.anchor))
    for back, own in zip(there, matrices_of(layer.poses[frames], layer.art.anchor), strict=True):
        least = np.minimum(least, 1 + warp(doubt - 1, chained(back, own), layer.art.size))
    return np.where(least < 0.5, least.clip(min=0), 0)


def _panel_opacity(evidence: Evidence, art: Art, noise: np.ndarray) -> float | None:
    """The opacity of a translucent panel of one colour, if something has passed behind any part of it."""
    inside = erode(art.alpha > PANEL_ALPHA, 2) & (evidence.weight > UNSEEN)
    measured = evidence.alpha[inside & (evidence.precision(noise) > MEASURED)]
    if len(measured) < 0.005 * inside.sum() + 10 or inside.sum() < PANEL_INSIDE * (art.alpha > PANEL_ALPHA).sum():
        return None
    low, opacity, high = np.percentile(measured, [25, 50, 75]).tolist()
    if high - low > PANEL_SPREAD or not PANEL_ALPHA < opacity < MOST_PANEL_ALPHA:
        return None
    colours = evidence.look[inside] - (1 - opacity) * evidence.behind[inside]
    return opacity if (length(colours - commonest(colours)) < 0.02 + 2 * noise[inside]).mean() > PANEL_PLAIN else None


def _weigh(evidence: Evidence, prior: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The prior's alpha, except where the frames contradict it beyond doubt."""
    precision = evidence.precision(noise)
    measured = evidence.alpha.clip(0, 1)
    alpha = prior
    for radius, worth in POOLS:
        pooled = blur(precision, radius).clip(min=0) + 1e-6
        gap = blur(precision * (measured - alpha), radius) / pooled
        strength = (gap**2 * pooled * worth / SIGMAS**2) ** 2
        shift = gap * strength / (1 + strength)
        if radius:
            shift *= (prior > 0) & (slope(prior) < EDGE_SLOPE)
        alpha = (alpha + np.where(np.abs(shift) > LEAST_SHIFT, shift, 0)).clip(0, 1)
    return np.where(evidence.weight > UNSEEN, alpha, 0).astype(np.float32)


def _ever_on_frame(stack: Stack, layer: Layer, frames: np.ndarray) -> np.ndarray:
    """(h, w) texels that lie inside the frame, or next to it, on any of these frames."""
    size = stack.footage.size
    reach = layer.art.reach(layer.poses[frames], (0, 0, *layer.art.size))
    if ((reach[:, :2] >= 0) & (reach[:, 2:] <= size)).all(1).any():
        return np.ones(layer.art.size[::-1], bool)
    frame = np.ones(size[::-1], np.uint8)
    return dilate(np.any([warp(frame, matrix, layer.art.size) for matrix in layer.matrices[frames]], 0), 2)


def _bounded(layer: Layer, slack: float = 0) -> np.ndarray:
    """(h, w) the texels within the sprite's bounds, widened by a share of its size."""
    if layer.bounds is None:
        return np.ones(layer.art.size[::-1], bool)
    margin = slack * layer.art.radius * np.array([-1, -1, 1, 1])
    x0, y0, x1, y1 = (layer.bounds + margin + layer.art.anchor * 2).round().clip(0, layer.art.size * 2).astype(int)
    return filled((x0, y0, x1, y1), layer.art.size)


def _may_own(layer: Layer, evidence: Evidence, doubt: np.ndarray) -> np.ndarray:
    """(h, w) texels that the sprite has or may gain. Where others could be at fault, it gains only its own colours."""
    art = layer.art
    owned = dilate(art.alpha > TRACE, 1)
    shared = ~owned & ((erode(evidence.clear, 1) < CLEAR_SHARE) | (doubt > SURE_DOUBT))
    allowed = owned | (_bounded(layer, BOUNDS_SLACK) & ~shared)
    bold = art.image[art.alpha > 0.7 * art.alpha.max()]
    shared &= _bounded(layer) & (length(evidence.look - evidence.behind) > VISIBLE_CHANGE)
    familiar = np.zeros_like(owned)
    familiar[shared] = likeness(evidence.look[shared], bold[:, :3] / bold[:, 3:]) < OWN_DISTANCE
    return allowed | dilate(familiar, 1)


def _complete(texture: np.ndarray, seen: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Continue the artwork into the `wanted` texels that something always hides."""
    if seen.all():
        return texture
    known = erode(seen, 1)
    alpha = spread(texture[..., 3:], known)[..., 0]
    alpha = hardened(alpha) * wanted
    bold = known & (texture[..., 3] > 0.5)
    if not (alpha[~seen] > 0).any() or not bold.any():
        return texture * seen[..., None]
    colour = spread(texture[..., :3] / np.maximum(texture[..., 3:], 1e-3), bold).clip(0, 1)
    invented = np.dstack([colour * alpha[..., None], alpha])
    return np.where((~known & (alpha > texture[..., 3]) | ~seen)[..., None], invented, texture)
