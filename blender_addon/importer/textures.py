"""Packed images from PNG bytes, and back."""

import hashlib
import tempfile
from pathlib import Path

import bpy
import numpy as np

from ..bridge import png
from ..model.errors import SpriteError

UNCHANGED = "Linear Rec.709"
"""Sprites blend on encoded values, so textures must reach the shader as stored. Non-Color would do that too, but
Cycles then filters colour without its alpha, which leaves a fringe."""
ICON = 32
LONGEST_ICON = 3
"""Times its height, or its width. A line of text would shrink to nothing, so a thumbnail shows only its start."""
FIRST_TILE, TILES_A_ROW, MOST_TILES = 1001, 10, 1000


def pack(name: str, textures: list[bytes]) -> bpy.types.Image:
    """Several textures become the tiles of a UDIM image, since an image sequence cannot be packed."""
    if len(textures) == 1:
        image = bpy.data.images.new(name, 1, 1, alpha=True)
        image.pack(data=bytes(textures[0]), data_len=len(textures[0]))
        image.source = "FILE"
    else:
        with tempfile.TemporaryDirectory() as folder:
            for number, texture in enumerate(textures, FIRST_TILE):
                (Path(folder) / f"tile.{number}.png").write_bytes(texture)
            image = bpy.data.images.load(str(Path(folder) / f"tile.{FIRST_TILE}.png"))
            image.source = "TILED"
            image.pack()
        image.name = name
    # A path for Unpack to write to. The sprite's name is the user's text, so it has no part in it.
    stem = f"//textures/sprite-{image.session_uid}"
    image.filepath_raw = f"{stem}.png" if len(textures) == 1 else f"{stem}.<UDIM>.png"
    for packed in image.packed_files:
        packed.filepath = image.filepath_raw.replace("<UDIM>", str(packed.tile_number))
    image.colorspace_settings.name = UNCHANGED
    image.alpha_mode = "STRAIGHT"
    return image


def add_thumbnail(image: bpy.types.Image) -> bpy.types.Image:
    """On a ground that contrasts with it. Blender's own are made late, if at all, and lose dark lettering."""
    picture = pixels(image)
    height, width = picture.shape[:2]
    span = min(max(width, height), LONGEST_ICON * min(width, height))
    offsets = ((np.arange(3 * ICON) + 0.5) / (3 * ICON) - 0.5) * span
    rows, columns = (np.floor(offsets + min(side, span) / 2).astype(int) for side in (height, width))
    square = picture[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    alpha = square[..., 3:] * np.outer((rows >= 0) & (rows < height), (columns >= 0) & (columns < width))[..., None]
    ground = 0.12 if (square[..., :3] * alpha).mean() > 0.4 * alpha.mean() else 0.8
    square[..., :3], square[..., 3] = square[..., :3] * alpha + ground * (1 - alpha), 1
    preview, icon = image.preview_ensure(), square.reshape(ICON, 3, ICON, 3, 4).mean((1, 3))[::-1].ravel()
    preview.icon_size = preview.image_size = ICON, ICON
    preview.icon_pixels_float = preview.image_pixels_float = icon.tolist()
    return image


def unpack(image: bpy.types.Image) -> list[png.Png]:
    """The image as PNG files, with whatever has been painted on it in Blender."""
    if image.is_dirty and image.source == "TILED":  # Python can read the pixels of the first tile only
        raise SpriteError(f"{image.name} has been painted on. Choose Image > Save All Images, and try again.")
    tiles = sorted(image.packed_files, key=lambda packed: packed.tile_number)
    files = [png.Png(packed.packed_file.data) for packed in tiles]
    if not files and image.source == "TILED":  # the user has unpacked it
        pattern = bpy.path.abspath(image.filepath)
        paths = [Path(pattern.replace("<UDIM>", str(tile.number))) for tile in image.tiles]
        if lost := next((path for path in paths if not path.is_file()), None):
            raise SpriteError(f"{lost} is missing. Put it back, or use File > External Data > Find Missing Files.")
        return [png.Png(path.read_bytes()) for path in paths]
    if len(files) > 1 or (files and files[0].startswith(png.SIGNATURE) and not image.is_dirty):
        return files
    return [encode(pixels(image))]


def digest(image: bpy.types.Image) -> str:
    return hashlib.sha256(b"".join(unpack(image))).hexdigest()[:16]


def encode(picture: np.ndarray) -> png.Png:
    """From (h, w, 4) straight sRGB in 0..1, top row first."""
    image = bpy.data.images.new("Scratch", picture.shape[1], picture.shape[0], alpha=True)
    image.pixels.foreach_set(picture[::-1].astype(np.float32).ravel())
    image.pack()
    data = png.Png(image.packed_file.data)
    bpy.data.images.remove(image)
    return data


def decode(data: bytes) -> np.ndarray:
    """The `pixels` of a PNG file's bytes."""
    image = pack("Scratch", [data])
    try:
        return pixels(image)
    finally:
        bpy.data.images.remove(image)


def pixels(image: bpy.types.Image) -> np.ndarray:
    """(h, w, 4) straight sRGB in 0..1, top row first."""
    width, height = image.size
    if not width:
        raise SpriteError(f"Blender cannot read the image {image.name}. Choose a PNG, JPEG, TIFF, WebP or EXR file.")
    values = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(values.ravel())
    if image.is_float:  # Blender holds these linear and premultiplied
        linear = (values[..., :3] / np.maximum(values[..., 3:], 1e-6)).clip(0, 1)
        values[..., :3] = np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return values[::-1]


def read_file(path: Path) -> np.ndarray:
    """The `pixels` of any still that Blender opens."""
    if not path.is_file():
        raise SpriteError(f"There is no file at {path}.")
    image = bpy.data.images.load(str(path))
    try:
        return pixels(image)
    finally:
        bpy.data.images.remove(image)


def has_own_settings(image: bpy.types.Image) -> bool:
    """Whether its values still reach the shader as `pack` meant them to."""
    return bool(image.colorspace_settings.name == UNCHANGED and image.alpha_mode == "STRAIGHT")
