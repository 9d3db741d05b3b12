"""Join a discovered sprite to a neighbour that always moves with it: the words of a line, or two halves of a thing."""

from itertools import combinations, permutations

from spritecore.solver.moves.sprite_pair import pair_of
from spritecore.solver.state.stack import Stack

LOSS = 0.4
"""Where they seem not to, one motion for both may give up this share of what the smaller one's own explains."""
FREE_LOSS = 0.02
"""It may give up this much more for each of the smaller one's texels."""
TESTED_FRAMES = 10
"""The frames, of those on which they seem to part, on which that is measured."""
ORPHANED = 0.15
"""A follower may be without its leader on this share of its frames, and two besides."""
LIGHTEST_LEADER = 0.4
"""A leader that has no box needs this share of its follower's mass."""
WIDEST_SPACE = 0.9
"""The space between neighbours, in the shortest side of either: for words, the height of the line."""


def unite(stack: Stack, newest_only: bool = False) -> Stack:
    for back, front in combinations(stack.sprites, 2):
        first, second = stack.layers[back], stack.layers[front]
        if None not in (first.hint, second.hint) or first.looks or second.looks:
            continue
        if newest_only and front != len(stack.layers) - 1:
            continue
        for leader, follower in permutations(sorted((back, front), key=lambda k: -stack.layers[k].art.mass)):
            if stack.layers[follower].hint is None and (joined := _joined(stack, leader, follower)):
                return unite(joined, newest_only)
    return stack


def _joined(stack: Stack, leading: int, following: int) -> Stack | None:
    """The stack with the follower's art on the leader's, if the two are one thing."""
    leader, follower = stack.layers[leading], stack.layers[following]
    orphaned = (follower.present & ~leader.present).sum() > ORPHANED * follower.present.sum() + 2
    outweighed = leader.hint is None and leader.art.mass < LIGHTEST_LEADER * follower.art.mass
    pair = None if orphaned or outweighed else pair_of(leader, follower, stack.footage.size)
    if pair is None:
        return None
    line = min(min(x1 - x0, y1 - y0) for x0, y0, x1, y1 in (leader.art.outline, follower.art.outline))
    if pair.spaces.min() > 0 or pair.spaces.max() > WIDEST_SPACE * line + 2:
        return None
    united = stack.put(max(leading, following), pair.joined(follower.art, following > leading))
    united = united.without(min(leading, following))
    frames = pair.parting(TESTED_FRAMES)
    if not len(frames):
        return united
    apart, together, absent = (pair.cost(each, frames) for each in (stack, united, stack.without(following)))
    lost, explained = (together - apart).clip(min=0).sum(), (absent - apart).clip(min=0).sum()
    return united if lost < LOSS * explained + FREE_LOSS * min(leader.art.mass, follower.art.mass) else None
