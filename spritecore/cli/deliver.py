"""The commands that turn a result into deliverables: render, export and publish."""

from argparse import Namespace
from pathlib import Path

from spritecore import api
from spritecore.cli.report import Reporter
from spritecore.formats.losses import video_losses


def render(arguments: Namespace, reporter: Reporter) -> Path:
    scene = api.load(arguments.result)
    backgrounds = [sprite.name for sprite in scene.sprites if sprite.is_background and arguments.no_background]
    hide, sound = arguments.hide + backgrounds, not arguments.no_sound
    api.render_video(
        scene,
        arguments.output,
        hide=hide,
        sound=sound,
        quality=arguments.quality,
        overwrite=arguments.overwrite,
        rendered=arguments.rendered,
        progress=reporter,
    )
    for loss in video_losses(scene, arguments.output.suffix, hide, sound):
        reporter.note(loss)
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
        arguments.result,
        arguments.to,
        arguments.formats,
        arguments.plugins,
        arguments.strict,
        reporter,
        quality=arguments.quality,
        left_out=arguments.left_out,
        rendered=arguments.rendered,
    )
    for warning in published.warnings:
        reporter.note(warning)
    return published.folder
