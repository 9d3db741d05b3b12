"""Opening a clip of any kind, and decoding video files as a player shows them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import Colorspace

from spritecore.media.colour import shows_through
from spritecore.media.packets import list_pictures
from spritecore.media.pixels import EXACT, Converter, can_shrink
from spritecore.media.sequence import is_still, open_sequence, open_webp
from spritecore.media.threads import ahead
from spritecore.media.timing import resample
from spritecore.model.clip import Clip, spread
from spritecore.model.errors import SpriteError
from spritecore.model.limits import MOST_FPS, check_size

MATRICES = {None: None, "bt601": Colorspace.ITU601, "bt709": Colorspace.ITU709}
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders for WebM drop alpha without a word."""
ALPHA_SAMPLES = 12
"""How many frames are looked at to tell real transparency from an alpha channel that is opaque throughout."""
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""PyAV 18 refuses a file whose title is not UTF-8, unless it is told not to. Later releases have no such option."""
SEEK_GAP = 12
"""Seeking empties the decoder's threads, so it pays only if it skips more pictures than this."""


def open_clip(path: str | Path, fps: float | None = None, matrix: str | None = None) -> Clip:
    """A video, an animated GIF, PNG or WebP, or an image sequence (a folder, a #### pattern or its first image).

    `fps` sets a sequence's rate, and samples anything else at that rate. `matrix` ("bt601" or "bt709") overrides a
    video's colour matrix.
    """
    path = Path(path)
    if fps is not None and not 0 < fps <= MOST_FPS:
        raise SpriteError(f"The frame rate must be above 0 and at most {MOST_FPS}, not {fps:g}.")
    if matrix not in MATRICES:
        raise SpriteError(f"There is no colour matrix {matrix!r}. Choose bt601 or bt709.")
    if path.is_file() and path.stat().st_size == 0:
        raise SpriteError(f"{path} is empty. Copy or export it again.")
    if not path.is_file() or is_still(path):
        return open_sequence(path, fps)
    if path.suffix.lower() == ".webp":
        return open_webp(path, fps)
    return VideoClip(path, fps, matrix)


@contextmanager
def open_container(path: Path) -> Iterator[av.container.InputContainer]:
    """The file, with FFmpeg's complaints about it turned into errors for the user."""
    try:
        # An absolute path, so that a name with a colon is no protocol; and a playlist may name only local files.
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), container_options=options, **LENIENT_TAGS) as container:
            yield container
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | MemoryError):
            raise
        raise SpriteError(f"{path} is damaged, cut short or not a video ({error.strerror}).") from error


def _video_stream(container: av.container.InputContainer) -> av.VideoStream | None:
    """The first picture track that is not a cover."""
    moving = (
        stream for stream in container.streams.video if av.stream.Disposition.attached_pic not in stream.disposition
    )
    return next(moving, None)


class VideoClip:
    """A video file at a constant rate, upright and with square pixels."""

    def __init__(self, path: Path, fps: float | None = None, matrix: str | None = None) -> None:
        self.path = path
        self._matrix = MATRICES[matrix]
        with open_container(path) as container:
            stream = _video_stream(container)
            if stream is None:
                held = "sound but no picture" if container.streams.audio else "no picture"
                raise SpriteError(f"{path} has {held}. Choose a video.")
            if stream.codec_context is None:
                raise SpriteError(f"{path} uses a codec that cannot be read. Export it as H.264 or ProRes.")
            if stream.codec_context.width:
                check_size(str(path), stream.codec_context.width, stream.codec_context.height)
            self._stream_index = stream.index
            has_alpha_track = any(key.lower() == "alpha_mode" for key in stream.metadata)
            self._alpha_decoder = ALPHA_DECODERS.get(stream.codec_context.name) if has_alpha_track else None
            self._pictures = pictures = list_pictures(container, stream, path)
            declared = [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]
            aspect = float(stream.sample_aspect_ratio or 1)

        stamp, first = next(self._frames_from(None, None, threads=1), (0, None))
        if first is None or stamp > pictures.stamps[-1]:
            raise SpriteError(f"{path} is damaged: none of its frames can be decoded. Export it again.")
        # A clip that was cut between keys begins with packets that give no picture.
        self._stamps = stamps = pictures.stamps[pictures.stamps >= stamp]
        self.start = float(stamps[0] * pictures.tick) if pictures.is_stamped else 0.0
        """Seconds on the file's clock, and so on its sound's, at which frame 0 appears."""
        starts, end = (stamps - stamps[0]) * pictures.tick, (pictures.end - stamps[0]) * pictures.tick
        self.fps, self._shown = resample(starts, end, pictures.tick, declared, fps)
        self.frame_count = len(self._shown)

        if first.color_trc in HDR_TRANSFERS:
            raise SpriteError(f"{path} is HDR ({HDR_TRANSFERS[first.color_trc]}). Export it as SDR, in Rec. 709.")
        self._may_have_alpha = first.format.has_palette or any(part.is_alpha for part in first.format.components)
        self._can_shrink = can_shrink(first)
        self._swaps, self._flips = _orientation(first)
        # Stretch the short side of a pixel, so that no detail is lost.
        self._size = round(first.width * max(aspect, 1)), round(first.height / min(aspect, 1))
        self.width, self.height = self._size[::-1] if self._swaps else self._size
        check_size(str(path), self.width, self.height)
        self.storage = {
            "stored_width": first.width,
            "stored_height": first.height,
            "transposed": self._swaps,
            "mirrored_x": self._flips in (1, -1),
            "mirrored_y": self._flips in (0, -1),
        }
        """For a host that shows the pixels as they are stored. They are transposed first, and then mirrored."""

    @cached_property
    def has_alpha(self) -> bool:
        sample = spread(self.frame_count, ALPHA_SAMPLES)
        return self._may_have_alpha and any(map(shows_through, self._read(sample, alpha=True)))

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        return self._read(indices, self.has_alpha)

    def read_shrunk(self, indices: Sequence[int], factor: int) -> Iterator[np.ndarray] | None:
        if factor == 1 or not self._can_shrink or self._swaps or self._flips is not None:
            return None
        converter = Converter(self._matrix)

        def shrink(frame: av.VideoFrame) -> np.ndarray:
            if (frame.width, frame.height) != self._size:  # a stream may change its size on the way
                frame = frame.reformat(*self._size, interpolation=EXACT)
            return converter.shrink(frame, factor)

        return ahead(self._converted(indices, shrink))

    def _read(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        converter = Converter(self._matrix)

        def upright(frame: av.VideoFrame) -> np.ndarray:
            image = converter.convert(frame, self._size, alpha)
            image = cv2.transpose(image) if self._swaps else image
            return image if self._flips is None else cv2.flip(image, self._flips)

        return ahead(self._converted(indices, upright))

    def _converted(
        self, indices: Sequence[int], convert: Callable[[av.VideoFrame], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """A picture that is held for several frames is converted once."""
        if any(later < earlier for earlier, later in pairwise([0, *indices])):
            raise ValueError("frames must be read in ascending order, from 0 on")
        places, repeats = np.unique(self._shown[list(indices)], return_counts=True)
        for frame, count in zip(self._decode(places.tolist()), repeats, strict=True):
            image = convert(frame)
            yield from (image.copy() for _ in range(count - 1))
            yield image

    def _decode(self, wanted: list[int]) -> Iterator[av.VideoFrame]:
        """The pictures at these ascending places in the file."""
        stamps, keys = self._stamps, self._pictures.keys
        needed = set(stamps[wanted].tolist())
        frames, stamp, frame, earlier = None, 0, None, None
        for place in wanted:
            target = stamps[place]
            if frames is None or stamp < target:
                key = keys[keys <= target][-1:]
                reached = 0 if frames is None else np.searchsorted(stamps, stamp)
                skips = len(key) > 0 and np.searchsorted(stamps, key[0]) - reached > SEEK_GAP
                if frames is None or skips:
                    frames = self._frames_from(int(key[0]) if skips else None, needed)
                    stamp, frame = target - 1, None
                while stamp < target:
                    earlier = frame
                    stamp, frame = next(frames, (stamp, None))
                    if frame is None:
                        seconds = (target - stamps[0]) * self._pictures.tick
                        raise SpriteError(f"{self.path} is damaged or cut short at {seconds:.1f} s. Export it again.")
            assert frame is not None
            # Where a packet gave no picture, a player goes on showing the one before.
            yield earlier if earlier is not None and place + 1 < len(stamps) and stamp >= stamps[place + 1] else frame

    def _frames_from(
        self, key: int | None, needed: set[int] | None, threads: int = 0
    ) -> Iterator[tuple[int, av.VideoFrame]]:
        """Stamps and pictures from a key or the beginning. Some whose stamps are not `needed` are left out."""
        with open_container(self.path) as container:
            stream = container.streams[self._stream_index]
            decoder = av.CodecContext.create(self._alpha_decoder, "r") if self._alpha_decoder else stream.codec_context
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.thread_type, decoder.thread_count = "AUTO", threads
            can_skip = self._pictures.is_stamped and decoder.name in ("h264", "hevc")
            if key is not None:
                container.seek(key, stream=stream)
            count = 0
            for packet in container.demux(stream):
                if can_skip and needed:  # a picture that no other is predicted from need not be decoded
                    decoder.skip_frame = "DEFAULT" if packet.pts in needed else "NONREF"
                for frame in decoder.decode(packet):
                    stamp = frame.pts if self._pictures.is_stamped and frame.pts is not None else count
                    if key is not None and count == 0 and stamp > key:
                        # The file's index is wrong, and the seek has landed late.
                        yield from self._frames_from(None, needed, threads)
                        return
                    count += 1
                    yield stamp, frame


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether a player swaps x and y, and how it then mirrors the picture, as a code for `cv2.flip`."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return False, None
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3)  # x' = ax + cy, y' = bx + dy
    swaps = bool(abs(b) > abs(a))
    mirrors = (c < 0, b < 0) if swaps else (a < 0, d < 0)
    return swaps, {(True, False): 1, (False, True): 0, (True, True): -1}.get((bool(mirrors[0]), bool(mirrors[1])))
