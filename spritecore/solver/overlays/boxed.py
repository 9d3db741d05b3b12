"""What a user's box holds: lettering, a panel, an emblem, or lettering with a mark beside it."""

from collections.abc import Sequence

from spritecore.solver.imaging.masks import Rectangle, area, grown
from spritecore.solver.overlays.discover import discover_lettering, with_marks
from spritecore.solver.overlays.lift import (
    Lifted,
    begin_emblem,
    begin_lettering,
    begin_outlined,
    begin_panel,
    spans_round,
)
from spritecore.solver.overlays.overlay import Overlay, overlap
from spritecore.solver.overlays.reel import Reel
from spritecore.solver.overlays.vetting import SHORTEST_LIFE
from spritecore.solver.proposals.segmenter import Segmenter

FULL = 0.7
"""Lettering that overlaps its box by less than this may have a mark beside it."""
FILLS = 0.5
"""What overlaps a box by this much is what was meant, and nothing else is tried."""
LEAST_OVERLAP = 0.12


def lift_box(reel: Reel, key: int, box: Rectangle, known: Sequence[Overlay], segmenter: Segmenter) -> list[Lifted]:
    """What the box holds on this frame, and then whatever must be lifted with it. Nothing if it is only footage."""
    if not area(box):
        return []

    def filling(lifted: Lifted | None) -> float:
        return overlap(lifted.overlay.cutout.body, box) if lifted else 0

    thickness = min(box[2] - box[0], box[3] - box[1])
    slack = 3 + thickness // 8
    words = begin_lettering(reel, key, box, slack, known)
    near = [frame for frame in range(key - 2, key + 3) if frame in reel.frames]
    spans, fronts = spans_round(box, 3 + thickness // 3), [*known, *([words.overlay] if words else [])]
    panel = begin_panel(reel, near, spans, fronts)
    if panel and filling(panel) > filling(words):
        first = panel.followed(reel).overlay
        upon = discover_lettering(reel, first.life, grown(first.cutout.body, 0, reel.size), known, lambda _: None)
        again = upon and begin_panel(reel, first.whole_frames, spans, [*known, *(each.overlay for each in upon)])
        return [again.followed(reel) if again else Lifted(first, panel.paint), *upon]
    if words:
        words = words.followed(reel)
        for any_colour in (False, True):
            if filling(words) < FULL:
                words = with_marks(reel, words, grown(box, slack, reel.size), known, any_colour)
    choices = [words]
    if filling(words) < FILLS:
        emblem = begin_emblem(reel, key, box, slack, known)
        if filling(emblem) < FILLS:
            emblem = max(emblem, begin_outlined(reel, key, box, segmenter), key=filling)
        choices.append(emblem and emblem.followed(reel))
    least = min(reel.lasting(SHORTEST_LIFE), len(reel.frames))
    lasting = [each for each in choices if each and len(each.overlay.whole_frames) >= least]
    return [best] if (best := max(lasting, key=filling, default=None)) and filling(best) > LEAST_OVERLAP else []
