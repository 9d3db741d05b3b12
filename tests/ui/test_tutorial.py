"""The job of docs/tutorial.md, done in a real window. It makes that page's pictures."""

import numpy as np
from PIL import Image

from spritecore.bench.sample import logo
from spritecore.media.video import open_clip


def confirm_file(window, path):
    """In the file browser that a button has opened."""
    window.ask(f"""
        browser = next(a.spaces[0] for a in window().screen.areas if a.type == "FILE_BROWSER")
        browser.params.directory, browser.params.filename = {bytes(path.parent)!r}, {path.name!r}
        None""")
    window.do("mousemove", 800, 600)
    window.do("key", "Return", turns=0)


def test_swap_a_logo_change_a_line_delay_an_entrance_reframe_and_render(window, sample, tmp_path):
    boxes = sample("1920x1080")
    window.click("draw_boxes")
    for name, (x0, y0, x1, y1) in boxes.items():
        window.drag((x1 + 6, y1 + 6), (x0 - 6, y0 - 6))
        window.ask(f"setattr(strip.sprite_decompose.boxes[-1], 'name', '{name}')\nmain_area().tag_redraw()")
    assert [box[0] for box in window.ask("boxes()")] == list(boxes)
    window.picture("blender-boxes")
    window.click("decompose")
    window.until("session.runner.status.fraction > 0.3")
    window.picture("blender-progress")
    window.until("not session.runner")
    assert window.ask("session.error") == ""
    window.do("mousemove", 700, 60)
    window.picture("blender-result")

    window.click("edit")
    window.select("Logo")
    window.picture("blender-edit")
    Image.fromarray(logo("citra", 3)).save(tmp_path / "citra.png")
    window.click("replace_image")
    confirm_file(window, tmp_path / "citra.png")
    window.settle(6)
    window.select("Tagline")
    window.click("replace_text")
    window.do("type", "--delay", 60, "Now with pink grapefruit.")
    window.do("key", "Return")
    window.do("key", "Return")
    assert window.ask("bpy.data.objects['Tagline'].data.body") == "Now with pink grapefruit."

    window.select("Sticker")
    stay = "module('editing.poses').stay(bpy.context.scene, bpy.data.objects['Sticker'])[0]"
    arrival = window.ask(stay)
    window.do("mousemove", 620, 640)
    window.ask("bpy.ops.sprites.retime('INVOKE_DEFAULT', True, part='ENTRANCE', delay=12)")
    window.picture("blender-retime")
    window.do("key", "Return")
    assert window.ask(stay) == arrival + 12

    window.ask("bpy.ops.sprites.reframe('INVOKE_DEFAULT', True, aspect='9:16')")
    for names, move, scale in (
        (("Logo", "Headline", "Tagline", "Button"), (180, 470), 1.55),
        (("Can", "Sticker"), (-290, -420), 1.55),
    ):
        window.select(*names)
        window.ask(f"bpy.ops.sprites.transform('EXEC_DEFAULT', True, move={move}, scale={scale})")
    window.click("render")
    confirm_file(window, tmp_path / "story.mp4")
    window.until("session.runner")
    window.until("not session.runner")
    assert window.ask("session.error") == ""
    window.picture("blender-reframe")
    story = open_clip(tmp_path / "story.mp4")
    assert (story.width, story.height, story.fps, story.frame_count) == (1080, 1920, 30, 120)
    first, last = story.read([0, 100])
    assert np.abs(first.astype(int) - last).mean() > 3
