"""The commands that look after the installation: doctor and fetch-model."""

import platform
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from spritecore.cli.report import Reporter
from spritecore.model.errors import SpriteError
from spritecore.model.settings import DEFAULT_SEGMENTER

LIBRARIES = {
    "numpy": "numpy",
    "torch": "torch",
    "OpenCV": "cv2",
    "PyAV": "av",
    "OpenImageIO": "OpenImageIO",
    "Pillow": "PIL",
    "pyblish": "pyblish",
    "transformers": "transformers",
}


def doctor(arguments: Namespace, reporter: Reporter) -> None:
    """Each check does a little real work, since a library can import and still not run."""
    checks: dict[str, Callable[[], str]] = {
        "spritecore": lambda: f"{version('spritecore')}, in {Path(__file__).parents[1]}",
        "Python": lambda: f"{platform.python_version()} on {platform.system()} {platform.machine()}, {sys.executable}",
        **{name: partial(_library_version, module) for name, module in LIBRARIES.items()},
        "device": lambda: _try_device(reporter),
        "video": _try_video,
        "segmenter": _find_segmenter,
    }
    failed = []
    for name, check in checks.items():
        try:
            finding = check()
        except Exception as error:
            failed.append(name)
            finding = f"FAILED: {error}"
        reporter.send("note", message=f"{name}: {finding}")
        reporter.say(f"{name:<13}{finding}")
    if failed:
        raise SpriteError(f"These do not work: {', '.join(failed)}. Run install.py again.")
    reporter.send("done", output="")
    reporter.say("Ready.")


def fetch_model(arguments: Namespace, reporter: Reporter) -> None:
    from spritecore.solver.proposals import segmenter

    if not segmenter.is_available(arguments.segmenter):
        reporter.advance(f"Downloading {arguments.segmenter}", 0)
        segmenter.fetch(arguments.segmenter)
    reporter.send("done", output=arguments.segmenter)
    reporter.say(f"{arguments.segmenter} is ready.")


def _library_version(module: str) -> str:
    return str(import_module(module).__version__)


def _try_device(reporter: Reporter) -> str:
    import torch

    from spritecore.device import on_best_device

    def attempt(device: torch.device) -> str:
        torch.ones(4, device=device).sum().item()
        if device.type == "cuda":
            return f"cuda, {torch.cuda.get_device_name(device)}"
        return f"cpu, {torch.get_num_threads()} threads"

    finding, notes = on_best_device("auto", reporter, attempt)
    return ". ".join([finding, *notes])


def _try_video() -> str:
    import numpy as np

    from spritecore.media.encode import write_video
    from spritecore.media.video import open_clip

    frames = np.full((2, 32, 32, 3), (200, 90, 40), np.uint8)
    with TemporaryDirectory() as folder:
        for suffix in (".mp4", ".mov", ".webm", ".gif"):
            path = Path(folder, f"check{suffix}")
            write_video(path, frames, 10)
            if np.abs(np.array(list(open_clip(path).read([0, 1])), int) - frames).max() > 4:
                raise SpriteError(f"a {suffix} file came back in other colours")
    return "writes and reads H.264, ProRes, VP9 and GIF"


def _find_segmenter() -> str:
    from spritecore.solver.proposals.segmenter import is_available

    if is_available(DEFAULT_SEGMENTER):
        return DEFAULT_SEGMENTER
    return f"{DEFAULT_SEGMENTER} is not downloaded, so jobs work on colour alone. Run `spritecore fetch-model`."
