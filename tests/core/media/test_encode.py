from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from spritecore.media.encode import write_video
from spritecore.media.pixels import EXACT
from spritecore.media.sound import Sound
from spritecore.media.video import open_clip
from spritecore.model.errors import SpriteError


def smooth_frames(count=6, size=(64, 48)):
    coarse = np.random.default_rng(0).integers(0, 256, (3, 3, 4), np.uint8)
    image = cv2.resize(coarse, (size[0] + count, size[1]))
    return np.stack([image[:, shift : shift + size[0]] for shift in range(count)])


def decode(path):
    """By PyAV alone."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        decoder = av.CodecContext.create("libvpx-vp9", "r") if path.suffix == ".webm" else stream.codec_context
        frames = [frame for packet in container.demux(stream) for frame in decoder.decode(packet)]
        pixels = np.array([frame.to_ndarray(format="rgba", interpolation=EXACT) for frame in frames], int)
        return pixels, frames[0], stream.guessed_rate


@pytest.fixture
def beep(tmp_path):
    """Two seconds of video whose sound is silent but for a beep from 1.0 to 1.1 s after the first picture."""

    def write(picture_start, sound_start):
        with av.open(tmp_path / "source.mkv", "w") as container:
            video = container.add_stream("ffv1", 10, width=16, height=16)
            audio = container.add_stream("pcm_s16le", 44100, layout="mono")
            time = np.arange(88200) / 44100 + sound_start - picture_start
            wave = np.sin(time * 6000) * 20000 * ((time >= 1) & (time < 1.1))
            for index, part in enumerate(np.split(wave, 20)):
                frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
                frame.pts = index + round(picture_start * 10)
                chunk = av.AudioFrame.from_ndarray(part[None].astype(np.int16), "s16", "mono")
                chunk.sample_rate, chunk.time_base = 44100, Fraction(1, 44100)
                chunk.pts = index * 4410 + round(sound_start * 44100)
                container.mux(video.encode(frame) + audio.encode(chunk))
            container.mux(video.encode() + audio.encode())
        return tmp_path / "source.mkv"

    return write


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mov", "a.webm", "A.MP4"])
def test_colours_tags_and_rate(tmp_path, name):
    frames = smooth_frames()[..., :3]
    write_video(tmp_path / name, frames, 30000 / 1001)
    pixels, frame, rate = decode(tmp_path / name)
    assert np.abs(pixels[..., :3] - frames).mean() < 0.01 * 255
    assert (frame.colorspace, frame.color_range) == (1, 1)
    assert name == "a.webm" or (frame.color_primaries, frame.color_trc) == (1, 1)
    assert float(rate) == pytest.approx(29.97, abs=0.001)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.mov", "a.webm"])
@pytest.mark.parametrize("width", [64, 63])
def test_held_pictures_keep_their_frames_and_times(tmp_path, name, width):
    levels = np.array([20, 20, 20, 90, 160, 160, 20, 230, 230, 230], np.uint8)
    frames = np.full((len(levels), 48, width, 4), 255, np.uint8)
    frames[..., :3] = levels[:, None, None, None]
    write_video(tmp_path / name, frames, 30000 / 1001)
    with av.open(tmp_path / name) as container:
        decoded = [(frame.time, frame.to_ndarray(format="rgb24").mean()) for frame in container.decode(video=0)]
    times, means = np.transpose(decoded)
    assert times == pytest.approx(np.arange(len(levels)) * 1001 / 30000, abs=1e-3)
    assert means == pytest.approx(levels.astype(float), abs=3)
    assert open_clip(tmp_path / name).frame_count == len(levels)


@pytest.mark.parametrize("name", ["a.mov", "a.webm"])
def test_alpha_is_straight_and_odd_sizes_are_kept(tmp_path, name):
    frames = smooth_frames(size=(63, 47))
    write_video(tmp_path / name, frames, 25)
    assert np.abs(decode(tmp_path / name)[0] - frames).mean((0, 1, 2)).max() < 0.01 * 255


def test_h264_lays_alpha_over_black_and_pads_to_an_even_size(tmp_path):
    frames = smooth_frames(size=(63, 47))
    write_video(tmp_path / "a.mp4", frames, 25)
    pixels = decode(tmp_path / "a.mp4")[0]
    assert pixels.shape == (6, 48, 64, 4)
    assert np.abs(pixels[:, :47, :63, :3] - frames[..., :3] * (frames[..., 3:] / 255)).mean() < 0.01 * 255


@pytest.mark.parametrize("fps", [10, 30, 60])
def test_gif_keeps_duration_and_transparency_at_delays_that_browsers_obey(tmp_path, fps):
    frames = smooth_frames(12)
    frames[..., 3] = 255
    for index, frame in enumerate(frames):
        frame[:, index : index + 8, 3] = 0
    write_video(tmp_path / "a.gif", frames, fps)
    with Image.open(tmp_path / "a.gif") as gif:
        delays, pictures = [], []
        for index in range(gif.n_frames):
            gif.seek(index)
            delays.append(gif.info["duration"])
            pictures.append(np.array(gif.convert("RGBA"), int))
    assert min(delays) >= 20
    assert sum(delays) == pytest.approx(12_000 / fps, abs=10)
    assert np.array_equal(pictures[-1][..., 3], frames[-1, ..., 3])
    assert np.abs(pictures[-1] - frames[-1])[frames[-1, ..., 3] > 0].mean() < 0.01 * 255


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.webm"])
@pytest.mark.parametrize(("picture_start", "sound_start"), [(0, 0), (0, 0.8), (0.5, 0)])
def test_the_sound_of_a_range_stays_in_sync(tmp_path, beep, name, picture_start, sound_start):
    write_video(tmp_path / name, smooth_frames(8), 10, Sound(beep(picture_start, sound_start), 0.6, 0.8))
    with av.open(tmp_path / name) as container:
        first_picture = next(container.decode(video=0)).time
    with av.open(tmp_path / name) as container:
        resampler = av.AudioResampler("fltp", "mono")
        chunks = [chunk for frame in container.decode(audio=0) for chunk in resampler.resample(frame)]
    wave = np.concatenate([chunk.to_ndarray()[0] for chunk in chunks])
    loud = np.flatnonzero(np.abs(wave) > 0.2) / 48000 + chunks[0].time - first_picture
    assert (loud[0], loud[-1]) == pytest.approx((0.4, 0.5), abs=0.01)
    assert len(wave) / 48000 == pytest.approx(0.8, abs=0.03)
    assert open_clip(tmp_path / name).frame_count == 8


@pytest.mark.parametrize("speed", [0.4, 1.6])
def test_retimed_sound_keeps_its_pitch_and_its_place(tmp_path, beep, speed):
    def heard(speed):
        sound = Sound(beep(0, 0), 0.6, 0.8 / speed, speed)
        write_video(tmp_path / "a.mov", smooth_frames(round(8 / speed)), 10, sound)
        with av.open(tmp_path / "a.mov") as container:
            resampler = av.AudioResampler("fltp", "mono")
            chunks = [chunk for frame in container.decode(audio=0) for chunk in resampler.resample(frame)]
        wave = np.concatenate([chunk.to_ndarray()[0] for chunk in chunks])
        return np.flatnonzero(np.abs(wave) > 0.2).mean() / 48000, np.abs(np.fft.rfft(wave, 96000)).argmax() / 2

    (when, pitch), (usual_when, usual_pitch) = heard(speed), heard(1)
    assert when == pytest.approx(usual_when / speed, abs=0.025 / speed)
    assert pitch == pytest.approx(usual_pitch, rel=0.02)


def test_a_silent_source_gives_no_sound_track(tmp_path, encode, numbered):
    write_video(tmp_path / "a.mp4", smooth_frames(), 10, Sound(encode("source.mp4", numbered(6)), 0, 0.6))
    with av.open(tmp_path / "a.mp4") as container:
        assert not container.streams.audio


def test_an_unknown_suffix_lists_the_known(tmp_path):
    with pytest.raises(SpriteError, match=r"\.mp4.*\.mov.*\.webm.*\.gif"):
        write_video(tmp_path / "a.avi", smooth_frames(), 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm"])
def test_colour_is_not_shifted_against_brightness(tmp_path, name):
    frames = np.zeros((2, 32, 64, 3), np.uint8)
    frames[:, :, 24:40, 2] = 200
    write_video(tmp_path / name, frames, 25)
    row = decode(tmp_path / name)[0][0, 16, :, 2]
    assert np.average(np.arange(64) + 0.5, weights=row) == pytest.approx(32, abs=0.1)
