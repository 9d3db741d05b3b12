"""Writing frames as H.264, ProRes 4444, WebM or GIF."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, tee
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from spritecore.media.colour import flatten
from spritecore.media.encodings import Encoding, check_quality, check_suffix, encoding_for, tags_for
from spritecore.media.gamut import export_conversion, video_conversion
from spritecore.media.gif import write_gif
from spritecore.media.pixels import SHARP, as_colorspace
from spritecore.media.sound import SAMPLE_RATE, Sound, read_sound
from spritecore.media.timing import holds
from spritecore.model.clip import VideoQuality
from spritecore.model.source import ABSENT, BT709, SourceFacts

REC_709 = SourceFacts()
Pictures = Iterator[tuple[av.VideoFrame, range]]
"""Each with the indices of the frames that show it."""


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: float,
    sound: Sound | None = None,
    samples: Iterable[np.ndarray] | None = None,
    source: SourceFacts = REC_709,
    quality: VideoQuality = "good",
) -> None:
    """Encode a scene's (h, w, 3 or 4) uint8 frames in the format that the suffix names. H.264 shows black for alpha.

    A GIF takes its colours from `samples`. Without them it holds all its frames in memory, to look at them twice.
    """
    check_suffix(path)
    check_quality(quality)
    if path.suffix.lower() != ".gif":
        return write_movie(path, encoding_for(path, quality), frames, fps, sound, source)
    first, frames = peek(frames)
    samples, frames = tee(frames) if samples is None else (samples, frames)
    if convert := export_conversion(source):
        samples, frames = map(convert, samples), map(convert, frames)
    write_gif(path, frames, (first.shape[1], first.shape[0]), _rate(fps), samples)


def peek(frames: Iterable[np.ndarray]) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """The first frame, and all of them."""
    frames = iter(frames)
    first = next(frames)
    return first, chain([first], frames)


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)


def write_movie(
    path: Path,
    encoding: Encoding,
    frames: Iterable[np.ndarray],
    fps: float,
    sound: Sound | None = None,
    source: SourceFacts = REC_709,
) -> None:
    first, frames = peek(frames)
    size, rate = (first.shape[1], first.shape[0]), _rate(fps)
    options = {"movflags": "+faststart"} if encoding.container == "mp4" else {}
    with av.open(str(path.absolute()), "w", encoding.container, container_options=options) as container:
        video = _add_video(container, encoding, size, rate, source)
        chunks = read_sound(sound) if sound else iter(())
        chunk = next(chunks, None)
        audio: Any = chunk and container.add_stream(
            encoding.sound_codec, SAMPLE_RATE, layout="stereo", bit_rate=192_000
        )
        pictures = _pictures(frames, video.codec_context, encoding, source)
        for packet in (_encode_once if video.codec_context.codec.intra_only else _encode)(video, pictures):
            shown_until = (packet.pts or 0) * packet.time_base + 1 / rate
            container.mux(packet)
            while chunk is not None and (chunk.time or 0) < shown_until:
                container.mux(audio.encode(chunk))
                chunk = next(chunks, None)
        if audio:
            container.mux(audio.encode())


def _add_video(
    container: av.container.OutputContainer,
    encoding: Encoding,
    size: tuple[int, int],
    rate: Fraction,
    source: SourceFacts,
) -> av.VideoStream:
    codec = "prores_ks" if encoding.codec == "prores_aw" and size[0] % 2 else encoding.codec
    video = container.add_stream(codec, rate, dict(encoding.options))
    assert isinstance(video, av.VideoStream)
    encoder = video.codec_context
    # H.264 in 4:2:0 has no odd sizes, and many players lack 4:4:4: the last row or column is repeated.
    encoder.width, encoder.height = (side + side % 2 for side in size) if encoding.pixels == "yuv420p" else size
    encoder.pix_fmt = encoding.pixels
    tags = tags_for(source, encoder.codec.canonical_name, encoder.height)
    encoder.colorspace, encoder.color_primaries, encoder.color_trc = tags.matrix, tags.primaries, tags.transfer
    encoder.color_range, encoder.thread_type = ColorRange.MPEG, "AUTO"
    return video


def _pictures(
    frames: Iterator[np.ndarray], encoder: av.VideoCodecContext, encoding: Encoding, source: SourceFacts
) -> Pictures:
    """In the encoder's own size, colour space and pixel format."""
    reformatter, convert = VideoReformatter(), video_conversion(source)
    for image, indices in holds(frames):
        image = convert(image) if convert else image
        if image.shape[2] == 4 and not encoding.keeps_alpha and image[..., 3].min() < 255:
            image = flatten(image)
        extra_x, extra_y = encoder.width - image.shape[1], encoder.height - image.shape[0]
        if extra_x or extra_y:
            image = cv2.copyMakeBorder(image, 0, extra_y, 0, extra_x, cv2.BORDER_REPLICATE)
        frame = reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), "rgba" if image.shape[2] == 4 else "rgb24"),
            format=encoding.pixels,
            dst_colorspace=as_colorspace(source.read_matrix),
            dst_color_range=ColorRange.MPEG,
            interpolation=SHARP,
        )
        # ProRes takes its tags from each picture. It has few curves, so it leaves any other to the container.
        frame.colorspace, frame.color_primaries = encoder.colorspace, encoder.color_primaries
        frame.color_trc = BT709 if encoder.color_trc == BT709 else ABSENT
        yield frame, indices


def _encode(video: av.VideoStream, pictures: Pictures) -> Iterator[av.Packet]:
    for frame, indices in pictures:
        for index in indices:
            frame.pts = index
            yield from video.encode(frame)
    yield from video.encode()


def _encode_once(video: av.VideoStream, pictures: Pictures) -> Iterator[av.Packet]:
    """For a codec whose frames stand alone: a picture that is held is compressed once, and its packet repeated."""
    waiting: deque[range] = deque()

    def first_frames() -> Pictures:
        for frame, indices in pictures:
            waiting.append(indices)
            yield frame, indices[:1]

    for packet in _encode(video, first_frames()):
        for index in waiting.popleft():
            copy = av.Packet(bytes(packet))
            copy.stream, copy.time_base, copy.is_keyframe = video, packet.time_base, True
            copy.pts, copy.dts, copy.duration = index, index, 1
            yield copy
