"""Crello Animation, the paper's data set, read from its Parquet files. Written from the schema on its data set card."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from PIL import Image
from pyarrow import parquet

from spritecore.bench.scenes import from_unit_matrices, paper_size
from spritecore.model.errors import SpriteError
from spritecore.model.scene import Scene

SECONDS = 5
"""The length of every clip."""
COLUMNS = ("id", "canvas_width", "canvas_height", "texture", "matrix", "opacity")


def load(source: str, split: str, count: int | None = None) -> dict[str, Scene]:
    """The first `count` clips of a split by their ids, from a folder or from the hub's data set of this name."""
    pattern = f"{split}-*.parquet"
    folder = Path(source) if Path(source).is_dir() else _download(source, f"data/{pattern}")
    files = sorted(folder.rglob(pattern))
    if not files:
        raise SpriteError(f"{source} has no {pattern}. Crello Animation's splits are val and test.")
    try:
        rows = parquet.read_table(files, columns=list(COLUMNS)).slice(0, count).to_pylist()
        return {row["id"]: _scene(row) for row in rows}
    except (pyarrow.ArrowException, OSError, ValueError, TypeError) as error:
        raise SpriteError(f"{source} does not have Crello Animation's schema: {str(error).splitlines()[0]}") from error


def _download(name: str, pattern: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, repo_type="dataset", allow_patterns=pattern))
    except (OSError, ValueError) as error:
        raise SpriteError(f"{name} is neither a folder nor a data set that could be downloaded.") from error


def _scene(row: dict[str, Any]) -> Scene:
    textures = [np.array(Image.open(io.BytesIO(image["bytes"])).convert("RGBA")) for image in row["texture"]]
    opacity = np.array(row["opacity"])
    matrices = np.reshape(row["matrix"], (*opacity.shape, 3, 3))[..., :2, :]
    size = paper_size(row["canvas_width"], row["canvas_height"])
    return from_unit_matrices(textures[0], textures[1:], matrices[1:], opacity[1:], size, opacity.shape[1] / SECONDS)
