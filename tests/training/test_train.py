"""Training on data as it really comes, and what `train`, `evaluate` and `audit` say about it."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import ROOT, run, run_json, run_jsonl
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

import newsclf
from newsclf.core.document import Documents
from newsclf.core.settings import Settings
from newsclf.numeric.stacking import Blend
from newsclf.training.examples import Examples
from newsclf.training.pipeline import train
from newsclf.training.plain import analyzer
from newsclf.training.text import recipe
from newsclf.training.text.features import BaseModel
from newsclf.training.text.recipe import TEXT, Component, Recipe
from newsclf.training.text.trainer import TextTrainer


def examples(name):
    lines = (ROOT / "corpora" / name).read_text("utf-8").splitlines()[1:]
    return [tuple(line.split("\t")) for line in lines]


NEWS = examples("sports/en-news.tsv")
SPORTS, OTHER = ([text for label, text in NEWS if label == wanted] for wanted in ("sports", "other"))
THREE = NEWS + [row for row in examples("spam/en.tsv") if row[0] == "spam"]


@pytest.fixture
def table(tmp_path):
    def write(rows, name="data.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps({"text": text, "label": label}) + "\n" for label, text in rows))
        return path

    return write


@pytest.fixture
def model(tmp_path):
    return tmp_path / "new.model"


def labelled(label, texts):
    return [(label, text) for text in texts]


def test_the_summary_gives_a_held_out_score_beside_the_baseline(table, model):
    summary = run_json("train", table(NEWS), "-o", model)
    assert summary["labels"] == {"other": len(OTHER), "sports": len(SPORTS)}
    low, high = summary["accuracy_interval"]
    assert summary["majority_baseline"] < 0.55 < 0.85 < low < summary["accuracy"] < high
    printed = run("train", table(NEWS), "-o", model).stdout
    assert printed.index("precision") < printed.index("Accuracy") < printed.index("Majority baseline")


def test_the_library_trains_the_same_model_as_the_command(table, model, tmp_path):
    run("train", table(THREE), "-o", model)
    labels, texts = zip(*THREE, strict=True)
    trained = newsclf.train(iter(texts), labels)
    trained.save(tmp_path / "library.model")
    assert (tmp_path / "library.model").read_bytes() == model.read_bytes()
    assert newsclf.load(model).classify_many(texts) == trained.classify_many(texts)


@pytest.mark.parametrize("rows", [NEWS + NEWS[:50], THREE])
def test_order_and_jobs_do_not_change_the_file(table, model, rows):
    files = set()
    for jobs, order in enumerate([sorted(rows), rows[::-1], random.Random(0).sample(rows, len(rows))], 1):
        run("train", table(order, f"{jobs}.jsonl"), "-o", model, "--jobs", jobs)
        files.add(model.read_bytes())
    assert len(files) == 1


def test_chinese_needs_no_option(model):
    run("train", ROOT / "corpora/sports/zh-headlines.tsv", "-o", model)
    assert run_json("evaluate", "-m", model, ROOT / "corpora/sports/zh-glossary.tsv")["accuracy"] > 0.75


def test_five_examples_a_label_give_a_usable_model_but_no_score(table, model):
    data = table(labelled("sports", SPORTS[:5]) + labelled("other", OTHER[:5]))
    result = run("train", data, "-o", model, "--format", "json")
    assert json.loads(result.stdout)["accuracy"] is None
    assert "too few different examples to estimate a score" in result.stderr
    results = newsclf.load(model).classify_many(SPORTS[:5] + OTHER[:5])
    assert [result.label for result in results] == ["sports"] * 5 + ["other"] * 5
    assert all(result.probability < 0.999 for result in results)


@pytest.mark.parametrize("size", [3, 12, 40])
def test_separable_data_gives_no_certainty(table, model, size):
    rows = [
        (label, f"{word} {chr(97 + n % 26) * (2 + n // 26)}")
        for n in range(size)
        for label, word in (("a", "up"), ("b", "down"))
    ]
    run("train", table(rows), "-o", model)
    result = newsclf.load(model).classify("up " * 1000)
    assert result.label == "a"
    assert result.probability < 1 - 1e-9


def test_labels_that_are_noise_give_no_confidence(table, model):
    chance = random.Random(0)
    noise = table([(chance.choice("ab"), text) for text in SPORTS])
    summary = run_json("train", noise, "--label-column", "label", "-o", model)
    assert summary["accuracy"] < 0.6
    assert all(result.unsure for result in newsclf.load(model).classify_many(OTHER))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (labelled("sports", SPORTS[:9]), "Every document has the label 'sports'"),
        ([*labelled("sports", SPORTS[:9]), ("other", OTHER[0])], "only one example of 'other'. Add more"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(table, model, rows, message):
    assert message in run("train", table(rows), "-o", model, status=1).stderr
    assert not model.exists()


def test_a_rare_label_among_others_gets_a_warning(table, model):
    assert (
        "too few examples of sprots (1)"
        in run("train", table([*NEWS, ("sprots", "a goal")]), "-o", model).stderr
    )


def test_one_percent_of_positives_are_still_found(table, model):
    others = [
        text
        for name in ("zh-headlines", "zh-glossary", "en-glossary")
        for label, text in examples(f"sports/{name}.tsv")
        if label == "other"
    ]
    spam = [text for label, text in examples("spam/en.tsv") if label == "spam"]
    rows = labelled("ham", others + SPORTS + OTHER) + labelled("spam", spam[:205:9])
    summary = run_json("train", table(rows), "-o", model)
    assert summary["majority_baseline"] > 0.989
    assert summary["recall"] > 0.5
    assert summary["precision"] > 0.7


def test_copies_do_not_flatter_the_held_out_score(table, model):
    chance = random.Random(0)
    noise = [(chance.choice("ab"), text) for text in SPORTS[:200]]
    copies = [(label, f"{text.upper().replace(' ', '  ')} {n}") for n in range(4) for label, text in noise]
    assert run_json("train", table(noise + copies), "--label-column", "label", "-o", model)["accuracy"] < 0.62


def test_a_term_that_gives_the_label_away_is_named(table, model):
    assert "Warning" not in run("train", table(NEWS), "-o", model).stderr
    data = table(labelled("sports", [f"{text} via Sportsfeed" for text in SPORTS]) + labelled("other", OTHER))
    assert "'sportsfeed' gives the label sports away" in run("train", data, "-o", model).stderr
    found = [finding for finding in run_jsonl("audit", data) if finding["kind"] == "giveaway"]
    assert {
        "kind": "giveaway",
        "source": f"{data}:1",
        "index": 0,
        "term": "sportsfeed",
        "label": "sports",
        "share": 1,
    } in found


@pytest.mark.parametrize(
    ("forms", "name"), [(["Spam", "Spam", "spam ", "SPAM"], "Spam"), (["1.0", "1.0", "1"], "1")]
)
def test_spellings_of_a_label_are_one_label(table, model, forms, name):
    rows = [(forms[n % len(forms)], text) for n, text in enumerate(SPORTS)] + labelled("0", OTHER[:100])
    summary = run_json("train", table(rows), "-o", model)
    assert (summary["labels"], summary["positive"]) == ({"0": 100, name: len(SPORTS)}, name)
    assert any(f"as one label, {name}" in note for note in summary["notes"])


def test_blank_labels_are_left_out_and_counted(table, model):
    data = table(NEWS + labelled("", OTHER[:7]))
    assert (
        "Left out 7 records with no label. To use them, give --blank-label"
        in run("train", data, "-o", model).stderr
    )
    assert run_json("train", data, "-o", model, "--blank-label", "other")["labels"]["other"] == len(OTHER) + 7


def test_the_rarer_of_two_labels_is_the_positive_one(table, model):
    data = table(labelled("a", SPORTS[:30]) + labelled("b", OTHER[:60]))
    assert run_json("train", data, "-o", model)["positive"] == "a"
    assert run_json("train", data, "-o", model, "--positive", "B")["labels"] == {"a": 30, "b": 60}
    assert "The labels are a and b" in run("train", data, "-o", model, "--positive", "c", status=1).stderr


def test_positive_folds_the_other_labels_and_the_model_remembers(table, model):
    data = table([(label.replace("other", "world"), text) for label, text in THREE])
    run("train", data, "-o", model, "--positive", "sports")
    result = run("evaluate", "-m", model, data, "--format", "json")
    assert "Counted spam and world as other" in result.stderr
    assert json.loads(result.stdout)["labels"] == {"other": len(THREE) - len(SPORTS), "sports": len(SPORTS)}


def test_folders_and_named_inputs_are_labels(tmp_path, model):
    for label, texts in (("sports", SPORTS[:15]), ("other", OTHER[:15])):
        (tmp_path / "data" / label).mkdir(parents=True)
        (tmp_path / f"{label}.txt").write_text("\n".join(texts), "utf-8")
        for number, text in enumerate(texts):
            (tmp_path / "data" / label / f"{number}.txt").write_text(text, "utf-8")
    run("train", tmp_path / "data", "-o", model)
    from_folders = model.read_bytes()
    run("train", f"sports={tmp_path}/sports.txt", f"other={tmp_path}/other.txt", "--lines", "-o", model)
    assert model.read_bytes() == from_folders


def test_evaluate_counts_every_kind_of_mistake(table, sports_model):
    rows = [*labelled("sports", [*SPORTS[:5], OTHER[0], "???"]), *labelled("other", [*OTHER[:4], SPORTS[0]])]
    result = run("evaluate", "-m", sports_model, table([*rows, ("weather", OTHER[9])]), "--format", "json")
    summary = json.loads(result.stdout)
    assert "no label weather" in result.stderr
    assert summary["confusion"] == [[4, 1, 0], [1, 5, 1], [1, 0, 0]]
    assert (summary["errors"], summary["false_positives"], summary["false_negatives"]) == (4, 1, 2)
    assert (summary["precision"], summary["recall"]) == (5 / 6, 5 / 7)


def test_precision_with_nothing_predicted_is_not_zero(table, sports_model):
    data = table([*labelled("other", OTHER[:5]), ("sports", OTHER[6])])
    printed = run("evaluate", "-m", sports_model, data).stdout
    assert ["sports", "n/a", "0.0%", "0.0%", "1"] in [line.split() for line in printed.splitlines()]
    assert "Confusion matrix" in printed
    assert "other thresholds" in printed


def test_a_budget_that_the_data_cannot_show_is_not_promised(table, model):
    result = run("train", table(NEWS), "-o", model, "--max-false-positives", "0.1%")
    assert "It catches" in result.stdout and "too few to tell whether the budget holds" in result.stdout
    assert "too little data to promise at most 0.1%" in result.stderr
    assert (
        "two labels"
        in run("train", table(THREE), "-o", model, "--max-false-positives", "1%", status=1).stderr
    )
    run("train", table(NEWS), "-o", model, "--max-false-positives", "lots", status=2)


def test_audit_finds_flipped_labels_and_conflicting_copies(table):
    flipped = set(range(0, len(NEWS), 40))
    other = {"sports": "other", "other": "sports"}
    rows = [(other[label] if n in flipped else label, text) for n, (label, text) in enumerate(NEWS)]
    data = table([*rows, (other[NEWS[1][0]], NEWS[1][1].upper())])
    findings = run_jsonl("audit", data)
    suspects = [
        int(found["source"].rpartition(":")[2]) - 1 for found in findings if found["kind"] == "suspect"
    ]
    assert len(flipped.intersection(suspects[: len(flipped)])) > len(flipped) / 2
    (conflict,) = [found for found in findings if found["kind"] == "conflict"]
    assert [copy["source"] for copy in conflict["copies"]] == [f"{data}:2", f"{data}:{len(NEWS) + 1}"]
    assert f"{data}:2 (" in run("audit", data).stdout


def test_real_news_is_learnt_well_and_honestly(shared, model):
    corpus = shared / "corpora/ag_news"
    run("train", corpus / "train.jsonl.gz", "--positive", "sports", "-o", model)
    summary = run_json("evaluate", "-m", model, corpus / "test.jsonl.gz")
    assert summary["errors"] <= 129
    assert summary["calibration_error"] < 0.01
    assert summary["unsure"] <= 0.05 * summary["documents"]
    assert summary["unsure_errors"] >= summary["errors"] / 2
    assert model.stat().st_size < 4e6


@pytest.mark.parametrize(
    ("name", "options", "errors"),
    [
        ("thucnews_titles", ["--positive", "sports"], 119),
        ("wikinews_es", ["--positive", "sports"], 23),
        ("enron_spam", [], 25),
        ("mr", [], 400),
        ("ag_news", [], 648),
        ("thucnews_titles", [], 1090),
        ("20ng", [], 950),
    ],
)
def test_errors_on_real_data_stay_within_a_few_of_the_benchmarks(shared, model, name, options, errors):
    run("train", shared / "corpora" / name / "train.jsonl.gz", *options, "-o", model)
    assert run_json("evaluate", "-m", model, shared / "corpora" / name / "test.jsonl.gz")["errors"] <= errors


def test_a_budget_holds_on_real_test_data(shared, model):
    corpus = shared / "corpora/thucnews_titles"
    result = run(
        "train",
        corpus / "train.jsonl.gz",
        "--positive",
        "sports",
        "-o",
        model,
        "--max-false-positives",
        "0.2%",
    )
    assert "promise" not in result.stderr
    summary = run_json("evaluate", "-m", model, corpus / "test.jsonl.gz")
    assert summary["false_positives"] <= 0.002 * summary["labels"]["other"]
    assert summary["recall"] > 0.6


def test_the_library_takes_what_a_data_frame_holds():
    model = newsclf.train([*SPORTS[:30], *OTHER[:15], None, float("nan")], np.arange(47) < 30)
    assert (model.labels, model.about["documents"]) == (("False", "True"), 45)
    with pytest.raises(newsclf.NewsclfError, match="only one example"):
        newsclf.train(SPORTS[:2], np.eye(2))


def test_a_forgotten_name_does_not_cost_a_data_file(table):
    first, second = table(NEWS, "a.jsonl"), table(THREE, "b.jsonl")
    assert "is not a newsclf model" in run("train", "-o", first, second, status=1).stderr
    assert first.read_text().startswith("{")


def test_a_bare_number_that_may_be_a_percentage_is_refused(table, model):
    assert (
        "with a % sign"
        in run("train", table(NEWS), "-o", model, "--max-false-positives", "0.5", status=2).stderr
    )


def test_many_labels_are_calibrated_on_real_test_data(shared, model):
    corpus = shared / "corpora/thucnews_titles"
    run("train", corpus / "train.jsonl.gz", "-o", model)
    assert newsclf.load(model).thresholds.damping > 0
    assert run_json("evaluate", "-m", model, corpus / "test.jsonl.gz")["calibration_error"] < 0.02


def test_a_label_with_one_example_is_never_right_when_held_out(table, model):
    singles = [(f"single {name}", text) for name, text in zip("abcde", OTHER[100:], strict=False)]
    data = table(labelled("sports", SPORTS[:20]) + labelled("other", OTHER[:20]) + singles)
    scores = run_json("train", data, "-o", model)["scores"]
    assert [scores[label]["recall"] for label, _ in singles] == [0] * 5
    assert scores["sports"]["recall"] > 0.6


def test_chance_is_not_called_a_giveaway(table, model):
    sports = [f"{text} what" if n % 5 < 2 else text for n, text in enumerate(SPORTS[:30])]
    data = table(labelled("sports", sports) + labelled("other", [t for t in OTHER if "what" not in t][:30]))
    assert "gives the label" not in run("train", data, "-o", model).stderr


def test_a_near_miss_of_the_positive_label_is_refused_but_a_label_that_training_saw_is_not(table, model):
    rows = [(f"class{('sports', 'other', 'spam').index(label) + 1}", text) for label, text in THREE[::8]]
    run("train", table(rows), "--positive", "class1", "-o", model)
    run("learn", "-m", model, table(rows[::9]))
    slip = table(labelled("sport", SPORTS[:5]) + labelled("business", OTHER[:5]))
    assert "Did you mean sports?" in run("evaluate", "-m", "sports", slip, status=1).stderr
    unlike = table(labelled("football", SPORTS[:5]) + labelled("business", OTHER[:5]))
    assert "No record is labelled sports" in run("evaluate", "-m", "sports", unlike, status=1).stderr


def test_a_word_that_training_never_saw_counts_by_its_embedding():
    texts = ["The striker scored a late goal", "She won the tennis final", "Our team lost the match"]
    texts += ["The bank raised interest rates", "Shares fell on weak profits", "Inflation slowed in March"]
    model = newsclf.train(texts, ["sports"] * 3 + ["money"] * 3)
    unseen = ["goalkeeper referee stadium", "mortgage lenders dividends"]
    assert [result.label for result in model.classify_many(unseen)] == ["sports", "money"]
    assert {term for term, _ in model.explain(unseen[1]).terms} == set(unseen[1].split())
    assert model.classify("Вратарь отбил пенальти в финале кубка").unsure
    assert newsclf.train(texts, [0, 0, 0, 1, 1, 1], plain=True).classify("umpire").label is None


def test_a_language_that_the_lexicon_lacks_is_still_calibrated():
    chance = random.Random(0)
    words = ["".join(chance.choices("աբգդեզէըթժիլխծկ", k=5)) for _ in range(60)]
    texts = [" ".join(chance.sample(words[n % 2 * 10 :][:50], 6)) for n in range(400)]
    model = newsclf.train(texts[:200], [n % 2 for n in range(200)])
    results = model.classify_many(texts[200:])
    accuracy = np.mean([result.label == str(n % 2) for n, result in enumerate(results)])
    assert accuracy > 0.75
    assert np.mean([result.probability for result in results]) == pytest.approx(accuracy, abs=0.07)


@pytest.mark.parametrize("rows", [NEWS[::5], THREE[::6]], ids=["two labels", "three"])
def test_saved_weights_score_as_the_fit_that_was_calibrated(rows):
    labels, texts = map(list, zip(*rows, strict=True))
    examples = Examples.of(Documents(texts, labels=labels), Settings(), None)
    with ThreadPoolExecutor(1) as threads:
        trainer = TextTrainer(examples, Settings(), threads, TEXT)
    blend = Blend(np.linspace(0.5, 1, len(trainer.default_blend.weights)))  # so that every component counts
    fold, scorer = trainer.out_of_fold(0), trainer.fit(0).make_scorer(blend)
    scores = scorer.score(examples.documents.take(fold.rows.tolist())).scores
    assert scores == pytest.approx(blend.apply(fold.base_scores), abs=0.02)


def test_a_new_component_joins_the_blend_and_the_saved_weights():
    def backwards(data, fitted):
        return BaseModel(term_weights=-fitted["NBSVM"].term_weights)

    labels, texts = map(list, zip(*NEWS[::3], strict=True))
    documents = Documents(texts, labels=labels)
    nbsvm = Component("NBSVM", recipe.nbsvm, weight=1)
    alone, cancelled = (
        train(documents, Settings(), recipe=Recipe(components, fixed_ratios=True))
        for components in [(nbsvm,), (nbsvm, Component("backwards", backwards, weight=1))]
    )
    assert alone.held_out.accuracy > 0.75
    assert cancelled.held_out.accuracy < 0.6
    assert not cancelled.model.trained.weights.dense.any()


def test_the_textbooks_model_of_text_is_its_vectorizer_and_its_solver():
    labels, texts = map(list, zip(*NEWS[::8], strict=True))
    model = newsclf.train(texts, labels, plain=True, solver="batch", steps=40)
    vectorizer = CountVectorizer(analyzer=lambda text: analyzer((text, "")))
    x = np.column_stack([vectorizer.fit_transform(texts).toarray(), np.ones(len(texts))])
    y, w = np.equal(labels, model.labels[1]), np.zeros(x.shape[1])
    for _ in range(40):
        w += 0.001 * x.T @ (y - expit(x @ w))
    unseen = [text for _, text in NEWS[1::40]]
    scores = [model.explain(text).score for text in unseen]
    assert scores == pytest.approx(vectorizer.transform(unseen) @ w[:-1] + w[-1], abs=1e-4)


@pytest.mark.parametrize("labels", [2, 6], ids=["dense weights", "sparse weights"])
def test_any_component_is_explained_exactly_and_shown_in_the_blend(labels):
    def centroids(data, fitted):
        return BaseModel(term_weights=data.rows.transposed_times(data.targets / data.targets.sum(axis=0)))

    texts = [text for _, text in NEWS[::3]]
    documents = Documents(texts, labels=[str(len(text) % labels) for text in texts])
    with_centroids = Recipe((*TEXT.components, Component("centroids", centroids, weight=5)))
    model = newsclf.Model.of(train(documents, Settings(), recipe=with_centroids).model)
    assert list(model.inspect()["blend"]) == ["embeddings", "NBSVM", "naive Bayes", "centroids"]
    for why in map(model.explain, texts[:20]):
        assert expit(why.score) == pytest.approx(why.result.probabilities[why.toward], abs=1e-5)
    unpacked = Component("mine", lambda data, fitted: BaseModel(term_weights=np.ones((7, 1))))
    with pytest.raises(ValueError, match="mine must give weights that are packed"):
        train(documents, Settings(), recipe=Recipe((unpacked,)))


def test_the_textbooks_terms_are_shown_as_they_were_written():
    model = newsclf.train(["Straße eins", "Straße zwei", "聯賽 a", "聯賽 b"], list("aabb"), plain=True)
    terms = {one["term"] for own in model.inspect()["strongest_terms"].values() for one in own}
    assert {"straße", "聯賽"} <= terms
