from dataclasses import replace

import numpy as np
import pytest

from spritecore import SpriteError, refit
from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place
from spritecore.model.motion import Track

STAR = place("Star", artwork.shape("star", (20, 20), "gold"), (40, 24), animations.slide((-20, 0), (0, 12)))
SCENE = compose(artwork.gradient((80, 48), "navy", "teal"), [STAR], frames=20)


def test_the_tolerance_can_be_changed_back_and_forth():
    track = Track(STAR.motion.matrices(np.arange(20)), np.ones(20), np.ones(20))
    flexible = replace(STAR, track=track, textures=STAR.textures * 2, texture_index=np.arange(20) % 2)
    dense = refit(replace(SCENE, sprites=[SCENE.sprites[0], flexible]), 0)
    sparse = refit(dense, None)
    assert [len(scene.sprites[1].motion.curves["x"].keys) for scene in (dense, sparse)] == [20, 2]
    assert sparse.sprites[0].motion is SCENE.sprites[0].motion


@pytest.mark.parametrize(("tolerance", "words"), [(-1, "0 or more"), (np.nan, "0 or more"), (1, "no measured motion")])
def test_what_cannot_be_fitted_is_named(tolerance, words):
    with pytest.raises(SpriteError, match=words):
        refit(SCENE, tolerance)
