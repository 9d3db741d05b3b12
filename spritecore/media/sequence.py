"""Clips that are made of numbered still images."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from spritecore.media import png
from spritecore.media.file_clip import FileClip, Interpretation
from spritecore.media.identity import digest_of
from spritecore.media.images import read_header, read_image
from spritecore.media.profiles import understand
from spritecore.media.threads import map_in_threads
from spritecore.model.errors import SpriteError
from spritecore.model.limits import check_size
from spritecore.model.source import SourceFacts

STILL_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".tga", ".bmp", ".webp"}
DEFAULT_FPS = 24.0
"""Few images carry a rate. This is Blender's default."""
NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
PATTERN = re.compile(r"(.*?)(#+|%0?[0-9]*d)([^#%]*)", re.DOTALL)


class SequenceClip(FileClip):
    def __init__(self, path: Path, fps: float | None, interpretation: Interpretation) -> None:
        numbered = list_sequence(path)
        self._first_number, self._files = min(numbered), list(numbered.values())
        self.height, self.width = read_image(self._files[0]).shape[:2]
        check_size(str(self._files[0]), self.width, self.height)
        header = read_header(self._files[0])
        self.path, self.fps, self.frame_count = path, fps or header.fps or DEFAULT_FPS, len(numbered)
        # Floating-point values are converted as they are read, before they lose their depth.
        self._float_space = interpretation.space
        if header.is_float:
            super().__init__(replace(interpretation, space=None), understand(None))
        else:
            super().__init__(interpretation, understand(header.profile))

    def _own_facts(self) -> SourceFacts:
        return SourceFacts(digest_of(*self._files), first_number=self._first_number)

    def _may_have_alpha(self, indices: Sequence[int]) -> bool:
        return any(read_header(self._files[index]).has_alpha for index in indices)

    def _stored(self, indices: Sequence[int], alpha: bool) -> Iterator[np.ndarray]:
        def read(file: Path) -> np.ndarray:
            image = read_image(file, self._interpretation.premultiplied, self._float_space)
            if image.shape[:2] != (self.height, self.width):
                size = f"{image.shape[1]}x{image.shape[0]}"
                raise SpriteError(f"{file} is {size}, but the sequence begins at {self.width}x{self.height}.")
            return image if alpha else cv2.cvtColor(image, cv2.COLOR_RGBA2RGB)

        return map_in_threads(read, [self._files[index] for index in indices])


def is_still(path: Path) -> bool:
    """Whether the file is one picture. Animated PNG and WebP share their suffix with stills."""
    if path.suffix.lower() not in STILL_SUFFIXES:
        return False
    with path.open("rb") as file:
        head = file.read(21)
        if head[8:16] == b"WEBPVP8X":
            return not int.from_bytes(head[20:]) & 2
        if head.startswith(png.SIGNATURE):
            file.seek(len(png.SIGNATURE))
            while (chunk := file.read(8))[4:] not in (b"acTL", b"IDAT", b""):
                file.seek(int.from_bytes(chunk[:4]) + 4, 1)
            return chunk[4:] != b"acTL"
    return True


def is_same_sequence(first: Path, second: Path) -> bool:
    if not all(path.is_file() and is_still(path) for path in (first, second)):
        return False
    return any({first, second} <= set(files.values()) for files in _sequences(first.parent).values())


def list_sequence(path: Path) -> dict[int, Path]:
    """By number, the images of a folder, of a pattern such as shot.####.exr or %04d.png, or from one image on."""
    named = (NUMBERED if path.is_file() else PATTERN).fullmatch(path.stem)
    if path.is_dir():
        found = {name: files for name, files in _sequences(path).items() if len(files) > 1}
        if len(found) > 1:
            examples = " and ".join(f"{before}####{after}" for before, after in sorted(found)[:2])
            raise SpriteError(f"{path} holds several image sequences, such as {examples}. Name one of them.")
        numbered = next(iter(found.values()), {})
    elif named and path.parent.is_dir():
        numbered = _sequences(path.parent).get((named[1], named[3] + path.suffix), {})
        if path.is_file():
            numbered = {number: file for number, file in numbered.items() if number >= int(named[2])}
    elif path.is_file():
        numbered = {}
    else:
        raise SpriteError(f"{path} does not exist.")
    if path.is_file() and len(numbered) < 2:
        raise SpriteError(f"{path} is a still image. Choose a video, or the first image of a numbered sequence.")
    if not numbered:
        raise SpriteError(f"No numbered images were found at {path}. Choose a video or an image sequence.")
    numbers = range(min(numbered), max(numbered) + 1)
    if (missing := next((number for number in numbers if number not in numbered), None)) is not None:
        raise SpriteError(f"The sequence lacks image {missing}, which should follow {numbered[missing - 1]}.")
    return {number: numbered[number] for number in numbers}


def _sequences(folder: Path) -> dict[tuple[str, str], dict[int, Path]]:
    """A folder's images by the text before and after their last number, and then by that number."""
    found: dict[tuple[str, str], dict[int, Path]] = {}
    for file in sorted(folder.iterdir()):
        parts = NUMBERED.fullmatch(file.stem)
        if parts and file.suffix.lower() in STILL_SUFFIXES and not file.name.startswith("._"):  # macOS's side files
            found.setdefault((parts[1], parts[3] + file.suffix), {})[int(parts[2])] = file
    return found
