"""Through the operators and the real solver."""

import bpy
import numpy as np
import pytest

BOXES = {"Logo": (12, 10, 68, 42), "Title": (58, 60, 134, 96), "Star": (132, 8, 176, 52)}


@pytest.fixture(scope="module")
def solved_file():
    return []


@pytest.fixture
def solved(studio, solved_file, tmp_path_factory):
    """The ad, decomposed once from boxes and then opened afresh for each test."""
    if not solved_file:
        studio.add_movie()
        studio.strips.new_movie("Other", str(studio.material / "count.mp4"), 2, 1)
        for name, box in BOXES.items():
            bpy.ops.sprites.add_box(frame=15, box=box, name=name)
        assert bpy.ops.sprites.decompose() == {"FINISHED"}
        solved_file.append(str(tmp_path_factory.mktemp("solved") / "ad.blend"))
        bpy.ops.wm.save_as_mainfile(filepath=solved_file[0])
    bpy.ops.wm.open_mainfile(filepath=solved_file[0])
    return studio


def test_a_strip_comes_back_as_planes_that_look_the_same(solved):
    assert sorted(solved.order()) == ["Background", "Logo", "Star", "Title"]
    strips = [(strip.type, strip.channel, strip.mute) for strip in solved.strips]
    assert sorted(strips) == [("MOVIE", 1, False), ("MOVIE", 2, False), ("SCENE", 3, False)]
    assert solved.strips["ad.mp4"].sprite_decompose.boxes.keys() == list(BOXES)
    assert solved.error(solved.sprites, "ad") < 0.004


@pytest.mark.parametrize("edit", ["removed", "replaced", "rotated"])
def test_the_papers_edits_match_the_same_edits_to_the_known_sprites(solved, edit):
    if edit == "removed":
        bpy.ops.sprites.remove(sprite="Logo")
    elif edit == "replaced":
        bpy.ops.sprites.replace_image(sprite="Logo", filepath=str(solved.material / "new-logo.png"))
    else:
        bpy.ops.sprites.animate(sprite="Title", effect="ROTATE", start=9, duration=12)
    error = solved.error(solved.sprites, edit)
    print(f"{edit}: {error:.4f}")
    assert error < 0.01
    assert solved.error(solved.sprites, "ad", [14]) > error + 0.003


def test_solving_one_sprite_again_leaves_the_others_and_their_edits(solved):
    bpy.ops.sprites.replace_text(sprite="Title", text="Bye")
    bpy.ops.sprites.retime(sprite="Star", delay=2)
    bpy.ops.sprites.transform(sprite="Logo", move=(10, -5))
    resting = solved.extents("Logo", 16)
    bpy.ops.sprites.replace_text(sprite="Logo", text="Wrong")
    order, keys = solved.order(), {name: solved.keys(name) for name in ("Title", "Star", "Background")}
    solved.strips["ad.mp4"].sprite_decompose.boxes["Logo"].corners = (10, 8, 70, 44)
    bpy.ops.sprites.solve_again(sprite="Logo")
    assert (solved.order(), {name: solved.keys(name) for name in keys}) == (order, keys)
    assert (bpy.data.objects["Title"].data.body, bpy.data.objects["Logo"].type) == ("Bye", "MESH")
    np.testing.assert_allclose(solved.extents("Logo", 16), resting, atol=1.5)
    assert len(bpy.data.scenes) == 2


def test_with_no_boxes_the_sprites_are_found_and_boxed(studio):
    strip = studio.add_movie()
    bpy.ops.sprites.decompose()
    assert len(studio.order()) == 4
    assert sorted(strip.sprite_decompose.boxes.keys()) == sorted(studio.order()[1:])
    assert studio.error(studio.sprites, "ad") < 0.004


def test_find_sprites_adds_the_boxes_that_are_missing(studio):
    strip = studio.add_movie()
    bpy.ops.sprites.add_box(frame=15, box=BOXES["Logo"], name="Mine")
    bpy.ops.sprites.find_sprites()
    boxes = strip.sprite_decompose.boxes
    centres = sorted(np.reshape(box.corners, (2, 2)).mean(0).tolist() for box in boxes)
    assert boxes[0].name == "Mine"
    np.testing.assert_allclose(centres, [(40, 26), (96, 78), (154, 30)], atol=6)
    assert len(bpy.data.scenes) == 1


def test_what_is_not_boxed_stays_in_a_video_through_solving_again(studio):
    studio.add_movie().sprite_decompose.quality = "DRAFT"
    bpy.ops.sprites.add_box(frame=15, box=BOXES["Logo"], name="Logo")
    bpy.ops.sprites.decompose()
    bpy.ops.sprites.solve_again(sprite="Logo")
    assert studio.order() == ["Background", "Logo"]
    bpy.ops.sprites.remove(sprite="Logo")
    assert studio.written_back(studio.sprites).sprites[0].video
    assert studio.error(studio.sprites, "removed") < 0.006
