"""The same code runs on any device, and a GPU that fails costs only time."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from known_ads import (
    Trial,
    decompose,
    foreground,
    has_note,
    large_ad,
    needs_model,
    panning_ad,
    pictures,
    shrinking_ad,
    simple_ad,
    smooth_ad,
    still_ad,
    swapping_ad,
    torch_threads,
    two_shots,
    wiping_ad,
    zooming_ad,
)
from torch import Tensor
from torch.overrides import TorchFunctionMode

from spritecore import SpriteError, device
from spritecore.bench.prompts import boxes_at
from spritecore.bench.scenes import to_clip
from spritecore.model.settings import DEFAULT_SEGMENTER, Silent
from spritecore.solver import pipeline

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


def without_background(scene):
    return replace(scene, sprites=scene.sprites[1:])


EVERY_STAGE = {
    "large": (large_ad, 11),
    "a dissolve, no boxes": (lambda: two_shots(4), None),
    "boxed while small": (zooming_ad, 5),
    "a wipe": (wiping_ad, 19),
    "a swap": (lambda: swapping_ad(70), 11),
    "a pan": (lambda: panning_ad(*simple_ad().sprites[1:]), 15),
    "still": (still_ad, 15),
    "alpha": (lambda: without_background(simple_ad()), 15),
    "larger than at rest": (shrinking_ad, 15),
    "draft": (smooth_ad, 29),
}
"""Scenes that between them reach every stage, and the frame on which each is boxed."""


def job(case):
    make, frame = EVERY_STAGE[case]
    truth = make()
    boxes = [] if frame is None else boxes_at(truth, frame)
    return truth, to_clip(truth), boxes, "draft" if case == "draft" else "normal"


class AsStrictAsAGpu(TorchFunctionMode):
    """Refuses what a CPU allows and a GPU does not. A tensor on "meta" would be on the CPU in a GPU job."""

    fetched = None

    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func in (Tensor.numpy, Tensor.__array__):
            assert args[0] is self.fetched, "numpy was given a tensor that is still on the device"
        result = func(*args, **kwargs or {})
        if func is Tensor.cpu:
            result = self.fetched = result.clone()
        elif isinstance(result, Tensor):
            assert not result.is_meta, f"{func.__name__} made a tensor on the default device"
            assert result.dtype != torch.float64, "Apple's GPUs have no float64"
        return result


@pytest.mark.parametrize("case", EVERY_STAGE)
def test_every_tensor_is_on_the_chosen_device(case):
    truth, clip, boxes, quality = job(case)
    # Both modes hold only on the thread that enters them.
    with torch_threads(1), torch.device("meta"), AsStrictAsAGpu():
        found = decompose(clip, boxes, quality=quality)
        rendered = pictures(found)
    assert len(foreground(found)) == len(foreground(truth))
    assert np.abs(rendered - pictures(truth)).mean() < 0.004


@needs_cuda
@pytest.mark.parametrize("case", EVERY_STAGE)
def test_cuda_finds_what_the_cpu_finds(case):
    truth, clip, boxes, quality = job(case)
    on_cpu, on_cuda = (Trial(truth, boxes, clip, device=name, quality=quality) for name in ("cpu", "cuda"))
    assert on_cuda.found.notes == on_cpu.found.notes
    assert len(on_cuda.found.sprites) == len(on_cpu.found.sprites)
    for name in on_cpu.names:
        assert on_cuda.matte(name) < 1.1 * on_cpu.matte(name) + 0.02


@needs_cuda
@needs_model
def test_the_model_runs_on_cuda():
    trial = Trial(still_ad(), device="cuda", segmenter=DEFAULT_SEGMENTER)
    assert trial.found.notes == []
    assert trial.matte("Still") < 0.15
