"""Make docs/images/demo.gif from a real run on the sample ad: `python docs/make_demo_gif.py`, with the core's Python.

The sample is written as H.264 and decomposed from that file. The edit starts from the solver's sprites and keys alone.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageDraw

from spritecore import api
from spritecore.bench import artwork
from spritecore.bench.animations import keyed
from spritecore.bench.sample import AT_REST, CREAM, YELLOW, sample_ad
from spritecore.media.video import open_clip
from spritecore.model.scene import Scene, Sprite

TARGET = Path(__file__).parent / "images" / "demo.gif"
PAPER, CARD, TRACK, INK, FAINT, PLAYHEAD = "#1b1c20", "#2a2c32", "#474a53", "#f2f2f2", "#a4a8b3", "#5aa0ff"
MARGIN, GUTTER, TOP = 18, 44, 64
PANEL, SHEET_WIDTH, THUMBNAIL = (234, 416), 324, (96, 46)
LEFTS = (MARGIN, MARGIN + PANEL[0] + GUTTER, MARGIN + PANEL[0] + SHEET_WIDTH + 2 * GUTTER)
PAGE = (LEFTS[2] + PANEL[0] + MARGIN, TOP + PANEL[1] + MARGIN)
TIMELINE = (LEFTS[1] + THUMBNAIL[0] + 22, LEFTS[1] + SHEET_WIDTH - 14)
STEP, DELAY, HOLD = 2, 70, 1200
"""Every second frame is shown, for this many milliseconds, and the last for longer."""
NOISE = 6
"""A pixel that changes by less than this is left as it was, as the video's noise would triple the GIF's size."""


def edit(scene: Scene) -> Scene:
    """Recolour one texture, replace another, and give a third sprite new keys."""
    sprites = {sprite.name: sprite for sprite in scene.sprites}
    background, headline, sticker = scene.sprites[0], sprites["Headline"], sprites["Sticker"]
    purple = background.textures[0][..., [1, 0, 2, 3]]
    words = artwork.text("Summer\nis back.", 128, CREAM, weight=0.75)
    left, top, *_ = cv2.boundingRect((headline.textures[0][..., 3] > 200).astype(np.uint8))
    centre = (left + words.shape[1] / 2, top + words.shape[0] / 2)
    resting = sticker.motion.curves["rotation"].evaluate(np.array([AT_REST]))[0]
    spinning = sticker.motion.curves | {"rotation": keyed([(76, resting), (112, resting + 2 * np.pi)])}
    changed = [
        replace(background, textures=[np.ascontiguousarray(purple)]),
        replace(headline, textures=[artwork.over(np.zeros_like(headline.textures[0]), words, centre)]),
        replace(sticker, motion=replace(sticker.motion, curves=spinning)),
    ]
    return replace(scene, sprites=list((sprites | {sprite.name: sprite for sprite in changed}).values()))


def _lay(page: Image.Image, picture: np.ndarray, x: float, y: float) -> None:
    page.alpha_composite(Image.fromarray(picture), (round(x), round(y)))


def _time_to_x(frame: float, scene: Scene) -> float:
    return float(np.interp(frame, (0, scene.frame_count - 1), TIMELINE))


def _row(page: Image.Image, sprite: Sprite, scene: Scene, top: int, height: int) -> None:
    """A sprite's texture, its name and its keys, as in a dope sheet."""
    _lay(page, artwork.shape("rounded", (SHEET_WIDTH, height), CARD), LEFTS[1], top)
    rows, columns = np.indices(THUMBNAIL[::-1]) // 6
    tile = Image.fromarray(np.where((rows + columns) % 2, 72, 92).astype(np.uint8)).convert("RGBA")
    texture = Image.fromarray(sprite.textures[0])
    texture.thumbnail((THUMBNAIL[0] - 4, THUMBNAIL[1] - 4), Image.Resampling.LANCZOS)
    _lay(page, artwork.over(np.array(tile), np.array(texture)), LEFTS[1] + 6, top + (height - THUMBNAIL[1]) / 2)
    _lay(page, artwork.text(sprite.name, 14, INK, 0.3), TIMELINE[0] - 4, top + 10)
    line = top + height - 16
    ImageDraw.Draw(page).line([(TIMELINE[0], line), (TIMELINE[1], line)], TRACK, 2)
    diamond = artwork.outline((10, 10), lambda pen, side, _: pen.regular_polygon((side / 2,) * 3, 4, 45, 255))
    for frame in {key.frame for curve in sprite.motion.curves.values() for key in curve.keys}:
        _lay(page, artwork.painted(diamond, YELLOW), _time_to_x(frame, scene) - 5, line - 4)


def _page(scene: Scene) -> Image.Image:
    """All that stays still."""
    page = Image.new("RGBA", PAGE, PAPER)
    headings = [
        ("Video in", "A flat H.264 file"),
        ("Sprites", "Textures and keyframes, as found"),
        ("Edited video out", "New colour, words and spin"),
    ]
    for left, (heading, line) in zip(LEFTS, headings, strict=True):
        _lay(page, artwork.text(heading, 19, INK, 0.6), left, 15)
        _lay(page, artwork.text(line, 14, FAINT, 0.15), left, 40)
    for left in LEFTS[1:]:
        _lay(page, artwork.shape("arrow", (22, 18), FAINT), left - GUTTER / 2 - 11, TOP + PANEL[1] / 2 - 9)
    pitch = (PANEL[1] + 4) // len(scene.sprites)
    for position, sprite in enumerate(reversed(scene.sprites)):
        _row(page, sprite, scene, TOP + position * pitch, pitch - 4)
    return page


def _pictures(video: Path, scene: Scene) -> Iterator[np.ndarray]:
    frames, still = range(0, scene.frame_count, STEP), _page(scene)
    views = zip(open_clip(video).read(frames), api.render_frames(edit(scene), frames), strict=True)
    for frame, pair in zip(frames, views, strict=True):
        page, x = still.convert("RGB"), round(_time_to_x(frame, scene))
        for left, view in zip(LEFTS[::2], pair, strict=True):
            page.paste(Image.fromarray(cv2.resize(view, PANEL, interpolation=cv2.INTER_AREA)), (left, TOP))
        ImageDraw.Draw(page).line([(x, TOP), (x, TOP + PANEL[1] - 1)], PLAYHEAD, 2)
        yield np.array(page)


def write_gif(pictures: list[np.ndarray], path: Path) -> None:
    """One palette for all frames and a fixed dither, so that only what moves is stored again."""
    palette = Image.fromarray(np.vstack(pictures[::10])).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=4)
    dither = np.tile([[-3, 1], [3, -1]], (PAGE[1] // 2, PAGE[0] // 2))[..., None]
    shown, frames = pictures[0].astype(int), []
    for picture in pictures:
        shown = np.where(np.abs(picture - shown).max(-1, keepdims=True) < NOISE, shown, picture)
        dithered = Image.fromarray((shown + dither).clip(0, 255).astype(np.uint8))
        frames.append(dithered.quantize(palette=palette, dither=Image.Dither.NONE))
    # It opens on the finished ad, which is what a viewer that does not animate shows.
    frames.insert(0, frames.pop())
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=[HOLD] + [DELAY] * len(frames), loop=0)


def main() -> None:
    truth, boxes = sample_ad((720, 1280))
    with TemporaryDirectory() as folder:
        video = Path(folder, "ad.mp4")
        api.render_video(truth, video)
        write_gif(list(_pictures(video, api.decompose(video, boxes))), TARGET)
    print(f"Wrote {TARGET}, {TARGET.stat().st_size // 1024} kB")


if __name__ == "__main__":
    main()
