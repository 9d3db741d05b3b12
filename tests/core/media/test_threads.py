from itertools import count, islice

import numpy as np
import pytest

from spritecore.media.threads import MOST_FRAMES_AHEAD, ahead


def test_frames_keep_their_order_and_an_error_its_place():
    def failing():
        yield from (np.array([number]) for number in range(40))
        raise ValueError("frame 40")

    frames = ahead(failing())
    assert [frame[0] for frame in islice(frames, 40)] == list(range(40))
    with pytest.raises(ValueError, match="frame 40"):
        next(frames)


def test_a_reader_that_stops_stops_the_work():
    numbers = count()
    frames = ahead(np.array([number]) for number in numbers)
    next(frames)
    frames.close()
    assert next(numbers) <= MOST_FRAMES_AHEAD + 1
