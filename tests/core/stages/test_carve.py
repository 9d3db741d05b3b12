"""What did not move with a sprite is taken out of its first texture."""

import numpy as np
import torch
from known_ads import SKY, scene_of

from spritecore.bench import animations, artwork
from spritecore.bench.scenes import place, to_clip
from spritecore.render.composite import premultiply
from spritecore.stages.art import Art
from spritecore.stages.carve import carve
from spritecore.stages.footage import Footage, padded
from spritecore.stages.layer import Layer
from spritecore.stages.pose import pose_at
from spritecore.stages.stack import Stack


def test_what_lay_wholly_on_top_leaves_no_hole():
    panel, dot = artwork.shape("rounded", (44, 36), "white"), artwork.shape("ellipse", (10, 10), "red")
    sliding = place("Panel", panel, (100, 48), animations.slide((-75, 0), (0, 15), ease=animations.LINEAR))
    frames = np.stack([*map(padded, to_clip(scene_of(sliding, place("Dot", dot, (100, 48)), backdrop=SKY)).frames)])
    background = Layer(Art(premultiply(SKY), (0, 0), True), np.tile(pose_at(0, 0), (16, 1)))
    first = Art(premultiply(artwork.over(panel, dot)), (22, 18))
    layer = Layer(first, np.stack([pose_at(25 + 5 * frame, 48) for frame in range(16)]), key=15)
    stack = Stack(Footage(frames, np.ones(16, int), 0.004, torch.device("cpu")), (background, layer))
    assert carve(stack, 1).layers[1].art.image[12:24, 16:28].min() > 0.9
