"""The method of Suzuki, Kikuchi and Yamaguchi (2024), kept as the baseline that the default solver is measured against.

`masks` follows each box through the clip, `start` turns the masks into first textures and matrices, and `descent`
fits those by Adam, through the U-Net of `prior`.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

from spritecore.bench.paper.descent import ABLATIONS, Descent, Parts
from spritecore.bench.paper.masks import Segmented, segment
from spritecore.keyframes import refit
from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.scene import Scene
from spritecore.model.settings import Progress, Settings

__all__ = ["ABLATIONS", "Descent", "Parts", "decompose", "descend", "segment"]

STEPS = {"draft": 1_000, "normal": 11_000, "best": 91_000}
"""The last two are Table 1's: ten minutes on the authors' GPU, and convergence."""


def decompose(clip: Clip, boxes: Sequence[Box], settings: Settings, progress: Progress) -> Scene:
    return descend(segment(clip, boxes, settings, progress), Parts(), settings, progress, STEPS[settings.quality])


def descend(
    problem: Segmented, parts: Parts, settings: Settings, progress: Progress, steps: float = inf, seconds: float = inf
) -> Scene:
    """Run for `steps` or for `seconds`, whichever ends first."""
    descent = Descent(problem, parts, settings.seed)
    while descent.steps < steps and descent.seconds < seconds:
        progress.advance("Descending", max(descent.steps / steps, descent.seconds / seconds))
        descent.step()
    note = f"Made by the paper's method, in {descent.steps} steps, with 100x100 textures."
    scene = replace(descent.scene(), notes=[note])
    return scene if settings.tolerance is None else refit(scene, settings.tolerance)
