"""Tables, as people save them."""

import bz2
import csv
import gzip
import io
import json
import lzma
from collections import Counter

import openpyxl
import pytest
from conftest import run, run_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import json_lines, labelled, read, read_labelled, zipped

import newsclf
from newsclf.core.errors import NewsclfError
from newsclf.readers import ReadOptions, join, streams
from newsclf.readers.labelled import labelled_partitions

TEXTS = [
    "Late goal wins the derby, at last",
    'Shares fall as "rates" rise again',
    "Café owners cheer the home team",
    "Parliament passes the budget; markets shrug",
    "Sprinter breaks her own record",
    "Storm closes roads in the north",
]
LABELS = ["sports", "other"] * 3
PAIRS = list(zip(TEXTS, LABELS, strict=True))
RECORDS = [{"text": text, "label": label} for text, label in PAIRS]


def grid(rows, separator=",", **style):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator="\n", **style).writerows(rows)
    return out.getvalue()


def ods_row(cells):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


CSV = grid([("text", "label"), *PAIRS])
FORMS = {
    "plain.csv": CSV,
    "capitals.CSV": CSV.replace("text,label", "Text ,LABEL"),
    "bom.csv": CSV.encode("utf-8-sig"),
    "notepad.csv": CSV.replace("\n", "\r\n").encode("utf-16"),
    "latin1.csv": CSV.encode("latin-1"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": grid([("text", "label"), *PAIRS], ";"),
    "hinted.csv": "sep=|\n" + grid([("text", "label"), *PAIRS], "|"),
    "all-quoted.csv": grid(PAIRS, quoting=csv.QUOTE_ALL),
    "padded.csv": grid(PAIRS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "unquoted.csv": "label,text\n" + "".join(f"{label},{text}\n" for text, label in PAIRS),
    "titled.csv": "Our articles\n\nExported,2024-05-01\n" + CSV + ",\n\n",
    "end-to-end.csv": grid([("text", "label"), *PAIRS[:3], ("text", "label"), *PAIRS[3:]]),
    "odd-names.csv": grid([("v1", "v2", "", ""), *((label, text, "", "") for text, label in PAIRS)]),
    "pandas.csv": grid([("", 0, 1), *((i, *pair) for i, pair in enumerate(PAIRS))]),
    "ids-and-dates.csv": grid(
        (f"a{i}f3", f"Mon Apr 0{i} 22:19:45 PDT 2009", f"Ann Lee{'e' * i}", *pair)
        for i, pair in enumerate(PAIRS)
    ),
    "label-first.tsv": "".join(f"{label}\t{text}\n" for text, label in PAIRS),
    "label-last.tsv": "".join(f"{text}\t{label}\n" for text, label in PAIRS),
    "fasttext.tsv": "".join(f"__label__{label} {text}\n" for text, label in PAIRS),
    "lines.jsonl": json_lines(RECORDS),
    "lines.json": json_lines(RECORDS),
    "nested.jsonl": json_lines({"data": {"body": text}, "labels": [label]} for text, label in PAIRS),
    "lists.jsonl": json_lines(PAIRS),
    "array.json": json.dumps(RECORDS, indent=2),
    "compact.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"status": "ok", "articles": RECORDS}),
    "wrapped-lines.json": '{"data": [\n' + ",\n".join(map(json.dumps, RECORDS)) + "\n]}",
    "columns.json": json.dumps({"text": dict(enumerate(TEXTS)), "label": dict(enumerate(LABELS))}),
    "book.xlsx": workbook([["Read me"]], [["Our articles"], [], ["text", "label"], *PAIRS]),
    "book.ods": zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{"".join(map(ods_row, PAIRS))}</table:table>',
        }
    ),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "packed.jsonl.xz": lzma.compress(json_lines(RECORDS).encode()),
    "archive.zip": zipped({"data.csv": CSV, "__MACOSX/._data.csv": "x"}),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_records(save, name):
    documents = labelled(save(name, FORMS[name]))
    assert (documents.texts, documents.labels, documents.problems) == (TEXTS, LABELS, {})
    assert read(name).texts == TEXTS


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *((sign, sign) for sign in ("_!_", "::", " ||| ", "，", "^", ";", ".*")),
        ("\t", r"\t"),
        ("\t", "t"),
        ("\t\t", r"\t\t"),
        ("\x01", r"\x01"),
    ],
)
def test_any_separator_can_be_named(save, written, typed):
    rows = [f"{n}{written}{label}{written}{text.replace(';', '')}\n" for n, (text, label) in enumerate(PAIRS)]
    found = newsclf.read(save("a.txt", "".join(rows)), labelled=True, separator=typed)
    assert [(one.text, one.label) for one in found] == [(text.replace(";", ""), own) for text, own in PAIRS]


def test_a_named_separator_may_stand_in_a_text(save):
    quoted = save(
        "a.txt", 'label::text\nx::"std::map is\nslow today"\ny::a::b are two names\ny::That is all\n'
    )
    assert labelled(quoted, separator="::").texts[:2] == ["std::map is\nslow today", "a::b are two names"]
    bare = save("b.txt", 'label::text\nx::"Enough" he said to them\ny::A 5" disk for sale\n')
    assert labelled(bare, separator="::").texts == ['"Enough" he said to them', 'A 5" disk for sale']


def test_commands_take_a_separator_and_tell_of_a_wrong_one(save):
    save("a.txt", "".join(f"{n}~~{text} {n}\n" for n, text in enumerate(TEXTS * 10)))
    results = run_jsonl("classify", "a.txt", "--separator", "~~", "--keep", "text")
    assert (len(results), results[0]["text"]) == (60, f"{TEXTS[0]} 0")
    started = run("start", "a.txt", "--separator", "~~", "--topic", "sports=goal,team", "-o", "a.model")
    assert "--separator '~~'" in started.stdout
    assert "have no '::'" in run("classify", "a.txt", "--separator", "::", status=1).stderr
    assert "can't be empty" in run("classify", "a.txt", "--separator", "", status=1).stderr
    assert (
        "changed nothing" in run("classify", save("a.json", FORMS["array.json"]), "--separator", ";").stderr
    )


def test_published_files_give_their_counts(shared):
    with (shared / "as-saved" / "EXPECTED.tsv").open(encoding="utf-8") as expected:
        rows = list(csv.DictReader(expected, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert rows
    for row in rows:
        path = str(shared / "as-saved" / row["file"])
        if row["count_per_label"] == "-":
            assert sum("\n" in label for label in labelled(path).labels) > int(row["records"]) / 2
        else:
            assert Counter(labelled(path).labels) == json.loads(row["count_per_label"]), path


@pytest.mark.parametrize(
    ("header", "taken"),
    [
        ("Class Index,Title,Description", "text from Title, Description; labels from Class Index"),
        (
            "category,short_description,headline",
            "text from headline, short_description; labels from category",
        ),
        ("subject,title,text", "text from title, text; labels from subject"),
        ("Spam/Ham,Subject,Message", "text from Subject, Message; labels from Spam/Ham"),
        ("Ressort,Titel,Anriss", "text from Titel, Anriss; labels from Ressort"),
    ],
)
def test_title_and_body_are_joined_and_named_in_a_note(save, header, taken):
    rows = grid((label, text, text.upper()) for text, label in PAIRS)
    result = read_labelled([save("a.csv", f"{header}\n{rows}")], ReadOptions())
    assert result.notes == [f"a.csv: {taken}"]
    assert sorted(result.documents.texts[0].split("\n")) == [TEXTS[0].upper(), TEXTS[0]]


def test_a_row_that_says_spam_or_text_is_not_taken_for_a_header(save):
    rows = ["ham\tSee you at the station"] * 9 + [
        "spam\tWin a prize by text now",
        "ham\ttext",
        "ham\tOk then",
    ]
    assert len(labelled(save("a.tsv", "\n".join(rows)))) == 12


def test_cells_are_taken_as_they_stand(save):
    texts = ["word " * 40_000, "NA", "null", '<a href="x">link</a>', "two\nlines", "=1+1", "a\u2028b\x85c\0"]
    path = save("a.csv", grid([("text", "label"), *((text, "x") for text in texts)]))
    assert labelled(path).texts == texts
    assert labelled(path).sources[-3:] == ["a.csv:6", "a.csv:8", "a.csv:9"]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_lone_quotes_lose_no_row(save, separator):
    texts = [
        '"Never closed he said',
        "a plain one here",
        'a 5" disk for sale',
        '"Half" of it is quoted',
        "the end",
    ]
    documents = labelled(save("a.txt", "".join(f"ham{separator}{text}\n" for text in texts)))
    assert [text.replace('"', "") for text in documents.texts] == [text.replace('"', "") for text in texts]


def test_lone_quotes_that_pair_up_in_a_tsv_are_text(save):
    texts = ['"It starts with a quote', "this is in between", 'and ends with one"']
    assert labelled(save("a.tsv", "".join(f"ham\t{text}\n" for text in texts))).texts == texts


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text('ab ,;"\n\té', max_size=12), min_size=1, max_size=30), st.integers(5, 60))
def test_what_a_csv_writer_wrote_comes_back_wherever_blocks_are_cut(tmp_path_factory, noise, block):
    texts = [f"some plain words {text}" for text in noise]
    path = tmp_path_factory.mktemp("cut") / "a.csv"
    path.write_text(
        grid([("text", "label"), *[("a few words", "x")] * 40, *((t, "x") for t in texts)]), "utf-8"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "PARTITION_BYTES", block)
        patch.setattr("newsclf.readers.tables.layout.PARTITION_BYTES", 600)
        assert labelled(str(path)).texts[40:] == texts


@pytest.mark.parametrize("form", ["csv", "jsonl", "json", "pretty.json"])
def test_a_large_table_comes_in_partitions_with_its_line_numbers(save, form):
    records = [
        {"text": f"story {i} has\ntwo lines, {'and more ' * 20}", "label": "ab"[i % 2]} for i in range(15_000)
    ]
    content, last_line = {
        "csv": (grid([("text", "label"), *(record.values() for record in records)]), 30_000),
        "jsonl": (json_lines(records), 15_000),
        "json": (json.dumps(records), 1),
        "pretty.json": (json.dumps(records, indent=1), 59_998),
    }[form]
    batches = [partition() for partition in labelled_partitions([save(f"a.{form}", content)], ReadOptions())]
    assert len(batches) > 2
    assert join(batches).texts == [record["text"] for record in records]
    assert batches[-1].sources[-1] == f"a.{form}:{last_line}"


def test_damaged_json_lines_are_problems_in_place(save):
    lines = [
        '{"text": "one", "n": NaN}',
        '{"text": "tw',
        "",
        '{"other": 1}',
        '{"text": "cut \\ud83d"}',
        "[" * 9999,
    ]
    documents = read(save("a.jsonl", "\n".join(lines)))
    assert documents.texts == ["one", "", "", "cut \ufffd", ""]
    assert [documents.sources[i] for i in documents.problems] == ["a.jsonl:2", "a.jsonl:6", "a.jsonl:4"]


def test_a_cut_json_array_gives_its_records_and_then_a_problem(save):
    documents = read(save("a.json", json.dumps(RECORDS, indent=1)[:-30]))
    assert documents.texts == [*TEXTS[:5], ""]
    assert "not valid JSON" in documents.problems[5]


def test_a_list_of_headlines_is_one_column(save):
    assert read(save("a.csv", "\n".join(TEXTS))).texts == TEXTS
    assert read(save("b.csv", "\n".join(["headline", *TEXTS]))).texts == TEXTS
    prose = [f"Rain{', wind' * (n % 3 + 1)} and 2,000 fans on day {n}" for n in range(30)]
    assert read(save("prose.csv", "\n".join(prose))).texts == prose
    assert read(save("c.json", json.dumps(TEXTS))).texts == TEXTS


def test_columns_are_chosen_and_kept_by_name_or_number(save):
    path = save(
        "a.csv", grid([("Id", "A", "B", "C"), *((i, *pair, "xy"[i // 3]) for i, pair in enumerate(PAIRS))])
    )
    with pytest.raises(NewsclfError, match="could be B, C; choose with label_column="):
        labelled(path)
    documents = labelled(path, text_columns=("2",), label_column="b", keep=("id", "title"))
    assert (documents.texts, documents.labels) == (TEXTS, LABELS)
    assert documents.fields == {"id": list("012345"), "title": [""] * 6}
    with pytest.raises(NewsclfError, match="no column 'url' for keep=; the columns are Id, A, B, C"):
        read(path, keep=("url",))


def test_labels_come_as_written(save):
    labels = ["Arts, culture", "", " Spam", "1.0", "Arts, culture", ""]
    assert (
        labelled(save("a.csv", grid([("text", "label"), *zip(TEXTS, labels, strict=True)]))).labels == labels
    )


POINTS = [["1.5", "-2", "red"], ["2500.25", "?", "dark blue"], ["0.5", "4", "red"], ["7", "1", "dark blue"]]


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2,red,0\n2500.25,?,dark blue,1\n0.5,4,red,0\n7,1,dark blue,1\n",
        "1.5\t−2\tred\t0\t\n2,500.25\t?\tdark blue\t1\t\n0.5\t4\tred\t0\t\n7\t1\tdark blue\t1\t\n",
        "1,5;-2;red;0\n2.500,25;?;dark blue;1\n0,5;4;red;0\n7;1;dark blue;1\n",
        "x, y, colour, kind\nkg, m, , \n1.5, -2, red, 0\n2500.25, ?, dark blue, 1\n"
        "0.5, 4, red, 0\n7, 1, dark blue, 1\nTotal, 3, , 2",
        ",x,y,colour,kind\n0,1.5,-2,red,0\n1,2500.25,?,dark blue,1\n2,0.5,4,red,0\n3,7,1,dark blue,1\n",
    ],
)
def test_a_table_without_free_text_is_numbers(save, content):
    documents = labelled(save("a.txt", content))
    assert (documents.rows, documents.labels, documents.texts) == (POINTS, list("0101"), [""] * 4)
    assert documents.header == (["x", "y", "colour"] if "colour" in content else [])
    assert read("a.txt", numeric_width=3).rows == POINTS


@pytest.mark.parametrize("mark", ".,")
def test_numbers_between_runs_of_spaces(save, mark):
    documents = labelled(save("a.txt", "  1.5   2 0\n-3.25  4   1\n".replace(".", mark)))
    assert (documents.rows, documents.labels) == ([["1.5", "2"], ["-3.25", "4"]], ["0", "1"])


def test_numbers_that_do_not_fit(save):
    path = save("a.txt", "1\t2\n3\t4\n5\n6\t7\n8\t9\n1\t2\n3\t4\n")
    assert read(path, numeric_width=2).problems == {2: "has 1 of the table's 2 columns"}
    with pytest.raises(NewsclfError, match="has 2 columns, but the model takes 5"):
        read(path, numeric_width=5)
    with pytest.raises(NewsclfError, match="1,234 may mark decimals or thousands"):
        labelled(save("b.tsv", "1,234\t0\n5,678\t1\n1,234\t1\n"))
    with pytest.raises(NewsclfError, match="no column of text"):
        read(save("c.csv", "1,2\n3,4\n"))
    with pytest.raises(NewsclfError, match="one kind at a time"):
        read_labelled(["c.csv", save("d.csv", CSV)], ReadOptions())


def test_workbooks_that_would_fill_memory_are_refused(save):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "far apart"
    book.save("corners.xlsx")
    save("bomb.xlsx", zipped({"xl/worksheets/sheet1.xml": " " * 30_000_000}))
    cells = '<c t="s"><v>0</v></c>' * 30_000
    save(
        "echo.xlsx",
        zipped({"xl/sharedStrings.xml": f"<si><t>{'x' * 30_000}</t></si>", "sheet1.xml": cells}),
    )
    for name in ("corners.xlsx", "bomb.xlsx", "echo.xlsx"):
        with pytest.raises(NewsclfError, match="too large"):
            labelled(name)
    with pytest.raises(NewsclfError, match="not readable as a workbook"):
        labelled(save("cut.xlsx", FORMS["book.xlsx"][:900]))


@pytest.mark.parametrize(
    ("labelled", "label"), [(False, "sports"), (True, "sports"), (False, ""), (False, "weather")]
)
def test_a_labels_name_between_commas_does_not_cut_a_text_short(save, labelled, label):
    text = "After a week of politics, sports, at last: the striker scored twice"
    rows = "".join(
        f"The striker scored goal {n} today,sports\nBank {n} cut its rates,business\n" for n in range(20)
    )
    *_, last = newsclf.read(save("a.csv", f"text,label\n{rows}{text},{label}\n"), labelled=labelled)
    assert (last.text, last.problem) == (text, None)


def test_a_row_in_which_either_of_two_cells_could_be_the_label_is_not_guessed_at(save):
    rows = "".join(f"Goal {n} was scored,sports\nBank {n} cut its rates,business\n" for n in range(20))
    file = save("a.csv", f"text,label\n{rows}The keeper saved it, sports, sold 1,000 tickets\n")
    *_, last = newsclf.read(file, labelled=True)
    assert "4 cells for 2 columns" in last.problem
