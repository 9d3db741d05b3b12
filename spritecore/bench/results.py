"""What a benchmark leaves behind: a table, every figure as JSON, and a plot of error against time."""

import platform
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from spritecore.model.storage.json_file import write_json

EXACT = "exact"
"""The boxes of the paper's main experiment."""
ERRORS = {"frame": "Frame L1", "lpips": "LPIPS", "rgb": "Sprite RGB L1", "alpha": "Sprite alpha L1"}


@dataclass(frozen=True)
class Run:
    """One solver's result on one clip, or the mean of those."""

    solver: str
    effort: str
    """The default solver's quality, or how much of its budget the baseline had used."""
    seconds: float
    steps: float = 0
    mask_seconds: float = 0
    """The baseline's time before its first step, which `seconds` leaves out."""
    clip: str = "mean"
    boxes: str = EXACT
    errors: dict[str, float] = field(default_factory=dict)


def means(runs: list[Run]) -> list[Run]:
    """One for each solver, effort and kind of box, over the clips."""
    groups: dict[tuple[str, str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.solver, run.effort, run.boxes), []).append(run)
    averaged = []
    for (solver, effort, boxes), group in groups.items():
        seconds, steps, mask_seconds = np.mean([(it.seconds, it.steps, it.mask_seconds) for it in group], 0).tolist()
        errors = {name: float(np.mean([it.errors[name] for it in group])) for name in ERRORS if name in group[0].errors}
        averaged.append(Run(solver, effort, seconds, steps, mask_seconds, boxes=boxes, errors=errors))
    return averaged


def table(rows: list[Run]) -> list[str]:
    """Markdown. With noisy boxes, each error is followed by its ratio to that with exact ones, as in Figure 6."""
    exact = {(row.solver, row.effort): row.errors for row in rows if row.boxes == EXACT}
    cells = [
        ["Solver", "Effort", "Boxes", "Seconds", "Steps", "Mask seconds", *map(ERRORS.__getitem__, rows[0].errors)]
    ]
    for row in rows:
        costs = [f"{row.seconds:.1f}", *(f"{cost:.0f}" if row.steps else "" for cost in (row.steps, row.mask_seconds))]
        errors = [
            f"{error:.4f}" + (f" ({error / reference:.2f}x)" if row.boxes != EXACT and reference else "")
            for error, reference in zip(row.errors.values(), exact[row.solver, row.effort].values(), strict=True)
        ]
        cells.append([row.solver, row.effort, row.boxes, *costs, *errors])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells]


def plot(rows: list[Run], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.8 * len(rows[0].errors), 3.4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(rows[0].errors)), rows[0].errors, strict=True):
        for solver in dict.fromkeys(row.solver for row in rows):
            points = sorted((it.seconds, it.errors[name]) for it in rows if (it.solver, it.boxes) == (solver, EXACT))
            axes.plot(*zip(*points, strict=True), marker="o", label=solver, clip_on=False)
        axes.set(title=ERRORS[name], xlabel="Seconds a clip", xscale="log", ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=130)


def write(runs: list[Run], request: dict[str, Any], device: torch.device, folder: Path) -> list[str]:
    """Returns the table's lines."""
    rows = means(runs)
    machine = {
        "system": platform.platform(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "threads": torch.get_num_threads(),
        "torch": str(torch.__version__),
    }
    figures = {"means": [asdict(row) for row in rows], "runs": [asdict(run) for run in runs]}
    write_json(folder / "results.json", {"version": 1, **request, "machine": machine, **figures}, indent=1)
    lines = table(rows)
    (folder / "table.md").write_text("\n".join(lines) + "\n", "utf-8")
    plot(rows, folder / "plot.png")
    return lines
