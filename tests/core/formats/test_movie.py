"""What a render takes from its source: sound, frame numbers and colour."""

import shutil
from dataclasses import replace

import av
import numpy as np
import pytest
from PIL import Image

from spritecore.formats import movie
from spritecore.formats.losses import video_losses
from spritecore.formats.srgb import in_srgb
from spritecore.media.images import read_png
from spritecore.media.layer_video import write_layer_video
from spritecore.media.video import open_clip
from spritecore.model.content import TouchUp, Video
from spritecore.model.errors import SpriteError
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite
from spritecore.model.settings import Silent
from spritecore.model.source import SourceFacts

PICTURE = np.full((16, 16, 4), (30, 200, 61, 255), np.uint8)
SCENE = Scene(16, 16, 10, 3, [Sprite("Background", [PICTURE], Motion.of(), is_background=True)])


def draw(frames):
    return (PICTURE for _ in frames)


def write_source(path, loudness):
    with av.open(path, "w") as container:
        video, audio = container.add_stream("ffv1", 10, width=16, height=16), container.add_stream("pcm_s16le", 8000)
        chunk = av.AudioFrame.from_ndarray(np.full((1, 8000), loudness, np.int16), "s16", "stereo")
        chunk.sample_rate, chunk.pts = 8000, 0
        container.mux(video.encode(av.VideoFrame.from_ndarray(PICTURE, "rgba")) + audio.encode(chunk))
        container.mux(video.encode() + audio.encode())


def test_only_the_source_itself_lends_its_sound(tmp_path):
    def has_sound(scene):
        movie.write(scene, draw, tmp_path / "a.mp4", True, Silent())
        with av.open(tmp_path / "a.mp4") as container:
            return bool(container.streams.audio)

    write_source(source := tmp_path / "source.mkv", 1000)
    scene = replace(SCENE, source=str(source), source_facts=open_clip(source).facts)
    copied = replace(scene, source=shutil.copy(source, tmp_path / "copy.mkv"))
    write_source(source, 2000)
    assert has_sound(copied)
    assert not list(video_losses(copied, ".mp4"))
    assert not has_sound(scene)
    assert "replaced by another file" in next(video_losses(scene, ".mp4"))
    assert has_sound(replace(scene, source_facts=SourceFacts())), "an older result does not know its source"


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("shot.####.png", "shot.1003.png"),
        ("v002_%06d.png", "v002_001003.png"),
        ("#_v2.PNG", "1003_v2.PNG"),
        ("v002.0020.png", "v002.0020.png"),
        ("logo_v2.png", None),
        ("1001.mp4", None),
    ],
)
def test_frames_keep_a_sequences_numbers_or_begin_at_the_one_that_is_typed(tmp_path, name, first):
    for number in range(1000, 1006):
        Image.fromarray(PICTURE).save(tmp_path / f"in.{number}.png")
    facts = open_clip(tmp_path / "in.1001.png").facts
    assert open_clip(tmp_path).facts.digest not in ("", facts.digest)
    names = movie.frame_names(replace(SCENE, first_frame=2, source_facts=facts), name)
    assert (names and names[0]) == first
    assert names is None or len(set(names)) == 3


def test_the_frames_of_a_video_count_from_0_and_a_plain_png_is_answered_with_a_pattern(tmp_path):
    assert movie.frame_names(replace(SCENE, first_frame=2), "##.png") == ["00.png", "01.png", "02.png"]
    with pytest.raises(SpriteError, match=r"shot\.####\.png"):
        movie.write(SCENE, draw, tmp_path / "shot.png", False, Silent())


def test_a_wide_gamut_is_converted_for_frames_and_exports(tmp_path):
    video = Video(write_layer_video(tmp_path, [PICTURE[..., :3]] * 3, 10))
    sprite = replace(SCENE.sprites[0], video=video, touch_ups=(TouchUp((1,), PICTURE),))
    scene = replace(SCENE, sprites=[sprite], source_facts=SourceFacts(primaries=12, pixels="wide"))
    movie.write_frames(scene, draw, [tmp_path / f"{frame}.png" for frame in range(3)], Silent())
    (shown,) = in_srgb(in_srgb(scene)).sprites
    played = next(open_clip(shown.video.path).read([2]))
    for picture in (read_png(tmp_path / "2.png"), shown.textures[0], shown.touch_ups[0].picture, played):
        assert picture[8, 8, :3].tolist() == pytest.approx([0, 204, 17], abs=4)


def test_a_gif_has_the_colour_of_a_single_frame(tmp_path):
    frames = np.full((100, 16, 16, 4), (30, 30, 30, 255), np.uint8)
    frames[2] = PICTURE
    movie.write(
        replace(SCENE, frame_count=100), lambda wanted: iter(frames[wanted]), tmp_path / "a.gif", False, Silent()
    )
    assert next(open_clip(tmp_path / "a.gif").read([2]))[8, 8].tolist() == [30, 200, 61]


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_each_quality_is_closer_than_the_one_below(tmp_path, name):
    frames = np.random.default_rng(0).integers(0, 256, (3, 48, 48, 1), np.uint8).repeat(3, 3)
    errors = []
    for quality in ("draft", "good", "best"):
        movie.write(SCENE, lambda wanted: iter(frames[wanted]), tmp_path / name, False, Silent(), quality)
        errors.append(np.abs(np.array(list(open_clip(tmp_path / name).read(range(3))), int) - frames).mean())
    assert errors[0] > errors[1] > errors[2]
    with pytest.raises(SpriteError, match="draft, good, best"):
        movie.write(SCENE, draw, tmp_path / name, False, Silent(), "fine")
