"""Which build of torch suits this machine, and how to ask pip for it."""

from __future__ import annotations

import math
import re
import sys
from pathlib import Path
from typing import NamedTuple

from installer.processes import ask

TORCH = "torch==2.13.0"
"""The release that the project is tested with."""
BUILDS_PAGE = "https://download.pytorch.org/whl/{build}/torch/"
PYPI_BUILDS = {"linux": "cu130", "win32": "cpu", "darwin": "cpu"}
"""What PyPI's own wheel is. The one for macOS also drives Apple's GPU."""


class Card(NamedTuple):
    driver: int
    capability: float


class CudaBuild(NamedTuple):
    oldest_driver: int
    oldest_capability: float
    newest_capability: float

    def has_kernels_for(self, card: Card) -> bool:
        return self.oldest_capability <= card.capability <= self.newest_capability


CUDA_BUILDS = {"cu130": CudaBuild(580, 7.5, math.inf), "cu126": CudaBuild(528, 5.0, 9.0)}
"""Newest first."""


def find_card() -> Card | None:
    answer = ask("nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader") or ""
    found = re.search(r"^(\d+)[\d.]*, (\d+\.\d+)", answer, re.MULTILINE)
    return Card(int(found[1]), float(found[2])) if found else None


def suitable_build() -> str:
    """If the driver is too old for every build that fits the card, one that will work once the driver is updated."""
    card = find_card()
    if card is None:
        return "cpu"
    fitting = [name for name, build in CUDA_BUILDS.items() if build.has_kernels_for(card)]
    working = [name for name in fitting if card.driver >= CUDA_BUILDS[name].oldest_driver]
    return [*working, *fitting, "cpu"][0]


def lacks_kernels(python: Path) -> bool:
    """Whether this Python's torch is a CUDA build for other cards, where there is one for this machine's."""
    version = ask(python, "-c", "from importlib.metadata import version; print(version('torch'))") or ""
    build, card = CUDA_BUILDS.get(version.partition("+")[2]), find_card()
    return bool(build and card and not build.has_kernels_for(card) and suitable_build() != "cpu")


def advice(python: Path) -> str | None:
    """What to do, if this Python's torch cannot use a card that some build could."""
    card, build = find_card(), suitable_build()
    if card is None or build == "cpu" or ask(python, "-c", "import torch; torch.ones(1, device='cuda').item()") == "":
        return None
    needed = CUDA_BUILDS[build].oldest_driver
    if card.driver < needed:
        return (
            f"This NVIDIA card needs driver {needed} or later and has {card.driver}, so jobs will run on the CPU. "
            "Update the driver, and run set-up again to check it."
        )
    return f"This torch cannot use the NVIDIA card, so jobs will run on the CPU. Try: install.py --torch {build}"


def _has_own_sources(python: Path) -> bool:
    """Whether pip's settings say where packages come from, as with a studio's mirror or an offline folder."""
    settings = ask(python, "-m", "pip", "config", "list") or ""
    return re.search(r"\.(index-url|find-links|no-index)=", settings) is not None


def pip_arguments(choice: str, python: Path) -> list[str]:
    """The request for torch. `choice` is "auto", "pip" for whatever pip's settings give, or a build such as "cu126"."""
    if choice not in ("auto", "pip") and sys.platform != "darwin":
        return [f"{TORCH}+{choice}", "--find-links", BUILDS_PAGE.format(build=choice)]
    build = suitable_build()
    if choice == "pip" or build == PYPI_BUILDS.get(sys.platform) or _has_own_sources(python):
        return [TORCH]
    # pip prefers 2.13.0+cpu to 2.13.0, and goes on with the second if the page is out of reach. Unlike another index,
    # the page has no say in any other package.
    return [TORCH, "--find-links", BUILDS_PAGE.format(build=build), "--retries", "2"]
