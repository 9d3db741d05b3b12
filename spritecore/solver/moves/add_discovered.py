"""The Discover step: find sprites without boxes. The clearest unexplained thing is explained, again and again.

This is Williams and Titsias's greedy extraction. Grouping by motion, after Wang and Adelson, is done by tracking a
guess, carving off what did not move with it, and uniting neighbours that did.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spritecore.model.limits import MOST_SPRITES
from spritecore.solver.appearance.paint import repaint_sprite
from spritecore.solver.appearance.view_selection import clarity
from spritecore.solver.background.paint import solve_background
from spritecore.solver.imaging.masks import dilate, extent, pieces, slope, totals, touching
from spritecore.solver.moves.add_boxed import add
from spritecore.solver.moves.merge import unite
from spritecore.solver.proposals.from_box import Cut, Hint, belonging, cut_out
from spritecore.solver.proposals.from_residual import SMALLEST, UNCOVERED, Lead, Leads, gap, loose, parts_of, single_ink
from spritecore.solver.proposals.nested_boxes import clear_plate, painted_over
from spritecore.solver.proposals.vetting import in_plate, is_backdrop, is_misfit, is_poor, matched_frames, support
from spritecore.solver.state.frames import spread_out
from spritecore.solver.state.stack import Stack
from spritecore.solver.tracking.gauss_newton import GAIN, HIT, judge
from spritecore.solver.tracking.path import Tracker
from spritecore.solver.tracking.rest_pose import rebase

PATIENCE = 4
"""The search ends after this many guesses in a row that came to nothing."""
MISFIT_FAILURE, TRIFLING_FAILURE = 0.4, 0.7
"""How much of such a guess a dismissed lead counts for, which is cheap, and a trifling find."""
FIRST_ATTEMPTS, ATTEMPTS_PER_LAYER, MISFIT_ATTEMPT = 6, 2, 0.3
"""It also ends after this many attempts, and this many for each layer. A dismissed lead counts for this much of one."""
RESTLESS_SHARE = 0.2
"""A shot is hopeless if this much of a typical frame keeps changing, and sprites do not explain it."""
RESTLESS_ATTEMPTS, RESTLESS_DECAY = 3, 0.85
"""After this many attempts such a shot is given up, unless each has shrunk what keeps changing by this factor."""
TRIAL_FRAMES = 16
"""A long shot that may be hopeless is first tried on this many frames."""
PASSING, LONG_CLIP = 0.15, 100
"""The share of the clip, counting at most this many frames, on which a thing that never rests must be matched."""
TRIFLING = 0.015
"""A find is trifling if it explains less than this share of what there was to explain."""
SHORTEST = 3
"""Frames on which a thing must be matched to count as a sprite."""
LEAST_MASS = 4
"""The opaque texels that it needs."""
UNTOUCHED = 0.9
"""A lead is retired if this share of it is still unexplained after its find."""
TWIN = 0.3
"""A lead at rest that would lengthen a known sprite's track by this share is another sprite that looks like it."""
WHOLE_BONUS = 2
"""A part of a lead replaces the whole only if it matches more than this many further frames."""
PLATE_VIEWS, FIND_VIEWS = 10, 6
"""The frames from which the background, and a new find, are painted."""
COMPOSITE_MARGIN, COMPOSITE_MASS = 0.1, 0.08
"""An earlier find may contain one that comes within this share of the frame, and has this share of its mass."""
COMPOSITE_HIT, COMPOSITE_GAIN = 0.55, 0.3
"""It does if the new one has this hit in its place, and keeps less than this share of its gain on top of it."""
PRUNING_VIEWS, PRUNING_CLARITY = 6, 0.3
"""Whether a sprite is needed is judged on this many frames that show it with this clarity."""
NEEDED = 0.15
"""A sprite is needed if it alone explains an area of this share of its mass."""
RECUTS, KEPT_WHOLE = 3, 0.93
"""A lead is cut out and tracked at most this many times, until this share of it has moved as one."""
NEARLY_ALL, NEXT_TO_NONE = 0.9, 0.15
"""The shares of a piece beyond which it is kept or dropped whole."""
OUTLIER = 0.15
"""A cluster of pieces with less than this share of the largest one's area is dropped."""


def discover(
    stack: Stack, report: Callable[[float], None], patience: float = PATIENCE, passing: bool = True
) -> tuple[Stack, bool]:
    """The stack with every further sprite that is worth having, and whether what is left is hopeless.

    Without `passing`, only things at rest are tried. The others are mostly known sprites whose track was lost.
    """
    leads, failures, attempts = Leads(stack), 0.0, 0.0
    initial, restless, count = leads.errors.sum() + 1e-6, leads.restless, len(stack.footage)
    if restless > RESTLESS_SHARE and count > 2 * TRIAL_FRAMES:
        middle = np.arange(TRIAL_FRAMES) + (count - TRIAL_FRAMES) // 2
        excerpt = Stack(stack.footage.pick(middle), tuple(layer.on_frames(middle) for layer in stack.layers))
        if discover(excerpt, lambda _: None)[1]:
            return stack, True
    while len(stack.layers) <= MOST_SPRITES and attempts < FIRST_ATTEMPTS + ATTEMPTS_PER_LAYER * len(stack.layers):
        if (lead := leads.best()) is None:
            break
        report(max(1 - float(leads.errors.sum() / initial), 0))
        if attempts >= RESTLESS_ATTEMPTS and leads.restless > max(
            RESTLESS_SHARE, restless * RESTLESS_DECAY ** (attempts - 1)
        ):
            break
        misfit = not (passing or lead.rests) or is_misfit(stack, lead)
        attempts += MISFIT_ATTEMPT if misfit else 1
        trial = None if misfit else _resume(stack, lead) or _explain(stack, lead)
        if trial is None:
            failures += MISFIT_FAILURE if misfit else 1
            leads.retire(lead)
            if failures >= patience:
                break
            continue
        stack, before = unite(trial, newest_only=True), leads.errors.sum()
        leads.update(stack)
        # A long row of trifling finds means that errors are being patched.
        failures = 0 if before - leads.errors.sum() > TRIFLING * initial else failures + TRIFLING_FAILURE
        if failures >= patience:
            break
        if leads.errors[leads.frames == lead.frame][0][lead.mask].astype(bool).mean() > UNTOUCHED:
            leads.retire(lead)
    return stack, leads.restless > RESTLESS_SHARE


def _resume(stack: Stack, lead: Lead) -> Stack | None:
    """If the lead is a known sprite whose track was lost, take that track up again."""
    box = lead.hint.box
    for index in stack.sprites:
        layer = stack.layers[index]
        if layer.present[lead.frame] or layer.looks is not None:
            continue
        tracker = Tracker(stack, index)
        # Something that is seen while the sprite is elsewhere is its twin, and not the sprite.
        if tracker.place(lead.frame, box) and tracker.settled[lead.frame]:
            tracker.spread(np.ones(len(stack.footage), bool))
            resumed = tracker.result()
            if (resumed.present & ~layer.present).sum() < TWIN * layer.present.sum() or not lead.rests:
                return stack.put(index, resumed)
    return None


def _explain(stack: Stack, lead: Lead) -> Stack | None:
    """The stack with the lead as a new sprite, if other frames bear that out."""
    camera = stack.layers[0].moves
    place = np.array([extent(lead.region)])
    alone = not any(layer.meets(np.array([lead.frame]), place)[0] for layer in stack.layers[1:])
    if (camera and alone) or in_plate(stack, lead):
        hint = Hint(lead.frame, extent(lead.region))
        if (cleared := clear_plate(stack, [hint])) is not stack:
            stack, lead = cleared, replace(lead, mask=belonging(loose(cleared, np.array([lead.frame]))[0] > 0, hint))
    index, lead = len(stack.layers), single_ink(lead, stack.footage)
    trial = _followed(stack, lead) if lead.mask.any() else stack
    if len(trial.layers) == index:
        return None
    if is_poor(trial, index):
        # Things that touch can be matched as one only while they rest, so a part may be followed further.
        parts = [_followed(stack, part) for part in parts_of(lead, stack.footage)]
        trial = max(
            [trial, *parts],
            key=lambda each: 0 if each is stack else support(each, index) + WHOLE_BONUS * (each is trial),
        )
    # A moving plate is smeared with whatever stood still on the screen.
    trial = repaint_sprite(solve_background(trial, PLATE_VIEWS) if camera else trial, index, FIND_VIEWS)
    layer = trial.layers[index]
    if is_backdrop(trial, index):
        picture, doubt = stack.footage.image(lead.frame), np.zeros(lead.mask.shape, np.float32)
        return stack.put(0, painted_over(stack.layers[0], lead.frame, dilate(lead.mask, 2), picture, doubt))
    matched = stack.footage.durations[matched_frames(trial, index)].sum()
    # Something that is only ever seen in passing may be a known sprite out of place, so it has to last longer.
    total = stack.footage.durations.sum()
    least = max(min(SHORTEST, total - 1), 0 if lead.rests else PASSING * min(total, LONG_CLIP))
    return _without_composites(trial) if layer.art.mass >= LEAST_MASS and matched >= least else None


def _without_composites(stack: Stack) -> Stack:
    """Drop the earlier finds that turn out to contain the newest. What else they held will be found again."""
    for index in stack.sprites[-2::-1]:
        old, new = stack.layers[index], stack.layers[-1]
        shown = np.flatnonzero(new.present)
        nearest = shown[np.abs(shown - old.key).argmin(), None]
        margin = COMPOSITE_MARGIN * max(stack.footage.size)
        if old.hint is not None or not new.meets(nearest, old.reach[old.key, None], margin)[0]:
            continue
        if new.art.mass < COMPOSITE_MASS * old.art.mass or not is_poor(stack, index):
            continue
        rest, key = stack.without(index), np.array([old.key])
        last = len(rest.layers) - 1
        tracker = Tracker(rest, last, leaps=False)
        tracker.try_rest()
        tracker.spread(old.present)
        if tracker.trusted[old.key] and tracker.verdicts[old.key, HIT] > COMPOSITE_HIT:
            # Where the old layer already shows it, the new one has nothing left to gain.
            needed = judge(stack, last + 1, key, tracker.poses[key], tracker.soft)[1][0, GAIN]
            if needed < COMPOSITE_GAIN * tracker.verdicts[old.key, GAIN]:
                stack = repaint_sprite(rebase(rest.put(last, tracker.result()), last), last, FIND_VIEWS)
    return stack


def prune(stack: Stack) -> Stack:
    """Drop the discovered sprites that the others have made needless."""
    for index in stack.sprites[::-1]:
        layer = stack.layers[index]
        if layer.hint is None:
            frames = np.flatnonzero(clarity(layer, stack.footage.size) > PRUNING_CLARITY)
            frames = frames[spread_out(len(frames), PRUNING_VIEWS)]
            needed = (loose(stack.without(index), frames) > 0).sum() - (loose(stack, frames) > 0).sum()
            if needed <= len(frames) * max(NEEDED * layer.art.mass, 0.5 * SMALLEST * np.prod(stack.footage.size)):
                stack = stack.without(index)
    return stack


def _followed(stack: Stack, lead: Lead) -> Stack:
    """Track the lead. If only part of it moved as one, start again from that part."""
    footage, mask = stack.footage, lead.mask
    backdrop = stack.backdrop(lead.frame)
    tolerance = 2 * footage.noise + 0.004 + 0.2 * slope(backdrop)
    faint = np.abs(footage.image(lead.frame) - backdrop).max(-1) > tolerance
    bold = loose(stack, np.array([lead.frame]))[0] > 0
    for _ in range(RECUTS):
        hint = Hint(lead.frame, extent(mask))
        whole = touching(faint & dilate(mask, gap(footage.size)) & ~dilate(bold & ~mask, 1) | mask, mask)
        trial = add(stack, cut_out(stack, Cut(hint, backdrop, whole, np.zeros_like(mask))), hint)
        if trial is stack:
            break
        alone = Stack(footage, (stack.layers[0], trial.layers[-1]))
        kept = alone.uncovered(lead.frame) < UNCOVERED
        kept = _main_part(mask, dilate(kept, 1) & mask, gap(footage.size))
        if not LEAST_MASS < kept.sum() < KEPT_WHOLE * mask.sum():
            break
        mask = kept
    return trial


def _main_part(mask: np.ndarray, kept: np.ndarray, reach: int) -> np.ndarray:
    """What was kept of a mask, rounded to whole pieces where it is nearly all or nothing, less any outliers."""
    labels, count = pieces(mask)
    share = (totals(labels, count, kept) / np.maximum(totals(labels, count), 1))[labels]
    kept = mask & ((share > NEARLY_ALL) | (kept & (share > NEXT_TO_NONE)))
    labels, count = pieces(dilate(kept, reach))
    areas = totals(labels, count, kept)
    return kept & (areas > OUTLIER * areas.max())[labels]
