"""What a press and a drag do to boxes, as plain geometry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

MOVE = (True, True, True, True)


@dataclass(frozen=True)
class Grip:
    """A hold on some of a box's four edges: one for a side, two for a corner, and all for its centre."""

    index: int
    edges: tuple[bool, ...]
    corners: tuple[float, ...]
    point: tuple[float, ...]

    def dragged(self, point: Sequence[float], size: Sequence[int]) -> list[float]:
        """A box that is moved stops at the frame's edge, and keeps its size."""
        shift, box = np.subtract(point, self.point), np.array(self.corners)
        if self.edges == MOVE:
            shift = shift.clip(-box[:2], size - box[2:])
        return (box + np.tile(shift, 2) * self.edges).tolist()


def grip_at(boxes: Mapping[int, Sequence[float]], point: Sequence[float], reach: float) -> Grip | None:
    """The first of the boxes whose centre or outline is within reach. Their insides are free for nested boxes."""
    for index, corners in boxes.items():
        box, doubled = np.array(corners), np.tile(point, 2)
        distance = np.abs(doubled - box)
        edges = (distance <= reach) & (distance <= np.roll(distance, 2))
        if np.abs(point - (box[:2] + box[2:]) / 2).max() <= reach:
            return Grip(index, MOVE, tuple(corners), tuple(point))
        if edges.any() and _holds(box + np.array([-1, -1, 1, 1]) * reach, point):
            return Grip(index, tuple(edges.tolist()), tuple(corners), tuple(point))
    return None


def innermost(boxes: Mapping[int, Sequence[float]], point: Sequence[float]) -> int | None:
    areas = {index: (box[2] - box[0]) * (box[3] - box[1]) for index, box in boxes.items() if _holds(box, point)}
    return min(areas, key=areas.__getitem__, default=None)


def _holds(box: Sequence[float] | np.ndarray, point: Sequence[float]) -> bool:
    return bool(box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3])
