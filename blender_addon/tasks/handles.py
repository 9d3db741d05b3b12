"""What a task holds on to while the core runs, and how it finds its scene, strip or sprite again afterwards."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..model.errors import SpriteError
from ..sequencer import source, strips
from ..sequencer.strips import Strip


@dataclass(frozen=True)
class Handle:
    """A scene or an object. Its number survives undo and renaming."""

    kind: str
    number: int
    name: str

    @classmethod
    def of(cls, block: bpy.types.Scene | bpy.types.Object) -> "Handle":
        return cls("scenes" if block.id_type == "SCENE" else "objects", block.session_uid, block.name)

    def get(self) -> Any:
        found = next((each for each in getattr(bpy.data, self.kind) if each.session_uid == self.number), None)
        if found is None or (self.kind == "objects" and not found.users_scene):
            raise SpriteError(f"{self.name} was deleted while the job ran, so nothing was changed.")
        return found


@dataclass(frozen=True)
class StripHandle:
    scene: Handle
    name: str
    file: Path

    @classmethod
    def of(cls, strip: Strip) -> "StripHandle":
        return cls(Handle.of(strip.id_data), strip.name, source.file_of(strip))

    def get(self) -> Strip | None:
        """By its name; or, if it has been renamed, by its file."""
        sources = (each for each in strips.every(self.scene.get()) if source.is_source(each))
        same = [each for each in sources if bpy.path.basename(_named(each)) == self.file.name]
        found = min(same, key=lambda each: each.name != self.name, default=None)
        if found:
            source.prepare(found)
        return found


def _named(strip: Strip) -> str:
    return strip.filepath if strip.type == "MOVIE" else strip.elements[0].filename


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sprite-decompose-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
