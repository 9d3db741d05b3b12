import json
import shutil
from dataclasses import dataclass, replace

import pytest

import spritecore
from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import compose, place
from spritecore.cli import run
from spritecore.model.storage import boxes_json


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def messages(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def truth():
    star = place("Star", artwork.shape("star", (20, 20), "gold"), (20, 24), animations.slide((-36, 0), enter=(0, 6)))
    words = place("Words", artwork.text("Go on", 12, "white"), (56, 24), animations.fade(enter=(2, 6)))
    return compose(artwork.gradient((80, 48), "navy", "teal"), [star, words], frames=8)


@pytest.fixture(scope="session")
def originals(truth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    spritecore.render_video(truth, folder / "clip.mov")
    boxes_json.write(boxes_at(truth, 7), folder / "boxes.json")
    spritecore.save(replace(truth, source=str(folder / "clip.mov")), folder / "result")
    return folder


@pytest.fixture(autouse=True)
def desk(originals, tmp_path, monkeypatch):
    """Each test works in its own folder, which holds clip.mov, boxes.json and a result."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(capsys):
    def call(*words):
        status = run([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def decompose(command):
    return lambda *words: command("decompose", "--segmenter", "none", "--quality", "draft", "--device", "cpu", *words)
