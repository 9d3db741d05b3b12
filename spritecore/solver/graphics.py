"""The order of the steps that take one shot of graphics apart, at the working size."""

from collections.abc import Sequence

from spritecore.solver.appearance.paint import FINE_OUTLIER
from spritecore.solver.background.still_plate import bare_background
from spritecore.solver.effort import Effort
from spritecore.solver.moves.add_boxed import extract
from spritecore.solver.moves.add_discovered import discover, prune
from spritecore.solver.moves.add_pictures import keep_leftovers
from spritecore.solver.moves.depth_swap import split_swaps
from spritecore.solver.moves.hand_over import trade
from spritecore.solver.moves.merge import unite
from spritecore.solver.moves.reorder import reorder
from spritecore.solver.progress import Span
from spritecore.solver.proposals.from_box import Hint
from spritecore.solver.proposals.segmenter import Segmenter
from spritecore.solver.refine.alternate import repaint, retrack
from spritecore.solver.result.confidence import assess
from spritecore.solver.state.frames import Footage
from spritecore.solver.state.stack import Stack
from spritecore.solver.timeline.frame_skipping import filled_in, stride_for, thinned

BOXED_PATIENCE, UNBOXED_PATIENCE = 2, 3
"""The failed leads at which the last search for sprites ends, after the user's boxes and without any."""


def find_background(footage: Footage, effort: Effort, longest_side: int) -> Stack:
    """A stack with no sprites yet. A background that would be longer than `longest_side` is taken to be still."""
    bare = Stack(footage, (bare_background(footage, longest_side),))
    return retrack(repaint(bare, effort.views), search=False) if bare.layers[0].moves else bare


def find_sprites(
    bare: Stack, hints: Sequence[Hint], segmenter: Segmenter, effort: Effort, fps: float, span: Span
) -> Stack | None:
    """The shot as layers. With no hints, None if too much of it keeps changing for sprites to explain."""
    stride = stride_for(bare.footage, fps, effort.rate)
    if stride == 1:
        stack = _explain(bare, hints, segmenter, effort, span)
    else:
        kept, thin, hints = thinned(bare, hints, stride)
        stack = _explain(thin, hints, segmenter, effort, span)
        span.stage("Filling in", 0.95)
        stack = stack and filled_in(stack, kept, bare)
    span.stage("Checking", 0.95)
    return stack and assess(stack)


def _explain(stack: Stack, hints: Sequence[Hint], segmenter: Segmenter, effort: Effort, span: Span) -> Stack | None:
    if hints:
        stack = extract(stack, hints, segmenter, span.stage("Tracking", 0.05, 0.4))
    else:
        stack, hopeless = discover(stack, span.stage("Finding sprites", 0.05, 0.4))
        if hopeless:
            return None
    for turn in range(effort.rounds):
        part = span.part(0.4, 0.8).part(turn / effort.rounds, (turn + 1) / effort.rounds)
        stack = _settle(stack, effort, part, last=turn == effort.rounds - 1)
    patience = BOXED_PATIENCE if hints else UNBOXED_PATIENCE
    found, hopeless = discover(stack, span.stage("Finding sprites", 0.8, 0.85), patience, effort.rounds > 1)
    if found is not stack and not hopeless:
        stack = _settle(found, effort, span.part(0.85, 0.9), last=True)
    span.stage("Painting", 0.9)
    stack = repaint(prune(unite(stack)), effort.views, FINE_OUTLIER)
    if effort.rounds > 1:
        stack = repaint(retrack(stack, search=False), effort.views, stack.footage.noise)
    span.stage("Checking", 0.95)
    stack = split_swaps(stack)
    return stack if hopeless else keep_leftovers(stack)


def _settle(stack: Stack, effort: Effort, span: Span, last: bool) -> Stack:
    span.stage("Ordering")
    stack = reorder(trade(unite(stack)))
    span.stage("Painting", 0.2)
    stack = repaint(stack, effort.views)
    span.stage("Tracking again", 0.5)
    return retrack(stack, search=True, lost_only=last)
