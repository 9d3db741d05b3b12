"""Source-over compositing of a scene's sprites, on sRGB-encoded values."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from spritecore.model.scene import Scene
from spritecore.render.warp import FLAT, bounds, invert, resample, samples_needed, smallest_scale


def premultiply(texture: np.ndarray, device: str | torch.device = "cpu") -> Tensor:
    """(4, h, w) premultiplied 0..1, from (h, w, 4) straight uint8."""
    planes = torch.tensor(texture, device=device).permute(2, 0, 1) / 255
    return torch.cat([planes[:3] * planes[3:], planes[3:]]).contiguous()


def to_straight(planes: Tensor) -> np.ndarray:
    """(h, w, 4) straight uint8, from (4, h, w) premultiplied 0..1."""
    straight = torch.cat([planes[:3] / planes[3:].clamp(min=1e-6), planes[3:]])
    return straight.mul_(255).add_(0.5).clamp_(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy()


def draw(canvas: Tensor, texture: Tensor, matrix: np.ndarray, opacity: float, extend: bool = False) -> None:
    """Lay a premultiplied (4, h, w) texture over a (4, height, width) canvas, in place."""
    if opacity <= 0 or smallest_scale(matrix) < FLAT:
        return
    size = (canvas.shape[2], canvas.shape[1])
    x0, y0, x1, y1 = (0, 0, *size) if extend else bounds(matrix, (texture.shape[2], texture.shape[1]), size).tolist()
    if x1 <= x0 or y1 <= y0:
        return
    lookup = invert(matrix - [[0, 0, x0], [0, 0, y0]])
    layer = resample(texture[None], lookup[None], (x1 - x0, y1 - y0), int(samples_needed(matrix)), extend)[0] * opacity
    canvas[:, y0:y1, x0:x1].mul_(1 - layer[3:]).add_(layer)


def render(
    scene: Scene,
    frames: Sequence[float] | None = None,
    only: Sequence[int] | None = None,
    device: str | torch.device = "cpu",
) -> Iterator[np.ndarray]:
    """Each frame (all by default) as (height, width, 4) straight uint8, of all sprites or `only` those indices."""
    times = np.asarray(range(scene.frame_count) if frames is None else frames, float)
    chosen = range(len(scene.sprites)) if only is None else only
    poses = {k: (scene.sprites[k].motion.matrices(times), scene.sprites[k].motion.opacity(times)) for k in chosen}
    loaded: dict[int, tuple[np.ndarray, Tensor]] = {}
    for step, time in enumerate(times):
        canvas = torch.zeros(4, scene.height, scene.width, device=device)
        for k, (matrices, opacity) in poses.items():
            sprite = scene.sprites[k]
            texture = sprite.texture_at(time)
            if k not in loaded or loaded[k][0] is not texture:
                loaded[k] = texture, premultiply(texture, device)
            draw(canvas, loaded[k][1], matrices[step], float(opacity[step]), k == 0 and sprite.is_background)
        yield to_straight(canvas)
