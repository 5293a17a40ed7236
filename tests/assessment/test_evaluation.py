"""What `train`, `evaluate` and `inspect` say of a model, in the terminal, in JSON and in the report."""

import json
import random
import re
import shutil
from math import comb

import mailbag
import numpy as np
import pytest
from conftest import ROOT, run, run_json, run_jsonl
from hypothesis import given
from hypothesis import strategies as st
from reporting import BANK, GOAL, NEWS, read, table, texts
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import newsclf
from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.core.wording import chance, percent
from newsclf.numeric.metrics import interval
from newsclf.training.examples import Examples
from newsclf.training.folds import split

WHEN = "today again here there now then soon twice"
TOPICS = {
    "grain": "wheat harvest barley tonnes crop",
    "oil": "crude barrel opec refinery pipeline",
    "ship": "vessel port cargo tanker dock",
}


def tagged(path, count, seed):
    """Each document has some words of each of its tags, and one of any."""
    lots, rows = random.Random(seed), []
    for _ in range(count):
        tags = [tag for tag in TOPICS if lots.random() < 0.4]
        words = [word for tag in tags for word in lots.sample(TOPICS[tag].split(), lots.randint(1, 3))]
        stray = lots.choice(" ".join(TOPICS.values()).split())
        rows.append({"text": " ".join(["the market report says", *words, stray]), "labels": tags})
    path.write_text("\n".join(map(json.dumps, rows)))
    return rows


@pytest.fixture(scope="module")
def tag_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tags")
    tagged(folder / "train.jsonl", 300, 0)
    printed = run("train", folder / "train.jsonl", "-o", folder / "m", "--report", folder / "r.html").stdout
    assert "Micro-F1" in printed and "Micro-F1" in texts(read(folder / "r.html"), ".figures dt")
    return folder / "m"


def said_everywhere(tmp_path, *command):
    """Give the JSON, once it is seen that the terminal and the report lead with the same."""
    summary = run_json(*command, "--report", tmp_path / "r.html")
    printed = run(*command)
    assert summary["headline"] in " ".join(printed.stdout.splitlines()[:8])
    assert texts(read(tmp_path / "r.html"), ".headline")[0] == summary["headline"]
    assert texts(read(tmp_path / "r.html"), ".warning") == summary["warnings"]
    assert re.findall("Warning: (.*)", printed.stderr) == summary["warnings"]
    return summary


def test_mail_is_measured_where_the_filter_flags(mail_model, tmp_path):
    (tmp_path / "spam").mkdir()
    messages = [*mailbag.shades(), mailbag.message("spam")]
    for number, message in enumerate(messages):
        (tmp_path / "spam" / f"{number}.eml").write_bytes(message)
    marked = [run("filter", "-m", mail_model, input=message).stdout for message in messages]
    flagged = sum("X-Spam-Flag: YES" in message for message in marked)
    command = "evaluate", "-m", mail_model, f"spam={tmp_path / 'spam'}"

    summary = said_everywhere(tmp_path, *command)
    assert 0 < flagged == summary["in_use"]["caught"] < summary["confusion"][1][1]
    assert summary["headline"].startswith(f"The filter catches {percent(flagged / len(marked))} of the spam")
    assert summary["recall"] == summary["scores"]["spam"]["recall"]
    assert texts(read(tmp_path / "r.html"), ".in-use td")[0] == percent(flagged / len(marked))
    assert run_json(*command, "--threshold", 0.5)["in_use"]["recall"] == summary["recall"]


def test_training_on_mail_leads_with_the_temporal_hold_out(tmp_path):
    summary = said_everywhere(tmp_path, "train", mailbag.fill(tmp_path / "mail", 40), "-o", tmp_path / "m")
    assert summary["in_use"]["negatives"] == summary["rehearsal"]["ham"] == 10
    assert "good messages (0 of 10; 95% interval 0 to 278 in 1,000)" in summary["headline"]
    assert texts(read(tmp_path / "r.html"), "h2")[0].startswith("Rehearsal: fitted to 60 older messages")


@pytest.fixture(scope="module")
def budget_model(tmp_path_factory):
    model = tmp_path_factory.mktemp("budget") / "m"
    run("train", NEWS, "-o", model, "--max-false-positives", "0.5%")
    return model


@pytest.mark.parametrize(
    ("false_alarms", "negatives", "verdict", "warning"),
    [
        (0, 770, "kept", None),
        (0, 760, "too few to tell", "about 800 other documents, and 760 were tried"),
        (4, 907, "too few to tell", "too little data to promise at most 0.5%"),
        (8, 907, "too few to tell", "here it has 8.8 in 1,000"),
        (9, 907, "broken", "here it has 9.9 in 1,000"),
        (0, 0, "too few to tell", "and 0 were tried"),
    ],
)
def test_a_budget_is_judged_by_the_interval(
    budget_model, tmp_path, false_alarms, negatives, verdict, warning
):
    rows = [("sports", GOAL)] * 100 + [("other", GOAL)] * false_alarms
    data = table(tmp_path / "t.csv", rows + [("other", BANK)] * (negatives - false_alarms))
    summary = said_everywhere(tmp_path, "evaluate", "-m", budget_model, data)
    assert summary["false_positives"] == false_alarms and summary["in_use"]["budget_verdict"] == verdict
    assert re.findall("kept|broken|too few to tell", summary["headline"]) == [verdict]
    assert "a budget of 0.5% false positives, or 5 in 1,000" in summary["headline"]
    assert warning in summary["warnings"][-1] if warning else not summary["warnings"]


def test_a_budget_is_stated_only_at_its_own_threshold(budget_model):
    assert "5 in 1,000" in run("inspect", "-m", budget_model).stdout
    assert "budget" not in run("evaluate", "-m", budget_model, NEWS, "--threshold", 0.2).output


def test_training_on_enough_documents_keeps_its_budget(tmp_path):
    """The labels overlap, so the threshold lets through as many false alarms as it may."""
    lots = random.Random(5)
    rows = [(lots.random(), int(lots.random() < 0.2)) for _ in range(3000)]
    data = table(tmp_path / "t.csv", [(x + label / 4, label) for x, label in rows], ("x", "label"))
    in_use = run_json("train", data, "-o", tmp_path / "m", "--max-false-positives", "10%")["in_use"]
    assert in_use["budget_verdict"] == "kept" and in_use["false_positive_interval"][1] > 0.099


def test_the_weakest_tags_come_first_and_are_named(tag_model, tmp_path):
    rows = [(TOPICS["grain"], ["grain"])] * 6 + [(TOPICS["oil"], ["oil"])] * 2
    rows += [(TOPICS["oil"], ["oil", "ship"])] * 3 + [(TOPICS["grain"], ["gold"])]
    data = tmp_path / "t.jsonl"
    records = [{"text": f"{text} {number}", "labels": tags} for number, (text, tags) in enumerate(rows)]
    data.write_text("\n".join(map(json.dumps, records)))
    summary = said_everywhere(tmp_path, "evaluate", "-m", tag_model, data)
    printed = run("evaluate", "-m", tag_model, data).stdout
    assert summary["weakest"] == ["ship", "gold", "grain", "oil"] == re.findall(r"\n  ([a-z]+) ", printed)[1:]
    assert summary["headline"].endswith(
        "Its weakest tags are 'ship' (F1 0.0% on 3 documents) and 'gold' (F1 0.0% on 1 document)."
    )
    assert list(summary["scores"]) == [*TOPICS, "gold"]
    assert all(f"\n  {term}: " in printed for term in ("F1", "95% interval", "Unsure"))


def test_thai_hindi_and_chinese_labels_line_up_in_a_table(tmp_path):
    cells = {"กีฬา": 3, "ข่าว": 3, "खेल": 2, "体育": 4, "news": 4}
    data = table(tmp_path / "t.csv", [(label, f"word{n} thing{n}") for n, label in enumerate(cells)] * 5)
    run("train", data, "-o", tmp_path / "m")
    printed = run("classify", "-m", tmp_path / "m", data, "--format", "table").stdout
    for label, width in cells.items():
        printed = printed.replace(label, "x" * width)
    assert {line.index("%") for line in printed.splitlines()[1:]} == {len("label  probability") - 1}


def test_a_perfect_score_on_few_documents_is_called_rough(sports_model, tmp_path):
    data = table(tmp_path / "t.csv", [("sports", GOAL), ("other", BANK)] * 15)
    [warning] = said_everywhere(tmp_path, "evaluate", "-m", sports_model, data)["warnings"]
    assert "only 30 documents" in warning and "88.6% to 100.0%" in warning
    assert texts(read(tmp_path / "r.html"), ".figures dt + dd")[:3] == ["100.0%", "0 in 1,000", "100.0%"]
    assert "of 0 errors" not in read(tmp_path / "r.html").text


def test_a_lead_within_chance_of_the_baseline_is_said_to_be(sports_model, tmp_path):
    rows = [("sports", GOAL), ("other", BANK)] * 53 + [("other", GOAL), ("sports", BANK)] * 47
    [warning] = run_json("evaluate", "-m", sports_model, table(tmp_path / "t.csv", rows))["warnings"]
    assert "may be no more accurate than always answering other" in warning


@given(st.integers(1, 10**7))
def test_an_interval_holds_a_perfect_score(whole):
    assert (interval(0, whole)[0], interval(whole, whole)[1]) == (0, 1)


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_probability_is_never_written_as_certain(probability):
    assert 0 < float(chance(probability)) < 1
    assert 1 - float(chance(probability)) == pytest.approx(1 - probability, rel=0.01, abs=2e-16)


def test_two_models_are_compared_by_an_exact_test(sports_model, tmp_path):
    wrong = [("other", f"{GOAL} {word}") for word in WHEN.split()]
    model, data = shutil.copy(sports_model, tmp_path / "new.model"), tmp_path / "t.csv"
    run("learn", "-m", model, table(data, wrong))
    table(data, [*wrong, ("sports", wrong[0][1]), ("other", BANK)])

    summary = said_everywhere(tmp_path, "evaluate", "-m", sports_model, "-m", model, data)
    assert (summary["fixed"], summary["broke"], summary["better"]) == (8, 1, "new")
    assert summary["p_value"] == pytest.approx(2 * (comb(9, 0) + comb(9, 1)) / 2**9)
    assert (summary["old"]["errors"], summary["new"]["errors"]) == (8, 1)
    assert summary["broke_documents"] == [
        {"source": f"{data}:10", "label": "sports", "old": "sports", "new": "other", "text": wrong[0][1]}
    ]
    assert f"{model}: The model was corrected on 9 of these" in summary["notes"][0]
    assert texts(read(tmp_path / "r.html"), "#comparison h3") == ["Broke: 1", "Fixed: 6 of 8"]

    assert run_json("evaluate", "-m", model, "-m", sports_model, data)["better"] == "old"
    assert (
        "could be chance" in run("evaluate", "-m", sports_model, "-m", model, table(data, wrong[:5])).stdout
    )
    assert run_json("evaluate", "-m", model, "-m", model, "-", input=data.read_text())["p_value"] == 1


def test_models_that_cannot_be_compared_are_refused(sports_model, tag_model, tmp_path):
    data = table(tmp_path / "t.csv", [("other", BANK), ("oil", "crude barrel")])
    assert (
        "different questions" in run("evaluate", "-m", sports_model, "-m", tag_model, data, status=1).stderr
    )
    assert "two to compare" in run("evaluate", *["-m", sports_model] * 3, data, status=2).stderr


def test_tags_are_scored_as_scikit_learn_scores_them(tag_model, tmp_path):
    data = tmp_path / "t.jsonl"
    rows = tagged(data, 150, 1)
    rows.append({"text": "gold and crude barrel opec", "labels": ["gold", "oil"]})
    data.write_text("\n".join(map(json.dumps, rows)))
    summary = said_everywhere(tmp_path, "evaluate", "-m", tag_model, data)

    flags = MultiLabelBinarizer(classes=[*TOPICS, "gold"]).fit_transform
    right = flags([row["labels"] for row in rows])
    answers = flags([result["labels"] for result in run_jsonl("classify", "-m", tag_model, data)])
    for average in ("micro", "macro"):
        assert summary[f"{average}_f1"] == pytest.approx(f1_score(right, answers, average=average))
    assert [score["f1"] for score in summary["scores"].values()] == pytest.approx(
        f1_score(right, answers, average=None)
    )
    assert summary["errors"] == (right != answers).any(axis=1).sum() > 1


def test_a_mistaken_tag_is_the_one_explained(tag_model, tmp_path):
    row = {"text": "wheat harvest barley tonnes crop, crude barrel", "labels": ["grain"]}
    (tmp_path / "t.jsonl").write_text(json.dumps(row))
    run("evaluate", "-m", tag_model, tmp_path / "t.jsonl", "--report", tmp_path / "r.html")
    assert texts(read(tmp_path / "r.html"), "article dt") == ["for oil", "against"]


def test_tags_are_inspected_and_explained_but_not_plotted(tag_model, tmp_path):
    facts = run_json("inspect", "-m", tag_model)
    assert list(facts["tag_thresholds"]) == list(facts["bias"]) == list(TOPICS)
    assert facts["strongest_terms"]["oil"][0]["term"] in TOPICS["oil"].split()
    assert "any number of tags" in run("inspect", "-m", tag_model).stdout

    printed = run("explain", "-m", tag_model, "--text", "wheat harvest barley and crude barrel opec").stdout
    assert all(f"for {tag}" in printed and tag in printed.splitlines()[0] for tag in ("grain", "oil"))
    assert "text: no tag" in run("explain", "-m", tag_model, "--text", "the market report says").stdout
    data = tag_model.with_name("train.jsonl")
    assert "model of tags" in run("plot", "-m", tag_model, data, "-o", tmp_path / "p.png", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_inspect_gives_the_id_that_forgets_a_correction(sports_model, tmp_path):
    model = shutil.copy(sports_model, tmp_path / "m")
    run("learn", "-m", model, table(tmp_path / "t.csv", [("other", f"{GOAL}\n{GOAL}")]))
    [correction] = run_json("inspect", "-m", model)["corrections"]
    assert re.search(f"{correction['id']} +other .*t.csv:2 +{GOAL} The", run("inspect", "-m", model).stdout)
    run("forget", "-m", model, "--id", correction["id"])
    assert not newsclf.load(model).corrections


def test_a_threshold_near_one_is_not_shown_as_one(sports_model):
    printed = run(
        "evaluate", "-m", sports_model, ROOT / "corpora/sports/zh-hant.tsv", "--threshold", 0.9999999
    )
    assert re.search(r"\n +0\.9999999 .* in use", printed.stdout)


@pytest.mark.filterwarnings("ignore:There are too few")
def test_many_labels_score_the_same_in_batches(tmp_path):
    rows = [(f"w{n}a w{n}b w{(n + n % 3) % 60}c", f"label {n}") for n in range(60)]
    model = newsclf.train(*zip(*rows * 3, strict=True), jobs=1)
    rows += [("", "label 1"), (rows[0][0], "label 2")]
    few, many = (model.evaluate(*zip(*rows * times, strict=True)) for times in (1, 150))
    assert (many.errors, many.unsure) == (150 * few.errors, 150 * few.unsure) and few.errors >= 2
    assert many.log_loss == pytest.approx(few.log_loss, rel=1e-4)


def test_a_column_of_ids_taken_for_labels_is_refused_at_once(tag_model):
    with pytest.raises(newsclf.NewsclfError, match="There are 2,000 labels, and the limit is 1,000"):
        newsclf.load(tag_model).evaluate([GOAL] * 2000, range(2000))


def test_an_unread_document_is_named(sports_model, save):
    save("news/sports/a.txt", GOAL), save("news/other/b.png", b"\x89PNG")
    said = run("evaluate", "-m", sports_model, "news", status=3).stderr
    assert "Gave no answer for 1 record: not text (a picture)" in said and "at news/other/b.png." in said


def test_a_damaged_row_is_not_a_document_that_rightly_got_no_tag(tag_model, save):
    rows = [json.dumps({"text": GOAL, "labels": newsclf.load(tag_model).labels[:1]})] * 3
    found = run_json("evaluate", "-m", tag_model, save("a.jsonl", "\n".join([*rows, "{oops"])), status=3)
    assert found["documents"] == 3 and "at a.jsonl:4" in found["notes"][0]


def test_a_rare_tag_is_spread_over_the_folds_however_many_documents_have_none():
    labels = ["rare|grain"] * 5 + ["grain", "oil"] * 20 + [""] * 500
    documents = Documents([f"story {number}" for number in range(len(labels))], labels=labels)
    strata = Examples.of(documents, Settings(), None).strata
    contents = np.random.default_rng(0).permutation(len(labels)).astype(np.uint64)
    assert [(rows < 5).sum() for rows in split(strata, contents, contents, 5)] == [1] * 5


def test_a_started_model_claims_no_accuracy_and_shows_the_users_own_words(tmp_path):
    run("start", NEWS, "--topic", "sports=football,coach", "-o", tmp_path / "m")
    printed = run("inspect", "-m", tmp_path / "m").stdout
    assert "documents with no labels" in printed and re.search("Accuracy +not measured", printed)
    terms = [one["term"] for one in run_json("inspect", "-m", tmp_path / "m")["strongest_terms"]["sports"]]
    assert sum(term in NEWS.read_text("utf-8").lower() for term in terms) > 12
