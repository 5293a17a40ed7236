"""Text files, pages, folders, pipes and labelled folders."""

import gzip
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import run
from reading import read, read_labelled

from newsclf.core.document import MAX_CHARACTERS
from newsclf.core.errors import NewsclfError
from newsclf.readers import ReadOptions, batching, join
from newsclf.readers.inputs import partitions
from newsclf.readers.labelled import labelled_partitions
from newsclf.readers.partition import read_some

CHINESE = "中国队在奥运会上获得金牌，全场观众起立欢呼。"


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CHINESE, "utf-8-sig"),
        (CHINESE, "utf-16"),
        (CHINESE, "utf-32"),
        (CHINESE, "gb18030"),
        ("A plain line without any mark", "utf-16-le"),
        ("中華隊在奧運會上獲得金牌，全場觀眾起立歡呼。", "big5"),
        ("日本代表はオリンピックで金メダルを獲得した。", "shift_jis"),
        ("Le café a gagné le match à Genève, déjà très tôt", "latin-1"),
        ("Win £100 now, it’s free", "cp1252"),
        ("Сборная выиграла финальный матч чемпионата", "cp1251"),
    ],
)
def test_encodings_are_found(save, text, encoding, lines):
    assert read(save("a.txt", text.encode(encoding)), lines=lines).texts == [text]


def test_an_encoding_can_be_given(save):
    assert read(save("a.txt", "año".encode("cp850")), encoding="cp850").texts == ["año"]
    assert "not text (a picture)" in read(save("b.gif", b"GIF89a and so on"), encoding="cp850").problems[0]
    with pytest.raises(NewsclfError, match="unknown encoding 'klingon'"):
        read("a.txt", encoding="klingon")


def test_the_first_non_ascii_byte_may_come_late(save):
    path = save("a.txt", b"nothing but plain words on this line\n" * 80_000 + CHINESE.encode("gb18030"))
    assert read(path, lines=True).texts[-1] == CHINESE
    assert read(path).texts[0].endswith(CHINESE)


def test_one_damaged_byte_spoils_nothing_else(save):
    path = save("a.txt", f"{CHINESE}\n".encode() * 3 + b"\xff\n")
    assert read(path, lines=True).texts == [CHINESE] * 3 + ["\ufffd"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_split_at_line_ends_only(save, end):
    lines = ["a\u2028b", "", "c\x85d", "e\fg", "h\0i", " "]
    documents = read(save("a.txt", end.join(lines) + end), lines=True)
    assert (documents.texts, documents.sources) == (lines, [f"a.txt:{n}" for n in range(1, 7)])


def test_lines_are_numbered_across_partitions(save):
    lines = [f"line {n}" for n in range(1, 300_001)]
    path = save("a.txt.gz", gzip.compress("\r\n".join(lines).encode(), 1))
    batches = [partition() for partition in partitions([path], ReadOptions(lines=True))]
    assert max(map(len, batches)) <= 50_000
    assert (join(batches).texts, batches[-1].sources[-1]) == (lines, "a.txt.gz:300000")


def test_a_quiet_pipe_hands_over_what_it_has(monkeypatch):
    source, sink = os.pipe()
    with os.fdopen(source) as stdin, os.fdopen(sink, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        stream = partitions(["-"], ReadOptions(lines=True))
        writer.write(b"first\nsec")
        assert next(stream)().texts == ["first"]
        writer.write(b"ond\n")
        assert next(stream)().sources == ["-:2"]


def test_standard_input_is_one_document_and_may_be_compressed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"one\ntwo"))))
    assert read("-").texts == ["one\ntwo"]


def test_a_page_gives_its_visible_text(save):
    page = """<html><head><meta charset="gb2312"><title>朱镕基</title><style>p {color: red}</style></head>
        <body><script>let unseen</script><h1>Big   <b>w</b>in</h1><p>One &amp; two<br>three</p><!-- no -->
        <div style="DISPLAY: none">hidden <i hidden>twice</i></div><p style="border: none">shown</p>
        <table><tr><td>a</td><td>b</td></tr></table>"""
    documents = read(save("a.HTML", page.encode("gbk")), keep=("title",))
    assert documents.texts == ["朱镕基\nBig win\nOne & two\nthree\nshown\na\nb"]
    assert documents.fields["title"] == ["朱镕基"]


def test_titles_and_fields_that_a_document_lacks(save):
    paths = save("a.md", "\n# Cup final\n\nText"), save("b.md", "---\nlayout: post\ntitle: Derby\n---\nText")
    assert read(*paths, keep=("title", "from")).fields == {"title": ["Cup final", "Derby"], "from": ["", ""]}


def test_a_folder_accounts_for_every_file(save):
    for name in ("b.txt", "a/z.txt", ".hidden", ".git/config", "CVS/Entries", "scores.csv"):
        save(f"in/{name}", "some words")
    save("in/c.pdf", b"%PDF-1.4\n")
    save("in/d.bin", bytes(range(256)))
    save("in/e.csv", "1,2\n3,4\n")
    save("in/f.txt.gz", gzip.compress(b"words " * 99)[:-9])
    save("in/g.jsonl", '{"text": "one two"}\n{"text": "three four"}\n')
    Path("in/h").symlink_to("nowhere")
    Path("in/loop").symlink_to(".")
    os.mkfifo("in/pipe")
    documents = read("in", skip=("./in/scores.csv",))
    names = ["a/z.txt", "b.txt", "c.pdf", "d.bin", "e.csv", "f.txt.gz", "g.jsonl:1", "g.jsonl:2", "h", "pipe"]
    assert documents.sources == [f"in/{name}" for name in names]
    causes = {2: "a PDF", 3: "not text", 4: "no column of text", 5: "damaged", 8: "broken link", 9: "a pipe"}
    assert documents.problems.keys() == causes.keys()
    assert all(cause in documents.problems[position] for position, cause in causes.items())
    assert read("in/.git").sources == ["in/.git/config"]


def test_a_missing_input_is_an_error_before_anything_is_read(save):
    with pytest.raises(NewsclfError, match=r"nowhere\.txt: no such file"):
        partitions([save("a.txt", "words"), "nowhere.txt"], ReadOptions())


def test_input_past_a_limit_is_a_problem(save):
    save("in/bomb.txt.gz", gzip.compress(b"a" * 30_000_000))
    save("in/deep.html", "<div>" * 200_000)
    save("in/long.txt", "a" * (MAX_CHARACTERS + 1))
    save("in/wide.html", "<div><p>shallow</div>" * 6_000)
    with Path(save("in/wordy.txt", "word " * 1000)).open("ab") as file:
        file.truncate(10**10)
    problems = read("in").problems
    causes = {0: "expands over", 1: "nested", 2: "characters", 4: "64 MB"}
    assert problems.keys() == causes.keys()
    assert all(cause in problems[position] for position, cause in causes.items())


def test_unclosed_formatting_does_not_multiply(save):
    page = "".join(f"<p><b id={n}>x" for n in range(2000)) + "<p>x" * 50_000
    assert read(save("a.html", page)).texts == ["\n".join("x" * 52_000)]


@pytest.mark.parametrize("menu", ["<select>", "<SELECT name=town>", "<select multiple>"])
def test_a_long_menu_reads_like_a_short_one(save, menu):
    page = menu + "".join(f"<option>town {n}" for n in range(6000)) + "</select>Go"
    assert read(save("a.html", page)).texts[0].split("\n")[:5999] == [f"town {n}" for n in range(5999)]


def test_small_files_that_unpack_to_much_are_not_all_held_at_once(save, monkeypatch):
    monkeypatch.setattr(batching, "MAX_CHARACTERS", 1000)
    paths = [save(f"in/{n}.txt", gzip.compress(b"late goal " * 60)) for n in range(5)]
    [batch] = partitions(["in"], ReadOptions())
    first, rest = read_some(batch)
    assert (first.sources, rest().sources) == (paths[:2], paths[2:])
    assert [line.split("\t")[0] for line in run("classify", "in").stdout.splitlines()[1:]] == paths


def test_labels_come_from_folders_and_from_arguments(save):
    for name in ("spam/1.txt", "ham/deep/2.txt", ".git/3", "README"):
        save(f"data/{name}", f"some words in {name}")
    save("data/spam/4.png", b"\x89PNG\r\n")
    result = read_labelled(["data", "ham=" + save("more.txt", "one\ntwo\n")], ReadOptions(lines=True))
    assert result.documents.labels == ["ham", "spam", "spam", "ham", "ham"]
    assert list(result.documents.problems) == [2]
    assert result.notes == ["data: passed over README, not in a label's folder"]
    with pytest.raises(NewsclfError, match="write LABEL=data/spam"):
        read_labelled(["data/spam"], ReadOptions())


def test_reading_plain_text_loads_no_library(save):
    code = (
        "import sys; from newsclf.readers.inputs import *;"
        "[p() for p in partitions(['a.txt'], ReadOptions())];"
        "print(*{'numpy', 'chardet', 'selectolax', 'publicsuffixlist', 'orjson'} & set(sys.modules), end='')"
    )
    save("a.txt", CHINESE)
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b""


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("win £100 now", "cp1252"),
        ("Call now to claim your £1000 prize", "cp1252"),
        ("Łódź wygrała mecz, a tramwaj Ł1 zawiózł kibiców", "cp1250"),
        ("比赛结束。1比0，中国队获得金牌。2万观众起立欢呼。", "gbk"),
    ],
)
def test_a_pound_sign_is_told_from_what_shares_its_byte(save, text, encoding, lines):
    assert read(save("a.txt", text.encode(encoding)), lines=lines).texts == [text]


def test_a_lone_late_accent_is_read_like_the_earlier_ones(save):
    lines = [
        "Łódź wygrała mecz, dziękuję bardzo",
        *["nothing but plain words on this line"] * 40_000,
        "FC Łeba",
    ]
    assert read(save("a.txt", "\n".join(lines).encode("cp1250")), lines=True).texts == lines


@pytest.mark.parametrize("charset", ["iso-2022-kr", "x-user-defined", "windows-874", "x-mac-cyrillic"])
def test_any_charset_that_a_browser_knows_may_be_declared(save, charset):
    assert read(save("a.html", f"<meta charset={charset}><p>Late goal")).texts == ["Late goal"]


def test_a_style_does_not_bring_a_script_or_a_frame_into_view(save):
    page = '<p>hi</p><iframe style="border:0">No <b>frames</b></iframe><script style="x:y">var a</script>'
    assert read(save("a.html", page + '<p style="">there')).texts == ["hi\nthere"]


def test_a_label_that_is_not_utf8_is_refused_at_once(save):
    name = os.fsdecode("体育".encode("gbk"))
    with pytest.raises(NewsclfError, match=r"the label \\xcc\\xe5\\xd3\\xfd is not valid UTF-8; type"):
        read_labelled([f"{name}={save('data/a/1.txt', 'words')}"], ReadOptions())
    try:
        save(f"data/{name}/1.txt", "words")
    except OSError:
        pytest.skip("this file system takes UTF-8 names only")
    with pytest.raises(NewsclfError, match=r"data: the label .* rename that folder"):
        next(labelled_partitions(["data"], ReadOptions()))


def test_a_named_pipe_is_read(save):
    source, sink = os.pipe()
    os.write(sink, b"one\ntwo\n")
    os.close(sink)
    assert read(f"/dev/fd/{source}", lines=True).texts == ["one", "two"]
    os.close(source)


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_workers_read_a_large_file_of_lines_themselves(save, start, end):
    lines = [f"{n} {CHINESE}" for n in range(40_000)]
    found = list(partitions([save("a.txt", start + end.join(lines))], ReadOptions(lines=True)))
    assert len(found) > 2 and len(pickle.dumps(found)) < 1000
    documents = join(partition() for partition in found)
    assert (documents.texts, documents.sources[-1]) == (lines, "a.txt:40000")
