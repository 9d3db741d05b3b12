"""Which frames to solve a texture from: a few that differ, however long the clip is."""

import numpy as np

from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, SCALE_X, SCALE_Y, matrices_of
from spritecore.solver.state.sample_points import Spots
from spritecore.solver.state.stack import Stack, squared

FULL_FADE = 12
"""A change from clear to opaque makes a frame as novel as a move of this many pixels."""
HALF_NOVEL, LEAST_NOVELTY = 4, 0.01
"""A frame is half novel this many pixels from those chosen. With less novelty than this, it is not worth adding."""
ALIKE = 0.15
"""A frame within this many pixels of a chosen one adds its duration to that one's weight."""
ON_GRID_WEIGHT = 2
"""A texture is exact on the pixel grid of its key frame, and blurred by resampling anywhere else."""
GRID, CANDIDATES = 48, 300
"""The background is watched at this many points a side, on at most this many frames."""
UNDER_SPRITE, UNDER_UNEXPLAINED = np.float32(0.05), 0.1
"""What a view of a point is worth inside a sprite's rectangle, and under something that no layer explains yet."""


def nearest_of(known: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """For each frame, the closest of some ascending ones."""
    return known[np.searchsorted((known[1:] + known[:-1]) / 2, frames)]


def on_frame(layer: Layer, size: tuple[int, int]) -> np.ndarray:
    """(frames,) the share of a layer's rectangle that lies inside the frame."""
    inside = np.clip(layer.reach, 0, size * 2)
    return (inside[:, 2:] - inside[:, :2]).prod(1) / ((layer.reach[:, 2:] - layer.reach[:, :2]).prod(1) + 1e-6)


def clarity(layer: Layer, size: tuple[int, int]) -> np.ndarray:
    """(frames,) 0..1: how much each frame tells of the texture, if nothing is in front."""
    sharpness = np.minimum(np.abs(layer.poses[:, SCALE_X : SCALE_Y + 1]), 1).prod(1)
    return np.minimum(layer.poses[:, OPACITY], 1) * sharpness * np.sqrt(on_frame(layer, size)) * ~layer.changing


def most_varied(
    features: np.ndarray, worth: np.ndarray, durations: np.ndarray, first: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rows that differ most from each other in (n, m) features, and for how long the clip looks like each."""
    chosen, distances = [first], [np.abs(features - features[first]).max(1)]
    nearest = distances[0]
    while len(chosen) < count:
        novelty = worth * nearest / (nearest + HALF_NOVEL)
        if novelty.max() < LEAST_NOVELTY:
            break
        chosen.append(int(novelty.argmax()))
        distances.append(np.abs(features - features[chosen[-1]]).max(1))
        nearest = np.minimum(nearest, distances[-1])
    alike = np.bincount(np.argmin(distances, 0), durations * (nearest < ALIKE), len(chosen))
    return np.array(chosen), alike


def sprite_views(stack: Stack, index: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Frames on which the sprite and its neighbours lie differently, and a weight for each."""
    layer = stack.layers[index]
    every = np.arange(len(stack.footage))
    worth = clarity(layer, stack.footage.size)
    if worth.max() <= 0:
        return every[:0], worth[:0]
    features = [layer.reach, matrices_of(layer.poses)[:, :, 0] * layer.art.radius, layer.poses[:, OPACITY:] * FULL_FADE]
    for other in stack.layers:
        if other is not layer:
            meets = other.meets(every, layer.reach)[:, None]
            features += [meets * other.reach, meets * other.poses[:, OPACITY:] * FULL_FADE]
    first = layer.key if worth[layer.key] > 0 else int(worth.argmax())
    frames, weights = most_varied(np.hstack(features), worth, stack.footage.durations, first, count)
    weights[np.abs(layer.poses[frames] - layer.poses[layer.key]).max(1) < 1e-3] *= ON_GRID_WEIGHT
    order = np.argsort(frames)
    return frames[order], weights[order]


def background_views(stack: Stack, count: int) -> np.ndarray:
    """Frames that between them uncover as much of the background as possible, each part more than once."""
    background = stack.layers[0]
    width, height = background.art.size
    xs, ys = np.meshgrid(np.linspace(0.5, width - 0.5, GRID), np.linspace(0.5, height - 0.5, GRID))
    frames = np.unique(np.linspace(0, len(stack.footage) - 1, CANDIDATES).astype(int))
    spots = matrices_of(background.poses[frames], background.art.anchor) @ np.stack([xs, ys, xs * 0 + 1]).reshape(3, -1)

    def inside(reach: np.ndarray) -> np.ndarray:
        return ((spots >= reach[:, :2, None]) & (spots <= reach[:, 2:, None])).all(1)

    shows = inside(np.array([[0, 0, *stack.footage.size]])).astype(np.float32)
    for layer in stack.layers[1:]:
        shows *= np.where(inside(layer.reach[frames]) & layer.present[frames, None], UNDER_SPRITE, np.float32(1))
    cells = np.floor(spots).clip(0, np.array(stack.footage.size)[:, None] - 1) + 0.5
    places = Spots(background.art.texture.new_tensor(cells), background.reach[frames])
    residual = Stack(stack.footage, (background,)).around(1, frames, places).residual
    unexplained = squared(residual).cpu().numpy() > (3 * stack.footage.noise + 0.03) ** 2
    shows *= np.where(unexplained, UNDER_UNEXPLAINED, 1)
    times, chosen = np.zeros(shows.shape[1]), np.zeros(len(frames), bool)
    for _ in range(min(count, len(frames))):
        # A point that has not been seen yet outweighs many that have.
        gain = shows @ (1 / (0.03 + times) ** 2)
        # Among equals, the frame furthest from those already chosen has the most independent noise.
        apart = np.abs(frames[:, None] - frames[chosen]).min(1, initial=len(stack.footage)) / len(stack.footage)
        best = int(np.where(chosen, -1, gain * (1 + 0.2 * apart)).argmax())
        chosen[best] = True
        times += shows[best]
    return frames[chosen]


def views_of_all(stack: Stack, count: int, most: int) -> np.ndarray:
    """The frames from which every texture can be solved: `count` for each, or fewer to keep them all under `most`."""
    wanted = [background_views(stack, count // 2 + 1), *(sprite_views(stack, k, count)[0] for k in stack.sprites)]
    frames = np.unique(np.concatenate([*wanted, [layer.key for layer in stack.layers]]))
    return frames if len(frames) <= most or count == 1 else views_of_all(stack, count * 2 // 3, most)
