"""Write each format into its folder of the staged version."""

import pyblish.api

from spritecore.formats import exports
from spritecore.publish.collect import FAMILY


class ExtractDeliverable(pyblish.api.InstancePlugin):
    order = pyblish.api.ExtractorOrder
    families = [FAMILY]  # noqa: RUF012 - pyblish insists on a list

    def process(self, instance: pyblish.api.Instance) -> None:
        context = instance.context
        context.data["progress"].advance(f"Exporting {instance.name}", context.index(instance) / len(context))
        instance.data["folder"].mkdir()
        exports.write_publishable(context.data["scene"], instance.name, instance.data["folder"])
