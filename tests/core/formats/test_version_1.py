"""What the first release stored still opens whole. That release wrote version_1/, from a generated clip."""

import json
from pathlib import Path

import numpy as np

import spritecore
from spritecore.media.images import read_png
from spritecore.model.storage import boxes_json

STORED = Path(__file__).with_name("version_1")


def test_a_result_renders_as_it_did():
    frames = np.vstack(list(spritecore.render_frames(spritecore.load(STORED / "result"), [3, 6, 11])))
    assert np.abs(frames.astype(int) - read_png(STORED / "frames.png")).max() <= 1


def test_saving_it_again_loses_nothing(tmp_path):
    spritecore.save(spritecore.load(STORED / "result"), tmp_path / "new", with_preview=False)
    for name in ("scene.json", "tracks.json"):
        old, new = (json.loads((folder / name).read_text()) for folder in (STORED / "result", tmp_path / "new"))
        assert (old.pop("version"), new["version"]) == (1, 2)
        for before, after in zip(old.pop("sprites"), new["sprites"], strict=True):
            assert before.items() <= after.items()
        assert old.items() <= new.items()
    for path in (STORED / "result" / "textures").iterdir():
        assert np.array_equal(read_png(path), read_png(tmp_path / "new" / "textures" / path.name))


def test_its_boxes_are_those_of_its_sprites():
    boxes = {box for sprite in spritecore.load(STORED / "result").sprites for box in sprite.boxes}
    assert set(boxes_json.load(STORED / "boxes.json", (128, 96))) == boxes != set()
