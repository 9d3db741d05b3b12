"""The export formats. Each is a module with `write(scene, folder)`, imported only when it is asked for."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from spritecore.model.errors import SpriteError

if TYPE_CHECKING:
    from spritecore.model.scene import Scene

FORMATS = {"baked": "baked", "lottie": "lottie", "svg": "svg", "exr": "exr", "png": "png_sequence"}
VIDEOS = ("mp4", "mov", "webm", "gif")
PUBLISHABLE = (*FORMATS, *VIDEOS)


def write(scene: "Scene", format_name: str, folder: Path) -> None:
    """Into an existing empty folder."""
    if format_name not in FORMATS:
        raise SpriteError(f"There is no format {format_name!r}. Choose from {', '.join(FORMATS)}.")
    if scene.source_facts.pixels == "wide":
        from spritecore.formats.srgb import in_srgb  # FFmpeg, which most exports do not need

        scene = in_srgb(scene)
    import_module(f"spritecore.formats.{FORMATS[format_name]}").write(scene, folder)
