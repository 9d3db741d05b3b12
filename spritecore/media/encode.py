"""Writing frames as H.264, ProRes 4444, WebM or GIF."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, tee
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from spritecore.media.colour import flatten
from spritecore.media.gif import write_gif
from spritecore.media.pixels import SHARP
from spritecore.media.sound import SAMPLE_RATE, Sound, read_sound
from spritecore.media.timing import holds
from spritecore.model.errors import SpriteError

BT709 = 1
Pictures = Iterator[tuple[av.VideoFrame, range]]
"""Each with the indices of the frames that show it."""


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixels: str
    sound_codec: str
    options: dict[str, str] = field(default_factory=dict)


CENTRED = {"chroma_sample_location": "center"}
"""Where the reformatter puts 4:2:0 colour. Untold, a player draws it half a pixel to the left."""
H264_OPTIONS = {"crf": "14", "preset": "veryfast"} | CENTRED
PRORES_OPTIONS = {"profile": "4"}
"""4444. Of FFmpeg's two encoders, prores_aw is four times as fast, and as good, but takes no odd width."""
VP9_OPTIONS = {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"} | CENTRED
"""Five times as fast as the default deadline, for the same error in a file a third larger."""
ENCODINGS = {
    ".mp4": Encoding("mp4", "libx264", "yuv420p", "aac", H264_OPTIONS),
    ".mkv": Encoding("matroska", "libx264", "yuv420p", "aac", H264_OPTIONS),
    ".mov": Encoding("mov", "prores_aw", "yuva444p10le", "pcm_s16le", PRORES_OPTIONS),
    ".webm": Encoding("webm", "libvpx-vp9", "yuva420p", "libopus", VP9_OPTIONS),
}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (*ENCODINGS, ".gif"):
        raise SpriteError(f"{path} must end in .mp4 or .mkv (H.264), .mov (ProRes 4444), .webm (VP9) or .gif.")


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: float,
    sound: Sound | None = None,
    samples: Iterable[np.ndarray] | None = None,
) -> None:
    """Encode (h, w, 3 or 4) uint8 sRGB frames in the format that the suffix names. H.264 shows black for alpha.

    A GIF takes its colours from `samples`. Without them it holds all its frames in memory, to look at them twice.
    """
    check_suffix(path)
    if path.suffix.lower() == ".gif":
        first, frames = peek(frames)
        samples, frames = tee(frames) if samples is None else (samples, frames)
        write_gif(path, frames, (first.shape[1], first.shape[0]), _rate(fps), samples)
    else:
        write_movie(path, ENCODINGS[path.suffix.lower()], frames, fps, sound)


def peek(frames: Iterable[np.ndarray]) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """The first frame, and all of them."""
    frames = iter(frames)
    first = next(frames)
    return first, chain([first], frames)


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)


def write_movie(
    path: Path, encoding: Encoding, frames: Iterable[np.ndarray], fps: float, sound: Sound | None = None
) -> None:
    first, frames = peek(frames)
    size, rate = (first.shape[1], first.shape[0]), _rate(fps)
    options = {"movflags": "+faststart"} if encoding.container == "mp4" else {}
    with av.open(str(path.absolute()), "w", encoding.container, container_options=options) as container:
        video = _add_video(container, encoding, size, rate)
        chunks = read_sound(sound) if sound else iter(())
        chunk = next(chunks, None)
        audio: Any = chunk and container.add_stream(
            encoding.sound_codec, SAMPLE_RATE, layout="stereo", bit_rate=192_000
        )
        reformatter = VideoReformatter()
        pictures = ((_converted(image, video.codec_context, reformatter), indices) for image, indices in holds(frames))
        for packet in (_encode_once if video.codec_context.codec.intra_only else _encode)(video, pictures):
            shown_until = (packet.pts or 0) * packet.time_base + 1 / rate
            container.mux(packet)
            while chunk is not None and (chunk.time or 0) < shown_until:
                container.mux(audio.encode(chunk))
                chunk = next(chunks, None)
        if audio:
            container.mux(audio.encode())


def _add_video(
    container: av.container.OutputContainer, encoding: Encoding, size: tuple[int, int], rate: Fraction
) -> av.VideoStream:
    codec = "prores_ks" if encoding.codec == "prores_aw" and size[0] % 2 else encoding.codec
    video = container.add_stream(codec, rate, dict(encoding.options))
    assert isinstance(video, av.VideoStream)
    encoder = video.codec_context
    # H.264 in 4:2:0 has no odd sizes, and many players lack 4:4:4: the last row or column is repeated.
    encoder.width, encoder.height = (side + side % 2 for side in size) if encoding.pixels == "yuv420p" else size
    encoder.pix_fmt = encoding.pixels
    encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
    encoder.color_range, encoder.thread_type = ColorRange.MPEG, "AUTO"
    return video


def _converted(image: np.ndarray, encoder: av.VideoCodecContext, reformatter: VideoReformatter) -> av.VideoFrame:
    """In the encoder's own size and pixel format."""
    if image.shape[2] == 4 and not str(encoder.pix_fmt).startswith("yuva") and image[..., 3].min() < 255:
        image = flatten(image)
    extra_x, extra_y = encoder.width - image.shape[1], encoder.height - image.shape[0]
    if extra_x or extra_y:
        image = cv2.copyMakeBorder(image, 0, extra_y, 0, extra_x, cv2.BORDER_REPLICATE)
    return reformatter.reformat(
        av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgba" if image.shape[2] == 4 else "rgb24"),
        format=encoder.pix_fmt,
        dst_colorspace=Colorspace.ITU709,
        dst_color_range=ColorRange.MPEG,
        dst_color_trc=BT709,
        dst_color_primaries=BT709,
        interpolation=SHARP,
    )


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
