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
from spritecore.solver.overlays.vetting import POSSIBLE, SHORTEST_LIFE, is_graphic
from spritecore.solver.proposals.segmenter import Segmenter

FULL, ENOUGH, LEAST = 0.75, 0.4, 0.15
"""How well something fills its box: so that nothing can be missing; so that nothing else is tried; at all."""
LOOSENESS = 0.02
"""A box may stand off from what it holds by this share of the frame's longer side, and still be full."""

Place = tuple[int, Rectangle]
"""A frame, and a box on it at the working size."""


def lift_box(
    reel: Reel, place: Place, places: Sequence[Place], known: Sequence[Overlay], segmenter: Segmenter
) -> list[Lifted]:
    """What the box holds, and then whatever must be lifted with it. Nothing if it holds only footage."""
    key, box = place
    if not area(box):
        return []

    def filling(lifted: Lifted | None) -> float:
        margins = range(round(LOOSENESS * max(reel.size)) + 1)
        return (
            max(overlap(grown(lifted.overlay.cutout.body, each, reel.size), box) for each in margins) if lifted else 0
        )

    thickness = min(box[2] - box[0], box[3] - box[1])
    slack = 3 + thickness // 8
    words = begin_lettering(reel, key, box, slack, known)
    is_lettered = words is not None and words.certainty > POSSIBLE
    near = [frame for frame in range(key - 2, key + 3) if frame in reel.frames]
    spans, fronts = spans_round(box, 3 + thickness // 3), [*known, *([words.overlay] if words else [])]
    panel = begin_panel(reel, near, spans, fronts)
    if panel and _closeness(panel, box) > _closeness(words, box):
        panel = panel.followed(reel)
        life, body = panel.overlay.life, grown(panel.overlay.cutout.body, 0, reel.size)
        # A loose box round the words on a bar looks like a box round the bar.
        rivals = [other for frame, other in places if frame in life and area(other) > area(box)]
        is_meant = all(overlap(body, other) < ENOUGH for other in rivals)
        # Any dark doorway looks like a tint, until the footage changes or the tint goes.
        is_real = panel.overlay.cutout.alpha.max() == 1 or len(life) < len(reel.frames) or is_lettered
        if (is_meant or not is_lettered) and (is_real or is_graphic(reel, panel.overlay, False)):
            upon = discover_lettering(reel, life, body, known, lambda _: None)
            fronts = [*known, *(each.overlay for each in upon)]
            again = begin_panel(reel, panel.overlay.whole_frames, spans, fronts) if upon else None
            return [again.followed(reel) if again else panel, *upon]
    choices = []
    words = words and words.followed(reel)
    if words and (is_lettered or is_graphic(reel, words.overlay, False)):
        for any_colour in (False, True):
            if filling(words) < FULL:
                words = with_marks(reel, words, grown(box, slack, reel.size), known, any_colour)
        choices.append(words)
    if max(map(filling, choices), default=0) < ENOUGH:
        emblem = begin_emblem(reel, key, box, slack, known)
        if filling(emblem) < FULL:
            emblem = max(emblem, begin_outlined(reel, key, box, segmenter), key=filling)
        choices += [emblem.followed(reel)] if emblem and filling(emblem) > ENOUGH else []
    least = min(reel.lasting(SHORTEST_LIFE), len(reel.frames))
    lasting = [each for each in choices if len(each.overlay.whole_frames) >= least and filling(each) > LEAST]
    return [max(lasting, key=filling)] if lasting else []


def _closeness(lifted: Lifted | None, box: Rectangle) -> float:
    return overlap(lifted.overlay.cutout.body, box) if lifted else 0
