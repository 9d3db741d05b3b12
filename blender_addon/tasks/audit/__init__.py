"""What a scene shows in Blender that a result cannot hold, and the core therefore cannot draw.

The scene is compared with what the add-on would have built. Only the differences that are listed as carried or as
unseen pass, so a setting that nobody thought of costs a slower render and never a wrong one.
"""

import bpy

from ...importer.stored import state
from . import depth, objects, scene_settings


def beyond_core(scene: bpy.types.Scene, background: bool = True) -> list[str]:
    """A phrase for each, such as "the modifiers of Title". Without `background`, what that hides does not count."""
    scene.view_layers[0].update()
    rendered = [each for each in objects.ever_rendered(scene) if background or not state(each).is_background]
    found = [
        *objects.edits(rendered),
        *depth.out_of_order(scene, [each for each in rendered if state(each).is_sprite]),
        *scene_settings.edits(scene, background),
    ]
    return list(dict.fromkeys(found))
