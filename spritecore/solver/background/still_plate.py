"""The Background step: the bare background, without assuming that any one frame shows it.

Where two frames differ, the one that holds a sprite has an edge along the outline of the difference, and the one that
holds the background runs on smoothly. So the plate takes each differing patch from the frame with the weaker outline.
"""

from itertools import product

import cv2
import numpy as np

from spritecore.model.affine import inverse_of
from spritecore.solver.background.camera import canvas_of, find_camera
from spritecore.solver.background.tint import find_tints
from spritecore.solver.imaging.inpaint import smooth_surface, spread
from spritecore.solver.imaging.masks import close, dilate, erode, largest_channel, length, pieces, slope, totals, warp
from spritecore.solver.state.frames import Footage, padded, spread_out, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import chained, matrices_of, pose_at
from spritecore.solver.state.texture import Art

MOST_FRAMES = 28
"""The frames from which the plate is put together."""
RESAMPLING = 0.3
"""Two views of a moving background differ by up to this share of the contrast round each pixel."""
CLEAR_SHARE, CLEAR_VOTES = 0.5, 200
"""A verdict on a patch is clear if it is won by this share of all the votes along its outline, and this many more."""
SMOOTH_SHARE = 0.5
"""A background is flat or graded if one smooth surface fits this share of it."""
CLEAR_RIM = 0.8
"""A patch is part of the background if some frame shows this share of its surroundings bare."""
IMPRINT_SHIFT = 3
"""How many pixels beside a sprite's outline the background's edges are measured, for comparison."""
IMPRINT_RATIO, IMPRINT_CONTRAST = 1.5, 0.005
"""An imprint is this many times stronger on the outline than beside it, and this much contrast on top."""


def bare_background(footage: Footage, longest_side: int) -> Layer:
    sampled = spread_out(len(footage), MOST_FRAMES)
    frames, tints = footage.frames[sampled], find_tints(footage)
    if tints is not None:
        frames = (
            (frames - 255 * np.c_[tints, np.zeros(len(tints))][sampled, None, None])
            .round()
            .clip(0, 255)
            .astype(np.uint8)
        )
    camera = find_camera(footage) if tints is None else None
    if camera is None or max(canvas_of(camera, footage.size)[1]) > longest_side:
        size, key = footage.size, 0
        poses = np.tile(pose_at(size[0] / 2, size[1] / 2), (len(footage), 1))
        plate = _prefer_smooth(_peeled(frames[0].copy(), frames, footage.noise), frames, footage.noise)
    else:
        poses, size, key = canvas_of(camera, footage.size)
        plate = _mosaic(frames, matrices_of(poses[sampled], (size[0] / 2, size[1] / 2)), size, footage.noise)
    texture = to_planes(np.dstack([plate, np.ones(plate.shape[:2])]), footage.device)
    return Layer(Art(texture, (size[0] / 2, size[1] / 2), opaque=True), poses, key, tints=tints)


def _mosaic(frames: np.ndarray, lookups: np.ndarray, size: tuple[int, int], noise: float) -> np.ndarray:
    aligned = np.stack([warp(frame, lookup, size) for frame, lookup in zip(frames, lookups, strict=True)])
    shown = aligned[..., 3] == 255
    plate = np.take_along_axis(aligned, shown.argmax(0)[None, ..., None], 0)[0]
    return spread(_peeled(plate, aligned, noise, shown), shown.any(0))


def _peeled(plate: np.ndarray, frames: np.ndarray, noise: float, shown: np.ndarray | None = None) -> np.ndarray:
    """(h, w, 3) float32, from (n, h, w, 4) uint8 frames. Those of a moving camera count only where `shown`."""
    # Sprites are most often away at the two ends of a clip.
    order = sorted(range(len(frames)), key=lambda index: min(index, len(frames) - 1 - index))
    for tight, index in product((False, False, True), order):
        if shown is None:
            _peel(plate, frames[index], noise, 0, tight)
        else:
            frame = np.where(shown[index, ..., None], frames[index], plate)
            _peel(plate, frame, noise, RESAMPLING * np.minimum(slope(plate), slope(frame)), tight)
    return plate[..., :3] / np.float32(255)


def _peel(plate: np.ndarray, frame: np.ndarray, noise: float, slack: np.ndarray | float, tight: bool) -> None:
    """Copy into the uint8 plate the patches of the frame that show less artwork.

    With `tight`, patches that nearly touch are judged apart, and then only a clear verdict counts.
    """
    change = largest_channel(cv2.absdiff(plate, frame))
    differs = change > 255 * 1.5 * noise + slack
    if not differs.any():
        return
    labels, count = pieces(erode(differs, 1) if tight else dilate(close(differs, 1), 1))
    if tight:
        labels = dilate(labels.astype(np.float32), 2).astype(int)
    size = change.astype(np.float32)
    evidence = np.zeros(change.shape, np.float32)
    for here, there in ((np.s_[2:], np.s_[:-2]), (np.s_[:, 2:], np.s_[:, :-2])):
        on_outline = ((size[here] - size[there]) / (size[here] + size[there] + 255 * 4 * noise)) ** 2
        old, new = (
            np.sqrt(largest_channel(cv2.absdiff(image[here], image[there])), dtype=np.float32)
            for image in (plate, frame)
        )
        vote = on_outline * (old - new)
        evidence[here] += vote
        evidence[there] += vote
    clear_margin = CLEAR_SHARE * totals(labels, count, np.abs(evidence)) + CLEAR_VOTES
    better = totals(labels, count, evidence) > tight * clear_margin
    better[0] = False
    cv2.copyTo(frame, better[labels].view(np.uint8), plate)


def _prefer_smooth(plate: np.ndarray, frames: np.ndarray, noise: float) -> np.ndarray:
    """On a flat or graded background, each pixel that ever shows it takes it, even if no whole patch is ever clear."""
    tolerance = 2 * noise + 0.004
    surface, share = smooth_surface(plate, np.ones(plate.shape[:2], bool), tolerance)
    if share < SMOOTH_SHARE:
        return plate
    levels = padded((surface * 255 + 0.5).astype(np.uint8))
    bare = np.stack([largest_channel(cv2.absdiff(frame, levels)) < 255 * tolerance for frame in frames])
    wrong = largest_channel(np.abs(plate - surface)) > tolerance
    labels, count = pieces(dilate(wrong & ~bare.any(0), 1))
    # A part of the background is sooner or later seen with all its surroundings clear. The core of a sprite that
    # moves but never leaves is not.
    rims = dilate(labels.astype(np.float32), 1).astype(int) * ((labels == 0) & bare.any(0))
    clearest = np.max([totals(rims, count, mask) for mask in bare], 0) / np.maximum(totals(rims, count), 1)
    core = (labels > 0) & (clearest < CLEAR_RIM)[labels]
    return np.where((wrong & (bare.any(0) | core))[..., None], surface, plate)


def imprint(background: Layer, layer: Layer) -> bool:
    """Whether the background has an edge along the sprite's outline, where that lies on its key frame."""
    art = layer.art.trimmed(IMPRINT_SHIFT + 2)
    there = inverse_of(background.matrices[layer.key, None])[0]
    lookup = chained(there, matrices_of(layer.poses[layer.key, None], art.anchor)[0])
    normals = np.array(np.gradient(art.alpha))
    slopes = np.array(np.gradient(warp(background.art.image, lookup, art.size, extend=True), axis=(0, 1)))
    on, *beside = (
        length((slopes * np.roll(normals, shift, (1, 2))[..., None]).sum(0)).sum()
        for shift in np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]) * IMPRINT_SHIFT
    )
    return bool(on > IMPRINT_RATIO * np.mean(beside) + IMPRINT_CONTRAST * np.hypot(*normals).sum())
