import csv
import os
import random
import stat
from datetime import date

import pytest
from browsing import HOSTILE, chromium, overflows
from bs4 import BeautifulSoup
from conftest import ROOT, run, run_json

import newsclf
from newsclf.assessment.measuring import evaluate
from newsclf.core.document import Documents
from newsclf.core.wording import per_thousand, percent
from newsclf.numeric.logistic import sigmoid
from newsclf.reports.html_charts import precision_against_recall

NEWS = ROOT / "corpora/sports/en-news.tsv"
GOAL = "The striker scored a late goal to win the cup final"
BANK = "The central bank held interest rates as inflation slowed"


def table(path, rows, header=("label", "text")):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def read(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def texts(page, selector):
    return [" ".join(found.text.split()) for found in page.select(selector)]


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture(scope="module")
def many_labels(tmp_path_factory):
    """The report on a model of a hundred labels, each sharing words with the next."""
    folder, chance = tmp_path_factory.mktemp("many"), random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnop", k=6)) for _ in range(306)]
    rows = [
        (f"topic {n}" if n else HOSTILE, " ".join(chance.choices(words[3 * n : 3 * n + 6], k=4)))
        for n in [*range(100)] * 12
    ]
    run("train", table(folder / "many.csv", rows), "-o", folder / "m", "--report", folder / "report.html")
    return folder / "report.html"


def test_a_training_report_has_the_commands_own_figures(report, tmp_path):
    summary = run_json("train", NEWS, "-o", tmp_path / "m", "--report", report)
    page = read(report)
    caught, accuracy, baseline = (
        percent(summary[name]) for name in ("recall", "accuracy", "majority_baseline")
    )
    false_alarms = f"{per_thousand(summary['false_positive_rate'])} in 1,000"
    assert texts(page, ".figures dt + dd")[:4] == [caught, false_alarms, accuracy, baseline]
    assert texts(page, ".headline") == [summary["headline"]]
    assert f"in {NEWS}" in texts(page, "header")[0] and texts(page, "time") == [str(date.today())]
    assert " to ".join(map(percent, summary["accuracy_interval"])) in texts(page, ".figures")[0]
    assert texts(page, ".matrix td[class]")[:2] == list(map(str, summary["confusion"][0][:2]))
    assert all(page.select_one(f"#{chart} polyline")["points"] for chart in ("precision", "calibration"))
    assert texts(page, "#terms dt") == ["other", "sports"]
    assert len(page.select("#mistakes article")) == 20 < summary["errors"]
    assert not page.select("script, link, [src], [href]")


def test_mistakes_come_worst_first_with_their_words_and_stay_text(sports_model, report, tmp_path):
    rows = [("sports", "?!"), (HOSTILE, HOSTILE), ("other", "A late goal"), ("other", GOAL), ("other", BANK)]
    run("evaluate", "-m", sports_model, table(tmp_path / "<i>.csv", rows), "--report", report)
    page = read(report)
    assert texts(page, "article .text") == [GOAL, "A late goal", "?!", HOSTILE]
    assert "striker" in texts(page.select_one("article"), "mark.for")
    assert texts(page, "article .end")[0].endswith("<i>.csv:5")
    assert texts(page, ".matrix [scope=col]")[-1] == "(none)"
    assert not page.select("script, img, i, .matrix tr:last-child .right")
    assert texts(page, "h3") == ["False alarms: 2", "Missed: 1", "Other mistakes: 1"]


@pytest.mark.parametrize(
    "rows", [[("other", BANK)], [("sports", GOAL)], [("sports", "?!")], [("chess", GOAL)]]
)
def test_a_single_document_makes_a_report(sports_model, report, tmp_path, rows):
    summary = run_json("evaluate", "-m", sports_model, table(tmp_path / "t.csv", rows), "--report", report)
    assert len(read(report).select("article")) == summary["errors"]
    assert "nan" not in str(read(report).select("svg"))


def test_each_point_of_the_curve_is_what_some_threshold_gives(sports_model):
    lines = NEWS.read_text(encoding="utf-8").split()[:600]
    chance = random.Random(2)
    sample = [" ".join(chance.choices(lines, k=2)) for _ in range(150)] * 2
    documents = Documents(sample, labels=chance.choices(["other", "sports"], k=300))
    evaluation = evaluate(newsclf.load(sports_model), documents, None, [])
    reachable = {(at.recall, at.precision) for at in map(evaluation.at, sigmoid(evaluation.outcomes.scores))}
    line = precision_against_recall(evaluation).line
    assert len(line) > 50
    assert set(line) <= reachable


def test_of_a_hundred_labels_those_with_most_mistakes_are_shown(many_labels):
    page = read(many_labels)
    assert (
        texts(page, "#scores th[scope=row]") == texts(page, "#terms dt") == texts(page, ".matrix [scope=row]")
    )
    assert "the 50 labels with the most mistakes; --format json has the other 50" in texts(page, "#scores")[0]
    counts = list(map(int, texts(page, "#commonest td:nth-child(3)")))
    assert counts == sorted(counts, reverse=True) != []
    assert not page.select("script, img")


def test_a_table_model_shows_weights_and_cells(report, tmp_path):
    rows = [(n % 17, n % 5, int(n % 17 + n % 7 > 11)) for n in range(120)]
    data = table(tmp_path / "t.csv", rows, ("height", "<b>age", "label"))
    run("train", data, "-o", tmp_path / "m", "--report", report)
    assert texts(read(report), "#terms li bdi") == ["height", "<b>age"]
    run("evaluate", "-m", tmp_path / "m", data, "--report", report)
    assert texts(read(report), "article li span")[:2] == ["height", "<b>age"]
    assert not read(report).select("mark")


def test_with_nothing_held_out_there_are_terms_but_no_scores(report, tmp_path):
    rows = [("sports", GOAL), ("sports", "a late goal"), ("other", BANK), ("other", "the central bank")]
    run("train", table(tmp_path / "t.csv", rows), "-o", tmp_path / "m", "--report", report)
    page = read(report)
    assert "Nothing was held out" in page.text
    assert "goal" in texts(page, "#terms li bdi")
    assert not page.select("svg, #scores, #mistakes")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_report_that_holds_mail_is_its_owners_alone(spam_model, report, tmp_path):
    report.touch()
    report.chmod(0o644)
    run("evaluate", "-m", spam_model, table(tmp_path / "t.csv", [("ham", BANK)]), "--report", report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o644
    (tmp_path / "a.eml").write_text("From: ann@example.org\nSubject: Dinner\n\nSee you at eight.\n")
    run("evaluate", "-m", spam_model, f"spam={tmp_path / 'a.eml'}", "--report", report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o600


def test_reports_stand_alone_and_fit_a_narrow_screen(program, many_labels, sports_model, report, tmp_path):
    rows = [("other", f"{GOAL} {'w' * 300}"), (HOSTILE, BANK)]
    run("evaluate", "-m", sports_model, table(tmp_path / "t.csv", rows), "--report", report)
    with chromium(program("chromium")) as browser:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        for path in (report, many_labels):
            page.goto(path.as_uri())
            assert not overflows(page)
            tint = page.locator("mark").first.evaluate("mark => getComputedStyle(mark).backgroundColor")
            assert tint.startswith("color(srgb")
    assert asked == [report.as_uri(), many_labels.as_uri()]


def test_false_alarms_get_their_share_of_the_cards(sports_model, report, tmp_path):
    rows = [("sports", BANK)] * 40 + [("other", "A late goal")] * 3 + [("other", f"\u202e{GOAL}")]
    run("evaluate", "-m", sports_model, table(tmp_path / "t.csv", rows), "--report", report)
    page = read(report)
    assert texts(page, "h3") == ["False alarms: 4", "Missed: 16 of 40"]
    assert texts(page, "article .text")[0] == rf"\u202e{GOAL}" and "\u202e" not in page.text


def test_held_out_mistakes_are_explained_by_the_fit_that_made_them(report, tmp_path):
    """The final model has learnt the wrong label, so its words would argue for that."""
    lines = NEWS.read_text(encoding="utf-8").splitlines()
    odd = "other\tThe striker Zyxwell scored a goal in the cup final at Qwertham stadium"
    (tmp_path / "t.tsv").write_text("\n".join([*lines, odd]), encoding="utf-8")
    run("train", tmp_path / "t.tsv", "-o", tmp_path / "m", "--report", report)
    [card] = [card for card in read(report).select("article") if "Zyxwell" in card.text]
    assert "answered sports" in texts(card, "p")[0]
    assert len(card.select("mark.for")) > 2 * len(card.select("mark.against"))


def test_of_many_weights_the_strongest_are_shown_whatever_their_units(report, tmp_path):
    lots = random.Random(3)
    rows = [
        [lots.random() / 100 for _ in range(70)] + [lots.random() * 1e4 for _ in range(2)] for _ in range(200)
    ]
    header = [f"c{n}" for n in range(72)]
    data = table(tmp_path / "t.csv", [[*row, int(row[70] > row[71])] for row in rows], [*header, "label"])
    run("train", data, "-o", tmp_path / "m", "--report", report)
    page = read(report)
    assert set(texts(page, "#terms li bdi")[:2]) == set(texts(page, "article li span")[:2]) == {"c70", "c71"}
    assert "52 weaker ones are left out" in texts(page, "#terms")[0]


def report_on(folder, names):
    """Each label shares words with the next."""
    lots = random.Random(4)
    words = ["".join(lots.choices("abcdefghiklmnop", k=6)) for _ in range(3 * len(names) + 6)]
    rows = [
        (name, " ".join(lots.choices(words[3 * n : 3 * n + 6], k=3))) for n, name in [*enumerate(names)] * 12
    ]
    run("train", table(folder / "t.csv", rows), "-o", folder / "m", "--jobs", 1)
    rows = [
        (name, text) for (name, _), (_, text) in zip(rows, rows[: len(rows) // 2] + rows[::2], strict=True)
    ]
    printed = run(
        "evaluate", "-m", folder / "m", table(folder / "t.csv", rows), "--report", folder / "r.html"
    )
    return folder / "r.html", printed.stdout


def test_labels_that_are_numbers_head_their_own_columns(tmp_path):
    digits = list("0123456789")
    path, printed = report_on(tmp_path, digits)
    assert texts(read(path), ".matrix [scope=col]") == texts(read(path), ".matrix [scope=row]") == digits
    assert digits in [line.split() for line in printed.splitlines()]
    assert read(path).select("#commonest td") and "commonest confusions" in printed


CUT_OFF = """[...document.querySelectorAll("th, td, dd, li")].filter(cell =>
    cell.getBoundingClientRect().right > document.documentElement.clientWidth + 1
    || cell.scrollWidth > cell.clientWidth + 1)"""
A4_WIDTH = 703  # pixels, within the margins


@pytest.mark.parametrize("count", [2, 20, 41])
def test_nothing_is_lost_on_a_desk_a_phone_or_paper(program, tmp_path, count):
    names = [f"Customer support / billing and payments / question {n:02}" for n in range(count)]
    path, _ = report_on(tmp_path, names)
    with chromium(program("chromium")) as browser:
        page = browser.new_page()
        page.goto(path.as_uri())
        for media, width in [("print", A4_WIDTH), ("screen", 1280)]:
            page.emulate_media(media=media)
            assert not overflows(page, width)
            assert page.evaluate(f"{CUT_OFF}.length") == 0
            assert page.locator(".matrix").evaluate("box => box.scrollWidth <= box.clientWidth + 1")

        assert not overflows(page, 360)
        assert page.evaluate(f"{CUT_OFF}.filter(cell => !cell.closest('.matrix')).length") == 0
        page.locator(".matrix").evaluate("box => box.scrollTo(1e4, 1e4)")
        box = page.locator(".matrix").bounding_box()
        for name in (".matrix [scope=row]", ".matrix [scope=col]"):
            last = page.locator(name).last.bounding_box()
            assert box["x"] - 1 <= last["x"] < box["x"] + box["width"] and last["y"] >= box["y"] - 1
