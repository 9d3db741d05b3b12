"""The commands that work on generated clips: sample and bench."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from spritecore import api
from spritecore.bench.plan import Plan
from spritecore.cli.report import Reporter
from spritecore.cli.solve import settings_from
from spritecore.formats.staging import staged
from spritecore.model.limits import check_size
from spritecore.model.storage import boxes_json


def sample(arguments: Namespace, reporter: Reporter) -> Path:
    if arguments.size:
        check_size("The sample", *arguments.size)
    from spritecore.bench.sample import sample_ad

    with staged(arguments.output, arguments.overwrite) as staging:
        scene, boxes = sample_ad(arguments.size) if arguments.size else sample_ad()
        api.render_video(scene, staging / "clip.mp4", progress=reporter)
        boxes_json.write(boxes, staging / "boxes.json")
    return arguments.output


def bench(arguments: Namespace, reporter: Reporter) -> Path:
    plan = Plan(**{field.name: getattr(arguments, field.name) for field in fields(Plan)})
    with staged(arguments.output, arguments.overwrite) as staging:
        from spritecore.bench.runner import run

        for line in run(plan, settings_from(arguments), staging, reporter):
            reporter.say(line)
    return arguments.output
