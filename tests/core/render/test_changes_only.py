from dataclasses import replace

import numpy as np
import pytest

from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place
from spritecore.render import painting
from spritecore.render.composite import render
from spritecore.render.pixels import premultiply, to_straight


@pytest.mark.parametrize("seed", range(4))
def test_compositing_only_what_changed_equals_drawing_everything(seed):
    random = np.random.default_rng(seed)
    moves = [animations.slide((-90, 20), (1, 6), (9, 12)), animations.flash((2, 8)), animations.spin((4, 10)), {}]
    star = artwork.shape("star", (30, 24), "gold")
    sprites = [place("", star, random.uniform(10, 50, 2), move) for move in moves]
    sprites[3] = replace(sprites[3], textures=[star, star[::-1].copy()], texture_index=random.integers(0, 2, 14))
    scene = compose(artwork.gradient((64, 56), "navy", "teal"), sprites, 14)
    only, times = range(seed % 2, 5), np.r_[0:14, random.uniform(0, 13, 4)]
    for time, frame in zip(times, list(render(scene, times, only)), strict=True):
        canvas = np.zeros((56, 64, 4), np.float32)
        for k in only:
            motion, texture = scene.sprites[k].motion, premultiply(scene.sprites[k].texture_at(time))
            painting.place(canvas, texture, motion.matrices(time[None])[0], motion.opacity(time[None])[0], k == 0)
        assert np.abs(frame.astype(int) - to_straight(canvas)).max() <= 1
