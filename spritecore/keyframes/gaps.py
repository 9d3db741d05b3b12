"""What a sprite does on the frames that do not show it: it slid off, shrank away, faded, or was simply gone."""

from dataclasses import dataclass, replace

import numpy as np

from spritecore.keyframes.jumps import with_shared_jumps
from spritecore.keyframes.outline import Outline
from spritecore.keyframes.samples import Samples, runs
from spritecore.model.affine import compose
from spritecore.model.motion import Track

LEAP = 3.5
"""An ease may take a step this many times the last one measured. What would be gone by then is on its way out."""
SLIVER = 0.15
"""The solver may lose a sprite of which less than this share shows, so its way out may last some frames more."""
COURSE = 3
"""The steps from which a sliver's course is judged."""
COVERED = 0.5
"""A sprite is passing behind another if less than this share of it shows on both sides of a gap."""
LONGEST_TURN = 3
"""The most frames for which a sprite that turns over may be too thin to see."""
SOLID, FALLEN = 0.9, 0.5
"""The shares of its usual opacity above which a sprite is solid, and below which it is on its way to 0."""
FADING = 0.6
"""A sprite with less than this share of the opacity that it had a frame earlier fades out, and does not slide off."""
WELL_SEEN = 1.5
"""The frames with at most this many times the least slack show a channel's usual size."""
OFF_COURSE, BRIDGE_SLACK = 0.25, 0.2
"""The shares of its travel across a gap by which a channel may miss its course, and by which the curve may stray."""


@dataclass(frozen=True)
class Edge:
    """The last frame to show the sprite, next to a gap."""

    frame: int
    outward: int
    """1 if the gap follows, -1 if it comes before."""
    room: int
    """The hidden frames that this side of the gap may use."""
    inner: int
    """The shown frame next to this one, or this one if it stands alone."""

    def beyond(self, count: int) -> np.ndarray:
        return self.frame + self.outward * np.arange(1, min(count, self.room) + 1)


def gaps_of(shown: np.ndarray) -> list[tuple[slice, list[Edge]]]:
    """Each run of hidden frames, with its one or two edges."""
    gaps = []
    padded = np.r_[shown, False]
    for first, last in runs(~shown):
        sides = [(frame, way) for frame, way in ((first - 1, 1), (last + 1, -1)) if padded[frame]]
        room = max(1, (last + 1 - first) // len(sides))
        edges = [Edge(frame, way, room, frame - way if padded[frame - way] else frame) for frame, way in sides]
        gaps.append((slice(first, last + 1), edges))
    return gaps


def continue_geometry(
    channels: dict[str, Samples], track: Track, outline: Outline, anchor: tuple[float, float]
) -> tuple[dict[str, Samples], np.ndarray]:
    """The channels carried into the gaps, and the share of the sprite that may be drawn on each hidden frame."""
    channels = {name: replace(old, values=old.values.copy(), slack=old.slack.copy()) for name, old in channels.items()}
    matrices = compose({name: samples.values for name, samples in channels.items()}, anchor)
    on_frame = outline.share_on_frame(matrices)
    excused, breaks = np.zeros(len(matrices)), []
    for gap, edges in gaps_of(track.seen > 0):
        sides = [edge.frame for edge in edges]
        covered = len(edges) == 2 and (track.seen[sides] < COVERED * (track.opacity * on_frame)[sides]).all()
        if covered and all(_keeps_its_course(samples, edges) for samples in channels.values()):
            _bridge(channels, gap)
            excused[gap] = np.inf
        elif len(edges) == 2 and gap.stop - gap.start <= LONGEST_TURN and _turns_over(channels, sides):
            _bridge(channels, gap)
            excused[gap] = SLIVER
        else:
            # A gap of one frame goes to the way out, since the sprite is still drawn until that frame.
            for edge in reversed(edges):
                excused[_leave(channels, edge, track, matrices, outline)] = SLIVER
            if len(edges) == 2:
                breaks.append(gap.start + edges[0].room)  # the way out does not lead to the way back in
    return with_shared_jumps(channels, breaks), excused


def continue_opacity(samples: Samples, shown: np.ndarray, must_hide: np.ndarray, on_frame: np.ndarray) -> Samples:
    """Opacity carried into the gaps: 0 after a fade and wherever nothing else hides the sprite, otherwise free."""
    values, slack, cuts = samples.values.copy(), samples.slack.copy(), []
    filled = replace(samples, values=values, slack=slack)
    values[must_hide], slack[must_hide] = 0, samples.slack.min()
    for gap, edges in gaps_of(shown):
        for edge in edges:
            # The last sliver of a solid sprite looks much like a faint one.
            slips_off = on_frame[edge.frame] < SLIVER and samples.values[edge.inner] > SOLID * _usual(samples)
            if (_dwindles(samples, edge) and not slips_off) or (must_hide[gap].any() and _is_falling(samples, edge)):
                _vanish(filled, edge)
            elif must_hide[gap].any():
                values[edge.beyond(edge.room)], slack[edge.beyond(edge.room)] = 0, samples.slack.min()
                cuts.append(edge.frame + (edge.outward > 0))
    return replace(filled, cuts=tuple(cuts))


def _leave(
    channels: dict[str, Samples], edge: Edge, track: Track, matrices: np.ndarray, outline: Outline
) -> np.ndarray:
    """Continue every channel past one edge. Returns the hidden frames on which a sliver may still be drawn."""
    shrinking = [channels[name] for name in ("scale_x", "scale_y") if _dwindles(channels[name], edge)]
    for samples in channels.values():
        _extrapolate(samples, edge, np.array([0.0]), np.array([2.0]))
    if shrinking:
        return np.concatenate([_vanish(samples, edge) for samples in shrinking])
    if outline.share_on_frame(matrices[[edge.frame]])[0] < SLIVER:
        return _slip_off(channels, edge, track, matrices, outline)
    steps = _steps_to_leave(matrices[edge.frame], matrices[edge.inner], outline)
    if steps <= LEAP and track.opacity[edge.frame] >= FADING * track.opacity[edge.inner]:
        for name in ("x", "y"):
            _extrapolate(channels[name], edge, np.array([steps]), np.array([2 * max(steps, 1) + 1]))
    return edge.beyond(0)


def _slip_off(
    channels: dict[str, Samples], edge: Edge, track: Track, matrices: np.ndarray, outline: Outline
) -> np.ndarray:
    """Take a sliver the rest of the way off the frame. Its last step alone is too unsure to go by."""
    frames = [edge.frame]
    while len(frames) <= COURSE and 0 <= (inner := frames[-1] - edge.outward) < len(matrices) and track.seen[inner]:
        frames.append(inner)
    span = max(len(frames) - 1, 1)
    before = matrices[edge.frame] + (matrices[frames[-1]] - matrices[edge.frame]) / span
    steps = _steps_to_leave(matrices[edge.frame], before, outline)
    count = int(np.clip(np.ceil(steps), 1, edge.room))
    if steps > LEAP * count:
        return edge.beyond(0)
    along = np.arange(1, count + 1) / count
    course = [(channels[name].values[edge.frame] - channels[name].values[frames[-1]]) / span for name in "xy"]
    for samples, step in zip((channels["x"], channels["y"]), course, strict=True):
        # The axis that it leaves along gets no benefit of the doubt, or the curve could stop short.
        step *= abs(step) == np.abs(course).max() or abs(step) * span > samples.slack[edge.frame]
        _extrapolate(samples, edge, np.where(along == 1, steps, 0), along * 2 * max(steps, count) + 1, step)
    return edge.beyond(count - 1)


def _steps_to_leave(pose: np.ndarray, before: np.ndarray, outline: Outline) -> float:
    """How many more steps like the one from `before` to `pose` take the artwork off the frame."""
    low, high = outline.extents(np.array([pose, before]))
    distance = np.r_[high[0] - outline.edges[0], outline.edges[1] - low[0]] + 0.5
    speed = np.r_[high[1] - high[0], low[0] - low[1]]
    return float(np.min(np.maximum(distance, 0) / np.maximum(speed, 1e-9)))


def _extrapolate(samples: Samples, edge: Edge, least: np.ndarray, most: np.ndarray, step: float | None = None) -> None:
    """Ask that each next frame lies between `least` and `most` of the last measured steps further on."""
    value, frames = samples.values[edge.frame], edge.beyond(len(least))
    doubt = samples.slack[edge.frame] + samples.slack[edge.inner] if step is None else 0
    step = value - samples.values[edge.inner] if step is None else step
    noise = samples.slack[edge.frame] * (abs(step) <= doubt)
    samples.values[frames] = value + step * (least + most) / 2
    samples.slack[frames] = abs(step) * (most - least) / 2 + noise * (1 + least)


def _is_falling(samples: Samples, edge: Edge) -> bool:
    last, inner = np.abs(samples.values[[edge.frame, edge.inner]])
    return bool(inner - last > samples.slack.min() or last < FALLEN * _usual(samples))


def _dwindles(samples: Samples, edge: Edge) -> bool:
    """Whether a scale or an opacity is on its way to 0."""
    last, inner = np.abs(samples.values[[edge.frame, edge.inner]])
    return bool(last <= LEAP * (inner - last) or last < SLIVER * _usual(samples))


def _usual(samples: Samples) -> float:
    """The channel's size where it is best seen."""
    return float(np.median(np.abs(samples.values[samples.slack <= WELL_SEEN * samples.slack.min()]).max()))


def _vanish(samples: Samples, edge: Edge) -> np.ndarray:
    """Make a scale or an opacity 0 past the edge. Returns the frames on which it may still be on its way there."""
    last, inner = np.abs(samples.values[[edge.frame, edge.inner]])
    count = int(2 * last / max(inner - last, last / 8, 1e-9)) if last < SLIVER * _usual(samples) else 0
    frames, tail = edge.beyond(edge.room), edge.beyond(min(count, edge.room - 1))
    samples.values[frames], samples.slack[frames] = 0, samples.slack.min()
    samples.slack[tail] = max(last, samples.slack.min())
    return tail


def _turns_over(channels: dict[str, Samples], sides: list[int]) -> bool:
    return any(channels[name].values[sides].prod() < 0 for name in ("scale_x", "scale_y"))


def _keeps_its_course(samples: Samples, edges: list[Edge]) -> bool:
    """Whether the channel comes out of a gap where its speeds on the two sides would take it."""
    before, after = edges
    values, length = samples.values, after.frame - before.frame
    speed = (values[before.frame] - values[before.inner] + values[after.inner] - values[after.frame]) / 2
    travel = values[after.frame] - values[before.frame]
    noise = samples.slack[before.frame] + samples.slack[after.frame]
    return bool(abs(travel) <= noise or abs(travel - speed * length) <= OFF_COURSE * abs(travel))


def _bridge(channels: dict[str, Samples], gap: slice) -> None:
    sides = [gap.start - 1, gap.stop]
    for samples in channels.values():
        samples.values[gap] = np.interp(np.arange(gap.start, gap.stop), sides, samples.values[sides])
        samples.slack[gap] = samples.slack[sides].sum() + BRIDGE_SLACK * np.ptp(samples.values[sides])
