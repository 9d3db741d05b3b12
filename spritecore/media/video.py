"""Opening a clip of any kind, and reading video files as a player shows them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from spritecore.media.animated.clip import AnimatedClip, is_animated
from spritecore.media.decoding import Damaged, Track, declared_rates, open_container
from spritecore.media.file_clip import FileClip, Interpretation
from spritecore.media.gamut import Space
from spritecore.media.identity import digest_of
from spritecore.media.packets import list_pictures
from spritecore.media.pixels import EXACT, Converter, can_shrink, guess_matrix
from spritecore.media.profiles import NamedSpace
from spritecore.media.sequence import SequenceClip, is_still
from spritecore.media.timing import resample
from spritecore.model.errors import SpriteError
from spritecore.model.limits import LEAST_FPS, MOST_FPS, check_size
from spritecore.model.source import ABSENT, BT601, BT709, LUMA_WEIGHTS, SourceFacts

MATRICES = {None: None, "bt601": BT601, "bt709": BT709}
ALPHAS = {None: None, "straight": False, "premultiplied": True}
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders for WebM drop alpha without a word."""
PROGRESSIVE = 1
"""Of FFmpeg's field orders. 0 is unknown, and those above are interlaced."""


def open_clip(
    path: str | Path,
    fps: float | None = None,
    matrix: str | None = None,
    *,
    colour_space: str | None = None,
    ocio: str | Path | None = None,
    alpha: str | None = None,
) -> FileClip:
    """A video, an animated GIF, PNG or WebP, or an image sequence (a folder, a #### pattern or its first image).

    `fps` sets a sequence's rate, and samples anything else at that rate. The rest override what the file says:
    `matrix` is "bt601" or "bt709", `alpha` is "straight" or "premultiplied", and `colour_space` is a name in the
    OpenColorIO configuration `ocio`.
    """
    path = Path(path)
    if fps is not None and not LEAST_FPS <= fps <= MOST_FPS:
        raise SpriteError(f"The frame rate must be from {LEAST_FPS} to {MOST_FPS}, not {fps:g}.")
    if matrix not in MATRICES:
        raise SpriteError(f"There is no colour matrix {matrix!r}. Choose bt601 or bt709.")
    if alpha not in ALPHAS:
        raise SpriteError(f"There is no kind of alpha {alpha!r}. Choose straight or premultiplied.")
    if path.is_file() and path.stat().st_size == 0:
        raise SpriteError(f"{path} is empty. Copy or export it again.")
    space = NamedSpace(colour_space, Path(ocio) if ocio else None) if colour_space else None
    interpretation = Interpretation(space, ALPHAS[alpha])
    if not path.is_file() or is_still(path):
        return SequenceClip(path, fps, interpretation)
    if is_animated(path):
        return AnimatedClip(path, fps, interpretation)
    return VideoClip(path, fps, MATRICES[matrix], interpretation)


def _video_stream(container: av.container.InputContainer, path: Path) -> av.VideoStream:
    """The first picture track that is not a cover."""
    moving = (
        stream for stream in container.streams.video if av.stream.Disposition.attached_pic not in stream.disposition
    )
    if (stream := next(moving, None)) is None:
        held = "sound but no picture" if container.streams.audio else "no picture"
        raise SpriteError(f"{path} has {held}. Choose a video.")
    if stream.codec_context is None:
        raise SpriteError(f"{path} uses a codec that cannot be read. Export it as H.264 or ProRes.")
    if stream.codec_context.width:
        check_size(str(path), stream.codec_context.width, stream.codec_context.height)
    return stream


class VideoClip(FileClip):
    """A video file at a constant rate, upright, progressive and with square pixels."""

    def __init__(self, path: Path, fps: float | None, matrix: int | None, interpretation: Interpretation) -> None:
        self.path = path
        with open_container(path) as container:
            stream = _video_stream(container, path)
            codec, field_order = stream.codec_context.codec.canonical_name, stream.codec_context.field_order
            outer = Space(stream.codec_context.color_primaries, stream.codec_context.color_trc)
            has_alpha_track = any(key.lower() == "alpha_mode" for key in stream.metadata)
            pictures = list_pictures(container, stream, path)
            track = Track(path, stream.index, pictures, ALPHA_DECODERS.get(codec) if has_alpha_track else None)
            declared = declared_rates(stream)
            aspect = float(stream.sample_aspect_ratio or 1)

        decoded = next(track.from_key(None, None, threads=1), None)
        if decoded is None or decoded.stamp > pictures.stamps[-1]:
            raise SpriteError(f"{path} is damaged: none of its frames can be decoded. Export it again.")
        # A clip that was cut between keys begins with packets that give no picture.
        first, stamps = decoded.frame, pictures.stamps[pictures.stamps >= decoded.stamp]
        self._track = replace(track, pictures=replace(pictures, stamps=stamps))
        self.start = float(stamps[0] * pictures.tick) if pictures.is_stamped else 0.0
        """Seconds on the file's clock, and so on its sound's, at which frame 0 appears."""
        starts, end = (stamps - stamps[0]) * pictures.tick, (pictures.end - stamps[0]) * pictures.tick
        self.fps, self._places = resample(starts, end, pictures.tick, declared, fps)
        self.frame_count = len(self._places)

        if first.color_trc in HDR_TRANSFERS:
            raise SpriteError(f"{path} is HDR ({HDR_TRANSFERS[first.color_trc]}). Export it as SDR, in Rec. 709.")
        self._tags = _tags(first, outer, codec, matrix)
        super().__init__(interpretation, Space(self._tags.primaries, self._tags.transfer))
        self._is_interlaced = bool(first.interlaced_frame) or field_order > PROGRESSIVE
        self._has_alpha_plane = first.format.has_palette or any(part.is_alpha for part in first.format.components)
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
            "untagged": self._tags.matrix == ABSENT,
        }
        """For a host that shows the pixels as they are stored. They are transposed first, and then mirrored."""

    def _own_facts(self) -> SourceFacts:
        return replace(self._tags, digest=digest_of(self.path))

    def _may_have_alpha(self, indices: Sequence[int]) -> bool:
        return self._has_alpha_plane

    def read_shrunk(self, indices: Sequence[int], factor: int) -> Iterator[np.ndarray] | None:
        if factor == 1 or not self._can_shrink or self._swaps or self._flips is not None:
            return None
        converter = Converter(self._tags.read_matrix)

        def shrink(frame: av.VideoFrame) -> np.ndarray:
            if (frame.width, frame.height) != self._size:  # a stream may change its size on the way
                frame = frame.reformat(*self._size, interpolation=EXACT)
            return converter.shrink(frame, factor)

        return self._shown(self._converted(indices, shrink))

    def _stored(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        converter = Converter(self._tags.read_matrix)

        def upright(frame: av.VideoFrame) -> np.ndarray:
            image = self._straight(converter.convert(frame, self._size, alpha))
            image = cv2.transpose(image) if self._swaps else image
            return image if self._flips is None else cv2.flip(image, self._flips)

        return self._converted(indices, upright)

    def _converted(
        self, indices: Sequence[int], convert: Callable[[av.VideoFrame], np.ndarray]
    ) -> Iterator[np.ndarray]:
        """A picture that is held for several frames is converted once."""
        if any(later < earlier for earlier, later in pairwise([0, *indices])):
            raise ValueError("frames must be read in ascending order, from 0 on")
        places, repeats = np.unique(self._places[list(indices)], return_counts=True)
        decode = self._track.deinterlace if self._is_interlaced else self._track.decode
        try:
            for frame, count in zip(decode(places.tolist()), repeats, strict=True):
                image = convert(frame)
                yield from (image.copy() for _ in range(count - 1))
                yield image
        except Damaged as damage:
            index = int(np.searchsorted(self._places, damage.place))
            raise SpriteError(
                f"{self.path} is damaged or cut short near frame {index} ({index / self.fps:.1f} s). "
                "Copy or export it again, or use a part that leaves this out."
            ) from None


def _tags(frame: av.VideoFrame, outer: Space, codec: str, override: int | None) -> SourceFacts:
    """Where the picture has no tag, that of the container, `outer`, holds."""
    primaries, transfer = (
        next((int(tag) for tag in tags if tag not in (0, ABSENT)), ABSENT)
        for tags in ((frame.color_primaries, outer.primaries), (frame.color_trc, outer.transfer))
    )
    facts = SourceFacts(primaries=primaries, transfer=transfer, codec=codec)
    if frame.format.is_rgb or frame.format.has_palette:  # it has no matrix to guess, so a render has to be tagged
        return facts.fully_tagged()
    tag = int(frame.colorspace) if frame.colorspace in LUMA_WEIGHTS else ABSENT
    players = guess_matrix(codec, frame.height) if tag == ABSENT else tag
    return replace(facts, matrix=tag, players_matrix=players, read_matrix=override or players)


def _orientation(frame: av.VideoFrame) -> tuple[bool, int | None]:
    """Whether a player swaps x and y, and how it then mirrors the picture, as a code for `cv2.flip`."""
    data = frame.side_data.get("DISPLAYMATRIX")
    if data is None:
        return False, None
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(data), np.int32).reshape(3, 3)  # x' = ax + cy, y' = bx + dy
    swaps = bool(abs(b) > abs(a))
    mirrors = (c < 0, b < 0) if swaps else (a < 0, d < 0)
    return swaps, {(True, False): 1, (False, True): 0, (True, True): -1}.get((bool(mirrors[0]), bool(mirrors[1])))
