"""The part of a source's sound that goes with a range of its frames."""

from collections.abc import Iterator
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


def read_sound(sound: Sound) -> Iterator[av.AudioFrame]:
    """Stereo chunks timed from 0, with silence where the sound begins late. Nothing if the file has none."""
    total, written = round(sound.duration * SAMPLE_RATE), 0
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
