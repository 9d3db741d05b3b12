"""A full-frame RGBA PNG sequence for each sprite, and a list that names them. See docs/exports.md."""

from pathlib import Path

from spritecore.formats.patches import Hold, frame_name, full_frame, holds
from spritecore.media.images import encode_png
from spritecore.media.threads import in_threads
from spritecore.model.scene import Scene
from spritecore.model.storage.json_file import write_json


def write(scene: Scene, folder: Path) -> None:
    sprites = [{"name": sprite.name, "folder": f"{position:02}"} for position, sprite in enumerate(scene.sprites)]
    for position, entry in enumerate(sprites):
        _write_sequence(scene, position, folder / entry["folder"])
    header = {"width": scene.width, "height": scene.height, "fps": scene.fps, "frame_count": scene.frame_count}
    header["first_number"] = scene.source_facts.number_of(scene.first_frame)
    write_json(folder / "sprites.json", header | {"sprites": sprites}, indent=1)


def _write_sequence(scene: Scene, position: int, folder: Path) -> None:
    def write_hold(hold: Hold) -> None:
        data = encode_png(full_frame(hold[0], scene))
        for frame in hold[1]:
            (folder / f"{frame_name(frame, scene)}.png").write_bytes(data)

    folder.mkdir()
    in_threads(write_hold, holds(scene, position))
