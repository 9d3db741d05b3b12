"""Effects, groups and touch-ups, into Blender and back."""

import os
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest

SCENES = sorted(path.stem for path in Path(os.environ["SPRITE_MATERIAL"], "effects").glob("*.npy"))


def assert_same(found, expected, place="scene"):
    if is_dataclass(expected):
        unused = {"keeper", "value"} if getattr(expected, "keys", None) else {"keeper"}
        for name in {field.name for field in fields(expected)} - unused:
            assert_same(getattr(found, name), getattr(expected, name), f"{place}.{name}")
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for name in expected:
            assert_same(found[name], expected[name], f"{place}[{name}]")
    elif isinstance(expected, list | tuple | np.ndarray):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{place}[{index}]")
    elif isinstance(expected, Path):
        assert found.read_bytes() == expected.read_bytes(), place
    else:
        assert found == (pytest.approx(expected, abs=2e-3) if isinstance(expected, float) else expected), place


@pytest.mark.parametrize("name", SCENES)
def test_blender_renders_what_the_core_renders_and_gives_it_back(studio, name):
    scene = studio.build(name)
    error = studio.error(scene, f"effects/{name}", range(8))
    assert error < 0.004
    expected, found = studio.result(name), studio.written_back(scene)
    ordered = [replace(each, groups=sorted(each.groups, key=lambda group: group.id)) for each in (found, expected)]
    assert_same(*ordered)
    assert not any(
        map(studio.module("importer.materials").is_edited, studio.module("importer.planes").sprites_in(scene))
    )
