"""What a result remembers of the clip that it came from, apart from its path."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, get_args

from .storage.json_file import expect, reading, whole

BT709, ABSENT, BT601 = 1, 2, 6
"""Colour tags are numbered as in ITU-T H.273."""
LUMA_WEIGHTS = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
"""Of red and blue, for each matrix that can be read and written."""
Pixels = Literal["srgb", "wide", "stored"]
"""How a scene's pixels stand to its source's tags.

- srgb: they were converted if need be, and a tagged video converts them back.
- wide: they are in the source's space, because sRGB would clip them. A format that has no tags converts them.
- stored: they are the source's values, which a host shows as sRGB. Nothing converts them.
"""


@dataclass(frozen=True)
class SourceFacts:
    digest: str = ""
    """Of the file's bytes, or of all a sequence's. Empty if it is not known."""
    first_number: int | None = None
    """The number in the name of a sequence's first image."""
    matrix: int = BT709
    primaries: int = BT709
    transfer: int = BT709
    """The source's three colour tags, which a rendered video carries."""
    players_matrix: int = BT709
    """The matrix with which players show it: its tag, or their guess."""
    read_matrix: int = BT709
    """The matrix with which it was read. A render goes back through this one, and so has the source's own values."""
    codec: str = ""
    pixels: Pixels = "srgb"

    def number_of(self, source_frame: int) -> int:
        """For the first file of an export that begins on this frame: a sequence's own number, and else 0."""
        return 0 if self.first_number is None else self.first_number + source_frame

    def fully_tagged(self) -> "SourceFacts":
        """With what players assume in place of each absent tag."""
        primaries, transfer = (BT709 if tag == ABSENT else tag for tag in (self.primaries, self.transfer))
        return replace(self, matrix=self.players_matrix, primaries=primaries, transfer=transfer)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "SourceFacts":
        with reading("The source's facts"):
            names = (each.name for each in fields(cls) if data.get(each.name) is not None)
            return cls(**{name: _checked(name, data[name]) for name in names})


def _checked(name: str, value: Any) -> Any:
    if name in ("digest", "codec", "pixels"):
        expect(value, str, f'"{name}"')
        is_known = name != "pixels" or value in get_args(Pixels)
    else:
        value = whole(value, f'"{name}"')
        is_known = value in LUMA_WEIGHTS if name.endswith("_matrix") else name == "first_number" or value < 256
    if not is_known:
        raise ValueError(f'"{name}" cannot be {value!r}')
    return value
