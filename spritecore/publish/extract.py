"""Write each format into its folder of the staged version."""

from functools import partial
from pathlib import Path

import pyblish.api

from spritecore.formats import exports, movie
from spritecore.formats.rendered import open_rendered
from spritecore.model.notices import passing_warnings_to
from spritecore.model.scene import Scene
from spritecore.model.settings import Silent
from spritecore.publish.collect import FAMILY


class ExtractDeliverable(pyblish.api.InstancePlugin):
    order = pyblish.api.ExtractorOrder
    families = [FAMILY]  # noqa: RUF012 - pyblish insists on a list

    def process(self, instance: pyblish.api.Instance) -> None:
        context, folder = instance.context, instance.data["folder"]
        context.data["progress"].advance(f"Exporting {instance.name}", context.index(instance) / len(context))
        folder.mkdir()
        scene = context.data["scene"]
        with passing_warnings_to(lambda sentence: self.log.warning("%s: %s", instance.name, sentence)):
            if instance.name in exports.VIDEOS:
                render = _renderer(scene, context.data["rendered"])
                movie.write(
                    scene, render, folder / f"animation.{instance.name}", True, Silent(), context.data["quality"]
                )
            else:
                exports.write(scene, instance.name, folder)


def _renderer(scene: Scene, rendered: Path | None) -> movie.Renderer:
    if rendered:
        return open_rendered(rendered, scene)
    from spritecore.render.composite import render

    return partial(render, scene)
