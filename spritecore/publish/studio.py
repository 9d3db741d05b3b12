"""A studio's own plug-ins. pyblish's discovery would skip a broken file, and so publish without its check."""

import runpy
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pyblish.plugin

from spritecore.model.errors import SpriteError


def load_plugins(paths: Sequence[Path]) -> list[Any]:
    """From Python files, or folders of them. As in pyblish, a folder's files that begin with "_" are left out."""
    plugins = []
    for path in paths:
        if not path.exists():
            raise SpriteError(f"There are no plug-ins at {path}: it does not exist.")
        files = sorted(path.glob("[!_.]*.py")) if path.is_dir() else [path]
        found = [plugin for file in files for plugin in _plugins_in(file)]
        if not found:
            raise SpriteError(f"{path} holds no pyblish plug-in.")
        plugins += found
    return plugins


def _plugins_in(file: Path) -> list[Any]:
    try:
        names = runpy.run_path(str(file))
    except Exception as error:
        raise SpriteError(f"The plug-in file {file} does not load: {type(error).__name__}: {error}") from error
    own = {
        name: value
        for name, value in names.items()
        if isinstance(value, pyblish.plugin.MetaPlugin) and not value.__module__.startswith("pyblish.")
    }
    if invalid := [name for name, plugin in own.items() if not pyblish.plugin.plugin_is_valid(plugin)]:
        raise SpriteError(f"{invalid[0]} in {file} is not a valid plug-in. Check its `process` and its `families`.")
    return pyblish.plugin.plugins_from_module(SimpleNamespace(**own))
