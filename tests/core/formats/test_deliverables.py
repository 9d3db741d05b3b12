"""Each export is read back by software that is not ours, and compared with the core's render."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import effect_scenes
import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image

from spritecore.bench import animations, artwork
from spritecore.bench.animations import OVERSHOOT, keyed
from spritecore.bench.scenes import compose, place
from spritecore.formats import exr, lottie, png_sequence, svg
from spritecore.model.curves import Curve, Key
from spritecore.model.effects import Effects, Window
from spritecore.render.composite import render

SIZE, FRAMES = (160, 120), 12
AWKWARD_NAME = '../<b>&"é.\x07</style>'


def steps(*points):
    return Curve(0, tuple(Key(t, value, (t, value), (t, value), "constant") for t, value in points))


def card(name, centre, animation, **pose):
    picture = artwork.badge("rounded", (56, 40), artwork.gradient((56, 40), "gold", "red"), "Aa", "black")
    return place(name, np.pad(picture, ((2, 2), (2, 2), (0, 0))), centre, animation, **pose)


def scene_of(*sprites):
    return compose(artwork.gradient(SIZE, "navy", "teal"), sprites, FRAMES, fps=30000 / 1001)


def eased():
    hop = Curve(0, (Key(2, 0, (0, 0), (4, -50)), Key(10, 0, (8, -50), (12, 0))))
    return scene_of(
        card("Slide", (50, 40), animations.slide((-110, 10), enter=(0, 8), ease=OVERSHOOT) | {"y": hop}),
        card(AWKWARD_NAME, (110, 80), animations.scale((1, 7), ease=OVERSHOOT) | animations.rotate(400, (-4, 20))),
    )


def distorted():
    stretch = {"scale_x": keyed([(0, 1.3), (9, -1)]), "scale_y": keyed([(3, 0.6), (11, 1.4)], OVERSHOOT)}
    return scene_of(
        card("Twin", (45, 45), stretch | {"shear": Curve(0.4)}, degrees=20),
        card("Twin", (110, 75), {"shear": keyed([(2, -0.9), (9, 1.1)])}),
    )


def sudden():
    jumping = card("Pop", (40, 40), {"opacity": steps((0, 0), (1, 1), (7, 0), (11, 1)), "x": steps((0, 0), (5, 60))})
    changing = card("Colours", (80, 90), animations.fade(enter=(0, 5)) | animations.slide((30, 0), enter=(0, 9)))
    textures = [changing.textures[0][..., order] for order in ([0, 1, 2, 3], [2, 1, 0, 3], [1, 2, 0, 3])]
    index = np.array([0, 0, 0, 0, 1, 1, 1, 2, 0, 1, 2, 2])
    return scene_of(jumping, replace(changing, textures=textures, texture_index=index))


def panning():
    """The background leaves the frame uncovered, so its edge has to continue."""
    pan = place("Background", artwork.gradient(SIZE, "white", "orange"), (80, 60), animations.slide((40, 20), (0, 11)))
    return replace(scene_of(), sprites=[replace(pan, is_background=True), card("Still", (80, 60), {}, opacity=0.6)])


def transparent():
    scene = eased()
    return replace(scene, sprites=scene.sprites[1:])


PLAIN = {make.__name__: lambda _, make=make: make() for make in (eased, distorted, sudden, panning, transparent)}


def soft_iris(folder):
    """It opens from shut, with a feather so wide that a blur would not pass for it."""
    side = effect_scenes.going(-10, 200)
    iris = Effects(Window.of("ellipse", x=80, y=60, width=side, height=side, softness=40))
    return effect_scenes.scene_of(replace(effect_scenes.card(iris), textures=[artwork.flat((150, 110), "white")]))


ALL = PLAIN | effect_scenes.SCENES | {"soft_iris": soft_iris}
LEVELS = {"colour", "on_background", "on_group", "combined", "combined_keyed"}
"""The scenes that need the Levels effect, which rlottie lacks."""
DARKENED = {"soft_iris"}
"""rlottie rounds down at every blend, and so darkens this large white card by 8 levels: a mean error of 0.014."""
pytestmark = pytest.mark.filterwarnings("ignore:.*by the Levels effect")


def premultiplied(images):
    images = np.array(images) / 255
    images[..., :3] *= images[..., 3:]
    return images


def assert_matches(frames, scene, times=None, mean=0.005):
    """The mean alone would pass a misplaced sprite, so no frame may have more than a few pixels far off."""
    errors = np.abs(frames - premultiplied(list(render(scene, times))))
    assert errors.mean((1, 2, 3)).max() < mean
    assert (errors.max(-1) > 0.6).mean((1, 2)).max() < 0.002


def over(layers):
    canvas = np.zeros_like(layers[0])
    for layer in layers:
        canvas = layer + canvas * (1 - layer[..., 3:])
    return canvas


@pytest.mark.parametrize("name", [name for name in ALL if name not in LEVELS | DARKENED])
def test_rlottie_plays_the_lottie(name, tmp_path):
    rlottie = pytest.importorskip("rlottie_python")
    scene = ALL[name](tmp_path)
    lottie.write(scene, tmp_path)
    with rlottie.LottieAnimation.from_file(str(tmp_path / "animation.json")) as player:
        assert player.lottie_animation_get_size() == SIZE
        # rlottie takes the nearest texel, so it draws at four times the size and the result is averaged down.
        buffers = [
            bytes(player.lottie_animation_render(k, width=4 * SIZE[0], height=4 * SIZE[1]))
            for k in range(scene.frame_count)
        ]
    samples = np.frombuffer(b"".join(buffers), np.uint8).reshape(-1, SIZE[1], 4, SIZE[0], 4, 4)
    assert_matches(samples.mean((2, 4))[..., [2, 1, 0, 3]] / 255, scene, mean=0.01)


def test_lottie_has_one_layer_a_sprite_and_the_real_keys(tmp_path):
    lottie.write(eased(), tmp_path)
    layers = json.loads((tmp_path / "animation.json").read_text())["layers"]
    assert [layer["nm"] for layer in layers] == [AWKWARD_NAME, "Slide", "Background"]
    first, last = layers[1]["ks"]["p"]["x"]["k"]
    assert (first["t"], first["s"], last["t"], last["s"]) == (0, [-60], 8, [50])
    assert (first["o"]["x"], first["o"]["y"], first["i"]["x"], first["i"]["y"]) == pytest.approx(OVERSHOOT)


def played(module, file_name, show, folder, library=""):
    """For each scene, Chromium's pictures of its export, and the scene. `show` is the script that fills one cell."""
    scenes, rows = {name: make(folder) for name, make in ALL.items()}, []
    for name, scene in scenes.items():
        module.write(scene, folder)
        rows.append([(folder / file_name).read_text(), scene.fps, times_of(name)])
    (folder / "play.js").write_text(
        f"{library};\nfor (const [file, fps, times] of {json.dumps(rows)}) for (const time of times) {{"
        f"const container = document.body.appendChild(document.createElement('div')); {show}}}"
    )
    columns = len(rows[0][2])
    width, height = columns * SIZE[0], len(rows) * SIZE[1]
    style = f"body{{margin:0;width:{width}px}} div{{float:left;width:{SIZE[0]}px;height:{SIZE[1]}px}}"
    (folder / "page.html").write_text(f"<!doctype html><style>{style}</style><body><script src=play.js></script>")
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update "
        "--disable-sync --hide-scrollbars --default-background-color=00000000 "
        f"--window-size={width + 50},{height + 200}"
    ).split() + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    files = [f"--user-data-dir={folder / 'profile'}", f"--screenshot={folder / 'page.png'}"]
    page = (folder / "page.html").as_uri()
    subprocess.run(["chromium", *flags, *files, page], check=True, capture_output=True, timeout=300)
    shot = premultiplied(Image.open(folder / "page.png").convert("RGBA"))[:height, :width]
    strips = zip(scenes.items(), np.split(shot, len(rows)), strict=True)
    return {name: (np.array(np.split(strip, columns, 1)), scene) for (name, scene), strip in strips}


def times_of(name):
    """Effects are only promised on whole frames."""
    return [0, 1, 3.5, 5, 7, 8, 11] if name in PLAIN else [0, 1, 2, 3, 5, 6, 7]


@pytest.fixture(scope="module")
def svg_in_chromium(tmp_path_factory):
    """Each picture is of its own paused copy of the file, in a shadow root, which keeps its names to itself."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    show = """
        const root = container.attachShadow({mode: 'open'});
        root.append(new DOMParser().parseFromString(file, 'image/svg+xml').documentElement);
        for (const animation of root.getAnimations()) {
            animation.pause();
            animation.currentTime = 1000 * time / fps;
        }"""
    return played(svg, "animation.svg", show, tmp_path_factory.mktemp("svg"))


@pytest.fixture(scope="module")
def lottie_in_chromium(tmp_path_factory):
    if not (shutil.which("chromium") and os.environ.get("SPRITE_LOTTIE_WEB")):
        pytest.skip("needs chromium on PATH, and SPRITE_LOTTIE_WEB naming lottie-web's lottie.min.js")
    show = """
        const player = lottie.loadAnimation({container, autoplay: false, animationData: JSON.parse(file)});
        player.goToAndStop(time, true);"""
    library = Path(os.environ["SPRITE_LOTTIE_WEB"]).read_text()
    return played(lottie, "animation.json", show, tmp_path_factory.mktemp("lottie"), library)


@pytest.mark.parametrize("name", ALL)
def test_chromium_plays_the_svg(name, svg_in_chromium):
    assert_matches(*svg_in_chromium[name], times_of(name), mean=0.005 if name in PLAIN else 0.01)


@pytest.mark.parametrize("name", ALL)
def test_lottie_web_plays_the_lottie(name, lottie_in_chromium):
    assert_matches(*lottie_in_chromium[name], times_of(name), mean=0.005 if name in PLAIN else 0.01)


def test_a_name_stays_text_in_the_svg(tmp_path):
    svg.write(eased(), tmp_path)
    names = [
        group.get("data-name") for group in ElementTree.parse(tmp_path / "animation.svg").iterfind(".//*[@data-name]")
    ]
    assert names == ["Background", "Slide", AWKWARD_NAME.replace("\x07", "")]


@pytest.mark.parametrize("name", ALL)
def test_png_sequences_stack_up_to_the_render(name, tmp_path):
    scene = ALL[name](tmp_path)
    png_sequence.write(scene, tmp_path)
    listed = json.loads((tmp_path / "sprites.json").read_text())["sprites"]
    assert [entry["name"] for entry in listed] == [sprite.name for sprite in scene.sprites]
    files = [sorted((tmp_path / entry["folder"]).iterdir()) for entry in listed]
    layers = [premultiplied([Image.open(file) for file in sequence]) for sequence in files]
    assert_matches(over(layers), scene, mean=0.001)


def read_parts(path):
    count = oiio.ImageBuf(str(path)).nsubimages
    parts = [oiio.ImageBuf(str(path), position, 0) for position in range(count)]
    return {part.spec()["oiio:subimagename"]: part.get_pixels(oiio.FLOAT, part.roi_full) for part in parts}


def to_srgb(pixels):
    """OpenImageIO's own conversion, of premultiplied pixels."""
    return oiio.ImageBufAlgo.colorconvert(oiio.ImageBuf(pixels), "lin_rec709", "sRGB", unpremult=True).get_pixels()


@pytest.mark.parametrize("name", ALL)
def test_exr_parts_are_linear_and_premultiplied(name, tmp_path):
    scene = ALL[name](tmp_path)
    exr.write(scene, tmp_path)
    frames = [list(read_parts(path).values()) for path in sorted(tmp_path.glob("*.exr"))]
    assert_matches(np.array([over([to_srgb(part) for part in parts]) for parts in frames]), scene, mean=0.001)


def test_exr_parts_have_distinct_plain_names(tmp_path):
    scene = distorted()
    exr.write(replace(scene, frame_count=1, sprites=[*scene.sprites, eased().sprites[2]]), tmp_path)
    assert list(read_parts(tmp_path / "0000.exr")) == ["Background", "Twin", "Twin_2", "b_é_style"]
