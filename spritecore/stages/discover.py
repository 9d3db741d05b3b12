"""Step 7: find sprites without boxes. The clearest unexplained thing is explained, again and again.

This is Williams and Titsias's greedy extraction. Grouping by motion, after Wang and Adelson, is done by tracking a
guess, carving off what did not move with it, and uniting neighbours that did.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spritecore.model.limits import MOST_SPRITES
from spritecore.stages.cutout import Cut, Hint, cut_out
from spritecore.stages.extract import add, add_still
from spritecore.stages.flexible import paint_looks
from spritecore.stages.footage import spread_out, to_planes
from spritecore.stages.layer import OPACITY, Art, Layer, pose_at
from spritecore.stages.leads import Lead, Leads, gap, loose
from spritecore.stages.masks import dilate, erode, extent, pieces, slope, totals, touching, within
from spritecore.stages.segmenter import Segmenter
from spritecore.stages.stack import Stack
from spritecore.stages.texture import repaint_sprite, solve_background
from spritecore.stages.track import Tracker
from spritecore.stages.unite import unite

PATIENCE = 4
"""The search ends after this many guesses in a row that came to nothing."""
LIVE_SHARE = 0.2
"""If this much of a typical frame is unexplained and no sprite can be found in it, the clip is live footage."""
SHORTEST = 3
"""Frames on which a thing must be matched to count as a sprite."""


def discover(stack: Stack, segmenter: Segmenter, report: Callable[[float], None]) -> tuple[Stack, bool]:
    """The stack with every further sprite that is worth having, and whether what is left looks like live footage."""
    leads, failures = Leads(stack), 0
    initial = leads.errors.sum() + 1e-6
    while len(stack.layers) <= MOST_SPRITES and (lead := leads.best()):
        report(max(1 - float(leads.errors.sum() / initial), 0))
        trial = _resume(stack, lead) or _explain(stack, lead, segmenter)
        if trial is None:
            failures += 1
            leads.retire(lead)
            if failures == PATIENCE or (failures == 2 and leads.share > LIVE_SHARE):
                break
            continue
        stack, failures = unite(trial), 0
        leads.update(stack)
        if leads.errors[leads.frames == lead.frame][0][lead.mask].astype(bool).mean() > 0.9:
            leads.retire(lead)
    return stack, leads.share > LIVE_SHARE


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


def _explain(stack: Stack, lead: Lead, segmenter: Segmenter) -> Stack | None:
    trial = _lifted(stack, lead, segmenter) if _in_plate(stack, lead) else _followed(stack, lead)
    if len(trial.layers) == len(stack.layers):
        return None
    index = next(
        k for k in trial.sprites if k == len(stack.layers) or trial.layers[k].poses is not stack.layers[k].poses
    )
    trial = repaint_sprite(trial, index, 6)
    layer = trial.layers[index]
    frames = np.flatnonzero(layer.present)
    if layer.art.mass < 4 or stack.footage.durations[frames].sum() < SHORTEST:
        return None
    frames = frames[spread_out(len(frames), 12)]
    reach = layer.reach[frames]
    corners, size = stack.windows(reach)
    before, after = (
        np.array(
            [
                errors[within((x, y, x + size[0], y + size[1]))].sum()
                for errors, (x, y) in zip(loose(each, frames), corners.astype(int), strict=True)
            ]
        )
        for each in (stack, trial)
    )
    # Its own frame is explained by construction, so only the others are evidence.
    weights = stack.footage.durations[frames] - (frames == layer.key)
    gained = (before - after) / ((before - after).max() + 1e-6)
    return trial if (before - after) @ weights > 0 and weights @ (gained > 0.3) >= SHORTEST - 1 else None


def _in_plate(stack: Stack, lead: Lead) -> bool:
    """Whether the background has the lead's outline: it shows a sprite that has moved a little, and never left."""
    outline = lead.mask & ~erode(lead.mask, 1)
    plate = slope(replace(stack, layers=stack.layers[:1]).backdrop(lead.frame))[outline]
    return (
        bool(np.mean(plate > 0.6 * slope(stack.footage.image(lead.frame))[outline]) > 0.4)
        and not erode(lead.mask, 4).any()
    )


def _lifted(stack: Stack, lead: Lead, segmenter: Segmenter) -> Stack:
    return solve_background(add_still(stack, lead.hint, (), segmenter), 6)


def _followed(stack: Stack, lead: Lead) -> Stack:
    """Track the lead. If only part of it moved as one, start again from that part."""
    footage, mask = stack.footage, lead.mask
    backdrop = stack.backdrop(lead.frame)
    faint = np.abs(footage.image(lead.frame) - backdrop).max(-1) > 2 * footage.noise + 0.004 + 0.2 * slope(backdrop)
    for _ in range(3):
        hint = Hint(lead.frame, extent(mask))
        whole = touching(faint & dilate(mask, gap(footage.size)) & ~dilate(lead.mask & ~mask, 1) | mask, mask)
        trial = add(stack, cut_out(footage, Cut(hint, backdrop, whole, np.zeros_like(mask))), hint)
        alone = Stack(footage, (stack.layers[0], trial.layers[-1]))
        kept = alone.whole(2, np.array([lead.frame])).clear.view(mask.shape).cpu().numpy() < 0.9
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
    return kept & (labels == totals(labels, count, kept).argmax())


def keep_leftovers(stack: Stack) -> Stack:
    """Give whatever clearly changes, and is no sprite's, a flexible sprite of its own, so that it does not vanish."""
    footage = stack.footage
    leads = Leads(stack)
    bold = np.stack([dilate(erode(errors > 0, 1), 1) for errors in leads.errors])
    labels, count = pieces(dilate(bold.any(0), gap(footage.size)))
    areas = np.stack([totals(labels, count, mask) for mask in bold])[:, 1:]
    for label in np.flatnonzero((areas > 0.002 * labels.size).sum(0) >= SHORTEST)[:4]:
        region = labels == label + 1
        rectangle = extent(region)
        every = np.arange(len(footage))
        changing = (
            np.concatenate(
                [(loose(stack, part) * region > 0).sum((1, 2)) for part in np.array_split(every, len(every) // 50 + 1)]
            )
            > 0.05 * areas[:, label].max()
        )
        texture = np.repeat(region[within(rectangle)][..., None], 4, 2)
        poses = np.tile(pose_at(*rectangle[:2]), (len(footage), 1))
        poses[:, OPACITY] = changing
        layer = Layer(
            Art(to_planes(texture, footage.device), (0, 0)), poses, int(leads.frames[areas[:, label].argmax()])
        )
        stack = paint_looks(stack.put(len(stack.layers), layer), len(stack.layers), changing, free=True)
    return stack
