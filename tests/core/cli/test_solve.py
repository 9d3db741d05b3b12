import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import spritecore
from spritecore.media.images import read_png


def error_against_clip(result, first=0):
    rendered = np.array(list(spritecore.render_frames(spritecore.load(result))), float)[..., :3]
    return np.abs(rendered - list(spritecore.open_clip("clip.mov").read(range(first, 8)))).mean() / 255


def test_decompose_writes_a_result_and_tells_people_about_it(decompose):
    outcome = decompose("clip.mov", "--boxes", "boxes.json", "-o", "out", "--verbose")
    assert outcome.status == 0
    assert error_against_clip("out") < 0.01
    assert read_png(Path("out/preview.png")).shape[1] > 1000
    assert spritecore.load("out").source == str(Path("clip.mov").absolute())
    assert all(word in outcome.out for word in ("2 sprites", "Star", "Words", "Confidence", "Wrote out"))
    seconds = [float(line.split()[-2]) for line in outcome.err.splitlines()]
    assert len(seconds) > 5
    assert sum(seconds[:-1]) == pytest.approx(seconds[-1], abs=0.1)


def test_json_lines_a_range_and_odd_paths(decompose):
    Path("clip.mov").with_name("-été 広告.mov").write_bytes(Path("clip.mov").read_bytes())
    boxes = ["--box", "7:31,35,9,13:a/b: c", "--box", "7:38,14,90,34"]
    outcome = decompose(*boxes, "--frames", "2:", "--output=-ö ut", "--json", "--", "-été 広告.mov")
    kinds = [message["type"] for message in outcome.messages]
    assert {"device", "progress", "done"} <= set(kinds) <= {"device", "progress", "note", "done"}
    assert outcome.messages[-1] == {"type": "done", "output": str(Path("-ö ut").absolute())}
    fractions = [message["fraction"] for message in outcome.messages if message["type"] == "progress"]
    assert fractions == sorted(fractions)
    scene = spritecore.load("-ö ut")
    assert (scene.first_frame, scene.frame_count) == (2, 6)
    assert "a/b: c" in [sprite.name for sprite in scene.sprites]
    assert {box.frame for sprite in scene.sprites for box in sprite.boxes} <= {7}
    assert error_against_clip("-ö ut", first=2) < 0.01


def test_a_batch_goes_on_after_a_failure_and_skips_what_is_done(decompose):
    for name in ("a", "b", "c"):
        Path(name).mkdir()
        shutil.copy("boxes.json", f"{name}/clip.json")
        Path(name, "clip.mov").write_bytes(b"" if name == "b" else Path("clip.mov").read_bytes())
    words = ["a/clip.mov", "b/clip.mov", "c/clip.mov", "--boxes", "{folder}/{stem}.json", "-o", "out"]
    outcome = decompose(*words)
    assert outcome.status == 1
    assert "b/clip.mov is empty" in outcome.err
    assert "2 done, 0 skipped, 1 failed" in outcome.err
    assert sorted(path.name for path in Path("out").iterdir()) == ["a-clip", "c-clip"]

    shutil.copy("clip.mov", "b")
    written = Path("out/a-clip/scene.json").stat().st_mtime_ns
    outcome = decompose(*words)
    assert (outcome.status, Path("out/a-clip/scene.json").stat().st_mtime_ns) == (0, written)
    assert "1 done, 2 skipped, 0 failed" in outcome.out


@pytest.mark.parametrize(
    "change", ["boxes", "clip", "--tolerance=0", "--frames=1:", "--matrix=bt601", "--alpha=premultiplied"]
)
def test_a_batch_solves_again_what_has_changed_and_keeps_the_earlier_result(decompose, truth, monkeypatch, change):
    monkeypatch.setattr("spritecore.solver.pipeline.decompose", lambda *_: truth)
    monkeypatch.setattr("spritecore.formats.preview.write", lambda *_: None)
    for name in ("a", "b"):
        shutil.copy("clip.mov", f"{name}.mov")
        shutil.copy("boxes.json", f"{name}.json")
    words = ["a.mov", "b.mov", "--boxes", "{stem}.json", "-o", "out"]
    decompose(*words)
    if change == "boxes":
        Path("a.json").write_text(Path("a.json").read_text().replace("Star", "Sun"))
    elif change == "clip":
        spritecore.render_video(truth, "a.mov", hide=["Star"], overwrite=True)
        os.utime("a.mov", (0, 0))
    else:
        words.append(change)
    assert ("2 done, 0 skipped" if change in words else "1 done, 1 skipped") in decompose(*words).out
    assert spritecore.load("out/a.kept-1").job != spritecore.load("out/a").job
    os.utime("b.mov", (2**32, 2**32))
    assert "0 done, 2 skipped" in decompose(*words, "--device=auto").out


def test_a_result_remembers_its_source_and_its_numbers(decompose, command, truth, monkeypatch):
    monkeypatch.setattr("spritecore.solver.pipeline.decompose", lambda *_: truth)
    assert command("render", "result", "-o", "shot/shot.1001.png").status == 0
    decompose("shot", "-o", "of-frames")
    command("render", "of-frames", "-o", "again/new.%04d.png")
    assert min(Path("again").glob("*.png")).name == "new.1001.png"

    decompose("clip.mov", "-o", "of-video")
    words = ["publish", "of-video", "--to=root", "--formats=mp4", "--strict"]
    assert command(*words).status == 0
    spritecore.render_video(truth, "clip.mov", hide=["Star"], overwrite=True)
    assert "has been replaced by another file" in command(*words).err


def test_probe(command):
    facts = json.loads(command("probe", "clip.mov").out)
    assert [facts[name] for name in ("width", "height", "fps", "frame_count")] == [80, 48, 10, 8]
    assert command("probe", "clip.mov", "--fps", "60/3", "--json").messages[0]["frame_count"] == 16


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("decompose clip.mov", 2, "required: -o/--output"),
        ("decomposee", 2, "invalid choice"),
        ("decompose clip.mov -o out --box 1,2,3,4", 2, "is not FRAME:X0,Y0,X1,Y1"),
        ("decompose clip.mov -o out --tolerance nan", 2, "is not a number from 0 up"),
        ("decompose gone.mp4 -o out", 1, "gone.mp4 does not exist"),
        ("decompose boxes.json -o out", 1, "not a video"),
        ("decompose clip.mov -o out --boxes gone.json", 1, "gone.json: No such file"),
        ("decompose clip.mov -o out --boxes clip.mov", 1, "JSON"),
        ("decompose clip.mov -o out --box 8:0,0,9,9", 1, "frame 8, outside frames 0 to 7"),
        ("decompose clip.mov -o out --frames 2:8", 1, "has frames 0 to 7"),
        ("decompose clip.mov -o out --fps 0", 1, "frame rate must be"),
        ("decompose clip.mov -o result", 1, "already exists"),
        ("decompose clip.mov -o clip.mov --overwrite", 1, "is the source clip"),
        ("decompose clip.mov -o a.0001.png --overwrite", 1, "is a file"),
        ("decompose clip.mov -o . --overwrite", 1, "the folder you are in"),
        ("decompose a.0001.png a.0002.png -o out", 1, "one image sequence"),
        ("detect clip.mov -o clip.mov --overwrite", 1, "is the source clip"),
        ("render . -o out.mp4", 1, "has no scene.json"),
        ("render result -o shot.1001.png", 1, f"Type {Path('frames/shot.1001.png')}"),
        ("render result -o out.mp4 --quality high", 1, "Choose from draft, good, best"),
        ("render result -o out.avi", 1, "must end in"),
        ("render result -o clip.mov", 1, "already exists"),
        ("render result -o out.mp4 --hide Moon", 1, "Choose from 'Background', 'Star', 'Words'"),
        ("export result --format baked -o result --overwrite", 1, "never replaces"),
        ("sample -o out --size 9000x100", 1, "9000x100"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(command, desk, words, status, message):
    for name in ("a.0001.png", "a.0002.png"):
        shutil.copy("result/preview.png", name)
    before = {path: path.is_file() and path.read_bytes() for path in desk.rglob("*")}
    outcome = command(*words.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert message in outcome.err
    last = command(*words.split(), "--json").messages[-1]
    assert (last["type"], f"spritecore: {last['message']}\n") == ("error", outcome.err)
    assert before == {path: path.is_file() and path.read_bytes() for path in desk.rglob("*")}
