import av
import cv2
import numpy as np
import pytest

from spritecore.media.layer_video import write_layer_video
from spritecore.media.video import open_clip


@pytest.mark.parametrize("channels", [3, 4])
def test_a_layer_of_odd_size_comes_back_with_its_colours_edges_and_frames(tmp_path, channels):
    picture = cv2.resize(np.random.default_rng(0).integers(0, 256, (3, 4, 4), np.uint8), (97, 65))
    picture[:, 40:46:2, :3], picture[:, 41:47:2, :3] = (200, 30, 30), (30, 30, 200)
    frames = np.array([np.roll(picture, index // 2, 0)[..., :channels] for index in range(70)])
    path = write_layer_video(tmp_path, iter(frames), 30000 / 1001)

    clip = open_clip(path)
    assert (clip.frame_count, clip.fps) == (70, pytest.approx(30000 / 1001))
    error = np.abs(np.array(list(clip.read([3, 69])), int) - frames[[3, 69]])
    assert error.mean() < 1.3
    assert error[:, :, 40:46].mean() < 4
    with av.open(path) as container:
        plain = [frame.to_ndarray(format="rgba")[..., :channels] for frame in container.decode(video=0)]
    assert np.abs(np.array(plain, int) - frames).mean() < 1.3
