"""Step 7: find sprites without boxes. The clearest unexplained thing is explained, again and again.

This is Williams and Titsias's greedy extraction. Grouping by motion, after Wang and Adelson, is done by tracking a
guess, carving off what did not move with it, and uniting neighbours that did.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spritecore.model.limits import MOST_SPRITES
from spritecore.stages.align import GAIN, HIT, Precision, judge
from spritecore.stages.cutout import Cut, Hint, belonging, cut_out
from spritecore.stages.extract import add
from spritecore.stages.footage import spread_out
from spritecore.stages.leads import SMALLEST, Lead, Leads, gap, loose, parts_of, single_ink
from spritecore.stages.masks import dilate, erode, extent, length, likeness, pieces, slope, totals, touching
from spritecore.stages.nested import clear_plate, painted_over
from spritecore.stages.plate import imprint
from spritecore.stages.rebase import rebase
from spritecore.stages.stack import Stack
from spritecore.stages.texture import repaint_sprite, solve_background
from spritecore.stages.track import Tracker
from spritecore.stages.unite import unite
from spritecore.stages.views import clarity

PATIENCE = 4
"""The search ends after this many guesses in a row that came to nothing."""
LIVE_SHARE = 0.2
"""A clip is live footage if this much of a typical frame keeps changing, and sprites do not explain it."""
TRIAL_FRAMES = 16
"""A long clip that may be live footage is first tried on this many frames."""
PASSING = 0.15
"""The share of the clip, up to 100 frames, on which a thing that never rests must be matched."""
TRIFLING = 0.015
"""A find is trifling if it explains less than this share of what there was to explain."""
SHORTEST = 3
"""Frames on which a thing must be matched to count as a sprite."""


def discover(
    stack: Stack, report: Callable[[float], None], patience: float = PATIENCE, passing: bool = True
) -> tuple[Stack, bool]:
    """The stack with every further sprite that is worth having, and whether what is left looks like live footage.

    Without `passing`, only things at rest are tried. The others are mostly known sprites whose track was lost.
    """
    leads, failures, attempts = Leads(stack), 0.0, 0.0
    initial, restless, count = leads.errors.sum() + 1e-6, leads.restless, len(stack.footage)
    if restless > LIVE_SHARE and count > 2 * TRIAL_FRAMES:
        middle = np.arange(TRIAL_FRAMES) + (count - TRIAL_FRAMES) // 2
        excerpt = Stack(stack.footage.pick(middle), tuple(layer.on_frames(middle) for layer in stack.layers))
        if discover(excerpt, lambda _: None)[1]:
            return stack, True
    while len(stack.layers) <= MOST_SPRITES and attempts < 6 + 2 * len(stack.layers) and (lead := leads.best()):
        report(max(1 - float(leads.errors.sum() / initial), 0))
        if attempts >= 3 and leads.restless > max(LIVE_SHARE, restless * 0.85 ** (attempts - 1)):
            break
        # Dismissing a lead is cheap, so it uses up less patience.
        misfit = not (passing or lead.rests) or _is_misfit(stack, lead)
        attempts += 0.3 if misfit else 1
        trial = None if misfit else _resume(stack, lead) or _explain(stack, lead)
        if trial is None:
            failures += 0.4 if misfit else 1
            leads.retire(lead)
            if failures >= patience:
                break
            continue
        stack, before = unite(trial, newest_only=True), leads.errors.sum()
        leads.update(stack)
        # A long row of trifling finds means that errors are being patched.
        failures = 0 if before - leads.errors.sum() > TRIFLING * initial else failures + 0.7
        if failures >= patience:
            break
        if leads.errors[leads.frames == lead.frame][0][lead.mask].astype(bool).mean() > 0.9:
            leads.retire(lead)
    return stack, leads.restless > LIVE_SHARE


def _is_misfit(stack: Stack, lead: Lead) -> bool:
    """Whether the lead is only a known sprite's error: a sliver, bare background, or its own colours out of place."""
    footage = stack.footage
    if lead.mask.sum() < 8:
        return True
    image, plate, clear = footage.image(lead.frame), stack.plate(lead.frame), stack.uncovered(lead.frame)
    excused = (length(image - plate) < 3 * footage.noise + 0.03) | dilate(slope(clear) > 0.3, 1)
    near = dilate(lead.mask, 3 * gap(footage.size)) & (clear < 0.2)
    touched = lead.mask & dilate(clear < 0.9, 2)
    drawn = stack.backdrop(lead.frame)
    excused[touched] |= (likeness(image[touched], drawn[near]) < 0.05) | (length(image - drawn)[touched] < 0.12)
    x0, y0, x1, y1 = lead.hint.box
    return bool(excused[lead.mask].mean() > 0.7 or (min(x1 - x0, y1 - y0) <= 2 and touched.any()))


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
            if (resumed.present & ~layer.present).sum() < 0.3 * layer.present.sum() or not lead.rests:
                return stack.put(index, resumed)
    return None


def _explain(stack: Stack, lead: Lead) -> Stack | None:
    """The stack with the lead as a new sprite, if other frames bear that out."""
    camera = stack.layers[0].moves
    place = np.array([extent(lead.region)])
    alone = not any(layer.meets(np.array([lead.frame]), place)[0] for layer in stack.layers[1:])
    if (camera and alone) or _in_plate(stack, lead):
        hint = Hint(lead.frame, extent(lead.region))
        if (cleared := clear_plate(stack, [hint])) is not stack:
            stack, lead = cleared, replace(lead, mask=belonging(loose(cleared, np.array([lead.frame]))[0] > 0, hint))
    index, lead = len(stack.layers), single_ink(lead, stack.footage)
    trial = _followed(stack, lead) if lead.mask.any() else stack
    if len(trial.layers) == index:
        return None
    if _is_poor(trial, index):
        # Things that touch can be matched as one only while they rest, so a part may be followed further.
        parts = [_followed(stack, part) for part in parts_of(lead, stack.footage)]
        trial = max(
            [trial, *parts],
            key=lambda each: 0 if each is stack else _merit(each, index) + 2 * (each is trial),
        )
    # A moving plate is smeared with whatever stood still on the screen.
    trial = repaint_sprite(solve_background(trial, 10) if camera else trial, index, 6)
    layer = trial.layers[index]
    if _is_backdrop(trial, index):
        picture, doubt = stack.footage.image(lead.frame), np.zeros(lead.mask.shape, np.float32)
        return stack.put(0, painted_over(stack.layers[0], lead.frame, dilate(lead.mask, 2), picture, doubt))
    matched = stack.footage.durations[_matched(trial, index)].sum()
    # Something that is only ever seen in passing may be a known sprite out of place, so it has to last longer.
    total = stack.footage.durations.sum()
    least = max(min(SHORTEST, total - 1), 0 if lead.rests else PASSING * min(total, 100))
    return _without_composites(trial) if layer.art.mass >= 4 and matched >= least else None


def _is_backdrop(stack: Stack, index: int) -> bool:
    """Whether a find is the true background, hiding something that got into the plate."""
    layer, durations = stack.layers[index], stack.footage.durations
    resting = np.abs(layer.poses - layer.poses[layer.key]).max(1) < 0.2
    return layer.looks is None and bool(
        durations[resting].sum() > 0.8 * durations.sum() and imprint(stack.layers[0], layer)
    )


def _matched(stack: Stack, index: int) -> np.ndarray:
    """(frames,) where a sprite explains nearly all that it should, of what the layers behind it leave."""
    layer = stack.layers[index]
    frames, matched = np.flatnonzero(layer.present), np.zeros(len(layer.poses), bool)
    behind = replace(stack, layers=stack.layers[: index + 1])
    matched[frames] = judge(behind, index, frames, layer.poses[frames], Precision(step=2, probes=300))[1][:, HIT] > 0.75
    return matched | layer.changing


def _merit(stack: Stack, index: int) -> float:
    """Frames matched. Those that need a look of their own count half, because looks can explain anything."""
    return float(_matched(stack, index).sum() - 0.5 * stack.layers[index].changing.sum())


def _is_poor(stack: Stack, index: int) -> bool:
    """Whether a track is often loose, or ends abruptly with much unexplained where the sprite has just been."""
    layer = stack.layers[index]
    if layer.looks or _matched(stack, index).sum() < 0.75 * layer.present.sum():
        return True
    changes = np.flatnonzero(np.diff(layer.present))
    there, gone = changes + layer.present[changes + 1], changes + layer.present[changes]
    if not len(changes):
        return False
    stack = replace(stack, layers=stack.layers[: index + 1])
    before, after = (stack.cost(frames, layer.reach[there]) for frames in (there, gone))
    return bool((after - before).max() > 0.2 * layer.art.mass)


def _without_composites(stack: Stack) -> Stack:
    """Drop the earlier finds that turn out to contain the newest. What else they held will be found again."""
    for index in stack.sprites[-2::-1]:
        old, new = stack.layers[index], stack.layers[-1]
        shown = np.flatnonzero(new.present)
        nearest = shown[np.abs(shown - old.key).argmin(), None]
        margin = 0.1 * max(stack.footage.size)
        if old.hint is not None or not new.meets(nearest, old.reach[old.key, None], margin)[0]:
            continue
        if new.art.mass < 0.08 * old.art.mass or not _is_poor(stack, index):
            continue
        rest, key = stack.without(index), np.array([old.key])
        last = len(rest.layers) - 1
        tracker = Tracker(rest, last, leaps=False)
        tracker.try_rest()
        tracker.spread(old.present)
        if tracker.trusted[old.key] and tracker.verdicts[old.key, HIT] > 0.55:
            # Where the old layer already shows it, the new one has nothing left to gain.
            needed = judge(stack, last + 1, key, tracker.poses[key], tracker.soft)[1][0, GAIN]
            if needed < 0.3 * tracker.verdicts[old.key, GAIN]:
                stack = repaint_sprite(rebase(rest.put(last, tracker.result()), last), last, 6)
    return stack


def prune(stack: Stack) -> Stack:
    """Drop the discovered sprites that the others have made needless."""
    for index in stack.sprites[::-1]:
        layer = stack.layers[index]
        if layer.hint is None:
            frames = np.flatnonzero(clarity(layer, stack.footage.size) > 0.3)
            frames = frames[spread_out(len(frames), 6)]
            needed = (loose(stack.without(index), frames) > 0).sum() - (loose(stack, frames) > 0).sum()
            if needed <= len(frames) * max(0.15 * layer.art.mass, 0.5 * SMALLEST * np.prod(stack.footage.size)):
                stack = stack.without(index)
    return stack


def _in_plate(stack: Stack, lead: Lead) -> bool:
    """Whether the background has the lead's outline: it shows a sprite that has moved a little, and never left."""
    outline = lead.mask & ~erode(lead.mask, 1)
    plate = slope(stack.plate(lead.frame))[outline]
    return (
        bool(np.mean(plate > 0.6 * slope(stack.footage.image(lead.frame))[outline]) > 0.4)
        and not erode(lead.mask, 4).any()
    )


def _followed(stack: Stack, lead: Lead) -> Stack:
    """Track the lead. If only part of it moved as one, start again from that part."""
    footage, mask = stack.footage, lead.mask
    backdrop = stack.backdrop(lead.frame)
    faint = np.abs(footage.image(lead.frame) - backdrop).max(-1) > 2 * footage.noise + 0.004 + 0.2 * slope(backdrop)
    bold = loose(stack, np.array([lead.frame]))[0] > 0
    for _ in range(3):
        hint = Hint(lead.frame, extent(mask))
        whole = touching(faint & dilate(mask, gap(footage.size)) & ~dilate(bold & ~mask, 1) | mask, mask)
        trial = add(stack, cut_out(stack, Cut(hint, backdrop, whole, np.zeros_like(mask))), hint)
        if trial is stack:
            break
        alone = Stack(footage, (stack.layers[0], trial.layers[-1]))
        kept = alone.uncovered(lead.frame) < 0.9
        kept = _main_part(mask, dilate(kept, 1) & mask, gap(footage.size))
        if not 4 < kept.sum() < 0.93 * mask.sum():
            break
        mask = kept
    return trial


def _main_part(mask: np.ndarray, kept: np.ndarray, reach: int) -> np.ndarray:
    """What was kept of a mask, rounded to whole pieces where it is nearly all or nothing, less any outliers."""
    labels, count = pieces(mask)
    share = (totals(labels, count, kept) / np.maximum(totals(labels, count), 1))[labels]
    kept = mask & ((share > 0.9) | (kept & (share > 0.15)))
    labels, count = pieces(dilate(kept, reach))
    areas = totals(labels, count, kept)
    return kept & (areas > 0.15 * areas.max())[labels]
