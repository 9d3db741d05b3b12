"""Writing frames as H.264, ProRes 4444, WebM or GIF."""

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
from spritecore.media.pixels import EXACT
from spritecore.media.sound import SAMPLE_RATE, Sound, read_sound
from spritecore.model.errors import SpriteError

BT709 = 1


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixels: str
    sound_codec: str
    options: dict[str, str] = field(default_factory=dict)


H264_OPTIONS = {"crf": "14", "preset": "veryfast"}
PRORES_OPTIONS = {"profile": "4"}
"""4444. Of FFmpeg's two encoders, prores_aw is four times as fast, and as good, but takes no odd width."""
VP9_OPTIONS = {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"}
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
    frames = iter(frames)
    first = next(frames)
    size, frames = (first.shape[1], first.shape[0]), chain([first], frames)
    rate = Fraction(fps).limit_denominator(1001)
    if path.suffix.lower() == ".gif":
        samples, frames = tee(frames) if samples is None else (samples, frames)
        write_gif(path, frames, size, rate, samples)
    else:
        _write_movie(path, frames, size, rate, sound)


def _write_movie(
    path: Path, frames: Iterator[np.ndarray], size: tuple[int, int], rate: Fraction, sound: Sound | None
) -> None:
    encoding = ENCODINGS[path.suffix.lower()]
    keeps_alpha = encoding.pixels.startswith("yuva")
    # H.264 in 4:2:0 has no odd sizes, and many players lack 4:4:4: repeat the last row or column.
    extra_x, extra_y = (0, 0) if keeps_alpha else (size[0] % 2, size[1] % 2)
    options = {"movflags": "+faststart"} if encoding.container == "mp4" else {}
    with av.open(str(path.absolute()), "w", encoding.container, container_options=options) as container:
        codec = "prores_ks" if encoding.codec == "prores_aw" and size[0] % 2 else encoding.codec
        video = container.add_stream(codec, rate, dict(encoding.options))
        assert isinstance(video, av.VideoStream)
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = size[0] + extra_x, size[1] + extra_y, encoding.pixels
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = BT709
        encoder.color_range, encoder.thread_type = ColorRange.MPEG, "AUTO"
        chunks = read_sound(sound) if sound else iter(())
        chunk = next(chunks, None)
        audio: Any = chunk and container.add_stream(
            encoding.sound_codec, SAMPLE_RATE, layout="stereo", bit_rate=192_000
        )

        reformatter = VideoReformatter()
        for index, image in enumerate(frames):
            if image.shape[2] == 4 and not keeps_alpha:
                image = flatten(image)
            if extra_x or extra_y:
                image = cv2.copyMakeBorder(image, 0, extra_y, 0, extra_x, cv2.BORDER_REPLICATE)
            frame = reformatter.reformat(
                _frame(image),
                format=encoding.pixels,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                dst_color_trc=BT709,
                dst_color_primaries=BT709,
                interpolation=EXACT,
            )
            frame.pts = index
            container.mux(video.encode(frame))
            while chunk is not None and (chunk.time or 0) < (index + 1) / rate:
                container.mux(audio.encode(chunk))
                chunk = next(chunks, None)
        container.mux(video.encode())
        if audio:
            container.mux(audio.encode())


def _frame(image: np.ndarray) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgba" if image.shape[2] == 4 else "rgb24")
