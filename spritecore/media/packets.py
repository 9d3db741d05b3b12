"""What a video file really holds, from one pass over its packets. Headers often give a wrong count or rate."""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from spritecore.model.errors import SpriteError
from spritecore.model.limits import check_duration

MISSING_SECONDS = 0.25
MISSING_FRAMES = 3
"""A file that ends sooner than its header says, by more than both of these, was cut short."""
INDEXED = ("mov", "matroska")
"""A seek lands on a key in these. Transport streams are searched by guesswork."""
TRANSPORT_PACKET_BYTES = (188, 192, 204)


@dataclass(frozen=True)
class Pictures:
    stamps: np.ndarray
    """When each picture appears, ascending, in ticks."""
    keys: np.ndarray
    """The stamps from which decoding can start. Empty if the file must be read from its beginning."""
    end: int
    """When the last picture goes."""
    tick: float
    """Seconds."""
    is_stamped: bool
    """False for a file with no times of its own, whose stamps then count the pictures in decoding order."""
    after_loss: frozenset[int] = frozenset()
    """The stamps that follow pictures which were lost on the way."""


def list_pictures(container: av.container.InputContainer, stream: av.VideoStream, path: Path) -> Pictures:
    if container.format.name == "tty":  # FFmpeg would show it scrolling by
        raise SpriteError(f"{path} is text, not a video.")
    packets, latest, is_cut, is_broken = [], 0.0, False, False
    for packet in container.demux():
        if not packet.size:
            continue
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            latest = max(latest, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream_index == stream.index:
            is_cut = packet.is_corrupt
            is_broken |= is_cut
            if not packet.is_discard:  # an edit list hides it
                packets.append((packet.pts, packet.duration or 0, packet.is_keyframe))
    rate = float(stream.guessed_rate or 25)
    promised = (container.duration or 0) / av.time_base
    is_cut = is_cut or _ends_inside_a_packet(path, container.format.name)
    if is_cut or not packets or promised - latest > max(MISSING_SECONDS, MISSING_FRAMES / rate):
        raise SpriteError(f"{path} is cut short after {latest:.1f} s. Copy or export it again.")
    check_duration(str(path), latest - (container.start_time or 0) / av.time_base)
    # AVI stores no presentation times, and those that FFmpeg makes up for it are out of order with B-frames.
    is_guessed = container.format.name == "avi" and stream.codec_context.has_b_frames
    if is_guessed or any(stamp is None for stamp, _, _ in packets):
        return Pictures(np.arange(len(packets)), np.empty(0, int), len(packets), 1 / rate, False)

    tick = float(stream.time_base or 1)
    stamps = np.unique([stamp for stamp, _, _ in packets])
    gaps = np.diff(stamps)
    usual = int(np.median(gaps)) if len(gaps) else max(1, round(1 / (rate * tick)))
    if stream.codec_context.codec.canonical_name in ("vp8", "vp9") and usual > 2:
        # Their hidden reference frames may be packets of their own, stamped a tick after a picture.
        stamps = stamps[np.r_[True, gaps > 1]]
    can_seek = container.format.name.startswith(INDEXED)
    keys = np.unique([stamp for stamp, _, is_key in packets if is_key and can_seek])
    # A gap alone may be a hold, and a break alone the join of two segments of a stream.
    after_loss = frozenset(stamps[1:][np.diff(stamps) > 1.5 * usual].tolist() if is_broken else ())
    return Pictures(stamps, keys, int(stamps[-1]) + (max(packets)[1] or usual), tick, True, after_loss)


def _ends_inside_a_packet(path: Path, kind: str) -> bool:
    """A transport stream promises no duration, but it is made of packets of one size."""
    return kind == "mpegts" and all(path.stat().st_size % size for size in TRANSPORT_PACKET_BYTES)
