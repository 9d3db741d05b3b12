"""Interlacing, damage, and transparency that is easy to miss."""

import av
import av.filter
import cv2
import numpy as np
import pytest
from PIL import Image

from spritecore.media.video import open_clip
from spritecore.model.clip import ClipRange, read_shrunk
from spritecore.model.errors import SpriteError

GROUPS_OF_20 = {"x264-params": "keyint=20:scenecut=0"}


def bar_at(left):
    image = np.full((64, 128, 3), 30, np.uint8)
    image[16:48, left : left + 16] = 220
    return image


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_an_interlaced_frame_shows_its_first_field_whichever_frames_are_read(encode, order):
    frames = np.array([bar_at(12 * index) for index in range(8)])
    later = slice(order == "tff", None, 2)
    frames[:, later] = np.array([bar_at(12 * index + 6) for index in range(8)])[:, later]

    def mark(frame):
        graph = av.filter.Graph()
        buffer = graph.add_buffer(width=128, height=64, format=frame.format, time_base=frame.time_base)
        graph.link_nodes(buffer, graph.add("setfield", order), graph.add("buffersink")).configure()
        graph.push(frame)
        return graph.pull()

    clip = open_clip(encode("a.mp4", frames, options={"flags": "+ildct", "crf": "4"}, mark=mark))
    read = np.array(list(clip.read(range(8))), int)
    assert (clip.fps, clip.frame_count) == (25, 8)
    assert np.abs(read - [bar_at(12 * index) for index in range(8)])[:, 20:44].mean() < 1
    assert np.array_equal(list(clip.read([0, 4, 4, 7])), read[[0, 4, 4, 7]])
    assert next(read_shrunk(clip, [4], 2))[16, 33, 0] < 40
    assert not list(clip.read([]))


@pytest.fixture
def panning():
    scenery = cv2.resize(np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8), (240, 96))
    return [scenery[:, shift : shift + 128] for shift in range(60)]


def read_all(path):
    clip = open_clip(path)
    return list(clip.read(range(clip.frame_count)))


def keys_of(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.is_keyframe]


@pytest.mark.parametrize("extra", [0, 50])
def test_a_truncated_transport_stream_is_refused(encode, panning, extra):
    path = encode("a.ts", panning, options=GROUPS_OF_20)
    path.write_bytes(path.read_bytes()[: keys_of(path)[2][0] + 4 * 188 + extra])
    with pytest.raises(SpriteError, match="cut short"):
        read_all(path)


def test_a_transport_stream_that_lost_a_stretch_is_refused_and_a_joined_one_is_not(encode, panning):
    first = encode("a.ts", panning[:30], times=range(10, 41)).read_bytes()
    second = encode("b.ts", panning[30:], times=range(40, 71)).read_bytes()
    (path := encode("c.ts", panning[45:], times=range(55, 71))).write_bytes(first + path.read_bytes())
    with pytest.raises(SpriteError, match="damaged"):
        read_all(path)
    path.write_bytes(first + second)
    assert len(read_all(path)) == 60


@pytest.mark.parametrize("length", [400, 4000])
def test_a_damaged_stretch_is_named_and_the_rest_can_be_used(encode, panning, length):
    path = encode("a.mp4", panning, options=GROUPS_OF_20)
    data, (start, size) = bytearray(path.read_bytes()), keys_of(path)[1]
    start, end = start + size // 2, min(start + size // 2 + length, keys_of(path)[2][0])
    data[start:end] = bytes(end - start)
    path.write_bytes(data)
    clip = open_clip(path)
    with pytest.raises(SpriteError, match=r"damaged .* near frame (1[789]|20) "):
        read_all(path)
    with pytest.raises(SpriteError, match="damaged"):
        list(clip.read([30]))
    assert len(list(clip.read(range(15)))) == 15
    assert len(list(clip.read(range(40, 60)))) == 20


@pytest.mark.parametrize("name", ["a.mov", "a.apng", "#.png"])
def test_transparency_on_one_frame_is_found_but_only_in_a_range_that_has_it(encode, tmp_path, name):
    frames = np.full((40, 16, 16, 4), 255, np.uint8)
    frames[2, 0, 0, 3] = 0
    if "#" in name:
        for number, frame in enumerate(frames):
            Image.fromarray(frame if number == 2 else frame[..., :3]).save(tmp_path / f"{number}.png")
    else:
        encode(name, frames, "png" if name == "a.mov" else "apng", "rgba")
    clip = open_clip(tmp_path / name)
    assert clip.has_alpha
    assert next(ClipRange(clip, 1, 5).read([1]))[0, 0, 3] == 0
    assert next(ClipRange(clip, 3, 30).read([0])).shape == (16, 16, 3)


def test_a_rate_near_zero_is_refused(encode, numbered):
    with pytest.raises(SpriteError, match="frame rate"):
        open_clip(encode("a.mp4", numbered(2)), 1e-6)
