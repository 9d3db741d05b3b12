import json

import pytest

from spritecore.model.boxes import Box
from spritecore.model.errors import SpriteError
from spritecore.model.storage import boxes_json

BOXES = [Box(3, (10.5, 20, 30, 40), "Café 広告"), Box(0, (1, 2, 3, 4))]
ENTRIES = [{"frame": 3, "box": [10.5, 20, 30, 40], "name": "Café 広告"}, {"frame": 0, "box": [1, 2, 3, 4]}]


@pytest.fixture
def load(tmp_path):
    def read(content):
        (tmp_path / "boxes.json").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return boxes_json.load(tmp_path / "boxes.json", (200, 100))

    return read


def test_round_trip(tmp_path):
    boxes_json.write(BOXES, tmp_path / "boxes.json")
    assert boxes_json.load(tmp_path / "boxes.json", (200, 100)) == BOXES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_as_windows_saves_it(load, encoding):
    text = json.dumps({"boxes": ENTRIES}, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert load(text.encode(encoding)) == BOXES


def test_as_scripts_and_forms_write_it(load):
    first = {"frame": "3", "box": ["10.5", 20.0, 30, 40], "name": "Café 広告", "colour": "red"}
    assert load([first, {"frame": 0.0, "box": [1, 2, 3, 4], "name": ""}]) == BOXES


def test_the_papers_prompts_are_fractions_with_y_first(load):
    assert load({"key_box": [[0.25, 0.5, 0.125, 0.75]], "key_index": [7]}) == [Box(7, (25, 25, 150, 50))]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not valid JSON at line 1"),
        (b'{"boxes": [\n{"frame": 1, "box": [1, 2, 3, 4]},\n]}', "not valid JSON at line [23]"),
        ('{"boxes": [{"name": "é"}]}'.encode("cp1252"), "UTF-8"),
        ({"sprites": []}, 'has no "boxes"'),
        ("boxes", "must be an object"),
        ({"version": 2, "boxes": []}, "later release"),
        ([ENTRIES[0], {"box": [1, 2, 3, 4]}], 'box 2 has no "frame"'),
        ([{"frame": 1.5, "box": [1, 2, 3, 4]}], "whole number from 0 up, not 1.5"),
        ([{"frame": -1, "box": [1, 2, 3, 4]}], "whole number from 0 up, not -1"),
        ([{"frame": 1, "box": [1, 5, 2, 3, 4]}], "4 numbers, not 5"),
        ([{"frame": 1, "box": [1, "2,5", 3, 4]}], 'a number, not "2,5"'),
        ([{"frame": 1, "box": [1, float("nan"), 3, 4]}], "a number, not NaN"),
        ({"key_box": [[0, 1, 0, 1]], "key_index": []}, "1 entries"),
        ({"key_box": [[10, 50, 10, 50]], "key_index": [0]}, "fractions"),
    ],
)
def test_a_mistake_is_named(load, content, message):
    with pytest.raises(SpriteError, match=message):
        load(content)
