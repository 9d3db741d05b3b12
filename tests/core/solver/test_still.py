"""Sprites that never move, which only colour or the segmentation model can lift off the background."""

import pytest
from known_ads import (
    CARD,
    SKY,
    Trial,
    decompose,
    has_note,
    needs_model,
    scene_of,
    simple_ad,
    still_ad,
)

from spritecore import SpriteError
from spritecore.bench import artwork
from spritecore.bench.prompts import simulate_boxes
from spritecore.bench.scenes import place, to_clip
from spritecore.model.settings import DEFAULT_SEGMENTER
from spritecore.solver.proposals import segmenter


@needs_model
def test_the_model_lifts_a_still_picture_off_a_photograph():
    trial = Trial(still_ad(), segmenter=DEFAULT_SEGMENTER)
    assert len(trial.found.sprites) == 3
    assert trial.matte("Still") < 0.15
    assert trial.found.sprites[0].invented[56:76, 78:102].all()
    assert trial.found.notes == []


def test_without_the_model_the_job_runs_and_says_so(monkeypatch):
    monkeypatch.setattr(segmenter, "is_available", lambda name: False)
    trial = Trial(still_ad(), segmenter=DEFAULT_SEGMENTER)
    assert has_note(trial.found, "colour alone")
    assert trial.matte("Still") < 0.5
    assert trial.matte("Card") < 0.1


@pytest.mark.parametrize("picture", [CARD, artwork.text("Hello!", 24, "white", 0.5)], ids=["card", "text"])
def test_colour_alone_lifts_artwork_off_a_smooth_backdrop(picture):
    Trial(scene_of(simple_ad().sprites[1], place("Still", picture, (84, 68)), backdrop=SKY)).assert_recovered()


def test_a_named_model_that_is_missing_is_an_error(tmp_path):
    truth = simple_ad()
    with pytest.raises(SpriteError, match="not on this machine"):
        decompose(to_clip(truth), simulate_boxes(truth), segmenter=str(tmp_path / "no such model"))
