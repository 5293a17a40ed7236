"""`import newsclf`: it takes what programs hold, and gives what the commands give."""

import csv
import json
import pickle
import platform
import subprocess
import sys
import warnings
from pathlib import Path

import mailbag
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import ROOT, run, run_json, run_jsonl

import newsclf

NEWS = ROOT / "corpora/sports/en-news.tsv"
pytestmark = pytest.mark.filterwarnings("ignore:.*(away|rough|too few)")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def news():
    return pd.read_csv(NEWS, sep="\t", quoting=csv.QUOTE_NONE).iloc[::4]


@pytest.fixture(scope="module")
def model(news):
    return newsclf.train(news.text, news.label)


@pytest.fixture(scope="module")
def numbers():
    chance = np.random.default_rng(0)
    frame = pd.DataFrame({"age": chance.integers(18, 80, 90), "income": chance.normal(50, 9, 90).round(1)})
    frame["town"] = chance.choice(["Leeds", "York"], 90)
    frame["label"] = np.where(frame.age + chance.normal(0, 6, 90) > 50, "old", "young")
    return frame.astype({"age": "Int64"}).mask(np.eye(90, 4, dtype=bool) & [True, True, True, False])


def as_json(value):
    return json.loads(json.dumps(value))


def test_each_call_gives_what_its_command_gives(news, model):
    news.to_csv("news.csv", index=False)
    examples = list(newsclf.read("news.csv", labelled=True))
    assert [(one.text, one.label) for one in examples] == list(zip(news.text, news.label, strict=True))
    printed = run_json("train", "news.csv", "-o", "command.model")
    assert model.held_out.accuracy == printed["accuracy"] == newsclf.load("command.model").held_out.accuracy
    assert as_json(model.held_out.summary()) == printed
    for name, trained in {"columns.model": model, "read.model": newsclf.train(examples)}.items():
        trained.save(name)
        assert Path(name).read_bytes() == Path("command.model").read_bytes()

    given = "-m", "command.model"
    assert [vars(one) for one in model.classify_many(examples)] == run_jsonl("classify", *given, "news.csv")
    assert as_json(model.explain(examples[0]).summary()) == run_jsonl("explain", *given, "news.csv")[0]
    assert as_json(model.inspect()) == run_json("inspect", *given)
    evaluation = model.evaluate(newsclf.read(NEWS, labelled=True), report="report.html")
    assert as_json(evaluation.summary()) == run_json("evaluate", *given, NEWS)
    assert evaluation.errors == round((1 - evaluation.accuracy) * evaluation.documents) > 0
    assert "<html" in Path("report.html").read_text()

    findings = newsclf.audit(examples)
    assert all(examples[finding["index"]].source == finding["source"] for finding in findings)
    assert findings == run_jsonl("audit", "news.csv") != []

    news[:5].assign(label="other").to_csv("fixes.csv", index=False)
    model.learn(newsclf.read("fixes.csv", labelled=True)).save("taught.model")
    run("learn", *given, "fixes.csv")
    assert Path("taught.model").read_bytes() == Path("command.model").read_bytes()


def test_mail_that_was_read_keeps_its_headers(mail_model):
    examples = list(newsclf.read(mailbag.fill(Path("mail")), labelled=True))
    newsclf.train(examples, [one.label for one in examples]).save("mail.model")
    assert Path("mail.model").read_bytes() == mail_model.read_bytes()


def test_read_names_what_it_could_not_read_or_passed_over():
    Path("docs/sports").mkdir(parents=True)
    Path("docs/sports/a.txt").write_text("Late goal")
    Path("docs/sports/b.bin").write_bytes(bytes(range(256)) * 9)
    Path("docs/loose.txt").write_text("No label")
    with pytest.warns(UserWarning, match="passed over loose.txt"):
        good, bad = newsclf.read(Path("docs"), labelled=True)
    assert (good.text, good.label, good.problem, bad.text) == ("Late goal", "sports", None, "")
    assert newsclf.load("sports").classify(bad).note == bad.problem
    with pytest.raises(newsclf.NewsclfError, match="no such file"):
        newsclf.read("nowhere")


@pytest.mark.parametrize(
    "held_in",
    [
        iter,
        lambda items: np.array(items, object),
        lambda items: pd.Series(items, index=range(len(items), 0, -1)),
        lambda items: pd.Series(items, dtype="string"),
        lambda items: pd.Series(items, dtype="category"),
    ],
)
def test_any_column_serves_and_a_gap_is_blank(news, model, held_in):
    with pytest.warns(UserWarning, match="Left out 1 record") as said:
        again = newsclf.train(held_in([*news.text, None, "Zzyzx"]), held_in([*news.label, "other", None]))
    assert "blank_label=" in str(said[1].message)
    assert said[1].filename == __file__
    assert again.classify_many(held_in(["goal", None])) == model.classify_many(["goal", ""])


def test_clean_data_gets_no_warning(news, model):
    with warnings.catch_warnings(action="error"):
        examples = list(newsclf.read(NEWS, labelled=True))
        newsclf.train(examples).evaluate(news.text.to_numpy(str), news.label.to_numpy(str))
        model.learn(["Zzyzx"], ["sports"]).forget(["zzyzx"]).at_threshold(np.float32(0.75)).save("a.model")
    assert newsclf.load("a.model").inspect()["threshold"] == 0.75


def test_slips_are_refused(news, model):
    slips = {
        "a table, but .* Give one column": lambda: model.classify_many(news),
        r"frame\['text'\]": lambda: newsclf.train(news[["text"]], news.label),
        "texts but 1 label": lambda: model.evaluate(news.text, ["sports"]),
        "Give the labels": lambda: newsclf.train(news.text),
        "not one str": lambda: model.learn(["Late goal"], "sports"),
        "To judge one": lambda: model.forget("Late goal"),
        "no label football": lambda: model.learn(["Late goal"], ["football"]),
        "step_size= needs": lambda: newsclf.train(news.text, news.label, step_size=1),
        "weight": lambda: newsclf.train(news.text, news.label, weights=[1, 2]),
    }
    for message, slip in slips.items():
        with pytest.raises((TypeError, newsclf.NewsclfError), match=message):
            slip()


def test_learning_gives_a_new_model_and_forgetting_the_old(model):
    texts = ["Gryffindor shares the snitch", "The coach of the bank"]
    mine = model.learn(texts, ["Sports", "other"])
    assert [one.label for one in mine.classify_many(texts)] == ["sports", "other"]
    assert (len(mine.corrections), model.corrections) == (2, ())
    first, second = mine.corrections
    assert mine.forget(id=first.id).corrections == mine.forget([first]).corrections == (second,)
    assert model.learn(texts[::-1], ["other", "sports"]).corrections == mine.corrections
    assert model.learn(mine.corrections).corrections == mine.corrections
    assert mine.forget(all=True).classify_many(texts) == model.classify_many(texts)


def test_models_are_compared_and_files_sorted_as_by_the_commands(model):
    model.save("old.model")
    new = model.at_threshold(0.9).save("new.model")
    compared = as_json(new.compare(model, newsclf.read(NEWS, labelled=True)))
    printed = run_json("evaluate", "-m", "old.model", "-m", "new.model", NEWS)
    assert (compared["fixed"], compared["broke"]) == (printed["fixed"], printed["broke"]) != (0, 0)

    Path("inbox").mkdir()
    Path("inbox/a.txt").write_text("The coach said the team won the match with a late goal in the cup final")
    assert newsclf.load("sports").sort("inbox", to="sorted") == {"inbox/a.txt": [Path("sorted/sports/a.txt")]}
    assert "Nothing new" in run("sort", "inbox", "--to", "sorted").stderr


def test_a_table_of_numbers_is_a_frame_an_array_or_rows(numbers):
    numbers.to_csv("people.csv", index=False)
    run("train", "people.csv", "-o", "people.model")
    wanted = [row["probabilities"] for row in run_jsonl("classify", "-m", "people.model", "people.csv")]
    features = numbers.drop(columns="label")
    named, bare = newsclf.train(features, numbers.label), newsclf.train(features.to_numpy(), numbers.label)
    for results in (
        named.classify_many(numbers[["town", "label", "income", "age"]]),
        named.classify_many(features.to_dict("records")),
        named.classify_many(newsclf.read("people.csv", model=named)),
        [named.classify(row) for _, row in features.iterrows()],
        bare.classify_many(features.to_numpy().tolist()),
        newsclf.train(newsclf.read("people.csv", labelled=True)).classify_many(features),
    ):
        assert [result.probabilities for result in results] == wanted
    named.save("named.model")
    assert run_json("evaluate", "-m", "named.model", "people.csv")["accuracy"] > 0.8
    for wrong in ([[30, 50]], features[["age"]], ["a text"]):
        with pytest.raises(newsclf.NewsclfError, match=r"column|model of text"):
            named.classify_many(wrong)


def test_a_weight_of_two_is_a_repeated_row(numbers):
    rows, labels = numbers[["age", "income"]][3:], numbers.label[3:]
    weights = np.arange(len(rows)) % 3
    weighed = newsclf.train(rows, labels, weights=iter(weights), plain=True)
    repeated = newsclf.train(rows.loc[rows.index.repeat(weights)], labels.repeat(weights), plain=True)
    assert weighed.inspect()["weights"] == pytest.approx(repeated.inspect()["weights"], rel=1e-5)


def test_tags_are_lists_or_columns_and_can_be_audited():
    tags = [["grain"], ["grain", "trade"], ["trade"], []] * 20
    words = {"grain": "wheat harvest", "trade": "export tariff"}
    texts = [f"{' '.join(map(words.get, own))} news {chr(97 + row // 4) * 3}" for row, own in enumerate(tags)]
    model = newsclf.train(texts, tags)
    columns = pd.DataFrame([{tag: int(tag in own) for tag in words} for own in tags])
    assert newsclf.train(texts, columns).classify_many(texts) == model.classify_many(texts)
    assert [sorted(result.labels) for result in model.classify_many(texts)] == tags
    assert model.evaluate(texts, tags).micro_f1 == 1
    mine = model.learn(["Zzyzx", texts[0]], [{"grain", "trade"}, []])
    assert [sorted(one.labels) for one in mine.classify_many(["Zzyzx", texts[0]])] == [tags[1], []]

    slipped = [*texts, texts[1]], [*tags, ["grain"]]
    with pytest.warns(UserWarning, match="as tags"):
        suspect, conflict, *_ = newsclf.audit(*slipped)
    assert (suspect["index"], suspect["label"], suspect["suggested"]) == (80, ["grain"], ["grain", "trade"])
    assert [copy["label"] for copy in conflict["copies"]] == [["grain", "trade"], ["grain"]]
    pd.DataFrame({"text": slipped[0], "tags": slipped[1]}).to_json("a.jsonl", orient="records", lines=True)
    assert "a.jsonl:81 is grain, but looks" in run("audit", "a.jsonl").stdout


def test_an_audit_points_at_the_example_even_where_all_have_one_source():
    examples = [
        newsclf.Document("all.json:1", one.text, one.label) for one in newsclf.read(NEWS, labelled=True)
    ]
    findings = [finding for finding in newsclf.audit(examples[::3], jobs=1) if finding["kind"] == "suspect"]
    assert findings and all(examples[::3][one["index"]].text.startswith(one["text"][:20]) for one in findings)


def test_no_report_or_table_replaces_a_model(news, model):
    taught = model.learn(["Gryffindor catch the snitch"], ["sports"]).save("mine")
    for slip in (
        lambda: taught.export("mine"),
        lambda: taught.evaluate(news.text, news.label, report="mine"),
        lambda: newsclf.train(news.text, news.label, report="mine"),
    ):
        with pytest.raises(newsclf.NewsclfError, match="mine is not known to be an earlier"):
            slip()
    assert newsclf.load("mine").corrections == taught.corrections


def test_a_pickle_holds_the_model_and_not_its_training_texts(news, model):
    pickled = pickle.dumps(model)
    assert news.text.iloc[0].encode() not in pickled
    again = pickle.loads(pickled)
    assert (again.classify("goal"), again.held_out.accuracy) == (
        model.classify("goal"),
        model.held_out.accuracy,
    )


def test_a_notebook_shows_users_text_as_text(news):
    tag = "<img src=x onerror=alert(1)>"
    labels = news.label.replace({"sports": tag})
    model = newsclf.train(news.text, labels)
    document = newsclf.Document(tag, f"The coach {tag} won the match")
    for shown in (model, model.held_out, model.classify(document), model.explain(document)):
        page = BeautifulSoup(shown._repr_html_(), "html.parser")
        assert not page.find_all("img")
        assert tag in page.get_text()
    assert "No label" in model.explain(None)._repr_html_()


def test_each_tier_imports_only_what_it_needs():
    script = """if True:
        import sys, newsclf
        assert "numpy" not in sys.modules
        newsclf.load("sports").explain("goal")._repr_html_()
        assert not {"scipy", "sklearn", "pandas", "click"} & sys.modules.keys()
        assert all(getattr(newsclf, name) for name in newsclf.__all__)"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_held_out_figures_follow_the_threshold(news, model):
    strict = model.at_threshold(0.9999)
    assert strict.held_out.threshold == 0.9999
    assert strict.held_out.recall < model.held_out.recall
    assert strict.held_out.accuracy == strict.inspect()["held_out_accuracy"] < model.held_out.accuracy
    assert strict.at_threshold(0.5).held_out.accuracy == model.held_out.accuracy
    strict.save("strict.model")
    assert newsclf.load("strict.model").held_out.accuracy == strict.held_out.accuracy
    assert newsclf.load("strict.model").at_threshold(0.5).held_out is None
    assert model.learn(["Zzyzx wins"], ["sports"]).at_threshold(0.6).held_out is None


def test_weights_that_add_up_to_one_give_the_same_model_as_none(news, model):
    weighed = newsclf.train(news.text, news.label, np.full(len(news), 1 / len(news)))
    chances = [[one.probability for one in own.classify_many(news.text)] for own in (weighed, model)]
    assert chances[0] == pytest.approx(chances[1], abs=0.01)


def test_training_in_threads_leaves_blas_as_it_was(news):
    script = """if True:
        import sys, warnings, newsclf, scipy.linalg
        from concurrent.futures import ThreadPoolExecutor
        from threadpoolctl import threadpool_info, threadpool_limits
        warnings.simplefilter("ignore")
        examples = list(newsclf.read(sys.argv[1], labelled=True))
        threadpool_limits(2)
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(newsclf.train, [examples[::40], examples[::8]]))
        print({pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"})"""
    assert subprocess.check_output([sys.executable, "-c", script, NEWS]).strip() == b"{2}"


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc where it put an array")
def test_loading_a_model_leaves_the_hosts_large_arrays_off_the_heap():
    """One on the heap would stay in the process after it was freed."""
    script = """if True:
        import ctypes, newsclf, numpy
        newsclf.load("sports").classify("goal")
        array, libc = numpy.empty(24 << 20, numpy.uint8), ctypes.CDLL(None)
        libc.sbrk.restype = ctypes.c_void_p
        print(array.ctypes.data > libc.sbrk(0))"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"True"
