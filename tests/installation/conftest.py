import os
import zipfile

import pytest


@pytest.fixture
def plain_pip(monkeypatch):
    """pip with none of this machine's settings."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")


@pytest.fixture
def make_wheel():
    """Small real wheels, so that the real pip can be run without downloading torch."""

    def make(folder, name, version, main=""):
        folder.mkdir(parents=True, exist_ok=True)
        info = f"{name}-{version}.dist-info"
        files = {
            f"{name}/__main__.py": main,
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)

    return make


@pytest.fixture
def make_program(tmp_path, monkeypatch):
    """A program that prints a fixed answer. Nothing else is on PATH."""
    if os.name == "nt":
        pytest.skip("the stand-in programs are shell scripts")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def make(path, answer):
        program = tmp_path / path
        program.parent.mkdir(parents=True, exist_ok=True)
        program.write_text(f"#!/bin/sh\necho '{answer}'\n")
        program.chmod(0o755)
        return program

    return make
