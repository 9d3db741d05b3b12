from dataclasses import replace

import numpy as np
import pytest

from spritecore import SpriteError, merge, render_frames, split
from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place
from spritecore.editing.pieces import label_pieces
from spritecore.model.motion import Track

FRAMES = np.arange(8)
TUMBLE = animations.rotate(40, (0, 7)) | animations.scale(enter=(0, 4)) | animations.slide((30, 9), enter=(0, 5))
SLIDE = animations.slide((-150, 0), enter=(0, 6))
DISC = artwork.shape("star", (30, 30), "gold")


def scene_of(*sprites):
    scene = compose(artwork.gradient((200, 100), "navy", "teal"), list(sprites), frames=len(FRAMES))
    tracks = [Track(s.motion.matrices(FRAMES), s.motion.opacity(FRAMES), np.ones(8)) for s in scene.sprites]
    return replace(scene, sprites=[replace(s, track=track) for s, track in zip(scene.sprites, tracks, strict=True)])


def difference(first, second):
    return np.abs(np.array(list(render_frames(first)), int) - list(render_frames(second)))


def follows_its_track(sprite):
    return np.allclose(sprite.motion.matrices(FRAMES), sprite.track.matrices)


def stacked(*lines):
    width = max(line.shape[1] for line in lines)
    return np.vstack([np.pad(line, ((1, 1), (0, width - line.shape[1]), (0, 0))) for line in lines])


@pytest.mark.parametrize("size", [24, 40, 90])
@pytest.mark.parametrize(
    ("lines", "counts"),
    [
        (["Big mini sale!"], (1, 3, 12)),
        (["Hold on, judge"], (1, 3, 12)),
        (["SALE"], (1, 1, 4)),
        (["big deal", "50% OFF", "in June"], (3, 6, 19)),
    ],
)
def test_pieces_are_what_a_reader_would_count(lines, counts, size):
    alpha = stacked(*(artwork.text(line, size, "white") for line in lines))[..., 3]
    assert tuple(label_pieces(alpha, pieces).max() + 1 for pieces in ("lines", "words", "letters")) == counts


@pytest.mark.parametrize("pieces", ["words", "letters"])
def test_parts_look_and_move_as_the_whole_did_and_merge_back(pieces):
    scene = scene_of(place("Line", artwork.text("Go on now", 26, "white"), (100, 50), TUMBLE))
    parts = split(scene, "Line", pieces=pieces)
    names = [sprite.name for sprite in parts.sprites[1:]]
    assert names == [f"Line {number + 1}" for number in range(3 if pieces == "words" else 7)]
    lefts = [sprite.motion.matrices(FRAMES)[-1, 0, 2] for sprite in parts.sprites[1:]]
    assert lefts == sorted(lefts)
    assert difference(scene, parts).mean() < 0.01
    whole = merge(parts, names)
    assert [sprite.name for sprite in whole.sprites[1:]] == ["Line 1"]
    assert difference(scene, whole).max() <= 2
    assert all(map(follows_its_track, [*parts.sprites, *whole.sprites]))


def test_a_cut_through_solid_artwork_leaves_no_seam():
    panel = np.full((40, 60, 4), 255, np.uint8)
    scene = scene_of(place("Panel", panel, (100, 50), animations.rotate(25, (0, 7))))
    parts = split(scene, "Panel", box=(45, 30, 20, 10))
    assert parts.sprites[2].textures[0][..., 3].sum() == 255 * 25 * 20
    assert difference(scene, parts).max() <= 2


def test_a_flexible_sprite_stays_flexible_and_invented_texels_stay_marked():
    text = artwork.text("Go on", 26, "white")
    invented = np.zeros(text.shape[:2], bool)
    invented[:, -12:] = text[:, -12:, 3] == 255
    sprite = place("Line", text, (100, 50), SLIDE)
    scene = scene_of(sprite)
    looks = {"textures": [text, text * np.uint8([1, 0, 0, 1])], "texture_index": FRAMES // 4, "invented": invented}
    scene = replace(scene, sprites=[scene.sprites[0], replace(scene.sprites[1], **looks)])
    parts = split(scene, "Line")
    assert [part.invented.sum() for part in parts.sprites[1:]] == [0, invented.sum()]
    whole = merge(parts, ["Line 2", "Line 1"])
    assert (len(whole.sprites[1].textures), whole.sprites[1].invented.sum()) == (2, invented.sum())
    assert difference(scene, whole).max() <= 2


def test_merging_keeps_the_order_and_each_sprites_own_opacity():
    faint = SLIDE | {"opacity": animations.keyed([(0, 0.5), (7, 0.5)])}
    panel = place("Panel", np.full((40, 60, 4), 255, np.uint8), (100, 50), faint)
    scene = scene_of(panel, place("Still", DISC, (20, 85), {}), place("Star", DISC, (120, 40), SLIDE))
    merged = merge(scene, ["Panel", "Star"])
    assert [sprite.name for sprite in merged.sprites[1:]] == ["Still", "Panel"]
    assert difference(scene, merged).mean() < 0.05


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda scene: merge(scene, ["A", "B"]), "do not move together: on frame 0 "),
        (lambda scene: merge(scene, ["B", "C"]), "do not appear or fade together"),
        (lambda scene: merge(scene, ["A", "A"]), "two or more"),
        (lambda scene: merge(scene, ["A", scene.sprites[0].name]), "is a background"),
        (lambda scene: split(scene, "D"), "no sprite named 'D'. Choose from"),
        (lambda scene: split(scene, "A"), "no separate words"),
        (lambda scene: split(scene, "A", pieces="atoms"), "Choose from words"),
        (lambda scene: split(scene, "A", box=(-5, -5, 99, 99)), "holds all of"),
        (lambda scene: split(scene, "A", box=(50, 50, 99, 99)), "holds none of"),
    ],
)
def test_what_cannot_be_done_is_named(change, words):
    animated = {"A": SLIDE, "B": {}, "C": animations.fade(enter=(2, 6))}
    with pytest.raises(SpriteError, match=words):
        change(scene_of(*(place(name, DISC, (100, 50), animation) for name, animation in animated.items())))
