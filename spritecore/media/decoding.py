"""From a video file's packets to its decoded pictures, seeking where that saves work."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import av.filter
import numpy as np

from spritecore.media.packets import Pictures
from spritecore.model.errors import SpriteError

LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
"""PyAV 18 refuses a file whose title is not UTF-8, unless it is told not to. Later releases have no such option."""
SEEK_GAP = 12
"""Seeking empties the decoder's threads, so it pays only if it skips more pictures than this."""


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


def declared_rates(stream: av.VideoStream) -> list[float]:
    """The likeliest first."""
    return [float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate]


class Decoded(NamedTuple):
    stamp: int
    frame: av.VideoFrame
    is_damaged: bool
    """Whether the decoder had to patch it, or a picture since the last key, from which it may be predicted."""


class Damaged(Exception):
    def __init__(self, place: int) -> None:
        self.place = place


@dataclass(frozen=True)
class Track:
    path: Path
    stream_index: int
    pictures: Pictures
    decoder_name: str | None
    """If it is not to be FFmpeg's first choice."""

    def decode(self, wanted: list[int]) -> Iterator[av.VideoFrame]:
        """The pictures at these ascending places in the file. Raises Damaged at one that is missing or patched."""
        stamps, keys = self.pictures.stamps, self.pictures.keys
        needed = set(stamps[wanted].tolist())
        frames: Iterator[Decoded] | None = None
        latest, earlier = None, None
        for place in wanted:
            target = stamps[place]
            if latest is None or latest.stamp < target:
                key = keys[keys <= target][-1:]
                reached = 0 if latest is None else np.searchsorted(stamps, latest.stamp)
                skips = len(key) > 0 and np.searchsorted(stamps, key[0]) - reached > SEEK_GAP
                if frames is None or skips:
                    frames, latest = self.from_key(int(key[0]) if skips else None, needed), None
                while latest is None or latest.stamp < target:
                    earlier, latest = latest, next(frames, None)
                    if latest is None:
                        raise Damaged(place)
            # Where a packet gave no picture, a player goes on showing the one before.
            shown = earlier if earlier and place + 1 < len(stamps) and latest.stamp >= stamps[place + 1] else latest
            if shown.is_damaged:
                raise Damaged(place)
            yield shown.frame

    def deinterlace(self, wanted: list[int]) -> Iterator[av.VideoFrame]:
        """As `decode`, with each picture made whole from its first field. The filter looks at its neighbours too."""
        around = np.unique(np.add.outer(wanted, [-1, 0, 1]).clip(0, len(self.pictures.stamps) - 1)).astype(int).tolist()
        chosen = set(wanted)
        whole = zip(around, _deinterlaced(self.decode(around)), strict=True)
        return (frame for place, frame in whole if place in chosen)

    def from_key(self, key: int | None, needed: set[int] | None, threads: int = 0) -> Iterator[Decoded]:
        """From a key or the beginning, as far as the file can be decoded. Some pictures not `needed` are left out."""
        with closing(self._after_seeking(key, needed, threads)) as frames:
            first = next(frames, None)
            if key is None or (first is not None and first.stamp <= key):
                yield from chain([first] if first else [], frames)
                return
        # The seek has landed late, or has given nothing. The file's index is wrong, or its keys only begin to refresh
        # the picture, as they do in some screen recordings and live streams.
        yield from self._after_seeking(None, needed, threads)

    def _after_seeking(self, key: int | None, needed: set[int] | None, threads: int) -> Generator[Decoded, None, None]:
        with open_container(self.path) as container, suppress(av.InvalidDataError):
            stream = container.streams[self.stream_index]
            decoder = av.CodecContext.create(self.decoder_name, "r") if self.decoder_name else stream.codec_context
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.thread_type, decoder.thread_count = "AUTO", threads
            can_skip = self.pictures.is_stamped and decoder.name in ("h264", "hevc")
            if key is not None:
                container.seek(key, stream=stream)
            count, is_damaged = 0, False
            for packet in container.demux(stream):
                if can_skip and needed:  # a picture that no other is predicted from need not be decoded
                    decoder.skip_frame = "DEFAULT" if packet.pts in needed else "NONREF"
                for frame in decoder.decode(packet):
                    stamp = frame.pts if self.pictures.is_stamped and frame.pts is not None else count
                    count += 1
                    is_damaged = (
                        frame.is_corrupt or stamp in self.pictures.after_loss or (is_damaged and not frame.key_frame)
                    )
                    yield Decoded(stamp, frame, is_damaged)


def _deinterlaced(frames: Iterator[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """One for each, so that frames keep their numbers. Those that are not flagged as interlaced pass unchanged."""
    if (frame := next(frames, None)) is None:
        return
    graph = av.filter.Graph()
    buffer = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base=str(frame.time_base or Fraction(1, 25)),
        colorspace=str(int(frame.colorspace)),
        range=str(int(frame.color_range)),
    )
    graph.link_nodes(
        buffer, graph.add("bwdif", "mode=send_frame:deint=interlaced"), graph.add("buffersink")
    ).configure()
    for each in chain([frame], frames, [None]):
        graph.vpush(each)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.vpull()
