"""The process driver, against small scripts that behave as a core might."""

import os
import sys
import textwrap

import pytest

from blender_addon.bridge import job
from blender_addon.bridge.runner import Command, Outcome, Runner, notes_in
from blender_addon.model.errors import SpriteError

PRELUDE = """
import json, os, signal, subprocess, sys, time
def say(type, **more): print(json.dumps({"type": type, **more}), flush=True)
"""


def runner_of(script, cleared=None):
    def task():
        try:
            messages = yield ["decompose", "--", "-clip"]
        finally:
            if cleared is not None:
                cleared.append(True)
        return Outcome("Done", notes_in(messages))

    return Runner(task(), [sys.executable, "-c", PRELUDE + textwrap.dedent(script)], os.environ)


def run(runner, until=lambda: False):
    while not until() and not runner.poll(0.02):
        pass
    return runner.status


def test_progress_device_and_notes_arrive_among_stray_output():
    script = """
        say("device", device="cuda"); print("a library's chatter"); print(3)
        say("progress", stage="Track", fraction=.5)
        sys.stderr.write("x" * 300_000); say("note", message=" ".join(sys.argv[1:]))
        say("done", output="")
    """
    status = run(runner_of(script))
    assert (status.device, status.stage, status.fraction) == ("cuda", "Track", 0.5)
    assert status.outcome == Outcome("Done", ["decompose --json --watch-stdin -- -clip"])


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("say('error', message='The disk is full.'); sys.exit(1)", "^The disk is full.$"),
        ("say('error', message='Unrecognized arguments: --new.'); sys.exit(2)", "older than the add-on: click Set Up"),
        ("pass", "ended without doing the job"),
        ("print('Hello'); say('progress', stage='Track', fraction=.5)", "ended without doing the job"),
        ("import no_such_library", "stopped unexpectedly.*no_such_library"),
        pytest.param(
            "os.kill(os.getpid(), 9)", "was killed", marks=pytest.mark.skipif(os.name == "nt", reason="POSIX")
        ),
    ],
)
def test_a_failure_is_one_line_and_the_task_clears_up(script, message):
    cleared = []
    with pytest.raises(SpriteError, match=message):
        run(runner_of(script, cleared))
    assert cleared


def test_another_program_gets_only_its_own_words_and_is_named_if_it_fails():
    def task():
        script = PRELUDE + "say('done', output=[*sys.argv[1:], os.environ['WORD']])"
        (done,) = yield Command("Blender", [sys.executable, "-c", script, "-b"], os.environ | {"WORD": "mine"})
        assert done["output"] == ["-b", "mine"]
        yield Command("Blender", [sys.executable, "-c", "exit(3)"], os.environ)

    with pytest.raises(SpriteError, match=r"^Blender stopped unexpectedly"):
        run(Runner(task(), ["absent"], {}))


@pytest.mark.parametrize("waiting", ["sys.stdin.read()", "time.sleep(600)"])
def test_a_cancel_ends_the_core_even_if_it_does_not_listen(waiting, monkeypatch):
    monkeypatch.setattr(job, "GRACE", 0.3)
    cleared = []
    runner = runner_of(f"say('device', device='cpu'); {waiting}", cleared)
    run(runner, lambda: runner.status.device)
    process = runner.job.process
    runner.cancel()
    assert run(runner).outcome is None
    assert process.returncode is not None
    assert cleared


@pytest.mark.skipif(os.name == "nt", reason="POSIX")
def test_the_children_of_a_crashed_core_are_ended_too():
    # The child holds the pipes open, so their readers end only if it does.
    runner = runner_of("subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)']); os._exit(3)")
    runner.poll()
    readers = runner.job._readers
    with pytest.raises(SpriteError, match="exit code 3"):
        run(runner)
    assert not any(reader.is_alive() for reader in readers)
