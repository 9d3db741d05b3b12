"""A sprite that shows words, replaced by a real text object of the same colour, size and motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ..importer import animation, lettering, materials, planes, textures
from ..importer.axes import PIXEL
from ..importer.scene import suit_content
from ..model import affine
from ..model.errors import SpriteError
from . import arrange, letters, poses, refitting
from .pictures import ALIGNMENTS

SLACK = 1.15
"""How much wider than the old ones new lines may run before they wrap."""
MARGIN = 0.05
"""The share of the frame's width that new lines leave clear, on both sides together."""
WRAPS = (0.25, 0.35, 0.5, 0.65)
"""The widths, as shares of their own, at which words that are too long for the frame are tried."""


@dataclass(frozen=True)
class Line:
    """In the object's own x and y."""

    left: float
    right: float
    top: float
    baseline: float


def replace(
    scene: bpy.types.Scene, sprite: bpy.types.Object, words: str, font: Path | None = None, align: str = "AUTO"
) -> bpy.types.Object:
    arrange.need_sprite(sprite)
    if not words.strip():
        raise SpriteError("Type the new text.")
    typeface, before = _load_font(font) if font else None, refitting.note(scene, sprite)
    if sprite.type == "FONT":
        sprite.data.body, sprite.data.font = words, typeface or sprite.data.font
    else:
        layout, picture = planes.layout_of(sprite), textures.pixels(materials.image_of(sprite))
        lines = _find_lines(picture[..., 3], layout)
        align = _guess_alignment(scene, sprite, lines) if align == "AUTO" else align
        room = _room(scene, sprite, lines, align)
        lean = animation.evaluate(sprite, "shear", poses.stay(scene, sprite))[0]
        sprite = arrange.change_kind(scene, sprite, bpy.data.curves.new(sprite.name, "FONT"))
        sprite.color[:3] = _ink_colour(picture)
        sprite.data.font, sprite.data.shear = typeface or sprite.data.font, -lean
        planes.set_material(sprite, materials.new_material(sprite.name, None))
        _set_type(sprite, words, lines, align, room)
        planes.forget_picture(sprite)
    refitting.follow(scene, sprite, before)
    suit_content(scene)
    return sprite


def recolour(scene: bpy.types.Scene, sprite: bpy.types.Object, colour: Sequence[float]) -> None:
    """To an sRGB-encoded colour."""
    sprite.color[:3] = colour


def set_font(scene: bpy.types.Scene, sprite: bpy.types.Object, font: Path) -> None:
    if sprite.type != "FONT":
        raise SpriteError(f"{sprite.name} is a picture. Replace it with text first.")
    replace(scene, sprite, sprite.data.body, font)


def _load_font(path: Path) -> bpy.types.VectorFont:
    try:
        font = bpy.data.fonts.load(str(path), check_existing=True)
    except RuntimeError as error:
        raise SpriteError(f"Blender cannot read {path} as a font. Choose a TTF, OTF or WOFF2 file.") from error
    font.pack()
    return font


def _find_lines(alpha: np.ndarray, layout: planes.Layout) -> list[Line]:
    ink, lines = letters.ink_of(alpha), []
    for top, bottom in letters.lines(ink):
        fullness, columns = ink[top:bottom].sum(1), np.flatnonzero(ink[top:bottom].any(0))
        baseline = top + np.flatnonzero(fullness >= letters.BODY * fullness.max())[-1] + 1
        (left, high), (right, low) = layout.to_local([(columns[0], top), (columns[-1] + 1, baseline)]).tolist()
        lines.append(Line(left, right, high, low))
    return lines


def _ink_colour(picture: np.ndarray) -> list[float]:
    return np.median(picture[picture[..., 3] >= 0.9 * picture[..., 3].max()][:, :3], axis=0).tolist()


def _guess_alignment(scene: bpy.types.Scene, sprite: bpy.types.Object, lines: list[Line]) -> str:
    """The edge that its lines share; a single line keeps to its side of the frame."""
    if len(lines) > 1:
        return min(ALIGNMENTS, key=lambda name: np.ptp([_across(line, name) for line in lines]))
    return poses.side_of_frame(scene, sprite)


def _across(line: Line, align: str) -> float:
    return line.left + (line.right - line.left) * ALIGNMENTS[align]


def _room(scene: bpy.types.Scene, sprite: bpy.types.Object, lines: list[Line], align: str) -> float:
    """How wide a line may be, in the object's own x, before it leaves the frame at rest."""
    old, (matrix,) = _width(lines), animation.world_matrices(sprite, poses.at_rest(scene, sprite)[:1])
    start = affine.apply(matrix, [(_across(lines[0], align), lines[0].baseline)])[0]
    room, edge = np.inf, poses.half_frame(scene) * (1 - MARGIN)
    for share in (-ALIGNMENTS[align], 1 - ALIGNMENTS[align]):  # of the width, to either side of `start`
        for place, pace, limit in zip(start, matrix[:, 0] * share, edge, strict=True):
            room = min(room, (np.sign(pace) * limit - place) / pace) if abs(pace) > 1e-6 else room
    return float(room) if room >= old else old


def _width(lines: list[Line]) -> float:
    return max(line.right - line.left for line in lines)


def _set_type(sprite: bpy.types.Object, words: str, lines: list[Line], align: str, room: float) -> None:
    """Fonts differ in how large they are for their size, so this one is measured."""
    text, first = sprite.data, lines[0]
    text.size = max(max(line.top - line.baseline for line in lines) / _ink(sprite, "Hd")[:, 1].max(), PIXEL)
    text.align_x, baseline = align, first.baseline
    if len(lines) > 1:
        text.space_line = (first.baseline - lines[-1].baseline) / (len(lines) - 1) / text.size
        words = _wrapped(sprite, words, SLACK * _width(lines))
    if np.ptp(_ink(sprite, words)[:, 0]) > room:
        words = _shrink(sprite, words, lines, room)
        heights = _ink(sprite, words)[:, 1]
        last = -words.count("\n") * text.size * text.space_line
        baseline = (first.top + lines[-1].baseline - heights.max() - last) / 2
    across = _ink(sprite, words)[:, 0]
    text.offset_x = _across(first, align) - _across(Line(across.min(), across.max(), 0, 0), align)
    text.offset_y = baseline


def _shrink(sprite: bpy.types.Object, words: str, lines: list[Line], room: float) -> str:
    """Set the largest size at which the words fit: as they are in `room`, or wrapped where the old ones were."""
    box = min(SLACK * _width(lines), room), lines[0].top - lines[-1].baseline
    width = np.ptp(_ink(sprite, words)[:, 0])
    settings = [(room / width, words)]
    for wrapped in {_wrapped(sprite, words, width * share) for share in WRAPS}:
        settings.append((min(1, *(box / np.ptp(_ink(sprite, wrapped), axis=0))), wrapped))
    gain, words = max(settings)
    sprite.data.size *= gain
    return words


def _wrapped(sprite: bpy.types.Object, words: str, widest: float) -> str:
    """Words that have been broken into lines already stay so."""
    rows = [""]
    for word in words.split(" ") if "\n" not in words else [words]:
        joined = f"{rows[-1]} {word}".lstrip(" ")
        rows[-1:] = [rows[-1], word] if rows[-1] and np.ptp(_ink(sprite, joined)[:, 0]) > widest else [joined]
    return "\n".join(rows)


def _ink(sprite: bpy.types.Object, body: str) -> np.ndarray:
    """Give the text this body, and return the (n, 2) points of its letters."""
    sprite.data.body = body
    points = lettering.triangles(sprite).reshape(-1, 2)
    return points if len(points) else np.array([(0.0, 0.0), (1.0, 0.7)])
