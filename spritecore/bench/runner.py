"""`spritecore bench`: both solvers on the same clips and boxes, scored against the known sprites."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from spritecore.bench import results
from spritecore.bench.paper import ABLATIONS, Descent, Parts, segment
from spritecore.bench.plan import Plan
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.results import EXACT, Run
from spritecore.bench.scenes import to_clip
from spritecore.bench.synthetic import generate
from spritecore.device import choose_device
from spritecore.model.boxes import Box
from spritecore.model.clip import Clip
from spritecore.model.errors import SpriteError
from spritecore.model.limits import check_length, check_size
from spritecore.model.scene import Scene
from spritecore.model.settings import Progress, Settings, Silent
from spritecore.solver import pipeline

GENERATED_CLIPS = 8
NOISY_BOXES = {
    **{f"frame m={m}": (m - 1, 0.0) for m in (3, 5, 7, 9)},
    **{f"sides r={r}": (0, r) for r in (0.1, 0.2, 0.3)},
}
"""Section 6.5: boxes on the frame with the m-th largest visible area, or with sides off by up to r of their size."""


@dataclass(frozen=True)
class _Case:
    clip: Clip
    boxes: list[Box]
    settings: Settings
    plan: Plan


def run(plan: Plan, settings: Settings, folder: Path, progress: Progress) -> list[str]:
    """Write table.md, results.json and plot.png into an existing folder, and return the table's lines."""
    _check_extras(plan)
    from spritecore.bench.metrics import load_lpips, score

    device = choose_device(settings.device)
    progress.device(device.type)
    perceptual = load_lpips() if plan.lpips else None
    count, clips = _clips(plan, settings.seed)
    prompts = {EXACT: (0, 0.0)} | (NOISY_BOXES if plan.noise_study else {})
    runs = []
    for number, (name, truth) in enumerate(clips):
        clip = to_clip(truth)
        for position, (prompt, (rank, noise)) in enumerate(prompts.items()):
            stage, done = f"Clip {number + 1} of {count}", (number + position / len(prompts)) / count
            progress.advance(stage, done)
            boxes = simulate_boxes(truth, rank, noise, settings.seed + number)
            for found, timing in _solutions(_Case(clip, boxes, settings, plan)):
                runs.append(replace(timing, clip=name, boxes=prompt, errors=score(found, truth, perceptual)))
                progress.advance(f"{stage}, after {timing.solver} at {timing.effort}", done)
    return results.write(runs, {"plan": asdict(plan), "settings": asdict(settings)}, device, folder)


def _check_extras(plan: Plan) -> None:
    """Before the work, as the plot comes after hours of it."""
    wanted = {"scipy": True, "matplotlib": True, "pyarrow": plan.crello, "lpips": plan.lpips}
    if missing := [name for name, needed in wanted.items() if needed and find_spec(name) is None]:
        extras = "bench,lpips" if plan.lpips else "bench"
        raise SpriteError(
            f"This benchmark needs {' and '.join(missing)}. "
            f'Run `python install.py --extras {extras}`, or `pip install ".[{extras}]"` in the checkout.'
        )


def _clips(plan: Plan, seed: int) -> tuple[int, Iterator[tuple[str, Scene]]]:
    if plan.clips == 0 or plan.frames < 2 or not plan.qualities:
        raise SpriteError("A benchmark needs at least one clip, two frames and one quality.")
    if plan.crello:
        from spritecore.bench import crello

        scenes = crello.load(plan.crello, plan.split, plan.clips)
        return len(scenes), iter(scenes.items())
    check_length("A generated clip", plan.frames)
    if plan.size:
        check_size("A generated clip", *plan.size)
    seeds = range(seed, seed + (plan.clips or GENERATED_CLIPS))
    return len(seeds), ((f"seed {it}", generate(it, plan.size, plan.frames)[0]) for it in seeds)


def _solutions(case: _Case) -> Iterator[tuple[Scene, Run]]:
    times = []
    for quality in case.plan.qualities:
        began = time.perf_counter()
        found = pipeline.decompose(case.clip, case.boxes, replace(case.settings, quality=quality), Silent())
        times.append(time.perf_counter() - began)
        yield found, Run("default", quality, times[-1])
    if case.plan.budget.amount:
        yield from _baselines(case, times[0])


def _baselines(case: _Case, default_seconds: float) -> Iterator[tuple[Scene, Run]]:
    """The budget is for descent alone. Masks cost little on the paper's GPU but much on a CPU, so they come free."""
    began = time.perf_counter()
    problem = segment(case.clip, case.boxes, case.settings, Silent())
    mask_seconds = time.perf_counter() - began
    variants = {f"paper, {name}": parts for name, parts in ABLATIONS.items() if case.plan.ablations}
    for solver, parts in ({"paper": Parts()} | variants).items():
        descent = Descent(problem, parts, case.settings.seed)
        for stop in case.plan.budget.stops():
            limit = stop.amount * (default_seconds if stop.unit == "x" else 1)
            while (descent.steps if stop.unit == "steps" else descent.seconds) < limit:
                descent.step()
            yield descent.scene(), Run(solver, str(stop), descent.seconds, descent.steps, mask_seconds)
