"""Scores a folder of each format, beside the script that a user would write with the same library."""

import io
import sys
import zipfile
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path

import pyarrow
import pyarrow.parquet
from harness import NEWSCLF, heading, peak_megabytes, race, records, row, workspace

WRITTEN = Path(__file__).resolve().parents[1] / "tests" / "documents"
MENU = "".join(f'<li class="item"><a href="/{n}"><span>Section {n}</span></a></li>' for n in range(150))

Article = Sequence[str]

SCRIPT = """
import io, pathlib, sys, zipfile, newsclf
{imports}
texts = []
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    texts += {texts}
for result in newsclf.load("sports").classify_many(texts):
    print(result.label, result.probability)
"""


def page(article: Article) -> bytes:
    body = "".join(f"<p>{escape(text)}</p>" for text in article)
    menus = f"<nav><ul>{MENU}</ul></nav><article>{body}</article><aside><ul>{MENU}</ul></aside>"
    return f"<!doctype html><title>News</title>{menus}".encode()


def pdf(article: Article) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    text = " ".join(article).replace("$", "")
    figure = Figure((8, 11))
    figure.text(0.05, 0.05, "\n".join(text[start : start + 90] for start in range(0, len(text), 90)))
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(out := io.BytesIO(), format="pdf")
    return out.getvalue()


def office(name: str, part: str, start: str, paragraph: str) -> Callable[[Article], bytes]:
    """One of LibreOffice's files, with the article added."""

    def write(article: Article) -> bytes:
        added = "".join(paragraph.format(escape(text)) for text in article)
        with zipfile.ZipFile(WRITTEN / name) as old:
            parts = {own: old.read(own) for own in old.namelist()}
        return zipped(parts | {part: parts[part].replace(start.encode(), (start + added).encode())})

    return write


def rtf(article: Article) -> bytes:
    added = "".join(text.replace("\\", " ") + "\\par " for text in article)
    return (WRITTEN / "en.rtf").read_bytes().rstrip()[:-1] + added.encode("ascii", "ignore") + b"}"


def feed(article: Article) -> bytes:
    items = "".join(
        f"<item><title>News</title><description>{escape(text)}</description></item>" for text in article
    )
    return f'<rss version="2.0"><channel>{items}</channel></rss>'.encode()


def parquet(article: Article) -> bytes:
    pyarrow.parquet.write_table(pyarrow.table({"text": article}), out := io.BytesIO())
    return out.getvalue()


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def archive(article: Article) -> bytes:
    return zipped({f"{number}.txt": text.encode() for number, text in enumerate(article)})


_XML = '["".join(fromstring(zipfile.ZipFile(path).read("{}")).itertext())]'
FORMATS: dict[str, tuple[Callable[[Article], bytes], str, str]] = {
    "txt": (lambda article: "\n".join(article).encode(), "", "[path.read_text()]"),
    "html": (
        page,
        "from trafilatura import extract",
        "[extract(path.read_text(), fast=True, include_comments=False)]",
    ),
    "pdf": (
        pdf,
        "import pypdfium2",
        '[" ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))]',
    ),
    "docx": (
        office("en.docx", "word/document.xml", "<w:body>", "<w:p><w:r><w:t>{} </w:t></w:r></w:p>"),
        "from xml.etree.ElementTree import fromstring",
        _XML.format("word/document.xml"),
    ),
    "odt": (
        office("en.odt", "content.xml", "<office:text>", "<text:p>{} </text:p>"),
        "from xml.etree.ElementTree import fromstring",
        _XML.format("content.xml"),
    ),
    "rtf": (rtf, "from striprtf.striprtf import rtf_to_text", "[rtf_to_text(path.read_text())]"),
    "rss": (
        feed,
        "import feedparser",
        "[f'{e.title} {e.summary}' for e in feedparser.parse(path.read_bytes()).entries]",
    ),
    "parquet": (parquet, "import arro3.io", "arro3.io.read_parquet(path).read_all()['text'].to_pylist()"),
    "zip": (archive, "", "[z.read(name).decode() for z in [zipfile.ZipFile(path)] for name in z.namelist()]"),
}


def fill(folder: Path, suffix: str, contents: list[bytes], count: int) -> Path:
    """Ten articles, again and again. Nothing keeps a result, so each costs what a new one would."""
    folder.mkdir()
    for number in range(count):
        path = folder / f"{number:05}.{suffix}"
        if number < len(contents):
            path.write_bytes(contents[number])
        else:
            path.hardlink_to(folder / f"{number % len(contents):05}.{suffix}")
    return folder


def main() -> None:
    with workspace(__doc__) as corpora:
        texts = [text for text, _ in records(corpora / "ag_news" / "test.jsonl.gz")[:150]]
        articles = [texts[start::10] for start in range(10)]
        heading("2,000 files", "newsclf", "a script", "times as fast")
        contents = {suffix: [*map(write, articles)] for suffix, (write, _, _) in FORMATS.items()}
        for suffix, (_, imports, extract) in FORMATS.items():
            folder = fill(Path(suffix), suffix, contents[suffix], 2000)
            script = [sys.executable, "-c", SCRIPT.format(imports=imports, texts=extract), folder]
            ours, theirs = race([NEWSCLF, "classify", folder], script, rounds=1)
            row(
                suffix,
                f"{ours.seconds:.2f} s",
                f"{theirs.seconds:.2f} s",
                f"{theirs.seconds / ours.seconds:.1f}",
            )
        heading("memory", "1,000 files", "10,000 files")
        for suffix in ("html", "docx"):
            folders = [
                fill(Path(f"{suffix}{count}"), suffix, contents[suffix], count) for count in (1000, 10_000)
            ]
            row(suffix, *(f"{peak_megabytes([NEWSCLF, 'classify', folder]):.0f} MB" for folder in folders))


if __name__ == "__main__":
    main()
