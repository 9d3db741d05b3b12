from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from spritecore.media.pixels import EXACT
from spritecore.media.video import open_clip
from spritecore.model.clip import ClipRange, read_shrunk
from spritecore.model.errors import SpriteError

MILLISECOND = Fraction(1, 1000)
GREEN = np.full((2, 32, 32, 3), (30, 200, 60), np.uint8)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("b-frames.mp4", "libx264", "yuv420p", {"g": "15", "x264-params": "b-adapt=0:scenecut=0"}),
        ("open-gop.mkv", "libx264", "yuv420p", {"x264-params": "keyint=15:open-gop=1:b-adapt=0:scenecut=0"}),
        ("intra-refresh.mp4", "libx264", "yuv420p", {"x264-params": "keyint=17:intra-refresh=1:scenecut=0"}),
        ("no-times.avi", "libx264", "yuv420p", {"g": "15"}),
        ("no-index.ts", "libx264", "yuv420p", {"g": "15"}),
        ("bare.h264", "libx264", "yuv420p", {"g": "15"}),
        ("hevc.mp4", "libx265", "yuv420p10le", {"x265-params": "keyint=15:log-level=none"}),
        ("vp9.webm", "libvpx-vp9", "yuv420p", {"g": "15", "cpu-used": "8"}),
        ("prores.mov", "prores_aw", "yuv422p10le", {}),
        ("a.gif", "gif", "rgb8", {}),
        ("a.apng", "apng", "rgb24", {}),
    ],
)
def test_any_ascending_choice_of_frames_is_read_exactly(encode, numbered, numbers_of, name, codec, pixels, options):
    clip = open_clip(encode(name, numbered(70), codec, pixels, options=options))
    assert (clip.width, clip.height, clip.fps, clip.frame_count, clip.has_alpha) == (64, 32, 25, 70, False)
    assert numbers_of(clip) == list(range(70))
    random = np.random.default_rng(0)
    for count in (0, 1, 1, 2, 3, 8, 30):
        chosen = np.sort(random.integers(0, 70, count))
        assert numbers_of(clip, chosen) == chosen.tolist()
    assert numbers_of(clip, [69]) == [69]


def test_frames_out_of_order_are_a_mistake(encode, numbered):
    with pytest.raises(ValueError, match="ascending"):
        list(open_clip(encode("a.mp4", numbered(4))).read([2, 1]))


@pytest.mark.parametrize(
    ("size", "pixels"), [((64, 48), "yuv420p"), ((51, 37), "yuv444p"), ((51, 37), "yuv420p"), ((50, 38), "yuv420p10le")]
)
def test_colours_equal_ffmpegs_accurate_conversion(encode, size, pixels):
    noise = np.random.default_rng(0).integers(0, 256, (2, size[1], size[0], 3), np.uint8)
    path = encode("a.mkv", noise, "ffv1", pixels)
    with av.open(path) as container:
        expected = [frame.to_ndarray(format="rgb24", interpolation=EXACT) for frame in container.decode()]
    assert np.abs(np.array(list(open_clip(path).read([0, 1])), int) - expected).max() <= 1


@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", 6), ("ITU709", 1), ("BT2020", 9)])
@pytest.mark.parametrize(("span", "span_tag"), [("MPEG", 1), ("JPEG", 2)])
def test_matrix_and_range_tags_are_obeyed(encode, matrix, tag, span, span_tag):
    convert = {"dst_colorspace": matrix, "dst_color_range": span, "interpolation": EXACT}
    path = encode(
        "a.mp4", GREEN, tags={"colorspace": tag, "color_range": span_tag}, convert=convert, options={"qp": "0"}
    )
    assert np.abs(next(open_clip(path).read([0])).astype(int) - GREEN[0]).max() <= 1


def test_a_small_untagged_file_is_bt601_unless_told(encode):
    path = encode("a.mp4", GREEN, convert={"dst_colorspace": "ITU709"}, options={"qp": "0"})
    assert next(open_clip(path).read([0]))[0, 0, 1] > 220
    assert np.abs(next(open_clip(path, matrix="bt709").read([0])).astype(int) - GREEN[0]).max() <= 1


@pytest.mark.parametrize("quarter_turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_and_mirroring(encode, quarter_turns, mirrored):
    image = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    path = encode(
        "a.mov", [image], "png", "rgb24", prepare=lambda s: s.set_display_rotation(90 * quarter_turns, mirrored)
    )
    expected = np.rot90(image, quarter_turns)[:, :: -1 if mirrored else 1]
    clip = open_clip(path)
    assert (clip.height, clip.width) == expected.shape[:2]
    assert np.array_equal(next(clip.read([0])), expected)


@pytest.mark.parametrize(("aspect", "size"), [(Fraction(2), (128, 32)), (Fraction(1, 2), (64, 64))])
def test_pixels_are_made_square(encode, numbered, numbers_of, aspect, size):
    clip = open_clip(encode("a.mp4", numbered(6), tags={"sample_aspect_ratio": aspect}))
    assert (clip.width, clip.height) == size == next(clip.read([0])).shape[1::-1]
    assert numbers_of(clip) == list(range(6))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_hold_is_filled(encode, numbered, numbers_of, name):
    clip = open_clip(encode(name, numbered(8), times=[0, 1, 2, 3, 7, 8, 9, 10, 11]))
    assert clip.fps == 25
    assert numbers_of(clip) == [0, 1, 2, 3, 3, 3, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(("name", "codec", "pixels"), [("a.gif", "gif", "rgb8"), ("a.apng", "apng", "rgb24")])
def test_uneven_delays_keep_every_picture_for_its_time(encode, numbered, numbers_of, name, codec, pixels):
    muxer = {"final_delay": "1" if codec == "apng" else "100"}
    clip = open_clip(
        encode(name, numbered(4), codec, pixels, times=[0, 1, 2, 7, 17], tick=Fraction(1, 10), muxer=muxer)
    )
    assert np.allclose(np.bincount(numbers_of(clip)) / clip.fps, [0.1, 0.1, 0.5, 1])


def test_a_forced_rate_samples_by_time(encode, numbered, numbers_of):
    path = encode("a.mp4", numbered(10))
    assert numbers_of(open_clip(path, fps=10)) == [0, 2, 5, 7]
    assert numbers_of(open_clip(path, fps=50)) == np.repeat(range(10), 2).tolist()


def test_a_wrong_rate_in_the_header_is_ignored(encode, numbered):
    times = [round(index * 1001 / 30) for index in range(61)]
    clip = open_clip(encode("a.mkv", numbered(60), times=times, tick=MILLISECOND, rate=24))
    assert (clip.fps, clip.frame_count) == (pytest.approx(30000 / 1001), 60)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_late_start_is_frame_0(encode, numbered, numbers_of, name):
    assert numbers_of(open_clip(encode(name, numbered(10), times=range(250, 261)))) == list(range(10))


def test_an_edit_list_hides_frames(encode, numbered, numbers_of):
    assert numbers_of(open_clip(encode("a.mp4", numbered(10), times=range(-3, 8)))) == list(range(3, 10))


def test_a_clip_cut_between_keys_begins_at_its_first_picture(encode, numbered, numbers_of, tmp_path):
    whole = encode("whole.mkv", numbered(30), options={"x264-params": "keyint=10:scenecut=0:bframes=0"})
    with av.open(whole) as source, av.open(tmp_path / "cut.mkv", "w") as cut:
        stream = cut.add_stream_from_template(source.streams.video[0])
        for packet in [packet for packet in source.demux() if packet.size][4:]:
            packet.stream = stream
            cut.mux(packet)
    assert numbers_of(open_clip(tmp_path / "cut.mkv")) == list(range(10, 30))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.webm", "libvpx-vp9", "yuva420p"), ("a.mov", "prores_ks", "yuva444p10le"), ("a.apng", "apng", "rgba")],
)
def test_alpha_is_kept_only_where_something_is_transparent(encode, name, codec, pixels):
    frames = np.full((3, 32, 32, 4), 255, np.uint8)
    opaque = open_clip(encode(f"opaque-{name}", frames, codec, pixels))
    assert not opaque.has_alpha
    assert next(opaque.read([0])).shape == (32, 32, 3)
    frames[2, :16, :, 3] = 0
    clip = open_clip(encode(name, frames, codec, pixels))
    assert clip.has_alpha
    assert np.abs(next(clip.read([2]))[..., 3].astype(int) - frames[2, ..., 3]).mean() < 2


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_by_name(encode, transfer, name):
    with pytest.raises(SpriteError, match=rf"HDR \({name}\)"):
        open_clip(encode("a.mp4", GREEN, pixels="yuv420p10le", tags={"color_trc": transfer}))


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "muxer"),
    [
        ("index-last.mp4", "libx264", "yuv420p", {}),
        ("index-first.mp4", "libx264", "yuv420p", {"movflags": "faststart"}),
        ("a.mkv", "libx264", "yuv420p", {}),
        ("a.avi", "mjpeg", "yuvj420p", {}),
        ("a.apng", "apng", "rgb24", {}),
        ("a.gif", "gif", "rgb8", {}),
    ],
)
@pytest.mark.parametrize("kept", [0.02, 0.61])
def test_a_truncated_file_is_refused_on_opening(encode, name, codec, pixels, muxer, kept):
    noise = np.random.default_rng(0).integers(0, 256, (40, 32, 32, 3), np.uint8)
    path = encode(name, noise, codec, pixels, muxer=muxer)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(SpriteError, match="cut short"):
        open_clip(path)


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        chunk = av.AudioFrame.from_ndarray(np.zeros((1, 4000), np.float32), "fltp", "mono")
        chunk.sample_rate = 8000
        container.mux(stream.encode(chunk) + stream.encode())
    with pytest.raises(SpriteError, match="sound but no picture"):
        open_clip(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"<html>Not found</html>", "not a video"),
        ("notes.txt", b"Some words.\n" * 400, "not a video"),
        ("a.mp4", None, "does not exist"),
    ],
)
def test_what_is_no_video_is_refused(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(SpriteError, match=message):
        open_clip(tmp_path / name)


@pytest.mark.parametrize("size", [(8, 32), (8200, 16)])
def test_sizes_past_the_limits_are_refused(encode, size):
    with pytest.raises(SpriteError, match=f"is {size[0]}x{size[1]}"):
        open_clip(encode("a.mkv", np.zeros((1, size[1], size[0], 3), np.uint8), "ffv1"))


@pytest.mark.parametrize("name", ["-dash.mp4", "été 広告.mp4", "100%d #1.mp4", "take:2.mp4", "UPPER.MP4"])
def test_odd_names(encode, numbered, monkeypatch, name):
    path = encode("a.mp4", numbered(3))
    path.rename(path.with_name(name))
    monkeypatch.chdir(path.parent)
    assert open_clip(name).frame_count == 3


@pytest.mark.parametrize("factor", [2, 3, 5, 7])
@pytest.mark.parametrize("full_range", [False, True])
def test_the_quick_way_to_small_frames_gives_the_means_of_blocks(encode, factor, full_range):
    """Detail is in the luma, as in a codec; chroma is averaged from half the size, and so only nearly alike."""
    random = np.random.default_rng(factor)
    colours = [cv2.resize(frame, (96, 60)) for frame in random.integers(60, 120, (3, 2, 3, 3), np.uint8)]
    frames = colours + random.integers(0, 100, (3, 60, 96, 1), np.uint8)
    tags = {"colorspace": 1, "color_range": 1 + full_range}
    clip = ClipRange(open_clip(encode("a.mp4", frames, tags=tags)), 1, 2)
    for quick, whole in zip(read_shrunk(clip, [0, 1], factor), clip.read([0, 1]), strict=True):
        completed = np.pad(whole, ((0, -60 % factor), (0, -96 % factor), (0, 0)), "edge")
        errors = quick - completed.reshape(len(quick), factor, -1, factor, 3).mean((1, 3))
        assert np.abs(errors).mean() < 0.5
        assert np.abs(errors).max() <= 2


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_tags_that_are_not_utf8_do_no_harm(encode, numbered, numbers_of, name):
    path = encode(name, numbered(3), prepare=lambda stream: stream.metadata.update(title="Cafe!", handler_name="Cafe!"))
    assert b"Cafe!" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Cafe!", "Café!".encode("latin-1")))
    assert numbers_of(open_clip(path)) == [0, 1, 2]
