"""Split a flat video of an animated graphic into editable sprites. See docs/python-api.md.

Each name is imported when it is first used, so that importing the package, or the solver alone, stays light.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spritecore.api import decompose, detect, export, load, render_frames, render_video, save
    from spritecore.editing.merging import merge
    from spritecore.editing.splitting import split
    from spritecore.keyframes import refit
    from spritecore.media.video import open_clip
    from spritecore.model.boxes import Box
    from spritecore.model.clip import ArrayClip, Clip
    from spritecore.model.content import TouchUp, Video
    from spritecore.model.curves import Curve, Key
    from spritecore.model.effects import Colour, Effects, Reveal, Window
    from spritecore.model.errors import SpriteError
    from spritecore.model.motion import Motion
    from spritecore.model.notices import SpriteWarning
    from spritecore.model.scene import Group, Scene, Sprite
    from spritecore.model.settings import Progress, Settings

# Torch's idle threads spin for milliseconds. Beside an encoder or a busy Blender, that slows a job many times.
# OpenMP reads these once, when torch is loaded.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("KMP_BLOCKTIME", "1")

__all__ = [
    "ArrayClip",
    "Box",
    "Clip",
    "Colour",
    "Curve",
    "Effects",
    "Group",
    "Key",
    "Motion",
    "Progress",
    "Reveal",
    "Scene",
    "Settings",
    "Sprite",
    "SpriteError",
    "SpriteWarning",
    "TouchUp",
    "Video",
    "Window",
    "decompose",
    "detect",
    "export",
    "load",
    "merge",
    "open_clip",
    "refit",
    "render_frames",
    "render_video",
    "save",
    "split",
]

_HOMES = {
    "api": ("decompose", "detect", "export", "load", "render_frames", "render_video", "save"),
    "media.video": ("open_clip",),
    "model.boxes": ("Box",),
    "model.clip": ("ArrayClip", "Clip"),
    "model.errors": ("SpriteError",),
    "model.notices": ("SpriteWarning",),
    "model.scene": ("Group", "Scene", "Sprite"),
    "model.content": ("TouchUp", "Video"),
    "model.curves": ("Curve", "Key"),
    "model.effects": ("Colour", "Effects", "Reveal", "Window"),
    "model.motion": ("Motion",),
    "model.settings": ("Progress", "Settings"),
    "keyframes": ("refit",),
    "editing.merging": ("merge",),
    "editing.splitting": ("split",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
