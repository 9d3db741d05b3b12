"""The add-on's preferences, and setting up the core from them."""

import bpy
from bpy.props import EnumProperty, StringProperty

from ..bridge import environment
from ..bridge.runner import Task
from ..model.errors import SpriteError
from ..tasks.set_up import set_up_core
from .base import Context
from .running import Job, preferences, session
from .widgets import button, job_status, paragraph

DEVICES = [
    ("auto", "Automatic", "An NVIDIA card if there is one, and else the processor"),
    ("cpu", "CPU", "The processor"),
    ("cuda", "CUDA", "An NVIDIA card"),
    ("mps", "Apple GPU", "Apple Silicon's GPU"),
]


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__.rpartition(".")[0]

    core: StringProperty(
        name="Core",
        description="The spritecore command, or its environment's folder. Leave it empty for the one set up here",
        subtype="FILE_PATH",
    )
    device: EnumProperty(name="Device", items=DEVICES)
    segmenter: StringProperty(
        name="Segmenter", description="Another SAM 2.1 model or folder, or none to work on colour alone"
    )
    plugins: StringProperty(
        name="Publish Plug-ins", description="A folder of your studio's own pyblish plug-ins", subtype="DIR_PATH"
    )

    def draw(self, context: Context) -> None:
        layout = self.layout
        if problem := core_problem(context):
            paragraph(layout, context, problem, "ERROR")
        else:
            layout.label(text=environment.find_core(self.core)[0], icon="CHECKMARK", translate=False)
        set_up_button(layout, context)
        if session.label == SPRITES_OT_set_up_core.bl_label:
            job_status(layout, context)
        layout.use_property_split = True
        for name in ("core", "device", "segmenter", "plugins"):
            layout.prop(self, name)


class SPRITES_OT_set_up_core(Job, bpy.types.Operator):
    """Download and install the core, or update it: about 2 GB on disk, or 6 GB for an NVIDIA card"""

    bl_idname, bl_label, bl_options = "sprites.set_up_core", "Set Up Core", set[str]()
    stops_on_escape = False  # it takes minutes, in which the user presses Esc for other things

    def program(self, context: Context) -> list[str]:
        if not bpy.app.online_access:
            raise SpriteError("Setting up downloads the core's libraries. Allow Online Access in Preferences > System.")
        return environment.installer()

    def task(self, context: Context) -> Task:
        return set_up_core()


def core_problem(context: Context) -> str | None:
    try:
        environment.find_core(preferences(context).core)
    except SpriteError as error:
        return str(error)
    return None


def set_up_button(layout: bpy.types.UILayout, context: Context) -> None:
    if not bpy.app.online_access:
        layout.prop(context.preferences.system, "use_online_access", text="Allow Online Access")
    if not session.runner:
        row = layout.row()
        row.enabled = bpy.app.online_access
        button(row, "set_up_core", icon="IMPORT")


def machine_options(context: Context) -> list[str]:
    chosen = preferences(context)
    return [f"--device={chosen.device}", *([f"--segmenter={chosen.segmenter}"] if chosen.segmenter else [])]


CLASSES = (Preferences, SPRITES_OT_set_up_core)
