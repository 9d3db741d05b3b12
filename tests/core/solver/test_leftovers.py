"""What changes and is no sprite's does not vanish."""

import numpy as np
import torch

from spritecore.solver.moves.add_pictures import keep_leftovers
from spritecore.solver.state.frames import Footage
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art


def test_more_regions_than_there_may_be_sprites_are_all_kept():
    frames, random = np.zeros((8, 96, 128, 4), np.uint8), np.random.default_rng(0)
    for x, y in np.ndindex(3, 2):
        frames[:, 16 + 48 * y :, 12 + 44 * x :][:, :16, :16] = random.integers(80, 256, (8, 1, 1, 4))
    black = torch.zeros(4, 96, 128).index_fill_(0, torch.tensor(3), 1)
    background = Layer(Art(black, (0, 0), True), np.tile(pose_at(0, 0), (8, 1)))
    stack = keep_leftovers(Stack(Footage(frames, np.ones(8, int), 0.004, torch.device("cpu")), (background,)))
    assert len(stack.sprites) == 4
    assert np.abs([stack.backdrop(frame) for frame in range(8)] - frames[..., :3] / 255).max() < 0.05
