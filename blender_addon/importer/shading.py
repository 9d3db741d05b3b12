"""The material of a sprite that has effects, groups, a video or touch-ups."""

import bpy

from . import animation, mask_nodes, materials, signatures
from .content_nodes import Content
from .graph import Graph, Term
from .looks import Look
from .stored import GAIN, OFFSET

STAMP = "sprite_look"
"""A custom property of a material: the stamp of the look that it was built from."""


def new_material(look: Look) -> bpy.types.Material:
    """With the content of the sprite's present one."""
    sprite = look.sprite
    image, invented = (materials.image_of(sprite, name) for name in (materials.TEXTURE, materials.INVENTED))
    if look.is_plain:
        return materials.new_material(sprite.name, image, invented, materials.extends(sprite))
    stamp = look.stamp()
    material, graph = materials.begin(sprite.name)
    colour, alpha = materials.object_colour(graph)
    content = Content(graph, look)
    if sprite.type == "FONT":
        alpha *= content.text()
    else:
        paint = content.picture()
        if look.touch_ups:
            paint, alpha = content.touched_up(paint, alpha)
        colour, alpha = paint.colour, alpha * paint.alpha
    for group in look.groups:
        opacity = (kind(group, "opacity") for kind in (animation.base, animation.added))
        alpha *= graph.driven("clamp(a) * clamp(b)", *opacity)
    for window in look.windows:
        alpha *= mask_nodes.window(graph, window)
    for owner in look.revealed:
        alpha *= mask_nodes.reveal(graph, owner, look.is_smeared)
    materials.finish(material, graph, materials.marked(graph, _coloured(graph, look, colour), invented), alpha)

    if look.movie:
        material[materials.VIDEO] = look.movie
    for number, each in enumerate(look.touch_ups):
        material[f"{materials.TOUCH_UPS} {number}"] = each
    material[STAMP], material[materials.POINTERS] = stamp, signatures.of_pointers(graph.tree)
    return material


def _coloured(graph: Graph, look: Look, colour: Term) -> Term:
    if not look.coloured:
        return colour
    for owner in look.coloured:
        gain, offset = (
            graph.join(*(graph.driven("a", animation.custom(owner, name, index)) for index in range(3)))
            for name in (GAIN, OFFSET)
        )
        colour = graph.vector("MULTIPLY_ADD", colour, gain, offset)
    return graph.vector("MINIMUM", graph.vector("MAXIMUM", colour, (0, 0, 0)), (1, 1, 1))
