"""An animated image as a clip at a constant rate."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from spritecore.media import png
from spritecore.media.animated import apng, gif, webp
from spritecore.media.decoding import declared_rates, open_container
from spritecore.media.file_clip import FileClip, Interpretation
from spritecore.media.profiles import understand
from spritecore.media.timing import is_on_grid, resample
from spritecore.model.errors import SpriteError
from spritecore.model.limits import check_duration, check_size

PARSERS = {b"GIF8": gif.parse, png.SIGNATURE[:4]: apng.parse, b"WEBP": webp.parse}
TOO_SHORT, INSTEAD = 0.01, 0.1
"""Seconds. Browsers play a delay of up to the first as the second."""


def is_animated(path: Path) -> bool:
    """For a file that is known not to be a still. It goes by the first bytes, since downloads are often misnamed."""
    with path.open("rb") as file:
        return _kind(file.read(12)) in PARSERS


def _kind(data: bytes) -> bytes:
    return data[8:12] if data.startswith(b"RIFF") else data[:4]


class AnimatedClip(FileClip):
    def __init__(self, path: Path, fps: float | None, interpretation: Interpretation) -> None:
        self.path, data = path, path.read_bytes()
        with self._blaming_the_file():
            self._animation = animation = PARSERS[_kind(data)](data)
            if not animation.delays:
                raise ValueError("it has no frames")
        super().__init__(interpretation, understand(animation.profile))
        self.width, self.height = animation.width, animation.height
        check_size(str(path), self.width, self.height)
        delays = np.array([delay if delay > TOO_SHORT else INSTEAD for delay in animation.delays])
        ends = delays.cumsum()
        check_duration(str(path), ends[-1])
        usual = float(np.median(delays))
        rates = [float(max(1, round(1 / usual)))] if _kind(data) == b"WEBP" else _ffmpegs_rates(path)
        if _kind(data) == b"GIF8" and is_on_grid(ends - delays, 1 / usual):
            rates.insert(0, 1 / usual)  # FFmpeg's may be twice this, and motion would then stop on every other frame
        self.fps, self._places = resample(ends - delays, ends[-1], animation.tick, rates, fps)
        self.frame_count = len(self._places)

    def _may_have_alpha(self, indices: Sequence[int]) -> bool:
        return True

    def _stored(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        with self._blaming_the_file():
            for picture in self._animation.pictures(self._places[list(indices)].tolist()):
                yield self._straight(picture) if alpha else cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ValueError, struct.error, Image.DecompressionBombError) as error:
            raise SpriteError(f"{self.path} is damaged or cut short ({error}). Copy or export it again.") from error


def _ffmpegs_rates(path: Path) -> list[float]:
    """The file names no rate, so take those that other programs give it. There are none if FFmpeg refuses it."""
    with suppress(SpriteError, av.FFmpegError), open_container(path) as container:
        return [rate for stream in container.streams.video for rate in declared_rates(stream)]
    return []
