"""The part of a source's sound that goes with a range of its frames."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from spritecore.media.decoding import open_container
from spritecore.media.sequence import is_still
from spritecore.media.video import VideoClip, open_clip

SAMPLE_RATE = 48_000
"""The one rate that AAC, Opus and PCM all take."""
GAP = SAMPLE_RATE // 100
"""Samples. Smaller differences between a packet's time and its place are the container's rounding."""


@dataclass(frozen=True)
class Sound:
    path: Path
    start: float
    """Seconds after the clip's frame 0."""
    duration: float
    """Seconds, as it is played."""
    speed: float = 1.0


def read_sound(sound: Sound) -> Iterator[av.AudioFrame]:
    """Stereo chunks timed from 0, with silence where the sound begins late. Nothing if the file has none."""
    return _as_recorded(sound) if sound.speed == 1 else _stretched(_as_recorded(sound), sound.speed)


def _stretched(chunks: Iterator[av.AudioFrame], speed: float) -> Iterator[av.AudioFrame]:
    """At their own pitch. FFmpeg's filter at most halves or doubles the tempo cleanly, so it may take several."""
    graph, steps, written = av.filter.Graph(), math.ceil(abs(math.log2(speed))), 0
    graph.link_nodes(
        graph.add_abuffer(sample_rate=SAMPLE_RATE, format="fltp", layout="stereo", time_base=Fraction(1, SAMPLE_RATE)),
        *(graph.add("atempo", f"{speed ** (1 / steps):.9f}") for _ in range(steps)),
        graph.add("aformat", "fltp"),
        graph.add("abuffersink"),
    ).configure()
    for chunk in chain(chunks, [None]):
        graph.push(chunk)
        with suppress(av.BlockingIOError, av.EOFError):  # it has no more for now, or at all
            while isinstance(ready := graph.pull(), av.AudioFrame):
                ready.pts, written = written, written + ready.samples
                yield ready


def _as_recorded(sound: Sound) -> Iterator[av.AudioFrame]:
    total, written = round(sound.duration * sound.speed * SAMPLE_RATE), 0
    for place, samples in _timed_samples(sound):
        if written and abs(place - written) < GAP:
            place = written
        silence = np.zeros((2, int(np.clip(place - written, 0, total - written))), np.float32)
        samples = np.concatenate([silence, samples[:, max(0, written - place) :]], 1)[:, : total - written]
        if samples.size:
            chunk = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            chunk.sample_rate, chunk.time_base, chunk.pts = SAMPLE_RATE, Fraction(1, SAMPLE_RATE), written
            written += chunk.samples
            yield chunk
        if written == total:
            return


def _timed_samples(sound: Sound) -> Iterator[tuple[int, np.ndarray]]:
    """(2, n) samples, each run with the place of its first one counted from the range's start."""
    if is_still(sound.path) or not isinstance(clip := open_clip(sound.path), VideoClip):
        return
    origin = clip.start + sound.start
    with open_container(sound.path) as container:
        if not container.streams.audio:
            return
        resampler = av.AudioResampler("fltp", "stereo", SAMPLE_RATE)
        for decoded in chain(container.decode(audio=0), [None]):
            for chunk in resampler.resample(decoded):
                yield round(((chunk.time or 0) - origin) * SAMPLE_RATE), chunk.to_ndarray()
