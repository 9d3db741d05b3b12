"""The bpy wheel draws nothing, so the panels draw into a layout that checks each call against this release's API."""

from types import SimpleNamespace

import bpy
import pytest


class Layout:
    def __init__(self, drawn):
        self.drawn = drawn

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*arguments, **settings):
            assert set(settings) <= set(parameters.keys())
            assert "icon" not in settings or settings["icon"] in parameters["icon"].enum_items
            self.drawn += [settings.get("text", ""), *filter(None, [settings.get("icon")])]
            if name in ("prop", "prop_enum"):
                arguments[0].path_resolve(arguments[1]) if "[" in arguments[1] else getattr(*arguments[:2])
            if name.startswith("operator"):
                group, operator = arguments[0].split(".")
                self.drawn.append(operator)
                return Settings(getattr(getattr(bpy.ops, group), operator).get_rna_type().properties.keys())
            return Layout(self.drawn)

        return call


class Settings:
    def __init__(self, names):
        vars(self)["names"] = names

    def __setattr__(self, name, value):
        assert name in self.names


class Context:
    def __init__(self, space):
        self.area, self.region = SimpleNamespace(type=space), SimpleNamespace(width=2000)

    def __getattr__(self, name):
        return getattr(bpy.context, name)


def draw_all(studio, space):
    drawn, context = [], Context(space)
    for each in (
        each for name in ("source", "sprite", "effect") for each in studio.module(f"ui.{name}_panels").CLASSES
    ):
        is_here = getattr(each, "bl_space_type", space) == space
        if hasattr(each, "draw") and is_here and (not hasattr(each, "poll") or each.poll(context)):
            each.draw(SimpleNamespace(layout=Layout(drawn)), context)
    return drawn


def listed(studio, scene):
    """The names in the list of sprites, from the top, and all that its rows draw."""
    rows, listing = [], studio.module("ui.sprite_panels").SPRITES_UL_sprites
    flags, places = listing.filter_items(SimpleNamespace(filter_name="", bitflag_filter_item=1), None, scene, "objects")
    shown = [each for _, flag, each in sorted(zip(places, flags, scene.objects, strict=True)) if flag]
    for each in shown:
        listing.draw_item(None, None, Layout(rows), scene, each, 0, None, "")
    return [each.name for each in shown], rows


def test_the_sequencers_panels_follow_the_work(studio):
    assert "Select a movie strip or an image sequence." in draw_all(studio, "SEQUENCE_EDITOR")
    strip = studio.add_movie()
    assert "With no boxes, Decompose finds what is animated." in draw_all(studio, "SEQUENCE_EDITOR")
    bpy.ops.sprites.add_box(frame=0, box=(0, 0, 9, 9))
    bpy.ops.sprites.import_result(directory=str(studio.material / "ad"))
    assert {"remove_box", "make_strips", "replace_image"} <= set(draw_all(studio, "SEQUENCE_EDITOR"))
    strip.use_reverse_frames = True
    assert any("is reversed" in text for text in draw_all(studio, "SEQUENCE_EDITOR"))


@pytest.mark.parametrize("space", ["SEQUENCE_EDITOR", "VIEW_3D"])
def test_notes_confidence_and_doubtful_frames_are_shown(studio, space):
    scene = studio.load("oddities")
    if space == "VIEW_3D":
        bpy.ops.sprites.edit()
    scene.sprite_controls.active = scene.objects.find("Leaning")
    assert {"A note from the core.", "Doubtful: 4-5, 10"} <= set(draw_all(studio, space))
    bpy.ops.sprites.replace_text(sprite="Coin", text="Hi")
    assert "set_font" in draw_all(studio, space)

    names, rows = listed(studio, scene)
    assert names == studio.order()[::-1]
    assert [text for text in rows if "%" in text] == ["100%"] * 4 + ["40%", "100%"]


def test_groups_effects_touch_ups_and_a_missing_video_are_shown(studio):
    scene = studio.build("combined")
    studio.open(scene)
    scene.sprite_controls.active = scene.objects.find("Card")
    fields = {"Width", "Progress", "Gain", "Pixels", "Scene's Shutter", "key_effect", "2 touch-ups"}
    assert fields <= set(draw_all(studio, "VIEW_3D"))
    bpy.ops.sprites.select_window()
    assert fields <= set(draw_all(studio, "VIEW_3D"))
    bpy.context.object.sprite_controls.extent = 250, 50
    assert bpy.data.objects["Card Window"].scale[:2] == (2.5, 0.5)
    scene.sprite_controls.active = scene.objects.find("Group")
    assert "replace_image" not in draw_all(studio, "VIEW_3D")

    assert listed(studio, scene)[0] == ["Group", "Card", "Footage"]
    assert {"BRUSH_DATA", "SHADERFX", "FILE_MOVIE"} <= set(listed(studio, scene)[1])
    studio.module("importer.videos").path_of(bpy.data.objects["Footage"]).unlink()
    assert "LIBRARY_DATA_BROKEN" in listed(studio, scene)[1]
    assert any("video of Footage is missing" in text for text in draw_all(studio, "VIEW_3D"))


def test_the_preferences_offer_to_set_up_a_missing_core(studio, monkeypatch):
    monkeypatch.setenv("SPRITECORE", "no-such-program")
    drawn, kept = [], bpy.context.preferences.addons[studio.package].preferences
    settings = {name: getattr(kept, name) for name in kept.bl_rna.properties.keys()}  # noqa: SIM118
    type(kept).draw(SimpleNamespace(layout=Layout(drawn), **settings), Context("PREFERENCES"))
    assert {"set_up_core", "Allow Online Access"} <= set(drawn)
    assert any("no-such-program" in text for text in drawn)


def test_edit_sprites_borrows_the_sequencers_areas_and_gives_them_back(studio):
    studio.load()
    preview, timeline = bpy.context.screen.areas[:2]
    preview.type = timeline.type = "SEQUENCE_EDITOR"
    preview.spaces.active.view_type = "PREVIEW"
    workspace = studio.module("ui.workspace")
    borrowed = workspace._borrow_areas(bpy.context)
    assert (preview.type, timeline.type) == ("VIEW_3D", "DOPESHEET_EDITOR")
    assert preview.spaces.active.shading.use_compositor == "ALWAYS"
    workspace._return_areas(bpy.context, borrowed)
    assert (preview.spaces.active.view_type, timeline.spaces.active.view_type) == ("PREVIEW", "SEQUENCER")
