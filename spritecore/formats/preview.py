"""preview.png: the source, the re-render, the bare background, and each sprite over a checkerboard."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from spritecore.formats.wording import counted, frame_ranges
from spritecore.media.images import write_png
from spritecore.model.clip import ClipRange, spread
from spritecore.model.evaluate import evaluate
from spritecore.model.limits import DOUBTFUL_CONFIDENCE
from spritecore.model.masks import RevealMask
from spritecore.model.scene import Scene, Sprite
from spritecore.render import videos
from spritecore.render.composite import render
from spritecore.render.painting import reach

PANEL = 480
"""The longest side of a picture of the whole frame."""
TILE = 234
GAP = 12
LINE = 20
CANDIDATES = 16
"""The frame on show is the busiest of about this many."""
PAPER, INK, FAINT, WARNING = (38, 38, 42), (235, 235, 235), (160, 160, 166), (255, 176, 64)
FONT, FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.5

Caption = list[tuple[str, tuple[int, int, int]]]


@dataclass(frozen=True)
class PreviewSource(ClipRange):
    """Keeps small copies of a few frames as the solver reads them, so that the preview decodes nothing again."""

    kept: dict[int, np.ndarray] = field(default_factory=dict)

    def read(self, indices: Sequence[int]) -> Iterator[np.ndarray]:
        for index, frame in zip(indices, super().read(indices), strict=True):
            if all(abs(index - other) * CANDIDATES >= self.frame_count for other in self.kept):
                self.kept[index] = _shrink(frame, PANEL / max(self.width, self.height)).copy()
            yield frame

    def thumbnail(self, index: int) -> np.ndarray:
        if index not in self.kept:
            next(self.read([index]))
        return self.kept[index]


def write(scene: Scene, path: Path, source: PreviewSource | None = None) -> None:
    kept = sorted(source.kept) if source else []
    frame = _busiest_frame(scene, kept or spread(scene.frame_count, CANDIDATES))
    still, shrinking = _with_stills(scene, frame), PANEL / max(scene.width, scene.height)
    backgrounds = [k for k, sprite in enumerate(scene.sprites) if sprite.is_background]
    views = [(f"Source, frame {scene.first_frame + frame}", source.thumbnail(frame))] if source else []
    for title, only in (("Re-render", None), ("Background", backgrounds)):
        views.append((title, _shrink(next(render(still, [frame], only)), shrinking)))
    zoom = max(1, shrinking)
    cell = max(TILE, round(scene.width * shrinking))
    rows = [[_card(image, cell, [(title, INK)], zoom) for title, image in views]]
    columns = 3 * (cell + GAP) // (TILE + GAP)
    cards = [
        _sprite_card(scene, sprite, each.texture_at(frame))
        for sprite, each in zip(scene.sprites, still.sprites, strict=True)
    ]
    rows += [cards[start : start + columns] for start in range(0, len(cards), columns)]

    strips = [np.hstack([_pad(card, top=max(map(len, row)) - len(card)) for card in row]) for row in rows]
    width = max(strip.shape[1] for strip in strips)
    sheet = np.vstack([_pad(strip, right=width - strip.shape[1]) for strip in strips])
    write_png(path, _pad(sheet, top=GAP, left=GAP))


def _busiest_frame(scene: Scene, candidates: list[int]) -> int:
    """The candidate on which most sprites are in the frame, opaque, unmasked and at their full size."""
    shown = np.zeros((len(candidates), len(scene.sprites)))
    for step, drawings in enumerate(evaluate(scene, candidates)):
        for position, drawing in enumerate(drawings):
            if drawing and (box := reach(replace(drawing, blur=0), (0, 0, scene.width, scene.height))):
                revealed = math.prod(mask.progress for mask in drawing.masks if isinstance(mask, RevealMask))
                shown[step, position] = (box[2] - box[0]) * (box[3] - box[1]) * drawing.opacity * revealed
    return candidates[np.argmax((shown / shown.max(0).clip(1)).sum(1).round(2))]


def _with_stills(scene: Scene, frame: int) -> Scene:
    """With each video replaced by what it shows on this frame, so that it is decoded once."""
    sprites = list(scene.sprites)
    for position, drawing in enumerate(next(evaluate(scene, [frame]))):
        if drawing and drawing.video_frame is not None:
            picture = next(videos.stream(sprites[position], [drawing.video_frame]))
            sprites[position] = replace(sprites[position], textures=[picture], texture_index=None, video=None)
    return replace(scene, sprites=sprites)


def _traits(scene: Scene, sprite: Sprite) -> str:
    """Its content, effects and group, where they are more than a plain picture's."""
    effects = sprite.effects
    traits = {
        "video": sprite.video,
        f"flexible ({len(sprite.textures)})": len(sprite.textures) > 1,
        "window": effects.window,
        "reveal": effects.reveal,
        "colour": effects.colour,
        "blur": effects.blur.keys or effects.blur.value,
        "motion blur": effects.motion_blur,
        counted(len(sprite.touch_ups), "touch-up"): sprite.touch_ups,
    }
    groups = [f"in {group.name}" for group in scene.ancestors(sprite)[:1]]
    return ", ".join([*(name for name, present in traits.items() if present), *groups])


def _sprite_card(scene: Scene, sprite: Sprite, texture: np.ndarray) -> np.ndarray:
    zoom = TILE / max(texture.shape[:2])
    doubts = frame_ranges([scene.first_frame + doubt for doubt in sprite.doubtful_frames])
    caption = [
        (sprite.name, INK),
        (_traits(scene, sprite), FAINT),
        (f"confidence {sprite.confidence:.0%}", WARNING if sprite.confidence < DOUBTFUL_CONFIDENCE else FAINT),
        (doubts and f"doubtful: {doubts}", WARNING),
    ]
    return _card(_shrink(texture, zoom), TILE, caption, max(1, zoom))


def _card(image: np.ndarray, width: int, caption: Caption, zoom: float) -> np.ndarray:
    """The image, enlarged without smoothing so that its pixels can be judged, in a cell above its caption."""
    size = (min(width, round(image.shape[1] * zoom)), round(image.shape[0] * zoom))
    image = _over_checkerboard(cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT))
    card = _pad(image, bottom=LINE * len(caption) + GAP, right=width - size[0] + GAP)
    for line, (text, colour) in enumerate(caption, 1):
        text = "".join(letter if letter.isprintable() else " " for letter in text[:60])
        while cv2.getTextSize(text, FONT, FONT_SCALE, 1)[0][0] > width:
            text = text.removesuffix("...")[:-1] + "..."
        cv2.putText(card, text, (0, size[1] + line * LINE - 3), FONT, FONT_SCALE, colour, 1, cv2.LINE_AA)
    return card


def _over_checkerboard(image: np.ndarray) -> np.ndarray:
    if image.shape[2] == 3:
        return image
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    squares = np.where((rows // 8 + columns // 8) % 2, np.uint8(110), np.uint8(150))  # white and black both show
    alpha = image[..., 3] / np.float32(255)
    return cv2.blendLinear(cv2.cvtColor(image, cv2.COLOR_RGBA2RGB), cv2.merge([squares] * 3), alpha, 1 - alpha)


def _shrink(image: np.ndarray, zoom: float) -> np.ndarray:
    if zoom >= 1:
        return image
    size = (max(1, round(image.shape[1] * zoom)), max(1, round(image.shape[0] * zoom)))
    if zoom < 0.25:  # a few samples a pixel are enough, and far cheaper than all of them
        image = cv2.resize(image, (size[0] * 2, size[1] * 2))
    if image.shape[2] == 3:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    premultiplied = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGBA2mRGBA), size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(premultiplied, cv2.COLOR_mRGBA2RGBA)


def _pad(image: np.ndarray, top: int = 0, bottom: int = 0, left: int = 0, right: int = 0) -> np.ndarray:
    return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT, value=PAPER)
