"""Models that released versions saved still open whole, and give the results that they gave then.

The files in `formats/` are never made again: a new format gets a new folder, from `formats/make.py`.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import ROOT, run, run_json, run_jsonl

import newsclf

FORMATS = Path(__file__).parents[1] / "formats"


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
    shown = run_json("inspect", "-m", model)
    assert shown["corrections"] or shown["held_out_accuracy"] > 0.5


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


RELEASED = ["0.1", "0.2", "0.1-saved-by-0.2"]
DOCUMENTS = sorted(
    f"documents/{path.name}" for path in FORMATS.glob("corrections/documents/*") if path.stem != "simplified"
)


@pytest.fixture
def released(request, tmp_path, monkeypatch):
    """A model that a release taught the documents, each as spam but the simplified twin of one."""
    monkeypatch.chdir(shutil.copytree(FORMATS / "corrections", tmp_path / "corrections"))
    return f"{request.param}.model"


def held(model):
    return {one.id: (one.source, one.label) for one in newsclf.load(model).corrections}


@pytest.mark.parametrize("released", RELEASED, indirect=True)
def test_each_released_correction_is_forgotten_by_its_own_document(released):
    for name in DOCUMENTS:
        before = held(released)
        run("forget", "-m", released, Path(name).resolve())
        assert (
            held(released)
            == {id_: own for id_, own in before.items() if not own[0].startswith(name)}
            != before
        )


@pytest.mark.parametrize("released", RELEASED, indirect=True)
def test_a_released_correction_is_replaced_when_it_is_learnt_again(released):
    before = held(released)
    run("learn", "-m", released, *(f"ham={name}" for name in DOCUMENTS))
    assert held(released) == {id_: (source, "ham") for id_, (source, _) in before.items()}
    assert {row["label"] for row in run_jsonl("classify", "-m", released, *DOCUMENTS)} == {"ham"}


@pytest.mark.parametrize("released", RELEASED, indirect=True)
def test_a_released_correction_is_found_after_its_document_has_moved(released):
    Path("Maildir/new").mkdir(parents=True)
    Path("Maildir/cur").mkdir()
    message = b"Status: RO\n" + Path("documents/parcel.eml").read_bytes()
    Path("Maildir/cur/17.host:2,S").write_bytes(message.replace(b"\n", b"\r\n"))
    shutil.copy("documents/harbour.html", ".")
    assert "Forgot 2 documents" in run("forget", "-m", released, "Maildir", "harbour.html").stdout


@pytest.mark.parametrize("released", RELEASED, indirect=True)
def test_another_document_never_takes_a_released_corrections_place(released):
    before, parcel, mailbox = held(released), Path("documents/parcel.eml"), Path("documents/inbox.mbox")
    Path("copy.eml").write_text(parcel.read_text().replace("example.co.uk", "example.com.br"))
    Path("later.mbox").write_text(mailbox.read_text().replace("code is ", "code is 1"))
    Path("reply.eml").write_text(parcel.read_text().replace("10:01", "11:01") + "Is this the parcel?")
    page = Path("documents/harbour.html")
    page.write_text(
        Path("documents/derby.html").read_text().replace("Rovers take the derby", "Harbour bridge reopens")
    )
    said = run(
        "learn", "-m", released, "ham=copy.eml", "ham=later.mbox", "ham=reply.eml", f"ham={page}"
    ).stderr
    assert before.items() < held(released).items()
    assert len(held(released)) == len(before) + 5
    assert "harbour.html: another text from there is still spam. To forget it: --id" in said


@pytest.mark.parametrize("released", ["0.1", "0.1-saved-by-0.2"], indirect=True)
def test_corrections_that_now_read_alike_are_both_kept(released):
    twins = {("documents/traditional.txt", "spam"), ("documents/simplified.txt", "ham")}
    said = run("learn", "-m", released, "ham=-", input="See you at dinner").stderr
    assert "a very similar correction says otherwise" in said
    run("train", ROOT / "corpora/spam/zh.tsv", "-o", released)
    assert twins < set(held(released).values())
    run("forget", "-m", released, "documents/simplified.txt")
    assert twins & set(held(released).values()) == {("documents/traditional.txt", "spam")}


@pytest.mark.parametrize("name", ["parcel.eml", "harbour.html"])
def test_a_new_correction_is_found_however_another_release_read_its_document(name, tmp_path):
    path = shutil.copy(FORMATS / "corrections/documents" / name, tmp_path)
    model = newsclf.load(FORMATS / "corrections/0.2.model").forget(all=True)
    [learnt] = model.learn(newsclf.read(path), ["spam"]).corrections
    misread = replace(learnt, source="elsewhere", text="Quite other words", marks=learnt.marks[:30])
    model.learn([misread]).export(tmp_path / "backup.csv")
    restored = model.learn(newsclf.read(tmp_path / "backup.csv", labelled=True))
    assert (len(restored.corrections), restored.forget(newsclf.read(path)).corrections) == (1, ())


@pytest.mark.parametrize("released", ["0.2-files"], indirect=True)
def test_released_corrections_of_files_that_were_misread_are_found(released):
    before = held(released)
    assert "Read again" in run("learn", "-m", released, "spam=files").stderr
    assert held(released) == {id_: (source, "spam") for id_, (source, _) in before.items()}


def test_the_parts_of_one_page_are_documents_of_their_own():
    [page] = newsclf.read(FORMATS / "corrections/documents/harbour.html")
    first, *others = (replace(page, text=line) for line in page.text.splitlines())
    model = newsclf.load("sports").learn([first], ["other"]).learn(others, ["other"] * len(others))
    assert len(model.corrections) == 1 + len(others) > 2


@pytest.mark.parametrize("released", RELEASED, indirect=True)
def test_an_export_is_renewed_after_its_documents_are_read_again(released):
    run("export", "-m", released, "-o", "backup.jsonl")
    run("learn", "-m", released, *(f"spam={name}" for name in DOCUMENTS))
    run("export", "-m", released, "-o", "backup.jsonl")
    assert "Rovers came from behind" in Path("backup.jsonl").read_text("utf-8")
