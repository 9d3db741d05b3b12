"""A sprite as a player can show it: pictures that lie in the sprite's own space, and the frames that show each.

A plain sprite has one cel, its texture. Whatever a format cannot say (a video, a touch-up, an effect that it lacks) is
painted into cels, so the sprite keeps its keys and its parents, and frames that look alike share a cel.
"""

import math
from base64 import b64encode
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from spritecore.formats.eases import Stop
from spritecore.media.images import encode_png
from spritecore.media.threads import map_in_threads
from spritecore.model import affine
from spritecore.model.effects import Effects
from spritecore.model.evaluate import Drawing, world_matrices
from spritecore.model.notices import warn
from spritecore.model.scene import Scene
from spritecore.render.layers import Painter, drawings, look_of
from spritecore.render.painting import BLUR_REACH, lets_through, reach
from spritecore.render.pixels import Patch, Rectangle, overlap
from spritecore.render.warp import FLAT, smallest_scale

VIDEO_SIDES = (640, 1280)
VIDEO_PIXELS = 150 * 1280 * 720
"""A video's pictures are shrunk until they total this many pixels, but their longer side stays within VIDEO_SIDES."""
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 88, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
MOST_FRAME_AREAS = 4
"""A painted cel larger than this many frames is cropped to what shows."""
EVERYWHERE = (-(1 << 30), -(1 << 30), 1 << 30, 1 << 30)


@dataclass(frozen=True)
class Cel:
    uri: str
    size: tuple[int, int]
    box: tuple[float, float, float, float]
    """x0, y0, x1, y1 in the pixels of the sprite's texture, over which the picture is stretched."""
    shown: np.ndarray
    """(frames,) bool."""

    def opacity(self) -> list[Stop]:
        changes = [0, *(np.flatnonzero(np.diff(self.shown)) + 1).tolist()]
        return [Stop(frame, float(self.shown[frame]), None) for frame in changes]


def data_uri(picture: np.ndarray, is_footage: bool = False) -> str:
    """Of (h, w) grey or (h, w, 4) straight RGBA. Only opaque footage is stored with loss."""
    is_opaque = picture.ndim == 3 and picture[..., 3].min() == 255
    if is_footage and is_opaque:
        data = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGBA2BGR), JPEG)[1].tobytes()
        return "data:image/jpeg;base64," + b64encode(data).decode()
    return "data:image/png;base64," + b64encode(encode_png(picture[..., :3] if is_opaque else picture)).decode()


def cels_of(scene: Scene, position: int, to_paint: Callable[[Effects], Effects]) -> list[Cel]:
    """`to_paint` gives those of a sprite's or a group's effects that the format will not draw itself."""
    sprite, frames = scene.sprites[position], np.arange(scene.frame_count)
    matrices = world_matrices(scene, sprite, frames)
    has_area = np.array([smallest_scale(matrix) >= FLAT for matrix in matrices])
    backdrop = _backdrop_box(scene, matrices, has_area) if position == 0 and sprite.is_background else None
    painted = replace(
        scene,
        sprites=[replace(each, effects=to_paint(each.effects)) for each in scene.sprites[: position + 1]],
        groups=[replace(group, effects=to_paint(group.effects)) for group in scene.groups],
    )
    painter, most_zoom = Painter(painted, position), _video_zoom(scene, position)
    numbers: dict[Hashable, int] = {}
    index = np.full(scene.frame_count, -1)

    def new_patches() -> Iterator[tuple[Patch, np.ndarray]]:
        for frame, drawing in enumerate(drawings(painted, position)):
            if drawing is None or not has_area[frame]:
                painter.paint(drawing)  # a video moves on
                continue
            drawing, box, zoom = _in_own_space(scene, drawing, matrices[frame], backdrop, most_zoom)
            if patch := painter.paint(drawing, box):
                look = look_of(drawing), patch.box
                if look not in numbers:
                    numbers[look] = len(numbers)
                    yield patch, zoom
                index[frame] = numbers[look]

    def encode(each: tuple[Patch, np.ndarray]) -> tuple[str, tuple[int, int], tuple[float, float, float, float]]:
        patch, zoom = each
        x0, y0, x1, y1 = np.divide(patch.box, np.tile(zoom, 2)).tolist()
        return data_uri(patch.straight(), sprite.video is not None), patch.pixels.shape[1::-1], (x0, y0, x1, y1)

    encoded = list(map_in_threads(encode, new_patches()))
    # Where the sprite is faded out or flat, a neighbour's cel is left on: a player draws between frames too.
    opacity = sprite.motion.opacity(frames) * np.prod([g.motion.opacity(frames) for g in scene.ancestors(sprite)], 0)
    if len(drawn := np.flatnonzero(has_area & (opacity > 0))):
        index = index[drawn[np.searchsorted(drawn, frames).clip(max=len(drawn) - 1)]]
    return [Cel(*picture, index == number) for number, picture in enumerate(encoded)]


def _video_zoom(scene: Scene, position: int) -> float:
    """The most cel pixels to a texel."""
    sprite = scene.sprites[position]
    if not sprite.video:
        return math.inf
    count, side = len({each.video_frame for each in drawings(scene, position) if each}), max(sprite.size)
    fitting = side * math.sqrt(VIDEO_PIXELS / max(count, 1) / math.prod(sprite.size))
    zoom = min(1, round(float(np.clip(fitting, *VIDEO_SIDES))) / side)
    if zoom < 1:
        width, height = (round(length * zoom) for length in sprite.size)
        warn(
            f"Lottie and SVG hold no video, so {sprite.name!r} is stored as {count} pictures, "
            f"shrunk to {width}x{height}. A render keeps its full size."
        )
    return zoom


def _backdrop_box(scene: Scene, matrices: np.ndarray, has_area: np.ndarray) -> tuple[float, ...]:
    """How far a background's edge texels have to be continued, as no player does that."""
    size, frame = np.array(scene.sprites[0].size), np.array([scene.width, scene.height])
    blur = BLUR_REACH * max((each.blur for each in drawings(scene, 0) if each), default=0)
    corners = affine.corners((-blur, -blur, *(frame + blur)))
    needed = np.vstack([size / 2, *affine.apply(affine.invert(matrices[has_area]), corners)])
    beyond = np.array([-needed.min(0), needed.max(0) - size])
    # A texel more keeps a player's soft edge out of the frame.
    before, after = np.where(beyond > 1e-3, np.ceil(beyond) + 1, 0).clip(0, frame)
    return *-before, *(size + after)


def _in_own_space(
    scene: Scene, drawing: Drawing, matrix: np.ndarray, backdrop: tuple[float, ...] | None, most_zoom: float
) -> tuple[Drawing, Rectangle, np.ndarray]:
    """The drawing as it lies in a cel; the part of the cel to paint; and the cel's pixels to a texel, in x and y."""
    to_own, scale = affine.invert(matrix), np.linalg.norm(matrix[:, :2], axis=0)
    shown = reach(replace(drawing, masks=()), (0, 0, scene.width, scene.height) if drawing.extends else EVERYWHERE)
    masks = [mask for mask in drawing.masks if not (shown and lets_through(mask, shown))]
    zoom = 1 / np.linalg.norm(affine.chain(to_own, drawing.matrix)[:, :2], axis=0).clip(FLAT)  # the picture's own
    if drawing.blur:
        zoom = scale  # the frame's, in which the blur is round
    elif masks or len(drawing.exposures) > 1:
        zoom = np.maximum(zoom, 2 ** np.log2(scale).round())
    zoom = zoom * min(1, most_zoom / zoom.max())
    if drawing.video_frame is not None and not drawing.blur and len(drawing.exposures) == 1:
        # Shrunk to whole pixels and with no soft edge, opaque footage stays opaque, and so can be a JPEG.
        size = np.array(drawing.picture.shape[1::-1])
        zoom, backdrop = (size * zoom).round().clip(1) / size, backdrop or (0, 0, *size)
        drawing = replace(drawing, extends=True)
    to_cel = zoom[:, None] * to_own
    from_cel = affine.invert(to_cel)
    moved = replace(
        drawing,
        matrix=affine.chain(to_cel, drawing.matrix),
        exposures=affine.chain(to_cel, drawing.exposures),
        blur=round(float(drawing.blur * zoom[0] / scale[0]), 6),
        masks=tuple(replace(mask, lookup=affine.chain(mask.lookup, from_cel)) for mask in masks),
        opacity=1.0,
    )
    box = _whole(np.multiply(backdrop, np.tile(zoom, 2))) if backdrop else reach(moved, EVERYWHERE) or (0, 0, 1, 1)
    is_painted = drawing.blur or masks or len(drawing.exposures) > 1
    if is_painted and (box[2] - box[0]) * (box[3] - box[1]) > MOST_FRAME_AREAS * scene.width * scene.height:
        box = overlap(box, _whole(affine.bounds(to_cel, (-2, -2, scene.width + 2, scene.height + 2)))) or (0, 0, 1, 1)
    return moved, box, zoom


def _whole(box: np.ndarray | tuple[float, ...]) -> Rectangle:
    x0, y0, x1, y1 = np.round(box, 4).tolist()
    return math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1)
