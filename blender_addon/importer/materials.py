"""A sprite's material: unlit, with the object's alpha as its opacity. It emits sRGB-encoded values."""

from typing import Any

import bpy

from .animation import FADE, PICTURE
from .textures import TILES_A_ROW

TEXTURE, INVENTED, HIGHLIGHT = "Texture", "Invented", "Show Invented"
HIGHLIGHT_COLOUR = (1.0, 0.0, 1.0, 1.0)
RIM = "rim"
"""A custom property of a text: the height of its bevel."""
NODE_COUNT = "sprite_nodes"


class _Graph:
    def __init__(self, tree: bpy.types.NodeTree) -> None:
        self.tree = tree
        tree.nodes.clear()

    def add(self, kind: str, *inputs: Any, **settings: Any) -> Any:
        """A node whose inputs, in order, are linked to sockets or set to values."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, setting in settings.items():
            setattr(node, name, setting)
        node.location = (0, -140 * len(self.tree.nodes))
        for socket, given in zip(node.inputs, inputs, strict=False):
            if isinstance(given, bpy.types.NodeSocket):
                self.tree.links.new(given, socket)
                node.location.x = max(node.location.x, given.node.location.x + 280)
            elif given is not None:
                socket.default_value = given
        return node

    def math(self, operation: str, *inputs: Any, **settings: Any) -> Any:
        return self.add("Math", *inputs, operation=operation, **settings).outputs[0]

    def of_object(self, name: str) -> Any:
        return self.add("Attribute", attribute_type="OBJECT", attribute_name=name).outputs[2]


def new_material(
    name: str, image: bpy.types.Image | None, invented: bpy.types.Image | None = None, extend: bool = False
) -> bpy.types.Material:
    """With no image, it has the object's colour. If `extend`, the texture's edge continues."""
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    material.surface_render_method = "BLENDED"
    material.cycles.emission_sampling = "NONE"
    graph = _Graph(material.node_tree)
    info = graph.add("ObjectInfo").outputs
    colour, alpha = info["Color"], graph.math("MULTIPLY", info["Alpha"], 1.0, use_clamp=True)
    alpha = graph.math("MULTIPLY", alpha, graph.of_object(FADE), use_clamp=True)
    if image:
        place = _tile_lookup(graph) if image.source == "TILED" else None
        texture = graph.add("TexImage", place, name=TEXTURE, image=image, extension="EXTEND" if extend else "CLIP")
        colour, alpha = texture.outputs["Color"], graph.math("MULTIPLY", alpha, texture.outputs["Alpha"])
        if invented:
            mask = graph.add("TexImage", name=INVENTED, image=invented, extension="EXTEND").outputs["Color"]
            amount = graph.math("MULTIPLY", mask, 0.0, name=HIGHLIGHT)
            colour = graph.add("MixRGB", amount, colour, HIGHLIGHT_COLOUR).outputs[0]
        graph.tree.nodes.active = texture  # the one that painting and the solid view use
    else:
        alpha = graph.math("MULTIPLY", alpha, _rim_coverage(graph))
    clear, lit = graph.add("BsdfTransparent").outputs[0], graph.add("Emission", colour).outputs[0]
    graph.add("OutputMaterial", graph.add("MixShader", alpha, clear, lit).outputs[0])
    material[NODE_COUNT] = len(graph.tree.nodes)
    return material


def _rim_coverage(graph: _Graph) -> Any:
    """1 on the face of a text, and falling to 0 down the slope that `lettering.soften` gives its edge."""
    place = graph.add("TexCoord").outputs
    height, facing = (graph.add("SeparateXYZ", place[name]).outputs["Z"] for name in ("Object", "Normal"))
    is_face = graph.math("GREATER_THAN", graph.math("ABSOLUTE", facing), 0.99)
    return graph.math("MAXIMUM", graph.math("DIVIDE", height, graph.of_object(RIM)), is_face, use_clamp=True)


def _tile_lookup(graph: _Graph) -> Any:
    index = graph.math("ROUND", graph.of_object(PICTURE))
    row = graph.math("FLOOR", graph.math("DIVIDE", graph.math("ADD", index, 0.5), TILES_A_ROW))
    tile = graph.add("CombineXYZ", graph.math("MULTIPLY_ADD", row, -TILES_A_ROW, index), row).outputs[0]
    return graph.add("VectorMath", graph.add("UVMap").outputs[0], tile).outputs[0]


def _node(sprite: bpy.types.Object, name: str) -> Any:
    material = sprite.active_material
    return material.node_tree.nodes.get(name) if material and material.node_tree else None


def image_of(sprite: bpy.types.Object, node: str = TEXTURE) -> Any:
    return getattr(_node(sprite, node), "image", None)


def extends(sprite: bpy.types.Object) -> bool:
    return getattr(_node(sprite, TEXTURE), "extension", "") == "EXTEND"


def highlight(sprite: bpy.types.Object) -> Any:
    """The socket that says how strongly invented pixels are marked, or None if the sprite has none."""
    node = _node(sprite, HIGHLIGHT)
    return node.inputs[1] if node else None


def is_edited(sprite: bpy.types.Object) -> bool:
    material = sprite.active_material
    return not material or not material.node_tree or len(material.node_tree.nodes) != material.get(NODE_COUNT)
