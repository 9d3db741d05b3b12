"""Small scenes of each effect alone, and of all together. Every way of drawing a scene is tested against these.

`SCENES[name](folder)` makes one; a video layer's file is written into the folder. Each has a background. Leaving its
effect out changes the worst frame by a mean of over 0.02, which `render/test_effects.py` checks.
"""

from dataclasses import replace

import numpy as np

from spritecore.bench import artwork
from spritecore.bench.animations import LINEAR, keyed
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import TouchUp, Video
from spritecore.model.curves import Curve
from spritecore.model.effects import Colour, Effects, Reveal, Window
from spritecore.model.motion import Motion
from spritecore.model.scene import Group, Scene, Sprite

SIZE, FRAMES, FPS = (160, 120), 8, 12.0
CARD = (100, 72)
CENTRE = (80, 60)


def going(start, end, ease=(0.42, 0, 0.58, 1)):
    return keyed([(0, start), (FRAMES - 1, end)], ease)


def card_picture(size=CARD, colours=("white", "gold")):
    """Broad bars, for a blur to smear, inside a clear margin."""
    picture = artwork.shape(
        "rounded", (size[0] - 4, size[1] - 4), artwork.gradient((size[0] - 4, size[1] - 4), *colours)
    )
    picture[8:-8, np.arange(size[0] - 4) // 14 % 2 == 1, :3] = (150, 20, 40)
    return np.pad(picture, ((2, 2), (2, 2), (0, 0)))


def card(effects=None, name="Card", size=CARD, parent=None, **channels):
    motion = Motion.of((size[0] / 2, size[1] / 2), **({"x": going(72, 88), "y": 60} | channels))
    return Sprite(name, [card_picture(size)], motion, effects=effects or Effects(), parent=parent)


def background(effects=None, **channels):
    picture = artwork.gradient(SIZE, "navy", "teal")
    return Sprite("Background", [picture], Motion.of(**channels), is_background=True, effects=effects or Effects())


def scene_of(*sprites, groups=(), back=None, **more):
    return Scene(*SIZE, FPS, FRAMES, [back or background(), *sprites], groups=list(groups), **more).with_ids()


def moving_group(effects=None, **channels):
    usual = {"x": going(70, 90), "y": going(66, 56), "rotation": going(-0.25, 0.3)}
    usual |= {"scale_x": going(0.85, 1.15), "scale_y": going(0.85, 1.15)}
    return Group("Group", "group", Motion.of(CENTRE, **(usual | channels)), effects or Effects())


def a_window(shape="rectangle", softness=0, first_width=10):
    size = {"width": going(first_width, 110), "height": going(90, 50)}
    return Window.of(shape, x=going(60, 84), y=60, rotation=going(0, 0.4), softness=softness, **size)


def a_reveal(first=0.1, box=None):
    ys, xs = np.indices((36, 50))
    arrival = np.round(255 * (0.8 * xs / 49 + 0.2 * ys / 35)).astype(np.uint8)
    return Reveal(arrival, going(first, 1), 0.15, box)


def a_colour():
    return Colour.of(gain_r=going(1, 0.2), gain_g=0.6, gain_b=going(1.3, 0.5), offset_g=going(-0.1, 0.3), offset_b=0.25)


def some_touch_ups():
    green, blue = card_picture(CARD, ("lime", "green")), card_picture((60, 50), ("cyan", "blue"))
    return TouchUp((1, 2), green), TouchUp((5,), blue, np.array([[1.5, 0, 4], [0, 1.5, -3]]), opacity=0.5)


def footage(folder, size=SIZE, count=FRAMES, alpha=False):
    """A sprite of rolling colours, whose frames all differ."""
    ys, xs = np.indices(size[::-1])
    waves = np.stack([xs / 17, ys / 13, (xs + ys) / 23], -1)
    frames = [np.round(128 + 100 * np.sin(waves + 0.7 * frame)).astype(np.uint8) for frame in range(count)]
    matte = card_picture(size)[..., 3] if alpha else np.full(size[::-1], 255, np.uint8)
    pictures = [np.dstack([frame, matte]) for frame in frames]
    folder = folder / f"footage-{size[0]}x{size[1]}-{count}"
    folder.mkdir(parents=True, exist_ok=True)
    path = write_layer_video(folder, pictures if alpha else frames, FPS)
    return Sprite("Footage", pictures[:1], Motion.of(), video=Video(path))


def window(shape, softness):
    return lambda folder: scene_of(card(Effects(window=a_window(shape, softness))))


def reveal(folder):
    return scene_of(card(Effects(reveal=a_reveal())))


def colour(folder):
    return scene_of(card(Effects(colour=a_colour())))


def blur(folder):
    return scene_of(card(Effects(blur=going(8, 0))))


def motion_blur(folder):
    x = keyed([(-1, -40), (3.5, 200), (8, -40)], LINEAR)
    return scene_of(card(Effects(motion_blur=True), x=x), shutter=Curve(180))


def touch_ups(folder):
    return scene_of(replace(card(opacity=going(1, 0.4)), touch_ups=some_touch_ups()))


def video(folder):
    """As the solver leaves it: the bottom layer, full-frame, frame for frame."""
    return scene_of(card(size=(60, 40)), back=replace(footage(folder), is_background=True))


def video_sprite(folder):
    """With alpha, moving, and played out of order."""
    sprite = footage(folder, CARD, 6, alpha=True)
    timing = replace(sprite.video, index=np.array([1, 1, 2, 5, 0, 3, 4, 4]))
    return scene_of(replace(sprite, motion=card(rotation=going(0, 0.3)).motion, video=timing))


def on_background(folder):
    """It pans, so its edge has to continue, into the blur too."""
    picture = background().textures[0].copy()
    picture[20:100, 30:130] = artwork.over(picture[20:100, 30:130], card_picture())
    back = background(Effects(colour=a_colour(), blur=going(0, 4)), x=going(0, 14))
    return scene_of(card(size=(40, 30)), back=replace(back, textures=[picture]))


def masked_background(folder):
    """One shot's backdrop is wiped on over another's."""
    second = replace(background(Effects(a_window("ellipse", 12, 60), a_reveal(0.4))), name="Background 2", shot=1)
    return scene_of(replace(second, textures=[artwork.gradient(SIZE, "white", "orange")]), shot_starts=(0, 4))


def two_cards(effects=None):
    return (
        card(effects, "Left", (64, 80), "group", x=52, y=going(52, 64)),
        card(None, "Right", (64, 80), "group", x=106, rotation=going(0, -0.3)),
    )


def group(folder):
    """Two deep, stretched and fading. The cards overlap."""
    outer = Group("Outer", "outer", Motion.of(CENTRE, x=80, y=going(50, 66), scale_x=1.15, opacity=going(1, 0.7)))
    return scene_of(*two_cards(), groups=[replace(moving_group(opacity=0.8), parent="outer"), outer])


def on_group(folder):
    effects = Effects(a_window(softness=6, first_width=80), a_reveal(0.4, (10, 10, 150, 110)), a_colour(), going(3, 0))
    return scene_of(*two_cards(), groups=[moving_group(effects)])


def combined(folder):
    """Every effect on one sprite, under a moving parent with effects of its own, over a video."""
    effects = Effects(a_window("ellipse", 8, 80), a_reveal(0.5), a_colour(), going(2.5, 0), motion_blur=True)
    sprite = replace(card(effects, parent="group", x=going(50, 100)), touch_ups=some_touch_ups())
    shared = Effects(
        Window.of(x=80, y=56, width=130, height=going(60, 90)), colour=Colour.of(gain_g=1.3), blur=Curve(1)
    )
    return scene_of(sprite, groups=[moving_group(shared)], back=replace(footage(folder), is_background=True))


def combined_keyed(folder):
    """The same without what Lottie and SVG have to draw frame by frame: no motion blur, touch-ups or video."""
    effects = Effects(a_window(first_width=70), a_reveal(0.5), a_colour(), going(2.5, 0))
    shared = Effects(Window.of("ellipse", x=80, y=56, width=150, height=going(70, 100)), colour=Colour.of(gain_g=1.3))
    return scene_of(card(effects, parent="group"), groups=[moving_group(shared)])


SCENES = {
    "window_rectangle": window("rectangle", 0),
    "window_rectangle_soft": window("rectangle", 24),
    "window_ellipse": window("ellipse", 0),
    "window_ellipse_soft": window("ellipse", 24),
} | {
    make.__name__: make
    for make in (
        *(reveal, colour, blur, motion_blur, touch_ups, video, video_sprite),
        *(on_background, masked_background, group, on_group, combined, combined_keyed),
    )
}


def without_effects(scene):
    """The scene as version 1 of the format could have said it."""
    plain = {"effects": Effects(), "parent": None, "video": None, "touch_ups": ()}
    return replace(scene, sprites=[replace(sprite, **plain) for sprite in scene.sprites], groups=[])
