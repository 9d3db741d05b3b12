import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import spritecore
from spritecore.cli.arguments import build_parser
from spritecore.formats.exports import FORMATS
from spritecore.media.images import write_png
from spritecore.model.motion import Track


def frames_of(path):
    clip = spritecore.open_clip(path)
    return np.array(list(clip.read(range(clip.frame_count))), int)


def names_in(folder):
    return [sprite.name for sprite in spritecore.load(folder).sprites]


@pytest.mark.parametrize("output", ["out.mov", "out.webm", "out/frame.####.png"])
def test_render_without_some_sprites_keeps_alpha(command, truth, output):
    assert command("render", "result", "-o", output, "--no-background", "--hide", "Words").status == 0
    star = np.array(list(spritecore.render_frames(replace(truth, sprites=truth.sprites[1:2]))))
    assert np.abs(frames_of(output)[..., 3] - star[..., 3]).mean() < 1


def test_render_says_what_it_could_not_carry(command, truth):
    spritecore.save(replace(truth, width=79, source="gone.mp4"), "moved")
    notes = command("render", "moved", "-o", "out.mp4", "--no-background").out
    assert all(words in notes for words in ("has no sound", "has no alpha", "even size"))
    assert "has no alpha" in command("render", "result", "-o", "bare.mp4", "--hide", "Background").out
    assert "Note" not in command("render", "result", "-o", "plain.mp4").out


def test_render_never_replaces_the_source(command, truth):
    spritecore.save(replace(truth, source="clip.mov"), "here")
    assert "is the source clip" in command("render", "here", "-o", "./clip.mov", "--overwrite").err


@pytest.mark.parametrize(
    "words",
    [
        "render made -o frames/####.png",
        "export made --format svg -o frames",
        "split made --sprite Words -o frames",
        "decompose frames/####.png -o frames",
    ],
)
def test_no_output_replaces_the_folder_of_its_source(command, truth, words):
    spritecore.render_video(truth, "frames/####.png")
    spritecore.save(replace(truth, source="frames/####.png"), "made")
    assert "holds the source clip" in command(*words.split(), "--overwrite").err
    assert len(frames_of("frames")) == truth.frame_count


def test_frames_never_replace_a_result(command):
    assert "never replaces" in command("render", "result", "-o", "result/####.png", "--overwrite").err
    assert names_in("result") == ["Background", "Star", "Words"]


def test_an_image_sequence_is_not_said_to_have_lost_its_sound(command, truth):
    spritecore.save(replace(truth, source="shot.%04d.png"), "made")
    assert "Note" not in command("render", "made", "-o", "out.mp4").out


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_exports(command, name):
    outcome = command("export", "result", "--format", name, "-o", "out", "--json")
    assert outcome.messages[-1] == {"type": "done", "output": str(Path("out").absolute())}
    assert any(path.stat().st_size > 100 for path in Path("out").rglob("*.*") if path.is_file())


def test_publish_counts_versions(command):
    words = ["publish", "result", "--to", "root", "--formats", "baked, svg", "--json"]
    assert [Path(command(*words).messages[-1]["output"]).name for _ in range(2)] == ["v001", "v002"]


def test_split_then_merge_in_place(command):
    assert command("split", "result", "--sprite", "Words", "-o", "parts").status == 0
    parts = names_in("parts")[2:]
    assert len(parts) == 2
    assert (
        command("merge", "parts", "--sprite", parts[0], "--sprite", parts[1], "-o", "parts", "--overwrite").status == 0
    )
    assert len(names_in("parts")) == 3


def test_refit_at_0_keys_every_frame_of_a_move(command, truth):
    frames = np.arange(truth.frame_count)
    tracks = [Track(s.motion.matrices(frames), s.motion.opacity(frames), np.ones(8)) for s in truth.sprites]
    sprites = [replace(sprite, track=track) for sprite, track in zip(truth.sprites, tracks, strict=True)]
    spritecore.save(replace(truth, sprites=sprites), "tracked")
    assert command("refit", "tracked", "--tolerance", "0", "-o", "dense").status == 0
    assert len(spritecore.load("dense").sprites[1].motion.curves["x"].keys) >= 7
    assert Path("dense/preview.png").exists()


def test_sample(command):
    assert command("sample", "-o", "ad", "--size", "96x54").status == 0
    assert frames_of("ad/clip.mp4").shape[1:] == (54, 96, 3)
    assert len(json.loads(Path("ad/boxes.json").read_text())["boxes"]) > 3


def test_doctor_passes_and_names_what_is_broken(command, monkeypatch):
    outcome = command("doctor")
    assert (outcome.status, outcome.out.splitlines()[-1]) == (0, "Ready.")
    monkeypatch.setattr("spritecore.cli.installation.LIBRARIES", {"Absent": "a_module_that_is_not_there"})
    outcome = command("doctor")
    assert (outcome.status, outcome.err) == (1, "spritecore: These do not work: Absent. Run install.py again.\n")


def test_the_manual_names_every_command_and_option():
    manual = (Path(__file__).parents[3] / "docs" / "command-line.md").read_text("utf-8")
    commands = build_parser()._subparsers._group_actions[0].choices
    assert all(f"`{name}" in manual for name in commands)
    del commands["bench"]  # it has a page of its own
    options = {action.option_strings[0] for c in commands.values() for action in c._actions if action.option_strings}
    assert {option for option in options if option not in manual} <= {"-h"}


def test_videos_are_made_from_frames_that_another_program_drew(command):
    Path("drawn").mkdir()
    for index in range(8):
        write_png(Path(f"drawn/{9996 + index}.png"), np.full((48, 80, 4), (30 * index, 0, 0, 255), np.uint8))
    assert command("render", "result", "--rendered=drawn", "-o", "out.mov").status == 0
    outcome = command("publish", "result", "--rendered=drawn", "--to=root", "--formats=mov,svg", "--left-out=-Glow.")
    assert "Note: -Glow." in outcome.out
    for video in ("out.mov", "root/v001/mov/animation.mov"):
        assert frames_of(video)[..., 0].mean((1, 2)) == pytest.approx(30 * np.arange(8), abs=2)
    write_png(Path("drawn/9999.png"), np.zeros((8, 8, 4), np.uint8))
    assert "9999.png is 8x8" in command("render", "result", "--rendered=drawn", "-o", "odd.mov").err
    Path("drawn/9999.png").unlink()
    assert "holds 7 PNGs" in command("render", "result", "--rendered=drawn", "-o", "odd.mov").err


def test_an_edit_in_place_carries_a_repainted_texture_and_keeps_its_file(command):
    file = Path("result", json.loads(Path("result/scene.json").read_text())["sprites"][1]["textures"][0])
    write_png(file, np.full((20, 20, 4), 200, np.uint8))
    repainted = file.read_bytes()
    outcome = command("split", "result", "--sprite", "Words", "-o", "result", "--overwrite", "--no-preview", "--json")
    assert any("result.kept-1" in message["message"] for message in outcome.messages if message["type"] == "note")
    assert Path("result.kept-1", *file.parts[1:]).read_bytes() == repainted
    assert (spritecore.load("result").sprites[1].textures[0] == 200).all()


def test_render_and_publish_take_a_quality(command):
    sizes = []
    for number, quality in enumerate(("draft", "best"), 1):
        command("render", "result", "-o", f"{quality}.mp4", "--quality", quality)
        command("publish", "result", "--to=root", "--formats=mp4", "--quality", quality)
        sizes.append([Path(name).stat().st_size for name in (f"{quality}.mp4", f"root/v00{number}/mp4/animation.mp4")])
    assert np.less(*sizes).all()


def test_render_never_replaces_a_video_layer(command, truth):
    layer = replace(truth.sprites[0], video=spritecore.Video(Path("clip.mov")))
    spritecore.save(replace(truth, sprites=[layer]), "layered", with_preview=False)
    assert "video layers" in command("render", "layered", "-o", "layered/videos/clip.mov", "--overwrite").err
