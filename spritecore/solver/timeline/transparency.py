"""A source with alpha is solved over a plain colour. Its true alpha is then measured over black and over white."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch

from spritecore.model.clip import Clip, ClipRange, spread
from spritecore.solver.appearance.paint import refit_sprite
from spritecore.solver.imaging.masks import dilate, length
from spritecore.solver.state.frames import Footage, padded
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art

SAMPLED_FRAMES, SAMPLED_PIXELS = 8, 2000
"""The frames, and about how many pixels of each, by which the plain colour is chosen."""
LEVELS = (128, 32, 224)
"""The values that each of its channels may take. On a tie the first wins."""
PAINTED = 0.02
"""The background holds artwork where it is this far from the plain colour."""


def over(frame: np.ndarray, colour: Sequence[int]) -> np.ndarray:
    """(h, w, 3) uint8: a straight RGBA frame over a colour."""
    alpha = frame[..., 3:].astype(np.uint16)
    return ((frame[..., :3] * alpha + np.array(colour, np.uint16) * (255 - alpha) + 127) // 255).astype(np.uint8)


@dataclass(frozen=True)
class Flattened(ClipRange):
    """A clip with alpha, as it looks over one colour."""

    colour: tuple[int, ...]

    @property
    def has_alpha(self) -> bool:
        return False

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        return (over(frame, self.colour) for frame in super().read(indices))


def flatten(clip: Clip) -> Clip:
    """The clip over the colour that is least like its artwork; or the clip itself, if it is opaque."""
    if not clip.has_alpha:
        return clip
    stride = clip.width * clip.height // SAMPLED_PIXELS + 1
    frames = clip.read(spread(clip.frame_count, SAMPLED_FRAMES))
    samples = [(frame.reshape(-1, 4)[::stride].copy(), frame[..., 3].min()) for frame in frames]
    pixels, clearest = zip(*samples, strict=True)
    if min(clearest) == 255:
        return clip
    artwork = np.concatenate(pixels).astype(np.float32)
    colours = list(product(LEVELS, repeat=3))
    likeness = [(artwork[:, 3] / (length(artwork[:, :3] - colour) + 10) ** 2).sum() for colour in colours]
    return Flattened(clip, 0, clip.frame_count, colours[int(np.argmin(likeness))])


def restore_alpha(layers: Sequence[Layer], clip: Flattened, sources: np.ndarray, views: np.ndarray) -> list[Layer]:
    """The layers with the alpha that the clip shows on some `views`. `sources` holds its frame for each of theirs."""
    pictures = clip.whole.read(sources[views].tolist())
    frames = np.empty((2 * len(views), clip.height, clip.width, 4), np.uint8)
    over_black_and_white = ((picture, level) for picture in pictures for level in (0, 255))
    for slot, (picture, level) in zip(frames, over_black_and_white, strict=True):
        padded(over(picture, [level] * 3), slot)
    twice = views.repeat(2)
    background = layers[0].on_frames(twice)
    backdrop = replace(background, art=Art(torch.ones_like(background.art.texture), background.art.anchor, True))
    backdrop = backdrop.with_poses(backdrop.poses.copy())
    backdrop.poses[::2, OPACITY] = 0
    # What no frame uncovers is taken to be empty.
    empty = background.with_art(replace(background.art, texture=torch.zeros_like(backdrop.art.texture), opaque=False))
    footage = Footage(frames, np.ones(len(frames), int), 1 / 255, background.art.texture.device)
    stack = Stack(footage, (backdrop, empty, *(layer.on_frames(twice) for layer in layers[1:])))
    for index in [*stack.sprites[1:], 1] * 2:
        layer = stack.layers[index]
        if (layer.present & ~layer.changing).any():
            stack = refit_sprite(stack, index, np.flatnonzero(layer.present & ~layer.changing))
    # The sprites' small errors must not be left behind as dust.
    painted = dilate(length(background.art.image[..., :3] - np.array(clip.colour) / 255) > PAINTED, 1)
    still = stack.layers[1].art.texture * torch.as_tensor(painted, device=footage.device)
    arts = [Art(still, background.art.anchor, True), *(layer.art for layer in stack.layers[2:])]
    return [layer.with_art(art) for layer, art in zip(layers, arts, strict=True)]
