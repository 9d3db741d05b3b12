"""What the installer picks for a machine: torch, Blender, Python."""

import subprocess
import sys
from pathlib import Path

import pytest

from installer import blender, bpy_wheel, core, demo, environments, processes, torch_build
from installer.report import InstallError, Report


@pytest.mark.parametrize(
    ("answer", "build"),
    [
        ("580.65.06, 8.9", "cu130"),
        ("581.15, 12.0\n581.15, 6.1", "cu130"),
        ("580.65.06, 6.1", "cu126"),
        ("550.54.14, 8.6", "cu126"),
        ("572.16, 12.0", "cu130"),
        ("570.86.10, 10.0", "cu130"),
        ("560.35.03, 9.0", "cu126"),
        ("470.256.02, 3.5", "cpu"),
        ("No devices were found", "cpu"),
    ],
)
def test_the_card_and_its_driver_choose_the_build(make_program, answer, build):
    make_program("bin/nvidia-smi", answer)
    assert torch_build.suitable_build() == build


@pytest.mark.parametrize(
    ("answer", "words"),
    [("572.16, 12.0", "needs driver 580 or later and has 572"), ("581.15, 12.0", "install.py --torch cu130")],
)
def test_a_card_that_torch_cannot_use_gets_advice_that_works(make_program, capsys, answer, words):
    make_program("bin/nvidia-smi", answer)
    core.check(make_program("python", "no kernel image is available"), Report())
    assert words in capsys.readouterr().err
    core.check(make_program("python", ""), Report())
    assert "NVIDIA" not in capsys.readouterr().err


def test_a_path_that_is_too_long_is_named():
    pip = "print('ERROR: Could not install packages due to an OSError: [WinError 206] The filename...'); exit(1)"
    with pytest.raises(InstallError, match="Turn on long paths"):
        processes.run([sys.executable, "-c", pip], "Could not install PyTorch")


@pytest.mark.parametrize(
    ("system", "build", "page"),
    [
        ("linux", "cpu", True),
        ("linux", "cu130", False),
        ("linux", "cu126", True),
        ("win32", "cpu", False),
        ("win32", "cu130", True),
        ("darwin", "cpu", False),
    ],
)
def test_torch_s_own_site_is_used_only_if_pypi_has_the_wrong_build(monkeypatch, plain_pip, system, build, page):
    monkeypatch.setattr(torch_build, "suitable_build", lambda: build)
    monkeypatch.setattr(sys, "platform", system)
    arguments = torch_build.pip_arguments("auto", Path(sys.executable))
    assert (torch_build.BUILDS_PAGE.format(build=build) in arguments) == page


def test_no_source_is_added_to_those_in_pip_s_settings(monkeypatch, plain_pip, tmp_path):
    monkeypatch.setattr(torch_build, "suitable_build", lambda: "cu126")
    monkeypatch.setenv("PIP_INDEX_URL", tmp_path.as_uri())
    assert torch_build.pip_arguments("auto", Path(sys.executable)) == ["torch==2.13.0"]


@pytest.mark.parametrize(("page_exists", "taken"), [(True, "torch-2.13.0+cu126"), (False, "torch-2.13.0")])
def test_pip_takes_the_build_from_the_page_or_else_the_plain_one(
    monkeypatch, plain_pip, make_wheel, tmp_path, page_exists, taken
):
    monkeypatch.setattr(torch_build, "suitable_build", lambda: "cu126")
    monkeypatch.setattr(torch_build, "BUILDS_PAGE", str(tmp_path / "{build}"))
    make_wheel(tmp_path / "index", "torch", "2.13.0")
    make_wheel(tmp_path / ("cu126" if page_exists else "elsewhere"), "torch", "2.13.0+cu126")
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "-I", "--no-index", "-f", tmp_path / "index"]
    output = subprocess.check_output([*command, *torch_build.pip_arguments("auto", Path(sys.executable))], text=True)
    assert output.split()[-1] == taken


def test_the_blender_on_path_comes_first_unless_it_is_too_old(make_program, monkeypatch):
    others = [make_program(f"opt/{name}", f"Blender {name}") for name in ("4.10.0", "4.5.3 LTS", "3.6.1")]
    monkeypatch.setattr(blender, "_usual_places", lambda: others)
    assert blender.find(None) == others[0]
    on_path = make_program("bin/blender", "Blender 4.2.0")
    assert blender.find(None) == on_path
    make_program("bin/blender", "Blender 3.4.1")
    assert blender.find(None) == others[0]
    del others[:2]
    assert blender.find(None) is None


def test_a_named_blender_may_be_a_folder_and_is_checked(make_program, tmp_path):
    program = make_program("My Blender.app/Contents/MacOS/Blender", "Blender 5.2.0")
    assert blender.find(tmp_path / "My Blender.app") == program
    with pytest.raises(InstallError, match=r"is Blender 4\.1"):
        blender.find(make_program("old", "Blender 4.1.1"))
    with pytest.raises(InstallError, match="is not a Blender"):
        blender.find(tmp_path / "nothing")


def test_missing_libraries_are_named_with_their_packages(monkeypatch):
    monkeypatch.setattr(bpy_wheel, "LIBRARIES", {"libabsent.so.1": "libabsent1", "libgone.so.2": "libgone2"})
    with pytest.raises(InstallError, match=r"apt-get install libabsent1 libgone2$"):
        bpy_wheel.check_system(Path(sys.executable))
    monkeypatch.setattr(environments, "can_create", lambda python: False)
    with pytest.raises(InstallError, match=r"apt-get install libabsent1 libgone2 python3-venv$"):
        bpy_wheel.check_system(Path(sys.executable))


def test_a_bpy_release_needs_its_own_python(monkeypatch):
    monkeypatch.setattr(bpy_wheel.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(bpy_wheel, "check_system", lambda python: None)
    monkeypatch.setattr(environments, "find_python", lambda versions: Path("python") if "3.11" in versions else None)
    assert (list(bpy_wheel.choose("best")), list(bpy_wheel.choose("all"))) == (["4.5"], ["4.5", "4.2"])
    with pytest.raises(InstallError, match=r"needs Python 3\.13"):
        bpy_wheel.choose("5.2")


@pytest.mark.parametrize(("machine", "release", "words"), [("x86_64", "15.1", "Intel"), ("arm64", "13.6", "macOS 14")])
def test_a_mac_without_wheels_is_refused(monkeypatch, machine, release, words):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(core.platform, "machine", lambda: machine)
    monkeypatch.setattr(core.platform, "mac_ver", lambda: (release, (), machine))
    with pytest.raises(InstallError, match=words):
        core.check_machine()


@pytest.mark.parametrize(
    ("build", "prefix", "words"),
    [
        ("win-arm64", "C:/Python313", "x64"),
        ("win-amd64", "C:/WindowsApps/PythonSoftwareFoundation.Python.3.13_x64", "Microsoft Store"),
        ("win-amd64", "C:/Python313", "Redistributable"),
    ],
)
def test_what_windows_lacks_is_named(monkeypatch, build, prefix, words):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "base_prefix", prefix)
    monkeypatch.setattr(core.sysconfig, "get_platform", lambda: build)
    monkeypatch.setattr(core, "has_library", lambda name: False)
    with pytest.raises(InstallError, match=words):
        core.check_machine()


def test_a_second_demo_leaves_the_first_alone(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    demo.new_folder().mkdir()
    assert demo.new_folder() == tmp_path / "demo-2"
