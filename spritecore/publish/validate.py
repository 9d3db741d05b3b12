"""What would spoil a deliverable is an error. What the designer may have meant is a warning."""

from collections.abc import Iterator

import numpy as np
import pyblish.api

from spritecore.formats.exports import VIDEOS
from spritecore.formats.losses import video_losses
from spritecore.formats.wording import frame_ranges
from spritecore.model.curves import Curve
from spritecore.model.errors import SpriteError
from spritecore.model.evaluate import evaluate
from spritecore.model.limits import DOUBTFUL_CONFIDENCE
from spritecore.model.scene import Group, Scene, Sprite

LARGEST_VALUE = 1e7
"""Players compute in single precision, in which a position beyond this is no longer exact to a pixel."""


class _Validator(pyblish.api.ContextPlugin):
    order = pyblish.api.ValidatorOrder

    def process(self, context: pyblish.api.Context) -> None:
        scene = context.data["scene"]
        if errors := list(self.errors(scene)):
            raise SpriteError(" ".join(errors))
        for warning in self.warnings(scene):
            self.log.warning("%s", warning)

    def errors(self, scene: Scene) -> Iterator[str]:
        yield from ()

    def warnings(self, scene: Scene) -> Iterator[str]:
        yield from ()


class ValidateTextures(_Validator):
    """A file that is missing or damaged has been named already, when the scene was read."""

    def errors(self, scene: Scene) -> Iterator[str]:
        if len(list(self.warnings(scene))) == len(scene.sprites):
            yield "Every texture is wholly transparent, so there is nothing to see."

    def warnings(self, scene: Scene) -> Iterator[str]:
        for sprite in scene.sprites:
            pictures = [*sprite.textures, *(each.picture for each in sprite.touch_ups)]
            if not sprite.video and not any(picture[..., 3].any() for picture in pictures):
                yield f"The texture of {sprite.name!r} is wholly transparent. Repaint it, or remove the sprite."


class ValidateVideoLayers(_Validator):
    def errors(self, scene: Scene) -> Iterator[str]:
        for sprite in scene.sprites:
            if not sprite.video:
                continue
            from spritecore.media.video import open_clip

            clip, index = open_clip(sprite.video.path), sprite.video.index
            needed = scene.frame_count if index is None else int(index.max()) + 1
            if (clip.width, clip.height) != sprite.size:
                width, height = sprite.size
                yield f"The video of {sprite.name!r} is {clip.width}x{clip.height}, but its poster is {width}x{height}."
            elif clip.frame_count < needed:
                yield f"The video of {sprite.name!r} has {clip.frame_count} frames, but the scene plays {needed}."


class ValidateCurves(_Validator):
    def errors(self, scene: Scene) -> Iterator[str]:
        curves = [("The shutter curve", scene.shutter)]
        for owner in scene.groups + scene.sprites:
            curves += [(f"The {name} curve of {owner.name!r}", curve) for name, curve in _curves_of(owner).items()]
        for name, curve in curves:
            numbers = [number for key in curve.keys for number in (key.frame, key.value, *key.left, *key.right)]
            if not (np.abs([curve.value, *numbers]) < LARGEST_VALUE).all():
                yield f"{name} is not finite, or far out of range. Fix its keys."


class ValidateFrameRange(_Validator):
    def errors(self, scene: Scene) -> Iterator[str]:
        if late := [frame for frame in scene.shot_starts if frame >= scene.frame_count]:
            yield f"A shot starts on frame {late[0]}, after the last frame ({scene.frame_count - 1})."

    def warnings(self, scene: Scene) -> Iterator[str]:
        last = scene.frame_count - 1
        for position, sprite in enumerate(scene.sprites):
            if not any(drawing for (drawing,) in evaluate(scene, range(scene.frame_count), [position])):
                yield f"{sprite.name!r} has no opacity, or is masked out, on all of frames 0 to {last}."
        for owner in scene.groups + scene.sprites:
            frames = [key.frame for curve in _curves_of(owner).values() for key in curve.keys]
            if frames and (min(frames) < -1 or max(frames) > last + 1):
                yield f"{owner.name!r} has keys outside frames 0 to {last}, so part of its animation is cut off."


class ValidateConfidence(_Validator):
    def warnings(self, scene: Scene) -> Iterator[str]:
        for sprite in scene.sprites:
            if sprite.confidence < DOUBTFUL_CONFIDENCE:
                frames = frame_ranges(scene.first_frame + frame for frame in sprite.doubtful_frames)
                advice = f"Look at source frames {frames}." if frames else "Look at it in preview.png."
                yield f"{sprite.name!r} is doubtful (confidence {sprite.confidence:.0%}). {advice}"


class ValidateVideo(pyblish.api.InstancePlugin):
    order = pyblish.api.ValidatorOrder
    families = list(VIDEOS)  # noqa: RUF012 - pyblish insists on a list

    def process(self, instance: pyblish.api.Instance) -> None:
        for loss in video_losses(instance.context.data["scene"], f".{instance.name}"):
            self.log.warning("%s: %s", instance.name, loss)


class ValidateLeftOut(pyblish.api.ContextPlugin):
    order = pyblish.api.ValidatorOrder

    def process(self, context: pyblish.api.Context) -> None:
        for sentence in context.data["left_out"]:
            self.log.warning("%s", sentence)


def _curves_of(owner: Sprite | Group) -> dict[str, Curve]:
    return owner.motion.curves | owner.effects.curves()
