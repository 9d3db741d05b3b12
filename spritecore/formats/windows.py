"""A window as a player's mask. A hard one is a keyed shape. No player has its linear feather, so a soft one is cels."""

import numpy as np

from spritecore.formats.cels import Cel, data_uri
from spritecore.model.effects import Window
from spritecore.model.masks import LEAST_WINDOW_SOFTNESS, WindowMask
from spritecore.model.motion import Motion

SHAPE_SIDE = 100
"""Of the square or circle, centred on the origin, that is stretched to a hard window."""
PIXELS_A_FEATHER = 16
"""A ramp needs few, since players interpolate."""
MOST_SIDE = 2048


def window_mask(window: Window, frame_count: int) -> tuple[Motion, list[Cel] | None]:
    """How it moves in the parent's space; and its cels, or None if it is a shape."""
    curves, frames = window.curves, np.arange(frame_count)
    place = {name: curves[name] for name in ("x", "y", "rotation")}
    sizes = np.stack([curves[name].evaluate(frames) for name in ("width", "height", "softness")], 1)
    if sizes[:, 2].max() <= LEAST_WINDOW_SOFTNESS:
        across, down = (curves[name].scaled(1 / SHAPE_SIDE) for name in ("width", "height"))
        return Motion.of((0, 0), **place, scale_x=across, scale_y=down), None
    looks, index = np.unique(sizes.round(1).clip((0, 0, LEAST_WINDOW_SOFTNESS)), axis=0, return_inverse=True)
    masks = [WindowMask(window.shape, np.eye(2, 3), *look) for look in looks.tolist()]
    cels = [_cel(mask, index.ravel() == k) for k, mask in enumerate(masks) if mask.width and mask.height]
    return Motion.of((0, 0), **place), cels


def _cel(mask: WindowMask, shown: np.ndarray) -> Cel:
    step = max(1, mask.softness / PIXELS_A_FEATHER)
    sides = np.array([mask.width, mask.height]) + mask.softness + 2 * step
    width, height = np.ceil(sides / step).clip(max=MOST_SIDE).astype(int).tolist()
    u, v = (((np.arange(count) + 0.5) / count - 0.5) * side for count, side in zip((width, height), sides, strict=True))
    picture = np.zeros((height, width, 4), np.uint8)
    picture[..., 3] = 255 * mask.coverage(u[None], v[:, None]) + 0.5
    x, y = (sides / 2).tolist()
    return Cel(data_uri(picture), (width, height), (-x, -y, x, y), shown)
