import numpy as np
import pytest

from spritecore.bench.sample import sample_ad
from spritecore.render.composite import render


@pytest.mark.parametrize("size", [(320, 180), (180, 320), (201, 199), (64, 36)])
def test_every_element_is_boxed_inside_the_frame_and_arrives_from_nothing(size):
    scene, boxes = sample_ad(size)
    assert (scene.width, scene.height) == size
    assert [box.name for box in boxes] == ["Can", "Sticker", "Logo", "Headline", "Tagline", "Button"]
    for x0, y0, x1, y1 in (box.box for box in boxes):
        assert 0 < x0 < x1 < size[0] and 0 < y0 < y1 < size[1]
    assert np.array_equal(next(render(scene, [0])), scene.sprites[0].textures[0])
