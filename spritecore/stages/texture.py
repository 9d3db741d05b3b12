"""Step 4: textures in closed form. Each frame's residual is pulled back to the texels, where the problem is linear."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.stages.art import Art
from spritecore.stages.cutout import MARGIN
from spritecore.stages.device import batches
from spritecore.stages.footage import LOSSY, to_image, to_planes
from spritecore.stages.inpaint import inpaint, spread
from spritecore.stages.layer import Layer
from spritecore.stages.masks import blur, commonest, dilate, erode, filled, length, likeness, slope, touching, warp
from spritecore.stages.matte import guess_matte, least_alpha, paint
from spritecore.stages.places import Windows
from spritecore.stages.pose import OPACITY, SCALE_X, SCALE_Y, chained, inverse_of, matrices_of, transform
from spritecore.stages.sighting import Sighting
from spritecore.stages.stack import Stack, squared
from spritecore.stages.views import background_views, sprite_views

COARSE_OUTLIER, FINE_OUTLIER = 0.2, 0.05
"""The colour error beyond which a frame's say stops growing: large to learn a texture, and small to sharpen it."""
MEASURED = 60
"""A texel's alpha is worth counting at this precision, which is an error of 0.13."""
UNSEEN = 0.02
"""A texel whose observations weigh less than this share of one clear frame is treated as never shown."""


@dataclass(frozen=True)
class View:
    """Some frames as one layer's texels see them; each is (n, channels, texels)."""

    rows: slice
    error: Tensor
    behind: Tensor
    through: Tensor
    """0 outside the frame."""
    clear: Tensor


def pull_back(stack: Stack, index: int, frames: np.ndarray) -> Iterator[View]:
    layer, device = stack.layers[index], stack.footage.device
    art = layer.art
    texels = Windows(np.zeros((1, 2)), art.size, device)
    reach = art.reach(layer.poses[frames], (0, 0, *art.size))
    for rows in batches(len(frames), art.size[0] * art.size[1], device):
        chosen = frames[rows]
        windows = stack.windows(reach[rows])
        corners, size = windows.corners, windows.size
        around, drawn = stack.around(index, chosen, windows), layer.draw(chosen, windows)
        error = around.residual.addcmul_(
            drawn[:, :3].addcmul_(drawn[:, 3:], around.behind, value=-1), around.through, value=-1
        )
        planes = torch.cat([error, around.through, *([around.behind, around.clear] if index else [])], 1)
        to_window = matrices_of(layer.poses[chosen], art.anchor) - np.dstack([np.zeros((len(chosen), 2, 2)), corners])
        if size != art.size or np.abs(to_window - np.eye(2, 3)).max() > 1e-4:
            unit = transform(to_window * (2 / np.array(size))[:, None] - (0, 0, 1), texels.points)
            inside = (unit.abs() < 1).all(1)
            planes = functional.grid_sample(
                planes.unflatten(2, size[::-1]), unit.transpose(1, 2)[:, None], "bilinear", "border", False
            )[:, :, 0]
            planes[:, 3] *= inside
        yield View(rows, planes[:, :3], planes[:, 4:7], planes[:, 3:4], planes[:, 7:])


def solve_background(stack: Stack, views: int) -> Stack:
    """Average the frames on which each texel is wholly uncovered, and invent the texels that none shows."""
    layer, noise = stack.layers[0], stack.footage.noise
    art = layer.art
    frames = background_views(stack, views)
    sums = art.texture.new_zeros(4, art.size[0] * art.size[1])
    clearest = sums.new_zeros(sums.shape[1])
    for view in pull_back(stack, 0, frames):
        apart = _shrunk(view.through.unflatten(2, art.size[::-1])).flatten(2)
        # The plate is right in most places already, so a frame that disagrees with it counts only if all do.
        weight = (_sixteenth(apart) + 0.03 * _sixteenth(view.through.square())) / (
            1 + squared(view.error)[:, None] / (2 * noise) ** 2
        )
        sums[:3] += (view.error * weight).sum(0)
        sums[3:] += weight.sum(0)
        clearest = torch.maximum(clearest, (apart if noise > LOSSY else view.through).amax((0, 1)))
    colour = art.texture[:3] + (sums[:3] / (sums[3:] + 1e-12)).view(3, *art.size[::-1])
    known = clearest.view(art.size[::-1]).cpu().numpy() > 0.96
    return stack.put(0, layer.with_art(background_art(*inpaint(to_image(colour.clamp_(0, 1)), known), art, ~known)))


def background_art(image: np.ndarray, doubt: np.ndarray, like: Art, invented: np.ndarray) -> Art:
    planes = to_planes(np.dstack([image, np.ones_like(doubt)]), like.texture.device)
    return Art(planes, like.anchor, True, np.where(invented, np.maximum(doubt, 1e-3), 0).astype(np.float32))


def _sixteenth(values: Tensor) -> Tensor:
    """The power, by squaring: torch's general one is ten times slower."""
    return values.square().square_().square_().square_()


def _shrunk(planes: Tensor) -> Tensor:
    """The least of each pixel and its neighbours."""
    wide = functional.pad(planes, (1, 1, 1, 1), "replicate")
    rows = wide[..., 2:].minimum(wide[..., 1:-1]).minimum(wide[..., :-2])
    return rows[..., 2:, :].minimum(rows[..., 1:-1, :]).minimum(rows[..., :-2, :])


@dataclass(frozen=True)
class Evidence:
    """What the frames say of each texel; all are (h, w) or (h, w, 3)."""

    look: np.ndarray
    behind: np.ndarray
    weight: np.ndarray
    variety: np.ndarray
    """The variance of the backdrop, which is how well alpha is measured."""
    alpha: np.ndarray
    scatter: np.ndarray
    """The error that no texture can remove."""
    clear: np.ndarray
    """How much of the time the texel has nothing but the background behind it, and nothing in front."""

    @cached_property
    def edges(self) -> np.ndarray:
        return slope(self.look)

    def precision(self, noise: np.ndarray) -> np.ndarray:
        """One over the variance of `alpha`."""
        # Resampling errors at edges do not average out, and a few frames can make them look like a measurement.
        error = self.scatter**2 + (1.5 * noise) ** 2 + (0.06 * self.edges) ** 2
        return self.variety / error * self.weight.clip(0, 2)


def gather(stack: Stack, index: int, frames: np.ndarray, weights: np.ndarray, outlier: float) -> Evidence:
    layer = stack.layers[index]
    art, poses = layer.art, layer.poses[frames]
    sums = art.texture.new_zeros(11, art.size[0] * art.size[1])
    sharpness = np.minimum(np.abs(poses[:, SCALE_X : SCALE_Y + 1]), 1).prod(1)
    opacities, shares = sums.new_tensor(np.stack([poses[:, OPACITY], weights * sharpness**2]))[..., None, None]
    for view in pull_back(stack, index, frames):
        strength = view.through * opacities[view.rows]
        squares = squared(view.error)[:, None]
        trust = shares[view.rows] * (squares / outlier**2).add_(1).rsqrt_()
        once = trust * strength
        twice = once * strength
        sums[0:1] += twice.sum(0)
        sums[1:4] += (view.error * once).sum(0)
        sums[4:7] += (view.behind * twice).sum(0)
        sums[7:8] += (squared(view.behind)[:, None] * twice).sum(0)
        sums[8:9] += ((view.error * view.behind).sum(1, keepdim=True) * once).sum(0)
        sums[9:10] += (squares * trust * (view.through > 0.1)).sum(0)
        sums[10:] += (view.clear * view.through * twice).sum(0)
    means = (sums / (sums[:1] + 1e-9)).unflatten(1, art.size[::-1])
    error, behind = means[1:4], means[4:7]
    variety = (means[7] - behind.square().sum(0)).clamp_(min=0)
    change = (means[8] - (error * behind).sum(0)) / (variety + 1e-5)
    scatter = (means[9] - error.square().sum(0) - change**2 * variety).clamp_(min=0).sqrt_()
    look = (art.texture[:3] + error + (1 - art.texture[3]) * behind).clamp_(0, 1)
    rest = torch.stack([sums[0].view_as(variety), variety, art.texture[3] - change, scatter, means[10]]).cpu().numpy()
    # Each channel stays in one block of memory, on which numpy is several times faster.
    return Evidence(*(planes.permute(1, 2, 0).cpu().numpy() for planes in (look, behind)), *rest)


def repaint_sprite(stack: Stack, index: int, views: int, outlier: float = COARSE_OUTLIER) -> Stack:
    """Solve a texture with room to grow."""
    layer = stack.layers[index]
    roomy = layer.art.trimmed(MARGIN + int(0.1 * layer.art.radius))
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
    tolerance = noise * 1.8 / np.sqrt(evidence.weight.clip(UNSEEN, 1)) + doubt
    tolerance += evidence.scatter * np.where(dilate(art.alpha > 0.1, 1), np.float32(0.4), np.float32(2))
    seen_as_own = seen & _may_own(layer, evidence, doubt)
    look = np.where(seen_as_own[..., None], evidence.look, evidence.behind)
    solid = (doubt > 2 * noise) & erode(art.alpha > 0.9, 1) & seen
    sighting = Sighting(
        look,
        evidence.behind,
        tolerance,
        noise,
        solid if solid.any() else None,
        _panel_opacity(evidence, art, noise + doubt),
    )
    prior, colour = guess_matte(sighting)
    alpha = _weigh(evidence, prior, noise + doubt) * seen_as_own
    straight = colour / np.maximum(prior, 1e-3)[..., None]
    guess = np.where(
        (prior > 0)[..., None], straight * alpha[..., None], look + (alpha[..., None] - 1) * evidence.behind
    )
    texture = paint(sighting, alpha, guess)
    # A separate piece outside the box is another sprite's error.
    texture *= touching(texture[..., 3] > 0, _bounded(layer))[..., None]
    texture = _complete(texture, seen, _ever_on_frame(stack, layer, frames) & _bounded(layer, 0.2))
    invented = (~seen & (texture[..., 3] > 0)).astype(np.float32)
    return stack.put(index, layer.with_art(Art(to_planes(texture, art.texture.device), art.anchor, doubt=invented)))


def refit_sprite(stack: Stack, index: int, frames: np.ndarray) -> Stack:
    """A quick update by least squares alone, for comparing hypotheses."""
    layer = stack.layers[index]
    evidence = gather(stack, index, frames, np.ones(len(frames)), 0.5)
    seen = evidence.weight > UNSEEN
    alpha = (layer.art.alpha + (evidence.alpha - layer.art.alpha) * evidence.variety / (evidence.variety + 1e-3)).clip(
        0, 1
    )
    change = evidence.look - evidence.behind
    alpha = np.maximum(alpha, least_alpha(evidence.look, evidence.behind)).clip(0, 1)[..., None]
    texture = np.where(
        seen[..., None], np.dstack([(change + alpha * evidence.behind).clip(0, alpha), alpha]), layer.art.image
    )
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
    inside = erode(art.alpha > 0.15, 2) & (evidence.weight > UNSEEN)
    measured = evidence.alpha[inside & (evidence.precision(noise) > MEASURED)]
    if len(measured) < 0.005 * inside.sum() + 10 or inside.sum() < 0.3 * (art.alpha > 0.15).sum():
        return None
    low, opacity, high = np.percentile(measured, [25, 50, 75]).tolist()
    if high - low > 0.12 or not 0.15 < opacity < 0.9:
        return None
    colours = evidence.look[inside] - (1 - opacity) * evidence.behind[inside]
    return opacity if (length(colours - commonest(colours)) < 0.02 + 2 * noise[inside]).mean() > 0.8 else None


def _weigh(evidence: Evidence, prior: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The prior's alpha, except where the frames contradict it beyond doubt."""
    precision = evidence.precision(noise)
    measured = evidence.alpha.clip(0, 1)
    alpha = prior
    for radius, worth in ((2, 3.0), (0, 1.0)):
        pooled = blur(precision, radius).clip(min=0) + 1e-6
        gap = blur(precision * (measured - alpha), radius) / pooled
        strength = (gap**2 * pooled * worth / 16) ** 2
        shift = gap * strength / (1 + strength)
        if radius:
            shift *= (prior > 0) & (slope(prior) < 0.3)
        alpha = (alpha + np.where(np.abs(shift) > 0.03, shift, 0)).clip(0, 1)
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
    owned = dilate(art.alpha > 0.03, 1)
    shared = ~owned & ((erode(evidence.clear, 1) < 0.7) | (doubt > 0.01))
    allowed = owned | (_bounded(layer, 0.2) & ~shared)
    bold = art.image[art.alpha > 0.7 * art.alpha.max()]
    shared &= _bounded(layer) & (length(evidence.look - evidence.behind) > 0.05)
    familiar = np.zeros_like(owned)
    familiar[shared] = likeness(evidence.look[shared], bold[:, :3] / bold[:, 3:]) < 0.08
    return allowed | dilate(familiar, 1)


def _complete(texture: np.ndarray, seen: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Continue the artwork into the `wanted` texels that something always hides."""
    if seen.all():
        return texture
    known = erode(seen, 1)
    alpha = spread(texture[..., 3:], known)[..., 0]
    alpha = ((alpha - 0.5) * 6 + 0.5).clip(0, 1) * wanted
    bold = known & (texture[..., 3] > 0.5)
    if not (alpha[~seen] > 0).any() or not bold.any():
        return texture * seen[..., None]
    colour = spread(texture[..., :3] / np.maximum(texture[..., 3:], 1e-3), bold).clip(0, 1)
    invented = np.dstack([colour * alpha[..., None], alpha])
    return np.where((~known & (alpha > texture[..., 3]) | ~seen)[..., None], invented, texture)
