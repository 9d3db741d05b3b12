"""A real Blender window on a virtual screen, worked by real mouse and key events.

Opt in with SPRITE_UI_BLENDER, the Blender to run; it needs Xvfb and xdotool. With SPRITE_UI_PICTURES, a folder, the
tests also save the pictures of the docs there.
"""

import itertools
import json
import os
import subprocess
import textwrap
import time
from pathlib import Path

import pytest
from PIL import ImageGrab

SCREEN = 1600, 1000
PATIENCE = 180
SET_UP = """
    scene = bpy.context.scene
    editor = scene.sequence_editor_create()
    strips = editor.strips if hasattr(editor, "strips") else editor.sequences
    strip = editor.active_strip = strips.new_movie("ad.mp4", {clip!r}, 1, 1)
    scene.render.resolution_x, scene.render.resolution_y = strip.elements[0].orig_width, strip.elements[0].orig_height
    scene.render.fps, scene.frame_end, scene.frame_current = 30, 120, 91
    main_area().spaces[0].show_region_ui = True
    source = lambda: module("ui.subject").source_strip(bpy.context)
    boxes = lambda: [(box.name, box.frame, *box.corners) for box in source().sprite_decompose.boxes]
    session = module("ui.running").session
    None
"""


class Window:
    def __init__(self, folder):
        self.folder, self.numbers, self.log = folder, itertools.count(), folder / "blender.log"
        self.buttons = {}
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*SCREEN), "-nolisten", "tcp"]
        self.server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.display = f":{self.server.stdout.readline().strip()}"
        self.variables = os.environ | {"DISPLAY": self.display, "BLENDER_USER_RESOURCES": str(folder / "blender")}
        command = [os.environ["SPRITE_UI_BLENDER"], "--app-template", "Video_Editing", "-noaudio", "-p", "0", "0"]
        command += [*map(str, SCREEN), "--python", Path(__file__).with_name("remote.py")]
        with self.log.open("w") as log:
            self.blender = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=self.variables)

    def close(self):
        for process in (self.blender, self.server):
            process.terminate()
            process.wait()

    def send(self, code):
        answer = self.folder / f"answer-{next(self.numbers)}.json"
        self.blender.stdin.write(f"{json.dumps([str(answer), textwrap.dedent(code)])}\n".encode())
        self.blender.stdin.flush()
        return answer

    def ask(self, code):
        """The value of the code's last line, in Blender."""
        answer = self.send(code)
        self.until(lambda: answer.exists() or self.blender.poll() is not None)
        assert answer.exists(), self.log.read_text()
        reply = json.loads(answer.read_text())
        answer.unlink()
        assert "error" not in reply, reply["error"]
        return reply["value"]

    def until(self, condition):
        """A function, or code for Blender."""
        deadline = time.monotonic() + PATIENCE
        while not (condition() if callable(condition) else self.ask(f"bool({condition})")):
            assert time.monotonic() < deadline, condition
            time.sleep(0.01 if callable(condition) else 0.2)

    def settle(self, turns=3):
        """Each answer takes one turn of Blender's loop, which handles the events and draws."""
        for _ in range(turns):
            self.ask("None")

    def do(self, *words, turns=3):
        subprocess.run(["xdotool", *map(str, words)], env=self.variables, check=True)
        self.settle(turns)

    def drag(self, start, end, on_frame=True):
        start, end = (self.ask(f"on_screen(*{point})") if on_frame else point for point in (start, end))
        for words in (("mousemove", *start), ("mousedown", 1), ("mousemove", end[0] - 5, end[1]), ("mousemove", *end)):
            self.do(*words)
        self.do("mouseup", 1)

    def click(self, operator):
        """Feel down the sidebar for the button."""
        left, top, right, bottom = self.ask("rectangle(region('UI'))")
        places = [(x, y) for x in (left + 60, right - 90, right - 46, right - 74) for y in range(top + 30, bottom, 19)]
        for place in sorted(places, key=lambda place: f"sprites.{operator}(" not in self.buttons.get(place, "")):
            self.do("mousemove", *place, "mousemove_relative", 1, 0, turns=1)
            self.buttons[place] = self.ask("hovered()")
            if f"sprites.{operator}(" in self.buttons[place]:
                self.do("click", 1)
                return
        self.picture("failure", self.folder)
        pytest.fail(f"The sidebar has no button for {operator}")

    def open_clip(self, clip):
        """The strip, with the preview and its sidebar made larger, as anyone would."""
        self.ask(SET_UP.format(clip=str(clip)))
        self.settle()
        for kind in ("FILE_BROWSER", "PROPERTIES"):
            self.ask(f"""
                with bpy.context.temp_override(area=next(a for a in window().screen.areas if a.type == "{kind}")):
                    bpy.ops.screen.area_close()
                None""")
            self.settle()
        _, _, right, bottom = self.ask("rectangle(main_area())")
        self.drag((right // 2, bottom), (right // 2, 770), on_frame=False)
        self.ask("region('UI').active_panel_category = 'Sprites'\nmain_area().tag_redraw()")
        self.ask("""
            with bpy.context.temp_override(region=region("PREVIEW")):
                bpy.ops.sequencer.view_zoom_ratio(ratio=1000 / bpy.context.scene.render.resolution_x)
            timeline = next(a for a in window().screen.areas if a.type == "SEQUENCE_EDITOR" and a != main_area())
            timeline.spaces[0].timeline_overlay.show_strip_source = timeline.spaces[0].show_region_ui = False
            main = next(each for each in timeline.regions if each.type == "WINDOW")
            with bpy.context.temp_override(area=timeline, region=main):
                bpy.ops.sequencer.view_all()
            None""")
        self.settle()

    def select(self, first, *others):
        self.ask(f"""
            module("editing.arrange").select(bpy.context.scene, bpy.data.objects["{first}"])
            [bpy.data.objects[name].select_set(True) for name in {others}]
            [area.tag_redraw() for area in window().screen.areas]""")
        self.settle()

    def screen(self):
        """Once it has stopped changing: the 3D view compiles its materials, and refines, over several draws."""
        shots = [None]

        def is_steady():
            time.sleep(0.5)
            self.settle()
            shots[:] = shots[-1], ImageGrab.grab(xdisplay=self.display).convert("RGB")
            return shots[0] == shots[1] or self.ask("bool(module('ui.running').session.runner)")

        self.until("not bpy.app.is_job_running('SHADER_COMPILATION')")
        self.until(is_steady)
        return shots[1]

    def picture(self, name, folder=None):
        if folder := folder or os.environ.get("SPRITE_UI_PICTURES"):
            self.screen().save(Path(folder) / f"{name}.webp", quality=85)


@pytest.fixture
def window(tmp_path):
    if not os.environ.get("SPRITE_UI_BLENDER"):
        pytest.skip("set SPRITE_UI_BLENDER to test in a real window")
    opened = Window(tmp_path)
    yield opened
    opened.close()
    assert "Traceback" not in opened.log.read_text(), opened.log.read_text()


@pytest.fixture
def sample(window, tmp_path):
    """Makes the sample ad at a size, and opens it as a strip. Returns its boxes by name."""

    def make(size):
        subprocess.run([os.environ["SPRITECORE"], "sample", "-o", tmp_path / "ad", "--size", size], check=True)
        window.open_clip(tmp_path / "ad" / "clip.mp4")
        return {box["name"]: box["box"] for box in json.loads((tmp_path / "ad" / "boxes.json").read_text())["boxes"]}

    return make
