"""Boxes as users draw them: careless, nested, repeated, or round nothing."""

from dataclasses import replace

import numpy as np
import pytest
from known_ads import (
    ARROW,
    CARD,
    SKY,
    Trial,
    boxes_on,
    damaged,
    decompose,
    foreground,
    has_note,
    scene_of,
    simple_ad,
    zooming_ad,
)

from spritecore import Box
from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at, simulate_boxes
from spritecore.bench.scenes import place
from spritecore.model.limits import DOUBTFUL_CONFIDENCE
from spritecore.solver.imaging.masks import dilate, erode


@pytest.mark.parametrize("margin", [-3, 8], ids=["tight", "loose"])
def test_careless_boxes(margin):
    truth = simple_ad()
    boxes = [replace(it, box=tuple(np.add(it.box, [-margin, -margin, margin, margin]))) for it in boxes_at(truth, 15)]
    Trial(truth, boxes).assert_recovered()


def test_a_sprite_boxed_while_small_gets_its_texture_at_full_size():
    truth = zooming_ad()
    trial = Trial(truth, boxes_at(truth, 5))
    trial.assert_recovered()
    assert trial.sprite("Card").motion.matrices(np.array([15]))[0, :, :2] == pytest.approx(np.eye(2), abs=0.02)


def test_a_box_inside_another_is_a_sprite_in_front():
    panel = place("Panel", artwork.shape("rounded", (84, 56), "ivory"), (64, 48), animations.slide((0, 80), (0, 7)))
    words = place("Words", artwork.text("New in", 20, "crimson", 1), (64, 48), animations.fade(enter=(8, 13)))
    trial = Trial(scene_of(panel, words), boxes_at(scene_of(panel, words), 15))
    trial.assert_recovered()
    assert trial.order() == ["Panel", "Words"]


@pytest.mark.parametrize("way", [1, -1], ids=["small in front", "large in front"])
def test_overlapping_sprites_come_in_their_true_order(way):
    card = place("Card", CARD, (56, 44), animations.slide((-80, 0), enter=(0, 8)))
    star = place("Star", artwork.shape("star", (30, 30), "white"), (76, 54), animations.slide((0, 60), enter=(4, 12)))
    trial = Trial(scene_of(*[card, star][::way]))
    trial.assert_recovered()
    assert trial.order() == trial.names


def test_twelve_sprites():
    colours = ("gold", "white", "tomato", "lime", "pink", "orange")
    sprites = []
    for k in range(12):
        picture = artwork.shape(artwork.SHAPES[k % 9], (22, 20), colours[k % 6])
        entrance = (animations.fade, animations.zoom)[k % 2]((k / 2, k / 2 + 6))
        sprites.append(place(f"Shape {k}", picture, (19 + 30 * (k % 4), 18 + 30 * (k // 4)), entrance))
    Trial(scene_of(*sprites, backdrop=SKY)).assert_recovered()


def test_boxes_with_one_name_are_one_sprite():
    hop = {"x": animations.keyed([(7, 0), (8, 70)])}
    truth = scene_of(place("Arrow", ARROW, (28, 48), hop | animations.shake((0, 20), (0, 15), times=1)))
    boxes = boxes_at(truth, 2) + boxes_at(truth, 12)
    trial = Trial(truth, boxes)
    trial.assert_recovered()
    assert trial.sprite("Arrow").boxes == tuple(boxes)


@pytest.mark.parametrize("backdrop", [SKY, artwork.flat((128, 96), "white")], ids=["gradient", "flat"])
def test_an_empty_box_is_reported_and_gives_no_sprite(backdrop):
    truth = scene_of(simple_ad().sprites[1], backdrop=backdrop)
    trial = Trial(truth, [*simulate_boxes(truth), Box(15, (80, 56, 116, 86), "Nothing")])
    trial.assert_recovered()
    assert has_note(trial.found, "nothing in the box of Nothing")


def test_background_that_no_frame_shows_is_filled_and_marked():
    trial = Trial(scene_of(place("Card", CARD, (64, 48), animations.shake((6, 0), (0, 15), times=2)), backdrop=SKY))
    trial.assert_recovered()
    hidden = (trial.drawn("Card")[1][:, 3] > 0.99).all(0)
    invented = trial.found.sprites[0].invented
    assert invented[erode(hidden, 1)].all()
    assert not invented[~dilate(hidden, 4)].any()


def test_a_part_of_a_sprite_that_no_frame_shows_is_marked():
    panel = place("Panel", artwork.shape("rectangle", (80, 50), "ivory"), (64, 48), animations.fade(enter=(7, 12)))
    disc = place("Disc", artwork.shape("ellipse", (24, 24), "crimson"), (64, 48), animations.zoom(enter=(0, 5)))
    trial = Trial(scene_of(panel, disc))
    trial.assert_recovered()
    assert trial.sprite("Panel").invented.sum() == pytest.approx(np.pi * 12**2, rel=0.35)


def test_clean_sprites_are_confident_and_invent_nothing():
    found = Trial(simple_ad()).found
    assert found.notes == []
    for sprite in found.sprites:
        assert sprite.confidence > 0.85
        assert sprite.doubtful_frames == ()
        assert sprite.invented is None or sprite.invented.mean() < 0.02


def test_frames_that_a_sprite_does_not_explain_are_doubtful():
    sprites = {sprite.name: sprite for sprite in decompose(*damaged([10, 13])).sprites}
    assert sprites["Card"].doubtful_frames == (10, 13)
    assert sprites["Arrow"].doubtful_frames == ()
    assert sprites["Card"].confidence < sprites["Arrow"].confidence


def test_a_sprite_that_mostly_fits_badly_has_low_confidence_or_is_marked_flexible():
    sprites = {sprite.name: sprite for sprite in decompose(*damaged([*range(7, 15)])).sprites}
    assert sprites["Card"].confidence < DOUBTFUL_CONFIDENCE or sprites["Card"].texture_index is not None
    assert sprites["Arrow"].confidence > DOUBTFUL_CONFIDENCE


def test_a_second_box_round_one_sprite_gives_no_second_sprite():
    truth = simple_ad()
    trial = Trial(truth, [*boxes_at(truth, 15), replace(boxes_on(truth, Card=5)[0], name="Again")])
    trial.assert_recovered()
    assert has_note(trial.found, "nothing in the box")


def test_a_box_that_a_look_alike_strays_into_keeps_its_sprite():
    star = artwork.shape("star", (22, 22), "gold")
    crossings = ({"x": animations.keyed([(start, -80), (start + 12, 80)], animations.LINEAR)} for start in (0, 3))
    truth = scene_of(*map(place, ["One", "Two"], [star] * 2, [(64, 48)] * 2, crossings), frames=20)
    boxes = boxes_on(truth, One=3, Two=12)
    found = Trial(truth, boxes).found
    assert sorted(sprite.name for sprite in foreground(found)) == ["One", "Two"]
    for box in boxes:
        assert boxes_on(found, **{box.name: box.frame})[0].box == pytest.approx(box.box, abs=1)


def test_a_shape_in_another_colour_with_its_own_box_is_another_sprite():
    red = place("Red", artwork.text("Book now", 22, "red", 1), (64, 40), animations.fade((0, 2), (9, 10)))
    white = place("White", artwork.text("Book now", 22, "white", 1), (64, 40), animations.fade(enter=(9, 10)))
    # It keeps the frames unlike, so that there are enough of them to pass for a change of colour.
    crossing = animations.slide((-95, 0), (0, 19), ease=animations.LINEAR)
    truth = scene_of(
        red, white, place("Mover", artwork.shape("arrow", (20, 14), "lime"), (110, 84), crossing), frames=20
    )
    Trial(truth, boxes_on(truth, Red=5, White=19, Mover=19)).assert_recovered()
