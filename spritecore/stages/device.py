"""Which device the solver runs on."""

import torch

from spritecore.model.errors import SpriteError
from spritecore.model.settings import Device


def choose_device(wanted: Device) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name, present in available.items() if present))
    if not available[wanted]:
        raise SpriteError(f"This machine, or its build of torch, has no {wanted} device. Use --device auto or cpu.")
    return torch.device(wanted)


def batches(count: int, pixels_each: int, device: torch.device) -> list[slice]:
    """Split `count` rows into batches: cache-sized on a CPU, and as large as free memory allows on a GPU."""
    if device.type == "cuda":
        pixels = min(torch.cuda.mem_get_info(device)[0] // 1024, 1 << 24)  # The solver peaks near 400 bytes a pixel.
    else:
        pixels = 1 << (17 if device.type == "cpu" else 21)
    rows = max(pixels // max(pixels_each, 1), 1)
    return [slice(start, start + rows) for start in range(0, count, rows)]
