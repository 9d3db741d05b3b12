"""What only a real process shows: imports, signals, a terminal and a disk that takes no more."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import spritecore

SPRITECORE = [sys.executable, "-m", "spritecore"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, terminals and limits")


def imported_by(code):
    done = subprocess.run([sys.executable, "-X", "importtime", *code], capture_output=True, text=True)
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("code", "needed", "spared"),
    [
        (["-m", "spritecore", "--help"], "argparse", {"numpy"}),
        (["-m", "spritecore", "decompose", "clip.mov", "--box", "99:0,0,9,9", "-o", "out"], "av", {"torch"}),
        (["-m", "spritecore", "export", "result", "--format", "baked", "-o", "out"], "cv2", {"torch", "av"}),
        (["-m", "spritecore", "refit", "result", "--no-preview", "-o", "out"], "cv2", {"torch", "av"}),
        (["-c", "import spritecore.solver.pipeline"], "torch", {"av", "OpenImageIO", "transformers"}),
    ],
)
def test_heavy_libraries_load_only_where_needed(code, needed, spared):
    modules = imported_by(code)
    assert needed in modules
    assert not modules & spared


@pytest.fixture
def rendering(truth, desk):
    """A process in the middle of overwriting a video, and what the folder held before."""
    spritecore.save(replace(truth, frame_count=18_000), "long")
    Path("out.mp4").write_text("earlier")
    before = contents(desk)
    words = ["render", "long", "-o", "out.mp4", "--overwrite", "--json", "--watch-stdin"]
    with subprocess.Popen([*SPRITECORE, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if json.loads(line).get("fraction"))
        yield process, before
        process.kill()


@pytest.mark.parametrize("how", ["stdin", *(pytest.param(name, marks=posix_only) for name in ("SIGINT", "SIGTERM"))])
def test_cancelling_leaves_everything_as_it_was(rendering, desk, how):
    process, before = rendering
    if how == "stdin":
        process.stdin.close()
    else:
        process.send_signal(getattr(signal, how))
    assert json.loads(process.stdout.readlines()[-1]) == {"type": "error", "message": "Cancelled."}
    assert process.wait() == 130
    assert contents(desk) == before


def test_a_parent_that_dies_takes_the_job_with_it(rendering, desk):
    process, before = rendering
    process.stdout.close()
    process.stdin.close()
    assert process.wait() == 130
    assert contents(desk) == before


def test_a_kill_leaves_only_a_hidden_folder(rendering, desk):
    process, before = rendering
    process.kill()
    process.wait()
    assert {path: data for path, data in contents(desk).items() if ".spritecore-partial" not in str(path)} == before


@posix_only
@pytest.mark.parametrize("words", ["split result -o result --overwrite --sprite Words", "render result -o out.mov"])
def test_a_disk_that_takes_no_more_is_named_and_costs_nothing(desk, words):
    before = contents(desk)
    limited = ["sh", "-c", 'ulimit -f 2 && exec "$@"', "sh", *SPRITECORE, *words.split()]
    done = subprocess.run(limited, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, done.stderr) == (1, f"spritecore: Could not write {words.split()[3]}: File too large.\n")
    assert contents(desk) == before


@posix_only
def test_a_failed_publish_is_one_line(desk):
    words = ["publish", "result", "--to", "root", "--formats", "svg"]
    limited = ["sh", "-c", 'ulimit -f 2 && exec "$@"', "sh", *SPRITECORE, *words]
    done = subprocess.run(limited, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.stderr == "spritecore: Nothing was published. ExtractDeliverable (svg): File too large.\n"
    assert (done.returncode, done.stdout, list(Path("root").iterdir())) == (1, "", [])


@posix_only
def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end():
    screen, terminal = os.openpty()
    subprocess.run([*SPRITECORE, "export", "result", "--format", "baked", "-o", "out"], stderr=terminal, check=True)
    *_, drawn, wiped = filter(None, os.read(screen, 4096).decode().split("\r"))
    os.close(screen)
    os.close(terminal)
    assert drawn.startswith("[")
    assert "Exporting" in drawn
    assert wiped == " " * len(drawn)


def test_a_name_that_the_terminal_cannot_show_is_no_error():
    words = ["export", "result", "--format", "baked", "-o", "広告"]
    done = subprocess.run([*SPRITECORE, *words], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, Path("広告/baked.json").exists()) == (0, True)
