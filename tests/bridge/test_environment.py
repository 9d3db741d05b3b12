import os
import sys
from pathlib import Path

import pytest

from blender_addon.bridge import environment
from blender_addon.model.errors import SpriteError
from installer import places


@pytest.fixture(autouse=True)
def empty_machine(monkeypatch, tmp_path):
    monkeypatch.delenv("SPRITECORE", raising=False)
    for name in ("XDG_DATA_HOME", "LOCALAPPDATA", "HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
def test_the_core_is_found_where_the_installer_puts_it(monkeypatch, system):
    with pytest.raises(SpriteError, match="Set Up Core"):
        environment.find_core()
    monkeypatch.setattr(sys, "platform", system)
    python = places.program(places.core_folder())
    python.parent.mkdir(parents=True)
    python.touch()
    assert environment.find_core() == [str(python), "-m", "spritecore"]


def test_on_windows_torchs_longest_path_fits_and_an_earlier_set_up_stays_in_use(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "win32")
    folder = places.core_folder().relative_to(tmp_path)
    assert len(f"C:/Users/{'n' * 32}/AppData/Local/{folder}/Lib/site-packages/") + 173 < 260

    earlier = tmp_path / "sprite-decompose" / "core"
    places.program(earlier).parent.mkdir(parents=True)
    places.program(earlier).touch()
    assert places.core_folder() != earlier  # its set-up failed
    (earlier / "sprite-decompose-ready").touch()
    assert (places.core_folder(), environment.find_core()[0]) == (earlier, str(places.program(earlier)))


@pytest.mark.skipif(os.name == "nt", reason="makes a link")
def test_the_variable_comes_before_the_preference(monkeypatch, tmp_path):
    spaced = tmp_path / "my tools" / "core"
    spaced.parent.mkdir()
    spaced.symlink_to(sys.executable)
    assert environment.find_core(str(spaced)) == [str(spaced)]
    monkeypatch.setenv("SPRITECORE", f'"{spaced}" -m spritecore')
    assert environment.find_core("ignored") == [str(spaced), "-m", "spritecore"]


def test_a_wrong_preference_is_named(tmp_path):
    with pytest.raises(SpriteError, match="Core preference names"):
        environment.find_core(str(Path(tmp_path, "missing")))


def test_blenders_python_settings_do_not_reach_the_core(monkeypatch):
    monkeypatch.setenv("PYTHONHOME", "/blender/python")
    assert "PYTHONHOME" not in environment.child_environment(online=True)
