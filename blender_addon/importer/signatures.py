"""Digests of a material's nodes, which tell whether someone has changed what they draw."""

import hashlib
from typing import Any

import bpy

from . import animation

SETTINGS = (
    *("bl_idname", "mute", "target", "is_active_output", "operation", "use_clamp", "clamp_type", "blend_type"),
    *("use_alpha", "attribute_type", "attribute_name", "uv_map", "from_instancer", "vector_type", "convert_from"),
    *("convert_to", "noise_dimensions", "interpolation", "projection", "extension"),
)
"""All that the kinds of node in a sprite's material have. Listed, so that another Blender gives the same digest."""


def of_nodes(tree: bpy.types.NodeTree, free: Any = None) -> str:
    """Of the nodes, links, values, keys, drivers and image settings, but for the value of the socket `free`.

    The nodes' names and places do not count, nor which objects and images they point to.
    """
    links = {link.to_socket: link for link in tree.links}
    known: dict[Any, str] = {}

    def of_input(socket: Any) -> Any:
        if link := links.get(socket):
            return of_node(link.from_node), link.from_socket.identifier, link.is_muted
        return None if socket == free or socket.hide_value else _rounded(getattr(socket, "default_value", None))

    def of_node(node: Any) -> str:
        if node not in known:
            known[node] = ""  # links may run in a circle
            inputs = [(each.identifier, found) for each in node.inputs if each.enabled and (found := of_input(each))]
            known[node] = digest([getattr(node, name, None) for name in SETTINGS], inputs, _of_image(node))
        return known[node]

    nodes = sorted(of_node(node) for node in tree.nodes if node.type != "FRAME")
    return digest(nodes, sorted(map(_of_driver, _drivers(tree))), len(animation.fcurves(tree)))


def of_pointers(tree: bpy.types.NodeTree) -> str:
    """Of the names of the objects and images that the nodes and their drivers point to."""
    blocks = [(node.name, getattr(node, kind, None)) for node in tree.nodes for kind in ("object", "image")]
    blocks += [(each.data_path, part.targets[0].id) for each in _drivers(tree) for part in each.driver.variables]
    return digest(sorted((place, block.name) for place, block in blocks if block))


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _drivers(tree: bpy.types.NodeTree) -> list[Any]:
    return list(getattr(tree.animation_data, "drivers", []))


def _of_driver(curve: Any) -> str:
    driver, keys = curve.driver, [0.0] * (2 * len(curve.keyframe_points))
    curve.keyframe_points.foreach_get("co", keys)
    paths = [(each.name, each.type, each.targets[0].data_path) for each in driver.variables]
    return digest(curve.mute, len(curve.modifiers), keys, driver.type, driver.expression, paths)


def _of_image(node: Any) -> Any:
    if not (image := getattr(node, "image", None)):
        return None
    mapping, user = node.texture_mapping, node.image_user
    placing = [_rounded(getattr(mapping, name)) for name in ("translation", "rotation", "scale")]
    placing += [mapping.mapping_x, mapping.mapping_y]
    playing = (user.frame_start, user.frame_duration, user.use_cyclic) if image.source == "MOVIE" else None
    return image.source, image.colorspace_settings.name, image.alpha_mode, placing, playing


def _rounded(value: Any) -> str | None:
    if isinstance(value, int | float):
        return f"{value:.6g}"
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return value and str(value)
    return " ".join(f"{each:.6g}" for each in value)
