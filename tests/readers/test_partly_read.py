"""A document that was only partly read is never given a sure label, and a whole one is not doubted."""

import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import pytest
from conftest import ROOT, run, run_json, run_jsonl
from documents.make import ARTICLES
from reading import read, tarred, zipped

import newsclf

WRITTEN = Path(__file__).parents[1] / "documents"
REPORT = " ".join(ARTICLES["en"]).replace("é", "e")
CUT = rf"{{\rtf1 {{\b {REPORT}}}"
NOTE = "partly read: it is cut short or damaged"
DAMAGED_GBK = "\n".join(ARTICLES["zh"]).encode("gbk").replace("投".encode("gbk"), b"\xcd")
RUSSIAN = "Сборная выиграла финальный матч чемпионата, а вратарь отразил два пенальти"
FEED = "<rss version='2.0'><channel>{}</channel></rss>".format(
    "".join(f"<item><title>Day {n}</title><description>{REPORT}</description></item>" for n in range(12))
)

BOX = (
    "<title>Markets</title><h1>Markets</h1><div class=content>"
    "<p>The central bank raised interest rates again on Tuesday, as inflation stayed above its target.</p>"
    "<p>Shares fell sharply and investors sold government bonds, while the currency rose.</p>"
    "<p>Analysts expect profits to shrink next year, as wages and borrowing costs are rising.</p></div>"
)
SCORES = "".join(f"<tr><td>Rovers{n} {n % 5}</td><td>United{n} {n % 3}</td></tr>" for n in range(90))

PARTLY_READ = {
    "stamped.pdf": ((WRITTEN / "stamped.pdf").read_bytes(), "scanned pages"),
    "half-scanned.pdf": ((WRITTEN / "half-scanned.pdf").read_bytes(), "scanned pages"),
    "merged.docx": (
        zipped({"word/document.xml": f"<document xmlns='w'><p><t>{REPORT}</t></p><altChunk/></document>"}),
        "embedded",
    ),
    "cut.rtf": (CUT, "cut short"),
    "closed-early.rtf": (rf"{{\rtf1 {REPORT}}}{{\b The rest}}}}", "damaged"),
    "gbk.txt": (DAMAGED_GBK, "encoding is unclear"),
    "gbk.html": (b"<p>" + DAMAGED_GBK, "encoding is unclear"),
    "dos.txt": (f"{REPORT}\n{RUSSIAN}".encode("cp866"), "encoding is unclear"),
    "wiped.txt": (REPORT * 9 + "\0" * 512 + REPORT, "damaged"),
    "commented.html": (
        f"<div class='comments-enabled'><p>{REPORT}</p><p>{RUSSIAN}</p><p>{REPORT.upper()}</p></div>{BOX}",
        "outside the article",
    ),
    "results.html": (f"<table>{SCORES}</table>{BOX}", "outside the article"),
    "scripted.html": ("<a href=/>Home</a> <a href=/m>Markets</a><script>show()</script>", "only menus"),
    "papers.ris": (f"TY  - JOUR\nAB  - {REPORT}\nER  - \n\n" * 2, "many records"),
    "papers.bib": (f"@article{{key,\n abstract = {{{REPORT}}}\n}}\n" * 2, "many records"),
    "rows.xml": (f"<rows>{f'<row>{REPORT}</row>' * 3}</rows>", "many records"),
    "rows.txt": (f"sports\t{REPORT}\n" * 12, "many records"),
    "objects.txt": (f'{{"text": "{REPORT}"}}\n' * 3, "many records"),
}


@pytest.mark.parametrize("name", PARTLY_READ)
def test_the_note_says_what_was_not_read(save, name):
    content, cause = PARTLY_READ[name]
    [result] = run_jsonl("classify", save(name, content))
    assert result["unsure"] and result["note"].startswith("partly read: ") and cause in result["note"]


def test_whole_documents_are_not_doubted(save):
    paths = [str(WRITTEN / name) for name in ("illustrated.pdf", "covered.pdf", "awkward.rtf", "form-en.pdf")]
    paths += [
        save("indented.txt", f"\t{REPORT}\n" * 20),
        save("numbered.txt", "".join(f"{n}.\t{REPORT}\n" for n in range(20))),
        save("transcript.txt", f"Coach:\t{REPORT}\n" * 20),
        save("verse.txt", "The keeper dives to save the day,\n" * 20),
        save("examples.md", f'{REPORT}\n\n{{"goals": 1}}\n\nOr:\n\n{{"goals": 2}}\n'),
        save("padded.txt", REPORT * 9 + "\0" * 512),
        save("braces.rtf", rf"{{\rtf1 \{{{REPORT}\\}}}}"),
        save("pound.txt", "Win £5".encode("cp1252")),
        save("word.txt", "Fußball".encode("cp1252")),
        save("russian.txt", RUSSIAN.encode("koi8-r")),
        save("arabic.txt", ARTICLES["ar"][0].encode("cp1256")),
        save("chinese.txt", ARTICLES["zh"][0].encode("gbk")),
    ]
    documents = read(*paths)
    assert (len(documents), documents.problems, documents.partly_read) == (16, {}, {})


def test_only_the_damaged_item_of_a_feed_is_doubted(save):
    middle = FEED.index("Day 10") - 150
    wiped = read(save("a.rss", FEED[:middle] + "\0" * 200 + FEED[middle + 200 :]))
    assert (list(wiped.partly_read), list(wiped.problems)) == ([9], [11])
    cut = read(save("b.rss", FEED[:-100]))
    assert (list(cut.partly_read), list(cut.problems)) == ([11], [12])


@pytest.mark.parametrize(
    ("name", "start", "row", "options"),
    [
        ("a.txt", "", "{}\n", ["--lines"]),
        ("a.csv", "id,text\n", '1,"{}"\n', []),
        ("a.jsonl", "", '{{"text": "{}"}}\n', []),
    ],
)
@pytest.mark.parametrize("before", [1, 5000])  # The second is read in several blocks.
def test_a_doubtful_encoding_makes_the_rows_that_depend_on_it_unsure(save, name, start, row, options, before):
    save(name, (start + row.format(REPORT) * before + row.format(RUSSIAN)).encode("cp866"))
    *plain, last = run_jsonl("classify", name, *options)
    assert "--encoding" in last["note"] and not any(result["unsure"] for result in plain)
    last = run_jsonl("classify", name, *options, "--encoding", "cp866", "--keep", "text")[-1]
    assert last["text"] == RUSSIAN and "partly read" not in str(last["note"])


def test_labels_are_not_learnt_in_a_doubtful_encoding(save):
    save("a.csv", ("label,text\n" + f'спорт,"{RUSSIAN}"\nпогода,Завтра будет дождь\n' * 9).encode("cp866"))
    assert "--encoding" in run("train", "a.csv", "-o", "a.model", status=1).stderr
    assert not Path("a.model").exists()


@pytest.fixture
def folder(save):
    """The same report twice: whole, and then cut short."""
    save("in/a.txt", REPORT), save("in/b.rtf", CUT)
    return "in"


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_doubt_stays_with_its_document_in_batches_and_archives(save, jobs):
    files = {f"{n:03}.rtf": CUT if n % 7 == 3 else CUT + "}" for n in range(520)}
    for name, content in files.items():
        save(f"in/{name}", content)
    save("in/y.zip", zipped(files)), save("in/z.tgz", tarred({"inner.zip": zipped(files)}))
    save("in/zz.rtf.gz", gzip.compress(CUT.encode()))
    notes = [result["note"] for result in run_jsonl("classify", "in", "--jobs", jobs)]
    assert notes == [NOTE if content == CUT else None for content in files.values()] * 3 + [NOTE]


def test_every_format_of_results_has_the_note(folder):
    for format_, delimiter in (("csv", ","), ("tsv", "\t")):
        done = run("classify", folder, "--format", format_, "--rank", "sports")
        rows = csv.DictReader(io.StringIO(done.stdout), delimiter=delimiter)
        found = {row["source"]: (row["unsure"], row["note"]) for row in rows}
        assert found == {"in/a.txt": ("false", ""), "in/b.rtf": ("true", NOTE)}
        assert "1 unsure" in done.stderr
    assert run("classify", folder, "--format", "table").stdout.count(NOTE) == 1
    run("classify", folder, "-o", "a.xlsx")
    assert [NOTE in row for row in openpyxl.load_workbook("a.xlsx").active.values] == [False, False, True]


def test_an_explanation_has_the_note(folder):
    lines = run("explain", folder, "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["note"] for line in lines] == [None, NOTE]


def test_evaluating_and_training_count_it(save, folder):
    other = f"other={ROOT / 'corpora/samples/messages/dinner-plans.txt'}"
    save("rates/a.txt", "The central bank raised interest rates, and shares fell as investors sold bonds.")
    assert run_json("evaluate", "-m", "sports", f"sports={folder}", "other=rates")["unsure"] == 1
    done = run("train", f"sports={folder}", "other=rates", other, "-o", "a.model")
    assert "only part of 1 record: it is cut short or damaged, at in/b.rtf" in done.output


@pytest.mark.parametrize("options", [[], ["-m", "tags.model"], ["-m", "tags.model", "--only", "sports"]])
def test_sorting_files_it_as_unsure(save, folder, options):
    texts = {"sports": REPORT, "town": ARTICLES["zh"][1], "sports|abroad": ARTICLES["ar"][1]}
    rows = [
        {"text": f"{text} {n}", "tags": tags.split("|")} for tags, text in texts.items() for n in range(30)
    ]
    run("train", save("tags.json", json.dumps(rows)), "-o", "tags.model")
    run("sort", folder, "--to", "out", *options)
    filed = sorted(path.as_posix() for path in Path("out").glob("*/[ab].*"))
    assert filed == ["out/sports/a.txt"] + ["out/unsure/b.rtf"] * ("--only" not in options)


def test_python_callers_are_told(folder):
    documents = list(newsclf.read(folder))
    assert [document.partly_read for document in documents] == [None, "it is cut short or damaged"]
    model = newsclf.load("sports")
    for given in (documents, newsclf.read(folder)):
        assert [result.note for result in model.classify_many(given)] == [None, NOTE]
    assert model.classify(documents[1]).unsure
    assert model.explain(documents[1]).result.note == NOTE


def test_a_page_is_judged_without_what_it_hides(save):
    [page] = newsclf.read(save("a.html", f"<article><p>{REPORT}</p><p hidden>{RUSSIAN}</p></article>"))
    assert page.text == REPORT


@pytest.mark.parametrize(
    "hidden", [r"{\v unseen }", r"\v unseen \v0 ", r"{\v unseen {}\v0 }", r"{\v a {\b b\'e9} c}"]
)
def test_rtf_hides_only_what_is_marked(save, hidden):
    [document] = newsclf.read(save("a.rtf", rf"{{\rtf1 Late {hidden}goal}}"))
    assert document.text == "Late goal"


def test_a_feed_that_was_wiped_near_its_start_keeps_its_other_items(save):
    at = FEED.index(REPORT) + 30
    *items, _ = newsclf.read(save("a.rss", FEED[:at] + "\0" * 200 + FEED[at + 200 :]))
    assert sum(one.text.endswith(REPORT) and not one.partly_read for one in items) >= 10


def test_a_json_feeds_author_may_be_a_name_alone(save):
    feed = {"version": "https://jsonfeed.org/version/1", "items": [{"content_text": REPORT, "author": "Ann"}]}
    [result] = run_jsonl("classify", save("a.json", json.dumps(feed)), "--keep", "author")
    assert (result["label"], result["author"]) == ("sports", "Ann")


def test_learn_says_that_it_had_only_a_part(save):
    said = run("learn", "-m", "sports", f"other={save('cut.rtf', CUT)}", "-o", "my.model").stderr
    assert "Learnt from only part of 1 record: it is cut short or damaged, at cut.rtf" in said
