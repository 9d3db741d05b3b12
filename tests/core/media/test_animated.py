"""GIF, APNG and WebP as browsers play them. The files are put together by hand, since libraries write few kinds."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import GifImagePlugin, Image

from spritecore.media.video import open_clip
from spritecore.model.errors import SpriteError

SIDE = 16
BLACK, RED, GREEN, BLUE, CLEAR = (0, 0, 0, 255), (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (0, 0, 0, 0)
COMMENT = b"!\xfe\x04Made\0"


def cel(index, side=SIDE, at=0, delay=10, disposal=1, transparent=None):
    """A square of one of the four colours. With no delay it has no control block either."""
    flags = disposal << 2 | (transparent is not None)
    control = b"" if delay is None else b"!\xf9\x04" + struct.pack("<BHBx", flags, delay, transparent or 0)
    return control + b"".join(GifImagePlugin.getdata(Image.new("L", (side, side), index), (at, at)))


def gif(path, *blocks, colours=(BLACK, RED, GREEN, BLUE)):
    header = struct.pack("<HHBBx", SIDE, SIDE, 0x81 if colours else 0, 3)
    path.write_bytes(b"GIF89a" + header + b"".join(bytes(colour[:3]) for colour in colours) + b"".join(blocks))
    return open_clip(path)


def pixels_at(clip, place):
    frames = clip.read(range(clip.frame_count))
    return [(*frame[place, place].tolist(), 255)[:4] for frame in frames]


@pytest.mark.parametrize("ending", [COMMENT + b";", COMMENT * 3 + b";", b"", b";" + b"junk" * 200, b"\0;"])
@pytest.mark.parametrize("fps", [None, 10])
def test_what_follows_a_gifs_last_frame_is_no_frame(tmp_path, ending, fps):
    gif(tmp_path / "a.gif", cel(1), cel(2), ending)
    assert pixels_at(open_clip(tmp_path / "a.gif", fps), 0) == [RED, GREEN]


@pytest.mark.parametrize("delay", [None, 0, 1])
def test_a_gif_frame_with_next_to_no_delay_lasts_a_tenth_of_a_second(tmp_path, delay):
    clip = gif(tmp_path / "a.gif", *(cel(index, delay=delay) for index in (1, 2, 3)), b";")
    assert (clip.fps, pixels_at(clip, 0)) == (10, [RED, GREEN, BLUE])


@pytest.mark.parametrize(("disposal", "left"), [(0, GREEN), (1, GREEN), (2, CLEAR), (3, RED)])
def test_a_gif_frame_is_kept_cleared_or_undone(tmp_path, disposal, left):
    clip = gif(tmp_path / "a.gif", cel(1), cel(2, 8, 12, disposal=disposal), cel(3, transparent=3), b";")
    assert pixels_at(clip, 13) == [RED, GREEN, left]
    assert pixels_at(clip, 0) == [RED] * 3


def test_a_gif_with_a_hold_has_a_frame_for_each_of_its_usual_delays(tmp_path):
    clip = gif(tmp_path / "a.gif", *(cel(k % 4, delay=delay) for k, delay in enumerate([7] * 10 + [21] + [7] * 10)))
    assert (clip.fps, clip.frame_count) == (pytest.approx(100 / 7), 23)


def test_a_gif_without_colours_is_black_and_a_misnamed_one_is_read(tmp_path):
    assert pixels_at(gif(tmp_path / "a.mp4", cel(1), cel(2), b";", colours=()), 0) == [BLACK] * 2


def test_a_gif_cut_inside_its_last_frame_is_refused(tmp_path):
    with pytest.raises(SpriteError, match="cut short"):
        gif(tmp_path / "a.gif", cel(1), cel(2)[:-5])


def apng(path, frames, depth=8, control_first=False):
    """Each frame is a colour, a delay in milliseconds, and whether it blends."""
    chunks, number = [(b"IHDR", struct.pack(">IIBB3x", SIDE, SIDE, depth, 6)), (b"acTL", struct.pack(">I4x", 2))], 0
    for colour, delay, blends in frames:
        pixels = zlib.compress((b"\0" + np.repeat(np.uint8(colour), depth // 8).tobytes() * SIDE) * SIDE)
        control = (b"fcTL", struct.pack(">III8xHHxB", number, SIDE, SIDE, delay, 1000, blends))
        chunks.insert(1 if control_first and not number else len(chunks), control)
        chunks.append((b"fdAT", (number + 1).to_bytes(4) + pixels) if number else (b"IDAT", pixels))
        number += 2 if number else 1
    packed = [len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in chunks]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(packed) + b"\0\0\0\0IEND\xaeB`\x82")
    return open_clip(path)


@pytest.mark.parametrize("kind", [{}, {"depth": 16}, {"control_first": True}])
@pytest.mark.parametrize("delay", [0, 10, 100])
def test_apng_frames_blend_and_last_as_in_a_browser(tmp_path, kind, delay):
    clip = apng(tmp_path / "a.png", [((255, 0, 0, 128), delay, False), ((0, 0, 255, 128), delay, True)], **kind)
    assert (clip.fps, pixels_at(clip, 0)) == (10, [(255, 0, 0, 128), (85, 0, 170, 192)])


@pytest.mark.parametrize("kind", ["gif", "png", "webp"])
def test_any_cut_or_changed_byte_is_read_or_refused_by_name(tmp_path, numbered, kind):
    first, *rest = map(Image.fromarray, numbered(4))
    first.save(whole := io.BytesIO(), kind, save_all=True, append_images=rest, duration=40)
    random, refused = np.random.default_rng(0), 0
    for attempt in range(60):
        data, place = bytearray(whole.getvalue()), random.integers(1, whole.tell())
        data[place] = random.integers(256)
        (path := tmp_path / f"a.{kind}").write_bytes(data[:place] if attempt % 2 else data)
        try:
            clip = open_clip(path)
            assert next(clip.read([clip.frame_count - 1])).shape[:2] == (clip.height, clip.width)
        except SpriteError as error:
            refused += path.name in str(error)
    assert refused >= 25
