"""A scene with known sprites, flattened, decomposed, and compared with itself sprite by sprite."""

import warnings
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment

import spritecore
from spritecore.bench import animations, artwork
from spritecore.bench.prompts import boxes_at, simulate_boxes
from spritecore.bench.scenes import compose, layers, place, to_clip
from spritecore.media.encode import write_video
from spritecore.model.settings import DEFAULT_SEGMENTER
from spritecore.solver.proposals.segmenter import is_available

SIZE = (128, 96)
FRAMES = 16
PHOTO = artwork.photo(SIZE, 3)
SKY = artwork.gradient(SIZE, "navy", "teal")
CARD = artwork.badge("rounded", (44, 28), artwork.gradient((44, 28), "gold", "orangered"), "Sale", "black")
ARROW = artwork.shape("arrow", (36, 28), artwork.gradient((36, 28), "white", "hotpink"))
STAR = artwork.shape("star", (30, 30), "gold")

GOOD_MATTE = 0.07
TRUE_COLOUR = 0.04
FAINT_GHOST = 0.015
CLOSE_FRAME = 0.004
THROUGH_H264 = {"matte": 0.12, "colour": 0.12, "ghost": 0.025, "frame": 0.015}
"""The bounds for a clip whose colour was halved in size, which at this size is much."""

needs_model = pytest.mark.skipif(not is_available(DEFAULT_SEGMENTER), reason="run `spritecore fetch-model`")


def known_fault(what):
    """The test has to fail, and on an assertion. A crash, or a cure, is then noticed."""
    return pytest.mark.xfail(reason=f"Known fault: {what}", raises=AssertionError, strict=True)


def settings(**choices):
    """Without the model unless it is asked for, so that results do not depend on what has been downloaded."""
    return spritecore.Settings(**{"device": "cpu", "segmenter": None} | choices)


def scene_of(*sprites, backdrop=PHOTO, frames=FRAMES):
    return compose(backdrop, sprites, frames)


def simple_ad(backdrop=PHOTO):
    """A card that slides in and an arrow that fades in."""
    card = place("Card", CARD, (40, 30), animations.slide((-64, 0), enter=(0, 7)))
    arrow = place("Arrow", ARROW, (92, 66), animations.fade(enter=(4, 11)))
    return scene_of(card, arrow, backdrop=backdrop)


def zooming_ad():
    """On frame 5 the card has about half its size."""
    card = place("Card", CARD, (40, 30), animations.zoom(enter=(0, 9)))
    return scene_of(card, place("Arrow", ARROW, (92, 66), animations.fade(enter=(0, 4))))


def large_ad():
    """Too large to be solved at its own size, and of a size that no shrinking divides."""
    card = artwork.badge("rounded", (110, 64), artwork.gradient((110, 64), "gold", "orangered"), "Sale", "black")
    words = artwork.text("Free delivery", 30, "white", 0.5)
    return scene_of(
        place("Card", card, (100, 70), animations.slide((-160, 0), enter=(0, 7))),
        place("Words", words, (240, 170), animations.fade(enter=(3, 9))),
        backdrop=artwork.photo((373, 211), 3),
        frames=12,
    )


def smooth_ad():
    """The simple ad at 30 frames a second."""
    card = place("Card", CARD, (40, 30), animations.slide((-64, 0), enter=(0, 21)))
    arrow = place("Arrow", ARROW, (92, 66), animations.fade(enter=(12, 26)))
    return replace(scene_of(card, arrow, frames=30), fps=30)


def shrinking_ad(size=SIZE):
    """Words that arrive twice as large as they come to rest."""
    words = artwork.text("Go now", size[0] // 5, "white", 0.5)
    shrink = dict.fromkeys(("scale_x", "scale_y"), animations.keyed([(2, 1), (10, 0.5)], animations.LINEAR))
    sprite = place("Words", words, (size[0] / 2, size[1] / 2), shrink | animations.fade(enter=(0, 2)))
    return scene_of(sprite, backdrop=artwork.photo(size, 3))


def still_ad():
    """A photograph that never moves, on another."""
    picture = artwork.shape("ellipse", (48, 40), artwork.photo((48, 40), 8))
    return scene_of(simple_ad().sprites[1], place("Still", picture, (90, 66)))


def swapping_ad(disc_height):
    """A card passes behind a disc, and comes back in front of it. At a height of 48 the disc hides most of it."""
    there_and_back = {"x": animations.keyed([(0, -42), (11, 42), (23, -42)], animations.LINEAR)}
    behind = place("Card", CARD, (64, 48), there_and_back | animations.fade(leave=(11, 12)))
    ahead = place("Card again", CARD, (64, 48), there_and_back | animations.fade(enter=(11, 12)))
    disc = place("Disc", artwork.shape("ellipse", (32, 40), "white"), (64, disc_height), animations.fade(enter=(0, 2)))
    return scene_of(behind, disc, ahead, frames=24)


def two_shots(dissolve):
    """A card in the first 12 frames; then a cut, or a dissolve over this many frames, to an arrow in the last 12."""
    start = 12 + dissolve
    change = animations.fade(enter=(11, start), ease=animations.LINEAR)
    card = place("Card", CARD, (40, 30), animations.slide((-64, 0), enter=(0, 7)))
    backdrop = place("Second", artwork.gradient(SIZE, "maroon", "black"), (64, 48), change)
    arrow = place("Arrow", ARROW, (84, 60), animations.slide((64, 0), enter=(start + 1, start + 8)))
    gone = replace(card.motion, curves=card.motion.curves | animations.fade(leave=(start - 1, start)))
    return scene_of(replace(card, motion=gone), replace(backdrop, is_background=True), arrow, frames=start + 12)


def changing_ad(looks, backdrop=PHOTO):
    """The card of the simple ad, and a sprite that has one of these looks on each frame."""
    sprite = replace(place("Changing", looks[-1], (64, 72)), textures=looks, texture_index=np.arange(len(looks)))
    return scene_of(simple_ad().sprites[1], sprite, backdrop=backdrop, frames=len(looks))


def wiping_ad():
    words = artwork.text("Book now", 22, "white", 1)
    shares = np.interp(np.arange(20), (2, 13), (0, 1))
    across = np.broadcast_to(np.linspace(0, 1, words.shape[1], endpoint=False), words.shape[:2])
    return changing_ad([artwork.painted(255 * (across < share), words) for share in shares])


def recolouring_ad(absent=2, backdrop=PHOTO):
    """A pill that goes from red to white, after some frames without it."""
    colours = artwork.gradient((20, 1), "red", "gold", "white", degrees=0)[0]
    colours[:absent] = 0
    return changing_ad([artwork.shape("pill", (60, 24), tuple(colour)) for colour in colours], backdrop)


def panning_ad(*sprites):
    pan = {"x": animations.keyed([(0, 15), (15, -15)], animations.LINEAR)}
    return with_camera(scene_of(*sprites), artwork.photo((170, 96), 3), pan)


def with_camera(scene, picture, animation):
    """The scene over a larger picture that moves."""
    backdrop = place("Background", picture, (scene.width / 2, scene.height / 2), animation)
    return replace(scene, sprites=[replace(backdrop, is_background=True), *scene.sprites[1:]])


def damaged(frames):
    """The ad, with static in place of the card on these frames."""
    truth = simple_ad()
    clip = to_clip(truth).frames
    clip[frames, 16:44, 18:62] = np.random.default_rng(0).integers(0, 256, (len(frames), 28, 44, 3))
    return spritecore.ArrayClip(clip, truth.fps), boxes_at(truth, 15)


def as_h264(scene, folder):
    write_video(folder / "clip.mp4", to_clip(scene).frames, scene.fps)
    return folder / "clip.mp4"


def decompose(clip, boxes=(), **choices):
    """`spritecore.decompose`, which must not divide by zero or take the mean of nothing on the way."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        return spritecore.decompose(clip, boxes, settings=settings(**choices))


@contextmanager
def torch_threads(count):
    """Sprites are solved on as many threads as torch has."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def boxes_on(scene, **frames):
    """A box round each named sprite, on its own frame."""
    return [box for name, frame in frames.items() for box in boxes_at(scene, frame) if box.name == name]


def foreground(scene):
    return [sprite for sprite in scene.sprites if not sprite.is_background]


def pictures(scene, hide=()):
    """(frames, h, w, 4) straight, 0..1."""
    return np.stack(list(spritecore.render_frames(scene, hide=hide, device="cpu"))) / np.float32(255)


def worst_patch(scene, expected, hide=()):
    """The largest mean error over 7x7 pixels of any frame, against (frames, h, w, 3 or 4) straight 0..1."""
    got, want = pictures(scene, hide), np.pad(expected, [(0, 0)] * 3 + [(0, 4 - expected.shape[3])], constant_values=1)
    for frames in (got, want):
        frames[..., :3] *= frames[..., 3:]
    return max(np.abs(cv2.blur(error, (7, 7))).max() for error in got - want)


def has_note(scene, words):
    return any(words in note for note in scene.notes)


class Trial:
    """Methods take the names of true sprites. Each is paired with the found sprite whose alpha is most like its own."""

    def __init__(self, truth, boxes=None, clip=None, **choices):
        self.truth = truth
        boxes = simulate_boxes(truth) if boxes is None else boxes
        self.found = decompose(clip or to_clip(truth), boxes, **choices)
        self.names = [sprite.name for sprite in foreground(truth)]
        self._want, self._got = (np.stack(list(layers(it, range(it.frame_count))), 1) for it in (truth, self.found))
        true, found = ([k for k, s in enumerate(it.sprites) if not s.is_background] for it in (truth, self.found))
        costs = [np.abs(self._want[i, :, 3] - self._got[k, :, 3]).sum() for i in true for k in found]
        pairs = zip(*linear_sum_assignment(np.reshape(costs, (len(true), len(found)))), strict=True)
        self._pairs = {self.names[row]: (true[row], found[column]) for row, column in pairs}

    def sprite(self, name):
        return self.found.sprites[self._pairs[name][1]]

    def drawn(self, name):
        """The found sprite alone and the true one alone, each (frames, 4, h, w) premultiplied."""
        true, found = self._pairs[name]
        return self._got[found], self._want[true]

    def order(self):
        """From back to front."""
        return sorted(self._pairs, key=lambda name: self._pairs[name][1])

    def matte(self, name):
        """The sprite's summed alpha error over its summed true alpha."""
        got, want = self.drawn(name)
        return float(np.abs(got[:, 3] - want[:, 3]).sum() / want[:, 3].sum())

    def colour_error(self, name):
        """The same for its premultiplied colour. It tells a sprite from its mirror image."""
        got, want = self.drawn(name)
        return float(np.abs(got[:, :3] - want[:, :3]).mean(1).sum() / want[:, 3].sum())

    def ghost(self, name, where=True):
        """The mean error, where the sprite was, of the video with that sprite deleted."""
        error = np.abs(pictures(self.found, [self.sprite(name).name]) - pictures(self.truth, [name]))[..., :3]
        return float(np.average(error.mean(-1), weights=self.drawn(name)[1][:, 3] * where))

    def frame_errors(self):
        """(frames,) the mean error of the untouched render."""
        return np.abs(pictures(self.found) - pictures(self.truth))[..., :3].mean((1, 2, 3))

    def assert_recovered(self, matte=GOOD_MATTE, colour=TRUE_COLOUR, ghost=FAINT_GHOST, frame=CLOSE_FRAME):
        """Every sprite and no other, each with one texture, its own shape, and nothing left behind."""
        found = foreground(self.found)
        assert len(found) == len(self.names), f"found {[sprite.name for sprite in found]} for {self.names}"
        for name in self.names:
            assert (error := self.matte(name)) < matte, f"the matte of {name} is off by {error:.3f}"
            assert (error := self.colour_error(name)) < colour, f"the colour of {name} is off by {error:.3f}"
            assert (error := self.ghost(name)) < ghost, f"{name} leaves a ghost of {error:.3f}"
            assert self.sprite(name).texture_index is None, f"{name} came out flexible"
        assert (error := self.frame_errors().mean()) < frame, f"the frames are off by {error:.4f}"
