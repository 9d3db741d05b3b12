import json
from dataclasses import replace

import numpy as np
import pytest

import spritecore
from spritecore import SpriteError, refit
from spritecore.bench import animations, artwork
from spritecore.bench.scenes import compose, place
from spritecore.model.content import TouchUp, Video
from spritecore.model.curves import Curve
from spritecore.model.effects import Effects
from spritecore.model.evaluate import evaluate
from spritecore.model.motion import Motion, Track
from spritecore.model.scene import Group

STAR = place("Star", artwork.shape("star", (20, 20), "gold"), (40, 24), animations.slide((-20, 0), (0, 12)))
SCENE = compose(artwork.gradient((80, 48), "navy", "teal"), [STAR], frames=20)


def test_the_tolerance_can_be_changed_back_and_forth():
    track = Track(STAR.motion.matrices(np.arange(20)), np.ones(20), np.ones(20))
    flexible = replace(STAR, track=track, textures=STAR.textures * 2, texture_index=np.arange(20) % 2)
    dense = refit(replace(SCENE, sprites=[SCENE.sprites[0], flexible]), 0)
    sparse = refit(dense, None)
    assert [len(scene.sprites[1].motion.curves["x"].keys) for scene in (dense, sparse)] == [20, 2]
    assert sparse.sprites[0].motion is SCENE.sprites[0].motion


@pytest.mark.parametrize(("tolerance", "words"), [(-1, "0 or more"), (np.nan, "0 or more"), (1, "no measured motion")])
def test_what_cannot_be_fitted_is_named(tolerance, words):
    with pytest.raises(SpriteError, match=words):
        refit(SCENE, tolerance)


FRAMES = np.arange(20)
BAR = place("Bar", artwork.text("Go", 12, "white"), (20, 10), animations.slide((0, 9), (4, 16)))


def tracked(sprite, is_fingerprinted=True):
    track = Track(sprite.motion.matrices(FRAMES), np.ones(20), np.ones(20))
    return replace(sprite, track=replace(track, fitted=sprite.motion.fingerprint()) if is_fingerprinted else track)


def edited(sprite, channel, change):
    curves = sprite.motion.curves
    return replace(sprite, motion=replace(sprite.motion, curves=curves | {channel: change(curves[channel])}))


def key_counts(scene):
    return [sum(len(curve.keys) for curve in sprite.motion.curves.values()) for sprite in scene.sprites]


EDITS = {
    "a nudge": ("y", lambda curve: Curve(curve.value + 0.5)),
    "one key": ("x", lambda curve: replace(curve, keys=(replace(curve.keys[0], value=10), *curve.keys[1:]))),
    "a fade": ("opacity", lambda curve: animations.keyed([(15, 1), (19, 0)])),
}


@pytest.mark.parametrize("is_fingerprinted", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_edited_keys_are_kept_unless_they_are_given_up(edit, is_fingerprinted):
    star = edited(tracked(STAR, is_fingerprinted), *EDITS[edit])
    scene = replace(SCENE, sprites=[star, tracked(BAR, is_fingerprinted)])
    for _ in range(2):
        with pytest.warns(UserWarning, match="keep their keys.*: 'Star'.$"):
            scene = refit(scene, 0)
        assert scene.sprites[0].motion == star.motion
        assert key_counts(scene)[1] == 20
    motion = refit(scene, None, discard_edits=True).sprites[0].motion
    assert motion.matrices(FRAMES) == pytest.approx(STAR.motion.matrices(FRAMES), abs=0.2)


def test_a_wide_fit_is_not_taken_for_an_edit():
    scene = refit(refit(replace(SCENE, sprites=[tracked(STAR, False)]), 30), 0)
    assert key_counts(scene) == [20]


@pytest.mark.filterwarnings("ignore:These keep their keys.*Background")
@pytest.mark.parametrize("version", [1, 2])
def test_reordered_sprites_get_their_own_tracks(version, tmp_path):
    before = [SCENE.sprites[0], tracked(STAR, False), tracked(BAR, False)]
    spritecore.save(replace(SCENE, sprites=before), tmp_path / "result", with_preview=False)
    for name in ("scene.json", "tracks.json"):
        data = json.loads((tmp_path / "result" / name).read_text())
        if version == 1:
            data["sprites"] = [each and {k: v for k, v in each.items() if k != "id"} for each in data["sprites"]]
        if name == "scene.json":
            data["sprites"] = data["sprites"][1:] + data["sprites"][:1]
        (tmp_path / "result" / name).write_text(json.dumps(data | {"version": version}))
    scene = refit(spritecore.load(tmp_path / "result"), 0)
    assert key_counts(scene) == [20, 20, 0]
    for sprite, original in zip(scene.sprites, before[1:] + before[:1], strict=True):
        assert sprite.motion.matrices(FRAMES) == pytest.approx(original.motion.matrices(FRAMES), abs=1e-4)


def test_a_sprite_in_a_group_is_hidden_though_it_lies_outside_the_frame_in_the_groups_space():
    motion = Motion.of(x=-200, y=10, opacity=animations.keyed([(9, 1), (10, 0)]))
    track = Track(motion.matrices(FRAMES), motion.opacity(FRAMES), motion.opacity(FRAMES), motion.fingerprint())
    star = replace(STAR, motion=motion, track=track, parent="g", effects=Effects(blur=Curve(1)))
    scene = refit(replace(SCENE, sprites=[star], groups=[Group("Card", "g", Motion.of(x=220))]), None)
    assert (scene.sprites[0].parent, scene.sprites[0].effects) == ("g", star.effects)
    assert [drawings[0] is not None for drawings in evaluate(scene, FRAMES)] == [True] * 10 + [False] * 10


def test_touch_ups_stay_in_place_on_frames_that_were_never_measured():
    star = edited(STAR, "opacity", lambda curve: animations.keyed([(0, 0.02), (8, 1)]))
    seen = 1.0 * (FRAMES > 7)
    track = Track(star.motion.matrices(FRAMES) * seen[:, None, None], seen, seen, star.motion.fingerprint())
    touch_ups = (TouchUp(tuple(range(8)), BAR.textures[0], opacity=0.02),)
    scene = replace(SCENE, sprites=[replace(star, track=track, touch_ups=touch_ups)])
    for (before,), (after,) in zip(evaluate(scene, FRAMES), evaluate(refit(scene, 0.1), FRAMES), strict=True):
        assert (after.is_touch_up, after.opacity) == (before.is_touch_up, before.opacity)
        assert after.matrix == pytest.approx(before.matrix, abs=0.11)


def test_a_video_with_a_round_poster_still_turns(tmp_path):
    disc = place("Disc", artwork.shape("circle", (30, 30), "gold"), (40, 24))
    disc = tracked(edited(disc, "rotation", lambda curve: animations.keyed([(0, 0), (19, 2)])))
    scene = refit(replace(SCENE, sprites=[disc, replace(disc, video=Video(tmp_path / "video.mp4"))]), None)
    assert [np.ptp(each.motion.curves["rotation"].evaluate(FRAMES)).round(1) for each in scene.sprites] == [0, 2]
    assert scene.sprites[1].video.path.name == "video.mp4"
