"""The `classify` command: one result a record, in order, in forms that are safe to open."""

import csv
import io
import json
import os
import signal
import subprocess
import sys

import openpyxl
import psutil
import pytest
from conftest import NEWSCLF, ROOT, run, run_jsonl, run_process
from hypothesis import given
from hypothesis import strategies as st

ARTICLES = ROOT / "corpora/samples/articles"
GOAL, BANK = "Striker scores a late goal to win the cup final", "Central bank raises interest rates again"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, pipes and file names")


def rows(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    """Enough lines for several partitions."""
    path = tmp_path_factory.mktemp("big") / "big.txt"
    path.write_text("".join(f"{(GOAL, BANK, '', '国足 x')[n % 4]} {n}\n" for n in range(150_000)), "utf-8")
    return path


def test_a_folder_is_scored_in_order_with_the_shipped_model():
    result = run("classify", ARTICLES)
    found = rows(result.stdout)
    assert list(found[0]) == ["source", "label", "probability", "unsure", "note", "p_sports"]
    assert [row["source"] for row in found] == sorted(map(str, ARTICLES.iterdir()))
    sports = ("baseball", "basketball", "football", "tennis")
    assert all((row["label"] == "sports") == any(word in row["source"] for word in sports) for row in found)
    assert result.stderr == "8 documents: other (4) and sports (4).\n"


def test_the_shipped_spam_model_sorts_the_sample_messages():
    found = run_jsonl("classify", "-m", "spam", ROOT / "corpora/samples/messages")
    assert [row["label"] for row in found] == ["ham", "spam", "ham", "spam", "spam", "ham"]


def test_every_line_gets_one_result():
    lines = [GOAL, "", f"{BANK}\u2028{BANK}", f"{GOAL}\x85\x0c", f"{BANK}\0{BANK}"]
    found = run_jsonl("classify", "--lines", input="\n".join(lines).encode())
    assert [(row["source"], row["label"]) for row in found] == [
        ("-:1", "sports"), ("-:2", None), ("-:3", "other"), ("-:4", "sports"), ("-:5", "other"),
    ]  # fmt: skip


def test_rank_only_threshold_and_keep(tmp_path):
    table = tmp_path / "news.csv"
    table.write_text(f"id,label,text\na,x,{BANK}\nb,y,\nc,z,{GOAL}\nd,z,The team won\n")
    ranked = rows(run("classify", table, "--rank", "Sports", "--keep", "id,label").stdout)
    assert [(row["id"], row["input_label"]) for row in ranked] == [
        ("c", "z"),
        ("d", "z"),
        ("a", "x"),
        ("b", "y"),
    ]
    assert [row["id"] for row in run_jsonl("classify", table, "--only", "sports", "--keep", "id")] == [
        "c",
        "d",
    ]
    exact = ranked[0]["p_sports"]
    assert [
        row["source"] for row in run_jsonl("classify", table, "--only", "sports", "--threshold", exact)
    ] == [f"{table}:4"]
    assert "p_other" in run("classify", table, "--rank", "other").stdout
    assert "Its labels are other and sports" in run("classify", table, "--only", "golf", status=1).stderr


@pytest.mark.parametrize(
    ("name", "start"), [("a.CSV", b"\xef\xbb\xbfsource,"), ("a.tsv", b"source\t"), ("a.jsonl", b"{")]
)
def test_the_extension_decides_the_format(tmp_path, name, start):
    assert run("classify", "--text", GOAL, "-o", tmp_path / name).stdout == ""
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_pipe_gets_no_byte_order_mark():
    assert run("classify", "--text", GOAL, "--format", "csv").stdout_bytes.startswith(b"source,")


@given(
    st.lists(st.text(st.sampled_from("=+-@ \t\r\n\"',;\x1b\x9b\0a1中"), max_size=8), min_size=1, max_size=4)
)
def test_kept_text_is_never_a_formula_an_escape_or_another_row(tmp_path_factory, sports_model, cells):
    table = tmp_path_factory.getbasetemp() / "cells.jsonl"
    table.write_text("".join(json.dumps({"text": GOAL, "cell": cell}) + "\n" for cell in cells))
    for form in ("csv", "tsv", "table", "jsonl"):
        printed = run("classify", "-m", sports_model, table, "--keep", "cell", "--format", form).stdout
        assert not set(printed) & set("\x1b\x9b\0\r")
        if form in ("csv", "tsv"):
            found = [row["cell"].strip() for row in rows(printed, "," if form == "csv" else "\t")]
            assert len(found) == len(cells)
            assert not any(cell.startswith(tuple("=+-@")) and cell.strip("+-,1") for cell in found)
    assert [json.loads(line)["cell"] for line in printed.split("\n")[:-1]] == cells


@posix
def test_odd_files_get_a_row_and_odd_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["=1+1.txt", "\x1b[2J.txt", os.fsdecode(b"\xff.txt"), "folder/ok.txt"]
    (tmp_path / "folder").mkdir()
    for name in names:
        (tmp_path / name).write_text(GOAL)
    (tmp_path / "folder/paper.pdf").write_bytes(b"%PDF-1.7\n\0\x01\x02")
    (tmp_path / "folder/broken.txt").symlink_to("nowhere")
    os.mkfifo(tmp_path / "folder/pipe")
    found = rows(run("classify", *names[:3], "folder", status=3).stdout)
    assert [row["source"] for row in found[:3]] == ["'=1+1.txt", "\\x1b[2J.txt", "\\udcff.txt"]
    assert [bool(row["label"]) for row in found] == [True, True, True, False, True, False, False]
    assert all(row["note"] for row in found if not row["label"])
    assert len(run_jsonl("classify", *names)) == 4


def test_the_output_never_replaces_an_input_and_is_not_read(tmp_path):
    table = tmp_path / "a.csv"
    table.write_text(before := f"text\n{GOAL}\n")
    assert "also an input" in run("classify", table, "-o", table, status=1).stderr
    assert "left as it was" in run("classify", tmp_path, "-o", table, status=1).stderr
    assert table.read_text() == before
    for _ in range(2):
        run("classify", tmp_path, "-o", tmp_path / "scores.csv")
        assert len(rows((tmp_path / "scores.csv").read_text("utf-8-sig"), ",")) == 1


def test_a_failure_leaves_the_old_output(tmp_path):
    (tmp_path / "scores.csv").write_text("old")
    (tmp_path / "bad.csv").write_text(f"text\n{GOAL}\n")
    run("classify", ARTICLES, tmp_path / "bad.csv", "--keep", "nope", "-o", tmp_path / "scores.csv", status=1)
    assert (tmp_path / "scores.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.csv", "scores.csv"]


def test_any_number_of_jobs_gives_the_same_output(big):
    one, three = (run_process("classify", "--lines", big, "--jobs", jobs).stdout for jobs in (1, 3))
    assert one == three
    assert [line.split(b"\t")[0] for line in one.splitlines()[1:]] == [
        f"{big}:{n + 1}".encode() for n in range(150_000)
    ]


@posix
@pytest.mark.parametrize("interrupt", [False, True])
def test_a_closed_pipe_or_ctrl_c_ends_everything_quietly(big, interrupt):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with psutil.Popen([*NEWSCLF, "classify", "--lines", "--jobs", "2", *[big] * 50], **pipes) as process:
        process.stdout.read(5_000_000)
        workers = process.children()
        if interrupt:
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.stdout.close()
        assert process.stderr.read() == b""  # which ends only when the workers have gone too
        assert process.wait() == (130 if interrupt else 141)
    assert len(workers) == 2


@posix
def test_a_slow_pipe_gets_each_answer_as_it_asks():
    command = [*NEWSCLF, "classify", "--lines", "--format", "jsonl", "--jobs", "2"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:
        for text, label in [(GOAL, "sports"), (BANK, "other")] * 2:
            process.stdin.write(text + "\n")
            assert json.loads(process.stdout.readline())["label"] == label
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "rich", "orjson"}),
        (
            ["classify", "--text", GOAL],
            {"scipy", "sklearn", "rich", "matplotlib", "chardet", "xlsxwriter"},
        ),
        (["explain", "--text", GOAL], {"scipy", "sklearn"}),
        (["evaluate", "-m", "sports", ROOT / "corpora/sports/en-news.tsv"], {"scipy", "sklearn"}),
        (["learn", "-m", "sports", f"other={ARTICLES}", "-o", "mine.model"], {"sklearn"}),
        (["train", ROOT / "corpora/sports/en-news.tsv", "-o", "mine.model"], {"sklearn"}),
    ],
)
def test_commands_import_only_what_they_need(tmp_path, arguments, unwanted):
    traced = run_process(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in traced.stderr.decode().splitlines()
    }
    assert "click" in imported
    assert not imported & unwanted


def test_a_cluster_gives_the_same_output_even_if_a_worker_is_killed(big, tmp_path):
    from distributed import Client, LocalCluster

    arguments = ["classify", "--lines", *[big.name] * 6, ARTICLES]  # the workers' folder is another
    expected = run_process(*arguments, cwd=big.parent).stdout
    details = {
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with LocalCluster(n_workers=2, local_directory=tmp_path, **details) as cluster, Client(cluster) as client:
        arguments += ["--cluster", cluster.scheduler_address]
        assert run_process(*arguments, cwd=big.parent).stdout == expected
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
        victim = next(iter(client.run(os.getpid).values()))
        with subprocess.Popen([*NEWSCLF, *arguments], cwd=big.parent, stdout=subprocess.PIPE) as process:
            start = process.stdout.read(len(expected) // 5)
            psutil.Process(victim).kill()
            assert start + process.stdout.read() == expected
        assert process.returncode == 0


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[cluster]" in run("classify", "--text", GOAL, "--cluster", "tcp://127.0.0.1:1", status=1).stderr


@posix
def test_output_to_a_redirected_stream_appends(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run([*NEWSCLF, "classify", "--text", GOAL, "-o", "/dev/stdout"], stdout=log, check=True)
    assert (tmp_path / "log").read_text().startswith("earlier\nsource\t")


def test_an_extension_that_would_lie_is_refused(tmp_path):
    assert "Use .xlsx" in run("classify", "--text", GOAL, "-o", tmp_path / "a.xls", status=1).stderr
    run("classify", "--text", GOAL, "-o", tmp_path / "a.xlsx", "--format", "csv", status=1)
    assert not list(tmp_path.iterdir())


def test_a_workbook_has_a_header_real_numbers_and_no_formula(tmp_path, monkeypatch):
    cells = [
        "=1+1",
        "{=1+1}",
        "http://a.example",
        "007",
        "国足\n二",
        "<r></r></is><f>1</f><is><r></r>",
        "x" * 40_000,
    ]
    table = tmp_path / "a.jsonl"
    table.write_text("".join(json.dumps({"text": GOAL, "cell": cell}) + "\n" for cell in cells) + "{broken\n")
    monkeypatch.setattr("newsclf.reports.spreadsheet.ROWS_A_SHEET", 5)
    run("classify", table, "--keep", "cell", "--text-column", "text", "-o", tmp_path / "a.xlsx", status=3)
    sheets = [list(sheet.rows) for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")]
    for sheet in sheets:
        assert (
            " ".join(cell.value for cell in sheet[0][:7])
            == "source label probability unsure note p_sports cell"
        )
    *found, broken = [row for sheet in sheets for row in sheet[1:]]
    assert [(row[6].value, row[6].data_type) for row in found] == [(cell[:32_767], "s") for cell in cells]
    (expected,) = run_jsonl("classify", "--text", GOAL)
    chance = pytest.approx(expected["probability"])
    assert [cell.value for cell in found[0][:6]] == [f"{table}:1", "sports", chance, False, None, chance]
    assert [cell.value for cell in broken[1:4]] == [None, None, True]


def test_a_workbook_in_the_input_folder_is_written_again_but_the_users_own_is_not_replaced(tmp_path):
    (tmp_path / "a.txt").write_text(GOAL)
    for _ in range(2):
        assert "1 document" in run("classify", tmp_path, "-o", tmp_path / "results.xlsx").stderr
    openpyxl.Workbook().save(tmp_path / "results.xlsx")
    assert "been changed" in run("classify", tmp_path, "-o", tmp_path / "results.xlsx", status=1).stderr


def test_only_names_the_files_that_were_not_read(tmp_path):
    (tmp_path / "a.txt").write_text(GOAL)
    (tmp_path / "b.bin").write_bytes(bytes(range(256)))
    result = run("classify", tmp_path, "--only", "sports", status=3)
    assert [row["source"] for row in rows(result.stdout)] == [str(tmp_path / "a.txt")]
    assert f"{tmp_path / 'b.bin'}: not text" in result.stderr


@pytest.mark.parametrize("more", [[], ["--rank", "sports"], ["--only", "sports"]])
def test_small_batches_give_the_same_output(monkeypatch, more):
    arguments = ["classify", ROOT / "corpora/sports/en-news.tsv", "--keep", "text", *more]
    expected = run(*arguments).output
    monkeypatch.setattr("newsclf.core.document._SCORES_AT_ONCE", 100)
    monkeypatch.setattr("newsclf.jobs.scoring._MAX_HELD", 1000)
    assert run(*arguments).output == expected


def test_a_quoted_line_break_in_the_middle_of_a_tsv_row_is_part_of_its_cell(tmp_path):
    with (tmp_path / "a.tsv").open("w", newline="") as file:
        table = [("id", "text", "label"), (1, f"{GOAL}\n{GOAL}", "a"), (2, BANK, "b"), (3, BANK, "b")]
        csv.writer(file, delimiter="\t").writerows(table)
    assert [row["text"] for row in run_jsonl("classify", tmp_path / "a.tsv", "--keep", "text")] == [
        row[1] for row in table[1:]
    ]


def test_keep_may_be_given_for_each_field():
    [row] = run_jsonl("classify", "--text", GOAL, "--keep", "text", "--keep", "title")
    assert (row["text"], row["title"]) == (GOAL, GOAL)


def test_of_many_labels_a_result_below_the_threshold_is_unsure(tmp_path):
    data = [ROOT / "corpora/sports/en-news.tsv", ROOT / "corpora/spam/en.tsv"]
    run("train", *data, "-o", model := tmp_path / "four.model")
    usual, strict = (
        run_jsonl("classify", "-m", model, data[1], *more) for more in ([], ["--threshold=0.999"])
    )
    assert [row["label"] for row in strict] == [row["label"] for row in usual]
    assert [row["unsure"] for row in strict] == [row["unsure"] or row["probability"] < 0.999 for row in usual]
    assert {None, "below threshold"} <= {row["note"] for row in strict}


@posix
def test_with_standard_error_closed_no_note_lands_among_the_results():
    arguments = "classify", "--text", GOAL, "--text", BANK
    assert run_process(*arguments, preexec_fn=lambda: os.close(2)).stdout == run_process(*arguments).stdout


def test_a_text_given_as_a_path_points_to_the_option_where_there_is_one(tmp_path):
    assert "put --text before it" in run("classify", GOAL, status=1).stderr
    started = run("start", GOAL, "--topic", "sports", "-o", tmp_path / "a.model", status=1)
    assert "no such file" in started.stderr and "--text" not in started.stderr
