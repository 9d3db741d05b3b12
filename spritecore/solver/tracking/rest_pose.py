"""Put a texture on the pixel grid of its best frame: where the sprite rests, whole, large and fully faded in."""

from dataclasses import replace

import numpy as np

from spritecore.solver.appearance.view_selection import on_frame
from spritecore.solver.imaging.masks import subsample
from spritecore.solver.proposals.from_box import MARGIN
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, ROTATION, SCALE_X, SCALE_Y, SHEAR, X, Y, matrices_of, transform
from spritecore.solver.state.sample_points import grid
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art

SAME_POSE = 0.02
"""A texture stays as it is if the best frame's pose is this close to its key frame's in every channel."""
HELD_PIXELS, PIXELS_A_UNIT = 0.25, 20
"""Frames hold one pose if it differs by under this many pixels. A radian, or all the opacity, counts as this many."""
MOST_CANDIDATES = 200
"""The most frames, evenly spaced, among which the best is chosen."""
CLEARLY_BETTER = 1.5
"""A lone frame's pose may be a mistake, so the user's frame stands unless a held one scores this many times more."""


def rebase(stack: Stack, index: int) -> Stack:
    layer = stack.layers[index]
    frame = _best_frame(stack, layer)
    pose, key_pose = layer.poses[frame], layer.poses[layer.key]
    if np.abs(pose - key_pose).max() > SAME_POSE and layer.looks is None:
        layer = _moved_to(layer, frame)
    poses = layer.poses.copy()
    poses[:, OPACITY] = poses[:, OPACITY].clip(0, 1)
    return stack.put(index, layer.with_poses(poses))


def _best_frame(stack: Stack, layer: Layer) -> int:
    poses, durations = layer.poses, stack.footage.durations
    frames = np.flatnonzero(layer.present)
    features = np.c_[layer.reach, PIXELS_A_UNIT * poses[:, OPACITY], PIXELS_A_UNIT * poses[:, ROTATION]]
    candidates = subsample(frames, MOST_CANDIDATES)
    held = (np.abs(features[candidates, None] - features[frames]).max(2) < HELD_PIXELS) @ durations[frames]
    unmirrored = poses[candidates, SCALE_X] * poses[candidates, SCALE_Y] > 0
    size = np.abs(poses[candidates, SCALE_X : SCALE_Y + 1]).min(1) * unmirrored
    worth = size**2 * poses[candidates, OPACITY] ** 2 * on_frame(layer, stack.footage.size)[candidates] ** 2
    own = (np.abs(features[layer.key] - features[frames]).max(1) < HELD_PIXELS) @ durations[frames]
    scores = worth * held**0.5
    best = scores.argmax()
    return int(candidates[best]) if scores[best] > CLEARLY_BETTER * own**0.5 and held[best] > 1 else layer.key


def _moved_to(layer: Layer, frame: int) -> Layer:
    art, pose = layer.art, layer.poses[frame]
    low, high = np.floor(layer.reach[frame, :2]) - MARGIN, np.ceil(layer.reach[frame, 2:]) + MARGIN
    width, height = (high - low).astype(int).tolist()
    points = grid(low[None], (width, height), art.texture.device)
    texture = art.sample(pose[None], transform(layer.lookups[frame, None], points))[0].view(4, height, width).clone()
    # What looked translucent in mid-fade keeps its look only roughly here; the next solve of textures restores it.
    texture = (texture * float(pose[OPACITY])).clamp(max=1) if pose[OPACITY] < 1 else texture
    linear = matrices_of(layer.poses)[..., :2] @ layer.lookups[frame, :, :2]
    poses = layer.poses.copy()
    turn = np.arctan2(linear[:, 1, 0], linear[:, 0, 0])
    flipped = np.cos(turn - (poses[:, ROTATION] - pose[ROTATION])) < 0
    poses[:, ROTATION] = np.where(flipped, turn - np.copysign(np.pi, turn), turn)
    poses[:, SCALE_X] = np.hypot(linear[:, 0, 0], linear[:, 1, 0]) * np.where(flipped, -1, 1)
    poses[:, SCALE_Y] = np.linalg.det(linear) / poses[:, SCALE_X]
    poses[:, SHEAR] = (linear[..., 0] * linear[..., 1]).sum(1) / poses[:, SCALE_X] ** 2
    poses[:, OPACITY] /= pose[OPACITY]
    bounds = layer.bounds
    if bounds is not None:
        bounds = art.reach(pose[None], tuple(bounds + art.anchor * 2))[0] - pose[[X, Y, X, Y]]
    return replace(layer, art=Art(texture, (pose[X] - low[0], pose[Y] - low[1])), poses=poses, key=frame, bounds=bounds)
