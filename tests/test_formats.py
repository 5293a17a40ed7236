"""Models that released versions saved still open whole, and give the results that they gave then.

The files in `formats/` are never made again: a new format gets a new folder.
"""

import json
import shutil
from pathlib import Path

import pytest
from conftest import run, run_json, run_jsonl

FORMATS = Path(__file__).parent / "formats"


def check_results(model, expected):
    inputs = ["rows.csv"] if model.stem == "table" else ["--lines", "texts.txt"]
    lines = expected.read_text("utf-8").splitlines()
    for now, then in zip(run_jsonl("classify", "-m", model, *inputs), map(json.loads, lines), strict=True):
        assert now.pop("probabilities") == pytest.approx(then.pop("probabilities"), abs=1e-5)
        assert now == pytest.approx(then, abs=1e-5)


@pytest.mark.parametrize("name", ["1/text", "1/three-labels", "1/corrected", "1/table"])
def test_a_saved_model_gives_the_results_that_it_gave(name, monkeypatch):
    model = FORMATS / f"{name}.model"
    monkeypatch.chdir(model.parent)
    check_results(model, model.with_suffix(".jsonl"))
    assert run_json("inspect", "-m", model)["held_out_accuracy"] > 0.5


def test_a_saved_correction_can_still_be_forgotten(tmp_path, monkeypatch):
    monkeypatch.chdir(FORMATS / "1")
    model = Path(shutil.copy("corrected.model", tmp_path))
    assert run_json("inspect", "-m", model)["corrections"] == [{"source": "note.eml", "label": "sports"}]
    assert "Forgot 1 document" in run("forget", "-m", model, "note.eml").stdout
    check_results(model, Path("text.jsonl"))
