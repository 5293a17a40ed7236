"""Pages, PDF, Word, ODT, RTF and feeds."""

import io
import json
import os
import re
import select
import socket
import subprocess
import sys
import zipfile
from email.message import EmailMessage
from pathlib import Path

import pypdfium2
import pytest
import zstandard
from conftest import ROOT, run_jsonl, run_process
from documents.make import ARTICLES
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from reading import read, tarred, zipped

from newsclf.readers import isolation
from newsclf.readers.limits import MAX_PAGES, Unreadable

WRITTEN = Path(__file__).parents[1] / "documents"
MENU = "".join(f"<li><a href=/>{name}</a>" for name in ("Football 足球", "Budget 预算", "Tennis 网球") * 9)


def page(title, *paragraphs):
    return (
        f"<!doctype html><meta charset=utf-8><title>{title} | Gazette</title><nav><ul>{MENU}</ul></nav>"
        f"<article><h1>{title}</h1><p>{'<p>'.join(paragraphs)}</article>"
        f"<aside><h2>Most read</h2><ul>{MENU}</ul></aside><footer>Privacy and terms</footer>"
    )


def rss(*articles):
    items = "".join(
        f"<item><title>{title}</title><link>http://example.org/{number}</link>"
        f"<pubDate>Tue, 02 Jan 2024 10:00:00 +0100</pubDate>"
        f"<description><![CDATA[<p>{'<p>'.join(paragraphs)}]]></description></item>"
        for number, (title, *paragraphs) in enumerate(articles)
    )
    return f'<?xml version="1.0"?>\n<rss version="2.0"><channel><title>Gazette</title>{items}</channel></rss>'


def forms(language):
    title, *paragraphs = article = ARTICLES[language]
    single_file = EmailMessage()
    single_file.add_related(page(*article), subtype="html")
    return {
        **{path.name: path.read_bytes() for path in WRITTEN.glob(f"{language}.*")},
        "a.txt": "\n".join(article).encode(),
        "a.html": page(*article).encode(),
        "a.mhtml": single_file.as_bytes(),
        "rss.xml": rss(article).encode(),
        "a.atom": (
            f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>{title}</title><summary>More</summary>'
            f"<content>{' '.join(paragraphs)}</content></entry></feed>"
        ).encode("utf-16"),
    }


@pytest.mark.parametrize("language", ARTICLES)
def test_an_article_scores_the_same_in_every_form(save, language):
    files = forms(language)
    for name, content in files.items():
        save(f"in/{name}", content)
        save(f"in/unnamed/{name.replace('.', '-')}", content) if name != "a.mhtml" else None
    save("in/all.zip", zipped(files))
    save("in/all.tar.gz", tarred({"inner.zip": zipped(files)}))
    save("in/a.pdf.zst", zstandard.compress(files[f"{language}.pdf"]))
    results = run_jsonl("classify", "in", "--jobs", 2, "--keep", "text")
    assert len(results) == 4 * len(files)
    assert {tuple(result["text"].split()) for result in results} == {
        tuple(" ".join(ARTICLES[language]).split())
    }
    assert {result["label"] for result in results} == {"other" if language == "zh" else "sports"}
    assert not any(result["unsure"] for result in results)


@pytest.mark.parametrize(
    "layout",
    [
        "<header>Live: a late goal wins the derby</header><article>{}</article><p>The coach was sacked.",
        "<div><a href=a>Football</a> | <a href=b>Rugby union</a></div><div>{}</div>",
    ],
)
def test_banners_teasers_and_rows_of_links_are_no_part_of_an_article(save, layout):
    markup = layout.format("".join(f"<p>{text}</p>" for text in ARTICLES["zh"]))
    assert read(save("a.html", markup)).texts == ["\n".join(ARTICLES["zh"])]


REPORT = (
    "<p>Northgate beat Millbrook by two goals to one in the cup on Sunday, after a penalty in extra time."
    "<p>Their goalkeeper made three fine saves, and the coach called it the best match of the season."
    "<p>The winners meet the league champions in the final, for which their striker should be fit."
)
BRIEF = (
    "<p>昨晚的排球联赛决赛中，北山队以三比二战胜南湖队，夺得冠军。"
    "<p>主教练说，球员们在决胜局的发球和拦网非常出色。"
)
NOTICE = (
    "<p>We keep small files on your computer to measure our advertising and to bill our business partners."
)
SECTIONS = "".join(f"<li><a href=/{n}>{name}</a>" for n, name in enumerate(["财经", "股票", "Markets"] * 30))


def opinions(count):
    return "".join(
        f"<p>Reader{n} thinks tax{n} hurts bank{n} while minister{n} raises rate{n} on loan{n} again."
        for n in range(count)
    )


def teasers(headline):
    return "".join(f"<div><h3><a href=/{n}>{headline} {n}</a></h3><i>9:00</i></div>" for n in range(40))


def judged(save, body, title="Sunday's news | Gazette"):
    save("a.html", f"<!doctype html><meta charset=utf-8><title>{title}</title>{body}")
    return run_jsonl("classify", "a.html", "--keep", "text")[0]


@pytest.mark.parametrize(
    "body",
    [
        f'<html class=comments-open><article class="story has-comments">{REPORT}</article>{NOTICE}',
        f'<article><div class="entry share"><div>{REPORT}</div></div></article>',
        f"<aside>{REPORT}</aside><div>{NOTICE}</div>",
        f"<article><h1>Sunday's news</h1>{REPORT}</article><div id=comments>{opinions(40)}</div>",
        f"<div><ul>{SECTIONS}</ul></div><div>{BRIEF}</div>",
        f"<ul>{SECTIONS * 40}</ul><h1>Sunday's news</h1><div>{REPORT}</div>{teasers('央行下调利率')}",
    ],
    ids=["has-comments", "share", "aside", "comments", "brief", "thousands of tags"],
)
def test_a_report_is_found_among_the_rest_of_its_page(save, body):
    result = judged(save, body)
    assert (result["label"], result["note"]) == ("sports", None)
    assert result["text"].startswith("Sunday's news")
    assert not re.search("Markets|Reader|央行", result["text"])


@pytest.mark.parametrize(
    "body",
    [
        f"<aside>{REPORT * 2}{opinions(60)}</aside><article>{opinions(20).replace('n', 'm')}</article>",
        teasers("The striker scored twice as the champions won the football cup final") + NOTICE,
    ],
    ids=["another article", "a front page"],
)
def test_a_page_is_unsure_if_most_of_its_prose_is_outside_what_passes_for_the_article(save, body):
    assert judged(save, body)["note"].startswith("partly read: ")


@pytest.mark.parametrize("attribute", ["a{} ", "a{}/", 'a{}=""', "a{}='>' "])
def test_a_tag_with_too_many_attributes_is_refused_however_they_are_written(save, attribute):
    markup = f"<p {''.join(map(attribute.format, range(60_000)))}>Late goal"
    assert "2,000 attributes" in read(save("a.html", markup)).problems[0]


def test_a_page_of_headlines_is_judged_by_them(save):
    result = judged(save, teasers("The striker scored twice in the cup final") + f"<footer>{NOTICE}</footer>")
    assert (result["label"], result["note"]) == ("sports", None)


def test_only_a_page_loads_its_library_which_opens_no_connection(save):
    """An audit hook in the helper process notes each import and each use of the network."""
    save(
        "spy/sitecustomize.py",
        "import sys\n"
        "log = open('events', 'a', buffering=1)\n"
        "sys.addaudithook(lambda event, details: event.startswith(('import', 'socket', 'urllib'))"
        " and print(event, details[0] if event == 'import' else '', file=log))",
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path("spy").resolve()), str(ROOT)])}
    run_process("classify", WRITTEN / "en.pdf", save("a.rss", rss(ARTICLES["en"])), env=environment)
    assert "trafilatura" not in Path("events").read_text()
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/"
        links = f'<meta http-equiv=refresh content="0;url={address}"><link rel=canonical href={address}>'
        save("a.html", f'<!DOCTYPE html SYSTEM "{address}">{links}<iframe src={address}></iframe>{REPORT}')
        run_process("classify", "a.html", save("b.html", address), env=environment)
        assert select.select([server], [], [], 0)[0] == []
    events = Path("events").read_text()
    assert "import trafilatura" in events
    assert not re.search(r"^(urllib|socket\.(connect|send|get))", events, re.MULTILINE)


def test_a_page_with_thousands_of_links_is_read(save):
    notes = "".join(f"<p>Note {n} is about the match, says <a href=/{n}>its source</a>." for n in range(8000))
    assert read(save("a.html", notes)).texts[0].count("about the match") == 8000


def test_a_page_that_is_no_article_gives_all_that_it_shows(save):
    text = read(save("a.html", f"<title>Index</title><ul>{MENU}</ul>")).texts[0]
    assert text.startswith("Index\nFootball 足球\nBudget")


def test_the_files_saved_beside_a_page_are_part_of_it(save):
    for name in ("story.html", "story_files/style.css", "case_files/a.txt"):
        save(f"in/{name}", "words")
    assert read("in").sources == ["in/case_files/a.txt", "in/story.html"]


@pytest.mark.parametrize("name", ["awkward.docx", "awkward.odt", "strict.docx"])
def test_an_office_file_gives_each_visible_word_once(save, name):
    with zipfile.ZipFile(WRITTEN / name.replace("strict", "awkward")) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    if name == "strict.docx":
        usual, strict = (
            b"schemas.openxmlformats.org/wordprocessingml/2006",
            b"purl.oclc.org/ooxml/wordprocessingml",
        )
        parts = {part: content.replace(usual, strict) for part, content in parts.items()}
    words = "first second third 𠮷 linked between again after anchor boxed left right"
    assert sorted(read(save(name, zipped(parts))).texts[0].split()) == sorted(words.split())


def test_rtf_keeps_rare_characters_and_the_words_between_links(save):
    assert "𠮷\nlinked between again after" in read(str(WRITTEN / "awkward.rtf")).texts[0]
    link = r'{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt{\ul here}}}'
    assert read(save("a.doc", rf"{{\rtf1 see {link} and also {link}}}")).texts == ["see here and also here"]


@pytest.mark.parametrize("name", ["unseen.docx", "unseen.odt", "unseen.rtf"])
def test_hidden_text_is_not_read(name):
    assert read(str(WRITTEN / name)).texts == ["shown again"]


def test_a_word_style_may_hide_text(save):
    def part(body):
        return f'<w:x xmlns:w="urn:w">{body}</w:x>'

    def piece(words, properties=""):
        return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{words} </w:t></w:r>"

    styles = (
        '<w:style w:styleId="Heir"><w:basedOn w:val="Secret"/></w:style>'
        '<w:style w:styleId="Secret"><w:basedOn w:val="Heir"/><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Open"><w:basedOn w:val="Secret"/><w:rPr><w:vanish w:val="0"/></w:rPr></w:style>'
    )
    styled = "".join(piece(name, f'<w:rStyle w:val="{name}"/>') for name in ("Secret", "Heir", "Open"))
    notes = '<w:pPr><w:pStyle w:val="Heir"/></w:pPr>' + piece("gone") + piece("back", '<w:vanish w:val="0"/>')
    body = f"<w:p>{piece('plain')}{styled}</w:p><w:p>{notes}</w:p><w:p>{piece('end')}</w:p>"
    file = save("a.docx", zipped({"word/document.xml": part(body), "word/styles.xml": part(styles)}))
    assert read(file).texts[0].split() == ["plain", "Open", "back", "end"]


def test_an_odt_style_may_hide_text(save):
    def style(name, parent="", display="", family="text"):
        properties = display and f'<o:text-properties o:display="{display}"/>'
        names = f'o:name="{name}" o:family="{family}" o:parent-style-name="{parent}"'
        return f"<o:style {names}>{properties}</o:style>"

    named = style("Secret", display="none") + style("Notes", display="none", family="paragraph")
    own = style("T1", "Secret") + style("T2", "Secret", "true")
    spans = "".join(f'<o:span o:style-name="{name}">{name} </o:span>' for name in ("Secret", "T1", "T2"))
    body = "".join(f'<o:p o:style-name="{name}">in {name} {spans}end</o:p>' for name in ("Secret", "Notes"))
    unseen = '<o:s/><o:line-break/><o:note><o:p><o:span o:style-name="T2">aside</o:span></o:p></o:note>'
    body += f'<o:p>foot<o:span o:style-name="T1">{unseen}</o:span>ball</o:p>'
    parts = {
        "styles.xml": f"<o:styles>{named}</o:styles>",
        "content.xml": f"<o:automatic-styles>{own}</o:automatic-styles><o:body>{body}</o:body>",
    }
    file = save("a.odt", zipped({name: f'<o:x xmlns:o="urn:o">{xml}</o:x>' for name, xml in parts.items()}))
    assert read(file).texts == ["in Secret T2 end\nT2\nfootball"]


@pytest.mark.parametrize(
    "hidden", [r"{\v 10\~km}", r"{\v a{\*\bkmkstart b}c\-d}", r"{\v1 a}", r"{\deleted\v0 a}", r"\v a\_b\v0 "]
)
def test_hidden_rtf_leaves_the_text_around_it_whole(save, hidden):
    documents = read(save("a.rtf", rf"{{\rtf1\ansi Late {hidden}goal}}"))
    assert (documents.texts, documents.partly_read) == (["Late goal"], {})


def test_rtf_has_its_text_boxes_and_footnotes_but_no_deletions(save):
    words = read(str(WRITTEN / "awkward.rtf")).texts[0].split()
    assert (words.count("boxed"), "struck" in "".join(words)) == (1, False)
    markup = r"{\rtf1 one{\*\footnote\pard two} {\v \v0 three}}"
    assert read(save("a.rtf", markup)).texts[0].split() == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("text", "page"), [("ソフトボールの代表が優勝した", 932), ("棒球隊成功奪冠", 950), ("Café {a} éa", 1252)]
)
@pytest.mark.parametrize("gap", ["", "\r\n"])
def test_rtf_may_write_the_second_byte_of_a_character_as_itself(save, text, page, gap):
    spelt = gap.join(
        rf"\'{byte:x}" if byte > 127 else re.sub(r"[\\{}]", r"\\\g<0>", chr(byte))
        for byte in text.encode(f"cp{page}")
    )
    assert read(save("a.rtf", rf"{{\rtf1\ansi\ansicpg{page} {spelt}}}")).texts == [text]


def test_arabic_that_a_browser_printed_is_read_from_the_right():
    upright, sideways = read(str(WRITTEN / "printed-ar.pdf"), str(WRITTEN / "sideways-ar.pdf")).texts
    assert upright.split() == " ".join(ARTICLES["ar"]).split()
    assert sideways.startswith(ARTICLES["ar"][0])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_what_was_typed_into_a_form_is_read(language):
    text = read(str(WRITTEN / f"form-{language}.pdf")).texts[0]
    # PDFium draws the form again, and drops the Chinese commas on a machine that has no font for them.
    assert re.sub(r"[\s，]", "", ARTICLES[language][1]) in re.sub(r"[\s，]", "", text)


def test_a_feed_with_one_bad_byte_or_careless_markup_is_still_read_whole(save):
    feed = rss(ARTICLES["zh"], ["Tom & Jerry&nbsp;win", "again"]).encode()
    documents = read(save("a.rss", feed.replace("星".encode(), b"\xff")))
    assert documents.texts[0] == "\n".join(ARTICLES["zh"]).replace("星", "\ufffd")
    assert (len(documents), documents.problems, documents.partly_read) == (2, {}, {})
    declared = rss(ARTICLES["ar"]).replace("?>", ' encoding="windows-1256"?>').encode("cp1256")
    assert read(save("b.rss", declared)).texts == ["\n".join(ARTICLES["ar"])]


def test_a_feed_has_authors_and_categories_to_keep(save):
    more = "<author>Ana</author><category>Sport</category><category>Local</category></item>"
    save("a.rss", rss(ARTICLES["en"]).replace("</item>", more))
    [result] = run_jsonl("classify", "a.rss", "--keep", "author,categories")
    assert (result["author"], result["categories"]) == ("Ana", "Sport, Local")


@pytest.mark.parametrize("name", ["feed.json", "feed"])
def test_a_json_feed_gives_each_item(save, name):
    first = {
        "title": "Derby",
        "content_html": "<p>A <b>late</b> goal",
        "date_published": "2024-01-02T10:00:00+01:00",
        "authors": [{"name": "Ana"}],
        "tags": ["Sport"],
    }
    items = [first, {"content_text": "1 < 2", "title": None, "date_published": "soon"}]
    feed = {"items": items, "title": "Gazette", "version": "https://jsonfeed.org/version/1.1"}
    documents = read(save(name, json.dumps(feed)), keep=("date", "author", "category"))
    assert (documents.texts, documents.sources[1]) == (["Derby\nA late goal", "1 < 2"], f"{name}:2")
    assert [column[0] for column in documents.fields.values()] == [
        "2024-01-02T09:00:00+00:00",
        "Ana",
        "Sport",
    ]


def test_a_feed_gives_each_item_with_its_fields(save):
    feed = rss(*[(f"Goal &amp; point {number}", "A <b>late</b> one") for number in range(10)])
    documents = read(save("a.rss", feed), keep=("title", "link", "date"))
    assert (documents.sources[9], documents.texts[9]) == ("a.rss:10", "Goal & point 9\nA late one")
    last = [column[9] for column in documents.fields.values()]
    assert last == ["Goal & point 9", "http://example.org/9", "2024-01-02T09:00:00+00:00"]
    cut = read(save("b.rss", feed[: feed.rindex("<item>")]))
    assert (len(cut), list(cut.problems)) == (10, [9])


def test_no_document_opens_a_file_that_it_names(save):
    secret = Path(save("secret.txt", rss(["Private", "words"]))).resolve()
    entity = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    save("in/a.rss", str(secret))
    save("in/b.rss", rss(["Title &x;", "text"]).replace("\n", f"\n{entity}\n"))
    save("in/c.docx", zipped({"word/document.xml": f"{entity}<document><t>&x;</t></document>"}))
    documents = read("in")
    assert len(documents) == 3 and "Private" not in "".join(documents.texts)


def test_what_cannot_be_read_names_the_cause_and_the_next_step(save):
    long = pypdfium2.PdfDocument.new()
    for _ in range(MAX_PAGES + 1):
        long.new_page(9, 9).close()
    long.save(out := io.BytesIO())
    cases = {
        "locked.pdf": ((WRITTEN / "locked.pdf").read_bytes(), "encrypted PDF; save a copy"),
        "scanned.pdf": ((WRITTEN / "scanned.pdf").read_bytes(), "scanned PDF.*run OCR"),
        "long.pdf": (out.getvalue(), "over 2,000 pages; split"),
        "cut.pdf": ((WRITTEN / "en.pdf").read_bytes()[:900], "not readable as a PDF.*new copy"),
        "cut.docx": ((WRITTEN / "en.docx").read_bytes()[:900], "not readable as a Word file"),
        "cut.rtf": ((WRITTEN / "en.rtf").read_bytes()[:900], "cut short"),
        "cut.zip": (zipped({"a": "1", "b": "2"})[:-30], "damaged archive"),
        "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(99), "save it as .docx"),
        "talk.pptx": (zipped({"[Content_Types].xml": "", "ppt/a.xml": ""}), "slides.*save it as PDF"),
        "bomb.zip": (zipped({"a": "a" * 30_000_000, "b": "b"}), "expands over 500 times"),
        "deep.zip": (zipped({"b.zip": zipped({"c.zip": zipped({"d": "words"})})}), "nested more than 2"),
    }
    for name, (content, cause) in cases.items():
        assert re.search(cause, read(save(name, content)).problems[0]), name


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["en.pdf", "en.docx", "en.odt", "zh.rtf", "a.zip", "a.tar"]), st.floats(0, 1), st.binary()
)
def test_damage_anywhere_leaves_a_result_for_the_file_and_for_the_next(save, name, place, noise):
    members = {"a.txt": "one two", "b.txt": "three"}
    whole = (forms("en") | forms("zh") | {"a.zip": zipped(members), "a.tar": tarred(members, "")})[name]
    start = int(place * len(whole))
    documents = read(save(name, whole[:start] + noise + whole[start + 9 :]), save("next.txt", "fine"))
    assert documents.sources[0].startswith(name) and documents.texts[-1] == "fine"


def crash():
    os.abort()
    yield


def hang():
    yield re.match("(a+)+b", "a" * 99)  # It never lets Python run again.


@pytest.mark.parametrize(("parser", "cause"), [(crash, "crashed"), (hang, "took over 0.2 seconds")])
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(parser, cause):
    with pytest.raises(Unreadable, match=cause):
        list(isolation.isolated("a PDF", parser, seconds=0.2 if parser is hang else 30))
    assert read(str(WRITTEN / "en.pdf")).texts[0].startswith(ARTICLES["en"][0])


def test_a_crash_in_a_batch_of_files_costs_only_the_one(save):
    save("fake/pypdfium2.py", "import os; os.abort()")
    save("in/a.html", "<p>Late goal"), save("in/b.pdf", "%PDF-"), save("in/c.html", "<p>Late goal")
    paths = os.pathsep.join([str(Path("fake").resolve()), str(ROOT)])
    done = run_process("classify", "in", status=3, env=os.environ | {"PYTHONPATH": paths})
    assert [b"crashed" in line for line in done.stdout.splitlines()[1:]] == [False, True, False]


def test_python_files_among_the_documents_are_never_run(save):
    save("pickle.py", "raise SystemExit(9)")
    code = "import sys; from newsclf.cli import main; sys.exit(main())"
    command = [sys.executable, "-P", "-c", code, "classify", WRITTEN / "en.pdf"]
    assert b"\tsports\t" in subprocess.run(command, capture_output=True, check=True).stdout
