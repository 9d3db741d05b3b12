"""Clips that are made of still images: numbered files, and animated WebP."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import cv2
import numpy as np

from spritecore.media.colour import shows_through
from spritecore.media.images import PNG_SIGNATURE, read_image
from spritecore.media.threads import map_in_threads
from spritecore.media.timing import resample
from spritecore.model.clip import spread
from spritecore.model.errors import SpriteError
from spritecore.model.limits import check_size

STILL_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".exr", ".tga", ".bmp", ".webp"}
DEFAULT_FPS = 24.0
"""Images carry no rate. This is Blender's default."""
ALPHA_SAMPLES = 4
NUMBERED = re.compile(r"(.*?)([0-9]+)([^0-9]*)", re.DOTALL)
PATTERN = re.compile(r"(.*?)(#+|%0?[0-9]*d)([^#%]*)", re.DOTALL)


@dataclass(frozen=True)
class ImageClip:
    path: Path
    width: int
    height: int
    fps: float
    frame_count: int
    read_rgba: Callable[[Sequence[int]], Iterator[np.ndarray]]

    @cached_property
    def has_alpha(self) -> bool:
        return any(map(shows_through, self.read_rgba(spread(self.frame_count, ALPHA_SAMPLES))))

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        images = self.read_rgba(indices)
        return images if self.has_alpha else (cv2.cvtColor(image, cv2.COLOR_RGBA2RGB) for image in images)


def is_still(path: Path) -> bool:
    """Whether the file is one picture. Animated PNG and WebP share their suffix with stills."""
    if path.suffix.lower() not in STILL_SUFFIXES:
        return False
    with path.open("rb") as file:
        head = file.read(21)
        if head[8:16] == b"WEBPVP8X":
            return not int.from_bytes(head[20:]) & 2
        if head.startswith(PNG_SIGNATURE):
            file.seek(len(PNG_SIGNATURE))
            while (chunk := file.read(8))[4:] not in (b"acTL", b"IDAT", b""):
                file.seek(int.from_bytes(chunk[:4]) + 4, 1)
            return chunk[4:] != b"acTL"
    return True


def is_same_sequence(first: Path, second: Path) -> bool:
    if not all(path.is_file() and is_still(path) for path in (first, second)):
        return False
    return any({first, second} <= set(files.values()) for files in _sequences(first.parent).values())


def open_sequence(path: Path, fps: float | None) -> ImageClip:
    files = list_sequence(path)
    height, width = read_image(files[0]).shape[:2]
    check_size(str(files[0]), width, height)

    def read(index: int) -> np.ndarray:
        image = read_image(files[index])
        if image.shape[:2] != (height, width):
            size = f"{image.shape[1]}x{image.shape[0]}"
            raise SpriteError(f"{files[index]} is {size}, but the sequence begins at {width}x{height}.")
        return image

    return ImageClip(path, width, height, fps or DEFAULT_FPS, len(files), partial(map_in_threads, read))


def list_sequence(path: Path) -> list[Path]:
    """In order, the images of a folder, of a pattern such as shot.####.exr or %04d.png, or from one image on."""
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
    return [numbered[number] for number in numbers]


def _sequences(folder: Path) -> dict[tuple[str, str], dict[int, Path]]:
    """A folder's images by the text before and after their last number, and then by that number."""
    found: dict[tuple[str, str], dict[int, Path]] = {}
    for file in sorted(folder.iterdir()):
        parts = NUMBERED.fullmatch(file.stem)
        if parts and file.suffix.lower() in STILL_SUFFIXES and not file.name.startswith("._"):  # macOS's side files
            found.setdefault((parts[1], parts[3] + file.suffix), {})[int(parts[2])] = file
    return found


def open_webp(path: Path, fps: float | None) -> ImageClip:
    """FFmpeg 8.0 cannot decode an animated WebP, so Pillow does."""
    from PIL import Image

    def pictures(places: Sequence[int] | None) -> Iterator[Image.Image]:
        try:
            with Image.open(path) as image:
                check_size(str(path), *image.size)
                for place in range(getattr(image, "n_frames", 1)) if places is None else places:
                    image.seek(place)
                    image.load()
                    yield image
        except (OSError, EOFError, Image.DecompressionBombError) as error:
            raise SpriteError(f"{path} is damaged, cut short or not a WebP ({error}).") from error

    sizes, delays = zip(*((image.size, image.info.get("duration", 0)) for image in pictures(None)), strict=True)
    seconds = np.array([delay if delay > 10 else 100 for delay in delays]) / 1000  # as browsers treat tiny delays
    ends = seconds.cumsum()
    rate, shown = resample(ends - seconds, ends[-1], 1e-3, [max(1, round(1 / np.median(seconds)))], fps)

    def read(indices: Sequence[int]) -> Iterator[np.ndarray]:
        return (np.array(image.convert("RGBA")) for image in pictures(shown[list(indices)].tolist()))

    return ImageClip(path, sizes[0][0], sizes[0][1], float(rate), len(shown), read)
