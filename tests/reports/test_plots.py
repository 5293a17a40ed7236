"""The pictures: what they show, and how their files are written."""

import os
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT, run, run_json, run_process
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.image import imread
from reading import read_labelled

import newsclf
from newsclf.assessment.measuring import evaluate
from newsclf.readers import ReadOptions
from newsclf.reports import plots

POINTS = ROOT / "corpora/points.csv"
NEWS = ROOT / "corpora/sports/zh-hant.tsv"


@pytest.fixture(scope="module")
def points_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("plot") / "points.model"
    run("train", POINTS, "-o", path)
    return path


def drawn(model, data):
    evaluation = evaluate(model, read_labelled([str(data)], ReadOptions()).documents, None)
    axes = Figure().add_subplot()
    plots.draw_decision(axes, model, evaluation)
    return axes, evaluation


def ringed(axes):
    return np.asarray(
        next(marks for marks in axes.collections if marks.get_gid() == "mistakes").get_offsets()
    )


def words_in(svg):
    """matplotlib draws letters as shapes, and leaves each text beside them as a comment."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    return [node.text.strip() for node in ElementTree.parse(svg, parser).iter(ElementTree.Comment)]


@pytest.mark.parametrize("threshold", [0.5, 0.8])
def test_the_line_is_at_the_threshold_and_the_rings_are_on_the_mistakes(points_model, threshold):
    model = newsclf.load(points_model).at_threshold(threshold)
    axes, _ = drawn(model, POINTS)

    def chance(points):
        return 1 / (1 + np.exp(-points @ model.scorer.weights[:, 0] - model.scorer.bias))

    line = next(lines for lines in axes.collections if isinstance(lines, ContourSet))
    assert chance(line.get_paths()[0].vertices) == pytest.approx(threshold)
    table = np.loadtxt(POINTS, delimiter=",", skiprows=1)
    assert ringed(axes).tolist() == table[(chance(table[:, :2]) >= threshold) != table[:, 2], :2].tolist()
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("study", "sleep")


def test_text_is_drawn_at_its_scores(sports_model):
    axes, evaluation = drawn(newsclf.load(sports_model), NEWS)
    scores = evaluation.outcomes.scores
    for label in (0, 1):
        assert (
            axes.collections[label].get_offsets()[:, 0].tolist()
            == scores[evaluation.answers == label].tolist()
        )
    assert ringed(axes)[:, 0].tolist() == scores[evaluation.wrong].tolist()


def test_a_png_needs_no_screen(points_model, tmp_path):
    environment = os.environ | {"MPLBACKEND": "TkAgg", "DISPLAY": ""}
    done = run_process("plot", "-m", points_model, POINTS, "-o", tmp_path / "a.PNG", env=environment)
    assert imread(tmp_path / "a.PNG").shape[:2] == (750, 1200)
    assert len(done.stderr.splitlines()) == 1  # which columns were taken


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_many_labels_are_named_as_they_are_written(tmp_path, columns):
    labels = ["体育", "$5-$10", "_x^$", "<b>"]
    random = np.random.default_rng(0)
    rows = [[*map(str, random.normal(row % 4, 0.4, columns)), labels[row % 4]] for row in range(80)]
    data, model, picture = tmp_path / "a.csv", tmp_path / "a.model", tmp_path / "a.svg"
    data.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    run("train", data, "-o", model)
    run("plot", "-m", model, data, "-o", picture)
    errors = run_json("evaluate", "-m", model, data)["errors"]
    words = words_in(picture)
    assert {*labels[:3], "&lt;b&gt;"} <= set(words)
    assert any(word.startswith(f"{errors} mistake") for word in words)


def test_long_labels_differ_in_the_legend(tmp_path):
    rows = [f"{n % 2 + n / 50},Samples from the northern survey of plot {'AB'[n % 2]}" for n in range(40)]
    data, model, picture = tmp_path / "a.csv", tmp_path / "a.model", tmp_path / "a.svg"
    data.write_text("\n".join(["x,label", *rows]))
    run("train", data, "-o", model)
    run("plot", "-m", model, data, "-o", picture)
    assert {"…A", "…B"} <= set(words_in(picture))


def test_the_ascent_has_a_line_for_each_model(points_model, tmp_path):
    run("train", POINTS, "--solver", "batch", "--steps", 7, "-o", tmp_path / "b.model")
    models = {"a": newsclf.load(points_model), "b": newsclf.load(tmp_path / "b.model")}
    axes = Figure().add_subplot()
    plots.draw_ascents(axes, models)
    histories = [model.about["ascent"]["log_likelihood"] for model in models.values()]
    assert [list(line.get_ydata()) for line in axes.lines] == histories
    run("plot", "--ascent", "-m", points_model, "-m", tmp_path / "b.model", "-o", tmp_path / "a.svg")
    assert any(word.endswith("at pass 7") for word in words_in(tmp_path / "a.svg"))


def test_a_failure_leaves_the_old_picture(sports_model, tmp_path):
    run("plot", "--ascent", "-m", sports_model, "-o", tmp_path / "a.png")
    old = (tmp_path / "a.png").read_bytes()
    (tmp_path / "a.tsv").write_text("label\ttext\nsports\t!!!\nother\t???\n")
    done = run("plot", "-m", sports_model, tmp_path / "a.tsv", "-o", tmp_path / "a.png", status=1)
    assert "nothing to draw" in done.stderr
    assert {path.name for path in tmp_path.iterdir()} == {"a.png", "a.tsv"}
    assert (tmp_path / "a.png").read_bytes() == old


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([POINTS, "-o", "a.jpg"], ".png or .svg"),
        (["-o", "a.png"], "Give labelled examples"),
        (["--ascent", POINTS, "-o", "a.png"], "takes no data"),
        (["-m", "spam", POINTS, "-o", "a.png"], "Only --ascent"),
    ],
)
def test_wrong_usage(points_model, arguments, cause):
    assert cause in run("plot", "-m", points_model, *arguments, status=2).stderr
