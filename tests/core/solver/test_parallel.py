"""Sprites are sharpened on several threads, which must change nothing but the time."""

import numpy as np
import torch
from known_ads import decompose, large_ad, torch_threads

from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import to_clip


def test_the_number_of_threads_does_not_change_the_result(monkeypatch):
    clip, boxes, results = to_clip(large_ad()), simulate_boxes(large_ad()), []
    # Only the pool grows: more of torch's own threads than there are idle cores would take twenty times as long.
    with torch_threads(1), monkeypatch.context() as patch:
        for count in (1, 3):
            patch.setattr(torch, "get_num_threads", lambda count=count: count)
            results.append(decompose(clip, boxes).sprites)
    for one, other in zip(*results, strict=True):
        assert np.array_equal(one.textures, other.textures)
        assert one.motion == other.motion
