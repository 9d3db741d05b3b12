from dataclasses import replace

import numpy as np
import pytest
from effect_scenes import SCENES

from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place, to_clip
from spritecore.formats import preview
from spritecore.formats.preview import GAP, PANEL, PreviewSource
from spritecore.formats.wording import frame_ranges
from spritecore.media.images import read_png
from spritecore.model.clip import ArrayClip
from spritecore.render.composite import render


def scene_of(size):
    visit = animations.slide((-size[0], 0), enter=(0, 2), leave=(3, 5))
    star = artwork.shape("star", (min(size) // 2,) * 2, "red")
    return compose(artwork.flat(size, "blue"), [place("É\n" * 99, star, np.divide(size, 2), visit, degrees=20)], 6)


def test_the_panels_show_a_frame_with_the_sprite_and_then_the_background_without_it(tmp_path):
    scene = scene_of((960, 540))
    preview.write(scene, tmp_path / "a.png", PreviewSource(to_clip(scene), 0, 6))
    sheet = read_png(tmp_path / "a.png")[..., :3].astype(int)
    source, again, bare = (sheet[GAP : GAP + 270, GAP + k * (PANEL + GAP) :][:, :PANEL] for k in range(3))
    assert source[135, 240].tolist() == [255, 0, 0]
    assert np.abs(again - source).mean() < 0.5
    assert (bare == (0, 0, 255)).all()
    assert (sheet[GAP + 270 :] == (255, 0, 0)).all(-1).sum() > 5000


@pytest.mark.parametrize("size", [(16, 16), (16, 2000), (2000, 16), (129, 227)])
def test_any_shape_shows_doubt_in_the_warning_colour(tmp_path, size):
    scene = scene_of(size)
    warnings = []
    for sprite in (scene.sprites[1], replace(scene.sprites[1], doubtful_frames=(1, 2, 4))):
        preview.write(replace(scene, sprites=[scene.sprites[0], sprite]), tmp_path / "a.png")
        warnings.append((np.abs(read_png(tmp_path / "a.png")[..., :3] - np.array(preview.WARNING)) < 30).all(-1).any())
    assert warnings == [False, True]


def test_the_panels_show_a_video_and_effects_on_a_frame_where_the_masks_are_open(tmp_path):
    scene = SCENES["combined"](tmp_path)
    preview.write(scene, tmp_path / "a.png")
    sheet = read_png(tmp_path / "a.png")
    for k, only in enumerate((None, [0])):
        panel = sheet[GAP : GAP + 360 : 3, GAP + k * (PANEL + GAP) :][:, :PANEL:3]
        assert any(np.array_equal(panel, frame) for frame in render(scene, [6, 7], only))


def test_the_source_is_not_read_again_after_the_solver():
    frames = np.full((40, 20, 30, 3), 7, np.uint8)
    source = PreviewSource(ArrayClip(frames, 25), 0, 40)
    assert len(list(source.read(range(40)))) == 40
    frames[:] = 0
    assert preview.CANDIDATES / 2 < len(source.kept) <= preview.CANDIDATES
    assert (source.thumbnail(39) == 7).all()


@pytest.mark.parametrize(
    ("frames", "text"), [([], ""), ([9, 1, 2, 3], "1-3, 9"), (range(0, 20, 2), "0, 2, 4, 6, 8, 10 and 4 more")]
)
def test_frame_ranges(frames, text):
    assert frame_ranges(frames) == text
