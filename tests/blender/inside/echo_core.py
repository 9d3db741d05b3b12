"""The real command with a solver that only echoes: its one sprite is the video, exactly as the core has read it.

Laid over the source strip it must look the same, whatever the real solver would make of such a clip.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from spritecore import api, cli
from spritecore.formats import scene_json
from spritecore.job import Job
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import Video
from spritecore.model.curves import Curve
from spritecore.model.motion import CHANNELS, Motion
from spritecore.model.scene import Scene, Sprite


def decompose(job, settings, progress):
    clip = job.clip
    frames = [np.dstack([frame, np.full_like(frame[..., 0], 255)]) for frame in clip.read(range(clip.frame_count))]
    frames = [frame[..., :4] for frame in frames]
    still = Motion((0, 0), {name: Curve(float(name in ("scale_x", "scale_y", "opacity"))) for name in CHANNELS})
    sprite = Sprite("Video", frames, still, np.arange(len(frames)), is_background=True)
    if folder := os.environ.get("ECHO_VIDEO_FOLDER"):
        video = Video(write_layer_video(Path(folder), [frame[..., :3] for frame in frames], clip.fps))
        sprite = replace(sprite, textures=frames[:1], texture_index=None, video=video)
    notes = [f"{box.name} {box.frame} {[round(value) for value in box.box]}" for box in job.boxes]
    notes.append(f"{settings.quality} {settings.tolerance} {settings.device}")
    return Scene(clip.width, clip.height, clip.fps, clip.frame_count, [sprite], job.source, clip.first, notes=notes)


def save(scene, folder, **_):
    folder.mkdir()
    scene_json.write(scene, folder)


Job.decompose, api.save = decompose, save
sys.exit(cli.main())
