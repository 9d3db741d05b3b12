"""What there is to publish: the scene, and an instance for each format."""

import pyblish.api

from spritecore.formats import scene_json

FAMILY = "sprites"


class CollectScene(pyblish.api.ContextPlugin):
    order = pyblish.api.CollectorOrder - 0.4

    def process(self, context: pyblish.api.Context) -> None:
        context.data["scene"] = scene_json.load(context.data["result"])


class CollectDeliverables(pyblish.api.ContextPlugin):
    order = pyblish.api.CollectorOrder - 0.3

    def process(self, context: pyblish.api.Context) -> None:
        for name in context.data["formats"]:
            context.create_instance(name, family=FAMILY, families=[name], folder=context.data["staging"] / name)
