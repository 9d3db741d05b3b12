"""Recolouring a drawing must give what drawing it in the new colour gives."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from blender_addon.editing import palette

RED, WHITE, GOLD, BLUE, BLACK = (220, 30, 40), (255, 255, 255), (250, 210, 30), (20, 90, 230), (0, 0, 0)


def badge(ground, ink, disc):
    """With large letters, and small print that never reaches its own colour."""
    image = Image.new("RGBA", (1200, 320))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((20, 20, 1180, 300), 90, fill=ground)
    draw.ellipse((800, 40, 1150, 280), fill=disc)
    draw.text((70, 20), "Sale now on", ink, ImageFont.load_default(170))
    draw.text((90, 220), "small print: terms apply in all shops and online", ink, ImageFont.load_default(44))
    return np.asarray(image.convert("RGBa").reduce(4).convert("RGBA"), np.float32) / 255


def recoloured(picture, old, new):
    added = palette.change(picture, np.divide(old, 255), np.divide(new, 255), palette.TOLERANCE)
    return (picture[..., :3] + added).clip(0, 1)


@pytest.mark.parametrize(
    ("before", "place", "new"),
    [((RED, WHITE, GOLD), 0, BLUE), ((WHITE, RED, GOLD), 1, BLUE), ((RED, WHITE, GOLD), 1, BLACK)],
)
def test_edges_and_small_print_take_the_new_colour(before, place, new):
    picture, wanted = badge(*before), badge(*before[:place], new, *before[place + 1 :])
    offered = [tuple((each.colour * 255).round()) for each in palette.colours_of(picture)]
    assert offered == [before[0], before[2], before[1]]
    error = np.abs(recoloured(picture, before[place], new) - wanted[..., :3]).max(-1) * wanted[..., 3]
    assert error.mean() < 0.001
    assert (error > 0.15).sum() < 12


def test_the_chroma_that_compression_smears_leaves_no_fringe():
    file = io.BytesIO()
    Image.fromarray((badge(WHITE, RED, WHITE)[8:72, 16:284, :3] * 255).astype(np.uint8)).save(file, "JPEG", quality=92)
    picture = np.asarray(Image.open(file).convert("RGBA"), np.float32) / 255
    is_reddish = lambda colours: colours[..., 0] - colours[..., 2] > 0.1  # noqa: E731
    assert is_reddish(picture).sum() > 2000
    assert is_reddish(recoloured(picture, RED, BLUE)).sum() < 10


def test_a_graphics_colours_are_paint_and_a_photographs_are_not():
    shades = Image.fromarray(np.random.default_rng(0).integers(30, 226, (6, 12, 3), np.uint8))
    photo = np.asarray(shades.resize((240, 120), Image.BICUBIC).convert("RGBA"), np.float32) / 255
    photo[20:60, 20:100, :3] = np.divide(RED, 255)
    assert [tuple((each.colour * 255).round()) for each in palette.colours_of(photo) if each.is_paint] == [RED]
    assert palette.change(badge(WHITE, RED, GOLD), (0, 1, 0), (0, 0, 0), palette.TOLERANCE) is None
