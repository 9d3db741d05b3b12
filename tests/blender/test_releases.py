"""Runs the tests of inside/ in each real bpy, on the built extension. `install.py --test` sets the variables."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PYTHONS = [path for path in os.environ.get("SPRITE_BPY_PYTHONS", "").split(os.pathsep) if path]


@pytest.fixture(scope="module")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("material")
    subprocess.run([sys.executable, HERE / "make_material.py", folder], check=True)
    return folder


@pytest.mark.parametrize("python", PYTHONS, ids=lambda python: Path(python).parents[1].name)
def test_the_add_on(python, material, tmp_path):
    settings = {
        "SPRITE_MATERIAL": str(material),
        "SPRITE_CORE_PYTHON": sys.executable,
        "BLENDER_USER_RESOURCES": str(tmp_path / "blender"),
        "PYTEST_ADDOPTS": "",
    }
    inside = HERE / "inside"
    command = [python, "-m", "pytest", inside, f"--confcutdir={inside}", f"--basetemp={tmp_path / 'tests'}"]
    run = subprocess.run(
        [*command, "-q", "--tb=short", "--show-capture=no", "-p", "no:cacheprovider"],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr[-2000:])
    assert run.returncode == 0
