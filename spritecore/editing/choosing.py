"""The sprite that a user means by a name."""

from spritecore.model.errors import SpriteError
from spritecore.model.names import positions_of
from spritecore.model.scene import Scene


def position_of(scene: Scene, name: str) -> int:
    """Its place in the scene. A background is refused, as it has to go on covering the frame, and so is a video."""
    found = positions_of(scene, name)
    if len(found) > 1:
        raise SpriteError(f"{len(found)} sprites are named {name!r}. Rename one first.")
    if scene.sprites[found[0]].is_background:
        raise SpriteError(f"{name!r} is a background. To lift something out of it, box that and decompose again.")
    if scene.sprites[found[0]].video:
        raise SpriteError(f"{name!r} is a video, which cannot be split or merged. A window can hide part of it.")
    return found[0]
