"""Archives and compressed files."""

import gzip
import os
from pathlib import Path

import pytest
import zstandard
from conftest import run, run_jsonl
from reading import labelled, read, read_labelled, tarred, zipped

from newsclf.core.errors import NewsclfError
from newsclf.readers import ReadOptions

WRITTEN = Path(__file__).parents[1] / "documents"


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tgz", tarred), ("a", tarred)])
def test_an_archive_is_read_as_a_folder(save, name, pack):
    rows = "text\n" + "a few more words\n" * 100_000
    members = {"../a.txt": "one", "b/.hidden": "x", "b/c.txt.gz": gzip.compress(b"two"), "b/d.csv": rows}
    documents = read(save(name, pack(members)))
    assert documents.sources[:3] == [f"{name}/a.txt", f"{name}/b/c.txt.gz", f"{name}/b/d.csv:2"]
    assert (documents.texts[:3], len(documents)) == (["one", "two", "a few more words"], 100_002)
    assert list(Path().iterdir()) == [Path(name)]


def test_no_part_of_an_archive_or_a_compressed_file_goes_missing_in_silence(save):
    tar = tarred({"a.txt": "one", "b.txt": "two", "c.txt": "three"}, "")
    for content in (tar[:1024], tar[:1024] + b"?" + tar[1025:]):
        documents = read(save("a.tar", content))
        assert (documents.texts, list(documents.problems)) == (["one", ""], [1])
    frames = zstandard.compress(b"one\n") + zstandard.compress(b"two\n")
    assert read(save("a.zst", frames), lines=True).texts == ["one", "two"]
    assert "cut short" in read(save("a.zst", frames[:-2])).problems[0]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("wrapper", ["", "news/2024/"])
def test_an_archive_has_a_folder_for_each_label(save, pack, wrapper):
    names = ["README", "体育/1.txt", "体育/old/2.txt", "other/3.txt", "__MACOSX/other/._3.txt"]
    archive = pack({wrapper + name: f"words of {name}" for name in names})
    found = read_labelled([save("a.bin", archive)], ReadOptions())
    assert sorted(found.documents.labels) == ["other", "体育", "体育"]
    assert found.notes == [f"a.bin: passed over {wrapper}README, not in a label's folder"]
    assert labelled("x=a.bin").labels == ["x"] * 4
    with pytest.raises(NewsclfError, match=r"write LABEL=b\.bin"):
        labelled(save("b.bin", pack({"1.txt": "one", "2.txt": "two"})))


def locally_named(labels, encoding, pack=zipped):
    """An archive whose names are in a code page, with UTF-8 inside its files."""
    if pack is tarred:
        names = [label.encode(encoding).decode(errors="surrogateescape") for label in labels]
        return tarred({f"{name}/1.txt": f"on {label}" for name, label in zip(names, labels, strict=True)})
    stand_ins = {
        letter * len(label.encode(encoding)): label for letter, label in zip("QX", labels, strict=True)
    }
    archive = zipped(
        {f"{name}/{n}.txt": f"on {label}" for name, label in stand_ins.items() for n in range(20)}
    )
    for stand_in, label in stand_ins.items():
        archive = archive.replace(f"{stand_in}/".encode(), f"{label}/".encode(encoding))
    return archive


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["体育新闻", "财经新闻"], "gbk"),
        (["正面", "负面"], "gbk"),
        (["Новости", "Экономика"], "cp866"),
        (["Новости", "Экономика"], "cp1251"),
        (["体育", "财经"], "utf-8"),
    ],
)
def test_a_zip_keeps_names_that_are_in_a_code_page(save, labels, encoding):
    assert {*labelled(save("a.zip", locally_named(labels, encoding))).labels} == {*labels}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_names_that_cannot_be_told_become_labels_only_once_their_encoding_is_given(save, pack):
    labels = ["経済", "政治"]
    save("a.bin", locally_named(labels, "cp932", pack))
    assert "--encoding" in run("train", "a.bin", "-o", "a.model", status=1).stderr
    documents = labelled("a.bin", encoding="cp932")
    assert {*zip(documents.labels, documents.texts, strict=True)} == {
        (label, f"on {label}") for label in labels
    }


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_may_come_through_a_pipe(pack):
    archive = pack({"a.pdf": (WRITTEN / "en.pdf").read_bytes(), "b.txt": os.urandom(900_000).hex()})
    results = run_jsonl("classify", "--encoding", "utf-8", "--jobs", 1, input=archive)
    assert [result["source"] for result in results] == ["-/a.pdf", "-/b.txt"]
