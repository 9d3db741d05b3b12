"""The order of the solver's stages. docs/architecture.md tells what each is for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch

from spritecore.device import on_best_device
from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.limits import MOST_TEXTURE_SIDE
from spritecore.model.notices import warn
from spritecore.model.scene import Scene, Sprite
from spritecore.model.settings import Progress, Settings
from spritecore.solver.appearance.view_selection import views_of_all
from spritecore.solver.effort import EFFORTS, Effort
from spritecore.solver.framed_footage.insets import Insets, take_insets
from spritecore.solver.graphics import find_background, find_sprites
from spritecore.solver.lifting.scene import lift
from spritecore.solver.lifting.stills import ShotSpan, spans_of
from spritecore.solver.overlays import find_overlays
from spritecore.solver.progress import Span
from spritecore.solver.proposals.from_box import hints_by_shot
from spritecore.solver.proposals.segmenter import Segmenter, check_model
from spritecore.solver.refine.finer_texture import magnify
from spritecore.solver.refine.full_resolution import VIEW_BYTES, Original, enlarge
from spritecore.solver.refine.parallel import solve_each
from spritecore.solver.result.assemble import box_of, group, group_number, named, to_sprites
from spritecore.solver.result.confidence import assess
from spritecore.solver.result.notes import describe
from spritecore.solver.state.frames import Footage
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import magnified, pose_at
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import Art
from spritecore.solver.timeline.live_footage import is_live
from spritecore.solver.timeline.scan import Scan, scan
from spritecore.solver.timeline.shots import Shot, cross, find_shots, join
from spritecore.solver.timeline.transparency import Flattened, flatten, restore_alpha

ALPHA_VIEWS = 3
"""The frames for each sprite on which the alpha of a source that has one is measured."""


@dataclass(frozen=True)
class Structure:
    """A clip explained at the working size."""

    scanned: Scan
    shots: list[Shot]
    stacks: list[Stack]
    """For a shot of live footage, only a blank background that holds its place."""
    spans: list[ShotSpan]
    overlays: list[Sprite]
    """The graphics over live footage, which are finished sprites already."""
    insets: Insets
    """Footage in a frame inside a graphic. The stacks explain the clip without it."""
    lacked_model: bool


def decompose(clip: Clip, boxes: Sequence[Box], settings: Settings, progress: Progress) -> Scene:
    scene, notes = on_best_device(
        settings.device, progress, lambda device: _decompose(flatten(clip), boxes, settings, device, Span(progress))
    )
    return replace(scene, notes=notes + scene.notes)


def detect(clip: Clip, settings: Settings, progress: Progress) -> list[Box]:
    """A box round each sprite that is discovered, on the frame that shows it best."""
    structure, notes = on_best_device(
        settings.device, progress, lambda device: _structure(flatten(clip), (), settings, device, Span(progress))
    )
    for note in notes:
        warn(note)
    scanned, size = structure.scanned, (clip.width, clip.height)
    boxes = [
        box_of(layer, int(scanned.sources[shot.frames[layer.key]]), scanned.factor, size)
        for shot, stack in zip(structure.shots, structure.stacks, strict=True)
        for layer in stack.layers[1:]
        if layer.present[layer.key]
    ]
    boxes += [sprite.boxes[0] for sprite in structure.overlays] + [box for (box,) in structure.insets.boxes]
    return [replace(box, name=f"Sprite {number}") for number, box in enumerate(boxes, 1)]


@torch.inference_mode()
def _decompose(clip: Clip, boxes: Sequence[Box], settings: Settings, device: torch.device, span: Span) -> Scene:
    effort, groups = EFFORTS[settings.quality], group(boxes)
    small = 0.5 if clip.width * clip.height > effort.working_pixels else 0.8
    structure = _structure(clip, groups, settings, device, span.part(0, small))
    layers = _at_full_size(structure, structure.insets.clip, effort, span.part(small, 0.85))
    span.stage("Fitting keys", 0.85)
    size, distinct = (clip.width, clip.height), structure.scanned.distinct
    sprites = to_sprites(layers, groups, distinct, size, settings.tolerance, _reduction(clip, effort))
    starts = tuple(shot.first for shot in structure.spans)
    sprites = structure.insets.added_to(sprites, clip, starts, settings.tolerance)
    sprites = sorted(sprites + structure.overlays, key=lambda sprite: sprite.shot)
    scene = Scene(*size, clip.fps, clip.frame_count, sprites, shot_starts=starts)
    boxed = [k for k, sprite in enumerate(sprites) if group_number(sprite, groups) is not None] if groups else None
    scene = lift(scene, clip, structure.scanned, structure.spans, boxed, span.stage("Checking against the source", 0.9))
    sprites = named(scene.sprites, groups)
    notes = describe(sprites, groups, settings.segmenter if structure.lacked_model else None)
    return replace(scene, sprites=sprites, notes=notes).with_ids()


def _at_full_size(structure: Structure, clip: Clip, effort: Effort, span: Span) -> list[Layer]:
    """The layers of all the shots, on all the distinct frames."""
    scanned, shots, stacks = structure.scanned, structure.shots, structure.stacks
    solved, reduction = [], _reduction(clip, effort)
    for shot, stack, place in zip(shots, stacks, structure.spans, strict=True):
        if place.is_live:
            solved.append(list(stack.layers))
            continue
        report = _share(span, shot, scanned).stage("Sharpening")
        original = Original(clip, stack.footage, scanned.factor // reduction, reduction, scanned.sources[shot.frames])
        if scanned.factor > 1:
            layers = enlarge(stack, original, effort, report)
        else:
            layers = list((solve_each(stack, stack.sprites, magnify) if effort.magnifies else stack).layers)
        if isinstance(clip, Flattened):
            views = views_of_all(stack, ALPHA_VIEWS, original.frames_in(VIEW_BYTES // 2))
            layers = restore_alpha(layers, clip, original.sources, views)
        solved.append(layers)
    crossings = [
        [magnified(poses, scanned.factor, reduction) for poses in cross(scanned.footage, *pair, shot)]
        for pair, shot in zip(pairwise(stacks), shots[1:], strict=True)
    ]
    return join(shots, solved, crossings, not isinstance(clip, Flattened))


@torch.inference_mode()
def _structure(
    clip: Clip, groups: Sequence[tuple[Box, ...]], settings: Settings, device: torch.device, span: Span
) -> Structure:
    check_model(settings.segmenter)
    effort, segmenter = EFFORTS[settings.quality], Segmenter(settings.segmenter, device)
    boxes = [box for boxes in groups for box in boxes]
    scanned = scan(clip, boxes, effort.working_pixels, _reduction(clip, effort), device, span.stage("Reading", 0, 0.15))
    shots = find_shots(scanned.footage, clip.fps)
    insets = take_insets(clip, scanned, [shot.frames for shot in shots], groups)
    graphics = insets.scanned.footage
    shots, live = _with_live_joined(shots, graphics, clip)
    spans = spans_of(shots, live, scanned.distinct)
    stacks, overlays = [], []
    for number, hints in enumerate(hints_by_shot(groups, scanned, [shot.frames for shot in shots])):
        footage = graphics if len(shots) == 1 else graphics.pick(shots[number].frames)
        part = _share(span.part(0.15, 1), shots[number], scanned)
        stack = None
        if not live[number]:
            part.stage("Finding the background")
            bare = find_background(footage, effort, MOST_TEXTURE_SIDE // scanned.factor)
            rest = [hint for hint in hints if hint.number is None or groups[hint.number] not in insets.boxes]
            stack = find_sprites(bare, rest, segmenter, effort, clip.fps, part) if rest or not groups else assess(bare)
            stack = stack or (bare if isinstance(clip, Flattened) else None)  # the video plate has no alpha
        # Graphics that never hold still are as good as footage: titles can still be lifted off them.
        if stack is None:
            spans[number] = replace(spans[number], is_live=True)
            if hints or not groups:
                frames = range(spans[number].first, spans[number].end)
                wanted = [groups[hint.number] for hint in hints if hint.number is not None]
                report = part.stage("Finding titles", 0 if live[number] else 0.95)
                found = find_overlays(clip, scanned, frames, wanted, settings, segmenter, report)
                overlays += [replace(sprite, shot=number) for sprite in found]
        stacks.append(stack or _blank(footage))
    return Structure(scanned, shots, stacks, spans, overlays, insets, segmenter.missed)


def _with_live_joined(found: list[Shot], footage: Footage, clip: Clip) -> tuple[list[Shot], list[bool]]:
    """The shots, and which are live footage. Filmed shots in a row are one, since a title may outlast a cut."""
    live = [not isinstance(clip, Flattened) and is_live(footage.pick(shot.frames), clip.fps) for shot in found]
    shots: list[Shot] = []
    flags: list[bool] = []
    for shot, filmed in zip(found, live, strict=True):
        if filmed and flags and flags[-1]:
            shots[-1] = replace(shots[-1], frames=np.arange(shots[-1].frames[0], shot.frames[-1] + 1))
        else:
            shots.append(shot)
            flags.append(filmed)
    return shots, flags


def _blank(footage: Footage) -> Stack:
    black = Art(torch.tensor([0.0, 0, 0, 1], device=footage.device).view(4, 1, 1), (0, 0), opaque=True)
    return Stack(footage, (Layer(black, np.tile(pose_at(0, 0), (len(footage), 1))),))


def _reduction(clip: Clip, effort: Effort) -> int:
    """How many times smaller than the clip its textures are."""
    if effort.detail_pixels is None or isinstance(clip, Flattened):
        return 1
    return max(int((clip.width * clip.height / effort.detail_pixels) ** 0.5), 1)


def _share(span: Span, shot: Shot, scanned: Scan) -> Span:
    return span.part(shot.frames[0] / len(scanned.footage), (shot.frames[-1] + 1) / len(scanned.footage))
