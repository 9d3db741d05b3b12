"""Writing a GIF. One palette serves every frame, so that only what changes is dithered and stored again."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import av.filter
import cv2
import numpy as np

FASTEST = 50
"""Browsers play a GIF's delays under 2 hundredths of a second as 10."""


def write_gif(
    path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], rate: Fraction, samples: Iterable[np.ndarray]
) -> None:
    """The palette is chosen from `samples`. Both are (h, w, 3 or 4) uint8."""
    palette, shown_rate = _palette(samples, size, rate), min(rate, Fraction(FASTEST))
    graph = av.filter.Graph()
    pictures = graph.add_buffer(width=size[0], height=size[1], format=av.VideoFormat("rgba"), time_base=1 / rate)
    colours = graph.add_buffer(width=16, height=16, format=palette.format, time_base=1 / rate)
    apply = graph.add("paletteuse", "dither=bayer:bayer_scale=5:diff_mode=rectangle")
    graph.link_nodes(pictures, graph.add("fps", str(shown_rate)), apply, graph.add("buffersink"))
    colours.link_to(apply, 0, 1)
    graph.configure()
    colours.push(palette)
    colours.push(None)
    with av.open(str(path.absolute()), "w", "gif") as container:
        video = container.add_stream("gif", shown_rate)
        assert isinstance(video, av.VideoStream)
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, "pal8"
        for frame in _timed(frames):
            pictures.push(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    container.mux(video.encode(graph.vpull()))
        container.mux(video.encode())


def _palette(samples: Iterable[np.ndarray], size: tuple[int, int], rate: Fraction) -> av.VideoFrame:
    graph = av.filter.Graph()
    pictures = graph.add_buffer(width=size[0], height=size[1], format=av.VideoFormat("rgba"), time_base=1 / rate)
    graph.link_nodes(pictures, graph.add("palettegen"), graph.add("buffersink")).configure()
    for frame in _timed(samples):
        pictures.push(frame)
        with suppress(av.BlockingIOError):  # pulling makes the filter take the frame in
            palette = graph.vpull()
    palette.pts = 0
    return palette


def _timed(images: Iterable[np.ndarray]) -> Iterator[av.VideoFrame | None]:
    """Ends with the None that flushes a filter."""
    for index, image in enumerate(images):
        pixels = image if image.shape[2] == 4 else cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgba")
        frame.pts, frame.duration = index, 1
        yield frame
    yield None
