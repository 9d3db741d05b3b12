"""What a scene shows on a frame. Every render and export starts from `evaluate`, so that they all agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import affine
from .content import Picture
from .effects import COLOUR_CHANNELS, Reveal, Window
from .masks import LEAST_REVEAL_SOFTNESS, LEAST_WINDOW_SOFTNESS, Mask, RevealMask, WindowMask
from .motion import AT_REST, Motion
from .scene import Group, Scene, Sprite

MOST_EXPOSURES = 32
"""A sprite with motion blur is drawn about once for each pixel that it moves, up to this many times."""
ROUNDING = 1e-4
"""Of a frame. A time that arithmetic has left just short of a whole frame shows that frame's picture."""


@dataclass(frozen=True)
class Drawing:
    """One sprite on one frame. To draw it: warp, average the exposures, blur, colour, then mask and fade."""

    picture: Picture
    """A texture or a touch-up; for a video, its poster."""
    video_frame: int | None
    """The frame of the sprite's video to draw in the picture's place."""
    is_touch_up: bool
    matrix: np.ndarray
    """(2, 3) from the picture's pixels to the frame's."""
    exposures: np.ndarray
    """(n, 2, 3) that matrix at even steps while the shutter is open. With no motion blur it is the only one."""
    extends: bool
    """Whether the picture's edge texels continue beyond it."""
    blur: float
    colour: np.ndarray | None
    """(2, 3) the gain and the offset of red, green and blue, whose result is clipped to 0..1. None changes nothing."""
    masks: tuple[Mask, ...]
    opacity: float


def evaluate(
    scene: Scene, frames: Sequence[float] | np.ndarray, positions: Sequence[int] | None = None
) -> Iterator[list[Drawing | None]]:
    """For each frame, which need not be whole, a drawing of each sprite or of those at `positions`.

    A sprite that is faded out, or shut out by a mask, gives None.
    """
    times = np.asarray(frames, float)
    timelines = [_Timeline(scene, k, times) for k in (range(len(scene.sprites)) if positions is None else positions)]
    return ([timeline.at(step) for timeline in timelines] for step in range(len(times)))


def world_matrices(scene: Scene, child: Sprite | Group, frames: np.ndarray) -> np.ndarray:
    """(n, 2, 3) from its own space to the frame, through all its parents."""
    return _spaces([child, *scene.ancestors(child)], frames)[0]


def scaled(scene: Scene, zoom: float, size: tuple[int, int]) -> Scene:
    """The scene at another size, by a parent over everything. A blur keeps its width in pixels."""
    root = Group("Zoom", "the whole frame", Motion.of(scale_x=zoom, scale_y=zoom))
    sprites = [replace(sprite, parent=sprite.parent or root.id) for sprite in scene.sprites]
    groups = [replace(group, parent=group.parent or root.id) for group in scene.groups]
    return replace(scene, width=size[0], height=size[1], sprites=sprites, groups=[root, *groups])


def _spaces(owners: Sequence[Sprite | Group], times: np.ndarray) -> list[np.ndarray]:
    """(n, 2, 3) to the frame, from the space of each of a sprite and its ancestors, and last from the frame itself."""
    spaces = [np.broadcast_to(np.eye(2, 3), (len(times), 2, 3))]
    for owner in reversed(owners):
        spaces.insert(0, affine.chain(spaces[0], owner.motion.matrices(times)))
    return spaces


class _Timeline:
    """One sprite's curves and its ancestors', evaluated at all the times at once."""

    def __init__(self, scene: Scene, position: int, times: np.ndarray) -> None:
        self._sprite = sprite = scene.sprites[position]
        self._extends = position == 0 and sprite.is_background
        self._frames = np.clip(times + ROUNDING, 0, scene.frame_count - 1).astype(int)
        self._touch_ups = {frame: each for each in sprite.touch_ups for frame in each.frames}
        owners: list[Sprite | Group] = [sprite, *scene.ancestors(sprite)]
        spaces = _spaces(owners, times)
        self._matrices = spaces[0]
        self._own_opacity, *inherited = (owner.motion.opacity(times) for owner in owners)
        self._inherited_opacity = np.prod([np.ones(len(times)), *inherited], 0)
        self._blur = np.sqrt(sum(owner.effects.blur.evaluate(times).clip(0) ** 2 for owner in owners))
        self._colours = _colours(owners, times)
        self._exposures = _exposures(scene, owners, times) if any(o.effects.motion_blur for o in owners) else None
        self._masks: list[Sequence[Mask]] = []
        for owner, own, parents in zip(owners, spaces, spaces[1:], strict=False):
            if window := owner.effects.window:
                self._masks.append(_windows(window, parents, times))
            if reveal := owner.effects.reveal:
                whole = (0, 0, *(sprite.size if owner is sprite else (scene.width, scene.height)))
                self._masks.append(_reveals(reveal, reveal.box or whole, own, times))

    def at(self, step: int) -> Drawing | None:
        sprite, frame, matrix = self._sprite, int(self._frames[step]), self._matrices[step]
        touch_up, opacity = self._touch_ups.get(frame), self._own_opacity[step]
        opacity = (min(opacity / touch_up.opacity, 1) if touch_up else opacity) * self._inherited_opacity[step]
        masks = [each[step] for each in self._masks]
        if opacity <= 0 or any(map(_is_shut, masks)):
            return None
        exposures = matrix[None] if self._exposures is None else self._exposures[step]
        video_frame = None
        if touch_up:
            matrix, exposures = affine.chain(matrix, touch_up.matrix), affine.chain(exposures, touch_up.matrix)
        elif sprite.video:
            video_frame = frame if sprite.video.index is None else int(sprite.video.index[frame])
        return Drawing(
            picture=touch_up.picture if touch_up else sprite.texture_at(frame),
            video_frame=video_frame,
            is_touch_up=touch_up is not None,
            matrix=matrix,
            exposures=exposures,
            extends=self._extends,
            blur=float(self._blur[step]),
            colour=self._colours[step],
            masks=tuple(mask for mask in masks if not (isinstance(mask, RevealMask) and mask.progress >= 1)),
            opacity=float(opacity),
        )


def _is_shut(mask: Mask) -> bool:
    return mask.progress <= 0 if isinstance(mask, RevealMask) else min(mask.width, mask.height) <= 0


def _colours(owners: Sequence[Sprite | Group], times: np.ndarray) -> list[np.ndarray | None]:
    """A group's colour acts on its child's."""
    gain, offset = np.ones((len(times), 3)), np.zeros((len(times), 3))
    for colour in filter(None, (owner.effects.colour for owner in owners)):
        values = np.stack([colour.curves[name].evaluate(times) for name in COLOUR_CHANNELS], 1)
        gain, offset = gain * values[:, :3], offset * values[:, :3] + values[:, 3:]
    changes = ((gain != 1) | (offset != 0)).any(1)
    return [both if changed else None for both, changed in zip(np.stack([gain, offset], 1), changes, strict=True)]


def _exposures(scene: Scene, owners: Sequence[Sprite | Group], times: np.ndarray) -> list[np.ndarray]:
    span = scene.shutter.evaluate(times).clip(0, 720) / 360
    assert isinstance(owners[0], Sprite)
    corners = affine.corners((0, 0, *owners[0].size))
    opens, middle, closes = (affine.apply(_spaces(owners, times + side * span)[0], corners) for side in (-0.5, 0, 0.5))
    travel = (np.linalg.norm(middle - opens, axis=-1) + np.linalg.norm(closes - middle, axis=-1)).max(-1)
    counts = np.ceil(travel).clip(1, MOST_EXPOSURES).astype(int)
    moments = [t + s * ((np.arange(n) + 0.5) / n - 0.5) for t, s, n in zip(times, span, counts, strict=True)]
    return np.split(_spaces(owners, np.concatenate([[], *moments]))[0], np.cumsum(counts)[:-1])


def _windows(window: Window, parents: np.ndarray, times: np.ndarray) -> list[WindowMask]:
    values = {name: curve.evaluate(times) for name, curve in window.curves.items()}
    axes = affine.compose({name: values.get(name, np.full(len(times), rest)) for name, rest in AT_REST.items()}, (0, 0))
    sizes = np.c_[values["width"], values["height"], values["softness"].clip(LEAST_WINDOW_SOFTNESS)]
    lookups = affine.invert(affine.chain(parents, axes))
    return [WindowMask(window.shape, lookup, *size) for lookup, size in zip(lookups, sizes.tolist(), strict=True)]


def _reveals(reveal: Reveal, box: Sequence[float], own: np.ndarray, times: np.ndarray) -> list[RevealMask]:
    (x0, y0, x1, y1), (height, width) = box, reveal.map.shape[:2]
    stretch = np.array([[(x1 - x0) / width, 0, x0], [0, (y1 - y0) / height, y0]])
    lookups, softness = affine.invert(affine.chain(own, stretch)), max(reveal.softness, LEAST_REVEAL_SOFTNESS)
    steps = zip(lookups, reveal.progress.evaluate(times).tolist(), strict=True)
    return [RevealMask(reveal.map, lookup, progress, softness) for lookup, progress in steps]
