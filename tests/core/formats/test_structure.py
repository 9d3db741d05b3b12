"""Exports use each format's own means, stay small, and name what they lose."""

import json
import re
from base64 import b64decode
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from effect_scenes import FRAMES, SCENES, a_reveal, a_window, card, footage, going, scene_of
from PIL import Image

from spritecore import export
from spritecore.formats import cels
from spritecore.model.curves import Curve
from spritecore.model.effects import Colour, Effects
from spritecore.model.notices import SpriteWarning
from spritecore.model.source import SourceFacts

pytestmark = pytest.mark.filterwarnings("error::spritecore.model.notices.SpriteWarning")


def lottie_of(scene, folder):
    export(scene, "lottie", folder / "lottie")
    return json.loads((folder / "lottie/animation.json").read_text())


def pictures_in(animation):
    return [Image.open(BytesIO(b64decode(each["p"].split(",")[1]))) for each in animation["assets"] if "p" in each]


def test_a_lottie_group_is_one_null_layer(tmp_path):
    layers = lottie_of(SCENES["group"](tmp_path), tmp_path)["layers"]
    names = {layer["ind"]: layer["nm"] for layer in layers}
    parents = [(layer["nm"], names.get(layer.get("parent"))) for layer in layers]
    assert parents == [("Right", "Group"), ("Left", "Group"), ("Group", "Outer"), ("Outer", None), ("Background", None)]


def test_a_hard_window_is_a_track_matte(tmp_path):
    animation = lottie_of(SCENES["window_ellipse"](tmp_path), tmp_path)
    matte, sprite = animation["layers"][:2]
    assert (matte["shapes"][0]["ty"], sprite["nm"], sprite["tp"]) == ("el", "Card", matte["ind"])
    assert len(pictures_in(animation)) == 2


@pytest.mark.parametrize(
    "effects",
    [
        Effects(blur=Curve(3)),
        Effects(colour=Colour.of(gain_r=0.2)),
        Effects(reveal=replace(a_reveal(), progress=Curve(0.5))),
    ],
)
def test_an_effect_that_never_changes_is_one_picture_however_the_sprite_moves(effects, tmp_path):
    assert len(pictures_in(lottie_of(scene_of(card(effects, rotation=going(0, 1))), tmp_path))) == 2


def test_an_effect_that_some_players_lack_is_named(tmp_path):
    with pytest.warns(SpriteWarning, match="'Card' changes colour by the Levels effect"):
        assert len(pictures_in(lottie_of(SCENES["colour"](tmp_path), tmp_path))) == 2


@pytest.mark.parametrize("is_background", [False, True])
def test_a_large_video_becomes_smaller_jpegs_and_is_named(is_background, tmp_path, monkeypatch):
    monkeypatch.setattr(cels, "VIDEO_SIDES", (50, 70))
    scene = replace(scene_of(), sprites=[replace(footage(tmp_path), is_background=is_background)])
    with pytest.warns(SpriteWarning, match="'Footage' is stored as 8 pictures, shrunk to 70x52"):
        pictures = pictures_in(lottie_of(scene, tmp_path))
    assert [(each.format, each.size) for each in pictures] == [("JPEG", (70, 52))] * FRAMES


def test_svg_holds_each_texture_once_and_a_groups_masks_once(tmp_path):
    export(SCENES["on_group"](tmp_path), "svg", tmp_path / "svg")
    root = ElementTree.parse(tmp_path / "svg/animation.svg")
    assert len(root.findall("./{*}svg//{*}image")) == 3
    assert len(root.findall(".//{*}mask")) == 2


@pytest.mark.parametrize("format_name", ["baked", "lottie", "svg"])
def test_sprites_that_are_flat_or_never_show_are_exported(format_name, tmp_path):
    flat = card(Effects(a_window(softness=4), blur=Curve(2)), scale_x=going(0, 1))
    scene = scene_of(flat, card(opacity=0), card(scale_y=0), replace(footage(tmp_path), motion=flat.motion))
    export(scene, format_name, tmp_path / "out")
    texts = [path.read_text() for path in (tmp_path / "out").iterdir() if path.suffix in (".json", ".svg")]
    assert texts and not re.search(r"(?i)\b(nan|inf)", re.sub(r'base64,[^"]*|infinite', "", "".join(texts)))


def test_frames_keep_the_numbers_of_a_source_sequence(tmp_path):
    scene = replace(scene_of(), frame_count=2, first_frame=3, source_facts=SourceFacts(first_number=9996))
    export(scene, "exr", tmp_path / "exr")
    export(scene, "png", tmp_path / "png")
    for folder in ("exr", "png/00"):
        assert sorted(path.stem for path in (tmp_path / folder).glob("[!.]*")) == ["09999", "10000"]
    assert json.loads((tmp_path / "png/sprites.json").read_text())["first_number"] == 9999


def test_display_p3_is_converted_for_a_format_with_no_tags(tmp_path):
    wide = replace(card(), textures=[np.full((4, 4, 4), (200, 100, 50, 255), np.uint8)])
    scene = scene_of(wide, source_facts=SourceFacts(primaries=12, transfer=13, pixels="wide"))
    assert pictures_in(lottie_of(scene, tmp_path))[1].getpixel((0, 0)) == pytest.approx((215, 93, 31), abs=2)
