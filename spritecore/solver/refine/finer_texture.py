"""A sprite that is seen much larger than at rest gets a finer texture, with the detail that its large frames show.

The texture is a whole number of times finer, and each block of it averages to the old texel. So the frames at rest
stay as they were, even if the large ones are blurred by their motion.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spritecore.render.warp import MOST_SAMPLES
from spritecore.solver.appearance.back_projection import gather
from spritecore.solver.appearance.paint import FINE_OUTLIER, solve_sprite
from spritecore.solver.appearance.view_selection import on_frame
from spritecore.solver.imaging.masks import blur, dilate, erode
from spritecore.solver.refine.parallel import MOST_TEXELS
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art
from spritecore.solver.tracking.follow import polish
from spritecore.solver.tracking.gauss_newton import Precision

SOFT_SCALE = 1.25
"""A texture that is drawn up to this much larger than it is does not look soft."""
CLEAR_OPACITY, CLEAR_SHARE = 0.4, 0.2
"""A large frame tells something if the sprite has this opacity, and this share of it is on the frame."""
VIEWS = 3
"""How many of the large frames the finer texture is solved from."""
ROUNDS, POLISH = 3, Precision(probes=3000)
"""Turns of solving the texture and refining the poses, which the coarse texture placed only roughly."""
GAIN = 0.8
"""The finer texture has to leave less than this share of the error on the large frames."""


def large_frames(layer: Layer, size: tuple[int, int]) -> np.ndarray:
    """The few frames that show a sprite largest, if its texture is too coarse for them."""
    if layer.art.opaque or layer.looks is not None:
        return np.zeros(0, int)
    scales = _scales(layer) * (layer.poses[:, OPACITY] > CLEAR_OPACITY) * (on_frame(layer, size) > CLEAR_SHARE)
    frames = np.argsort(-scales, kind="stable")[:VIEWS]
    return np.sort(frames[scales[frames] > SOFT_SCALE])


def _scales(layer: Layer) -> np.ndarray:
    return np.abs(layer.poses[:, SCALE_X : SCALE_Y + 1]).min(1)


def magnify(stack: Stack, index: int) -> Stack:
    layer = stack.layers[index]
    frames = large_frames(layer, stack.footage.size)
    if not len(frames):
        return stack
    coarse = layer.art.trimmed(2)
    affordable = int((MOST_TEXELS / coarse.alpha.size) ** 0.5)
    times = min(int(np.ceil(_scales(layer)[frames].max() / SOFT_SCALE)), MOST_SAMPLES, affordable)
    if times < 2:
        return stack
    before = Stack(stack.footage.pick(frames), tuple(each.on_frames(frames) for each in stack.layers))
    smooth = coarse.enlarged(times)
    after = before.put(index, with_finer_art(before.layers[index], smooth, times))
    seen = gather(after, index, np.arange(len(frames)), np.ones(len(frames)), FINE_OUTLIER).weight > 0
    shown = smooth.texture.new_tensor(blur(erode(seen, 2), 1) * dilate(smooth.alpha > 0, 1))
    rest = with_finer_art(layer, smooth, times).poses[layer.key]
    for _ in range(ROUNDS):
        solved = solve_sprite(after, index, VIEWS, FINE_OUTLIER).layers[index].art.texture
        fine = replace(smooth, texture=_averaging_to(coarse.texture, torch.lerp(smooth.texture, solved, shown), times))
        after = polish(after.put(index, after.layers[index].with_art(fine)), index, POLISH, rest)
    costs = [each.cost(np.arange(len(frames)), layer.reach[frames]).sum() for each in (before, after)]
    if costs[1] >= GAIN * costs[0]:
        return stack
    return polish(stack.put(index, with_finer_art(layer, fine, times)), index, POLISH, rest)


def with_finer_art(layer: Layer, art: Art, times: int) -> Layer:
    """The layer as it looks now, with art whose texels are `times` smaller."""
    poses = layer.poses.copy()
    poses[:, SCALE_X : SCALE_Y + 1] /= times
    return replace(layer, art=art, poses=poses, bounds=None if layer.bounds is None else layer.bounds * times)


def _averaging_to(coarse: Tensor, fine: Tensor, times: int) -> Tensor:
    """The premultiplied texture near `fine` whose blocks average to `coarse`."""
    for mode in ("bilinear", "bilinear", "nearest", "nearest", "nearest"):
        lacking = coarse - functional.avg_pool2d(fine, times)
        fine = (fine + functional.interpolate(lacking[None], scale_factor=times, mode=mode)[0]).clamp_(0, 1)
        fine[:3] = fine[:3].minimum(fine[3:])
    return fine
