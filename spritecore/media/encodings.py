"""The formats that a video is written in: their codecs, their settings for each quality, and their colour tags."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

from spritecore.media.pixels import guess_matrix
from spritecore.model.clip import VideoQuality
from spritecore.model.errors import SpriteError
from spritecore.model.source import ABSENT, SourceFacts


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixels: str
    sound_codec: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def keeps_alpha(self) -> bool:
        return self.pixels.startswith("yuva")


CENTRED = {"chroma_sample_location": "center"}
"""Where the reformatter puts 4:2:0 colour. Untold, a player draws it half a pixel to the left."""
ENCODINGS = {
    ".mp4": Encoding("mp4", "libx264", "yuv420p", "aac", CENTRED),
    ".mkv": Encoding("matroska", "libx264", "yuv420p", "aac", CENTRED),
    # Of FFmpeg's two encoders, prores_aw is four times as fast, and as good, but takes no odd width.
    ".mov": Encoding("mov", "prores_aw", "yuva444p10le", "pcm_s16le"),
    ".webm": Encoding("webm", "libvpx-vp9", "yuva420p", "libopus", {"b": "0", "row-mt": "1"} | CENTRED),
}
PRORES_4444, PRORES_4444_XQ = {"profile": "4"}, {"profile": "5"}
LEAN_SEARCH = {"bf": "0", "weightp": "0", "partitions": "i8x8,i4x4", "motion-est": "dia"}
"""A quarter less work than the preset alone, for the same error in a file up to a quarter larger."""
QUALITIES = {
    "libx264": {
        "draft": {"crf": "23", "preset": "ultrafast"},
        "good": {"crf": "14", "preset": "veryfast"} | LEAN_SEARCH,
        "best": {"crf": "10", "preset": "medium"},
    },
    "prores_aw": {"draft": PRORES_4444, "good": PRORES_4444, "best": PRORES_4444_XQ},
    "libvpx-vp9": {
        "draft": {"crf": "34", "deadline": "realtime", "cpu-used": "8"},
        "good": {"crf": "18", "deadline": "realtime", "cpu-used": "6"},
        "best": {"crf": "10", "deadline": "good", "cpu-used": "4"},
    },
}


def check_quality(quality: str) -> None:
    if quality not in get_args(VideoQuality):
        raise SpriteError(f"There is no video quality {quality!r}. Choose from {', '.join(get_args(VideoQuality))}.")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (*ENCODINGS, ".gif"):
        raise SpriteError(
            f"{path} must end in .mp4 or .mkv (H.264), .mov (ProRes 4444), .webm (VP9) or .gif. "
            f"For numbered frames, type {path.parent / path.stem / path.stem}.####.png."
        )


def encoding_for(path: Path, quality: VideoQuality) -> Encoding:
    encoding = ENCODINGS[path.suffix.lower()]
    return replace(encoding, options=encoding.options | QUALITIES[encoding.codec][quality])


def tags_for(source: SourceFacts, codec: str, height: int) -> SourceFacts:
    """With the tags that make a video look like its source in any player.

    Absent tags stay absent, unless players would guess otherwise for this codec and size than for the source.
    """
    is_guessed_alike = guess_matrix(codec, height) == source.players_matrix
    return source if is_guessed_alike or (codec == source.codec and source.matrix != ABSENT) else source.fully_tagged()
