import io
import os
import random
import shutil
import stat
from datetime import date
from itertools import combinations

import pytest
from browsing import BROWSERS, HOSTILE, launched, overflows
from conftest import run, run_json
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from hypothesis import given
from hypothesis import strategies as st
from reporting import BANK, GOAL, NEWS, read, table, texts

import newsclf
from newsclf.assessment.measuring import evaluate
from newsclf.core.document import Documents
from newsclf.core.wording import per_thousand, percent
from newsclf.numeric.logistic import sigmoid
from newsclf.reports.html_charts import precision_against_recall
from newsclf.reports.names import shortened


@pytest.fixture
def report(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture(scope="module", params=BROWSERS)
def tab(request, program):
    with launched(request.param, program) as browser:
        yield browser.new_page()


@pytest.fixture(params=[(1280, 720), (390, 700)], ids=["laptop", "phone"])
def screen(tab, request):
    tab.set_viewport_size(dict(zip(("width", "height"), request.param, strict=True)))
    return tab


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
    evaluation = evaluate(newsclf.load(sports_model), documents, None)
    reachable = {(at.recall, at.precision) for at in map(evaluation.at, sigmoid(evaluation.outcomes.scores))}
    line = precision_against_recall(evaluation).line
    assert len(line) > 50
    assert set(line) <= reachable


def test_of_a_hundred_labels_all_are_scored_and_fifty_shown_in_full(many_labels):
    page = read(many_labels)
    f1 = [float(cell.rstrip("%")) for cell in texts(page, "#scores td:nth-child(4)")]
    assert f1 == sorted(f1) and len(f1) == 100
    assert len(page.select("#scores details [scope=row]")) == len(page.select("#terms dt")) == 50
    assert texts(page, "#terms dt") == texts(page, ".matrix [scope=row]")
    assert all("the 50 labels with the most mistakes" in part for part in texts(page, "#terms, #confusion"))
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
    spam_model = shutil.copy(spam_model, tmp_path)  # out of its own closed folder
    run("evaluate", "-m", spam_model, table(tmp_path / "t.csv", [("ham", BANK)]), "--report", report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o644
    (tmp_path / "a.eml").write_text("From: ann@example.org\nSubject: Dinner\n\nSee you at eight.\n")
    run("evaluate", "-m", spam_model, f"spam={tmp_path / 'a.eml'}", "--report", report)
    assert stat.S_IMODE(report.stat().st_mode) == 0o600


def test_reports_stand_alone_and_fit_a_narrow_screen(tab, many_labels, sports_model, report, tmp_path):
    rows = [("other", f"{GOAL} {'w' * 300}"), (HOSTILE, BANK)] * 12
    run("evaluate", "-m", sports_model, table(tmp_path / "t.csv", rows), "--report", report)
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    for path in (report, many_labels):
        tab.goto(path.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(list => list.open = true)")
        assert not overflows(tab)
        tint = tab.locator("mark").first.evaluate("mark => getComputedStyle(mark).backgroundColor")
        assert tint.startswith("color(srgb")
    assert set(asked) <= {report.as_uri(), many_labels.as_uri()}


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
    assert set(texts(page, "#terms li bdi")[:2]) == {"c70", "c71"}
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
only_in_chromium = pytest.mark.parametrize("tab", ["chromium"], indirect=True)  # Firefox can't emulate print


@only_in_chromium
@pytest.mark.parametrize("count", [2, 20, 41])
def test_nothing_is_lost_on_a_desk_a_phone_or_paper(tab, tmp_path, count):
    names = [f"Customer support / billing and payments / question {n:02}" for n in range(count)]
    path, _ = report_on(tmp_path, names)
    tab.goto(path.as_uri())
    for media, width in [("print", A4_WIDTH), ("screen", 1280)]:
        tab.emulate_media(media=media)
        assert not overflows(tab, width)
        assert tab.evaluate(f"{CUT_OFF}.length") == 0
        assert tab.locator(".matrix").evaluate("box => box.scrollWidth <= box.clientWidth + 1")

    assert not overflows(tab, 360)
    assert tab.evaluate(f"{CUT_OFF}.filter(cell => !cell.closest('.matrix')).length") == 0
    tab.locator(".matrix").evaluate("box => box.scrollTo(1e4, 1e4)")
    box = tab.locator(".matrix").bounding_box()
    for name in (".matrix [scope=row]", ".matrix [scope=col]"):
        last = tab.locator(name).last.bounding_box()
        assert box["x"] - 1 <= last["x"] < box["x"] + box["width"] and last["y"] >= box["y"] - 1


def desk(number):
    return f"Customer support / desk {number:02} / billing and payments"


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Of 41 labels, 40, 39 and 38 are never given, and 37 to 33 find 1 to 5 of their 6 documents."""
    folder = tmp_path_factory.mktemp("uneven")
    lots = random.Random(6)
    words = [" ".join("".join(lots.choices("abcdefghiklmnop", k=6)) for _ in range(3)) for _ in range(41)]
    rows = [(desk(n), words[n]) for n in range(41)]
    run("train", table(folder / "t.csv", rows * 3), "-o", folder / "m", "--jobs", 1)
    rows = rows[:33] * 6 + [(desk(n), words[n - 38]) for n in (38, 39, 39, 40, 40, 40)]
    rows += [(desk(n), words[n if at < 38 - n else n - 30]) for n in range(33, 38) for at in range(6)]
    run("evaluate", "-m", folder / "m", table(folder / "t.csv", rows), "--report", folder / "r.html")
    return folder / "r.html"


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def overlap(one, other):
    """Of two names in a chart, whose type is 11 units high."""
    across = one["x"] < other["x"] + other["width"] and other["x"] < one["x"] + one["width"]
    return across and abs(one["y"] - other["y"]) < 11


def test_the_weakest_labels_come_first_and_are_named(screen, uneven):
    screen.goto(uneven.as_uri())
    weakest = [40, 39, 38, 37, 36, 35]
    assert screen.locator("#scores [scope=row]").all_inner_texts()[:6] == list(map(desk, weakest))
    assert f"weakest labels are '{desk(40)}' (F1 0.0% on 3 documents)" in screen.inner_text(".headline")
    assert screen.locator("#precision .name").all_text_contents()[:6] == [f"…{n}…" for n in weakest]
    names = screen.locator("#precision .name").evaluate_all(
        "all => all.map(name => name.getBBox()).map(({x, y, width}) => ({x, y, width}))"
    )
    assert all(0 <= name["x"] < name["x"] + name["width"] <= 404 for name in names)  # the chart's width
    assert not any(overlap(*pair) for pair in combinations(names, 2))


def test_labels_that_are_never_given_have_a_dot(screen, uneven):
    screen.goto(uneven.as_uri())
    assert len(boxes(screen, "#precision circle")) == 41
    assert [ring["width"] > 8 for ring in boxes(screen, "#precision .ring")] == [True] * 3
    assert f"never given: {desk(40)}, {desk(39)} and {desk(38)}." in screen.inner_text("#precision p")


def test_long_names_differ_in_the_matrix(screen, uneven):
    screen.goto(uneven.as_uri())
    assert screen.locator(".matrix [scope=col]").all_inner_texts() == [f"…{n:02}…" for n in range(41)]


WORDS = st.sampled_from(["Customer ", "support/", "/ ", "billing", "billing ", "x" * 20, "客户服务", "2"])


@given(st.sets(st.lists(WORDS, min_size=1, max_size=9).map("".join), max_size=12))
def test_no_two_names_shorten_alike(names):
    assert len(set(shortened(names, 24).values())) == len(names)


def test_every_mistake_can_be_listed_and_the_terms_are_explained(screen, uneven):
    screen.goto(uneven.as_uri())
    assert len(screen.locator("#mistakes article").all()) == 20
    assert not screen.locator("#mistakes details li").last.is_visible()
    screen.get_by_text("List all 21").click()
    assert screen.locator("#mistakes details li").last.is_visible()
    lines = {int(source.rpartition(":")[2]) for source in screen.locator("details .end").all_inner_texts()}
    assert len(lines) == 21 and min(lines) == 200
    for term, meaning in [("F1", "Precision and recall"), ("95% interval", "likely"), ("Unsure", "doubtful")]:
        assert meaning in screen.locator(f".glossary dt:text-is('{term}') + dd").inner_text()


@pytest.fixture(scope="module")
def over_budget(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budget")
    run("train", NEWS, "-o", folder / "m", "--max-false-positives", "0.5%")
    rows = [("sports", GOAL)] * 50 + [("other", GOAL)] * 4 + [("other", BANK)] * 903
    run("evaluate", "-m", folder / "m", table(folder / "t.csv", rows), "--report", folder / "r.html")
    return folder / "r.html"


def test_the_verdict_on_a_budget_is_on_the_first_screen(screen, over_budget):
    screen.goto(over_budget.as_uri())
    headline = screen.inner_text(".headline")
    assert "1.7 to 11 in 1,000" in headline and "too few to tell whether the budget holds" in headline
    assert boxes(screen, ".headline")[0]["bottom"] < screen.viewport_size["height"]


CHINESE = ["体育", "房地产", "教育培训", "时政新闻", "电子游戏", "3C数码"]


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    return report_on(tmp_path_factory.mktemp("chinese"), CHINESE)[0]


def font_without_vertical_advances(characters):
    """As with WenQuanYi Zen Hei, characters that are set vertically all land on one spot."""
    font, names, file = FontBuilder(1000), [".notdef", "blank"], io.BytesIO()
    font.setupGlyphOrder(names)
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "blank"))
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0)), pen.lineTo((0, 800)), pen.lineTo((900, 0)), pen.closePath()
    font.setupGlyf(dict.fromkeys(names, pen.glyph()))
    font.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    font.setupHorizontalHeader(ascent=880, descent=-120)
    font.setupVerticalMetrics(dict.fromkeys(names, (0, 0)))
    font.setupVerticalHeader(ascent=500, descent=-500)
    font.setupNameTable({"familyName": "Flat", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(file)
    return list(file.getvalue())


def test_chinese_heads_stay_above_the_cells_in_any_font(screen, chinese):
    screen.goto(chinese.as_uri())
    screen.evaluate(
        """async bytes => {
            document.fonts.add(await new FontFace("Flat", new Uint8Array(bytes)).load());
            document.body.style.fontFamily = "Flat";
        }""",
        font_without_vertical_advances("".join(CHINESE)),
    )
    size = screen.locator(".matrix table").evaluate("one => parseFloat(getComputedStyle(one).fontSize)")
    names, cell = screen.locator(".matrix [scope=col]").all_text_contents(), boxes(screen, "td.right")[0]
    assert sorted(names) == sorted(CHINESE)
    for name, head in zip(names, boxes(screen, ".matrix [scope=col] bdi"), strict=True):
        assert head["height"] >= 0.9 * size * len(name) and head["bottom"] <= cell["top"]
