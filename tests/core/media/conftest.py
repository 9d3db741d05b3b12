from fractions import Fraction

import av
import numpy as np
import pytest


@pytest.fixture
def numbered():
    """Pictures that spell their own number in eight stripes, which survives any codec."""

    def make(count, size=(64, 32)):
        bits = np.arange(count)[:, None] >> np.arange(size[0]) * 8 // size[0] & 1
        return np.broadcast_to(bits[:, None, :, None] * 255, (count, size[1], size[0], 3)).astype(np.uint8)

    return make


@pytest.fixture
def numbers_of():
    def read(clip, indices=None):
        frames = clip.read(range(clip.frame_count) if indices is None else indices)
        return [int((frame[8, clip.width // 16 :: clip.width // 8, 0] > 127) @ 2 ** np.arange(8)) for frame in frames]

    return read


@pytest.fixture
def encode(tmp_path):
    """Writes a video with PyAV alone. `times` are in `tick`s, and end with the time at which the last picture goes."""

    def write(name, frames, codec="libx264", pixels="yuv420p", *, times=None, tick=Fraction(1, 25), **more):
        times = list(range(len(frames) + 1) if times is None else times)
        durations = dict(zip(times, np.diff(times).tolist(), strict=False))
        rate = more.get("rate", 1 / (tick * int(np.median(np.diff(times)))))
        with av.open(str(tmp_path / name), "w", container_options=more.get("muxer", {})) as container:
            stream = container.add_stream(codec, rate, more.get("options", {}), time_base=tick)
            encoder = stream.codec_context
            encoder.height, encoder.width, encoder.pix_fmt = *frames[0].shape[:2], pixels
            for tag, value in more.get("tags", {}).items():
                setattr(encoder, tag, value)
            more.get("prepare", lambda stream: None)(stream)
            packets = []
            for image, time in zip(frames, times, strict=False):
                frame = av.VideoFrame.from_ndarray(image.copy(), "rgba" if image.shape[2] == 4 else "rgb24")
                frame = frame.reformat(format=pixels, **more.get("convert", {}))
                frame.pts, frame.time_base = time, tick
                frame = more.get("mark", lambda frame: frame)(frame)
                packets += stream.encode(frame)
            for packet in packets + stream.encode():
                packet.duration = durations.get(packet.pts, 0)
                container.mux(packet)
        return tmp_path / name

    return write
