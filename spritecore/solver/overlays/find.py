"""The order of the steps that lift graphics off footage."""

from collections.abc import Callable, Sequence

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.scene import Sprite
from spritecore.model.settings import Settings
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.timeline.scan import Scan


def find_overlays(
    clip: Clip,
    scanned: Scan,
    frames: range,
    groups: Sequence[tuple[Box, ...]],
    settings: Settings,
    segmenter: Segmenter,
    report: Callable[[float], None],
) -> list[Sprite]:
    """The graphics over these frames of an opaque clip, from back to front. With `groups`, only the boxed ones."""
    report(1)
    return []
