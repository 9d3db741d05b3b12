"""A scene in sRGB, for the formats that cannot say that they hold another colour space."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from spritecore.media.gamut import Conversion, export_conversion
from spritecore.media.layer_video import write_layer_video
from spritecore.media.video import open_clip
from spritecore.model.content import Video
from spritecore.model.scene import Scene


def in_srgb(scene: Scene) -> Scene:
    """The scene itself, unless it has kept its source's wide gamut."""
    if (convert := export_conversion(scene.source_facts)) is None:
        return scene
    sprites = [
        replace(
            sprite,
            textures=list(map(convert, sprite.textures)),
            touch_ups=tuple(replace(each, picture=convert(each.picture)) for each in sprite.touch_ups),
            video=sprite.video and _converted(sprite.video, convert),
        )
        for sprite in scene.sprites
    ]
    return replace(scene, sprites=sprites, source_facts=replace(scene.source_facts, pixels="srgb"))


def _converted(video: Video, convert: Conversion) -> Video:
    clip, folder = open_clip(video.path), TemporaryDirectory()
    path = write_layer_video(Path(folder.name), map(convert, clip.read(range(clip.frame_count))), clip.fps)
    return replace(video, path=path, keeper=folder)
