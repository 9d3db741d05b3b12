"""Two sprites as they lie on a frame that shows both, and what follows if the one takes the other along."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from spritecore.model.affine import inverse_of
from spritecore.solver.appearance.view_selection import clarity
from spritecore.solver.imaging.masks import corners_of, warp
from spritecore.solver.state.frames import spread_out, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, chained
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art

APART, APART_OPACITY = 1.0, 0.15
"""Two pieces go together on a frame if they stay within this many pixels, and this much opacity, of doing so."""
SEEN_TOGETHER, NEARLY_CLEAREST = 0.3, 0.8
"""The clarity that some frame must have for both. A key frame with this share of the best is where they are joined."""


@dataclass(frozen=True)
class Pair:
    leader: Layer
    follower: Layer
    frame: int

    @cached_property
    def _onto(self) -> np.ndarray:
        """From the follower's texels to the leader's."""
        return chained(inverse_of(self.leader.matrices[self.frame, None])[0], self.follower.matrices[self.frame])

    @property
    def spaces(self) -> np.ndarray:
        """(2,) the gap between them, across and down. It is negative where they overlap."""
        texels, own = self._onto @ corners_of(self.follower.art.outline), np.array(self.leader.art.outline)
        return np.maximum(texels.min(1) - own[2:], own[:2] - texels.max(1))

    @cached_property
    def _carried_corners(self) -> np.ndarray:
        """(frames, 2, 4) where the leader would take the follower's corners."""
        return self.leader.matrices @ np.vstack([self._onto @ corners_of(self.follower.art.outline), np.ones(4)])

    def parting(self, most: int) -> np.ndarray:
        """Some of the frames on which the two do not go together."""
        leader, follower = self.leader, self.follower
        strays = (
            np.abs(self._carried_corners - follower.matrices @ corners_of(follower.art.outline)).max((1, 2)) > APART
        )
        first, second = (layer.poses[:, OPACITY] / layer.poses[self.frame, OPACITY] for layer in (leader, follower))
        frames = np.flatnonzero(leader.present & follower.present & strays | (np.abs(first - second) > APART_OPACITY))
        return frames[spread_out(len(frames), most)]

    def cost(self, stack: Stack, frames: np.ndarray) -> np.ndarray:
        """(2n,) what a stack leaves unexplained where the follower would be taken, and where it is."""
        carried = self._carried_corners[frames]
        return stack.cost(np.tile(frames, 2), np.r_[np.c_[carried.min(2), carried.max(2)], self.follower.reach[frames]])

    def carried(self, part: Art) -> Layer:
        """The follower's art, or a part of it, with the leader's motion and on a canvas that holds the leader's too."""
        texels, own = self._onto @ corners_of(part.outline), self.leader.art
        low = np.minimum(np.floor(texels.min(1)), 0).astype(int)
        width, height = (np.maximum(np.ceil(texels.max(1)), own.size).astype(int) - low).tolist()
        lookup = inverse_of((self._onto - np.c_[np.zeros((2, 2)), low])[None])[0]
        texture = to_planes(warp(part.image, lookup, (width, height)), own.texture.device)
        bounds = self.leader.bounds
        if bounds is not None:
            offsets = texels - np.array(own.anchor)[:, None]
            bounds = np.r_[np.minimum(bounds[:2], offsets.min(1) - 2), np.maximum(bounds[2:], offsets.max(1) + 2)]
        return replace(self.leader, art=Art(texture, tuple((own.anchor - low).tolist())), bounds=bounds)

    def joined(self, part: Art, in_front: bool) -> Layer:
        """The leader with the follower's art, or a part of it, added to its own."""
        added, own = self.carried(part), self.leader.art
        left, top = np.subtract(own.anchor, added.art.anchor).round().astype(int).tolist()
        art = own.reframed((left, top, left + added.art.size[0], top + added.art.size[1]))
        lower, upper = (art.texture, added.art.texture) if in_front else (added.art.texture, art.texture)
        return added.with_art(replace(art, texture=torch.addcmul(upper, lower, 1 - upper[3:])))


def pair_of(leader: Layer, follower: Layer, size: tuple[int, int]) -> Pair | None:
    """None if no frame shows both clearly."""
    both = clarity(leader, size) * clarity(follower, size)
    if both.max() < SEEN_TOGETHER:
        return None
    clear = both > NEARLY_CLEAREST * both.max()
    return Pair(leader, follower, max((leader.key, follower.key, int(both.argmax())), key=lambda frame: clear[frame]))
