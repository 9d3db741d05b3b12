"""Join a discovered sprite to a neighbour that always moves with it: the words of a line, or two halves of a thing."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import torch

from spritecore.model.affine import inverse_of
from spritecore.stages.footage import spread_out, to_planes
from spritecore.stages.layer import Layer
from spritecore.stages.masks import warp
from spritecore.stages.pose import OPACITY, chained
from spritecore.stages.stack import Stack
from spritecore.stages.views import clarity

APART, APART_OPACITY = 1.0, 0.15
"""Two pieces go together on a frame if they stay within this many pixels, and this much opacity, of doing so."""
LOSS = 0.4
"""Where they seem not to, one motion for both may give up this share of what the smaller one's own explains."""
FREE_LOSS = 0.02
"""It may give up this much more for each of the smaller one's texels."""
TESTED_FRAMES = 10
"""The frames, of those on which they seem to part, on which that is measured."""
ORPHANED = 0.15
"""A follower may be without its leader on this share of its frames, and two besides."""
LIGHTEST_LEADER = 0.4
"""A leader that has no box needs this share of its follower's mass."""
SEEN_TOGETHER, NEARLY_CLEAREST = 0.3, 0.8
"""The clarity that some frame must have for both. A key frame with this share of the best is where they are joined."""
WIDEST_SPACE = 0.9
"""The space between neighbours, in the shortest side of either: for words, the height of the line."""


def unite(stack: Stack, newest_only: bool = False) -> Stack:
    for back, front in combinations(stack.sprites, 2):
        first, second = stack.layers[back], stack.layers[front]
        if None not in (first.hint, second.hint) or first.looks or second.looks:
            continue
        if newest_only and front != len(stack.layers) - 1:
            continue
        for leader, follower in permutations(sorted((back, front), key=lambda k: -stack.layers[k].art.mass)):
            if stack.layers[follower].hint is None and (joined := _joined(stack, leader, follower)):
                return unite(joined, newest_only)
    return stack


def _joined(stack: Stack, leading: int, following: int) -> Stack | None:
    """The stack with the follower's art on the leader's, if the two are one thing."""
    leader, follower, size = stack.layers[leading], stack.layers[following], stack.footage.size
    both = clarity(leader, size) * clarity(follower, size)
    orphaned = (follower.present & ~leader.present).sum() > ORPHANED * follower.present.sum() + 2
    outweighed = leader.hint is None and leader.art.mass < LIGHTEST_LEADER * follower.art.mass
    if both.max() < SEEN_TOGETHER or orphaned or outweighed:
        return None
    clear = both > NEARLY_CLEAREST * both.max()
    frame = max((leader.key, follower.key, int(both.argmax())), key=lambda frame: clear[frame])
    onto = chained(inverse_of(leader.matrices[frame, None])[0], follower.matrices[frame])
    x0, y0, x1, y1 = follower.art.outline
    corners = np.array([[x0, x1, x0, x1], [y0, y0, y1, y1], [1, 1, 1, 1]])
    texels, own = onto @ corners, np.array(leader.art.outline)
    spaces = np.maximum(texels.min(1) - own[2:], own[:2] - texels.max(1))
    line = min(y1 - y0, own[3] - own[1], x1 - x0, own[2] - own[0])
    if spaces.min() > 0 or spaces.max() > WIDEST_SPACE * line + 2:
        return None
    carried = leader.matrices @ np.vstack([texels, np.ones(4)])
    strays = np.abs(carried - follower.matrices @ corners).max((1, 2)) > APART
    opacities = [layer.poses[:, OPACITY] / layer.poses[frame, OPACITY] for layer in (leader, follower)]
    fades_apart = np.abs(opacities[0] - opacities[1]) > APART_OPACITY
    differs = np.flatnonzero(leader.present & follower.present & strays | fades_apart)
    united = stack.put(max(leading, following), _with_art_of(leader, follower, onto, texels, following > leading))
    united = united.without(min(leading, following))
    frames = differs[spread_out(len(differs), TESTED_FRAMES)]
    if not len(frames):
        return united
    places = np.r_[np.c_[carried.min(2), carried.max(2)][frames], follower.reach[frames]]
    apart, together, absent = (
        each.cost(np.tile(frames, 2), places) for each in (stack, united, stack.without(following))
    )
    lost, explained = (together - apart).clip(min=0).sum(), (absent - apart).clip(min=0).sum()
    return united if lost < LOSS * explained + FREE_LOSS * min(leader.art.mass, follower.art.mass) else None


def _with_art_of(leader: Layer, follower: Layer, onto: np.ndarray, texels: np.ndarray, in_front: bool) -> Layer:
    """`onto` takes the follower's texels to the leader's, and puts its corners at the (2, 4) `texels`."""
    low = np.minimum(np.floor(texels.min(1)), 0).astype(int)
    high = np.maximum(np.ceil(texels.max(1)), leader.art.size).astype(int)
    x0, y0, x1, y1 = np.r_[low, high].tolist()
    art = leader.art.reframed((x0, y0, x1, y1))
    lookup = inverse_of((onto - np.c_[np.zeros((2, 2)), low])[None])[0]
    added = to_planes(warp(follower.art.image, lookup, art.size), art.texture.device)
    lower, upper = (art.texture, added) if in_front else (added, art.texture)
    bounds = leader.bounds
    if bounds is not None:
        offsets = texels - np.array(leader.art.anchor)[:, None]
        bounds = np.r_[np.minimum(bounds[:2], offsets.min(1) - 2), np.maximum(bounds[2:], offsets.max(1) + 2)]
    return replace(leader, art=replace(art, texture=torch.addcmul(upper, lower, 1 - upper[3:])), bounds=bounds)
