"""All seven curves of one sprite, from its track."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spritecore.keyframes.anchor import anchor_choices
from spritecore.keyframes.channel import constant_curve, fit_channel, fit_pair, key_every_frame
from spritecore.keyframes.gaps import SLIVER, continue_geometry, continue_opacity
from spritecore.keyframes.outline import Outline, centre_of_roundness, outline_of, without_spin
from spritecore.keyframes.samples import Samples
from spritecore.keyframes.tidy import tidied
from spritecore.model.affine import compose, to_channels
from spritecore.model.curves import Curve
from spritecore.model.motion import CHANNELS, Motion, Track

OPACITY_SLACK, MOST_OPACITY_SLACK = 0.03, 0.15
"""At the default tolerance, three times the noise of a measured opacity; and the most at any tolerance."""
OPACITY_SNAP = 0.4
"""An opacity within this share of its slack from 0 or 1 is taken to be that."""
LEAST_TRUST = 0.03
"""However poorly a frame shows the sprite, it counts for this share of the best one."""
USUAL_QUANTILE, NEARLY_USUAL = 0.75, 1.5
"""The quantile that is a sprite's usual area, and how many times smaller it may be before it gets more room."""
MANY_KEYS = 60
"""A path with this many is erratic about any anchor, so no other is tried."""
SHAPE = ("rotation", "scale_x", "scale_y", "shear")


def default_tolerance(frame_size: tuple[int, int]) -> float:
    """In pixels: above the noise of a track, and too little to see at this size of frame."""
    return 0.015 * float(frame_size[0] * frame_size[1]) ** 0.25


def fit_motion(
    track: Track,
    texture: np.ndarray,
    frame_size: tuple[int, int],
    tolerance: float | None,
    is_flexible: bool = False,
    coarseness: float = 1,
    is_framed: bool = True,
) -> Motion:
    """The fewest keys with which no channel moves a point of the sprite more than `tolerance` pixels off its track.

    `texture` is (h, w, 4) uint8, and `frame_size` is (width, height). A tolerance of 0 keys every frame, and None
    suits the frame's size, and a track that was measured on pixels `coarseness` wide.
    Frames on which the sprite is faint, tiny or partly hidden get more room in proportion.
    A flexible sprite's `texture` only shows how far its looks reach, so no symmetry is taken from it.
    A track that is not `is_framed` is in a group's space, so nothing is hidden by lying outside the frame.
    """
    outline = outline_of(texture[..., -1], frame_size, is_framed)
    shown = (track.seen > 0) & (_areas(track.matrices) > 1e-10)
    if not shown.any():
        return _never_shown(outline)
    track = Track(track.matrices.astype(float), track.opacity.astype(float), np.where(shown, track.seen, 0.0))
    if tolerance != 0:
        upright = np.flatnonzero(shown)[_most_upright(track.matrices[shown], 1 / track.seen[shown])]
        track = tidied(track, int(upright), None if is_flexible else texture, outline)
    shown, areas = track.seen > 0, _areas(track.matrices)
    usual_area = np.quantile(areas[shown], USUAL_QUANTILE)
    largeness = np.minimum(1, NEARLY_USUAL * np.sqrt(areas / usual_area))
    pixels = tolerance or default_tolerance(frame_size) * coarseness
    slack = _slack(pixels, track.seen * largeness, shown)

    def lenient(samples: Samples) -> Samples:
        """A tolerance that the user has set is kept to the letter."""
        return samples.above_noise().without_blips() if tolerance is None else samples

    def measure(anchor: tuple[float, float]) -> dict[str, Samples]:
        channels = _measure(track, slack, outline, anchor)
        return {name: lenient(samples) for name, samples in channels.items()}

    def is_still(names: tuple[str, ...]) -> bool:
        channels = measure(tuple(outline.centre))
        return all(constant_curve(channels[name]) for name in names)

    may_be_round = tolerance != 0 and not is_flexible and not is_still(("rotation",))
    if may_be_round and (centre := centre_of_roundness(texture)) is not None:
        track = Track(without_spin(track.matrices, centre), track.opacity, track.seen)
    anchors = [outline.centre] if is_still(SHAPE) else anchor_choices(track.matrices[shown], slack[shown], outline)
    fit: Callable[[Samples], Curve] = key_every_frame if tolerance == 0 else fit_channel

    def fit_both(first: Samples, second: Samples) -> tuple[Curve, Curve]:
        return (fit(first), fit(second)) if tolerance == 0 else fit_pair(first, second)

    placings = []
    for point in anchors:
        anchor = (float(point[0]), float(point[1]))
        channels, excused = continue_geometry(measure(anchor), track, outline, anchor)
        x, y = fit_both(channels["x"], channels["y"])
        placings.append((len(x.keys) + len(y.keys), anchor, channels, excused, {"x": x, "y": y}))
        if not 0 < placings[-1][0] < MANY_KEYS or tolerance == 0:
            break
    _, anchor, channels, excused, curves = min(placings, key=lambda placing: placing[0])
    curves["scale_x"], curves["scale_y"] = fit_both(channels["scale_x"], channels["scale_y"])
    curves |= {name: fit(channels[name]) for name in ("rotation", "shear")}

    # Opacity comes last, and hides whatever the fitted poses would draw on a hidden frame.
    poses = compose({name: curve.evaluate(np.arange(len(shown))) for name, curve in curves.items()}, anchor)
    on_frame = outline.share_on_frame(poses)
    drawn = on_frame * _areas(poses) / usual_area
    must_hide = ~shown & (drawn > np.maximum(excused, 1e-4))
    opacity_slack = min(OPACITY_SLACK * pixels / default_tolerance(frame_size), MOST_OPACITY_SLACK)
    visible = track.seen / np.maximum(track.opacity, 1e-6)
    trust = visible * np.minimum(1, visible / SLIVER) * np.minimum(1, NEARLY_USUAL * areas / usual_area)
    measured = lenient(Samples(track.opacity, _slack(opacity_slack, trust, shown), snap=OPACITY_SNAP))
    opacity = fit(continue_opacity(measured, shown, must_hide, on_frame))
    keys = tuple(replace(key, value=min(max(key.value, 0), 1)) for key in opacity.keys)
    curves["opacity"] = replace(opacity, keys=keys)
    return Motion(anchor, {name: curves[name] for name in CHANNELS})


def _areas(matrices: np.ndarray) -> np.ndarray:
    return np.abs(np.linalg.det(matrices[..., :2]))


def _slack(least: float, trust: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """`least` on the frames that show the sprite best, more on the others, and infinite on hidden ones."""
    return np.where(shown, least / np.maximum(trust / trust[shown].max(), LEAST_TRUST), np.inf)


def _measure(track: Track, slack: np.ndarray, outline: Outline, anchor: tuple[float, float]) -> dict[str, Samples]:
    """The six channels of the pose. Each one's slack is the change that moves the farthest corner by `slack` pixels."""
    frames = np.flatnonzero(np.isfinite(slack))
    upright = _most_upright(track.matrices[frames], slack[frames])
    values = {
        name: np.interp(np.arange(len(slack)), frames, measured)
        for name, measured in to_channels(track.matrices[frames], anchor, upright).items()
    }
    arms = outline.corners[:2] - np.array(anchor)[:, None]
    width, height = np.abs(arms).max(1)
    levers = {
        "x": 1.0,
        "y": 1.0,
        "rotation": np.hypot(width * values["scale_x"], height * values["scale_y"]),
        "scale_x": width + height * np.abs(values["shear"]),
        "scale_y": height,
        "shear": height * np.abs(values["scale_x"]),
    }
    grids = {"x": (anchor[0], 1.0), "y": (anchor[1], 1.0), "rotation": (0.0, np.pi / 2)}
    return {
        name: Samples(values[name], slack / np.maximum(lever, 1e-3), grids.get(name, (0.0, 1.0)))
        for name, lever in levers.items()
    }


def _most_upright(matrices: np.ndarray, slack: np.ndarray) -> int:
    """The well-seen pose nearest to the texture as it is; of several, one from the longest rest."""
    upright = np.trace(matrices[..., :2], axis1=1, axis2=2) / np.linalg.norm(matrices[..., :2], axis=(1, 2))
    score = np.round(upright, 3) - (slack > 2 * slack.min())
    best = np.flatnonzero(score == score.max())
    return int(best[len(best) // 2])


def _never_shown(outline: Outline) -> Motion:
    x, y = (outline.frame_size / 2).tolist()
    values = {"x": x, "y": y, "scale_x": 1.0, "scale_y": 1.0}
    return Motion(tuple(outline.centre.tolist()), {name: Curve(values.get(name, 0.0)) for name in CHANNELS})
