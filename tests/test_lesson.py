"""Runs the lesson's own commands, and holds its figures in step with what they give."""

import contextlib
import re
import runpy
import shlex

import numpy as np
import pytest
from conftest import ROOT, run, run_json
from matplotlib.image import imread

PAGE = (ROOT / "docs/lesson.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def figures(first_heading):
    """The rows of the page's table with this first heading, by their first cell."""
    body = re.search(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", PAGE, re.MULTILINE)[1]
    rows = [re.findall(r"[\w.-]+", line) for line in body.replace("−", "-").splitlines()]
    return {name: [float(cell) for cell in cells] for name, *cells in rows}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the page's commands have run."""
    folder = tmp_path_factory.mktemp("lesson")
    (folder / "corpora").symlink_to(ROOT / "corpora")
    with contextlib.chdir(folder):
        for command in "".join(blocks("sh")).splitlines():
            assert "Warning" not in run(*shlex.split(command.removeprefix("newsclf "))).stderr
    return folder


def test_the_points_are_what_their_script_writes(capsys):
    runpy.run_path(str(ROOT / "corpora/make_points.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "corpora/points.csv").read_text()


@pytest.mark.parametrize("solver", ["batch", "stochastic", "decaying", "newton"])
def test_the_solvers_figures(folder, solver):
    model = folder / f"{solver}.model"
    facts = run_json("inspect", "-m", model)
    printed = run("evaluate", "-m", model, folder / "corpora/points.csv").stdout
    errors, loss = map(float, re.search(r"(\d+) errors;.*Log loss +([\d.]+)", printed, re.DOTALL).groups())
    found = [facts["bias"], *facts["weights"], facts["ascent"]["log_likelihood"][-1], loss, errors]
    assert found == pytest.approx(figures("solver")[solver], abs=0.006)


def test_the_held_out_errors(folder):
    arguments = folder / "corpora/points.csv", "--plain", "-o", folder / "newton.model"
    assert f"other errors, {run_json('train', *arguments)['errors']} for `newton`" in PAGE


def test_scaled_batch_ascent_takes_about_a_dozen_passes(folder):
    ascent = run_json("inspect", "-m", folder / "scaled.model")["ascent"]
    assert ascent["converged"]
    assert len(ascent["log_likelihood"]) < 18


def test_the_commands_draw_the_pages_pictures(folder):
    names = re.findall(r"\(images/(.+?)\)", PAGE)
    assert sorted(names) == sorted(path.name for path in folder.glob("*.png"))
    for name in names:
        assert imread(folder / name).shape == imread(ROOT / "docs/images" / name).shape


def test_the_textbooks_loop_on_text_is_what_the_command_runs(folder, capsys):
    code, _ = blocks("python")
    with contextlib.chdir(folder):
        exec(code, {})
    own, commands = map(float, capsys.readouterr().out.split())
    assert own == pytest.approx(commands, abs=1e-5)
    assert own > 0


def test_the_held_out_errors_on_text(folder):
    train = "train", folder / "corpora/sports/en-news.tsv", "-o", folder / "counts.model"
    plain, default = (run_json(*train, *more)["errors"] for more in (["--plain", "--solver", "batch"], []))
    assert f"makes {plain} held-out errors" in PAGE
    assert f"makes {default}." in PAGE


def test_each_further_mention_adds_less(folder, capsys):
    _, code = blocks("python")
    with contextlib.chdir(folder):
        exec(code)
    _, scores, percentages = np.loadtxt(capsys.readouterr().out.replace("%", "").splitlines()).T
    stated_scores, stated_percentages = np.array(list(figures("mentions").values())).T
    assert scores == pytest.approx(stated_scores, abs=0.1)
    assert percentages == pytest.approx(stated_percentages, abs=2)
    assert percentages[0] < 50 < percentages[1] < 99 < percentages[-1]
    for values in (scores[:4], percentages[:4]):  # the later steps are lost in the rounding
        assert (np.diff(values) > 0).all()
        assert (np.diff(values, 2) < 0).all()
