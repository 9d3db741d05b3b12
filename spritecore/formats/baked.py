"""The paper's form of a result: a picture, a matrix and an opacity for every frame. See docs/exports.md."""

import shutil
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spritecore.formats.patches import full_frame
from spritecore.media.images import write_png
from spritecore.media.threads import in_threads
from spritecore.model.affine import shift
from spritecore.model.evaluate import Drawing, world_matrices
from spritecore.model.scene import Scene
from spritecore.model.storage.json_file import write_json
from spritecore.render.layers import Painter, drawings, look_of, patches
from spritecore.render.videos import open_video

Json = dict[str, Any]
NOTHING = np.zeros((1, 1, 4), np.uint8)


def write(scene: Scene, folder: Path) -> None:
    sprites = [_write_sprite(scene, position, folder) for position in range(len(scene.sprites))]
    if not scene.sprites[0].is_background:  # the format has a background first, always
        write_png(folder / "empty.png", NOTHING)
        still = {"matrices": [[1, 0, 0, 0, 1, 0]] * scene.frame_count, "opacity": [1] * scene.frame_count}
        sprites.insert(0, {"name": "background", "content": "picture", "texture": "empty.png"} | still)
    size = {"width": int(scene.width), "height": int(scene.height), "frames": int(scene.frame_count)}
    write_json(folder / "baked.json", size | {"fps": float(scene.fps), "sprites": sprites})


def _write_sprite(scene: Scene, position: int, folder: Path) -> Json:
    sprite, shown = scene.sprites[position], list(drawings(scene, position))
    entry: Json = {"name": sprite.name, "content": sprite.content}
    if touched := [frame for frame, each in enumerate(shown) if each and each.is_touch_up]:
        entry["touched"] = touched
    # A group that holds a background is a whole shot, and not one element.
    if sprite.parent and not any(other.is_background and other.parent == sprite.parent for other in scene.sprites):
        entry["group"] = sprite.parent
    is_full_frame = sprite.size == (scene.width, scene.height)
    if sprite.video and is_full_frame and all(np.allclose(each.matrix, np.eye(2, 3)) for each in shown if each):
        return entry | {"video": _write_video(scene, position, shown, folder)}
    return entry | _write_pictures(scene, position, shown, folder)


def _is_plain(drawing: Drawing) -> bool:
    return not (drawing.masks or drawing.blur or drawing.colour is not None or len(drawing.exposures) > 1)


def _write_video(scene: Scene, position: int, shown: list[Drawing | None], folder: Path) -> str:
    """The layer's own file if that is just what shows, and else a new one with its timing and effects."""
    from spritecore.media.layer_video import write_layer_video  # FFmpeg, which a scene of pictures does not need

    sprite = scene.sprites[position]
    clip = open_video(sprite, max((each.video_frame or 0 for each in shown if each), default=0))
    (folder / str(position)).mkdir()
    is_solid = all(each and each.opacity == 1 and not each.masks and not each.is_touch_up for each in shown)
    is_whole = [each and each.video_frame for each in shown] == list(range(clip.frame_count))
    if sprite.video and is_solid and is_whole and all(each and _is_plain(each) for each in shown):
        path = Path(shutil.copyfile(sprite.video.path, folder / str(position) / f"video{sprite.video.path.suffix}"))
    else:
        is_opaque = is_solid and not clip.has_alpha and all(each and (each.extends or not each.blur) for each in shown)
        frames = (full_frame(patch, scene)[..., : 3 if is_opaque else 4] for patch in patches(scene, position))
        path = write_layer_video(folder / str(position), frames, scene.fps)
    return path.relative_to(folder).as_posix()


def _write_pictures(scene: Scene, position: int, shown: list[Drawing | None], folder: Path) -> Json:
    """A frame with no effect keeps its texture and its matrix. One with an effect is drawn, in the frame's pixels."""
    sprite, painter = scene.sprites[position], Painter(scene, position)
    matrices = world_matrices(scene, sprite, np.arange(scene.frame_count))
    numbers: dict[Hashable, int] = {}
    used: list[int] = []

    def new_pictures() -> Iterator[tuple[int, np.ndarray]]:
        for frame, drawing in enumerate(shown):
            look: Hashable
            if drawing is None:
                look, picture = id(sprite.texture_at(frame)), sprite.texture_at(frame)
            elif _is_plain(drawing) and not sprite.video:
                look, picture, matrices[frame] = id(drawing.picture), drawing.picture, drawing.matrix
            else:
                look, patch = look_of(drawing), painter.paint(replace(drawing, opacity=1.0))
                corner = patch.box[:2] if patch and not drawing.extends else (0, 0)
                matrices[frame] = shift(*corner)
                if look not in numbers:  # a reader continues a background's edge, so that is given in full
                    picture = full_frame(patch, scene) if drawing.extends else patch.straight() if patch else NOTHING
            if look not in numbers:
                numbers[look] = len(numbers)
                yield numbers[look], picture
            used.append(numbers[look])

    in_threads(lambda each: write_png(folder / f"{position}-{each[0]:04}.png", each[1]), new_pictures())
    entry: Json = {"textures": [f"{position}-{number:04}.png" for number in used]}
    if len(numbers) == 1:
        entry = {"texture": (folder / entry["textures"][0]).rename(folder / f"{position}.png").name}
    opacity = [round(each.opacity, 5) if each else 0 for each in shown]
    return entry | {"matrices": matrices.reshape(-1, 6).round(7).tolist(), "opacity": opacity}
