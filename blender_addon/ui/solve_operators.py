"""The operators that make sprites, or remake them, with the core."""

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

from ..bridge.runner import Task
from ..editing import arrange
from ..importer.planes import sprites_in
from ..importer.stored import TOLERANCE, state
from ..sequencer import source
from ..tasks import rework, solve
from . import subject
from .base import HIDDEN, PATH_OPTIONS, Action, Context, OnSprite, OnStrip, sprite_names
from .preferences import machine_options
from .running import Job, session

PIECES = [
    ("WORDS", "Words", "Pieces that lie a word's space apart"),
    ("LETTERS", "Letters", "Every separate piece"),
    ("LINES", "Lines", "Each row of pieces"),
]


class SPRITES_OT_decompose(OnStrip, Job, bpy.types.Operator):
    """Split the strip into keyframed sprites, in a new scene. With no boxes, what is animated is found"""

    bl_idname, bl_label = "sprites.decompose", "Decompose"

    def task(self, context: Context) -> Task:
        return solve.decompose(subject.need_strip(context), machine_options(context))


class SPRITES_OT_find_sprites(OnStrip, Job, bpy.types.Operator):
    """Add a box for each animated element, for you to review before decomposing"""

    bl_idname, bl_label = "sprites.find_sprites", "Find Sprites"

    def task(self, context: Context) -> Task:
        return solve.find_sprites(subject.need_strip(context), machine_options(context))


class SPRITES_OT_import_result(Action, bpy.types.Operator):
    """Open a folder that the spritecore command wrote, over the active strip if it is of that video"""

    bl_idname, bl_label, bl_options = "sprites.import_result", "Import Result", {"UNDO"}

    directory: StringProperty(name="Folder", subtype="DIR_PATH", options=PATH_OPTIONS)

    def invoke(self, context: Context, event: bpy.types.Event) -> set[str]:
        if self.directory:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        folder = source.absolute(self.directory)
        outcome = solve.import_result(folder, subject.edit_scene(context), subject.source_strip(context))
        session.tell(self.bl_label, outcome)
        self.report({"INFO"}, " ".join([outcome.summary, *outcome.warnings]))


class SPRITES_OT_solve_again(OnSprite, Job, bpy.types.Operator):
    """Take this sprite's picture and keys afresh from the video, by its boxes. The others stay as they are"""

    bl_idname, bl_label = "sprites.solve_again", "Solve Again"

    def task(self, context: Context) -> Task:
        return solve.solve_again(*self.target(context), machine_options(context))


class SPRITES_OT_refit(OnSprite, Job, bpy.types.Operator):
    """Fit keys to the measured motion again, more or less closely. Keys that you have edited are left alone"""

    bl_idname, bl_label = "sprites.refit", "Refit Keys"

    tolerance: FloatProperty(**TOLERANCE)
    only_selected: BoolProperty(name="Only the Selected Sprite", options={"SKIP_SAVE"})

    def ask(self, context: Context, event: bpy.types.Event) -> set[str]:
        self.tolerance = state(subject.need_scene(context)).tolerance
        return context.window_manager.invoke_props_dialog(self)

    def task(self, context: Context) -> Task:
        scene = subject.need_scene(context)
        sprites = (
            arrange.sprites_of(self.target(context)[1]) if self.sprite or self.only_selected else sprites_in(scene)
        )
        return rework.refit(scene, sprites, self.tolerance)


class SPRITES_OT_split(OnSprite, Job, bpy.types.Operator):
    """Split the sprite into parts that each keep its motion"""

    bl_idname, bl_label = "sprites.split", "Split"

    pieces: EnumProperty(name="Into", items=PIECES)
    box: FloatVectorProperty(
        description="Or the part to cut off: X0, Y0, X1, Y1 in its texture", size=4, options=HIDDEN
    )

    def task(self, context: Context) -> Task:
        return rework.split(*self.target(context), self.pieces.lower(), self.box[:] if any(self.box) else ())


class SPRITES_OT_merge(OnSprite, Job, bpy.types.Operator):
    """Make one sprite of sprites that move together"""

    bl_idname, bl_label = "sprites.merge", "Merge"

    other: StringProperty(
        name="With",
        description="Another sprite's name. All the selected sprites if empty",
        search=sprite_names,
        options={"SKIP_SAVE"},
    )

    def ask(self, context: Context, event: bpy.types.Event) -> set[str]:
        if self.other or len(arrange.selected(subject.need_scene(context))) > 1:
            return self.execute(context)
        return context.window_manager.invoke_props_dialog(self)

    def task(self, context: Context) -> Task:
        scene, sprite = self.target(context)
        return rework.merge(
            scene, [sprite, *([arrange.find(scene, self.other)] if self.other else arrange.selected(scene))]
        )


CLASSES = (
    SPRITES_OT_decompose,
    SPRITES_OT_find_sprites,
    SPRITES_OT_import_result,
    SPRITES_OT_solve_again,
    SPRITES_OT_refit,
    SPRITES_OT_split,
    SPRITES_OT_merge,
)
