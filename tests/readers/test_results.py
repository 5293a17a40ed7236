"""Tables of results that a person has corrected and sent back."""

import csv
import io
import json
import os
import shutil
import stat
import zipfile
from collections import Counter
from pathlib import Path

import mailbag
import openpyxl
import pytest
from conftest import ROOT, run
from hypothesis import given, settings
from hypothesis import strategies as st

import newsclf
from newsclf.core.document import GUESSED
from newsclf.readers import ReadOptions, files
from newsclf.readers.labelled import read_labelled

TEXTS = [
    "Late goal wins the cup final for the home team",
    "Central bank holds interest rates as prices rise",
    "Tennis champion wins the semifinal in five sets",
    "Parliament votes on the new transport budget",
    "Coach praises the striker after the league match",
    "Shares of the café chain fell, and investors sold",
]
WORDS = {
    "grain": "wheat maize barley harvest",
    "oil": "crude barrel refinery opec",
    "ship": "tanker port cargo vessel",
}
STORIES = ["wheat harvest port", "crude barrel", "tanker cargo", "maize opec refinery", "barley vessel port"]
ANSWER = "correct label"


@pytest.fixture
def desk(save, sports_model):
    """A model `m`, and the same texts as files, as a table and as lines."""
    shutil.copy(sports_model, "m")
    for number, text in enumerate(TEXTS):
        save(f"inbox/{number}.txt", text)
    write("news.csv", [{"id": number, "text": text} for number, text in enumerate(TEXTS)])
    save("lines.txt", "\n".join(TEXTS))


def three_labels(save, names=tuple(WORDS), tags=False):
    groups = [own.split() for own in WORDS.values()]
    rows = [(f"{a} {b}", name) for name, own in zip(names, groups, strict=True) for a in own for b in own]
    rows += [(f"{a} {b}", [names[0], names[2]]) for a in groups[0] for b in groups[2] if tags]
    with pytest.warns(UserWarning, match="rough"):
        newsclf.train(*zip(*rows, strict=True)).save("m")
    save("lines.txt", "\n".join(STORIES))


def read(path):
    if path.endswith(".xlsx"):
        names, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(names, row, strict=True)) for row in rows]
    text = Path(path).read_text("utf-8-sig")
    if path.endswith(".jsonl"):
        return list(map(json.loads, text.splitlines()))
    return list(csv.DictReader(io.StringIO(text), delimiter="\t" if path.endswith(".tsv") else ","))


def write(path, rows, above=(), separator=",", encoding="utf-8"):
    names = list(dict.fromkeys(name for row in rows for name in row))
    grid = [*above, names, *([row.get(name) for name in names] for row in rows)]
    if path.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(row)
        book.save(path)
    elif path.endswith(".jsonl"):
        Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        with Path(path).open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter="\t" if path.endswith(".tsv") else separator).writerows(grid)
    return path


def results(*arguments, name="out.csv"):
    run("classify", "-m", "m", *arguments, "-o", name)
    return read(name)


def piped(*arguments):
    """These have neither the checksum nor the guess."""
    Path("piped.tsv").write_text(run("classify", "-m", "m", *arguments).stdout)
    return read("piped.tsv")


def learn(rows, *options, name="back.csv", status=0):
    return run("learn", "-m", "m", write(name, rows), *options, status=status).output


def learnt():
    return {one.text: one.label for one in newsclf.load("m").corrections}


def change_model(text="the team and the bank", label="other"):
    newsclf.load("m").learn([text], [label]).save("m")
    return {text: label}


@pytest.mark.parametrize("suffix", ["xlsx", "csv", "tsv", "jsonl"])
def test_only_answers_are_learnt_though_the_model_has_changed_and_only_once(desk, suffix):
    rows = results("inbox", "--keep", "title", name=f"out.{suffix}")
    before = change_model(TEXTS[4], "other")  # Its row still says sports.
    rows[0]["label"] = "other"
    rows[1] |= {"label": "sports", ANSWER: "Other"}
    assert "2 answers in 6 rows" in learn(rows, name=f"back.{suffix}")
    assert learnt() == before | {TEXTS[0]: "other", TEXTS[1]: "other"}
    saved = Path("m").read_bytes()
    assert "Learnt 0 documents (2 already known)" in learn(rows, name=f"back.{suffix}")
    assert Path("m").read_bytes() == saved


def test_any_order_and_choice_of_rows_and_columns_gives_the_same_answers(desk):
    rows = results("inbox", "--keep", "title", name="out.xlsx")
    rows[0]["label"], rows[3][ANSWER] = "other", "sports"
    rows = [row | {"My remarks": "looked at this one twice"} for row in rows]
    needed = {"source", "label", ANSWER, "guessed label"}

    @given(st.permutations(rows), st.permutations(list(rows[0])), st.data())
    @settings(max_examples=30)
    def check(order, names, data):
        names = [name for name in names if name in needed or data.draw(st.booleans())]
        case = data.draw(st.sampled_from([str, str.upper, str.title]))
        shown = order[: data.draw(st.integers(1, len(order)))]
        above = data.draw(st.sampled_from([[], [["Checked by Ann"], []]]))
        write("back.csv", [{case(name): row[name] for name in names} for row in shown], above, ";")
        found = read_labelled(["back.csv"], ReadOptions())
        places = list(map(rows.index, shown))
        assert found.texts == [TEXTS[place] for place in places]
        assert found.labels == [row[ANSWER] or row["label"] for row in shown]
        assert [not flag for flag in found.fields[GUESSED]] == [place in (0, 3) for place in places]

    with pytest.warns(UserWarning, match="above the table|My remarks"):
        check()


def test_a_german_spreadsheet_with_no_guess_is_told_by_its_probabilities(desk):
    rows = piped("inbox", "--threshold", "0.9999")
    before = change_model()
    for row in rows:
        row["unsure"] = "WAHR"
        row["probability"] = f"{float(row['probability']):.2%}".replace(".", ",")
        row["p_sports"] = row["p_sports"].replace(".", ",")
        row["geprüft"] = "schön, größer und für später"
    rows[1]["label"] = "sports"
    run("learn", "-m", "m", write("back.csv", rows, separator=";", encoding="cp1252"))
    assert learnt() == before | {TEXTS[1]: "sports"}


def test_with_no_guess_the_model_that_wrote_it_knows_and_another_takes_only_the_correct_label(save):
    three_labels(save)
    rows = piped("lines.txt", "--lines", "--keep", "text")
    rows[1]["label"] = "ship"
    learn(rows)
    assert "1 already known" in learn(rows)
    asked = newsclf.Document("page", STORIES[1], "ship", fields={"asked": "yes"})  # which moves every score
    newsclf.load("m").forget(all=True).learn([asked]).save("m")
    rows[2]["label"], rows[0][ANSWER] = "oil", "oil"
    assert "can't be told from a guess" in learn(rows)
    assert learnt() == {STORIES[1]: "ship", STORIES[0]: "oil"}


def test_a_label_is_an_answer_where_the_model_gave_none_but_not_where_a_probability_was_cleared(desk, save):
    save("inbox/6.txt", "ꦱꦼꦥꦏ꧀ ꦧꦭ꧀")
    rows = piped("inbox")
    rows[0]["probability"], rows[6]["label"] = "", "sports"
    assert "1 answer in 7 rows" in learn(rows)


def test_a_cleared_column_of_guesses_makes_no_answers(desk):
    rows = results("inbox")
    assert "0 answers" in learn([row | {"guessed label": "", "probability": ""} for row in rows], status=1)


def test_a_former_name_is_neither_an_answer_nor_lost(desk):
    rows = results("inbox")
    run("relabel", "-m", "m", "sports=games")
    rows[0]["label"], rows[1]["label"] = "games", "sports"
    learn(rows)
    assert learnt() == {TEXTS[1]: "games"}


def test_a_sheet_with_no_answer_says_so_and_names_a_column_that_may_have_them(desk):
    rows = results("inbox", name="out.xlsx")
    assert "0 answers in 6 rows" in run("learn", "-m", "m", "out.xlsx", status=1).stderr
    rows[2]["Right label"] = "other"
    said = learn(rows, status=1)
    assert "'Right label'" in said and "--label-column" in said
    learn(rows, "--label-column", "label", status=1)
    learn(rows, "--label-column", "right label")
    assert learnt() == {TEXTS[2]: "other"}


def test_a_misspelt_label_names_its_row_and_a_blanked_one_is_no_answer(desk):
    rows = results("inbox")
    rows[0]["label"], rows[1]["label"], rows[3]["label"] = "", "sports", "sprots"
    assert "back.csv:5: The model has no label sprots" in learn(rows, status=1)
    rows[3]["label"] = " Other "
    assert "no label, at inbox/0.txt" in learn(rows)
    assert learnt() == {TEXTS[1]: "sports"}


def test_an_answer_beats_a_guess_for_the_same_document_but_two_answers_must_agree(desk):
    rows = results("inbox/0.txt", "lines.txt", "--lines")
    rows[1]["label"] = "other"
    learn(rows)
    assert learnt() == {TEXTS[0]: "other"}
    assert [one.label for one in newsclf.read("back.csv", labelled=True)][:2] == ["other", "other"]
    rows[0][ANSWER] = "sports"
    assert "is given as both" in learn(rows, status=1)


def test_tags_are_changed_in_either_column_or_given_afresh(save):
    three_labels(save, tags=True)
    rows = results("lines.txt", "--lines", name="out.xlsx")
    assert set(rows[0]["labels"].split("|")) == {"grain", "ship"}
    kept = rows[0]["labels"].split("|")[1]
    rows[0]["label"], rows[1]["labels"], rows[2][ANSWER], rows[3][ANSWER] = "oil", "", "oil, ship", "untagged"
    rows[4]["labels"] = "|".join(reversed(rows[4]["labels"].split("|")))
    learn(rows, name="back.xlsx")
    tags = {text: set(label.split()) for text, label in learnt().items()}
    assert tags == dict(zip(STORIES, [{"oil", kept}, set(), {"oil", "ship"}, set()], strict=False))


def test_the_tags_of_another_threshold_are_not_taken_for_answers(save):
    three_labels(save, tags=True)
    rows = piped("lines.txt", "--lines", "--threshold", "0")
    rows[1]["labels"] = "grain|ship"
    learn(rows)
    assert learnt() == {STORIES[1]: "grain\nship"}


def test_every_kind_of_source_is_read_again_and_each_file_once(desk, save, monkeypatch):
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr("a/one.txt", "The referee stopped the match")
        archive.writestr("a/rows.csv", "text\nThe senate passed the bill\nOil prices rose again\n")
    save("one.json", json.dumps([{"text": "The goalkeeper saved it"}, {"text": "The market fell today"}]))
    save("=sum.txt", "A file whose name looks like a formula")
    save("mail.mbox", b"".join(b"From a Mon Jan 1 00:00 2024\n" + mailbag.message("ham", n) for n in (1, 2)))
    save("Maildir/cur/1700000000.a:2,S", mailbag.message("spam"))
    Path("Maildir/new").mkdir()
    inputs = ["news.csv", "old.zip", "one.json", "=sum.txt", "mail.mbox", "Maildir"]
    results(*inputs)
    expected = [(one.source, one.text, one.marks, one.digest[0]) for one in newsclf.read(*inputs)]
    opened, read_chunks = Counter(), files.read_chunks
    monkeypatch.setattr(
        files, "read_chunks", lambda path, size: opened.update([path]) or read_chunks(path, size)
    )
    found = [
        (one.source, one.text, one.marks, one.digest[0]) for one in newsclf.read("out.csv", labelled=True)
    ]
    assert found == expected
    assert [count for path, count in opened.items() if path != "out.csv"] == [1] * len(inputs)


def test_only_the_answers_sources_need_be_read(desk):
    rows = results("inbox")
    rows[1][ANSWER] = "other"
    found = read_labelled([write("back.csv", rows)], ReadOptions(answers_only=True))
    assert found.texts == ["", TEXTS[1], "", "", "", ""]


def test_a_source_is_sought_beside_the_sheet_too(desk, save, monkeypatch):
    rows = results("inbox")
    rows[0]["label"] = "other"
    write("back.csv", rows)
    save("elsewhere/inbox/0.txt", "Another story of the same name")
    monkeypatch.chdir("elsewhere")
    run("learn", "-m", "../m", "../back.csv")
    assert [one.text for one in newsclf.load("../m").corrections] == TEXTS[:1]


def test_the_kept_text_stands_in_for_a_lost_source_but_no_title_or_cut_text_does(desk, save):
    save("inbox/6.txt", "goal " * 8000)
    rows = results("inbox", "--keep", "text,title", name="out.xlsx")
    shutil.rmtree("inbox")
    rows[0]["label"] = rows[2]["label"] = rows[6]["label"] = "other"
    rows[2]["text"] = None
    assert "Left out 2 records: its source is gone" in learn(rows, name="back.xlsx", status=3)
    assert learnt() == {TEXTS[0]: "other"}


@pytest.mark.parametrize("model_changed", [False, True])
@pytest.mark.parametrize("how", ["checksum", "text", "title", "nothing"])
def test_a_line_that_now_holds_another_document_is_not_learnt(desk, save, how, model_changed):
    keep = ["--keep", how] * (how in ("text", "title"))
    rows = (results if how == "checksum" else piped)("lines.txt", "--lines", *keep)
    before = change_model() if model_changed else {}
    save("lines.txt", "\n".join(["The minister resigned on Monday", *TEXTS]))
    rows[2]["label"] = "other"
    if how in ("checksum", "text"):
        learn(rows)
        assert learnt() == before | {TEXTS[2]: "other"}
    else:
        assert "changed since" in learn(rows, status=1)


def test_another_text_column_must_be_named_again(desk):
    write(
        "two.csv", [{"text": text, "lead": other} for text, other in zip(TEXTS[:3], TEXTS[3:], strict=True)]
    )
    rows = results("two.csv", "--text-column", "lead")
    rows[0][ANSWER] = "sports"
    assert "other options" in learn(rows, status=1)
    learn(rows, "--text-column", "lead")
    assert learnt() == {TEXTS[3]: "sports"}


@pytest.mark.parametrize("make", [results, piped])
def test_an_edited_source_brings_no_other_file_into_the_model(desk, save, tmp_path_factory, make):
    outside = tmp_path_factory.mktemp("outside") / "diary.txt"
    outside.write_text("The team and the bank")
    Path("link.txt").symlink_to(outside)
    os.mkfifo("pipe")
    sources = [outside, os.path.relpath(outside), "link.txt", save(".keys/a", "secret"), "pipe", "-", "inbox"]
    row = make("inbox")[0] | {ANSWER: "other"}
    write("back.csv", [row | {"source": source} for source in sources])
    found = list(newsclf.read("back.csv", labelled=True))
    assert len(found) == len(sources) and all(one.problem and not one.text for one in found)


def test_a_private_source_makes_the_model_private(desk, monkeypatch):
    monkeypatch.setattr("newsclf.core.privacy.closed_folders", lambda folder: [])
    rows = results("inbox")
    rows[0]["label"] = "other"
    Path("m").chmod(0o644)
    Path("inbox/0.txt").chmod(0o600)
    learn(rows)
    assert stat.S_IMODE(Path("m").stat().st_mode) == 0o600


def test_python_learns_the_same(desk):
    rows = results("news.csv", name="out.xlsx")
    rows[5][ANSWER] = "sports"
    with pytest.warns(UserWarning, match="1 answer in 6 rows"):
        model = newsclf.load("m").learn(newsclf.read(write("back.xlsx", rows), labelled=True))
    assert [(one.source, one.text, one.label) for one in model.corrections] == [
        ("news.csv:7", TEXTS[5], "sports")
    ]


@pytest.mark.parametrize(
    "more", [{"note": "checked"}, {"id": "b"}, {"probability": 0.9, "source": "Reuters"}]
)
def test_an_ordinary_table_with_a_source_is_learnt_whole(desk, more):
    learn([{"text": text, "label": "other", "source": "inbox/0.txt"} | more for text in TEXTS])
    assert learnt() == dict.fromkeys(TEXTS, "other")


@pytest.mark.parametrize(
    "names", [("grain", "oil", "007"), ("a, b", "=1+1", "c"), ("x" * 200, "y" * 200, "z")]
)
def test_a_workbook_offers_every_label_as_text(save, names):
    three_labels(save, names)
    rows = results("lines.txt", "--lines", name="out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    [choice] = book.active.data_validations.dataValidation
    assert (str(choice.sqref), book.active["F1"].value, book.active.column_dimensions["F"].number_format) == (
        "F2:F6",
        ANSWER,
        "@",
    )
    if book.sheetnames[1:]:
        assert choice.formula1 == "labels!$A$1:$A$3" and book["labels"].sheet_state == "hidden"
        assert {(cell.value, cell.data_type) for cell in book["labels"]["A"]} == {(own, "s") for own in names}
    else:
        assert set(choice.formula1.strip('"').split(",")) == set(names)
    rows = results("lines.txt", "--lines")
    rows[0]["label"] = rows[1]["label"]
    learn(rows)
    assert learnt() == {STORIES[0]: names[1]}


def test_an_old_excel_file_is_read(desk):
    """LibreOffice saved this one, with a changed label and the texts."""
    run("learn", "-m", "m", ROOT / "tests/documents/results.xls")
    assert learnt() == {TEXTS[0]: "other"}
