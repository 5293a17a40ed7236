"""A model's file: refused if it is anything else, and never half written."""

import os
import pickle
import stat
import subprocess
import sys
from hashlib import sha256

import pytest
from conftest import ROOT, run, run_process
from hypothesis import given
from hypothesis import strategies as st

import newsclf
from newsclf.storage.modelfile import decode, encode

NEWS = ROOT / "corpora/sports/en-news.tsv"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and limits")


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_file_read_and_written_again_is_the_same(sports_model):
    assert encode(newsclf.load(sports_model)) == sports_model.read_bytes()


@given(st.data())
def test_any_cut_or_altered_file_is_refused(sports_model, data):
    whole = sports_model.read_bytes()
    at = data.draw(st.integers(0, 60) | st.integers(0, len(whole) - 1))
    for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :], whole + b"\0"):
        with pytest.raises(newsclf.NewsclfError):
            decode(damaged, "model")


def test_foreign_files_get_one_line_and_nothing_runs(sports_model, tmp_path):
    whole = sports_model.read_bytes()
    files = {
        "is not a newsclf model": pickle.dumps(Trap(tmp_path / "ran")),
        "needs a newer newsclf": whole[:8] + b"\x63\0\0\0" + whole[12:],
        "is damaged": whole[:-1],
        "is damaged:": whole[:12] + sha256(b"signed nonsense").digest() + b"signed nonsense",
    }
    for message, content in files.items():
        (tmp_path / "bad.model").write_bytes(content)
        (line,) = run(
            "classify", "-m", tmp_path / "bad.model", "--text", "goal", status=1
        ).stderr.splitlines()
        assert message in line
    assert not (tmp_path / "ran").exists()
    assert "shipped ones are sports and spam" in run("inspect", "-m", "golf", status=1).stderr


def test_a_file_named_like_a_shipped_model_needs_a_path(sports_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spam").write_bytes(sports_model.read_bytes())
    assert (newsclf.load("spam").labels, newsclf.load("./spam").labels) == (
        ("ham", "spam"),
        ("other", "sports"),
    )


@posix
def test_a_full_disk_leaves_the_old_file(tmp_path):
    import resource

    (tmp_path / "old.model").write_text("old")
    full = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))  # noqa: E731
    assert (
        b"Can't write"
        in run_process(
            "train", NEWS, "-o", tmp_path / "old.model", "--force", preexec_fn=full, status=1
        ).stderr
    )
    assert [path.read_text() for path in tmp_path.iterdir() if path.stat().st_size] == ["old"]


@posix
def test_a_kill_while_saving_leaves_the_old_file(tmp_path):
    (tmp_path / "old.model").write_text("old")
    script = "import newsclf, os; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
    script += "newsclf.load('spam').save('old.model', force=True)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -9
    assert (tmp_path / "old.model").read_text() == "old"


def test_training_never_replaces_its_input(tmp_path):
    data = tmp_path / "data/sports/news.tsv"
    data.parent.mkdir(parents=True)
    data.write_bytes(NEWS.read_bytes())
    for labelled in (data, f"sports={data}", tmp_path / "data"):
        assert "also an input" in run("train", labelled, "-o", data, "--force", status=1).stderr
    assert data.read_bytes() == NEWS.read_bytes()


@posix
def test_a_replaced_file_keeps_its_permissions_and_its_link(sports_model, tmp_path):
    (tmp_path / "real.model").touch()
    (tmp_path / "real.model").chmod(0o660)
    (tmp_path / "link.model").symlink_to("real.model")
    newsclf.load(sports_model).save(tmp_path / "link.model")
    assert (tmp_path / "real.model").read_bytes() == sports_model.read_bytes()
    assert stat.S_IMODE((tmp_path / "real.model").stat().st_mode) == 0o660
