"""Room for what a sprite draws outside its own outline: blur, touch-ups and a background's continuing edge."""

from collections.abc import Sequence

import bpy
import numpy as np

from ..model import affine
from . import animation, blur_levels, content_nodes, lettering, materials, planes, touch_ups
from .axes import PIXEL, Stage
from .looks import Look
from .stored import discard, state

REACH = 3.5
"""How many standard deviations a blur spreads."""
SPARE = 1.5
"""A plane that grows takes this many times the margin that it needs, so that it seldom has to grow again."""
FARTHEST_EDGE = 20
"""How many times its own size a background's edge continues, at most."""


def fit_plane(look: Look, stage: Stage, may_shrink: bool) -> None:
    sprite, layout = look.sprite, look.layout
    if (present := planes.covered(sprite, layout)) is None:
        return
    usual = planes.usual_box(sprite, layout)
    points = [usual, *(affine.apply(np.array(each.matrix), _edges(each.size)) for each in touch_ups.placings(sprite))]
    if materials.extends(sprite) and not look.is_plain:
        to_local = affine.invert(animation.world_matrices(sprite, stage.frames))
        frame = stage.to_units(affine.corners((0, 0, stage.width, stage.height)))
        limit = FARTHEST_EDGE * max(layout.size)
        points.append(layout.to_texture(affine.apply(to_local, frame)).reshape(-1, 2).clip(-limit, limit))
    spread = _spread(look, stage.frames, layout.texel) * np.array([[-1], [1]])
    needed = np.array([np.concatenate(points).min(0), np.concatenate(points).max(0)]) + spread
    wanted = usual + (needed - usual) * SPARE
    is_short = (present[0] > needed[0] + 0.1).any() or (present[1] < needed[1] - 0.1).any()
    if is_short or (may_shrink and not np.allclose(present, wanted, atol=0.1)):
        was_as_solved = planes.is_as_solved(sprite)
        if sprite.data.users > 1:
            sprite.data = sprite.data.copy()
        planes.cover(sprite, layout, wanted)
        if was_as_solved:
            state(sprite).fingerprint = planes.fingerprint(sprite)


def fit_stand_in(look: Look, stage: Stage, is_new: bool) -> None:
    """A blur reaches beyond the letters, so while a text has one, a modifier puts a plane in their place."""
    text = look.sprite
    modifier = text.modifiers.get(lettering.BLUR_MODIFIER)
    margin = _spread(look, stage.frames, (1, 1)) * PIXEL
    tree = modifier and modifier.node_group
    if tree and look.blurred and not is_new and tree.get("margin", 0) >= margin:
        return
    if modifier:
        text.modifiers.remove(modifier)
        discard(tree)
    if look.blurred:
        tree = _stand_in(look, SPARE * margin + PIXEL)
        text.modifiers.new(lettering.BLUR_MODIFIER, "NODES").node_group = tree


def _stand_in(look: Look, margin: float) -> bpy.types.NodeTree:
    box = lettering.ink_box(look.sprite)
    tree = bpy.data.node_groups.new(f"{look.sprite.name} {lettering.BLUR_MODIFIER}", "GeometryNodeTree")
    tree["margin"] = margin
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = ("MeshGrid", "Transform", "SetMaterial", "Switch")
    chain = grid, move, paint, switch = [tree.nodes.new(f"GeometryNode{kind}") for kind in kinds]
    switch.input_type = "GEOMETRY"
    letters, output = tree.nodes.new("NodeGroupInput"), tree.nodes.new("NodeGroupOutput")
    for socket, value in zip(grid.inputs, (*(np.ptp(box, axis=0) + 2 * margin), 2, 2), strict=True):
        socket.default_value = value
    move.inputs["Translation"].default_value = (*box.mean(0), 0)
    paint.inputs["Material"].default_value = look.sprite.active_material
    links = [(grid, move, "Geometry"), (move, paint, "Geometry"), (paint, switch, "True"), (letters, switch, "False")]
    for source, target, socket in [*links, (switch, output, "Geometry")]:
        tree.links.new(source.outputs[0], target.inputs[socket])
    for column, node in enumerate([letters, *chain, output]):
        node.location.x = 200 * column
    is_blurred = f"{content_nodes.total_blur(look)} > {lettering.LEAST_BLUR}"
    animation.drive(switch.inputs["Switch"], "default_value", is_blurred, content_nodes.blur_channels(look))
    return tree


def _edges(size: Sequence[int]) -> np.ndarray:
    return affine.corners((-1, -1, size[0] + 1, size[1] + 1))


def _spread(look: Look, frames: Sequence[float], texel: Sequence[float]) -> float:
    """The farthest that its blur reaches on any frame, in texels of this size."""
    if not look.blurred:
        return 0
    variance = sum(channel.evaluate(frames).clip(0) ** 2 for channel in content_nodes.blur_channels(look))
    area = np.abs(np.linalg.det(animation.world_matrices(look.sprite, frames)[..., :2]) * np.prod(texel))
    return REACH * min(float(np.sqrt(np.max(variance / np.maximum(area, 1e-9) * (area > 0)))), blur_levels.MOST_BLUR)
