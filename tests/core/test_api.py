import re
from pathlib import Path

import numpy as np
import pytest

import spritecore
from spritecore.bench.sample import sample_ad
from spritecore.model.evaluate import evaluate

MANUAL = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text("utf-8")


def test_every_public_name_exists_and_is_in_the_manual():
    assert all(getattr(spritecore, name) and f"`{name}" in MANUAL for name in spritecore.__all__)
    with pytest.raises(AttributeError):
        spritecore.decomposed  # noqa: B018


def test_the_manuals_example_of_editing_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spritecore.save(sample_ad((96, 54))[0], "ad-sprites")
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], {})
    before, after = (next(spritecore.render_frames(spritecore.load(name), [90])) for name in ("ad-sprites", "edited"))
    assert np.abs(after.astype(int) - before).max() > 50
    assert spritecore.open_clip("edited.mp4").frame_count == 120


def test_the_manuals_example_of_effects_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spritecore.save(sample_ad((96, 54))[0], "ad-sprites", with_preview=False)
    exec(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[2], {})
    scene = spritecore.load("with-effects")
    can = [sprite.name for sprite in scene.sprites].index("Can")
    (early,), (late,) = evaluate(scene, [50, 100], [can])
    assert (early.blur, early.masks[0].width, late.blur, late.masks[0].width) == pytest.approx((3, 96, 0, 192))
    assert late.colour.tolist() == [[0.5] * 3, [0] * 3]


def test_an_unknown_format_leaves_nothing(tmp_path):
    with pytest.raises(spritecore.SpriteError, match="Choose from baked"):
        spritecore.export(sample_ad((96, 54))[0], "psd", tmp_path / "out")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("wrong", [{"device": "gpu"}, {"quality": "high"}, {"solver": "Paper"}, {"tolerance": -1}])
def test_a_mistyped_setting_is_named(wrong):
    clip = spritecore.ArrayClip(np.zeros((2, 16, 16, 3), np.uint8), 25)
    with pytest.raises(spritecore.SpriteError, match=next(iter(wrong))):
        spritecore.decompose(clip, settings=spritecore.Settings(**wrong))


def test_an_export_never_replaces_a_result(tmp_path):
    scene = sample_ad((96, 54))[0]
    spritecore.save(scene, tmp_path / "result")
    with pytest.raises(spritecore.SpriteError, match="is a result"):
        spritecore.export(scene, "svg", tmp_path / "result", overwrite=True)
    assert len(spritecore.load(tmp_path / "result").sprites) == len(scene.sprites)


def test_a_mistyped_matrix_is_named():
    with pytest.raises(spritecore.SpriteError, match="bt601 or bt709"):
        spritecore.open_clip("clip.mp4", matrix="rec709")
