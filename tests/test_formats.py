"""Models that released versions saved still open whole, and give the results that they gave then.

The files in `formats/` are never made again: a new format gets a new folder, from `formats/make.py`.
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
        assert now.pop("labels", None) == then.pop("labels", None)
        assert now == pytest.approx(then, abs=1e-5)


@pytest.mark.parametrize("name", sorted(str(path.relative_to(FORMATS)) for path in FORMATS.glob("?/*.model")))
def test_a_saved_model_gives_the_results_that_it_gave(name, monkeypatch):
    model = FORMATS / name
    monkeypatch.chdir(model.parent)
    check_results(model, model.with_suffix(".jsonl"))
    assert run_json("inspect", "-m", model)["held_out_accuracy"] > 0.5


@pytest.mark.parametrize("version", sorted(folder.name for folder in FORMATS.glob("?")))
def test_a_saved_correction_can_still_be_forgotten(version, tmp_path, monkeypatch):
    monkeypatch.chdir(FORMATS / version)
    model = Path(shutil.copy("corrected.model", tmp_path))
    (correction,) = run_json("inspect", "-m", model)["corrections"]
    assert (correction["source"], correction["label"]) == ("note.eml", "sports")
    assert "Forgot 1 document" in run("forget", "-m", model, "note.eml").stdout
    check_results(model, Path("text.jsonl"))


def test_format_1_keeps_its_labels_and_corrections_in_scripts_that_now_fold_further(tmp_path, monkeypatch):
    """Release 0.1 made it from model-written lines of Chinese, Thai, Russian, Turkish and Persian."""
    monkeypatch.chdir(FORMATS / "1-scripts")
    model = shutil.copy("scripts.model", tmp_path)
    then = [json.loads(line) for line in Path("scripts.jsonl").read_text("utf-8").splitlines()]

    def check():
        for now, old in zip(run_jsonl("classify", "-m", model, "--lines", "scripts.txt"), then, strict=True):
            assert now["label"] == old["label"]
            assert old["unsure"] or now["probability"] == pytest.approx(old["probability"], abs=0.03)

    check()
    shown = run_json("inspect", "-m", model)
    assert {"takım", "賽"} <= {term["term"] for term in shown["strongest_terms"]["sports"]}

    # Learning fits all the corrections again, and saves the model in today's format.
    (tmp_path / "more.txt").write_text("Gryffindor caught the snitch")
    run("learn", "-m", model, f"sports={tmp_path / 'more.txt'}")
    check()
    (tmp_path / "simplified.txt").write_text("围棋棋王战开赛", "utf-8")
    assert "Forgot 1 document" in run("forget", "-m", model, tmp_path / "simplified.txt").stdout
    assert len(run_json("inspect", "-m", model)["corrections"]) == 3
