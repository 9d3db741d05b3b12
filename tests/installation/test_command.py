"""install.py as users and the add-on run it: the real venv and pip, with small wheels in place of large ones."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from installer import extension, places


def install(script, *arguments):
    done = subprocess.run([sys.executable, "-I", script, "--json", *arguments], capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def carried(tmp_path, monkeypatch, plain_pip, make_wheel):
    """The installer as an installed extension carries it, for a user with an accent and a space in their name."""
    home = tmp_path / "Zoë B"
    for name in ("HOME", "XDG_DATA_HOME", "LOCALAPPDATA", "BLENDER_USER_RESOURCES"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())
    make_wheel(tmp_path / "index", "torch", "2.13.0")
    make_wheel(tmp_path, "spritecore", "0.1.0", "print('first')")
    extension.build(tmp_path / "extension.zip", next(tmp_path.glob("*.whl")))
    zipfile.ZipFile(tmp_path / "extension.zip").extractall(home / "extension")
    return home / "extension" / "core" / "install.py"


def core_says():
    command = [places.program(places.core_folder()), "-I", "-m", "spritecore"]
    return subprocess.check_output(command, text=True).strip()


def test_the_core_is_set_up_then_updated_then_removed(carried, make_wheel):
    status, messages = install(carried, "--core-only")
    assert (status, messages[-1]) == (0, {"type": "done", "output": str(places.core_folder())})
    fractions = [message["fraction"] for message in messages if message["type"] == "progress"]
    assert len(fractions) > 3 and fractions == sorted(fractions)
    assert core_says() == "first"

    # New code under the same version number, whose model cannot be had.
    (places.core_folder() / "added by hand").touch()
    make_wheel(
        carried.parent, "spritecore", "0.1.0", "import sys; print('second'); sys.exit('fetch-model' in sys.argv)"
    )
    status, messages = install(carried, "--core-only")
    assert status == 0 and "colour alone" in messages[-2]["message"]
    assert core_says() == "second" and (places.core_folder() / "added by hand").exists()

    places.data_folder().mkdir(exist_ok=True)
    (places.data_folder() / "mine.txt").touch()
    assert install(carried, "--uninstall")[0] == 0
    assert [path.name for path in places.data_folder().iterdir()] == ["mine.txt"]


def test_a_torch_with_no_kernels_for_the_card_is_replaced(carried, tmp_path, make_wheel, make_program):
    make_program("bin/nvidia-smi", "572.16, 12.0")
    for build in ("cu126", "cu130"):
        make_wheel(tmp_path / "index", "torch", f"2.13.0+{build}")
        status, messages = install(carried, "--core-only", "--no-model")
        assert [path.name for path in places.core_folder().rglob("torch-*")] == [f"torch-2.13.0+{build}.dist-info"]
    assert status == 0 and "Update the driver" in messages[-2]["message"]


def test_pip_s_failure_is_one_line_and_the_next_run_starts_afresh(carried, tmp_path, make_wheel):
    next((tmp_path / "index").iterdir()).unlink()
    status, messages = install(carried, "--core-only")
    assert status == 1
    assert messages[-1]["message"] == "Could not install PyTorch: No matching distribution found for torch==2.13.0"

    (places.core_folder() / "half written").touch()
    make_wheel(tmp_path / "index", "torch", "2.13.0")
    make_wheel(carried.parent, "spritecore", "0.1.0", "print('torch FAILED: libfoo.so is missing'); exit('Again.')")
    status, messages = install(carried, "--core-only")
    assert status == 1 and messages[-1]["message"].endswith("does not work: libfoo.so is missing")
    assert not (places.core_folder() / "half written").exists()


@pytest.mark.skipif(os.name == "nt", reason="asks after the child with a signal")
def test_closing_stdin_cancels_and_leaves_no_process(carried, tmp_path, make_wheel):
    pipe = tmp_path / "pid"
    os.mkfifo(pipe)
    hang = f"import os, pathlib, time; pathlib.Path({str(pipe)!r}).write_text(str(os.getpid())); time.sleep(600)"
    make_wheel(carried.parent, "spritecore", "0.1.0", hang)
    command = [sys.executable, carried, "--core-only", "--json", "--watch-stdin"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert any("Checking the core" in line for line in process.stdout)
        child = int(pipe.read_text())
        assert "Cancelled" in process.communicate(timeout=60)[0]
    assert process.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_the_zip_carries_the_add_on_the_installer_and_every_module_of_the_core(tmp_path):
    target = tmp_path / "new folder" / "sprites.zip"
    assert install(places.SOURCE / "install.py", "--zip", target)[0] == 0
    with zipfile.ZipFile(target) as archive:
        names = archive.namelist()
        in_wheel = zipfile.ZipFile(archive.open(next(name for name in names if name.endswith(".whl")))).namelist()
    assert {"blender_manifest.toml", "__init__.py", "LICENSE", "core/install.py"} <= set(names)
    assert not [name for name in names if "__pycache__" in name]
    modules = {path.relative_to(places.SOURCE).as_posix() for path in (places.SOURCE / "spritecore").rglob("*.py")}
    assert modules == {name for name in in_wheel if name.endswith(".py")}
    extension.check_target(target)


def test_the_zip_does_not_replace_another_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("photo.jpg", "precious")
    status, messages = install(places.SOURCE / "install.py", "--zip", tmp_path / "photos.zip")
    assert status == 1 and "is not a build of this extension" in messages[-1]["message"]
    assert zipfile.ZipFile(tmp_path / "photos.zip").namelist() == ["photo.jpg"]
