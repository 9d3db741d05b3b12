import hashlib
import json
import os
import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyblish.api
import pytest

import spritecore
from spritecore import SpriteError
from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place
from spritecore.formats import scene_json
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import Video
from spritecore.model.curves import Curve
from spritecore.model.effects import Effects, Window
from spritecore.model.motion import Motion
from spritecore.model.notices import warn
from spritecore.model.scene import Group
from spritecore.publish import integrate
from spritecore.publish.runner import publish

MANUAL = (Path(__file__).parents[3] / "docs" / "publishing.md").read_text("utf-8")
STAR = place("Star", artwork.shape("star", (12, 12), "gold"), (16, 12), animations.fade(enter=(0, 3)))
SCENE = compose(artwork.gradient((32, 24), "navy", "teal"), [STAR], frames=4)


@pytest.fixture
def result(tmp_path):
    def write(scene=SCENE, **star_changes):
        (tmp_path / "result").mkdir()
        sprites = [scene.sprites[0], replace(scene.sprites[1], **star_changes)]
        scene_json.write(replace(scene, sprites=sprites), tmp_path / "result")
        return tmp_path / "result"

    return write


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root é"


def plugin(tmp_path, order, body):
    lines = ["from pyblish.api import ContextPlugin", "class Studio(ContextPlugin):", f"    order = {order}"]
    (tmp_path / "studio.py").write_text("\n".join([*lines, "    def process(self, context):", f"        {body}"]))
    return [tmp_path / "studio.py"]


def with_curve(channel, curve):
    motion = SCENE.sprites[1].motion
    return {"motion": replace(motion, curves=motion.curves | {channel: curve})}


def test_the_manifest_describes_every_file_and_is_in_the_manual(result, root, capsys):
    folder = publish(result(), root, ["lottie", "mp4", "lottie"]).folder
    manifest = json.loads((folder / "manifest.json").read_text())
    assert [file["path"] for file in manifest["files"]] == ["lottie/animation.json", "mp4/animation.mp4"]
    assert all(hashlib.sha256((folder / f["path"]).read_bytes()).hexdigest() == f["sha256"] for f in manifest["files"])
    assert (manifest["name"], manifest["warnings"]) == ("v001", [])
    assert all(f"`{field}`" in MANUAL for field in manifest)
    assert spritecore.open_clip(folder / "mp4/animation.mp4").frame_count == 4
    assert list(root.iterdir()) == [folder]
    assert capsys.readouterr() == ("", "")


def test_the_next_version_follows_the_highest_of_any_kind(result, root):
    (root / "v002").mkdir(parents=True)
    (root / "v999").write_text("mine")
    (root / "v2000-old").mkdir()
    assert publish(result(), root, ["svg"]).folder.name == "v1000"
    assert (root / "v999").read_text() == "mine"


def test_a_version_that_another_publisher_takes_first_is_left_alone(result, root, monkeypatch):
    write_json = integrate.write_json

    def racing(*arguments, **options):
        (root / "v001" / "theirs").mkdir(parents=True, exist_ok=True)
        write_json(*arguments, **options)

    monkeypatch.setattr(integrate, "write_json", racing)
    folder = publish(result(), root, ["svg"]).folder
    assert json.loads((folder / "manifest.json").read_text())["name"] == folder.name == "v002"
    assert [path.name for path in (root / "v001").iterdir()] == ["theirs"]


@pytest.mark.parametrize("order", [0, 1, 1.9, 2.1, 2.9, 3.1])
def test_a_failure_at_any_stage_integrates_nothing(result, root, tmp_path, order, capsys):
    with pytest.raises(SpriteError, match=r"Nothing was published\. Studio: no way\.$"):
        publish(result(), root, ["svg"], plugin(tmp_path, order, "raise ValueError('no way')"))
    assert not any(root.iterdir())
    assert capsys.readouterr() == ("", "")


def test_a_cancel_takes_the_version_back(result, root, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        publish(result(), root, ["svg"], plugin(tmp_path, 3.1, "raise KeyboardInterrupt"))
    assert not any(root.iterdir())


def test_a_failed_export_is_named_by_its_format(result, root, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("spritecore.formats.svg.write", full)
    with pytest.raises(SpriteError, match=r"ExtractDeliverable \(svg\): .*No space left"):
        publish(result(), root, ["lottie", "svg"])
    assert not any(root.iterdir())


def test_a_missing_texture_is_named_with_its_sprite(result, root):
    folder = result()
    (folder / "textures/01.png").unlink()
    with pytest.raises(SpriteError, match=r"Star.*textures/01\.png is missing"):
        publish(folder, root, ["svg"])


def test_every_validator_has_its_say(result, root):
    with pytest.raises(SpriteError, match=r"ValidateCurves: The x curve of 'Star'.*ValidateFrameRange: A shot"):
        publish(result(replace(SCENE, shot_starts=(0, 4)), **with_curve("x", Curve(1e300))), root, ["svg"])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"confidence": 0.3, "doubtful_frames": (1, 2)}, "confidence 30%.*frames 1-2"),
        ({"textures": [SCENE.sprites[1].textures[0] * 0]}, "wholly transparent"),
        (with_curve("opacity", Curve(0)), "no opacity"),
        (with_curve("x", animations.keyed([(0, 0), (9, 5)])), "keys outside frames 0 to 3"),
    ],
)
def test_a_warning_is_kept_and_fails_a_strict_run(result, root, changes, words):
    folder = result(**changes)
    with pytest.raises(SpriteError, match=f"'Star'.*{words}"):
        publish(folder, root, ["svg"], strict=True)
    published = publish(folder, root, ["svg"])
    assert published.folder.name == "v001"
    assert re.search(words, published.warnings[0])
    assert json.loads((published.folder / "manifest.json").read_text())["warnings"] == published.warnings


def test_a_studios_extractor_adds_files_and_its_global_plugins_stay_out(result, root, tmp_path, monkeypatch):
    (tmp_path / "global").mkdir()
    monkeypatch.setenv("PYBLISHPLUGINPATH", str(plugin(tmp_path / "global", 1, "raise ValueError")[0].parent))
    plugin(tmp_path, 2, "(context.data['staging'] / 'slate.txt').write_text('hello')")
    folder = publish(result(), root, ["svg"], [tmp_path]).folder
    assert "slate.txt" in (folder / "manifest.json").read_text()
    assert not pyblish.api.registered_plugins()


def test_the_manuals_plugin_works(result, root, tmp_path):
    (tmp_path / "length.py").write_text(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0])
    with pytest.raises(SpriteError, match="ValidateLength: An ad may last"):
        publish(result(replace(SCENE, fps=0.1)), root, ["svg"], [tmp_path / "length.py"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "does not exist"),
        ("import nothing_of_that_name", "does not load: ModuleNotFoundError"),
        ("x = 1", "holds no pyblish plug-in"),
        ("import pyblish.api\nclass Odd(pyblish.api.InstancePlugin):\n families = 'sprites'", "Odd in .* not a valid"),
    ],
)
def test_a_broken_plugin_is_not_passed_over(result, root, tmp_path, text, words):
    if text:
        (tmp_path / "check.py").write_text(text)
    with pytest.raises(SpriteError, match=words):
        publish(result(), root, ["svg"], [tmp_path / "check.py"])
    assert not root.exists()


def test_bad_arguments_are_refused_before_any_work(result, root):
    folder = result()
    for formats in ([], ["svg", "psd"]):
        with pytest.raises(SpriteError, match="Choose from baked"):
            publish(folder, root, formats)
    with pytest.raises(SpriteError, match="not a folder"):
        publish(folder, folder / "scene.json", ["svg"])


def test_a_video_that_would_lose_its_sound_is_warned_of(result, root, tmp_path):
    moved = result(replace(SCENE, source=str(tmp_path / "gone.mp4")))
    (warning,) = publish(moved, root, ["svg", "gif", "mp4"]).warnings
    assert re.fullmatch("mp4: The source.*has no sound.", warning)
    with pytest.raises(SpriteError, match="has no sound"):
        publish(moved, root, ["mp4"], strict=True)


def test_what_an_editor_left_out_is_in_the_manifest_and_fails_a_strict_run(result, root):
    folder, sentences = result(), ["The compositor's nodes are left out.", "100% of %s is left out."]
    with pytest.raises(SpriteError, match="ValidateLeftOut: The compositor"):
        publish(folder, root, ["svg"], strict=True, left_out=sentences)
    version = publish(folder, root, ["svg"], left_out=sentences).folder
    assert json.loads((version / "manifest.json").read_text())["warnings"] == sentences


@pytest.mark.parametrize("refusals", [2, 1000])
def test_a_refused_rename_is_tried_again_and_the_work_is_kept(result, root, monkeypatch, refusals):
    folder, real, remaining = result(), os.rename, iter(range(refusals))

    def held(source, target):
        if next(remaining, None) is not None:
            raise PermissionError(13, "Access is denied", str(source))
        real(source, target)

    monkeypatch.setattr("time.sleep", lambda seconds: None)
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, held)
    if refusals == 2:
        version = publish(folder, root, ["svg"]).folder
    else:
        with pytest.raises(SpriteError, match=r"Nothing was published.*Access is denied") as failure:
            publish(folder, root, ["svg"])
        version = Path(str(failure.value).partition("is kept as ")[2][:-1])
    assert (version / "svg" / "animation.svg").exists()
    assert (root / "v001").exists() == (refusals == 2)


def in_group(**fields):
    return replace(SCENE, groups=[Group("Card", "g", **fields)])


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        (in_group(motion=Motion.of(x=1e300)), "The x curve of 'Card'"),
        (in_group(effects=Effects(blur=Curve(1e9))), "The blur curve of 'Card'"),
        (replace(in_group(), shutter=Curve(1e9)), "The shutter curve"),
        (in_group(motion=Motion.of(opacity=0)), "'Star' has no opacity"),
        (in_group(effects=Effects(Window.of(height=9))), "'Star' .* is masked out"),
        (in_group(effects=Effects(blur=animations.keyed([(0, 0), (9, 5)]))), "'Card' has keys outside"),
    ],
)
def test_groups_and_effects_are_checked(result, root, scene, words):
    with pytest.raises(SpriteError, match=words):
        publish(result(scene, parent="g"), root, ["baked"], strict=True)


@pytest.mark.parametrize(("count", "side", "words"), [(4, 16, None), (3, 16, "has 3 frames"), (4, 20, "is 20x20")])
def test_a_video_layer_is_judged_by_its_file_and_not_its_poster(result, root, tmp_path, count, side, words):
    video = Video(write_layer_video(tmp_path, np.full((count, side, side, 3), 200, np.uint8), SCENE.fps))
    folder = result(video=video, textures=[np.zeros((16, 16, 4), np.uint8)])
    with pytest.raises(SpriteError, match=f"The video of 'Star' {words}") if words else nullcontext():
        assert publish(folder, root, ["mp4"], strict=True).warnings == []


def test_what_a_format_cannot_carry_is_in_the_manifest_and_fails_a_strict_run(result, root, monkeypatch):
    folder = result()
    monkeypatch.setattr("spritecore.formats.svg.write", lambda *_: warn("The glow is left out."))
    with pytest.raises(SpriteError, match="The glow is left out"):
        publish(folder, root, ["svg"], strict=True)
    version = publish(folder, root, ["svg"]).folder
    assert json.loads((version / "manifest.json").read_text())["warnings"] == ["svg: The glow is left out."]
