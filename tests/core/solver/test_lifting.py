"""An unedited result looks like its source, and a lifted sprite takes all its pixels with it."""

import gc
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from known_ads import (
    ARROW,
    CARD,
    FRAMES,
    PHOTO,
    SKY,
    STAR,
    boxes_on,
    decompose,
    foreground,
    panning_ad,
    pictures,
    scene_of,
    simple_ad,
    two_shots,
    worst_patch,
)

import spritecore
from spritecore.bench import animations, artwork
from spritecore.bench.scenes import place, to_clip
from spritecore.model.curves import Curve, through
from spritecore.solver.lifting.scene import lift
from spritecore.solver.lifting.stills import ShotSpan
from spritecore.solver.timeline.scan import scan
from spritecore.solver.timeline.transparency import flatten

UNNOTICED = 0.12
FROM_FRAME_8 = through([7, 8], [0, 1], "constant")


def lifted(solved, truth, boxed=None, shots=None):
    """The Lift step alone, on a scene that stands for what the solver made of the truth."""
    frames = np.stack(list(spritecore.render_frames(truth)))
    clip = flatten(spritecore.ArrayClip(frames if frames[..., 3].min() < 255 else frames[..., :3].copy(), truth.fps))
    scanned = scan(clip, (), 75_000, 1, torch.device("cpu"), lambda _: None)
    shots = shots or [ShotSpan(0, truth.frame_count, np.zeros(0), False)]
    result = lift(solved, clip, scanned, shots, boxed, lambda _: None)
    assert worst_patch(result, pictures(truth)) < UNNOTICED
    return result


def with_curves(sprite, **curves):
    return replace(sprite, motion=replace(sprite.motion, curves=sprite.motion.curves | curves))


def error_without(name, result, truth):
    return worst_patch(result, pictures(truth, [name]), [name])


def test_a_scene_that_is_right_is_left_as_it_is():
    truth = simple_ad()
    assert all(new is old for new, old in zip(lifted(truth, truth).sprites, truth.sprites, strict=True))


def test_an_entrance_that_was_not_followed_goes_with_its_sprite():
    truth = simple_ad()
    background, card, arrow = truth.sprites
    result = lifted(replace(truth, sprites=[background, with_curves(card, opacity=FROM_FRAME_8), arrow]), truth)
    assert result.sprites[0] is background
    assert {frame for each in result.sprites[1].touch_ups for frame in each.frames} >= set(range(2, 8))
    assert error_without("Card", result, truth) < 0.02
    bare = replace(result.sprites[1], touch_ups=())
    assert (np.diff(bare.motion.opacity(np.arange(1, 9))) > 0).all(), "new content fades in over the same frames"


def test_touch_ups_show_where_the_opacity_dips_below_zero():
    truth = simple_ad()
    background, card, arrow = truth.sprites
    result = lifted(
        replace(truth, sprites=[background, with_curves(card, opacity=FROM_FRAME_8.scaled(1.2, -0.2)), arrow]), truth
    )
    assert min(each.opacity for each in result.sprites[1].touch_ups) > 0


def test_a_thing_that_two_sprites_share_is_not_torn_between_frames():
    """Half of a bar was followed. The other half was taken to stand still, and so needs touch-ups."""
    slide = {"x": animations.keyed([(0, -30), (6, 0)], animations.LINEAR)}
    half, bar = (artwork.shape("rectangle", (width, 24), "gold") for width in (24, 48))
    halves = place("Left", half, (52, 48), slide), place("Right", half, (76, 48))
    result = lifted(scene_of(*halves, backdrop=SKY), scene_of(place("Bar", bar, (64, 48), slide), backdrop=SKY))
    for frame in spritecore.render_frames(result, np.arange(0.5, 6), hide=["Background"]):
        columns = np.flatnonzero(frame[48, :, 3] > 128)
        assert len(columns) == np.ptp(columns) + 1 == pytest.approx(48, abs=1)


def test_a_sprite_that_is_drawn_too_soon_is_taken_off_those_frames():
    truth = simple_ad()
    background, card, arrow = truth.sprites
    result = lifted(replace(truth, sprites=[background, card, with_curves(arrow, opacity=Curve(1))]), truth)
    assert result.sprites[0] is background
    assert error_without("Arrow", result, truth) < 0.02
    assert result.sprites[2].confidence < 0.7


def test_a_scrap_of_an_entrance_is_handed_to_its_sprite():
    truth = simple_ad()
    background, card, arrow = truth.sprites
    scrap = with_curves(replace(card, name="Scrap"), opacity=FROM_FRAME_8.scaled(-1, 1))
    result = lifted(replace(truth, sprites=[background, scrap, with_curves(card, opacity=FROM_FRAME_8), arrow]), truth)
    assert [sprite.name for sprite in result.sprites] == ["Background", "Card", "Arrow"]
    assert error_without("Card", result, truth) < 0.02


def test_what_was_missed_stays_in_a_video_that_is_cleared_up_afterwards():
    truth = simple_ad()
    result = lifted(replace(truth, sprites=truth.sprites[:2]), truth)
    path = result.sprites[0].video.path
    assert not result.sprites[1].touch_ups
    assert error_without("Card", result, truth) < 0.03
    del result
    gc.collect()
    assert not path.parent.exists()


def test_something_unknown_that_passes_in_front_is_held_out():
    disc = place(
        "Disc", artwork.shape("ellipse", (30, 30), "lime"), (64, 48), {"y": animations.keyed([(0, -60), (15, 60)])}
    )
    bar = place("Bar", artwork.shape("rectangle", (100, 10), "white"), (64, 48))
    truth = scene_of(bar, disc, backdrop=SKY)
    result = lifted(replace(truth, sprites=truth.sprites[:2]), truth)
    assert result.sprites[1].touch_ups
    on_disc = pictures(truth, ["Background", "Bar"])[..., 3] == 1
    assert np.abs(pictures(result, ["Bar"]) - pictures(truth))[on_disc].mean() < 0.01


def test_a_background_that_changes_colour_leaves_no_patch_behind_a_sprite():
    card = place("Card", CARD, (64, 48))
    tint = place("Tint", artwork.shape("rectangle", (140, 110), "crimson"), (64, 48), animations.fade(enter=(0, 15)))
    truth = scene_of(tint, card, backdrop=SKY)
    result = lifted(scene_of(card, backdrop=SKY), truth)
    assert not result.sprites[1].touch_ups
    assert error_without("Card", result, truth) < 0.06


def test_a_source_with_alpha_keeps_it_in_the_video():
    truth = simple_ad(np.zeros_like(PHOTO))
    result = lifted(replace(truth, sprites=truth.sprites[:2]), truth)
    assert result.sprites[0].video
    assert error_without("Card", result, truth) < 0.03


@pytest.mark.parametrize("missed", ["Card", "Arrow"])
@pytest.mark.parametrize("dissolve", [0, 4])
def test_a_still_shot_stays_a_still_beside_one_that_needs_the_video(missed, dissolve):
    truth = two_shots(dissolve)
    sprites = [replace(each, shot=int(k > 1)) for k, each in enumerate(truth.sprites) if each.name != missed]
    fade_in = truth.sprites[2].motion.opacity(np.arange(12, 12 + dissolve))
    shots = [ShotSpan(0, 12 + dissolve, np.zeros(0), False), ShotSpan(12, truth.frame_count, fade_in, False)]
    result = lifted(replace(truth, sprites=sprites, shot_starts=(0, 12)), truth, shots=shots)
    assert [each.content for each in result.sprites] == ["video", "picture", "picture"]
    assert result.sprites[1].is_background
    frame, name = (-1, "Second") if missed == "Card" else (0, "Background")
    beneath = pictures(replace(result, sprites=result.sprites[:1]))[frame]
    assert np.abs(beneath - pictures(truth)[frame]).mean() > 0.1, f"the video holds a copy of {name}"


def test_a_sprite_is_touched_up_under_the_next_shot_and_takes_nothing_from_it():
    truth = two_shots(4)
    first, card, second, _ = (replace(each, shot=int(k > 1)) for k, each in enumerate(truth.sprites))
    twin = replace(card, name="Twin", motion=with_curves(card, opacity=through([17, 18, 19, 20], [0, 1, 1, 0])).motion)
    astray = with_curves(card, y=through([11, 12], [30, 50], "constant"))
    fade_in = second.motion.opacity(np.arange(12, 16))
    shots = [ShotSpan(0, 16, np.zeros(0), False), ShotSpan(12, truth.frame_count, fade_in, False)]
    solved = replace(truth, sprites=[first, astray, second], shot_starts=(0, 12))
    result = lifted(solved, replace(truth, sprites=[first, card, second, twin]), shots=shots)
    assert max(frame for sprite in result.sprites for each in sprite.touch_ups for frame in each.frames) in range(
        12, 16
    )


def test_with_a_box_only_that_is_lifted_and_what_passes_in_front():
    star = place("Star", STAR, (40, 30), {"y": animations.keyed([(6, 90), (15, -10)], animations.LINEAR)})
    truth = scene_of(*simple_ad().sprites[1:], star)
    result = decompose(to_clip(truth), boxes_on(truth, Card=8))
    assert [sprite.name for sprite in foreground(result)] == ["Card", "Sprite 2"]
    assert result.sprites[0].video
    assert worst_patch(result, pictures(truth)) < UNNOTICED
    assert error_without("Card", result, truth) < UNNOTICED


def odd_clip(kind, seed):
    """A sprite that slides over a backdrop, put through something that no model of the solver describes."""
    random = np.random.default_rng(seed)
    side, colours = int(random.choice([48, 64])), random.integers(0, 256, (FRAMES, 1, 1, 3))
    backdrop = artwork.gradient((side, side), *map(tuple, colours[:2, 0, 0].tolist()))
    sprite = place("Arrow", ARROW, (side / 2, side / 2), animations.slide(random.uniform(-side, side, 2), enter=(0, 7)))
    frames = to_clip(scene_of(sprite, backdrop=backdrop, frames=10)).frames.astype(float)
    if kind == "whole frame changes colour":
        frames = frames * 0.2 + np.linspace(colours[0], colours[1], 10) * 0.8
    elif kind == "only colours":
        frames = frames * 0 + colours[random.integers(0, 3, 10)]
    elif kind == "flashes":
        frames[random.integers(0, 10, 3)] = colours[:3]
    elif kind == "two frames":
        frames = frames[random.permutation(10)[:2]]
    elif kind == "grain":
        frames += random.normal(0, random.uniform(4, 30), frames.shape)
    elif kind == "ripples":
        waves = [np.linspace(0, 6, side) + phase for phase in random.uniform(0, 6, 10)]
        frames = frames * 0.5 + [cv2.merge([60 + 60 * np.sin(wave + wave[:, None] * 0.3)] * 3) for wave in waves]
    return frames.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind", ["whole frame changes colour", "only colours", "flashes", "two frames", "grain", "ripples"]
)
def test_an_odd_clip_comes_back_looking_the_same(kind, seed):
    frames = odd_clip(kind, seed)
    boxes = [spritecore.Box(len(frames) - 1, (6, 8, 46, 44))] * (seed % 2)
    assert worst_patch(decompose(spritecore.ArrayClip(frames, 10), boxes), frames / np.float32(255)) < 0.15


def test_what_would_not_fit_in_memory_stays_in_the_video(monkeypatch):
    monkeypatch.setattr("spritecore.solver.lifting.roles.MOST_TOUCH_UP_BYTES", 1000)
    truth = simple_ad()
    background, card, arrow = truth.sprites
    result = lifted(replace(truth, sprites=[background, with_curves(card, opacity=FROM_FRAME_8), arrow]), truth)
    assert [(sprite.name, sprite.content) for sprite in result.sprites] == [
        ("Background", "video"),
        ("Arrow", "picture"),
    ]


def test_a_still_that_pans_lets_nothing_in_at_the_border_once_it_lies_over_a_video():
    pan = to_clip(panning_ad()).frames
    frames = np.concatenate([pan, to_clip(scene_of(*simple_ad().sprites[1:], backdrop=SKY)).frames])
    result = decompose(spritecore.ArrayClip(frames, 10), [spritecore.Box(31, (74, 52, 110, 80))])
    assert [sprite.content for sprite in result.sprites] == ["video", "picture", "picture"]
    assert pictures(replace(result, sprites=[result.sprites[2], result.sprites[1]]))[:FRAMES, ..., 3].min() == 1
