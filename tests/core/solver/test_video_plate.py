"""The video behind the sprites, on generated footage whose clean frames are known."""

import cv2
import numpy as np
import pytest
from known_footage import detailed

from spritecore.solver.imaging.masks import dilate
from spritecore.solver.video_plate import OverlayRemoval, removal, remove_overlays
from spritecore.solver.video_plate.sampling import neighbourhoods

SIZE = (128, 80)
PLACE = detailed((256, 80))
STILL = PLACE[:, :128]
BAR = np.s_[30:50, 50:74]
LOSSLESS, COMPRESSED = 1 / 255, 5 / 255


def bar(alpha=255):
    sprites = np.zeros((*SIZE[::-1], 4), np.uint8)
    sprites[BAR] = (250, 20, 200, alpha)
    return sprites


def over(frame, sprites):
    alpha = sprites[..., 3:] / 255
    return (sprites[..., :3] * alpha + frame * (1 - alpha)).round().astype(np.uint8)


def cleaned(frames, sprites, noise=LOSSLESS):
    work = OverlayRemoval(zip(map(over, frames, sprites), sprites, strict=True), noise)
    return np.stack(list(work)).astype(int), work.invented


def pan(count, speed):
    shifts = (np.float32([[1, 0, -speed * frame], [0, 1, 0]]) for frame in range(count))
    return np.stack([cv2.warpAffine(PLACE, shift, SIZE, flags=cv2.INTER_CUBIC) for shift in shifts])


@pytest.fixture
def short_blocks(monkeypatch):
    monkeypatch.setattr(removal, "MOST_FRAMES", 16)


@pytest.mark.usefixtures("short_blocks")
def test_a_locked_off_shot_that_was_once_clear_is_exact_for_ever():
    found, invented = cleaned([STILL] * 40, [bar(0)] + [bar()] * 39)
    assert (found == STILL).all()
    assert not invented.any()


def test_a_pan_is_filled_from_both_sides_without_blur():
    frames = pan(50, 0.7)
    found, invented = cleaned(frames, [bar()] * 50)
    got, want = found[25][BAR], frames[25][BAR].astype(int)
    assert np.abs(got - want).mean() < 8
    assert np.abs(np.diff(got, axis=1)).mean() > 0.8 * np.abs(np.diff(want, axis=1)).mean()
    assert not invented.any()
    away = ~dilate(bar()[..., 3] > 0, 2)
    assert (found[:, away] == frames[:, away]).all()


def test_what_no_frame_shows_is_marked_and_does_not_flicker():
    grainy = (STILL + np.random.default_rng(0).normal(0, 1, (10, *STILL.shape))).round().clip(0, 255)
    found, invented = cleaned(grainy, [bar()] * 10)
    assert invented[33:47, 53:71].all()
    assert not invented[bar()[..., 3] == 0].any()
    assert np.abs(np.diff(found, axis=0))[:, *BAR].mean() < 0.3


def test_a_translucent_bar_is_unblended():
    found, invented = cleaned([STILL], [bar(140)])
    assert np.abs(found[0] - STILL)[33:47, 53:71].mean() < 3
    assert not invented[33:47, 53:71].any()


def test_nothing_is_carried_across_a_cut():
    dark = np.full_like(STILL, 30)
    found, _ = cleaned([STILL] * 4 + [dark] * 4, [bar(0)] + [bar()] * 7)
    assert (found[:4] == STILL).all()
    assert np.abs(found[4:] - dark).max() <= 2


def test_colour_that_bleeds_round_a_misplaced_matte_goes_with_it():
    grey = np.full_like(STILL, 120)
    source = cv2.warpAffine(over(grey, bar()), np.float32([[1, 0, 0.3], [0, 1, 0.3]]), SIZE, borderValue=(120,) * 3)
    planes = cv2.cvtColor(source, cv2.COLOR_RGB2YCrCb)
    planes[..., 1:] = cv2.resize(cv2.pyrDown(planes[..., 1:]), SIZE)
    (found,) = remove_overlays([(cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB), bar())], COMPRESSED)
    assert np.abs(found.astype(int) - grey).max() < 12


@pytest.mark.usefixtures("short_blocks")
def test_a_view_that_comes_within_reach_is_faded_in():
    found, _ = cleaned([STILL] * 30, [bar()] * 29 + [bar(0)])
    errors = np.abs(found - STILL)[:, *BAR].mean((1, 2, 3))
    assert errors[0] > 15
    assert errors[-4:].max() == 0
    assert np.abs(np.diff(errors)).max() < errors[0] / 3


@pytest.mark.parametrize(("limit", "value", "ahead"), [("MOST_FRAMES", 16, 16), ("MOST_BYTES", 0, 12)])
def test_it_reads_a_bounded_way_ahead(monkeypatch, limit, value, ahead):
    monkeypatch.setattr(removal, limit, value)
    read = []
    frames = ((read.append(frame), (STILL, bar(0)))[1] for frame in range(50))
    leads = [len(read) - done for done, _ in enumerate(remove_overlays(frames, LOSSLESS))]
    assert len(leads) == 50
    assert max(leads) == ahead


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (201, 5), (7, 451)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_any_size_and_any_cover(size, share):
    random = np.random.default_rng(0)
    frames = random.integers(0, 256, (3, *size[::-1], 7), np.uint8)
    frames[..., 6] = 255 * (random.random(frames.shape[:3]) < share)
    pairs = [(frame[..., :3].copy(), frame[..., 3:].copy()) for frame in frames]
    found = np.stack(list(remove_overlays(pairs, COMPRESSED)))
    assert found.shape == frames[..., :3].shape
    assert share or (found == frames[..., :3]).all()


@pytest.mark.parametrize("seed", range(5))
def test_neighbourhoods_hold_a_mask_once_with_its_margin(seed):
    mask = np.random.default_rng(seed).random((150, 211)) < 0.0004
    counts = np.zeros(mask.shape, int)
    for x0, y0, x1, y1 in neighbourhoods(mask, 12):
        counts[y0:y1, x0:x1] += 1
    assert counts.max() == 1
    assert counts[dilate(mask, 12)].all()
