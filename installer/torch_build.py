"""Which build of torch suits this machine, and how to ask pip for it."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from installer.processes import ask

TORCH = "torch==2.13.0"
"""The release that the project is tested with."""
BUILDS_PAGE = "https://download.pytorch.org/whl/{build}/torch/"
CUDA_BUILDS = (("cu130", 580, 7.5), ("cu126", 528, 5.0))
"""Newest first: the build, and the oldest NVIDIA driver and compute capability that it runs on."""
PYPI_BUILDS = {"linux": "cu130", "win32": "cpu", "darwin": "cpu"}
"""What PyPI's own wheel is. The one for macOS also drives Apple's GPU."""


def suitable_build() -> str:
    answer = ask("nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader") or ""
    card = re.search(r"^(\d+)[\d.]*, (\d+\.\d+)", answer, re.MULTILINE)
    for build, driver, capability in CUDA_BUILDS:
        if card and int(card[1]) >= driver and float(card[2]) >= capability:
            return build
    return "cpu"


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
