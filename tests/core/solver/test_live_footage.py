"""Which shots are live footage, and where they begin and end."""

import cv2
import known_ads
import numpy as np
import pytest
from known_footage import SIZE, as_footage, detailed, flowing, photo

from spritecore.bench import animations
from spritecore.bench.scenes import place, to_clip
from spritecore.solver.timeline.live_footage import is_live
from spritecore.solver.timeline.shots import find_shots

FPS = 15


def starts(frames):
    return [int(shot.frames[0]) for shot in find_shots(as_footage(frames), FPS)]


def cards(count, colour=(200, 20, 40)):
    card = np.full((*SIZE[::-1], 3), colour, np.uint8)
    cv2.putText(card, "Shop", (40, 70), cv2.FONT_HERSHEY_DUPLEX, 1, (255, 255, 255), 2)
    return np.stack([card] * count)


def spinning_ad():
    turn = {"rotation": animations.keyed([(0, 0), (15, 200)], animations.LINEAR)}
    return known_ads.scene_of(place("Card", known_ads.CARD, (64, 48), turn))


ADS = {
    name: getattr(known_ads, f"{name}_ad")
    for name in ("simple", "zooming", "large", "smooth", "shrinking", "still", "wiping", "recolouring", "panning")
} | {"swapping": lambda: known_ads.swapping_ad(48), "spinning": spinning_ad}


@pytest.mark.parametrize("name", ADS)
def test_a_graphic_is_not_live(name):
    clip = to_clip(ADS[name]())
    assert not is_live(as_footage(clip.read(range(clip.frame_count))), clip.fps)


def test_a_locked_off_shot_in_which_one_thing_moves_is_live():
    frames = np.stack([photo(seed=5)] * 20)
    frames[:, 30:100, 50:110] = flowing(20, (60, 70))
    assert is_live(as_footage(frames), FPS)


def test_footage_in_a_small_frame_on_a_card_is_not_live():
    frames = cards(20)
    frames[:, 30:100, 50:110] = flowing(20, (60, 70))
    assert not is_live(as_footage(frames), FPS)


@pytest.mark.parametrize("filmed", [True, False])
def test_a_slow_pan_is_live_only_in_perspective(filmed):
    lens = np.array([[150, 0, 80], [0, 150, 60], [0, 0, 1]])
    place, frames = cv2.resize(detailed((120, 80)), (240, 160), interpolation=cv2.INTER_CUBIC), []
    for frame in range(20):
        turn = lens @ cv2.Rodrigues(np.array([0, 0.001 * frame, 0]))[0] @ np.linalg.inv(lens)
        move = turn if filmed else np.array([[1, 0, 0.15 * frame], [0, 1, 0], [0, 0, 1]])
        lookup = np.array([[1, 0, 20], [0, 1, 20], [0, 0, 1]]) @ move
        frames.append(cv2.warpPerspective(place, lookup, SIZE, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC))
    assert is_live(as_footage(frames), FPS) == filmed


@pytest.mark.parametrize("shape", [(1, 120, 160), (2, 120, 160), (9, 2, 3), (9, 1, 200)])
def test_the_least_of_clips_is_one_shot_and_not_live(shape):
    frames = np.zeros((*shape, 3), np.uint8)
    assert starts(frames) == [0]
    assert not is_live(as_footage(frames), FPS)


def test_a_cut_is_found_under_a_bar_that_stays():
    frames = np.concatenate([flowing(15), flowing(15, seed=8)])
    frames[:, -24:] = (200, 20, 40)
    assert starts(frames) == [0, 15]


def test_a_panel_that_pops_in_over_a_graphic_is_no_cut():
    frames = np.stack([photo()] * 20)
    frames[10:, :-24] = (200, 20, 40)
    assert starts(frames) == [0]


@pytest.mark.parametrize("backwards", [False, True], ids=["end card", "title card"])
@pytest.mark.parametrize("kind", ["dissolve", "wipe"])
def test_a_card_is_parted_from_footage(kind, backwards):
    shares = ((np.arange(36) - 17) / 7).clip(0, 1)[:, None, None, None]
    if kind == "wipe":
        shares = np.arange(SIZE[0])[:, None] < shares * SIZE[0]
    frames = (flowing(36) * (1 - shares) + cards(36) * shares).round().astype(np.uint8)
    shots = find_shots(as_footage(frames[::-1] if backwards else frames), FPS)
    assert len(shots) == 2
    assert len(shots[0 if backwards else 1].frames) == 12


@pytest.mark.parametrize("steps", [1, 12])
def test_a_background_that_changes_colour_behind_its_sprites_is_one_shot(steps):
    shares = ((np.arange(20) - 3) / steps).clip(0, 1)[:, None, None, None]
    frames = np.broadcast_to((30, 160, 90) + shares * (160, -120, 0), (20, *SIZE[::-1], 3)).astype(np.uint8, "C")
    for number, frame in enumerate(frames):
        cv2.circle(frame, (30 + 3 * number, 60), 16, (20, 40, 220), -1)
    assert starts(frames) == [0]


def test_a_cut_to_other_words_on_another_colour_is_a_new_shot():
    assert starts(np.concatenate([cards(8), np.roll(cards(8, (20, 40, 160)), 35, 1)])) == [0, 8]
