"""A sprite's material: unlit, with the object's alpha as its opacity. It emits sRGB-encoded values.

This builds the plain one, which only shows a texture or a text. `shading` builds those that do more.
"""

from typing import Any

import bpy

from . import signatures
from .animation import FADE, PICTURE
from .graph import Graph, Term
from .textures import TILES_A_ROW, has_own_settings

TEXTURE, INVENTED, HIGHLIGHT = "Texture", "Invented", "Show Invented"
"""Names of nodes."""
HIGHLIGHT_COLOUR = (1.0, 0.0, 1.0, 1.0)
RIM = "rim"
"""A custom property of a text: the height of its bevel."""
VIDEO, TOUCH_UPS = "sprite_video", "sprite_touch_ups"
"""Custom properties of a material, which hold the images of the rest of its sprite's content."""
NODES, POINTERS = "sprite_signature", "sprite_pointers"
"""Custom properties of a material: its signatures as built."""


def new_material(
    name: str, image: bpy.types.Image | None, invented: bpy.types.Image | None = None, extend: bool = False
) -> bpy.types.Material:
    """With no image, it has the object's colour. If `extend`, the texture's edge continues."""
    material, graph = begin(name)
    colour, alpha = object_colour(graph)
    if image:
        place = None
        if image.source == "TILED":
            tile = graph.join(*tile_of(graph, graph.math("ROUND", graph.of_object(PICTURE))))
            place = graph.vector("ADD", graph.add("UVMap"), tile)
        texture = add_texture(graph, image, place, extend)
        colour, alpha = marked(graph, graph.output(texture), invented), alpha * graph.output(texture, "Alpha")
    else:
        alpha *= rim_coverage(graph)
    finish(material, graph, colour, alpha)
    return material


def begin(name: str) -> tuple[bpy.types.Material, Graph]:
    material = bpy.data.materials.new(name)
    if not material.node_tree:
        material.use_nodes = True
    material.surface_render_method = "BLENDED"
    material.cycles.emission_sampling = "NONE"
    return material, Graph(material.node_tree)


def finish(material: bpy.types.Material, graph: Graph, colour: Term, alpha: Term) -> None:
    clear, lit = graph.add("BsdfTransparent"), graph.add("Emission", colour)
    graph.node("OutputMaterial", graph.add("MixShader", alpha, clear, lit))
    material[NODES] = _signature(material)


def object_colour(graph: Graph) -> tuple[Term, Term]:
    """Its colour, and its own opacity."""
    info = graph.node("ObjectInfo")
    alpha = graph.math("MULTIPLY", graph.output(info, "Alpha"), 1.0, use_clamp=True)
    return graph.output(info, "Color"), graph.math("MULTIPLY", alpha, graph.of_object(FADE), use_clamp=True)


def add_texture(graph: Graph, image: bpy.types.Image, place: Term | None, extend: bool) -> Any:
    node = graph.node("TexImage", place, name=TEXTURE, image=image, extension="EXTEND" if extend else "CLIP")
    graph.tree.nodes.active = node  # the one that painting and the solid view use
    return node


def marked(graph: Graph, colour: Term, invented: bpy.types.Image | None) -> Term:
    """The colour, with a tint on invented texels that `highlight` turns up."""
    if not invented:
        return colour
    mask = graph.add("TexImage", name=INVENTED, image=invented, extension="EXTEND")
    return graph.mix(graph.math("MULTIPLY", mask, 0.0, name=HIGHLIGHT), colour, HIGHLIGHT_COLOUR)


def rim_coverage(graph: Graph) -> Term:
    """1 on the face of a text, and falling to 0 down the slope that `lettering.soften` gives its edge."""
    place = graph.node("TexCoord")
    parts = (graph.node("SeparateXYZ", graph.output(place, name)) for name in ("Object", "Normal"))
    height, facing = (graph.output(each, "Z") for each in parts)
    is_face = graph.math("GREATER_THAN", graph.math("ABSOLUTE", facing), 0.99)
    return graph.math("MAXIMUM", height / graph.of_object(RIM), is_face, use_clamp=True)


def tile_of(graph: Graph, index: Term) -> tuple[Term, Term]:
    """The column and row of a tile, counted from 0."""
    row = graph.math("FLOOR", (index + 0.5) / TILES_A_ROW)
    return graph.math("MULTIPLY_ADD", row, -TILES_A_ROW, index), row


def image_of(sprite: bpy.types.Object, node: str = TEXTURE) -> Any:
    return getattr(_node(sprite.active_material, node), "image", None)


def extends(sprite: bpy.types.Object) -> bool:
    return getattr(_node(sprite.active_material, TEXTURE), "extension", "") == "EXTEND"


def highlight(sprite: bpy.types.Object) -> Any:
    """The socket that says how strongly invented pixels are marked, or None if the sprite has none."""
    return _highlight(sprite.active_material)


def is_edited(sprite: bpy.types.Object) -> bool:
    """Whether its material is no longer as the add-on built it."""
    material = sprite.active_material
    if not material or len(sprite.material_slots) > 1 or is_rewired(material):
        return True
    return POINTERS in material and material[POINTERS] != signatures.of_pointers(material.node_tree)


def is_rewired(material: bpy.types.Material) -> bool:
    """Whether its nodes have been changed, apart from the objects and images that they point to."""
    if not material.node_tree or (bpy.app.version < (5, 0, 0) and not material.use_nodes):
        return True
    if NODES in material:
        return bool(material[NODES] != _signature(material))
    # The first release kept no signature, and built only plain materials.
    texture, invented = (_node(material, name) for name in (TEXTURE, INVENTED))
    image, mask = (getattr(node, "image", None) for node in (texture, invented))
    fresh = new_material("Scratch", image, mask, extend=getattr(texture, "extension", "") == "EXTEND")
    built = fresh[NODES]
    bpy.data.materials.remove(fresh)
    return bool((image and not has_own_settings(image)) or built != _signature(material))


def _node(material: bpy.types.Material | None, name: str) -> Any:
    return material.node_tree.nodes.get(name) if material and material.node_tree else None


def _highlight(material: bpy.types.Material | None) -> Any:
    node = _node(material, HIGHLIGHT)
    return node.inputs[1] if node else None


def _signature(material: bpy.types.Material) -> str:
    return signatures.of_nodes(material.node_tree, _highlight(material))
