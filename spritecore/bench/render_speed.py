"""Time `spritecore render` to H.264, on a 1080p video layer under 20 masked sprites that move on every frame.

python -m spritecore.bench.render_speed [FOLDER]

The scene is made in the folder if it is not there yet. The time is that of the whole command.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spritecore.bench import artwork
from spritecore.bench.animations import keyed
from spritecore.formats import scene_json
from spritecore.media.layer_video import write_layer_video
from spritecore.model.content import Video
from spritecore.model.effects import Effects, Reveal, Window
from spritecore.model.motion import Motion
from spritecore.model.scene import Scene, Sprite

WIDTH, HEIGHT, FPS, FRAMES, SPRITES = 1920, 1080, 30, 150, 20
CARD = (400, 160)


def busy_scene(folder: Path) -> Scene:
    """The video, a pan over a picture with detail at every scale, is written into the folder."""
    picture = artwork.photo((WIDTH + 3 * FRAMES, HEIGHT + FRAMES))
    frames = (picture[k : k + HEIGHT, 3 * k : 3 * k + WIDTH, :3] for k in range(FRAMES))
    video = Video(write_layer_video(folder, frames, FPS))
    footage = Sprite("Footage", [picture[:HEIGHT, :WIDTH]], Motion.of(), is_background=True, video=video)
    return Scene(WIDTH, HEIGHT, FPS, FRAMES, [footage, *map(_masked_card, range(SPRITES))])


def _masked_card(number: int) -> Sprite:
    """Hard rectangles, soft ellipses and reveals take turns."""
    x, y, last = 260 + 460 * (number % 4), 130 + 205 * (number // 4), FRAMES - 1
    ramp = np.tile(np.linspace(0, 255, CARD[0]).astype(np.uint8), (CARD[1], 1))
    effects = [
        Effects(Window.of("rectangle", x=x, y=y, width=keyed([(0, 240), (last, 400)]), height=180)),
        Effects(Window.of("ellipse", x=x, y=y, width=keyed([(0, 300), (last, 440)]), height=200, softness=30)),
        Effects(reveal=Reveal(ramp, keyed([(0, 0.4), (last, 1)]))),
    ][number % 3]
    moves = {"x": keyed([(0, x - 50), (last, x + 50)]), "rotation": keyed([(0, -0.1), (last, 0.1)])}
    picture = artwork.badge("rounded", CARD, artwork.gradient(CARD, "gold", "red"), f"Sprite {number}", "black")
    return Sprite(f"Sprite {number}", [picture], Motion.of((CARD[0] / 2, CARD[1] / 2), y=y, **moves), effects=effects)


def main() -> None:
    with TemporaryDirectory() as scratch:
        result = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(scratch, "result")
        if not result.exists():
            result.mkdir(parents=True)
            scene_json.write(busy_scene(Path(scratch)), result)
        before, start = os.times(), time.perf_counter()
        command = [sys.executable, "-m", "spritecore", "render", str(result), "-o", str(Path(scratch, "render.mp4"))]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    print(f"{FRAMES / FPS:.1f} s of video rendered in {seconds:.2f} s, with {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
