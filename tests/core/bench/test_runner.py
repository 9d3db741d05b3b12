import json

import pytest

from spritecore.bench import runner
from spritecore.bench.plan import Budget, Plan, budget
from spritecore.media.images import read_png
from spritecore.model.errors import SpriteError
from spritecore.model.settings import DEFAULT_SEGMENTER, Settings, Silent
from spritecore.solver.proposals.segmenter import is_available


def test_budgets_are_read_as_typed_and_a_multiple_is_also_scored_at_equal_time():
    assert [budget(text) for text in ("20x", "1.5 s", "100")] == [
        Budget(20, "x"),
        Budget(1.5, "s"),
        Budget(100, "steps"),
    ]
    assert [str(stop) for stop in budget("20x").stops()] == ["1x", "2x", "5x", "10x", "20x"]
    assert Budget(1, "x") in budget("7x").stops()
    with pytest.raises(ValueError):
        budget("-1x")


@pytest.mark.skipif(not is_available(DEFAULT_SEGMENTER), reason="needs `spritecore fetch-model`")
def test_both_solvers_and_the_ablations_reach_the_table_the_json_and_the_plot(tmp_path):
    plan = Plan(clips=1, size=(48, 32), frames=3, qualities=("draft",), budget=budget("4"), ablations=True)
    lines = runner.run(plan, Settings(seed=11), tmp_path, Silent())
    runs = json.loads((tmp_path / "results.json").read_text())["runs"]
    last = {run["solver"]: run for run in runs}
    assert list(last) == ["default", "paper", "paper, no prior", "paper, no matrix start", "paper, no start"]
    assert last["paper"]["steps"] == 4 and last["paper"]["clip"] == "seed 11"
    assert f"{last['default']['errors']['rgb']:.4f}" in lines[2]
    assert (tmp_path / "table.md").read_text().splitlines() == lines
    assert read_png(tmp_path / "plot.png")[..., :3].std() > 10


def test_the_noise_study_averages_over_clips_and_compares_with_exact_boxes(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "NOISY_BOXES", {it: runner.NOISY_BOXES[it] for it in ("frame m=3", "sides r=0.3")})
    plan = Plan(clips=2, size=(48, 32), frames=4, qualities=("draft",), budget=budget("0"), noise_study=True)
    lines = runner.run(plan, Settings(seed=2, segmenter=None), tmp_path, Silent())
    results = json.loads((tmp_path / "results.json").read_text())
    assert [row["boxes"] for row in results["means"]] == ["exact", *runner.NOISY_BOXES]
    noisiest = [run["errors"]["rgb"] for run in results["runs"] if run["boxes"] == "sides r=0.3"]
    assert results["means"][-1]["errors"]["rgb"] == pytest.approx(sum(noisiest) / 2)
    assert f"({sum(noisiest) / 2 / results['means'][0]['errors']['rgb']:.2f}x)" in lines[-1]


def test_a_missing_extra_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "find_spec", lambda name: None if name == "lpips" else name)
    with pytest.raises(SpriteError, match=r"needs lpips.*--extras bench,lpips"):
        runner.run(Plan(lpips=True), Settings(), tmp_path, Silent())
