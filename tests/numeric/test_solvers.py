"""The three classic ascents and Newton's: the textbook's figures, and their own untuned steps."""

import numpy as np
import pytest
from conftest import ROOT, run, run_json
from scipy import sparse

from newsclf.numeric import textbook
from newsclf.numeric.ascent import Ascent
from newsclf.numeric.likelihood import Likelihood, Matrix
from newsclf.numeric.outputs import BINARY, SOFTMAX
from newsclf.training.trainer import SOLVERS

POINTS = ROOT / "corpora/points.csv"
CLASSIC = ["batch", "stochastic", "decaying"]
UNTUNED = [*CLASSIC, "batch --shrinking-step"]


@pytest.fixture
def model(tmp_path):
    return tmp_path / "a.model"


def line_of(model):
    facts = run_json("inspect", "-m", model)
    return [facts["bias"], *facts["weights"]]


def write(path, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path


@pytest.mark.parametrize(
    ("solver", "line", "within", "errors"),
    [
        ("batch", [4.12414349, 0.48007329, -0.6168482], 1e-7, 4),
        ("stochastic", [9.55333325, 0.87771989, -1.36118565], 1e-7, None),
        ("decaying", [14.0, 1.2, -1.9], 0.15, 5),
        ("newton", [14.75214744, 1.25358296, -2.00267269], 1e-7, 5),
    ],
)
def test_the_textbook_figures(shared, model, solver, line, within, errors):
    points = shared / "corpora/mlia/testSet.txt"
    assert run_json("train", points, "--plain", "--solver", solver, "-o", model)["warnings"] == []
    assert line_of(model) == pytest.approx(line, rel=within)
    assert errors in (None, run_json("evaluate", "-m", model, points)["errors"])


def test_the_shrinking_step_is_the_textbooks(model):
    table = np.loadtxt(POINTS, delimiter=",", skiprows=1)
    x, y = np.column_stack([np.ones(len(table)), table[:, :2]]), table[:, 2]
    w = np.ones(3)
    for i in range(1, 6):
        w += (0.001 + 1 / i) * x.T @ (y - (1 + np.tanh(x @ w / 2)) / 2)
    run("train", POINTS, "--plain", "--solver", "batch", "--shrinking-step", "--steps", 5, "-o", model)
    assert line_of(model) == pytest.approx(w)


def test_the_decaying_rule_visits_every_row_once_a_pass():
    """Each row has a column of its own, and an offset that makes its residual 1. A weight sums its steps."""
    rows = 50
    likelihood = Likelihood(
        Matrix(sparse.eye_array(rows), constant=0), np.ones((rows, 1)), BINARY, offset=-1000.0
    )
    one, two = (textbook.decaying(likelihood, Ascent(steps=n)).weights[:-1, 0] for n in (1, 2))
    for number, steps in enumerate([one, two - one]):
        assert sorted(steps, reverse=True) == pytest.approx(4 / (1 + number + np.arange(rows)) + 0.0001)
    assert list(np.argsort(-one)) not in (list(range(rows)), list(np.argsort(one - two)))


@pytest.mark.parametrize("penalty", [1.0, 300.0])
@pytest.mark.parametrize("labels", [2, 4])
@pytest.mark.parametrize("solver", UNTUNED)
def test_untuned_solvers_stop_near_the_top(solver, labels, penalty):
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 5)) + random.normal(size=(400, 1))
    answers = (values @ random.normal(size=(5, labels)) + random.gumbel(size=(400, labels))).argmax(axis=1)
    output = BINARY if labels == 2 else SOFTMAX
    likelihood = Likelihood(Matrix(values), output.targets(answers, labels).astype(float), output, penalty)
    start, *_, top = SOLVERS["newton"](likelihood, Ascent()).history
    fit = SOLVERS[solver.split()[0]](likelihood, Ascent(shrinking=" " in solver, tolerance=1e-4))
    assert fit.converged
    assert top - 0.02 * (top - start) < fit.history[-1] <= top + 1e-6


@pytest.fixture(scope="module")
def on_sms(shared, tmp_path_factory):
    model, corpus = tmp_path_factory.mktemp("sms") / "a.model", shared / "corpora/sms_spam"

    def measure(solver):
        run("train", corpus / "train.jsonl.gz", "--solver", *solver.split(), "-o", model)
        assert run_json("inspect", "-m", model)["ascent"]["converged"]
        return run_json("evaluate", "-m", model, corpus / "test.jsonl.gz")["errors"]

    return measure, measure("newton")


@pytest.mark.parametrize("solver", UNTUNED)
def test_untuned_solvers_match_newton_on_text(on_sms, solver):
    measure, newtons = on_sms
    assert measure(solver) <= max(1.1 * newtons, newtons + 3)


@pytest.mark.parametrize("plain", [[], ["--plain", "--steps", 30]], ids=["untuned", "plain"])
@pytest.mark.parametrize("solver", CLASSIC)
def test_text_with_three_labels(tmp_path, model, solver, plain):
    topics = {"food": "soup bread rice", "sport": "goal match coach", "weather": "rain wind snow"}
    rows = [
        (label, f"the {word} was there on {day} again")
        for label, words in topics.items()
        for word in words.split()
        for day in ("monday", "tuesday", "friday", "sunday")
    ]
    data = write(tmp_path / "a.csv", [("label", "text"), *rows])
    run("train", data, "--solver", solver, *plain, "-o", model)
    assert run_json("evaluate", "-m", model, data)["errors"] == 0


@pytest.mark.parametrize("plain", [[], ["--plain"]], ids=["scaled", "plain"])
@pytest.mark.parametrize("size", ["1000", "1e+300"])
@pytest.mark.parametrize("solver", CLASSIC)
def test_divergence_names_the_step_size(model, solver, size, plain):
    arguments = "--solver", solver, "--step-size", size, "--steps", 20, *plain
    assert f"step size of {size}" in run("train", POINTS, *arguments, "-o", model, status=1).stderr
    assert not model.exists()


@pytest.mark.parametrize("solver", CLASSIC)
@pytest.mark.parametrize("options", [[], ["--step-size", 0.005], ["--plain", "--steps", 10]], ids=str)
def test_labels_that_are_noise_are_no_divergence(tmp_path, model, solver, options):
    random = np.random.default_rng(1)
    data = write(tmp_path / "a.csv", [(*random.normal(size=2), row % 2) for row in range(200)])
    summary = run_json("train", data, "--label-column", 3, "--solver", solver, *options, "-o", model)
    assert all("no more accurate than always answering" in warning for warning in summary["warnings"])
    assert 0.35 < summary["accuracy"] < 0.65


def test_the_textbooks_step_on_unscaled_columns_gives_a_model_and_a_warning(shared, model):
    horses = shared / "corpora/mlia/horseColicTraining.txt"
    swinging, weak = run_json("train", horses, "--plain", "--solver", "batch", "-o", model)["warnings"]
    assert "swinging with a step size of 0.001" in swinging
    assert "no more accurate than always answering" in weak
    assert np.isfinite(line_of(model)).all()


@pytest.mark.parametrize("labels", [2, 3])
def test_plain_newton_ends_on_separable_rows(tmp_path, model, labels):
    data = write(tmp_path / "a.csv", [(row / 7, row * 5 % 11, row * labels // 60) for row in range(60)])
    run("train", data, "--plain", "-o", model)
    scores = run_json("evaluate", "-m", model, data)
    assert scores["errors"] == 0
    assert scores["log_loss"] < 1e-6


def test_plain_newton_finds_the_same_top_with_collinear_and_constant_columns(tmp_path, model):
    run("train", POINTS, "--plain", "-o", model)
    bias, study, sleep = line_of(model)
    table = np.loadtxt(POINTS, delimiter=",", skiprows=1)
    run(
        "train",
        write(tmp_path / "a.csv", [(a, b, 60 * a, 0.1, y) for a, b, y in table]),
        "--plain",
        "-o",
        model,
    )
    new_bias, hours, new_sleep, minutes, constant = line_of(model)
    assert [new_bias, hours + 60 * minutes, new_sleep, constant] == pytest.approx([bias, study, sleep, 0])
