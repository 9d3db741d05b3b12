"""Join a discovered sprite to a neighbour that always moves with it: the words of a line, or two halves of a thing."""

from dataclasses import replace

import numpy as np
import torch

from spritecore.stages.footage import to_planes
from spritecore.stages.layer import OPACITY, Art, Layer, inverse_of
from spritecore.stages.masks import warp
from spritecore.stages.stack import Stack
from spritecore.stages.views import clarity

APART = 1.5
"""Two pieces move together if they stay within this many pixels of doing so."""


def unite(stack: Stack) -> Stack:
    for back in stack.sprites:
        for front in stack.sprites[back:]:
            first, second = stack.layers[back], stack.layers[front]
            if None not in (first.hint, second.hint) or first.looks or second.looks:
                continue
            leader, follower = sorted((first, second), key=lambda layer: (layer.hint is None, -layer.art.mass))
            art = _joined(stack, leader, follower, follower is second)
            if art is not None:
                return unite(stack.put(back, leader.with_art(art)).without(front))
    return stack


def _joined(stack: Stack, leader: Layer, follower: Layer, in_front: bool) -> Art | None:
    """The leader's art with the follower's on it, if the two are one thing."""
    size = stack.footage.size
    both = clarity(leader, size) * clarity(follower, size)
    if both.max() < 0.3:
        return None
    frame = leader.key if both[leader.key] > 0.9 * both.max() else int(both.argmax())
    onto = inverse_of(leader.matrices[frame, None])[0] @ np.vstack([follower.matrices[frame], (0, 0, 1)])
    x0, y0, x1, y1 = follower.art.outline
    corners = np.array([[x0, x1, x0, x1], [y0, y0, y1, y1], [1, 1, 1, 1]])
    texels = onto @ corners
    own = np.array(leader.art.outline)
    spaces = np.maximum(texels.min(1) - own[2:], own[:2] - texels.max(1))
    line = min(y1 - y0, own[3] - own[1], x1 - x0, own[2] - own[0])
    if spaces.min() > 0 or spaces.max() > 0.9 * line + 2:
        return None
    carried = leader.matrices @ np.vstack([texels, np.ones(4)])
    expected = leader.poses[:, OPACITY] / leader.poses[frame, OPACITY] * follower.poses[frame, OPACITY]
    on_frame = ((carried.mean(2) > 0) & (carried.mean(2) < size)).all(1)
    strays = np.abs(carried - follower.matrices @ corners).mean(2).max(1) > APART
    differs = np.where(
        leader.present & follower.present & strays,
        1,
        np.abs(expected * on_frame - follower.poses[:, OPACITY] * on_frame) > 0.2,
    )
    rest = (np.abs(leader.poses - leader.poses[frame]).max(1) < 0.1) & ~differs.astype(bool)
    telling = (leader.present | follower.present) & ~rest & on_frame
    # A small piece is easily lost, so only frames that have it can say that it moved otherwise.
    lost = leader.present & ~follower.present & (np.abs(leader.poses - leader.poses[frame]).max(1) > 0.1)
    if (differs * np.where(lost, 0.2, 1))[telling].sum() > 0.25 * telling.sum() + 0.5:
        return None
    low = np.minimum(np.floor(texels.min(1)), 0).astype(int)
    high = np.maximum(np.ceil(texels.max(1)), leader.art.size).astype(int)
    art = leader.art.reframed((*low.tolist(), *high.tolist()))
    lookup = inverse_of((onto - np.c_[np.zeros((2, 2)), low])[None])[0]
    added = to_planes(warp(follower.art.image, lookup, art.size), stack.footage.device)
    lower, upper = (art.texture, added) if in_front else (added, art.texture)
    return replace(art, texture=torch.addcmul(upper, lower, 1 - upper[3:]))
