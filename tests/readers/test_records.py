"""No record of a table is dropped or changed in silence."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from reading import read_labelled

from newsclf.readers import ReadOptions, join
from newsclf.readers.inputs import partitions

COVERS = "".join(f"{('Total', 'Partial', 'Basic')[n % 3]},{20 + n},{n % 2}\n" for n in range(31))
SHOPS = "".join(f"{('North', 'South')[n % 2]},{20 + n},{n % 2}\n" for n in range(10))
STORIES = "".join(f"Late goal wins derby number {n},{'ab'[n % 2]}\n" for n in range(10))
NUMBERS = "".join(f"{n % 3},{n % 4},{n % 5}\n" for n in range(30))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        Path("a.csv").write_text(content, "utf-8")
        found = read_labelled(["a.csv"], ReadOptions())
        return found.documents, [note for note in found.notes if "passed over" in note]

    return read


@pytest.mark.parametrize(
    ("header", "records"),
    [
        ("cover,age,claim\n", COVERS),
        ("cover,age,claim\n", SHOPS + "Total,80,1\n"),
        ("cover,age,claim\n", "Sum,245,5\n" + SHOPS),
        ("text,label\n", STORIES + "total,b\n"),
        ("text,label\n", STORIES + "Sum 41,1\n"),
        ("text,label\n", f"{STORIES}Total!!!,1\n".replace(",a", ",0").replace(",b", ",1")),
        ("text,label\n", f"{STORIES}Total,1\n".replace(",a", ",0").replace(",b", ",1")),
        ("text,label\n", f"{STORIES}Total,1\n".replace(",a", ",0").replace(",b", ",0")),
        ("a,b,c\n", "NA,,?\n" + NUMBERS),
        ("a,b,c\n", "unknown,-,\n" + NUMBERS),
        ("a,b,c\n", "<5,65+,\n" + NUMBERS),
        ("a,b,c\n", "trace,,\n" + NUMBERS + "trace,1,1\n"),
        ("", "0,1,2\n" + NUMBERS),
        ("", ("A story that has no label,\n" + STORIES).replace("\n", "\n\n")),
    ],
)
def test_records_that_resemble_totals_units_or_titles_are_kept(read, header, records):
    documents, notes = read(header + records)
    assert (len(documents), notes) == (len(records.replace("\n\n", "\n").splitlines()), [])


@pytest.mark.parametrize(
    ("content", "count", "what"),
    [
        (f"shop,sales,open\n{SHOPS}Total,245,5\n,,\n", 10, "line 12, a row of totals"),
        (f"a,b,c\n{NUMBERS}合计,,\n", 30, "line 32, a row of totals"),
        (f"text,label\n{STORIES}TOTAL:,10\n", 10, "line 12, a row of totals"),
        (f"a,b,c\nkg,m2,-\n{NUMBERS}", 30, "line 2, a row of units or descriptions"),
        (f"Our stories\n\ntext,label\n{STORIES}", 10, "1 row above the table"),
        (f"Our stories\n\n{STORIES}", 10, "1 row above the table"),
        ("0,1,2\n" + "5.5,6,1\n7.5,8,0\n" * 5, 10, "line 1, which numbers the columns"),
    ],
)
def test_what_is_passed_over_is_told(read, content, count, what):
    documents, notes = read(content)
    assert (len(documents), notes) == (count, [f"a.csv: passed over {what}"])


@pytest.mark.parametrize("block", [20, 33, 100])
def test_totals_are_the_last_row_of_the_table_and_not_of_a_block(read, monkeypatch, block):
    monkeypatch.setattr("newsclf.readers.streams.PARTITION_BYTES", block)
    documents, notes = read(f"shop,sales,open\n{SHOPS}Sum,245,5\n{SHOPS}Total,9000,15\n")
    assert (len(documents), notes) == (21, ["a.csv: passed over line 23, a row of totals"])


def test_a_text_may_be_its_columns_name(read):
    Path("a.csv").write_text("text\nLate goal wins it\ntext\nShares fall again today\n")
    assert len(join(partition() for partition in partitions(["a.csv"], ReadOptions()))) == 3


@pytest.mark.parametrize("before", [0, 300, 150_000])
@pytest.mark.parametrize(("cell", "number"), [("1,250", "1.250"), ("1,5", "1.5"), ("1.250", "1.250")])
def test_a_number_means_the_same_in_any_row(read, before, cell, number):
    rows = "1;40;0\n2;50;1\n" * (before // 2)
    assert read(f"dose;age;y\n{rows}{cell};40;1\n3;20;0\n")[0].rows[before] == [number, "40"]


def test_one_stray_comma_does_not_turn_decimals_into_thousands(read):
    rows = read("dose;y\n" + "1.250;0\n0.5;1\n" * 150 + "1,5;0\n")[0].rows
    assert (rows[0], rows[-1]) == (["1.250"], ["1.5"])


def test_a_first_row_of_gaps_is_not_a_header(read):
    documents, _ = read("unknown,missing,0\n" + NUMBERS)
    assert (len(documents), documents.header) == (31, [])


def test_tables_come_in_the_models_order_of_columns(read):
    Path("in").mkdir()
    Path("in/a.csv").write_text("cover,age\nBasic,30\nPartial,40\n")
    Path("in/b.csv").write_text("Age,id,cover\n30,7,Basic\n40,8,Partial\n")
    options = ReadOptions(numeric_width=2, numeric_names=("cover", "age"))
    rows = join(partition() for partition in partitions(["in"], options)).rows
    assert rows == [["Basic", "30"], ["Partial", "40"]] * 2


def test_classify_tells_of_other_sheets_and_of_totals_in_a_folder(tmp_path):
    book = openpyxl.Workbook()
    for sheet, count in ((book.active, 5), (book.create_sheet("Feb"), 4)):
        for text in ["text", *(f"Late goal wins the derby again {n}" for n in range(count))]:
            sheet.append([text])
    book.create_sheet("Empty")
    book.save(tmp_path / "book.xlsx")
    (tmp_path / "a.csv").write_text(f"text,label\n{STORIES}Total,10\n")
    command = [sys.executable, "-m", "newsclf", "classify", str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2])
    assert done.stderr.splitlines()[:-1] == [
        f"{tmp_path / 'a.csv'}: passed over line 12, a row of totals",
        f"{tmp_path / 'book.xlsx'}: passed over the sheet 'Feb'; only the longest, 'Sheet', is read",
    ]
    assert len(done.stdout.splitlines()) == 1 + 10 + 5
