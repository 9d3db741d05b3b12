"""What a clip's colour tags and profiles do to its pixels, and to a video that is rendered from them."""

import struct

import av
import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image, ImageCms

from spritecore.media.encode import write_video
from spritecore.media.gamut import Space
from spritecore.media.images import read_png
from spritecore.media.pixels import EXACT
from spritecore.media.video import open_clip
from spritecore.model.errors import SpriteError
from spritecore.model.source import SourceFacts

GREEN = (30, 200, 60)
# Display P3 colours, and what Blender 5.2 and CSS make of them in sRGB. The second is outside it.
MUTED, MUTED_IN_SRGB = (200, 59, 50), (218, 40, 39)
VIVID, VIVID_IN_SRGB = (30, 200, 61), (0, 204, 17)
P3 = {"colorspace": 1, "color_primaries": 12, "color_trc": 13}


def flat(colour, height=32):
    return np.full((2, height, 32, len(colour)), colour, np.uint8)


def colour_of(clip):
    return next(clip.read([0]))[8, 8].astype(int)


def stored(path):
    """The tags, and the first pixel's Y, U and V."""
    with av.open(path) as container:
        transfer, frame = container.streams.video[0].codec_context.color_trc, next(container.decode(video=0))
    values = frame.reformat(format="yuv444p", interpolation=EXACT).to_ndarray()[:, 8, 8].astype(int)
    return (frame.colorspace, frame.color_primaries, transfer), values


def render(clip, path, height=None):
    write_video(path, [frame[:height] for frame in clip.read([0, 1])], 25, source=clip.facts)
    return path


@pytest.fixture
def video(encode):
    def write(colour, tags=None, height=32, name="source.mp4", codec="libx264"):
        convert = {"dst_colorspace": "ITU709", "interpolation": EXACT}
        return encode(name, flat(colour, height), codec, tags=tags or {}, convert=convert, options={"crf": "4"})

    return write


def test_untagged_hd_is_read_as_players_show_it(video):
    assert colour_of(open_clip(video(GREEN, height=720))) == pytest.approx(GREEN, abs=2)
    assert colour_of(open_clip(video(GREEN, height=718)))[1] > 220


@pytest.mark.parametrize("height", [32, 720])
@pytest.mark.parametrize("tags", [{}, {"colorspace": 1}, {"colorspace": 6, "color_primaries": 6, "color_trc": 6}, P3])
@pytest.mark.parametrize("reading", [{}, {"matrix": "bt601", "colour_space": "sRGB"}])
def test_a_render_has_its_sources_tags_and_values_however_it_was_read(video, tmp_path, height, tags, reading):
    source = video(GREEN, tags, height)
    rendered_tags, values = stored(render(open_clip(source, **reading), tmp_path / "a.mp4"))
    assert rendered_tags == stored(source)[0]
    assert values == pytest.approx(stored(source)[1], abs=1)


@pytest.mark.parametrize(("name", "height"), [("a.webm", 720), ("a.mp4", 360)])
def test_a_guess_is_written_down_where_players_would_guess_otherwise(video, tmp_path, name, height):
    source = video(GREEN, height=720)
    tags, values = stored(render(open_clip(source), tmp_path / name, height))
    assert tags == (1, 1, 1)
    assert values == pytest.approx(stored(source)[1], abs=1)


def test_a_source_of_rgb_gives_a_fully_tagged_render(encode, tmp_path):
    clip = open_clip(encode("source.mov", flat(GREEN), "png", "rgb24"))
    assert stored(render(clip, tmp_path / "a.mp4"))[0] == (1, 1, 1)


@pytest.mark.parametrize(
    ("colour", "in_srgb", "pixels"), [(MUTED, MUTED_IN_SRGB, "srgb"), (VIVID, VIVID_IN_SRGB, "wide")]
)
def test_display_p3_is_carried_by_videos_and_converted_for_a_gif(video, tmp_path, colour, in_srgb, pixels):
    clip = open_clip(source := video(colour, P3))
    assert clip.facts.pixels == pixels
    assert colour_of(clip) == pytest.approx(in_srgb if pixels == "srgb" else colour, abs=2)
    for name in ("a.mp4", "a.mov", "a.webm"):
        tags, values = stored(render(clip, tmp_path / name))
        assert tags == (1, 12, 13)
        assert open_clip(tmp_path / name).facts.transfer == 13
        assert values == pytest.approx(stored(source)[1], abs=1)
    assert colour_of(open_clip(render(clip, tmp_path / "a.gif"))) == pytest.approx(in_srgb, abs=3)


@pytest.mark.parametrize("primaries", [1, 9, 11, 12])
@pytest.mark.parametrize("transfer", [1, 4])
def test_srgb_colours_survive_a_wider_space_and_keep_their_alpha(primaries, transfer):
    image, space = np.random.default_rng(0).integers(90, 256, (20, 20, 4), np.uint8), Space(primaries, transfer)
    back = space.to_srgb()(space.from_srgb()(image))
    assert np.abs(back.astype(int) - image).max() <= 3
    assert np.array_equal(back[..., 3], image[..., 3])


def profile(red, green, blue):
    """Pillow's sRGB profile with other primaries, which are in XYZ under D50."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, corner in ((b"rXYZ", red), (b"gXYZ", green), (b"bXYZ", blue)):
        place = int.from_bytes(data[data.index(tag) + 4 :][:4]) + 8
        data[place : place + 12] = struct.pack(">3i", *(round(value * 65536) for value in corner))
    return bytes(data)


P3_PROFILE = profile((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))
SWAPPED_PROFILE = profile((0.3851, 0.7169, 0.0971), (0.4361, 0.2225, 0.0139), (0.1431, 0.0606, 0.7141))
"""sRGB with red and green exchanged."""
PROFILES = [(P3_PROFILE, MUTED_IN_SRGB), (SWAPPED_PROFILE, (59, 200, 50)), (b"broken" * 40, MUTED)]


@pytest.mark.parametrize(("icc", "in_srgb"), PROFILES, ids=["P3", "other", "broken"])
@pytest.mark.parametrize("name", ["#.png", "#.tif", "#.jpg", "a.png", "a.webp"])
def test_an_images_profile_is_converted_unless_a_host_says_otherwise(tmp_path, icc, in_srgb, name):
    first, second = Image.new("RGB", (32, 32), MUTED), Image.new("RGB", (32, 32), "grey")
    if "#" in name:
        for number in "12":
            first.save(tmp_path / name.replace("#", number), icc_profile=icc, quality=None if "tif" in name else 98)
    else:
        first.save(tmp_path / name, save_all=True, append_images=[second], icc_profile=icc, lossless=True)
    assert colour_of(open_clip(tmp_path / name)) == pytest.approx(in_srgb, abs=3)
    assert colour_of(open_clip(tmp_path / name, colour_space="sRGB")) == pytest.approx(MUTED, abs=2)


def test_a_repainted_texture_is_converted_from_its_profile(tmp_path):
    Image.new("RGBA", (4, 4), (*MUTED, 99)).save(tmp_path / "a.png", icc_profile=P3_PROFILE)
    assert read_png(tmp_path / "a.png")[0, 0].tolist() == pytest.approx((*MUTED_IN_SRGB, 99), abs=1)


def test_an_exr_is_converted_from_its_chromaticities(tmp_path):
    linear = ((np.float32(MUTED) / 255 + 0.055) / 1.055) ** 2.4
    image = oiio.ImageBuf(np.full((32, 32, 3), linear, np.float32))
    image.specmod().attribute("chromaticities", "float[8]", (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329))
    assert all(image.write(str(tmp_path / name)) for name in ("1.exr", "2.exr"))
    assert colour_of(open_clip(tmp_path)) == pytest.approx(MUTED_IN_SRGB, abs=1)


def test_a_named_colour_space_is_converted_and_an_unknown_one_refused(video):
    path = video((128, 128, 128))
    assert colour_of(open_clip(path, colour_space="lin_rec709")) == pytest.approx([188] * 3, abs=1)
    with pytest.raises(SpriteError, match="'Sepia'"):
        colour_of(open_clip(path, colour_space="Sepia"))


def test_premultiplied_alpha_is_made_straight(encode, tmp_path):
    frames = flat((100, 50, 25, 128))
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"{number}.png")
    for path in (tmp_path / "0.png", encode("a.mov", frames, "png", "rgba")):
        assert colour_of(open_clip(path, alpha="premultiplied")) == pytest.approx((200, 100, 50, 128), abs=1)


def test_facts_survive_json_and_wrong_ones_are_named():
    facts = SourceFacts("abc", 1001, 2, 12, 13, 1, 6, "h264", "wide")
    assert SourceFacts.from_json(facts.to_json() | {"later": 1}) == facts
    assert SourceFacts.from_json({}) == SourceFacts()
    assert SourceFacts.from_json(facts.to_json() | {"first_number": "1001", "read_matrix": 6.0}) == facts
    for name, value in {"read_matrix": 2, "pixels": "p3", "first_number": -1, "digest": 5, "transfer": 999}.items():
        with pytest.raises(SpriteError, match=name):
            SourceFacts.from_json({name: value})
