"""Splitting and merging keep the picture of a sprite with effects, or say why they cannot."""

from dataclasses import replace

import numpy as np
import pytest
from effect_scenes import FRAMES, SCENES, a_colour, a_reveal, a_window, card, going, moving_group, scene_of

from spritecore import SpriteError, merge, render_frames, split
from spritecore.bench import artwork
from spritecore.model.content import TouchUp
from spritecore.model.curves import Curve
from spritecore.model.effects import Effects
from spritecore.model.motion import Track

WORDS = artwork.text("Go on now", 24, "white")
EFFECTS = {
    "window": Effects(window=a_window("ellipse", 10)),
    "reveal": Effects(reveal=a_reveal()),
    "colour": Effects(colour=a_colour()),
    "blur": Effects(blur=going(2, 0)),
    "motion blur": Effects(motion_blur=True),
}


def line(effects):
    """In a moving group, fading, and touched up on three frames."""
    red = artwork.text("Go  on now", 20, "red")
    touch_ups = TouchUp((1, 2), red, np.array([[1, 0, -6], [0, 1, 3]]), 0.5), TouchUp((4,), red[:, :20])
    sprite = replace(
        card(effects, "Line", parent="group", opacity=going(0.3, 1)), textures=[WORDS], touch_ups=touch_ups
    )
    return scene_of(sprite, groups=[moving_group(Effects(colour=a_colour()))])


def difference(first, second):
    return np.abs(np.array(list(render_frames(first)), int) - list(render_frames(second))).max()


@pytest.mark.parametrize("effect", EFFECTS)
def test_the_picture_survives_splitting_and_merging_back(effect):
    scene = line(EFFECTS[effect])
    parts = split(scene, "Line")
    assert len({sprite.id for sprite in parts.sprites} - {"", "group"}) == 4
    # Blurred one by one, the words show a little through each other where they meet.
    assert difference(scene, parts) <= (16 if "blur" in effect else 3)
    assert difference(scene, merge(parts, ["Line 1", "Line 2", "Line 3"])) <= 3


@pytest.mark.parametrize("effect", EFFECTS)
def test_sprites_with_different_effects_are_not_merged(effect):
    with pytest.raises(SpriteError, match=f"differ in their {effect},"):
        merge(scene_of(card(EFFECTS[effect], "A"), card(name="B")), ["A", "B"])


def test_the_same_reveal_in_two_places_is_not_merged():
    with pytest.raises(SpriteError, match="differ in their reveal"):
        merge(scene_of(card(EFFECTS["reveal"], "A", y=40), card(EFFECTS["reveal"], "B")), ["A", "B"])


def test_what_would_change_the_picture_is_refused(tmp_path):
    with pytest.raises(SpriteError, match="is a video"):
        split(SCENES["video_sprite"](tmp_path), "Footage", box=(0, 0, 30, 30))
    with pytest.raises(SpriteError, match="is blurred on frame 0"):
        split(scene_of(card(Effects(blur=Curve(6)))), "Card", box=(0, 0, 50, 99))
    with pytest.raises(SpriteError, match="of one group"):
        merge(scene_of(card(name="A", parent="group"), card(name="B"), groups=[moving_group()]), ["A", "B"])


@pytest.mark.parametrize("is_edited", [False, True])
def test_parts_are_hand_edited_only_if_the_whole_was(is_edited):
    sprite, frames = replace(card(), textures=[WORDS]), np.arange(FRAMES)
    fitted = "another" if is_edited else sprite.motion.fingerprint()
    track = Track(sprite.motion.matrices(frames), np.ones(FRAMES), np.ones(FRAMES), fitted)
    parts = split(scene_of(replace(sprite, track=track)), "Card")
    for each in [*parts.sprites[1:], *merge(parts, ["Card 2", "Card 3"]).sprites[1:]]:
        assert (each.track.fitted != each.motion.fingerprint()) == is_edited
