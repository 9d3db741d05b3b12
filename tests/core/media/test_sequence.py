import numpy as np
import OpenImageIO as oiio
import pytest
from PIL import Image

from spritecore.media.video import open_clip
from spritecore.model.errors import SpriteError


@pytest.fixture
def shots(tmp_path, numbered):
    def write(pattern, first=1001, count=4):
        for number, image in enumerate(numbered(count), first):
            Image.fromarray(image).save(tmp_path / pattern.format(number))
        return tmp_path

    return write


def write_with_oiio(path, pixels, kind, origin=None):
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], kind)
    if origin:
        spec.x, spec.y, spec.full_width, spec.full_height = *origin, 32, 32
    output = oiio.ImageOutput.create(str(path))
    assert output.open(str(path), spec)
    assert output.write_image(pixels)
    output.close()


@pytest.mark.parametrize("suffix", ["png", "jpg", "TIF", "webp"])
@pytest.mark.parametrize("named", ["", "été v2.####.{}", "été v2.%04d.{}", "été v2.1001.{}"])
def test_every_way_to_name_a_sequence(shots, numbers_of, suffix, named):
    folder = shots("été v2.{}." + suffix)
    (folder / f"._été v2.1001.{suffix}").write_bytes(b"macOS")
    clip = open_clip(folder / named.format(suffix))
    assert (clip.width, clip.height, clip.fps, clip.has_alpha) == (64, 32, 24, False)
    assert numbers_of(clip) == [0, 1, 2, 3]


def test_numbers_without_padding_sort_by_value_and_an_image_starts_the_clip(shots, numbers_of):
    folder = shots("{}.png", first=8)
    assert numbers_of(open_clip(folder)) == [0, 1, 2, 3]
    clip = open_clip(folder / "10.png", fps=30)
    assert (numbers_of(clip), clip.fps) == ([2, 3], 30)


def test_exr_is_linear_premultiplied_and_may_store_less_than_it_shows(tmp_path):
    for number in (1, 2):
        pixels = np.full((8, 8, 4), (0.5 * 0.2158, 0.0, 2.0, 0.5), np.float32)
        write_with_oiio(tmp_path / f"{number}.exr", pixels, "half", origin=(4, 16))
    frame = next(open_clip(tmp_path).read([1]))
    assert frame.shape == (32, 32, 4)
    assert frame[16, 4].tolist() == [128, 0, 255, 128]
    assert frame[15, 4, 3] == frame[16, 3, 3] == 0


@pytest.mark.parametrize("kind", ["straight", "premultiplied", "16-bit"])
def test_tiff_alpha_comes_out_straight(tmp_path, kind):
    for path in (tmp_path / "1.tif", tmp_path / "2.tif"):
        if kind == "straight":
            Image.new("RGBA", (32, 32), (200, 100, 50, 128)).save(path)
        else:
            pixels = np.full((32, 32, 4), np.divide((100, 50, 25, 128), 255), np.float32)
            write_with_oiio(path, pixels, "uint16" if kind == "16-bit" else "uint8")
    assert np.abs(next(open_clip(tmp_path).read([0]))[0, 0] - np.array([200, 100, 50, 128])).max() <= 1


def test_animated_webp_keeps_its_delays(tmp_path, numbered, numbers_of):
    first, *rest = map(Image.fromarray, numbered(4))
    first.save(tmp_path / "a.webp", save_all=True, append_images=rest, duration=[50, 50, 150, 100], lossless=True)
    clip = open_clip(tmp_path / "a.webp")
    assert np.allclose(np.bincount(numbers_of(clip)) / clip.fps, [0.05, 0.05, 0.15, 0.1])
    (tmp_path / "a.webp").write_bytes((tmp_path / "a.webp").read_bytes()[:-30])
    with pytest.raises(SpriteError, match="cut short"):
        open_clip(tmp_path / "a.webp")


def test_an_exr_sequence_has_the_rate_that_it_names(tmp_path):
    image = oiio.ImageBuf(np.zeros((16, 16, 3), np.float32))
    image.specmod().attribute("FramesPerSecond", oiio.TypeRational, (30000, 1001))
    assert all(image.write(str(tmp_path / name)) for name in ("1.exr", "2.exr"))
    assert (open_clip(tmp_path).fps, open_clip(tmp_path, 25).fps) == (30000 / 1001, 25)


def test_a_gap_is_named(shots):
    folder = shots("a{}.png")
    (folder / "a1003.png").unlink()
    with pytest.raises(SpriteError, match="lacks image 1003"):
        open_clip(folder)


def test_a_folder_with_two_sequences_needs_a_choice(shots):
    shots("a{}.png")
    with pytest.raises(SpriteError, match=r"a####\.png and b####\.png"):
        open_clip(shots("b{}.png"))


def test_a_stray_numbered_picture_is_not_a_second_sequence(shots):
    shots("logo-v{}.png", count=1)
    assert open_clip(shots("a{}.png")).frame_count == 4


def test_a_still_and_an_empty_folder_are_refused(tmp_path, shots):
    with pytest.raises(SpriteError, match="No numbered images"):
        open_clip(tmp_path)
    with pytest.raises(SpriteError, match="still image"):
        open_clip(shots("logo.png", count=1) / "logo.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize("fault", ["resized", "truncated", "empty"])
def test_a_bad_image_is_named(shots, numbers_of, suffix, fault):
    path = shots("{}." + suffix) / f"1002.{suffix}"
    if fault == "resized":
        Image.new("RGB", (40, 40)).save(path)
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 if fault == "truncated" else 0])
    with pytest.raises(SpriteError, match=f"1002.{suffix}"):
        numbers_of(open_clip(path.parent))
