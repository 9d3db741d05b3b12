"""Windows and reveals as shader nodes. `model/masks.py` defines the share of each pixel that they let through."""

import bpy
import numpy as np

from ..model.masks import LEAST_REVEAL_SOFTNESS, LEAST_WINDOW_SOFTNESS
from . import animation, effects, groups, lettering, planes
from .animation import Channel
from .axes import PIXEL, Stage
from .graph import Graph, Term
from .stored import REVEAL, REVEAL_SOFTNESS, SOFTNESS, state


def window(graph: Graph, empty: bpy.types.Object) -> Term:
    # The empty's own x and y, in which its outline lies at its display size.
    place = graph.split(graph.output(graph.node("TexCoord", object=empty), "Object"))
    display, softness = Channel(empty, "empty_display_size"), animation.custom(empty, SOFTNESS)
    # Lengths below are counted in widths of the soft edge.
    per_unit = f"max(a * b, 0) / {PIXEL} / max(c, {LEAST_WINDOW_SOFTNESS})"
    scales = [[kind(empty, f"scale_{axis}") for kind in (animation.base, animation.added)] for axis in "xy"]
    gains = [graph.driven(per_unit, *scale, softness) for scale in scales]
    reach = graph.driven("a", display)
    if effects.shape_of(empty) == "rectangle":
        across, up = (
            graph.ramp(along + reach, gain, 0.5) - graph.ramp(along - reach, gain, 0.5)
            for along, gain in zip(place, gains, strict=True)
        )
        return across * up
    u, v = (graph.math("ABSOLUTE", along) / reach + 1e-6 for along in place)
    a, b = (gain * reach for gain in gains)
    level, slope = graph.vector("LENGTH", graph.join(u, v)), graph.vector("LENGTH", graph.join(u / a, v / b))
    return graph.ramp(1 - level, level / slope, 0.5) * graph.ramp(graph.math("MINIMUM", a, b), 2, 0)


def reveal(graph: Graph, owner: bpy.types.Object, stands_still: bool) -> Term:
    """If `stands_still`, it keeps its place on the frame while the shutter is open, as a group's and a window do."""
    is_group = groups.is_group(owner)
    x, y = graph.split(
        graph.output(graph.node("TexCoord", object=owner if is_group or stands_still else None), "Object")
    )
    if shear := animation.shear(owner):
        path = shear.path if is_group else f"data.shape_keys.{shear.path}"
        x += y * graph.driven("a", Channel(owner, path))
    left, top, right, bottom = reveal_box(owner)
    place = graph.join((x - left) / (right - left), (y - bottom) / (top - bottom))
    arrival = graph.add("TexImage", place, image=state(owner).reveal_map, extension="EXTEND")
    progress, softness = (animation.custom(owner, name) for name in (REVEAL, REVEAL_SOFTNESS))
    soft = f"max(b, {LEAST_REVEAL_SOFTNESS:.8f})"
    return graph.ramp(
        arrival,
        graph.driven(f"-1 / {soft}", progress, softness),
        graph.driven(f"a * (1 + {soft}) / {soft}", progress, softness),
    )


def reveal_box(owner: bpy.types.Object) -> list[float]:
    """The left, top, right and bottom of its map, in its own x and y."""
    if any(state(owner).reveal_box):
        return list(state(owner).reveal_box)
    if groups.is_group(owner):
        stage = Stage.as_edited(owner.users_scene[0])
        corners = stage.to_units([(0, 0), (stage.width, stage.height)]) - state(owner).anchor
    elif owner.type == "FONT":
        corners = lettering.ink_box(owner)
    else:
        layout = planes.layout_of(owner)
        corners = layout.to_local([(0, 0), layout.size])
    return np.ravel(corners).tolist()
