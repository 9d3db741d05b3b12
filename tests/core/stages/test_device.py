"""The same code runs on any device, and a GPU that fails costs only time."""

import pytest
import torch
from known_ads import Trial, decompose, has_note, simple_ad

from spritecore import SpriteError, pipeline
from spritecore.bench.scenes import to_clip
from spritecore.model.settings import Silent
from spritecore.stages import device

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card")


class Devices(Silent, list):
    def device(self, name):
        self.append(name)


@pytest.fixture
def with_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def failing_on_a_gpu(error, work):
    def attempt(where):
        if where.type != "cpu":
            raise error
        return work(where)

    return attempt


@pytest.mark.usefixtures("with_a_gpu")
@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "ran out of memory"),
        (RuntimeError("CUDA error: no kernel image\nCompile with"), "failed (CUDA error: no kernel image)"),
    ],
)
def test_a_failing_gpu_hands_the_job_to_the_cpu(error, cause):
    told = Devices()
    result, notes = device.on_best_device("auto", told, failing_on_a_gpu(error, lambda where: where.type))
    assert (result, told) == ("cpu", ["cuda", "cpu"])
    assert notes == [f"The GPU {cause}, so the job ran on the CPU."]


@pytest.mark.usefixtures("with_a_gpu")
def test_a_mistake_in_the_input_is_not_blamed_on_the_gpu():
    with pytest.raises(SpriteError, match="bad clip"):
        device.on_best_device("auto", Silent(), failing_on_a_gpu(SpriteError("bad clip"), str))


def test_the_fallback_gives_the_sprites_and_its_note(monkeypatch):
    error, run = torch.OutOfMemoryError("CUDA out of memory."), device.on_best_device
    monkeypatch.setattr(device, "choose_device", lambda wanted: torch.device("cuda" if wanted == "auto" else wanted))
    monkeypatch.setattr(
        pipeline, "on_best_device", lambda wanted, progress, work: run(wanted, progress, failing_on_a_gpu(error, work))
    )
    trial = Trial(simple_ad(), device="auto")
    trial.assert_recovered()
    assert has_note(trial.found, "ran out of memory")


def test_asking_for_a_card_that_is_not_there_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(SpriteError, match="no cuda device"):
        decompose(to_clip(simple_ad()), device="cuda")


@pytest.mark.parametrize(("count", "pixels"), [(0, 10), (1, 0), (1000, 999), (3, 10**8)])
def test_batches_hold_every_row_once(count, pixels):
    rows = list(range(count))
    assert [row for batch in device.batches(count, pixels, torch.device("cpu")) for row in rows[batch]] == rows
