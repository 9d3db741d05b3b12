"""Run the plug-ins in order. We are a guest in a studio's pyblish, so nothing is registered or discovered."""

import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyblish.api
import pyblish.lib
import pyblish.util

from spritecore.formats.exports import PUBLISHABLE
from spritecore.formats.staging import check_root, rename, workspace_in
from spritecore.media.encodings import check_quality
from spritecore.model.clip import VideoQuality
from spritecore.model.errors import SpriteError
from spritecore.model.settings import Progress, Silent
from spritecore.publish import collect, extract, integrate, validate
from spritecore.publish.studio import load_plugins

OWN_PLUGINS: list[Any] = [
    collect.CollectScene,
    collect.CollectDeliverables,
    validate.ValidateTextures,
    validate.ValidateVideoLayers,
    validate.ValidateCurves,
    validate.ValidateFrameRange,
    validate.ValidateConfidence,
    validate.ValidateVideo,
    validate.ValidateLeftOut,
    extract.ExtractDeliverable,
    integrate.IntegrateVersion,
]


@dataclass(frozen=True)
class Published:
    folder: Path
    warnings: list[str]


def publish(
    result: Path,
    root: Path,
    formats: Sequence[str],
    plugin_paths: Sequence[Path] = (),
    strict: bool = False,
    progress: Progress | None = None,
    *,
    quality: VideoQuality = "good",
    left_out: Sequence[str] = (),
    rendered: Path | None = None,
) -> Published:
    """Publish a result folder as `root`/v001, v002... If `strict`, a warning of a check or an export is a failure too.

    An editor that wrote the result says in `left_out` what it could not put there, a sentence each.
    Videos are made from the frames in the folder `rendered`, if it is given.
    """
    if unknown := [name for name in formats or [""] if name not in PUBLISHABLE]:
        raise SpriteError(f"There is no format {unknown[0]!r}. Choose from {', '.join(PUBLISHABLE)}.")
    check_quality(quality)
    check_root(root)
    plugins = sorted([*OWN_PLUGINS, *load_plugins(plugin_paths)], key=lambda plugin: plugin.order)
    with workspace_in(root, root) as workspace:
        context = pyblish.api.Context()
        context.data.update(result=result, root=root, formats=list(dict.fromkeys(formats)), warnings=[])
        context.data.update(staging=workspace / "version", progress=progress or Silent())
        context.data.update(quality=quality, left_out=list(left_out), rendered=rendered)
        context.data["staging"].mkdir()
        try:
            _run(context, plugins, strict)
            if "version" not in context.data:
                raise SpriteError("Nothing was published: a plug-in stopped the run before it was integrated.")
        except BaseException:
            # A studio's integrator runs after ours, to see the final folder. If it fails, that folder is taken back.
            if "version" in context.data:
                rename(context.data["version"], context.data["staging"])
            raise
    return Published(context.data["version"], context.data["warnings"])


def _run(context: pyblish.api.Context, plugins: list[Any], strict: bool) -> None:
    """Every validator has its say, but any other failure ends the run. By itself pyblish would go on to integrate."""
    failures, error = [], None
    with _quiet():
        for outcome in pyblish.util.publish_iter(context, plugins, targets=["default"]):
            plugin, error = outcome["plugin"], outcome["error"]
            is_validator = pyblish.lib.inrange(plugin.order, pyblish.api.ValidatorOrder)
            warnings = [record.getMessage() for record in outcome["records"] if record.levelno == logging.WARNING]
            context.data["warnings"] += warnings
            if error is not None:
                failures.append(_blame(outcome, getattr(error, "strerror", None) or str(error) or repr(error)))
            elif strict and warnings and (is_validator or plugin is extract.ExtractDeliverable):
                # pyblish stops after validation only for an error, so this one must be raised at once.
                failures.append(_blame(outcome, " ".join(warnings)))
                break
            if failures and not is_validator:
                break
    if failures:
        raise SpriteError(f"Nothing was published. {' '.join(failures)}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """pyblish prints each error, and logs its traceback and each warning. We report them once, in words."""
    logger = logging.getLogger("pyblish")
    handlers, logger.handlers = logger.handlers, [logging.NullHandler()]
    try:
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        logger.handlers = handlers


def _blame(outcome: dict[str, Any], reason: str) -> str:
    subject = f" ({outcome['instance'].name})" if outcome["instance"] is not None else ""
    return f"{outcome['plugin'].__name__}{subject}: {reason.removesuffix('.')}."
