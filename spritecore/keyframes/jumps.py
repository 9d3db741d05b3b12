"""The steps that a sprite takes at once, and not by moving through the poses between.

On whole frames it makes no difference. In a retimed scene, a curve that runs through such a step draws poses that the
clip never had: a letter flies across the frame, or collapses on its way to its mirror image.
"""

from dataclasses import replace

import numpy as np

from spritecore.keyframes.samples import SUDDEN, Samples

ABRUPT = 3
"""A step is against a channel's course if it is this many times its neighbours, and they do not lead into it."""
CLEAR = 4
"""A step of fewer slacks than this is no jump."""


def with_shared_jumps(channels: dict[str, Samples], breaks: list[int]) -> dict[str, Samples]:
    """The pose's channels, each of which jumps wherever one does and its own step is off its course.

    `breaks` are frames that are known not to follow from the frame before.
    """
    jumps = np.any([_jumps_of(samples, name.startswith("scale")) for name, samples in channels.items()], 0)
    jumps[np.array(breaks, int) - 1] = True

    def cut(samples: Samples) -> Samples:
        steps, slack = samples.steps()
        before, after = _neighbours(np.where(jumps, 0, steps))
        off = np.minimum(np.abs(steps - before), np.abs(steps - after))
        is_off_course = off > np.max([np.abs(before), np.abs(after), CLEAR * slack], 0)
        return replace(samples, cuts=tuple((np.flatnonzero(jumps & is_off_course) + 1).tolist()))

    return {name: cut(samples) for name, samples in channels.items()}


def _jumps_of(samples: Samples, is_scale: bool) -> np.ndarray:
    """For each step from one frame to the next, whether this channel alone shows it to be a jump."""
    steps, slack = samples.steps()
    sizes, (before, after) = np.abs(steps), _neighbours(steps)
    is_clear = sizes > CLEAR * slack
    # A ticker that starts again goes a long way back, and then on as before.
    restarts = (steps * before < 0) & (steps * after < 0) & (sizes > ABRUPT * np.maximum(np.abs(before), np.abs(after)))
    # One frame far off the course has a leap on each side, so neither stands out from its neighbours.
    around = np.maximum(np.abs(before), np.abs(_neighbours(after)[1]))
    leaves = is_clear & (steps * after < 0) & (np.minimum(sizes, np.abs(after)) > SUDDEN * around)
    # A sprite that really turns over was narrowing before, or goes on widening after.
    leading = np.maximum(before * np.sign(steps), after * np.sign(steps))
    mirrors = is_scale & (samples.values[:-1] * samples.values[1:] < 0) & (sizes > 2 * ABRUPT * leading)
    return samples.is_sudden() | is_clear & (restarts | leaves | _neighbours(leaves)[0] | mirrors)


def _neighbours(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    padded = np.pad(steps, 1)
    return padded[:-2], padded[2:]
