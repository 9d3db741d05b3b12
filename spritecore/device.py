"""Which device the solver runs on."""

from collections.abc import Callable
from typing import TypeVar

import torch

from spritecore.model.errors import SpriteError
from spritecore.model.settings import Device, Progress

Result = TypeVar("Result")
CPU_BATCH, MPS_BATCH, MOST_CUDA_BATCH = 1 << 17, 1 << 21, 1 << 24
"""The pixels in a batch: what suits a CPU's cache, a fixed size for Apple's GPUs, and the most for CUDA."""
FREE_BYTES_A_PIXEL = 1024
"""The free CUDA memory that each pixel of a batch has to have. The solver peaks near 400 bytes a pixel."""


def choose_device(wanted: Device) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name, present in available.items() if present))
    if not available[wanted]:
        raise SpriteError(f"This machine, or its build of torch, has no {wanted} device. Use --device auto or cpu.")
    return torch.device(wanted)


def on_best_device(
    wanted: Device, progress: Progress, work: Callable[[torch.device], Result]
) -> tuple[Result, list[str]]:
    """The work's result, and a note if a GPU failed and the CPU had to do it."""
    device, notes = choose_device(wanted), []
    if device.type != "cpu":
        progress.device(device.type)
        try:
            return work(device), []
        except RuntimeError as error:  # Torch reports full memory, an old card and a missing kernel in this way.
            cause = "ran out of memory" if "out of memory" in str(error) else f"failed ({str(error).splitlines()[0]})"
            notes.append(f"The GPU {cause}, so the job ran on the CPU.")
    progress.device("cpu")
    return work(torch.device("cpu")), notes


def batches(count: int, pixels_each: int, device: torch.device) -> list[slice]:
    """Split `count` rows into batches: cache-sized on a CPU, and as large as free memory allows on a GPU."""
    if device.type == "cuda":
        pixels = min(torch.cuda.mem_get_info(device)[0] // FREE_BYTES_A_PIXEL, MOST_CUDA_BATCH)
    else:
        pixels = CPU_BATCH if device.type == "cpu" else MPS_BATCH
    rows = max(pixels // max(pixels_each, 1), 1)
    return [slice(start, start + rows) for start in range(0, count, rows)]
