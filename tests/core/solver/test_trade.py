"""A piece goes to the sprite that it moves with, and stays where it is right."""

import numpy as np
import pytest
import torch
from known_ads import SKY, scene_of

from spritecore.bench import animations, artwork
from spritecore.bench.scenes import place, to_clip
from spritecore.render.pixels import premultiply
from spritecore.solver.moves.hand_over import trade
from spritecore.solver.state.frames import Footage, padded, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art

RESTING = np.tile(pose_at(0, 0), (16, 1))


def block(left, right, colour):
    """A whole frame that is clear but for a bar between two columns."""
    picture = np.zeros_like(SKY)
    picture[30:60, left:right] = artwork.shape("rectangle", (right - left, 30), colour)
    return picture


def planes(picture):
    return to_planes(premultiply(picture) / 255, torch.device("cpu"))


@pytest.mark.parametrize("border", [60, 75], ids=["right", "wrong"])
def test_each_sprite_ends_with_its_own_texels(border):
    white, gold = block(20, 60, "white"), block(60, 100, "gold")
    fading = place("Gold", gold, (64, 48), animations.fade(enter=(8, 9)))
    frames = np.stack([*map(padded, to_clip(scene_of(place("White", white, (64, 48)), fading, backdrop=SKY)).frames)])
    both, left = artwork.over(white, gold), np.arange(128)[:, None] < border
    late = RESTING.copy()
    late[:9, 6] = 0
    layers = (
        Layer(Art(planes(SKY), (0, 0), True), RESTING),
        Layer(Art(planes(both * left), (0, 0)), RESTING, key=15),
        Layer(Art(planes(both * ~left), (0, 0)), late, key=15),
    )
    traded = trade(Stack(Footage(frames, np.ones(16, int), 0.004, torch.device("cpu")), layers))
    for layer, own in zip(traded.layers[1:], (white, gold), strict=True):
        assert np.abs(layer.art.alpha - own[..., 3] / 255).sum() < 0.08 * 30 * 40
