"""Seeded properties of the solver's geometry."""

import numpy as np
import pytest
import torch

from spritecore.bench import artwork
from spritecore.model.affine import inverse_of
from spritecore.render.painting import place
from spritecore.render.pixels import premultiply
from spritecore.solver.imaging.masks import warp
from spritecore.solver.state.frames import Footage, shrink, to_planes
from spritecore.solver.state.layer import Layer
from spritecore.solver.state.pose import OPACITY, matrices_of, transform
from spritecore.solver.state.sample_points import Spots, Windows
from spritecore.solver.state.stack import Stack
from spritecore.solver.state.texture import LARGEST_TILE, Art
from spritecore.solver.tracking.rest_pose import rebase

SIDE = 96
BLOB = artwork.with_shadow(artwork.shape("arrow", (30, 22), artwork.gradient((30, 22), "red", "cyan")), 1)


@pytest.fixture(params=range(5))
def random(request):
    return np.random.default_rng(request.param)


def random_poses(random, count, scales=(0.8, 1.4)):
    low, high = (40, 40, -7, scales[0], scales[0], -0.3, 0.3), (56, 56, 7, scales[1], scales[1], 0.3, 1)
    poses = random.uniform(low, high, (count, 7))
    poses[:, 3:5] *= random.choice([-1, 1], (count, 2))
    return poses


def planes(picture):
    return to_planes(premultiply(picture) / 255, torch.device("cpu"))


def drawn(layer):
    """(frames, 4, SIDE, SIDE) as the solver draws it."""
    count = len(layer.poses)
    points = Windows(np.zeros((count, 2)), (SIDE, SIDE), torch.device("cpu"))
    return layer.draw(np.arange(count), points).view(count, 4, SIDE, SIDE).numpy()


def test_an_inverse_undoes_its_matrix(random):
    matrices = matrices_of(random_poses(random, 50, (0.02, 5)), (3, -8))
    square = np.concatenate([matrices, np.broadcast_to([0, 0, 1], (50, 1, 3))], 1)
    assert inverse_of(matrices) @ square == pytest.approx(np.broadcast_to(np.eye(2, 3), (50, 2, 3)), abs=1e-8)


def test_transform_is_the_matrix_product(random):
    matrices, points = matrices_of(random_poses(random, 6)), random.uniform(-50, 50, (6, 2, 9))
    expected = matrices[..., :2] @ points + matrices[..., 2:]
    assert transform(matrices, torch.tensor(points, dtype=torch.float32)).numpy() == pytest.approx(expected, abs=1e-3)


def test_warp_reads_at_pixel_centres(random):
    centres = np.indices((SIDE, SIDE), np.float32)[::-1].transpose(1, 2, 0) + 0.5
    lookup = matrices_of(random_poses(random, 1), (10, 6))[0]
    expected = centres[:12, :20] @ lookup[:, :2].T + lookup[:, 2]
    assert warp(centres, lookup, (20, 12)) == pytest.approx(expected, abs=0.04)  # OpenCV reads in 32nds of a pixel.


def test_outside_a_warped_picture_is_empty_or_its_edge():
    picture, beyond = np.float32([[1, 2], [3, 4]]), np.array([[1.0, 0, 5], [0, 1, 0]])
    assert not warp(picture, beyond, (2, 2)).any()
    assert warp(picture, beyond, (2, 2), extend=True).tolist() == [[2, 2], [4, 4]]


def test_shrink_gives_block_means_at_any_size(random):
    for factor in (1, 2, 3, 4, 5, 6, 8, 12):
        height, width = random.integers(16, 60, 2)
        frame = random.integers(0, 256, (height, width, 3), np.uint8)
        whole = np.pad(frame, [(0, -height % factor), (0, -width % factor), (0, 0)], "edge")
        means = whole.reshape(len(whole) // factor, factor, -1, factor, 3).mean((1, 3))
        assert shrink(frame, factor) == pytest.approx(means, abs=1.5)  # Each halving rounds.


def test_the_solver_draws_as_the_renderer_does(random):
    layer = Layer(Art(planes(BLOB), tuple(random.uniform(10, 25, 2))), random_poses(random, 4, (1.2, 1.5)))
    for picture, matrix, pose in zip(drawn(layer), layer.matrices, layer.poses, strict=True):
        canvas = np.zeros((SIDE, SIDE, 4), np.float32)
        place(canvas, premultiply(BLOB), matrix, float(pose[OPACITY]))
        assert np.abs(picture - canvas.transpose(2, 0, 1) / 255).max() < 0.002


def test_a_new_canvas_keeps_the_picture(random):
    layer = Layer(Art(planes(BLOB), tuple(random.uniform(10, 25, 2))), random_poses(random, 4, (0.3, 1.5)))
    for art in (layer.art.trimmed(int(random.integers(5))), layer.art.reframed((-3, -7, 50, 41))):
        assert np.abs(drawn(layer.with_art(art)) - drawn(layer)).max() < 0.002


def test_rebasing_on_the_resting_frame_keeps_the_picture(random):
    poses = random_poses(random, 6, (1, 1.2))
    rest = (
        *random.uniform(44, 52, 2),
        random.uniform(-3, 3),
        *random.uniform(1.3, 1.6, 2),
        random.uniform(-0.3, 0.3),
        1,
    )
    poses = np.vstack([(48, 48, 0, 1, 1, 0, 1), poses, [rest] * 5])
    layer = Layer(Art(planes(BLOB), (19, 15)), poses)
    footage = Footage(np.zeros((12, SIDE, SIDE, 4), np.uint8), np.ones(12, int), 0.004, torch.device("cpu"))
    moved = rebase(Stack(footage, (layer, layer)), 1).layers[1]
    assert moved.key >= 7
    assert moved.matrices[moved.key] == pytest.approx(np.c_[np.eye(2), moved.matrices[moved.key, :, 2].round()])
    before, after = drawn(layer), drawn(moved)
    assert np.abs(after - before)[moved.key].max() < 0.002
    assert (np.abs(after - before).sum((1, 2, 3)) / before.sum((1, 2, 3))).max() < 0.15  # It is resampled twice.


def as_spots(windows):
    return Spots(windows.points.contiguous(), windows.reach, windows.step)


@pytest.mark.parametrize("opaque", [False, True], ids=["sprite", "background"])
def test_a_window_is_drawn_as_its_points_are(random, opaque):
    art = Art(torch.tensor(random.uniform(size=(4, 30, 40)), dtype=torch.float32), (20, 15), opaque)
    frames = np.arange(3)
    for trial in range(120):
        poses = random_poses(random, 3, (0.3, 1.5))
        if trial % 4:
            poses[:, :OPACITY] = poses[0, :OPACITY]
        if trial % 4 > 1:
            poses[:, :OPACITY] = (*poses[0, :2].round(), 0, 1, 1, 0)
        corners = random.integers(0, 80, (3 if trial % 5 == 0 else 1, 2)) * np.ones((3, 1))
        size = tuple(random.integers(1, 30, 2).tolist())
        layer, windows = Layer(art, poses), Windows(corners, size, torch.device("cpu"), int(random.integers(1, 3)))
        assert (layer.draw(frames, windows) - layer.draw(frames, as_spots(windows))).abs().max() < 1e-4


@pytest.mark.parametrize("step", [1, 2])
@pytest.mark.parametrize("alike", [True, False])
def test_a_window_is_read_and_composited_as_its_points_are(random, step, alike):
    pixels = random.integers(0, 256, (6, SIDE - 1, SIDE - 3, 4), np.uint8)
    footage, frames = Footage(pixels, np.ones(6, int), 0.004, torch.device("cpu")), random.permutation(6)[:5]
    plate = Art(planes(artwork.photo(footage.size)), (0, 0), True)
    sprites = [Layer(Art(planes(BLOB), (19, 15)), random_poses(random, 6, (0.3, 1.5))) for _ in range(3)]
    sprites[0].poses[::2, OPACITY] = 0
    stack = Stack(footage, (Layer(plate, np.tile([0.0, 0, 0, 1, 1, 0, 1], (6, 1))), *sprites))
    corners = random.integers(0, 30 // step, (1 if alike else 5, 2)) * np.full((5, 1), float(step))
    windows = Windows(corners, (64 // step, 60 // step), footage.device, step)
    assert torch.equal(footage.read(frames, windows), footage.read(frames, as_spots(windows)))
    cropped, sampled = (stack.around(3, frames, places) for places in (windows, as_spots(windows)))
    assert (cropped.residual - sampled.residual).abs().max() < 0.002


@pytest.mark.parametrize("side", [60, int(LARGEST_TILE**0.5) + 1], ids=["on a sheet", "too large for one"])
def test_mixed_scales_are_drawn_as_each_is_alone(random, side):
    art = Art(torch.tensor(random.uniform(size=(4, side, side)), dtype=torch.float32), (side / 2, side / 2))
    poses = random_poses(random, 6, (0.1, 1.2))
    alone = np.concatenate([drawn(Layer(art, pose[None])) for pose in poses])
    assert np.abs(drawn(Layer(art, poses)) - alone).max() < 0.002
