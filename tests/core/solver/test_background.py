import numpy as np
import torch

from spritecore.solver.background.paint import without_ghosts
from spritecore.solver.state.frames import Footage, shrink, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art


def test_a_full_size_background_keeps_its_detail_and_loses_what_the_coarse_one_never_showed():
    device, true = torch.device("cpu"), np.full((48, 48, 4), (0.2, 0.4, 0.6, 1), np.float32)
    true[:12, ::3, :3] = 1
    haunted = true.copy()
    haunted[30:38, 20:28] = 1
    layer = Layer(Art(to_planes(haunted, device), (0, 0), True), pose_at(0, 0)[None])
    stack = Stack(Footage(np.zeros((1, 48, 48, 4), np.uint8), np.ones(1, int), 0.004, device), (layer,))
    cleaned = without_ghosts(stack, Art(to_planes(shrink(true, 3), device), (0, 0), True), 3)
    assert np.abs(cleaned.layers[0].art.image - true).max() < 0.01
