"""What one order of unchanging sprites cannot show: shots, changing looks, and swaps of depth."""

from dataclasses import replace

import numpy as np
import pytest
from known_ads import (
    SKY,
    Trial,
    boxes_on,
    changing_ad,
    decompose,
    foreground,
    has_note,
    known_fault,
    pictures,
    recolouring_ad,
    scene_of,
    simple_ad,
    swapping_ad,
    two_shots,
    wiping_ad,
    worst_patch,
)

from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import place, to_clip
from spritecore.model.effects import Colour, Effects


@pytest.mark.parametrize(("dissolve", "boxed"), [(0, True), (4, True), (4, False)], ids=["cut", "dissolve", "no boxes"])
def test_each_shot_has_its_own_background_and_sprites(dissolve, boxed):
    truth = two_shots(dissolve)
    trial = Trial(truth, boxes_at(truth, 10) + boxes_at(truth, truth.frame_count - 1) if boxed else [])
    trial.assert_recovered()
    assert trial.found.shot_starts == (0, 12)
    assert [(it.shot, it.is_background) for it in trial.found.sprites] == [(0, True), (0, False), (1, True), (1, False)]
    frames = np.arange(truth.frame_count)
    assert trial.found.sprites[2].motion.opacity(frames) == pytest.approx(
        truth.sprites[2].motion.opacity(frames), abs=0.05
    )
    assert not trial.drawn("Card")[0][12 + dissolve :].any()
    assert not trial.drawn("Arrow")[0][:12].any()


def test_a_large_sprite_is_no_new_shot():
    panel = artwork.shape("rounded", (112, 80), "ivory")
    trial = Trial(scene_of(place("Panel", panel, (64, 48), animations.fade(enter=(6, 8)))))
    trial.assert_recovered()
    assert trial.found.shot_starts == (0,)


def typing_ad():
    """A letter appears on every second frame."""
    looks = [artwork.flat((96, 24), (0, 0, 0, 0))]
    for k, letter in enumerate("SUMMER"):
        looks.append(artwork.over(looks[-1], artwork.text(letter, 18, "white", 1), (8 + 16 * k, 12)))
    return changing_ad([looks[min(frame // 2, 6)] for frame in range(20)])


@pytest.mark.parametrize("ad", [wiping_ad, recolouring_ad, typing_ad])
def test_only_the_sprite_whose_look_changes_is_flexible(ad):
    truth = ad()
    trial = Trial(truth, boxes_at(truth, 19))
    assert len(foreground(trial.found)) == 2
    assert len(trial.sprite("Changing").textures) > 3
    assert trial.sprite("Card").texture_index is None
    assert has_note(trial.found, f"sequence of pictures: {trial.sprite('Changing').name}.")
    assert trial.matte("Changing") < 0.1
    assert trial.ghost("Changing") < 0.015
    assert trial.frame_errors().max() < 0.006


def test_a_wipe_is_discovered_as_one_flexible_sprite():
    trial = Trial(wiping_ad(), boxes=[])
    assert len(foreground(trial.found)) == 2
    assert trial.sprite("Changing").texture_index is not None
    assert trial.matte("Changing") < 0.1


def test_a_plain_fade_is_not_flexible():
    words = artwork.text("Book now", 22, "white", 1)
    truth = changing_ad([artwork.painted(np.full(words.shape[:2], min(22 * k, 255)), words) for k in range(20)])
    trial = Trial(truth, boxes_at(truth, 19))
    trial.assert_recovered()


@pytest.mark.parametrize(
    "disc_height",
    [
        70,
        pytest.param(48, marks=known_fault("a mostly hidden sprite is tracked as mirrored.")),
    ],
)
def test_sprites_that_swap_depth_render_right(disc_height):
    truth = swapping_ad(disc_height=disc_height)
    trial = Trial(truth, boxes_at(truth, 11))
    assert len(foreground(trial.found)) == 3
    for name in ("Card", "Disc"):
        # Either of the two may be the one that is given a second layer.
        got, want = (
            pictures(scene, [sprite.name for sprite in scene.sprites if not sprite.name.startswith(name)])[..., 3]
            for scene in (trial.found, truth)
        )
        assert np.abs(got - want).sum() < 0.07 * want.sum()
    assert trial.frame_errors().max() < 0.004


@pytest.mark.parametrize("boxed", [True, False], ids=["boxed", "discovered"])
def test_a_background_that_changes_colour_is_one_picture_with_keys(boxed):
    background, *sprites = simple_ad(artwork.gradient((128, 96), "seagreen", "teal")).sprites
    ramp = animations.keyed([(12, 0), (20, 1)], animations.LINEAR)
    tinted = replace(
        background, effects=Effects(colour=Colour.of(offset_r=ramp.scaled(0.5), offset_g=ramp.scaled(-0.4)))
    )
    trial = Trial(replace(simple_ad(), frame_count=24, sprites=[tinted, *sprites]), None if boxed else [])
    trial.assert_recovered()
    assert trial.found.sprites[0].content == "picture"
    assert len(trial.found.sprites[0].effects.colour.curves["offset_r"].keys) == 2


def test_a_boxed_logo_is_lifted_from_every_shot_that_it_stays_across():
    truth = two_shots(0)
    first = replace(truth.sprites[0], textures=[SKY])
    truth = replace(
        truth, sprites=[first, *truth.sprites[1:], place("Logo", artwork.text("Acme", 18, "white", 1), (36, 80))]
    )
    found = decompose(to_clip(truth), boxes_on(truth, Logo=20))
    assert [sprite.name for sprite in foreground(found)] == ["Logo", "Logo 2"]
    assert worst_patch(found, pictures(truth, ["Logo"]), ["Logo", "Logo 2"]) < 0.12
