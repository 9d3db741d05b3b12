"""Run with the core's Python: writes the clips of test_strip_colours.py into a folder."""

import sys
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from PIL import Image

from spritecore.media.encode import write_video
from spritecore.model.source import ABSENT, SourceFacts

folder = Path(sys.argv[1])
frames = np.full((2, 720, 32, 3), (30, 200, 60), np.uint8)
frames[0] //= 2
write_video(
    folder / "untagged-hd.mp4", frames, 12, source=SourceFacts(matrix=ABSENT, primaries=ABSENT, transfer=ABSENT)
)
write_video(folder / "p3.mp4", frames[:, :32], 12, source=SourceFacts(primaries=12, pixels="wide"))
write_video(gif := folder / "commented.gif", frames[:, :32], 10)
gif.write_bytes(gif.read_bytes()[:-1] + b"!\xfe\x04Made\0;")
for number in (1, 2):
    pixels = np.full((32, 32, 4), (100, 50, 25, 128), np.uint8)
    Image.fromarray(pixels).save(folder / f"{number}.png")
    oiio.ImageBuf(pixels / np.float32(255)).write(str(folder / f"{number}.exr"))
