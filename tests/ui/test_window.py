"""What only a window can show: drawing boxes, a job that leaves Blender free, and that no process outlives it."""

import os
import sys

import numpy as np
import pytest

JOB = "session.runner and session.runner.job and session.runner.status.device"


def is_alive(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True


def start(window):
    """Click Decompose, and return the number of the core's process."""
    window.click("decompose")
    window.until(JOB)
    return window.ask("session.runner.job.process.pid")


def test_draw_adjust_decompose_cancel_and_again(window, sample):
    x0, y0, x1, y1 = sample("640x360")["Can"]
    window.click("draw_boxes")
    window.drag((x1 - 30, y1 - 20), (x0 - 20, y0))
    window.drag((x1 - 30, y1 - 20), (x1 - 20, y1))
    middle = (x0 + x1) / 2 - 20, (y0 + y1) / 2
    window.drag(middle, (middle[0] + 20, middle[1]))
    window.drag((20, 300), (90, 340))
    assert len(window.ask("boxes()")) == 2
    window.do("key", "x")
    window.do("key", "Escape")
    ((name, frame, *corners),) = window.ask("boxes()")
    assert (name, frame) == ("Sprite 1", 90)
    np.testing.assert_allclose(corners, (x0, y0, x1, y1), atol=2)

    window.ask("setattr(strip.sprite_decompose, 'quality', 'BEST')")
    for cancel in (lambda: window.do("key", "Escape"), lambda: window.click("cancel")):
        process = start(window)
        window.until("session.runner.status.fraction > 0")
        cancel()
        window.until("not session.runner")
        assert window.ask("len(bpy.data.scenes), session.outcome.summary") == [1, "Decompose was cancelled."]
        assert not is_alive(process)

    window.ask("setattr(strip.sprite_decompose, 'quality', 'DRAFT')")
    start(window)
    window.do("key", "Left")
    assert window.ask("bpy.context.scene.frame_current") == 90
    window.until("not session.runner")
    assert window.ask("session.error, len(bpy.data.scenes), 'Sprite 1' in bpy.data.objects") == ["", 2, True]
    window.do("key", "ctrl+z")
    assert window.ask("len(bpy.data.scenes), len(boxes())") == [1, 1]
    window.do("key", "ctrl+shift+z")

    window.click("edit")
    window.ask("module('editing.arrange').select(bpy.context.scene, bpy.data.objects['Sprite 1'])")
    window.click("drag")
    window.drag((300, 200), (260, 180))
    assert window.ask("bpy.data.objects['Sprite 1'].sprite_controls.offset") == pytest.approx((-40, 20), abs=1.5)
    window.ask("bpy.ops.sprites.split_by_box('INVOKE_DEFAULT')")
    window.drag((x0 - 60, y0 - 40), (x1, (y0 + y1) / 2))
    window.until("not session.runner")
    assert window.ask("session.error, 'Sprite 1 2' in bpy.data.objects") == ["", True]
    window.click("back")
    assert window.ask("main_area().type, bpy.context.scene.name") == ["SEQUENCE_EDITOR", "Scene"]


@pytest.mark.parametrize(
    "leave", ["bpy.ops.wm.read_homefile()", "bpy.ops.wm.quit_blender()", "os.kill(os.getpid(), 9)"]
)
def test_no_process_outlives_the_file_or_blender(window, sample, leave):
    sample("1280x720")
    process = start(window)
    window.send(f"bpy.app.timers.register(lambda: {leave} and None)")
    window.until(lambda: not is_alive(process))
    if "homefile" in leave:
        assert window.ask("session.runner, len(bpy.data.scenes)") == [None, 1]


def test_a_lone_sequencer_gains_a_timeline_and_every_dialog_opens(window, sample):
    sample("320x180")
    window.ask("setattr(strip.sprite_decompose, 'quality', 'DRAFT')\nbpy.ops.sprites.decompose()")
    for _ in range(2):
        window.ask("""
            with bpy.context.temp_override(area=next(a for a in window().screen.areas if a != main_area())):
                bpy.ops.screen.area_close()
            None""")
        window.settle()
    kinds = "[area.type for area in window().screen.areas]"
    window.ask("bpy.ops.sprites.edit('INVOKE_DEFAULT')")
    window.settle()
    assert window.ask(kinds) == ["VIEW_3D", "DOPESHEET_EDITOR"]
    assert window.ask("window().screen.areas[0].y > window().screen.areas[1].y")
    window.do("mousemove", 600, 400)
    for name in (
        "animate",
        "retime",
        "recolour",
        "transform",
        "render",
        "refit",
        "merge",
        "publish",
        "export",
        "save_texture",
        "import_result",
    ):
        assert window.ask(f"bpy.ops.sprites.{name}('INVOKE_DEFAULT')") == ["RUNNING_MODAL"]
        window.do("mousemove", 610, 410)
        window.picture(name, window.folder)
        window.do("key", "Escape")
    window.ask("bpy.ops.sprites.back('INVOKE_DEFAULT')")
    window.settle()
    assert window.ask(kinds) == ["SEQUENCE_EDITOR"]


def test_setting_up_goes_on_after_the_preferences_are_closed(window):
    # In place of the installer, which would download gigabytes.
    script = """print('{"type": "progress", "stage": "Installing torch", "fraction": 0.4}', flush=True); input()"""
    window.ask(f"""
        module("bridge.environment").installer = lambda: [{sys.executable!r}, "-c", {script!r}]
        session, bpy.context.preferences.system.use_online_access = module("ui.running").session, True
        bpy.ops.preferences.addon_show(module=PACKAGE)""")
    window.settle()
    in_preferences = "with bpy.context.temp_override(window=bpy.context.window_manager.windows[1]): bpy.ops.{}\nNone"
    window.ask(in_preferences.format("sprites.set_up_core('INVOKE_DEFAULT')"))
    window.until("session.runner.status.stage == 'Installing torch'")
    window.picture("preferences", window.folder)
    window.ask(in_preferences.format("wm.window_close()"))
    window.settle()
    assert window.ask("len(bpy.context.window_manager.windows), session.runner.job.process.poll()") == [1, None]
    window.ask("bpy.ops.sprites.cancel()")
    window.until("not session.runner")
