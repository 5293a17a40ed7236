"""Tables of numbers and categories, as people save them, through the command line."""

import csv

import numpy as np
import pytest
from conftest import ROOT, run, run_json, run_jsonl
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

POINTS = ROOT / "corpora/points.csv"
HEADER = ["age", "income", "city", "bought"]


def customers(count=200):
    random = np.random.default_rng(0)
    rows = []
    for _ in range(count):
        age, income = int(random.integers(18, 80)), int(random.integers(1000, 9000))
        city = ["Oslo", "Lima", "北京"][random.integers(3)]
        score = (age - 50) / 8 + (income - 5000) / 1500 + 3 * (city == "Lima") - 1.5
        rows.append([age, income, city, "yes" if score > random.logistic() else "no"])
    return rows


ROWS = customers()


@pytest.fixture
def table(tmp_path):
    def write(rows, name="table.csv", **dialect):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream, **dialect).writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def model(tmp_path):
    return tmp_path / "a.model"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """The model of the clean table, and its probability for each row."""
    data, model = (tmp_path_factory.mktemp("clean") / name for name in ("a.csv", "a.model"))
    data.write_text("".join(",".join(map(str, row)) + "\n" for row in [HEADER, *ROWS]), encoding="utf-8")
    run("train", data, "-o", model)
    return model, chances(model, data)


def chances(model, data):
    return [result["probabilities"]["yes"] for result in run_jsonl("classify", "-m", model, data)]


def picked(*places, header=True):
    return [[row[place] for place in places] for row in [HEADER] * header + ROWS]


def with_column(name, cell, rows=None):
    head, *rows = rows or [HEADER, *ROWS]
    return [[name, *head], *([cell(number), *row] for number, row in enumerate(rows, 1))]


def with_cells(place, change):
    return [HEADER, *([*row[:place], change(row[place]), *row[place + 1 :]] for row in ROWS)]


def test_probabilities_are_scikit_learns_with_scaling(clean):
    numbers = StandardScaler().fit_transform([row[:2] for row in ROWS])
    values = np.hstack([numbers, [[row[2] == city for city in ("Oslo", "Lima", "北京")] for row in ROWS]])
    peer = LogisticRegression(tol=1e-9).fit(values, [row[3] for row in ROWS])
    assert clean[1] == pytest.approx(peer.predict_proba(values)[:, 1], abs=1e-4)


def test_weights_are_in_the_tables_own_units(clean):
    facts = run_json("inspect", "-m", clean[0])
    assert facts["columns"] == ["age", "income", "city=lima", "city=oslo", "city=北京"]
    age, income, city, _ = ROWS[0]
    weights = dict(zip(facts["columns"], facts["weights"], strict=True))
    score = (
        facts["bias"] + age * weights["age"] + income * weights["income"] + weights[f"city={city.lower()}"]
    )
    assert facts["positive"] == "yes"
    assert 1 / (1 + np.exp(-score)) == pytest.approx(clean[1][0])


def test_horse_colic(shared, model):
    run("train", shared / "corpora/mlia/horseColicTraining.txt", "-o", model)
    scores = run_json("evaluate", "-m", model, shared / "corpora/mlia/horseColicTest.txt")
    assert scores["documents"] == 67
    assert 18 <= scores["errors"] <= 20


SAVED = {
    "no header": (picked(0, 1, 2, 3, header=False), []),
    "label first": (picked(3, 0, 1, 2), ["--label-column", "bought"]),
    "label first, no header": (picked(3, 0, 1, 2, header=False), ["--label-column", 1]),
    "label inside, no header": (picked(0, 3, 1, 2, header=False), ["--label-column", 2]),
    "label by its name": ([["Label", *HEADER[:3]], *picked(3, 0, 1, 2, header=False)], []),
    "numbered ids": (with_column("CustomerId", lambda number: 1000 + 7 * number), []),
    "coded ids": (with_column("ref", lambda number: f"A-{number:x}"), []),
    "row numbers": (with_column("", int), []),
    "row numbers, no header": (with_column("", int)[1:], []),
    "a constant": (with_column("rate", lambda _: 1e20 / 3), []),
    "an empty column": (with_column("notes", lambda _: ""), []),
    "huge units": (with_cells(1, lambda income: income * 1e200), []),
    "tiny units": (with_cells(1, lambda income: income * 1e-200), []),
    "far from zero": (with_cells(0, lambda age: age + 1_700_000_000), []),
    "prices": (with_cells(1, lambda income: f"${income:,}.00"), []),
    "percentages": (with_cells(0, lambda age: f"{age}%"), []),
    "spaces and capitals": (with_cells(2, lambda city: f" {city.upper()}"), []),
}


@pytest.mark.parametrize(("rows", "options"), SAVED.values(), ids=SAVED)
def test_any_way_of_saving_gives_the_same_model_which_takes_the_same_file(clean, table, model, rows, options):
    data = table(rows)
    run("train", data, *options, "-o", model)
    assert chances(model, data) == pytest.approx(clean[1], abs=1e-5)
    errors = sum((chance >= 0.5) != (row[3] == "yes") for chance, row in zip(clean[1], ROWS, strict=True))
    assert run_json("evaluate", "-m", model, data)["errors"] == errors


NEW = {
    "no label": picked(0, 1, 2),
    "no header": picked(0, 1, 2, 3, header=False),
    "neither": picked(0, 1, 2, header=False),
    "reordered": picked(2, 3, 1, 0),
    "reordered, no label": picked(2, 1, 0),
    "other columns": with_column("note", lambda _: "rang us twice last week", with_column("id", int)),
    "other spelling": [["AGE", " Income", "City"], *picked(0, 1, 2, header=False)],
}


@pytest.mark.parametrize("rows", NEW.values(), ids=NEW)
def test_new_tables_are_matched_by_name_or_by_place(clean, table, rows):
    assert chances(clean[0], table(rows, "new.tsv", delimiter="\t")) == pytest.approx(clean[1])


def test_evaluate_finds_the_label_among_reordered_and_extra_columns(clean, table):
    usual = run_json("evaluate", "-m", clean[0], table(picked(0, 1, 2, 3)))
    assert run_json("evaluate", "-m", clean[0], table(with_column("id", int, picked(2, 3, 1, 0)))) == usual


def test_an_id_is_reported_and_not_needed_again(clean, table, model):
    by_label = sorted(ROWS, key=lambda row: row[3])  # so that the id would give the label away
    done = run("train", table(with_column("id", int, [HEADER, *by_label])), "-o", model)
    assert "Left out id" in done.stderr
    assert chances(model, table(picked(0, 1, 2))) == pytest.approx(clean[1])


def test_the_order_of_the_rows_changes_no_byte(clean, table, model):
    run("train", table([HEADER, *ROWS[::-1]]), "-o", model)
    assert model.read_bytes() == clean[0].read_bytes()


@pytest.mark.parametrize("gap", ["", "?", "NA", "nan", "None"])
def test_a_missing_number_is_the_mean(table, model, gap):
    ages = [gap if number % 5 == 0 else row[0] for number, row in enumerate(ROWS)]
    run(
        "train", table([HEADER, *([age, *row[1:]] for age, row in zip(ages, ROWS, strict=True))]), "-o", model
    )
    mean = np.mean([age for age in ages if age != gap])
    missing, usual = chances(model, table([HEADER[:3], [gap, 4000, "Oslo"], [mean, 4000, "Oslo"]]))
    assert missing == pytest.approx(usual)


def test_a_new_or_missing_category_leans_no_way(clean, table):
    cities = ["Oslo", "Paris", "", "Lima"]
    oslo, new, missing, lima = chances(clean[0], table([HEADER[:3], *([50, 5000, city] for city in cities)]))
    assert oslo < new == missing < lima


def test_a_typo_among_numbers_stops_training_and_names_its_line(table, model):
    data = table([HEADER, *ROWS[:50], ["4o", 5000, "Oslo", "no"], *ROWS[50:]])
    assert f"{data}:52: '4o' is not a number" in run("train", data, "-o", model, status=1).stderr


def test_a_bad_row_gets_no_label_and_the_rest_are_scored(clean, table):
    data = table([HEADER[:3], *(row[:3] for row in ROWS[:9]), ["4o", 1, "Oslo"], [1e308, 1, "Oslo"], [7]])
    results = run_jsonl("classify", "-m", clean[0], data, status=3)
    assert [result["label"] is None for result in results] == [False] * 9 + [True] * 3
    assert results[9]["note"] == "'4o' in column age is not a number"


@pytest.mark.parametrize(
    ("command", "rows", "cause"),
    [
        ("classify", picked(0, 2, 3), "no column 'income'"),
        ("classify", picked(0, 1, header=False), "the model takes 3"),
        ("evaluate", picked(0, 1, 2), "no column 'bought'"),
    ],
)
def test_a_table_that_lacks_a_column_is_refused(clean, table, command, rows, cause):
    assert cause in run(command, "-m", clean[0], table(rows), status=1).stderr


@pytest.mark.parametrize("command", [["evaluate"], ["plot", "-o", "picture.svg"]])
def test_a_bad_row_among_labelled_ones_is_named(clean, table, command, save):
    data = table([HEADER, *ROWS[:30], ["old", *ROWS[0][1:]]])
    said = run(*command, "-m", clean[0], data, status=3).stderr
    assert f"Gave no answer for 1 record: 'old' in column age is not a number, at {data}:32." in said


def test_a_name_alone_does_not_make_an_id(table, model):
    rows = with_column("index", lambda n: n / 7, with_column("row", lambda n: n % 3, picked(0, 3)))
    run("train", table(with_column("shop_id", lambda n: n % 2, rows)), "-o", model)
    assert run_json("inspect", "-m", model)["columns"] == ["shop_id=0", "shop_id=1", "index", "row", "age"]


def test_a_column_of_ticks_and_blanks_is_learnt(table, model):
    rows = [["member", "age", "bought"], *(["1" * (row[3] == "yes"), row[0], row[3]] for row in ROWS)]
    assert run_json("train", table(rows), "-o", model)["accuracy"] == 1


def test_names_that_end_alike_are_told_apart(clean, table, model):
    data = table([["a.x", "b.x", "c.x", "d.x"], *ROWS])
    run("train", data, "-o", model)
    assert run_json("evaluate", "-m", model, data) == run_json(
        "evaluate", "-m", clean[0], table([HEADER, *ROWS], "b.csv")
    )


def test_ids_alone_are_nothing_to_learn_from(table, model):
    assert (
        "no column to learn"
        in run("train", table(with_column("id", int, picked(3))), "-o", model, status=1).stderr
    )


def test_rows_that_are_equal_by_chance_are_not_held_out_together(table, model):
    rows = [[colour, "warm" if colour in "ro" else "cold"] for colour in "robgv" * 40]
    assert run_json("train", table([["colour", "feel"], *rows]), "-o", model)["accuracy"] == 1


def test_copies_of_rows_do_not_flatter_the_score(table, model):
    random = np.random.default_rng(0)
    noise = [[*random.normal(size=40).round(3), number % 2] for number in range(40)]
    assert run_json("train", table(noise * 5), "-o", model)["accuracy"] < 0.75


def test_many_labels(table, model):
    random = np.random.default_rng(0)
    centres = 5 * random.normal(size=(30, 8))
    data = table([[*(centres[n % 30] + random.normal(size=8)), f"kind{n % 30}"] for n in range(600)])
    assert run_json("train", data, "-o", model)["accuracy"] > 0.95
    assert run_jsonl("classify", "-m", model, data)[7]["label"] == "kind7"
    assert len(run_json("inspect", "-m", model)["weights"]["kind7"]) == 8


@pytest.mark.parametrize(
    "arguments",
    [
        ["classify", "--text", "a late goal"],
        ["explain", "--text", "a late goal"],
        ["explain", POINTS],
        ["learn", f"yes={ROOT / 'corpora/samples/articles'}"],
        ["forget", "--text", "a late goal"],
        ["serve", "--port", 0],
    ],
    ids=lambda arguments: arguments[0],
)
def test_commands_that_need_text_refuse_a_table_model(clean, arguments):
    assert "table of numbers" in run(*arguments, "-m", clean[0], status=1).stderr
