import numpy as np
import pytest
import torch

from spritecore.bench import animations, artwork, paper
from spritecore.bench.metrics import score
from spritecore.bench.paper import descent, start
from spritecore.bench.paper.masks import Segmented
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import compose, from_unit_matrices, layers, place, to_clip
from spritecore.model.clip import ArrayClip
from spritecore.model.errors import SpriteError
from spritecore.model.settings import DEFAULT_SEGMENTER, Settings, Silent
from spritecore.solver.proposals.segmenter import is_available


def crossing(frames=5):
    """A disc that slides in front of a square."""
    square = place("Square", artwork.flat((20, 20), "gold"), (24, 16))
    disc = place(
        "Disc", artwork.shape("ellipse", (14, 14), "red"), (38, 16), animations.slide((-28, 0), (0, frames - 1))
    )
    return compose(artwork.flat((48, 32), "navy"), [square, disc], frames)


def true_masks(truth):
    return torch.tensor(np.array(list(layers(truth, range(truth.frame_count))))[:, 1:, 3] > 0.5).transpose(0, 1)


def with_true_masks(truth):
    """The sprites are listed front first, which is the wrong order."""
    clip, boxes = to_clip(truth), {box.name: box for box in simulate_boxes(truth)}
    frames = torch.tensor(clip.frames).permute(0, 3, 1, 2) / 255
    return Segmented(clip, [boxes[it.name] for it in truth.sprites[:0:-1]], frames, true_masks(truth).flip(0))


@pytest.mark.parametrize("seed", range(8))
def test_the_differentiable_warp_draws_what_the_renderer_draws(seed):
    random = np.random.default_rng(seed)
    texture = random.integers(0, 256, (20, 24, 4), np.uint8)
    linear = np.eye(2) * random.uniform(0.15, 1.2, 2) + random.normal(0, 0.03, (2, 2))
    matrices = np.array([np.c_[linear, random.uniform(-1.2, 1.2, 2)] for _ in range(3)], np.float32)
    opacity = random.random(3).astype(np.float32)
    scene = from_unit_matrices(texture, [texture], matrices[None], opacity[None], (40, 30), 10)
    planes = torch.tensor(texture).permute(2, 0, 1) / 255
    drawn = descent.warp(planes, torch.tensor(matrices), torch.tensor(opacity), (40, 30))
    assert drawn.numpy() == pytest.approx(np.array(list(layers(scene, range(3))))[:, 1], abs=1e-3)


def test_the_start_places_each_texture_on_its_mask_and_bridges_frames_without_one():
    masks = torch.zeros(3, 10, 20, dtype=torch.bool)
    masks[0, :5, :10] = masks[2, 5:, 10:] = True
    matrices = start.box_matrices(masks).numpy()
    assert matrices[:, :, 2] == pytest.approx(np.array([[-0.5, -0.5], [0, 0], [0.5, 0.5]]))
    assert matrices[1, :, :2] == pytest.approx(np.eye(2) / 2)


def test_the_starting_background_leaves_out_masked_pixels_even_if_they_always_are():
    problem = with_true_masks(
        compose(artwork.flat((16, 16), "blue"), [place("A", artwork.flat((6, 6), "red"), (8, 8))], 2)
    )
    background = start.mean_background(problem.frames, problem.masks)
    assert torch.allclose(background, torch.tensor([0.0, 0, 1, 1])[:, None, None])


def test_descent_lowers_the_error_and_finds_the_order():
    truth = crossing()
    run = paper.Descent(with_true_masks(truth), paper.Parts())
    before = score(run.scene(), truth)
    errors = [run.step() for _ in range(80)]
    after = score(run.scene(), truth)
    assert errors[-1] < errors[0] / 5
    assert all(after[name] < before[name] for name in before)
    assert [sprite.name for sprite in run.scene().sprites] == ["Background", "Square", "Disc"]


def test_each_ablation_changes_the_start_and_a_seed_repeats_it():
    problem = with_true_masks(crossing())
    errors = [
        paper.Descent(problem, parts).step() for parts in (paper.Parts(), *paper.ABLATIONS.values(), paper.Parts())
    ]
    assert len(set(errors)) == 4 and errors[0] == errors[-1]


def test_a_budget_of_steps_or_seconds_ends_the_descent():
    problem = with_true_masks(crossing())
    assert "in 2 steps" in paper.descend(problem, paper.Parts(), Settings(), Silent(), steps=2).notes[0]
    assert "in 1 steps" in paper.descend(problem, paper.Parts(), Settings(), Silent(), seconds=1e-9).notes[0]


@pytest.mark.skipif(not is_available(DEFAULT_SEGMENTER), reason="needs `spritecore fetch-model`")
def test_the_real_model_follows_a_box_both_ways():
    disc = place("Disc", artwork.shape("ellipse", (24, 24), "gold"), (44, 32), animations.slide((-24, 0), (0, 2)))
    truth = compose(artwork.gradient((64, 64), "navy", "teal"), [disc], 3)
    boxes = simulate_boxes(truth)
    got, want = paper.segment(to_clip(truth), boxes, Settings(), Silent()).masks.cpu(), true_masks(truth)
    assert boxes[0].frame == 1
    assert ((got & want).sum((2, 3)) / (got | want).sum((2, 3))).min() > 0.85


@pytest.mark.parametrize(
    ("frames", "boxed", "segmenter", "words"),
    [(2, False, DEFAULT_SEGMENTER, "with boxes"), (151, True, DEFAULT_SEGMENTER, "151"), (2, True, None, "needs SAM")],
)
def test_what_the_method_cannot_do_is_refused(frames, boxed, segmenter, words):
    clip = ArrayClip(np.zeros((frames, 32, 48, 3), np.uint8), 10)
    with pytest.raises(SpriteError, match=words):
        paper.decompose(clip, simulate_boxes(crossing()) * boxed, Settings(segmenter=segmenter), Silent())
