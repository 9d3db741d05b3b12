"""A hand-built lower third, reworked in a real window and judged by what is on the screen."""

from dataclasses import replace

import numpy as np
import pytest

from spritecore import api
from spritecore.bench import artwork
from spritecore.bench.animations import EASE_OUT, LINEAR, keyed
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import TouchUp, Video
from spritecore.model.effects import Effects, Window
from spritecore.model.motion import Motion
from spritecore.model.scene import Group, Scene, Sprite

SIZE, FRAMES = (960, 540), 120
LEFT = 120
NAME_ROWS = 365, 425


def lower_third(folder):
    """Over a video, a bar rises with its group, and then a name is wiped on while it slides to the right."""

    def placed(name, picture, x, y, **more):
        return Sprite(name, [picture], Motion.of((0, picture.shape[0] / 2), x=x, y=y), parent="third", **more)

    view = artwork.photo((SIZE[0] + 60, SIZE[1]))
    view[..., :3] //= 2
    frames = [np.ascontiguousarray(view[:, step * 5 :][:, : SIZE[0]]) for step in range(12)]
    video = Video(write_layer_video(folder, [frame[..., :3] for frame in frames], 30), np.arange(FRAMES) // 10)
    name, bar = artwork.text("Jane Doe", 46, "white", weight=0.6), artwork.shape("rectangle", (620, 72), "#c81e3c")
    width = keyed([(20, 0), (50, name.shape[1] + 24)], LINEAR)
    wipe = Window.of(x=width.scaled(0.5, LEFT - 12), y=395, width=width, height=72)
    glint = TouchUp((8, 9), artwork.shape("rectangle", (620, 72), "#ff6080"))
    sprites = [
        Sprite("Footage", frames[:1], Motion.of(), is_background=True, video=video),
        placed("Bar", bar, LEFT - 20, 395, touch_ups=(glint,)),
        placed("Role", artwork.text("Head of coffee", 28, "#ffc93c", weight=0.4), LEFT, 458),
        placed("Name", name, keyed([(20, LEFT - 40), (50, LEFT)], LINEAR), 395),
    ]
    sprites[-1] = replace(sprites[-1], effects=Effects(wipe))
    group = Group("Lower Third", "third", Motion.of((410, 420), x=410, y=keyed([(0, 620), (15, 420)], EASE_OUT)))
    return Scene(*SIZE, 30.0, FRAMES, sprites, groups=[group])


def lettering(window, frame):
    """The columns of the frame in which the window shows white on the name's rows."""
    window.ask(f"bpy.context.scene.frame_set({frame + 1})")
    (left, top), (right, bottom) = window.ask(f"on_screen(0, {NAME_ROWS[0]}), on_screen({SIZE[0]}, {NAME_ROWS[1]})")
    rows = np.asarray(window.screen())[top:bottom, left:right].astype(int)
    assert (np.abs(rows - (200, 30, 60)).max(-1) < 6).mean() > 0.3, "the bar is not on the screen"
    return np.flatnonzero((rows.min(-1) > 200).any(0)) * SIZE[0] / (right - left)


@pytest.fixture(autouse=True)
def opened(window, sample, tmp_path):
    sample("320x180")
    api.save(lower_third(tmp_path), tmp_path / "third", with_preview=False)
    window.ask(f"bpy.ops.sprites.import_result(directory={str(tmp_path / 'third')!r})\nbpy.ops.sprites.dismiss()")
    window.click("edit")


def test_it_keeps_its_wipe_and_its_slide_when_its_text_is_replaced(window):
    window.select("Name")
    old_half, old = lettering(window, 35), lettering(window, 60)
    window.click("replace_text")
    window.do("type", "--delay", 60, "Jane Roe-Doe and family")
    window.do("key", "Return")
    window.do("key", "Return")
    assert not len(lettering(window, 20))
    new, new_half = lettering(window, 60), lettering(window, 35)
    window.picture("blender-effects")

    x0, x1 = window.ask("module('editing.poses').extents(bpy.data.objects['Name'], [61])[0, :, 0] * 100 + 480")
    assert (new[0], new[-1]) == pytest.approx((x0, x1), abs=3)
    assert (new[0], np.ptp(new) > 2 * np.ptp(old)) == (pytest.approx(old[0], abs=3), True)
    # Half-way, it is half uncovered, as the old one was, and its first letter is still behind the wipe's near edge.
    assert (new_half[-1] - LEFT) / np.ptp(new) == pytest.approx((old_half[-1] - LEFT) / np.ptp(old), abs=0.08)
    assert new_half[0] == pytest.approx(LEFT - 12, abs=10)
    # Near the end, the whole of it is still to the left of its place.
    assert lettering(window, 44)[0] == pytest.approx(new[0] - 8, abs=2)

    window.click("select_window")
    window.do("mousemove", 600, 400)
    window.do("type", "gx-2")
    window.do("key", "Return")
    window.click("key_effect")
    assert window.ask("len(module('editing.poses').key_frames(bpy.data.objects['Name']))") == 3
    assert lettering(window, 44)[-1] < new[-1] - 200


def test_the_dialogs_recolour_it_and_set_its_length(window):
    window.ask("bpy.context.scene.frame_set(61)\nsetattr(bpy.context.window_manager, 'clipboard', '[0, 0, 1, 1]')")
    window.do("mousemove", 500, 200)
    window.ask("bpy.ops.sprites.recolour('INVOKE_DEFAULT', True, everywhere=True)")
    window.do("mousemove", 462, 208, "mousemove_relative", 1, 1)  # the first of the new colours, which is the bar's
    window.do("key", "ctrl+v")
    window.do("mousemove", 450, 170)
    window.do("key", "Return")
    assert window.screen().getpixel(tuple(window.ask("on_screen(600, 395)"))) == pytest.approx((0, 0, 255), abs=3)

    window.do("mousemove", 500, 200)
    window.ask("bpy.ops.sprites.retime('INVOKE_DEFAULT', True, part='ALL_SPRITES')")
    for row in (262, 288):  # By Seconds, and its field
        window.do("mousemove", 495, row, "mousemove_relative", 1, 0)
        window.do("click", 1)
    window.do("type", "2.5")
    window.do("key", "Return")
    window.do("key", "Return")
    assert window.ask("bpy.context.scene.frame_end") == 75


def test_a_check_stays_in_the_preview_and_ends_with_a_render(window):
    view = "sprite_scene.sprite_controls.view"
    window.ask("sprite_scene = bpy.context.scene\nbpy.ops.sprites.back()")
    window.ask("bpy.ops.sprites.compare(view='DIFFERENCE')")
    window.screen()
    assert window.ask(view) == "DIFFERENCE"
    window.ask("bpy.context.preferences.view.render_display_type = 'NONE'\nbpy.ops.render.render('INVOKE_DEFAULT')")
    window.until("not bpy.app.is_job_running('RENDER')")
    assert window.ask(view) == "RESULT"
