"""Finding sprites by the names that users give."""

from unicodedata import normalize

from .errors import SpriteError
from .scene import Scene


def positions_of(scene: Scene, name: str) -> list[int]:
    """The place of each sprite with this name; at least one. An accent matches however it was typed."""
    found = [k for k, sprite in enumerate(scene.sprites) if normalize("NFC", sprite.name) == normalize("NFC", name)]
    if not found:
        names = ", ".join(repr(sprite.name) for sprite in scene.sprites)
        raise SpriteError(f"There is no sprite named {name!r}. Choose from {names}.")
    return found
