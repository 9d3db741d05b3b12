"""A GPU that fails costs only time, and the user is told. The card is a stand-in that raises torch's errors."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import pytest
import torch

from spritecore import device
from spritecore.cli.report import explain
from spritecore.model.settings import Silent
from spritecore.solver import pipeline
from spritecore.solver.refine.parallel import solve_each
from spritecore.solver.state.stack import Stack

FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def failing_with(error):
    def work(where):
        if where.type != "cpu":
            raise error
        return "done"

    return work


def test_no_command_on_a_finished_result_needs_torch_or_its_gpu():
    lines = [
        "render result -o out.mp4 --device cuda",
        "export result --format png -o png",
        "publish result --to root --formats gif,lottie",
        "split result --sprite Words -o parts",
    ]
    script = f"import sys; sys.modules['torch'] = None; from spritecore.cli import run; lines = {lines}"
    subprocess.run([sys.executable, "-c", f"{script}; sys.exit(any(run(each.split()) for each in lines))"], check=True)


def test_detect_tells_of_the_fallback_and_keeps_reviewed_boxes(command, monkeypatch, card):
    def on_best_device(wanted, progress, work):
        return device.on_best_device(wanted, progress, lambda where: failing_with(FULL)(where) and work(where))

    monkeypatch.setattr(pipeline, "on_best_device", on_best_device)
    reviewed = Path("boxes.json").read_bytes()
    outcome = command("detect", "clip.mov", "-o", "boxes.json", "--overwrite", "--segmenter=none", "--quality=draft")
    assert Path("boxes.kept-1.json").read_bytes() == reviewed != Path("boxes.json").read_bytes()
    assert "Note: The GPU ran out of memory" in outcome.out


def test_the_doctor_passes_a_machine_whose_card_has_no_kernels(command, monkeypatch, card):
    error, real = torch.AcceleratorError("CUDA error: no kernel image is available"), torch.ones
    monkeypatch.setattr(torch, "ones", lambda size, device: failing_with(error)(device) and real(size))
    monkeypatch.setattr("spritecore.cli.installation.LIBRARIES", {})
    monkeypatch.setattr("spritecore.cli.installation._find_segmenter", str)
    outcome = command("doctor")
    assert outcome.status == 0
    assert "no kernel image" in outcome.out


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("The size of tensor a (3) must match the size of tensor b (4)"),
        RuntimeError("Expected all tensors to be on the same device, but found cuda:0 and cpu!"),
        torch.AcceleratorError("CUDA error: device-side assert triggered"),
    ],
)
def test_a_bug_is_not_blamed_on_the_gpu(error, card):
    with pytest.raises(RuntimeError) as raised:
        device.on_best_device("auto", Silent(), failing_with(error))
    assert raised.value is error
    assert "a bug in Sprite Decompose" in explain(error)


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("cuFFT error: CUFFT_INTERNAL_ERROR"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        NotImplementedError("The operator 'aten::x' is not currently implemented for the MPS device."),
    ],
)
def test_a_failure_of_the_gpus_libraries_hands_the_job_to_the_cpu(error, card):
    result, (note,) = device.on_best_device("auto", Silent(), failing_with(error))
    assert (result, str(error) in note) == ("done", True)


@pytest.mark.parametrize(
    "error",
    [
        FULL,
        RuntimeError("DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes."),
        RuntimeError("std::bad_alloc"),
        cv2.error("OpenCV(4.13.0) alloc.cpp:73: error: (-4:Insufficient memory) Failed to allocate 9 bytes"),
        OSError(12, "Cannot allocate memory"),
    ],
)
def test_every_librarys_lack_of_memory_is_named(error):
    assert explain(error).startswith("Out of memory.")


def test_a_files_name_is_not_taken_for_a_lack_of_memory():
    assert "No such file" in explain(FileNotFoundError(2, "No such file", "out of memory.mp4"))


def test_apples_gpu_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [device.choose_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]


def test_threads_share_the_cards_memory(monkeypatch):
    cuda, rows = torch.device("cuda"), []
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda where: (1 << 30, 1 << 32))
    monkeypatch.setattr(torch, "get_num_threads", lambda: 4)

    def solve(stack, index):
        rows.append(device.batches(10_000, 1024, cuda)[0].stop)
        return stack

    layer = SimpleNamespace(art=SimpleNamespace(texture=torch.zeros(4, 2, 2)))
    stack = Stack(SimpleNamespace(device=cuda), (layer,) * 4)
    solve(solve_each(stack, range(4), solve), 0)
    assert rows == [256] * 4 + [1024]
