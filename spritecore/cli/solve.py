"""The commands that read clips: decompose, detect and probe."""

import os
from argparse import Namespace
from collections import Counter
from dataclasses import fields, replace
from pathlib import Path

from spritecore import api
from spritecore.cli.report import Reporter, explain
from spritecore.cli.summary import headline, summarise
from spritecore.formats.staging import check_file, check_folder, check_spared, staged_file
from spritecore.formats.wording import counted
from spritecore.job import Job, prepare
from spritecore.media.sequence import is_same_sequence
from spritecore.media.video import VideoClip, open_clip
from spritecore.model.errors import SpriteError
from spritecore.model.scene import Scene
from spritecore.model.settings import Settings
from spritecore.model.storage import boxes_json
from spritecore.model.storage.json_file import read_json


def decompose(arguments: Namespace, reporter: Reporter) -> Path:
    if len(arguments.clips) > 1:
        _decompose_batch(arguments, reporter)
    else:
        job = _prepare(arguments.clips[0], arguments, reporter)
        summarise(_solve(job, arguments.output, arguments, reporter), reporter)
    return arguments.output


def detect(arguments: Namespace, reporter: Reporter) -> Path:
    check_spared(arguments.clip, arguments.output)
    check_file(arguments.output, arguments.overwrite)
    clip = open_clip(arguments.clip, arguments.fps, **_overrides(arguments))
    boxes = api.detect(clip, frames=arguments.frames, settings=settings_from(arguments), progress=reporter)
    with staged_file(arguments.output, arguments.overwrite, is_editable=True) as staging:
        boxes_json.write(boxes, staging)
    if not boxes:
        reporter.note("No animated elements were found. Box what you want as a sprite.")
    for box in boxes:
        reporter.say(f"  {box.frame}:{','.join(f'{value:.0f}' for value in box.box)}  {box.name or ''}".rstrip())
    return arguments.output


def probe(arguments: Namespace, reporter: Reporter) -> None:
    clip = open_clip(arguments.clip, arguments.fps)
    facts = {name: getattr(clip, name) for name in ("width", "height", "fps", "frame_count")}
    reporter.as_json = True
    reporter.send("probe", **facts, **(clip.storage if isinstance(clip, VideoClip) else {}))


def _prepare(path: Path, arguments: Namespace, reporter: Reporter) -> Job:
    reporter.advance("Opening the clip", 0)
    clip = open_clip(path, arguments.fps, **_overrides(arguments))
    boxes = []
    if arguments.boxes is not None:
        boxes = boxes_json.load(_boxes_path(arguments.boxes, path), (clip.width, clip.height))
    return replace(prepare(clip, boxes + arguments.box, arguments.frames), overrides=(*_overrides(arguments).values(),))


def _overrides(arguments: Namespace) -> dict[str, str | None]:
    return {name: getattr(arguments, name) for name in ("matrix", "colour_space", "ocio", "alpha")}


def _solve(job: Job, output: Path, arguments: Namespace, reporter: Reporter, keep_earlier: bool = False) -> Scene:
    check_spared(job.source, output)
    check_folder(output, arguments.overwrite or keep_earlier)
    reporter.advance("Loading the solver", 0)
    scene = job.decompose(settings_from(arguments), reporter)
    reporter.advance("Writing the result", 1)
    api.save(scene, output, overwrite=arguments.overwrite, keep_earlier=keep_earlier, source=job.clip)
    return scene


def _decompose_batch(arguments: Namespace, reporter: Reporter) -> None:
    """One process, so that libraries and models load once. A failure costs only its own clip."""
    if (arguments.output / "scene.json").exists():
        raise SpriteError(f"{arguments.output} is itself a result. Name a folder to hold a result for each clip.")
    first, second = arguments.clips[:2]
    if is_same_sequence(first, second):  # a shell has expanded *.png
        raise SpriteError(f"{first} and {second} are of one image sequence. Give only its first image, or its folder.")
    names = _result_names(arguments.clips)
    outcomes: Counter[str] = Counter()
    for position, (path, name) in enumerate(names.items()):
        reporter.begin_part(position, len(names), name)
        output = arguments.output / name
        try:
            job = _prepare(path, arguments, reporter)
            earlier = None if arguments.overwrite else _earlier_job(path, output)
            if earlier == job.digest(settings_from(arguments)):
                outcomes["skipped"] += 1
                reporter.say(f"{name}: already done")
                continue
            scene = _solve(job, output, arguments, reporter, keep_earlier=earlier is not None)
        except Exception as error:
            outcomes["failed"] += 1
            reporter.error(f"{name}: {explain(error)}")
            continue
        outcomes["done"] += 1
        lowest = min(sprite.confidence for sprite in scene.sprites)
        reporter.say(f"{name}: {headline(scene)}, lowest confidence {lowest:.0%}")
        for note in scene.notes:
            reporter.note(f"{name}: {note}")
    tally = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in ("done", "skipped", "failed"))
    message = f"{counted(len(names), 'clip')}: {tally}."
    if outcomes["failed"]:
        raise SpriteError(f"{message} The same command tries the failed ones again.")
    reporter.send("note", message=message)
    reporter.say(message)


def _result_names(clips: list[Path]) -> dict[Path, str]:
    """Each clip's stem; or, where two share one, as much of its path as tells them apart."""
    paths = {clip: Path(os.path.normpath(clip.absolute())) for clip in clips}
    for depth in range(1, max(len(path.parts) for path in paths.values())):
        for suffixed in (False, True):
            names = {
                clip: "-".join([*path.parts[1:][-depth:-1], path.name if suffixed else path.stem])
                for clip, path in paths.items()
            }
            if len({name.casefold() for name in names.values()}) == len(set(paths.values())):
                return names
    raise SpriteError("Two of the clips have names that differ only in case. Rename one.")


def _earlier_job(clip: Path, output: Path) -> str | None:
    """The digest of the job that wrote this clip's result, or None if `output` holds no result of this clip."""
    path = output / "scene.json"
    header = read_json(path) if path.is_file() else None
    if not isinstance(header, dict) or Path(str(header.get("source"))).resolve() != clip.resolve():
        return None
    return str(header.get("job", ""))


def _boxes_path(template: str, clip: Path) -> Path:
    if Path(template).exists():
        return Path(template)
    return Path(str(clip.parent).join(part.replace("{stem}", clip.stem) for part in template.split("{folder}")))


def settings_from(arguments: Namespace) -> Settings:
    names = {field.name for field in fields(Settings)}
    return Settings(**{name: value for name, value in vars(arguments).items() if name in names})
