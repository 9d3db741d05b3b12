"""Train the lettering network, on one processor. README.md beside this file lists what it was given."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from spritecore.text.network import WEIGHTS, LetteringNet, load_network
from spritecore.text.training.samples import SIDE, sample

BATCH, CROP = 8, (96, 128)
PHOTO_SIDE = 480
"""Photographs are reduced to this shorter side, at which they are as crisp as video."""
POOL = 2000
"""Batches are cut from this many samples, of which each step replaces one."""
RATE, REPORT_STEPS = 4e-3, 250


def _photos(folder: Path) -> Iterator[np.ndarray]:
    for path in sorted(folder.iterdir()):
        photo = np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        scale = min(PHOTO_SIDE / min(photo.shape[:2]), 1)
        yield cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _batch(random: np.random.Generator, pool: list[np.ndarray]) -> torch.Tensor:
    crops = []
    for index in random.integers(len(pool), size=BATCH):
        y, x = (random.integers(SIDE - side + 1) for side in CROP)
        crop = pool[index][y : y + CROP[0], x : x + CROP[1]]
        crops.append(crop[..., [*random.permutation(3), 3, 4, 5]] if random.random() < 0.5 else crop)
    return torch.from_numpy(np.ascontiguousarray(crops)).permute(0, 3, 1, 2) / 255


def train(photos: list[np.ndarray], fonts: list[Path], steps: int, output: Path, start: Path | None) -> None:
    random = np.random.default_rng(int(start is not None))
    torch.manual_seed(0)
    network = load_network(start).train() if start else LetteringNet()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    # Muon learns in far fewer steps than Adam, but takes only matrices: it is given flat views of the inner kernels.
    kernels = [each for each in network.parameters() if each.ndim == 4][1:-1]
    views = [each.data.permute(0, 2, 3, 1).view(len(each), -1) for each in kernels]
    others = [each for each in network.parameters() if not any(each is kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(views, RATE, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, weight_decay=0),
    ]
    pool, losses = [sample(random, photos, fonts) for _ in range(200)], []
    for step in range(steps):
        pool = [*pool[-POOL:], sample(random, photos, fonts)]
        batch = _batch(random, pool)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(batch[:, :3]).float()
        errors = functional.binary_cross_entropy_with_logits(logits, batch[:, 3:], reduction="none").mean((0, 2, 3))
        network.zero_grad()
        (errors @ torch.tensor([1, 0.6, 0.4])).backward()
        for view, kernel in zip(views, kernels, strict=True):
            assert kernel.grad is not None
            view.grad = kernel.grad.permute(0, 2, 3, 1).reshape(view.shape)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1, 1.6 * (1 - step / steps))
            optimiser.step()
        losses.append(errors.detach().numpy())
        if (step + 1) % REPORT_STEPS == 0 or step + 1 == steps:
            print(step + 1, np.mean(losses[-REPORT_STEPS:], 0).round(4), flush=True)
            state = {name: each.half().numpy() for name, each in network.state_dict().items()}
            np.savez_compressed(output, allow_pickle=False, **state)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photographs with no lettering in them")
    parser.add_argument("fonts", type=Path, help="a folder of font files")
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--start", type=Path, help="weights to go on from, in place of random ones")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    photos, fonts = list(_photos(arguments.photos)), sorted(arguments.fonts.iterdir())
    train(photos, fonts, arguments.steps, arguments.output, arguments.start)


if __name__ == "__main__":
    main()
