"""Which device a job runs on, and what happens if a GPU fails."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

import torch

from spritecore.model.errors import SpriteError
from spritecore.model.settings import Device, Progress

Result = TypeVar("Result")
CPU_BATCH, MPS_BATCH, MOST_CUDA_BATCH = 1 << 17, 1 << 21, 1 << 24
"""The pixels in a batch: what suits a CPU's cache, a fixed size for Apple's GPUs, and the most for CUDA."""
FREE_BYTES_A_PIXEL = 1024
"""The free CUDA memory that each pixel of a batch has to have. The solver peaks near 400 bytes a pixel."""
DEVICE_FAILURE = re.compile(
    r"^(CUDA|HIP|cu(DNN|FFT|BLAS|solver)) (driver )?(error|initialization)|NVIDIA driver|MPS (backend|device)",
    re.IGNORECASE,
)
"""How torch words the failures of a card, its driver and its libraries that have no exception class of their own."""

threads_sharing = ContextVar("threads_sharing", default=1)
"""How many threads, this one included, are making batches for the device at once."""


def choose_device(wanted: Device) -> torch.device:
    """Apple's GPU has to be asked for: its backend compiles a graph for each new shape, and a job has thousands."""
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device("cuda" if available["cuda"] else "cpu")
    if not available.get(wanted):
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
        except RuntimeError as error:
            notes.append(_fallback_note(error))
    progress.device("cpu")
    return work(torch.device("cpu")), notes


def _fallback_note(error: RuntimeError) -> str:
    """Raises the error again if it is a fault of the code, such as a wrong shape or index, and not of the GPU."""
    if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):
        return "The GPU ran out of memory, so the job ran on the CPU."
    is_device_failure = isinstance(error, torch.AcceleratorError) or DEVICE_FAILURE.search(str(error))
    if is_device_failure and "device-side assert" not in str(error):
        reason = str(error).partition("\n")[0]
        return f"The GPU failed ({reason}), so the job ran on the CPU."
    error.add_note("This is a bug in Sprite Decompose, which --device cpu may avoid.")
    raise error


def batches(count: int, pixels_each: int, device: torch.device) -> list[slice]:
    """Split `count` rows into batches: cache-sized on a CPU, and as large as free memory allows on a GPU."""
    if device.type == "cuda":
        pixels = min(
            torch.cuda.mem_get_info(device)[0] // (FREE_BYTES_A_PIXEL * threads_sharing.get()), MOST_CUDA_BATCH
        )
    else:
        pixels = CPU_BATCH if device.type == "cpu" else MPS_BATCH
    rows = max(pixels // max(pixels_each, 1), 1)
    return [slice(start, start + rows) for start in range(0, count, rows)]
