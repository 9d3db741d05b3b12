"""Generated stand-ins for filmed video."""

import cv2
import numpy as np
import torch

from spritecore.bench import artwork
from spritecore.solver.state.frames import Footage, padded

SIZE = (160, 120)


def photo(size=SIZE, seed=3):
    return np.ascontiguousarray(artwork.photo(size, seed)[..., :3])


def flowing(count, size=SIZE, seed=3, speed=0.6):
    """Every part of a photograph flows its own way, as water or a crowd does."""
    places = np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0)
    flow = np.random.default_rng(seed).normal(0, speed, (5, 6, 2)).astype(np.float32)
    flow, picture = cv2.resize(flow, size, interpolation=cv2.INTER_CUBIC), photo(size, seed)
    maps = (places + (frame - count // 2) * flow for frame in range(count))
    return np.stack([cv2.remap(picture, it, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) for it in maps])


def detailed(size, seed=0):
    """A picture with fine detail everywhere, which no smooth fill can imitate."""
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 1, (*size[::-1], 3)), (0, 0), 1.5)
    return (128 + 35 * grain / grain.std()).clip(0, 255).astype(np.uint8)


def as_footage(frames):
    frames = np.stack([padded(np.ascontiguousarray(frame)) for frame in frames])
    return Footage(frames, np.ones(len(frames), int), 1 / 255, torch.device("cpu"))
