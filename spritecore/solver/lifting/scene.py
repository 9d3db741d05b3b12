"""The order of the Lift step, and the scene that comes of it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from spritecore.model.clip import Clip
from spritecore.model.content import Video
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite
from spritecore.render.pixels import premultiply, to_straight
from spritecore.solver.lifting.frames import FramePass
from spritecore.solver.lifting.ownership import VIDEO, find_owners, shrunk
from spritecore.solver.lifting.selection import rests, scraps_among, with_those_in_front
from spritecore.solver.lifting.stills import ShotSpan, over_video
from spritecore.solver.lifting.touch_ups import touched_up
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
    live = _on_frames(shots, [shot.is_live for shot in shots])
    underlay, clip = (clip.colour, clip.whole) if isinstance(clip, Flattened) else ((0, 0, 0), clip)
    scene, lifted, owners = _planned(scene, scanned, shots, boxed, underlay)
    behind = replace(scene, sprites=[sprite for k, sprite in enumerate(scene.sprites) if k not in lifted])
    filmed = _filmed(shots, behind, [frame for frame, found in owners.items() if (found == VIDEO).any()])
    scene = over_video(scene, shots, filmed)
    work = FramePass(clip, scene, lifted, scanned)
    shown, dissolving = _on_frames(shots, filmed), _on_frames(shots, [True] * len(shots), 2)
    backdrops: list[Sprite] = []
    if any(filmed):

        def stream() -> Iterator[np.ndarray]:
            for is_live, run in groupby(range(scene.frame_count), live.__getitem__):
                frames = list(run)
                made = (
                    work.over_footage(frames)
                    if is_live
                    else work.over_graphics(frames, behind, owners, shown, dissolving)
                )
                for frame, picture in zip(frames, made, strict=True):
                    report(frame / scene.frame_count)
                    yield picture

        backdrops = [_video_layer(stream(), scene.fps, filmed.index(True))]
        backdrops[0] = replace(
            backdrops[0], invented=work.invented, confidence=round(1 - float(work.invented.mean()), 3)
        )
    else:
        for done, _ in enumerate(work.over_graphics(sorted(owners), behind, owners, shown, dissolving)):
            report(done / len(owners))
    sprites = [
        touched_up(sprite, work.cuttings[k], scene.frame_count) if k in lifted else sprite
        for k, sprite in enumerate(scene.sprites)
        if k in lifted or (sprite.is_background and not filmed[sprite.shot])
    ]
    report(1)
    return replace(scene, sprites=backdrops + sprites)


def _filmed(shots: Sequence[ShotSpan], behind: Scene, unexplained: list[int]) -> list[bool]:
    """Which shots need the video: those that are live, or have a sprite that stays behind or an unexplained frame."""
    left = {sprite.shot for sprite in behind.sprites if not sprite.is_background}
    filmed = [shot.is_live or number in left for number, shot in enumerate(shots)]
    # A dissolve is in two shots, and either will do. So it is looked at last.
    holders = ([k for k, shot in enumerate(shots) if shot.first <= frame < shot.end] for frame in unexplained)
    for numbers in sorted(holders, key=len):
        filmed[numbers[0]] |= not any(filmed[k] for k in numbers)
    return filmed


def _on_frames(shots: Sequence[ShotSpan], chosen: Sequence[bool], least: int = 1) -> np.ndarray:
    """(frames,) whether each belongs to this many of the chosen shots."""
    frames = np.arange(shots[-1].end)
    return (
        sum(
            (each * ((shot.first <= frames) & (frames < shot.end)) for shot, each in zip(shots, chosen, strict=True)),
            0 * frames,
        )
        >= least
    )


def _planned(
    scene: Scene, scanned: Scan, shots: Sequence[ShotSpan], boxed: Sequence[int] | None, underlay: Sequence[int]
) -> tuple[Scene, list[int], dict[int, np.ndarray]]:
    """The scene less its scraps, the positions of the sprites to lift, and the owners of what is wrong.

    A found sprite that never rests is first left out. It was a scrap if other sprites then claim its pixels.
    """
    frames = np.flatnonzero(~_on_frames(shots, [shot.is_live for shot in shots])).tolist()

    def plan(left_out: set[int]) -> tuple[Scene, list[int], dict[int, np.ndarray]]:
        kept = [k for k in range(len(scene.sprites)) if k not in left_out]
        trial = replace(scene, sprites=[scene.sprites[k] for k in kept])
        lifted = [place for place, sprite in enumerate(trial.sprites) if not sprite.is_background]
        if boxed is not None:
            lifted = with_those_in_front(shrunk(trial, scanned.factor), [kept.index(k) for k in boxed])
        return trial, lifted, find_owners(trial, lifted, scanned, frames, underlay)

    suspects = {
        k
        for k, sprite in enumerate(scene.sprites)
        if not (sprite.is_background or sprite.video or shots[sprite.shot].is_live or k in (boxed or ()))
        and not rests(sprite, scene)
    }
    without, _, owners = planned = plan(suspects)
    scraps = scraps_among(shrunk(scene, scanned.factor), suspects, without, owners)
    return planned if scraps == suspects else plan(scraps)


def _video_layer(frames: Iterator[np.ndarray], fps: float, shot: int) -> Sprite:
    from spritecore.media.layer_video import write_layer_video  # FFmpeg, which a scene of stills does not need

    folder, first = tempfile.TemporaryDirectory(prefix="spritecore-"), next(frames)
    video = Video(write_layer_video(Path(folder.name), chain([first], frames), fps), keeper=folder)
    return Sprite(
        "Background", [to_straight(premultiply(first))], Motion.of(), shot=shot, is_background=True, video=video
    )
