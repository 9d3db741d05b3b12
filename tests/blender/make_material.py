"""Makes the clips, results and expected frames for the tests in Blender, with the core: `make_material.py FOLDER`."""

import sys
import tempfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from spritecore import api
from spritecore.bench import artwork
from spritecore.bench.animations import EASE_OUT, LINEAR, OVERSHOOT, fade, keyed, posed, rotate, slide, spin, zoom
from spritecore.bench.scenes import compose, place
from spritecore.formats import scene_json
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import Video
from spritecore.model.curves import Curve, Key
from spritecore.model.effects import Effects
from spritecore.model.motion import CHANNELS, Track
from spritecore.model.scene import Sprite
from spritecore.model.source import SourceFacts

sys.path.insert(0, str(Path(__file__).parents[1] / "core"))
import effect_scenes

SIZE, FRAMES, FPS = (192, 108), 24, 12
TIMES = np.arange(FRAMES)
SLIDING = slide((-70, 0), (1, 8), ease=EASE_OUT)
POPPING = zoom((4, 11), ease=OVERSHOOT) | slide((60, 0), leave=(18, 23))


def ad(logo=None, title_added=None):
    """An ordinary ad, of sprites that the solver can recover."""
    logo = artwork.badge("rounded", (48, 24), "#ffc93c", "Go", "#402000") if logo is None else logo
    title = artwork.text("Hello", 26, "#ff4060", weight=0.6)
    sprites = [
        place("Logo", np.pad(logo, ((2, 2), (2, 2), (0, 0))), (40, 26), SLIDING),
        place("Title", title, (96, 78), fade((2, 10)) | (title_added or {})),
        place("Star", artwork.shape("star", (36, 36), "#60e0ff"), (154, 30), POPPING),
    ]
    return compose(artwork.gradient(SIZE, "#06303a", "#12807c"), sprites, FRAMES, FPS)


def cut(frame, before, after):
    keys = [Key(t, value, (t - 1, value), (t + 1, value), "constant") for t, value in ((0, before), (frame, after))]
    return {"opacity": Curve(before, tuple(keys))}


def oddities():
    """All that the format can hold: a pan, two shots, shear, a flip, a flexible sprite and invented pixels."""
    panning = posed((0, 0), {"y": -6}, {"x": keyed([(0, 0), (11, -40.5)], LINEAR)})
    first = Sprite("Background", [artwork.photo((240, 120))], panning, is_background=True)
    second = place("Background 2", artwork.gradient(SIZE, "navy", "purple"), (96, 54), cut(12, 0, 1))
    arrow = artwork.with_shadow(artwork.shape("arrow", (44, 28), "orange"), 3)
    leaning = place("Leaning", arrow, (50, 40), {"shear": keyed([(0, -0.5), (10, 0.6)])} | cut(12, 1, 0), degrees=20)
    glass = artwork.shape("ellipse", (50, 50), "#ffffff90")
    glass = place("Glass / ../x", glass, (70, 50), fade((0, 6), (8, 11)), scale=0.8)
    coin = place(
        "Coin", artwork.badge("pill", (50, 26), "gold", "Ab", "black"), (140, 40), spin((13, 22)) | cut(12, 0, 1)
    )
    pictures = [artwork.badge("rounded", (40, 26), (20 * k, 250 - 20 * k, 90), str(k), "white") for k in range(12)]
    counter = place("Counter", pictures[0], (60, 80), slide((-30.5, 0), (12, 20)) | cut(12, 0, 1))
    invented = np.indices(first.textures[0].shape[:2])[1] < 100
    sprites = [
        replace(first, invented=invented),
        replace(leaning, confidence=0.4, doubtful_frames=(3, 4, 9)),
        glass,
        replace(second, is_background=True, shot=1),
        replace(coin, shot=1),
        replace(counter, textures=pictures, texture_index=(TIMES - 12).clip(0), shot=1),
    ]
    return replace(ad(), sprites=sprites, shot_starts=(0, 12), notes=["A note from the core."])


def words():
    lines = artwork.text("Big sale\nends", 22, "white", weight=0.5)
    sprites = [
        place("Words", lines, (70, 50), SLIDING),
        place("Dot", artwork.shape("ring", (14, 14), "red"), (12, 12), SLIDING),
    ]
    return compose(artwork.flat(SIZE, "#203040"), sprites, FRAMES, FPS)


def save(scene, folder, with_result=True):
    """The result folder, its frames as NAME.npy, and its curves' values between frames as NAME-curves.npy."""
    np.save(folder.with_suffix(".npy"), list(api.render_frames(scene, device="cpu")))
    if with_result:
        motions = [sprite.motion for sprite in scene.sprites]
        tracks = [Track(each.matrices(TIMES), each.opacity(TIMES), each.opacity(TIMES)) for each in motions]
        folder.mkdir()
        sprites = [replace(sprite, track=track) for sprite, track in zip(scene.sprites, tracks, strict=True)]
        scene_json.write(replace(scene, sprites=sprites), folder)
        values = [[each.curves[name].evaluate(np.arange(0, FRAMES, 0.25)) for name in CHANNELS] for each in motions]
        np.save(folder.with_name(f"{folder.name}-curves.npy"), values)


def effect_results(folder):
    """The core's scenes of each effect, and a few that only Blender finds hard, as results and as NAME.npy."""
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        for name, make in (effect_scenes.SCENES | HARD_SCENES).items():
            scene = make(Path(scratch))
            np.save(folder / f"{name}.npy", list(api.render_frames(scene, device="cpu")))
            (folder / name).mkdir()
            scene_json.write(scene, folder / name)


def sheared(folder):
    """An empty cannot shear, and a plane's shear is in its mesh."""
    going = effect_scenes.going
    leaning = effect_scenes.card(
        Effects(effect_scenes.a_window(), effect_scenes.a_reveal()), parent="group", shear=-0.3
    )
    group = effect_scenes.moving_group(Effects(reveal=effect_scenes.a_reveal()), shear=going(0.6, -0.4))
    facts = SourceFacts(digest="abc", first_number=1001, codec="png")
    return effect_scenes.scene_of(leaning, groups=[group], source_facts=facts, job="a job")


def blurred_content(folder):
    """Pictures and a video, which are blurred in other ways than one picture is, in a group with motion blur."""
    going, blur = effect_scenes.going, Effects(blur=effect_scenes.going(0, 5))
    pictures = [effect_scenes.card_picture((50, 40), (colour, "black")) for colour in ("red", "lime", "white")]
    flexible = effect_scenes.card(blur, size=(50, 40), parent="group", scale_x=1.5, scale_y=1.5)
    flexible = replace(flexible, textures=pictures, texture_index=np.arange(8) % 3)
    group = effect_scenes.moving_group(Effects(motion_blur=True), x=keyed([(0, 40), (3, 120)], LINEAR))
    back = replace(effect_scenes.footage(folder), is_background=True, effects=blur)
    return effect_scenes.scene_of(flexible, groups=[group], back=back, shutter=going(360, 180))


def veil(folder):
    """A video that is half transparent all over."""
    sprite = effect_scenes.footage(folder)
    picture = sprite.textures[0] // np.array([1, 1, 1, 2], np.uint8)
    video = Video(write_layer_video(folder, [np.roll(picture, 9 * frame, 1) for frame in range(8)], FPS))
    return effect_scenes.scene_of(replace(sprite, textures=[picture], video=video))


HARD_SCENES = {make.__name__: make for make in (sheared, blurred_content, veil)}


def encode(path, frames, times, tick, sound=False, prepare=lambda stream: None):
    """Lossless RGB, so that every decoder gives the same values. `times` end with that of the clip's end."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264rgb", 1 / (tick * int(np.median(np.diff(times)))), {"qp": "0", "g": "4"})
        stream.time_base = stream.codec_context.time_base = tick
        stream.height, stream.width, stream.pix_fmt = *frames[0].shape[:2], "rgb24"
        prepare(stream)
        audio = container.add_stream("aac", 48000, layout="mono") if sound else None
        packets = []
        for image, time in zip(frames, times, strict=False):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image[..., :3]), "rgb24")
            frame.pts, frame.time_base = int(time), tick
            packets += stream.encode(frame)
        for packet, duration in zip(packets + stream.encode(), np.diff(times).tolist(), strict=True):
            packet.duration = duration
            container.mux(packet)
        if audio:
            tone = np.sin(np.arange(int(times[-1] * tick * 48000), dtype=np.float32) / 20)[None] / 4
            frame = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            frame.sample_rate, frame.pts = 48000, 0
            container.mux(audio.encode(frame) + audio.encode())


def counting_clips(folder):
    """Each picture has a grey level of its own, and a red and a green corner that tell its orientation."""
    frames = np.empty((20, 32, 48, 3), np.uint8)
    frames[:] = (20 + 10 * np.arange(20))[:, None, None, None]
    frames[:, :8, :12], frames[:, :8, -12:] = (255, 0, 0), (0, 255, 0)
    even, twelfth = np.arange(21), Fraction(1, 12)
    encode(folder / "count.mp4", frames, even, twelfth)
    encode(folder / "fast.mp4", frames, even, Fraction(1, 24))
    encode(folder / "variable.mp4", frames, np.r_[0, np.cumsum([40, 40, 130, 70, 200] * 4)], Fraction(1, 1000))
    encode(folder / "held.mp4", frames, np.r_[0, np.cumsum([40, 40, 120, 40, 80] * 4)], Fraction(1, 1000))
    encode(folder / "turned.mp4", frames, even, twelfth, prepare=lambda stream: stream.set_display_rotation(90))
    encode(
        folder / "mirrored.mp4",
        frames,
        even,
        twelfth,
        prepare=lambda stream: stream.set_display_rotation(90, hflip=True),
    )
    wide = lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(2))  # noqa: E731
    encode(folder / "anamorphic.mp4", frames, even, twelfth, prepare=wide)
    images = [Image.fromarray(frame) for frame in frames]
    for name in ("count.gif", "animated.png"):
        images[0].save(folder / name, save_all=True, append_images=images[1:], duration=100)
    images[0].save(folder / "uneven.gif", save_all=True, append_images=images[1:], duration=[90, 60, 60, 70, 70] * 4)
    (folder / "sequence").mkdir()
    for number, image in enumerate(images, 1001):
        image.save(folder / "sequence" / f"shot.{number}.png")


def main(folder):
    for name, scene in {"ad": ad(), "oddities": oddities(), "words": words()}.items():
        save(scene, folder / name)
    encode(folder / "ad.mp4", np.load(folder / "ad.npy"), np.arange(FRAMES + 1), Fraction(1, FPS), sound=True)
    counting_clips(folder)
    effect_results(folder / "effects")

    # The paper's three edits, made to the known sprites.
    known, new_logo = ad(), artwork.badge("rectangle", (96, 48), "#c040ff", "New", "white")
    Image.fromarray(new_logo).save(folder / "new-logo.png")
    save(replace(known, sprites=[*known.sprites[:1], *known.sprites[2:]]), folder / "removed", False)
    replaced = [known.sprites[0], place("Logo", new_logo, (40, 26), SLIDING, scale=0.5), *known.sprites[2:]]
    save(replace(known, sprites=replaced), folder / "replaced", False)
    save(ad(title_added=rotate(360, (8, 20), LINEAR)), folder / "rotated", False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
