"""The order of the solver's stages."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.scene import Scene
from spritecore.model.settings import Progress, Settings
from spritecore.stages import segmenter, structure
from spritecore.stages.assemble import to_sprite
from spritecore.stages.cutout import Hint
from spritecore.stages.detail import enlarge
from spritecore.stages.device import choose_device
from spritecore.stages.order import reorder
from spritecore.stages.scan import scan


@torch.inference_mode()
def decompose(clip: Clip, boxes: Sequence[Box], settings: Settings, progress: Progress) -> Scene:
    device = choose_device(settings.device)
    progress.device(device.type)
    scanned = scan(clip, boxes, 75_000, device, lambda done: progress.advance("scan", 0.1 * done))
    f = scanned.factor
    hints = [
        Hint(
            int(scanned.distinct[b.frame]),
            (int(b.box[0] / f), int(b.box[1] / f), math.ceil(b.box[2] / f), math.ceil(b.box[3] / f)),
            n,
        )
        for n, b in enumerate(boxes)
    ]
    progress.advance("background", 0.1)
    stack = structure.start(scanned.footage)
    progress.advance("track", 0.15)
    stack = structure.extract(
        stack, hints, lambda image, box: segmenter.segment(settings.segmenter, image, box, device)
    )
    for turn in range(2):
        progress.advance("order", 0.4)
        stack = reorder(stack)
        progress.advance("texture", 0.45)
        stack = structure.repaint(stack, 12)
        progress.advance("retrack", 0.5)
        stack = structure.retrack(stack, True)
    progress.advance("texture", 0.55)
    stack = structure.repaint(stack, 12, 0.05)
    layers = stack.layers
    if f > 1:
        durations = scanned.footage.durations
        sources = np.cumsum(durations) - durations + durations // 2
        layers = enlarge(stack, clip, f, sources, 8, 3, lambda done: progress.advance("detail", 0.6 + 0.35 * done))
    else:
        layers = structure.repaint(structure.retrack(stack, False), 12, 0.03).layers
    progress.advance("keyframes", 0.95)
    size = clip.width, clip.height
    sprites = [
        to_sprite(
            layer,
            "Background" if layer.hint is None else boxes[layer.hint].name or f"Sprite {layer.hint + 1}",
            scanned.distinct,
            size,
            settings.tolerance,
        )
        for layer in layers
    ]
    return Scene(clip.width, clip.height, clip.fps, clip.frame_count, sprites)
