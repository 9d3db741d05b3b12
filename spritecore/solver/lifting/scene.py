"""The order of the Lift step, and the scene that comes of it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby

import numpy as np

from spritecore.model.clip import Clip
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite
from spritecore.render.pixels import premultiply, to_straight
from spritecore.solver.lifting.frames import FramePass
from spritecore.solver.lifting.holds import held_between_frames
from spritecore.solver.lifting.ownership import VIDEO, Owners
from spritecore.solver.lifting.roles import plan
from spritecore.solver.lifting.stills import ShotSpan, over_video
from spritecore.solver.lifting.touch_ups import touched_up
from spritecore.solver.lifting.working_scene import WorkingScene
from spritecore.solver.result.videos import temporary_video
from spritecore.solver.timeline.scan import Scan
from spritecore.solver.timeline.transparency import Flattened


def lift(
    scene: Scene,
    clip: Clip,
    scanned: Scan,
    shots: Sequence[ShotSpan],
    boxed: Sequence[int] | None,
    report: Callable[[float], None],
) -> Scene:
    """The scene, showing what the clip shows. With `boxed`, the positions of the user's sprites, others stay behind."""
    live = _shots_on(shots, [shot.is_live for shot in shots]) > 0
    underlay, clip = (clip.colour, clip.whole) if isinstance(clip, Flattened) else ((0, 0, 0), clip)
    if boxed is not None:  # over footage, nothing was looked for that the boxes did not ask for
        boxed = [
            k
            for k, each in enumerate(scene.sprites)
            if k in boxed or (shots[each.shot].is_live and not each.is_background)
        ]
    small = WorkingScene(scene, scanned, shots, underlay)
    roles, owners = plan(small, np.flatnonzero(~live).tolist(), boxed)
    filmed = _filmed(shots, {scene.sprites[k].shot for k in roles.staying}, owners)
    behind = replace(scene, sprites=[scene.sprites[k] for k in roles.behind])
    scene = over_video(scene, shots, filmed)
    stills = [k for k, sprite in enumerate(scene.sprites) if sprite.is_background and not filmed[sprite.shot]]
    kept = sorted(stills + roles.lifted)
    work = FramePass(clip, scene, kept, scanned)
    shown, dissolving = _shots_on(shots, filmed) > 0, _shots_on(shots, [True] * len(shots)) > 1

    def bare_frames(frames: Sequence[int]) -> Iterator[np.ndarray]:
        waiting = np.zeros((scene.height, scene.width, 4 if clip.has_alpha else 3), np.uint8)
        for is_live, run in groupby(frames, live.__getitem__):
            part = list(run)
            made = work.over_footage(part) if is_live else work.over_graphics(part, behind, owners, shown, dissolving)
            for frame, picture in zip(part, made, strict=True):
                report(frame / scene.frame_count)
                # Under a still the video waits, so that it holds no copy of that still. With alpha it is empty there.
                if shown[frame] and not dissolving[frame] and not clip.has_alpha:
                    waiting = picture
                yield picture if shown[frame] else waiting

    sprites = []
    if any(filmed):
        shot = filmed.index(True)
        middle = (shots[shot].first + shots[shot].end) // 2
        video = _video_layer(bare_frames(range(scene.frame_count)), scene.fps, shot, middle)
        sprites.append(replace(video, invented=work.invented, confidence=round(1 - float(work.invented.mean()), 3)))
    else:
        deque(bare_frames(sorted(owners)), maxlen=0)
    sprites += [touched_up(scene.sprites[k], work.cuttings[k], scene.frame_count) for k in kept]
    report(1)
    return held_between_frames(small.showing(replace(scene, sprites=sprites)), owners)


def _filmed(shots: Sequence[ShotSpan], with_sprites: set[int], owners: Owners) -> list[bool]:
    """Which shots need the video: those that are live, or have sprites that stay behind, or an unexplained frame."""
    filmed = [shot.is_live or number in with_sprites for number, shot in enumerate(shots)]
    unexplained = (frame for frame, found in owners.items() if (found == VIDEO).any())
    holders = ([k for k, shot in enumerate(shots) if shot.first <= frame < shot.end] for frame in unexplained)
    # A dissolve is in two shots, and either will do. So it is looked at last.
    for numbers in sorted(holders, key=len):
        filmed[numbers[0]] |= not any(filmed[k] for k in numbers)
    return filmed


def _shots_on(shots: Sequence[ShotSpan], chosen: Sequence[bool]) -> np.ndarray:
    """(frames,) how many of the chosen shots each belongs to."""
    counts = np.zeros(shots[-1].end, int)
    for shot in compress(shots, chosen):
        counts[shot.first : shot.end] += 1
    return counts


def _video_layer(frames: Iterator[np.ndarray], fps: float, shot: int, poster_frame: int) -> Sprite:
    poster = []

    def watched() -> Iterator[np.ndarray]:
        for frame, picture in enumerate(frames):
            if frame == poster_frame:
                poster.append(to_straight(premultiply(picture)))
            yield picture

    video = temporary_video(watched(), fps)
    return Sprite("Background", poster, Motion.of(), shot=shot, is_background=True, video=video)
