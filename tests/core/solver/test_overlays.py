"""Graphics over generated footage, whose true mattes are known."""

import cv2
import numpy as np
import pytest
import torch
from known_footage import flowing
from PIL import Image, ImageDraw, ImageFont

from spritecore.model.boxes import Box
from spritecore.model.clip import ArrayClip
from spritecore.model.scene import Scene
from spritecore.model.settings import Settings
from spritecore.render.composite import render
from spritecore.solver.overlays import find_overlays, reel
from spritecore.solver.overlays.overlay import OPEN
from spritecore.solver.overlays.windows import best_windows
from spritecore.solver.proposals.segmenter import Segmenter

SIZE, COUNT, FPS = (256, 144), 24, 12
FOOTAGE = (flowing(COUNT, SIZE, speed=1.5) * 0.6 + 30).astype(np.uint8)
WHITE, YELLOW, NAVY = (1, 1, 1), (1, 0.85, 0.1), (0.05, 0.1, 0.35)


def drawn(colour, draw):
    """(h, w, 4) premultiplied, of what `draw` puts on a canvas twice the frame's size."""
    canvas = Image.new("L", (2 * SIZE[0], 2 * SIZE[1]))
    draw(ImageDraw.Draw(canvas))
    alpha = cv2.resize(np.asarray(canvas), SIZE, interpolation=cv2.INTER_AREA) / np.float32(255)
    return alpha[..., None] * np.float32([*colour, 1])


def words(text, x=40, y=50, size=26, colour=WHITE):
    font = ImageFont.load_default(2 * size)
    return drawn(colour, lambda pen: pen.text((2 * x, 2 * y), text, 255, font, stroke_width=1))


def bar(box=(30, 48, 220, 86), colour=NAVY):
    return drawn(colour, lambda pen: pen.rectangle([2 * box[0], 2 * box[1], 2 * box[2] - 1, 2 * box[3] - 1], 255))


def moved(layer, x=0, y=0, scale=1.0):
    matrix = cv2.getRotationMatrix2D((110, 66), 0, scale) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(layer, matrix, SIZE)


def left_of(layer, edge, softness=1):
    return layer * (0.5 + (edge - np.arange(SIZE[0]) - 0.5) / softness).clip(0, 1)[:, None]


def entering(way, layer, start=2, length=7):
    """The layer on each frame. `way` takes it, and the share of its entrance that is still to come."""
    to_come = 1 - (np.arange(COUNT) - start) / length
    return np.array([layer * 0 if share >= 1 else way(layer, share) if share > 0 else layer for share in to_come])


def during(layer, first=0, end=COUNT):
    return np.array([layer * (first <= frame < end) for frame in range(COUNT)])


def box_round(layers, frame=COUNT - 3):
    x, y, width, height = cv2.boundingRect((layers[frame, ..., 3] > 0.2).view(np.uint8))
    return (Box(frame, (x, y, x + width, y + height)),)


def lift(layers, groups=(), footage=FOOTAGE, frames=range(COUNT)):
    pictures = footage / 255
    for layer in layers:
        pictures = layer[..., :3] + pictures * (1 - layer[..., 3:])
    clip, segmenter = ArrayClip((pictures * 255).round().astype(np.uint8), FPS), Segmenter(None, torch.device("cpu"))
    return find_overlays(clip, None, frames, groups, Settings(), segmenter, lambda done: None)


def alpha_of(sprite):
    return np.array([frame[..., 3] for frame in render(Scene(*SIZE, FPS, COUNT, [sprite]))]) / 255


def matte_error(sprite, layer):
    return np.abs(alpha_of(sprite) - layer[..., 3]).sum() / layer[..., 3].sum()


WAYS = {
    "fade": lambda layer, share: layer * (1 - share),
    "slide": lambda layer, share: moved(layer, y=40 * share**2) * (1 - share),
    "zoom": lambda layer, share: moved(layer, scale=1 - share**2),
    "wipe": lambda layer, share: left_of(layer, 190 - 150 * share),
    "soft wipe": lambda layer, share: left_of(layer, 220 - 210 * share, 60),
    "from behind an edge": lambda layer, share: moved(layer, y=24 * share) * (np.arange(SIZE[1]) < 82)[:, None, None],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_boxed_title_is_followed_through_its_entrance(way):
    title = entering(WAYS[way], words("Grand Open"))
    group = box_round(title)
    (sprite,) = lift([title], [group])
    assert sprite.boxes is group
    assert not sprite.touch_ups
    assert (sprite.effects.window is not None) == ("wipe" in way or "edge" in way)
    assert matte_error(sprite, title) < 0.13


def test_a_lower_third_is_found_as_a_bar_and_its_words():
    panel = entering(lambda layer, share: left_of(layer, 220 - 190 * share), bar(), 0, 5)
    name = entering(WAYS["fade"], words("Night Market", colour=YELLOW), 6, 4)
    back, front = lift([panel, name])
    assert matte_error(back, panel) < 0.02
    assert matte_error(front, name) < 0.1
    assert np.ptp(back.textures[0][5:-5, 5:-5], (0, 1)).max() < 6, "the words left a mark on the bar"


def test_a_boxed_translucent_bar_brings_the_words_that_lie_on_it():
    panel, name = during(0.6 * bar(), 3), during(words("Night Market"), 3)
    group = box_round(panel)
    back, front = lift([panel, name], [group])
    assert back.boxes is group
    assert matte_error(back, panel) < 0.12
    assert matte_error(front, name) < 0.1


def test_a_title_owns_its_shadow():
    letters = words("Grand Open")
    shadow = cv2.GaussianBlur(moved(letters, 2, 2), (0, 0), 0.7) * np.float32([0, 0, 0, 0.8])
    title = during(letters + shadow * (1 - letters[..., 3:]))
    (sprite,) = lift([title])
    assert matte_error(sprite, title) < 0.15


def test_captions_that_replace_each_other_are_apart_and_the_lines_of_one_are_together():
    first = during(words("Hello there", y=90, size=20), 0, 12)
    second = during(words("Here it comes", y=90, size=20) + words("and it is good", y=112, size=20), 12)
    large, small = lift([first, second])
    assert matte_error(large, second) < 0.12
    assert matte_error(small, first) < 0.12


def test_a_logo_with_no_letters_is_found_across_a_cut():
    logo = drawn(YELLOW, lambda pen: pen.regular_polygon((420, 70, 44), 5, fill=255))
    footage = np.concatenate([FOOTAGE[:12], 255 - FOOTAGE[12:, ::-1]])
    (sprite,) = lift([during(logo)], footage=footage)
    assert matte_error(sprite, during(logo)) < 0.1


def test_a_sign_that_moves_with_the_footage_is_left_in_it():
    sign = words("Grand Open")
    place = (sign[..., :3] * 255 + FOOTAGE[0] * (1 - sign[..., 3:])).astype(np.uint8)
    assert lift([], footage=np.array([np.roll(place, frame, 1) for frame in range(COUNT)])) == []


def test_letters_that_fly_in_one_by_one_are_touched_up():
    def scattered(layer, share):
        columns = np.arange(SIZE[0])[:, None] // 30 % 3
        return sum(moved(layer * (columns == part), y=(part - 1) * (4 + 10 * share)) for part in range(3))

    title = entering(scattered, words("Grand Open"), 2, 4)
    (sprite,) = lift([title], [box_round(title)])
    assert [each.frames for each in sprite.touch_ups] == [(3,), (4,), (5,)]
    assert (title[..., 3] * (1 - alpha_of(sprite)))[3:6].sum() < 0.02 * title[3:6, ..., 3].sum(), "letters stay behind"


def test_a_large_clip_is_followed_small_and_cut_out_at_its_own_size(monkeypatch):
    monkeypatch.setattr(reel, "WORKING_PIXELS", SIZE[0] * SIZE[1] // 4)
    monkeypatch.setattr(reel, "BLOCK", 4)
    monkeypatch.setattr(reel, "MOST_BYTES", 1 << 18)
    panel, name = (
        during(bar(), 4, 20),
        entering(WAYS["fade"], words("Night Market"), 4, 4) * during(1.0, 4, 20)[:, None, None, None],
    )
    back, front = lift([panel, name], frames=range(2, 22))
    assert matte_error(back, panel) < 0.02
    assert matte_error(front, name) < 0.1


@pytest.mark.parametrize("box", [(0, 0, *SIZE), (100, 40, 160, 100), (250, 140, 300, 200), (5, 5, 6, 6)])
def test_a_box_round_nothing_but_footage_gives_nothing(box):
    assert lift([], [(Box(0, box),)]) == []


def test_the_best_window_is_the_best_of_all_bands():
    random = np.random.default_rng(0)
    for _ in range(30):
        gains, places = random.normal(0, 8, (1, 12)), random.uniform(0, 99, (2, 1, 12))
        (total,), (window,) = best_windows(gains, places)
        inside = ((window[:2] <= places[:, 0].T) & (window[2:] >= places[:, 0].T)).all(1)
        assert total == pytest.approx(gains[0, inside].sum() - 6 * (window != OPEN).sum(), abs=1e-3) or total <= 0
        for ordered in (gains[0, np.argsort(along)] for along in places[:, 0]):
            bands = [ordered[a:b].sum() - 6 * ((a > 0) + (b < 12)) for a in range(12) for b in range(a + 1, 13)]
            assert total > max(bands) - 2e-3
