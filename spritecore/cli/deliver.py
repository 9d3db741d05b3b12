"""The commands that turn a result into deliverables: render, export and publish."""

from argparse import Namespace
from pathlib import Path

from spritecore import api
from spritecore.cli.report import Reporter
from spritecore.media.sequence import STILL_SUFFIXES


def render(arguments: Namespace, reporter: Reporter) -> Path:
    scene = api.load(arguments.result)
    backgrounds = [sprite.name for sprite in scene.sprites if sprite.is_background and arguments.no_background]
    api.render_video(
        scene,
        arguments.output,
        hide=arguments.hide + backgrounds,
        sound=not arguments.no_sound,
        overwrite=arguments.overwrite,
        device=arguments.device,
        progress=reporter,
    )
    suffix = arguments.output.suffix.lower()
    source = Path(scene.source) if scene.source and not arguments.no_sound else None
    if source and not source.exists() and not {suffix, source.suffix.lower()} & {".gif", *STILL_SUFFIXES}:
        reporter.note(f"The source, {source}, is no longer there, so the video has no sound.")
    if suffix in (".mp4", ".mkv"):
        if backgrounds or not scene.sprites[0].is_background:
            reporter.note("H.264 has no alpha, so what is transparent is black. A .mov or .webm keeps it.")
        if scene.width % 2 or scene.height % 2:
            reporter.note("H.264 needs an even size, so the last row or column of pixels is repeated.")
    return arguments.output


def export(arguments: Namespace, reporter: Reporter) -> Path:
    scene = api.load(arguments.result)
    reporter.advance("Exporting", 0)
    api.export(scene, arguments.format, arguments.output, overwrite=arguments.overwrite)
    return arguments.output


def publish(arguments: Namespace, reporter: Reporter) -> Path:
    from spritecore.publish.runner import publish

    reporter.advance("Checking", 0)
    published = publish(
        arguments.result, arguments.to, arguments.formats, arguments.plugins, arguments.strict, reporter
    )
    for warning in published.warnings:
        reporter.note(warning)
    return published.folder
