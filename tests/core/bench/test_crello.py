import numpy as np
import pyarrow as arrow
import pytest
from pyarrow import parquet

from spritecore.bench import artwork, crello
from spritecore.bench.scenes import to_clip
from spritecore.media.images import encode_png
from spritecore.model.errors import SpriteError

SCHEMA = arrow.schema(
    {
        "id": arrow.string(),
        **dict.fromkeys(("canvas_width", "canvas_height", "num_frames", "num_sprites"), arrow.int64()),
        "matrix": arrow.list_(arrow.list_(arrow.list_(arrow.float32()))),
        "opacity": arrow.list_(arrow.list_(arrow.float32())),
        "texture": arrow.list_(arrow.struct({"bytes": arrow.binary(), "path": arrow.string()})),
    }
)


def row(name, width, height):
    """A red quarter of the frame: at no size, then top left, then bottom right at half opacity."""
    poses = [[0, 0, 0, 0, 0, 0], [0.5, 0, -0.5, 0, 0.5, -0.5], [0.5, 0, 0.5, 0, 0.5, 0.5]]
    textures = [artwork.flat((256, 256), colour) for colour in ("#0000ff80", "red")]
    return {
        "id": name,
        "canvas_width": width,
        "canvas_height": height,
        "num_frames": 3,
        "num_sprites": 2,
        "matrix": [[np.eye(3).ravel().tolist()] * 3, [[*pose, 0, 0, 1] for pose in poses]],
        "opacity": [[1, 1, 1], [1, 1, 0.5]],
        "texture": [{"bytes": encode_png(texture), "path": None} for texture in textures],
    }


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for name, rows in {"test": [row("a", 228, 128), row("b", 1080, 1920)], "val": [row("c", 128, 128)]}.items():
        parquet.write_table(arrow.Table.from_pylist(rows, SCHEMA), tmp_path / "data" / f"{name}-00000-of-00001.parquet")
    return tmp_path


def test_a_split_is_read_at_the_paper_s_size(folder):
    scenes = crello.load(str(folder), "test")
    assert {name: (it.width, it.height) for name, it in scenes.items()} == {"a": (228, 128), "b": (128, 228)}
    assert list(crello.load(str(folder), "test", 1)) == ["a"]
    assert list(crello.load(str(folder), "val")) == ["c"]


def test_matrices_place_the_texture_on_an_opaque_background(folder):
    want = np.full((3, 128, 228, 3), (0, 0, 255))
    want[1, :64, :114], want[2, 64:, 114:] = (255, 0, 0), (128, 0, 128)
    error = np.abs(to_clip(crello.load(str(folder), "test")["a"]).frames - want)
    assert error[:, 1:63, 1:113].max() <= 1 and error[:, 65:-1, 115:-1].max() <= 1
    assert error.max() < 16  # on the rim, where the texture fades over half a texel


def test_a_missing_split_and_another_schema_are_named(folder):
    with pytest.raises(SpriteError, match="no train-"):
        crello.load(str(folder), "train")
    parquet.write_table(arrow.table({"text": ["hello"]}), folder / "train-0.parquet")
    with pytest.raises(SpriteError, match="schema"):
        crello.load(str(folder), "train")
