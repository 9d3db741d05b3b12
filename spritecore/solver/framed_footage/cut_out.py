"""An inset at the clip's own size: its exact outline, what lies behind it, and the video sprite that it becomes."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from spritecore.keyframes import fit_motion
from spritecore.model.affine import inverse_of
from spritecore.model.clip import Clip
from spritecore.model.motion import Track
from spritecore.model.scene import Sprite
from spritecore.render.pixels import premultiply, to_straight
from spritecore.solver.framed_footage.detect import STANDS_OUT, Inset, symmetric
from spritecore.solver.imaging.inpaint import inpaint
from spritecore.solver.imaging.masks import (
    Rectangle,
    dilate,
    erode,
    extent,
    hull,
    largest_channel,
    touching,
    warp,
    within,
)
from spritecore.solver.result.videos import temporary_video
from spritecore.solver.state.frames import spread_out
from spritecore.solver.timeline.scan import Scan

VIEWS = 12
"""The resting frames from which an outline is found."""
UNSURE = 2
"""The working pixels by which the outline may lie either side of where it was found at that size."""
FAINTEST_SHADOW = 0.04
"""An inset has a shadow if what lies round it is darker by this share."""
ROUNDED = 0.997
"""An inset that fills less than this share of its bounding box needs an alpha channel."""


@dataclass(frozen=True)
class CutOut:
    body: np.ndarray
    """(h, w) bool, where its footage is on the frame while it rests."""
    shadow: np.ndarray
    """(h, w) uint8, the alpha of a black shadow round that."""
    frames: np.ndarray
    """(n,) the clip's frames that show it."""
    matrices: np.ndarray
    """(n, 2, 3) from where it rests to where it is on each."""
    key: int
    """A frame on which it rests."""
    behind: np.ndarray
    """(h, w, 3) uint8, the frame without it."""
    is_invented: bool
    """Whether no frame of its shot shows what is behind it."""

    @cached_property
    def matte(self) -> np.ndarray:
        return self.body | (self.shadow > 0)

    @property
    def rectangle(self) -> Rectangle:
        return extent(self.matte)


def cut_out(inset: Inset, shot: np.ndarray, clip: Clip, scanned: Scan) -> CutOut:
    """`shot` holds the scanned frame for each frame of the inset's shot."""
    factor, size = scanned.factor, (clip.width, clip.height)

    def enlarged(picture: np.ndarray) -> np.ndarray:
        return warp(picture, np.eye(2, 3) / factor, size, extend=True)

    clear = [frame for frame in (inset.frames[0] - 1, inset.frames[-1] + 1) if 0 <= frame < len(shot)]
    resting = shot[inset.resting]
    if inset.card is not None:
        behind = enlarged(inset.card)
    elif clear:
        behind = next(clip.read([int(scanned.sources[shot[clear[0]]])])).copy()
    else:
        guess = inpaint(scanned.footage.image(resting[0]), ~dilate(inset.mask, UNSURE))[0]
        behind = enlarged((guess * 255).round().astype(np.uint8))
    rough = enlarged(inset.mask.view(np.uint8) * 255) > 127
    views = scanned.sources[resting[spread_out(len(resting), VIEWS)]].tolist()
    body, shadow = _outline(rough, UNSURE * factor, clip, views, behind if inset.card is not None or clear else None)

    frames = np.flatnonzero(np.isin(scanned.distinct, shot[inset.frames]))
    places = factor * inset.rectangles[scanned.distinct[frames] - shot[inset.first]].astype(float)
    home = factor * np.array(extent(inset.mask), float)
    scales = np.sqrt((places[:, 2:] - places[:, :2]).prod(1) / (home[2:] - home[:2]).prod())
    shifts = (places[:, 2:] + places[:, :2]) / 2 - scales[:, None] * (home[2:] + home[:2]) / 2
    matrices = np.dstack([scales[:, None, None] * np.eye(2), shifts])
    return CutOut(body, shadow, frames, matrices, views[len(views) // 2], behind, not clear)


def _outline(
    rough: np.ndarray, margin: int, clip: Clip, views: list[int], behind: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The convex shape, near a rough one, in which these frames differ from what is behind or else from each other.

    With it comes the alpha of its shadow.
    """
    area = within(extent(dilate(rough, margin)))
    crops = np.stack([frame[area].copy() for frame in clip.read(views)])
    bare = crops[0] if behind is None else behind[area]
    # What passes by is seen on a few frames only.
    strength = np.percentile([largest_channel(cv2.absdiff(crop, bare)) for crop in crops], 70, 0).astype(np.float32)
    core, band = erode(rough, 2 * margin)[area], dilate(rough, margin)[area]
    # A pixel on the edge is in if it is at least half as strong as its neighbours, which a shadow is not.
    found = band & (2 * strength >= dilate(strength, 2 * margin)) & (strength > STANDS_OUT / 4)
    body, shadow = np.zeros_like(rough), np.zeros(rough.shape, np.uint8)
    body[area] = hull(symmetric(touching(dilate(erode(found | core, 1), 1), core)))
    if body.sum() <= erode(rough, 2 * margin - 1).sum():
        return rough, shadow
    darkening = 1 - (crops.sum(3).max(0) + 1) / (bare.sum(2) + 1)
    ring = band & ~dilate(body, 1)[area]
    if ring.any() and np.median(darkening[ring]) > FAINTEST_SHADOW:
        shadow[area] = 255 * darkening.clip(0, 1) * band
    return body, shadow


def to_video_sprite(cut: CutOut, clip: Clip, tolerance: float | None, factor: int) -> Sprite:
    """Its video holds the source's own pixels, so it looks right even where its keys are a little off."""
    x0, y0, x1, y1 = cut.rectangle
    size, matte = (x1 - x0, y1 - y0), cut.body[y0:y1, x0:x1]
    soft = cv2.GaussianBlur(matte.view(np.uint8) * 255, (3, 3), 0.5, borderType=cv2.BORDER_REPLICATE)
    alpha = 255 - cv2.multiply(255 - soft, 255 - cut.shadow[y0:y1, x0:x1], scale=1 / 255)
    lit = cv2.cvtColor(cv2.divide(soft, alpha, scale=255), cv2.COLOR_GRAY2RGB)
    index = (np.arange(clip.frame_count) - cut.frames[0]).clip(0, len(cut.frames) - 1)
    opacity = np.isin(np.arange(clip.frame_count), cut.frames).astype(float)
    track = Track(cut.matrices[index] @ np.array([[1, 0, x0], [0, 1, y0], [0, 0, 1]]), opacity, opacity)
    shape = np.dstack([alpha] * 4)
    motion = fit_motion(track, shape, (clip.width, clip.height), tolerance, is_flexible=True, coarseness=factor)

    def picture(frame: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        colours = warp(frame, matrix, size, extend=True)
        return colours if matte.mean() > ROUNDED else np.dstack([cv2.multiply(colours, lit, scale=1 / 255), alpha])

    poster = picture(next(clip.read([cut.key])), motion.matrices(np.array([cut.key]))[0])
    video = temporary_video(map(picture, clip.read(cut.frames.tolist()), motion.matrices(cut.frames)), clip.fps)
    return Sprite(
        "",
        [to_straight(premultiply(poster))],
        motion,
        track=replace(track, fitted=motion.fingerprint()),
        video=replace(video, index=index),
    )


def hollowed(frame: np.ndarray, number: int, cuts: list[CutOut], margin: int) -> np.ndarray:
    """The clip's frame of this number, with what is behind each inset in its place and for a margin round it."""
    for cut in cuts:
        if cut.frames[0] <= number <= cut.frames[-1]:
            lookup = inverse_of(cut.matrices[number - cut.frames[0], None])[0]
            covered = dilate(warp(cut.matte.view(np.uint8), lookup, (frame.shape[1], frame.shape[0])), margin)
            frame = cv2.copyTo(cut.behind, covered, frame.copy())
    return frame
