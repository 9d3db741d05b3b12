"""What is clear comes out clear, what is opaque opaque, and what is translucent translucent."""

from dataclasses import replace

import numpy as np
import pytest
from known_ads import (
    CARD,
    PHOTO,
    SIZE,
    SKY,
    STAR,
    THROUGH_H264,
    Trial,
    as_h264,
    pictures,
    scene_of,
    simple_ad,
)

from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at, simulate_boxes
from spritecore.bench.scenes import place
from spritecore.solver.imaging.masks import dilate, erode, holes

SLIDE = animations.slide((-120, 0), enter=(0, 10))
FADE = animations.fade(enter=(1, 8))
GLASS = artwork.shape("rounded", (56, 40), (255, 255, 255, 128))


def at_rest(trial, name):
    """The found sprite and the true one on the last frame, each (4, h, w) premultiplied."""
    return (drawn[-1] for drawn in trial.drawn(name))


@pytest.mark.parametrize("entrance", [SLIDE, FADE], ids=["slides", "fades"])
def test_thin_text(entrance):
    words = artwork.text("Join us today", 14, "white")
    Trial(scene_of(place("Words", words, (64, 48), entrance))).assert_recovered()


def test_white_text_over_pale_grey_has_no_holes():
    words = place("Words", artwork.text("SALE", 36, "white", 1), (64, 48), FADE)
    got, want = at_rest(Trial(scene_of(words, backdrop=artwork.flat(SIZE, "#dcdcdc"))), "Words")
    assert got[3][want[3] == 1].mean() > 0.95


def test_an_edge_has_no_fringe_of_the_old_backdrop():
    trial = Trial(scene_of(place("Star", STAR, (64, 48), FADE), backdrop=SKY))
    trial.assert_recovered()
    got, _ = at_rest(trial, "Star")
    assert got[2].sum() / got[3].sum() < 0.02, "gold has no blue, and the sky has much"


@pytest.mark.parametrize("backdrop", [artwork.flat(SIZE, "crimson"), PHOTO], ids=["flat", "photo"])
def test_h264_text_has_open_counters_and_no_specks(backdrop, tmp_path):
    truth = scene_of(place("Words", artwork.text("Good", 40, "white", 0.5), (64, 48), SLIDE), backdrop=backdrop)
    trial = Trial(truth, clip=as_h264(truth, tmp_path))
    trial.assert_recovered(**THROUGH_H264)
    got, want = at_rest(trial, "Words")
    assert got[3][erode(holes(want[3] > 0.1), 1)].mean() < 0.05
    assert got[3][~dilate(want[3] > 0.1, 1)].max() < 0.25
    assert got[:3].min(0).sum() / got[3].sum() > 0.88, "the ink is white, with none of the backdrop's colour"


def test_a_soft_shadow_goes_with_its_sprite():
    shadowed = artwork.with_shadow(CARD, 3, 0.5)
    trial = Trial(scene_of(place("Card", shadowed, (64, 48), SLIDE)))
    trial.assert_recovered()
    got, want = at_rest(trial, "Card")
    shadow = (want[3] > 0.05) & (want[3] < 0.5)
    assert np.abs(got[3] - want[3])[shadow].mean() < 0.06


def test_a_translucent_panel_keeps_its_alpha():
    trial = Trial(scene_of(place("Glass", GLASS, (64, 48), SLIDE)))
    trial.assert_recovered()
    got, want = at_rest(trial, "Glass")
    assert got[3][erode(want[3] > 0.4, 1)].mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("entrance", [SLIDE, FADE], ids=["slides", "fades"])
def test_a_photograph_is_opaque_even_where_it_is_like_the_backdrop(entrance):
    picture = artwork.shape("rounded", (56, 40), artwork.photo((56, 40), 3))
    got, want = at_rest(Trial(scene_of(place("Photo", picture, (64, 48), entrance))), "Photo")
    assert (got[3][erode(want[3] == 1, 1)] > 0.97).mean() > 0.97


@pytest.mark.parametrize("boxed", [True, False], ids=["boxed", "discovered"])
def test_a_source_with_alpha_gives_a_transparent_background(boxed):
    ad = simple_ad()
    truth = replace(ad, sprites=ad.sprites[1:])
    trial = Trial(truth, simulate_boxes(ad) if boxed else [])
    assert trial.found.sprites[0].textures[0][..., 3].max() == 0
    assert len(trial.found.sprites) == 3
    assert max(map(trial.matte, trial.names)) < 0.05
    assert np.abs(pictures(trial.found) - pictures(truth))[..., 3].mean() < 0.003


def test_a_plain_shape_has_no_hole_at_a_patch_of_another_colour():
    badge = artwork.over(artwork.shape("rounded", (60, 44), "white"), artwork.shape("ellipse", (10, 10), "blue"))
    got, want = at_rest(Trial(scene_of(place("Badge", badge, (64, 48), FADE))), "Badge")
    assert got[3][want[3] == 1].min() > 0.9


def test_close_coloured_text_is_told_from_its_shadow():
    words = artwork.with_shadow(artwork.text("Summer\nmemories", 16, "red", 0.5), 2, 0.7)
    backdrop = artwork.gradient(SIZE, "#8090c0", "#a0b0b0")
    Trial(scene_of(place("Words", words, (64, 48), FADE), backdrop=backdrop)).assert_recovered()


def test_a_panel_over_a_gradient_keeps_its_alpha():
    Trial(scene_of(place("Glass", GLASS, (64, 48), FADE), backdrop=SKY)).assert_recovered()


def test_what_passes_behind_part_of_a_panel_tells_the_alpha_of_all():
    crossing = animations.slide((-104, 0), (5, 15), ease=animations.LINEAR) | animations.fade(enter=(0, 2))
    dot = place("Dot", artwork.shape("ellipse", (12, 12), "red"), (116, 30), crossing)
    glass = place("Glass", GLASS, (64, 48), animations.fade(enter=(0, 4)))
    truth = scene_of(dot, glass, backdrop=artwork.flat(SIZE, "navy"))
    Trial(truth, boxes_at(truth, 15)).assert_recovered()
