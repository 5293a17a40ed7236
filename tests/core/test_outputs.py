"""Every output, of a command or a Python call: which file it may replace, and who may read it."""

import os
import shutil
import stat
from pathlib import Path

import mailbag
import openpyxl
import pytest
from conftest import ROOT, run, run_process

import newsclf

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")

DATA = "in/data.tsv"
WRITERS = {
    "out.csv": lambda to: run("classify", "-m", "my.model", DATA, "--keep", "text", "-o", to),
    "out.jsonl": lambda to: run("classify", "-m", "my.model", "in", "--rank", "sports", "-o", to),
    "out.xlsx": lambda to: run("classify", "-m", "my.model", DATA, "-o", to),
    "evaluate.html": lambda to: run("evaluate", "-m", "my.model", DATA, "--report", to),
    "train.html": lambda to: run("train", DATA, "-o", "trained.model", "--report", to),
    "python.html": lambda to: newsclf.load("my.model").evaluate(examples(), report=to),
    "out.png": lambda to: run("plot", "-m", "my.model", DATA, "-o", to),
    "out.svg": lambda to: run("plot", "-m", "my.model", DATA, "-o", to),
    "export.csv": lambda to: newsclf.load("my.model").learn(examples()).export(to),
    "train.model": lambda to: run("train", DATA, "-o", to),
    "learn.model": lambda to: run("learn", "-m", "my.model", DATA, "-o", to),
    "start.model": lambda to: run("start", DATA, "--topic", "sports", "-o", to),
    "python.model": lambda to: newsclf.train(examples()).at_threshold(0.6).save(to),
}


def examples():
    return newsclf.read(DATA, labelled=True)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.fixture(autouse=True)
def folder(sports_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    Path("in").mkdir()
    lines = (ROOT / "corpora/sports/en-news.tsv").read_text("utf-8").splitlines(keepends=True)
    Path(DATA).write_text("".join(lines[::30]), "utf-8")
    shutil.copyfile(sports_model, "my.model")
    yield
    os.umask(umask)


def refusal(write, path):
    """Give the message of a command or call that must fail, and leave the file as it was."""
    before = Path(path).read_bytes()
    with pytest.raises((newsclf.NewsclfError, AssertionError)) as raised:  # `run` asserts exit status 0
        write(path)
    assert Path(path).read_bytes() == before
    return str(raised.value)


@posix
@pytest.mark.parametrize("name", WRITERS)
def test_an_output_replaces_only_its_own_kind_and_is_as_private_as_its_text(name):
    write = WRITERS[name]
    Path(name).write_text('{"text": "Hours of work", "label": "sports"}\n')
    assert "is not " in refusal(write, name)
    Path(name).unlink()
    write(name)
    assert mode(name) == 0o644
    Path(DATA).chmod(0o640)
    Path("my.model").chmod(0o644)
    write(name)
    assert mode(name) == 0o600


def test_a_report_whose_name_was_forgotten_spares_the_first_data_file():
    shutil.copy(DATA, "first.tsv")
    said = run("evaluate", "-m", "my.model", "--report", "first.tsv", DATA, status=1).stderr
    assert "first.tsv is not known to be an earlier report" in said
    assert Path("first.tsv").read_bytes() == Path(DATA).read_bytes()


def test_a_table_with_the_longest_name_is_written_again():
    for _ in range(2):
        WRITERS["out.csv"]("é" * 125 + ".csv")


def test_results_and_exports_do_not_replace_each_other():
    WRITERS["out.csv"]("results.csv")
    WRITERS["export.csv"]("export.csv")
    assert "earlier export" in refusal(WRITERS["export.csv"], "results.csv")
    assert "earlier table of results" in refusal(WRITERS["out.csv"], "export.csv")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "export.csv"])
def test_a_table_that_someone_edited_is_not_replaced(name):
    WRITERS[name](name)
    if name.endswith(".xlsx"):
        book = openpyxl.load_workbook(name)
        book.active["B2"] = "cricket"
        book.save(name)
    else:
        head, label, tail = Path(name).read_bytes().rpartition(b"other")
        Path(name).write_bytes(head + label.upper() + tail)
    assert "has been changed since newsclf wrote it" in refusal(WRITERS[name], name)


def test_a_table_that_is_saved_during_the_run_is_not_replaced(monkeypatch):
    from newsclf.model.linear import LinearModel

    def judge_while_someone_saves(model, documents):
        Path("out.csv").write_text("my own notes")
        return judge(model, documents)

    WRITERS["out.csv"]("out.csv")
    judge = LinearModel.judge
    monkeypatch.setattr(LinearModel, "judge", judge_while_someone_saves)
    run("classify", DATA, "-o", "out.csv", status=1)
    assert Path("out.csv").read_text() == "my own notes"


@pytest.mark.parametrize("form", ["csv", "jsonl", "json", "xlsx"])
def test_an_export_is_replaced_only_by_one_that_holds_all_its_documents(form):
    def export(status=0):
        return run("export", "-m", "my.model", "-o", f"backup.{form}", status=status).stderr

    run("learn", "-m", "my.model", "sports=-", input="=The snitch is caught")
    export()
    run("learn", "-m", "my.model", "other=-", input="=The snitch is caught")
    run("learn", "-m", "my.model", "sports=-", input="A bludger hits the seeker")
    assert "Wrote 2 corrections" in export()
    run("forget", "-m", "my.model", "--all")
    run("learn", "-m", "my.model", "other=-", input="Rates rise")
    assert "holds 2 corrections that the model doesn't" in export(status=1)
    run("learn", "-m", "my.model", f"backup.{form}")
    assert "Wrote 3 corrections" in export()


@posix
def test_a_closed_folder_keeps_its_text_private_unless_the_output_is_in_it_too():
    Path("in").chmod(0o700)
    Path("link.tsv").symlink_to(DATA)
    shutil.make_archive("in/all", "zip", "in", "data.tsv")
    for number, source in enumerate(["in", DATA, "link.tsv", "in/all.zip"]):
        run("classify", source, "--keep", "text", "-o", f"{number}.csv")
        assert mode(f"{number}.csv") == 0o600
    run("classify", DATA, "-o", "in/beside.csv")
    assert mode("in/beside.csv") == 0o644


@posix
def test_one_private_file_among_many_makes_the_results_private():
    for number in range(1200):
        Path(f"in/{number:04}.txt").write_text("Late goal wins the derby")
    Path("in/1100.txt").chmod(0o600)
    run_process("classify", "in", "--jobs", 2, "-o", "out.csv")
    assert mode("out.csv") == 0o600


@posix
def test_learning_private_text_closes_a_model_that_everyone_could_read():
    Path("diary.txt").write_text("Dear diary, I missed the penalty")
    Path("diary.txt").chmod(0o600)
    with Path("diary.txt").open() as redirected:
        said = run_process("learn", "-m", "my.model", "sports=-", stdin=redirected).stderr
    assert (mode("my.model"), b"its owner's alone" in said) == (0o600, True)
    newsclf.load("sports").learn(newsclf.load("my.model").corrections).export("copy.csv")
    run("evaluate", "-m", "my.model", DATA, "--report", "terms.html")
    assert (mode("copy.csv"), mode("terms.html")) == (0o600, 0o600)


@posix
def test_mail_is_private_however_it_comes():
    run("classify", "--keep", "text", "-o", "out.csv", input=mailbag.message("ham"))
    assert mode("out.csv") == 0o600
