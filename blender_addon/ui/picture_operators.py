"""The operators that change what a sprite shows."""

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from ..editing import pictures, text
from ..importer import videos
from ..importer.stored import state
from ..sequencer import source
from . import subject
from .base import FRESH, HIDDEN, PATH_OPTIONS, Action, Asking, Browsing, Context, Edit, OnSprite, choices

ALIGNMENTS = choices(
    AUTO="As the old one seems to be", LEFT="Keep the left edge", CENTER="Keep the centre", RIGHT="Keep the right edge"
)


class SPRITES_OT_replace_image(OnSprite, Browsing, Edit, bpy.types.Operator):
    """Show an image file in the sprite's place, with its motion and the image's own proportions"""

    bl_idname, bl_label = "sprites.replace_image", "Replace with Image"

    align: EnumProperty(name="Align", items=ALIGNMENTS)
    filter_image: BoolProperty(default=True, options=HIDDEN)
    filter_folder: BoolProperty(default=True, options=HIDDEN)

    def run(self, context: Context) -> None:
        scene, sprite = self.target(context)
        was_footage = state(sprite).is_background and videos.movie_of(sprite) is not None
        pictures.replace(scene, sprite, source.absolute(self.filepath), self.align)
        if was_footage:
            self.report({"WARNING"}, "What was not boxed went with the video. To keep it, box it and decompose again.")


class SPRITES_OT_replace_text(OnSprite, Asking, Edit, bpy.types.Operator):
    """Put a text object in the sprite's place, with its colour, size and motion"""

    bl_idname, bl_label = "sprites.replace_text", "Replace with Text"
    bl_property = "text"

    text: StringProperty(name="Text", options=FRESH)
    align: EnumProperty(name="Align", items=ALIGNMENTS)
    font: StringProperty(description="A font file, to be packed", subtype="FILE_PATH", options=PATH_OPTIONS | HIDDEN)

    def run(self, context: Context) -> None:
        text.replace(*self.target(context), self.text, source.absolute(self.font) if self.font else None, self.align)


class SPRITES_OT_set_font(OnSprite, Browsing, Edit, bpy.types.Operator):
    """Choose the text's font, which is packed into the .blend"""

    bl_idname, bl_label = "sprites.set_font", "Set Font"

    filter_font: BoolProperty(default=True, options=HIDDEN)
    filter_folder: BoolProperty(default=True, options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        return context.preferences.filepaths.font_directory

    def run(self, context: Context) -> None:
        text.set_font(*self.target(context), source.absolute(self.filepath))


class SPRITES_OT_save_texture(OnSprite, Browsing, Action, bpy.types.Operator):
    """Save the sprite's picture as a PNG, to paint it in another program"""

    bl_idname, bl_label, bl_options = "sprites.save_texture", "Save Texture", {"UNDO"}

    overwrite: BoolProperty(options=HIDDEN)
    check_existing: BoolProperty(default=True, options=HIDDEN)

    def suggestion(self, context: Context) -> str:
        self.overwrite = True  # the file browser asks
        sprite = subject.active_sprite(context)
        return (state(sprite).texture_path or f"{bpy.path.clean_name(sprite.name)}.png") if sprite else ""

    def run(self, context: Context) -> None:
        paths = pictures.save(self.target(context)[1], source.absolute(self.filepath), self.overwrite)
        self.report({"INFO"}, f"Saved {paths[0]}" + f" and {len(paths) - 1} more" * (len(paths) > 1))


class SPRITES_OT_reload_texture(OnSprite, Edit, bpy.types.Operator):
    """Read the sprite's picture back from where Save Texture put it"""

    bl_idname, bl_label = "sprites.reload_texture", "Reload Texture"

    def run(self, context: Context) -> None:
        pictures.reload(*self.target(context))


class SPRITES_OT_drop_touch_ups(OnSprite, Edit, bpy.types.Operator):
    """Delete the pictures that stand in for the sprite on single frames, so that it shows its own on all"""

    bl_idname, bl_label = "sprites.drop_touch_ups", "Drop Touch-ups"

    def run(self, context: Context) -> None:
        pictures.drop_touch_ups(*self.target(context))


CLASSES = (
    SPRITES_OT_replace_image,
    SPRITES_OT_replace_text,
    SPRITES_OT_set_font,
    SPRITES_OT_save_texture,
    SPRITES_OT_reload_texture,
    SPRITES_OT_drop_touch_ups,
)
