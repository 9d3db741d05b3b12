"""The frames of a sprite's video, streamed in the order in which they are drawn."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from spritecore.model.clip import Clip
from spritecore.model.errors import SpriteError
from spritecore.model.scene import Sprite


def open_video(sprite: Sprite, last_frame: int) -> Clip:
    """The sprite's video, once it is known to have this frame and the size of the sprite."""
    from spritecore.media.video import open_clip  # FFmpeg, which a scene of pictures does not need

    assert sprite.video
    what = f"The video of {sprite.name!r}, {sprite.video.path},"
    if not sprite.video.path.is_file():
        raise SpriteError(f"{what} is missing. Put it back, or remove the sprite.")
    clip = open_clip(sprite.video.path)
    if last_frame >= clip.frame_count:
        raise SpriteError(f"{what} has {clip.frame_count} frames, but {last_frame + 1} are needed. Restore the file.")
    if (clip.width, clip.height) != sprite.size:
        sizes = f"is {clip.width}x{clip.height}, but the sprite is {sprite.size[0]}x{sprite.size[1]}"
        raise SpriteError(f"{what} {sizes}. Restore the file.")
    return clip


def stream(sprite: Sprite, frames: Sequence[int]) -> Iterator[np.ndarray]:
    """These frames of the file, in any order, as uint8 RGB or straight RGBA. Each step back in it costs a seek."""
    if not frames:
        return iter(())
    clip = open_video(sprite, max(frames))
    runs = np.split(np.array(frames), 1 + np.flatnonzero(np.diff(frames) < 0))
    return chain.from_iterable(clip.read(run.tolist()) for run in runs)
