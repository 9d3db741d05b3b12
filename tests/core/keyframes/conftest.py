import numpy as np
import pytest

from spritecore.bench import animations, artwork
from spritecore.keyframes import fit_motion
from spritecore.keyframes.outline import outline_of
from spritecore.model.motion import Track

SIZE = (640, 360)
CARD = artwork.badge("rounded", (120, 60), artwork.gradient((120, 60), "gold", "red"), "Sale 4", "black")


class Trial:
    """A known motion, measured as the solver would measure it, and fitted."""

    def __init__(self, animation, texture=CARD, frames=60, anchor=None, noise=0.0, seed=0, **rest):
        self.texture, self.frames, self.size = texture, np.arange(frames), SIZE
        self.outline = outline_of(texture[..., 3], SIZE)
        self.truth = animations.posed(anchor or tuple(self.outline.centre), {"x": 300.3, "y": 170} | rest, animation)
        self.matrices, opacity = self.truth.matrices(self.frames), self.truth.opacity(self.frames)
        areas = np.abs(np.linalg.det(self.matrices[..., :2]))
        self.seen = opacity * self.outline.share_on_frame(self.matrices) * (areas > 1e-3)
        self.seen[self.seen < 0.03] = 0
        random = np.random.default_rng(seed)
        self.matrices[..., 2] += random.normal(0, noise, (frames, 2))
        self.opacity = (opacity + random.normal(0, noise / 10, frames)).clip(0, 1)

    def fit(self, tolerance=None):
        # The matrix of a frame that does not show the sprite means nothing.
        matrices = np.where(self.seen[:, None, None] > 0, self.matrices, np.eye(2, 3))
        self.motion = fit_motion(
            Track(matrices, self.opacity * (self.seen > 0), self.seen), self.texture, SIZE, tolerance
        )
        self.keys = {name: len(curve.keys) for name, curve in self.motion.curves.items() if curve.keys}
        return self

    def error(self, times=None):
        """The farthest that a corner is from where it should be."""
        times = np.flatnonzero(self.seen > 0.5) if times is None else np.asarray(times)
        return np.abs((self.motion.matrices(times) - self.truth.matrices(times)) @ self.outline.corners).max()


@pytest.fixture
def trial():
    return Trial
