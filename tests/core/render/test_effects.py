"""The renderer against docs/result-format.md, followed to the letter on whole frames with SciPy."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from effect_scenes import (
    FRAMES,
    SCENES,
    a_colour,
    a_reveal,
    background,
    card,
    footage,
    going,
    scene_of,
    without_effects,
)
from scipy import ndimage

from spritecore import SpriteError
from spritecore.media.video import open_clip
from spritecore.model import affine
from spritecore.model.curves import Curve
from spritecore.model.effects import Effects, Window
from spritecore.model.evaluate import evaluate
from spritecore.model.masks import RevealMask
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite
from spritecore.render.composite import render


def premultiplied(picture):
    picture = np.asarray(picture) / 255
    alpha = picture[..., 3:] if picture.shape[-1] == 4 else np.ones_like(picture[..., :1])
    return np.concatenate([picture[..., :3] * alpha, alpha], -1)


def read(plane, points, extends):
    mode = "nearest" if extends else "grid-constant"
    return ndimage.map_coordinates(plane, np.moveaxis(points[..., ::-1], -1, 0) - 0.5, order=1, mode=mode)


def plainly_drawn(scene, time):
    canvas = np.zeros((scene.height, scene.width, 4))
    for sprite, drawing in zip(scene.sprites, next(evaluate(scene, [time])), strict=True):
        if drawing is None:
            continue
        picture, margin = drawing.picture, 1 + int(4 * drawing.blur)
        if drawing.video_frame is not None:
            picture = next(open_clip(sprite.video.path).read([drawing.video_frame]))
        ys, xs = np.mgrid[-margin : scene.height + margin, -margin : scene.width + margin]
        centres, inner = np.stack([xs, ys], -1) + 0.5, np.s_[margin:-margin, margin:-margin]
        planes = np.moveaxis(premultiplied(picture), -1, 0)
        lookups = [affine.apply(affine.invert(matrix), centres) for matrix in drawing.exposures]
        layer = np.mean([np.dstack([read(plane, at, drawing.extends) for plane in planes]) for at in lookups], 0)
        layer = ndimage.gaussian_filter(layer, (drawing.blur, drawing.blur, 0))[inner]
        if drawing.colour is not None:
            straight = layer[..., :3] / np.maximum(layer[..., 3:], 1e-9)
            layer[..., :3] = (straight * drawing.colour[0] + drawing.colour[1]).clip(0, 1) * layer[..., 3:]
        for mask in drawing.masks:
            at = affine.apply(mask.lookup, centres[inner])
            where = [read(mask.map / 255, at, True)] if isinstance(mask, RevealMask) else np.moveaxis(at, -1, 0)
            layer *= mask.coverage(*where)[..., None]
        canvas = layer * drawing.opacity + canvas * (1 - layer[..., 3:] * drawing.opacity)
    return canvas


@pytest.mark.parametrize("name", SCENES)
def test_each_effect_is_drawn_as_documented_and_shows(name, tmp_path):
    scene, times = SCENES[name](tmp_path), [0, 1, 1, 5, 2.5, 7]
    frames = premultiplied(list(render(scene, times)))
    for step in (0, 3, 4):
        assert np.abs(frames[step] - plainly_drawn(scene, times[step])).max() < 3 / 255
    assert np.abs(frames - premultiplied(list(render(without_effects(scene), times)))).mean((1, 2, 3)).max() > 0.02


@pytest.mark.parametrize("seed", range(40))
def test_odd_sizes_and_poses_are_drawn_as_documented(seed):
    """Textures of a few texels, flipped, sheared and partly outside a small frame, with any effects."""
    random = np.random.default_rng(seed)

    def some(value):
        return value if random.random() < 0.4 else None

    def sprite(is_background):
        picture = random.integers(0, 256, (*random.integers(1, 7, 2), 4), np.uint8)
        picture[..., 3] |= np.uint8(some(255) or 0)
        x, y, across, down = random.integers(-3, 12, 4).tolist()
        scales = dict(zip(("scale_x", "scale_y"), random.choice([-1, 1], 2) * random.uniform(1, 5, 2), strict=True))
        pose = some(scales | {"rotation": random.uniform(-3, 3), "shear": random.uniform(-0.2, 0.2)}) or {}
        motion = Motion.of(x=going(x, x + across), y=y, opacity=some(0.6) or 1, **pose)
        shape = ("rectangle", "ellipse")[seed % 2]
        window = Window.of(shape, x=5, y=5, width=across, height=down, softness=some(3) or 0, rotation=some(1) or 0)
        effects = Effects(some(window), some(a_reveal(0.5)), some(a_colour()), Curve(some(1.3) or 0), bool(some(1)))
        return Sprite("", [picture], motion, is_background=is_background, effects=effects)

    scene = Scene(17, 16, 12, FRAMES, [sprite(seed % 3 > 0), sprite(False), sprite(False)])
    for time, frame in zip((0, 3, 7), render(scene, (0, 3, 7)), strict=True):
        assert np.abs(premultiplied(frame) - plainly_drawn(scene, time)).max() < 3 / 255


@pytest.mark.parametrize("sigma", [0.3, 5.9, 13, 40])
def test_a_blur_of_any_width_is_a_gaussian_that_spreads_in_from_outside_the_frame(sigma):
    scene = scene_of(card(Effects(blur=Curve(sigma)), x=-20.3, rotation=0.3, scale_x=1.4))
    scene = replace(scene, sprites=scene.sprites[1:])
    assert np.abs(premultiplied(next(render(scene))) - plainly_drawn(scene, 0)).max() < 3 / 255


def test_a_blur_far_wider_than_the_frame_costs_no_more_memory():
    tracemalloc.start()
    frame = next(render(scene_of(card(Effects(blur=Curve(1e5))))))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(frame, background().textures[0])
    assert peak < 5e6


def test_video_pixels_that_nothing_covers_are_the_files_own(tmp_path):
    scene = SCENES["video"](tmp_path)
    source = np.array(list(open_clip(scene.sprites[0].video.path).read(range(FRAMES))))
    assert np.array_equal(np.array(list(render(scene)))[:, :30, :, :3], source[:, :30])


def test_a_long_video_is_never_held_in_memory(tmp_path):
    scene = replace(scene_of(back=footage(tmp_path, count=200)), frame_count=200)
    tracemalloc.start()
    size = sum(frame[..., :3].nbytes for frame in render(scene))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 4


def test_a_video_that_is_short_of_another_size_or_missing_is_named(tmp_path):
    scene = SCENES["video"](tmp_path)
    with pytest.raises(SpriteError, match=r"'Footage'.*video\.mp4, has 8 frames, but 9 are needed"):
        next(render(replace(scene, frame_count=9)))
    with pytest.raises(SpriteError, match="is 160x120, but the sprite is 100x72"):
        next(render(scene_of(replace(card(), video=scene.sprites[0].video))))
    scene.sprites[0].video.path.unlink()
    with pytest.raises(SpriteError, match=r"'Footage'.*video\.mp4, is missing"):
        next(render(scene))
