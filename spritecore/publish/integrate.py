"""Turn the staged folder into the next version, by one rename."""

import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyblish.api

from spritecore.formats.staging import delivering, rename
from spritecore.media.identity import sha256_of
from spritecore.model.storage.json_file import write_json

FORMAT = "sprite-decompose-publish"
VERSION = 1


class IntegrateVersion(pyblish.api.ContextPlugin):
    order = pyblish.api.IntegratorOrder

    def process(self, context: pyblish.api.Context) -> None:
        staging, root, manifest = context.data["staging"], context.data["root"], manifest_of(context)
        with delivering(staging, root):
            context.data["version"] = integrate(staging, root, manifest)


def integrate(staging: Path, root: Path, manifest: dict[str, Any]) -> Path:
    """A rename fails on a folder that has files in it, so two publishers at once get a version each."""
    while True:
        taken = (re.fullmatch(r"v([0-9]+)", entry.name, re.IGNORECASE) for entry in root.iterdir())
        folder = root / f"v{max((int(match[1]) for match in taken if match), default=0) + 1:03}"
        write_json(staging / "manifest.json", manifest | {"name": folder.name}, indent=1)
        try:
            rename(staging, folder)
            return folder
        except OSError:
            if not folder.exists():
                raise


def manifest_of(context: pyblish.api.Context) -> dict[str, Any]:
    scene, staging = context.data["scene"], context.data["staging"]
    return {
        "format": FORMAT,
        "version": VERSION,
        "published": datetime.now(UTC).isoformat(timespec="seconds"),
        "spritecore": version("spritecore"),
        **{name: getattr(scene, name) for name in ("source", "first_frame", "width", "height", "fps", "frame_count")},
        "sprites": [{"name": sprite.name, "confidence": sprite.confidence} for sprite in scene.sprites],
        "formats": [name for name in context.data["formats"] if (staging / name).exists()],
        "warnings": context.data["warnings"],
        "files": [_describe(path, staging) for path in sorted(staging.rglob("*")) if path.is_file()],
    }


def _describe(path: Path, staging: Path) -> dict[str, Any]:
    return {"path": path.relative_to(staging).as_posix(), "bytes": path.stat().st_size, "sha256": sha256_of(path)}
